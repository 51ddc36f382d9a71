//! Methods of iterators. Each adaptor is one of the tracer's, or is made of those.

use std::cmp::Ordering;
use std::iter::{
    self, Chain, Cloned, Copied, Cycle, Enumerate, Filter, FilterMap, FlatMap, Flatten, Fuse, Inspect, Map,
    MapWhile, Product, Rev, Scan, Skip, SkipWhile, StepBy, Sum, Take, TakeWhile, Zip,
};

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::{Binary, Compare, Constant, Type};
use cuprous_compiler::trace::{Datum, End, Kind, Operator, Recipe, Tracer};
use cuprous_macros::foreign;

use super::options::held;
use crate::twin::functions::disguise;
use crate::twin::iterate::opened;
use crate::twin::{DeviceImpl, Reversible, Traced, of};

#[foreign]
pub trait IteratorTwins: Iterator + Traced + Sized {
    #[intrinsic(|t, args| adapt::<Self>(t, Kind::Rev, args, &[]))]
    fn rev(self) -> Rev<Self>
    where
        Self: Reversible;
    #[intrinsic(|t, args| adapt::<Self>(t, Kind::Copied, args, &[]))]
    fn copied(self) -> Copied<Self>;
    #[intrinsic(|t, args| adapt::<Self>(t, Kind::Copied, args, &[]))]
    fn cloned(self) -> Cloned<Self>;
    #[intrinsic(|t, args| {
        let count = t.b.constant(0u64).into();
        adapt::<Self>(t, Kind::Enumerate, args, &[("count", count)])
    })]
    fn enumerate(self) -> Enumerate<Self>;
    #[intrinsic(|t, args| opened::<U>(t, &args[1]).and_then(|other| adapt::<Self>(t, Kind::Zip, args, &[("other", other)])))]
    fn zip<U: IntoIterator>(self, other: U) -> Zip<Self, U::IntoIter>;
    #[intrinsic(|t, args| {
        let (other, no) = (opened::<U>(t, &args[1])?, Datum::from(t.b.constant(false)));
        adapt::<Self>(t, Kind::Chain, args, &[("other", other), ("inner_done", no.clone()), ("other_done", no)])
    })]
    fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> Chain<Self, U::IntoIter>;
    #[intrinsic(|t, args| adapt::<Self>(t, Kind::Map, args, &[("function", args[1].clone())]))]
    fn map<B, F: FnMut(Self::Item) -> B>(self, function: F) -> Map<Self, F>;
    #[intrinsic(|t, args| adapt::<Self>(t, Kind::Filter, args, &[("function", args[1].clone())]))]
    fn filter<F: FnMut(&Self::Item) -> bool>(self, function: F) -> Filter<Self, F>;
    #[intrinsic(|t, args| adapt::<Self>(t, Kind::Take, args, &[("count", args[1].clone())]))]
    fn take(self, count: usize) -> Take<Self>;
    #[intrinsic(|t, args| opened::<Self>(t, &args[0]).zip(t.scalar(&args[1])).and_then(|(inner, count)| t.skipping(&inner, count)))]
    fn skip(self, count: usize) -> Skip<Self>;
    #[intrinsic(|t, args| steps(t, &args[1]).and_then(|parts| adapt::<Self>(t, Kind::StepBy, args, &parts)))]
    fn step_by(self, step: usize) -> StepBy<Self>;

    fn by_ref(&mut self) -> &mut Self {
        self
    }
    fn inspect<F: FnMut(&Self::Item)>(self, mut function: F) -> Inspect<Self, F> {
        disguise(self.map(move |item| {
            function(&item);
            item
        }))
    }
    fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(self, function: F) -> FilterMap<Self, F> {
        disguise(self.map(function).filter(|item| item.is_some()).map(held))
    }
    fn map_while<B, F: FnMut(Self::Item) -> Option<B>>(mut self, mut function: F) -> MapWhile<Self, F> {
        disguise(iter::from_fn(move || function(self.next()?)))
    }
    fn scan<S, B, F: FnMut(&mut S, Self::Item) -> Option<B>>(
        self,
        mut state: S,
        mut function: F,
    ) -> Scan<Self, S, F> {
        disguise(self.map_while(move |item| function(&mut state, item)))
    }
    fn take_while<F: FnMut(&Self::Item) -> bool>(mut self, mut function: F) -> TakeWhile<Self, F> {
        let mut goes_on = true;
        disguise(iter::from_fn(move || {
            let item = if goes_on { self.next()? } else { return None };
            goes_on = function(&item);
            goes_on.then_some(item)
        }))
    }
    fn skip_while<F: FnMut(&Self::Item) -> bool>(self, mut function: F) -> SkipWhile<Self, F> {
        let mut has_begun = false;
        disguise(self.filter(move |item| {
            has_begun = has_begun || !function(item);
            has_begun
        }))
    }
    fn fuse(mut self) -> Fuse<Self> {
        let mut goes_on = true;
        disguise(iter::from_fn(move || {
            let item = if goes_on { self.next() } else { None };
            goes_on = item.is_some();
            item
        }))
    }
    fn cycle(self) -> Cycle<Self>
    where
        Self: Clone,
    {
        let mut rest = self.clone();
        disguise(iter::from_fn(move || {
            rest.next().or_else(|| {
                rest = self.clone();
                rest.next()
            })
        }))
    }
    fn flat_map<U: IntoIterator, F: FnMut(Self::Item) -> U>(self, function: F) -> FlatMap<Self, U, F> {
        let (mut outer, mut inner) = (self.map(function).fuse(), None::<U::IntoIter>);
        disguise(iter::from_fn(move || {
            loop {
                if let Some(items) = &mut inner {
                    for item in items {
                        return Some(item);
                    }
                }
                inner = None;
                inner = Some(outer.next()?.into_iter());
            }
        }))
    }
    fn flatten(self) -> Flatten<Self>
    where
        Self::Item: IntoIterator,
    {
        disguise(self.flat_map(|items| items))
    }

    fn next(&mut self) -> Option<Self::Item> {
        for item in self {
            return Some(item);
        }
        None
    }
    fn next_back(&mut self) -> Option<Self::Item>
    where
        Self: DoubleEndedIterator,
    {
        self.rev().next()
    }
    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        self.skip(n).next()
    }
    fn last(self) -> Option<Self::Item> {
        self.fold(None, |_, item| Some(item))
    }
    #[intrinsic(|t, args| t.remaining(&args[0].referent()?).map(Datum::from))]
    fn len(&self) -> usize
    where
        Self: ExactSizeIterator;
    fn count(self) -> usize {
        self.fold(0, |count, _| count + 1)
    }

    #[intrinsic(|t, args| total::<Self>(t, &args[0], <S as DeviceImpl<of::Sum, Self::Item>>::recipe(), Binary::Add))]
    fn sum<S: Sum<Self::Item>>(self) -> S;
    #[intrinsic(|t, args| total::<Self>(t, &args[0], <P as DeviceImpl<of::Product, Self::Item>>::recipe(), Binary::Mul))]
    fn product<P: Product<Self::Item>>(self) -> P;
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, mut total: B, mut function: F) -> B {
        for item in self {
            total = function(total, item);
        }
        total
    }
    fn rfold<B, F: FnMut(B, Self::Item) -> B>(self, total: B, function: F) -> B
    where
        Self: DoubleEndedIterator,
    {
        self.rev().fold(total, function)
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

    fn find<F: FnMut(&Self::Item) -> bool>(&mut self, function: F) -> Option<Self::Item> {
        self.filter(function).next()
    }
    fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, function: F) -> Option<B> {
        self.filter_map(function).next()
    }
    fn position<F: FnMut(Self::Item) -> bool>(&mut self, mut function: F) -> Option<usize> {
        for (position, item) in self.enumerate() {
            if function(item) {
                return Some(position);
            }
        }
        None
    }
    fn rposition<F: FnMut(Self::Item) -> bool>(&mut self, function: F) -> Option<usize>
    where
        Self: DoubleEndedIterator + ExactSizeIterator,
    {
        let len = (*self).len();
        Some(len - 1 - self.rev().position(function)?)
    }
    fn any<F: FnMut(Self::Item) -> bool>(&mut self, function: F) -> bool {
        self.position(function).is_some()
    }
    fn all<F: FnMut(Self::Item) -> bool>(&mut self, mut function: F) -> bool {
        !self.any(|item| !function(item))
    }

    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.reduce(|least, item| least.min(item))
    }
    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.reduce(|greatest, item| greatest.max(item))
    }
    fn min_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, mut compare: F) -> Option<Self::Item> {
        self.reduce(|least, item| if compare(&least, &item).is_gt() { item } else { least })
    }
    fn max_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, mut compare: F) -> Option<Self::Item> {
        self.reduce(|greatest, item| if compare(&greatest, &item).is_gt() { greatest } else { item })
    }
    fn min_by_key<K: Ord, F: FnMut(&Self::Item) -> K>(self, mut key: F) -> Option<Self::Item> {
        Some(self.map(|item| (key(&item), item)).reduce(|a, b| if b.0 < a.0 { b } else { a })?.1)
    }
    fn max_by_key<K: Ord, F: FnMut(&Self::Item) -> K>(self, mut key: F) -> Option<Self::Item> {
        Some(self.map(|item| (key(&item), item)).reduce(|a, b| if b.0 < a.0 { a } else { b })?.1)
    }
}

