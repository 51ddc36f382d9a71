//! What the iterative solvers share.

mod cg;
mod gmres;

use std::fmt;

pub use cg::cg;
pub use gmres::gmres;

use super::{Coo, Csc, Csr, Ilu, Triangular};
use crate::array::exact;
use crate::device::Argument;
use crate::graph::{self, Edge};
use crate::{Array, Error, Expr, Inexact, Operand, Result, StoredMut, View, linalg};

mod sealed {
    pub trait Operator<T> {}
}

/// A linear map of vectors: a sparse matrix, a dense [`Array`] or [`View`], or a closure
/// `|x: &Array<T>| -> Result<Array<T>>`. An [`Ilu`] or a [`Triangular`] stands for its `solve`.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// // This map needs no matrix: it doubles each element, and adds the sum of them all.
/// let a = |x: &Array<f64>| (2.0 * x + x.sum()).eval();
/// let (b, mut x) = (Array::from_slice(&dev, 3, &[8.0, 10.0, 12.0])?, Array::zeros(&dev, 3)?);
/// sparse::cg(&a, &b, &mut x, &sparse::Options::new())?;
/// assert_eq!(x.round().to_vec()?, [1.0, 2.0, 3.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub trait Operator<T>: sealed::Operator<T> {
    #[doc(hidden)]
    fn apply(&self, x: &Array<T>) -> Result<Array<T>>;
}

macro_rules! operators {
    ($($t:ty: $method:ident,)*) => { $(
        impl<T: Inexact> sealed::Operator<T> for $t {}
        impl<T: Inexact> Operator<T> for $t {
            #[track_caller]
            fn apply(&self, x: &Array<T>) -> Result<Array<T>> {
                self.$method(x).eval()
            }
        }
    )* };
}

operators! { Csr<T>: matmul, Csc<T>: matmul, Coo<T>: matmul, Array<T>: matmul, View<'_, T>: matmul, Ilu<T>: solve, Triangular<T>: solve, }

impl<T, F: Fn(&Array<T>) -> Result<Array<T>>> sealed::Operator<T> for F {}

impl<T, F: Fn(&Array<T>) -> Result<Array<T>>> Operator<T> for F {
    fn apply(&self, x: &Array<T>) -> Result<Array<T>> {
        self(x)
    }
}

/// When [`cg`] and [`gmres`] stop, and what helps them. They have converged when `|b - a x| ≤ max(rtol |b|, atol)`.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let a = sparse::Csr::from_triplets(&dev, [2, 2], &[(0, 0, 1.0f64), (1, 1, 100.0)])?;
/// let (b, mut x) = (Array::ones(&dev, 2)?, Array::zeros(&dev, 2)?);
/// let one_step = sparse::Options::new().rtol(0.0).atol(1e-9).restart(10).max_iterations(1);
/// assert!(sparse::gmres(&a, &b, &mut x, &one_step).is_err());
/// let jacobi = |r: &Array<f64>| (r / a.diagonal()).eval();
/// assert_eq!(sparse::gmres(&a, &b, &mut x, &one_step.preconditioner(&jacobi))?.iterations, 1);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct Options<'m, T> {
    rtol: f64,
    atol: f64,
    max_iterations: Option<usize>,
    restart: usize,
    preconditioner: Option<&'m dyn Operator<T>>,
}

impl<T> Default for Options<'_, T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'m, T> Options<'m, T> {
    /// SciPy's defaults.
    pub fn new() -> Self {
        Self { rtol: 1e-5, atol: 0.0, max_iterations: None, restart: 20, preconditioner: None }
    }

    /// The default is 10⁻⁵.
    pub fn rtol(self, rtol: f64) -> Self {
        Self { rtol, ..self }
    }

    /// The default is 0.
    pub fn atol(self, atol: f64) -> Self {
        Self { atol, ..self }
    }

    /// The most steps, each of which has one product with the matrix. The default is ten for each unknown.
    pub fn max_iterations(self, steps: usize) -> Self {
        Self { max_iterations: Some(steps), ..self }
    }

    /// After how many steps [`gmres`] starts again. It keeps a vector for each. The default is 20.
    pub fn restart(self, steps: usize) -> Self {
        Self { restart: steps, ..self }
    }

    /// A map that is close to the inverse of the matrix, such as its [`Ilu`].
    pub fn preconditioner(self, inverse: &'m dyn Operator<T>) -> Self {
        Self { preconditioner: Some(inverse), ..self }
    }
}

impl<T> fmt::Debug for Options<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { rtol, atol, max_iterations, restart, .. } = self;
        write!(
            f,
            "Options {{ rtol: {rtol:e}, atol: {atol:e}, max_iterations: {max_iterations:?}, restart: {restart}, .. }}"
        )
    }
}

