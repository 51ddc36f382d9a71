//! The everyday spellings, as a user writes them: with only the prelude, and with types left to inference.

use cuprous::Result;
use cuprous::prelude::*;

crate::cases! {
    arrays_are_made_and_viewed,
    expressions_are_built,
    elements_are_reduced_scanned_and_sorted,
    closures_are_applied,
    expressions_are_run,
}

fn matrix(dev: &Device) -> Result<Array<f32>> {
    Array::from_slice(dev, [2, 3], &[3.0, -1.0, 2.0, 0.0, 5.0, -4.0])
}

fn arrays_are_made_and_viewed(dev: &Device) -> Result<()> {
    let (mut x, n) = (matrix(dev)?, 3);
    let made = Array::zeros(dev, x.shape())? + Array::ones(dev, n)? + Array::full(dev, [], 0.5)?;
    assert_eq!((made + Array::arange(dev, 0..n)? + &x).to_vec()?, [4.5, 1.5, 5.5, 1.5, 7.5, -0.5]);
    assert_eq!(x.slice(s![1.., ..;2])?.to_vec()?, [0.0, -4.0]);
    assert_eq!(x.t().flip(0)?.slice(s![0])?.to_vec()?, [2.0, -4.0]);
    assert_eq!(x.slice(s![NewAxis])?.permute([2, 0, 1])?.broadcast_to([3, 4, 2])?.shape(), [3, 4, 2]);
    assert_eq!(x.reshaped([n, REST])?.shape(), [3, 2]);
    x.slice_mut(..)?.assign(1.0)?;
    assert_eq!(x.to_vec()?, [1.0; 6]);
    Ok(())
}

fn expressions_are_built(dev: &Device) -> Result<()> {
    let (x, indices) = (matrix(dev)?, Array::from_slice(dev, 1, &[1])?);
    let e = 2.0 * &x - x.t().t();
    assert_eq!((1.0 - &e + e * 2.0).cast::<f64>().reshape(REST).take(&indices, 0).item()?, 0.0);
    assert_eq!(x.gt(0.0).select(0.0, x.exp()).max().item()?, 1.0);
    let plain = Array::from_slice(dev, 2, &[-1.0, 3.0])?;
    assert_eq!((plain.var(0.0).item()?, plain.abs().sqrt().min().item()?), (4.0, 1.0));
    Ok(())
}

fn elements_are_reduced_scanned_and_sorted(dev: &Device) -> Result<()> {
    let (x, axis) = (matrix(dev)?, 1);
    assert_eq!((x.sum().item()?, x.max().item()?, x.argmax().item()?), (5.0, 5.0, 4));
    assert_eq!((x.sum_axis(0).to_vec()?, x.sum_axis([0, -1]).item()?), (vec![3.0, 4.0, -2.0], 5.0));
    assert_eq!(x.sum_axis(keep(1)).shape()?, [2, 1]);
    assert_eq!(x.cumsum(axis).to_vec()?, [3.0, 2.0, 4.0, 0.0, 5.0, 1.0]);
    assert_eq!(x.sort(axis).to_vec()?, [-1.0, 2.0, 3.0, -4.0, 0.0, 5.0]);
    assert_eq!(x.argsort(axis).to_vec()?, [1, 2, 0, 2, 0, 1]);
    Ok(())
}

fn closures_are_applied(dev: &Device) -> Result<()> {
    let (x, y, scale, axis) = (matrix(dev)?, matrix(dev)?, 2.0, 0);
    assert_eq!(x.map(closure!(|v: f32| v * scale)).sum().item()?, 10.0);
    assert_eq!(zip((&x, &y)).map(closure!(|a: f32, b: f32| a * b)).sum().item()?, 55.0);
    assert_eq!(x.reduce(10.0, closure!(|a: f32, b: f32| a + b)).item()?, 15.0);
    assert_eq!(x.scan(axis, closure!(|a, b| a + b)).to_vec()?, [3.0, -1.0, 2.0, 3.0, 4.0, -2.0]);
    assert_eq!(x.sort_by_key(axis, closure!(|a: f32| -a)).to_vec()?, [3.0, 5.0, 2.0, 0.0, -1.0, -4.0]);
    Ok(())
}

fn expressions_are_run(dev: &Device) -> Result<()> {
    let x = matrix(dev)?;
    let e = x.abs();
    let (mut y, at) = eval((&e, e.argmin()))?;
    y.update(|y| y + 2.0 * &x)?;
    let mut u = e.eval()?;
    u.assign(y.t().t() + 1.0)?;
    u.update_slice(s![1], |u| u.slice(s![-2]))?;
    assert_eq!((at.item()?, u.slice(s![1])?.to_vec()?), (3, vec![10.0, 0.0, 7.0]));
    Ok(())
}
