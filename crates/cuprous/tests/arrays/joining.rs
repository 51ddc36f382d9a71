//! Concatenation, padding, and other ways to rearrange elements.

use cuprous::prelude::*;
use cuprous::{Pad, Result, plan};

use crate::message;
use crate::reference::Host;

crate::cases! {
    parts_are_joined_along_any_axis,
    a_concatenation_fuses_into_what_uses_it,
    thousands_of_parts_are_joined,
    only_the_part_at_a_position_can_fail,
    padding_follows_numpy,
    elements_are_rolled_tiled_and_repeated,
    axes_are_added_removed_and_moved,
    halves_are_written_apart,
    misfits_name_their_shapes,
}

fn numbers(shape: &[usize], first: i32) -> Host<i32> {
    Host::new(shape, |n| first + n as i32)
}

fn parts_are_joined_along_any_axis(dev: &Device) -> Result<()> {
    for axis in 0..3 {
        for lens in [&[4, 8][..], &[1, 0, 5, 2], &[0, 0], &[3], &[1, 2, 3, 4, 0, 5, 6, 7, 8, 9]] {
            let part = |(n, &len): (i32, &usize)| {
                numbers(&[0, 1, 2].map(|own| if own == axis { len } else { 4 }), 1000 * n)
            };
            let hosts: Vec<Host<i32>> = (0..).zip(lens).map(part).collect();
            let parts = hosts.iter().map(|host| host.on(dev)).collect::<Result<Vec<_>>>()?;
            Host::concat(&hosts, axis).check(concat(&parts, axis), &format!("{lens:?} along {axis}"))?;
        }
    }
    let (a, b) = (numbers(&[2], 1).on(dev)?, numbers(&[2], 3).on(dev)?);
    assert_eq!(stack([&a, &b], 0).to_vec()?, [1, 2, 3, 4]);
    assert_eq!(stack([&a, &b], -1).to_vec()?, [1, 3, 2, 4]);
    assert_eq!(stack([a.sum(), 9.into_expr(), b.max()], 0).to_vec()?, [3, 9, 4]);
    Ok(())
}

fn a_concatenation_fuses_into_what_uses_it(dev: &Device) -> Result<()> {
    let hosts = [numbers(&[9, 1000], 0), numbers(&[9, 31], -500)];
    let (a, b, whole) = (hosts[0].on(dev)?, hosts[1].on(dev)?, Host::concat(&hosts, 1));
    let joined = concat([&a + 1, &b + 1], 1) - 1;
    let odd: Vec<usize> = (1..1031).step_by(2).rev().collect();
    let cases = [
        (whole.reduce(&[1], |row| row.iter().sum()), joined.sum_axis(1)),
        (whole.pick(1, &odd).permute(&[1, 0]), joined.slice(s![.., -2..;-2]).t()),
        (hosts[1].pick(1, &[2, 3]), joined.slice(s![.., 1002..1004])),
        (Host::concat(&[whole.flip(1), whole.clone()], 0), concat([joined.flip(1), joined.clone()], 0)),
        (
            whole.zip(&whole.reduce(&[1], |row| row[999]).reshape(&[9, 1]), |x, top| x - top),
            &joined - joined.max_axis(keep(1)),
        ),
    ];
    for (n, (expected, found)) in cases.into_iter().enumerate() {
        assert_eq!(plan(&found)?.stages(), 1, "case {n}");
        expected.check(found, &format!("case {n}"))?;
    }
    Ok(())
}

fn thousands_of_parts_are_joined(dev: &Device) -> Result<()> {
    let x = Array::<i32>::arange(dev, 0..2)?;
    let joined = concat((0..3000).map(|n| &x + x.sum() * (2 * n)), 0);
    numbers(&[6000], 0).check(&joined, "thousands of parts")?;
    let mut target = Array::zeros(dev, 20)?;
    target.assign(concat((0..10).map(|n| &x + 2 * n), 0))?;
    target.update(|old| concat((0..10usize).rev().map(|n| old.slice(s![2 * n..2 * n + 2]).flip(0)), 0))?;
    numbers(&[20], 0).flip(0).check(&target, "parts of the target itself")
}

