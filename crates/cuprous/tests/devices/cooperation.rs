//! What threads do together: shared memory and warp operations.

pub(crate) mod atomics;
pub(crate) mod collectives;
pub(crate) mod meetings;

use cuprous::Result;
use cuprous::prelude::*;

crate::cases! {
    shared_memory_and_a_barrier_sum_weights,
    dynamic_shared_memory_has_the_size_asked_for,
    shared_buffers_swap_roles,
    shuffles_and_votes,
    one_warp_of_a_block_may_shuffle,
}

fn shared_memory_and_a_barrier_sum_weights(dev: &Device) -> Result<()> {
    #[derive(Clone, Copy, Element)]
    #[repr(C)]
    struct Body {
        pos: [f32; 3],
        mass: f32,
    }

    #[device]
    fn weight(b: Body, g: f32) -> f32 {
        b.mass * g
    }

    #[kernel]
    fn total_weight(bodies: &[Body], g: f32, out: &[Atomic<f32>]) {
        let tile = block::shared::<f32, 256>();
        let (t, i) = (thread::local_x(), thread::global_x());
        tile[t] = if i < bodies.len() { weight(bodies[i], g) } else { 0.0 };
        block::sync();
        if t == 0 {
            out[0].fetch_add(tile.iter().sum());
        }
    }

    let bodies: Vec<Body> = (0..1000).map(|n| Body { pos: [-1.0; 3], mass: n as f32 }).collect();
    let mut out = Array::zeros(dev, 1)?;
    total_weight(Grid::cover(1000), &Array::from_slice(dev, 1000, &bodies)?, 2.0, &mut out)?;
    assert_eq!(out.item()?, bodies.iter().map(|&body| weight(body, 2.0)).sum::<f32>());
    Ok(())
}

fn dynamic_shared_memory_has_the_size_asked_for(dev: &Device) -> Result<()> {
    #[kernel]
    fn reverse(x: &mut [u32]) {
        let tile = block::dynamic_shared::<u32>();
        for i in (thread::local_x()..tile.len()).step_by(block::size_x()) {
            tile[i] = x[i];
        }
        block::sync();
        for i in (thread::local_x()..tile.len()).step_by(block::size_x()) {
            x[i] = tile[tile.len() - 1 - i];
        }
    }

    for len in [1, 100, 12_000] {
        let mut x = Array::<u32>::arange(dev, 0..len)?;
        reverse(Grid::new(1, 64).shared_bytes(4 * len + 3), &mut x)?;
        assert!(x.to_vec()?.into_iter().eq((0..len as u32).rev()));
    }
    Ok(())
}

fn shared_buffers_swap_roles(dev: &Device) -> Result<()> {
    #[kernel]
    fn prefix_sums(x: &mut [i32]) {
        let (mut from, mut to) = (block::shared::<i32, 128>(), block::shared::<i32, 128>());
        let (t, mut distance) = (thread::local_x(), 1);
        from[t] = x[t];
        while distance < 128 {
            block::sync();
            to[t] = from[t] + if t >= distance { from[t - distance] } else { 0 };
            (from, to) = (to, from);
            distance *= 2;
        }
        x[t] = from[t];
    }

    let mut x = Array::arange(dev, 0..128)?;
    prefix_sums(Grid::new(1, 128), &mut x)?;
    assert!(x.to_vec()?.into_iter().eq((0..128).map(|n| n * (n + 1) / 2)));
    Ok(())
}

fn shuffles_and_votes(dev: &Device) -> Result<()> {
    #[kernel]
    fn exchange(mut values: NdMut<[f64; 4], 2>, mut votes: NdMut<[u32; 4], 2>) {
        let (x, y, lane) = (thread::local_x(), thread::local_y(), warp::lane());
        let own = (y * 16 + x) as f64 + 0.1;
        values[[y, x]] = [
            warp::shuffle(own, 35),
            warp::shuffle_up(own, 2),
            warp::shuffle_down(own, 5),
            warp::shuffle_xor(own, 6),
        ];
        let [low, high] = warp::shuffle_xor([-(lane as i8), 1], 1);
        votes[[y, x]] = [
            warp::ballot(lane % 3 == 0),
            warp::any(own > 40.0) as u32,
            warp::all(own < 40.0) as u32,
            (high - low) as u32,
        ];
    }

    let (mut values, mut votes) = (Array::zeros(dev, [4, 16])?, Array::zeros(dev, [4, 16])?);
    exchange(Grid::new(1, [16, 4]), &mut values, &mut votes)?;
    for (t, (values, votes)) in values.to_vec()?.into_iter().zip(votes.to_vec()?).enumerate() {
        let (lane, is_second) = (t % 32, u32::from(t >= 32));
        let lanes =
            [3, if lane >= 2 { lane - 2 } else { lane }, if lane < 27 { lane + 5 } else { lane }, lane ^ 6];
        assert_eq!(values, lanes.map(|source| (t - lane + source) as f64 + 0.1));
        assert_eq!(votes, [0x4924_9249, is_second, 1 - is_second, (lane as u32 ^ 1) + 1]);
    }

    // The second warp has 16 lanes, and the rest count as missing.
    exchange(Grid::new(1, [16, 3]), &mut values, &mut votes)?;
    assert_eq!(values.to_vec()?[45], [35.1, 43.1, 45.1, 43.1]);
    assert_eq!(votes.to_vec()?[45], [0x9249, 1, 0, 13]);
    Ok(())
}

fn one_warp_of_a_block_may_shuffle(dev: &Device) -> Result<()> {
    #[device]
    fn warp_sum(mut value: i64) -> i64 {
        for shift in (0..5).rev() {
            value += warp::shuffle_down(value, 1 << shift);
        }
        value
    }

    #[kernel]
    fn row_sums(x: NdRef<i64, 2>, sums: &mut [i64], total: &[Atomic<i64>]) {
        let (row, partial) = (thread::global_x() / warp::SIZE, block::shared::<i64, 4>());
        let mut sum = 0;
        if row < sums.len() {
            sum = warp_sum(x[[row, warp::lane()]]);
            if warp::lane() == 0 {
                sums[row] = sum;
            }
        }
        if warp::lane() == 0 {
            partial[thread::local_x() / warp::SIZE] = sum;
        }
        block::sync();
        if thread::local_x() < warp::SIZE {
            let all = warp_sum(if warp::lane() < 4 { partial[warp::lane()] } else { 0 });
            if warp::lane() == 0 {
                total[0].fetch_add(all);
            }
        }
    }

    let x = (Array::<i64>::arange(dev, 0..7 * 32)? * (1 << 33)).reshape([7, 32]).eval()?;
    let (mut sums, mut total) = (Array::zeros(dev, 7)?, Array::zeros(dev, 1)?);
    row_sums(Grid::new(2, 128), &x, &mut sums, &mut total)?;
    assert_eq!((sums.to_vec()?, total.item()?), (x.sum_axis(1).to_vec()?, (223 * 224 / 2) << 33));
    Ok(())
}
