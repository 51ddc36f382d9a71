//! What `tools/coefficients.py` derives.
//!
//! A polynomial has its highest coefficient first, and a pair holds one for `f32` and one for `f64`.
//! The errors stated are relative to the whole function, and leave out the rounding of its arithmetic.

#![allow(clippy::approx_constant, clippy::unreadable_literal, reason = "these are fitted numbers")]

mod constants;
mod error_function;
mod exponential;
mod gamma;
mod trigonometric;

pub(super) use constants::*;
pub(super) use error_function::*;
pub(super) use exponential::*;
pub(super) use gamma::*;
pub(super) use trigonometric::*;
