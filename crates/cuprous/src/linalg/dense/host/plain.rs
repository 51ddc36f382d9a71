//! The textbook methods, which take no time to compile.

use cuprous_cuda::libraries::solver::Vectors;
use cuprous_cuda::libraries::{Diagonal, Triangle};

use super::matrix::{Field, Matrix, inner, quotient, shrunk, subtract};
use super::{Methods, Singular, jacobi};
use crate::parallel::each_chunk;

/// Fewer elements than this are not worth another thread.
const MIN_SHARE: usize = 1 << 15;

pub(super) struct Plain;

/// Gives `change` each of the `columns`, with its position among them.
fn for_columns<W: Field>(columns: &mut [W], rows: usize, change: &(dyn Fn(usize, &mut [W]) + Sync)) {
    each_chunk(columns, rows, MIN_SHARE.div_ceil(rows), change);
}

/// Multiplies the ends of the `columns` by `1 - scale v vᴴ`.
fn reflect<W: Field>(columns: &mut [W], rows: usize, scale: W, v: &[W]) {
    for_columns(columns, rows, &|_, column| {
        let end = &mut column[rows - v.len()..];
        subtract(end, scale * inner(v, end), v);
    });
}

impl<W: Field> Methods<W> for Plain {
    fn lu(&self, a: &mut Matrix<W>) -> Vec<usize> {
        let (rows, steps) = (a.rows, a.rows.min(a.columns));
        let step = |k| {
            let size = |row| a[(row, k)].l1_norm();
            let pivot = (k..rows).fold(k, |best, row| if size(row) > size(best) { row } else { best });
            a.swap_rows(k, pivot);
            let (column, later) = a.split_at(k);
            let (head, below) = (column[k], &mut column[k + 1..]);
            if head != W::default() {
                below.iter_mut().for_each(|value| *value = quotient(*value, head));
                for_columns(later, rows, &|_, other| {
                    let (done, rest) = other.split_at_mut(k + 1);
                    subtract(rest, done[k], below);
                });
            }
            pivot
        };
        (0..steps).map(step).collect()
    }

    fn solve_triangular(&self, a: &Matrix<W>, triangle: Triangle, diagonal: Diagonal, b: &mut Matrix<W>) {
        let order = a.rows;
        for_columns(&mut b.data, order, &|_, x| {
            for step in 0..order {
                let (k, rest) = if triangle == Triangle::Lower {
                    (step, step + 1..order)
                } else {
                    (order - 1 - step, 0..order - 1 - step)
                };
                let known = if diagonal == Diagonal::Unit { x[k] } else { quotient(x[k], a[(k, k)]) };
                x[k] = known;
                subtract(&mut x[rest.clone()], known, &a.column(k)[rest]);
            }
        });
    }

    fn cholesky(&self, a: &mut Matrix<W>) -> bool {
        let order = a.rows;
        (0..order).all(|k| {
            let (column, later) = a.split_at(k);
            let root = column[k].re().sqrt();
            column[k + 1..].iter_mut().for_each(|value| *value = shrunk(*value, root));
            column[k] = root.into();
            for_columns(later, order, &|n, other| {
                subtract(&mut other[k + 1 + n..], column[k + 1 + n].conj(), &column[k + 1 + n..])
            });
            root > 0.0
        })
    }

    /// By Householder's reflections, with LAPACK's signs.
    fn qr(&self, a: &mut Matrix<W>, columns: usize) -> Matrix<W> {
        let (rows, mut reflections) = (a.rows, Vec::new());
        for k in 0..rows.min(a.columns) {
            let (column, later) = a.split_at(k);
            let (head, tail) =
                (column[k], column[k + 1..].iter().fold(0.0, |norm: f64, value| norm.hypot(value.abs())));
            if tail != 0.0 || head.im() != 0.0 {
                let top = -head.abs().hypot(tail).copysign(head.re());
                let v: Vec<W> = [1.0.into()]
                    .into_iter()
                    .chain(column[k + 1..].iter().map(|&value| quotient(value, head - top.into())))
                    .collect();
                let scale = shrunk(<W as From<f64>>::from(top) - head, top);
                column[k] = top.into();
                reflect(later, rows, scale.conj(), &v);
                reflections.push((k, scale, v));
            }
        }
        let mut q = Matrix::identity(rows, columns);
        reflections.iter().rev().for_each(|(k, scale, v)| reflect(&mut q.data[k * rows..], rows, *scale, v));
        q
    }

    fn eigh(&self, a: &mut Matrix<W>, _: Vectors) -> Option<Vec<f64>> {
        jacobi::eigh(a)
    }

    fn svd(&self, a: Matrix<W>, u_columns: Option<usize>) -> Option<Singular<W>> {
        jacobi::svd(a, u_columns)
    }
}
