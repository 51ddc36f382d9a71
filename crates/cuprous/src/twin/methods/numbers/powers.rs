//! Powers, roots and logarithms of integers.

use std::iter::successors;

use cuprous_compiler::build::Builder;
use cuprous_compiler::ir::{Compare, Constant, Type, Value};
use cuprous_macros::foreign;

use super::integer::Integer;
use crate::twin::methods::scalars;

#[foreign]
pub trait PowerTwins: Integer {
    fn wrapping_pow(self, mut exponent: u32) -> Self {
        let (mut power, mut square) = (Self::ONE, self);
        while exponent != 0 {
            power = Self::select(exponent & 1 == 1, power * square, power);
            square = square * square;
            exponent = exponent >> 1;
        }
        power
    }
    fn pow(self, exponent: u32) -> Self {
        self.wrapping_pow(exponent)
    }

    fn overflowing_pow(self, mut exponent: u32) -> (Self, bool) {
        let (mut power, mut square, mut has_wrapped) = (Self::ONE, self, false);
        while exponent != 0 {
            let (product, wrapped) =
                power.overflowing_mul(Self::select(exponent & 1 == 1, square, Self::ONE));
            let (next, next_wrapped) = square.overflowing_mul(square);
            exponent = exponent >> 1;
            // The last square is not used.
            has_wrapped = has_wrapped | wrapped | (next_wrapped & (exponent != 0));
            (power, square) = (product, next);
        }
        (power, has_wrapped)
    }
    fn checked_pow(self, exponent: u32) -> Option<Self> {
        let (power, wrapped) = self.overflowing_pow(exponent);
        power.unless(wrapped)
    }
    fn saturating_pow(self, exponent: u32) -> Self {
        let (power, wrapped) = self.overflowing_pow(exponent);
        Self::select(wrapped, Self::limit((self < Self::ZERO) & (exponent & 1 == 1)), power)
    }

    fn isqrt(self) -> Self {
        assert!(self >= Self::ZERO, "attempt to take the square root of {}", self);
        let root = Self::cast_from(self.cast::<f64>().sqrt());
        // Beyond 53 bits, a number just below a square may round up to it.
        let (square, wrapped) = root.overflowing_mul(root);
        root - Self::cast_from(wrapped | (square > self))
    }

    fn ilog2(self) -> u32 {
        assert!(self > Self::ZERO, "attempt to take the logarithm of {}", self);
        Self::WIDTH - 1 - self.leading_zeros()
    }
    fn checked_ilog2(self) -> Option<u32> {
        if self > Self::ZERO { Some(self.ilog2()) } else { None }
    }
    fn checked_ilog10(self) -> Option<u32> {
        if self > Self::ZERO { Some(self.ilog10()) } else { None }
    }
    fn ilog(mut self, base: Self) -> u32 {
        assert!(
            self > Self::ZERO && base > Self::ONE,
            "attempt to take the logarithm of {} to base {}",
            self,
            base
        );
        let mut count = 0;
        while self >= base {
            (self, count) = (self / base, count + 1);
        }
        count
    }
    #[intrinsic(|t, args| scalars(t, args).map(|[a]| ilog10(&mut t.b, a).into()))]
    fn ilog10(self) -> u32;
}

impl<T: Integer> PowerTwins for T {}

/// Counts the powers of ten that `value` reaches, which needs no division.
fn ilog10(b: &mut Builder, value: Value) -> Value {
    let ty = b.ty(value);
    let zero = b.whole(ty, 0);
    let is_positive = b.compare(Compare::Lt, zero, value);
    b.check(is_positive, &["attempt to take the logarithm of ", ""], &[value]);
    let highest = Constant::highest(ty).bits();
    let mut count = b.constant(0u32);
    for power in successors(Some(10u64), |power| power.checked_mul(10)).take_while(|&power| power <= highest)
    {
        let power = b.constant(Constant::from_bits(ty, power));
        let reached = b.compare(Compare::Le, power, value);
        let reached = b.convert(Type::U32, reached);
        count = b.add(count, reached);
    }
    count
}
