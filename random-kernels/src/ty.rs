//! The number types, and their interesting values.

use std::fmt;

use cuprous_compiler::ir::{Constant, Type};
use fastrand::Rng;
use serde::{Deserialize, Serialize};

/// A number type of Rust.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names are Rust's")]
pub enum Ty {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    Usize,
    Isize,
    F32,
    F64,
}

use Ty::*;

/// The types of index arithmetic. Repeats are weights.
pub(crate) const INDICES: &[Ty] = &[Usize, Usize, Usize, Usize, U32, U32, I32, I32, I64];
pub(crate) const INTEGERS: &[Ty] =
    &[U8, I8, U16, I16, U32, U32, I32, I32, U64, I64, I64, Usize, Usize, Isize];
pub(crate) const NUMBERS: &[Ty] =
    &[U8, I8, U16, I16, U32, U32, I32, I32, U64, I64, Usize, Usize, Isize, F32, F32, F64];
/// What arrays hold.
pub(crate) const ELEMENTS: &[Ty] = &[U8, I8, U16, I16, U32, U32, I32, I32, U64, I64, F32, F32, F32, F64];

/// Trip counts around those at which unrolling changes.
pub(crate) const COUNTS: &[u64] = &[0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 8, 9, 12, 15, 16, 17, 31, 32, 33];

pub(crate) fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

impl Ty {
    /// The type in the IR.
    pub fn ir(self) -> Type {
        match self {
            U8 => Type::U8,
            I8 => Type::I8,
            U16 => Type::U16,
            I16 => Type::I16,
            U32 => Type::U32,
            I32 => Type::I32,
            U64 | Usize => Type::U64,
            I64 | Isize => Type::I64,
            F32 => Type::F32,
            F64 => Type::F64,
        }
    }

    /// The size.
    pub fn bytes(self) -> usize {
        self.ir().bytes() as usize
    }

    pub(crate) fn is_float(self) -> bool {
        self.ir().is_float()
    }

    pub(crate) fn is_signed(self) -> bool {
        self.ir().is_signed()
    }

    /// The integer of the same width and the other signedness.
    pub(crate) fn opposite(self) -> Self {
        let pairs = [(U8, I8), (U16, I16), (U32, I32), (U64, I64), (Usize, Isize)];
        let other = |(a, b)| (a == self).then_some(b).or((b == self).then_some(a));
        pairs.into_iter().find_map(other).unwrap_or(self)
    }

    /// A value near 0 or near a power of two at which some type wraps; for floats, also the special ones.
    pub(crate) fn edge(self, rng: &mut Rng) -> Constant {
        if self.is_float() {
            let specials = [0.0, 0.5, 2.5, 1e-40, 1e-310, 3e38, 1e308, f64::INFINITY, f64::NAN];
            let size = if rng.bool() { pick(rng, &specials) } else { U64.edge(rng).bits() as f64 };
            return Constant::from_f64(self.ir(), if rng.bool() { size } else { -size });
        }
        let power = match self.bytes() {
            // A product of two of these may or may not fit 32 bits.
            4.. if rng.u8(..5) == 0 => rng.u32(10..31),
            8 => pick(rng, &[16, 24, 30, 31, 31, 31, 32, 32, 32, 63, 63, 64, 64]),
            4 => pick(rng, &[15, 16, 24, 30, 31, 31, 31, 32, 32, 32]),
            bytes => 8 * bytes as u32 - rng.u32(0..2),
        };
        let reach = pick(rng, &[0, 1, 1, 3, 8, 40]);
        let near = 1u64.unbounded_shl(power).wrapping_add_signed(rng.i64(-reach..=reach.min(3)));
        Constant::from_bits(self.ir(), if rng.u8(..8) == 0 { near.wrapping_neg() } else { near })
    }

    /// An ordinary value, an edge or any value. No NaN is signalling.
    pub(crate) fn any(self, rng: &mut Rng) -> Constant {
        match rng.u8(..8) {
            0 | 1 => self.edge(rng),
            2 | 3 if self.is_float() => Constant::from_f64(self.ir(), (rng.f64() - 0.5) * 200.0),
            _ if self.is_float() => Constant::from_f64(self.ir(), f64::from(rng.i8(..)) / 8.0),
            2 | 3 => Constant::from_bits(self.ir(), rng.u64(..)),
            _ => Constant::whole(self.ir(), rng.i64(if self.is_signed() { -8 } else { 0 }..24)),
        }
    }

    /// `value` as Rust, safe to put beside any operator.
    pub(crate) fn literal(self, value: Constant) -> String {
        let text = match value.as_f64() {
            _ if !self.is_float() => format!("{}{self}", value.as_integer()),
            float if float.is_nan() => format!("{self}::NAN"),
            float if float.is_infinite() => format!("{}{self}::INFINITY", if float < 0.0 { "-" } else { "" }),
            float => format!("{float:?}{self}"),
        };
        if text.starts_with('-') { format!("({text})") } else { text }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
