//! Reads and writes NumPy's `.npy` files.
//!
//! A file may hold booleans, integers, floats of up to 64 bits or complex numbers, in C or Fortran order,
//! in either byte order, and in format versions 1 to 3.
//!
//! ```
//! use cuprous::prelude::*;
//!
//! # let directory = tempfile::tempdir().unwrap();
//! # let path = directory.path().join("squares.npy");
//! let dev = Device::auto()?;
//! let x = Array::<i32>::arange(&dev, 0..4)?;
//! npy::write(&path, &x * &x)?;
//!
//! assert_eq!(npy::read::<i32>(&dev, &path)?.to_vec()?, [0, 1, 4, 9]);
//! assert_eq!(npy::read_as::<f64>(&dev, &path)?.to_vec()?, [0.0, 1.0, 4.0, 9.0]);
//! assert!(npy::read::<f64>(&dev, &path).is_err());
//! # Ok::<(), cuprous::Error>(())
//! ```

mod dtype;
mod header;
mod reader;
mod writer;

use std::fmt::Display;
use std::io;
use std::path::Path;

use crate::{Array, Device, Error, ErrorKind, IntoExpr, Result, Scalar};
use dtype::Dtype;
use reader::Reader;

/// The array in the file at `path`, whose elements must be of type `T`.
///
/// # Errors
/// [`ErrorKind::Io`] if the file cannot be read, and [`ErrorKind::Format`] if it is cut short, is not a
/// `.npy` file or holds another type.
pub fn read<T: Scalar>(dev: &Device, path: impl AsRef<Path>) -> Result<Array<T>> {
    let path = path.as_ref();
    let read = || {
        let reader = Reader::open(path)?;
        let (found, wanted) = (reader.dtype().layout, T::LAYOUT);
        if found != wanted {
            let cast = match reader.dtype().casts_to(wanted) {
                true => format!(", or cast it with `npy::read_as::<{wanted}>`"),
                false => String::new(),
            };
            return Err(malformed(format_args!(
                "it holds {found}, not {wanted}: use `npy::read::<{found}>`{cast}"
            )));
        }
        reader.load(dev)
    };
    read().map_err(|cause| failure("read", path, cause))
}

/// The array in the file at `path`, with each element [cast](Array::cast) to `T`.
///
/// # Errors
/// As for [`read`], but the only type refused is a complex one for a real `T`.
pub fn read_as<T: Scalar>(dev: &Device, path: impl AsRef<Path>) -> Result<Array<T>> {
    let path = path.as_ref();
    let read = || {
        let reader = Reader::open(path)?;
        let (found, wanted) = (reader.dtype().layout, T::LAYOUT);
        if !reader.dtype().casts_to(wanted) {
            return Err(malformed(format_args!(
                "it holds {found}, and a cast to {wanted} would drop the imaginary parts: \
                 use `npy::read::<{found}>`"
            )));
        }
        reader.load(dev)
    };
    read().map_err(|cause| failure("read", path, cause))
}

/// Waits for an array, a view or an expression, and saves it at `path`, to which no extension is added.
///
/// A file that is already there is replaced in one step, so a failure leaves it whole.
///
/// # Errors
/// [`ErrorKind::Io`] if the file cannot be written, [`ErrorKind::Format`] for [`bf16`](crate::bf16), which
/// NumPy lacks, and any error in computing `x`.
#[track_caller]
pub fn write<'a, T: Scalar>(path: impl AsRef<Path>, x: impl IntoExpr<'a, Elem = T>) -> Result<()> {
    let (path, x) = (path.as_ref(), x.into_expr());
    let Some(dtype) = Dtype::of(T::LAYOUT) else {
        let cause = malformed(format_args!("NumPy has no {}: write `x.cast::<f32>()`", T::LAYOUT));
        return Err(failure("write", path, cause));
    };
    let elements = x.to_vec()?;
    // SAFETY: a scalar has no padding, so all of these bytes are initialised.
    let bytes = unsafe { std::slice::from_raw_parts(elements.as_ptr().cast(), size_of_val(&*elements)) };
    writer::replace(path, dtype, x.shape()?, bytes).map_err(|cause| failure("write", path, io_error(cause)))
}

fn failure(verb: &str, path: &Path, cause: Error) -> Error {
    Error::new(cause.kind(), format!("cannot {verb} {}: {cause}", path.display()))
}

fn malformed(cause: impl Display) -> Error {
    Error::new(ErrorKind::Format, cause.to_string())
}

fn io_error(cause: io::Error) -> Error {
    Error::new(ErrorKind::Io, cause.to_string())
}

/// Opening a pipe could wait for ever, and replacing a device would destroy it.
fn require_file(metadata: &std::fs::Metadata) -> io::Result<()> {
    match metadata.file_type() {
        kind if kind.is_file() => Ok(()),
        kind if kind.is_dir() => Err(io::Error::other("it is a directory")),
        _ => Err(io::Error::other("it is not a regular file")),
    }
}