/// How a solver ended.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let a = sparse::Csr::from_triplets(&dev, [2, 2], &[(0, 0, 1.0f64), (1, 1, 2.0)])?;
/// let (b, mut x) = (Array::ones(&dev, 2)?, Array::zeros(&dev, 2)?);
/// let end = sparse::cg(&a, &b, &mut x, &sparse::Options::new())?;
/// assert_eq!(end.iterations, 2); // One for each eigenvalue.
/// assert!(end.residual < 1e-12);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Convergence {
    /// The steps that it took.
    pub iterations: usize,
    /// `|b - a x|`, computed afresh.
    pub residual: f64,
}

/// `a x = b`, checked.
struct Problem<'p, T> {
    a: &'p dyn Operator<T>,
    b: Array<T>,
    preconditioner: Option<&'p dyn Operator<T>>,
    /// The norm of the residual that is good enough.
    goal: f64,
    max_iterations: usize,
    is_homogeneous: bool,
}

fn norm<'a, T: Inexact>(x: &Expr<'a, T>) -> Expr<'a, f64> {
    linalg::squares(x).sum().sqrt()
}

/// Applies `map`, which must keep the shape.
#[track_caller]
fn mapped<T: Inexact>(map: &dyn Operator<T>, x: &Array<T>) -> Result<Array<T>> {
    match map.apply(x)? {
        y if y.shape() == x.shape() => Ok(y),
        y => Err(Error::mismatch(format_args!(
            "a solver needs a square map, but it took shape {:?} to {:?}",
            x.shape(),
            y.shape()
        ))),
    }
}

impl<'p, T: Inexact> Problem<'p, T> {
    #[track_caller]
    fn new<'a>(
        a: &'p dyn Operator<T>,
        b: impl Operand<'a, T>,
        x: &impl StoredMut<T>,
        options: &Options<'p, T>,
    ) -> Result<Self> {
        let x = Argument::of(x);
        let (b, &Options { rtol, atol, preconditioner, .. }) =
            (Expr::<T>::new(exact(b)).eval_on(x.device())?, options);
        if b.shape().len() != 1 || b.shape() != x.shape() {
            return Err(Error::mismatch(format_args!(
                "`b` and `x` must be vectors of one length, not shapes {:?} and {:?}",
                b.shape(),
                x.shape()
            )));
        }
        if !(rtol >= 0.0 && atol >= 0.0 && options.restart > 0) {
            return Err(Error::setting(format_args!(
                "tolerances cannot be negative or NaN, nor `restart` zero: {options:?}"
            )));
        }
        let size = norm(&b.expr()).item()?;
        if size < 1e-140 && b.ne(T::default()).any().item()? {
            return Err(Error::numerical("`b` is so small that its squares underflow: scale it up"));
        }
        let max_iterations = options.max_iterations.unwrap_or(10 * b.len());
        Ok(Self {
            a,
            b,
            preconditioner,
            goal: atol.max(rtol * size),
            max_iterations,
            is_homogeneous: size == 0.0,
        })
    }

    /// `b - a x`, and its norm, for which it waits.
    #[track_caller]
    fn residual(&self, x: &Array<T>) -> Result<(Array<T>, f64)> {
        let residual = (&self.b - mapped(self.a, x)?).eval()?;
        let size = norm(&residual.expr()).item()?;
        Ok((residual, size))
    }

    /// `None` stands for `x` itself.
    #[track_caller]
    fn preconditioned(&self, x: &Array<T>) -> Result<Option<Array<T>>> {
        match self.preconditioner {
            Some(inverse) => mapped(inverse, x).map(Some),
            None => Ok(None),
        }
    }

    /// Runs `round` from the true residual until that is small enough. A round takes the residual, its norm and the
    /// most steps, and gives how many it took: one at least.
    #[track_caller]
    fn solve(
        &self,
        name: &str,
        target: &mut impl StoredMut<T>,
        mut round: impl FnMut(&mut Array<T>, Array<T>, f64, usize) -> Result<usize>,
    ) -> Result<Convergence> {
        let mut x = Expr::<T>::new(Ok(Edge::read(target.storage().shared(), T::LAYOUT))).eval()?;
        if self.is_homogeneous {
            x.assign(T::default())?;
        }
        let (mut iterations, mut before) = (0, f64::INFINITY);
        loop {
            let ((vector, residual), goal) = (self.residual(&x)?, self.goal);
            if residual.is_finite() {
                graph::assign(&[(target.storage(), x.expr().edge()?)])?;
            }
            let advice = match () {
                _ if !residual.is_finite() => {
                    "check that the numbers are finite, and that the matrix suits the method"
                }
                _ if residual <= goal => return Ok(Convergence { iterations, residual }),
                _ if iterations >= self.max_iterations => {
                    "allow more steps or a greater tolerance, or use a preconditioner"
                }
                _ if residual >= before => {
                    "it has stalled, as the type is too narrow for this tolerance, or the method does not suit the matrix"
                }
                _ => {
                    iterations += round(&mut x, vector, residual, self.max_iterations - iterations)?;
                    before = residual;
                    continue;
                }
            };
            return Err(Error::numerical(format_args!(
                "{name} has not converged after {iterations} steps: the residual is {residual:.3e}, and the goal {goal:.3e}; {advice}"
            )));
        }
    }
}
