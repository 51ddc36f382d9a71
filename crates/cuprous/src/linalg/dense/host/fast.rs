//! faer's methods.

use cuprous_cuda::libraries::solver::Vectors;
use cuprous_cuda::libraries::{Diagonal, Triangle};
use faer::linalg::triangular_solve::*;
use faer::traits::ComplexField;
use faer::{MatMut, MatRef, Side, get_global_parallelism};

use super::matrix::{Field, Matrix};
use super::plain::Plain;
use super::{Methods, Singular};

pub(super) struct Faer;

impl<W: Field> Matrix<W> {
    fn view(&self) -> MatRef<'_, W> {
        MatRef::from_column_major_slice(&self.data, self.rows, self.columns)
    }

    fn of(view: MatRef<W>) -> Self {
        Self::new(view.nrows(), view.ncols(), |row, column| view[(row, column)])
    }

    /// Takes the elements of `other` where `is_taken` holds for their row and column.
    fn take_from(&mut self, other: MatRef<W>, is_taken: fn(&usize, &usize) -> bool) {
        let places = (0..other.ncols()).flat_map(|column| (0..other.nrows()).map(move |row| (row, column)));
        places.filter(|(row, column)| is_taken(row, column)).for_each(|place| self[place] = other[place]);
    }
}

impl<W: Field + ComplexField<Real = f64>> Methods<W> for Faer {
    fn lu(&self, a: &mut Matrix<W>) -> Vec<usize> {
        let (factors, steps) = (a.view().partial_piv_lu(), a.rows.min(a.columns));
        // faer divides by a zero pivot, which spoils the rest.
        if (0..steps).any(|k| factors.U()[(k, k)] == W::default()) {
            return Plain.lu(a);
        }
        a.take_from(factors.L(), usize::gt);
        a.take_from(factors.U(), usize::le);
        let (mut rows, mut places): (Vec<usize>, Vec<usize>) = (0..a.rows).map(|row| (row, row)).unzip();
        let swap = |(k, &wanted): (usize, &usize)| {
            let other = places[wanted];
            places.swap(wanted, rows[k]);
            rows.swap(k, other);
            other
        };
        factors.P().arrays().0[..steps].iter().enumerate().map(swap).collect()
    }

    fn solve_triangular(&self, a: &Matrix<W>, triangle: Triangle, diagonal: Diagonal, b: &mut Matrix<W>) {
        let (a, b, threads) = (
            a.view(),
            MatMut::from_column_major_slice_mut(&mut b.data, b.rows, b.columns),
            get_global_parallelism(),
        );
        match (triangle, diagonal) {
            (Triangle::Lower, Diagonal::Stored) => solve_lower_triangular_in_place(a, b, threads),
            (Triangle::Lower, Diagonal::Unit) => solve_unit_lower_triangular_in_place(a, b, threads),
            (Triangle::Upper, Diagonal::Stored) => solve_upper_triangular_in_place(a, b, threads),
            (Triangle::Upper, Diagonal::Unit) => solve_unit_upper_triangular_in_place(a, b, threads),
        }
    }

    fn cholesky(&self, a: &mut Matrix<W>) -> bool {
        a.view().llt(Side::Lower).map(|factor| a.take_from(factor.L(), usize::ge)).is_ok()
    }

    fn qr(&self, a: &mut Matrix<W>, columns: usize) -> Matrix<W> {
        let factors = a.view().qr();
        a.take_from(factors.thin_R(), usize::le);
        Matrix::of(if columns == a.rows { factors.compute_Q() } else { factors.compute_thin_Q() }.as_ref())
    }

    fn eigh(&self, a: &mut Matrix<W>, vectors: Vectors) -> Option<Vec<f64>> {
        if vectors == Vectors::Skip {
            return a.view().self_adjoint_eigenvalues(Side::Lower).ok();
        }
        let found = a.view().self_adjoint_eigen(Side::Lower).ok()?;
        *a = Matrix::of(found.U());
        Some(found.S().column_vector().iter().map(|value| value.re()).collect())
    }

    fn svd(&self, a: Matrix<W>, u_columns: Option<usize>) -> Option<Singular<W>> {
        let Some(columns) = u_columns else { return Some((a.view().singular_values().ok()?, None)) };
        let found = if columns == a.rows { a.view().svd() } else { a.view().thin_svd() }.ok()?;
        let values = found.S().column_vector().iter().map(|value| value.re()).collect();
        Some((values, Some([Matrix::of(found.U()), Matrix::of(found.V()).adjoint()])))
    }
}
