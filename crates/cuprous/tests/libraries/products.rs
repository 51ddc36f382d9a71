//! `matmul`, and BLAS's updates.

use cuprous::linalg::{Precision, Triangle};
use cuprous::prelude::*;
use cuprous::{ErrorKind, Inexact, Number, Result, bf16, f16};

use crate::message;
use crate::support::{C32, C64, Host, epsilon, for_types, layouts, name, random};

crate::cases! {
    matrices_of_any_shape_and_layout_multiply,
    batches_broadcast,
    vectors_lose_their_axis,
    integers_wrap,
    a_sum_of_nothing_is_zero,
    tf32_is_only_on_request,
    halves_add_in_f32,
    a_product_is_a_node_among_others,
    gemm_scales_both_terms,
    a_rank_k_update_keeps_the_other_half,
    a_batch_may_outnumber_a_grid,
    a_mismatch_names_both_shapes,
    a_product_inherits_a_failure,
}

fn compare<T: Inexact>(dev: &Device, of_a: &[usize], of_b: &[usize], turns: usize) -> Result<()> {
    let (a, b) = (random::<T>(dev, of_a, 1)?, random::<T>(dev, of_b, 2)?);
    let (before, wanted) = (a.to_vec()?, Host::of(&a)?.times(&Host::of(&b)?)?);
    // One rounding of the result, and those of a sum, which wander in the reference too.
    let allowed = epsilon::<T>() + (4.0 + (of_a[of_a.len() - 1] as f64).sqrt()) * epsilon::<T::Wide>();
    let (left, right) = (layouts(&a)?, layouts(&b)?);
    for (i, j) in (0..turns).flat_map(|turn| (0..5).map(move |i| (i, (i + turn) % 5))) {
        wanted.check(
            left[i].matmul(&right[j]),
            allowed,
            &format!("{of_a:?} in layout {i} by {of_b:?} in {j}, of {}", name::<T>()),
        )?;
    }
    assert_eq!(a.to_vec()?, before);
    Ok(())
}

fn matrices_of_any_shape_and_layout_multiply(dev: &Device) -> Result<()> {
    let large: &[_] = if dev.is_gpu() {
        &[[129, 65, 33], [128, 64, 256], [1, 700, 513], [513, 700, 1], [600, 1, 600]]
    } else {
        &[]
    };
    for &[m, k, n] in [[0, 3, 2], [2, 3, 0], [1, 1, 1], [3, 5, 2], [17, 33, 19]].iter().chain(large) {
        for_types!(compare(dev, &[m, k], &[k, n], if m > 3 { 2 } else { 1 }): f16, bf16, f32, f64, C32, C64)?;
    }
    Ok(())
}

fn batches_broadcast(dev: &Device) -> Result<()> {
    let [m, k, n] = if dev.is_gpu() { [37, 41, 43] } else { [13, 15, 14] };
    let batches: [[&[usize]; 2]; 6] = [
        [&[5], &[5]],
        [&[2, 3], &[]],
        [&[], &[2, 3]],
        [&[3, 1], &[2]],
        [&[2, 1, 2], &[3, 1]],
        [&[0, 1], &[4]],
    ];
    for [first, second] in batches {
        for_types!(compare(dev, &[first, &[m, k]].concat(), &[second, &[k, n]].concat(), 2): bf16, f32, C64)?;
    }
    compare::<f32>(dev, &[200, 1, k], &[k, n], 1)?;
    compare::<f32>(dev, &[m, k], &[200, k, 1], 1)?;
    let (row, b) = (random::<f64>(dev, &[k], 1)?, random::<f64>(dev, &[k, n], 2)?);
    let (a, b) = (row.broadcast_to([5, m, k])?, b.broadcast_to([5, k, n])?);
    Host::of(&a)?.times(&Host::of(&b)?)?.check(a.matmul(&b), 1e-14, "broadcast views")
}

