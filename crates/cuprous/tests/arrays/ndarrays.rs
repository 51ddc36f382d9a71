//! Copies to and from `ndarray`.

use cuprous::Result;
use cuprous::prelude::*;
use ndarray::{Array2, Array3, Ix0, Ix1, IxDyn, arr0};

use crate::message;

crate::cases! {
    ndarrays_of_any_strides_go_there_and_back,
    ndarrays_may_be_empty_or_have_no_axes,
    ndarrays_that_do_not_fit_are_errors,
}

fn ndarrays_of_any_strides_go_there_and_back(dev: &Device) -> Result<()> {
    let host = Array3::from_shape_fn((3, 4, 5), |(i, j, k)| (100 * i + 10 * j + k) as i32);
    let row = host.slice(ndarray::s![..1, ..1, ..]);
    let stretched = row.broadcast((2, 3, 5)).expect("it broadcasts");
    for view in [host.view(), host.t(), host.slice(ndarray::s![1.., ..;-2, 1..4]), stretched] {
        let x = Array::from_ndarray(dev, &view)?;
        assert_eq!((x.shape(), x.to_vec()?), (view.shape(), view.iter().copied().collect()));
        assert_eq!(x.t().to_ndarray()?, view.t());
        assert_eq!((&x * 2).to_ndarray::<IxDyn>()?, (&view * 2).into_dyn());
    }
    Ok(())
}

fn ndarrays_may_be_empty_or_have_no_axes(dev: &Device) -> Result<()> {
    let empty = Array2::<f32>::zeros((0, 3));
    assert_eq!(Array::from_ndarray(dev, &empty)?.to_ndarray()?, empty);
    assert_eq!(Array::from_ndarray(dev, &arr0([1u8, 2]))?.to_ndarray::<Ix0>()?, arr0([1, 2]));
    Ok(())
}

fn ndarrays_that_do_not_fit_are_errors(dev: &Device) -> Result<()> {
    let rank = message(Array::<u8>::zeros(dev, [2, 3])?.to_ndarray::<Ix1>());
    assert!(rank.contains("[2, 3]") && rank.contains("tests/arrays/ndarrays.rs"), "{rank}");
    let one = arr0(1.0f64);
    let vast = one.broadcast(1 << 59).expect("it broadcasts");
    assert!(message(Array::from_ndarray(dev, &vast)).contains("too little memory"));
    Ok(())
}
