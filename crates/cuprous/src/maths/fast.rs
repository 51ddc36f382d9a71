//! What `#[kernel(fast_math)]` uses for `f32`: the hardware's estimates, with nothing to correct them.

use std::f32::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};

use cuprous_macros::library;

use super::support::recip_estimate;
pub(super) use super::support::{
    cos_estimate as cos, exp2_estimate as exp2, log2_estimate as log2, rsqrt_estimate as rsqrt,
    sin_estimate as sin, tanh_estimate as tanh,
};

#[library]
pub(super) fn exp(x: f32) -> f32 {
    exp2(x * LOG2_E)
}

#[library]
pub(super) fn exp10(x: f32) -> f32 {
    exp2(x * LOG2_10)
}

#[library]
pub(super) fn ln(x: f32) -> f32 {
    log2(x) * LN_2
}

#[library]
pub(super) fn log10(x: f32) -> f32 {
    log2(x) * LOG10_2
}

#[library]
pub(super) fn log(x: f32, base: f32) -> f32 {
    log2(x) * recip_estimate(log2(base))
}

#[library]
pub(super) fn powf(x: f32, y: f32) -> f32 {
    exp2(y * log2(x))
}

#[library]
pub(super) fn sin_cos(x: f32) -> (f32, f32) {
    (sin(x), cos(x))
}

#[library]
pub(super) fn tan(x: f32) -> f32 {
    sin(x) * recip_estimate(cos(x))
}
