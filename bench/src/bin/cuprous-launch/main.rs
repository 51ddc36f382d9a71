//! Times the launch of a small checked kernel: its first with cold caches, later ones against the bare driver,
//! and those in a graph.

mod bare;
mod replay;

use std::time::Instant;

use anyhow::{Result, ensure};
use bare::Bare;
use cuprous::prelude::*;

const LEN: usize = 256;
/// A round is this many launches, then a wait.
const LAUNCHES: usize = 5000;
const ROUNDS: usize = 31;

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = thread::global_x();
    if i < y.len() {
        y[i] += a * x[i];
    }
}

/// As `saxpy`, but no guard at the launch can prove its check, so it takes the path of kernels that may fail.
#[kernel]
fn guarded_saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = thread::global_x();
    if i < y.len() {
        let term = x[i];
        assert!(term >= 0.0);
        y[i] += a * term;
    }
}

fn seconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64())
}

/// The microseconds for each launch of a round. Every launch has the same arrays, and another scalar.
fn round(mut launch: impl FnMut(f32) -> Result<()>, wait: impl FnOnce() -> Result<()>) -> Result<f64> {
    let total = seconds(|| (0..LAUNCHES).try_for_each(|n| launch(n as f32)).and_then(|()| wait()))?;
    Ok(total * 1e6 / LAUNCHES as f64)
}

fn main() -> Result<()> {
    // SAFETY: there is no other thread yet.
    unsafe { std::env::set_var("CUDA_CACHE_DISABLE", "1") };
    let (dev, grid) = (Device::cuda(0)?, Grid::cover(LEN));
    // Copies, since any other way to fill them would compile a kernel.
    let (x, mut y) = (Array::from_slice(&dev, LEN, &[1.0; LEN])?, Array::from_slice(&dev, LEN, &[0.0; LEN])?);
    let sync = || Ok(dev.sync()?);
    sync()?;

    println!("{dev}\n\nA first launch and its wait, with cold caches:");
    let first = seconds(|| Ok(guarded_saxpy(grid, 1.0, &x, &mut y)?).and_then(|()| sync()))?;
    let second = seconds(|| Ok(saxpy(grid, 2.0, &x, &mut y)?).and_then(|()| sync()))?;
    println!("  {:<44}{:6.1} ms", "the first kernel of the process", first * 1e3);
    println!("  {:<44}{:6.1} ms", "another kernel", second * 1e3);
    let results = y.to_vec()?;

    let (bare, mut rounds) = (Bare::new(LEN as u32)?, Vec::new());
    for _ in 0..ROUNDS {
        rounds.push([
            round(|_| bare.empty(), || bare.sync())?,
            round(|a| bare.saxpy(a), || bare.sync())?,
            round(|a| Ok(saxpy(grid, a, &x, &mut y)?), sync)?,
            round(|a| Ok(guarded_saxpy(grid, a, &x, &mut y)?), sync)?,
        ]);
    }
    let medians: [f64; 4] = std::array::from_fn(|column| {
        rounds.sort_by(|a, b| a[column].total_cmp(&b[column]));
        rounds[ROUNDS / 2][column]
    });
    let names = [
        "cuLaunchKernel, empty kernel",
        "cuLaunchKernel, saxpy",
        "cuprous, saxpy",
        "cuprous, saxpy with an assertion",
    ];
    println!("\nA later launch, and its ratio to each of the first two:");
    for (name, micros) in names.into_iter().zip(medians) {
        println!("  {name:<44}{micros:6.3} µs {:6.2} {:6.2}", micros / medians[0], micros / medians[1]);
    }
    ensure!(results == [3.0; LEN], "the kernels gave wrong results");
    replay::report(&dev)
}
