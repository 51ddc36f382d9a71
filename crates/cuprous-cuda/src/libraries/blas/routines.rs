//! Triangular systems, rank-k updates, and factorisations of many small matrices.

use super::sys::{self, *};
use super::with_handle;
use crate::libraries::scratch::{Scratch, parts};
use crate::libraries::{Diagonal, Factor, Matrices, Triangle, narrow};
use crate::{DevicePtr, Error, Result, Stream};

/// Up to this order, one call for a batch of triangular systems beats a call for each.
const MAX_BATCHED_ORDER: usize = 512;

/// The most right sides that a routine for batches takes. Before CUDA 12.1, a grid overflows at eight times as many.
pub const MAX_BATCHED_COLUMNS: usize = 65_535;

/// Which matrix a routine takes from the one in memory.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Reading {
    Plain,
    Adjoint,
}

/// How the halves of a matrix are related.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Symmetry {
    Symmetric,
    Hermitian,
}

impl Triangle {
    pub(in crate::libraries) fn fill_mode(self) -> cublasFillMode_t {
        if self == Self::Lower { CUBLAS_FILL_MODE_LOWER } else { CUBLAS_FILL_MODE_UPPER }
    }
}

/// Overwrites each of `b` with the `x` for which `a x = b`. `triangle` is the half of `a` in memory.
///
/// # Safety
/// Both are live and apart, have one type and count, and `a` is square with the rows of `b`.
pub unsafe fn trsm(
    stream: &Stream,
    a: &Matrices,
    triangle: Triangle,
    diagonal: Diagonal,
    reading: Reading,
    b: &Matrices,
) -> Result<()> {
    let (fill, one, m, n) =
        (triangle.fill_mode(), Factor::ONE.encode(a.ty), narrow(b.rows)?, narrow(b.columns)?);
    let diagonal = if diagonal == Diagonal::Unit { CUBLAS_DIAG_UNIT } else { CUBLAS_DIAG_NON_UNIT };
    let operation = match reading {
        Reading::Plain => CUBLAS_OP_N,
        Reading::Adjoint => CUBLAS_OP_C,
    };
    // SAFETY: the caller vouches for the matrices.
    with_handle(stream, |handle| unsafe {
        if a.count == 1 || a.rows > MAX_BATCHED_ORDER || b.columns > MAX_BATCHED_COLUMNS {
            return (0..a.count).try_for_each(|index| {
                sys::trsm(
                    a.ty,
                    handle,
                    CUBLAS_SIDE_LEFT,
                    fill,
                    operation,
                    diagonal,
                    m,
                    n,
                    one.as_ptr(),
                    a.at(index),
                    m,
                    b.at(index),
                    m,
                )
            });
        }
        let (of_a, of_b) = (Scratch::addresses(stream, a)?, Scratch::addresses(stream, b)?);
        parts(a.count).try_for_each(|(first, count)| {
            let (a_list, b_list) = (of_a.skip(first), of_b.skip(first));
            trsmBatched(
                a.ty,
                handle,
                CUBLAS_SIDE_LEFT,
                fill,
                operation,
                diagonal,
                m,
                n,
                one.as_ptr(),
                a_list,
                m,
                b_list,
                m,
                count,
            )
        })
    })
}

/// Sets the `triangle` of each `c` to that of `alpha aᵀ a + beta c`, or of the same with `aᴴ`, whose factors are real.
///
/// # Safety
/// Both are live and apart, have one type and count, and `c` is square with the columns of `a`.
pub unsafe fn rank_k(
    stream: &Stream,
    symmetry: Symmetry,
    factors: [Factor; 2],
    a: &Matrices,
    c: &Matrices,
    triangle: Triangle,
) -> Result<()> {
    let ([alpha, beta], n, k) =
        (factors.map(|factor| factor.encode(a.ty)), narrow(a.columns)?, narrow(a.rows)?);
    let is_plain = symmetry == Symmetry::Symmetric || a.ty == a.ty.real();
    let (update, operation) =
        (if is_plain { syrk } else { herk }, if is_plain { CUBLAS_OP_T } else { CUBLAS_OP_C });
    // SAFETY: the caller vouches for the matrices.
    with_handle(stream, |handle| unsafe {
        (0..a.count).try_for_each(|index| {
            update(
                a.ty,
                handle,
                triangle.fill_mode(),
                operation,
                n,
                k,
                alpha.as_ptr(),
                a.at(index),
                k,
                beta.as_ptr(),
                c.at(index),
                n,
            )
        })
    })
}

/// LAPACK's `getrf`, for many square matrices. It waits for earlier work.
///
/// # Safety
/// All are live and apart. `pivots` has an `i32` for each row of each matrix, and `info` one for each matrix.
pub unsafe fn getrf_batched(stream: &Stream, a: &Matrices, pivots: DevicePtr, info: DevicePtr) -> Result<()> {
    let (list, n) = (Scratch::addresses(stream, a)?, narrow(a.rows)?);
    // SAFETY: the caller vouches for the sizes.
    with_handle(stream, |handle| unsafe {
        parts(a.count).try_for_each(|(first, count)| {
            getrfBatched(
                a.ty,
                handle,
                n,
                list.skip(first),
                n,
                pivots.add(4 * first * a.rows),
                info.add(4 * first),
                count,
            )
        })
    })
}

/// LAPACK's `getrs`, for many matrices. It waits for earlier work.
///
/// # Safety
/// `a` and `pivots` are as [`getrf_batched`] leaves them, and `b` is as for [`trsm`].
pub unsafe fn getrs_batched(stream: &Stream, a: &Matrices, pivots: DevicePtr, b: &Matrices) -> Result<()> {
    let (of_a, of_b, n) = (Scratch::addresses(stream, a)?, Scratch::addresses(stream, b)?, narrow(a.rows)?);
    // SAFETY: the caller vouches for the sizes.
    with_handle(stream, |handle| unsafe {
        parts(a.count).try_for_each(|(first, count)| {
            let (pivots, mut info) = (pivots.add(4 * first * a.rows), 0);
            getrsBatched(
                a.ty,
                handle,
                CUBLAS_OP_N,
                n,
                narrow(b.columns)?,
                of_a.skip(first),
                n,
                pivots,
                of_b.skip(first),
                n,
                &mut info,
                count,
            )?;
            refused("getrsBatched", info)
        })
    })
}

/// LAPACK's `geqrf`, for many matrices. It waits for earlier work.
///
/// # Safety
/// Both are live and apart. For each of `a`, `tau` has a column as long as its shorter side.
pub unsafe fn geqrf_batched(stream: &Stream, a: &Matrices, tau: &Matrices) -> Result<()> {
    let (of_a, of_tau, m) =
        (Scratch::addresses(stream, a)?, Scratch::addresses(stream, tau)?, narrow(a.rows)?);
    // SAFETY: the caller vouches for the sizes.
    with_handle(stream, |handle| unsafe {
        parts(a.count).try_for_each(|(first, count)| {
            let mut info = 0;
            geqrfBatched(
                a.ty,
                handle,
                m,
                narrow(a.columns)?,
                of_a.skip(first),
                m,
                of_tau.skip(first),
                &mut info,
                count,
            )?;
            refused("geqrfBatched", info)
        })
    })
}

fn refused(function: &'static str, info: i32) -> Result<()> {
    match info {
        0 => Ok(()),
        code => Err(Error::Library { function, name: "an invalid argument", code, detail: String::new() }),
    }
}
