//! Running sums, products and users' functions along an axis.

use std::fmt::Debug;

use cuprous::prelude::*;
use cuprous::{Complex, ErrorKind, Number, Pad, Result, bf16, f16, plan};

use crate::message;
use crate::reference::{Host, scrambled};

crate::cases! {
    known_answers,
    one_line_has_any_length,
    rows_have_any_length,
    columns_have_any_number,
    every_view_is_scanned,
    every_width_of_number_is_summed,
    random_parts_of_random_shapes,
    halves_add_in_f32,
    floats_repeat_and_stay_accurate,
    a_closure_sees_neighbouring_stretches_in_order,
    structs_are_scanned,
    inputs_fuse,
    an_array_is_scanned_in_place,
    deep_trees_keep_their_order,
    failures_are_errors,
    no_tile_waits_for_one_that_failed,
    huge_lines_are_counted_in_64_bits,
}

/// The elements of four bytes in a tile.
const TILE: usize = 256 * 36;

fn scanned<T: Copy>(host: &Host<T>, axis: usize, f: impl Fn(T, T) -> T) -> Host<T> {
    let (mut result, step) = (host.clone(), host.shape[axis + 1..].iter().product::<usize>());
    for n in (0..host.data.len()).filter(|n| n / step % host.shape[axis] != 0) {
        result.data[n] = f(result.data[n - step], host.data[n]);
    }
    result
}

fn numbers(shape: &[usize]) -> Host<i32> {
    Host::new(shape, |n| scrambled(n, 2001) as i32 - 1000)
}

fn check_sums(dev: &Device, shape: &[usize], axis: usize) -> Result<()> {
    let host = numbers(shape);
    scanned(&host, axis, i32::wrapping_add)
        .check(host.on(dev)?.cumsum(axis), &format!("{shape:?} along {axis}"))
}

fn known_answers(dev: &Device) -> Result<()> {
    let x = Array::from_slice(dev, 4, &[1, 2, 3, 4])?;
    assert_eq!(x.flip(0)?.cumsum(0).to_vec()?, [4, 7, 9, 10]);
    assert_eq!(x.cumprod(-1).to_vec()?, [1, 2, 6, 24]);
    assert_eq!(x.scan(0, closure!(|a, b| a + b)).to_vec()?, [1, 3, 6, 10]);
    assert_eq!(Array::<f32>::ones(dev, [70_000, 3])?.cumsum(1).slice(s![-1]).to_vec()?, [1.0, 2.0, 3.0]);
    assert!(Array::full(dev, 20_000, -0.0f32)?.cumsum(0).to_vec()?.iter().all(|sum| sum.is_sign_negative()));
    let i = Complex::new(0.0f64, 1.0);
    assert_eq!(Array::full(dev, 4, i)?.cumprod(0).to_vec()?, [i, i * i, -i, -i * i]);
    for shape in [[0, 3], [3, 0], [1, 1], [1, 5]] {
        (0..2).try_for_each(|axis| check_sums(dev, &shape, axis))?;
    }
    assert!(message(x.sum().cumsum(0).eval()).contains("axis 0"));
    Ok(())
}

fn one_line_has_any_length(dev: &Device) -> Result<()> {
    let lens = [2, 32, 35, 36, 37, 127, 1025, TILE - 1, TILE, TILE + 1, 65_535, 32 * TILE, 33 * TILE + 3];
    lens.into_iter().try_for_each(|len| check_sums(dev, &[len], 0))
}

fn rows_have_any_length(dev: &Device) -> Result<()> {
    let shapes = [
        [9000, 2],
        [2000, 10],
        [600, 36],
        [300, 67],
        [21, 1000],
        [5, TILE / 2],
        [3, TILE / 2 + 1],
        [3, TILE + 1],
    ];
    shapes.iter().chain(&[[2, 3 * TILE + 4]]).try_for_each(|shape| check_sums(dev, shape, 1))
}

