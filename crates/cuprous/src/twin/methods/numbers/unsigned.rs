//! Methods that only unsigned integers have.

use cuprous_macros::foreign;

use super::integer::Integer;

#[foreign]
pub trait UnsignedTwins: Integer {
    fn cast_signed(self) -> Self::Signed {
        self.cast()
    }

    fn div_ceil(self, other: Self) -> Self {
        self / other + Self::cast_from(self % other != Self::ZERO)
    }
    fn is_multiple_of(self, other: Self) -> bool {
        if other == Self::ZERO { self == Self::ZERO } else { self % other == Self::ZERO }
    }
    fn next_multiple_of(self, other: Self) -> Self {
        let rest = self % other;
        Self::select(rest == Self::ZERO, self, self - rest + other)
    }

    fn is_power_of_two(self) -> bool {
        self.count_ones() == 1
    }
    fn next_power_of_two(self) -> Self {
        // A power that does not fit wraps to zero.
        let all_below = Self::HIGHEST >> (self - Self::ONE).leading_zeros();
        Self::select(self > Self::ONE, all_below + Self::ONE, Self::ONE)
    }

    fn checked_next_power_of_two(self) -> Option<Self> {
        let power = self.next_power_of_two();
        power.unless(power == Self::ZERO)
    }

    fn wrapping_add_signed(self, other: Self::Signed) -> Self {
        self + Self::cast_from(other)
    }
    fn overflowing_add_signed(self, other: Self::Signed) -> (Self, bool) {
        let sum = self.wrapping_add_signed(other);
        (sum, (sum < self) ^ (other < Self::Signed::ZERO))
    }
    fn checked_add_signed(self, other: Self::Signed) -> Option<Self> {
        let (sum, wrapped) = self.overflowing_add_signed(other);
        sum.unless(wrapped)
    }
    fn saturating_add_signed(self, other: Self::Signed) -> Self {
        let (sum, wrapped) = self.overflowing_add_signed(other);
        Self::select(wrapped, Self::limit(other < Self::Signed::ZERO), sum)
    }
}

impl UnsignedTwins for u8 {}
impl UnsignedTwins for u16 {}
impl UnsignedTwins for u32 {}
impl UnsignedTwins for u64 {}
impl UnsignedTwins for usize {}
