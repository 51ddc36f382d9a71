//! What each reduction gives, for each kind of element and at the edges.

use cuprous::prelude::*;
use cuprous::{Complex, Number, Ordered, Result, bf16, f16};

use crate::reference::{Host, first_extreme, scrambled};
use crate::samples::{Exact, Sample};

crate::cases! {
    every_reduction_of_each_kind_of_number,
    bools_are_reduced,
    complex_numbers_are_summed_and_multiplied,
    halves_accumulate_in_single_precision,
    no_elements_give_the_identity,
    nans_and_infinities_follow_numpy,
    reductions_feed_expressions,
}

fn every_reduction_of_each_kind_of_number(dev: &Device) -> Result<()> {
    fn check<T: Sample + Number + Ordered>(dev: &Device) -> Result<()> {
        // Ones, but for a few that keep the sum and the product exact in floats, and wrap in integers.
        let whole = Host::new(&[2, 601], |n| match n {
            77 | 500 | 900 => -4,
            300 | 301 | 1201 => 8,
            _ => 1i128,
        });
        let of = |n| T::nearest(Exact::Whole(n));
        let host = Host::new(&whole.shape, |n| of(whole.data[n]));
        let (x, name) = (host.on(dev)?, std::any::type_name::<T>());
        whole.reduce(&[1], |row| of(row.iter().sum())).check(x.sum_axis(1), name)?;
        whole.reduce(&[1], |row| of(row.iter().product())).check(x.product_axis(1), name)?;
        host.reduce(&[1], |row| row[first_extreme(row, T::lt)]).check(x.min_axis(1), name)?;
        host.reduce(&[1], |row| row[first_extreme(row, T::gt)]).check(x.max_axis(1), name)?;
        host.reduce(&[1], |row| first_extreme(row, T::lt) as i64).check(x.argmin_axis(1), name)?;
        host.reduce(&[1], |row| first_extreme(row, T::gt) as i64).check(x.argmax_axis(1), name)?;
        // Where every element is a limit of the type, the identity must not show.
        for edge in T::edges().into_iter().filter(|edge| edge.partial_cmp(edge).is_some()) {
            let x = Host::new(&host.shape, |_| edge).on(dev)?;
            assert_eq!([x.min_axis(1).to_vec()?, x.max_axis(1).to_vec()?], [[edge; 2]; 2]);
            assert_eq!([x.argmin_axis(1).to_vec()?, x.argmax_axis(1).to_vec()?], [[0; 2]; 2]);
        }
        Ok(())
    }
    check::<i8>(dev)?;
    check::<u16>(dev)?;
    check::<i32>(dev)?;
    check::<u64>(dev)?;
    check::<f16>(dev)?;
    check::<bf16>(dev)?;
    check::<f32>(dev)?;
    check::<f64>(dev)
}

fn bools_are_reduced(dev: &Device) -> Result<()> {
    let host = Host::new(&[4, 3001], |n| [false, n == 5000, n != 9002, true][n / 3001]);
    let x = host.on(dev)?;
    assert_eq!(x.all_axis(1).to_vec()?, [false, false, false, true]);
    assert_eq!(x.any_axis(1).to_vec()?, [false, true, true, true]);
    assert_eq!(x.argmax_axis(1).to_vec()?, [0, 1999, 0, 0]);
    assert_eq!(x.argmin_axis(1).to_vec()?, [0, 0, 3000, 0]);
    assert_eq!((x.min().item()?, x.any().item()?), (false, true));
    Ok(())
}

fn complex_numbers_are_summed_and_multiplied(dev: &Device) -> Result<()> {
    let turns = [Complex::new(1.0f32, 0.0), Complex::i(), -Complex::i()];
    let host = Host::new(&[50_001], |n| turns[scrambled(n, 3)]);
    let x = host.on(dev)?;
    assert_eq!(x.sum().item()?, host.data.iter().sum());
    assert_eq!(x.product().item()?, host.data.iter().product());
    Ok(())
}

fn halves_accumulate_in_single_precision(dev: &Device) -> Result<()> {
    assert_eq!(Array::<f16>::ones(dev, 5000)?.sum().item()?, f16::from_f32(5000.0));
    let thousand = f16::from_f32(1000.0);
    assert_eq!(Array::full(dev, 100, thousand)?.mean().item()?, thousand);
    // The partial sums between two kernels are beyond the type too.
    assert_eq!(Array::full(dev, [40_000, 8], thousand)?.mean_axis(0).to_vec()?, [thousand; 8]);
    Ok(())
}

fn no_elements_give_the_identity(dev: &Device) -> Result<()> {
    let x = Array::<f32>::zeros(dev, [0, 3])?;
    assert_eq!(x.sum_axis(0).to_vec()?, [0.0; 3]);
    assert_eq!(x.product_axis(0).to_vec()?, [1.0; 3]);
    assert_eq!((x.sum().item()?.to_bits(), x.product().item()?), (0, 1.0));
    assert!(x.mean_axis(0).to_vec()?.iter().all(|mean| mean.is_nan()));
    assert!(x.max().item().is_err() && x.argmin_axis(0).eval().is_err());
    assert_eq!(x.max_axis(1).eval()?.shape(), [0]);
    let flags = Array::<bool>::zeros(dev, [5, 0, 300])?;
    assert_eq!(flags.all_axis(keep(1)).to_vec()?, [true; 1500]);
    assert!(!flags.any().item()?);
    Ok(())
}

fn nans_and_infinities_follow_numpy(dev: &Device) -> Result<()> {
    let of = |values: &[f32]| Array::from_slice(dev, values.len(), values);
    let x = of(&[2.0, f32::NAN, 8.0, f32::NAN])?;
    assert!(x.max().item()?.is_nan() && x.min().item()?.is_nan());
    assert_eq!((x.argmax().item()?, x.argmin().item()?), (1, 1));
    assert_eq!(of(&[f32::NEG_INFINITY; 2])?.argmax().item()?, 0);
    assert_eq!(of(&[-9.0, -2.0, -5.0])?.argmax().item()?, 1);
    assert_eq!(of(&[-0.0, 0.0])?.argmax().item()?, 0);
    assert!(of(&[f32::INFINITY, f32::NEG_INFINITY])?.sum().item()?.is_nan());
    assert_eq!(of(&[f32::from_bits(1); 2])?.sum().item()?.to_bits(), 2);
    Ok(())
}

fn reductions_feed_expressions(dev: &Device) -> Result<()> {
    let x = Array::from_slice(dev, [2, 4], &[1.0f64, 2.0, 3.0, 6.0, -4.0, 0.0, 0.0, 4.0])?;
    assert_eq!((&x - x.mean_axis(keep(1))).powi(2).mean_axis(-1).to_vec()?, [3.5, 8.0]);
    assert_eq!(x.sum_axis(0).flip(0).slice(s![1..]).argmin().item()?, 2);
    Ok(())
}
