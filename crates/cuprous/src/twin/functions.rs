//! The twins of the standard library's free functions. The macros know them by module and name.

#![allow(missing_docs, reason = "each is the standard function of its name")]

use cuprous_macros::library;

use super::never;

/// The same datum, as the type that the standard library has for it.
#[library]
#[intrinsic(|_, args| args.first().cloned())]
pub(super) fn disguise<A, B>(_: A) -> B {
    never()
}

pub mod array {
    use cuprous_compiler::trace::{Datum, End, Kind, Tracer};

    use super::{library, never};

    /// Up to this length the calls are written out, which keeps the array in registers.
    const MAX_UNROLLED: usize = 32;

    #[library]
    #[intrinsic(|t, args| build(t, &args[0], N))]
    pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(_: F) -> [T; N] {
        never()
    }

    fn build(t: &mut Tracer, function: &Datum, len: usize) -> Option<Datum> {
        let function = t.variable(function)?;
        if len <= MAX_UNROLLED {
            let item = |n| {
                let index = t.b.constant(n as u64);
                t.invoke(&function, &[index.into()])
            };
            return (0..len).map(item).collect::<Option<_>>().map(Datum::Array);
        }
        let bounds = [("start", 0), ("end", len as u64)].map(|(name, n)| (name, t.b.constant(n).into()));
        let (indices, array) = (t.variable(&Datum::record(Kind::Range, bounds))?, t.declare_array(len)?);
        t.repeat(|t, done| {
            let index = t.next(&indices, End::Front, done)?;
            let (place, item) = (t.index_unchecked(&array, &index)?, t.invoke(&function, &[index])?);
            t.store(&place, &item)
        })?;
        t.load(&array)
    }
}

pub mod cmp {
    use super::library;

    #[library]
    pub fn min<T: Ord>(a: T, b: T) -> T {
        a.min(b)
    }

    #[library]
    pub fn max<T: Ord>(a: T, b: T) -> T {
        a.max(b)
    }
}

pub mod iter {
    use std::iter::{FromFn, Once, Repeat, RepeatWith, Successors, Zip};

    use cuprous_compiler::trace::{Datum, Kind};

    use super::{disguise, library, never};
    use crate::twin::iterate::custom;

    #[library]
    #[intrinsic(|_, args| Some(custom(args[0].clone(), |t, args| t.invoke(&args[0].referent()?, &[]))))]
    pub fn from_fn<T, F: FnMut() -> Option<T>>(_: F) -> FromFn<F> {
        never()
    }

    #[library]
    pub fn once<T>(item: T) -> Once<T> {
        disguise([item].into_iter())
    }

    #[library]
    #[intrinsic(|_, args| Some(Datum::record(Kind::Repeat, [("item", args[0].clone())])))]
    pub fn repeat<T: Clone>(_: T) -> Repeat<T> {
        never()
    }

    #[library]
    pub fn repeat_with<T, F: FnMut() -> T>(mut make: F) -> RepeatWith<F> {
        disguise(repeat(()).map(move |()| make()))
    }

    #[library]
    pub fn successors<T, F: FnMut(&T) -> Option<T>>(mut next: Option<T>, mut follow: F) -> Successors<T, F> {
        disguise(from_fn(move || {
            let item = next.take()?;
            next = follow(&item);
            Some(item)
        }))
    }

    #[library]
    pub fn zip<A: IntoIterator, B: IntoIterator>(a: A, b: B) -> Zip<A::IntoIter, B::IntoIter> {
        a.into_iter().zip(b)
    }
}

pub mod mem {
    use cuprous_compiler::trace::{Datum, Tracer};

    use super::{library, never};

    #[library]
    #[intrinsic(|t, _| Some(t.b.constant(std::mem::size_of::<T>() as u64).into()))]
    pub fn size_of<T>() -> usize {
        std::mem::size_of::<T>()
    }

    #[library]
    #[intrinsic(|t, _| Some(t.b.constant(std::mem::align_of::<T>() as u64).into()))]
    pub fn align_of<T>() -> usize {
        std::mem::align_of::<T>()
    }

    #[library]
    pub fn drop<T>(_: T) {}

    #[library]
    #[intrinsic(|t, args| exchange(t, &args[0], &args[1]))]
    pub fn replace<T>(_: &mut T, _: T) -> T {
        never()
    }

    #[library]
    #[intrinsic(|t, args| {
        let second = t.load(&args[1].referent()?)?;
        exchange(t, &args[0], &second).and_then(|first| t.store(&args[1].referent()?, &first)).map(|()| Datum::UNIT)
    })]
    pub fn swap<T>(_: &mut T, _: &mut T) {}

    #[library]
    pub fn take<T: Default>(place: &mut T) -> T {
        replace(place, T::default())
    }

    fn exchange(t: &mut Tracer, reference: &Datum, new: &Datum) -> Option<Datum> {
        let place = reference.referent()?;
        let old = t.load(&place)?;
        t.store(&place, new).map(|()| old)
    }
}
