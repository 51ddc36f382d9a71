//! Sines, cosines and tangents. A cosine comes from the sine of half the angle, so one polynomial serves
//! all threads, whichever quarter turn each is in.

use cuprous_macros::library;

use super::angle::{Angle, Reduced, reduced};
use super::coefficients::{SIN, SINPI, TAN};
use super::real::{Real, flipped, scaled};
use super::support::{fitted, recip_estimate, select};

/// Adding zero keeps the sign of a zero `x`.
#[library]
fn sin_near_zero<T: Real>(x: T) -> T {
    fitted(x * x, SIN).mul_add(x * x, T::ZERO).mul_add(x, x)
}

#[library]
fn cos_of_double<T: Real>(sine: T) -> T {
    select(T::IS_DOUBLE, scaled(sine, 1), sine + sine).mul_add(-sine, T::ONE)
}

/// What to take the sine of, for [`turned`].
#[library]
fn halved_if_odd<T: Real>(rest: T, quarters: u32) -> T {
    let is_odd = quarters & 1 == 1;
    if T::IS_DOUBLE { rest * select(is_odd, T::HALF, T::ONE) } else { select(is_odd, rest * T::HALF, rest) }
}

/// The sine of the whole angle.
#[library]
fn turned<T: Real>(sine: T, quarters: u32) -> T {
    flipped(select(quarters & 1 == 1, cos_of_double(sine), sine), quarters << 30)
}

#[library]
pub(super) fn sin<T: Angle>(x: T) -> T {
    let Reduced { quarters, rest, .. } = reduced(x);
    turned(sin_near_zero(halved_if_odd(rest, quarters)), quarters)
}

#[library]
pub(super) fn cos<T: Angle>(x: T) -> T {
    let Reduced { quarters, rest, .. } = reduced(x);
    let quarters = quarters.wrapping_add(1);
    turned(sin_near_zero(halved_if_odd(rest, quarters)), quarters)
}

#[library]
pub(super) fn sin_cos<T: Angle>(x: T) -> (T, T) {
    let Reduced { quarters, rest, .. } = reduced(x);
    let (sine, cosine) = (sin_near_zero(rest), cos_of_double(sin_near_zero(rest * T::HALF)));
    let (is_odd, signs) = (quarters & 1 == 1, quarters << 30);
    (
        flipped(select(is_odd, cosine, sine), signs),
        flipped(select(is_odd, sine, cosine), signs.wrapping_add(1 << 30)),
    )
}

#[library]
pub(super) fn tan_f32(x: f32) -> f32 {
    let Reduced { quarters, rest, .. } = reduced(x);
    let tangent = (fitted(rest * rest, TAN) * (rest * rest)).mul_add(rest, rest);
    select(quarters & 1 == 1, recip_estimate(-tangent), tangent)
}

#[library]
pub(super) fn tan_f64(x: f64) -> f64 {
    let Reduced { quarters, rest, error } = reduced(x);
    let square = rest * rest;
    // The subtraction keeps the sign of a zero.
    let excess = rest.mul_add(-fitted(square, TAN), -error).mul_add(square, 0.0 - error);
    let tangent = rest - excess;
    if quarters & 1 == 0 {
        return tangent;
    }
    let estimate = recip_estimate(-tangent);
    let rough = estimate.mul_add(estimate.mul_add(tangent, 1.0), estimate);
    rough.mul_add((rest - tangent - excess).mul_add(rough, rough.mul_add(tangent, 1.0)), rough)
}

/// `sin(π (x + quarters / 2))`, where a zero is positive.
#[library]
fn sinpi_after<T: Real>(x: T, quarters: u32) -> T {
    let in_one_turn = (x * T::HALF).round_ties_even().mul_add(-T::TWO, x);
    let rounded = in_one_turn.mul_add(T::TWO, T::ROUNDER);
    let quarters = (rounded.whole() as u32).wrapping_add(quarters);
    let r = halved_if_odd((rounded - T::ROUNDER).mul_add(-T::HALF, in_one_turn), quarters);
    turned(r.mul_add(T::TWO * T::HALF_PI_HIGH, r * fitted(r * r, SINPI)), quarters) + T::ZERO
}

#[library]
pub(super) fn sinpi<T: Real>(x: T) -> T {
    flipped(sinpi_after(x.abs(), 0), x.top())
}

#[library]
pub(super) fn cospi<T: Real>(x: T) -> T {
    sinpi_after(x, 1)
}
