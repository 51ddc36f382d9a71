//! LAPACK's routines on the CPU. Each copies one matrix at a time to `f64`s, and gives it to some [`Methods`].
//!
//! # Safety
//! Each function needs what `lapack` promises, with arrays that are on the CPU and not empty.

#[cfg(feature = "fast-cpu")]
mod fast;
mod jacobi;
mod matrix;
mod plain;

use cuprous_cuda::libraries::blas::Reading;
use cuprous_cuda::libraries::solver::Vectors;
use cuprous_cuda::libraries::{Diagonal, Matrices, Triangle};
use matrix::Matrix;

use super::matrices;
use crate::Complex;
use crate::device::Argument;
use crate::parallel::{each_chunk, each_index, each_item};

/// The values in descending order, with `u` and the adjoint of `v` if those were asked for.
type Singular<W> = (Vec<f64>, Option<[Matrix<W>; 2]>);

/// One way to do each job. The last three get a matrix that is normalised. `None` and `false` stand for a matrix that
/// is unfit.
trait Methods<W>: Sync {
    /// Gives the row that each step swapped with its own. A zero pivot is passed over.
    fn lu(&self, a: &mut Matrix<W>) -> Vec<usize>;
    fn solve_triangular(&self, a: &Matrix<W>, triangle: Triangle, diagonal: Diagonal, b: &mut Matrix<W>);
    /// In the lower triangle.
    fn cholesky(&self, a: &mut Matrix<W>) -> bool;
    /// Leaves `r` in the upper triangle, and gives that many `columns` of `q`.
    fn qr(&self, a: &mut Matrix<W>, columns: usize) -> Matrix<W>;
    /// From the lower triangle, which the vectors may replace. The values ascend.
    fn eigh(&self, a: &mut Matrix<W>, vectors: Vectors) -> Option<Vec<f64>>;
    /// `a` is not wide. With `u_columns`, the vectors are wanted.
    fn svd(&self, a: Matrix<W>, u_columns: Option<usize>) -> Option<Singular<W>>;
}

/// Evaluates `$body` with the `$methods` for `$a`, on `f64` or its complex type. The checked CPU keeps the plain ones.
macro_rules! with_methods {
    (@on $w:ty, $a:expr, |$methods:ident| $body:expr) => {{
        let $methods: &dyn Methods<$w> = &plain::Plain;
        #[cfg(feature = "fast-cpu")]
        let $methods = if $a.device().is_plain_cpu() { &fast::Faer } else { $methods };
        $body
    }};
    ($a:expr, |$methods:ident| $body:expr) => {
        if $a.ty() == $a.ty().real() {
            with_methods!(@on f64, $a, |$methods| $body)
        } else {
            with_methods!(@on Complex<f64>, $a, |$methods| $body)
        }
    };
}

pub(super) unsafe fn getrf(a: Argument, pivots: &mut [i64]) {
    let all = matrices(a);
    // SAFETY: see the module. Each index has a matrix to itself, here and below.
    with_methods!(a, |methods| each_chunk(pivots, all.rows.min(all.columns), 1, |index, pivots| unsafe {
        let mut a = Matrix::load(&all, index);
        pivots.iter_mut().zip(methods.lu(&mut a)).for_each(|(pivot, row)| *pivot = row as i64 + 1);
        a.store(&all, index);
    }));
}

pub(super) unsafe fn getrs(a: Argument, pivots: &[i64], b: &Matrices) {
    let all = matrices(a);
    // SAFETY: see the module.
    with_methods!(a, |methods| each_index(pivots.len() / all.rows, 1, |index| unsafe {
        let pivots = &pivots[index * all.rows..][..all.rows];
        let (a, mut x) = (Matrix::load(&all, index), Matrix::load(b, index));
        pivots.iter().enumerate().for_each(|(row, &other)| x.swap_rows(row, other as usize - 1));
        methods.solve_triangular(&a, Triangle::Lower, Diagonal::Unit, &mut x);
        methods.solve_triangular(&a, Triangle::Upper, Diagonal::Stored, &mut x);
        x.store(b, index);
    }));
}

pub(super) unsafe fn trsm(
    a: Argument,
    triangle: Triangle,
    diagonal: Diagonal,
    reading: Reading,
    b: &Matrices,
) {
    let all = matrices(a);
    // SAFETY: see the module.
    with_methods!(a, |methods| each_index(all.count, 1, |index| unsafe {
        let (a, mut x) = (Matrix::load(&all, index), Matrix::load(b, index));
        match reading {
            Reading::Plain => methods.solve_triangular(&a, triangle, diagonal, &mut x),
            Reading::Adjoint => {
                methods.solve_triangular(&a.adjoint(), triangle.transposed(), diagonal, &mut x)
            }
        }
        x.store(b, index);
    }));
}

pub(super) unsafe fn potrf(a: Argument, info: &mut [i32]) {
    let all = matrices(a);
    // SAFETY: see the module.
    with_methods!(a, |methods| each_item(info, |index, info| unsafe {
        let mut a = Matrix::load(&all, index);
        *info = (!methods.cholesky(&mut a)).into();
        a.store(&all, index);
    }));
}

pub(super) unsafe fn qr(a: Argument, q: Argument) {
    let (all, q) = (matrices(a), matrices(q));
    // SAFETY: see the module.
    with_methods!(a, |methods| each_index(all.count, 1, |index| unsafe {
        let mut a = Matrix::load(&all, index);
        let scale = a.normalise();
        methods.qr(&mut a, q.columns).store(&q, index);
        a.times(scale).store(&all, index);
    }));
}

pub(super) unsafe fn syev(a: Argument, values: Argument, vectors: Vectors, info: &mut [i32]) {
    let (all, values) = (matrices(a), matrices(values));
    // SAFETY: see the module.
    with_methods!(a, |methods| each_item(info, |index, info| unsafe {
        let mut a = Matrix::load(&all, index);
        let scale = a.normalise();
        let Some(own) = methods.eigh(&mut a, vectors) else { return *info = 1 };
        Matrix::column_of(own).times(scale).store(&values, index);
        a.store(&all, index);
    }));
}

pub(super) unsafe fn gesvd(a: Argument, values: Argument, vectors: Option<[Argument; 2]>, info: &mut [i32]) {
    let (all, values, vectors) = (matrices(a), matrices(values), vectors.map(|both| both.map(matrices)));
    // SAFETY: see the module.
    with_methods!(a, |methods| each_item(info, |index, info| unsafe {
        let mut a = Matrix::load(&all, index);
        let scale = a.normalise();
        let Some((own, found)) = methods.svd(a, vectors.map(|[u, _]| u.columns)) else {
            return *info = 1;
        };
        Matrix::column_of(own).times(scale).store(&values, index);
        found.iter().flatten().zip(vectors.iter().flatten()).for_each(|(own, to)| own.store(to, index));
    }));
}
