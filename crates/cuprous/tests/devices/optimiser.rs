//! What the optimiser removes, and that it changes no result and no error, whichever launch comes first.

use cuprous::prelude::*;
use cuprous::{KernelInfo, Result};

use crate::{cases, message};

cases![
    plain_indexing_needs_no_checks_and_no_64_bits,
    neighbours_move_together_only_where_they_are_aligned,
    an_unrolled_loop_fails_at_the_turn_that_rust_would,
    the_first_of_two_faults_is_the_one_reported,
    wrapping_indices_come_back_into_range,
    a_seed_makes_no_variants,
    more_kinds_of_launch_than_variants_stay_right,
    contraction_is_the_same_in_every_variant,
    a_constant_table_is_shared_by_all_threads,
    fast_math_is_close,
    min_blocks_limits_registers,
    huge_indices_cross_31_and_32_bits,
];

/// The checker runs each kernel as it was written.
fn specialised(dev: &Device, info: &KernelInfo) -> Option<String> {
    (dev.to_string() != Device::checked().to_string()).then(|| info.ir())
}

#[kernel]
fn product(a: &[i32], b: NdRef<i32, 2>, out: &mut [i32], n: usize) {
    let (x, y) = (thread::global_x(), thread::global_y());
    if x < n && y < n {
        out[y * n + x] = (0..n).map(|k| a[y * n + k] * b[[k, x]]).sum();
    }
}

#[kernel]
fn periodic(x: &[i32], out: &mut [i32], width: usize) {
    for i in (thread::global_x()..out.len()).step_by(thread::count_x()) {
        let (row, column) = (i / width, i % width);
        let left = if column == 0 { width - 1 } else { column - 1 };
        out[i] = x[row * width + left] + x[row * width + (column + 1) % width];
    }
}

#[kernel]
fn blur(x: &[i32], out: &mut [i32], radius: i32) {
    let i = thread::global_x();
    if i < out.len() {
        let near = (-radius..=radius).map(|d| i as i32 + d).filter(|&j| j >= 0 && (j as usize) < x.len());
        out[i] = near.map(|j| x[j as usize]).sum();
    }
}

fn plain_indexing_needs_no_checks_and_no_64_bits(dev: &Device) -> Result<()> {
    let n = 37;
    let (x, mut out) = (Array::arange(dev, 0..(n * n) as i32)?, Array::zeros(dev, n * n)?);
    let (square, at) = (x.reshaped([n, n])?, |row: usize, column: usize| (row * n + column) as i32);
    type Launcher<'a> = &'a dyn Fn(cuprous::GridOn, &mut Array<i32>) -> Result<()>;
    type Expected<'a> = &'a dyn Fn(usize, usize) -> i32;
    let kernels: [(Grid, Launcher, Expected); 3] = [
        (Grid::cover([n, n]), &|grid, out| product(grid, &x, &square, out, n), &|row, column| {
            (0..n).map(|k| at(row, k) * at(k, column)).sum()
        }),
        (Grid::new(2, 64), &|grid, out| periodic(grid, &x, out, n), &|row, column| {
            at(row, (column + n - 1) % n) + at(row, (column + 1) % n)
        }),
        (Grid::cover(n * n), &|grid, out| blur(grid, &x, out, 20), &|row, column| {
            (at(row, column) - 20..=at(row, column) + 20).filter(|j| (0..at(n, 0)).contains(j)).sum()
        }),
    ];
    for (grid, launch, expected) in kernels {
        launch(grid.on(dev), &mut out)?;
        assert_eq!(out.to_vec()?, (0..n * n).map(|i| expected(i / n, i % n)).collect::<Vec<_>>());
        if let Some(ir) = specialised(dev, &grid.inspect(|grid| launch(grid, &mut out))?) {
            let mut statements = ir.lines().skip(1);
            assert!(statements.all(|line| !line.contains("check") && !line.contains("u64")), "{ir}");
        }
    }
    Ok(())
}

#[derive(Clone, Copy, Element, PartialEq, Debug)]
#[repr(C)]
struct Body {
    position: [f32; 3],
    mass: f32,
}

#[kernel]
fn reverse_fours(x: &[f32], out: &mut [f32]) {
    let first = thread::global_x() * 4;
    if first + 4 <= out.len() {
        (0..4).for_each(|k| out[first + k] = x[first + 3 - k]);
    }
}

#[kernel]
fn moments(bodies: &[Body], out: &mut [f32]) {
    let body = bodies[thread::global_x()];
    out[thread::global_x()] = body.mass * body.position.iter().sum::<f32>();
}

