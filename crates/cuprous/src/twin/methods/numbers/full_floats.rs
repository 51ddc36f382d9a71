//! Methods of `f32` and `f64` that [`Float`] does not have.

use std::ops::Rem;

use cuprous_macros::foreign;

use crate::Float;
use crate::twin::methods::scalars;

#[foreign]
pub trait FullFloat: Float + Rem<Output = Self> {
    const LEAST_NORMAL: Self;
    const DEGREES_PER_RADIAN: Self;
    const RADIANS_PER_DEGREE: Self;

    #[intrinsic(|t, args| scalars(t, args).map(|[flag, yes, no]| t.b.select(flag, yes, no).into()))]
    fn select(flag: bool, yes: Self, no: Self) -> Self;

    /// One, with the sign of `self`.
    fn unit(self) -> Self {
        Self::of(1.0).copysign(self)
    }
}

macro_rules! full_floats {
    ($($t:ident)*) => { $(
        impl FullFloat for $t {
            const LEAST_NORMAL: Self = Self::MIN_POSITIVE;
            const DEGREES_PER_RADIAN: Self = Self::to_degrees(1.0);
            const RADIANS_PER_DEGREE: Self = Self::to_radians(1.0);
        }
    )* };
}

full_floats!(f32 f64);

#[foreign]
pub trait FullFloatTwins: FullFloat {
    fn is_sign_positive(self) -> bool {
        !self.is_sign_negative()
    }
    fn is_sign_negative(self) -> bool {
        self.unit() < Self::of(0.0)
    }
    fn is_normal(self) -> bool {
        self.is_finite() & (self.abs() >= Self::LEAST_NORMAL)
    }
    fn is_subnormal(self) -> bool {
        (self != Self::of(0.0)) & (self.abs() < Self::LEAST_NORMAL)
    }

    fn div_euclid(self, divisor: Self) -> Self {
        let quotient = (self / divisor).trunc();
        Self::select(self % divisor < Self::of(0.0), quotient - divisor.unit(), quotient)
    }
    fn rem_euclid(self, divisor: Self) -> Self {
        let rest = self % divisor;
        Self::select(rest < Self::of(0.0), rest + divisor.abs(), rest)
    }

    fn to_degrees(self) -> Self {
        self * Self::DEGREES_PER_RADIAN
    }
    fn to_radians(self) -> Self {
        self * Self::RADIANS_PER_DEGREE
    }

    fn midpoint(self, other: Self) -> Self {
        let (sum, half) = (self + other, Self::of(0.5));
        // Halving first would round tiny numbers twice, so it is only for sums that overflow.
        Self::select(sum.is_finite(), sum * half, self * half + other * half)
    }
}

impl<T: FullFloat> FullFloatTwins for T {}
