//! Methods of slices and ranges.

use std::ops::{IndexMut, Range, RangeInclusive};
use std::slice::{Iter, IterMut};

use cuprous_compiler::ir::Compare;
use cuprous_compiler::trace::{Datum, Tracer};
use cuprous_macros::foreign;

use crate::Ordered;
use crate::twin::markers::Indexable;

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
    fn get(&self, index: usize) -> Option<&T> {
        if index < self.len() { Some(&self[index]) } else { None }
    }
    fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        if index < self.len() { Some(&mut self[index]) } else { None }
    }
    fn first(&self) -> Option<&T> {
        self.get(0)
    }
    fn last(&self) -> Option<&T> {
        self.get(self.len().wrapping_sub(1))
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
