//! Singular values and eigenvalues by Jacobi's rotations.

use super::matrix::{Field, Matrix, inner, shrunk};
use super::plain::Plain;
use super::{Methods, Singular};

/// Ten are usual.
const MAX_SWEEPS: usize = 100;
/// Beside elements of size 1, an element or a square that is below this is as good as zero.
const NEGLIGIBLE: f64 = 1e-280;

/// What makes the Hermitian matrix with the rows `[alpha, gamma]` and `[conj(gamma), beta]` diagonal.
#[derive(Clone, Copy)]
struct Rotation<W> {
    cosine: W,
    sine: W,
    /// What it moves from `alpha` to `beta`.
    transfer: f64,
}

impl<W: Field> Rotation<W> {
    /// `None` if `gamma` is within `tolerance` of nothing, beside the other two.
    fn new(alpha: f64, beta: f64, gamma: W, tolerance: f64) -> Option<Self> {
        (gamma.abs() > NEGLIGIBLE.max(tolerance * alpha.abs().sqrt() * beta.abs().sqrt())).then(|| {
            let zeta = (beta - alpha) / (2.0 * gamma.abs());
            let tangent = zeta.signum() / (zeta.abs() + zeta.hypot(1.0));
            let cosine = tangent.hypot(1.0).recip();
            Self {
                cosine: cosine.into(),
                sine: shrunk(gamma, gamma.abs()) * (cosine * tangent).into(),
                transfer: tangent * gamma.abs(),
            }
        })
    }

    /// To the columns `p` and `q`, which are in order.
    fn apply(self, matrix: &mut Matrix<W>, p: usize, q: usize) {
        let (Self { cosine, sine, .. }, skipped, (x, later)) =
            (self, (q - p - 1) * matrix.rows, matrix.split_at(p));
        x.iter_mut()
            .zip(&mut later[skipped..])
            .for_each(|(x, y)| (*x, *y) = (cosine * *x - sine.conj() * *y, sine * *x + cosine * *y));
    }
}

/// Gives `turn` each pair below `order` until it turns none, and gives the product of its rotations.
fn sweep<W: Field>(
    order: usize,
    mut turn: impl FnMut(usize, usize) -> Option<Rotation<W>>,
) -> Option<Matrix<W>> {
    let mut v = Matrix::identity(order, order);
    let is_still = |_| {
        let pairs = (0..order).flat_map(|q| (0..q).map(move |p| (p, q)));
        pairs.filter_map(|(p, q)| turn(p, q).map(|rotation| rotation.apply(&mut v, p, q))).count() == 0
    };
    (0..MAX_SWEEPS).any(is_still).then_some(v)
}

/// The positions of the `values`, from the least on.
fn ascending(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    order
}

fn picked<W: Field>(a: &Matrix<W>, order: &[usize]) -> Matrix<W> {
    Matrix::new(a.rows, a.columns, |row, column| a[(row, order[column])])
}

pub(super) fn svd<W: Field>(mut a: Matrix<W>, u_columns: Option<usize>) -> Option<Singular<W>> {
    let tolerance = f64::EPSILON * (a.rows as f64 + 3.0).sqrt();
    let v = sweep(a.columns, |p, q| {
        let (x, y) = (a.column(p), a.column(q));
        let (alpha, beta) = (inner(x, x).re(), inner(y, y).re());
        Rotation::new(alpha, beta, inner(x, y), tolerance)
            .filter(|_| alpha.min(beta) > NEGLIGIBLE)
            .inspect(|rotation| rotation.apply(&mut a, p, q))
    })?;
    let negated: Vec<f64> =
        (0..a.columns).map(|column| -inner(a.column(column), a.column(column)).re().sqrt()).collect();
    let order = ascending(&negated);
    // Unlike dividing each column by its norm, this also finds those of `u` that a zero column leaves open.
    let vectors = u_columns.map(|columns| {
        let mut r = picked(&a, &order);
        let mut u = Plain.qr(&mut r, columns);
        for column in (0..r.columns).filter(|&column| r[(column, column)].re() < 0.0) {
            u.split_at(column).0.iter_mut().for_each(|value| *value = -*value);
        }
        [u, picked(&v, &order).adjoint()]
    });
    Some((order.iter().map(|&column| -negated[column]).collect(), vectors))
}

pub(super) fn eigh<W: Field>(a: &mut Matrix<W>) -> Option<Vec<f64>> {
    let mut whole = Matrix::new(a.rows, a.rows, |row, column| match row.cmp(&column) {
        std::cmp::Ordering::Less => a[(column, row)].conj(),
        std::cmp::Ordering::Equal => a[(row, row)].re().into(),
        std::cmp::Ordering::Greater => a[(row, column)],
    });

    let v = sweep(a.rows, |p, q| {
        let (alpha, beta) = (whole[(p, p)].re(), whole[(q, q)].re());
        Rotation::new(alpha, beta, whole[(p, q)], f64::EPSILON).inspect(|rotation| {
            rotation.apply(&mut whole, p, q);
            (whole[(p, p)], whole[(q, q)]) =
                ((alpha - rotation.transfer).into(), (beta + rotation.transfer).into());
            (whole[(p, q)], whole[(q, p)]) = Default::default();
            // The rows turn as the columns did.
            (0..whole.rows)
                .for_each(|k| (whole[(p, k)], whole[(q, k)]) = (whole[(k, p)].conj(), whole[(k, q)].conj()));
        })
    })?;
    let values: Vec<f64> = (0..a.rows).map(|k| whole[(k, k)].re()).collect();
    let order = ascending(&values);
    *a = picked(&v, &order);
    Some(order.iter().map(|&column| values[column]).collect())
}
