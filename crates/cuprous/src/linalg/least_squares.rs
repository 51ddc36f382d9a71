//! Least squares.

use super::dense::{RightSides, adjoint, sides};
use super::spectra::Singular;
use super::{Mode, squares};
use crate::array::exact;
use crate::{Array, Ellipsis, Error, Expr, Inexact, IntoExpr, Operand, Result, eval, s};

/// What [`lstsq`] finds.
///
/// ```
/// use cuprous::linalg::LeastSquares;
/// use cuprous::prelude::*;
///
/// # let dev = Device::auto()?;
/// // With equal columns, only the sum of the two unknowns is settled.
/// let (a, b) = (Array::<f64>::ones(&dev, [2, 2])?, Array::from_slice(&dev, 2, &[1.0, 3.0])?);
/// let LeastSquares { x, residuals, rank, singular_values, .. } = linalg::lstsq(&a, &b, Some(1e-9))?;
/// assert!(linalg::norm(x - 1.0).item()? < 1e-12 && (residuals.item()? - 2.0).abs() < 1e-12);
/// assert_eq!((rank.item()?, singular_values.round().to_vec()?), (1, vec![2.0, 0.0]));
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct LeastSquares<T: Inexact> {
    /// The solutions.
    pub x: Array<T>,
    /// For each right side, the sum of the squared magnitudes of `a x - b`. Unlike NumPy's, it is never left empty.
    pub residuals: Array<T::Real>,
    /// For each matrix, how many singular values counted.
    pub rank: Array<i64>,
    /// Those of each matrix, in descending order.
    pub singular_values: Array<T::Real>,
}

/// Of the `x` that make `a x - b` shortest, the one that is shortest itself. `a` may have any shape and rank, and `b`
/// is as for [`solve`](super::solve). It waits, and fails as [`svd`](super::svd) does.
///
/// Singular values of at most `rcond` times the greatest count as zero. The default is NumPy's: the longer side of `a`
/// times the epsilon of `f64`, or of `f32` for narrower types.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// // The line nearest to (0, 1), (1, 1) and (2, 4) has the slope 1.5 and the offset 0.5.
/// let a = Array::from_slice(&dev, [3, 2], &[0.0f64, 1.0, 1.0, 1.0, 2.0, 1.0])?;
/// let b = Array::from_slice(&dev, 3, &[1.0, 1.0, 4.0])?;
/// let line = linalg::lstsq(&a, &b, None)?.x.to_vec()?;
/// assert!((line[0] - 1.5).abs() < 1e-12 && (line[1] - 0.5).abs() < 1e-12);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn lstsq<'a, T: Inexact>(
    a: impl IntoExpr<'a, Elem = T>,
    b: impl Operand<'a, T>,
    rcond: Option<f64>,
) -> Result<LeastSquares<T>> {
    let a = a.into_expr().cast::<T::Wide>();
    let ((_, rows, columns), right) =
        (sides(a.shape()?)?, RightSides::new(a.shape()?, &Expr::<T>::new(exact(b)).cast::<T::Wide>())?);
    let epsilon = if size_of::<T::Real>() == 8 { f64::EPSILON } else { f32::EPSILON.into() };
    let rcond = rcond.unwrap_or(epsilon * rows.max(columns) as f64);
    if rcond.is_nan() || rcond < 0.0 {
        return Err(Error::setting(format_args!("`rcond` must be at least 0, not {rcond}")));
    }
    let Singular { u, s, vh } = Singular::of(&a, Some(Mode::Reduced))?;
    let counts = s.cast::<f64>().gt(s.slice(s![Ellipsis, ..rows.min(columns).min(1)]).cast::<f64>() * rcond);
    let weights = counts.select(s.recip().cast::<T::Wide>(), T::Wide::default()).expand_dims(-1);
    let singular_values = s.cast::<T::Real>().eval()?;
    let x = adjoint(&vh)
        .matmul(weights * adjoint(&u).matmul(&right.matrices))
        .eval_on(&singular_values.device())?;
    let residuals = right.shaped(squares(&(a.matmul(&x) - &right.matrices)).sum_axis(-2));
    let (x, residuals, rank) =
        eval((right.shaped(x.cast()), residuals.cast(), counts.count_nonzero_axis(-1)))?;
    Ok(LeastSquares { x, residuals, rank, singular_values })
}
