//! Random chains of views, operators and reductions, fused, against the same steps taken one by one.

use cuprous::prelude::*;
use cuprous::{Result, Slice};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::reference::{Host, first_extreme, scrambled};

crate::cases! {
    views_of_arrays_hold_the_right_elements,
    fused_expressions_match_their_steps,
    each_step_alone_matches_too,
    updates_of_any_slice_read_the_old_values,
}

/// Its number is a seed for the details, so that any step suits any shape.
#[derive(Clone, Copy, Debug)]
enum Step {
    Slice(usize),
    Index(usize),
    Permute(usize),
    Broadcast(usize),
    Reshape(usize),
    /// With a new array, which is broadcast.
    Combine(usize),
    /// With its own reflection.
    Reflect(usize),
    Centre(usize),
    Sum(usize),
    ArgMax(usize),
    /// With a changed slice of itself.
    Concat(usize),
    Roll(usize),
    Take(usize),
    /// By a closure with two results.
    Map(usize),
}

const VIEWS: [fn(usize) -> Step; 5] =
    [Step::Slice, Step::Index, Step::Permute, Step::Broadcast, Step::Reshape];
const COMPUTATIONS: [fn(usize) -> Step; 9] = [
    Step::Combine,
    Step::Reflect,
    Step::Centre,
    Step::Sum,
    Step::ArgMax,
    Step::Concat,
    Step::Roll,
    Step::Take,
    Step::Map,
];

