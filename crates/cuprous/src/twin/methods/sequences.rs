//! Methods of slices, arrays and ranges.

use std::cmp::Ordering;
use std::ops::{Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};
use std::slice::{Chunks, ChunksExact, ChunksExactMut, ChunksMut, Iter, IterMut, SliceIndex, Windows};
use std::{array, mem};

use cuprous_compiler::ir::{Compare, Value};
use cuprous_compiler::trace::{Datum, Kind, Tracer};
use cuprous_macros::foreign;

use super::Is;
use crate::Ordered;
use crate::twin::functions::disguise;
use crate::twin::markers::Position;

#[foreign]
pub trait Items<T>: Is<[T]> {
    #[intrinsic(|t, args| t.is_inside(&args[0].referent()?, &args[1]).map(Datum::from))]
    fn has<I>(&self, index: I) -> bool;
    /// `&self[index]`, for an index that is known to be in range.
    #[intrinsic(|t, args| t.index_unchecked(&args[0].referent()?, &args[1]).map(Datum::from))]
    fn at<I: SliceIndex<[T]> + Position>(&self, index: I) -> &I::Output;
    fn at_mut<I: SliceIndex<[T]> + Position>(&mut self, index: I) -> &mut I::Output {
        disguise(self.at(index))
    }
    /// `count` slices of `size` items, `stride` apart. All are in range, but a `ragged` last one is cut short.
    #[intrinsic(|t, args| pieces(t, args, RAGGED))]
    fn pieces<const RAGGED: bool, R>(&self, count: usize, size: usize, stride: usize) -> R;
}

impl<T> Is<[T]> for [T] {}
impl<T> Items<T> for [T] {}

#[foreign]
pub trait SliceTwins<T>: Items<T> {
    #[intrinsic(|t, args| t.len(&args[0].referent()?).map(Datum::from))]
    fn len(&self) -> usize;
    #[intrinsic(|t, args| t.items_of(&args[0].referent()?))]
    fn iter(&self) -> Iter<'_, T>;
    #[intrinsic(|t, args| t.items_of(&args[0].referent()?))]
    fn iter_mut(&mut self) -> IterMut<'_, T>;

    fn is_empty(&self) -> bool {
        self.len() == 0
    }
    fn get<I: SliceIndex<[T]> + Position>(&self, index: I) -> Option<&I::Output> {
        if self.has(index) { Some(self.at(index)) } else { None }
    }
    fn get_mut<I: SliceIndex<[T]> + Position>(&mut self, index: I) -> Option<&mut I::Output> {
        disguise(self.get(index))
    }
    #[intrinsic(unchecked)]
    unsafe fn get_unchecked<I: SliceIndex<[T]> + Position>(&self, index: I) -> &I::Output;
    #[intrinsic(unchecked)]
    unsafe fn get_unchecked_mut<I: SliceIndex<[T]> + Position>(&mut self, index: I) -> &mut I::Output;
    fn first(&self) -> Option<&T> {
        self.get(0)
    }
    fn first_mut(&mut self) -> Option<&mut T> {
        self.get_mut(0)
    }
    fn last(&self) -> Option<&T> {
        self.get(self.len().wrapping_sub(1))
    }
    fn last_mut(&mut self) -> Option<&mut T> {
        disguise(self.last())
    }

