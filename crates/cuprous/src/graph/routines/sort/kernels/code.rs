//! Scalars as unsigned *codes* of the same width, which are in the same order and keep every bit.
//!
//! Floats count up from minus infinity, so that the NaNs of both signs come last, and the two zeros differ only in
//! their lowest bit. It then takes one `min` to make all NaNs tie, and only the lowest digit has to mind zeros.

use cuprous_compiler::build::Builder;
use cuprous_compiler::ir::{Binary, Compare, Constant, Type, Value};

use super::arithmetic::Shorthands;

pub(crate) const DIGIT_BITS: usize = 8;

/// The values of a digit.
pub(crate) const BINS: usize = 1 << DIGIT_BITS;

/// The coding of that type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Code(pub(in super::super) Type);

impl Code {
    /// The type of codes, and of the scalar's own bits.
    pub(crate) fn ty(self) -> Type {
        self.0.unsigned()
    }

    pub(crate) fn digits(self) -> usize {
        self.0.bits() as usize / DIGIT_BITS
    }

    fn sign(self) -> usize {
        1 << (self.0.bits() - 1)
    }

    /// The bits of infinity, and the code of `-0.0`.
    fn infinity(self) -> usize {
        Constant::highest(self.0).bits() as usize
    }

    /// How many NaNs have each sign.
    fn nans(self) -> usize {
        self.sign() - 1 - self.infinity()
    }

    pub(super) fn encode(self, b: &mut Builder, bits: Value) -> Value {
        match self.0 {
            Type::Bool => b.with(Binary::Min, bits, 1),
            ty if ty.is_float() => {
                let ordered = self.flipped(b, bits, bits);
                b.with(Binary::Sub, ordered, self.nans())
            }
            ty if ty.is_signed() => b.with(Binary::Xor, bits, self.sign()),
            _ => bits,
        }
    }

    pub(super) fn decode(self, b: &mut Builder, code: Value) -> Value {
        match self.0 {
            ty if ty.is_float() => {
                let ordered = b.with(Binary::Add, code, self.nans());
                let signed = b.not(ordered);
                self.flipped(b, ordered, signed)
            }
            ty if ty.is_signed() => b.with(Binary::Xor, code, self.sign()),
            _ => code,
        }
    }

    /// `bits` with its top bit flipped, and the others too if that of `signed` is set.
    fn flipped(self, b: &mut Builder, bits: Value, signed: Value) -> Value {
        let signed_type = match self.0.bits() {
            16 => Type::I16,
            32 => Type::I32,
            _ => Type::I64,
        };
        let signed = b.convert(signed_type, signed);
        let spread = b.with(Binary::Shr, signed, self.0.bits() as usize - 1);
        let spread = b.convert(self.ty(), spread);
        let mask = b.with(Binary::Or, spread, self.sign());
        b.binary(Binary::Xor, bits, mask)
    }

    /// The *key* of `code`: a number of at least 32 bits that is the same for scalars that tie.
    pub(super) fn key(self, b: &mut Builder, code: Value) -> Value {
        let key = self.upper_key(b, code);
        if !self.0.is_float() {
            return key;
        }
        let (is_zero, other_zero) =
            (b.is(Compare::Eq, key, self.infinity() + 1), b.whole(b.ty(key), self.infinity() as i64));
        b.select(is_zero, other_zero, key)
    }

    /// The key, but for its lowest digit.
    pub(super) fn upper_key(self, b: &mut Builder, code: Value) -> Value {
        let code = if self.0.bits() < 32 { b.convert(Type::U32, code) } else { code };
        if self.0.is_float() { b.with(Binary::Min, code, 2 * self.infinity() + 2) } else { code }
    }
}

/// `value`, or its complement if `flip` is -1 and not 0.
pub(super) fn directed(b: &mut Builder, value: Value, flip: Value) -> Value {
    let flip = b.convert(b.ty(value), flip);
    b.binary(Binary::Xor, value, flip)
}

/// The digit of `key` that starts at the bit `shift`, as a `u32`.
pub(super) fn digit(b: &mut Builder, key: Value, shift: Value, flip: Value) -> Value {
    let shifted = b.binary(Binary::Shr, key, shift);
    let shifted = b.convert(Type::U32, shifted);
    let shifted = directed(b, shifted, flip);
    b.with(Binary::And, shifted, BINS - 1)
}
