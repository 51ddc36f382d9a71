//! Division of integers. Where std's methods panic, so do the `/` and `%` in these.

use cuprous_macros::foreign;

use super::integer::Integer;

#[foreign]
pub trait QuotientTwins: Integer {
    // `MIN / -1` wraps to just what `MIN / 1` gives.
    fn wrapping_div(self, divisor: Self) -> Self {
        self / Self::select(self.quotient_overflows(divisor), Self::ONE, divisor)
    }
    fn wrapping_rem(self, divisor: Self) -> Self {
        self % Self::select(self.quotient_overflows(divisor), Self::ONE, divisor)
    }

    fn checked_div(self, divisor: Self) -> Option<Self> {
        if (divisor == Self::ZERO) | self.quotient_overflows(divisor) { None } else { Some(self / divisor) }
    }
    fn checked_rem(self, divisor: Self) -> Option<Self> {
        if (divisor == Self::ZERO) | self.quotient_overflows(divisor) { None } else { Some(self % divisor) }
    }

    fn saturating_div(self, divisor: Self) -> Self {
        Self::select(self.quotient_overflows(divisor), Self::HIGHEST, self.wrapping_div(divisor))
    }
    fn checked_div_euclid(self, divisor: Self) -> Option<Self> {
        self.checked_div(divisor).map(|_| self.div_euclid(divisor))
    }
    fn checked_rem_euclid(self, divisor: Self) -> Option<Self> {
        self.checked_rem(divisor).map(|_| self.rem_euclid(divisor))
    }

    fn div_euclid(self, divisor: Self) -> Self {
        let quotient = self / divisor;
        let adjusted = Self::select(divisor < Self::ZERO, quotient + Self::ONE, quotient - Self::ONE);
        Self::select(self - quotient * divisor < Self::ZERO, adjusted, quotient)
    }
    fn rem_euclid(self, divisor: Self) -> Self {
        let rest = self % divisor;
        let adjusted = Self::select(divisor < Self::ZERO, rest - divisor, rest + divisor);
        Self::select(rest < Self::ZERO, adjusted, rest)
    }
}

impl<T: Integer> QuotientTwins for T {}
