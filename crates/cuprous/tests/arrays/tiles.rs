//! Inputs that lie across their output in memory.

use std::fmt::Debug;

use cuprous::prelude::*;
use cuprous::{Complex, Result};

use crate::reference::{Host, scrambled};

crate::cases! {
    every_shape_is_transposed,
    every_size_of_element_is_transposed,
    every_order_of_three_axes,
    transposed_inputs_mix_with_others,
    a_transposed_target_or_a_square_in_place,
}

fn numbers(shape: &[usize]) -> Host<i32> {
    Host::new(shape, |n| n as i32)
}

fn every_shape_is_transposed(dev: &Device) -> Result<()> {
    for shape in [[128, 128], [65, 191], [100, 132], [3, 5000], [5001, 2], [1000, 10], [17, 1024]] {
        let host = numbers(&shape);
        host.permute(&[1, 0]).check(host.on(dev)?.t(), &format!("{shape:?}"))?;
    }
    let host = numbers(&[101, 260]);
    let (x, odd) = (host.on(dev)?, (1..260).step_by(2).collect::<Vec<_>>());
    host.pick(1, &odd).flip(0).permute(&[1, 0]).check(x.slice(s![..;-1, 1..;2])?.t(), "a strided view")?;
    host.pick(1, &(1..257).collect::<Vec<_>>())
        .permute(&[1, 0])
        .check(x.slice(s![.., 1..257])?.t(), "an offset view")
}

fn every_size_of_element_is_transposed(dev: &Device) -> Result<()> {
    fn check<T: Element + Debug + PartialEq>(dev: &Device, element: fn(usize) -> T) -> Result<()> {
        for shape in [[144, 80], [131, 67]] {
            let host = Host::new(&shape, |n| element(scrambled(n, 1 << 16)));
            host.permute(&[1, 0]).check(host.on(dev)?.t(), std::any::type_name::<T>())?;
        }
        Ok(())
    }
    check(dev, |n| n % 2 == 0)?;
    check(dev, |n| n as u16)?;
    check(dev, |n| n as f64)?;
    check(dev, |n| Complex::new(n as f64, 1.0))?;
    check(dev, |n| [n as u8, 7, (n >> 8) as u8])?;
    check(dev, |n| [n; 9])
}

fn every_order_of_three_axes(dev: &Device) -> Result<()> {
    let host = numbers(&[20, 33, 36]);
    let x = host.on(dev)?;
    for order in [[0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        host.permute(&order).check(x.permute(order)?, &format!("{order:?}"))?;
    }
    Ok(())
}

fn transposed_inputs_mix_with_others(dev: &Device) -> Result<()> {
    let (host, bias) = (numbers(&[100, 100]), numbers(&[100]));
    let (x, small) = (host.on(dev)?, Host::new(&[100, 100], |n| (n % 7 + 1) as u8));
    let divisors = Host::new(&[100, 100], |n| i32::from(small.data[n])).permute(&[1, 0]);
    let expected = host
        .permute(&[1, 0])
        .zip(&host, |a, b| 3 * a - b)
        .zip(&bias, |a, b| a + b)
        .zip(&divisors, |a, b| a / b);
    let result = (3 * x.t() - &x + bias.on(dev)?) / small.on(dev)?.into_expr().t().cast::<i32>();
    let (first, second) = eval((&result, -&result))?;
    expected.check(&first, "a mixture")?;
    expected.check(-&second, "its second output")
}

fn a_transposed_target_or_a_square_in_place(dev: &Device) -> Result<()> {
    let host = numbers(&[96, 96]);
    let mut x = host.on(dev)?;
    x.update(|x| x.t())?;
    host.permute(&[1, 0]).check(&x, "in place")?;
    let mut wide = Array::zeros(dev, [97, 99])?;
    wide.slice_mut(s![1.., 2..98])?.assign(x.t())?;
    host.check(wide.slice(s![1.., 2..98])?, "part of a target")?;
    assert_eq!(wide.sum().item()?, host.data.iter().sum::<i32>());
    Ok(())
}
