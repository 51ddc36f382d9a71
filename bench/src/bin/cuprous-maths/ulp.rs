//! Errors in units of the last place.

use std::fmt;

use crate::catalogue::Width;

/// How many floats apart two are. A NaN is near only to a NaN, and the zeros differ.
pub(crate) fn distance<T: Width>(a: T, b: T) -> u64 {
    match (a.to_f64(), b.to_f64()) {
        (x, y) if x.is_nan() && y.is_nan() => 0,
        (x, y) if x.is_nan() || y.is_nan() || x.is_sign_negative() != y.is_sign_negative() => u64::MAX,
        _ => a.rank().abs_diff(b.rank()),
    }
}

/// The worst that a function did.
#[derive(Default)]
pub(crate) struct Worst {
    /// From the exact result.
    pub(crate) error: f64,
    pub(crate) input: String,
    /// From the correctly rounded result, which is how CUDA and NumPy count.
    pub(crate) distance: u64,
}

impl fmt::Display for Worst {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "error {:5.2} at {:<24} distance {}", self.error, self.input, self.distance)
    }
}
