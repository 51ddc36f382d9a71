//! Triangular systems, and the incomplete factorisation that gives them.

use super::sys::*;
use super::{Matrix, with_handle};
use crate::libraries::handles::Owned;
use crate::libraries::scratch::Scratch;
use crate::libraries::{Diagonal, Factor, Triangle, narrow};
use crate::{DevicePtr, Result, Stream};

/// The order in which the rows of one triangle of a CSR matrix can be solved.
pub struct Analysis {
    matrix: Matrix,
    state: Owned<cusparseSpSVDescr_t>,
    description: Owned<cusparseSpMatDescr_t>,
}

impl Analysis {
    /// `allocate` gives that many bytes, which every solve then writes; or `None`, to give up. It waits.
    ///
    /// # Safety
    /// `matrix` is square. It and those bytes outlive the analysis, and are not changed by other work.
    pub unsafe fn new(
        stream: &Stream,
        matrix: &Matrix,
        triangle: Triangle,
        diagonal: Diagonal,
        allocate: impl FnOnce(usize) -> Option<DevicePtr>,
    ) -> Result<Option<Self>> {
        let mut fill =
            if triangle == Triangle::Lower { CUSPARSE_FILL_MODE_LOWER } else { CUSPARSE_FILL_MODE_UPPER };
        let mut diagonal =
            if diagonal == Diagonal::Unit { CUSPARSE_DIAG_TYPE_UNIT } else { CUSPARSE_DIAG_TYPE_NON_UNIT };
        let (one, ty, order) = (Factor::ONE.encode(matrix.ty), matrix.ty.code(), matrix.shape[0]);
        let room = || Scratch::new(stream, order * matrix.ty.bytes());
        let (rooms, algorithm, mut bytes) = ([room()?, room()?], CUSPARSE_SPSV_ALG_DEFAULT, 0);
        // SAFETY: the caller vouches for the matrix, and each attribute has the type that the header gives it.
        with_handle(stream, |handle| unsafe {
            let (description, plain) = matrix.describe()?;
            let a = description.raw;
            cusparseSpMatSetAttribute(
                a,
                CUSPARSE_SPMAT_FILL_MODE,
                (&raw mut fill).cast(),
                size_of_val(&fill),
            )?;
            cusparseSpMatSetAttribute(
                a,
                CUSPARSE_SPMAT_DIAG_TYPE,
                (&raw mut diagonal).cast(),
                size_of_val(&diagonal),
            )?;
            let state = Owned::new(|new| cusparseSpSV_createDescr(new), cusparseSpSV_destroyDescr)?;
            let (b, x) = (matrix.vector(order, rooms[0].start)?, matrix.vector(order, rooms[1].start)?);
            cusparseSpSV_bufferSize(
                handle,
                plain,
                one.as_ptr(),
                a,
                b.raw,
                x.raw,
                ty,
                algorithm,
                state.raw,
                &mut bytes,
            )?;
            let Some(workspace) = allocate(bytes) else { return Ok(None) };
            cusparseSpSV_analysis(
                handle,
                plain,
                one.as_ptr(),
                a,
                b.raw,
                x.raw,
                ty,
                algorithm,
                state.raw,
                workspace,
            )?;
            stream.sync()?;
            Ok(Some(Self { matrix: *matrix, state, description }))
        })
    }

    /// Writes the `x` for which the triangle times `x` is `b`.
    ///
    /// # Safety
    /// Both are live and apart, and the stream is behind all earlier solves.
    pub unsafe fn solve(&mut self, stream: &Stream, b: DevicePtr, x: DevicePtr) -> Result<()> {
        let Self { matrix, state, description } = self;
        let (one, plain, ty) =
            (Factor::ONE.encode(matrix.ty), CUSPARSE_OPERATION_NON_TRANSPOSE, matrix.ty.code());
        // SAFETY: the caller vouches for the vectors and the order.
        with_handle(stream, |handle| unsafe {
            let (b, x) = (matrix.vector(matrix.shape[0], b)?, matrix.vector(matrix.shape[0], x)?);
            cusparseSpSV_solve(
                handle,
                plain,
                one.as_ptr(),
                description.raw,
                b.raw,
                x.raw,
                ty,
                CUSPARSE_SPSV_ALG_DEFAULT,
                state.raw,
            )
        })
    }
}

/// Overwrites the values of `a` with its incomplete LU factors. A zero pivot stays on the diagonal. It waits.
///
/// # Safety
/// `a` is a live, square CSR matrix, with every entry of its diagonal.
pub unsafe fn ilu0(stream: &Stream, a: &Matrix) -> Result<()> {
    let Matrix { ty, major, minor, values, .. } = *a;
    let (rows, len, policy, mut bytes) =
        (narrow(a.shape[0])?, narrow(a.len)?, CUSPARSE_SOLVE_POLICY_USE_LEVEL, 0);
    // SAFETY: the caller vouches for the matrix, and the objects last until the work is done.
    with_handle(stream, |handle| unsafe {
        let description = Owned::new(|new| cusparseCreateMatDescr(new), cusparseDestroyMatDescr)?;
        let state = Owned::new(|new| cusparseCreateCsrilu02Info(new), cusparseDestroyCsrilu02Info)?;
        csrilu02_bufferSize(
            ty,
            handle,
            rows,
            len,
            description.raw,
            values,
            major,
            minor,
            state.raw,
            &mut bytes,
        )?;
        let workspace = Scratch::counted(stream, bytes, 1)?;
        for phase in [csrilu02_analysis, csrilu02] {
            phase(
                ty,
                handle,
                rows,
                len,
                description.raw,
                values,
                major,
                minor,
                state.raw,
                policy,
                workspace.start,
            )?;
        }
        stream.sync()
    })
}
