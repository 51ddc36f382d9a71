//! The gamma function and its logarithm: polynomials near zero, and Stirling's formula beyond.

use std::f64::consts::FRAC_1_PI;

use cuprous_macros::library;

use super::coefficients::{LGAMMA, RECIPROCAL_GAMMA, STIRLING, STIRLING_FAR, STIRLING_OFFSET};
use super::exponential::exp_of_sum;
use super::logarithm::{Logarithm, ln, ln_pair, ln_remainder};
use super::real::{Real, at_most, by_width, inverse, quotient, scaled, scaled_far};
use super::support::{fitted, select};
use super::trigonometric::sinpi;

#[library]
pub(super) fn gamma<T: Logarithm>(x: T) -> T {
    let nearest = x.round_ties_even();
    let mut result = if x.abs() >= T::of(1.5) { gamma_far(x) } else { gamma_near_zero(x, nearest) };
    if x == nearest {
        let at_pole = select(x < T::ZERO, T::UNDEFINED, T::INFINITE.copysign(x));
        // Rounding makes the smaller factorials exact.
        result = select(x > T::ZERO, result.round_ties_even(), at_pole);
    }
    result
}

#[library]
fn gamma_near_zero<T: Real>(x: T, nearest: T) -> T {
    let r = x - nearest;
    let steps = select(nearest > T::ZERO, T::ONE, select(nearest < T::ZERO, x.mul_add(x, x), x));
    // This keeps a subnormal `x` from the quotient.
    let up = scaled(T::ONE, 64);
    quotient(T::ONE, (steps * up * r).mul_add(fitted(r, RECIPROCAL_GAMMA), steps * up)) * up
}

/// For a negative `x`, the same formula gives `2 sin(πx) Γ(x)`.
#[library]
fn gamma_far<T: Logarithm>(x: T) -> T {
    let size = at_most(x.abs(), by_width(50.0, 200.0));
    let (within, (high, low)) = (size.copysign(x), ln_pair(size));
    let (factor, lessened, t) = (within - T::HALF, high - T::ONE, inverse(within));
    let product = factor * lessened;
    let error = (within - factor - T::HALF).mul_add(lessened, factor.mul_add(lessened, -product));
    let series = t.mul_add(fitted(t * t, STIRLING), T::of(STIRLING_OFFSET));
    let (mut near_one, n) = exp_of_sum(product, factor.mul_add(low, error) + series);
    if x < T::ZERO {
        near_one = quotient(near_one, T::TWO * sinpi(x));
    }
    scaled_far(near_one, n)
}

#[library]
pub(super) fn lgamma<T: Logarithm>(x: T) -> T {
    let size = x.abs();
    let (e, f) = size.split();
    let remainder = ln_remainder(e, f);
    let mut result = if size < T::of(3.0) {
        // Below 1 this is `ln Γ(1 + |x|)`, from which a positive `x` takes its logarithm.
        let v = size - select(size < T::ONE, T::ONE, T::TWO);
        let step = select((size < T::ONE) & (x >= T::ZERO), e.mul_add(T::LN_2_HIGH, remainder), T::ZERO);
        v.mul_add(v, v).mul_add(fitted(v, LGAMMA), -step)
    } else {
        let t = inverse(select(T::IS_DOUBLE, at_most(size, scaled(T::ONE, 100)), size));
        let series = t.mul_add(fitted(t * t, STIRLING_FAR), T::of(STIRLING_OFFSET));
        (size - T::HALF).mul_add(e.mul_add(T::LN_2_HIGH, -T::ONE) + remainder, series)
    };
    if x < T::ZERO {
        let reflection = sinpi(size).abs() * (size.max(T::ONE) * T::of(FRAC_1_PI));
        result = select(reflection > T::ZERO, -ln(reflection) - result, T::INFINITE);
    }
    result
}
