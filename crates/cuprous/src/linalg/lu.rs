//! LU with row exchanges, and what rests on it.

use std::fmt;

use super::dense::lapack::Batching;
use super::dense::{RightSides, Stack, identity, lapack, require, square};
use super::norms::magnitude;
use crate::array::{exact, positions};
use crate::element::real;
use crate::{Array, Device, Ellipsis, Expr, Inexact, IntoExpr, Operand, Result, eval, s};

/// The factors of `a.take(permutation) = l u`, for solving with `a` again and again: see [`lu_factor`].
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let lu = linalg::lu_factor(Array::from_slice(&dev, [2, 2], &[1.0f64, 2.0, 4.0, 4.0])?)?;
/// assert_eq!(lu.permutation()?.to_vec()?, [1, 0]);
/// assert_eq!(lu.l().to_vec()?, [1.0, 0.0, 0.25, 1.0]);
/// assert_eq!(lu.u().to_vec()?, [4.0, 4.0, 0.0, 1.0]);
/// assert_eq!(lu.solve(Array::from_slice(&dev, 2, &[5.0, 12.0])?)?.to_vec()?, [1.0, 2.0]);
/// assert_eq!((lu.det()?.item()?, lu.slogdet()?.0.item()?), (-4.0, -1.0));
/// # Ok::<(), cuprous::Error>(())
/// ```
pub struct Lu<T: Inexact> {
    factors: Stack<T::Wide>,
    /// The row, from 1, that each step swapped with its own.
    pivots: Array<i64>,
}

/// The LU factors of matrices of any shape and rank. For a batch, it may wait.
///
/// ```
/// use cuprous::prelude::*;
///
/// let a = Array::from_slice(&Device::auto()?, [2, 2], &[0.0f32, 2.0, 4.0, 0.0])?;
/// let lu = linalg::lu_factor(&a)?;
/// assert_eq!(lu.solve(a.slice(s![.., 0])?)?.to_vec()?, [1.0, 0.0]);
/// assert_eq!(lu.l().matmul(lu.u()).to_vec()?, a.take(lu.permutation()?, 0).to_vec()?);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn lu_factor<'a, T: Inexact>(a: impl IntoExpr<'a, Elem = T>) -> Result<Lu<T>> {
    let a = a.into_expr();
    let lu = Lu::new(&a, Batching::Allowed)?;
    // cuBLAS finds a zero pivot in a batch, but gets the factors wrong from there on.
    if lapack::lu_takes_one_call(lu.factors.argument()) && lu.is_singular().any().item()? {
        Lu::new(&a, Batching::Forbidden)
    } else {
        Ok(lu)
    }
}

impl<T: Inexact> Lu<T> {
    #[track_caller]
    fn new(a: &Expr<T>, batching: Batching) -> Result<Self> {
        let mut factors = Stack::<T::Wide>::copy_of(&a.cast())?;
        let (is_finite, has_nan) = eval((
            factors.expr().is_finite().all_axis([-2, -1]),
            factors.expr().is_nan().any_axis([-2, -1]),
        ))?;
        let pivots = lapack::getrf(factors.argument(), batching)?;
        // NVIDIA's routines take a column of NaNs for one of zeros, and may keep a lone NaN off the diagonal.
        factors.diagonal_mut()?.update(|pivot| {
            let is_lost = pivot.eq(T::Wide::default()) & !is_finite.expr().expand_dims(-1);
            (is_lost | has_nan.expr().expand_dims(-1)).select(real::<T::Wide>(f64::NAN), &pivot)
        })?;
        Ok(Self { factors, pivots })
    }

