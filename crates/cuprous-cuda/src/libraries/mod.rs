//! Calls into NVIDIA's libraries, each of which is loaded by its first.
//!
//! A library's folder has `sys`, with what its headers declare; `mod`, with its handle; and its routines. A routine
//! takes a stream and addresses, finds its own workspace, and only queues work unless it says that it waits.
//! Dense matrices are column-major here, as the libraries have them.

pub mod blas;
pub mod cupti;
mod data;
mod declare;
pub mod dnn;
pub mod fft;
mod handles;
#[cfg(test)]
mod headers;
pub mod nccl;
pub mod rand;
mod scratch;
pub mod solver;
pub mod sparse;

pub use data::{DataType, Diagonal, Factor, Matrices, Precision, Triangle};
#[cfg(test)]
pub(crate) use declare::Declarations;
pub(crate) use handles::Handles;

use crate::{Error, Result};

/// What the address of an array is a multiple of, unless it is an operand of cuBLAS.
pub const ALIGNMENT: usize = 16;

/// A size, in the narrower type that a library has for it.
fn narrow<T: TryFrom<usize>>(size: usize) -> Result<T> {
    T::try_from(size).map_err(|_| Error::TooLarge { size, bits: 8 * size_of::<T>() })
}
