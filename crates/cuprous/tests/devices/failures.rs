//! A failed check is an error with its line and values. It spoils what depends on it, and nothing else.

use cuprous::prelude::*;
use cuprous::{ErrorKind, Result};

use crate::message;

crate::cases! {
    an_index_out_of_bounds_names_its_line,
    every_kind_of_check_shows_its_values,
    a_failure_spoils_what_is_computed_from_it,
    a_failure_crosses_queues,
    a_failure_after_a_seen_one_is_reported,
    nothing_loops_on_what_a_failed_thread_left_unwritten,
    a_dropped_queue_has_finished_its_work,
    a_failure_among_thousands_of_launches_is_found,
    a_million_threads_may_fail,
    barriers_and_shuffles_do_not_wait_for_a_failed_thread,
    a_spinning_thread_notices_a_failure,
    divergent_barriers_and_shuffles_are_refused,
    recursion_and_oversized_kernels_are_refused,
    what_the_twin_could_get_wrong_is_refused,
    running_out_of_memory_is_an_error,
}

const COPY_LINE: u32 = line!() + 4;
#[kernel]
fn gather(x: &[i32], from: usize, y: &mut [i32]) {
    let i = thread::global_x();
    y[i] = x[from + i];
}

fn an_index_out_of_bounds_names_its_line(dev: &Device) -> Result<()> {
    let (x, mut y) = (Array::arange(dev, 0..6)?, Array::zeros(dev, 6)?);
    gather(Grid::new(2, 3), &x, 1, &mut y)?;
    let error = dev.sync().expect_err("the last thread reads past the end");
    let expected = format!(
        "kernel `gather` failed at {}:{COPY_LINE}:12: index out of bounds: the len is 6 but the index is 6 \
         (block [1, 0, 0], thread [2, 0, 0])",
        file!()
    );
    assert_eq!((error.kind(), error.to_string()), (ErrorKind::KernelFailed, expected));

    // An index is 64 bits wide, and wraps.
    let mut z = Array::zeros(dev, 1)?;
    gather(Grid::new(1, 1), &x, 1 << 32, &mut z)?;
    assert!(message(dev.sync()).contains("the index is 4294967296 "));
    assert_eq!(x.sum().item()?, 15);
    Ok(())
}

fn every_kind_of_check_shows_its_values(dev: &Device) -> Result<()> {
    #[kernel]
    fn fail(way: u8, n: i32, ratio: f32, grid: NdRef<i32, 2>, out: &mut [i32]) {
        let (local, i) = ([1, 2, 3], n as usize);
        out[0] = match way {
            0 => 7 / n,
            1 => i32::MIN % n,
            2 => local[i],
            3 => grid[[1, i]],
            4 => out[i..][0],
            5 => out[..=i][0],
            6 => local[i..1][0],
            7 => (0..n).step_by(i).sum(),
            8 => panic!("{{{n}}} of {} is {flag:?}, né {0}", ratio, flag = n < 0),
            9 => {
                assert!(n > 0);
                assert_eq!(n, 3, "ratio {ratio}");
                0
            }
            _ => unreachable!(),
        };
    }

    let expected = [
        (0, 0, "attempt to divide 7 by zero"),
        (1, -1, "attempt to take the remainder of -2147483648 by -1, which overflows"),
        (2, 3, "index out of bounds: the len is 3 but the index is 3"),
        (3, 5, "index out of bounds: the shape is [2, 5] but the index is [1, 5]"),
        (4, 2, "range start index 2 out of range for slice of length 1"),
        (5, 1, "range end index 1 out of range for slice of length 1"),
        (6, 2, "slice index starts at 2 but ends at 1"),
        (7, 0, "the step of `step_by` is zero"),
        (8, -4, "{-4} of 0.1 is true, né 0.1"),
        (9, 0, "assertion failed: n > 0"),
        (9, 1, "assertion `left == right` failed: ratio 0.1\n  left: 1\n right: 3"),
        (10, 0, "internal error: entered unreachable code"),
    ];
    let grid = Array::zeros(dev, [2, 5])?;
    for (way, n, text) in expected {
        let mut out = Array::zeros(dev, 1)?;
        fail(Grid::new(1, 1), way, n, 0.1, &grid, &mut out)?;
        let found = message(out.item());
        assert!(
            found.contains(file!())
                && found.ends_with(&format!(": {text} (block [0, 0, 0], thread [0, 0, 0])")),
            "{found}"
        );
    }
    Ok(())
}

