//! Batches of column-major matrices, and LAPACK's routines on them for either device.

mod host;
pub(super) mod lapack;

use cuprous_cuda::libraries::Matrices;

use crate::array::{Lens, broadcast, positions};
use crate::device::Argument;
use crate::{Array, Device, Error, Expr, Inexact, IntoExpr, Result, ViewMut};

/// The batch, the rows and the columns.
#[track_caller]
pub(super) fn sides(shape: &[usize]) -> Result<(&[usize], usize, usize)> {
    match shape {
        [batch @ .., rows, columns] => Ok((batch, *rows, *columns)),
        _ => Err(Error::mismatch(format_args!("a matrix has two axes, but the shape is {shape:?}"))),
    }
}

/// The batch and the order.
#[track_caller]
pub(super) fn square(shape: &[usize]) -> Result<(&[usize], usize)> {
    match sides(shape)? {
        (batch, rows, columns) if rows == columns => Ok((batch, rows)),
        _ => Err(Error::mismatch(format_args!("expected square matrices, but the shape is {shape:?}"))),
    }
}

/// Waits, and fails if any matrix `is_unfit`. `fault` follows the name of the first in the message.
#[track_caller]
pub(super) fn require(is_unfit: Expr<bool>, action: &str, fault: &str) -> Result<()> {
    if !is_unfit.any().item()? {
        return Ok(());
    }
    let (positions, batch) = (is_unfit.flatnonzero()?.to_vec()?, is_unfit.shape()?);
    let mut place: Vec<usize> = (batch.iter().rev())
        .scan(positions[0] as usize, |rest, len| Some(std::mem::replace(rest, *rest / len) % len))
        .collect();
    place.reverse();
    let name = if batch.is_empty() {
        "the matrix".into()
    } else {
        format!("matrix {place:?} of the batch {batch:?}")
    };
    let others =
        if positions.len() > 1 { format!(" (the first of {})", positions.len()) } else { String::new() };
    Err(Error::numerical(format_args!("cannot {action}: {name} {fault}{others}")))
}

pub(super) fn identity<T: Inexact>(rows: usize, columns: usize) -> Expr<'static, T> {
    positions(rows).expand_dims(-1).eq(positions(columns)).cast()
}

/// The conjugate transpose of each matrix.
#[track_caller]
pub(super) fn adjoint<'a, T: Inexact>(a: &Expr<'a, T>) -> Expr<'a, T> {
    conjugate(a).matrix_transpose()
}

/// Real numbers stay as they are, so that a library can still read them in place.
pub(crate) fn conjugate<'a, T: Inexact>(x: &Expr<'a, T>) -> Expr<'a, T> {
    if T::LAYOUT.scalar().is_some() { x.clone() } else { x.conj() }
}

/// A contiguous array, as the column-major matrices that are the transposes of its own.
pub(super) fn matrices(array: Argument) -> Matrices {
    let (batch, &[columns, rows]) = array.shape().split_last_chunk().unwrap_or((&[], &[1, 1]));
    Matrices { ty: array.ty(), start: array.start(), rows, columns, count: batch.iter().product() }
}

/// Matrices for a routine to overwrite. The array holds their transposes.
pub(super) struct Stack<T>(Array<T>);

impl<T: Inexact> Stack<T> {
    #[track_caller]
    pub(super) fn copy_of(matrices: &Expr<T>) -> Result<Self> {
        sides(matrices.shape()?)?;
        matrices.matrix_transpose().eval().map(Self)
    }

    /// For a routine that writes all of it.
    pub(super) fn blank(device: &Device, batch: &[usize], rows: usize, columns: usize) -> Result<Self> {
        Array::unwritten(device, &[batch, &[columns, rows]].concat()).map(Self)
    }

    pub(super) fn expr(&self) -> Expr<'_, T> {
        self.0.matrix_transpose()
    }

    pub(super) fn diagonal_mut(&mut self) -> Result<ViewMut<'_, T>> {
        self.0.diagonal_mut(0)
    }

    pub(super) fn into_expr(self) -> Expr<'static, T> {
        self.0.into_expr().matrix_transpose()
    }

    pub(super) fn device(&self) -> Device {
        self.0.device()
    }

    pub(super) fn batch(&self) -> &[usize] {
        &self.0.shape()[..self.0.shape().len() - 2]
    }

    /// The rows and the columns.
    pub(super) fn sides(&self) -> [usize; 2] {
        [1, 0].map(|axis| self.0.shape()[self.batch().len() + axis])
    }

    pub(super) fn argument(&self) -> Argument<'_> {
        Argument::of(&self.0)
    }

    /// Copies `b` to be the right sides of these matrices, and gives what `solve` leaves in its place. `solve` gets one
    /// matrix, or else one for each of the right sides'.
    #[track_caller]
    pub(super) fn solve_with<'a>(
        &self,
        b: &Expr<T>,
        solve: impl FnOnce(&Self, &Self) -> Result<()>,
    ) -> Result<Expr<'a, T>> {
        let a = self.expr();
        let ((own, order), sides) = (square(a.shape()?)?, RightSides::new(a.shape()?, b)?);
        let x = Self(sides.matrices.matrix_transpose().eval_on(&self.device())?);
        if own.iter().product::<usize>() == 1 || own == x.batch() {
            solve(self, &x)?;
        } else {
            solve(&Self(self.0.broadcast_to([x.batch(), &[order; 2]].concat())?.eval()?), &x)?;
        }
        Ok(sides.shaped(x.into_expr()))
    }
}

/// The `b` of `a x = b`.
pub(super) struct RightSides<'a, T> {
    /// With the batch that both broadcast to.
    pub(super) matrices: Expr<'a, T>,
    is_vector: bool,
}

impl<'a, T: Inexact> RightSides<'a, T> {
    /// As in NumPy, `b` is a vector only if it has exactly one axis.
    #[track_caller]
    pub(super) fn new(of_a: &[usize], b: &Expr<'a, T>) -> Result<Self> {
        let ((batch, rows, _), of_b) = (sides(of_a)?, b.shape()?);
        let (is_vector, b) = (of_b.len() == 1, if of_b.len() == 1 { b.expand_dims(-1) } else { b.clone() });
        let shape: Option<Lens> = match b.shape()? {
            [own @ .., len, columns] if *len == rows => {
                broadcast(batch, own).ok().map(|batch| batch.into_iter().chain([rows, *columns]).collect())
            }
            _ => None,
        };
        match shape {
            Some(shape) => Ok(Self { matrices: b.broadcast_to(&shape[..]), is_vector }),
            None => Err(Error::mismatch(format_args!(
                "matrices of shape {of_a:?} do not fit right sides of shape {of_b:?}, which must be one vector or matrices \
                 of {rows} rows"
            ))),
        }
    }

    /// Solutions, as vectors if the right side was one.
    pub(super) fn shaped<'x, U: Inexact>(&self, x: Expr<'x, U>) -> Expr<'x, U> {
        if self.is_vector { x.squeeze(-1) } else { x }
    }
}
