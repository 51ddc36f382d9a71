//! What lets one function serve both `f32` and `f64`.

use cuprous_compiler::eval;
use cuprous_macros::library;

use super::coefficients::Constants;
use super::support::{maximum, minimum, recip_estimate, rsqrt_estimate, select};
use crate::Float;

pub(super) const SIGN: u32 = 1 << 31;

/// rustc is much quicker on the twin of a constant than on that of `T::of(..)`.
macro_rules! plain_numbers {
    ($($name:ident = $value:expr),*) => {
        pub(super) trait PlainNumbers { $(const $name: Self;)* }
        impl PlainNumbers for f32 { $(const $name: f32 = $value;)* }
        impl PlainNumbers for f64 { $(const $name: f64 = $value;)* }
    };
}

plain_numbers!(
    ZERO = 0.0,
    HALF = 0.5,
    ONE = 1.0,
    TWO = 2.0,
    INFINITE = Self::INFINITY,
    UNDEFINED = Self::NAN
);

#[library]
pub(super) trait Real: Float + eval::Scalar + Constants + PlainNumbers {
    const IS_DOUBLE: bool;
    /// Adding this rounds to a whole number, which is then in the low bits.
    const ROUNDER: Self;
    const LEAST_NORMAL: Self;
    /// Where the exponent starts in the top word.
    const EXPONENT_SHIFT: u32;

    /// The 32 bits that hold the sign and the exponent. A GPU has no wider integer arithmetic.
    fn top(self) -> u32;
    fn with_top(self, top: u32) -> Self;
    /// The whole number in a sum with `ROUNDER`. Of an `f32`'s, only the low 22 bits are right.
    fn whole(self) -> i32;
}

#[library]
impl Real for f32 {
    const IS_DOUBLE: bool = false;
    const ROUNDER: f32 = 1.5 * (1u32 << 23) as f32;
    const LEAST_NORMAL: f32 = f32::MIN_POSITIVE;
    const EXPONENT_SHIFT: u32 = 23;

    fn top(self) -> u32 {
        self.to_bits()
    }
    fn with_top(self, top: u32) -> f32 {
        f32::from_bits(top)
    }
    fn whole(self) -> i32 {
        self.to_bits() as i32
    }
}

#[library]
impl Real for f64 {
    const IS_DOUBLE: bool = true;
    const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
    const LEAST_NORMAL: f64 = f64::MIN_POSITIVE;
    const EXPONENT_SHIFT: u32 = 20;

    fn top(self) -> u32 {
        (self.to_bits() >> 32) as u32
    }
    fn with_top(self, top: u32) -> f64 {
        f64::from_bits(joined(top, self.to_bits() as u32))
    }
    fn whole(self) -> i32 {
        self.to_bits() as i32
    }
}

#[library]
pub(crate) fn joined(high: u32, low: u32) -> u64 {
    (high as u64) << 32 | low as u64
}

/// One number for `f32`, and another for `f64`.
#[library]
pub(super) fn by_width<T: Real>(single: f64, double: f64) -> T {
    T::of(select(T::IS_DOUBLE, double, single))
}

/// `x · 2^n`, where both are normal numbers.
#[library]
pub(super) fn scaled<T: Real>(x: T, n: i32) -> T {
    x.with_top(x.top().wrapping_add((n as u32) << T::EXPONENT_SHIFT))
}

/// `x · 2^n` for an `x` near 1, where the result may overflow or underflow.
#[library]
pub(super) fn scaled_far<T: Real>(x: T, n: i32) -> T {
    let n = n << 16 >> 16;
    scaled(x, n >> 1) * scaled(T::ONE, n.wrapping_sub(n >> 1))
}

/// `-x` if the top bit of `word` is set, else `x`.
#[library]
pub(super) fn flipped<T: Real>(x: T, word: u32) -> T {
    x.with_top(x.top() ^ (word & SIGN))
}

/// Whether `|x|` is below a `limit` that has no more digits than its top word. A NaN is not.
///
/// Top words order as `f32`s do, and a GPU has far more units for those.
#[library]
pub(super) fn is_within<T: Real>(x: T, limit: T) -> bool {
    f32::from_bits(x.top()).abs() < f32::from_bits(limit.top())
}

/// `|x|`, for what takes its bits apart next. Arithmetic has `abs` for free.
#[library]
pub(super) fn unsigned<T: Real>(x: T) -> T {
    select(T::IS_DOUBLE, x.with_top(x.top() & !SIGN), x.abs())
}

/// `x`, or about `limit` if that is less. A NaN stays.
#[library]
pub(super) fn at_most<T: Real>(x: T, limit: T) -> T {
    if T::IS_DOUBLE { x.with_top(select(x > limit, limit.top(), x.top())) } else { minimum(x, limit) }
}

/// `x`, or about `limit` if that is more. A NaN stays.
#[library]
pub(super) fn at_least<T: Real>(x: T, limit: T) -> T {
    if T::IS_DOUBLE { x.with_top(select(x < limit, limit.top(), x.top())) } else { maximum(x, limit) }
}

/// `1 / x` to 1 ULP, where both are normal numbers.
#[library]
pub(super) fn inverse<T: Real>(x: T) -> T {
    let estimate = recip_estimate(x);
    let error = estimate.mul_add(-x, T::ONE);
    select(T::IS_DOUBLE, estimate.mul_add(error.mul_add(error, error), estimate), estimate)
}

/// `a / b`, nearly always correctly rounded, where `b` and `1 / b` are normal numbers.
#[library]
pub(super) fn quotient<T: Real>(a: T, b: T) -> T {
    let inverse = inverse(b);
    let estimate = a * inverse;
    estimate.mul_add(-b, a).mul_add(inverse, estimate)
}

/// `√x` and `1 / (2√x)`, each to over half the digits, for a finite `x` well above the subnormals.
#[library]
pub(super) fn rough_root<T: Real>(x: T, may_be_zero: bool) -> (T, T) {
    let estimate = rsqrt_estimate(select(may_be_zero, x + T::LEAST_NORMAL, x));
    let (root, slope) = (x * estimate, estimate * T::HALF);
    let error = root.mul_add(-slope, T::HALF);
    if T::IS_DOUBLE { (root.mul_add(error, root), slope.mul_add(error, slope)) } else { (root, slope) }
}

/// `√x`, nearly always correctly rounded, for zero or an `x` that suits [`rough_root`].
#[library]
pub(super) fn root<T: Real>(x: T) -> T {
    let (root, slope) = rough_root(x, true);
    root.mul_add(-root, x).mul_add(slope, root)
}
