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

use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use flate2::read::DeflateDecoder;
use rawzip::path::{EntryPath, ZipFilePath};
use rawzip::{CompressionMethod, FileReader, ZipArchive, ZipArchiveEntryWayfinder, ZipArchiveWriter};
use rustc_hash::FxHashMap;

use crate::archive::{Archive, Contents, Format};
use crate::npy::{Dtype, Header, Kind, Reader, failure, malformed, open_file, read_error, replace};
use crate::{Error, Result};

const EXTENSION: &str = ".npy";

struct Npz {
    zip: ZipArchive<FileReader>,
    arrays: FxHashMap<String, Entry>,
    file_bytes: u64,
}

#[derive(Clone, Copy)]
struct Entry {
    place: ZipArchiveEntryWayfinder,
    method: CompressionMethod,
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
        let mut buffer = vec![0; rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE];
        // The list of entries comes last, so that is what a cut takes.
        let zip = ZipArchive::from_file(file, &mut buffer)
            .map_err(|cause| malformed(format_args!("it is truncated or damaged: {cause}")))?;
        let (mut names, mut arrays, mut other) = (Vec::new(), FxHashMap::default(), None);
        let mut records = zip.entries(&mut buffer);
        while let Some(record) = records.next_entry().map_err(damaged)? {
            if record.flags().is_encrypted() {
                return Err(malformed("it is encrypted: unpack it with its password first"));
            }
            // Escapes keep apart the names that another encoding wrote.
            let file = record.file_path().as_bytes();
            let file = str::from_utf8(file).map_or_else(|_| file.escape_ascii().to_string(), String::from);
            let entry = Entry { place: record.wayfinder(), method: record.compression_method() };
            match file.strip_suffix(EXTENSION) {
                Some(name) if arrays.insert(name.to_owned(), entry).is_none() => names.push(name.to_owned()),
                // As in NumPy, the last of a name wins.
                Some(_) => {}
                None => _ = other.get_or_insert(file),
            }
        }
        if let ([], Some(first)) = (&*names, other) {
            return Err(malformed(format_args!(
                "it is a zip archive of other files than .npy, such as {first:?}: save arrays with `numpy.savez`"
            )));
        }
        Ok(Archive::new(path, names, Npz { zip, arrays, file_bytes }))
    };
    open().map_err(|cause| failure("read", path, cause))
}

impl Npz {
    /// Its last read fails unless the checksum agrees.
    fn unpacked(&self, Entry { place, method }: Entry) -> Result<impl Read> {
        let entry = self.zip.get_entry(place).map_err(damaged)?;
        let bytes: Box<dyn Read> = match method {
            CompressionMethod::STORE => Box::new(entry.reader()),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(entry.reader())),
            _ => {
                let method = method.name().unwrap_or("an unknown method");
                return Err(malformed(format_args!(
                    "it is compressed by {method}: save it with `numpy.savez`"
                )));
            }
        };
        Ok(entry.verifying_reader(bytes))
    }
}

impl Format for Npz {
    fn reader(&mut self, name: &str) -> Result<Reader<'_>> {
        let entry = self.arrays[name];
        // Reading a header runs past its end, and a compressed entry cannot go back.
        let header = Header::read(self.unpacked(entry)?)?;
        let (mut bytes, offset) = (self.unpacked(entry)?, header.data_offset as u64);
        let claimed = entry.place.uncompressed_size_hint().saturating_sub(offset);
        io::copy(&mut bytes.by_ref().take(offset), &mut io::sink()).map_err(read_error)?;
        Ok(Reader::new(header, bytes, claimed)?
            .packed_in(entry.place.compressed_size_hint().min(self.file_bytes)))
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
        let entries = contents.0.iter().map(|(name, elements)| {
            let entry = Dtype::of(elements.layout).and_then(|dtype| Ok((entry_name(name)?, dtype)));
            entry.map_err(|cause| malformed(format_args!("for {name:?}, {cause}")))
        });
        let entries = entries.collect::<Result<Vec<_>>>()?;
        replace(path, |file| {
            let mut zip = ZipArchiveWriter::new(BufWriter::new(file));
            for ((_, elements), (name, dtype)) in contents.0.iter().zip(entries) {
                let (mut entry, checksum) = zip.new_file(name).start().map_err(io::Error::other)?;
                let mut data = checksum.wrap(&mut entry);
                elements.write_npy(dtype, &mut data)?;
                let (_, descriptor) = data.finish().map_err(io::Error::other)?;
                entry.finish(descriptor).map_err(io::Error::other)?;
            }
            zip.finish().map_err(io::Error::other)?.flush()
        })
    };
    write().map_err(|cause| failure("write", path, cause))
}

/// The writer marks a name as UTF-8 only after tidying it as a path, which must not change it.
fn entry_name(name: &str) -> Result<EntryPath<'static>> {
    let file = format!("{name}{EXTENSION}");
    if file.contains('\0') {
        Err(malformed("NumPy would end the name at its NUL"))
    } else if file.is_ascii() {
        Ok(EntryPath::verbatim(file.into_bytes()))
    } else if ZipFilePath::from_str(&file).as_str() == file {
        Ok(EntryPath::conformant(file))
    } else {
        Err(malformed(
            "a name that is not ASCII must be a plain relative path: leave out `..`, `//`, `\\` and `:`",
        ))
    }
}
