//! The error function, its complement and its inverse.

use std::f64::consts::LN_2;

use cuprous_macros::library;

use super::coefficients::{
    ERF, ERF_NEAR_ONE, ERF_NEAR_ZERO, ERFC, ERFINV_MIDDLE_F32, ERFINV_MIDDLE_F64, ERFINV_TAIL_F32,
    ERFINV_TAIL_F64,
};
use super::exponential::{doublings, exp_m1_near_zero, exp_slope};
use super::logarithm::ln;
use super::real::{Real, SIGN, at_most, by_width, flipped, inverse, root, scaled, unsigned};
use super::support::{exp2_estimate, fitted, log2_estimate, polynomial, select};

#[library]
pub(super) fn erf_f32(x: f32) -> f32 {
    let near_zero = polynomial(x * x, ERF_NEAR_ZERO).mul_add(x, x);
    let near_one = 1.0 - exp2_estimate(polynomial(x.abs().min(4.0) - 1.0, ERF_NEAR_ONE));
    select(x.abs() >= 1.0, near_one.copysign(x), near_zero)
}

/// One formula for all sizes, so that threads do not part.
#[library]
pub(super) fn erf_f64(x: f64) -> f64 {
    let size = at_most(unsigned(x), 6.0);
    let exponent = polynomial(size, ERF).mul_add(-size, -size);
    let doublings = doublings(exponent);
    let r = (doublings - f64::ROUNDER).mul_add(-LN_2, exponent);
    let power = scaled(1.0, doublings.whole());
    exp_m1_near_zero(r).mul_add(-power, 1.0 - power).copysign(x)
}

/// `t · exp(q P(q - ½) - x²)`, with `t = 2 / (x + 2)` and `q = 1 - t`. The error of `t` goes into the exponent.
#[library]
pub(super) fn erfc<T: Real>(x: T) -> T {
    let size = at_most(unsigned(x), by_width(10.25, 27.5));
    let half = size * T::HALF;
    let t = inverse(half + T::ONE);
    let t_error = t.mul_add(-half, T::ONE - t);
    let q = t.mul_add(-t_error, T::ONE - t);
    let slope = fitted(q - T::HALF, ERFC);

    let doublings = doublings(size.mul_add(-size, q * slope));
    let n = doublings - T::ROUNDER;
    let r = q.mul_add(slope, size.mul_add(-size, n * -T::LN_2_HIGH)) + n.mul_add(-T::LN_2_LOW, t_error);
    // In two steps, since the result may be subnormal.
    let raised = exp_slope(r).mul_add(t * r, t) * scaled(T::ONE, doublings.whole().wrapping_add(100));
    raised.mul_add(flipped(scaled(T::ONE, -100), x.top()), select(x.top() >= SIGN, T::TWO, T::ZERO))
}

#[library]
pub(super) fn erfinv_f32(x: f32) -> f32 {
    let w = -log2_estimate(x.mul_add(-x, 1.0));
    let mut excess = polynomial(w, ERFINV_MIDDLE_F32);
    if w > 8.0 {
        excess = select(w == f32::INFINITY, w, polynomial(w - 15.0, ERFINV_TAIL_F32));
    }
    excess.mul_add(x, x).copysign(x)
}

#[library]
pub(super) fn erfinv_f64(x: f64) -> f64 {
    let w = -ln(x.mul_add(-x, 1.0));
    let excess = if w > 6.5 {
        select(w == f64::INFINITY, w, polynomial(root(w) - 4.25, ERFINV_TAIL_F64))
    } else {
        polynomial(w - 3.0, ERFINV_MIDDLE_F64)
    };
    excess.mul_add(x, x).copysign(x)
}
