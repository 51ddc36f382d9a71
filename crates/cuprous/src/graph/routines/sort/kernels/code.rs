//! Scalars as unsigned *codes* of the same width, which are in the same order and keep every bit.
//!
//! Floats count up from minus infinity, so that the NaNs of both signs come last, and the two zeros differ only in
//! their lowest bit. It then takes one `min` to make all NaNs tie, and only the lowest digit has to mind zeros.

use cuprous_compiler::ir::{Constant, Type, Unary};

use crate::graph::routines::emitter::{Int, Term};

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

    pub(super) fn encode<'e, 'b>(self, bits: Int<'e, 'b>) -> Int<'e, 'b> {
        match self.0 {
            Type::Bool => bits.min(1),
            ty if ty.is_float() => (bits ^ self.flips(bits)) - self.nans(),
            ty if ty.is_signed() => bits ^ self.sign(),
            _ => bits,
        }
    }

    pub(super) fn decode<'e, 'b>(self, code: Int<'e, 'b>) -> Int<'e, 'b> {
        match self.0 {
            ty if ty.is_float() => {
                let ordered = code + self.nans();
                ordered ^ self.flips(ordered.unary(Unary::Not))
            }
            ty if ty.is_signed() => code ^ self.sign(),
            _ => code,
        }
    }

    /// The top bit, and the others too if that of `bits` is set.
    fn flips<'e, 'b>(self, bits: Int<'e, 'b>) -> Int<'e, 'b> {
        let signed = bits.to(match self.0.bits() {
            16 => Type::I16,
            32 => Type::I32,
            _ => Type::I64,
        });
        (signed >> (self.0.bits() as usize - 1)).to(self.ty()) | self.sign()
    }

    /// The type of keys.
    pub(crate) fn key_ty(self) -> Type {
        if self.0.bits() < 32 { Type::U32 } else { self.ty() }
    }

    /// The *key* of `code`: a number of at least 32 bits that is the same for scalars that tie.
    pub(super) fn key<'e, 'b>(self, code: Int<'e, 'b>) -> Int<'e, 'b> {
        let key = self.upper_key(code);
        if self.0.is_float() { key.ne(self.infinity() + 1).select(key, self.infinity()) } else { key }
    }

    /// The key, but for its lowest digit.
    pub(super) fn upper_key<'e, 'b>(self, code: Int<'e, 'b>) -> Int<'e, 'b> {
        let key = code.to(self.key_ty());
        if self.0.is_float() { key.min(2 * self.infinity() + 2) } else { key }
    }
}

/// The digit of `key` that starts at the bit `shift`, as a `u32`.
pub(super) fn digit<'e, 'b>(key: Int<'e, 'b>, shift: impl Term, flip: Int<'e, 'b>) -> Int<'e, 'b> {
    ((key >> shift).to(Type::U32) ^ flip) & (BINS - 1)
}
