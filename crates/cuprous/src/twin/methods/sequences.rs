//! Methods of slices and iterators.

use std::iter::{Copied, Enumerate, Rev, StepBy, Sum, Zip};
use std::ops::{IndexMut, Range, RangeInclusive};
use std::slice::{Iter, IterMut};

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::{Binary, Compare, Constant, Type};
use cuprous_compiler::trace::{Datum, End, Kind, Operator, Tracer};
use cuprous_macros::foreign;

use crate::twin::markers::{Indexable, Iterable, Traced};
use crate::{Number, Ordered};

#[foreign]
pub trait SliceTwins<T>: IndexMut<usize, Output = T> + Indexable {
    #[intrinsic(|t, args| t.len(&args[0].referent()?).map(Datum::from))]
    fn len(&self) -> usize;
    #[intrinsic(|t, args| t.items_of(&args[0].referent()?))]
    fn iter(&self) -> Iter<'_, T>;
    #[intrinsic(|t, args| t.items_of(&args[0].referent()?))]
    fn iter_mut(&mut self) -> IterMut<'_, T>;

    fn is_empty(&self) -> bool {
        self.len() == 0
    }
    fn swap(&mut self, a: usize, b: usize) {
        let [first, second] = [self[a], self[b]];
        (self[a], self[b]) = (second, first);
    }
    fn fill(&mut self, value: T)
    where
        T: Copy,
    {
        for item in self.iter_mut() {
            *item = value;
        }
    }
    fn copy_from_slice(&mut self, source: &[T])
    where
        T: Copy,
    {
        assert!(
            self.len() == source.len(),
            "cannot copy a slice of length {} to one of {}",
            source.len(),
            self.len()
        );
        for i in 0..source.len() {
            self[i] = source[i];
        }
    }
}

impl<T> SliceTwins<T> for [T] {}

#[foreign]
pub trait RangeTwins<T: Ordered> {
    #[intrinsic(contains)]
    fn contains(&self, item: &T) -> bool;
}

impl<T: Ordered> RangeTwins<T> for Range<T> {}
impl<T: Ordered> RangeTwins<T> for RangeInclusive<T> {}

fn contains(t: &mut Tracer, args: &[Datum]) -> Option<Datum> {
    let (Datum::Record(range), item) = (t.owned(&args[0])?, t.scalar(&args[1])?) else { return None };
    let (start, end) = (t.scalar(range.field("start")?)?, t.scalar(range.field("end")?)?);
    let (from_start, mut to_end) =
        (t.b.compare(Compare::Le, start, item), t.b.compare(Compare::Lt, item, end));
    if let Some(done) = range.field("done") {
        let (done, to_last) = (t.scalar(done)?, t.b.compare(Compare::Le, item, end));
        let going = t.b.not(done);
        to_end = t.b.and(going, to_last);
    }
    Some(t.b.and(from_start, to_end).into())
}

#[foreign]
pub trait IteratorTwins: Iterator + Sized {
    #[intrinsic(|_, args| adapt(Kind::Rev, args, None))]
    fn rev(self) -> Rev<Self>;
    #[intrinsic(|_, args| adapt(Kind::Copied, args, None))]
    fn copied(self) -> Copied<Self>;
    #[intrinsic(|t, args| adapt(Kind::Enumerate, args, Some(("count", t.b.constant(0u64).into()))))]
    fn enumerate(self) -> Enumerate<Self>;
    #[intrinsic(|t, args| adapt(Kind::Zip, args, Some(("other", t.iterate(&args[1])?))))]
    fn zip<U: Iterable + IntoIterator>(self, other: U) -> Zip<Self, U::IntoIter>;
    #[intrinsic(step_by)]
    fn step_by(self, step: usize) -> StepBy<Self>;
    #[intrinsic(|t, args| sum(t, &args[0], S::LAYOUT))]
    fn sum<S: Number + Sum<Self::Item>>(self) -> S;
}

impl<I: Traced + Iterator> IteratorTwins for I {}

fn adapt(kind: Kind, args: &[Datum], extra: Option<(&'static str, Datum)>) -> Option<Datum> {
    Some(Datum::record(kind, [("inner", args.first()?.clone())].into_iter().chain(extra)))
}

fn step_by(t: &mut Tracer, args: &[Datum]) -> Option<Datum> {
    let (step, zero) = (t.scalar(&args[1])?, t.b.constant(0u64));
    let moves = t.b.compare(Compare::Ne, step, zero);
    t.b.check(moves, &["the step of `step_by` is zero"], &[]);
    adapt(Kind::StepBy, args, Some(("step", step.into())))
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
