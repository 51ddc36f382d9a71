//! Methods of iterators.

use std::iter::{Chain, Cloned, Copied, Enumerate, Filter, Map, Rev, Skip, StepBy, Sum, Take, Zip};

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::{Binary, Compare, Constant, Type};
use cuprous_compiler::trace::{Datum, End, Kind, Operator, Tracer};
use cuprous_macros::foreign;

use crate::twin::markers::{Iterable, Primitive, Traced};
use crate::{Number, Scalar};

#[foreign]
pub trait IteratorTwins: Iterator + Traced + Sized {
    #[intrinsic(|_, args| adapt(Kind::Rev, args, None))]
    fn rev(self) -> Rev<Self>;
    #[intrinsic(|_, args| adapt(Kind::Copied, args, None))]
    fn copied(self) -> Copied<Self>;
    #[intrinsic(|t, args| adapt(Kind::Enumerate, args, Some(("count", t.b.constant(0u64).into()))))]
    fn enumerate(self) -> Enumerate<Self>;
    #[intrinsic(|t, args| adapt(Kind::Zip, args, Some(("other", t.iterate(&args[1])?))))]
    fn zip<U: Iterable + IntoIterator>(self, other: U) -> Zip<Self, U::IntoIter>;
    #[intrinsic(|_, args| adapt(Kind::Copied, args, None))]
    fn cloned<'a, T: Scalar>(self) -> Cloned<Self>
    where
        Self: Iterator<Item = &'a T>;
    #[intrinsic(|t, args| adapt(Kind::Chain, args, Some(("other", t.iterate(&args[1])?))))]
    fn chain<U: Iterable + IntoIterator<Item = Self::Item>>(self, other: U) -> Chain<Self, U::IntoIter>;
    #[intrinsic(|_, args| adapt(Kind::Map, args, Some(("function", args[1].clone()))))]
    fn map<B, F: FnMut(Self::Item) -> B>(self, function: F) -> Map<Self, F>;
    #[intrinsic(|_, args| adapt(Kind::Filter, args, Some(("function", args[1].clone()))))]
    fn filter<F: FnMut(&Self::Item) -> bool>(self, function: F) -> Filter<Self, F>;
    #[intrinsic(|_, args| adapt(Kind::Take, args, Some(("count", args[1].clone()))))]
    fn take(self, count: usize) -> Take<Self>;
    #[intrinsic(|_, args| adapt(Kind::Skip, args, Some(("count", args[1].clone()))))]
    fn skip(self, count: usize) -> Skip<Self>;
    #[intrinsic(step_by)]
    fn step_by(self, step: usize) -> StepBy<Self>;
    #[intrinsic(|t, args| sum(t, &args[0], S::LAYOUT))]
    fn sum<S: Number + Sum<Self::Item>>(self) -> S;

    fn next(&mut self) -> Option<Self::Item> {
        for item in self {
            return Some(item);
        }
        None
    }
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, mut total: B, mut function: F) -> B {
        for item in self {
            total = function(total, item);
        }
        total
    }
    fn reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(mut self, function: F) -> Option<Self::Item> {
        let first = self.next()?;
        Some(self.fold(first, function))
    }
    fn for_each<F: FnMut(Self::Item)>(self, mut function: F) {
        for item in self {
            function(item);
        }
    }
    fn count(self) -> usize {
        self.fold(0, |count, _| count + 1)
    }
    fn find<F: FnMut(&Self::Item) -> bool>(&mut self, function: F) -> Option<Self::Item> {
        self.filter(function).next()
    }
    fn position<F: FnMut(Self::Item) -> bool>(&mut self, mut function: F) -> Option<usize> {
        for (position, item) in self.enumerate() {
            if function(item) {
                return Some(position);
            }
        }
        None
    }
    fn any<F: FnMut(Self::Item) -> bool>(&mut self, function: F) -> bool {
        self.position(function).is_some()
    }
    fn all<F: FnMut(Self::Item) -> bool>(&mut self, mut function: F) -> bool {
        !self.any(|item| !function(item))
    }
    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord + Primitive,
    {
        self.reduce(|least, item| if item < least { item } else { least })
    }
    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord + Primitive,
    {
        self.reduce(|greatest, item| if item < greatest { greatest } else { item })
    }
}

impl<I: Traced + Iterator> IteratorTwins for I {}

fn adapt(kind: Kind, args: &[Datum], extra: Option<(&'static str, Datum)>) -> Option<Datum> {
    Some(Datum::record(kind, [("inner", args.first()?.clone())].into_iter().chain(extra)))
}

fn step_by(t: &mut Tracer, args: &[Datum]) -> Option<Datum> {
    let (step, zero) = (t.scalar(&args[1])?, t.b.constant(0u64));
    let moves = t.b.compare(Compare::Ne, step, zero);
    t.b.check(moves, &["the step of `step_by` is zero"], &[]);
    Some(Datum::record(
        Kind::StepBy,
        [("inner", args[0].clone()), ("step", step.into()), ("count", zero.into())],
    ))
}

fn sum(t: &mut Tracer, iterator: &Datum, total: &Layout) -> Option<Datum> {
    // As on the host: `core` starts from `-0.0`, `num_complex` from `0.0`, and `half` adds in `f32`.
    let start = |ty: Type| match total.scalar() {
        Some(ty) if ty.is_float() => Constant::from_f64(if ty.is_half() { Type::F32 } else { ty }, -0.0),
        _ => Constant::whole(ty, 0),
    };
    let zero =
        Datum::from_leaves(total, &mut total.leaves().iter().map(|leaf| t.b.constant(start(leaf.ty))))?;
    let (iterator, so_far) = (t.variable(iterator)?, t.variable(&zero)?);
    t.repeat(|t, exhausted| {
        let item = match t.next(&iterator, End::Front, exhausted).and_then(|item| t.owned(&item))? {
            Datum::Scalar(value) => t.b.widened(value).into(),
            complex => complex,
        };
        let next = t.operate(Operator::Binary(Binary::Add), &so_far.clone().into(), &item)?;
        t.store(&so_far, &next)
    })?;
    match (t.load(&so_far)?, total.scalar()) {
        (Datum::Scalar(value), Some(ty)) => Some(t.b.convert(ty, value).into()),
        (complex, _) => Some(complex),
    }
}
