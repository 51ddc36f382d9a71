//! Capture and replay.

use cuprous::prelude::*;
use cuprous::{ErrorKind, Result};

use crate::message;
use crate::support::{count_down, delay, spoilt};

crate::cases![
    a_replay_does_what_the_closure_would,
    arrays_may_be_swapped_and_replaced,
    a_replay_keeps_its_order_with_other_queues,
    a_graph_owns_its_constants_and_temporaries,
    a_failure_in_a_replay_names_its_kernel,
    a_replay_passes_failures_on_or_overwrites_them,
    kernels_may_print_and_meet,
    what_cannot_be_repeated_is_refused,
    a_replay_needs_its_own_state,
    nothing_escapes_from_a_capture,
    a_capture_that_fails_leaves_the_state_as_it_was,
    an_expression_that_has_ended_is_no_obstacle,
    other_threads_work_during_a_capture,
];

type Pair = (Array<i32>, Array<i32>);

fn pair(dev: &Device, len: usize) -> Result<Pair> {
    Ok((Array::arange(dev, 1..len + 1)?, Array::zeros(dev, len)?))
}

/// Checks that `step` gives the same when it is replayed as when it is called, also on contents that change.
pub(crate) fn replays_alike<T: cuprous::Scalar>(
    make: impl Fn() -> Result<[Array<T>; 2]>,
    step: impl Fn(&mut [Array<T>; 2]) -> Result<()>,
) -> Result<()> {
    let (mut replayed, mut called) = (make()?, make()?);
    let mut graph = replayed[0].device().capture(&mut replayed, &step)?;
    for round in 0..4 {
        for (replayed, called) in replayed.iter_mut().zip(&mut called) {
            assert_eq!(replayed.to_vec()?, called.to_vec()?, "after {round} rounds");
            [replayed, called].into_iter().try_for_each(|x| x.update(|x| x.flip(0)))?;
        }
        graph.replay(&mut replayed).and_then(|()| step(&mut called))?;
    }
    Ok(())
}

fn a_replay_does_what_the_closure_would(dev: &Device) -> Result<()> {
    let len = if dev.is_gpu() { 300_000 } else { 300 };
    let make = || Ok([Array::<i32>::arange(dev, 1..len + 1)?, Array::zeros(dev, len as usize)?]);
    replays_alike(make, |[x, y]| {
        let mut counts = Array::<i32>::zeros(dev, 3)?;
        let mut table = Array::from_slice(dev, 3, &[5, 6, 7])?;
        count_down(Grid::cover(3), &mut table)?;
        counts.update(|counts| counts + &table)?;
        let order = (&*x * 7919 % 1009).argsort(0).eval()?;
        y.update(|y| y + x.take(&order, 0).cumsum(0) + counts.sum() + x.max())?;
        x.assign(concat([y.slice(s![1..])?, y.slice(s![..1])?], 0))?;
        x.slice_mut(s![..3])?.copy_from(&counts)
    })
}

fn arrays_may_be_swapped_and_replaced(dev: &Device) -> Result<()> {
    let make = || Ok([Array::<i32>::arange(dev, 1..6)?, Array::ones(dev, 5)?]);
    replays_alike(make, |[a, b]| {
        b.update(|b| b + &*a)?;
        std::mem::swap(a, b);
        Ok(())
    })?;
    replays_alike(make, |[a, b]| {
        let next = (&*a + 2 * &*b).eval()?;
        *b = std::mem::replace(a, next);
        Ok(())
    })?;
    replays_alike(make, |_| Ok(()))
}

fn a_replay_keeps_its_order_with_other_queues(dev: &Device) -> Result<()> {
    let other = dev.new_stream()?;
    let mut state = pair(&other, 100)?;
    let mut graph = dev.capture(&mut state, |(x, y)| y.assign(&*x + 1))?;
    for round in 0..3 {
        delay(&other)?;
        state.0.assign(round)?;
        graph.replay(&mut state)?;
        assert_eq!(state.1.sum().item()?, 100 * (round + 1));
    }
    Ok(())
}

fn a_graph_owns_its_constants_and_temporaries(dev: &Device) -> Result<()> {
    let (mut total, mut table) = (Array::<i32>::zeros(dev, [])?, Array::<i32>::ones(dev, 10_000)?);
    let before = dev.memory()?.used();
    let mut graph = dev.capture(&mut total, |total| {
        (0..20).try_for_each(|_| total.update(|total| total + (2 * &table).eval().unwrap().into_expr().sum()))
    })?;
    // One block serves all twenty.
    assert!((40_000..160_000).contains(&(dev.memory()?.used() - before)));
    assert!(
        message(table.assign(5)).contains("a graph reads as a constant") && table.as_mut_slice().is_err()
    );

    table.move_to(&dev.new_stream()?)?;
    drop(table);
    let _others = [(); 3].map(|()| Array::full(dev, 10_000, 9));
    graph.replay(&mut total)?;
    assert_eq!(total.item()?, 400_000);

    let mut table = Array::<i32>::ones(dev, 2)?;
    let graph = dev.capture(&mut total, |total| total.assign(table.sum()))?;
    drop(graph);
    table.assign(6)
}

