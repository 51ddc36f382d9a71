//! The header of a `.npy` file: a Python dictionary with three keys, whose values are flat.

use std::io::Read;

use cuprous_compiler::build::Layout;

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
        let text = String::from_utf8_lossy(start.get(text_offset..data_offset).ok_or_else(truncated)?);
        let name = type_name(value(&text, "descr")?)?;
        let order = value(&text, "fortran_order")?;
        if !order.starts_with("True") && !order.starts_with("False") {
            return Err(damaged("its fortran_order is neither True nor False"));
        }
        Ok(Self {
            element: Dtype::named(name)?.layout,
            shape: shape(value(&text, "shape")?)?,
            is_big_endian: name.starts_with('>'),
            is_column_major: order.starts_with("True"),
            data_offset,
        })
    }
}

/// All that precedes the elements of a row-major array, in version 1.0.
pub(super) fn encode(dtype: Dtype, shape: &[usize]) -> Vec<u8> {
    let lens: String = shape.iter().map(|len| format!("{len}, ")).collect();
    let text = format!("{{'descr': '{}', 'fortran_order': False, 'shape': ({lens}), }}", dtype.native_name());
    // The elements start at a multiple of 64 bytes.
    let len = (10 + text.len() + 1).next_multiple_of(64) - 10;
    [NPY_MAGIC, &[1, 0], &(len as u16).to_le_bytes(), format!("{text:0$}\n", len - 1).as_bytes()].concat()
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

/// The text from the value of `key` on. As in Python, the last of a key wins.
fn value<'t>(text: &'t str, key: &str) -> Result<&'t str> {
    let after = |quote| text.rsplit_once(&format!("{quote}{key}{quote}"))?.1.trim_start().strip_prefix(':');
    let found = after('\'').or_else(|| after('"'));
    found.map(str::trim_start).ok_or_else(|| damaged(&format!("it has no {key}")))
}

fn type_name(value: &str) -> Result<&str> {
    if value.starts_with('[') {
        return Err(malformed("it holds a structured type: save each field as an array of its own"));
    }
    // Python 2 marked text with a `u`.
    let value = value.strip_prefix('u').unwrap_or(value);
    let name = value.strip_prefix(['\'', '"']).and_then(|rest| rest.split_once(&value[..1]));
    name.map(|(name, _)| name).ok_or_else(|| damaged("its descr is no string"))
}

fn shape(value: &str) -> Result<Lens> {
    let tuple = value.strip_prefix('(').and_then(|rest| rest.split_once(')'));
    let (tuple, _) = tuple.ok_or_else(|| damaged("it has no shape"))?;
    let lens = tuple.trim().split_terminator(',');
    // Python 2 wrote lengths as `3L`.
    let shape: Result<Lens, _> = lens.map(|len| len.trim().trim_end_matches('L').parse()).collect();
    let shape = shape.map_err(|_| damaged(&format!("({tuple:.80}) is not a shape")))?;
    element_count(&shape).map_err(malformed)?;
    Ok(shape)
}

fn truncated() -> Error {
    malformed("it is truncated: it ends inside its header")
}

fn damaged(cause: &str) -> Error {
    malformed(format_args!("its header is damaged: {cause}"))
}
