//! Singular values and eigenvalues by rotating columns until they are orthogonal.

use super::matrix::{Field, Matrix, inner, shrunk};
use super::plain::Plain;
use super::{Methods, Singular};

/// Ten are usual.
const MAX_SWEEPS: usize = 100;
/// Beside elements of size 1, a column whose square is below this is as good as zero.
const NEGLIGIBLE: f64 = 1e-280;

/// Divides `a` by about its greatest magnitude, which it gives, so that no square is out of range.
fn normalise<W: Field>(a: &mut Matrix<W>) -> f64 {
    let greatest =
        a.data.iter().map(|value| value.re().abs().max(value.im().abs())).fold(f64::MIN_POSITIVE, f64::max);
    // Only a power of two divides exactly.
    let scale = f64::from_bits(greatest.to_bits() & f64::INFINITY.to_bits());
    a.data.iter_mut().for_each(|value| *value = shrunk(*value, scale));
    scale
}

/// Makes the columns of `a` orthogonal, and gives the unitary matrix that it was multiplied by.
fn orthogonalise<W: Field>(a: &mut Matrix<W>) -> Option<Matrix<W>> {
    let (mut v, tolerance) =
        (Matrix::identity(a.columns, a.columns), f64::EPSILON * (a.rows as f64 + 3.0).sqrt());
    for _ in 0..MAX_SWEEPS {
        let mut is_done = true;
        for (p, q) in (0..v.columns).flat_map(|q| (0..q).map(move |p| (p, q))) {
            let (x, y) = (a.column(p), a.column(q));
            let (alpha, beta, gamma) = (inner(x, x).re(), inner(y, y).re(), inner(x, y));
            if alpha.min(beta) < NEGLIGIBLE || gamma.abs() <= tolerance * alpha.sqrt() * beta.sqrt() {
                continue;
            }
            let zeta = (beta - alpha) / (2.0 * gamma.abs());
            let tangent = zeta.signum() / (zeta.abs() + zeta.hypot(1.0));
            let cosine = tangent.hypot(1.0).recip();
            let (c, s): (W, W) = (cosine.into(), shrunk(gamma, gamma.abs()) * (cosine * tangent).into());
            for matrix in [&mut *a, &mut v] {
                let (skipped, (x, later)) = ((q - p - 1) * matrix.rows, matrix.split_at(p));
                x.iter_mut()
                    .zip(&mut later[skipped..])
                    .for_each(|(x, y)| (*x, *y) = (c * *x - s.conj() * *y, s * *x + c * *y));
            }
            is_done = false;
        }
        if is_done {
            return Some(v);
        }
    }
    None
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
    let scale = normalise(&mut a);
    let v = orthogonalise(&mut a)?;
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
    Some((order.iter().map(|&column| -negated[column] * scale).collect(), vectors))
}

/// A shift makes `a` positive definite, and then its singular vectors are its eigenvectors.
pub(super) fn eigh<W: Field>(a: &mut Matrix<W>) -> Option<Vec<f64>> {
    let mut whole = Matrix::new(a.rows, a.rows, |row, column| match row.cmp(&column) {
        std::cmp::Ordering::Less => a[(column, row)].conj(),
        std::cmp::Ordering::Equal => a[(row, row)].re().into(),
        std::cmp::Ordering::Greater => a[(row, column)],
    });
    let scale = normalise(&mut whole);
    let (mut shifted, shift) = (whole.clone(), 1.5 * inner(&whole.data, &whole.data).re().sqrt());
    (0..a.rows).for_each(|k| shifted[(k, k)] += shift.into());
    let v = orthogonalise(&mut shifted)?;
    // Rayleigh's quotient keeps the digits that taking the shift off again would lose.
    let value = |v: &[W]| (0..a.rows).map(|k| (inner(v, whole.column(k)) * v[k]).re()).sum::<f64>() * scale;
    let values: Vec<f64> = (0..a.rows).map(|column| value(v.column(column))).collect();
    let order = ascending(&values);
    *a = picked(&v, &order);
    Some(order.iter().map(|&column| values[column]).collect())
}
