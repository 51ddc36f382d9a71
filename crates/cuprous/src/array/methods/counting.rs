//! How many elements there are of each kind.

use std::ops::RangeInclusive;

use cuprous_compiler::ir::Type;
use cuprous_macros::for_arrays;

use crate::array::checked_len;
use crate::array::expr::exact;
use crate::graph::{Edge, Places};
use crate::{Axes, Error, Expr, Float, IntoExpr, Number, Operand, Ordered, Result, Scalar, Side, s};

/// A NaN is not zero, but `-0.0` is.
///
/// ```
/// use cuprous::prelude::*;
///
/// let x = Array::from_slice(&Device::auto()?, [2, 2], &[0.0, -0.0, 2.5, f32::NAN])?;
/// assert_eq!(x.count_nonzero().item()?, 2);
/// assert_eq!(x.count_nonzero_axis(1).to_vec()?, [0, 2]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[for_arrays]
impl<'a, T: Scalar> Expr<'a, T> {
    /// How many elements are not zero, or are true.
    #[track_caller]
    pub fn count_nonzero(&self) -> Expr<'a, i64> {
        self.is_nonzero().cast::<i64>().sum()
    }

    /// As [`count_nonzero`](Self::count_nonzero), along `axes` only.
    #[track_caller]
    pub fn count_nonzero_axis(&self, axes: impl Axes) -> Expr<'a, i64> {
        self.is_nonzero().cast::<i64>().sum_axis(axes)
    }
}

#[for_arrays]
impl<'a> Expr<'a, i64> {
    /// How often each number in `0..len` occurs. Any other number is an error at the next wait.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 4, &[2i64, 0, 2, 2])?;
    /// assert_eq!(x.bincount(4).to_vec()?, [1, 0, 3, 0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn bincount(&self, len: usize) -> Expr<'a, i64> {
        self.bincount_weighted(len, 1)
    }

    /// For each number in `0..len`, the sum of the `weights` where it occurs. These broadcast to this shape, and add
    /// as in [`scatter_add`](Self::scatter_add).
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// let groups = Array::from_slice(&dev, 3, &[2i64, 0, 2])?;
    /// let amounts = Array::from_slice(&dev, 3, &[0.5f32, 4.0, 1.0])?;
    /// assert_eq!(groups.bincount_weighted(3, &amounts).to_vec()?, [4.0, 0.0, 1.5]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn bincount_weighted<W: IntoExpr<'a, Elem: Number>>(
        &self,
        len: usize,
        weights: W,
    ) -> Expr<'a, W::Elem> {
        Expr::new(Edge::scatter_add(self.bins::<W::Elem>(len), weights.into_expr().edge))
    }

    #[track_caller]
    fn bins<T: Number>(&self, len: usize) -> Result<Places> {
        Places::of(T::default().into_expr().broadcast_to(len).take(self, 0).edge)
            .map(Places::without_negatives)
    }

    /// As [`bincount`](Self::bincount), of the elements where `mask` is true.
    #[track_caller]
    fn bincount_where(&self, len: usize, mask: Expr<bool>) -> Result<Edge> {
        Edge::scatter_add(Ok(self.bins::<i64>(len)?.only_where(mask.edge?)), Ok(Edge::scalar(&1i64)))
    }
}

#[for_arrays]
impl<'a, T: Number + Ordered> Expr<'a, T> {
    /// How many elements lie in each of that many equal `bins` over `range`. Others, and NaNs, are not counted.
    ///
    /// As in NumPy, a bin holds its lower edge, the last one also its upper edge, and a range of one point grows by
    /// 0.5 each way. Edges are rounded to `f32` for floats of up to 32 bits. Other elements are compared as `f64`.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 5, &[0.0f32, 0.5, 0.7, 1.0, 3.0])?;
    /// assert_eq!(x.histogram(2, 0.0..=1.0).to_vec()?, [1, 3]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn histogram(&self, bins: usize, range: RangeInclusive<f64>) -> Expr<'a, i64> {
        Expr::new(match T::LAYOUT.scalar() {
            Some(Type::F16 | Type::BF16 | Type::F32) => {
                evenly(self.cast::<f32>(), f32::EPSILON.into(), bins, range)
            }
            _ => evenly(self.cast::<f64>(), f64::EPSILON, bins, range),
        })
    }

    /// As [`histogram`](Self::histogram), with a bin between each two neighbours of `edges`. Those have one axis, and
    /// must be sorted, or else the counts are unspecified.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// let (x, edges) = (Array::from_slice(&dev, 4, &[0, 1, 10, 11])?, Array::from_slice(&dev, 3, &[0, 1, 10])?);
    /// assert_eq!(x.histogram_with_edges(&edges).to_vec()?, [1, 2]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn histogram_with_edges(&self, edges: impl Operand<'a, T>) -> Expr<'a, i64> {
        Expr::new(between(self, &Expr::new(exact(edges))))
    }
}

#[track_caller]
fn between<T: Ordered>(x: &Expr<T>, edges: &Expr<T>) -> Result<Edge> {
    let &[len @ (2..)] = edges.shape()? else {
        let shape = edges.shape()?;
        return Err(Error::mismatch(format_args!(
            "a histogram needs a list of two edges or more, not shape {shape:?}"
        )));
    };
    let is_inside = x.ge(edges.slice(s![0])) & x.le(edges.slice(s![-1]));
    edges.slice(s![1..-1]).searchsorted(x, Side::Right).bincount_where(len - 1, is_inside)
}

/// `epsilon` is that of `F`.
#[track_caller]
fn evenly<F: Float>(x: Expr<F>, epsilon: f64, bins: usize, range: RangeInclusive<f64>) -> Result<Edge> {
    let margin = if range.start() == range.end() { 0.5 } else { 0.0 };
    let (low, high) = (range.start() - margin, range.end() + margin);
    if bins == 0 || range.is_empty() || !(high - low).is_finite() {
        return Err(Error::mismatch(format_args!(
            "a histogram needs at least one bin and a finite range that rises, not {bins} over {range:?}"
        )));
    }
    let positions = Expr::<i64>::new(Ok(Edge::positions(checked_len(&[bins.saturating_add(1)])?)));
    let (width, last) = ((high - low) / bins as f64, bins as i64);
    let edges = positions.eq(last).select(high, positions.cast::<f64>() * width + low).cast::<F>();

    // With bins far wider than any rounding error, arithmetic finds an edge of the right bin. Otherwise search.
    let (scale, span) = (F::of(1.0 / width), F::of(2.0 * (high - low)));
    let is_coarse = width >= 32.0 * epsilon * low.abs().max(high.abs()) && bins < 1 << 30;
    if !(is_coarse && scale.to_f64().is_finite() && span.to_f64().is_finite()) {
        return between(&x, &edges);
    }
    let nearest = ((&x - F::of(low)) * scale + F::of(0.5)).cast::<u32>().minimum(bins as u32);
    let bin = (&nearest - x.lt(edges.take(nearest.cast::<i64>(), 0)).cast::<u32>()).minimum(bins as u32 - 1);
    bin.cast::<i64>().bincount_where(bins, x.ge(F::of(low)) & x.le(F::of(high)))
}
