//! Shapes and views that reach each way of sharing a reduction among threads. The sums are exact.

use cuprous::prelude::*;
use cuprous::{Complex, Result};

use crate::reference::{Host, first_extreme, scrambled};

crate::cases! {
    rows_of_every_length,
    skinny_and_fat_columns,
    any_axes_with_and_without_keep,
    views_are_reduced_in_their_own_order,
    every_offset_is_reduced,
    narrow_inputs_may_have_wide_states,
    ties_and_nans_go_to_the_first_across_threads,
    float_sums_are_accurate_and_repeatable,
}

/// Every long row has ties.
fn numbers(shape: &[usize]) -> Host<f32> {
    Host::new(shape, |n| scrambled(n, 41) as f32 - 20.0)
}

#[track_caller]
fn check_sum(host: &Host<f32>, x: &View<f32>, axes: &[usize]) -> Result<()> {
    let what = format!("the sum of {:?} along {axes:?}", host.shape);
    host.reduce(axes, |row| row.iter().sum::<f32>()).check(x.sum_axis(axes), &what)
}

#[track_caller]
fn check_argmax(host: &Host<f32>, x: &View<f32>, axes: &[usize]) -> Result<()> {
    let what = format!("the argmax of {:?} along {axes:?}", host.shape);
    host.reduce(axes, |row| first_extreme(row, f32::gt) as i64).check(x.argmax_axis(axes), &what)
}

#[track_caller]
fn check(host: &Host<f32>, x: &View<f32>, axes: &[usize]) -> Result<()> {
    check_sum(host, x, axes)?;
    check_argmax(host, x, axes)
}

fn rows_of_every_length(dev: &Device) -> Result<()> {
    let shapes =
        [[700, 1], [70_000, 3], [701, 10], [300, 32], [9, 33], [67, 1000], [3, 100_000], [1, 300_007]];
    shapes.iter().map(|shape| numbers(shape)).try_for_each(|host| check(&host, &host.on(dev)?.view(), &[1]))
}

fn skinny_and_fat_columns(dev: &Device) -> Result<()> {
    let shapes = [[100_003, 2], [50_000, 3], [20_001, 8], [1000, 100], [301, 1024], [3, 70_001], [2, 40_000]];
    shapes.iter().map(|shape| numbers(shape)).try_for_each(|host| check(&host, &host.on(dev)?.view(), &[0]))
}

fn any_axes_with_and_without_keep(dev: &Device) -> Result<()> {
    let host = numbers(&[6, 35, 20]);
    let x = host.on(dev)?;
    for axes in [&[][..], &[0], &[1], &[2], &[0, 1], &[2, 0], &[1, 2], &[0, 1, 2]] {
        check(&host, &x.view(), axes)?;
        let kept = [0, 1, 2].map(|axis| if axes.contains(&axis) { 1 } else { host.shape[axis] });
        host.reduce(axes, |row| row.iter().sum::<f32>())
            .reshape(&kept)
            .check(x.sum_axis(keep(axes)), "kept")?;
    }
    Ok(())
}

fn views_are_reduced_in_their_own_order(dev: &Device) -> Result<()> {
    let host = numbers(&[130, 132]);
    let x = host.on(dev)?;
    let views = [
        (host.permute(&[1, 0]), x.t()),
        (host.flip(1), x.flip(1)?),
        (host.pick(1, &(1..132).step_by(3).collect::<Vec<_>>()), x.slice(s![.., 1..;3])?),
        (host.pick(1, &(2..130).collect::<Vec<_>>()), x.slice(s![.., 2..130])?),
        (host.pick(0, &[4]).broadcast_to(&[50, 132]), x.slice(s![4])?.broadcast_to([50, 132])?),
    ];
    for (host, view) in &views {
        [&[0][..], &[1], &[0, 1]].iter().try_for_each(|axes| check(host, view, axes))?;
    }
    let constant = 2.0f32.into_expr().broadcast_to([1000, 8]).sum_axis(0);
    assert_eq!(constant.eval_on(dev)?.to_vec()?, [2000.0; 8]);
    Ok(())
}

fn every_offset_is_reduced(dev: &Device) -> Result<()> {
    let host = Host::new(&[5000], |n| scrambled(n, 256) as u8);
    let x = host.on(dev)?;
    let sum = |row: &[u8]| row.iter().map(|&byte| u32::from(byte)).sum::<u32>();
    for offset in 0..16 {
        assert_eq!(x.slice(s![offset..])?.cast::<u32>().sum().item()?, sum(&host.data[offset..]));
        let columns = x.slice(s![offset..offset + 4800])?.reshape([100, 48]).cast::<u32>().sum_axis(0);
        Host::new(&[100, 48], |n| host.data[offset + n]).reduce(&[0], sum).check(columns, "columns")?;
    }
    Ok(())
}

fn narrow_inputs_may_have_wide_states(dev: &Device) -> Result<()> {
    let host = Host::new(&[600, 64], |n| scrambled(n, 256) as u8);
    let x = host.on(dev)?;
    let sums = host.reduce(&[0], |row| Complex::from(row.iter().map(|&byte| f64::from(byte)).sum::<f64>()));
    sums.check(x.cast::<Complex<f64>>().sum_axis(0), "complex sums")?;
    let positions = host.reduce(&[0], |row| first_extreme(row, u8::lt) as i64);
    positions.check(x.argmin_axis(0), "positions of bytes")?;
    positions.check(x.cast::<f64>().argmin_axis(0), "positions of doubles")
}

fn ties_and_nans_go_to_the_first_across_threads(dev: &Device) -> Result<()> {
    let len = 300_007;
    let places =
        [[0, len - 1], [5, 6], [127, 128], [1023, 1024], [4000, 4097], [70_001, 262_144], [len - 2, len - 1]];
    for [first, second] in places {
        for mark in [1.0, f32::NAN] {
            let mut x = Array::<f32>::zeros(dev, len)?;
            x.slice_mut(s![first..=second;second - first])?.assign(mark)?;
            assert_eq!(x.argmax().item()?, first as i64, "{mark} at {first} and {second}");
            assert_eq!((-&x).argmin().item()?, first as i64, "{mark} at {first} and {second}");
            x.slice_mut(s![first])?.assign(f32::INFINITY)?;
            assert_eq!(x.argmax().item()?, if mark.is_nan() { second } else { first } as i64);
            assert_eq!(x.max().item()?.is_nan(), mark.is_nan());
        }
    }
    assert_eq!(Array::full(dev, len, f32::NEG_INFINITY)?.argmax().item()?, 0);
    let host = Host::new(&[20_001, 8], |n| if scrambled(n, 9000) == 0 { f32::NAN } else { n as f32 });
    check_argmax(&host, &host.on(dev)?.view(), &[0])
}

fn float_sums_are_accurate_and_repeatable(dev: &Device) -> Result<()> {
    let host = Host::new(&[250_000, 4], |n| scrambled(n, 1 << 24) as f32 / 1e7);
    let x = host.on(dev)?;
    for axes in [&[0][..], &[0, 1]] {
        let exact = host.reduce(axes, |row| row.iter().map(|&x| f64::from(x)).sum::<f64>());
        let sums = x.sum_axis(axes).to_vec()?;
        for (&sum, exact) in sums.iter().zip(exact.data) {
            assert!(
                (f64::from(sum) - exact).abs() <= 4.0 * f64::from(f32::EPSILON) * exact,
                "{sum}, not {exact}"
            );
        }
        assert_eq!(x.sum_axis(axes).to_vec()?, sums);
    }
    Ok(())
}