fn vectors_lose_their_axis(dev: &Device) -> Result<()> {
    let (v, a) = (Array::from_slice(dev, 2, &[1.0f32, 10.0])?, Array::<f32>::arange(dev, 0..8)?);
    let a = a.reshaped([2, 2, 2])?;
    let parts = |x: Expr<f32>| Ok::<_, cuprous::Error>((x.shape()?.to_vec(), x.to_vec()?));
    assert_eq!(parts(v.matmul(&v))?, (vec![], vec![101.0]));
    assert_eq!(parts(a.matmul(&v))?, (vec![2, 2], vec![10.0, 32.0, 54.0, 76.0]));
    assert_eq!(parts(v.matmul(&a))?, (vec![2, 2], vec![20.0, 31.0, 64.0, 75.0]));
    Ok(())
}

fn integers_wrap(dev: &Device) -> Result<()> {
    fn of<T: Number>(dev: &Device) -> Result<()> {
        let ([m, k, n], mut rng) = (if dev.is_gpu() { [130, 67, 65] } else { [65, 17, 9] }, Rng::seed(1));
        let (a, b) = (rng.integers::<u64>(dev, [2, 1, m, k], ..)?, rng.integers::<u64>(dev, [2, n, k], ..)?);
        let (x, y) = (a.to_vec()?, b.flip(1)?.to_vec()?);
        let element = |at: usize| {
            (0..k).fold(0u64, |sum, l| {
                sum.wrapping_add(
                    x[(at / (2 * m * n) * m + at / n % m) * k + l]
                        .wrapping_mul(y[(at / (m * n) % 2 * n + at % n) * k + l]),
                )
            })
        };
        let wanted = Array::from_slice(dev, [2, 2, m, n], &(0..4 * m * n).map(element).collect::<Vec<_>>())?;
        let b = b.cast::<T>().eval()?;
        assert_eq!(
            a.cast::<T>().matmul(b.flip(1)?.matrix_transpose()).to_vec()?,
            wanted.cast::<T>().to_vec()?,
            "{}",
            name::<T>()
        );
        Ok(())
    }
    for_types!(of(dev): i8, u16, i32, i64)
}

fn a_sum_of_nothing_is_zero(dev: &Device) -> Result<()> {
    let (a, b) = (Array::<f32>::zeros(dev, [2, 0])?, Array::zeros(dev, [0, 2])?);
    assert_eq!(a.matmul(&b).to_vec()?, [0.0; 4]);
    let mut c = Array::from_slice(dev, [2, 2], &[1.0, 2.0, 3.0, 4.0])?;
    linalg::gemm(1.0, &a, &b, 3.0, &mut c)?;
    assert_eq!(c.to_vec()?, [3.0, 6.0, 9.0, 12.0]);
    for depth in [0, 3] {
        c.assign(f32::NAN)?;
        linalg::gemm(1.0, Array::ones(dev, [2, depth])?, Array::ones(dev, [depth, 2])?, 0.0, &mut c)?;
        assert_eq!(c.to_vec()?, [depth as f32; 4]);
    }
    Ok(())
}

fn tf32_is_only_on_request(dev: &Device) -> Result<()> {
    let (value, one) = (1.0 + 0.5f32.powi(12), Array::eye(dev, [256, 256], 0)?);
    let a = Array::full(dev, [256, 256], value)?;
    assert!(a.matmul(&one).eq(value).all().item()?);
    let rounded = a.matmul_with(&one, Precision::Tf32).max().item()?;
    assert!(rounded == value || dev.is_gpu() && rounded == 1.0, "{rounded}");
    assert!(rounded == 1.0 || !dev.to_string().contains("NVIDIA H"), "a Hopper has TF32");
    Ok(())
}

