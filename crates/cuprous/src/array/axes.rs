//! How shapes and axes are written.

use smallvec::SmallVec;

use crate::{Error, Result};

mod sealed {
    pub trait Integer {}
    pub trait Shape {}
    pub trait Axes {}
}

/// An index or an axis: `i32`, `i64`, `isize` or `usize`. A negative one counts from the end.
///
/// ```
/// use cuprous::{Integer, prelude::*};
///
/// fn centred(x: &Array<f32>, axis: impl Integer) -> Expr<'_, f32> {
///     x - x.mean_axis(keep(axis))
/// }
///
/// let x = Array::from_slice(&Device::auto()?, [2, 2], &[1.0, 3.0, 4.0, 8.0])?;
/// assert_eq!(centred(&x, -1).to_vec()?, [-1.0, 1.0, -2.0, 2.0]);
/// assert_eq!(centred(&x, x.shape().len() - 1).to_vec()?, [-1.0, 1.0, -2.0, 2.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub trait Integer: Copy + sealed::Integer {
    #[doc(hidden)]
    fn wide(self) -> i128;
}

macro_rules! integers {
    ($($t:ty)*) => { $(
        impl sealed::Integer for $t {}
        impl Integer for $t {
            fn wide(self) -> i128 {
                self as i128
            }
        }
    )* };
}

integers!(i32 i64 isize usize);

/// The lengths of some axes: one `usize`, or an array, slice or `Vec` of them. `[]` has no axes.
///
/// ```
/// use cuprous::prelude::*;
///
/// let dev = Device::auto()?;
/// assert_eq!(Array::<f32>::zeros(&dev, 3)?.shape(), [3]);
/// assert_eq!(Array::<f32>::zeros(&dev, vec![2, 3])?.shape(), [2, 3]);
/// assert_eq!(Array::<f32>::zeros(&dev, [])?.item()?, 0.0);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub trait Shape: sealed::Shape {
    #[doc(hidden)]
    fn lens(&self) -> &[usize];
}

macro_rules! shapes {
    ($([$($generics:tt)*] $t:ty, |$own:ident| $lens:expr;)*) => { $(
        impl<$($generics)*> sealed::Shape for $t {}
        impl<$($generics)*> Shape for $t {
            fn lens(&self) -> &[usize] {
                let $own = self;
                $lens
            }
        }
    )* };
}

shapes! {
    [] usize, |len| std::slice::from_ref(len);
    [const N: usize] [usize; N], |lens| lens;
    [const N: usize] &[usize; N], |lens| *lens;
    [] &[usize], |lens| lens;
    [] Vec<usize>, |lens| lens;
    [] &Vec<usize>, |lens| lens;
}

/// The one length that a reshape works out for itself: NumPy's -1.
///
/// ```
/// use cuprous::prelude::*;
///
/// let x = Array::<f32>::zeros(&Device::auto()?, [3, 4])?;
/// assert_eq!(x.reshaped([2, REST, 2])?.shape(), [2, 3, 2]);
/// assert_eq!(x.reshaped(REST)?.shape(), [12]);
/// assert!(x.reshaped([5, REST]).is_err());
/// # Ok::<(), cuprous::Error>(())
/// ```
pub const REST: usize = usize::MAX;

/// Some axes: one [`Integer`], an array, slice or `Vec` of them, or [`keep`] of those.
///
/// ```
/// use cuprous::prelude::*;
///
/// let x = Array::<f32>::zeros(&Device::auto()?, [2, 3, 4])?;
/// assert_eq!(x.sum_axis(1).shape()?, [2, 4]);
/// assert_eq!(x.sum_axis([0, -1]).shape()?, [3]);
/// assert_eq!(x.sum_axis(keep([0, -1])).shape()?, [1, 3, 1]);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub trait Axes: sealed::Axes {
    #[doc(hidden)]
    fn for_each(&self, visit: &mut dyn FnMut(i128));
    #[doc(hidden)]
    fn is_kept(&self) -> bool {
        false
    }
}

