//! What the checked device finds, and the correct forms that it lets pass.

use cuprous::prelude::*;
use cuprous::{ErrorKind, Result};

/// The next wait's error, with each position in this file given as `+N`, in lines after `origin`.
#[track_caller]
fn finding(dev: &Device, origin: u32) -> String {
    let error = dev.sync().expect_err("expected a finding");
    assert_eq!(error.kind(), ErrorKind::KernelFailed);
    let text = error.to_string();
    let mut pieces = text.split(concat!(file!(), ":"));
    let mut relative = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (line, rest) = piece.split_once(':').expect("a column follows the line");
        let line: u32 = line.parse().expect("a line follows the file");
        relative += &format!("+{}{}", line - origin, rest.trim_start_matches(|c: char| c.is_ascii_digit()));
    }
    relative
}

#[test]
fn two_writes_race_and_spoil_the_array() -> Result<()> {
    let origin = line!();
    #[kernel]
    fn claim(out: &mut [usize]) {
        out[0] = thread::global_x();
    }

    let (cpu, dev) = (Device::cpu(), Device::checked().new_stream()?);
    assert_eq!(dev.to_string(), "checked");
    let mut out = Array::zeros(&cpu, 1)?;
    claim(Grid::new(2, 1), &mut out)?;
    cpu.sync()?;
    claim(Grid::new(1, 1).on(&dev), &mut out)?;
    dev.sync()?;
    claim(Grid::new(2, 1).on(&dev), &mut out)?;
    assert_eq!(
        finding(&dev, origin),
        "kernel `claim` failed at +3: data race in global memory: this write (block [1, 0, 0], thread \
         [0, 0, 0]) is not ordered with the write (block [0, 0, 0], thread [0, 0, 0]) at +3"
    );
    assert!(out.to_vec().is_err());
    claim(Grid::new(2, 1), &mut Array::zeros(&cpu, 1)?)?;
    cpu.sync()
}

#[test]
fn a_barrier_orders_a_block_and_a_shuffle_does_not() -> Result<()> {
    let origin = line!();
    #[kernel]
    fn reverse(wait: bool, out: &mut [u32]) {
        let (tile, t) = (block::shared::<u32, 32>(), thread::local_x());
        tile[t] = t as u32;
        if wait {
            block::sync();
        }
        let first = warp::shuffle(t as u32, 0);
        out[thread::global_x()] = first + tile[31 - t];
    }

    let dev = Device::checked();
    let mut out = Array::zeros(&dev, 64)?;
    reverse(Grid::new(2, 32), true, &mut out)?;
    assert_eq!(out.to_vec()?[32], 31);
    reverse(Grid::new(2, 32), false, &mut out)?;
    assert_eq!(
        finding(&dev, origin),
        "kernel `reverse` failed at +9: data race in shared memory: this read (block [0, 0, 0], thread \
         [0, 0, 0]) is not ordered with the write (block [0, 0, 0], thread [31, 0, 0]) at +4"
    );
    Ok(())
}

#[test]
fn a_write_races_with_any_other_reader_and_barriers_do_not_order_blocks() -> Result<()> {
    let origin = line!();
    #[kernel]
    fn bump(wait: bool, count: &mut [u32]) {
        let seen = count[0];
        if wait {
            block::sync();
        }
        if thread::local_x() == 0 {
            count[0] = seen + 1;
        }
    }

    let dev = Device::checked();
    bump(Grid::new(1, 64), true, &mut Array::zeros(&dev, 1)?)?;
    dev.sync()?;
    bump(Grid::new(1, 64), false, &mut Array::zeros(&dev, 1)?)?;
    assert_eq!(
        finding(&dev, origin),
        "kernel `bump` failed at +8: data race in global memory: this write (block [0, 0, 0], thread \
         [0, 0, 0]) is not ordered with the read (block [0, 0, 0], thread [32, 0, 0]) at +3"
    );
    bump(Grid::new(2, 64), true, &mut Array::zeros(&dev, 1)?)?;
    assert!(finding(&dev, origin).contains("this read (block [1, 0, 0], thread [0, 0, 0]) is not ordered"));
    Ok(())
}

#[test]
fn a_hand_over_needs_both_fences() -> Result<()> {
    #[kernel]
    fn relay(release: bool, acquire: bool, turn: &[Atomic<u32>], total: &mut [u32]) {
        let me = thread::global_x() as u32;
        while turn[0].load() != me {}
        if acquire {
            thread::fence();
        }
        total[0] += me;
        if release {
            thread::fence();
        }
        turn[0].store(me + 1);
    }

    let dev = Device::checked();
    let run = |grid, release, acquire| {
        let mut total = Array::zeros(&dev, 1)?;
        relay(grid, release, acquire, &mut Array::zeros(&dev, 1)?, &mut total)?;
        total.item()
    };
    assert_eq!(run(Grid::new(3, 4), true, true)?, 66);
    for (release, acquire) in [(true, false), (false, true), (false, false)] {
        let error = run(Grid::new(2, 1), release, acquire).expect_err("a fence is missing");
        assert!(error.to_string().contains("data race in global memory"), "{error}");
    }
    Ok(())
}

