//! Exponentials: a whole power of two, times the exponential of a small remainder.

use cuprous_macros::library;

use super::coefficients::{Constants, EXP, EXP_M1, EXP2, EXP10};
use super::real::{Real, at_least, at_most, by_width, is_within, scaled, scaled_far};
use super::support::{exp2_estimate, fitted, polynomial, saturate, select};

/// `2^(x (high + low) + shift)`, as `2^n · 2^f` with `f` from 0 to 1, where the estimate is best.
/// Beyond the normal exponents `n` stays put, and `f` grows to overflow or underflow.
#[library]
pub(super) fn exp2_of_product(x: f32, high: f32, low: f32, shift: f32) -> f32 {
    const STEPS: f32 = 253.0;
    let share = saturate(x.mul_add(high / STEPS, (shift + 125.5) / STEPS));
    let biased = share.mul_add(STEPS, const { f32::ROUNDER + 1.0 });
    let fraction = x.mul_add(low, x.mul_add(high, (f32::ROUNDER + 127.0 + shift) - biased));
    exp2_estimate(fraction) * f32::from_bits(biased.to_bits() << 23)
}

#[library]
pub(super) fn exp_f32(x: f32) -> f32 {
    exp2_of_product(x, f32::LOG2_E_HIGH, f32::LOG2_E_LOW, 0.0)
}

#[library]
pub(super) fn exp10_f32(x: f32) -> f32 {
    exp2_of_product(x, f32::LOG2_10_HIGH, f32::LOG2_10_LOW, 0.0)
}

#[library]
pub(super) fn exp2_f32(x: f32) -> f32 {
    let is_tiny = x < -126.0;
    let estimate = exp2_estimate(select(is_tiny, x * 0.5, x));
    select(is_tiny, estimate * estimate, estimate)
}

/// The `n` that brings `x - n ln 2` nearest to zero, as a sum with `ROUNDER`.
#[library]
pub(super) fn doublings<T: Real>(x: T) -> T {
    x.mul_add(T::LOG2_E_HIGH, T::ROUNDER)
}

/// `x - n ln 2`.
#[library]
pub(super) fn remainder<T: Real>(x: T, doublings: T) -> T {
    let n = doublings - T::ROUNDER;
    n.mul_add(-T::LN_2_LOW, n.mul_add(-T::LN_2_HIGH, x))
}

/// `(exp(r) - 1) / r` for a remainder.
#[library]
pub(super) fn exp_slope<T: Real>(r: T) -> T {
    fitted(r, EXP).mul_add(r, T::ONE)
}

/// `exp(r) - 1`, where that is at most ½.
#[library]
pub(super) fn exp_m1_near_zero<T: Real>(r: T) -> T {
    (r * fitted(r, EXP_M1)).mul_add(r, r)
}

/// `exp(high + low)`, as a number near 1 and a power of two. `low` is at most about 1.
#[library]
pub(super) fn exp_of_sum<T: Real>(high: T, low: T) -> (T, i32) {
    let doublings = doublings(high + low);
    let n = doublings - T::ROUNDER;
    let r = n.mul_add(-T::LN_2_HIGH, high) + n.mul_add(-T::LN_2_LOW, low);
    (exp_slope(r).mul_add(r, T::ONE), doublings.whole())
}

/// `near_one · 2^n`, the exponential of `x`, which is a normal number while `|x|` is below `limit`.
#[library]
fn assembled(mut near_one: f64, mut n: i32, x: f64, limit: f64) -> f64 {
    if !is_within(x, limit) {
        let extreme = select(x < 0.0, 0.0, x + f64::INFINITY);
        near_one = select(x.abs() < 1.5 * limit, scaled_far(near_one, n), extreme);
        n = 0;
    }
    // After the branch, this can work in place.
    scaled(near_one, n)
}

#[library]
pub(super) fn exp_f64(x: f64) -> f64 {
    let doublings = doublings(x);
    let r = remainder(x, doublings);
    assembled(exp_slope(r).mul_add(r, 1.0), doublings.whole(), x, 704.0)
}

#[library]
pub(super) fn exp2_f64(x: f64) -> f64 {
    let doublings = x + f64::ROUNDER;
    let r = x - (doublings - f64::ROUNDER);
    assembled(polynomial(r, EXP2).mul_add(r, 1.0), doublings.whole(), x, 1020.0)
}

#[library]
pub(super) fn exp10_f64(x: f64) -> f64 {
    let doublings = x.mul_add(f64::LOG2_10_HIGH, f64::ROUNDER);
    let n = doublings - f64::ROUNDER;
    let r = n.mul_add(-f64::LOG10_2_LOW, n.mul_add(-f64::LOG10_2_HIGH, x));
    assembled(polynomial(r, EXP10).mul_add(r, 1.0), doublings.whole(), x, 306.0)
}

/// `2^n (exp(r) - 1) + (2^n - 1)`, computed at half its size, since `2^n` alone may overflow.
#[library]
pub(super) fn exp_m1<T: Real>(x: T) -> T {
    let within = at_least(at_most(x, by_width(89.0, 710.0)), T::of(-40.0));
    // A result below ½ would lose digits to the sum.
    let is_small = is_within(x, T::of(0.40625));
    let doublings = select(is_small, T::ROUNDER, doublings(within));
    let small = exp_m1_near_zero(remainder(within, doublings));
    let power = scaled(T::HALF, doublings.whole());
    let half = small.mul_add(power, power - T::HALF);
    select(is_small, small, half + half).copysign(x)
}