fn a_failure_spoils_what_is_computed_from_it(dev: &Device) -> Result<()> {
    let (x, mut y, mut z) = (Array::arange(dev, 0..4)?, Array::zeros(dev, 4)?, Array::zeros(dev, 4)?);
    gather(Grid::new(1, 4), &x, 1, &mut y)?;
    let derived = (&y + &x).sum().eval()?;
    gather(Grid::new(1, 4), &y, 9, &mut z)?;

    // The next wait has it, whatever it waits for. The second failure is only a consequence.
    let first = message(x.to_vec());
    assert!(first.contains("the index is 4"), "{first}");
    assert_eq!(x.to_vec()?, [0, 1, 2, 3]);
    for spoilt in [y.slice(s![..1])?, derived.view(), z.view()] {
        assert_eq!(message(spoilt.to_vec()), first);
    }

    y.slice_mut(s![1..])?.assign(5)?;
    assert_eq!(message(y.to_vec()), first);
    y.update(|y| y + 1)?;
    assert_eq!(message(y.to_vec()), first);
    y.assign(&x)?;
    assert_eq!(y.to_vec()?, [0, 1, 2, 3]);
    Ok(())
}

fn a_failure_crosses_queues(dev: &Device) -> Result<()> {
    let (other, x, mut y) = (dev.new_stream()?, Array::arange(dev, 0..4)?, Array::zeros(dev, 4)?);
    gather(Grid::new(1, 4).on(&other), &x, 1, &mut y)?;
    assert_eq!(x.sum().item()?, 6);
    assert!(message((&y + 1).to_vec()).contains("the index is 4"));
    // It has been collected.
    other.sync()
}

fn a_failure_among_thousands_of_launches_is_found(dev: &Device) -> Result<()> {
    let (x, mut good, mut bad) = (Array::arange(dev, 0..4)?, Array::zeros(dev, 1)?, Array::zeros(dev, 1)?);
    for turn in 0..3000 {
        gather(Grid::new(1, 1), &x, turn % 4, &mut good)?;
        gather(Grid::new(1, 1), &x, if turn == 700 { 77 } else { 0 }, &mut bad)?;
    }
    assert!(message(dev.sync()).contains("the index is 77"));
    assert!(message(bad.item()).contains("the index is 77"));
    assert_eq!(good.item()?, 3);
    Ok(())
}

fn a_million_threads_may_fail(dev: &Device) -> Result<()> {
    let (x, mut y) = (Array::zeros(dev, 0)?, Array::zeros(dev, 1)?);
    gather(Grid::cover(1 << 20), &x, 0, &mut y)?;
    // The values and the position come from one thread.
    let found = message(dev.sync());
    let numbers: Vec<usize> =
        found.split(|c: char| !c.is_ascii_digit()).filter_map(|word| word.parse().ok()).collect();
    let [.., 0, index, block, 0, 0, thread, 0, 0] = numbers[..] else { panic!("{found}") };
    assert_eq!(index, block * 256 + thread);
    Ok(())
}

fn barriers_and_shuffles_do_not_wait_for_a_failed_thread(dev: &Device) -> Result<()> {
    #[kernel]
    fn together(x: &[i32], y: &mut [i32]) {
        let (tile, t) = (block::shared::<i32, 128>(), thread::local_x());
        tile[t] = x[t];
        for _ in 0..3 {
            block::sync();
            let next = warp::shuffle_xor(tile[127 - t], 1);
            block::sync();
            tile[t] = next;
        }
        y[t] = tile[t];
    }

    let mut y = Array::zeros(dev, 128)?;
    together(Grid::new(4, 128), &Array::zeros(dev, 70)?, &mut y)?;
    assert!(message(y.to_vec()).contains("the len is 70"));
    Ok(())
}