impl<I: Traced + Iterator> IteratorTwins for I {}

fn adapt<I: Traced>(
    t: &mut Tracer,
    kind: Kind,
    args: &[Datum],
    parts: &[(&'static str, Datum)],
) -> Option<Datum> {
    opened::<I>(t, &args[0]).map(|inner| around(kind, inner, parts))
}

fn around(kind: Kind, inner: Datum, parts: &[(&'static str, Datum)]) -> Datum {
    Datum::record(kind, [&[("inner", inner)], parts].concat())
}

fn steps(t: &mut Tracer, step: &Datum) -> Option<[(&'static str, Datum); 2]> {
    let (step, zero) = (t.scalar(step)?, t.b.constant(0u64));
    let moves = t.b.compare(Compare::Ne, step, zero);
    t.b.check(moves, &["the step of `step_by` is zero"], &[]);
    Some([("step", step.into()), ("count", zero.into())])
}

fn total<I: Traced>(t: &mut Tracer, iterator: &Datum, recipe: Recipe, op: Binary) -> Option<Datum> {
    let iterator = opened::<I>(t, iterator)?;
    match recipe {
        Recipe::Number(layout) => accumulate(t, &iterator, layout, op),
        _ => recipe.method(if op == Binary::Add { "sum" } else { "product" })?(t, &[iterator]),
    }
}

fn accumulate(t: &mut Tracer, iterator: &Datum, total: &Layout, op: Binary) -> Option<Datum> {
    // As on the host: `core` sums from `-0.0`, `num_complex` from `0.0`, and `half` works in `f32`.
    let start = |(part, ty): (usize, Type)| match (op, if ty.is_half() { Type::F32 } else { ty }) {
        (Binary::Add, ty) if ty.is_float() && total.scalar().is_some() => Constant::from_f64(ty, -0.0),
        (_, ty) => Constant::whole(ty, i64::from(op == Binary::Mul && part == 0)),
    };
    let starts = total.leaves().into_iter().map(|leaf| leaf.ty).enumerate().map(start);
    let identity = Datum::from_leaves(total, &mut starts.map(|constant| t.b.constant(constant)))?;
    let (iterator, so_far) = (t.variable(iterator)?, t.variable(&identity)?);
    t.repeat(|t, exhausted| {
        let item = match t.next(&iterator, End::Front, exhausted).and_then(|item| t.owned(&item))? {
            Datum::Scalar(value) => t.b.widened(value).into(),
            complex => complex,
        };
        let next = t.operate(Operator::Binary(op), &so_far.clone().into(), &item)?;
        t.store(&so_far, &next)
    })?;
    match (t.load(&so_far)?, total.scalar()) {
        (Datum::Scalar(value), Some(ty)) => Some(t.b.convert(ty, value).into()),
        (complex, _) => Some(complex),
    }
}
