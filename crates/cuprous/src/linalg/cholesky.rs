//! Cholesky's factorisation.

use std::fmt;

use cuprous_cuda::libraries::blas::Reading;
use cuprous_cuda::libraries::{Diagonal, Triangle};

use super::dense::{Stack, lapack, require, square};
use crate::array::exact;
use crate::{Array, Expr, Inexact, IntoExpr, Operand, Result};

/// The factor of `a = l lᴴ`, for solving with `a` again and again: see [`cho_factor`].
pub struct Cholesky<T: Inexact>(Stack<T::Wide>);

/// Factorises symmetric or Hermitian matrices, of which it reads the lower triangle. It waits.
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