#[kernel]
fn divide(x: &mut [i32], by: &[i32]) {
    x[0] = 100 / (by[0] - 7);
}

fn a_failure_in_a_replay_names_its_kernel(dev: &Device) -> Result<()> {
    let mut state = (Array::full(dev, 1, 307)?, Array::<i32>::zeros(dev, 1)?);
    // More steps than the graph has records.
    let mut graph = dev.capture(&mut state, |(x, y)| {
        (0..300).try_for_each(|_| count_down(Grid::cover(1), x))?;
        divide(Grid::new(1, 1), y, &*x)
    })?;
    for (start, expected) in
        [(307, "kernel `divide` failed"), (310, ""), (100, "element 0 is spent"), (310, "")]
    {
        state.0.assign(start).and_then(|()| state.1.assign(0))?;
        graph.replay(&mut state)?;
        if expected.is_empty() {
            assert_eq!(state.1.item()?, 33);
        } else {
            assert_eq!(dev.sync().unwrap_err().kind(), ErrorKind::KernelFailed);
            assert!(
                message(state.1.item()).contains(expected)
                    && message(state.0.item()).contains("graphs.rs") == (start == 307)
            );
        }
    }
    Ok(())
}

fn a_replay_passes_failures_on_or_overwrites_them(dev: &Device) -> Result<()> {
    let mut state = (spoilt(dev)?, Array::<i32>::ones(dev, 1)?);
    let mut overwrites = dev.capture(&mut state, |(x, y)| x.assign(&*y))?;
    let mut reads = dev.capture(&mut state, |(x, y)| y.update(|y| y + &*x))?;
    reads.replay(&mut state)?;
    assert!(state.0.item().is_err() && state.1.item().is_err());
    state.1.assign(3)?;
    overwrites.replay(&mut state)?;
    assert_eq!(state.0.item()?, 3);
    Ok(())
}

#[kernel]
fn rotate(x: &mut [i32]) {
    let i = thread::global_x();
    let next = x[(i + 1) % x.len()];
    grid::sync();
    x[i] = next;
    if i == 0 && next < 0 {
        println!("a replay prints {}", next);
    }
}

fn kernels_may_print_and_meet(dev: &Device) -> Result<()> {
    let make = || Ok([Array::<i32>::arange(dev, -1..127)?, Array::zeros(dev, 1)?]);
    replays_alike(make, |[x, _]| (0..2).try_for_each(|_| rotate(Grid::new(2, 64), x)))
}

fn what_cannot_be_repeated_is_refused(dev: &Device) -> Result<()> {
    let (mut x, mut outside) = (Array::<f32>::eye(dev, [2, 2], 0)?, Array::<f32>::zeros(dev, 1)?);
    let mut other = dev.capture(&mut outside, |_| Ok(()))?;
    let triangle =
        sparse::Csr::from_dense(&x)?.triangular(linalg::Triangle::Lower, linalg::Diagonal::Stored)?;
    let mut refused = |cause: &str, work: &mut dyn FnMut(&mut Array<f32>) -> Result<()>| {
        // Dropping the error does not help.
        let found = message(dev.capture(&mut x, |x| work(x).or(Ok(()))));
        assert!(found.contains(cause) && found.contains("graphs.rs"), "{found}");
    };
    refused("a wait", &mut |x| x.sum().item().map(drop));
    refused("a wait", &mut |_| dev.sync());
    refused("a prefetch", &mut |x| x.prefetch(dev));
    refused("an event", &mut |_| dev.event().map(drop));
    refused("a download", &mut |x| x.download().map(drop));
    refused("`LU factorisation`", &mut |x| linalg::det(&*x).map(drop));
    refused("sparse", &mut |x| triangle.solve(&*x).eval().map(drop));
    refused("a draw", &mut |x| x.assign(&Rng::seed(1).normal::<f32>(dev, [2, 2])?));
    refused("`raw pointer`", &mut |x| dev.with_ptr(&*x, drop));
    refused("another capture", &mut |x| dev.capture(x, |_| Ok(())).map(drop));
    refused("`replay`", &mut |_| other.replay(&mut outside));
    refused("not in its state", &mut |_| outside.assign(1.0));
    if dev.is_gpu() {
        refused("cannot hold work on cpu", &mut |_| Array::<f32>::ones(&Device::cpu(), 1).map(drop));
    }
    assert_eq!((x.sum().item()?, outside.item()?), (2.0, 0.0));
    Ok(())
}

