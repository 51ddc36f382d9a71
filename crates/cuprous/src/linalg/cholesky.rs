//! Cholesky's factorisation.

use std::fmt;

use cuprous_cuda::libraries::blas::Reading;
use cuprous_cuda::libraries::{Diagonal, Triangle};

use super::dense::{Stack, lapack, require, square};
use crate::array::exact;
use crate::{Array, Expr, Inexact, IntoExpr, Operand, Result};

/// The factor of `a = l lᴴ`, for solving with `a` again and again: see [`cho_factor`].
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let a = Array::from_slice(&dev, [2, 2], &[4.0f64, 2.0, 2.0, 5.0])?;
/// let factor = linalg::cho_factor(&a)?;
/// assert!(linalg::norm(factor.l().matmul(factor.l().t()) - &a).item()? < 1e-12);
/// let b = Array::from_slice(&dev, 2, &[8.0, 12.0])?;
/// assert_eq!(factor.solve(&b)?.round().to_vec()?, [1.0, 2.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub struct Cholesky<T: Inexact>(Stack<T::Wide>);

/// Factorises symmetric or Hermitian matrices, of which it reads the lower triangle. It waits.
///
/// ```
/// use cuprous::ErrorKind;
/// use cuprous::prelude::*;
///
/// # let dev = Device::auto()?;
/// let a = Array::from_slice(&dev, [2, 2], &[1.0f64, 2.0, 2.0, 1.0])?;
/// assert_eq!(linalg::cho_factor(&a).unwrap_err().kind(), ErrorKind::Numerical);
/// let shifted = &a + 2.0 * Array::<f64>::eye(&dev, [2, 2], 0)?;
/// assert!(linalg::cho_factor(shifted).is_ok());
/// # Ok::<(), cuprous::Error>(())
/// ```
///
/// # Errors
/// A matrix that is not positive definite, or not finite.
#[track_caller]
pub fn cho_factor<'a, T: Inexact>(a: impl IntoExpr<'a, Elem = T>) -> Result<Cholesky<T>> {
    let a = a.into_expr();
    square(a.shape()?)?;
    let factor = Stack::copy_of(&a.cast::<T::Wide>())?;
    let info = lapack::potrf(factor.argument())?;
    // Whatever is not finite reaches the diagonal.
    let is_unfit = info.ne(0) | !factor.expr().diagonal(0).is_finite().all_axis(-1);
    require(is_unfit, "find Cholesky's factor", "is not positive definite")?;
    Ok(Cholesky(factor))
}

/// The lower triangular `l` for which `a = l lᴴ`. It waits, and fails as [`cho_factor`] does.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let a = Array::from_slice(&dev, [2, 2], &[4.0f64, 99.0, 2.0, 10.0])?; // The 99 is not read.
/// let l = Array::from_slice(&dev, [2, 2], &[2.0, 0.0, 1.0, 3.0])?;
/// assert!(linalg::norm(linalg::cholesky(&a)? - l).item()? < 1e-12);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn cholesky<'a, T: Inexact>(a: impl IntoExpr<'a, Elem = T>) -> Result<Array<T>> {
    cho_factor(a)?.l().eval()
}

impl<T: Inexact> Cholesky<T> {
    /// As [`solve`](super::solve), with this factor.
    #[track_caller]
    pub fn solve<'a>(&self, b: impl Operand<'a, T>) -> Result<Array<T>> {
        let x = self.0.solve_with(&Expr::<T>::new(exact(b)).cast(), |l, x| {
            let solve = |reading| {
                lapack::trsm(l.argument(), Triangle::Lower, Diagonal::Stored, reading, x.argument())
            };
            solve(Reading::Plain).and_then(|()| solve(Reading::Adjoint))
        });
        x?.cast().eval()
    }

    /// The factor.
    pub fn l(&self) -> Expr<'_, T> {
        self.0.expr().tril(0).cast()
    }
}

impl<T: Inexact> fmt::Debug for Cholesky<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Cholesky({:?} of {:?} on {})", self.0.batch(), self.0.sides(), self.0.device())
    }
}
