//! Brings a file's elements to a device.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use cuprous_compiler::ir::Type;

use super::header::Header;
use super::{Dtype, io_error, malformed, require_file};
use crate::element::Described;
use crate::{Array, Complex, Device, Error, ErrorKind, Number, Result, Scalar, View, f16};

/// A file that is long enough for its header's shape, positioned at its first element.
pub(super) struct Reader {
    file: File,
    header: Header,
}

impl Reader {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let metadata = fs::metadata(path).map_err(io_error)?;
        let mut file = require_file(&metadata).and_then(|()| File::open(path)).map_err(io_error)?;
        let header = Header::read(&file)?;
        let Header { shape, dtype: Dtype { layout, .. }, data_offset, .. } = &header;
        let needed = shape.iter().product::<usize>() as u128 * layout.bytes as u128;
        let present = metadata.len().saturating_sub(*data_offset as u64);
        if needed > present.into() {
            return Err(malformed(format_args!(
                "it is truncated: shape {shape:?} of {layout} needs {needed} bytes of data, but it has {present}"
            )));
        }
        file.seek(SeekFrom::Start(*data_offset as u64)).map_err(io_error)?;
        Ok(Self { file, header })
    }

    pub(super) fn dtype(&self) -> Dtype {
        self.header.dtype
    }

    /// The elements in row-major order, cast to `T`.
    pub(super) fn load<T: Scalar>(self, dev: &Device) -> Result<Array<T>> {
        let layout = self.dtype().layout;
        match layout.scalar() {
            // Any byte but 0 is true in a file, while a Rust `bool` must be 0 or 1.
            Some(Type::Bool) => {
                let bytes = self.upload::<u8>(dev)?;
                self.in_row_major_order(&bytes).cast::<bool>().cast().eval()
            }
            Some(Type::I8) => self.load_from::<i8, T>(dev),
            Some(Type::I16) => self.load_from::<i16, T>(dev),
            Some(Type::I32) => self.load_from::<i32, T>(dev),
            Some(Type::I64) => self.load_from::<i64, T>(dev),
            Some(Type::U8) => self.load_from::<u8, T>(dev),
            Some(Type::U16) => self.load_from::<u16, T>(dev),
            Some(Type::U32) => self.load_from::<u32, T>(dev),
            Some(Type::U64) => self.load_from::<u64, T>(dev),
            Some(Type::F16) => self.load_from::<f16, T>(dev),
            Some(Type::F32) => self.load_from::<f32, T>(dev),
            Some(Type::F64) => self.load_from::<f64, T>(dev),
            _ if layout == Complex::<f32>::LAYOUT => self.load_from::<Complex<f32>, T>(dev),
            _ => self.load_from::<Complex<f64>, T>(dev),
        }
    }

    /// `S` is the file's type.
    fn load_from<S: Number, T: Scalar>(&self, dev: &Device) -> Result<Array<T>> {
        // An array that needs neither a cast nor a transpose is not copied on the device.
        if S::LAYOUT == T::LAYOUT && !self.header.is_column_major {
            return self.upload(dev);
        }
        self.in_row_major_order(&self.upload::<S>(dev)?).cast().eval()
    }

    fn in_row_major_order<'a, S: Scalar>(&self, stored: &'a Array<S>) -> View<'a, S> {
        if self.header.is_column_major { stored.t() } else { stored.view() }
    }

    /// The elements as they lie in the file: the axes of a column-major one are reversed.
    fn upload<S: Scalar>(&self, dev: &Device) -> Result<Array<S>> {
        assert!(S::LAYOUT != bool::LAYOUT, "booleans are uploaded as bytes");
        let (len, mut elements) = (self.header.shape.iter().product(), Vec::<S>::new());
        elements.try_reserve_exact(len).map_err(|_| {
            let message = format!("the host has too little memory for {len} elements of {}", S::LAYOUT);
            Error::new(ErrorKind::OutOfMemory, message)
        })?;
        // SAFETY: there is room for `len` elements, and any bits are valid for a scalar other than `bool`.
        let bytes = unsafe {
            elements.as_mut_ptr().write_bytes(0, len);
            elements.set_len(len);
            std::slice::from_raw_parts_mut(elements.as_mut_ptr().cast::<u8>(), len * size_of::<S>())
        };
        (&self.file).read_exact(bytes).map_err(io_error)?;
        if self.header.is_big_endian {
            bytes.chunks_exact_mut(self.dtype().word_bytes()).for_each(<[u8]>::reverse);
        }
        let mut shape = self.header.shape.clone();
        if self.header.is_column_major {
            shape.reverse();
        }
        Array::from_slice(dev, &*shape, &elements)
    }
}
