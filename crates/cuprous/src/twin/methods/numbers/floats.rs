//! Methods of every float, halves included.

use cuprous_compiler::ir::{Binary, Unary};
use cuprous_macros::foreign;
use half::{bf16, f16};

use crate::element::Described;
use crate::maths::{Function, with_methods};
use crate::twin::methods::{binary, bitcast, convert, scalars, unary};
use crate::{Float, Number};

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

    fn round(self) -> Self {
        let away = Self::of(1.0).copysign(self) + self.trunc();
        if self.fract().abs() >= Self::of(0.5) { away } else { self.trunc() }
    }
    fn fract(self) -> Self {
        self - self.trunc()
    }
    fn signum(self) -> Self {
        if self.is_nan() { Self::of(f64::NAN) } else { Self::of(1.0).copysign(self) }
    }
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

macro_rules! maths_twins {
    ($($(#[$doc:meta])* $name:ident($($arg:ident)?) $function:ident;)*) => {
        #[foreign]
        pub trait MathsTwins: Float {
            #[intrinsic(|t, args| Function::Powi.call(t, args))]
            fn powi(self, n: i32) -> Self;
            #[intrinsic(|t, args| Function::SinCos.call(t, args))]
            fn sin_cos(self) -> (Self, Self);
            $(
                #[intrinsic(|t, args| Function::$function.call(t, args))]
                fn $name(self $(, $arg: Self)?) -> Self;
            )*
        }
    };
}

with_methods!(maths_twins! {});

impl<T: Float> MathsTwins for T {}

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