fn halves_add_in_f32(dev: &Device) -> Result<()> {
    for side in [1, 16] {
        let (a, b) = (Array::<f16>::ones(dev, [side, 5000])?, Array::ones(dev, [5000, side])?);
        assert!(a.matmul(&b).eq(5000.0).all().item()?);
        // The first half of each sum is beyond the range.
        let signs = concat([a.slice(s![.., ..2500])? * 100.0, a.slice(s![.., 2500..])? * -100.0], 1);
        assert!(signs.matmul(&b).eq(0.0).all().item()?);
    }
    Ok(())
}

fn a_product_is_a_node_among_others(dev: &Device) -> Result<()> {
    let (mut a, v) = (random::<f64>(dev, &[80, 80], 1)?, random::<f64>(dev, &[80], 2)?);
    let square = Host::of(&a)?.times(&Host::of(&a)?)?;
    let stages = |x: Expr<f64>| cuprous::plan(x).map(|plan| plan.stages());
    assert_eq!(
        [stages(a.t().matmul(&a))?, stages((a.matmul(&v) + &v).tanh())?, stages(a.matmul(&a) + 1.0)?],
        [1, 1, 2]
    );
    let product = a.matmul(&a);
    let (twice, _) = eval((&product + &product, product.sum()))?;
    square.check(twice / 2.0, 1e-14, "shared")?;
    let mut wide = Array::zeros(dev, [80, 160])?;
    wide.slice_mut(s![.., ..;2])?.assign(product)?;
    square.check(wide.slice(s![.., ..;2])?, 1e-14, "assigned")?;
    a.update(|a| a.matmul(&a))?;
    square.check(&a, 1e-14, "in place")
}

fn gemm_scales_both_terms(dev: &Device) -> Result<()> {
    fn of<T: Inexact>(dev: &Device) -> Result<()> {
        let factors = random::<T>(dev, &[2], 3)?;
        let ([alpha, beta], wide) = (factors.to_vec()?[..].try_into().unwrap(), Host::of(&factors)?.data);
        for (batch, [m, k, n]) in
            [(&[][..], [9, 7, 5]), (&[], [9, 7, 1]), (&[], [1, 7, 5]), (&[3], [9, 7, 1])]
        {
            let (a, b) = (random::<T>(dev, &[batch, &[m, k]].concat(), 1)?, random::<T>(dev, &[k, n], 2)?);
            let (product, tolerance) = (Host::of(&a)?.times(&Host::of(&b)?)?, 8.0 * epsilon::<T>());
            let old = random::<T>(dev, &product.shape, 4)?;
            let start = Host::of(&old)?;
            let wanted = Host::new(&product.shape, |n| wide[0] * product.data[n] + wide[1] * start.data[n]);
            for (a, b) in layouts(&a)?.into_iter().zip(layouts(&b)?) {
                let (mut c, mut spaced) = (old.eval()?, stack([&old, &old], -1).eval()?);
                linalg::gemm(alpha, &a, &b, beta, &mut c)?;
                wanted.check(&c, tolerance, name::<T>())?;
                if n == 1 {
                    linalg::gemv(alpha, &a, b.squeeze(-1), beta, &mut spaced.slice_mut(s![Ellipsis, 0, 1])?)?;
                } else {
                    linalg::gemm(alpha, &a, &b, beta, &mut spaced.slice_mut(s![Ellipsis, 1])?)?;
                }
                wanted.check(spaced.slice(s![Ellipsis, 1])?, tolerance, "a view")?;
                start.check(spaced.slice(s![Ellipsis, 0])?, 0.0, "beside the view")?;
            }
        }
        Ok(())
    }
    for_types!(of(dev): f16, f32, C64)
}

