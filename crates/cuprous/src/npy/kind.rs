//! Tells a file's format from its first bytes, so that the wrong reader can name the right one.

use super::malformed;
use crate::Result;

pub(super) const NPY_MAGIC: &[u8] = b"\x93NUMPY";

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Npy,
    Npz,
    #[cfg(feature = "safetensors")]
    Safetensors,
}

impl Kind {
    /// Enough to tell text from numbers.
    pub(super) const START_BYTES: u64 = 512;

    /// Passes a file that begins with `start` if it is of this kind, or was before it was cut.
    pub(super) fn require(self, start: &[u8]) -> Result<()> {
        let begins = |magic: &[u8]| start.iter().zip(magic).all(|(own, expected)| own == expected);
        let (name, fits) = match self {
            Self::Npy => (".npy", begins(NPY_MAGIC)),
            Self::Npz => (".npz", begins(b"PK\x03\x04") || begins(b"PK\x05\x06")),
            #[cfg(feature = "safetensors")]
            Self::Safetensors => ("safetensors", start.get(8) == Some(&b'{')),
        };
        let found = match start {
            [] => return Err(malformed("it is empty")),
            _ if fits => return Ok(()),
            _ if start.starts_with(NPY_MAGIC) => "a .npy file: use `npy::read`",
            [b'P', b'K', 3 | 5, ..] => "a zip archive: if it is .npz, use `npz::open`",
            [_, _, _, _, 0, 0, 0, 0, b'{', ..] => {
                "a safetensors file: use `safetensors::open`, with the Cargo feature of that name"
            }
            [0x1f, 0x8b, ..] => "compressed by gzip: unpack it first",
            [0x80, 2..=5, ..] => "a Python pickle: load it in Python, and save its arrays",
            _ if start.starts_with(b"version https://git-lfs") => "a Git LFS pointer: run `git lfs pull`",
            _ if start.contains(&0) => return Err(malformed(format_args!("it is not a {name} file"))),
            [b'<', ..] => "a web page: download the file itself",
            _ => "text: load CSV with `numpy.loadtxt`, and save the array",
        };
        Err(malformed(format_args!("it is not a {name} file, but {found}")))
    }
}
