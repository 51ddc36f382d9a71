//! The element types that NumPy and cuprous share.

use cuprous_compiler::build::Layout;

use super::malformed;
use crate::element::Described;
use crate::{Complex, Result, f16};

#[derive(Clone, Copy)]
pub(crate) struct Dtype {
    /// NumPy's name, less the byte order.
    code: &'static str,
    pub(super) layout: &'static Layout,
}

const DTYPES: [Dtype; 14] = [
    Dtype { code: "b1", layout: bool::LAYOUT },
    Dtype { code: "i1", layout: i8::LAYOUT },
    Dtype { code: "i2", layout: i16::LAYOUT },
    Dtype { code: "i4", layout: i32::LAYOUT },
    Dtype { code: "i8", layout: i64::LAYOUT },
    Dtype { code: "u1", layout: u8::LAYOUT },
    Dtype { code: "u2", layout: u16::LAYOUT },
    Dtype { code: "u4", layout: u32::LAYOUT },
    Dtype { code: "u8", layout: u64::LAYOUT },
    Dtype { code: "f2", layout: f16::LAYOUT },
    Dtype { code: "f4", layout: f32::LAYOUT },
    Dtype { code: "f8", layout: f64::LAYOUT },
    Dtype { code: "c8", layout: Complex::<f32>::LAYOUT },
    Dtype { code: "c16", layout: Complex::<f64>::LAYOUT },
];

impl Dtype {
    pub(crate) fn of(layout: &Layout) -> Result<Self> {
        let found = DTYPES.into_iter().find(|dtype| dtype.layout == layout);
        found.ok_or_else(|| malformed(format_args!("NumPy has no {layout}: write `x.cast::<f32>()`")))
    }

    pub(super) fn named(name: &str) -> Result<Self> {
        let code = name.strip_prefix(['<', '>', '|', '=']).unwrap_or(name);
        DTYPES.into_iter().find(|dtype| dtype.code == code).ok_or_else(|| {
            let contents = match code.as_bytes() {
                [b'O', ..] => "pickled Python objects",
                [b'S' | b'a' | b'U', ..] => "strings",
                [b'M' | b'm', ..] => "dates or durations",
                b"f12" | b"f16" | b"c24" | b"c32" => "long doubles",
                [b'V', ..] => "raw bytes",
                _ => return malformed(format_args!("its header is damaged: {name:?} is no type as NumPy writes one, such as \"<f8\"")),
            };
            malformed(format_args!(
                "it holds {contents} ('{name}'): convert them with NumPy's `astype` to numbers of up to 64 bits"
            ))
        })
    }

    /// NumPy's name for the type as the host stores it.
    pub(super) fn native_name(self) -> String {
        format!("{}{}", if self.layout.bytes == 1 { '|' } else { '<' }, self.code)
    }
}