fn neighbours_move_together_only_where_they_are_aligned(dev: &Device) -> Result<()> {
    let count = |ir: &str, what: &str| ir.matches(what).count();
    let (x, mut out) = (Array::<i32>::arange(dev, 0..140)?.cast::<f32>().eval()?, Array::zeros(dev, 140)?);
    for (from, to, loads, stores) in [(1, 3, 4, 4), (0, 0, 1, 1), (2, 4, 2, 1), (8, 2, 1, 2), (4, 4, 1, 1)] {
        let (x, out) = (x.slice(s![from..from + 128])?, &mut out.slice_mut(s![to..to + 128])?);
        reverse_fours(Grid::new(1, 32), &x, out)?;
        assert_eq!(out.to_vec()?, (0..128).map(|i| (from + (i ^ 3)) as f32).collect::<Vec<_>>());
        if let Some(ir) = specialised(dev, &Grid::new(1, 32).inspect(|grid| reverse_fours(grid, &x, out))?) {
            assert_eq!((count(&ir, "load"), count(&ir, "store")), (loads, stores), "{from} to {to}: {ir}");
        }
    }
    let bodies = Array::full(dev, 32, Body { position: [1.0, 2.0, 3.0], mass: 0.5 })?;
    let info = Grid::new(1, 32).inspect(|grid| moments(grid, &bodies, &mut out))?;
    assert!(specialised(dev, &info).is_none_or(|ir| count(&ir, "load") == 1), "{}", info.ir());
    Ok(())
}

#[kernel]
fn gather_sum(bounds: &[i64], weights: &[i32], columns: &[u32], x: &[i32], out: &mut [i32]) {
    for k in bounds[0] as usize..bounds[1] as usize {
        out[0] += weights[k] * x[columns[k] as usize];
    }
}

fn an_unrolled_loop_fails_at_the_turn_that_rust_would(dev: &Device) -> Result<()> {
    let (weights, columns, x) =
        (Array::arange(dev, 0..21)?, Array::arange(dev, 0..40)?, Array::arange(dev, 1..41)?);
    for (start, end) in
        (0..6).flat_map(|start| (0..28).map(move |end| (start, end))).chain([(3, -1), (-2, -1)])
    {
        let (bounds, mut out) = (Array::from_slice(dev, 2, &[start, end])?, Array::zeros(dev, 1)?);
        gather_sum(Grid::new(1, 1), &bounds, &weights, &columns, &x, &mut out)?;
        match (start as usize..end as usize).find(|&k| k >= 21) {
            Some(k) => assert!(message(out.item()).contains(&format!("the len is 21 but the index is {k}"))),
            None => assert_eq!(out.item()?, (start..end).map(|k| (k * (k + 1)) as i32).sum::<i32>()),
        }
    }
    Ok(())
}

#[kernel]
fn two_gathers(first: &[u32], second: &[u32], x: &[i32], out: &mut [i32]) {
    out[0] = (0..first.len()).map(|k| x[first[k] as usize] - x[second[k] as usize]).sum();
}

/// Unrolled turns test each gather for all of them at once, which is not the order of the source.
fn the_first_of_two_faults_is_the_one_reported(dev: &Device) -> Result<()> {
    let x = Array::zeros(dev, 5)?;
    for (early, late) in [(0, 1), (2, 3), (5, 17), (17, 19), (20, 21)] {
        let bad_at = |position, index| {
            Array::from_slice(
                dev,
                22,
                &std::array::from_fn::<_, 22, _>(|k| if k == position { index } else { 4 }),
            )
        };
        let mut out = Array::zeros(dev, 1)?;
        two_gathers(Grid::new(1, 1), &bad_at(late, 77)?, &bad_at(early, 66)?, &x, &mut out)?;
        assert!(message(out.item()).contains("the len is 5 but the index is 66"));
    }
    Ok(())
}

#[kernel]
fn shifted(x: &[i32], out: &mut [i32], up: usize, down: usize, narrow: u32) {
    let i = thread::global_x();
    out[i] = x[i.wrapping_add(up).wrapping_sub(down)]
        + x[(i as u32).wrapping_add(narrow).wrapping_add(8) as usize];
}

