//! Powers and roots.

use std::ops::Mul;

use cuprous_macros::library;

use super::exponential::exp_of_sum;
use super::logarithm::{Logarithm, ln_pair};
use super::real::{Real, by_width, flipped, root, scaled, scaled_far};
use super::support::{exp2_estimate, log2_estimate, rsqrt_estimate, select};
use crate::Float;

#[library]
pub(super) fn rsqrt_f32(x: f32) -> f32 {
    let is_tiny = x.abs() < f32::MIN_POSITIVE;
    let estimate = rsqrt_estimate(select(is_tiny, x * const { (1u32 << 24) as f32 }, x));
    select(is_tiny, estimate * 4096.0, estimate)
}

#[library]
pub(super) fn rsqrt_f64(x: f64) -> f64 {
    let is_positive_and_normal = x.top().wrapping_sub(1 << 20) < 0x7fe << 20;
    if is_positive_and_normal {
        return normal_rsqrt(x);
    }
    let larger = x * const { (1u64 << 54) as f64 };
    let is_subnormal = (x > 0.0) & (x < 1.0);
    select(is_subnormal, normal_rsqrt(larger) * const { (1u32 << 27) as f64 }, rsqrt_estimate(larger))
}

/// One cubic step triples the estimate's digits.
#[library]
fn normal_rsqrt(x: f64) -> f64 {
    let estimate = rsqrt_estimate(x);
    let error = (x * estimate).mul_add(-estimate, 1.0);
    (estimate * error).mul_add(error.mul_add(0.375, 0.5), estimate)
}

/// Squares and multiplies, in the order that Rust's own `powi` does.
#[library]
pub(super) fn repeated_product<T: Copy + Mul<Output = T>>(one: T, x: T, count: u32) -> T {
    let (mut result, mut square, mut left) = (one, x, count);
    while left != 0 {
        if left & 1 == 1 {
            result = result * square;
        }
        square = square * square;
        left >>= 1;
    }
    result
}

#[library]
pub(super) fn powi<T: Float>(x: T, n: i32) -> T {
    let power = repeated_product(T::of(1.0), x, n.unsigned_abs());
    if n < 0 { T::of(1.0) / power } else { power }
}

#[library]
pub(super) fn powf<T: Logarithm>(x: T, y: T) -> T {
    let size = x.abs();
    let (high, low) = ln_pair(size);
    let product = y * high;
    let (near_one, n) = exp_of_sum(product, y.mul_add(low, y.mul_add(high, -product)));
    let mut result = scaled(near_one, n);
    if !((x > T::ZERO) & (product.abs() < by_width(84.0, 704.0))) {
        let extreme = select((size > T::ONE) == (y > T::ZERO), T::INFINITE, T::ZERO);
        let magnitude = select(product.abs() < by_width(128.0, 1024.0), scaled_far(near_one, n), extreme);
        result = with_the_rules_of_powers(select(size == T::ONE, size, magnitude), x, y);
    }
    result
}

/// `x^y` as C99 has it, given `|x|^y`.
#[library]
fn with_the_rules_of_powers<T: Real>(magnitude: T, x: T, y: T) -> T {
    let half = y * T::HALF;
    let is_whole = y.trunc() == y;
    let signed = flipped(magnitude, select(is_whole & (half.trunc() != half), x.top(), 0));
    let is_complex = (x < T::ZERO) & (x > -T::INFINITE) & !is_whole;
    let is_defined = (x.abs() + y.abs() >= T::ZERO) & !is_complex;
    select((x == T::ONE) | (y == T::ZERO), T::ONE, select(is_defined, signed, T::UNDEFINED))
}

/// `|x|^(-2/3)`, to about 17 bits.
#[library]
fn cbrt_slope(x: f32) -> f32 {
    exp2_estimate(log2_estimate(x.abs()) * const { -2.0 / 3.0 })
}

/// A step of Newton's method from `root` towards the cube root of `x`.
#[library]
fn nearer_cbrt<T: Real>(x: T, root: T, slope: T) -> T {
    (root * root).mul_add(-root, x).mul_add(slope * T::of(1.0 / 3.0), root)
}

#[library]
pub(super) fn cbrt_f32(x: f32) -> f32 {
    const UP: f32 = (1u32 << 20) as f32;
    let is_tiny = x.abs() < 1e-27;
    let normal = select(is_tiny, x * const { UP * UP * UP }, x);
    let slope = cbrt_slope(normal);
    let root = nearer_cbrt(normal, normal * slope, slope);
    // Zeros and infinities have made a NaN.
    select(root.is_nan(), x, select(is_tiny, root * const { 1.0 / UP }, root))
}

#[library]
pub(super) fn cbrt_f64(x: f64) -> f64 {
    let is_tiny = x.abs() < f64::MIN_POSITIVE;
    let normal = select(is_tiny, x * const { (1u64 << 54) as f64 }, x);
    let third = ((normal.top() >> 20 & 0x7ff) / 3) as i32 - 341;
    let reduced = scaled(normal, -3 * third);
    let slope = cbrt_slope(reduced as f32) as f64;
    let root = nearer_cbrt(reduced, nearer_cbrt(reduced, reduced * slope, slope), slope);
    select((x != 0.0) & x.is_finite(), scaled(root, third - select(is_tiny, 18, 0)), x)
}

#[library]
pub(super) fn hypot<T: Real>(x: T, y: T) -> T {
    let sum = x.mul_add(x, y * y);
    let mut result = root(sum);
    if !((sum > scaled(T::LEAST_NORMAL, 30)) & (sum < T::INFINITE)) {
        let n = select(T::IS_DOUBLE, 600, 102) * select(sum < T::ONE, 1, -1);
        let (a, b) = (x * scaled(T::ONE, n), y * scaled(T::ONE, n));
        let finite = root(a.mul_add(a, b * b)) * scaled(T::ONE, -n);
        result = select((x.abs() == T::INFINITE) | (y.abs() == T::INFINITE), T::INFINITE, finite);
    }
    result
}