/// Axes that a reduction keeps, with length 1. See [`keep`].
///
/// ```
/// use cuprous::prelude::*;
///
/// let x = Array::from_slice(&Device::auto()?, [2, 3], &[1.0f32, 2.0, 5.0, 8.0, 6.0, 7.0])?;
/// let rows = keep(1);
/// let (low, high) = (x.min_axis(rows), x.max_axis(rows));
/// assert_eq!(low.shape()?, [2, 1]);
/// assert_eq!(((&x - &low) / (high - low)).to_vec()?, [0.0, 0.25, 1.0, 1.0, 0.0, 0.5]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Keep<A>(A);

/// Reduces over `axes` but keeps them with length 1, so that the result broadcasts against the input.
///
/// ```
/// use cuprous::prelude::*;
///
/// let x = Array::from_slice(&Device::auto()?, [2, 2], &[1.0f32, 3.0, 4.0, 4.0])?;
/// assert_eq!((&x / x.sum_axis(keep(1))).to_vec()?, [0.25, 0.75, 0.5, 0.5]);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub fn keep<A: Axes>(axes: A) -> Keep<A> {
    Keep(axes)
}

macro_rules! axes {
    ($([$($generics:tt)*] $t:ty, |$own:ident| $list:expr;)*) => { $(
        impl<I: Integer, $($generics)*> sealed::Axes for $t {}
        impl<I: Integer, $($generics)*> Axes for $t {
            fn for_each(&self, visit: &mut dyn FnMut(i128)) {
                let $own = self;
                $list.iter().for_each(|axis| visit(axis.wide()));
            }
        }
    )* };
}

axes! {
    [] I, |axis| [*axis];
    [const N: usize] [I; N], |list| list;
    [const N: usize] &[I; N], |list| list;
    [] &[I], |list| list;
    [] Vec<I>, |list| list;
    [] &Vec<I>, |list| list;
}

impl<A: Axes> sealed::Axes for Keep<A> {}

impl<A: Axes> Axes for Keep<A> {
    fn for_each(&self, visit: &mut dyn FnMut(i128)) {
        self.0.for_each(visit);
    }

    fn is_kept(&self) -> bool {
        true
    }
}

/// The positions of `axes` in `shape`, in the order given.
#[track_caller]
pub(crate) fn resolve(axes: &dyn Axes, shape: &[usize]) -> Result<SmallVec<[usize; 4]>> {
    refuse_keep(axes)?;
    resolve_reduced(axes, shape)
}

#[track_caller]
pub(super) fn refuse_keep(axes: &dyn Axes) -> Result<()> {
    if axes.is_kept() {
        return Err(Error::mismatch("only a reduction can `keep` axes: pass the axes alone"));
    }
    Ok(())
}

/// As [`resolve`], for a reduction, which may keep them.
#[track_caller]
pub(crate) fn resolve_reduced(axes: &dyn Axes, shape: &[usize]) -> Result<SmallVec<[usize; 4]>> {
    let mut given = SmallVec::<[i128; 4]>::new();
    axes.for_each(&mut |axis| given.push(axis));
    let mut positions = SmallVec::new();
    for &axis in &given {
        let Some(position) = from_either_end(axis, shape.len()) else {
            return Err(Error::mismatch(format_args!("shape {shape:?} has no axis {axis}")));
        };
        if positions.contains(&position) {
            return Err(Error::mismatch(format_args!(
                "the axes {given:?} of shape {shape:?} name one twice"
            )));
        }
        positions.push(position);
    }
    Ok(positions)
}

/// `index` among `len` things, where -1 is the last.
pub(super) fn from_either_end(index: i128, len: usize) -> Option<usize> {
    usize::try_from(if index < 0 { index + len as i128 } else { index })
        .ok()
        .filter(|&position| position < len)
}
