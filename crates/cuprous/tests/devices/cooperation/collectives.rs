//! Reductions, scans and votes of warps and blocks.

use cuprous::prelude::*;
use cuprous::{Complex, Number, Ordered, Result, f16};

use crate::message;

crate::cases! {
    sums_and_extremes_suit_every_block,
    a_closure_combines_in_the_order_of_threads,
    float_sums_keep_their_digits_and_their_bits,
    lanes_agree_on_a_sum_of_products_that_may_fuse,
    results_may_decide_a_barrier,
    a_failed_thread_does_not_hang_a_loop_on_a_sum,
    a_block_votes,
}

/// One thread, short and whole warps, and both ways of combining the warps.
const BLOCKS: [[usize; 3]; 10] = [
    [1, 1, 1],
    [7, 1, 1],
    [32, 1, 1],
    [33, 1, 1],
    [8, 4, 2],
    [5, 7, 3],
    [256, 1, 1],
    [17, 17, 1],
    [16, 22, 1],
    [32, 8, 4],
];

#[device]
fn position() -> usize {
    block::index_x() * block::size_x() * block::size_y() * block::size_z()
        + warp::index() * warp::SIZE
        + warp::lane()
}

/// For each of `values`: `fold` of its group, of that up to it, and of what is before it.
fn folds<T: Copy, R>(values: &[T], block: usize, group: usize, fold: impl Fn(&[T]) -> R) -> Vec<[R; 3]> {
    let groups = values.chunks(block).flat_map(|block| block.chunks(group));
    groups
        .flat_map(|all| (0..all.len()).map(|n| [all, &all[..=n], &all[..n]].map(&fold)).collect::<Vec<_>>())
        .collect()
}

fn sums_and_extremes_suit_every_block(dev: &Device) -> Result<()> {
    #[kernel]
    fn collect<T: Number + Ordered>(turns: usize, x: &[T], warps: &mut [[T; 5]], blocks: &mut [[T; 5]]) {
        let i = position();
        for turn in (0..turns).rev() {
            let own = x[i + turn];
            warps[i] = [
                warp::sum(own),
                warp::inclusive_sum(own),
                warp::exclusive_sum(own),
                warp::min(own),
                warp::max(own),
            ];
            blocks[i] = [
                block::sum(own),
                block::inclusive_sum(own),
                block::exclusive_sum(own),
                block::min(own),
                block::max(own),
            ];
        }
    }

    fn check<T: Number + Ordered>(dev: &Device, shapes: &[[usize; 3]], of: fn(i64) -> T) -> Result<()> {
        let mut random = fastrand::Rng::with_seed(1);
        for &threads in shapes {
            let len: usize = threads.iter().product();
            let x: Vec<i64> = (0..2 * len + 2).map(|_| random.i64(-120..100)).collect();
            let (mut warps, mut blocks) = (Array::zeros(dev, 2 * len)?, Array::zeros(dev, 2 * len)?);
            let typed: Vec<T> = x.iter().copied().map(of).collect();
            collect(
                Grid::new(2, threads),
                3,
                &Array::from_slice(dev, x.len(), &typed)?,
                &mut warps,
                &mut blocks,
            )?;
            for (found, group) in [(warps, 32), (blocks, len)] {
                let extreme = |all: &[T], wins: fn(&T, &T) -> bool| {
                    all.iter().copied().reduce(|a, b| if wins(&b, &a) { b } else { a })
                };
                let sums = folds(&x[..2 * len], len, group, |all| of(all.iter().sum()));
                let extremes =
                    folds(&typed[..2 * len], len, group, |all| extreme(all, T::lt).zip(extreme(all, T::gt)));
                let expected = sums
                    .into_iter()
                    .zip(extremes)
                    .map(|([a, b, c], [both, ..])| both.map(|(min, max)| [a, b, c, min, max]));
                assert_eq!(Some(found.to_vec()?), expected.collect(), "{threads:?}");
            }
        }
        Ok(())
    }

    check(dev, &BLOCKS, |n| n as i32)?;
    check(dev, &BLOCKS, |n| n as f64)?;
    check(dev, &BLOCKS[4..6], |n| n as u32)?;
    check(dev, &BLOCKS[4..6], |n| n as u8)?;
    check(dev, &BLOCKS[7..9], |n| n << 33)
}

