//! Every `f32`, against the `f64` function on the same device. `sample` checks that one.

use cuprous::prelude::*;
use cuprous::{Device, Result};

use crate::catalogue::Function;
use crate::report;
use crate::ulp::Worst;

const BATCH: u64 = 1 << 28;
const EACH_THREAD: usize = 64;

pub(crate) fn run(dev: &Device, functions: &[&Function], step: u32) -> Result<usize> {
    let mut misses = 0;
    // `sin_cos` has the results of `sin` and `cos`.
    for function in functions.iter().filter(|function| !function.takes_two && function.name != "sin_cos") {
        let (worst, bound) = (sweep(dev, function, step)?, function.single.bound);
        misses +=
            report(format_args!("{:8} f32 {worst}, CUDA {bound}", function.name), worst.distance <= bound);
    }
    Ok(misses)
}

fn sweep(dev: &Device, function: &Function, step: u32) -> Result<Worst> {
    let count = (1u64 << 32).div_ceil(step.into());
    let len = count.min(BATCH) as usize;
    let threads = len.div_ceil(EACH_THREAD);
    let mut inputs = Array::<f32>::zeros(dev, len)?;
    let (mut errors, mut distances) = (Array::zeros(dev, threads)?, Array::zeros(dev, threads)?);
    for first in (0..count).step_by(len) {
        fill(Grid::cover(len), (first as u32).wrapping_mul(step), step, &mut inputs)?;
        let found = (function.single.of_arrays)(inputs.expr(), inputs.expr()).eval()?;
        let exact = (function.double.of_arrays)(inputs.cast(), inputs.cast()).eval()?;
        compare(
            Grid::cover(threads),
            &inputs,
            &found,
            &exact,
            function.gap::<f32>(),
            &mut errors,
            &mut distances,
        )?;
    }
    let packed = errors.max().item()?;
    Ok(Worst {
        error: f32::from_bits((packed >> 32) as u32).into(),
        input: format!("{:e}", f32::from_bits(packed as u32)),
        distance: distances.max().item()?.into(),
    })
}

#[kernel]
fn fill(first: u32, step: u32, inputs: &mut [f32]) {
    let i = thread::global_x();
    if i < inputs.len() {
        inputs[i] = f32::from_bits(first.wrapping_add((i as u32).wrapping_mul(step)));
    }
}

/// Raises each thread's greatest distance, and its greatest error, which is packed above the input's bits.
#[kernel]
fn compare(
    inputs: &[f32],
    found: &[f32],
    exact: &[f64],
    gap: (f64, f64),
    errors: &mut [u64],
    distances: &mut [u32],
) {
    let t = thread::global_x();
    if t >= errors.len() {
        return;
    }
    let (mut packed, mut farthest) = (errors[t], distances[t]);
    for i in (t..inputs.len()).step_by(errors.len()) {
        let x = inputs[i] as f64;
        if x > gap.0 && x < gap.1 {
            continue;
        }
        let (error, distance) = judge(found[i], exact[i]);
        packed = packed.max((error.to_bits() as u64) << 32 | inputs[i].to_bits() as u64);
        farthest = farthest.max(distance);
    }
    errors[t] = packed;
    distances[t] = farthest;
}

/// The error and the distance.
#[device]
fn judge(found: f32, exact: f64) -> (f32, u32) {
    let rounded = exact as f32;
    if found.is_nan() && rounded.is_nan() || found.is_infinite() && found == rounded {
        return (0.0, 0);
    }
    if found.is_nan() || rounded.is_nan() || found.is_sign_negative() != rounded.is_sign_negative() {
        return (f32::INFINITY, u32::MAX);
    }
    let binade = f64::from_bits(exact.to_bits() & 0x7ff << 52).max(f32::MIN_POSITIVE as f64);
    // An infinity counts as the number after the greatest.
    let size = (found.abs() as f64).min(const { 2.0 * (1u128 << 127) as f64 });
    let error = (size - exact.abs()).abs() / (binade * f32::EPSILON as f64);
    (error as f32, found.to_bits().abs_diff(rounded.to_bits()))
}
