//! Maps and reductions with users' functions.

use cuprous::prelude::*;
use cuprous::special::erf;
use cuprous::{ErrorKind, Result, f16, plan};

use crate::message;
use crate::reference::{Host, scrambled};

crate::cases! {
    captures_are_parameters,
    structs_go_in_and_come_out,
    several_results_come_from_one_kernel,
    a_captured_array_is_read,
    large_captures_are_shared_out_among_kernels,
    the_initial_value_counts_once,
    any_axes_are_reduced_by_a_closure,
    a_large_element_is_reduced,
    a_tie_is_broken_alike_for_a_whole_row,
    a_panic_is_an_error,
    what_an_expression_cannot_do_is_refused,
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Sample {
    is_valid: bool,
    weight: f64,
    tags: [u8; 3],
}

fn captures_are_parameters(dev: &Device) -> Result<()> {
    let host = Host::new(&[3, 700], |n| n as f32);
    let x = host.on(dev)?;
    for (scale, is_negated) in [(2.0f32, false), (0.5, true)] {
        let mapped = x.t().map(closure!(|v: f32| if is_negated { -v * scale } else { v * scale })) + 1.0;
        let sign = if is_negated { -1.0 } else { 1.0 };
        Host::new(&[3, 700], |n| sign * n as f32 * scale + 1.0).permute(&[1, 0]).check(mapped, "a map")?;
    }
    Ok(())
}

#[device]
fn heavier(a: Sample, b: Sample) -> Sample {
    if b.is_valid && (!a.is_valid || b.weight > a.weight) { b } else { a }
}

fn structs_go_in_and_come_out(dev: &Device) -> Result<()> {
    let n = Array::<i64>::arange(dev, 0..5000)?;
    let samples =
        n.map(closure!(|n: i64| Sample { is_valid: n % 7 == 0, weight: n as f64, tags: [n as u8, 1, 2] }));
    let none = Sample { is_valid: false, weight: 0.0, tags: [0; 3] };
    let expected = Sample { is_valid: true, weight: 4998.0, tags: [4998u32 as u8, 1, 2] };
    assert_eq!(samples.reduce(none, closure!(heavier)).item()?, expected);
    assert_eq!(samples.eval()?.map(closure!(|s: Sample| s.is_valid as i32)).sum().item()?, 715);
    Ok(())
}

#[device]
fn cnd(x: f32) -> f32 {
    0.5 * (1.0 + erf(x / 2f32.sqrt()))
}

fn several_results_come_from_one_kernel(dev: &Device) -> Result<()> {
    let (s, k, r, v) = (Array::full(dev, [2, 3], 100.0f32)?, Array::full(dev, 3, 100.0f32)?, 0.05, 0.2);
    let prices = zip((&s, &k, 1.0f32)).map(closure!(|s: f32, k: f32, t: f32| {
        let d1 = ((s / k).ln() + (r + 0.5 * v * v) * t) / (v * t.sqrt());
        let (d2, pv) = (d1 - v * t.sqrt(), k * (-r * t).exp());
        (s * cnd(d1) - pv * cnd(d2), pv * cnd(-d2) - s * cnd(-d1))
    }));
    let printed = plan(&prices)?.to_string();
    assert_eq!((printed.matches("stage").count(), printed.matches("closure").count()), (1, 1), "{printed}");
    let (mut call, mut both) = (Array::zeros(dev, [2, 3])?, Array::zeros(dev, [2, 3, 2])?);
    assign((&mut call, &mut both.slice_mut(s![.., .., 1])?), prices.clone())?;
    let (calls, puts) = eval(prices)?;
    assert_eq!((call.to_vec()?, both.sum_axis(2).to_vec()?), (calls.to_vec()?, puts.to_vec()?));
    assert!((calls.max().item()? - 10.4506).abs() < 1e-3 && (puts.min().item()? - 5.5735).abs() < 1e-3);

    let (whole, half, is_odd) = Array::<u8>::arange(dev, 1..4)?.into_expr().map(closure!(|n: u8| (
        n as i64,
        f16::from_f32(n as f32),
        n % 2 == 1
    )));
    assert_eq!((is_odd.select(whole, 0).sum().item()?, half.max().item()?), (4, f16::from_f32(3.0)));
    Ok(())
}

fn a_captured_array_is_read(dev: &Device) -> Result<()> {
    let (squares, x) =
        (Host::new(&[10], |n| n * n).on(&dev.new_stream()?)?, Array::from_slice(dev, 2, &[3usize, 9])?);
    let table = squares.flip(0)?.nd::<1>()?;
    assert_eq!(x.map(closure!(|i: usize| table[[i]])).to_vec()?, [36, 0]);
    assert!(message((&x + 1).map(closure!(|i: usize| table[[i]])).to_vec()).contains("10"));
    Ok(())
}

fn the_initial_value_counts_once(dev: &Device) -> Result<()> {
    for len in [0, 1, 31, 3000, 200_001] {
        let total = Array::<i32>::ones(dev, len)?.reduce(10, closure!(|a: i32, b: i32| a + b)).item()?;
        assert_eq!(total, 10 + len as i32);
    }
    let empty = Array::<i32>::ones(dev, [0, 3])?;
    assert_eq!(empty.reduce_axis(0, 7, closure!(|a: i32, b: i32| a / b)).to_vec()?, [7; 3]);
    Ok(())
}

#[device]
fn gcd(mut a: u32, mut b: u32) -> u32 {
    assert!(a > 0 && b > 0);
    while b > 0 {
        (a, b) = (b, a % b);
    }
    a
}

fn any_axes_are_reduced_by_a_closure(dev: &Device) -> Result<()> {
    for shape in [[5, 70], [9000, 4], [2, 30_000]] {
        let host =
            Host::new(&shape, |n| (1 + scrambled(n, 50) as u32) * [6, 10][n / shape[1] % 2] * [1, 7][n % 2]);
        let x = host.on(dev)?;
        for axis in 0..2 {
            let expected = host.reduce(&[axis], |row| row.iter().copied().fold(420, gcd));
            expected.check(x.reduce_axis(axis, 420, closure!(gcd)), &format!("{shape:?} along {axis}"))?;
        }
        let divisors = host.reduce(&[1], |row| row.iter().copied().fold(420, gcd)).reshape(&[shape[0], 1]);
        host.zip(&divisors, |x, by| x / by)
            .check(&x / x.reduce_axis(keep(1), 420, closure!(gcd)), "whole rows")?;
    }
    Ok(())
}

fn a_large_element_is_reduced(dev: &Device) -> Result<()> {
    let x = Host::new(&[300, 2], |n| std::array::from_fn::<u64, 40, _>(|k| (n % 2 * k) as u64)).on(dev)?;
    let add = closure!(|mut a: [u64; 40], b: [u64; 40]| {
        for k in 0..40 {
            a[k] += b[k];
        }
        a
    });
    let expected: [u64; 40] = std::array::from_fn(|k| 300 * k as u64);
    assert_eq!(x.reduce([0; 40], add).item()?, expected);
    assert_eq!(x.reduce_axis(0, [0; 40], add).to_vec()?, [[0; 40], expected]);
    Ok(())
}

fn a_panic_is_an_error(dev: &Device) -> Result<()> {
    let x = Array::<u32>::arange(dev, 0..1000)?;
    assert!(message(x.reduce(1, closure!(gcd)).item()).contains("a > 0 && b > 0"));
    let always = x.map(closure!(|v: u32| -> u32 { panic!("no {}", v / 1000) }));
    assert!(message(always.sum().item()).contains("no 0"));
    assert_eq!(x.max().item()?, 999);
    Ok(())
}

fn what_an_expression_cannot_do_is_refused(dev: &Device) -> Result<()> {
    let (x, mut counter) = (Array::<u32>::ones(dev, 2)?, Array::<u32>::zeros(dev, 1)?);
    let count = counter.nd_atomic::<1>()?;
    let found = message(x.map(closure!(|v: u32| count[[0]].fetch_add(v))).eval());
    assert!(found.contains("cannot capture atomics") && found.contains(file!()), "{found}");
    let printing = x.map(closure!(|v: u32| {
        println!("{v}");
        v
    }));
    assert_eq!(printing.eval().map(drop).map_err(|error| error.kind()), Err(ErrorKind::Compile));
    Ok(())
}

fn a_tie_is_broken_alike_for_a_whole_row(dev: &Device) -> Result<()> {
    for len in [12, 64, 3000] {
        let x = Array::<i32>::arange(dev, 0..5 * len)?.into_expr().reshape([5, len]);
        let best = x.reduce_axis(keep(1), -1, closure!(|a: i32, b: i32| if a < 0 { b } else { a }));
        let spread = best.broadcast_to([5, len]);
        assert_eq!(plan(&spread)?.stages(), 1);
        for (n, row) in (0..).zip(spread.to_vec()?.chunks(len)) {
            assert!(row[0] / len as i32 == n && row.iter().all(|&own| own == row[0]), "row {n} of {len}");
        }
    }
    Ok(())
}

fn large_captures_are_shared_out_among_kernels(dev: &Device) -> Result<()> {
    let x = Array::<i64>::arange(dev, 0..2)?;
    let captured = |table: [i64; 100]| x.map(closure!(|v: i64| table[v as usize]));
    let passed = |table: [i64; 100]| {
        zip((&x, table.into_expr().broadcast_to(2)))
            .map(closure!(|v: i64, table: [i64; 100]| table[v as usize]))
    };
    let tables = (0..8).map(|n| [n; 100]);
    for mut level in [tables.clone().map(captured).collect::<Vec<_>>(), tables.map(passed).collect()] {
        while level.len() > 1 {
            level = level.chunks(2).map(|pair| &pair[0] + &pair[1]).collect();
        }
        assert_eq!(level[0].to_vec()?, [28, 28]);
    }
    Ok(())
}
