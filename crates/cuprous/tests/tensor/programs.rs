//! The kernels of the example `tensor_cores`.

use cuprous::prelude::*;
use cuprous::{Result, bf16};

use crate::attention::{HEAD, attention};
use crate::fragments::is_refused;
use crate::gemm::gemm_bf16;
use crate::{message, numbers};

crate::cases![
    a_product_has_any_sizes,
    a_failed_epilogue_is_an_error,
    a_failed_epilogue_ends_a_huge_product,
    attention_has_any_length,
];

fn a_product_has_any_sizes(dev: &Device) -> Result<()> {
    if is_refused(dev)? {
        return Ok(());
    }
    let large = [[256, 256, 64], [300, 520, 456], [2400, 1032, 1000], [1, 8, 8], [333, 777, 555]];
    for [m, n, k] in
        [[130, 9, 70], [3, 5, 0], [0, 5, 3]].into_iter().chain(large.into_iter().filter(|_| dev.is_gpu()))
    {
        let (a, b, bias) = (
            numbers::<bf16>(dev, [m, k], 1)?,
            numbers::<bf16>(dev, [k, n], 2)?,
            numbers::<f32>(dev, [m, n], 3)?,
        );
        let (mut c, terms) = (Array::full(dev, [m, n], bf16::NAN)?, bias.nd::<2>()?);
        gemm_bf16(
            &a.view(),
            &b.view(),
            &mut c,
            closure!(|sum: f32, i: usize, j: usize| bf16::from_f32(sum + terms[[i, j]])),
        )?;
        let expected = (a.cast::<f32>().matmul(b.cast::<f32>()) + &bias).cast::<bf16>();
        assert_eq!(c.ne(expected).cast::<i64>().sum().item()?, 0, "{m} by {n} by {k}");
    }
    Ok(())
}

fn a_failed_epilogue_is_an_error(dev: &Device) -> Result<()> {
    fail_in_the_first_epilogue(dev, if dev.is_gpu() { [512, 512] } else { [8, 8] })
}

/// One block fails while many are in the midst of a long sum.
fn a_failed_epilogue_ends_a_huge_product(dev: &Device) -> Result<()> {
    fail_in_the_first_epilogue(dev, if dev.is_gpu() { [4096, 65_536] } else { [130, 40] })
}

fn fail_in_the_first_epilogue(dev: &Device, [side, depth]: [usize; 2]) -> Result<()> {
    if is_refused(dev)? {
        return Ok(());
    }
    let (a, b, short) = (
        Array::ones(dev, [side, depth])?,
        Array::ones(dev, [depth, side])?,
        Array::<bf16>::ones(dev, 2 * side)?,
    );
    let (mut c, values) = (Array::zeros(dev, [side; 2])?, short.nd::<1>()?);
    let finish = closure!(|_sum: f32, i: usize, j: usize| values[[(i + j).wrapping_sub(1)]]);
    let text = message(gemm_bf16(&a.view(), &b.view(), &mut c, finish).and_then(|()| dev.sync()));
    assert!(text.contains("programs.rs"), "{text}");
    assert_eq!(short.max().item()?, bf16::ONE);
    Ok(())
}

fn attention_has_any_length(dev: &Device) -> Result<()> {
    if is_refused(dev)? {
        return Ok(());
    }
    for len in [70, 1].into_iter().chain([128, 1000, 1152].into_iter().filter(|_| dev.is_gpu())) {
        let (shape, mut rng) = ([2, len, HEAD], Rng::seed(1));
        let mut random = |scale: f32| (scale * &rng.normal::<f32>(dev, shape)?).cast::<bf16>().eval();
        let (q, k, mut v, mut out) = (random(3.0)?, random(1.0)?, random(1.0)?, Array::zeros(dev, shape)?);
        // One head does not reach another.
        v.slice_mut(s![1, 0, 0])?.assign(bf16::NAN)?;
        attention(&q, &k, &v, &mut out)?;
        let weights =
            (q.cast::<f64>().matmul(k.cast::<f64>().permute([0, 2, 1])) / (HEAD as f64).sqrt()).exp();
        let [expected, scale] =
            [v.cast::<f64>(), v.cast::<f64>().abs()].map(|v| weights.matmul(v) / weights.sum_axis(keep(2)));
        // Each weight is rounded to 8 bits, and so is the result.
        let is_close = (out.cast::<f64>() - &expected).abs().le(scale / 128.0);
        assert!((is_close | out.is_nan() & expected.is_nan()).all().item()?, "for {len} keys");
    }
    Ok(())
}
