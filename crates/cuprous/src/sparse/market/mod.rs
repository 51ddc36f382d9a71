//! Matrix Market files.

mod banner;
mod number;
mod parse;

use std::fs;
use std::io::{BufWriter, Read, Write};
use std::path::Path;

use cuprous_compiler::build::Layout;
use cuprous_cuda::libraries::sparse::Format;
use flate2::read::MultiGzDecoder;
use parse::{Contents, Values};

use super::Coo;
use super::entries::Entries;
use crate::npy::{failure, io_error, malformed, read_error, replace, require_file};
use crate::{Array, Complex, Device, IntoExpr, Number, Result};

/// The matrix in a Matrix Market file, which may be compressed by gzip. One that is stored as symmetric gets both its
/// halves, a pattern gets ones, and a dense one loses its zeros.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// # let directory = tempfile::tempdir().unwrap();
/// # let path = directory.path().join("a.mtx");
/// std::fs::write(&path, "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 4\n2 1 -1\n").unwrap();
/// let a = sparse::mmread::<f64>(&dev, &path)?;
/// assert_eq!(a.to_dense().to_vec()?, [4.0, -1.0, -1.0, 0.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
///
/// # Errors
/// [`ErrorKind::Io`](crate::ErrorKind::Io) if the file cannot be read, and
/// [`ErrorKind::Format`](crate::ErrorKind::Format), with the line, if it is no such file or `T` cannot hold one of
/// its numbers.
pub fn mmread<T: Number>(dev: &Device, path: impl AsRef<Path>) -> Result<Coo<T>> {
    let matrix = contents(path.as_ref(), T::LAYOUT).and_then(|Contents { shape, rows, columns, values }| {
        let [rows, columns] =
            [rows, columns].map(|list| Array::from_slice(dev, list.len(), &list).map(IntoExpr::into_expr));
        Entries::assemble(Format::Coo, shape, [rows?, columns?], converted::<T>(dev, &values)?.into_expr())
    });
    matrix.map(Coo).map_err(|cause| failure("read", path.as_ref(), cause))
}

fn contents(path: &Path, element: &Layout) -> Result<Contents> {
    let mut bytes = fs::metadata(path)
        .and_then(|file| require_file(&file))
        .and_then(|()| fs::read(path))
        .map_err(io_error)?;
    if bytes.starts_with(b"\x1f\x8b") {
        MultiGzDecoder::new(&std::mem::take(&mut bytes)[..]).read_to_end(&mut bytes).map_err(read_error)?;
    }
    if bytes.get(257..262) == Some(b"ustar") {
        return Err(malformed("it is a tar archive: unpack it, and read the .mtx file inside"));
    }
    parse::parse(&encoding_rs::UTF_8.decode(&bytes).0, element).map_err(malformed)
}

fn converted<T: Number>(dev: &Device, values: &Values) -> Result<Array<T>> {
    match values {
        // The cast keeps the low bits, which are also right for a `u64`.
        Values::Integer(list) => {
            Array::from_slice(dev, list.len(), &list.iter().map(|&n| n as i64).collect::<Vec<_>>())?
                .cast()
                .eval()
        }
        Values::Real(list) => Array::from_slice(dev, list.len(), list)?.cast().eval(),
        Values::Complex(list) => Array::from_slice(dev, list.len(), list)?.cast().eval(),
    }
}

/// Waits for a matrix, and saves every entry so that it reads back exactly. A file that is already at `path` is
/// replaced in one step.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// # let directory = tempfile::tempdir().unwrap();
/// # let path = directory.path().join("a.mtx");
/// sparse::mmwrite(&path, &sparse::Coo::from_triplets(&dev, [2, 3], &[(0, 2, 0.5f64)])?)?;
/// let text = std::fs::read_to_string(&path).unwrap();
/// assert_eq!(text, "%%MatrixMarket matrix coordinate real general\n2 3 1\n1 3 0.5\n");
/// # Ok::<(), cuprous::Error>(())
/// ```
///
/// # Errors
/// [`ErrorKind::Io`](crate::ErrorKind::Io) if the file cannot be written.
pub fn mmwrite<T: Number>(path: impl AsRef<Path>, matrix: &Coo<T>) -> Result<()> {
    let ([rows, columns], [height, width]) =
        (matrix.coords().map(|list| (list + 1).to_vec()), matrix.shape());
    let (field, values): (_, Box<dyn Iterator<Item = String>>) = match T::LAYOUT.scalar() {
        Some(ty) if ty.is_integer() => {
            ("integer", Box::new(matrix.data().to_vec()?.into_iter().map(|n| n.to_string())))
        }
        Some(_) => {
            ("real", Box::new(matrix.data().cast::<f64>().to_vec()?.into_iter().map(|x| format!("{x:?}"))))
        }
        None => (
            "complex",
            Box::new(
                matrix
                    .data()
                    .cast::<Complex<f64>>()
                    .to_vec()?
                    .into_iter()
                    .map(|z| format!("{:?} {:?}", z.re, z.im)),
            ),
        ),
    };
    let mut entries = rows?.into_iter().zip(columns?).zip(values);
    let written = replace(path.as_ref(), |file| {
        let mut file = BufWriter::new(file);
        writeln!(file, "%%MatrixMarket matrix coordinate {field} general\n{height} {width} {}", matrix.nnz())
            .and_then(|()| {
                entries.try_for_each(|((row, column), value)| writeln!(file, "{row} {column} {value}"))
            })
            .and_then(|()| file.flush())
    });
    written.map_err(|cause| failure("write", path.as_ref(), cause))
}
