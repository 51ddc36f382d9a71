//! The same loop in cuprous and in CUDA C++, on the same arguments. `yardstick.cu` is the other half.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use cuprous::prelude::*;
use fastrand::Rng;

use crate::catalogue::{Function, Width};
use crate::report;

const SOURCE: &str = include_str!("yardstick.cu");
const THREADS: usize = 1 << 20;
/// The calls in a round, which are independent.
const CALLS: usize = 4;
const ROUNDS: u32 = 1024;
const RUNS: usize = 4;
const TARGET: f64 = 1.1;

pub(crate) struct Loop<T: Float> {
    pub(crate) starts: Array<[[T; 2]; CALLS]>,
    pub(crate) step: T,
    pub(crate) rounds: u32,
    pub(crate) sums: Array<T>,
}

#[kernel]
pub(crate) fn repeat<T: Float, F: Fn(T, T) -> T>(
    f: F,
    starts: &[[[T; 2]; CALLS]],
    step: T,
    rounds: u32,
    sums: &mut [T],
) {
    let i = thread::global_x();
    if i >= starts.len() || i >= sums.len() {
        return;
    }
    let ([mut a, mut b, mut c, mut d], mut sum) = (starts[i], T::of(0.0));
    for _ in 0..rounds {
        sum += (f(a[0], a[1]) + f(b[0], b[1])) + (f(c[0], c[1]) + f(d[0], d[1]));
        a = [a[0] + step, a[1] + step];
        b = [b[0] + step, b[1] + step];
        c = [c[0] + step, c[1] + step];
        d = [d[0] + step, d[1] + step];
    }
    sums[i] = sum;
}

/// Arguments start at `low + share · span`, and move up by `step` in each round, within the typical range.
struct Course {
    low: f64,
    span: f64,
    step: f64,
}

impl Course {
    fn of(function: &Function) -> Self {
        let (low, whole) = (function.typical.start, function.typical.end - function.typical.start);
        Self { low, span: whole * 0.98, step: whole * 0.019 / f64::from(ROUNDS) }
    }
}

/// The least time in milliseconds, and the first thread's sum.
type Timing = (f64, f64);

pub(crate) fn run(dev: &Device, functions: &[&Function]) -> Result<usize> {
    ensure!(dev.is_gpu(), "timing needs a GPU, and nvcc");
    let mut rng = Rng::with_seed(1);
    let shares: Vec<f64> = (0..THREADS * CALLS * 2).map(|_| rng.f64()).collect();
    let theirs = time_cuda(functions, &shares, tempfile::tempdir()?.path())?;
    let shares = Array::from_slice(dev, shares.len(), &shares)?;
    println!("{:12} {:>10} {:>10} {:>6} {:>16}", "", "ours, ms", "CUDA, ms", "ratio", "first launch, ms");
    let mut misses = 0;
    for (function, &[single, double]) in functions.iter().zip(theirs.as_chunks().0) {
        misses += time::<f32>(dev, function, &shares, single)? + time::<f64>(dev, function, &shares, double)?;
    }
    Ok(misses)
}

#[kernel]
fn spread<T: Float>(shares: &[f64], low: f64, span: f64, starts: &mut [[[T; 2]; CALLS]]) {
    let i = thread::global_x();
    starts[i / (2 * CALLS)][i / 2 % CALLS][i % 2] = T::of(shares[i].mul_add(span, low));
}

fn time<T: Width>(dev: &Device, function: &Function, shares: &Array<f64>, theirs: Timing) -> Result<usize> {
    let (form, Course { low, span, step }) = (T::form(function), Course::of(function));
    let (starts, sums) = (Array::zeros(dev, THREADS)?, Array::zeros(dev, THREADS)?);
    let mut job = Loop { starts, step: T::of(step), rounds: ROUNDS, sums };
    spread(Grid::cover(shares.len()), shares, low, span, &mut job.starts)?;
    let mut least = f64::INFINITY;
    for _ in 0..RUNS {
        least = least.min(milliseconds(dev, || (form.in_a_loop)(&mut job))?);
    }
    let sum = job.sums.slice(s![0])?.item()?.to_f64();
    let (name, ratio) = (function.name, least / theirs.0);
    ensure!((sum / theirs.1 - 1.0).abs() < 1e-3, "the sum of {name} is {sum}, but CUDA's is {}", theirs.1);

    let one = job.sums.slice(s![..1])?;
    let first = milliseconds(dev, || (form.of_arrays)(one.expr(), one.expr()).eval().map(drop))?;
    let line = format_args!("{name:8} {} {least:10.3} {:10.3} {ratio:6.2} {first:16.1}", T::NAME, theirs.0);
    Ok(report(line, ratio <= TARGET))
}

fn milliseconds(dev: &Device, call: impl FnOnce() -> cuprous::Result<()>) -> Result<f64> {
    dev.sync()?;
    let start = Instant::now();
    call()?;
    dev.sync()?;
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

/// For each function, `f32` and then `f64`.
fn time_cuda(functions: &[&Function], shares: &[f64], folder: &Path) -> Result<Vec<Timing>> {
    let mut cases = String::new();
    for function in functions {
        let (name, Course { low, span, step }) = (function.c_name, Course::of(function));
        let arguments = if function.takes_two { "x, y" } else { "x" };
        writeln!(cases, "CASE(float, {name}f({arguments}), {low:e}, {span:e}, {step:e})")?;
        writeln!(cases, "CASE(double, {name}({arguments}), {low:e}, {span:e}, {step:e})")?;
    }
    std::fs::write(folder.join("cases.inc"), cases)?;
    std::fs::write(folder.join("yardstick.cu"), SOURCE)?;
    std::fs::write(
        folder.join("shares"),
        shares.iter().flat_map(|share| share.to_ne_bytes()).collect::<Vec<_>>(),
    )?;
    output(Command::new("nvcc").current_dir(folder).args([
        "-O3",
        "-arch=native",
        "--extended-lambda",
        "yardstick.cu",
    ]))?;
    let settings = [THREADS, ROUNDS as usize, RUNS].map(|n| n.to_string());
    let printed = output(Command::new(folder.join("a.out")).current_dir(folder).args(settings))?;
    let numbers = printed.split_whitespace().map(str::parse).collect::<Result<Vec<f64>, _>>()?;
    ensure!(numbers.len() == 4 * functions.len(), "the yardstick printed {printed:?}");
    Ok(numbers.as_chunks().0.iter().map(|&[time, sum]| (time, sum)).collect())
}

fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = command.output().with_context(|| format!("cannot run {name}"))?;
    ensure!(output.status.success(), "{name} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}