fn only_the_part_at_a_position_can_fail(dev: &Device) -> Result<()> {
    let (x, indices) = (numbers(&[3], 1).on(dev)?, Array::from_slice(dev, 2, &[2, 0])?);
    let checked = x.map(closure!(|x: i32| {
        assert!(x != 0);
        x
    }));
    assert_eq!(concat([6 / &x, x.take(&indices, 0), checked], 0).to_vec()?, [6, 3, 2, 3, 1, 1, 2, 3]);
    assert!(message(concat([x.expr(), 6 / (&x - 2)], 0).to_vec()).contains("divide 6 by zero"));
    Ok(())
}

fn padding_follows_numpy(dev: &Device) -> Result<()> {
    let x = numbers(&[3], 1).on(dev)?;
    let cases = [
        (Pad::Constant(9), [9, 9, 9, 9, 9, 9, 9, 1, 2, 3, 9, 9, 9, 9]),
        (Pad::Edge, [1, 1, 1, 1, 1, 1, 1, 1, 2, 3, 3, 3, 3, 3]),
        (Pad::Reflect, [2, 3, 2, 1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3]),
        (Pad::Symmetric, [1, 1, 2, 3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1]),
        (Pad::Wrap, [3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1]),
    ];
    let host = numbers(&[3, 2, 3], 0);
    for (with, expected) in cases {
        assert_eq!(x.pad(&[(7, 4)], with).to_vec()?, expected, "{with:?}");
        assert_eq!(x.pad(&[(1, 2)], with).to_vec()?, expected[6..12], "{with:?}");
        if with != Pad::Constant(9) {
            let indices = expected.map(|x| x as usize - 1);
            let padded = host.on(dev)?.into_expr().pad(&[(2, 1), (0, 0), (0, 3)], with);
            host.pick(0, &indices[5..11]).pick(2, &indices[7..13]).check(padded, "three axes")?;
            assert_eq!(x.slice(s![..1])?.pad(&[(2, 1)], with).to_vec()?, [1; 4]);
        }
    }
    let framed = x.reshape([1, 3]).pad(&[(1, 0), (1, 1)], Pad::Constant(0));
    assert_eq!((plan(&framed)?.stages(), framed.to_vec()?), (1, vec![0, 0, 0, 0, 0, 0, 1, 2, 3, 0]));
    assert_eq!(x.slice(s![..0])?.pad(&[(1, 1)], Pad::Constant(4)).to_vec()?, [4, 4]);
    assert!(message(x.slice(s![..0])?.pad(&[(1, 1)], Pad::Edge).eval()).contains("is empty"));
    assert!(
        message(x.pad(&[(usize::MAX, 1)], Pad::Edge).eval()).contains("more elements than can be counted")
    );
    Ok(())
}

fn elements_are_rolled_tiled_and_repeated(dev: &Device) -> Result<()> {
    let x = numbers(&[2, 3], 1).on(dev)?;
    assert_eq!(x.roll(1, 1).to_vec()?, [3, 1, 2, 6, 4, 5]);
    assert_eq!(x.roll(-7, 1).roll(2, 0).to_vec()?, [2, 3, 1, 5, 6, 4]);
    assert_eq!(x.slice(s![..0])?.roll(1, 0).eval()?.shape(), [0, 3]);
    assert_eq!(x.tile(2).to_vec()?, [1, 2, 3, 1, 2, 3, 4, 5, 6, 4, 5, 6]);
    assert_eq!(x.slice(s![0, ..2])?.tile([2, 1, 2]).eval()?.shape(), [2, 1, 4]);
    assert_eq!(x.t().repeat(2, -1).to_vec()?, [1, 1, 4, 4, 2, 2, 5, 5, 3, 3, 6, 6]);
    let tiled = x.slice(s![.., ..2])?.tile([2, 2]);
    assert_eq!(tiled.to_vec()?, [1, 2, 1, 2, 4, 5, 4, 5, 1, 2, 1, 2, 4, 5, 4, 5]);
    assert_eq!(cuprous::plan(tiled)?.stages(), 1);
    let deep = x.expand_dims(Vec::from_iter(0..30))?;
    assert_eq!(deep.tile([2, 1, 1]).repeat(2, -1).to_vec()?, [1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6].repeat(2));
    assert_eq!(x.slice(s![..0])?.tile([2, 2]).eval()?.shape(), [0, 6]);
    assert_eq!(x.repeat(0, 0).eval()?.shape(), [0, 3]);
    assert_eq!((&x * &x).diff(1).to_vec()?, [3, 5, 9, 11]);
    assert_eq!(x.gt(4).diff(0).to_vec()?, [false, true, true]);
    assert_eq!(x.diff(0).diff(0).diff(0).eval()?.shape(), [0, 3]);
    assert!(message(x.repeat(usize::MAX, 0).eval()).contains("too many"));
    Ok(())
}

