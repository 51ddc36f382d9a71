//! Compares a result with a reference that the host computes in `f64`.

use anyhow::{Result, ensure};
use cuprous::Scalar;
use cuprous::prelude::*;
use rayon::prelude::*;

use crate::timing::Timed;

const SAMPLES: usize = 1024;

pub(crate) trait Checked: Scalar {
    /// The error allowed, as a fraction of the largest magnitude in the reference.
    const TOLERANCE: f64;
}

impl Checked for cuprous::f16 {
    const TOLERANCE: f64 = 5e-3;
}

impl Checked for cuprous::bf16 {
    const TOLERANCE: f64 = 5e-3;
}

impl Checked for f64 {
    const TOLERANCE: f64 = 1e-10;
}

impl Checked for f32 {
    const TOLERANCE: f64 = 2e-5;
}

impl Checked for i64 {
    const TOLERANCE: f64 = 0.0;
}

impl Checked for u32 {
    const TOLERANCE: f64 = 0.0;
}

pub(crate) struct Allowance {
    /// As [`Checked::TOLERANCE`].
    pub(crate) error: f64,
    /// The fraction of the samples that may be further off.
    pub(crate) outliers: f64,
}

impl<T: Checked> Timed<Array<T>> {
    /// The time, if the result has this shape and agrees with `reference` at sampled row-major positions.
    pub(crate) fn check(self, shape: &[usize], reference: impl Fn(usize) -> f64 + Sync) -> Result<f64> {
        self.check_within(Allowance { error: T::TOLERANCE, outliers: 0.0 }, shape, reference)
    }

    pub(crate) fn check_within(
        self,
        allowance: Allowance,
        shape: &[usize],
        reference: impl Fn(usize) -> f64 + Sync,
    ) -> Result<f64> {
        let result = self.result;
        ensure!(result.shape() == shape, "wrong shape: {:?}, not {shape:?}", result.shape());
        // An odd step visits every lane. Going backwards takes in the last element, where tails go wrong.
        let step = (result.len() / SAMPLES) | 1;
        let positions: Vec<usize> = (0..result.len()).rev().step_by(step).collect();
        let found = result.reshaped(REST)?.slice(s![..;-(step as i64)])?.cast::<f64>().to_vec()?;
        ensure!(found.len() == positions.len(), "got {} samples, not {}", found.len(), positions.len());

        let expected: Vec<f64> = positions.par_iter().map(|&position| reference(position)).collect();
        let mut spare = (allowance.outliers * positions.len() as f64) as usize;
        let allowed = allowance.error * expected.iter().fold(0.0, |most, value| value.abs().max(most));
        for ((position, found), expected) in positions.iter().zip(found).zip(expected) {
            let is_close = (found - expected).abs() <= allowed;
            ensure!(is_close || spare > 0, "wrong result: element {position} is {found}, not {expected}");
            spare -= usize::from(!is_close);
        }
        Ok(self.micros)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_right_result_gets_its_time() -> Result<()> {
        let check = |last: f32, shape: &[usize]| {
            let mut values = vec![1.0; 5000];
            values[4999] = last;
            let result = Array::from_slice(&Device::cpu(), 5000, &values)?;
            Timed { micros: 7.0, result }.check(shape, |_| 1.0)
        };
        assert_eq!(check(1.0, &[5000])?, 7.0);
        assert!(check(1.001, &[5000]).is_err());
        assert!(check(f32::NAN, &[5000]).is_err());
        assert!(check(1.0, &[50, 100]).is_err());
        Ok(())
    }
}
