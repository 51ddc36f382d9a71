//! Making arrays that are shaped like others, evenly spaced numbers, and matrices.

use std::ops::{Bound, RangeBounds};

use super::{Array, Expr, Integer, NewAxis, checked_len};
use crate::element::constant_of;
use crate::graph::Edge;
use crate::{Device, Element, Error, Float, Number, Ordered, Result, Scalar, Stored, s};

/// 0, 1, 2 and so on.
#[track_caller]
pub(crate) fn positions(len: usize) -> Expr<'static, i64> {
    Expr::new(checked_len(&[len]).map(Edge::positions))
}

/// For each place in a matrix, the row and the column where the diagonal `offset` has them equal.
#[track_caller]
pub(super) fn diagonal_coordinates(
    [rows, columns]: [usize; 2],
    offset: impl Integer,
) -> [Expr<'static, i64>; 2] {
    let offset = offset.wide().clamp(-(rows as i128), columns as i128) as i64;
    [positions(rows).slice(s![.., NewAxis]) + offset, positions(columns)]
}

impl<T: Element> Array<T> {
    /// [`zeros`](Self::zeros) with the shape of `other`, on its queue.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::<f32>::ones(&Device::auto()?, [2, 3])?;
    /// let zeros = Array::zeros_like(&x.t())?;
    /// assert_eq!((zeros.shape(), zeros.to_vec()?), (&[3, 2][..], vec![0.0; 6]));
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn zeros_like(other: &impl Stored<T>) -> Result<Self> {
        let other = other.storage();
        Self::zeros(other.buffer.device(), &other.geometry.shape[..])
    }

    /// [`full`](Self::full) with the shape of `other`, on its queue.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::<i32>::zeros(&Device::auto()?, [2, 3])?;
    /// assert_eq!(Array::full_like(&x.slice(s![0])?, -1)?.to_vec()?, [-1, -1, -1]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn full_like(other: &impl Stored<T>, value: T) -> Result<Self> {
        let other = other.storage();
        Self::full(other.buffer.device(), &other.geometry.shape[..], value)
    }
}

impl<T: Scalar> Array<T> {
    /// [`ones`](Self::ones) with the shape of `other`, on its queue.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let mask = Array::<bool>::zeros(&Device::auto()?, 2)?;
    /// assert_eq!(Array::ones_like(&mask)?.to_vec()?, [true, true]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn ones_like(other: &impl Stored<T>) -> Result<Self> {
        let other = other.storage();
        Self::ones(other.buffer.device(), &other.geometry.shape[..])
    }

    /// `start`, `start + step` and so on, up to but not including `stop`, cast to `T`. `step` may be negative.
    ///
    /// Floats are counted and computed in `f64`, as NumPy does, so rounding may let in a last number that is as good as
    /// `stop`. [`linspace`](Self::linspace) has no such trap.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// assert_eq!(Array::<i32>::arange_by(&dev, 10, 1, -3)?.to_vec()?, [10, 7, 4]);
    /// assert_eq!(Array::<f32>::arange_by(&dev, 0.0, 1.0, 0.25)?.to_vec()?, [0.0, 0.25, 0.5, 0.75]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn arange_by<N: Number + Ordered>(dev: &Device, start: N, stop: N, step: N) -> Result<Self>
    where
        T: Number,
    {
        let ends = [start, stop, step].map(constant_of);
        let is_float = ends[0].ty().is_float();
        let len = if is_float {
            let [start, stop, step] = ends.map(|end| end.as_f64());
            let steps = (stop - start) / step;
            (steps.is_finite() && step.is_finite()).then_some(steps.ceil() as usize)
        } else {
            let [start, stop, step] = ends.map(|end| end.as_integer());
            (stop - start + step - step.signum()).checked_div(step).map(|steps| steps.max(0) as usize)
        };
        let Some(len) = len else {
            return Err(Error::mismatch(format_args!(
                "cannot count from {start} to {stop} in steps of {step}"
            )));
        };
        if is_float {
            (positions(len).cast::<f64>() * ends[2].as_f64() + ends[0].as_f64()).cast().eval_on(dev)
        } else {
            (positions(len).cast::<N>() * step + start).cast().eval_on(dev)
        }
    }

    /// `len` evenly spaced numbers. `a..=b` ends with exactly `b`, and `a..b` ends one step short of it.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// assert_eq!(Array::<f32>::linspace(&dev, 0.0..=1.0, 3)?.to_vec()?, [0.0, 0.5, 1.0]);
    /// assert_eq!(Array::<f32>::linspace(&dev, 1.0..0.0, 4)?.to_vec()?, [1.0, 0.75, 0.5, 0.25]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn linspace(dev: &Device, range: impl RangeBounds<f64>, len: usize) -> Result<Self>
    where
        T: Float,
    {
        let (start, end, steps) = match (range.start_bound(), range.end_bound()) {
            (Bound::Included(&start), Bound::Included(&end)) => (start, end, len.saturating_sub(1).max(1)),
            (Bound::Included(&start), Bound::Excluded(&end)) => (start, end, len),
            _ => return Err(Error::mismatch("`linspace` needs a range with both ends: `a..b` or `a..=b`")),
        };
        if !(end - start).is_finite() {
            return Err(Error::mismatch(format_args!("there is no finite step from {start:?} to {end:?}")));
        }
        let (positions, step) = (positions(len), (end - start) / steps as f64);
        positions.eq(steps as i64).select(end, positions.cast::<f64>() * step + start).cast().eval_on(dev)
    }

    /// A matrix with ones on one diagonal and zeros elsewhere. `offset` counts upward from the main diagonal.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let above = Array::<i32>::eye(&Device::auto()?, [2, 3], 1)?;
    /// assert_eq!(above.to_vec()?, [0, 1, 0, 0, 0, 1]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn eye(dev: &Device, shape: [usize; 2], offset: impl Integer) -> Result<Self> {
        let [row, column] = diagonal_coordinates(shape, offset);
        row.eq(column).cast().eval_on(dev)
    }
}
