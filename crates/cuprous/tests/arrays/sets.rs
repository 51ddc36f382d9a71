//! The set functions, against plain loops.

use cuprous::prelude::*;
use cuprous::{Complex, Result, f16};

use crate::sorting::{Key, assert_same_bits, mixed};
use crate::{cases, message};

cases![
    nans_are_distinct_and_zeros_are_one,
    unique_matches_a_reference,
    compound_elements_differ_in_any_scalar,
    empty_and_single_elements,
    isin_matches_a_search,
    errors_reach_the_caller,
];

fn check_unique<T: Key + PartialEq>(x: &Expr<T>) -> Result<()> {
    let data = x.to_vec()?;
    let mut order: Vec<usize> = (0..data.len()).collect();
    order.sort_by(|&a, &b| data[a].order(&data[b]));
    let (mut values, mut indices, mut counts, mut inverse) = (vec![], vec![], vec![], vec![0; data.len()]);
    for (n, run) in (0..).zip(order.chunk_by(|&a, &b| data[a] == data[b])) {
        values.push(data[run[0]]);
        indices.push(run[0] as i64);
        counts.push(run.len() as i64);
        run.iter().for_each(|&position| inverse[position] = n);
    }
    let (all, counted) = (x.unique_all()?, x.unique_counts()?);
    for found in [x.unique_values()?, counted.0, all.values] {
        assert_eq!(found.shape(), [values.len()]);
        assert_same_bits(&found.to_vec()?, &values, "unique values");
    }
    assert_eq!([counted.1.to_vec()?, all.counts.to_vec()?], [counts.clone(), counts]);
    assert_eq!((all.indices.to_vec()?, all.inverse.to_vec()?), (indices, inverse));
    assert_eq!(all.inverse.shape(), x.shape()?);
    Ok(())
}

fn nans_are_distinct_and_zeros_are_one(dev: &Device) -> Result<()> {
    let data = [f32::NAN, -0.0, 2.0, 0.0, -f32::NAN, 2.0];
    let x = Array::from_slice(dev, 6, &data)?;
    let all = x.unique_all()?;
    assert_same_bits(&all.values.to_vec()?, &[1, 2, 0, 4].map(|n| data[n]), "special values");
    assert_eq!(all.indices.to_vec()?, [1, 2, 0, 4]);
    assert_eq!(all.inverse.to_vec()?, [2, 0, 1, 0, 3, 1]);
    assert_eq!(all.counts.to_vec()?, [2, 2, 1, 1]);
    assert_eq!(x.isin(x.slice(s![..2])?).to_vec()?, [false, true, false, true, false, false]);
    Ok(())
}

fn unique_matches_a_reference(dev: &Device) -> Result<()> {
    for len in [2, 31, 32, 33, 1023, 1024, 1025, 9000] {
        check_unique(&Array::from_slice(dev, len, &mixed::<f32>(len))?.expr())?;
    }
    check_unique(&Array::from_slice(dev, 50, &mixed::<bool>(50))?.expr())?;
    check_unique(&Array::from_slice(dev, 500, &mixed::<f16>(500))?.expr())?;
    let x = Array::from_slice(dev, [5, 6, 7], &mixed::<i64>(210))?;
    let same = x.slice(s![0, 0, ..1])?.broadcast_to([3, 40])?;
    [x.t().expr(), x.slice(s![1.., ..;2])?.flip(2)?.expr(), same.expr(), &x % 5]
        .iter()
        .try_for_each(check_unique)
}

fn compound_elements_differ_in_any_scalar(dev: &Device) -> Result<()> {
    check_unique(&Array::from_slice(dev, 300, &mixed::<Complex<f32>>(300))?.expr())?;
    let pairs = Array::from_slice(dev, 5, &[[2u8, 1], [1, 2], [2, 2], [1, 2], [1, 1]])?;
    let (values, counts) = pairs.unique_counts()?;
    assert_eq!(values.to_vec()?, [[1, 1], [1, 2], [2, 1], [2, 2]]);
    assert_eq!(counts.to_vec()?, [1, 2, 1, 1]);
    Ok(())
}

fn empty_and_single_elements(dev: &Device) -> Result<()> {
    let (none, one) = (Array::<f32>::zeros(dev, [0, 3])?, Array::full(dev, [], 4.0f32)?);
    check_unique(&none.expr())?;
    check_unique(&none.cast::<Complex<f32>>())?;
    check_unique(&one.expr())?;
    let two = Array::<f32>::arange(dev, 3..5)?;
    assert_eq!(none.isin(&two).eval()?.shape(), [0, 3]);
    assert_eq!(one.isin(&two).eval()?.shape(), [0; 0]);
    assert_eq!(one.isin(&two).to_vec()?, [true]);
    assert_eq!(two.isin(&none).to_vec()?, [false, false]);
    assert_eq!([two.isin(&one).to_vec()?, two.isin(3.0).to_vec()?], [[false, true], [true, false]]);
    let [none, two] = [&none, &two].map(|x| x.cast::<Complex<f32>>());
    assert_eq!([none.isin(&two).eval()?.shape(), none.isin(&none).eval()?.shape()], [[0, 3]; 2]);
    assert_eq!(two.isin(&none).to_vec()?, [false, false]);
    Ok(())
}

fn isin_matches_a_search(dev: &Device) -> Result<()> {
    fn check<T: Element + PartialEq>(dev: &Device, data: &[T]) -> Result<()> {
        let x = Array::from_slice(dev, [data.len() / 2, 2], data)?;
        for rows in [1, 2, 7, 60] {
            let expected: Vec<bool> = data.iter().map(|value| data[..2 * rows].contains(value)).collect();
            assert_eq!(x.t().isin(x.slice(s![..rows])?.t()).t().to_vec()?, expected, "{rows} rows");
        }
        Ok(())
    }
    check(dev, &mixed::<f32>(400))?;
    check(dev, &mixed::<f16>(400))?;
    check(dev, &mixed::<u64>(400))?;
    check(dev, &mixed::<Complex<f32>>(400))?;
    check(dev, &(0..400u32).map(|n| [n * 7 % 13, n % 11]).collect::<Vec<_>>())?;
    check(dev, &mixed::<bool>(400))
}

fn errors_reach_the_caller(dev: &Device) -> Result<()> {
    let x = Array::<i32>::arange(dev, 0..6)?;
    let bad = x.reshape(4);
    for error in [message(bad.unique_all()), message(bad.isin(&x).eval()), message(x.isin(&bad).eval())] {
        assert!(error.contains("[6]") && error.contains(file!()), "{error}");
    }
    assert!(message((6 / &x).unique_values()).contains("by zero"));
    assert_eq!((&x / 2).unique_values()?.to_vec()?, [0, 1, 2]);
    Ok(())
}
