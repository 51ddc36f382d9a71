//! What [`s!`](crate::s!) writes.

use std::ops::{Bound, Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use super::Integer;
use super::axes::from_either_end;
use super::axis_map::{Along, AxisMap, Source};
use super::geometry::checked_len;
use crate::{Error, Result, Sealed};

/// Selects part of an array, as NumPy's `x[1:, ::2, 3, None]` does.
///
/// Each entry is a range with an optional `;step`, an index, which removes its axis, [`NewAxis`] or [`Ellipsis`].
/// Negative numbers count from the end, ranges are clipped to the axis, a negative step goes from the
/// start down to the end, and axes that are not mentioned stay whole.
///
/// ```
/// use cuprous::prelude::*;
///
/// let x = Array::<i32>::arange(&Device::cpu(), 0..12)?;
/// let x = x.reshaped([3, 4])?;
/// assert_eq!(x.slice(s![1.., ..;2])?.to_vec()?, [4, 6, 8, 10]);
/// assert_eq!(x.slice(s![-1, 2..0;-1])?.to_vec()?, [10, 9]);
/// assert_eq!(x.slice(s![.., NewAxis, 0])?.shape(), [3, 1]);
/// assert_eq!(x.slice(s![Ellipsis, 1])?.to_vec()?, [1, 5, 9]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[macro_export]
macro_rules! s {
    ($($range:expr $(; $step:expr)?),* $(,)?) => {
        [$({
            #[allow(clippy::reversed_empty_ranges)]
            let range = $range;
            $crate::Slice::from(range) $(.step($step))?
        }),*]
    };
}

/// In [`s!`], adds an axis of length 1.
///
/// ```
/// use cuprous::prelude::*;
///
/// let x = Array::from_slice(&Device::auto()?, 2, &[1, 10])?;
/// let differences = x.slice(s![.., NewAxis])? - &x;
/// assert_eq!(differences.to_vec()?, [0, -9, 9, 0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct NewAxis;

/// In [`s!`], stands for all the axes that the other entries leave: Python's `...`.
///
/// ```
/// use cuprous::prelude::*;
///
/// let x = Array::<f32>::zeros(&Device::auto()?, [2, 3, 4, 5])?;
/// assert_eq!(x.slice(s![0, Ellipsis, 1..])?.shape(), [3, 4, 4]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Ellipsis;

/// One entry of [`s!`].
///
/// ```
/// use cuprous::{Slice, prelude::*};
///
/// let x = Array::<i32>::arange(&Device::auto()?, 0..6)?;
/// let backward = Slice::from(4..).step(-2);
/// assert_eq!([backward], s![4..;-2]);
/// assert_eq!(x.slice([backward])?.to_vec()?, [4, 2, 0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slice {
    kind: Kind,
    step: i128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Index(i128),
    Range { start: Option<i128>, end: Bound<i128> },
    NewAxis,
    Ellipsis,
}

impl Slice {
    /// Takes every `step`th item of a range.
    #[must_use]
    pub fn step(self, step: impl Integer) -> Self {
        Self { step: step.wide(), ..self }
    }
}

macro_rules! conversions {
    ($([$($generics:tt)*] $t:ty, |$from:pat_param| $kind:expr;)*) => { $(
        impl<$($generics)*> From<$t> for Slice {
            fn from($from: $t) -> Self {
                Self { kind: $kind, step: 1 }
            }
        }
    )* };
}

conversions! {
    [I: Integer] I, |index| Kind::Index(index.wide());
    [I: Integer] Range<I>, |r| Kind::Range { start: Some(r.start.wide()), end: Bound::Excluded(r.end.wide()) };
    [I: Integer] RangeFrom<I>, |r| Kind::Range { start: Some(r.start.wide()), end: Bound::Unbounded };
    [I: Integer] RangeTo<I>, |r| Kind::Range { start: None, end: Bound::Excluded(r.end.wide()) };
    [I: Integer] RangeInclusive<I>, |r| Kind::Range { start: Some(r.start().wide()), end: Bound::Included(r.end().wide()) };
    [I: Integer] RangeToInclusive<I>, |r| Kind::Range { start: None, end: Bound::Included(r.end.wide()) };
    [] RangeFull, |_| Kind::Range { start: None, end: Bound::Unbounded };
    [] NewAxis, |_| Kind::NewAxis;
    [] Ellipsis, |_| Kind::Ellipsis;
}

