//! A small graph that has run before is not planned again, so one that differs in any way must not pass for it.

use cuprous::prelude::*;
use cuprous::{ErrorKind, Result};

crate::cases! {
    a_repeat_has_its_own_scalars_and_captures,
    arrays_that_were_one_may_be_two,
    views_differ_by_offset_and_strides,
    an_update_knows_what_it_overlaps,
    a_repeat_fails_and_recovers_like_the_first,
    more_shapes_than_are_remembered,
}

fn a_repeat_has_its_own_scalars_and_captures(dev: &Device) -> Result<()> {
    for (a, b) in [(1i32, 1), (2, 3), (-5, 7)] {
        let (x, other) = (Array::from_slice(dev, 2, &[a, b])?, Array::from_slice(dev, 2, &[b, 9 * a])?);
        assert_eq!((a * &x - b).to_vec()?, [a * a - b, a * b - b]);
        assert_eq!(x.reduce(a, closure!(|s: i32, t: i32| s + t + b)).item()?, 2 * a + 3 * b);
        let table = other.nd::<1>()?;
        assert_eq!(x.map(closure!(|v: i32| v * b + table[[1]])).to_vec()?, [a * b + 9 * a, b * b + 9 * a]);
        assert_eq!(concat([&x + a, &other + b], 0).to_vec()?, [2 * a, a + b, 2 * b, 9 * a + b]);
    }
    Ok(())
}

fn arrays_that_were_one_may_be_two(dev: &Device) -> Result<()> {
    let (x, y) = (Array::from_slice(dev, 2, &[3, 4])?, Array::from_slice(dev, 2, &[10, 20])?);
    for (a, b, expected) in [(&x, &x, [0, 0]), (&x, &y, [-7, -16]), (&y, &x, [7, 16]), (&y, &y, [0, 0])] {
        assert_eq!((a - b).to_vec()?, expected);
    }
    let (first, second) = (&x + 1, &x + 2);
    assert_eq!(((&first * &first).to_vec()?, (&first * &second).to_vec()?), (vec![16, 25], vec![20, 30]));
    Ok(())
}

fn views_differ_by_offset_and_strides(dev: &Device) -> Result<()> {
    let x = Array::<i64>::arange(dev, 0..32)?;
    for (start, step) in [(0, 1), (1, 1), (0, 2), (2, 1), (1, 2), (0, 1)] {
        let expected: Vec<i64> = (0..8).map(|n| -(start + n * step)).collect();
        let part = s![start..start + 8 * step;step];
        assert_eq!((-x.slice(&part[..])?).to_vec()?, expected);
        assert_eq!((-&x).slice(&part[..]).to_vec()?, expected);
        let mut target = Array::<i64>::zeros(dev, 32)?;
        target.slice_mut(&part[..])?.assign(-x.slice(s![..8])?)?;
        assert_eq!(target.argmin().item()?, start + 7 * step);
    }
    let square = x.slice(s![..4])?.reshaped([2, 2])?;
    assert_eq!((square.sum_axis(0).to_vec()?, square.sum_axis(1).to_vec()?), (vec![2, 4], vec![1, 5]));
    assert_eq!((square.max_axis(0).to_vec()?, square.t().max_axis(0).to_vec()?), (vec![2, 3], vec![1, 3]));
    Ok(())
}

fn an_update_knows_what_it_overlaps(dev: &Device) -> Result<()> {
    let (mut x, mut y) = (Array::<i32>::arange(dev, 0..5000)?, Array::<i32>::zeros(dev, 5000)?);
    for _ in 0..2 {
        y.assign(x.flip(0)? + 1)?;
        x.update(|x| x.flip(0) + 1)?;
        assert!(x.eq(&y).all().item()?);
    }
    assert_eq!(x.to_vec()?, (2..5002).collect::<Vec<_>>());
    Ok(())
}

fn a_repeat_fails_and_recovers_like_the_first(dev: &Device) -> Result<()> {
    let x = Array::from_slice(dev, 2, &[6, 12])?;
    for divisor in [2, 0, 3, 0, 6] {
        match (&x / divisor).to_vec() {
            Ok(quotients) => assert_eq!(quotients, [6 / divisor, 12 / divisor]),
            Err(error) => assert_eq!((divisor, error.kind()), (0, ErrorKind::KernelFailed)),
        }
    }
    Ok(())
}

fn more_shapes_than_are_remembered(dev: &Device) -> Result<()> {
    let x = Array::<i32>::arange(dev, 0..1200)?;
    for start in (0..1200).chain(0..3) {
        assert_eq!((x.slice(s![start])? + 1).item()?, start + 1);
    }
    Ok(())
}
