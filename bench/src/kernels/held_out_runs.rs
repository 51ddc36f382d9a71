//! The inputs and the reference of each kernel in `held_out.rs`.

use anyhow::Result;
use cuprous::foreign::Module;
use cuprous::prelude::*;
use cuprous::special::erfc;
use rayon::prelude::*;

use super::held_out::{self, Point, lorenz};
use super::launch;
use crate::check::Allowance;
use crate::inputs::Inputs;
use crate::timing::median_into;

/// Blocks for a kernel that strides over its input: at full size, as many as an H100 holds at once.
fn resident_blocks(Inputs { shapes, .. }: &Inputs) -> usize {
    (shapes.len >> 12).clamp(1, 1056)
}

pub(super) fn histogram(
    inputs @ Inputs { dev, shapes, x, .. }: &Inputs,
    nvcc: Option<&Module>,
) -> Result<f64> {
    let (n, grid) = (shapes.len, Grid::new(resident_blocks(inputs), 256));
    let timed = median_into(Array::zeros(dev, 256)?, |counts| match nvcc {
        None => held_out::histogram(grid, &x.array, counts),
        Some(module) => {
            launch(module.kernel("histogram")?.slice(&x.array).value(n as i32).slice_mut(counts), grid)
        }
    })?;
    let mut counts = [0.0; 256];
    (0..n).for_each(|i| counts[(x.at(i) * 256.0) as usize] += 1.0);
    timed.check(&[256], |bin| counts[bin])
}

pub(super) fn csr(Inputs { dev, shapes, x, y, z }: &Inputs, nvcc: Option<&Module>) -> Result<f64> {
    // Rows of 8 to 24 entries, in a band of 4,096 columns.
    let rows = shapes.len / 32;
    let lens = (0..rows).map(|row| 8 + (z.at(row) * 17.0) as u32);
    let starts: Vec<u32> = [0]
        .into_iter()
        .chain(lens.scan(0, |end, len| Some(*end + len).inspect(|&next| *end = next)))
        .collect();
    let entries = |row: usize| starts[row] as usize..starts[row + 1] as usize;
    let of_row = |row| entries(row).map(move |k| ((row + (z.at(k) * 4096.0) as usize) % rows) as u32);
    let columns: Vec<u32> = (0..rows).into_par_iter().flat_map_iter(of_row).collect();

    let upload = |indices: &[u32]| Array::from_slice(dev, indices.len(), indices);
    let (first, at, values, vector) =
        (upload(&starts)?, upload(&columns)?, x.shaped([columns.len()])?, y.shaped([rows])?);
    let grid = Grid::cover(rows);
    let timed = median_into(Array::zeros(dev, rows)?, |out| match nvcc {
        None => held_out::csr(grid, &first, &at, &values, &vector, out),
        Some(module) => {
            let matrix = module.kernel("csr")?.slice(&first).slice(&at).slice(&values);
            launch(matrix.slice(&vector).slice_mut(out).value(rows as i32), grid)
        }
    })?;
    timed.check(&[rows], |row| entries(row).map(|k| x.at(k) * y.at(columns[k] as usize)).sum())
}

pub(super) fn black_scholes(Inputs { dev, shapes, x, y, z }: &Inputs, nvcc: Option<&Module>) -> Result<f64> {
    let (n, rate, volatility) = (shapes.len / 4, 0.03125f32, 0.25f32);
    let [spots, strikes, years] = [x, y, z].map(|input| (input.shaped([n])? + 0.5).eval());
    let (spots, strikes, years, grid) = (spots?, strikes?, years?, Grid::cover(n));
    let timed = median_into(Array::zeros(dev, [n, 2])?, |prices| match nvcc {
        None => held_out::black_scholes(grid, &spots, &strikes, &years, rate, volatility, prices),
        Some(module) => {
            let options = module.kernel("black_scholes")?.slice(&spots).slice(&strikes).slice(&years);
            launch(options.value(rate).value(volatility).slice_mut(prices).value(n as i32), grid)
        }
    })?;
    timed.check(&[n, 2], |i| {
        let ([spot, strike, time], rate) = ([x, y, z].map(|input| input.at(i / 2) + 0.5), f64::from(rate));
        let (spread, discounted) = (f64::from(volatility) * time.sqrt(), strike * (-rate * time).exp());
        let d1 = (spot / discounted).ln() / spread + spread / 2.0;
        let call = (spot * erfc(-d1 / 2f64.sqrt()) - discounted * erfc((spread - d1) / 2f64.sqrt())) / 2.0;
        if i % 2 == 0 { call } else { call - spot + discounted }
    })
}

pub(super) fn ode(Inputs { dev, shapes, x, .. }: &Inputs, nvcc: Option<&Module>) -> Result<f64> {
    let (n, steps, dt) = (shapes.len / 256, 1000, 0.5f32.powi(11));
    let (starts, grid) = (x.shaped([3 * n])?, Grid::cover(n));
    let timed = median_into(Array::zeros(dev, [n, 3])?, |ends| match nvcc {
        None => held_out::ode(grid, &starts, dt, steps, ends),
        Some(module) => {
            let call = module.kernel("ode")?.slice(&starts).value(dt).value(steps as i32);
            launch(call.slice_mut(ends).value(n as i32), grid)
        }
    })?;
    // The equations magnify each of a thousand steps' roundings.
    timed.check_within(Allowance { error: 1e-4, outliers: 0.0 }, &[n, 3], |i| {
        let [a, b, c] = [0, 1, 2].map(|axis| x.at(i / 3 * 3 + axis));
        let Point(a, b, c) = lorenz(Point(a, b, c), dt.into(), steps);
        [a, b, c][i % 3]
    })
}

pub(super) fn block_reduce(
    inputs @ Inputs { dev, shapes, x, .. }: &Inputs,
    nvcc: Option<&Module>,
) -> Result<f64> {
    let (n, blocks) = (shapes.len, resident_blocks(inputs));
    let grid = Grid::new(blocks, 256);
    let timed = median_into(Array::zeros(dev, blocks)?, |sums| match nvcc {
        None => held_out::block_reduce(grid, &x.array, sums),
        Some(module) => {
            launch(module.kernel("block_reduce")?.slice(&x.array).value(n as i32).slice_mut(sums), grid)
        }
    })?;
    timed.check(&[blocks], |block| {
        (block * 256..n)
            .step_by(blocks * 256)
            .flat_map(|first| first..n.min(first + 256))
            .map(|i| x.at(i))
            .sum()
    })
}