/// What `slice` takes: the result of [`s!`], a slice or `Vec` of [`Slice`]s, or `..` for everything.
///
/// ```
/// use cuprous::{Slice, prelude::*};
///
/// let x = Array::<f32>::zeros(&Device::auto()?, [4, 5, 6])?;
/// let interior = vec![Slice::from(1..-1); x.shape().len()];
/// assert_eq!(x.slice(&interior)?.shape(), [2, 3, 4]);
/// assert_eq!(x.slice(..)?.shape(), [4, 5, 6]);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub trait Slices: Sealed {
    #[doc(hidden)]
    fn entries(&self) -> &[Slice];
}

macro_rules! lists {
    ($([$($generics:tt)*] $t:ty, |$own:pat_param| $entries:expr;)*) => { $(
        impl<$($generics)*> Sealed for $t {}
        impl<$($generics)*> Slices for $t {
            fn entries(&self) -> &[Slice] {
                let $own = self;
                $entries
            }
        }
    )* };
}

lists! {
    [const N: usize] [Slice; N], |entries| entries;
    [] &[Slice], |entries| entries;
    [] Vec<Slice>, |entries| entries;
    [] &Vec<Slice>, |entries| entries;
    [] RangeFull, |_| &[];
}

impl AxisMap {
    #[track_caller]
    pub(crate) fn slice(shape: &[usize], entries: &[Slice]) -> Result<Self> {
        let mut map = Self::default();
        let (before, after) = match entries.iter().position(|&entry| entry == Ellipsis.into()) {
            Some(position) => (&entries[..position], &entries[position + 1..]),
            None => (entries, &[][..]),
        };
        let named =
            entries.iter().filter(|entry| !matches!(entry.kind, Kind::NewAxis | Kind::Ellipsis)).count();
        if named > shape.len() {
            return Err(Error::mismatch(format_args!("cannot slice {named} axes of shape {shape:?}")));
        }
        let whole = std::iter::repeat_n(Slice::from(..), shape.len() - named);
        for Slice { kind, step } in before.iter().copied().chain(whole).chain(after.iter().copied()) {
            let axis = map.sources.len();
            match kind {
                Kind::Range { start, end } if step != 0 => {
                    let (start, len) = clip(start, end, step, shape[axis]);
                    let along = (len > 1).then(|| Along { axis: map.shape.len(), step: step as isize });
                    map.sources.push(Source { start, along });
                    map.shape.push(len);
                }
                _ if step != 1 => {
                    return Err(Error::mismatch(format_args!(
                        "a slice has a step of {step}: only a range has one, and it is not 0"
                    )));
                }
                Kind::Index(index) => match from_either_end(index, shape[axis]) {
                    Some(start) => map.sources.push(Source { start, along: None }),
                    None => {
                        return Err(Error::mismatch(format_args!(
                            "index {index} is outside axis {axis} of shape {shape:?}"
                        )));
                    }
                },
                Kind::Ellipsis => return Err(Error::mismatch("a slice has one `Ellipsis` at most")),
                _ => map.shape.push(1),
            }
        }
        checked_len(&map.shape)?;
        Ok(map)
    }
}

/// The first position of a range, and how many it takes.
fn clip(start: Option<i128>, end: Bound<i128>, step: i128, len: usize) -> (usize, usize) {
    let len = len as i128;
    // The first position, and one past the last, in the direction of travel.
    let (first, past) = if step > 0 { (0, len) } else { (len - 1, -1) };
    let absolute = |bound: i128| if bound < 0 { bound + len } else { bound };
    let clipped = |bound: i128| bound.clamp(first.min(past), first.max(past));
    let start = start.map_or(first, |start| clipped(absolute(start)));
    let end = match end {
        Bound::Excluded(end) => clipped(absolute(end)),
        Bound::Included(end) => clipped(absolute(end) + step.signum()),
        Bound::Unbounded => past,
    };
    match ((end - start + step - step.signum()) / step).max(0) {
        0 => (0, 0),
        count => (start as usize, count as usize),
    }
}
