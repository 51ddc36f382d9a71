//! Our side of each workload, with its reference. `peers.py` has the other side, under the same names.

use anyhow::Result;
use cuprous::prelude::*;
use rayon::prelude::*;

use crate::inputs::{Input, Inputs};
use crate::timing::{Timed, median, once};

/// Gives the time in microseconds, if the result is right.
type Workload = fn(&Inputs) -> Result<f64>;

/// In the order that they run, so that nothing has compiled `chain` before its first call.
pub(crate) const WORKLOADS: &[(&str, Workload)] = &[
    ("chain_first_call", chain_first_call),
    ("axpy", axpy),
    ("chain", chain),
    ("sum", sum),
    ("distance", distance),
    ("sum_axis0", |inputs| column_sums(inputs, inputs.shapes.square)),
    ("sum_axis1", sum_axis1),
    ("sum_skinny0", |inputs| column_sums(inputs, inputs.shapes.skinny)),
    ("argmax", argmax),
    ("transpose", transpose),
    ("softmax", softmax),
    ("layernorm", layernorm),
    ("stencil7", stencil7),
    ("tiny", tiny),
];

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    WORKLOADS.iter().map(|&(name, _)| name)
}

fn axpy(Inputs { dev, shapes, x, y, .. }: &Inputs) -> Result<f64> {
    median(dev, || (2.5 * &x.array + &y.array).eval())?.check(&[shapes.len], |i| 2.5 * x.at(i) + y.at(i))
}

fn chain(inputs: &Inputs) -> Result<f64> {
    median(&inputs.dev, || eval_chain(inputs))?.check(&[inputs.shapes.len], |i| chain_at(inputs, i))
}

fn chain_first_call(inputs: &Inputs) -> Result<f64> {
    // Another expression pays for starting the compiler and growing the memory pool.
    once(&inputs.dev, || (&inputs.x.array * 3.0).eval())?;
    once(&inputs.dev, || eval_chain(inputs))?.check(&[inputs.shapes.len], |i| chain_at(inputs, i))
}

fn eval_chain(inputs: &Inputs) -> cuprous::Result<Array<f32>> {
    let (x, y, z) = (&inputs.x.array, &inputs.y.array, &inputs.z.array);
    ((x * y + z).tanh() * (-x * x).exp() + y.sqrt()).eval()
}

fn chain_at(inputs: &Inputs, i: usize) -> f64 {
    let (x, y, z) = (inputs.x.at(i), inputs.y.at(i), inputs.z.at(i));
    (x * y + z).tanh() * (-x * x).exp() + y.sqrt()
}

fn sum(Inputs { dev, shapes, x, .. }: &Inputs) -> Result<f64> {
    median(dev, || x.array.sum().eval())?.check(&[], |_| total(shapes.len, |i| x.at(i)))
}

fn distance(Inputs { dev, shapes, x, y, .. }: &Inputs) -> Result<f64> {
    let timed = median(dev, || {
        let difference = &x.array - &y.array;
        (&difference * &difference).sum().eval()
    })?;
    timed.check(&[], |_| total(shapes.len, |i| (x.at(i) - y.at(i)).powi(2)))
}

fn column_sums(Inputs { dev, x, .. }: &Inputs, [height, width]: [usize; 2]) -> Result<f64> {
    let a = x.shaped([height, width])?;
    median(dev, || a.sum_axis(0).eval())?
        .check(&[width], |column| total(height, |i| x.at(i * width + column)))
}

fn sum_axis1(Inputs { dev, shapes, x, .. }: &Inputs) -> Result<f64> {
    let (a, [height, width]) = (x.shaped(shapes.square)?, shapes.square);
    median(dev, || a.sum_axis(1).eval())?.check(&[height], |i| row(x, i, width).sum())
}

fn argmax(Inputs { dev, shapes, x, .. }: &Inputs) -> Result<f64> {
    let first_greatest = |i, j| if x.at(j) > x.at(i) { j } else { i };
    let timed = median(dev, || x.array.argmax().eval())?;
    timed.check(&[], |_| (0..shapes.len).into_par_iter().reduce(|| 0, first_greatest) as f64)
}

fn transpose(Inputs { dev, shapes, x, .. }: &Inputs) -> Result<f64> {
    let (a, [height, width]) = (x.shaped(shapes.square)?, shapes.square);
    median(dev, || a.t().eval())?.check(&[width, height], |i| x.at(i % height * width + i / height))
}

fn softmax(Inputs { dev, shapes, x, .. }: &Inputs) -> Result<f64> {
    let (a, [_, width]) = (x.shaped(shapes.rows)?, shapes.rows);
    let timed = median(dev, || {
        let e = (&a - a.max_axis(keep(1))).exp();
        (&e / e.sum_axis(keep(1))).eval()
    })?;
    timed.check(&shapes.rows, |i| x.at(i).exp() / row(x, i / width, width).map(f64::exp).sum::<f64>())
}

fn layernorm(Inputs { dev, shapes, x, .. }: &Inputs) -> Result<f64> {
    let (a, [_, width]) = (x.shaped(shapes.rows)?, shapes.rows);
    let timed = median(dev, || {
        let centred = &a - a.mean_axis(keep(1));
        (&centred / ((&centred * &centred).mean_axis(keep(1)) + 1e-5).sqrt()).eval()
    })?;
    timed.check(&shapes.rows, |i| {
        let mean = row(x, i / width, width).sum::<f64>() / width as f64;
        let squares: f64 = row(x, i / width, width).map(|value| (value - mean).powi(2)).sum();
        (x.at(i) - mean) / (squares / width as f64 + 1e-5).sqrt()
    })
}

fn stencil7(Inputs { dev, shapes, x, .. }: &Inputs) -> Result<f64> {
    let (u, [side, ..]) = (x.shaped(shapes.cube)?, shapes.cube);
    let inner = side - 2;
    let timed = median(dev, || {
        let at = |i: usize, j: usize, k: usize| u.slice(s![i..i + inner, j..j + inner, k..k + inner]);
        let around = at(2, 1, 1)? + at(0, 1, 1)? + at(1, 2, 1)? + at(1, 0, 1)? + at(1, 1, 2)? + at(1, 1, 0)?;
        (around - 6.0 * at(1, 1, 1)?).eval()
    })?;
    timed.check(&[inner; 3], |i| {
        let centre = ((i / inner / inner + 1) * side + i / inner % inner + 1) * side + i % inner + 1;
        let pairs = [side * side, side, 1].map(|stride| x.at(centre - stride) + x.at(centre + stride));
        pairs.iter().sum::<f64>() - 6.0 * x.at(centre)
    })
}

/// The time of one call among many that do not wait for each other.
fn tiny(Inputs { dev, shapes, x, .. }: &Inputs) -> Result<f64> {
    const CALLS: u32 = 1000;
    let start = x.shaped([shapes.tiny])?;
    let Timed { micros, result } =
        median(dev, || (1..CALLS).try_fold((&start + 1.0).eval()?, |a, _| (&a + 1.0).eval()))?;
    let calls = f64::from(CALLS);
    Timed { micros: micros / calls, result }.check(&[shapes.tiny], |i| x.at(i) + calls)
}

fn total(len: usize, term: impl Fn(usize) -> f64 + Send + Sync) -> f64 {
    (0..len).into_par_iter().map(term).sum()
}

fn row(input: &Input, index: usize, width: usize) -> impl Iterator<Item = f64> {
    (index * width..(index + 1) * width).map(|i| input.at(i))
}
