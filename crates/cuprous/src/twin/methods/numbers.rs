//! Methods of integers, floats and complex numbers.

use cuprous_compiler::ir::{Binary, Unary};
use cuprous_macros::foreign;
use half::{bf16, f16};
use num_complex::Complex;

use super::{binary, bitcast, convert, scalars, unary};
use crate::element::Described;
use crate::maths::Function;
use crate::{Bitwise, Float, Number};

#[foreign]
pub trait FloatTwins: Float {
    #[intrinsic(|t, args| convert(t, args, Self::LAYOUT.scalar()))]
    fn of(value: f64) -> Self;
    #[intrinsic(|t, args| convert(t, args, f64::LAYOUT.scalar()))]
    fn to_f64(self) -> f64;
    #[intrinsic(|t, args| convert(t, args, Self::LAYOUT.scalar()))]
    fn from_f32(value: f32) -> Self;
    #[intrinsic(|t, args| convert(t, args, f32::LAYOUT.scalar()))]
    fn to_f32(self) -> f32;

    #[intrinsic(|t, args| unary(t, args, Unary::Abs))]
    fn abs(self) -> Self;
    #[intrinsic(|t, args| unary(t, args, Unary::Sqrt))]
    fn sqrt(self) -> Self;
    #[intrinsic(|t, args| unary(t, args, Unary::Floor))]
    fn floor(self) -> Self;
    #[intrinsic(|t, args| unary(t, args, Unary::Ceil))]
    fn ceil(self) -> Self;
    #[intrinsic(|t, args| unary(t, args, Unary::Trunc))]
    fn trunc(self) -> Self;
    #[intrinsic(|t, args| unary(t, args, Unary::RoundEven))]
    fn round_ties_even(self) -> Self;
    #[intrinsic(|t, args| binary(t, args, Binary::Min))]
    fn min(self, other: Self) -> Self;
    #[intrinsic(|t, args| binary(t, args, Binary::Max))]
    fn max(self, other: Self) -> Self;
    #[intrinsic(|t, args| binary(t, args, Binary::CopySign))]
    fn copysign(self, sign: Self) -> Self;
    #[intrinsic(|t, args| scalars(t, args).map(|[a, b, c]| t.b.mul_add(a, b, c).into()))]
    fn mul_add(self, a: Self, b: Self) -> Self;

    #[intrinsic(|t, args| Function::Exp.call(t, args))]
    fn exp(self) -> Self;
    #[intrinsic(|t, args| Function::Ln.call(t, args))]
    fn ln(self) -> Self;
    #[intrinsic(|t, args| Function::Tanh.call(t, args))]
    fn tanh(self) -> Self;
    #[intrinsic(|t, args| Function::Powi.call(t, args))]
    fn powi(self, n: i32) -> Self;

    fn recip(self) -> Self {
        Self::of(1.0) / self
    }
    fn clamp(self, min: Self, max: Self) -> Self {
        assert!(min <= max);
        if self < min {
            min
        } else if self > max {
            max
        } else {
            self
        }
    }
    fn is_nan(self) -> bool {
        self != self
    }
    fn is_finite(self) -> bool {
        self.abs() < Self::of(f64::INFINITY)
    }
    fn is_infinite(self) -> bool {
        self.abs() == Self::of(f64::INFINITY)
    }
}

impl<T: Float> FloatTwins for T {}

#[foreign]
pub trait FloatBitsTwins: Float {
    type Bits: Number;

    #[intrinsic(|t, args| bitcast(t, args, Self::Bits::LAYOUT.scalar()))]
    fn to_bits(self) -> Self::Bits;
    #[intrinsic(|t, args| bitcast(t, args, Self::LAYOUT.scalar()))]
    fn from_bits(bits: Self::Bits) -> Self;
}

macro_rules! float_bits {
    ($($float:ty: $bits:ty),*) => { $(impl FloatBitsTwins for $float { type Bits = $bits; })* };
}

float_bits!(f16: u16, bf16: u16, f32: u32, f64: u64);

#[foreign]
pub trait IntegerTwins: Number + Bitwise {
    #[intrinsic(|t, args| binary(t, args, Binary::Add))]
    fn wrapping_add(self, other: Self) -> Self;
    #[intrinsic(|t, args| binary(t, args, Binary::Sub))]
    fn wrapping_sub(self, other: Self) -> Self;
    #[intrinsic(|t, args| binary(t, args, Binary::Mul))]
    fn wrapping_mul(self, other: Self) -> Self;
    #[intrinsic(|t, args| unary(t, args, Unary::Neg))]
    fn wrapping_neg(self) -> Self;
    #[intrinsic(|t, args| unary(t, args, Unary::CountOnes))]
    fn count_ones(self) -> u32;
    #[intrinsic(|t, args| unary(t, args, Unary::LeadingZeros))]
    fn leading_zeros(self) -> u32;
    #[intrinsic(|t, args| unary(t, args, Unary::ReverseBits))]
    fn reverse_bits(self) -> Self;

    fn trailing_zeros(self) -> u32 {
        self.reverse_bits().leading_zeros()
    }
}

impl<T: Number + Bitwise> IntegerTwins for T {}

/// Every `Ord` type has these siblings, so that they win over a `&self` method just where `Ord`'s do.
#[foreign]
pub trait OrdTwins: Ord + Sized {
    #[intrinsic(|t, args| binary(t, args, Binary::Min))]
    fn min(self, other: Self) -> Self
    where
        Self: Bitwise;
    #[intrinsic(|t, args| binary(t, args, Binary::Max))]
    fn max(self, other: Self) -> Self
    where
        Self: Bitwise;

    fn clamp(self, min: Self, max: Self) -> Self
    where
        Self: Bitwise,
    {
        assert!(min <= max);
        self.max(min).min(max)
    }
}

impl<T: Ord> OrdTwins for T {}

#[foreign]
pub trait UnsignedTwins: Number + Bitwise + Ord + std::ops::Rem<Output = Self> {
    fn div_ceil(self, other: Self) -> Self {
        self / other + Self::from_bool(self % other != Self::from_bool(false))
    }
    fn is_multiple_of(self, other: Self) -> bool {
        let zero = Self::from_bool(false);
        if other == zero { self == zero } else { self % other == zero }
    }
    fn saturating_sub(self, other: Self) -> Self {
        self - self.min(other)
    }
    fn abs_diff(self, other: Self) -> Self {
        self.max(other) - self.min(other)
    }

    #[intrinsic(|t, args| convert(t, args, Self::LAYOUT.scalar()))]
    fn from_bool(flag: bool) -> Self;
}

macro_rules! unsigned {
    ($($t:ty)*) => { $(impl UnsignedTwins for $t {})* };
}

unsigned!(u8 u16 u32 u64 usize);

#[foreign]
pub trait SignedTwins: Number + Bitwise {
    #[intrinsic(|t, args| unary(t, args, Unary::Abs))]
    fn abs(self) -> Self;
    #[intrinsic(|t, args| unary(t, args, Unary::Abs))]
    fn wrapping_abs(self) -> Self;
}

impl<T: Number + Bitwise + std::ops::Neg> SignedTwins for T {}

#[foreign]
pub trait ComplexTwins<T: Float>: Sized {
    fn new(re: T, im: T) -> Complex<T> {
        Complex { re, im }
    }
}

impl<T: Float> ComplexTwins<T> for Complex<T> {}
