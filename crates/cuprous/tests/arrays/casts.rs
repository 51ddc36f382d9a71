//! Casts between every pair of scalar types.

use cuprous::prelude::*;
use cuprous::{Complex, Result, bf16, f16};

use crate::samples::{Sample, assert_identical};

crate::cases! {
    bools_and_integers_cast_as_rust_does,
    floats_and_complex_numbers_cast_as_rust_does,
    a_cast_sees_the_rounded_value,
}

fn cast<T: Sample, U: Sample>(x: &Array<T>, values: &[T]) -> Result<()> {
    let expected: Vec<U> = values.iter().map(|value| U::nearest(value.exact())).collect();
    let what = |n: usize| format!("the {} {:?}", std::any::type_name::<T>(), values[n]);
    assert_identical(&x.cast::<U>().to_vec()?, &expected, &what);
    Ok(())
}

fn cast_to_everything<T: Sample>(dev: &Device) -> Result<()> {
    let values = T::edges();
    let x = Array::from_slice(dev, values.len(), &values)?;
    macro_rules! to {
        ($($t:ty),*) => { $(cast::<T, $t>(&x, &values)?;)* };
    }
    to!(bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, Complex<f32>, Complex<f64>);
    Ok(())
}

fn bools_and_integers_cast_as_rust_does(dev: &Device) -> Result<()> {
    cast_to_everything::<bool>(dev)?;
    cast_to_everything::<i8>(dev)?;
    cast_to_everything::<i16>(dev)?;
    cast_to_everything::<i32>(dev)?;
    cast_to_everything::<i64>(dev)?;
    cast_to_everything::<u8>(dev)?;
    cast_to_everything::<u16>(dev)?;
    cast_to_everything::<u32>(dev)?;
    cast_to_everything::<u64>(dev)
}

fn floats_and_complex_numbers_cast_as_rust_does(dev: &Device) -> Result<()> {
    cast_to_everything::<f16>(dev)?;
    cast_to_everything::<bf16>(dev)?;
    cast_to_everything::<f32>(dev)?;
    cast_to_everything::<f64>(dev)?;
    cast_to_everything::<Complex<f32>>(dev)?;
    cast_to_everything::<Complex<f64>>(dev)
}

fn a_cast_sees_the_rounded_value(dev: &Device) -> Result<()> {
    let byte = Array::from_slice(dev, [], &[200u8])?;
    assert_eq!((&byte + 100).cast::<f32>().item()?, 44.0);
    let half = Array::from_slice(dev, [], &[f16::from_f32(2048.0)])?;
    assert_eq!((&half + 1.0 - 2048.0).cast::<f32>().item()?, 0.0);
    let single = Array::from_slice(dev, [], &[4097.0f32])?;
    assert_eq!((&single * 4097.0 - &single * &single).cast::<f64>().item()?, 0.0);
    Ok(())
}
