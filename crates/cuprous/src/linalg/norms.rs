//! Norms of vectors and matrices.

use cuprous_compiler::ir::Unary;

use super::svdvals;
use crate::graph::{Edge, Elementwise, Reducer};
use crate::maths::Formula;
use crate::{Array, Axes, Complex, Error, Expr, Inexact, IntoExpr, Result};

/// Which norm [`matrix_norm`] gives.
///
/// ```
/// use cuprous::linalg::MatrixNorm::{Frobenius, Infinity, Nuclear, One, Two};
/// use cuprous::prelude::*;
///
/// # let dev = Device::auto()?;
/// // Its singular values are 3√5 and √5.
/// let (a, root) = (Array::from_slice(&dev, [2, 2], &[3.0f64, 0.0, 4.0, 5.0])?, 5f64.sqrt());
/// let norms = [(Frobenius, 50f64.sqrt()), (One, 7.0), (Infinity, 9.0), (Two, 3.0 * root), (Nuclear, 4.0 * root)];
/// for (norm, expected) in norms {
///     assert!((linalg::matrix_norm(&a, norm)?.item()? - expected).abs() < 1e-12);
/// }
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MatrixNorm {
    /// The root of the sum of the squared magnitudes.
    Frobenius,
    /// The greatest sum of magnitudes in a column.
    One,
    /// The greatest singular value.
    Two,
    /// The greatest sum of magnitudes in a row.
    Infinity,
    /// The sum of the singular values.
    Nuclear,
}

/// The magnitude of each element.
#[track_caller]
pub(super) fn magnitude<'a, T: Inexact>(x: &Expr<'a, T>) -> Expr<'a, T::Real> {
    Expr::new(match T::LAYOUT.scalar() {
        Some(_) => x.edge().map(|edge| edge.map(Elementwise::Unary(Unary::Abs))),
        None => Edge::formula(Formula::Abs, [x.edge()], crate::element::layout_of::<T::Real>()),
    })
}

/// In `f64`, where the square of no narrower number overflows.
#[track_caller]
pub(crate) fn squares<'a, T: Inexact>(x: &Expr<'a, T>) -> Expr<'a, f64> {
    if T::LAYOUT.scalar().is_some() { x.cast::<f64>().powi(2) } else { x.cast::<Complex<f64>>().norm_sqr() }
}

/// The greatest of numbers that are not negative, which is 0 if there are none.
#[track_caller]
fn greatest<'a>(x: &Expr<'a, f64>, axes: &dyn Axes) -> Expr<'a, f64> {
    let reducer = if x.shape().is_ok_and(|shape| shape.contains(&0)) { Reducer::Sum } else { Reducer::Max };
    Expr::new(Edge::reduce(reducer.into(), x.edge(), Some(axes)))
}

/// The root of the sum of all the squared magnitudes. It adds in `f64`, so only squares of `f64`s can overflow.
#[track_caller]
pub fn norm<'a, T: Inexact>(x: impl IntoExpr<'a, Elem = T>) -> Expr<'a, T::Real> {
    squares(&x.into_expr()).sum().sqrt().cast()
}

/// `(Σ |x|^p)^(1/p)` along `axes`. As in NumPy, a `p` of 0 counts the elements that are not zero, and the infinities
/// give the greatest and the least magnitude.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let rows = Array::from_slice(&dev, [2, 2], &[3.0f64, -4.0, 0.0, 2.0])?;
/// assert_eq!(linalg::vector_norm(&rows, 2.0, 1).to_vec()?, [5.0, 2.0]);
/// assert_eq!(linalg::vector_norm(&rows, 0.0, 1).to_vec()?, [2.0, 1.0]);
/// assert_eq!(linalg::vector_norm(&rows, f64::INFINITY, 1).to_vec()?, [4.0, 2.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn vector_norm<'a, T: Inexact>(
    x: impl IntoExpr<'a, Elem = T>,
    p: f64,
    axes: impl Axes,
) -> Expr<'a, T::Real> {
    let x = x.into_expr();
    let size = magnitude(&x).cast::<f64>();
    match p {
        0.0 => size.ne(0.0).cast::<f64>().sum_axis(axes),
        1.0 => size.sum_axis(axes),
        2.0 => squares(&x).sum_axis(axes).sqrt(),
        f64::INFINITY => greatest(&size, &axes),
        f64::NEG_INFINITY => size.min_axis(axes),
        _ if p.is_nan() => Expr::new(Err(Error::setting("the order of a norm cannot be NaN"))),
        _ => size.powf(p).sum_axis(axes).powf(p.recip()),
    }
    .cast()
}

/// That norm of each matrix. Those that take singular values wait, and fail as [`svdvals`] does.
///
/// ```
/// use cuprous::linalg::MatrixNorm;
/// use cuprous::prelude::*;
///
/// # let dev = Device::auto()?;
/// let two = Array::from_slice(&dev, [2, 2, 2], &[1.0f64, -2.0, 3.0, 4.0, 1.0, 0.0, 0.0, 1.0])?;
/// assert_eq!(linalg::matrix_norm(&two, MatrixNorm::One)?.to_vec()?, [6.0, 1.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn matrix_norm<'a, T: Inexact>(
    a: impl IntoExpr<'a, Elem = T>,
    norm: MatrixNorm,
) -> Result<Array<T::Real>> {
    let a = a.into_expr();
    super::dense::sides(a.shape()?)?;
    let size = magnitude(&a).cast::<f64>();
    match norm {
        MatrixNorm::Frobenius => squares(&a).sum_axis([-2, -1]).sqrt(),
        MatrixNorm::One => greatest(&size.sum_axis(-2), &-1),
        MatrixNorm::Infinity => greatest(&size.sum_axis(-1), &-1),
        MatrixNorm::Two => greatest(&svdvals(a.cast::<T::Wide>())?.into_expr().cast(), &-1),
        MatrixNorm::Nuclear => svdvals(a.cast::<T::Wide>())?.into_expr().cast::<f64>().sum_axis(-1),
    }
    .cast()
    .eval()
}
