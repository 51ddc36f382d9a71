//! Reading at positions that other arrays give.

use cuprous::prelude::*;
use cuprous::{ErrorKind, Result, Side, plan};

use crate::message;
use crate::reference::{Host, scrambled};

crate::cases! {
    parts_are_taken_along_any_axis,
    indices_may_have_any_shape,
    an_index_out_of_range_is_an_error,
    a_lookup_fuses_both_ways,
    an_array_is_permuted_in_place,
    values_are_placed_among_sorted_ones,
    threads_without_a_row_search_nothing,
}

fn numbers(shape: &[usize]) -> Host<i32> {
    Host::new(shape, |n| n as i32)
}

fn parts_are_taken_along_any_axis(dev: &Device) -> Result<()> {
    for shape in [[5, 6, 8], [3, 70, 33]] {
        let host = numbers(&shape);
        let x = host.on(dev)?;
        for (axis, len) in shape.into_iter().enumerate() {
            let picked: Vec<usize> = (0..37).map(|n| scrambled(n, len)).collect();
            // Every other one counts from the end.
            let indices = Host::new(&[37], |n| picked[n] as i64 - (n % 2 * len) as i64).on(dev)?;
            host.pick(axis, &picked).check(x.take(&indices, axis), "an array")?;
            host.flip(axis).pick(axis, &picked).check(x.flip(axis)?.take(&indices, axis), "a view")?;
            host.flip(2).pick(axis, &picked).check((&x + 0).flip(2).take(&indices, axis), "an expression")?;
        }
    }
    // Rows that start off the grid of 16 bytes.
    let host = numbers(&[4, 6]);
    let rows = host.on(dev)?.into_expr().slice(s![.., ..4]).take(Array::from_slice(dev, 2, &[1, 3])?, 0);
    host.pick(0, &[1, 3]).pick(1, &[0, 1, 2, 3]).check(rows, "unaligned rows")
}

fn indices_may_have_any_shape(dev: &Device) -> Result<()> {
    let host = numbers(&[2, 3, 4]);
    let (x, pairs) = (host.on(dev)?, Array::from_slice(dev, [2, 2], &[2, 0, 1, 1])?);
    host.pick(1, &[2, 0, 1, 1]).reshape(&[2, 2, 2, 4]).check(x.take(&pairs, 1), "two axes of indices")?;
    host.pick(2, &[3]).reshape(&[2, 3]).check(x.take(-1, -1), "one index")?;
    assert_eq!(x.take(pairs.slice(s![..0, 0])?, 0).eval()?.shape(), [0, 3, 4]);
    assert_eq!(
        x.gather([1.into_expr(), pairs.slice(s![0])?.expr()]).to_vec()?,
        [20, 21, 22, 23, 12, 13, 14, 15]
    );
    let top = x.take_along_axis(x.argmax_axis(keep(1)), 1);
    host.pick(1, &[2]).check(top, "along an axis")?;
    assert_eq!(x.slice(s![0, ..2])?.take_along_axis(&pairs, 1).to_vec()?, [2, 0, 5, 5]);
    assert!(
        message(x.take_along_axis(&pairs, 1).eval())
            .contains("indices of shape [2, 2] do not fit shape [2, 3, 4]")
    );
    assert!(message(pairs.gather([0, 0, 0]).eval()).contains("cannot index 3 axes of shape [2, 2]"));
    Ok(())
}

fn an_index_out_of_range_is_an_error(dev: &Device) -> Result<()> {
    let x = Array::from_slice(dev, 3, &[10, 20, 30])?;
    for bad in [3, -4, i64::MAX, i64::MIN, 1 << 32] {
        let indices = Array::from_slice(dev, 2, &[0, bad])?;
        let (error, line) = (x.take(&indices, 0).to_vec().expect_err("out of range"), line!());
        assert_eq!(error.kind(), ErrorKind::KernelFailed);
        let found = error.to_string();
        assert!(found.contains(&format!("index {bad} is outside an axis of length 3")), "{found}");
        assert!(found.contains(&format!("{}:{line}", file!())), "{found}");
        assert_eq!(x.sum().item()?, 60);
    }
    assert!(message(x.slice(s![..0])?.take(0, 0).item()).contains("length 0"));
    Ok(())
}

fn a_lookup_fuses_both_ways(dev: &Device) -> Result<()> {
    let (x, n) = (numbers(&[10, 4]).on(dev)?, Array::<i64>::arange(dev, 0..10)?);
    let total = (&x - x.take((&n + 1) % 10, 0)).abs().sum();
    assert_eq!((plan(&total)?.stages(), total.item()?), (1, 9 * 16 + 4 * 36));
    assert_eq!(n.take(n.take(9 - &n, 0), 0).to_vec()?, [9, 8, 7, 6, 5, 4, 3, 2, 1, 0]);
    Ok(())
}

fn an_array_is_permuted_in_place(dev: &Device) -> Result<()> {
    let host = numbers(&[5000]);
    let (mut x, backwards) = (host.on(dev)?, Host::new(&[5000], |n| 4999 - n as i64).on(dev)?);
    x.update(|x| x.take(&backwards, 0))?;
    host.flip(0).check(&x, "the array")
}

fn values_are_placed_among_sorted_ones(dev: &Device) -> Result<()> {
    let values = Host::new(&[3, 40], |n| n as i32 - 10);
    for len in [0, 1, 2, 3, 7, 64, 301] {
        let sorted = Host::new(&[len], |n| n as i32 / 3);
        let table = sorted.flip(0).on(dev)?;
        for (side, comes_before) in [(Side::Left, i32::lt as fn(&i32, &i32) -> bool), (Side::Right, i32::le)]
        {
            let place =
                |n: usize| sorted.data.partition_point(|own| comes_before(own, &values.data[n])) as i64;
            Host::new(&[3, 40], place)
                .check(table.flip(0)?.searchsorted(values.on(dev)?, side), "the places")?;
        }
    }
    let floats = Array::from_slice(dev, 5, &[-1.0, -0.0, 0.0, f32::INFINITY, f32::NAN])?;
    assert_eq!(floats.searchsorted(&floats, Side::Left).to_vec()?, [0, 1, 1, 3, 4]);
    assert_eq!(floats.searchsorted(&floats, Side::Right).to_vec()?, [1, 3, 3, 4, 5]);
    assert_eq!(floats.searchsorted(2.0, Side::Right).item()?, 3);
    Ok(())
}

/// A search past the table's end would show in valgrind or compute-sanitizer.
fn threads_without_a_row_search_nothing(dev: &Device) -> Result<()> {
    let (table, values) = (numbers(&[4]).on(dev)?, numbers(&[3]).on(dev)?);
    let places = table.searchsorted(&values, Side::Left);
    assert_eq!((&places - places.max()).to_vec()?, [-2, -1, 0]);
    Ok(())
}