fn columns_have_any_number(dev: &Device) -> Result<()> {
    let narrow = [[1, 5000, 2], [2, 6000, 3], [90, 40, 7], [2, 700, 31], [1, 9000, 33], [2, 300, 64]];
    let wide = [[2, 300, 65], [3, 130, 100], [1, 2400, 68], [3, 128, 32], [2, 9, 301], [1, 2, 5000]];
    narrow.iter().chain(&wide).try_for_each(|shape| check_sums(dev, shape, 1))
}

fn every_view_is_scanned(dev: &Device) -> Result<()> {
    let check = |host: Host<i32>, view: View<i32>, what: &str| {
        let along = |axis| scanned(&host, axis, i32::wrapping_add).check(view.cumsum(axis), what);
        (0..host.shape.len()).try_for_each(along)
    };
    let host = numbers(&[150, 72]);
    let (x, flat) = (host.on(dev)?, host.reshape(&[150 * 72]));
    check(host.permute(&[1, 0]), x.t(), "a transpose")?;
    check(host.flip(0).flip(1), x.flip([0, 1])?, "a flip")?;
    check(host.pick(1, &[1, 4, 7]), x.slice(s![.., 1..8;3])?, "a stride")?;
    check(
        host.pick(0, &[0]).broadcast_to(&[200, 72]),
        x.slice(s![0])?.broadcast_to([200, 72])?,
        "a broadcast",
    )?;
    (1..4).try_for_each(|start| {
        let kept: Vec<usize> = (start..flat.data.len()).collect();
        check(flat.pick(0, &kept), x.reshaped(REST)?.slice(s![start..])?, "an offset")
    })
}

fn every_width_of_number_is_summed(dev: &Device) -> Result<()> {
    macro_rules! check {
        ($($make:expr, $add:expr;)*) => { $(
            for (shape, axis) in [([1, 40_001], 1), ([300, 10], 1), ([300, 70], 0)] {
                let host = Host::new(&shape, |n| $make(scrambled(n, 251)));
                scanned(&host, axis, $add).check(host.on(dev)?.cumsum(axis), stringify!($add))?;
            }
        )* };
    }
    check! {
        |n| n as u8, u8::wrapping_add;
        |n| n as i16, i16::wrapping_add;
        |n| (n as i64 - 125) << 53 | 1, i64::wrapping_add;
        |n| n as f64 + 0.25, |a: f64, b| a + b;
        |n| Complex::new(n as f32, -1.0), |a: Complex<f32>, b| a + b;
    }
    Ok(())
}

/// The sizes and the offset decide how tiles are cut, and which vectors are aligned.
fn random_parts_of_random_shapes(dev: &Device) -> Result<()> {
    fn check<T: Number + Debug + PartialEq>(
        dev: &Device,
        make: fn(usize) -> T,
        add: fn(T, T) -> T,
    ) -> Result<()> {
        let mut rng = fastrand::Rng::with_seed(size_of::<T>() as u64);
        for _ in 0..12 {
            let mut up_to = |most: usize| {
                let len = (most as f64).powf(rng.f64()) as usize;
                len.next_multiple_of([1, 2, 4, 16][rng.usize(..4)].min(len.next_power_of_two()))
            };
            let (planes, columns) = (up_to(5), up_to(300));
            let rows = up_to(200_000 / (planes * columns * size_of::<T>()) + 2);
            let (axis, start) = (rng.usize(..3), [0, 1, 2, 16][rng.usize(..4)]);
            let mut shape = [planes, rows, columns];
            let kept: Vec<usize> = (start..start + shape[axis]).collect();
            shape[axis] += start;
            let host = Host::new(&shape, |n| make(scrambled(n, 251)));
            let (x, [a, b, c]) = (host.on(dev)?, [0, 1, 2].map(|own| if own == axis { start } else { 0 }));
            let what = format!("{shape:?} of {} from {:?}", std::any::type_name::<T>(), [a, b, c]);
            scanned(&host.pick(axis, &kept), 1, add).check(x.slice(s![a.., b.., c..])?.cumsum(1), &what)?;
        }
        Ok(())
    }
    check(dev, |n| n as u8, u8::wrapping_add)?;
    check(dev, |n| n as i16, i16::wrapping_add)?;
    check(dev, |n| n as i32, i32::wrapping_add)?;
    check(dev, |n| Complex::new(n as f64, 1.0), |a, b| a + b)
}