fn axes_are_added_removed_and_moved(dev: &Device) -> Result<()> {
    let host = numbers(&[2, 3, 4], 0);
    let x = host.on(dev)?;
    host.reshape(&[1, 2, 3, 4, 1]).check(x.expand_dims([-1, 0])?, "new axes")?;
    host.check((&x + 0).expand_dims([1, 3]).squeeze([3, 1]), "axes removed again")?;
    host.permute(&[1, 2, 0]).check(x.moveaxis(0, -1)?, "one axis moved")?;
    host.permute(&[2, 1, 0]).check((&x + 0).moveaxis([0, 2], [2, 0]), "two axes moved")?;
    for (n, (view, expr)) in x.unstack(1)?.into_iter().zip((&x + 0).unstack(-2)?).enumerate() {
        let expected = host.pick(1, &[n]).reshape(&[2, 4]);
        expected.check(view, "a part").and(expected.check(expr, "a part of an expression"))?;
    }
    assert_eq!((x.unstack(1)?.len(), x.slice(s![..0])?.unstack(0)?.len()), (3, 0));
    Ok(())
}

fn halves_are_written_apart(dev: &Device) -> Result<()> {
    let mut x = numbers(&[2, 4], 0).on(dev)?;
    let (mut left, mut right) = x.split_at_mut(1, -2)?;
    left.assign(right.flip(1)?)?;
    right.update(|right| right * &left)?;
    assert_eq!(x.to_vec()?, [3, 2, 6, 6, 7, 6, 42, 42]);
    assert_eq!(x.split_at_mut(0, 2)?.1.shape(), [0, 4]);
    assert!(message(x.split_at_mut(0, 3)).contains("cannot split axis 0 of shape [2, 4] at 3"));
    Ok(())
}

fn misfits_name_their_shapes(dev: &Device) -> Result<()> {
    let x = numbers(&[2, 3], 0).on(dev)?;
    let cases = [
        (concat([x.view(), x.t()], 0), "cannot join shapes [2, 3] and [3, 2] along axis 0"),
        (concat(Vec::<Expr<i32>>::new(), 0), "nothing to join"),
        (stack([x.view(), x.t()], 0), "cannot stack shapes [2, 3] and [3, 2]"),
        (stack([&x, &x], 3), "new axes of shape [2, 3] need positions"),
        (x.expr().squeeze(0), "cannot remove axis 0 of shape [2, 3]"),
        (x.pad(&[(1, 1)], Pad::Edge), "a pair of widths for each axis"),
        (x.roll(1, 2), "shape [2, 3] has no axis 2"),
        (x.expr().flip(keep(0)), "only a reduction can `keep` axes"),
        (x.expr().expand_dims(keep(0)), "only a reduction can `keep` axes"),
    ];
    for (expr, expected) in cases {
        let found = message(expr.eval());
        assert!(found.contains(expected) && found.contains(file!()), "{found}");
    }
    Ok(())
}
