//! Solvers and factorisations as nodes of the graph, so that they can be traced.

use std::fmt;
use std::panic::Location;

use cuprous_macros::for_arrays;

use super::dense::{RightSides, square};
use super::{Diagonal, Precision, Triangle};
use crate::array::exact;
use crate::device::{Argument, Touch, typed};
use crate::graph::{self, Edge, LibraryCall, Pull, Slopes, Untyped};
use crate::{Device, Expr, Inexact, Operand, Result};

#[for_arrays]
impl<'a, T: Inexact> Expr<'a, T> {
    /// [`linalg::solve`](crate::linalg::solve) with these matrices, as an expression. Evaluating it waits.
    ///
    /// ```
    /// # use cuprous::prelude::*;
    /// # let dev = Device::auto()?;
    /// let a = Array::from_slice(&dev, [2, 2], &[2.0f64, 0.0, 0.0, 4.0])?;
    /// let b = Array::ones(&dev, 2)?;
    /// let (total, slope) = grad(&b.expr(), |b| a.solve(b).sum());
    /// assert_eq!((total.item()?, slope.to_vec()?), (0.75, vec![0.5, 0.25]));
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn solve(&self, b: impl Operand<'a, T>) -> Expr<'a, T> {
        solution(Solver::Lu, self, &Expr::new(exact(b)))
    }

    /// [`linalg::solve_triangular`](crate::linalg::solve_triangular) with these matrices, as an expression.
    ///
    /// ```
    /// use cuprous::linalg::{Diagonal, Triangle};
    /// use cuprous::prelude::*;
    ///
    /// # let dev = Device::auto()?;
    /// let l = Array::from_slice(&dev, [2, 2], &[2.0f64, 0.0, 1.0, 4.0])?;
    /// let b = Array::from_slice(&dev, 2, &[2.0, 9.0])?;
    /// let x = l.solve_triangular(&b, Triangle::Lower, Diagonal::Stored);
    /// assert_eq!((10.0 * x).to_vec()?, [10.0, 20.0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn solve_triangular(
        &self,
        b: impl Operand<'a, T>,
        triangle: Triangle,
        diagonal: Diagonal,
    ) -> Expr<'a, T> {
        solution(Solver::Triangular(triangle, diagonal), self, &Expr::new(exact(b)))
    }

    /// [`linalg::cholesky`](crate::linalg::cholesky) of these matrices, as an expression. Evaluating it waits.
    ///
    /// ```
    /// # use cuprous::prelude::*;
    /// # let dev = Device::auto()?;
    /// let a = Array::from_slice(&dev, [2, 2], &[4.0f64, 2.0, 2.0, 10.0])?;
    /// let log_det = 2.0 * a.cholesky().diagonal(0).ln().sum();
    /// assert!((log_det.item()? - 36f64.ln()).abs() < 1e-12);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn cholesky(&self) -> Expr<'a, T> {
        Expr::new(match self.shape().and_then(square).and(self.edge()) {
            Ok(a) => Solver::Cholesky.node(vec![a]),
            Err(error) => Err(error),
        })
    }
}

#[track_caller]
fn solution<'a, T: Inexact>(solver: Solver, a: &Expr<'a, T>, b: &Expr<'a, T>) -> Expr<'a, T> {
    #[track_caller]
    fn checked<'a, T: Inexact>(solver: Solver, a: &Expr<'a, T>, b: &Expr<'a, T>) -> Result<Expr<'a, T>> {
        square(a.shape()?)?;
        let sides = RightSides::new(a.shape()?, b)?;
        Ok(sides.shaped(Expr::new(solver.node(vec![a.edge()?, sides.matrices.edge()?]))))
    }
    checked(solver, a, b).into()
}

/// Its inputs are square matrices; and, except for Cholesky's, right sides with a batch that theirs broadcasts to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Solver {
    Lu,
    Triangular(Triangle, Diagonal),
    Cholesky,
}

