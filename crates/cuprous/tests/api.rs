//! Spellings that must compile: borrows that outlive temporaries, inferred literals and generic code.

use cuprous::prelude::*;
use cuprous::{Complex, Result, f16};

/// The views are temporaries, and the expression still lasts as long as the array.
fn second_difference(u: &Array<f64>) -> Result<Expr<'_, f64>> {
    Ok(u.slice(s![2..])? - 2.0 * u.slice(s![1..-1])? + u.slice(s![..-2])?.abs())
}

#[test]
fn expressions_outlive_their_temporaries() -> Result<()> {
    let mut u = Array::from_slice(&Device::cpu(), 4, &[0.0, 1.0, 4.0, 9.0])?;
    let tail = u.slice(s![1..])?.flip(0)?.t();
    let doubled = &tail.expr() + &tail.clone();
    assert_eq!(doubled.to_vec()?, [18.0, 8.0, 2.0]);
    u = (second_difference(&u)? + 1.0).eval()?;
    assert_eq!(u.to_vec()?, [3.0, 3.0]);
    Ok(())
}

#[test]
fn an_update_may_borrow_other_arrays() -> Result<()> {
    let (x, mut y) = (Array::<f32>::arange(&Device::cpu(), 0..3)?, Array::ones(&Device::cpu(), 3)?);
    y.update(|y| y + 2.0 * &x)?;
    y.update(|y| &y - y.mean())?;
    y.update_slice(s![0], |y| y.slice(s![-1]))?;
    let mut middle = y.slice_mut(s![1..2])?;
    middle.update(|_| x.max())?;
    assert_eq!((&middle * &middle).item()?, 4.0);
    assert_eq!(y.to_vec()?, [2.0; 3]);
    Ok(())
}

#[test]
fn literals_take_the_type_of_the_array() -> Result<()> {
    let dev = Device::cpu();
    let (x, n) = (Array::<f32>::arange(&dev, -1..2)?, Array::<i64>::arange(&dev, 0..3)?);
    assert_eq!((&x * x.gt(0.0).select(1.0, -1.0)).to_vec()?, [1.0, 0.0, 1.0]);
    assert_eq!((2.0 * 3.0 * &x).abs().sum().item()?, 12.0);
    assert_eq!((2 * &n).sum().item()?, 6);
    let (half, z) = (Array::<f16>::ones(&dev, [])?, Array::<Complex<f64>>::ones(&dev, [])?);
    assert_eq!((2.0 * &half + 1.0).item()?, (half * 3.0).item()?);
    assert_eq!((0.5 * &z - 1.0).item()?, (z / -2.0).item()?);
    Ok(())
}

#[test]
fn generic_code_mixes_scalars_and_arrays() -> Result<()> {
    fn blend<T: Float>(a: T, x: &Array<T>, y: &mut Array<T>) -> Result<T> {
        y.update(|y| a * x + (T::of(1.0) - a) * y)?;
        (a / y.t() + x * a).sum().item()
    }
    let dev = Device::cpu();
    assert_eq!(blend(0.5, &Array::full(&dev, 2, 4.0f32)?, &mut Array::zeros(&dev, 2)?)?, 4.5);
    Ok(())
}

#[test]
fn arrays_and_expressions_cross_threads() -> Result<()> {
    let x = Array::<i32>::arange(&Device::cpu(), 0..4)?;
    let (view, sum) = (x.t(), x.sum());
    let borrowed = std::thread::scope(|scope| scope.spawn(move || (view.max() + sum).item()).join());
    let owned = x * 2;
    let moved = std::thread::spawn(move || owned.sum().item()).join();
    assert_eq!((borrowed.expect("no panic")?, moved.expect("no panic")?), (9, 12));
    Ok(())
}
