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
mod elements;
mod header;
mod kind;
mod reader;
mod writer;

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::Path;

use crate::{Array, Device, Error, ErrorKind, IntoExpr, Result, Scalar};
pub(crate) use dtype::Dtype;
pub(crate) use elements::Elements;
pub(crate) use header::Header;
pub(crate) use kind::Kind;
pub(crate) use reader::{Casting, Reader};
pub(crate) use writer::replace;

/// The array in the file at `path`, whose elements must be of type `T`.
///
/// # Errors
/// [`ErrorKind::Io`] if the file cannot be read, and [`ErrorKind::Format`] if it is cut short, is not a
/// `.npy` file or holds another type.
pub fn read<T: Scalar>(dev: &Device, path: impl AsRef<Path>) -> Result<Array<T>> {
    load(dev, path.as_ref(), Casting::Refused)
}

/// The array in the file at `path`, with each element [cast](Array::cast) to `T`.
///
/// # Errors
/// As for [`read`], but the only type refused is a complex one for a real `T`.
pub fn read_as<T: Scalar>(dev: &Device, path: impl AsRef<Path>) -> Result<Array<T>> {
    load(dev, path.as_ref(), Casting::Allowed)
}

fn load<T: Scalar>(dev: &Device, path: &Path, casting: Casting) -> Result<Array<T>> {
    let array = Reader::open(path).and_then(|reader| reader.load(dev, casting, "npy::"));
    array.map_err(|cause| failure("read", path, cause))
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
    let failed = |cause| failure("write", path.as_ref(), cause);
    let (dtype, elements) = (Dtype::of(T::LAYOUT).map_err(failed)?, Elements::of(&x.into_expr())?);
    replace(path.as_ref(), |file| elements.write_npy(dtype, file)).map_err(failed)
}

pub(crate) fn failure(verb: &str, path: &Path, cause: Error) -> Error {
    Error::new(cause.kind(), format!("cannot {verb} {}: {cause}", path.display()))
}

pub(crate) fn malformed(cause: impl Display) -> Error {
    Error::new(ErrorKind::Format, cause.to_string())
}

pub(crate) fn io_error(cause: io::Error) -> Error {
    Error::new(ErrorKind::Io, cause.to_string())
}

/// What the system did not cause, a decompressor or a checksum has found in the file.
pub(crate) fn read_error(cause: io::Error) -> Error {
    let in_archive = cause.get_ref().and_then(|inner| inner.downcast_ref()).map(rawzip::Error::kind);
    let is_short = cause.kind() == io::ErrorKind::UnexpectedEof
        || matches!(in_archive, Some(rawzip::ErrorKind::InvalidSize { expected, actual }) if actual < expected);
    match cause.raw_os_error() {
        Some(_) => io_error(cause),
        None if is_short => malformed("it is truncated: it has less data than it claims"),
        None => malformed(format_args!("its data cannot be unpacked: {cause}")),
    }
}

/// The file at its start, and its length.
pub(crate) fn open_file(path: &Path, kind: Kind) -> Result<(File, u64)> {
    let (metadata, mut start) = (fs::metadata(path).map_err(io_error)?, Vec::new());
    let mut file = require_file(&metadata).and_then(|()| File::open(path)).map_err(io_error)?;
    (&file).take(Kind::START_BYTES).read_to_end(&mut start).and_then(|_| file.rewind()).map_err(io_error)?;
    kind.require(&start)?;
    Ok((file, metadata.len()))
}

/// Opening a pipe could wait for ever, and replacing a device would destroy it.
pub(crate) fn require_file(metadata: &fs::Metadata) -> io::Result<()> {
    match metadata.file_type() {
        kind if kind.is_file() => Ok(()),
        kind if kind.is_dir() => Err(io::Error::other("it is a directory")),
        _ => Err(io::Error::other("it is not a regular file")),
    }
}
