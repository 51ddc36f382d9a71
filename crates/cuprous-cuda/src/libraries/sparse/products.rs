//! Products of a sparse matrix with a dense or a sparse one.

use super::sys::*;
use super::{Matrix, with_handle};
use crate::libraries::Factor;
use crate::libraries::handles::Owned;
use crate::libraries::scratch::Scratch;
use crate::{DevicePtr, Result, Stream};

/// With about a million columns, cuSPARSE's grid overflows, and it reports nothing.
const MAX_COLUMNS: usize = 1 << 17;

/// `y = a x`, where `x` and `y` are row-major, and have that many `columns`.
///
/// # Safety
/// All are live and apart, and `columns` is not zero.
pub unsafe fn times_dense(
    stream: &Stream,
    a: &Matrix,
    columns: usize,
    x: DevicePtr,
    y: DevicePtr,
) -> Result<()> {
    let ([one, zero], ty, mut bytes) =
        ([Factor::ONE, Factor::ZERO].map(|factor| factor.encode(a.ty)), a.ty.code(), 0);
    let (alpha, beta) = (one.as_ptr(), zero.as_ptr());
    // SAFETY: the caller vouches for the arrays.
    with_handle(stream, |handle| unsafe {
        let (matrix, operation) = a.describe()?;
        if columns == 1 {
            let (x, y, algorithm) =
                (a.vector(a.shape[1], x)?, a.vector(a.shape[0], y)?, CUSPARSE_SPMV_ALG_DEFAULT);
            cusparseSpMV_bufferSize(
                handle, operation, alpha, matrix.raw, x.raw, beta, y.raw, ty, algorithm, &mut bytes,
            )?;
            let workspace = Scratch::new(stream, bytes)?;
            return cusparseSpMV(
                handle,
                operation,
                alpha,
                matrix.raw,
                x.raw,
                beta,
                y.raw,
                ty,
                algorithm,
                workspace.start,
            );
        }
        (0..columns).step_by(MAX_COLUMNS).try_for_each(|first| {
            let dense = |rows: usize, start: DevicePtr| {
                let ([rows, own, pitch], start) = (
                    [rows, MAX_COLUMNS.min(columns - first), columns].map(|len| len as i64),
                    start.add(first * a.ty.bytes()),
                );
                Owned::new(
                    |new| cusparseCreateDnMat(new, rows, own, pitch, start, ty, CUSPARSE_ORDER_ROW),
                    cusparseDestroyDnMat,
                )
            };
            let (x, y) = (dense(a.shape[1], x)?, dense(a.shape[0], y)?);
            let (plain, algorithm) = (CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_SPMM_ALG_DEFAULT);
            cusparseSpMM_bufferSize(
                handle, operation, plain, alpha, matrix.raw, x.raw, beta, y.raw, ty, algorithm, &mut bytes,
            )?;
            let workspace = Scratch::new(stream, bytes)?;
            cusparseSpMM(
                handle,
                operation,
                plain,
                alpha,
                matrix.raw,
                x.raw,
                beta,
                y.raw,
                ty,
                algorithm,
                workspace.start,
            )
        })
    })
}

/// The product of two CSR matrices. It waits for the number of entries, for which `allocate` gives the memory of the
/// columns and the values; or `None`, to give up.
///
/// # Safety
/// The matrices fit together, `starts` has room for the result's, and all of its memory is for this stream.
pub unsafe fn times_sparse(
    stream: &Stream,
    a: &Matrix,
    b: &Matrix,
    starts: DevicePtr,
    allocate: impl FnOnce(usize) -> Option<[DevicePtr; 2]>,
) -> Result<()> {
    let ([one, zero], ty) = ([Factor::ONE, Factor::ZERO].map(|factor| factor.encode(a.ty)), a.ty.code());
    let (alpha, beta, algorithm, none) = (one.as_ptr(), zero.as_ptr(), CUSPARSE_SPGEMM_DEFAULT, DevicePtr(0));
    let c =
        Matrix { shape: [a.shape[0], b.shape[1]], len: 0, major: starts, minor: none, values: none, ..*a };
    // SAFETY: the caller vouches for the arrays, and both workspaces last until the copy is queued.
    with_handle(stream, |handle| unsafe {
        let ((a, plain), (b, _), (c, _)) = (a.describe()?, b.describe()?, c.describe()?);
        let state = Owned::new(|new| cusparseSpGEMM_createDescr(new), cusparseSpGEMM_destroyDescr)?;
        let mut workspaces = Vec::new();
        for phase in [cusparseSpGEMM_workEstimation, cusparseSpGEMM_compute] {
            let mut bytes = 0;
            phase(
                handle, plain, plain, alpha, a.raw, b.raw, beta, c.raw, ty, algorithm, state.raw, &mut bytes,
                none,
            )?;
            // A null workspace would only ask for the size again.
            let workspace = Scratch::new(stream, bytes.max(1))?;
            phase(
                handle,
                plain,
                plain,
                alpha,
                a.raw,
                b.raw,
                beta,
                c.raw,
                ty,
                algorithm,
                state.raw,
                &mut bytes,
                workspace.start,
            )?;
            workspaces.push(workspace);
        }
        let [mut rows, mut columns, mut len] = [0; 3];
        cusparseSpMatGetSize(c.raw, &mut rows, &mut columns, &mut len)?;
        let Some([indices, values]) = allocate(len as usize) else { return Ok(()) };
        cusparseCsrSetPointers(c.raw, starts, indices, values)?;
        cusparseSpGEMM_copy(handle, plain, plain, alpha, a.raw, b.raw, beta, c.raw, ty, algorithm, state.raw)
    })
}