fn a_closure_combines_in_the_order_of_threads(dev: &Device) -> Result<()> {
    /// The threads from `start` to just before `end`, and a hash of their order.
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    struct Run {
        start: u16,
        end: u16,
        hash: u64,
    }

    #[device]
    fn join(a: Run, b: Run, base: u64) -> Run {
        assert_eq!(a.end, b.start);
        Run {
            start: a.start,
            end: b.end,
            hash: a.hash.wrapping_mul(base.wrapping_pow((b.end - b.start) as u32)).wrapping_add(b.hash),
        }
    }

    #[kernel]
    fn collect(base: u64, turns: u64, warps: &mut [[Run; 3]], blocks: &mut [[Run; 3]]) {
        let (i, t, f) = (position(), (warp::index() * 32 + warp::lane()) as u16, |a, b| join(a, b, base));
        let empty = |at| Run { start: at, end: at, hash: 0 };
        for turn in (0..turns).rev() {
            let own = Run { start: t, end: t + 1, hash: i as u64 + turn };
            warps[i] = [
                warp::reduce(own, f),
                warp::inclusive_scan(own, f),
                warp::exclusive_scan(own, empty(t / 32 * 32), f),
            ];
            blocks[i] = [
                block::reduce(own, f),
                block::inclusive_scan(own, f),
                block::exclusive_scan(own, empty(0), f),
            ];
        }
    }

    for threads in BLOCKS {
        let len: usize = threads.iter().product();
        let (mut warps, mut blocks) = (Array::zeros(dev, 2 * len)?, Array::zeros(dev, 2 * len)?);
        collect(Grid::new(2, threads), 31, 2, &mut warps, &mut blocks)?;
        let own: Vec<u64> = (0..2 * len as u64).collect();
        for (found, group) in [(warps, 32), (blocks, len)] {
            let hash =
                |all: &[u64]| all.iter().fold(0u64, |hash, &next| hash.wrapping_mul(31).wrapping_add(next));
            let found: Vec<_> = found.to_vec()?.into_iter().map(|runs| runs.map(|run| run.hash)).collect();
            assert_eq!(found, folds(&own, len, group, hash), "{threads:?}");
        }
    }
    Ok(())
}

fn float_sums_keep_their_digits_and_their_bits(dev: &Device) -> Result<()> {
    #[kernel]
    fn total<T: Number>(x: &[T], sums: &mut [[T; 2]]) {
        let i = thread::global_x();
        sums[i] = [block::sum(x[i]), block::inclusive_sum(x[i])];
    }

    fn sums<T: Number>(dev: &Device, x: &[T]) -> Result<Vec<[T; 2]>> {
        let mut sums = Array::zeros(dev, x.len())?;
        total(Grid::new(1, x.len()), &Array::from_slice(dev, x.len(), x)?, &mut sums)?;
        sums.to_vec()
    }

    // In halves, each 1 would be lost.
    let halves = [&[f16::from_f32(4096.0)][..], &[f16::ONE; 64]].concat();
    assert_eq!(sums(dev, &halves)?[64], [f16::from_f32(4160.0); 2]);
    assert_eq!(
        sums(dev, &[Complex::new(1.0, -2.0); 320])?[2],
        [Complex::new(320.0, -640.0), Complex::new(3.0, -6.0)]
    );
    assert!(sums(dev, &[-0.0f32; 320])?.as_flattened().iter().all(|sum| sum.is_sign_negative()));
    let mut random = fastrand::Rng::with_seed(2);
    let x: Vec<f32> = (0..320).map(|_| random.f32()).collect();
    assert_eq!(sums(dev, &x)?, sums(&Device::cpu(), &x)?);
    Ok(())
}

