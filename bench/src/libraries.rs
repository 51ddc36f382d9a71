//! Our side of the workloads that call a library, with their references.

use anyhow::{Result, ensure};
use cuprous::prelude::*;
use cuprous::sparse::Coo;
use cuprous::{Complex, bf16, complex};
use rayon::prelude::*;

use crate::cases::{Data, Operand};
use crate::check::{Allowance, Checked};
use crate::timing::{Timed, median};
use crate::workloads::Workload;

pub(crate) const WORKLOADS: &[Workload] = &[
    Workload::standard("matmul_bf16", |shapes| shapes.matrix.into(), matmul::<bf16>),
    Workload::standard("matmul_f32", |shapes| shapes.matrix.into(), matmul::<f32>),
    Workload::standard("matmul_32", |_| vec![32; 2], small_matmul),
    Workload::standard("solve", |shapes| shapes.matrix.into(), solve),
    Workload::standard("fft2", |shapes| shapes.matrix.into(), fft2),
    Workload::standard("spmv", |shapes| shapes.lattice.into(), spmv),
    Workload::standard("conv2d", |shapes| shapes.images.into(), |data| conv2d::<f32>(data, 1)),
    Workload::standard("conv2d_bf16", |shapes| shapes.images.into(), |data| conv2d::<bf16>(data, 3)),
];

fn rounded<T: Float>(x: &Operand<f32>, position: usize) -> f64 {
    T::of(x.at(position)).to_f64()
}

pub(crate) fn product_at<T: Float>([x, y]: &[Operand<f32>; 2], order: usize, at: usize) -> f64 {
    (0..order)
        .map(|k| rounded::<T>(x, at / order * order + k) * rounded::<T>(y, k * order + at % order))
        .sum()
}

fn matmul<T: Float + Checked>(data: &Data<f32>) -> Result<f64> {
    let operands = data.operands()?;
    let (a, b) = (operands[0].view()?.cast::<T>().eval()?, operands[1].view()?.cast::<T>().eval()?);
    median(data.dev(), || a.matmul(&b).eval())?
        .check(data.shape(), |at| product_at::<T>(&operands, data.width(), at))
}

/// The time of one call among many that do not wait for each other.
fn small_matmul(data: &Data<f32>) -> Result<f64> {
    const CALLS: u32 = 1000;
    let operands = data.operands()?;
    let (a, b) = (operands[0].view()?, operands[1].view()?);
    let Timed { micros, result } =
        median(data.dev(), || (1..CALLS).try_fold(a.matmul(&b).eval()?, |_, _| a.matmul(&b).eval()))?;
    Timed { micros: micros / f64::from(CALLS), result }
        .check(data.shape(), |at| product_at::<f32>(&operands, data.width(), at))
}

fn solve(data: &Data<f32>) -> Result<f64> {
    let ([x, y], order) = (data.operands()?, data.width());
    let (a, b) = (x.view()?.cast::<f64>().eval()?, y.view()?.slice(s![0])?.cast::<f64>().eval()?);
    let Timed { micros, result } = median(data.dev(), || linalg::solve(&a, &b))?;
    let found = result.to_vec()?;
    let sides = |row| found.iter().enumerate().map(|(k, own)| x.at(row * order + k) * own).sum();
    Timed { micros, result: b }.check_within(Allowance { error: 1e-8, outliers: 0.0 }, &[order], sides)
}

fn fft2(data: &Data<f32>) -> Result<f64> {
    let ([x, y], side) = (data.operands()?, data.width());
    let z = complex(x.view()?, y.view()?).eval()?;
    let Timed { micros, result } = median(data.dev(), || fft::fft(&z, [0, 1]))?;
    let turns: Vec<_> =
        (0..side).map(|n| Complex::cis(-std::f64::consts::TAU * n as f64 / side as f64)).collect();
    for [j, k] in [[1, 2], [side / 3, side - 1], [side - 1, side / 2]] {
        let term =
            |at: usize| Complex::new(x.at(at), y.at(at)) * turns[(at / side * j + at % side * k) % side];
        let (wanted, found) = (
            (0..data.len()).into_par_iter().map(term).sum::<Complex<f64>>(),
            result.slice(s![j, k])?.cast::<Complex<f64>>().item()?,
        );
        // An element's typical size is near the side.
        ensure!(
            (found - wanted).norm() < 1e-3 * side as f64,
            "wrong result: element [{j}, {k}] is {found}, not {wanted}"
        );
    }
    Ok(micros)
}

fn spmv(data: &Data<f32>) -> Result<f64> {
    let ([x], side, len) = (data.operands()?, data.width() as i64, data.len());
    let steps = [-side * side, -side, -1, 0, 1, side, side * side];
    let is_inside =
        |point: i64, step: i64| step == 0 || (0..side).contains(&(point / step.abs() % side + step.signum()));

    let (rows, step) = (
        Array::<i64>::arange(data.dev(), 0..len)?.into_expr().expand_dims(1),
        Array::from_slice(data.dev(), 7, &steps)?,
    );
    let moved = &rows / step.abs().maximum(1) % side + step.sign();
    let mask = (moved.ge(0) & moved.lt(side)).eval()?;
    let [rows, columns] = [&rows + 0 * &step, &rows + &step].map(|all| all.compress(&mask));
    let (rows, columns) = (rows?, columns?);
    let a = Coo::new([len; 2], &rows, &columns, rows.eq(&columns).select(6.0f32, -1.0))?.to_csr()?;

    let vector = x.view()?.reshaped(len)?;
    median(data.dev(), || a.matmul(&vector).eval())?.check(&[len], |at| {
        let neighbours = steps.into_iter().filter(|&step| is_inside(at as i64, step));
        neighbours.map(|step| x.at((at as i64 + step) as usize) * if step == 0 { 6.0 } else { -1.0 }).sum()
    })
}

/// `axis` is where the channels are in memory.
fn conv2d<T: Float + Checked>(data: &Data<f32>, axis: usize) -> Result<f64> {
    let ([x, y], channels, side) = (data.operands()?, data.shape()[1], data.width());
    let weights =
        y.view()?.reshape(REST).slice(s![..9 * channels * channels]).reshape([channels, channels, 3, 3]);
    let [images, w] = [x.view()?.expr(), weights].map(|own| own.cast::<T>().moveaxis(1, axis).eval());
    let (images, w) = (images?, w?);
    let conv =
        if axis == 1 { nn::Conv::new().padding(1) } else { nn::Conv::new().padding(1).channels_last() };
    let Timed { micros, result } = median(data.dev(), || conv.forward(&images, &w).eval())?;
    Timed { micros, result: result.moveaxis(axis, 1)?.eval()? }.check(data.shape(), |at| {
        let (image, output, row, column) =
            (at / side / side / channels, at / side / side % channels, at / side % side, at % side);
        let term = |tap: usize| {
            let [i, j] = [row + tap / 3 % 3, column + tap % 3]
                .map(|index| index.checked_sub(1).filter(|&index| index < side));
            Some(
                rounded::<T>(&x, ((image * channels + tap / 9) * side + i?) * side + j?)
                    * rounded::<T>(&y, output * 9 * channels + tap),
            )
        };
        (0..9 * channels).filter_map(term).sum()
    })
}
