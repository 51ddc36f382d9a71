//! Reads and writes NumPy's `.npz` files: see [`archive`](crate::archive).
//!
//! ```
//! use cuprous::archive::Contents;
//! use cuprous::npz;
//! use cuprous::prelude::*;
//!
//! # let dev = Device::auto()?;
//! # let directory = tempfile::tempdir().unwrap();
//! # let path = directory.path().join("data.npz");
//! let x = Array::from_slice(&dev, 3, &[1, 2, 3])?;
//! npz::write(&path, &Contents::new().with("x", &x)?.with("is_large", x.gt(1))?)?;
//! assert_eq!(npz::open(&path)?.read::<bool>(&dev, "is_large")?.to_vec()?, [false, true, true]);
//! # Ok::<(), cuprous::Error>(())
//! ```

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::archive::{Archive, Contents, Format};
use crate::npy::{Dtype, Header, Kind, Reader, failure, malformed, open_file, read_error, replace};
use crate::{Error, Result};

const EXTENSION: &str = ".npy";

struct Npz {
    zip: ZipArchive<File>,
    file_bytes: u64,
}

/// Opens what `numpy.savez` or `numpy.savez_compressed` wrote. Each array may be any that [`npy`](crate::npy) reads.
///
/// # Errors
/// [`Io`](crate::ErrorKind::Io) if the file cannot be read, and [`Format`](crate::ErrorKind::Format) if it is
/// cut short or is no `.npz` file.
pub fn open(path: impl AsRef<Path>) -> Result<Archive> {
    let path = path.as_ref();
    let open = || {
        let (file, file_bytes) = open_file(path, Kind::Npz)?;
        // The list of entries comes last, so that is what a cut takes.
        let zip = ZipArchive::new(file)
            .map_err(|cause| malformed(format_args!("it is truncated or damaged: {cause}")))?;
        let entries = zip.file_names().collect::<Result<Vec<_>, _>>().map_err(damaged)?;
        let names: Vec<_> =
            entries.iter().filter_map(|entry| entry.strip_suffix(EXTENSION)).map(String::from).collect();
        if let ([], [first, ..]) = (&*names, &*entries) {
            return Err(malformed(format_args!(
                "it is a zip archive of other files than .npy, such as {first:?}: save arrays with `numpy.savez`"
            )));
        }
        Ok(Archive::new(path, names, Npz { zip, file_bytes }))
    };
    open().map_err(|cause| failure("read", path, cause))
}

impl Format for Npz {
    fn reader(&mut self, name: &str) -> Result<Reader<'_>> {
        let name = format!("{name}{EXTENSION}");
        // Reading a header runs past its end, and a compressed entry cannot go back.
        let header = Header::read(self.zip.by_name(&name).map_err(damaged)?)?;
        let mut entry = self.zip.by_name(&name).map_err(damaged)?;
        let (offset, packed) = (header.data_offset as u64, entry.compressed_size().min(self.file_bytes));
        let claimed = entry.size().saturating_sub(offset);
        io::copy(&mut entry.by_ref().take(offset), &mut io::sink()).map_err(read_error)?;
        Ok(Reader::new(header, entry, claimed)?.packed_in(packed))
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    malformed(format_args!("it is damaged: {cause}"))
}

/// Saves `contents` at `path`, to which no extension is added, without compression, as `numpy.savez` does.
///
/// A file that is already there is replaced in one step, so a failure leaves it whole.
///
/// # Errors
/// [`Io`](crate::ErrorKind::Io) if the file cannot be written, and [`Format`](crate::ErrorKind::Format) for
/// [`bf16`](crate::bf16), which NumPy lacks.
pub fn write(path: impl AsRef<Path>, contents: &Contents) -> Result<()> {
    let path = path.as_ref();
    let write = || {
        let dtypes = contents.0.iter().map(|(name, elements)| {
            Dtype::of(elements.layout).map_err(|cause| malformed(format_args!("for {name:?}, {cause}")))
        });
        let dtypes = dtypes.collect::<Result<Vec<_>>>()?;
        replace(path, |file| {
            let mut zip = ZipWriter::new(BufWriter::new(file));
            let options =
                SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
            for ((name, elements), dtype) in contents.0.iter().zip(dtypes) {
                zip.start_file(format!("{name}{EXTENSION}"), options)?;
                elements.write_npy(dtype, &mut zip)?;
            }
            zip.finish()?.flush()
        })
    };
    write().map_err(|cause| failure("write", path, cause))
}
