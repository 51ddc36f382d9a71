//! Hyperbolic functions and their inverses.

use cuprous_macros::library;

use super::coefficients::{COSH, Constants, SINH_F32, SINH_F64, TANH};
use super::exponential::{doublings, exp_slope, exp2_of_product, remainder};
use super::logarithm::Logarithm;
use super::real::{Real, at_most, by_width, inverse, is_within, rough_root, scaled, unsigned};
use super::support::{exp2_estimate, fitted, polynomial, recip_estimate, select};

/// `(e^|x| + sign · e^-|x|) / 2`.
#[library]
fn mean_of_exponentials_f32(x: f32, sign: f32) -> f32 {
    let half = exp2_of_product(x.abs(), f32::LOG2_E_HIGH, f32::LOG2_E_LOW, -1.0);
    recip_estimate(half).mul_add(0.25 * sign, half)
}

#[library]
pub(super) fn sinh_f32(x: f32) -> f32 {
    let near_zero = (polynomial(x * x, SINH_F32) * (x * x)).mul_add(x, x);
    select(x.abs() < 1.5, near_zero, mean_of_exponentials_f32(x, -1.0).copysign(x))
}

#[library]
pub(super) fn cosh_f32(x: f32) -> f32 {
    mean_of_exponentials_f32(x, 1.0)
}

/// `(e^|x| + sign · e^-|x|) / 2`, by the addition formulas on `n ln 2 + r`, which need no division.
#[library]
fn mean_of_exponentials_f64(x: f64, sign: f64) -> f64 {
    let size = at_most(unsigned(x), 711.0);
    let doublings = doublings(size);
    let r = remainder(size, doublings);
    // From here on `2^-n` no longer counts, so the rest of `n` can wait until nothing else may overflow.
    let n = doublings.whole().min(64);
    let (up, down) = (scaled(0.5, n), scaled(0.5 * sign, n.wrapping_neg()));
    let (own, other, square) = (up + down, up - down, r * r);
    let small = (other * r).mul_add(polynomial(square, SINH_F64), own * polynomial(square, COSH)) * square;
    (own + other.mul_add(r, small)) * scaled(1.0, doublings.whole().wrapping_sub(n))
}

#[library]
pub(super) fn sinh_f64(x: f64) -> f64 {
    mean_of_exponentials_f64(x, -1.0).copysign(x)
}

#[library]
pub(super) fn cosh_f64(x: f64) -> f64 {
    mean_of_exponentials_f64(x, 1.0)
}

/// Below 0.6 for `f32`, and 0.625 for `f64`.
#[library]
fn tanh_near_zero<T: Real>(x: T) -> T {
    (fitted(x * x, TANH) * (x * x)).mul_add(x, x)
}

#[library]
pub(super) fn tanh_f32(x: f32) -> f32 {
    let size = x.abs();
    let near_one = recip_estimate(exp2_estimate(size * (2.0 * f32::LOG2_E_HIGH)) + 1.0).mul_add(-2.0, 1.0);
    select(size < 0.6, tanh_near_zero(size), near_one).copysign(x)
}

#[library]
pub(super) fn tanh_f64(x: f64) -> f64 {
    let size = x.abs();
    let magnitude = if is_within(x, 0.625) {
        tanh_near_zero(size)
    } else {
        let twice = at_most(size + size, 40.0);
        let doublings = doublings(twice);
        let (r, power) = (remainder(twice, doublings), scaled(1.0, doublings.whole()));
        inverse(exp_slope(r).mul_add(r * power, power + 1.0)).mul_add(-2.0, 1.0)
    };
    magnitude.copysign(x)
}

/// `ln(1 + t + error) + extra · ln 2`. `f32` is within its bounds without the small terms.
#[library]
fn ln_1p_of_sum<T: Logarithm>(t: T, error: T, extra: T) -> T {
    let (e, f) = t.split_1p(false);
    let e = e + extra;
    if !T::IS_DOUBLE {
        return e.mul_add(T::of(std::f64::consts::LN_2), f.rest(f));
    }
    let addend = error.mul_add(recip_estimate(t + T::ONE), e * T::LN_2_LOW);
    e.mul_add(T::LN_2_HIGH, f + f.rest(addend))
}

/// `ln(1 + larger + smaller + least)`, or `ln 2x` where squaring `x` overflows.
#[library]
fn ln_of_root_sum<T: Logarithm>(x: T, larger: T, smaller: T, least: T) -> T {
    let (t, is_huge) = (larger + (smaller + least), x > by_width(1e18, 1e150));
    let error = larger - t + smaller + least;
    ln_1p_of_sum(select(is_huge, x, t), select(is_huge, T::ZERO, error), select(is_huge, T::ONE, T::ZERO))
}

/// `ln(x + √(x² + 1))`.
#[library]
pub(super) fn asinh<T: Logarithm>(x: T) -> T {
    let (root, slope) = rough_root(x.mul_add(x, T::ONE), false);
    let missing = x.mul_add(x, root.mul_add(-root, T::ONE));
    ln_of_root_sum(unsigned(x), x.abs(), root - T::ONE, missing * slope).copysign(x)
}

/// `ln(x + √(x² - 1))`.
#[library]
pub(super) fn acosh<T: Logarithm>(x: T) -> T {
    let above = select(x < T::ONE, T::UNDEFINED, x - T::ONE);
    let twice = above + above;
    let (root, slope) = rough_root(above.mul_add(above, twice), true);
    let missing = above.mul_add(above, root.mul_add(-root, twice));
    ln_of_root_sum(x, root, above, missing * slope)
}

/// `ln(1 + 2x / (1 - x)) / 2`.
#[library]
pub(super) fn atanh_f32(x: f32) -> f32 {
    let (size, twice) = (x.abs(), 2.0 * x.abs());
    let ratio = twice.mul_add(size * recip_estimate(1.0 - size), twice);
    ln_1p_of_sum(select(size > 1.0, f32::NAN, ratio), 0.0, -0.0) * 0.5f32.copysign(x)
}

#[library]
pub(super) fn atanh_f64(x: f64) -> f64 {
    let (size, twice) = (x.abs(), 2.0 * x.abs());
    let gap = 1.0 - size;
    let inverse = inverse(gap);
    let ratio = twice * inverse;
    let error = ratio.mul_add(size - (1.0 - gap), ratio.mul_add(-gap, twice)) * inverse;
    let extreme = select(size == 1.0, f64::INFINITY, f64::NAN);
    select(size < 1.0, ln_1p_of_sum(ratio, error, -0.0), extreme) * 0.5f64.copysign(x)
}
