//! Kernels that are slow, or that fail.

use cuprous::Result;
use cuprous::prelude::*;

#[kernel]
fn churn(rounds: u32, x: &mut [u32]) {
    x[0] = (0..rounds).fold(x[0], |own, _| own.wrapping_mul(own) ^ 0x9e37_79b9);
}

/// Keeps a GPU's queue busy for some tens of milliseconds, so that work which fails to follow it goes wrong.
pub(crate) fn delay(queue: &Device) -> Result<()> {
    churn(Grid::new(1, 1), if queue.is_gpu() { 5_000_000 } else { 10 }, &mut Array::zeros(queue, 1)?)
}

#[kernel]
pub(crate) fn count_down(x: &mut [i32]) {
    let i = thread::global_x();
    if i < x.len() {
        assert!(x[i] > 0, "element {} is spent", i);
        x[i] -= 1;
    }
}

/// An array that a failed launch has written, on a queue that has no error left to give.
pub(crate) fn spoilt(dev: &Device) -> Result<Array<i32>> {
    let mut x = Array::zeros(dev, 1)?;
    count_down(Grid::cover(1), &mut x)?;
    assert!(dev.sync().is_err());
    Ok(x)
}