    /// As [`solve`], with these factors.
    #[track_caller]
    pub fn solve<'a>(&self, b: impl Operand<'a, T>) -> Result<Array<T>> {
        self.solve_to(&Expr::new(exact(b)), "solve")
    }

    #[track_caller]
    fn solve_to(&self, b: &Expr<T>, action: &str) -> Result<Array<T>> {
        let x = self.factors.solve_with(&b.cast(), |a, x| {
            let shape = [a.batch(), &a.sides()[..1]].concat();
            let spread = (self.pivots.shape() != shape)
                .then(|| self.pivots.broadcast_to(shape)?.eval())
                .transpose()?;
            lapack::getrs(a.argument(), spread.as_ref().unwrap_or(&self.pivots), x.argument())
        });
        // The wait comes last, so that the device has all its work.
        let x = x?.cast().eval()?;
        require(self.is_singular(), action, "is singular").map(|()| x)
    }

    /// The lower triangular factor, with ones on its diagonal.
    pub fn l(&self) -> Expr<'_, T> {
        let (rows, steps) = (self.factors.sides()[0], self.steps());
        self.factors.expr().slice(s![Ellipsis, ..steps]).tril(-1).cast::<T>() + identity::<T>(rows, steps)
    }

    /// The upper triangular factor.
    pub fn u(&self) -> Expr<'_, T> {
        self.factors.expr().slice(s![Ellipsis, ..self.steps(), ..]).triu(0).cast()
    }

    /// For each row of `l u`, which row of the matrix it is. It waits.
    pub fn permutation(&self) -> Result<Array<i64>> {
        let (batch, rows, pivots) = (self.factors.batch(), self.factors.sides()[0], self.pivots.to_vec()?);
        let mut order =
            positions(rows).broadcast_to([batch, &[rows]].concat()).eval_on(&Device::cpu())?.to_vec()?;
        for (order, pivots) in order.chunks_mut(rows.max(1)).zip(pivots.chunks(self.steps().max(1))) {
            pivots.iter().enumerate().for_each(|(row, &other)| order.swap(row, other as usize - 1));
        }
        Array::from_slice(&self.factors.device(), [batch, &[rows]].concat(), &order)
    }

    fn steps(&self) -> usize {
        let [rows, columns] = self.factors.sides();
        rows.min(columns)
    }

    fn is_singular(&self) -> Expr<'_, bool> {
        self.factors.expr().diagonal(0).eq(T::Wide::default()).any_axis(-1)
    }

    /// The numbers whose product is the determinant.
    #[track_caller]
    fn signed_pivots(&self) -> Result<Expr<'_, T::Wide>> {
        let diagonal = self.factors.expr().diagonal(0);
        square(self.factors.expr().shape()?)?;
        Ok(self.pivots.eq(positions(self.steps()) + 1).select(&diagonal, -&diagonal))
    }

    /// As [`det`], with these factors.
    #[track_caller]
    pub fn det(&self) -> Result<Array<T>> {
        let (product, (sign, logarithm)) = (self.signed_pivots()?.product_axis(-1), self.polar()?);
        // The product is the more exact, unless part of it went out of range.
        let is_in_range = product.is_finite() & product.ne(T::Wide::default());
        is_in_range.select(&product, sign * logarithm.exp().cast()).cast().eval()
    }

    /// As [`slogdet`], with these factors.
    #[track_caller]
    pub fn slogdet(&self) -> Result<(Array<T>, Array<T::Real>)> {
        let (sign, logarithm) = self.polar()?;
        eval((sign.cast(), logarithm.cast()))
    }

    #[track_caller]
    fn polar(&self) -> Result<(Expr<'_, T::Wide>, Expr<'_, f64>)> {
        let (pivots, is_singular) = (self.signed_pivots()?, self.is_singular());
        let sign = is_singular.select(T::Wide::default(), pivots.sign().product_axis(-1).sign());
        Ok((sign, is_singular.select(f64::NEG_INFINITY, magnitude(&pivots).cast::<f64>().ln().sum_axis(-1))))
    }
}

impl<T: Inexact> fmt::Debug for Lu<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Lu({:?} of {:?} on {})", self.factors.batch(), self.factors.sides(), self.factors.device())
    }
}

/// The `x` for which `a x = b`. `b` is one vector if it has one axis. Otherwise it has matrices, whose batch broadcasts
/// with that of `a`. It waits.
///
/// # Errors
/// A matrix with a pivot of exactly zero is singular. As in NumPy, one that is only nearly so gives a huge result.
#[track_caller]
pub fn solve<'a, T: Inexact>(a: impl IntoExpr<'a, Elem = T>, b: impl Operand<'a, T>) -> Result<Array<T>> {
    let (a, b) = (a.into_expr(), Expr::<T>::new(exact(b)));
    square(a.shape()?)?;
    RightSides::new(a.shape()?, &b)?;
    Lu::new(&a, Batching::Allowed)?.solve(b)
}

/// The inverse of each matrix. It waits, and fails as [`solve`] does.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let a = Array::from_slice(&dev, [2, 2], &[1.0f64, 2.0, 3.0, 4.0])?;
/// let inverse = Array::from_slice(&dev, [2, 2], &[-2.0, 1.0, 1.5, -0.5])?;
/// assert!(linalg::norm(linalg::inv(&a)? - inverse).item()? < 1e-12);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn inv<'a, T: Inexact>(a: impl IntoExpr<'a, Elem = T>) -> Result<Array<T>> {
    let a = a.into_expr();
    let (_, order) = square(a.shape()?)?;
    Lu::new(&a, Batching::Allowed)?.solve_to(&identity(order, order), "invert")
}

/// The determinant of each matrix.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let two = Array::from_slice(&dev, [2, 2, 2], &[2.0f64, 1.0, 0.0, 3.0, 0.0, 1.0, 1.0, 0.0])?;
/// assert_eq!(linalg::det(&two)?.to_vec()?, [6.0, -1.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn det<'a, T: Inexact>(a: impl IntoExpr<'a, Elem = T>) -> Result<Array<T>> {
    Lu::new(&a.into_expr(), Batching::Allowed)?.det()
}

/// The sign of each determinant, and the logarithm of its magnitude, which does not overflow. A singular matrix gives
/// 0 and -∞.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let a = Array::from_slice(&dev, [2, 2], &[1e200f64, 0.0, 0.0, -1e200])?;
/// let (sign, logarithm) = linalg::slogdet(&a)?;
/// assert_eq!(sign.item()?, -1.0);
/// assert!((logarithm.item()? - 400.0 * 10f64.ln()).abs() < 1e-9);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn slogdet<'a, T: Inexact>(a: impl IntoExpr<'a, Elem = T>) -> Result<(Array<T>, Array<T::Real>)> {
    Lu::new(&a.into_expr(), Batching::Allowed)?.slogdet()
}
