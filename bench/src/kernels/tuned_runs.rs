//! The inputs and the reference of each kernel in `tuned.rs`.

use anyhow::Result;
use cuprous::foreign::Module;
use cuprous::prelude::*;

use super::{launch, tuned};
use crate::check::Allowance;
use crate::inputs::Inputs;
use crate::timing::median_into;

pub(super) fn stencil(Inputs { dev, shapes, x, .. }: &Inputs, nvcc: Option<&Module>) -> Result<f64> {
    let n = shapes.square[0];
    let (a, grid) = (x.shaped([n * n])?, Grid::new([n.div_ceil(64), n.div_ceil(4)], [64, 4]));
    let timed = median_into(Array::zeros(dev, [n, n])?, |out| match nvcc {
        None => tuned::stencil(grid, &a, out, n),
        Some(module) => launch(module.kernel("stencil")?.slice(&a).slice_mut(out).value(n as i32), grid),
    })?;
    timed.check(&[n, n], |i| match [i / n, i % n].iter().all(|at| (1..n - 1).contains(at)) {
        true => (x.at(i - 1) + x.at(i + 1) + x.at(i - n) + x.at(i + n)) * 0.25 - x.at(i),
        false => 0.0,
    })
}

#[derive(Clone, Copy)]
pub(super) enum Method {
    Naive,
    Tiled,
}

pub(super) fn product(
    Inputs { dev, shapes, x, y, .. }: &Inputs,
    nvcc: Option<&Module>,
    method: Method,
) -> Result<f64> {
    let side = |fraction: usize, tile: usize| (shapes.square[0] / fraction / tile).max(1) * tile;
    let (name, n, [across, down], threads) = match method {
        Method::Naive => ("naive_mm", side(8, 32), [32, 8], [32, 8]),
        Method::Tiled => ("tiled_mm", side(4, 128), [128, 128], [256, 1]),
    };
    let (a, b, grid) = (x.shaped([n * n])?, y.shaped([n * n])?, Grid::new([n / across, n / down], threads));
    let timed = median_into(Array::zeros(dev, [n, n])?, |out| match (nvcc, method) {
        (None, Method::Naive) => tuned::naive_mm(grid, &a, &b, out, n),
        (None, Method::Tiled) => tuned::tiled_mm(grid, &a, &b, out, n),
        (Some(module), _) => {
            launch(module.kernel(name)?.slice(&a).slice(&b).slice_mut(out).value(n as i32), grid)
        }
    })?;
    timed.check(&[n, n], |i| (0..n).map(|k| x.at(i / n * n + k) * y.at(k * n + i % n)).sum())
}

pub(super) fn nbody(Inputs { dev, shapes, x, .. }: &Inputs, nvcc: Option<&Module>) -> Result<f64> {
    // At full size, four blocks for each of an H100's multiprocessors.
    let blocks = (shapes.square[0] * 528 / 16384).max(1);
    let n = blocks * 256;
    let (bodies, grid) = (x.shaped([n * 4])?, Grid::new(blocks, 256));
    let timed = median_into(Array::zeros(dev, [n, 4])?, |forces| match nvcc {
        None => tuned::nbody(grid, &bodies, forces, n),
        Some(module) => {
            launch(module.kernel("nbody")?.slice(&bodies).slice_mut(forces).value(n as i32), grid)
        }
    })?;
    let pull = |me: usize, axis: usize, other: usize| {
        let d = [0, 1, 2].map(|c| x.at(other * 4 + c) - x.at(me * 4 + c));
        d[axis] * x.at(other * 4 + 3) * (d.iter().map(|d| d * d).sum::<f64>() + 0.01).powf(-1.5)
    };
    // A sum of 135,168 terms, one after another in `f32`.
    let allowance = Allowance { error: 1e-4, outliers: 0.0 };
    timed.check_within(allowance, &[n, 4], |i| match i % 4 {
        3 => 0.0,
        axis => (0..n).map(|other| pull(i / 4, axis, other)).sum(),
    })
}

pub(super) fn mandel(Inputs { dev, shapes, .. }: &Inputs, nvcc: Option<&Module>) -> Result<f64> {
    let n = (shapes.square[0] / 4).next_multiple_of(32);
    let (step, grid) = (3.0 / n as f32, Grid::new([n / 32, n / 8], [32, 8]));
    let timed = median_into(Array::zeros(dev, [n, n])?, |out| match nvcc {
        None => tuned::mandel(grid, out, n, step),
        Some(module) => launch(module.kernel("mandel")?.slice_mut(out).value(n as i32).value(step), grid),
    })?;
    // Near the edge of the set, one rounding changes the count.
    timed.check_within(Allowance { error: 0.0, outliers: 0.01 }, &[n, n], |i| {
        let (cx, cy) = ((i % n) as f64 * f64::from(step) - 2.0, (i / n) as f64 * f64::from(step) - 1.5);
        let orbit =
            std::iter::successors(Some((0.0, 0.0)), |(u, v)| Some((u * u - v * v + cx, 2.0 * u * v + cy)));
        orbit.take(512).take_while(|(u, v)| u * u + v * v <= 4.0).count() as f64
    })
}
