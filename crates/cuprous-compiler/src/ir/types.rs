use std::fmt;

use half::{bf16, f16};

use super::named;
use crate::eval::Scalar;

named! {
    /// The type of a value.
    Type {
        Bool = "bool",
        I8 = "i8",
        I16 = "i16",
        I32 = "i32",
        I64 = "i64",
        U8 = "u8",
        U16 = "u16",
        U32 = "u32",
        U64 = "u64",
        /// Only stored and converted: arithmetic happens in `f32`.
        F16 = "f16",
        /// Only stored and converted: arithmetic happens in `f32`.
        BF16 = "bf16",
        F32 = "f32",
        F64 = "f64",
        /// An address in the device's memory.
        GlobalPtr = "global",
        /// An address in the block's shared memory.
        SharedPtr = "shared",
    }
}

named! {
    /// Where a pointer points.
    Space {
        Global = "global",
        Shared = "shared",
    }
}

impl Type {
    /// Size, and alignment, in bytes on the GPU.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::BF16 => 2,
            Self::I32 | Self::U32 | Self::F32 | Self::SharedPtr => 4,
            Self::I64 | Self::U64 | Self::F64 | Self::GlobalPtr => 8,
        }
    }

    /// Size in bits.
    pub const fn bits(self) -> u32 {
        self.bytes() * 8
    }

    /// Whether this is `i8` to `i64`.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether this is `u8` to `u64`.
    pub const fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    /// Whether this is a signed or unsigned integer.
    pub const fn is_integer(self) -> bool {
        self.is_signed() || self.is_unsigned()
    }

    /// Whether this is `f16` or `bf16`.
    pub const fn is_half(self) -> bool {
        matches!(self, Self::F16 | Self::BF16)
    }

    /// Whether this is a float of any width.
    pub const fn is_float(self) -> bool {
        self.is_half() || matches!(self, Self::F32 | Self::F64)
    }

    /// Whether memory can hold this type as it is.
    pub const fn is_number(self) -> bool {
        self.is_integer() || self.is_float()
    }

    /// Where this points, if it is a pointer.
    pub const fn space(self) -> Option<Space> {
        match self {
            Self::GlobalPtr => Some(Space::Global),
            Self::SharedPtr => Some(Space::Shared),
            _ => None,
        }
    }

    /// The unsigned integer of the same size.
    pub const fn unsigned(self) -> Self {
        match self.bytes() {
            1 => Self::U8,
            2 => Self::U16,
            4 => Self::U32,
            _ => Self::U64,
        }
    }
}

/// A value known at compile time. Equality compares bits, so it tells `0.0` from `-0.0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    ty: Type,
    bits: u64,
}

impl Constant {
    /// The constant made of the low bits of `bits`.
    pub const fn from_bits(ty: Type, bits: u64) -> Self {
        let mask = if matches!(ty, Type::Bool) { 1 } else { u64::MAX >> (64 - ty.bits()) };
        Self { ty, bits: bits & mask }
    }

    /// The nearest value of a float type.
    pub fn from_f64(ty: Type, value: f64) -> Self {
        match ty {
            Type::F16 => f16::from_f64(value).into(),
            Type::BF16 => bf16::from_f64(value).into(),
            Type::F32 => (value as f32).into(),
            _ => value.into(),
        }
    }

    /// A small whole number, in any numeric type.
    pub fn whole(ty: Type, value: i64) -> Self {
        if ty.is_float() { Self::from_f64(ty, value as f64) } else { Self::from_bits(ty, value as u64) }
    }

    /// The least value of `ty`: minus infinity for floats.
    pub fn lowest(ty: Type) -> Self {
        if ty.is_float() {
            return Self::from_f64(ty, f64::NEG_INFINITY);
        }
        Self::from_bits(ty, if ty.is_signed() { 1 << (ty.bits() - 1) } else { 0 })
    }

    /// The greatest value of `ty`: infinity for floats.
    pub fn highest(ty: Type) -> Self {
        if ty.is_float() {
            return Self::from_f64(ty, f64::INFINITY);
        }
        Self::from_bits(ty, !Self::lowest(ty).bits)
    }

    /// The type.
    pub const fn ty(self) -> Type {
        self.ty
    }

    /// The bits, extended with zeros.
    pub const fn bits(self) -> u64 {
        self.bits
    }

    /// The value of an integer or `bool`.
    pub const fn as_integer(self) -> i128 {
        let unused = 64 - self.ty.bits();
        if self.ty.is_signed() { ((self.bits << unused) as i64 >> unused) as i128 } else { self.bits as i128 }
    }

    /// The value of a float.
    pub fn as_f64(self) -> f64 {
        match self.ty {
            Type::F16 => f16::from_bits(self.bits as u16).into(),
            Type::BF16 => bf16::from_bits(self.bits as u16).into(),
            Type::F32 => f32::from_bits(self.bits as u32).into(),
            _ => f64::from_bits(self.bits),
        }
    }
}

impl<T: Scalar> From<T> for Constant {
    fn from(value: T) -> Self {
        Self::from_bits(T::TYPE, value.to_word())
    }
}

/// Prints what Rust's `{}` prints for the value.
impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.ty {
            Type::Bool => (self.bits != 0).fmt(f),
            Type::F64 => self.as_f64().fmt(f),
            ty if ty.is_float() => (self.as_f64() as f32).fmt(f),
            _ => self.as_integer().fmt(f),
        }
    }
}