    fn first_chunk<const N: usize>(&self) -> Option<&[T; N]> {
        self.get(..N)?.try_into().ok()
    }
    fn first_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        disguise(self.first_chunk::<N>())
    }

    fn split_at(&self, middle: usize) -> (&[T], &[T]) {
        assert!(middle <= self.len(), "cannot split a slice of length {} at {}", self.len(), middle);
        (self.at(..middle), self.at(middle..))
    }
    fn split_at_mut(&mut self, middle: usize) -> (&mut [T], &mut [T]) {
        disguise(self.split_at(middle))
    }
    fn split_first(&self) -> Option<(&T, &[T])> {
        if let [first, rest @ ..] = self.exactly() { Some((first, rest)) } else { None }
    }
    fn split_first_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        disguise(self.split_first())
    }
    fn split_last(&self) -> Option<(&T, &[T])> {
        if let [rest @ .., last] = self.exactly() { Some((last, rest)) } else { None }
    }
    fn split_last_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        disguise(self.split_last())
    }

    fn chunks(&self, size: usize) -> Chunks<'_, T> {
        assert!(size != 0, "the size of a chunk is zero");
        self.pieces::<true, _>(self.len().div_ceil(size), size, size)
    }
    fn chunks_mut(&mut self, size: usize) -> ChunksMut<'_, T> {
        disguise(self.chunks(size))
    }
    fn chunks_exact(&self, size: usize) -> ChunksExact<'_, T> {
        assert!(size != 0, "the size of a chunk is zero");
        self.pieces::<false, _>(self.len() / size, size, size)
    }
    fn chunks_exact_mut(&mut self, size: usize) -> ChunksExactMut<'_, T> {
        disguise(self.chunks_exact(size))
    }
    fn windows(&self, size: usize) -> Windows<'_, T> {
        assert!(size != 0, "the size of a window is zero");
        self.pieces::<false, _>(self.len().saturating_sub(size - 1), size, 1)
    }

    fn contains(&self, wanted: &T) -> bool
    where
        T: PartialEq,
    {
        self.iter().any(|item| item == wanted)
    }
    fn partition_point<F: FnMut(&T) -> bool>(&self, mut is_before: F) -> usize {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle: usize = low + (high - low) / 2;
            if is_before(self.at(middle)) { low = middle + 1 } else { high = middle }
        }
        low
    }
    fn binary_search_by<F: FnMut(&T) -> Ordering>(&self, mut compare: F) -> Result<usize, usize> {
        let after = self.partition_point(|item| compare(item).is_le());
        if after > 0 && compare(self.at(after - 1)).is_eq() { Ok(after - 1) } else { Err(after) }
    }
    fn binary_search(&self, wanted: &T) -> Result<usize, usize>
    where
        T: Ord,
    {
        self.binary_search_by(|item| item.cmp(wanted))
    }

    fn swap(&mut self, a: usize, b: usize) {
        let items = self.exactly_mut();
        mem::swap(&mut items[a], &mut items[b]);
    }
    fn reverse(&mut self) {
        for i in 0..self.len() / 2 {
            mem::swap(self.at_mut(i), self.at_mut(self.len() - 1 - i));
        }
    }
    fn rotate_left(&mut self, count: usize) {
        let (front, back) = self.split_at_mut(count);
        front.reverse();
        back.reverse();
        self.reverse();
    }
    fn rotate_right(&mut self, count: usize) {
        assert!(count <= self.len(), "cannot rotate a slice of length {} by {}", self.len(), count);
        self.rotate_left(self.len() - count);
    }
    fn fill(&mut self, value: T)
    where
        T: Clone,
    {
        for item in self.iter_mut() {
            *item = value;
        }
    }
    fn copy_from_slice(&mut self, source: &[T])
    where
        T: Copy,
    {
        self.clone_from_slice(source);
    }
    fn clone_from_slice(&mut self, source: &[T])
    where
        T: Clone,
    {
        assert!(
            self.len() == source.len(),
            "cannot copy a slice of length {} to one of {}",
            source.len(),
            self.len()
        );
        for i in 0..source.len() {
            *self.at_mut(i) = source[i];
        }
    }

    /// An insertion sort: it is stable, and a thread's own arrays are short.
    fn sort_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut compare: F) {
        for sorted in 1..self.len() {
            for i in (0..sorted).rev() {
                let (earlier, later): (&mut T, &mut T) = (self.at_mut(i), self.at_mut(i + 1));
                if compare(later, earlier).is_ge() {
                    break;
                }
                mem::swap(earlier, later);
            }
        }
    }
    fn sort_unstable_by<F: FnMut(&T, &T) -> Ordering>(&mut self, compare: F) {
        self.sort_by(compare);
    }
    fn sort_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut key: F) {
        self.sort_by(|a, b| key(a).cmp(&key(b)));
    }
    fn sort_unstable_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, key: F) {
        self.sort_by_key(key);
    }
    fn sort(&mut self)
    where
        T: Ord,
    {
        self.sort_by(|a, b| a.cmp(b));
    }
    fn sort_unstable(&mut self)
    where
        T: Ord,
    {
        self.sort();
    }
}

