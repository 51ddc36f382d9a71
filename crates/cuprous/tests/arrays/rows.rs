//! Several reductions in one kernel, and what comes after them.

use cuprous::prelude::*;
use cuprous::{Result, f16, plan};

use crate::reference::{Host, first_extreme, scrambled};

crate::cases! {
    softmax_and_layer_norm_are_one_kernel_each,
    rows_of_every_length_are_exact,
    rows_may_be_any_view,
    halves_round_as_they_do_unfused,
    several_statistics_share_a_pass,
    what_follows_a_reduction_joins_its_kernel,
    what_follows_an_empty_reduction_reads_its_own_elements,
    a_row_is_updated_in_place,
    a_reduction_is_computed_once,
    columns_and_single_long_rows_take_several_kernels,
    only_elements_that_exist_can_fail,
}

fn softmax<'a, T: Float>(x: &Expr<'a, T>) -> Expr<'a, T> {
    let e = (x - x.max_axis(keep(-1))).exp();
    &e / e.sum_axis(keep(-1))
}

fn layer_norm<'a>(x: &Expr<'a, f32>) -> Expr<'a, f32> {
    let centred = x - x.mean_axis(keep(-1));
    &centred / (centred.powi(2).mean_axis(keep(-1)) + 1e-5).sqrt()
}

fn softmax_and_layer_norm_are_one_kernel_each(dev: &Device) -> Result<()> {
    for shape in [[70, 10], [5, 4096], [3, 1001]] {
        let host = Host::new(&shape, |n| scrambled(n, 1000) as f32 / 100.0);
        let (x, gain) = (host.on(dev)?, Array::<f32>::arange(dev, 0..shape[1])?);
        let (soft, normal) = (softmax(&x.expr()), layer_norm(&x.expr()) * &gain + 0.5);
        assert_eq!((plan(&soft)?.stages(), plan(&normal)?.stages()), (1, 1));
        let (soft, normal) = (soft.to_vec()?, normal.to_vec()?);
        for (n, row) in host.data.chunks(shape[1]).enumerate() {
            let (row, len): (Vec<f64>, _) = (row.iter().map(|&x| x.into()).collect(), shape[1] as f64);
            let (total, mean) = (row.iter().map(|x| x.exp()).sum::<f64>(), row.iter().sum::<f64>() / len);
            let deviation = (row.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / len + 1e-5).sqrt();
            for (column, x) in row.iter().enumerate() {
                let [soft, normal] = [&soft, &normal].map(|found| f64::from(found[n * shape[1] + column]));
                assert!((soft * total / x.exp() - 1.0).abs() < 2e-6, "softmax of {shape:?}");
                let expected = (x - mean) / deviation * column as f64 + 0.5;
                assert!((normal - expected).abs() < 1e-6 * (1 + column) as f64, "layer norm of {shape:?}");
            }
        }
    }
    Ok(())
}

fn numbers(shape: &[usize]) -> Host<i32> {
    Host::new(shape, |n| scrambled(n, 2001) as i32 - 1000)
}

/// Takes off each row its greatest element, then adds the sum of that and the position of its first least element.
fn check_passes(host: &Host<i32>, x: Expr<i32>, axes: &[usize]) -> Result<()> {
    let kept: Vec<usize> =
        (0..host.shape.len()).map(|axis| if axes.contains(&axis) { 1 } else { host.shape[axis] }).collect();
    let of_rows = |host: &Host<i32>, f: fn(&[i32]) -> i32| host.reduce(axes, f).reshape(&kept);
    let lowered = host.zip(&of_rows(host, |row| row[first_extreme(row, i32::gt)]), |x, top| x - top);
    let more = of_rows(&lowered, |row| row.iter().sum::<i32>() + first_extreme(row, i32::lt) as i32);
    let x = &x - x.max_axis(keep(axes));
    let x = &x + x.sum_axis(keep(axes)) + x.argmin_axis(keep(axes)).cast::<i32>();
    lowered.zip(&more, |x, more| x + more).check(x, &format!("shape {:?} along {axes:?}", host.shape))
}

fn rows_of_every_length_are_exact(dev: &Device) -> Result<()> {
    let shapes =
        [[9001, 2], [4100, 10], [130, 31], [67, 128], [9, 1023], [3, 4100], [2, 16_384], [2, 16_383]];
    for shape in shapes.into_iter().chain(dev.to_string().ne("checked").then_some([96, 20_004])) {
        let host = numbers(&shape);
        check_passes(&host, host.on(dev)?.into_expr(), &[1])?;
    }
    // Wide elements make even a short row too long to hold.
    let host = Host::new(&[2, 9001], |n| scrambled(n, 99) as i64);
    let (x, sums) = (host.on(dev)?, host.reduce(&[1], |row| row.iter().sum::<i64>()).reshape(&[2, 1]));
    let centred = &x * 9001 - x.sum_axis(keep(1));
    let expected = host.zip(&sums, |x, sum| x * 9001 - sum);
    let tops = expected.reduce(&[1], |row| row[first_extreme(row, i64::gt)]).reshape(&[2, 1]);
    expected.zip(&tops, |x, top| x - top).check(&centred - centred.max_axis(keep(1)), "streamed rows")
}