fn wrapping_indices_come_back_into_range(dev: &Device) -> Result<()> {
    let x = Array::arange(dev, 0..16)?;
    for edge in [0, 1 << 31, 1 << 32, 1 << 63, usize::MAX - 3] {
        for (ahead, narrow) in [(0, 0), (8, u32::MAX - 7), (9, 0), (0, 1), (0, u32::MAX - 8), (1 << 32, 0)] {
            let mut out = Array::zeros(dev, 8)?;
            shifted(Grid::new(1, 8), &x, &mut out, edge.wrapping_add(ahead), edge, narrow)?;
            let indices = |i: usize| [i + ahead, (i as u32).wrapping_add(narrow).wrapping_add(8) as usize];
            let outside: Vec<usize> = (0..8).flat_map(indices).filter(|&index| index >= 16).collect();
            if outside.is_empty() {
                assert_eq!(
                    out.to_vec()?,
                    (0..8).map(|i| indices(i).iter().sum::<usize>() as i32).collect::<Vec<_>>()
                );
            } else {
                let message = message(out.to_vec());
                assert!(
                    outside.iter().any(|index| message.contains(&format!("the index is {index}"))),
                    "{message}"
                );
            }
        }
    }
    Ok(())
}

#[kernel]
fn scramble(table: &[u32], out: &mut [u32], seed: u64) {
    let state = seed.wrapping_mul(0x9e37_79b9).wrapping_add(thread::global_x() as u64);
    out[thread::global_x()] = table[((state ^ state >> 29) % table.len() as u64) as usize];
}

fn a_seed_makes_no_variants(dev: &Device) -> Result<()> {
    let (table, mut out) = (Array::arange(dev, 0..100)?, Array::zeros(dev, 32)?);
    let mut ir =
        |seed| Grid::new(1, 32).inspect(|grid| scramble(grid, &table, &mut out, seed)).map(|info| info.ir());
    let first = ir(0)?;
    [1, 7, 1 << 31, u64::MAX].into_iter().try_for_each(|seed| ir(seed).map(|ir| assert_eq!(ir, first)))
}

#[kernel]
fn four_strides(x: &[i32], out: &mut [i32], strides: [usize; 4]) {
    let i = thread::global_x();
    out[i] = strides.iter().map(|stride| x[i * stride]).sum();
}

fn more_kinds_of_launch_than_variants_stay_right(dev: &Device) -> Result<()> {
    let (x, mut out) = (Array::arange(dev, 0..100)?, Array::zeros(dev, 32)?);
    for kind in (0..16).chain(0..16) {
        let strides = [0, 1, 2, 3].map(|bit| if kind >> bit & 1 == 0 { 1 } else { 3 });
        four_strides(Grid::new(1, 32), &x, &mut out, strides)?;
        assert_eq!(
            out.to_vec()?,
            (0..32).map(|i| i * strides.iter().sum::<usize>() as i32).collect::<Vec<_>>()
        );
    }
    four_strides(Grid::new(1, 32), &x, &mut out, [1, 1, 4, 1])?;
    assert!(message(out.to_vec()).contains("the len is 100"));
    Ok(())
}

#[device]
fn differences(x: &[f32], out: &mut [f32]) {
    let (square, other) = (x[0] * x[1], x[2] * x[3]);
    out[0] = square - other;
    out[1] = (x[0] * x[1]).ln_1p();
    out[2] = x[0] / x[1].sqrt();
    out[3] = x[4..].iter().fold(0.0, |sum, v| sum + v * v);
}

#[kernel]
fn exact(x: &[f32], out: &mut [f32]) {
    differences(x, out);
}

#[kernel(contract)]
fn contracted(x: &[f32], out: &mut [f32]) {
    differences(x, out);
}

#[kernel(fast_math)]
fn estimated(x: &[f32], out: &mut [f32]) {
    differences(x, out);
}

fn contraction_is_the_same_in_every_variant(dev: &Device) -> Result<()> {
    let values: Vec<f32> = [4097.0; 4].into_iter().chain((1..42).map(|n| 1.0 / n as f32)).collect();
    for offset in [0, 1] {
        let x = Array::from_slice(dev, values.len() + offset, &[&vec![0.0; offset][..], &values].concat())?;
        let (x, mut out) = (x.slice(s![offset..])?, Array::zeros(dev, 4)?);
        exact(Grid::new(1, 1), &x, &mut out)?;
        let plain = out.to_vec()?;
        contracted(Grid::new(1, 1), &x, &mut out)?;
        let fused = values[4..].iter().fold(0.0, |sum, v| v.mul_add(*v, sum));
        // The square is 2^24 + 8193, which rounds down by one.
        assert_eq!((plain[0], out.to_vec()?), (0.0, vec![1.0, plain[1], plain[2], fused]));
    }
    Ok(())
}

#[kernel]
fn look_up(out: &mut [f64], change: bool) {
    const WEIGHTS: [(i8, bool, f64); 3] = [(-7, true, 0.5), (100, false, -0.25), (1, true, 1e300)];
    let (i, mut own) = (thread::global_x(), [1u16, 2, 65_535]);
    if change {
        own[0] = 9;
    }
    let (small, is_used, weight) = WEIGHTS[i];
    out[i] = f64::from(small) + f64::from(own[i]) + if is_used { weight } else { 0.0 };
}

