//! Barriers of warps and of the grid, and those that the kernel's author vouches for.

use cuprous::prelude::*;
use cuprous::{ErrorKind, Result};

use crate::message;

crate::cases! {
    a_warp_shares_memory_across_its_barrier,
    the_author_may_vouch_for_a_barrier,
    the_grid_goes_in_step,
    the_grid_votes_until_it_is_done,
    a_grid_that_does_not_fit_is_refused,
    a_failed_thread_does_not_hang_the_grid,
}

fn a_warp_shares_memory_across_its_barrier(dev: &Device) -> Result<()> {
    #[kernel]
    fn swap_pairs(out: &mut [usize]) {
        let (tile, t) = (block::shared::<usize, 42>(), thread::local_x());
        tile[t] = t;
        warp::sync();
        out[t] = tile[t ^ 1];
    }

    let mut out = Array::zeros(dev, 42)?;
    swap_pairs(Grid::new(1, 42), &mut out)?;
    assert!(out.to_vec()?.into_iter().eq((0..42).map(|t| t ^ 1)));
    Ok(())
}

fn the_author_may_vouch_for_a_barrier(dev: &Device) -> Result<()> {
    #[kernel]
    fn take_rows(next: &[Atomic<u32>], x: NdRef<u32, 2>, sums: &mut [u32]) {
        let (row, t) = (block::shared::<usize, 1>(), thread::local_x());
        loop {
            // SAFETY: all threads read the same row, so they leave together.
            unsafe { block::sync_unchecked() };
            if t == 0 {
                row[0] = next[0].fetch_add(1) as usize;
            }
            block::sync();
            if row[0] >= sums.len() {
                break;
            }
            // SAFETY: as above.
            unsafe { block::assume_converged() };
            let mut sum = block::sum(x[[row[0], t]]);
            if t * 3 < 96 {
                // SAFETY: that is just the first warp.
                unsafe { warp::assume_converged() };
                sum += warp::sum(1);
            }
            if t == 0 {
                sums[row[0]] = sum;
            }
        }
    }

    let (x, mut sums) =
        (Array::<u32>::arange(dev, 0..640)?.reshape([10, 64]).eval()?, Array::zeros(dev, 10)?);
    take_rows(Grid::new(3, 64), &mut Array::zeros(dev, 1)?, &x, &mut sums)?;
    assert_eq!(sums.to_vec()?, (x.sum_axis(1) + 32).to_vec()?);
    Ok(())
}

/// Each turn moves every item on by a block and a bit.
#[kernel]
fn rotate(turns: usize, x: &mut [u32]) {
    let (kept, t) = (block::shared::<u32, 48>(), thread::local_x());
    let i = block::index_y() * thread::count_x() + thread::global_x();
    for _ in 0..turns {
        kept[t] = x[i];
        grid::sync();
        x[(i + 53) % x.len()] = kept[t];
        grid::sync();
    }
}

fn the_grid_goes_in_step(dev: &Device) -> Result<()> {
    let most =
        Grid::new(1, 48).inspect(|grid| rotate(grid, 0, &mut Array::zeros(dev, 48)?))?.resident_blocks();
    for blocks in [[1, 1], [3, 2], [most, 1]] {
        let len = 48 * blocks[0] * blocks[1];
        let (mut x, mut expected) = (Array::arange(dev, 0..len)?, (0..len as u32).collect::<Vec<_>>());
        for turns in [3, 2] {
            rotate(Grid::new(blocks, 48), turns, &mut x)?;
        }
        expected.rotate_right(5 * 53 % len);
        assert!(x.to_vec()? == expected, "{blocks:?}");
    }
    Ok(())
}

fn the_grid_votes_until_it_is_done(dev: &Device) -> Result<()> {
    #[kernel]
    fn count_down(total: &mut [usize]) {
        let (mut left, mut sum) = (thread::global_x() / 10, 0);
        while grid::sync_any(left > 0) {
            sum += grid::sync_count(left > 0);
            left = left.saturating_sub(1);
        }
        if grid::sync_all(left == 0) && thread::global_x() == 199 {
            total[0] = sum;
        }
    }

    #[kernel]
    fn only_some_blocks(total: &mut [usize]) {
        if block::index_x() < total.len() {
            grid::sync();
        }
    }

    let mut total = Array::zeros(dev, 1)?;
    count_down(Grid::new(5, 40), &mut total)?;
    assert_eq!(total.item()?, (0..200).map(|i| i / 10).sum::<usize>());
    assert!(
        message(only_some_blocks(Grid::new(5, 40), &mut total))
            .contains("every thread of a grid must reach the barrier")
    );
    Ok(())
}

fn a_grid_that_does_not_fit_is_refused(dev: &Device) -> Result<()> {
    let mut x = Array::zeros(dev, 48)?;
    let most = Grid::new(1, 48).inspect(|grid| rotate(grid, 1, &mut x))?.resident_blocks();
    let error = rotate(Grid::new(most + 1, 48), 1, &mut x).expect_err("one block too many");
    assert_eq!(error.kind(), ErrorKind::InvalidSetting);
    assert!(
        error.to_string().contains(&format!("only {most} of its {} blocks fit on {dev} at once", most + 1)),
        "{error}"
    );
    Ok(())
}

fn a_failed_thread_does_not_hang_the_grid(dev: &Device) -> Result<()> {
    #[kernel]
    fn wait_for_all(doomed: usize, out: &mut [u32]) {
        assert!(thread::global_x() != doomed);
        while grid::sync_count(true) != thread::count_x() {}
        out[thread::global_x()] = 1;
    }

    // The first thread of a block speaks for it.
    for doomed in [0, 64, 69] {
        wait_for_all(Grid::new(4, 64), doomed, &mut Array::zeros(dev, 256)?)?;
        assert!(message(dev.sync()).contains("assertion failed"));
    }
    rotate(Grid::new(4, 48), 5, &mut Array::zeros(dev, 96)?)?;
    assert!(message(dev.sync()).contains("the len is 96"));
    let mut out = Array::zeros(dev, 256)?;
    wait_for_all(Grid::new(4, 64), 999, &mut out)?;
    assert_eq!(out.sum().item()?, 256);
    Ok(())
}
