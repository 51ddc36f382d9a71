//! Triangular systems.

use cuprous_cuda::libraries::blas::Reading;

use super::dense::{Stack, lapack, require};
use super::{Diagonal, Triangle};
use crate::array::exact;
use crate::{Array, Expr, Inexact, IntoExpr, Operand, Result};

/// As [`solve`](super::solve), where only that `triangle` of `a` counts. With [`Diagonal::Stored`] it waits, as a zero
/// there is an error.
///
/// ```
/// use cuprous::linalg::{Diagonal, Triangle};
/// use cuprous::prelude::*;
///
/// # let dev = Device::auto()?;
/// let a = Array::from_slice(&dev, [2, 2], &[2.0f64, 1.0, 99.0, 4.0])?; // The 99 does not count.
/// let b = Array::from_slice(&dev, 2, &[4.0, 8.0])?;
/// let x = linalg::solve_triangular(&a, &b, Triangle::Upper, Diagonal::Stored)?;
/// assert_eq!(x.to_vec()?, [1.0, 2.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn solve_triangular<'a, T: Inexact>(
    a: impl IntoExpr<'a, Elem = T>,
    b: impl Operand<'a, T>,
    triangle: Triangle,
    diagonal: Diagonal,
) -> Result<Array<T>> {
    let a = Stack::copy_of(&a.into_expr().cast::<T::Wide>())?;
    let solve = |a: &Stack<_>, x: &Stack<_>| {
        lapack::trsm(a.argument(), triangle.inner(), diagonal.inner(), Reading::Plain, x.argument())
    };
    let x = a.solve_with(&Expr::<T>::new(exact(b)).cast(), solve)?.cast().eval()?;
    if diagonal == Diagonal::Stored {
        require(
            a.expr().diagonal(0).eq(T::Wide::default()).any_axis(-1),
            "solve",
            "has a zero on its diagonal",
        )?;
    }
    Ok(x)
}
