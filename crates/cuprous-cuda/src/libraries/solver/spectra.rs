//! Eigenvalues and singular values.

use super::sys::*;
use super::{for_each, info_at, with_handle};
use crate::libraries::Matrices;
use crate::libraries::blas::sys::CUBLAS_FILL_MODE_LOWER;
use crate::libraries::handles::Owned;
use crate::libraries::scratch::{Scratch, parts};
use crate::{DevicePtr, Result, Stream};

/// The longest side that Jacobi's method takes in a batch.
pub const MAX_JACOBI_ORDER: usize = 32;

/// Whether vectors are wanted beside the values.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Vectors {
    Skip,
    Compute,
}

/// Of the lower triangle. The vectors replace `a`, which is destroyed in any case.
///
/// # Safety
/// All are live and apart. `a` is square, and `values` has a real column for each.
pub unsafe fn syev(
    stream: &Stream,
    a: &Matrices,
    values: &Matrices,
    vectors: Vectors,
    info: DevicePtr,
) -> Result<()> {
    let job = if vectors == Vectors::Compute { CUSOLVER_EIG_MODE_VECTOR } else { CUSOLVER_EIG_MODE_NOVECTOR };
    let (fill, n, ty, real) = (CUBLAS_FILL_MODE_LOWER, a.rows as i64, a.ty.code(), values.ty.code());
    // SAFETY: the caller vouches for the sizes.
    with_handle(stream, |handle, params| unsafe {
        if a.count > 1 && a.rows <= MAX_JACOBI_ORDER {
            let settings = Owned::new(|new| cusolverDnCreateSyevjInfo(new), cusolverDnDestroySyevjInfo)?;
            return parts(a.count).try_for_each(|(first, count)| {
                let (n, own, w, mut len) = (n as i32, a.at(first), values.at(first), 0);
                syevjBatched_bufferSize(
                    a.ty,
                    handle,
                    job,
                    fill,
                    n,
                    own,
                    n,
                    w,
                    &mut len,
                    settings.raw,
                    count,
                )?;
                let workspace = Scratch::counted(stream, len, a.ty.bytes())?;
                syevjBatched(
                    a.ty,
                    handle,
                    job,
                    fill,
                    n,
                    own,
                    n,
                    w,
                    workspace.start,
                    len,
                    info_at(info, first),
                    settings.raw,
                    count,
                )
            });
        }
        let measure = |device, host| {
            cusolverDnXsyevd_bufferSize(
                handle,
                params,
                job,
                fill,
                n,
                ty,
                a.start,
                n,
                real,
                values.start,
                ty,
                device,
                host,
            )
        };
        for_each(stream, a.count, measure, |index, (device, device_bytes, host, host_bytes)| {
            let (own, w, info) = (a.at(index), values.at(index), info_at(info, index));
            cusolverDnXsyevd(
                handle,
                params,
                job,
                fill,
                n,
                ty,
                own,
                n,
                real,
                w,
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

/// It destroys `a`. The `vectors` are `u` and the adjoint of `v`.
///
/// # Safety
/// All are live and apart, with one count. `a` has no more columns than rows, and `values` a real column as long as
/// its rows are. `u` is like `a` or square, and the adjoint of `v` is square.
pub unsafe fn gesvd(
    stream: &Stream,
    a: &Matrices,
    values: &Matrices,
    vectors: Option<[&Matrices; 2]>,
    info: DevicePtr,
) -> Result<()> {
    let (m, n, ty, real) = (a.rows as i64, a.columns as i64, a.ty.code(), values.ty.code());
    let job = match vectors {
        None => b'N',
        Some([u, _]) if u.columns == u.rows => b'A',
        Some(_) => b'S',
    } as i8;
    let at = |index| vectors.map_or([DevicePtr(0); 2], |both| both.map(|own| own.at(index)));
    // SAFETY: the caller vouches for the sizes.
    with_handle(stream, |handle, params| unsafe {
        let measure = |device, host| {
            let ([u, vt], s) = (at(0), values.start);
            cusolverDnXgesvd_bufferSize(
                handle, params, job, job, m, n, ty, a.start, m, real, s, ty, u, m, ty, vt, n, ty, device,
                host,
            )
        };
        for_each(stream, a.count, measure, |index, (device, device_bytes, host, host_bytes)| {
            let ([u, vt], own, s, info) = (at(index), a.at(index), values.at(index), info_at(info, index));
            cusolverDnXgesvd(
                handle,
                params,
                job,
                job,
                m,
                n,
                ty,
                own,
                m,
                real,
                s,
                ty,
                u,
                m,
                ty,
                vt,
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

/// As [`gesvd`] by Jacobi's method, which gives `v` itself.
///
/// # Safety
/// As for `gesvd`. `u` is square too, and no side is longer than [`MAX_JACOBI_ORDER`].
pub unsafe fn gesvdj_batched(
    stream: &Stream,
    a: &Matrices,
    values: &Matrices,
    [u, v]: [&Matrices; 2],
    info: DevicePtr,
) -> Result<()> {
    let (job, m, n) = (CUSOLVER_EIG_MODE_VECTOR, a.rows as i32, a.columns as i32);
    // SAFETY: the caller vouches for the sizes.
    with_handle(stream, |handle, _| unsafe {
        let settings = Owned::new(|new| cusolverDnCreateGesvdjInfo(new), cusolverDnDestroyGesvdjInfo)?;
        parts(a.count).try_for_each(|(first, count)| {
            let ([own, s, u, v], mut len) = ([a, values, u, v].map(|matrices| matrices.at(first)), 0);
            gesvdjBatched_bufferSize(
                a.ty,
                handle,
                job,
                m,
                n,
                own,
                m,
                s,
                u,
                m,
                v,
                n,
                &mut len,
                settings.raw,
                count,
            )?;
            let (workspace, info) = (Scratch::counted(stream, len, a.ty.bytes())?, info_at(info, first));
            gesvdjBatched(
                a.ty,
                handle,
                job,
                m,
                n,
                own,
                m,
                s,
                u,
                m,
                v,
                n,
                workspace.start,
                len,
                info,
                settings.raw,
                count,
            )
        })
    })
}