impl Solver {
    /// The result, which is like the last of the `inputs`.
    #[track_caller]
    pub(crate) fn node(self, inputs: Vec<Edge>) -> Result<Edge> {
        Solving { solver: self, line: Location::caller() }.node(inputs)
    }
}

/// A solver, with the line that its errors name.
#[derive(Clone, Copy)]
pub(crate) struct Solving {
    pub(crate) solver: Solver,
    line: &'static Location<'static>,
}

impl Solving {
    #[track_caller]
    fn node(self, inputs: Vec<Edge>) -> Result<Edge> {
        let last = &inputs[inputs.len() - 1];
        let result = (last.element(), last.shape().into());
        Edge::library(self, inputs, [result]).map(|[result]| result)
    }
}

impl PartialEq for Solving {
    fn eq(&self, other: &Self) -> bool {
        self.solver == other.solver
    }
}

impl LibraryCall for Solving {
    fn can_read(&self, _: Argument) -> bool {
        true
    }

    fn is_repeatable(&self) -> bool {
        false
    }

    fn pull(&self, pull: &Pull) -> Option<Slopes> {
        let (ct, a, x) = (pull.cotangent(), pull.input(0), pull.result());
        let solve = |solver, a: &Untyped, b: &Untyped| {
            a.then(|a| Self { solver, ..*self }.node(vec![a.clone(), b.edge()?]))
        };
        let [row, column] = [2, 1].map(|back| Untyped::coordinate(a.shape(), a.shape().len() - back));
        let (adjoint, is_read) = match self.solver {
            Solver::Lu => (Solver::Lu, None),
            Solver::Triangular(triangle, diagonal) => {
                let (other, is_beyond) = match triangle {
                    Triangle::Lower => (Triangle::Upper, column.lt(&row)),
                    Triangle::Upper => (Triangle::Lower, row.lt(&column)),
                };
                let is_read =
                    if diagonal == Diagonal::Unit { is_beyond } else { is_beyond | row.eq(&column) };
                (Solver::Triangular(other, diagonal), Some(is_read))
            }
            Solver::Cholesky => {
                let lower_half = |of: Untyped| {
                    of.except_where(&row.eq(&column), &of * 0.5).except_where(&row.lt(&column), 0.0)
                };
                let undo = |of: Untyped| {
                    solve(Solver::Triangular(Triangle::Upper, Diagonal::Stored), &x.adjoint(), &of)
                };
                let inner =
                    lower_half(x.adjoint().matmul(&ct.except_where(&row.lt(&column), 0.0), Precision::Full));
                let whole = undo(undo(inner).adjoint());
                return Some(vec![Some(lower_half(&whole + whole.adjoint()))]);
            }
        };
        let of_b = solve(adjoint, &a.adjoint(), &ct);
        let of_a = -of_b.matmul(&x.adjoint(), Precision::Full).sum_to(a.shape());
        Some(vec![Some(is_read.map_or(of_a.clone(), |is_read| of_a.only_where(&is_read, 0.0))), Some(of_b)])
    }

    fn run(&self, _: &Device, inputs: &[Argument], results: &[Argument], _: &[Touch]) -> Result<()> {
        let input = |n: usize| Ok(Edge::read(inputs[n].shared(), inputs[n].element));
        let found = typed!(results[0].ty(), T => {
            let (a, b) = (Expr::<T>::new(input(0)), Expr::<T>::new(input(inputs.len() - 1)));
            match self.solver {
                Solver::Lu => super::solve(a, b),
                Solver::Triangular(triangle, diagonal) => super::solve_triangular(a, b, triangle, diagonal),
                Solver::Cholesky => super::cholesky(a),
            }
            .map_err(|error| error.blaming(self.line))?
            .into_elements()
        });
        graph::assign(&[(results[0].shared().storage(), Edge::read(found, results[0].element))])
    }
}

impl fmt::Display for Solving {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self.solver {
            Solver::Lu => "solve",
            Solver::Triangular(..) => "solve_triangular",
            Solver::Cholesky => "cholesky",
        })
    }
}