#[test]
fn each_block_must_write_shared_memory_before_reading_it() -> Result<()> {
    let origin = line!();
    #[kernel]
    fn count(clearing_threads: usize, out: &mut [u32]) {
        let (counter, i) = (block::shared_atomic::<u32, 1>(), thread::global_x());
        if thread::local_x() == 0 && i < clearing_threads {
            counter[0].store(0);
        }
        block::sync();
        out[i] = counter[0].fetch_add(1);
    }

    let dev = Device::checked();
    let mut out = Array::zeros(&dev, 8)?;
    count(Grid::new(2, 4), 8, &mut out)?;
    assert_eq!(out.sum().item()?, 12);
    count(Grid::new(2, 4), 4, &mut out)?;
    assert_eq!(
        finding(&dev, origin),
        "kernel `count` failed at +8: this atomic update (block [1, 0, 0], thread [0, 0, 0]) is of shared \
         memory that no thread of the block has written"
    );
    Ok(())
}

#[test]
fn accesses_of_different_widths_are_compared_by_byte() -> Result<()> {
    let origin = line!();
    #[kernel]
    fn widen(written: usize, out: &mut [u32]) {
        let (words, bytes) = (block::dynamic_shared::<u32>(), block::dynamic_shared::<u8>());
        let t = thread::local_x();
        if t == 0 {
            words[0] = 1;
        }
        if t < written {
            bytes[4 + t] = 1;
        }
        block::sync();
        out[t] = words[t / 2];
    }

    let dev = Device::checked();
    let mut out = Array::zeros(&dev, 4)?;
    widen(Grid::new(1, 4).shared_bytes(8), 4, &mut out)?;
    assert_eq!(out.to_vec()?, [1, 1, 0x0101_0101, 0x0101_0101]);
    widen(Grid::new(1, 4).shared_bytes(8), 3, &mut out)?;
    assert_eq!(
        finding(&dev, origin),
        "kernel `widen` failed at +12: this read (block [0, 0, 0], thread [2, 0, 0]) is of shared memory \
         that no thread of the block has written"
    );
    Ok(())
}

#[test]
fn a_barrier_that_some_threads_miss_names_its_line() -> Result<()> {
    let origin = line!();
    #[kernel]
    unsafe fn meet(in_block: usize, in_warp: usize, spins: &[Atomic<u32>]) {
        let t = thread::local_x();
        while spins[t].fetch_add(1) < t as u32 % 3 {}
        if t < in_block {
            // SAFETY: the caller vouches for the limit.
            unsafe { block::sync_unchecked() };
        }
        if t < in_warp {
            // SAFETY: as above.
            unsafe { warp::assume_converged() };
            warp::sync();
        }
    }

    let dev = Device::checked();
    // SAFETY: the checked device finds a false claim before it can do harm.
    let run = |in_block, in_warp| unsafe {
        meet(Grid::new(1, 70), in_block, in_warp, &mut Array::zeros(&dev, 70)?)
    };
    for (in_block, in_warp) in [(0, 32), (70, 70)] {
        run(in_block, in_warp)?;
        dev.sync()?;
    }
    let missed = |line, scope, thread| {
        format!(
            "kernel `meet` failed at +{line}: the whole {scope} must get here together, but a thread did not (block [0, 0, 0], thread [{thread}, 0, 0])"
        )
    };
    run(64, 0)?;
    assert_eq!(finding(&dev, origin), missed(7, "block", 64));
    run(70, 40)?;
    assert_eq!(finding(&dev, origin), missed(11, "warp", 40));
    Ok(())
}

#[test]
fn every_block_must_reach_a_barrier_of_the_grid() -> Result<()> {
    let origin = line!();
    #[kernel]
    unsafe fn meet(blocks: usize) {
        if block::index_x() < blocks {
            // SAFETY: the caller vouches for the limit.
            unsafe { grid::assume_converged() };
            grid::sync();
        }
    }

    let dev = Device::checked();
    // SAFETY: the checked device finds a false claim before it can do harm.
    unsafe { meet(Grid::new(3, 2).on(&dev), 2) }?;
    assert_eq!(
        finding(&dev, origin),
        "kernel `meet` failed at +6: the whole grid must get here together, but a thread did not (block [2, 0, 0], \
         thread [0, 0, 0])"
    );
    Ok(())
}

#[test]
fn each_barrier_orders_only_its_own_scope() -> Result<()> {
    #[kernel]
    fn overwrite(scope: u8, readers: usize, x: &mut [usize]) {
        let i = thread::global_x();
        let seen = if i < readers { x[0] } else { 0 };
        match scope {
            0 => warp::sync(),
            1 => _ = block::sync_count(true),
            _ => grid::sync(),
        }
        x[i] = seen + 1;
    }

    let dev = Device::checked();
    for (scope, most) in [(0, 32), (1, 64), (2, 128)] {
        let run = |readers| {
            overwrite(Grid::new(2, 64), scope, readers, &mut Array::zeros(&dev, 128)?)
                .and_then(|()| dev.sync())
        };
        run(most)?;
        assert_eq!(run(most + 1).is_err_and(|error| error.to_string().contains("data race")), scope < 2);
    }
    Ok(())
}

#[test]
fn a_fence_of_the_block_hands_nothing_to_another_block() -> Result<()> {
    #[kernel]
    fn relay(turn: &[Atomic<u32>], total: &mut [u32]) {
        let me = thread::global_x() as u32;
        while turn[0].load() != me {}
        block::fence();
        total[0] += me;
        block::fence();
        turn[0].store(me + 1);
    }

    let dev = Device::checked();
    let run = |grid| {
        relay(grid, &mut Array::zeros(&dev, 1)?, &mut Array::zeros(&dev, 1)?).and_then(|()| dev.sync())
    };
    run(Grid::new(1, 4))?;
    assert!(run(Grid::new(2, 2)).is_err_and(|error| error.to_string().contains("data race")));
    Ok(())
}