fn a_constant_table_is_shared_by_all_threads(dev: &Device) -> Result<()> {
    let mut out = Array::zeros(dev, 3)?;
    for (change, first) in [(false, -5.5), (true, 2.5)] {
        look_up(Grid::new(1, 3), &mut out, change)?;
        assert_eq!(out.to_vec()?, [first, 102.0, 1e300]);
    }
    assert!(Grid::new(1, 3).inspect(|grid| look_up(grid, &mut out, true))?.local_bytes() <= 8);
    Ok(())
}

fn fast_math_is_close(dev: &Device) -> Result<()> {
    let (x, mut out) = (Array::from_slice(dev, 4, &[3.0, 7.0, 1.0, 1.0])?, Array::zeros(dev, 4)?);
    assert!(Grid::new(1, 1).inspect(|grid| estimated(grid, &x, &mut out))?.ir().contains("rsqrt_estimate"));
    estimated(Grid::new(1, 1), &x, &mut out)?;
    assert!((out.to_vec()?[2] * 7f32.sqrt() / 3.0 - 1.0).abs() < 4.0 * f32::EPSILON);
    Ok(())
}

#[device]
fn many_sums(x: &[f32], out: &mut [f32]) {
    let mut sums = [0.0; 64];
    for v in x {
        sums.iter_mut().enumerate().for_each(|(k, sum)| *sum = *sum * v + k as f32);
    }
    out[thread::local_x()] = sums.iter().sum::<f32>() + thread::local_x() as f32;
}

#[kernel]
fn roomy(x: &[f32], out: &mut [f32]) {
    many_sums(x, out);
}

#[kernel(min_blocks = 4)]
fn cramped(x: &[f32], out: &mut [f32]) {
    many_sums(x, out);
}

fn min_blocks_limits_registers(dev: &Device) -> Result<()> {
    let (x, mut out, grid) = (Array::ones(dev, 3)?, Array::zeros(dev, 256)?, Grid::new(1, 256));
    cramped(grid, &x, &mut out)?;
    assert_eq!(out.to_vec()?[1], (3 * 63 * 32 + 1) as f32);
    let (roomy, cramped) =
        (grid.inspect(|grid| roomy(grid, &x, &mut out))?, grid.inspect(|grid| cramped(grid, &x, &mut out))?);
    assert_eq!(roomy.local_bytes(), 0);
    assert!(
        roomy.registers().zip(cramped.registers()).is_none_or(|(roomy, cramped)| roomy > 64 && cramped <= 64)
    );
    Ok(())
}

#[kernel]
fn mark_rows(x: &mut [u8], start: usize, width: usize, rows: usize) {
    for row in 0..rows {
        x[start + row * width + thread::global_x()] += 1;
    }
}

#[kernel]
fn mark_last(x: &mut [u8]) {
    if thread::global_x() + 1 == x.len() {
        x[thread::global_x()] += 1;
    }
}

fn huge_indices_cross_31_and_32_bits(dev: &Device) -> Result<()> {
    let len = (1usize << 32) + 64;
    let mut x = Array::<u8>::zeros(dev, len)?;
    let around = |x: &Array<u8>, edge: usize| x.slice(s![edge - 17..edge + 17])?.to_vec();
    for edge in [1 << 30, 1 << 31, 1 << 32] {
        // Across the edge by threads, by turns, and by one stride from the start.
        mark_rows(Grid::new(1, 32), &mut x, edge - 16, 0, 1)?;
        mark_rows(Grid::new(1, 1), &mut x, edge - 16, 1, 32)?;
        mark_rows(Grid::new(1, 32), &mut x, 0, edge - 16, 2)?;
        assert_eq!(around(&x, edge)?, [&[0][..], &[3; 32], &[0]].concat());
    }
    assert_eq!(x.slice(s![..33])?.to_vec()?, [&[3; 32][..], &[0]].concat());

    // The CPU would take minutes over 2^32 threads.
    let edge = if dev.is_gpu() { 1 << 32 } else { 1 << 16 };
    let before = around(&x, edge)?;
    for end in [edge - 1, edge, edge + 1] {
        mark_last(Grid::cover(end), &mut x.slice_mut(s![..end])?)?;
    }
    let added: Vec<u8> = around(&x, edge)?.iter().zip(before).map(|(after, before)| after - before).collect();
    assert_eq!(added, [&[0; 15][..], &[1; 3], &[0; 16]].concat());

    mark_rows(Grid::new(1, 1), &mut x, len - 20, 1, 21)?;
    assert!(message(around(&x, edge)).contains(&format!("the len is {len} but the index is {len}")));
    Ok(())
}
