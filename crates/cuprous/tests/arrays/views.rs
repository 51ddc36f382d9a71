//! Views, reshapes and broadcasting, by NumPy's rules.

use cuprous::prelude::*;
use cuprous::{Result, Slice};

use crate::reference::Host;

crate::cases! {
    ranges_are_clipped_as_in_numpy,
    indices_remove_axes_and_new_axes_add_them,
    an_ellipsis_stands_for_the_axes_that_are_left,
    axes_and_slices_may_be_listed_at_run_time,
    axes_are_permuted_and_flipped,
    a_reshape_copies_only_if_it_must,
    operands_broadcast_together,
    thirty_two_axes_work,
}

fn ranges_are_clipped_as_in_numpy(dev: &Device) -> Result<()> {
    let x = Array::<i32>::arange(dev, 0..6)?;
    let table: &[([Slice; 1], &[i32])] = &[
        (s![..], &[0, 1, 2, 3, 4, 5]),
        (s![2..4], &[2, 3]),
        (s![2..=4], &[2, 3, 4]),
        (s![-2..], &[4, 5]),
        (s![1..-1], &[1, 2, 3, 4]),
        (s![3..=-1], &[3, 4, 5]),
        (s![..=-7], &[]),
        (s![-99..2], &[0, 1]),
        (s![4..99], &[4, 5]),
        (s![4..2], &[]),
        (s![6..], &[]),
        (s![1..;2], &[1, 3, 5]),
        (s![..;4], &[0, 4]),
        (s![1..=usize::MAX;usize::MAX], &[1]),
        (s![..;-1], &[5, 4, 3, 2, 1, 0]),
        (s![..;-4], &[5, 1]),
        (s![..;i64::MIN], &[5]),
        (s![4..1;-2], &[4, 2]),
        (s![2..=0;-1], &[2, 1, 0]),
        (s![99..3;-1], &[5, 4]),
        (s![1..-99;-1], &[1, 0]),
        (s![-99..;-1], &[]),
        (s![1..4;-1], &[]),
        (s![..-1;-1], &[]),
    ];
    for &(slices, expected) in table {
        assert_eq!(x.slice(slices)?.to_vec()?, expected, "{slices:?} of an array");
        assert_eq!((&x + 0).slice(slices).to_vec()?, expected, "{slices:?} of an expression");
        assert_eq!(x.slice(s![..0])?.slice(slices)?.shape(), [0]);
    }
    Ok(())
}

fn indices_remove_axes_and_new_axes_add_them(dev: &Device) -> Result<()> {
    let host = Host::new(&[3, 4, 5], |n| n as i32);
    let x = host.on(dev)?;
    host.check(x.slice(s![])?, "no entries")?;
    host.pick(0, &[2]).reshape(&[4, 5]).check(x.slice(s![-1])?, "the last plane")?;
    let line = host.pick(1, &[1]).pick(2, &[4]).reshape(&[1, 3, 1]);
    line.check(x.slice(s![NewAxis, .., 1, NewAxis, -1])?, "a line")?;
    assert_eq!(x.slice(s![1, 2, 3])?.item()?, 33);
    let corner = host.pick(0, &[2, 1]).pick(1, &[0]).pick(2, &[3, 1]).reshape(&[2, 2]);
    corner.check(x.slice(s![1.., ..;-1, 1..])?.slice(s![..;-1, -1, 2..;-2])?, "a view of a view")?;
    corner.check((&x + 0).slice(s![1.., ..;-1, 1..]).slice(s![..;-1, -1, 2..;-2]), "the same, computed")
}

fn an_ellipsis_stands_for_the_axes_that_are_left(dev: &Device) -> Result<()> {
    let host = Host::new(&[3, 4, 5], |n| n as i32);
    let x = host.on(dev)?;
    host.check(x.slice(s![Ellipsis])?, "all axes")?;
    host.pick(2, &[3, 4]).check(x.slice(s![Ellipsis, -2..])?, "the first axes")?;
    let line = host.pick(0, &[1]).pick(2, &[2]).reshape(&[4, 1]);
    line.check((&x + 0).slice(s![1, Ellipsis, 2, NewAxis]), "the middle axis")?;
    assert_eq!(x.slice(s![1, 2, Ellipsis, 3])?.item()?, 33);
    Ok(())
}

