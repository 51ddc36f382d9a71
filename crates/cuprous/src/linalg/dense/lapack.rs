//! LAPACK's routines, on the arrays of [`Stack`](super::Stack)s. Each does nothing to an empty one.
//!
//! They are safe for the callers in `linalg`, which give them whole arrays that are apart, on one queue, and of the
//! shapes that each routine names. Those that are written are the caller's own.

use cuprous_cuda::libraries::blas::{self, Reading};
use cuprous_cuda::libraries::solver::{self, MAX_JACOBI_ORDER, Vectors};
use cuprous_cuda::libraries::{Diagonal, Matrices, Triangle};

use super::{host, matrices};
use crate::device::{Argument, Mode, Touch};
use crate::{Array, Result};

/// cuBLAS factorises a batch in one call, but a lone matrix far more slowly than cuSOLVER.
pub(in crate::linalg) fn lu_takes_one_call(a: Argument) -> bool {
    let Matrices { rows, columns, count, .. } = matrices(a);
    a.device().is_gpu() && rows == columns && count > 1 && rows <= (32 * count).min(1024)
}

/// Whether [`getrf`] may use that routine.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::linalg) enum Batching {
    Allowed,
    Forbidden,
}

/// Whether reflections for the whole batch at once beat two calls of cuSOLVER for each matrix.
pub(in crate::linalg) fn qr_takes_one_call(a: Argument) -> bool {
    let a = matrices(a);
    a.count > a.columns.min(a.rows) && a.rows.max(a.columns) <= 64
}

pub(in crate::linalg) fn svd_takes_one_call(a: Argument) -> bool {
    let Matrices { rows, count, .. } = matrices(a);
    a.device().is_gpu() && count > 1 && rows <= MAX_JACOBI_ORDER
}

fn batch(a: Argument<'_>) -> &[usize] {
    &a.shape()[..a.shape().len() - 2]
}

/// For what the routine says of each matrix: zero, unless it failed.
fn info(a: Argument) -> Result<Array<i32>> {
    Array::zeros(a.device(), batch(a))
}

/// The first of `touches` is not empty, or nothing is done.
#[track_caller]
fn run(
    name: &str,
    touches: &[(Argument, Mode)],
    on_gpu: impl FnOnce(&cuprous_cuda::Stream) -> cuprous_cuda::Result<()>,
    on_host: impl FnOnce(),
) -> Result<()> {
    let ((first, _), _place) = (touches[0], crate::profile::Place::enter());
    let touches: Vec<Touch> = touches.iter().map(|&(array, mode)| array.touch(mode)).collect();
    if first.len() == 0 { Ok(()) } else { first.device().dispatch(&name, &touches, on_gpu, on_host) }
}

/// One matrix takes all of `b` as further columns.
fn right_sides(a: &Matrices, b: Argument) -> Matrices {
    let b = matrices(b);
    if a.count == 1 { Matrices { columns: b.columns * b.count, count: 1, ..b } } else { b }
}

/// Overwrites `a` with `l` and `u`. Gives the row, from 1, that each step swapped with its own.
#[track_caller]
pub(in crate::linalg) fn getrf(a: Argument, batching: Batching) -> Result<Array<i64>> {
    let (own, info) = (matrices(a), info(a)?);
    let (shape, info) = ([batch(a), &[own.rows.min(own.columns)]].concat(), Argument::of(&info));
    // `info` would only repeat that the diagonal has a zero. A NaN can leave a pivot that is no row.
    let last = own.rows.max(1) as i64;
    if batching == Batching::Allowed && lu_takes_one_call(a) {
        let pivots = Array::<i32>::unwritten(a.device(), &shape)?;
        let (to, touches) = (
            Argument::of(&pivots),
            [(a, Mode::Write), (Argument::of(&pivots), Mode::Overwrite), (info, Mode::Write)],
        );
        run(
            "LU factorisation",
            &touches,
            // SAFETY: see the module.
            |stream| unsafe { blas::getrf_batched(stream, &own, to.start(), info.start()) },
            || (),
        )?;
        return pivots.cast::<i64>().clamp(1, last).eval();
    }
    let pivots = Array::<i64>::unwritten(a.device(), &shape)?;
    let to = Argument::of(&pivots);
    // SAFETY: see the module.
    unsafe {
        let on_gpu = |stream: &_| solver::getrf(stream, &own, to.start(), info.start());
        run(
            "LU factorisation",
            &[(a, Mode::Write), (to, Mode::Overwrite), (info, Mode::Write)],
            on_gpu,
            || host::getrf(a, to.slice_mut()),
        )?;
    }
    pivots.clamp(1, last).eval()
}

/// Overwrites `b` with the solutions. `a` is square, and `pivots` are its own from [`getrf`].
#[track_caller]
pub(in crate::linalg) fn getrs(a: Argument, pivots: &Array<i64>, b: Argument) -> Result<()> {
    let own = matrices(a);
    let (sides, touches) =
        (right_sides(&own, b), |pivots| [(b, Mode::Write), (a, Mode::Read), (pivots, Mode::Read)]);
    if lu_takes_one_call(a) && sides.columns <= blas::MAX_BATCHED_COLUMNS {
        let narrow = pivots.cast::<i32>().eval()?;
        let pivots = Argument::of(&narrow);
        // SAFETY: see the module.
        return run(
            "LU solve",
            &touches(pivots),
            |stream| unsafe { blas::getrs_batched(stream, &own, pivots.start(), &sides) },
            || (),
        );
    }
    let pivots = Argument::of(pivots);
    // SAFETY: see the module.
    unsafe {
        run(
            "LU solve",
            &touches(pivots),
            |stream| solver::getrs(stream, &own, pivots.start(), &sides),
            || host::getrs(a, pivots.slice(), &sides),
        )
    }
}

