//! cuSPARSE.

mod products;
pub(super) mod sys;
mod triangular;

use std::ffi::c_void;

pub use products::{times_dense, times_sparse};
use sys::*;
pub use triangular::{Analysis, ilu0};

use super::DataType;
use super::handles::{Handle, Owned};
use crate::{DevicePtr, Result, Stream};

pub(super) struct Sparse(Owned<cusparseHandle_t>);

impl Handle for Sparse {
    fn create(stream: &Stream) -> Result<Self> {
        // SAFETY: these make and destroy a handle, which does not outlive the stream.
        unsafe {
            let handle = Owned::new(|new| cusparseCreate(new), cusparseDestroy)?;
            cusparseSetStream(handle.raw, stream.handle).map(|()| Self(handle))
        }
    }

    fn raw(&self) -> *mut c_void {
        self.0.raw.0
    }
}

fn with_handle<R>(stream: &Stream, work: impl FnOnce(cusparseHandle_t) -> Result<R>) -> Result<R> {
    stream.handles.own.sparse.with(stream, |sparse| work(sparse.0.raw))
}

/// What the two lists of indices of a [`Matrix`] hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    /// Where each row starts, and each entry's column.
    Csr,
    /// Where each column starts, and each entry's row.
    Csc,
    /// Each entry's row, and its column.
    Coo,
}

/// A sparse matrix with some entries. Its indices are `i32`s that are in range and in order, with no repeats.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Matrix {
    pub format: Format,
    pub ty: DataType,
    pub shape: [usize; 2],
    pub len: usize,
    pub major: DevicePtr,
    pub minor: DevicePtr,
    pub values: DevicePtr,
}

impl Matrix {
    /// With the operation that makes it this matrix: a CSC matrix is the transpose of a CSR one.
    fn describe(&self) -> Result<(Owned<cusparseSpMatDescr_t>, cusparseOperation_t)> {
        let Self { format, major, minor, values, .. } = *self;
        let ([rows, columns], len, ty) = (self.shape.map(|len| len as i64), self.len as i64, self.ty.code());
        let (index, base) = (CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO);
        let operation = if format == Format::Csc {
            CUSPARSE_OPERATION_TRANSPOSE
        } else {
            CUSPARSE_OPERATION_NON_TRANSPOSE
        };
        // SAFETY: a description only notes its arguments.
        let description = unsafe {
            let create = |new| match format {
                Format::Csr => {
                    cusparseCreateCsr(new, rows, columns, len, major, minor, values, index, index, base, ty)
                }
                Format::Csc => {
                    cusparseCreateCsr(new, columns, rows, len, major, minor, values, index, index, base, ty)
                }
                Format::Coo => {
                    cusparseCreateCoo(new, rows, columns, len, major, minor, values, index, base, ty)
                }
            };
            Owned::new(create, cusparseDestroySpMat)
        };
        Ok((description?, operation))
    }

    fn vector(&self, len: usize, start: DevicePtr) -> Result<Owned<cusparseDnVecDescr_t>> {
        // SAFETY: a description only notes its arguments.
        unsafe {
            Owned::new(
                |new| cusparseCreateDnVec(new, len as i64, start, self.ty.code()),
                cusparseDestroyDnVec,
            )
        }
    }
}
