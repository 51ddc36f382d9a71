//! LU, Cholesky and QR.

use super::sys::{self, *};
use super::{for_each, info_at, with_handle};
use crate::libraries::blas::sys::{CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N};
use crate::libraries::scratch::{Scratch, parts};
use crate::libraries::{Matrices, narrow};
use crate::{DevicePtr, Result, Stream};

/// Up to this order, one call for a batch of Cholesky factorisations beats a call for each.
const MAX_BATCHED_ORDER: usize = 1024;

/// # Safety
/// All are live and apart. For each matrix, `pivots` has as many `i64`s as its shorter side.
pub unsafe fn getrf(stream: &Stream, a: &Matrices, pivots: DevicePtr, info: DevicePtr) -> Result<()> {
    let (m, n, ty, pivot_bytes) = (a.rows as i64, a.columns as i64, a.ty.code(), 8 * a.rows.min(a.columns));
    // SAFETY: the caller vouches for the sizes.
    with_handle(stream, |handle, params| unsafe {
        let measure = |device, host| {
            cusolverDnXgetrf_bufferSize(handle, params, m, n, ty, a.start, m, ty, device, host)
        };
        for_each(stream, a.count, measure, |index, (device, device_bytes, host, host_bytes)| {
            let (pivots, info) = (pivots.add(index * pivot_bytes), info_at(info, index));
            cusolverDnXgetrf(
                handle,
                params,
                m,
                n,
                ty,
                a.at(index),
                m,
                pivots,
                ty,
                device,
                device_bytes,
                host,
                host_bytes,
                info,
            )
        })
    })
}

/// It has no `info`, which would only repeat the status.
///
/// # Safety
/// `a` is square, and it and `pivots` are as [`getrf`] leaves them. `b` is apart, with the type, rows and count of `a`.
pub unsafe fn getrs(stream: &Stream, a: &Matrices, pivots: DevicePtr, b: &Matrices) -> Result<()> {
    let (n, columns, ty, info) = (a.rows as i64, b.columns as i64, a.ty.code(), Scratch::new(stream, 4)?);
    // SAFETY: the caller vouches for the sizes and the pivots.
    with_handle(stream, |handle, params| unsafe {
        (0..a.count).try_for_each(|index| {
            let pivots = pivots.add(index * 8 * a.rows);
            cusolverDnXgetrs(
                handle,
                params,
                CUBLAS_OP_N,
                n,
                columns,
                ty,
                a.at(index),
                n,
                pivots,
                ty,
                b.at(index),
                n,
                info.start,
            )
        })
    })
}

/// Of the lower triangle.
///
/// # Safety
/// Both are live and apart, and `a` is square.
pub unsafe fn potrf(stream: &Stream, a: &Matrices, info: DevicePtr) -> Result<()> {
    let (fill, n, ty) = (CUBLAS_FILL_MODE_LOWER, a.rows as i64, a.ty.code());
    // SAFETY: the caller vouches for the sizes.
    with_handle(stream, |handle, params| unsafe {
        if a.count > 1 && a.rows <= MAX_BATCHED_ORDER {
            let (list, n) = (Scratch::addresses(stream, a)?, n as i32);
            return parts(a.count).try_for_each(|(first, count)| {
                potrfBatched(a.ty, handle, fill, n, list.skip(first), n, info_at(info, first), count)
            });
        }
        let measure = |device, host| {
            cusolverDnXpotrf_bufferSize(handle, params, fill, n, ty, a.start, n, ty, device, host)
        };
        for_each(stream, a.count, measure, |index, (device, device_bytes, host, host_bytes)| {
            let info = info_at(info, index);
            cusolverDnXpotrf(
                handle,
                params,
                fill,
                n,
                ty,
                a.at(index),
                n,
                ty,
                device,
                device_bytes,
                host,
                host_bytes,
                info,
            )
        })
    })
}

/// It has no `info`, which would only repeat the status.
///
/// # Safety
/// Both are live and apart. For each of `a`, `tau` has a column as long as its shorter side.
pub unsafe fn geqrf(stream: &Stream, a: &Matrices, tau: &Matrices) -> Result<()> {
    let (m, n, ty, info) = (a.rows as i64, a.columns as i64, a.ty.code(), Scratch::new(stream, 4)?);
    // SAFETY: the caller vouches for the sizes.
    with_handle(stream, |handle, params| unsafe {
        let measure = |device, host| {
            cusolverDnXgeqrf_bufferSize(handle, params, m, n, ty, a.start, m, ty, tau.start, ty, device, host)
        };
        for_each(stream, a.count, measure, |index, (device, device_bytes, host, host_bytes)| {
            let (a, tau) = (a.at(index), tau.at(index));
            cusolverDnXgeqrf(
                handle,
                params,
                m,
                n,
                ty,
                a,
                m,
                ty,
                tau,
                ty,
                device,
                device_bytes,
                host,
                host_bytes,
                info.start,
            )
        })
    })
}

/// It has no `info`, which would only repeat the status.
///
/// # Safety
/// Both are live and apart, with one type and count. `q` has no more columns than rows, nor fewer than `tau` has rows.
pub unsafe fn orgqr(stream: &Stream, q: &Matrices, tau: &Matrices) -> Result<()> {
    let (m, n, k, info) = (narrow(q.rows)?, narrow(q.columns)?, narrow(tau.rows)?, Scratch::new(stream, 4)?);
    // SAFETY: the caller vouches for the sizes.
    with_handle(stream, |handle, _| unsafe {
        let mut len = 0;
        orgqr_bufferSize(q.ty, handle, m, n, k, q.start, m, tau.start, &mut len)?;
        let workspace = Scratch::counted(stream, len, q.ty.bytes())?;
        (0..q.count).try_for_each(|index| {
            sys::orgqr(q.ty, handle, m, n, k, q.at(index), m, tau.at(index), workspace.start, len, info.start)
        })
    })
}