fn a_spinning_thread_notices_a_failure(dev: &Device) -> Result<()> {
    #[kernel]
    fn hand_over(x: &[u32], flag: &[Atomic<u32>]) {
        if thread::global_x() == 0 {
            flag[0].store(x[0]);
        } else if thread::global_x() >= 32 {
            while flag[0].load() == 0 {}
        }
    }

    let mut flag = Array::zeros(dev, 1)?;
    hand_over(Grid::new(3, 64), &Array::ones(dev, 1)?, &mut flag)?;
    flag.assign(0)?;
    dev.sync()?;
    hand_over(Grid::new(3, 64), &Array::ones(dev, 0)?, &mut flag)?;
    assert!(message(dev.sync()).contains("the len is 0"));
    Ok(())
}

fn divergent_barriers_and_shuffles_are_refused(dev: &Device) -> Result<()> {
    const LINE: u32 = line!();
    #[kernel]
    fn leave_early(x: &mut [i32]) {
        if thread::global_x() >= x.len() {
            return;
        }
        block::sync();
    }

    #[kernel]
    fn uneven_turns(x: &mut [i32]) {
        for _ in 0..thread::local_x() / 32 {
            block::sync();
        }
        x[0] = 1;
    }

    #[kernel]
    fn half_a_warp(x: &mut [i32]) {
        if thread::local_x() < 16 {
            x[0] = warp::shuffle(1, 0);
        }
    }

    #[kernel]
    #[expect(clippy::while_immutable_condition, reason = "other threads could change it")]
    fn racy_bound(x: &mut [i32]) {
        while x[0] < 5 {
            block::sync();
        }
    }

    #[kernel]
    fn same_for_the_block(turns: &[u32], x: &mut [i32]) {
        if block::index_x() >= turns.len() {
            return;
        }
        for _ in 0..turns[block::index_x()] {
            if thread::local_x() == 0 {
                x[block::index_x()] += 1;
            }
            block::sync();
        }
    }

    let (mut x, grid, file) = (Array::zeros(dev, 2)?, Grid::new(3, 64), file!());
    let expected = format!(
        "cannot compile kernel `leave_early`: every thread of a block must reach the barrier at {file}:{}:9, but the \
         branch at {file}:{}:12 may send them different ways. Move the barrier out of the branch, and guard the work \
         around it instead of leaving early. If they always go the same way, say so with \
         `unsafe {{ block::assume_converged() }}` ahead of the barrier",
        LINE + 6,
        LINE + 3,
    );
    assert_eq!(message(leave_early(grid, &mut x)), expected);
    assert!(message(uneven_turns(grid, &mut x)).contains("must reach the barrier"));
    assert!(
        message(half_a_warp(grid, &mut x)).contains("every thread of a warp must reach the warp operation")
    );
    assert!(message(racy_bound(grid, &mut x)).contains("must reach the barrier"));
    same_for_the_block(grid, &Array::from_slice(dev, 2, &[3, 5])?, &mut x)?;
    assert_eq!(x.to_vec()?, [3, 5]);
    Ok(())
}

fn recursion_and_oversized_kernels_are_refused(dev: &Device) -> Result<()> {
    #[device]
    fn fibonacci(n: u32) -> u32 {
        if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) }
    }

    #[kernel]
    fn recurse(x: &mut [u32]) {
        x[0] = fibonacci(x[0]);
    }

    #[kernel]
    fn too_much_shared(x: &mut [u32]) {
        x[0] = block::shared::<u32, 13_000>()[x[0] as usize];
    }

    #[kernel]
    fn too_many_items(x: &mut [u32]) {
        x[0] = [[0; 1000]; 1000][1][2];
    }

    #[kernel]
    fn too_many_bytes(table: [u32; 1100], x: &mut [u32]) {
        x[0] = table[3];
    }

    let (mut x, grid) = (Array::zeros(dev, 1)?, Grid::new(1, 1));
    let refusal = recurse(grid, &mut x).expect_err("it recurses");
    assert_eq!(refusal.kind(), ErrorKind::Compile);
    assert!(
        refusal
            .to_string()
            .contains(&format!("cannot recurse, so use a loop instead of the call at {}", file!()))
    );
    assert!(
        message(too_much_shared(grid, &mut x))
            .contains("its shared arrays take 52000 bytes, and the limit is 49152")
    );
    assert!(message(too_many_items(grid, &mut x)).contains("can have 65536 items"));
    assert!(
        message(too_many_bytes(grid, [0; 1100], &mut x))
            .contains("its arguments take 4440 bytes, and the limit is 4096")
    );
    Ok(())
}

