//! Exponentials, logarithms and what follows from them. None branches, so a thread's elements overlap.

use std::f32::consts::LN_2;
use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

use cuprous_macros::library;

use super::coefficients::{EXP_F64, LN_2_F64, LN_F32, LN_F64, LOG2_E_F32, TANH_F32, TANH_F64};
use super::support::{exp2_estimate, polynomial, recip_estimate, select};
use crate::Float;

/// Adding this rounds to a whole number, which is then in the low bits.
const ROUNDER_F32: f32 = 1.5 * (1u32 << 23) as f32;
const ROUNDER_F64: f64 = 1.5 * (1u64 << 52) as f64;

/// Where `tanh` changes from its polynomial to the exponential.
const TANH_SWITCH: f64 = 0.625;

/// `2^n · 2^f`. Beyond the normal exponents `n` stays put, and `f` grows to overflow or underflow.
#[library]
#[expect(clippy::manual_clamp, reason = "`clamp` branches, to keep a NaN")]
pub(super) fn exp_f32(x: f32) -> f32 {
    let [high, low] = LOG2_E_F32;
    let rounded = x.max(-87.3).min(88.0).mul_add(high, ROUNDER_F32);
    let fraction = x.mul_add(low, x.mul_add(high, ROUNDER_F32 - rounded));
    exp2_estimate(fraction) * f32::from_bits(rounded.to_bits().wrapping_add(127) << 23)
}

#[library]
pub(super) fn exp_f64(x: f64) -> f64 {
    let [high, low] = LN_2_F64;
    let x = select(x.abs() > 746.0, 746f64.copysign(x), x);
    let rounded = x.mul_add(LOG2_E, ROUNDER_F64);
    let n = rounded - ROUNDER_F64;
    let r = n.mul_add(-low, n.mul_add(-high, x));
    let near_one = polynomial(r, EXP_F64).mul_add(r, 1.0).mul_add(r, 1.0);
    // Two factors, since `2^n` alone may be out of range.
    let n = rounded.to_bits() as i32;
    near_one * power_of_two(n >> 1) * power_of_two(n.wrapping_sub(n >> 1))
}

#[library]
fn power_of_two(n: i32) -> f64 {
    f64::from_bits((n.wrapping_add(1023) as u64) << 52)
}

/// `e · ln 2 + ln m`, with `m` between 2/3 and 4/3.
#[library]
pub(super) fn ln_f32(x: f32) -> f32 {
    let is_tiny = x < f32::MIN_POSITIVE;
    let bits = select(is_tiny, x * const { (1u32 << 23) as f32 }, x).to_bits();
    let exponent = bits.wrapping_sub(const { (2f32 / 3.0).to_bits() }) as i32 >> 23;
    let f = f32::from_bits(bits.wrapping_sub((exponent as u32) << 23)) - 1.0;
    let near_zero = (polynomial(f, LN_F32) * f).mul_add(f, f);
    logarithm_of(x, (exponent as f32 - select(is_tiny, 23.0, 0.0)).mul_add(LN_2, near_zero))
}

/// `e · ln 2 + ln m`, with `m` between √½ and √2, and `ln m` as a series in `(m - 1) / (m + 1)`.
#[library]
pub(super) fn ln_f64(x: f64) -> f64 {
    let [high, low] = LN_2_F64;
    let is_tiny = x < f64::MIN_POSITIVE;
    let bits = select(is_tiny, x * const { (1u64 << 52) as f64 }, x).to_bits();
    let exponent = bits.wrapping_sub(const { FRAC_1_SQRT_2.to_bits() }) as i64 >> 52;
    let f = f64::from_bits(bits.wrapping_sub((exponent as u64) << 52)) - 1.0;
    let e = (exponent as i32 - select(is_tiny, 52, 0)) as f64;
    let s = f / (2.0 + f);
    // `2s = f - s·f`, which leaves `f` exact and everything else small.
    let correction = s.mul_add(polynomial(s * s, LN_F64).mul_add(s * s, -f), e * low);
    logarithm_of(x, e.mul_add(high, f + correction))
}

/// `result`, unless `x` is no positive finite number.
#[library]
fn logarithm_of<T: Float>(x: T, result: T) -> T {
    let zero = T::of(0.0);
    let special = select(x == zero, T::of(f64::NEG_INFINITY), select(x > zero, x, T::of(f64::NAN)));
    select((x > zero) & (x < T::of(f64::INFINITY)), result, special)
}

#[library]
pub(super) fn tanh_f32(x: f32) -> f32 {
    let (size, square) = (x.abs(), x * x);
    let near_zero = (polynomial(square, TANH_F32) * square).mul_add(size, size);
    let near_one = recip_estimate(exp2_estimate(size * (2.0 * LOG2_E_F32[0])) + 1.0).mul_add(-2.0, 1.0);
    select(size < TANH_SWITCH as f32, near_zero, near_one).copysign(x)
}

#[library]
pub(super) fn tanh_f64(x: f64) -> f64 {
    let (size, square) = (x.abs(), x * x);
    let near_zero = (polynomial(square, TANH_F64) * square).mul_add(size, size);
    let near_one = 1.0 - 2.0 / (exp_f64(2.0 * size) + 1.0);
    select(size < TANH_SWITCH, near_zero, near_one).copysign(x)
}

/// Squares and multiplies, in the order that Rust's own `powi` does.
#[library]
pub(super) fn powi<T: Float>(x: T, n: i32) -> T {
    let (mut result, mut square, mut left) = (T::of(1.0), x, n.wrapping_abs() as u32);
    while left != 0 {
        result = select(left & 1 == 1, result * square, result);
        square *= square;
        left >>= 1;
    }
    if n < 0 { T::of(1.0) / result } else { result }
}
