//! Methods that only signed integers have.

use cuprous_compiler::ir::Unary;
use cuprous_macros::foreign;

use super::integer::Integer;
use crate::twin::methods::unary;

#[foreign]
pub trait SignedTwins: Integer {
    #[intrinsic(|t, args| unary(t, args, Unary::Abs))]
    fn abs(self) -> Self;
    #[intrinsic(|t, args| unary(t, args, Unary::Abs))]
    fn wrapping_abs(self) -> Self;

    fn checked_abs(self) -> Option<Self> {
        self.wrapping_abs().unless(self == Self::LOWEST)
    }
    fn saturating_abs(self) -> Self {
        self.max(self.saturating_neg())
    }
    fn saturating_neg(self) -> Self {
        Self::ZERO.saturating_sub(self)
    }
    fn unsigned_abs(self) -> Self::Unsigned {
        self.wrapping_abs().cast()
    }
    fn cast_unsigned(self) -> Self::Unsigned {
        self.cast()
    }
    fn signum(self) -> Self {
        self.min(Self::ONE).max(!Self::ZERO)
    }
    fn is_positive(self) -> bool {
        self > Self::ZERO
    }
    fn is_negative(self) -> bool {
        self < Self::ZERO
    }

    fn wrapping_add_unsigned(self, other: Self::Unsigned) -> Self {
        self + Self::cast_from(other)
    }
    fn overflowing_add_unsigned(self, other: Self::Unsigned) -> (Self, bool) {
        let sum = self.wrapping_add_unsigned(other);
        (sum, sum < self)
    }
    fn checked_add_unsigned(self, other: Self::Unsigned) -> Option<Self> {
        let sum = self.wrapping_add_unsigned(other);
        sum.unless(sum < self)
    }
    fn saturating_add_unsigned(self, other: Self::Unsigned) -> Self {
        let sum = self.wrapping_add_unsigned(other);
        Self::select(sum < self, Self::HIGHEST, sum)
    }

    fn wrapping_sub_unsigned(self, other: Self::Unsigned) -> Self {
        self - Self::cast_from(other)
    }
    fn overflowing_sub_unsigned(self, other: Self::Unsigned) -> (Self, bool) {
        let difference = self.wrapping_sub_unsigned(other);
        (difference, difference > self)
    }
    fn checked_sub_unsigned(self, other: Self::Unsigned) -> Option<Self> {
        let difference = self.wrapping_sub_unsigned(other);
        difference.unless(difference > self)
    }
    fn saturating_sub_unsigned(self, other: Self::Unsigned) -> Self {
        let difference = self.wrapping_sub_unsigned(other);
        Self::select(difference > self, Self::LOWEST, difference)
    }
}

impl SignedTwins for i8 {}
impl SignedTwins for i16 {}
impl SignedTwins for i32 {}
impl SignedTwins for i64 {}
impl SignedTwins for isize {}
