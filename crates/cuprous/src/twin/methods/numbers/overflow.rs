//! Sums, differences and products of integers, with each way to treat an overflow.

use cuprous_compiler::ir::{Binary, Unary};
use cuprous_macros::foreign;

use super::integer::Integer;
use crate::twin::methods::{binary, unary};

#[foreign]
pub trait OverflowTwins: Integer {
    #[intrinsic(|t, args| binary(t, args, Binary::Add))]
    fn wrapping_add(self, other: Self) -> Self;
    #[intrinsic(|t, args| binary(t, args, Binary::Sub))]
    fn wrapping_sub(self, other: Self) -> Self;
    #[intrinsic(|t, args| binary(t, args, Binary::Mul))]
    fn wrapping_mul(self, other: Self) -> Self;
    #[intrinsic(|t, args| unary(t, args, Unary::Neg))]
    fn wrapping_neg(self) -> Self;

    // A sum or difference has wrapped if it moved the wrong way.
    fn overflowing_add(self, other: Self) -> (Self, bool) {
        let sum = self + other;
        (sum, (sum < self) ^ (other < Self::ZERO))
    }
    fn overflowing_sub(self, other: Self) -> (Self, bool) {
        let difference = self - other;
        (difference, (difference > self) ^ (other < Self::ZERO))
    }
    fn overflowing_mul(self, other: Self) -> (Self, bool) {
        let (low, zero) = (self * other, Self::ZERO);
        // Read as unsigned, a negative factor is too large by 2^WIDTH.
        let excess = Self::select(self < zero, other, zero) + Self::select(other < zero, self, zero);
        (low, self.unsigned_mul_high(other) - excess != Self::select(low < zero, !zero, zero))
    }

    fn overflowing_neg(self) -> (Self, bool) {
        Self::ZERO.overflowing_sub(self)
    }

    fn checked_add(self, other: Self) -> Option<Self> {
        let (sum, wrapped) = self.overflowing_add(other);
        sum.unless(wrapped)
    }
    fn checked_sub(self, other: Self) -> Option<Self> {
        let (difference, wrapped) = self.overflowing_sub(other);
        difference.unless(wrapped)
    }
    fn checked_mul(self, other: Self) -> Option<Self> {
        let (product, wrapped) = self.overflowing_mul(other);
        product.unless(wrapped)
    }
    fn checked_neg(self) -> Option<Self> {
        Self::ZERO.checked_sub(self)
    }

    fn saturating_add(self, other: Self) -> Self {
        let (sum, wrapped) = self.overflowing_add(other);
        Self::select(wrapped, Self::limit(other < Self::ZERO), sum)
    }
    fn saturating_sub(self, other: Self) -> Self {
        let (difference, wrapped) = self.overflowing_sub(other);
        Self::select(wrapped, Self::limit(other >= Self::ZERO), difference)
    }
    fn saturating_mul(self, other: Self) -> Self {
        let (product, wrapped) = self.overflowing_mul(other);
        Self::select(wrapped, Self::limit((self ^ other) < Self::ZERO), product)
    }

    fn abs_diff(self, other: Self) -> Self::Unsigned {
        (self.max(other) - self.min(other)).cast()
    }
    fn midpoint(self, other: Self) -> Self {
        let differing = self ^ other;
        let floor = (self & other) + (differing >> 1);
        // std rounds towards zero.
        floor + (differing & Self::cast_from(floor < Self::ZERO))
    }
}

impl<T: Integer> OverflowTwins for T {}
