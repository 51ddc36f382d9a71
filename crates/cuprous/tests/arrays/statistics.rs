//! Variances and standard deviations.

use cuprous::prelude::*;
use cuprous::{Complex, Result, f16, plan};

use crate::message;
use crate::reference::{Host, scrambled};

crate::cases! {
    variances_are_right_along_any_axes,
    large_means_and_bad_guesses_do_little_harm,
    halves_and_complex_numbers_have_variances,
    variances_of_too_few_or_too_large_are_numpys,
    a_row_is_standardised_in_one_kernel,
    a_variance_holds_the_rows_that_fusion_does,
}

fn variance(row: &[f32], correction: f64) -> f64 {
    let mean = row.iter().map(|&x| f64::from(x)).sum::<f64>() / row.len() as f64;
    row.iter().map(|&x| (f64::from(x) - mean).powi(2)).sum::<f64>() / (row.len() as f64 - correction)
}

#[track_caller]
fn check<T: Float>(found: Expr<T>, expected: &Host<f64>, tolerance: f64) -> Result<()> {
    assert_eq!(found.shape()?, expected.shape);
    for (found, expected) in found.to_vec()?.into_iter().zip(&expected.data) {
        assert!((found.to_f64() - expected).abs() <= tolerance * expected, "{found} is not {expected}");
    }
    Ok(())
}

fn variances_are_right_along_any_axes(dev: &Device) -> Result<()> {
    for shape in [[2, 15, 3], [17, 2, 33], [2, 2, 16_385]] {
        let host = Host::new(&shape, |n| scrambled(n, 1000) as f32 / 8.0);
        let x = host.on(dev)?;
        for axes in [&[0][..], &[2], &[2, 0], &[0, 1, 2]] {
            check(x.var_axis(axes, 1.0), &host.reduce(axes, |row| variance(row, 1.0)), 1e-6)?;
        }
        let expected = host.flip(1).permute(&[2, 1, 0]).reduce(&[0], |row| variance(row, 0.5).sqrt());
        let kept = expected.reshape(&[1, shape[1], shape[0]]);
        check(x.flip(1)?.t().cast::<f64>().std_axis(keep(0), 0.5), &kept, 1e-12)?;
    }
    Ok(())
}

fn large_means_and_bad_guesses_do_little_harm(dev: &Device) -> Result<()> {
    for len in [3, 1000, 65_537] {
        let around_a_million = Host::new(&[len], |n| 1e6 + scrambled(n, 4) as f32 / 16.0);
        let step = Host::new(&[len], |n| if n <= len / 16 { 1000.3 } else { 0.7 });
        for (host, tolerance) in [(around_a_million, 1e-6), (step, 1e-5)] {
            check(host.on(dev)?.var(0.0), &host.reduce(&[0], |row| variance(row, 0.0)), tolerance)?;
        }
        assert_eq!(Array::full(dev, len, 0.1f32)?.std(0.0).item()?, 0.0);
    }
    Ok(())
}

fn halves_and_complex_numbers_have_variances(dev: &Device) -> Result<()> {
    // The variance is too large for a half.
    let halves = Array::from_slice(dev, 2, &[1000.0, 3000.0].map(f16::from_f32))?;
    assert_eq!(halves.std(0.0).item()?, f16::from_f32(1000.0));
    let z = Array::from_slice(dev, 2, &[Complex::new(1.0f32, 10.0), Complex::new(7.0, 2.0)])?;
    assert_eq!((z.mean().item()?, z.var(1.0).item()?), (Complex::new(4.0, 6.0), 50.0));
    assert_eq!(z.cast::<Complex<f64>>().std(0.0).item()?, 5.0);
    Ok(())
}

fn variances_of_too_few_or_too_large_are_numpys(dev: &Device) -> Result<()> {
    let of =
        |values: &[f32], correction| Array::from_slice(dev, values.len(), values)?.var(correction).item();
    for (values, correction) in
        [(&[][..], 0.0), (&[1.0], 1.0), (&[1.0, f32::NAN], 0.0), (&[1.0, f32::INFINITY], 0.0)]
    {
        assert!(of(values, correction)?.is_nan(), "{values:?}");
    }
    assert_eq!([of(&[1.0, 2.0], 3.0)?, of(&[1e30, -3.3e30, 7e29], 0.0)?], [f32::INFINITY; 2]);
    assert_eq!(Array::full(dev, [], 3.0)?.var(0.0).item()?, 0.0);
    let empty = Array::<f32>::zeros(dev, [0, 3])?;
    assert_eq!(empty.var_axis(1, 0.0).eval()?.shape(), [0]);
    let message = message(empty.std_axis(2, 0.0).eval());
    assert!(message.contains("no axis 2") && message.contains("tests/arrays/statistics.rs"), "{message}");
    Ok(())
}

fn a_row_is_standardised_in_one_kernel(dev: &Device) -> Result<()> {
    let x = Host::new(&[9, 4096], |n| scrambled(n, 100) as f32).on(dev)?;
    let standard = (&x - x.mean_axis(keep(1))) / x.std_axis(keep(1), 0.0);
    assert_eq!((plan(&standard)?.stages(), plan(x.var_axis(1, 0.0))?.stages()), (1, 1));
    check(standard.var_axis(1, 0.0), &Host::new(&[9], |_| 1.0), 1e-6)?;
    // The first stage reads only a sample.
    assert_eq!(plan(x.std(0.0))?.stages(), 2);
    Ok(())
}

fn a_variance_holds_the_rows_that_fusion_does(dev: &Device) -> Result<()> {
    for (len, stages) in [(16_384, 1), (16_385, 2)] {
        let x = Array::<f32>::zeros(dev, [2, len])?;
        let (centred, variance) = (plan(&x - x.mean_axis(keep(1)))?, plan(x.var_axis(1, 0.0))?);
        assert_eq!([centred.stages(), variance.stages()], [stages; 2]);
    }
    Ok(())
}