/// Overwrites `b` with the solutions. `a` is square.
#[track_caller]
pub(in crate::linalg) fn trsm(
    a: Argument,
    triangle: Triangle,
    diagonal: Diagonal,
    reading: Reading,
    b: Argument,
) -> Result<()> {
    let own = matrices(a);
    let sides = right_sides(&own, b);
    // SAFETY: see the module.
    unsafe {
        let on_gpu = |stream: &_| blas::trsm(stream, &own, triangle, diagonal, reading, &sides);
        run("triangular solve", &[(b, Mode::Write), (a, Mode::Read)], on_gpu, || {
            host::trsm(a, triangle, diagonal, reading, &sides)
        })
    }
}

/// Overwrites the lower triangle of the square `a` with its factor, and gives the `info`.
#[track_caller]
pub(in crate::linalg) fn potrf(a: Argument) -> Result<Array<i32>> {
    let info = info(a)?;
    let to = Argument::of(&info);
    // SAFETY: see the module.
    unsafe {
        let on_gpu = |stream: &_| solver::potrf(stream, &matrices(a), to.start());
        run("Cholesky factorisation", &[(a, Mode::Write), (to, Mode::Write)], on_gpu, || {
            host::potrf(a, to.slice_mut())
        })?;
    }
    Ok(info)
}

/// On a GPU, overwrites `a` with `r` and the reflections, whose scales go to the columns `tau`.
#[track_caller]
pub(in crate::linalg) fn geqrf(a: Argument, tau: Argument) -> Result<()> {
    let routine = if qr_takes_one_call(a) { blas::geqrf_batched } else { solver::geqrf };
    // SAFETY: see the module.
    run(
        "QR factorisation",
        &[(a, Mode::Write), (tau, Mode::Overwrite)],
        |stream| unsafe { routine(stream, &matrices(a), &matrices(tau)) },
        || (),
    )
}

/// On a GPU, overwrites the reflections in `q` with their product.
#[track_caller]
pub(in crate::linalg) fn orgqr(q: Argument, tau: Argument) -> Result<()> {
    // SAFETY: see the module.
    run(
        "QR factorisation",
        &[(q, Mode::Write), (tau, Mode::Read)],
        |stream| unsafe { solver::orgqr(stream, &matrices(q), &matrices(tau)) },
        || (),
    )
}

/// On the CPU, overwrites the upper triangle of `a` with `r`, and writes `q`.
#[track_caller]
pub(in crate::linalg) fn qr_on_host(a: Argument, q: Argument) -> Result<()> {
    // SAFETY: see the module.
    run(
        "QR factorisation",
        &[(a, Mode::Write), (q, Mode::Overwrite)],
        |_| Ok(()),
        || unsafe { host::qr(a, q) },
    )
}

/// From the lower triangle of the square `a`, writes the columns of `values`, and the vectors over `a`. Gives the
/// `info`.
#[track_caller]
pub(in crate::linalg) fn syev(a: Argument, values: Argument, vectors: Vectors) -> Result<Array<i32>> {
    let info = info(a)?;
    let to = Argument::of(&info);
    // SAFETY: see the module.
    unsafe {
        let on_gpu = |stream: &_| solver::syev(stream, &matrices(a), &matrices(values), vectors, to.start());
        let touches = [(a, Mode::Write), (values, Mode::Overwrite), (to, Mode::Write)];
        run("eigh", &touches, on_gpu, || host::syev(a, values, vectors, to.slice_mut()))?;
    }
    Ok(info)
}

/// Destroys `a`, which is not wide, and writes the columns of `values`. The `vectors` are `u` and the adjoint of `v`.
/// If [`svd_takes_one_call`], they must be there, and are a square `u` and `v` itself. Gives the `info`.
#[track_caller]
pub(in crate::linalg) fn gesvd(
    a: Argument,
    values: Argument,
    vectors: Option<[Argument; 2]>,
) -> Result<Array<i32>> {
    let (info, own, of_values, of_vectors) =
        (info(a)?, matrices(a), matrices(values), vectors.map(|both| both.map(matrices)));
    let to = Argument::of(&info);
    let written =
        [values].into_iter().chain(vectors.into_iter().flatten()).map(|array| (array, Mode::Overwrite));
    let touches: Vec<_> = [(a, Mode::Write), (to, Mode::Write)].into_iter().chain(written).collect();
    // SAFETY: see the module.
    unsafe {
        let on_gpu = |stream: &_| match of_vectors.as_ref().map(<[_; 2]>::each_ref) {
            Some(both) if svd_takes_one_call(a) => {
                solver::gesvdj_batched(stream, &own, &of_values, both, to.start())
            }
            both => solver::gesvd(stream, &own, &of_values, both, to.start()),
        };
        run("svd", &touches, on_gpu, || host::gesvd(a, values, vectors, to.slice_mut()))?;
    }
    Ok(info)
}