impl<T> SliceTwins<T> for [T] {}

fn pieces(t: &mut Tracer, args: &[Datum], is_ragged: bool) -> Option<Datum> {
    let range = Datum::record(Kind::Range, [("start", t.b.constant(0u64).into()), ("end", args[1].clone())]);
    let parts = [
        ("items", args[0].clone()),
        ("range", range),
        ("size", args[2].clone()),
        ("stride", args[3].clone()),
    ];
    Some(Datum::record(if is_ragged { Kind::Chunks } else { Kind::Windows }, parts))
}

#[foreign]
pub trait ArrayTwins<T, const N: usize>: Is<[T; N]> + Sized {
    fn map<F: FnMut(T) -> U, U>(self, mut function: F) -> [U; N] {
        let items = self.itself();
        array::from_fn(|i| function(*items.at(i)))
    }
    fn as_slice(&self) -> &[T] {
        self.exactly()
    }
    fn as_mut_slice(&mut self) -> &mut [T] {
        self.exactly_mut()
    }
}

impl<T, const N: usize> Is<[T; N]> for [T; N] {}
impl<T, const N: usize> ArrayTwins<T, N> for [T; N] {}

#[foreign]
pub trait RangeTwins<T: Ordered> {
    #[intrinsic(|t, args| t.scalar(&args[1]).and_then(|item| contains(t, &args[0], Some(item))).map(Datum::from))]
    fn contains(&self, item: &T) -> bool;
    #[intrinsic(|t, args| contains(t, &args[0], None).map(|has_start| t.b.not(has_start).into()))]
    fn is_empty(&self) -> bool;
}

impl<T: Ordered> RangeTwins<T> for Range<T> {}
impl<T: Ordered> RangeTwins<T> for RangeInclusive<T> {}
impl<T: Ordered> RangeTwins<T> for RangeFrom<T> {}
impl<T: Ordered> RangeTwins<T> for RangeTo<T> {}
impl<T: Ordered> RangeTwins<T> for RangeToInclusive<T> {}

#[foreign]
pub trait RangeInclusiveTwins<T> {
    #[intrinsic(|t, args| t.field(&args[0].referent()?, "start").map(Datum::from))]
    fn start(&self) -> &T;
    #[intrinsic(|t, args| t.field(&args[0].referent()?, "end").map(Datum::from))]
    fn end(&self) -> &T;
}

impl<T> RangeInclusiveTwins<T> for RangeInclusive<T> {}

/// Whether the range has `item`, or else its own start.
fn contains(t: &mut Tracer, range: &Datum, item: Option<Value>) -> Option<Value> {
    let range = t.owned(range)?;
    let [start, end, done] =
        ["start", "end", "done"].map(|name| range.field(name).and_then(|part| t.scalar(part)));
    let (item, below) = (item.or(start)?, if done.is_some() { Compare::Le } else { Compare::Lt });
    let tests = [
        start.map(|start| t.b.compare(Compare::Le, start, item)),
        end.map(|end| t.b.compare(below, item, end)),
        done.map(|done| t.b.not(done)),
    ];
    tests.into_iter().flatten().reduce(|a, b| t.b.and(a, b))
}

fn unchecked(t: &mut Tracer, args: &[Datum]) -> Option<Datum> {
    t.b.note_unchecked_access();
    t.index_unchecked(&args[0].referent()?, &args[1]).map(Datum::from)
}
