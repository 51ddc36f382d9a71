//! Counting and moving the bits of an integer.

use cuprous_compiler::build::Builder;
use cuprous_compiler::ir::{Binary, Unary, Value};
use cuprous_macros::foreign;

use super::integer::Integer;
use crate::twin::methods::{binary, scalars, unary};

#[foreign]
pub trait BitTwins: Integer {
    #[intrinsic(|t, args| unary(t, args, Unary::CountOnes))]
    fn count_ones(self) -> u32;
    #[intrinsic(|t, args| unary(t, args, Unary::LeadingZeros))]
    fn leading_zeros(self) -> u32;
    #[intrinsic(|t, args| unary(t, args, Unary::ReverseBits))]
    fn reverse_bits(self) -> Self;
    #[intrinsic(|t, args| binary(t, args, Binary::Shl))]
    fn wrapping_shl(self, count: u32) -> Self;
    #[intrinsic(|t, args| binary(t, args, Binary::Shr))]
    fn wrapping_shr(self, count: u32) -> Self;
    #[intrinsic(|t, args| scalars(t, args).map(|[a, n]| rotate(&mut t.b, a, n, [Binary::Shl, Binary::Shr]).into()))]
    fn rotate_left(self, count: u32) -> Self;
    #[intrinsic(|t, args| scalars(t, args).map(|[a, n]| rotate(&mut t.b, a, n, [Binary::Shr, Binary::Shl]).into()))]
    fn rotate_right(self, count: u32) -> Self;
    #[intrinsic(|t, args| scalars(t, args).map(|[a]| swap_bytes(&mut t.b, a).into()))]
    fn swap_bytes(self) -> Self;

    fn checked_shl(self, count: u32) -> Option<Self> {
        (self << count).unless(count >= Self::WIDTH)
    }
    fn checked_shr(self, count: u32) -> Option<Self> {
        (self >> count).unless(count >= Self::WIDTH)
    }
    fn unbounded_shl(self, count: u32) -> Self {
        Self::select(count < Self::WIDTH, self << count, Self::ZERO)
    }
    fn unbounded_shr(self, count: u32) -> Self {
        Self::select(count < Self::WIDTH, self >> count, self >> (Self::WIDTH - 1) >> 1)
    }

    fn to_le_bytes(self) -> Self::Bytes {
        let mut bytes = Self::NO_BYTES;
        for (n, byte) in Self::bytes_of(&mut bytes).iter_mut().enumerate() {
            *byte = (self >> (8 * n as u32)).cast();
        }
        bytes
    }
    fn to_be_bytes(self) -> Self::Bytes {
        self.swap_bytes().to_le_bytes()
    }
    fn from_be_bytes(mut bytes: Self::Bytes) -> Self {
        Self::bytes_of(&mut bytes)
            .iter()
            .fold(Self::ZERO, |high, &byte| (high << 4 << 4) | Self::cast_from(byte))
    }
    fn from_le_bytes(bytes: Self::Bytes) -> Self {
        Self::from_be_bytes(bytes).swap_bytes()
    }

    fn count_zeros(self) -> u32 {
        (!self).count_ones()
    }
    fn leading_ones(self) -> u32 {
        (!self).leading_zeros()
    }
    fn trailing_zeros(self) -> u32 {
        self.reverse_bits().leading_zeros()
    }
    fn trailing_ones(self) -> u32 {
        (!self).trailing_zeros()
    }
}

impl<T: Integer> BitTwins for T {}

/// A shift takes its count modulo the width, so the bits that fall off come back by the negated count.
fn rotate(b: &mut Builder, value: Value, count: Value, [forth, back]: [Binary; 2]) -> Value {
    let ty = b.ty(value);
    let (bits, rest) = (b.convert(ty.unsigned(), value), b.unary(Unary::Neg, count));
    let (kept, fallen) = (b.binary(forth, bits, count), b.binary(back, bits, rest));
    let rotated = b.or(kept, fallen);
    b.convert(ty, rotated)
}

/// Swaps neighbouring bytes, then neighbouring pairs of them, and so on.
fn swap_bytes(b: &mut Builder, value: Value) -> Value {
    let ty = b.ty(value);
    let mut bits = b.convert(ty.unsigned(), value);
    let steps = [(8, 0x00ff_00ff_00ff_00ff), (16, 0x0000_ffff_0000_ffff), (32, 0xffff_ffff)];
    for (distance, lower_halves) in steps.into_iter().filter(|&(distance, _)| distance < ty.bits()) {
        let (distance, mask) = (b.constant(distance), b.whole(ty.unsigned(), lower_halves));
        let (lower, upper) = (b.and(bits, mask), b.binary(Binary::Shr, bits, distance));
        let (raised, lowered) = (b.binary(Binary::Shl, lower, distance), b.and(upper, mask));
        bits = b.or(raised, lowered);
    }
    b.convert(ty, bits)
}