/// Runs `property` on the same `cases` every time, as each new case compiles new kernels.
fn for_all(cases: u32, kinds: &[fn(usize) -> Step], property: impl Fn(Host<i16>, &[Step]) -> Result<()>) {
    let shapes = prop::collection::vec(prop::sample::select(vec![1, 2, 3, 4, 7, 8, 16, 33]), 1..4);
    let step = (prop::sample::select(kinds.to_vec()), 0..1usize << 20).prop_map(|(kind, seed)| kind(seed));
    let scale = std::env::var("CUPROUS_TEST_SCALE").map_or(1, |scale| scale.parse().expect("a whole number"));
    let config = Config {
        cases: cases * scale,
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&(shapes, prop::collection::vec(step, 2..7)), |(shape, steps)| {
        Ok(property(numbers(&shape, 0), &steps)?)
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

fn numbers(shape: &[usize], seed: usize) -> Host<i16> {
    Host::new(shape, |n| scrambled(n + seed, 1 << 16) as i16)
}

/// A range of `axis` that is not empty, and the indices in it.
fn range(shape: &[usize], axis: usize, seed: usize) -> (Vec<Slice>, Vec<usize>) {
    let low = scrambled(seed + 1, shape[axis].div_ceil(2));
    let high = shape[axis] - 1 - scrambled(seed + 2, (shape[axis] - low).div_ceil(2));
    let step = [1, 1, 2, 3, -1, -2isize][scrambled(seed + 3, 6)];
    let (mut slices, mut indices) = (vec![Slice::from(..); axis], (low..=high).collect::<Vec<_>>());
    if step < 0 {
        indices.reverse();
    }
    slices.push(Slice::from(indices[0]..=indices[indices.len() - 1]).step(step));
    (slices, indices.into_iter().step_by(step.unsigned_abs()).collect())
}

/// Takes `step` on both sides.
fn take<'a>(
    dev: &Device,
    host: Host<i16>,
    x: Expr<'a, i16>,
    step: Step,
) -> Result<(Host<i16>, Expr<'a, i16>)> {
    if host.shape.is_empty() {
        return take(dev, host.reshape(&[1]), x.slice(s![NewAxis]), step);
    }
    let (mut shape, rank) = (host.shape.clone(), host.shape.len());
    let some_axes = |seed: usize| (0..rank).filter(|axis| seed >> axis & 1 == 1).collect::<Vec<_>>();
    let sum = |row: &[i16]| row.iter().copied().fold(0, i16::wrapping_add);
    Ok(match step {
        Step::Slice(seed) => {
            let (slices, indices) = range(&shape, seed % rank, seed);
            (host.pick(seed % rank, &indices), x.slice(&slices[..]))
        }
        Step::Index(seed) => {
            let (axis, index) = (seed % rank, scrambled(seed, shape.remove(seed % rank)));
            let slices = [vec![Slice::from(..); axis], vec![index.into()]].concat();
            (host.pick(axis, &[index]).reshape(&shape), x.slice(&slices[..]))
        }
        Step::Permute(seed) => {
            let mut order: Vec<usize> = (0..rank).collect();
            order.sort_by_key(|axis| scrambled(seed + axis, 100));
            (host.permute(&order), x.permute(&order[..]))
        }
        Step::Broadcast(seed) => {
            shape.insert(0, 1);
            shape.iter_mut().filter(|len| **len == 1).take(2).for_each(|len| *len += seed % 3);
            (host.broadcast_to(&shape), x.broadcast_to(shape))
        }
        Step::Reshape(seed) => {
            let len = host.data.len();
            let divisors: Vec<usize> = (1..=len).filter(|&n| len.is_multiple_of(n)).collect();
            let rows = divisors[seed % divisors.len()];
            (host.reshape(&[rows, len / rows]), x.reshape([rows, REST]))
        }
        Step::Combine(seed) => {
            some_axes(seed).into_iter().for_each(|axis| shape[axis] = 1);
            let other = numbers(&shape[scrambled(seed, rank)..], seed);
            (host.zip(&other, |a, b| a.wrapping_mul(3).wrapping_sub(b)), x * 3 - other.on(dev)?)
        }
        Step::Reflect(seed) => {
            let expected = host.zip(&host.flip(seed % rank), |a, b| if a < b { !a } else { b });
            let reflection = x.flip(seed % rank);
            (expected, x.lt(&reflection).select(!&x, reflection))
        }
        Step::Centre(seed) => {
            let axes = some_axes(seed);
            axes.iter().for_each(|&axis| shape[axis] = 1);
            let sums = host.reduce(&axes, sum).reshape(&shape);
            (host.zip(&sums, i16::wrapping_sub), &x - x.sum_axis(keep(&axes[..])))
        }
        Step::Concat(seed) => {
            let (axis, (slices, indices)) = (seed % rank, range(&shape, seed % rank, seed));
            let part = host.pick(axis, &indices);
            let part = part.zip(&part, |a, _| 1000 / (a | 1));
            (Host::concat(&[part, host], axis), concat([1000 / (x.slice(&slices[..]) | 1), x], axis))
        }
        Step::Roll(seed) => {
            let (axis, len) = (seed % rank, shape[seed % rank]);
            let indices: Vec<usize> = (0..len).map(|n| (n + seed) % len).collect();
            (host.pick(axis, &indices), x.roll(-(seed as i64), axis))
        }
        Step::Take(seed) => {
            let picked = Host::new(&[1 + seed % 9], |n| scrambled(n + seed, shape[seed % rank]));
            (
                host.pick(seed % rank, &picked.data),
                x.take(picked.on(dev)?.into_expr().cast::<i64>(), seed % rank),
            )
        }
        Step::Map(seed) => {
            let (mask, axis) = (seed as i16, seed % rank);
            let (a, b) = zip((&x, x.flip(axis))).map(closure!(|a: i16, b: i16| (a ^ mask, a.max(b))));
            (host.zip(&host.flip(axis), |a, b| (a ^ mask).wrapping_sub(a.max(b))), a - b)
        }
        Step::Sum(seed) => (host.reduce(&[seed % rank], sum), x.sum_axis(seed % rank)),
        Step::ArgMax(seed) => {
            let axes = some_axes(seed);
            (host.reduce(&axes, |row| first_extreme(row, i16::gt) as i16), x.argmax_axis(&axes[..]).cast())
        }
    })
}

fn check_steps(dev: &Device, host: Host<i16>, steps: &[Step]) -> Result<()> {
    let (start, mut sides) = (host.on(dev)?.into_expr(), Vec::new());
    let (result, x) = steps.iter().try_fold((host, start), |(host, x), &step| {
        sides.push((host.clone(), x.clone()));
        take(dev, host, x, step)
    })?;
    result.check(&x, "the result")?;
    sides.push((result, x));
    // Results that are asked for together share work, and read each other.
    let (hosts, exprs): (Vec<_>, Vec<_>) = sides.into_iter().skip(steps.len() - 2).unzip();
    hosts.iter().zip(eval(exprs)?).try_for_each(|(host, array)| host.check(array, "one of several results"))
}

fn each_step_alone_matches_too(dev: &Device) -> Result<()> {
    for_all(20, &[&VIEWS[..], &COMPUTATIONS].concat(), |mut host, steps| {
        let mut x = host.on(dev)?;
        for &step in steps {
            let (next, expr) = take(dev, host, x.into_expr(), step)?;
            (host, x) = (next, expr.eval()?);
        }
        host.check(x, "the result")
    });
    Ok(())
}

fn views_of_arrays_hold_the_right_elements(dev: &Device) -> Result<()> {
    for_all(100, &VIEWS, |host, steps| check_steps(dev, host, steps));
    Ok(())
}

fn fused_expressions_match_their_steps(dev: &Device) -> Result<()> {
    for_all(60, &[&VIEWS[..], &COMPUTATIONS].concat(), |host, steps| {
        // The second time, the same graph is not planned again.
        [numbers(&host.shape, 1), host].into_iter().try_for_each(|host| check_steps(dev, host, steps))
    });
    Ok(())
}

fn updates_of_any_slice_read_the_old_values(dev: &Device) -> Result<()> {
    for_all(20, &[Step::Slice], |mut host, steps| {
        let mut x = host.on(dev)?;
        let Step::Slice(seed) = steps[0] else { unreachable!("only slices were asked for") };
        let axis = seed % host.shape.len();
        let (slices, indices) = range(&host.shape, axis, seed);
        x.update_slice(&slices[..], |x| (!x.flip(0)).slice(&slices[..]))?;
        let (places, old) = (Host::new(&host.shape, |n| n).pick(axis, &indices), host.flip(0));
        places.data.into_iter().for_each(|n| host.data[n] = !old.data[n]);
        host.check(&x, "the updated array")
    });
    Ok(())
}