fn halves_add_in_f32(dev: &Device) -> Result<()> {
    for shape in [[40_000, 1], [3000, 70], [100, 64]] {
        let count = |n: usize| (n / shape[1] + 1) as f32;
        Host::new(&shape, |n| f16::from_f32(count(n))).check(Array::ones(dev, shape)?.cumsum(0), "f16")?;
    }
    Host::new(&[1000], |n| bf16::from_f32(n as f32 + 1.0)).check(Array::ones(dev, 1000)?.cumsum(0), "bf16")
}

fn floats_repeat_and_stay_accurate(dev: &Device) -> Result<()> {
    let host =
        Host::new(&[if dev.is_gpu() { 1 << 25 } else { 1 << 18 }], |n| scrambled(n, 9973) as f32 / 9973.0);
    let x = host.on(dev)?;
    let (sums, mut exact) = (x.cumsum(0).eval()?, 0.0);
    for (&term, sum) in host.data.iter().zip(sums.to_vec()?) {
        exact += f64::from(term);
        assert!(
            (f64::from(sum) - exact).abs() <= exact * 16.0 * f64::from(f32::EPSILON),
            "{sum} for {exact}"
        );
    }
    for _ in 0..if dev.is_gpu() { 20 } else { 1 } {
        assert!(x.cumsum(0).eq(&sums).all().item()?);
    }
    Ok(())
}

/// Joins two ranges, which must touch.
#[device]
fn joined(a: [u32; 2], b: [u32; 2]) -> [u32; 2] {
    assert!(a[0] < a[1] && a[1] == b[0] && b[0] < b[1]);
    [a[0], b[1]]
}