fn lanes_agree_on_a_sum_of_products_that_may_fuse(dev: &Device) -> Result<()> {
    #[kernel(contract)]
    fn dot(x: &[f32], sums: &mut [f32]) {
        let t = thread::local_x();
        sums[t] = warp::sum(x[t] * 4097.0);
    }

    // Fused, 4097 * 4097 less its rounded self is 1.
    let (x, mut sums) = (Array::from_slice(dev, 32, &[4097.0, -4097.0].repeat(16))?, Array::zeros(dev, 32)?);
    dot(Grid::new(1, 32), &x, &mut sums)?;
    assert_eq!(sums.to_vec()?, [0.0; 32]);
    Ok(())
}

fn results_may_decide_a_barrier(dev: &Device) -> Result<()> {
    #[kernel]
    fn halve(x: &mut [u32], turns: &mut [u32]) {
        let t = warp::index() * warp::SIZE + warp::lane();
        while block::max(x[t]) > 1 && block::reduce(x[t], |a, b| a | b) != 0 {
            if warp::sum(x[t]) > 0 && warp::shuffle(x[t], 31) > 0 && warp::index() < 5 {
                warp::sync();
            }
            x[t] /= 2;
            turns[t] += 1;
            block::sync();
        }
    }

    #[kernel]
    fn by_own_lane(x: &mut [u32]) {
        if warp::shuffle(x[0], warp::lane()) > 0 {
            warp::sync();
        }
    }

    #[kernel]
    fn by_one_warp(x: &mut [u32]) {
        if warp::sum(x[0]) > 0 {
            block::sync();
        }
    }

    let (grid, mut turns) = (Grid::new(1, [12, 8]), Array::zeros(dev, 96)?);
    halve(grid, &mut Array::arange(dev, 0..96)?, &mut turns)?;
    assert_eq!(turns.to_vec()?, [6; 96]);
    assert!(message(by_own_lane(grid, &mut turns)).contains("every thread of a warp must reach"));
    assert!(message(by_one_warp(grid, &mut turns)).contains("every thread of a block must reach"));
    Ok(())
}

fn a_failed_thread_does_not_hang_a_loop_on_a_sum(dev: &Device) -> Result<()> {
    #[kernel]
    fn count_up(x: &[u64], out: &mut [u64]) {
        let mut own = x[thread::local_x()];
        // Without the failed threads' part, no sum is the one awaited.
        while block::sum(own) != 5 * block::size_x() as u64 {
            own = (own + 1) % 6;
            if warp::sum(own) % 2 == 1 {
                own = warp::shuffle(own, 31);
            }
        }
        out[thread::global_x()] = own;
    }

    for len in [0, 33, 95, 127] {
        count_up(Grid::new(2, 128), &Array::zeros(dev, len)?, &mut Array::zeros(dev, 256)?)?;
        assert!(message(dev.sync()).contains(&format!("the len is {len}")));
    }
    let mut out = Array::zeros(dev, 256)?;
    count_up(Grid::new(2, 128), &Array::zeros(dev, 128)?, &mut out)?;
    assert_eq!(out.to_vec()?, [5; 256]);
    Ok(())
}

fn a_block_votes(dev: &Device) -> Result<()> {
    #[kernel]
    fn vote(limit: usize, out: &mut [[usize; 4]]) {
        let (i, first) = (position(), block::shared::<usize, 1>());
        if warp::index() + warp::lane() == 0 {
            first[0] = i;
        }
        let count = block::sync_count(i < limit);
        out[i] = [count, first[0], block::sync_any(i < limit) as usize, block::sync_all(i < limit) as usize];
    }

    let mut out = Array::zeros(dev, 135)?;
    vote(Grid::new(3, [9, 5]), 80, &mut out)?;
    assert_eq!(
        out.to_vec()?,
        [[45, 0, 1, 1], [35, 45, 1, 0], [0, 90, 0, 0]].map(|votes| [votes; 45]).concat()
    );
    Ok(())
}