fn a_rank_k_update_keeps_the_other_half(dev: &Device) -> Result<()> {
    fn of<T: Inexact>(dev: &Device) -> Result<()> {
        let [two, half] =
            Host::new(&[2], |n| [2.0, 0.5][n].into()).on::<T>(dev)?.to_vec()?[..].try_into().unwrap();
        for (shape, triangle) in [
            (&[5, 3][..], Triangle::Lower),
            (&[5, 8], Triangle::Upper),
            (&[2, 5, 3], Triangle::Upper),
            (&[5, 0], Triangle::Lower),
        ] {
            let a = random::<T>(dev, shape, 1)?;
            for is_hermitian in [false, true] {
                let other =
                    if is_hermitian { Host::of(&a)?.adjoint()? } else { Host::of(a.matrix_transpose())? };
                let product = Host::of(&a)?.times(&other)?;
                let mut c = random::<T>(dev, &product.shape, 2)?;
                let old = Host::of(&c)?.data;
                match is_hermitian {
                    true => linalg::herk(T::Real::of(2.0), &a, T::Real::of(0.5), &mut c, triangle)?,
                    false => linalg::syrk(two, &a, half, &mut c, triangle)?,
                }
                let wanted = Host::new(&product.shape, |n| {
                    match (2.0 * product.data[n] + 0.5 * old[n], n / 5 % 5, n % 5) {
                        (sum, row, column) if row == column => {
                            if is_hermitian {
                                sum.re.into()
                            } else {
                                sum
                            }
                        }
                        (sum, row, column) if (row > column) == (triangle == Triangle::Lower) => sum,
                        _ => old[n],
                    }
                });
                wanted.check(&c, 8.0 * epsilon::<T>(), &format!("{shape:?} of {}", name::<T>()))?;
            }
        }
        Ok(())
    }
    for_types!(of(dev): f16, f64, C32)
}

fn a_batch_may_outnumber_a_grid(dev: &Device) -> Result<()> {
    let count = if dev.is_gpu() { 70_000 } else { 70 };
    for order in [2, 16] {
        let scales = Array::<f32>::arange(dev, 0..count)?;
        let a = (scales.reshape([count, 1, 1]) * Array::ones(dev, [order, order])?).eval()?;
        let product = a.matmul(Array::ones(dev, [count, order, order])?);
        assert!(product.eq(&a * order as f32).all().item()?);
    }
    Ok(())
}

fn a_mismatch_names_both_shapes(dev: &Device) -> Result<()> {
    let ones = |shape: &[usize]| Array::<f32>::ones(dev, shape);
    for (of_a, of_b, cause) in [
        (&[2, 3][..], &[2, 3][..], "as many columns"),
        (&[], &[1], "needs an axis"),
        (&[2, 1, 1], &[3, 1, 1], "batches"),
    ] {
        let text = message(ones(of_a)?.matmul(ones(of_b)?).eval());
        assert!(
            text.contains(&format!("{of_a:?} and {of_b:?}"))
                && text.contains(cause)
                && text.contains("products.rs"),
            "{text}"
        );
    }
    let text = message(linalg::gemm(1.0, ones(&[2, 3])?, ones(&[3, 2])?, 1.0, &mut ones(&[2, 3])?));
    assert!(text.contains("[2, 2]") && text.contains("[2, 3]") && text.contains("products.rs"), "{text}");
    assert!(
        message(linalg::syrk(1.0, ones(&[2, 3])?, 1.0, &mut ones(&[3, 3])?, Triangle::Lower))
            .contains("products.rs")
    );
    let one = ones(&[])?;
    let huge = one.broadcast_to([1 << 31; 2])?;
    assert_eq!(huge.matmul(&huge).eval().err().map(|error| error.kind()), Some(ErrorKind::OutOfMemory));
    Ok(())
}

fn a_product_inherits_a_failure(dev: &Device) -> Result<()> {
    let a = Array::<f32>::ones(dev, [80, 80])?;
    let spoilt = a.take(Array::full(dev, 80, 80)?, 0).eval()?;
    let product = spoilt.matmul(&a).eval()?;
    for _ in 0..2 {
        assert_eq!(product.to_vec().err().map(|error| error.kind()), Some(ErrorKind::KernelFailed));
    }
    assert_eq!(a.matmul(&a).max().item()?, 80.0);
    Ok(())
}