fn a_closure_sees_neighbouring_stretches_in_order(dev: &Device) -> Result<()> {
    for shape in
        [[1, 160_000, 1], [2, 9000, 1], [500, 10, 1], [2, 3000, 3], [9, 20, 5], [2, 700, 50], [2, 9, 50]]
    {
        let row = |n: usize| (n / shape[2]) as u32;
        let host = Host::new(&shape, |n| [row(n), row(n) + 1]);
        scanned(&host, 1, joined).check(host.on(dev)?.scan(1, closure!(joined)), &format!("{shape:?}"))?;
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Segment {
    starts: bool,
    sum: f64,
    len: u16,
}

#[device]
fn extended(a: Segment, b: Segment) -> Segment {
    if b.starts { b } else { Segment { starts: a.starts, sum: a.sum + b.sum, len: a.len + b.len } }
}

#[device]
fn largest<const N: usize>(a: [i64; N], b: [i64; N]) -> [i64; N] {
    if b[0] > a[0] { b } else { a }
}

fn structs_are_scanned(dev: &Device) -> Result<()> {
    let host = Host::new(&[12_000], |n| Segment { starts: scrambled(n, 2000) == 0, sum: n as f64, len: 1 });
    scanned(&host, 0, extended).check(host.on(dev)?.scan(0, closure!(extended)), "segments")?;
    let flags = Host::new(&[40_000], |n| scrambled(n, 3) == 0);
    scanned(&flags, 0, |a, b| a ^ b).check(flags.on(dev)?.scan(0, closure!(|a, b| a ^ b)), "flags")?;
    let large = Host::new(&[1500], |n| [(n + scrambled(n, 90)) as i64; 12]);
    scanned(&large, 0, largest).check(large.on(dev)?.scan(0, closure!(largest)), "large elements")?;

    let (x, limit) = (Array::<i32>::ones(dev, 9000)?, 700);
    Host::new(&[9000], |n| (n as i32 + 1).min(limit))
        .check(x.scan(0, closure!(|a: i32, b: i32| (a + b).min(limit))), "a capture")
}

fn inputs_fuse(dev: &Device) -> Result<()> {
    let x = Array::from_slice(dev, 4, &[1.0f32, -2.0, 3.0, 4.0])?;
    let ranks = x.gt(0.0).cast::<i64>().cumsum(0);
    assert_eq!((plan(&ranks)?.stages(), ranks.to_vec()?), (1, vec![1, 1, 2, 3]));
    let from_zero = x.pad(&[(1, 0)], Pad::Constant(0.0)).cumsum(0);
    assert_eq!((plan(&from_zero)?.stages(), from_zero.to_vec()?), (1, vec![0.0, 1.0, -1.0, 2.0, 6.0]));
    assert_eq!((x.cumsum(0).cumsum(0) / x.sum()).slice(s![-1]).item()?, 8.0 / 6.0);
    Ok(())
}

fn an_array_is_scanned_in_place(dev: &Device) -> Result<()> {
    let host = numbers(&[2, 10_000]);
    let mut x = host.on(dev)?;
    x.update(|x| x.cumsum(1))?;
    x.update_slice(s![.., ..;-1], |x| x.flip(1).cumsum(0))?;
    scanned(&scanned(&host, 1, i32::wrapping_add), 0, i32::wrapping_add).check(&x, "the array")
}

/// Large elements make small tiles, so that these have three levels and more.
fn deep_trees_keep_their_order(dev: &Device) -> Result<()> {
    for shape in [[900_000, 1], [20_000, 3]] {
        let len = shape[0] * shape[1];
        let n = Array::<i64>::arange(dev, 0..len as i64)?;
        let row = n.reshape(shape) / shape[1] as i64;
        let ranges = row.map(closure!(|row: i64| [[row as u32, row as u32 + 1]; 6]));
        let scanned = ranges.scan(0, closure!(|a: [[u32; 2]; 6], b: [[u32; 2]; 6]| [joined(a[0], b[5]); 6]));
        let is_right =
            closure!(|ranges: [[u32; 2]; 6], row: i64| ranges[3][0] == 0 && ranges[3][1] == row as u32 + 1);
        assert!(zip((scanned, row)).map(is_right).all().item()?);
    }
    Ok(())
}

/// Later tiles are waiting for the one that fails.
fn failures_are_errors(dev: &Device) -> Result<()> {
    let n = Array::<i32>::arange(dev, 0..5 * TILE as i32)?;
    let error = (1 / (&n - 9000)).cumsum(0).to_vec().expect_err("a division by zero");
    assert!(error.kind() == ErrorKind::KernelFailed && error.to_string().contains("by zero"), "{error}");
    let refusing = n.scan(
        0,
        closure!(|_a: i32, b: i32| {
            assert!(b != 9000, "too far");
            b
        }),
    );
    assert!(message(refusing.to_vec()).contains("too far"));
    assert_eq!(n.slice(s![..3])?.cumsum(0).to_vec()?, [0, 1, 3]);
    Ok(())
}

/// One fails as it reads, or as it joins other tiles' totals. A GPU gets more tiles than it can run at once.
fn no_tile_waits_for_one_that_failed(dev: &Device) -> Result<()> {
    let tiles = if dev.is_gpu() { 3000 } else { 40 };
    for columns in [1, 3, 70] {
        let rows = tiles * TILE / columns;
        let n = Array::<i32>::arange(dev, 0..rows * columns)?;
        let n = n.reshape([rows, columns]);
        for bad in [0, (rows * columns / 2) as i32] {
            assert!(message((1 / (&n - bad)).cumsum(0).to_vec()).contains("by zero"));
        }
        let (ones, limit) = (n.ge(0).cast::<i32>(), rows as i32 / 4);
        let bounded = closure!(|a: i32, b: i32| {
            assert!(a + b < limit, "too long");
            a + b
        });
        assert!(message(ones.scan(0, bounded).to_vec()).contains("too long"));
        assert_eq!(ones.cumsum(0).slice(s![-1, -1]).item()?, rows as i32);
    }
    Ok(())
}

/// The CPU would take minutes over the full length.
fn huge_lines_are_counted_in_64_bits(dev: &Device) -> Result<()> {
    let len = if dev.is_gpu() { (1usize << 32) + 3 } else { 300_003 };
    let ones = Array::<u8>::ones(dev, 1)?;
    let sums = ones.broadcast_to(len)?.cumsum(0).eval()?;
    assert_eq!(sums.slice(s![-2..])?.to_vec()?, [(len - 1) as u8, len as u8]);
    assert!(sums.diff(0).eq(1).all().item()?);
    Ok(())
}