fn rows_may_be_any_view(dev: &Device) -> Result<()> {
    let host = numbers(&[5, 6, 40]);
    let x = host.on(dev)?;
    for axes in [&[2][..], &[1, 2], &[0], &[0, 2], &[0, 1, 2]] {
        check_passes(&host, x.expr(), axes)?;
    }
    check_passes(&host.flip(2), x.expr().flip(2), &[2])?;
    check_passes(&host.permute(&[2, 1, 0]), x.expr().t(), &[2])?;
    check_passes(&host.pick(2, &(1..37).collect::<Vec<_>>()), x.expr().slice(s![.., .., 1..37]), &[2])
}

fn halves_round_as_they_do_unfused(dev: &Device) -> Result<()> {
    let x = Host::new(&[33, 24], |n| f16::from_f32(scrambled(n, 64) as f32 / 16.0)).on(dev)?;
    let e = (&x - x.max_axis(keep(1)).eval()?).eval()?.exp().eval()?;
    assert_eq!(softmax(&x.expr()).to_vec()?, (&e / e.sum_axis(keep(1)).eval()?).to_vec()?);
    Ok(())
}

fn several_statistics_share_a_pass(dev: &Device) -> Result<()> {
    let host = numbers(&[37, 100]);
    let x = host.on(dev)?;
    let exprs = (x.max_axis(1) - x.min_axis(1), x.argmax_axis(1));
    assert_eq!(plan(&exprs)?.stages(), 1);
    let (range, position) = eval(exprs)?;
    host.reduce(&[1], |row| row[first_extreme(row, i32::gt)] - row[first_extreme(row, i32::lt)])
        .check(&range, "range")?;
    host.reduce(&[1], |row| first_extreme(row, i32::gt) as i64).check(&position, "position")
}

fn what_follows_a_reduction_joins_its_kernel(dev: &Device) -> Result<()> {
    for (shape, axis) in [([50_000, 4], 0), ([3, 60_000], 1), ([300, 20], 0), ([300, 20], 1)] {
        let (host, other) = (numbers(&shape), numbers(&[shape[1 - axis]]));
        let (x, y) = (host.on(dev)?, other.on(dev)?);
        let expected =
            host.reduce(&[axis], |row| row.iter().sum::<i32>()).zip(&other.flip(0), |sum, y| 2 * sum - y);
        let result = 2 * x.sum_axis(axis) - y.flip(0)?;
        assert_eq!(plan(&result)?.stages(), 1);
        expected.check(&result, "a new array")?;
        let mut wide = Array::zeros(dev, [shape[1 - axis], 2])?;
        wide.slice_mut(s![..;-1, 1])?.assign(result)?;
        expected.check(wide.slice(s![..;-1, 1])?, "a strided target")?;
    }
    Ok(())
}

fn a_row_is_updated_in_place(dev: &Device) -> Result<()> {
    let host = numbers(&[21, 70]);
    let (mut x, sums) = (host.on(dev)?, host.reduce(&[1], |row| row.iter().sum::<i32>()).reshape(&[21, 1]));
    x.update(|x| &x - x.sum_axis(keep(1)))?;
    let host = host.zip(&sums, |x, sum| x - sum);
    host.check(&x, "centred rows")?;
    x.update_slice(s![0], |x| x.sum_axis(0))?;
    host.reduce(&[0], |column| column.iter().sum::<i32>()).check(x.slice(s![0])?, "a row of sums")
}

fn a_reduction_is_computed_once(dev: &Device) -> Result<()> {
    let x = numbers(&[8, 8]).on(dev)?;
    let sums = x.sum_axis(keep(1));
    for printed in [plan((&x - &sums, &sums + 1))?, plan(&sums + sums.t())?].map(|plan| plan.to_string()) {
        assert_eq!(printed.matches("sum(").count(), 1, "{printed}");
    }
    Ok(())
}

fn columns_and_single_long_rows_take_several_kernels(dev: &Device) -> Result<()> {
    let x = Array::<f32>::zeros(dev, [512, 512])?;
    assert_eq!(plan(&x - x.mean_axis(0))?.stages(), 2);
    assert_eq!(plan(&x - x.mean())?.stages(), 2);
    assert_eq!(plan(softmax(&x.expr().t()))?.stages(), 3);
    Ok(())
}

fn only_elements_that_exist_can_fail(dev: &Device) -> Result<()> {
    let x = Array::full(dev, [3, 10], 2i32)?;
    let quotients = 100 / &x;
    assert_eq!(
        (&quotients / quotients.sum_axis(keep(1)) + 1000 / quotients.max_axis(keep(1))).to_vec()?,
        [20; 30]
    );
    Ok(())
}

fn what_follows_an_empty_reduction_reads_its_own_elements(dev: &Device) -> Result<()> {
    let (sums, y) = (Array::<i32>::zeros(dev, [3, 0])?.into_expr().sum_axis(1), Array::arange(dev, 1..4)?);
    let (mut first, mut second) = (y.eval()?, Array::zeros(dev, 3)?);
    assign((&mut first, &mut second), (&sums, &sums + &y))?;
    assert_eq!((first.to_vec()?, second.to_vec()?), (vec![0; 3], vec![1, 2, 3]));
    Ok(())
}
