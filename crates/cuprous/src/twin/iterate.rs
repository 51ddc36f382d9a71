//! What device code can iterate over, and `for` loops.

use std::iter::{
    Chain, Cloned, Copied, Cycle, Enumerate, Filter, FilterMap, FlatMap, Flatten, FromFn, Fuse, Inspect, Map,
    MapWhile, Once, Repeat, RepeatWith, Rev, Scan, Skip, SkipWhile, StepBy, Successors, Take, TakeWhile, Zip,
};
use std::marker::PhantomData;
use std::ops::{Range, RangeFrom, RangeInclusive};
use std::{array, option, slice};

use cuprous_compiler::ir::Label;
use cuprous_compiler::trace::{Body, Code, Datum, End, Kind, OPTION, Tracer, Variant};

use super::handle::{Place, Val, never, nowhere};
use super::markers::mark;
use super::session::{Id, step};

/// An iterator that device code can use.
#[diagnostic::on_unimplemented(
    message = "device code cannot iterate over `{Self}`",
    note = "if its `Iterator` impl is yours, put `#[device]` on it"
)]
pub trait Traced {
    /// The twin of `next`, unless the tracer implements it.
    fn custom_next() -> Option<Code>
    where
        Self: Sized,
    {
        None
    }
}

impl<I: Traced> Traced for &mut I {
    fn custom_next() -> Option<Code> {
        I::custom_next()
    }
}

/// An iterator whose back and length the tracer knows.
#[diagnostic::on_unimplemented(
    message = "device code takes the items of `{Self}` only from the front",
    note = "reverse or measure what it is made from instead"
)]
pub trait Reversible: Traced {}

impl<I: Reversible> Reversible for &mut I {}

/// Stands for the iterator that a user's `sum` is given.
pub struct AnyIterator<T>(PhantomData<T>);

impl<T> Iterator for AnyIterator<T> {
    type Item = T;
    fn next(&mut self) -> Option<T> {
        never()
    }
}

macro_rules! reversible {
    ($([$($inner:ident)*; $($generics:tt)*] $ty:ty),*) => {
        mark!(Traced: $([$($inner: Traced,)* $($generics)*] $ty),*);
        mark!(Reversible: $([$($inner: Reversible,)* $($generics)*] $ty),*);
    };
}

reversible!([; T] Range<T>, [; T] RangeFrom<T>, [; T] RangeInclusive<T>, [; T] slice::Iter<'_, T>, [; T] slice::IterMut<'_, T>,
    [; T, const N: usize] array::IntoIter<T, N>, [; T] Once<T>, [; T] Repeat<T>, [; T] slice::Windows<'_, T>,
    [; T] slice::Chunks<'_, T>, [; T] slice::ChunksMut<'_, T>, [; T] slice::ChunksExact<'_, T>, [; T] slice::ChunksExactMut<'_, T>,
    [I;] Rev<I>, [I;] Copied<I>, [I;] Cloned<I>, [I;] StepBy<I>, [I;] Enumerate<I>, [I;] Take<I>, [I;] Skip<I>,
    [A B;] Zip<A, B>, [A B;] Chain<A, B>, [I; F] Map<I, F>, [I; F] Filter<I, F>, [I; F] FilterMap<I, F>, [I; F] Inspect<I, F>);

mark!(Traced: [T] AnyIterator<T>, [T] option::IntoIter<T>, [F] FromFn<F>, [F] RepeatWith<F>, [T, F] Successors<T, F>,
    [I] Fuse<I>, [I] Cycle<I>, [I, F] TakeWhile<I, F>, [I, F] SkipWhile<I, F>, [I, F] MapWhile<I, F>, [I, S, F] Scan<I, S, F>,
    [I, U: IntoIterator, F] FlatMap<I, U, F>, [I: Iterator<Item: IntoIterator>] Flatten<I>);

/// What `for` can go through.
#[diagnostic::on_unimplemented(
    message = "device code cannot iterate over `{Self}`",
    note = "it can go through ranges, arrays, slices and iterators; if an impl is yours, put `#[device]` on it"
)]
pub trait Iterable {
    /// The twin of `into_iter`.
    fn start() -> Code {
        |t, args| t.iterate(&args[0])
    }

    /// [`Traced::custom_next`] of the iterator.
    fn custom_next() -> Option<Code> {
        None
    }
}

#[diagnostic::do_not_recommend]
impl<I: Traced> Iterable for I {
    fn start() -> Code {
        |_, args| args.first().cloned()
    }

    fn custom_next() -> Option<Code> {
        <I as Traced>::custom_next()
    }
}

mark!(Iterable: [T] &[T], [T] &mut [T], [T, const N: usize] [T; N], [T, const N: usize] &[T; N], [T, const N: usize] &mut [T; N]);

impl<T> Iterable for Option<T> {
    fn start() -> Code {
        |_, args| Some(custom(args[0].clone(), take_option))
    }
}

fn take_option(t: &mut Tracer, args: &[Datum]) -> Option<Datum> {
    let place = args[0].referent()?;
    let (held, none) = (t.load(&place)?, t.variant(Variant { name: "None", family: OPTION }, Datum::UNIT)?);
    t.store(&place, &none).map(|()| held)
}

/// An iterator that gives what `next` makes of a reference to `state`.
pub(super) fn custom(state: Datum, next: Code) -> Datum {
    Datum::record(Kind::Custom(Body(next)), [("inner", state)])
}

/// `source.into_iter()`, in a form that the tracer can take items from.
pub(super) fn opened<I: Iterable>(t: &mut Tracer, source: &Datum) -> Option<Datum> {
    open(t, source, I::start(), I::custom_next())
}

fn open(t: &mut Tracer, source: &Datum, start: Code, next: Option<Code>) -> Option<Datum> {
    let iterator = start(t, std::slice::from_ref(source))?;
    Some(match next {
        Some(next) => custom(iterator, next),
        None => iterator,
    })
}

/// The variable that a `for` loop takes its items from.
pub fn iterate<I: Iterable + IntoIterator>(source: Val<I>) -> Place<I::IntoIter> {
    nowhere().with(iterator(source.id, I::start(), I::custom_next()))
}

fn iterator(source: Id, start: Code, next: Option<Code>) -> Id {
    step(|t, data| open(t, data.get(source)?, start, next).and_then(|iterator| t.variable(&iterator)))
}

impl<I: Iterator> Place<I> {
    /// A variable with the next item, or else a jump to `exhausted`.
    pub fn next(self, exhausted: Label) -> Place<I::Item> {
        nowhere().with(next(self.id, exhausted))
    }
}

fn next(iterator: Id, exhausted: Label) -> Id {
    step(|t, data| t.next(&data.place(iterator)?, End::Front, exhausted).and_then(|item| t.variable(&item)))
}
