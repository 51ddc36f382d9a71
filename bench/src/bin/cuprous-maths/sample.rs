//! A seeded sample, against mpmath.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cuprous::{Array, Device};
use fastrand::Rng;

use crate::catalogue::{Function, Width};
use crate::report;
use crate::ulp::{Worst, distance};

const SCRIPT: &str = include_str!("reference.py");

pub(crate) fn run(dev: &Device, functions: &[&Function], count: usize) -> Result<usize> {
    let folder = tempfile::tempdir()?;
    let script = folder.path().join("reference.py");
    std::fs::write(&script, SCRIPT)?;
    let mut misses = 0;
    // `sin_cos` has the results of `sin` and `cos`.
    for function in functions.iter().filter(|function| function.name != "sin_cos") {
        if function.takes_two {
            misses += sample::<f32>(dev, function, count, &script)?;
        }
        misses += sample::<f64>(dev, function, count, &script)?;
    }
    Ok(misses)
}

fn sample<T: Width>(dev: &Device, function: &Function, count: usize, script: &Path) -> Result<usize> {
    let (form, (gap_start, gap_end), mut rng) = (T::form(function), function.gap::<T>(), Rng::with_seed(1));
    let has_bound = |&(x, _): &(T, T)| x.to_f64() <= gap_start || x.to_f64() >= gap_end;
    let (xs, ys): (Vec<T>, Vec<T>) =
        std::iter::repeat_with(|| arguments(function, &mut rng)).filter(has_bound).take(count).unzip();
    let (x, y) = (Array::from_slice(dev, count, &xs)?, Array::from_slice(dev, count, &ys)?);
    let found = (form.of_arrays)(x.expr(), y.expr()).to_vec()?;

    let rows = (0..count).flat_map(|i| [xs[i], ys[i], found[i]].map(T::to_f64));
    let mut worst = Worst::default();
    for (i, [rounded, error]) in judged::<T>(function, rows, script)?.into_iter().enumerate() {
        worst.distance = worst.distance.max(distance(found[i], T::of(rounded)));
        if error > worst.error {
            let second = if function.takes_two { format!(", {:?}", ys[i]) } else { String::new() };
            (worst.error, worst.input) = (error, format!("{:?}{second}", xs[i]));
        }
    }
    let line = format_args!("{:8} {} {worst}, CUDA {}", function.name, T::NAME, form.bound);
    Ok(report(line, worst.distance <= form.bound))
}

fn arguments<T: Width>(function: &Function, rng: &mut Rng) -> (T, T) {
    let (x, y) = (argument::<T>(function, rng), argument(function, rng));
    // A power's error grows with its logarithm, so aim at all of the range.
    let aimed = T::of((2.0 * rng.f64() - 1.0) * f64::from(T::LEAST_EXPONENT) / x.to_f64().abs().log2());
    if function.name == "powf" && aimed.to_f64().is_finite() && rng.bool() {
        (x.abs(), aimed)
    } else {
        (x, y)
    }
}

/// A finite number that is not zero.
fn argument<T: Width>(function: &Function, rng: &mut Rng) -> T {
    let (share, sign) = (rng.f64(), if rng.bool() { 1.0 } else { -1.0 });
    let x = T::of(match rng.u8(..6) {
        0 => T::from_word(rng.u64(..)).to_f64(),
        1 => sign * (share * 20.0 - 10.0).exp2(),
        2 => sign * (share * 60.0 - 30.0).exp2(),
        3 => sign * (1.0 + (rng.f64() - 0.5) * (-share * f64::from(T::DIGITS)).exp2()),
        _ => function.typical.start + share * (function.typical.end - function.typical.start),
    });
    if x.to_f64().is_finite() && x != T::of(0.0) { x } else { argument(function, rng) }
}

/// The correctly rounded result and the error, for each three of `rows`: two arguments and what was found.
fn judged<T: Width>(
    function: &Function,
    rows: impl Iterator<Item = f64>,
    script: &Path,
) -> Result<Vec<[f64; 2]>> {
    let file = script.with_file_name("rows");
    std::fs::write(&file, rows.flat_map(f64::to_ne_bytes).collect::<Vec<_>>())?;
    let mut python = Command::new("python3");
    python
        .args([script, &file])
        .arg(function.c_name)
        .args([T::DIGITS, T::LEAST_EXPONENT].map(|n| n.to_string()));
    let output = python.output().context("cannot run python3")?;
    ensure!(output.status.success(), "the reference failed: {}", String::from_utf8_lossy(&output.stderr));
    let numbers: Vec<f64> = output.stdout.as_chunks().0.iter().copied().map(f64::from_ne_bytes).collect();
    Ok(numbers.as_chunks().0.to_vec())
}
