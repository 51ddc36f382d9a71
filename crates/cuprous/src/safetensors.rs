//! Reads and writes safetensors files: see [`archive`](crate::archive).
//!
//! ```
//! use cuprous::archive::Contents;
//! use cuprous::prelude::*;
//! use cuprous::{bf16, safetensors};
//!
//! # let dev = Device::auto()?;
//! # let directory = tempfile::tempdir().unwrap();
//! # let path = directory.path().join("model.safetensors");
//! let weights = Array::from_slice(&dev, 2, &[0.5f32, -2.0])?;
//! safetensors::write(&path, &Contents::new().with("weights", weights.cast::<bf16>())?)?;
//! assert_eq!(safetensors::open(&path)?.read_as::<f32>(&dev, "weights")?.to_vec()?, [0.5, -2.0]);
//! # Ok::<(), cuprous::Error>(())
//! ```

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

use ::safetensors::Dtype;
use ::safetensors::tensor::{Metadata, TensorInfo};
use cuprous_compiler::build::Layout;

use crate::archive::{Archive, Contents, Format};
use crate::array::element_count;
use crate::element::Described;
use crate::npy::{Header, Kind, Reader, failure, io_error, malformed, open_file, replace};
use crate::{Complex, Result, bf16, f16};

/// The format's own limit.
const MAX_HEADER_BYTES: u64 = 100_000_000;
/// The header's length comes first, and the header is padded to a multiple of this.
const WORD: usize = size_of::<u64>();
/// The header keeps this name for itself.
const RESERVED_NAME: &str = "__metadata__";

const DTYPES: [(Dtype, &Layout); 14] = [
    (Dtype::BOOL, bool::LAYOUT),
    (Dtype::I8, i8::LAYOUT),
    (Dtype::I16, i16::LAYOUT),
    (Dtype::I32, i32::LAYOUT),
    (Dtype::I64, i64::LAYOUT),
    (Dtype::U8, u8::LAYOUT),
    (Dtype::U16, u16::LAYOUT),
    (Dtype::U32, u32::LAYOUT),
    (Dtype::U64, u64::LAYOUT),
    (Dtype::F16, f16::LAYOUT),
    (Dtype::BF16, bf16::LAYOUT),
    (Dtype::F32, f32::LAYOUT),
    (Dtype::F64, f64::LAYOUT),
    (Dtype::C64, Complex::<f32>::LAYOUT),
];

struct Safetensors {
    file: File,
    tensors: Metadata,
    data_offset: u64,
}

/// Opens a safetensors file, and reads its header.
///
/// # Errors
/// [`Io`](crate::ErrorKind::Io) if the file cannot be read, and [`Format`](crate::ErrorKind::Format) if it is
/// cut short or is no safetensors file.
pub fn open(path: impl AsRef<Path>) -> Result<Archive> {
    let path = path.as_ref();
    let open = || {
        let ((mut file, file_bytes), mut length) = (open_file(path, Kind::Safetensors)?, [0; WORD]);
        file.read_exact(&mut length).map_err(io_error)?;
        let header_bytes = u64::from_le_bytes(length);
        if header_bytes > MAX_HEADER_BYTES.min(file_bytes.saturating_sub(WORD as u64)) {
            return Err(malformed(format_args!(
                "its header claims {header_bytes} bytes, but the file has {file_bytes} and the limit is {MAX_HEADER_BYTES}"
            )));
        }
        let mut text = vec![0; header_bytes as usize];
        file.read_exact(&mut text).map_err(io_error)?;
        let tensors: Metadata = serde_json::from_slice(&text)
            .map_err(|cause| malformed(format_args!("its header is damaged: {cause}")))?;
        let data_offset = WORD as u64 + header_bytes;
        let (needed, present) = (tensors.data_len() as u64, file_bytes - data_offset);
        if needed > present {
            return Err(malformed(format_args!(
                "it is truncated: its arrays need {needed} bytes, but it has {present}"
            )));
        }
        Ok(Archive::new(path, tensors.offset_keys(), Safetensors { file, tensors, data_offset }))
    };
    open().map_err(|cause| failure("read", path, cause))
}

impl Format for Safetensors {
    fn reader(&mut self, name: &str) -> Result<Reader<'_>> {
        let TensorInfo { dtype, shape, data_offsets: (start, end) } =
            self.tensors.info(name).ok_or_else(|| malformed("its header is damaged"))?;
        let Some(&(_, element)) = DTYPES.iter().find(|(own, _)| own == dtype) else {
            return Err(malformed(format_args!(
                "it holds {dtype:?}, which no array can: convert it to 16 bits or more"
            )));
        };
        element_count(shape).map_err(malformed)?;
        let (data_offset, bytes) = (self.data_offset as usize + start, (end - start) as u64);
        self.file.seek(SeekFrom::Start(data_offset as u64)).map_err(io_error)?;
        let header = Header {
            element,
            shape: shape[..].into(),
            is_big_endian: false,
            is_column_major: false,
            data_offset,
        };
        Reader::new(header, (&self.file).take(bytes), bytes)
    }
}

/// Saves `contents` at `path`, to which no extension is added.
///
/// A file that is already there is replaced in one step, so a failure leaves it whole.
///
/// # Errors
/// [`Io`](crate::ErrorKind::Io) if the file cannot be written, and [`Format`](crate::ErrorKind::Format) for
/// `Complex<f64>` or the name `__metadata__`, which the format lacks.
pub fn write(path: impl AsRef<Path>, contents: &Contents) -> Result<()> {
    let path = path.as_ref();
    let write = || {
        // With the widest first, each array is aligned for readers that map the file.
        let mut arrays: Vec<_> = contents.0.iter().collect();
        arrays.sort_by_key(|(_, elements)| std::cmp::Reverse(elements.layout.bytes));
        let (mut tensors, mut end) = (Vec::new(), 0);
        for &(name, elements) in &arrays {
            let Some(&(dtype, _)) = DTYPES.iter().find(|(_, own)| *own == elements.layout) else {
                return Err(malformed(format_args!("safetensors has no {}: cast {name:?}", elements.layout)));
            };
            if name == RESERVED_NAME {
                return Err(malformed(format_args!("safetensors keeps the name {name:?} for itself")));
            }
            let data_offsets = (end, end + elements.bytes().len());
            tensors.push((name.clone(), TensorInfo { dtype, shape: elements.shape.to_vec(), data_offsets }));
            end = data_offsets.1;
        }
        let mut header =
            serde_json::to_vec(&Metadata::new(None, tensors).map_err(malformed)?).map_err(malformed)?;
        header.resize(header.len().next_multiple_of(WORD), b' ');
        replace(path, |file| {
            file.write_all(&(header.len() as u64).to_le_bytes())?;
            file.write_all(&header)?;
            arrays.iter().try_for_each(|(_, elements)| file.write_all(elements.bytes()))
        })
    };
    write().map_err(|cause| failure("write", path, cause))
}
