//! Makes points to cluster, on the device. They are the same on every run.

use cuprous::Result;
use cuprous::prelude::*;

const CENTRE_SEED: u64 = 1 << 62;
const NOISE_SEED: u64 = 2 << 62;

/// Points around `blobs` random centres. The rows take the blobs in turn, so the first ones cover them all.
pub(crate) fn blobs(dev: &Device, rows: usize, dims: usize, blobs: usize) -> Result<Array<f32>> {
    let mut x = Array::zeros(dev, [rows, dims])?;
    scatter(Grid::cover(x.len()), dims, blobs, &mut x)?;
    Ok(x)
}

#[kernel]
fn scatter(dims: usize, blobs: usize, x: &mut [f32]) {
    let i = thread::global_x();
    if i < x.len() {
        let (blob, column) = (i / dims % blobs, i % dims);
        x[i] = 10.0 * uniform(CENTRE_SEED + (blob * dims + column) as u64) + uniform(NOISE_SEED + i as u64);
    }
}

/// A number from 0 to 1 that looks random: SplitMix64's output at this position.
#[device]
fn uniform(position: u64) -> f32 {
    let mut bits = position.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    (bits >> 40) as f32 / 16_777_216.0
}
