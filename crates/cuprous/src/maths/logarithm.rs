//! Logarithms: `ln(2^e (1 + f)) = e ln 2 + f + rest`, with `1 + f` near 1.

use std::f64::consts::FRAC_1_SQRT_2;

use cuprous_macros::library;

use super::coefficients::{LN_F32, LN_F64, LN_PAIR};
use super::real::{Real, SIGN, inverse, scaled};
use super::support::{fitted, log2_estimate, polynomial, select};

/// Where `1 + f` starts for a positive argument of `split_1p`. From √½, `f` would not always be exact.
const LEAST_1P: f64 = 0.7505;

/// Where the logarithm is infinite or undefined, so is `e`.
#[library]
pub(super) trait Logarithm: Real {
    /// `e` and `f`, with `1 + f` between about √½ and √2.
    fn split(self) -> (Self, Self);
    /// `e` and `f` of `1 + self`. Callers often know the sign.
    fn split_1p(self, is_negative: bool) -> (Self, Self);
    /// `ln(1 + self) - self + addend`.
    fn rest(self, addend: Self) -> Self;
}

#[library]
impl Logarithm for f32 {
    fn split(self) -> (f32, f32) {
        let is_tiny = self < f32::MIN_POSITIVE;
        let normal = select(is_tiny, self * const { (1u32 << 23) as f32 }, self);
        let rounded = log2_estimate(normal) + f32::ROUNDER;
        let e = rounded - select(is_tiny, const { f32::ROUNDER + 23.0 }, f32::ROUNDER);
        (e, scaled(normal, rounded.whole().wrapping_neg()) - 1.0)
    }

    fn split_1p(self, is_negative: bool) -> (f32, f32) {
        let shift = select(is_negative, 1.0, const { (FRAC_1_SQRT_2 / LEAST_1P) as f32 });
        let rounded = log2_estimate(self.mul_add(shift, shift)) + f32::ROUNDER;
        (rounded - f32::ROUNDER, fraction_1p(self, rounded.whole()))
    }

    fn rest(self, addend: f32) -> f32 {
        (polynomial(self, LN_F32) * self).mul_add(self, addend)
    }
}

#[library]
impl Logarithm for f64 {
    fn split(self) -> (f64, f64) {
        let (mut normal, mut offset) = (self, 0.0);
        if !is_positive_normal(self) {
            let is_tiny = (self > 0.0) & (self < 1.0);
            normal = select(is_tiny, self * const { (1u64 << 52) as f64 }, 1.0);
            offset = select(is_tiny, -52.0, ln_of_extreme(self));
        }
        let e = exponent_from(normal, FRAC_1_SQRT_2);
        (e as f64 + offset, scaled(normal, -e) - 1.0)
    }

    fn split_1p(self, is_negative: bool) -> (f64, f64) {
        let sum = self + 1.0;
        let e = exponent_from(sum, select(is_negative, FRAC_1_SQRT_2, LEAST_1P));
        let mut parts = (e as f64, fraction_1p(self, e));
        if !is_positive_normal(sum) {
            parts = (ln_of_extreme(sum), 0.0);
        }
        parts
    }

    /// With `s = f / (2 + f)`, `2s = f - f²/2 + s f²/2`. So the error of `s` reaches only the smallest terms.
    fn rest(self, addend: f64) -> f64 {
        let (s, half) = (self * inverse(self + 2.0), 0.5 * self);
        let cubic = s.mul_add(half.mul_add(self, s * s * polynomial(s * s, LN_F64)), addend);
        half.mul_add(-self, cubic)
    }
}

#[library]
fn is_positive_normal(x: f64) -> bool {
    x.top().wrapping_sub(0x0010_0000) < 0x7fe0_0000
}

/// The logarithm of what is no positive finite number.
#[library]
fn ln_of_extreme(x: f64) -> f64 {
    select(x == 0.0, f64::NEG_INFINITY, select(x > 0.0, x, f64::NAN))
}

/// The power of two that brings `x` between `least` and its double.
#[library]
fn exponent_from(x: f64, least: f64) -> i32 {
    x.top().wrapping_sub(least.top()) as i32 >> 20
}

/// `(1 + x) / 2^e - 1`. `2^-e` may be subnormal, so it is built four times as large.
#[library]
fn fraction_1p<T: Real>(x: T, e: i32) -> T {
    let down = e.wrapping_neg();
    scaled(x, down) + scaled(T::of(4.0), down).mul_add(T::of(0.25), -T::ONE)
}

/// The logarithm, less the exact product `e · LN_2_HIGH`.
#[library]
pub(super) fn ln_remainder<T: Logarithm>(e: T, f: T) -> T {
    f + f.rest(e * T::LN_2_LOW)
}

#[library]
pub(super) fn ln<T: Logarithm>(x: T) -> T {
    let (e, f) = x.split();
    e.mul_add(T::LN_2_HIGH, ln_remainder(e, f))
}

#[library]
pub(super) fn ln_1p<T: Logarithm>(x: T) -> T {
    let (e, f) = x.split_1p(x.top() >= SIGN);
    e.mul_add(T::LN_2_HIGH, ln_remainder(e, f)).copysign(x)
}

#[library]
pub(super) fn log2<T: Logarithm>(x: T) -> T {
    let (e, f) = x.split();
    e + f.mul_add(T::LOG2_E_HIGH, f.rest(f * (T::LOG2_E_LOW / T::LOG2_E_HIGH)) * T::LOG2_E_HIGH)
}

#[library]
pub(super) fn log10<T: Logarithm>(x: T) -> T {
    let (e, f) = x.split();
    let small = f.rest(f * (T::LOG10_E_LOW / T::LOG10_E_HIGH)).mul_add(T::LOG10_E_HIGH, e * T::LOG10_2_LOW);
    e.mul_add(T::LOG10_2_HIGH, f.mul_add(T::LOG10_E_HIGH, small))
}

#[library]
pub(super) fn log<T: Logarithm>(x: T, base: T) -> T {
    ln(x) / ln(base)
}

/// `ln x` as a sum, with about as many extra bits as an exponent has: what a power needs.
/// The second term is at most a hundredth of the first. The series is in `u = 2f / (2 + f)`.
#[library]
pub(super) fn ln_pair<T: Logarithm>(x: T) -> (T, T) {
    let (e, f) = x.split();
    let inverse = inverse(f.mul_add(T::HALF, T::ONE));
    let u = f * inverse;
    let u_error = (f * T::HALF).mul_add(-u, f - u) * inverse;
    let square = u * u;
    let (cube, higher) = (square * u, fitted(square, LN_PAIR));
    let linear = e.mul_add(T::LN_2_HIGH, u);
    let linear_error = e.mul_add(T::LN_2_LOW, e.mul_add(T::LN_2_HIGH, -linear) + u);
    let small = u_error.mul_add(square.mul_add(T::of(0.2578125), T::ONE), linear_error);
    if !T::IS_DOUBLE {
        let factor = square.mul_add(higher, T::TWELFTH_LOW);
        return (linear, cube.mul_add(T::TWELFTH_HIGH, cube.mul_add(factor, small)));
    }
    let cube_error = u.mul_add(u, -square).mul_add(u, square.mul_add(u, -cube));
    let factor = square.mul_add(higher, T::TWELFTH_HIGH);
    let factor_error = square.mul_add(higher, T::TWELFTH_HIGH - factor) + T::TWELFTH_LOW;
    let high = cube.mul_add(factor, linear);
    let small = cube.mul_add(factor_error, cube_error.mul_add(factor, small));
    (high, cube.mul_add(factor, linear - high) + small)
}
