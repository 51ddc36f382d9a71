//! Reads a header. `npyz` parses it, but trusts its length, nesting and shape, so those are checked first.

use std::io::Read;

use cuprous_compiler::build::Layout;
use npyz::{DType, Endianness, NpyHeader, Order};

use super::kind::NPY_MAGIC;
use super::{Dtype, Kind, malformed, read_error};
use crate::array::{Lens, element_count};
use crate::{Error, Result};

/// NumPy's own limit.
const MAX_TEXT_BYTES: usize = 10_000;

pub(crate) struct Header {
    pub(crate) element: &'static Layout,
    pub(crate) shape: Lens,
    pub(crate) is_big_endian: bool,
    pub(crate) is_column_major: bool,
    /// Where the elements start in the file.
    pub(crate) data_offset: usize,
}

impl Header {
    /// It may read past the header's end.
    pub(crate) fn read(file: impl Read) -> Result<Self> {
        let mut start = Vec::new();
        file.take(12 + MAX_TEXT_BYTES as u64).read_to_end(&mut start).map_err(read_error)?;
        let (text_offset, text_bytes) = locate_text(&start)?;
        if text_bytes > MAX_TEXT_BYTES {
            return Err(malformed(format_args!(
                "its header claims {text_bytes} bytes, and no array of numbers needs over {MAX_TEXT_BYTES}"
            )));
        }
        let data_offset = text_offset + text_bytes;
        let text = start.get_mut(text_offset..data_offset).ok_or_else(truncated)?;
        // Python 2 wrote lengths as `3L`.
        text.iter_mut().filter(|byte| **byte == b'L').for_each(|byte| *byte = b' ');
        let shape = checked_shape(&String::from_utf8_lossy(text))?;

        // The parser's message for bad syntax is a drawing of several lines.
        let parsed = NpyHeader::from_reader(&*start).map_err(|cause| match cause.to_string() {
            cause if cause.contains('\n') => damaged("it is not a Python dictionary"),
            cause => damaged(&cause),
        })?;
        let DType::Plain(name) = parsed.dtype() else { return Err(structured()) };
        Ok(Self {
            element: Dtype::named(&name)?.layout,
            shape,
            is_big_endian: name.endianness() == Endianness::Big,
            is_column_major: parsed.order() == Order::Fortran,
            data_offset,
        })
    }
}

/// The offset and length of the header's text, from the first bytes of a file.
fn locate_text(start: &[u8]) -> Result<(usize, usize)> {
    Kind::Npy.require(start)?;
    match start.strip_prefix(NPY_MAGIC) {
        Some(&[1, 0, a, b, ..]) => Ok((10, u16::from_le_bytes([a, b]).into())),
        Some(&[2 | 3, 0, a, b, c, d, ..]) => Ok((12, u32::from_le_bytes([a, b, c, d]) as usize)),
        None | Some([] | [_] | [1..=3, 0, ..]) => Err(truncated()),
        Some([major, minor, ..]) => {
            Err(malformed(format_args!("it has format version {major}.{minor}, not 1.0, 2.0 or 3.0")))
        }
    }
}

/// The header's only tuple, if an array can have that shape.
fn checked_shape(text: &str) -> Result<Lens> {
    // The parser's time is exponential in the nesting. Only records need more than a dictionary and a tuple.
    if text.contains("[(") {
        return Err(structured());
    }
    if text.matches(['{', '(']).count() > 2 || text.contains("[[") || text.matches('[').count() > 1 {
        return Err(damaged("it has more brackets than an array of numbers needs"));
    }
    let tuple = text.split_once("shape").and_then(|(_, rest)| rest.split_once(':'));
    let tuple = tuple.filter(|_| text.matches("shape").count() == 1 && !text.contains('\\'));
    let tuple = tuple.and_then(|(_, value)| value.trim_start().strip_prefix('(')?.split_once(')'));
    let (tuple, _) = tuple.ok_or_else(|| damaged("it has no shape"))?;
    let lens = tuple.split(',').map(str::trim).filter(|len| !len.is_empty()).map(str::parse);
    let shape: Lens =
        lens.collect::<Result<_, _>>().map_err(|_| damaged(&format!("({tuple}) is not a shape")))?;
    element_count(&shape).map_err(malformed)?;
    Ok(shape)
}

fn truncated() -> Error {
    malformed("it is truncated: it ends inside its header")
}

fn damaged(cause: &str) -> Error {
    malformed(format_args!("its header is damaged: {cause}"))
}

fn structured() -> Error {
    malformed("it holds a structured type: save each field as an array of its own")
}