fn axes_and_slices_may_be_listed_at_run_time(dev: &Device) -> Result<()> {
    let host = Host::new(&[3, 4, 5], |n| n as i32);
    let (x, axes, slices) = (host.on(dev)?, vec![0, 1], vec![Slice::from(..).step(-1); 2]);
    host.check(x.slice(&slices)?.flip(&axes)?, "borrowed lists")?;
    host.check(x.slice(slices)?.flip(axes)?, "owned lists")
}

fn axes_are_permuted_and_flipped(dev: &Device) -> Result<()> {
    let host = Host::new(&[3, 4, 5], |n| n as i32);
    let x = host.on(dev)?;
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        host.permute(&order).check(x.permute(order)?, &format!("the order {order:?}"))?;
    }
    host.permute(&[2, 1, 0]).check(x.t(), "the transpose")?;
    host.flip(0).flip(2).check(x.flip([0, -1])?, "two flips")?;
    let mixed = host.flip(1).permute(&[2, 0, 1]).zip(&host.permute(&[2, 0, 1]), |a, b| a - b).flip(0);
    mixed.check((x.flip(1)? - &x).permute([-1, 0, 1]).flip(0), "views of an expression")
}

fn a_reshape_copies_only_if_it_must(dev: &Device) -> Result<()> {
    let host = Host::new(&[4, 6], |n| n as i32);
    let x = host.on(dev)?;
    host.reshape(&[2, 1, 3, 4]).check(x.reshaped([2, 1, REST, 4])?, "a contiguous view")?;
    host.pick(1, &[0, 2, 4])
        .reshape(&[2, 6])
        .check(x.slice(s![.., ..;2])?.reshaped([2, 6])?, "even steps")?;
    host.flip(0).flip(1).reshape(&[24]).check(x.flip([0, 1])?.reshaped(REST)?, "a reversal")?;
    let transposed = host.permute(&[1, 0]);
    transposed.reshape(&[3, 2, 4]).check(x.t().reshaped([3, 2, 4])?, "a split axis")?;
    assert!(x.t().reshaped(24).is_err() && x.slice(s![.., ..4])?.reshaped([2, 8]).is_err());
    transposed.reshape(&[8, 3]).check(x.t().reshape([REST, 3]), "a copy")?;
    let sum = transposed.reshape(&[4, 6]).zip(&host, |a, b| a + b);
    sum.check((&x + 0).t().reshape([4, 6]) + &x, "an expression")?;
    assert_eq!(x.slice(s![..0])?.reshaped([3, REST, 2])?.shape(), [3, 0, 2]);
    Ok(())
}

fn operands_broadcast_together(dev: &Device) -> Result<()> {
    let table: [[&[usize]; 3]; 7] = [
        [&[5, 8], &[8], &[5, 8]],
        [&[5, 8], &[5, 1], &[5, 8]],
        [&[5, 1], &[1, 7], &[5, 7]],
        [&[], &[9], &[9]],
        [&[2, 1, 4], &[3, 1], &[2, 3, 4]],
        [&[1, 1], &[], &[1, 1]],
        [&[0, 1], &[3], &[0, 3]],
    ];
    for [left, right, both] in table {
        let (a, b) = (Host::new(left, |n| 100 * n as i32), Host::new(right, |n| n as i32 + 1));
        let difference = a.broadcast_to(both).zip(&b, |a, b| a - b);
        difference.check(a.on(dev)? - b.on(dev)?, &format!("{left:?} less {right:?}"))?;
    }
    let mask = Array::from_slice(dev, [2, 1], &[true, false])?;
    let row = Array::<i32>::arange(dev, 1..4)?;
    assert_eq!(mask.select(&row, -1).to_vec()?, [1, 2, 3, -1, -1, -1]);
    assert_eq!(row.broadcast_to([2, 3])?.to_vec()?, [1, 2, 3, 1, 2, 3]);
    Ok(())
}

fn thirty_two_axes_work(dev: &Device) -> Result<()> {
    let shape: Vec<usize> = (0..32).map(|axis| if axis % 3 == 1 { 2 } else { 1 }).collect();
    let host = Host::new(&shape, |n| n as i32);
    let x = host.on(dev)?;
    host.permute(&(0..32).rev().collect::<Vec<_>>()).check(x.t(), "the transpose")?;
    host.reduce(&[1, 31], |row| row.iter().sum::<i32>()).check(x.sum_axis([1, 31]), "a sum")
}