fn a_replay_needs_its_own_state(dev: &Device) -> Result<()> {
    let (mut x, mut y) = pair(dev, 3)?;
    let mut graph = dev.capture(&mut (&mut x, &mut y), |(x, y)| y.assign(&**x))?;
    assert!(message(graph.replay(&mut (&mut y, &mut x))).contains("array 0 of the state is not the one"));
    assert!(message(graph.replay(&mut x)).contains("captured with 2 arrays, but its state has 1"));
    let mut state = vec![x, y];
    graph.replay(&mut state)?;
    assert_eq!(state[1].to_vec()?, [1, 2, 3]);
    state[0] = Array::zeros(dev, 3)?;
    assert!(graph.replay(&mut state).is_err());
    Ok(())
}

fn nothing_escapes_from_a_capture(dev: &Device) -> Result<()> {
    let (mut x, mut escaped) = (Array::<i32>::ones(dev, 3)?, Vec::new());
    drop(dev.capture(&mut x, |x| x.eval().map(|copy| escaped.push(copy)))?);
    let uses = [
        escaped[0].to_vec().map(drop),
        escaped[0].assign(1),
        dev.capture(&mut x, |x| x.assign(&escaped[0])).map(drop),
    ];
    uses.into_iter().for_each(|outcome| assert!(message(outcome).contains("made inside `capture`")));

    let mut state = [x.eval()?, (2 * &x).eval()?];
    let steals = dev.capture(&mut state, |[a, b]| {
        let first = std::mem::replace(a, Array::zeros(dev, 3)?);
        escaped.push(std::mem::replace(b, first));
        Ok(())
    });
    assert!(message(steals).contains("array 0 was moved out"));
    // No two of them share their memory.
    assert!(state[0].to_vec().is_err() && state[1].to_vec()? == [1; 3] && escaped[1].to_vec()? == [2; 3]);

    let mut owner = None;
    let converts = dev
        .capture(&mut x, |x| Array::zeros(dev, 3).map(|other| owner = Some(std::mem::replace(x, other) + 1)));
    assert!(converts.is_err() && x.to_vec().is_err() && owner.unwrap().to_vec()? == [2; 3]);
    Ok(())
}

fn a_capture_that_fails_leaves_the_state_as_it_was(dev: &Device) -> Result<()> {
    let mut state = pair(dev, 3)?;
    let replace = |(x, y): &mut Pair| {
        *y = (&*y + 1).eval()?;
        x.sum().eval().map(|sum| *x = sum)
    };
    let found = message(dev.capture(&mut state, replace));
    assert!(
        found.contains("array 0 went from [3] of i32 to [] of i32") && found.contains("graphs.rs"),
        "{found}"
    );
    assert!(dev.capture(&mut state, |state| replace(state).and_then(|()| dev.sync())).is_err());
    let panics = || {
        dev.capture(&mut state, |state| replace(state).and_then(|()| std::panic::resume_unwind(Box::new(()))))
    };
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(panics)).is_err());
    assert_eq!((state.0.to_vec()?, state.1.to_vec()?), (vec![1, 2, 3], vec![0; 3]));
    Ok(())
}

fn an_expression_that_has_ended_is_no_obstacle(dev: &Device) -> Result<()> {
    let mut x = Array::<i32>::pinned(dev, 3)?;
    let total = x.sum();
    assert_eq!(total.item()?, 0);
    let mut graph = dev.capture(&mut x, |x| (&*x + 1).eval().map(|next| *x = next))?;
    for _ in 0..2 {
        x.move_to(&dev.new_stream()?)?;
        graph.replay(&mut x)?;
    }
    assert_eq!(x.as_slice()?, [2; 3]);
    Ok(())
}

fn other_threads_work_during_a_capture(dev: &Device) -> Result<()> {
    let mut x = Array::<i32>::ones(dev, 3)?;
    let mut graph = dev.capture(&mut x, |x| {
        x.update(|x| x + 1)?;
        let elsewhere = || {
            dev.release_memory().and_then(|()| Array::<i32>::arange(&dev.new_stream()?, 0..5)?.sum().item())
        };
        assert_eq!(std::thread::scope(|scope| scope.spawn(elsewhere).join().unwrap())?, 10);
        let write = std::thread::scope(|scope| scope.spawn(|| x.assign(0)).join().unwrap());
        assert!(message(write).contains("another thread is capturing"));
        x.update(|x| x * 3)
    })?;
    std::thread::scope(|scope| scope.spawn(|| graph.replay(&mut x)).join().unwrap())?;
    assert_eq!(x.to_vec()?, [6; 3]);
    Ok(())
}