fn what_the_twin_could_get_wrong_is_refused(dev: &Device) -> Result<()> {
    #[device]
    fn next(counter: &mut usize) -> usize {
        *counter += 1;
        *counter
    }

    #[kernel]
    fn right_side_first(x: &mut [f32]) {
        let mut counter = 0;
        x[next(&mut counter)] += next(&mut counter) as f32;
    }

    #[kernel]
    fn left_side_first<T: Float>(x: &mut [T]) {
        let mut counter = 0;
        x[next(&mut counter)] += T::of(next(&mut counter) as f64);
    }

    mod marked {
        #[cuprous::device]
        pub(super) fn answer() -> f32 {
            1.0
        }
    }

    use marked::*;
    fn answer() -> f32 {
        2.0
    }

    #[kernel]
    fn hidden(x: &mut [f32]) {
        x[0] = answer();
    }

    let (mut x, grid) = (Array::zeros(dev, 3)?, Grid::new(1, 1));
    right_side_first(grid, &mut x)?;
    assert_eq!(x.to_vec()?, [0.0, 0.0, marked::answer()]);
    assert!(message(left_side_first(grid, &mut x)).contains("one side changes what the other uses"));
    assert!(message(hidden(grid, &mut x)).contains("answer` needs `#[device]`: it hides"));
    Ok(())
}

fn running_out_of_memory_is_an_error(dev: &Device) -> Result<()> {
    let error = Array::<f64>::zeros(dev, 1 << 55).expect_err("no device has 256 PiB");
    assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{error}");
    assert_eq!(Array::<f64>::ones(dev, 3)?.sum().item()?, 3.0);
    Ok(())
}

fn a_failure_after_a_seen_one_is_reported(dev: &Device) -> Result<()> {
    let (x, mut y) = (Array::arange(dev, 0..4)?, Array::zeros(dev, 1)?);
    for index in [5, 6] {
        gather(Grid::new(1, 1), &x, index, &mut y)?;
        assert!(message(dev.sync()).contains(&format!("the index is {index}")));
    }
    assert!(message(y.item()).contains("the index is 6"));
    Ok(())
}

fn nothing_loops_on_what_a_failed_thread_left_unwritten(dev: &Device) -> Result<()> {
    /// From 0 this never ends.
    #[device]
    fn collatz(mut n: i32) -> i32 {
        let mut steps = 0;
        while n != 1 {
            n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
            steps += 1;
        }
        steps
    }

    #[kernel]
    fn after_a_barrier(x: &[i32], y: &mut [i32]) {
        let start = block::shared::<i32, 1>();
        if thread::local_x() == 0 {
            start[0] = 0;
            start[0] = x[0];
        }
        block::sync();
        y[thread::local_x()] = collatz(start[0]);
    }

    let (empty, mut y, mut z) = (Array::zeros(dev, 0)?, Array::zeros(dev, 64)?, Array::zeros(dev, 64)?);
    after_a_barrier(Grid::new(1, 64), &empty, &mut y)?;
    if !dev.is_gpu() {
        // Only the CPU knows of the failure in time to leave this launch out.
        after_a_barrier(Grid::new(1, 64), &y, &mut z)?;
    }
    assert!(message(dev.sync()).contains("the len is 0"));
    Ok(())
}

fn a_dropped_queue_has_finished_its_work(dev: &Device) -> Result<()> {
    let (x, mut y) = (Array::arange(dev, 0..300)?, Array::zeros(dev, 300)?);
    for i in 0..300 {
        gather(Grid::new(1, 1).on(&dev.new_stream()?), &x, i, &mut y.slice_mut(s![i..=i])?)?;
    }
    assert_eq!(y.to_vec()?, x.to_vec()?);
    Ok(())
}
