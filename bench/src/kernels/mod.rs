//! Kernels in safe Rust against the same in CUDA C++, with the same inputs, clock and reference.

mod held_out;
mod held_out_runs;
pub(crate) mod nvcc;
mod tuned;
mod tuned_runs;

use anyhow::Result;
use cuprous::Grid;
use cuprous::foreign::{Call, Module};

use crate::inputs::Inputs;

/// Gives the time of our kernel, or else of the one in nvcc's module, if its result is right.
pub(crate) type Workload = fn(&Inputs, Option<&Module>) -> Result<f64>;

pub(crate) const WORKLOADS: &[(&str, Workload)] = &[
    ("stencil", tuned_runs::stencil),
    ("naive_mm", |inputs, nvcc| tuned_runs::product(inputs, nvcc, tuned_runs::Method::Naive)),
    ("tiled_mm", |inputs, nvcc| tuned_runs::product(inputs, nvcc, tuned_runs::Method::Tiled)),
    ("nbody", tuned_runs::nbody),
    ("mandel", tuned_runs::mandel),
    ("histogram", held_out_runs::histogram),
    ("csr", held_out_runs::csr),
    ("black_scholes", held_out_runs::black_scholes),
    ("ode", held_out_runs::ode),
    ("block_reduce", held_out_runs::block_reduce),
];

fn launch(call: Call, grid: Grid) -> cuprous::Result<()> {
    // SAFETY: each kernel of `peers.cu` gets the arguments and the grid of its twin, whose checks they pass.
    unsafe { call.launch(grid) }
}
