//! Convolution, pooling and batch normalisation. References are in `f64`, from the definitions.

use cuprous::linalg::Precision;
use cuprous::nn::{BatchNorm, Conv, Pool};
use cuprous::prelude::*;
use cuprous::{Result, bf16, f16};

use crate::message;
use crate::support::{C64, Host, epsilon, for_types, layouts, name, random};

crate::cases! {
    convolutions_and_their_gradients_follow_the_definition,
    a_large_convolution_keeps_its_precision,
    pooling_and_its_gradient_follow_the_definition,
    the_first_maximum_wins_and_a_nan_before_it,
    batch_normalisation_has_its_gradients,
    settings_that_do_not_fit_are_refused,
}

/// The stride, the padding and the dilation.
type Steps = [usize; 3];

/// The shape of the result in space, and each place in it with an element of its window and the place that this reads.
fn windows(
    space: &[usize],
    window: &[usize],
    [stride, padding, dilation]: Steps,
) -> (Vec<usize>, Vec<[usize; 3]>) {
    space.iter().zip(window).fold((Vec::new(), vec![[0; 3]]), |(lens, outer), (&len, &size)| {
        let places = (len + 2 * padding - dilation * (size - 1) - 1) / stride + 1;
        let own: Vec<[usize; 3]> = (0..places * size)
            .filter_map(|n| {
                Some([
                    n / size,
                    n % size,
                    (n / size * stride + n % size * dilation).checked_sub(padding).filter(|&at| at < len)?,
                ])
            })
            .collect();
        let joined = outer
            .iter()
            .flat_map(|a| own.iter().map(|b| [a[0] * places + b[0], a[1] * size + b[1], a[2] * len + b[2]]));
        ([lens, vec![places]].concat(), joined.collect())
    })
}

fn zeros(shape: &[usize]) -> Host {
    Host::new(shape, |_| C64::default())
}

fn last<'a, T: Float>(x: impl IntoExpr<'a, Elem = T>) -> Expr<'a, T> {
    x.into_expr().moveaxis(1, -1)
}

fn convolve<T: Float>(
    dev: &Device,
    of_x: &[usize],
    of_w: &[usize],
    steps: Steps,
    groups: usize,
) -> Result<()> {
    let (space, taps) = windows(&of_x[2..], &of_w[2..], steps);
    let of_y = [&[of_x[0], of_w[0]], &space[..]].concat();
    let [x, w, dy] = [random::<T>(dev, of_x, 1)?, random(dev, of_w, 2)?, random(dev, &of_y, 3)?];
    let (given, [mut y, mut dx, mut dw]) =
        ([x.to_vec()?, w.to_vec()?, dy.to_vec()?], [&of_y, of_x, of_w].map(zeros));
    let [image, window, result] = [of_x, of_w, &of_y].map(|shape| shape[2..].iter().product::<usize>());
    for (n, output, channel) in (0..of_x[0] * of_w[0] * of_w[1])
        .map(|at| (at / of_w[1] / of_w[0], at / of_w[1] % of_w[0], at % of_w[1]))
    {
        for &[place, tap, read] in &taps {
            let i = (n * of_x[1] + output / (of_w[0] / groups) * of_w[1] + channel) * image + read;
            let (j, k) =
                ((output * of_w[1] + channel) * window + tap, (n * of_w[0] + output) * result + place);
            let [x, w, dy] = [given[0][i], given[1][j], given[2][k]].map(T::to_f64);
            (y.data[k], dx.data[i], dw.data[j]) =
                (y.data[k] + x * w, dx.data[i] + dy * w, dw.data[j] + dy * x);
        }
    }
    let (conv, allowed) = (
        Conv::new().stride(steps[0]).padding(steps[1]).dilation(steps[2]).groups(groups),
        epsilon::<T>() + 30.0 * epsilon::<T::Wide>(),
    );
    let what = format!("{of_x:?} with {of_w:?} of {}", name::<T>());
    y.check(conv.forward(&layouts(&x)?[3], &layouts(&w)?[2]), allowed, &what)?;
    dx.check(conv.backward_input(&dy, &w, of_x), allowed, &format!("dx of {what}"))?;
    dw.check(conv.backward_weight(&dy, &x, of_w), allowed, &format!("dw of {what}"))?;
    let (conv, [x, w, dy]) = (conv.channels_last(), [&x, &w, &dy].map(last));
    y.check(conv.forward(&x, &w).moveaxis(-1, 1), allowed, &format!("{what}, channels last"))?;
    dx.check(
        conv.backward_input(&dy, &w, x.shape()?).moveaxis(-1, 1),
        allowed,
        &format!("dx of {what}, channels last"),
    )?;
    dw.check(
        conv.backward_weight(&dy, &x, w.shape()?).moveaxis(-1, 1),
        allowed,
        &format!("dw of {what}, channels last"),
    )
}

fn convolutions_and_their_gradients_follow_the_definition(dev: &Device) -> Result<()> {
    let problems: [(&[usize], &[usize], Steps, usize); 8] = [
        (&[2, 3, 11], &[4, 3, 3], [2, 1, 1], 1),
        (&[2, 3, 7, 6], &[5, 3, 3, 2], [1, 0, 1], 1),
        (&[3, 4, 9, 8], &[6, 2, 2, 3], [3, 4, 2], 2),
        (&[1, 8, 5, 5], &[8, 1, 3, 3], [1, 1, 1], 8),
        (&[2, 2, 4, 5, 3], &[3, 2, 2, 3, 1], [1, 1, 1], 1),
        (&[1, 1, 1100], &[1, 1, 520], [1, 0, 1], 1),
        (&[0, 2, 4, 4], &[3, 2, 2, 2], [1, 0, 1], 1),
        (&[2, 0, 4, 4], &[3, 0, 2, 2], [1, 0, 1], 1),
    ];
    for (of_x, of_w, steps, groups) in problems {
        for_types!(convolve(dev, of_x, of_w, steps, groups): f32, f64)?;
    }
    for (of_x, of_w, steps, groups) in &problems[1..4] {
        for_types!(convolve(dev, of_x, of_w, *steps, *groups): f16, bf16)?;
    }
    Ok(())
}

/// On a GPU it is large enough for engines to be timed.
fn a_large_convolution_keeps_its_precision(dev: &Device) -> Result<()> {
    let (channels, value) = (if dev.is_gpu() { 128 } else { 4 }, 1.0 + 0.5f32.powi(12));
    let x = Array::full(dev, [8, channels, 32, 32], value)?;
    let mut w = Array::zeros(dev, [channels, channels, 3, 3])?;
    w.slice_mut(s![.., .., 1, 1])?.diagonal_mut(0)?.assign(1.0)?;
    let error = |conv: Conv| (conv.padding(1).forward(&x, &w) - value).abs().max().item();
    assert!(error(Conv::new())? < 2e-5 && error(Conv::new().precision(Precision::Tf32))? < 1e-3);
    Ok(())
}

fn pooling_and_its_gradient_follow_the_definition(dev: &Device) -> Result<()> {
    fn of<T: Float>(dev: &Device, shape: &[usize], size: usize, [stride, padding]: [usize; 2]) -> Result<()> {
        let window = vec![size; shape.len() - 2];
        let (space, taps) = windows(&shape[2..], &window, [stride, padding, 1]);
        let of_y = [&shape[..2], &space].concat();
        let (x, dy) = (random::<T>(dev, shape, 1)?, random::<T>(dev, &of_y, 2)?);
        let ([image, result, count], values, slopes) = (
            [&shape[2..], &space, &window].map(|lens| lens.iter().product::<usize>()),
            Host::of(&x)?.data,
            Host::of(&dy)?.data,
        );
        for is_max in [true, false] {
            let (mut y, mut dx) = (zeros(&of_y), zeros(shape));
            for (at, slope) in slopes.iter().enumerate() {
                let mut reads: Vec<usize> = taps
                    .iter()
                    .filter(|tap| tap[0] == at % result)
                    .map(|tap| at / result * image + tap[2])
                    .collect();
                if is_max {
                    reads = vec![
                        reads
                            .iter()
                            .copied()
                            .rev()
                            .max_by(|&a, &b| values[a].re.total_cmp(&values[b].re))
                            .unwrap(),
                    ];
                }
                let share = if is_max { 1.0 } else { 1.0 / count as f64 };
                reads.into_iter().for_each(|read| {
                    (y.data[at], dx.data[read]) =
                        (y.data[at] + share * values[read], dx.data[read] + share * slope)
                });
            }
            let pool =
                if is_max { Pool::max(size) } else { Pool::mean(size) }.stride(stride).padding(padding);
            let (what, allowed) = (format!("{pool:?} of {shape:?} of {}", name::<T>()), 4.0 * epsilon::<T>());
            y.check(pool.forward(&x), allowed, &what).and(dx.check(
                pool.backward(&dy, &x),
                allowed,
                &what,
            ))?;
            let pool = pool.channels_last();
            y.check(pool.forward(last(&x)).moveaxis(-1, 1), allowed, &what)?;
            dx.check(pool.backward(last(&dy), last(&x)).moveaxis(-1, 1), allowed, &what)?;
        }
        Ok(())
    }
    for (shape, size, steps) in [
        (&[2, 3, 9][..], 2, [2, 0]),
        (&[2, 3, 7, 8], 3, [2, 1]),
        (&[1, 2, 4, 5, 6], 2, [3, 1]),
        (&[0, 2, 4, 4], 2, [2, 0]),
    ] {
        for_types!(of(dev, shape, size, steps): f16, bf16, f32, f64)?;
    }
    Ok(())
}

fn the_first_maximum_wins_and_a_nan_before_it(dev: &Device) -> Result<()> {
    let low = f32::NEG_INFINITY;
    let x = Array::from_slice(dev, [1, 1, 8], &[2.0, 2.0, 1.0, f32::NAN, f32::NAN, 1.0, low, low])?;
    assert_eq!(format!("{:?}", Pool::max(2).forward(&x).to_vec()?), "[2.0, NaN, NaN, -inf]");
    assert_eq!(
        Pool::max(2).backward(Array::ones(dev, [1, 1, 4])?, &x).to_vec()?,
        [1.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 0.0]
    );
    Ok(())
}

fn batch_normalisation_has_its_gradients(dev: &Device) -> Result<()> {
    fn of<T: Float>(dev: &Device, shape: &[usize]) -> Result<()> {
        let [x, dy] = [(random::<T>(dev, shape, 1)? + T::of(3.0)).eval()?, random(dev, shape, 2)?];
        let [scale, bias] = [random::<T::Wide>(dev, &[3], 3)?, random(dev, &[3], 4)?];
        let ([values, slopes, scales, biases], inner) = (
            [Host::of(&x)?, Host::of(&dy)?, Host::of(&scale)?, Host::of(&bias)?].map(|own| own.data),
            shape[2..].iter().product::<usize>(),
        );
        let (channel, count) = (|at: usize| at / inner % 3, (values.len() / 3) as f64);
        let sums = |term: &dyn Fn(usize) -> C64| {
            Host::new(&[3], |own| (0..values.len()).filter(|&at| channel(at) == own).map(term).sum())
        };
        let mean = sums(&|at| values[at] / count);
        let variance = sums(&|at| (values[at] - mean.data[channel(at)]).powi(2) / count);
        let deviation = |at| (variance.data[channel(at)] + 0.01).sqrt();
        let unit = |at| (values[at] - mean.data[channel(at)]) / deviation(at);
        let (y, dscale, dbias) = (
            Host::new(shape, |at| unit(at) * scales[channel(at)] + biases[channel(at)]),
            sums(&|at| slopes[at] * unit(at)),
            sums(&|at| slopes[at]),
        );
        let dx = Host::new(shape, |at| {
            (slopes[at] - (dbias.data[channel(at)] + unit(at) * dscale.data[channel(at)]) / count)
                * scales[channel(at)]
                / deviation(at)
        });

        let (what, allowed) =
            (format!("{shape:?} of {}", name::<T>()), epsilon::<T>() + 100.0 * epsilon::<T::Wide>());
        for (norm, axis) in
            [(BatchNorm::new().epsilon(0.01), 1), (BatchNorm::new().epsilon(0.01).channels_last(), -1)]
        {
            let (x, dy) = (x.moveaxis(1, axis)?, dy.moveaxis(1, axis)?);
            let (result, own_mean, own_variance) = eval(norm.forward(&x, &scale, &bias))?;
            y.check(result.moveaxis(axis, 1)?, allowed, &what)?;
            mean.check(&own_mean, allowed, &what).and(variance.check(&own_variance, allowed, &what))?;
            y.check(
                norm.inference(&x, &scale, &bias, &own_mean, &own_variance).moveaxis(axis, 1),
                allowed,
                &what,
            )?;
            let (for_x, for_scale, for_bias) = norm.backward(&dy, &x, &scale, &own_mean, &own_variance);
            dx.check(for_x.moveaxis(axis, 1), allowed, &what)?;
            dscale.check(for_scale, allowed, &what).and(dbias.check(for_bias, allowed, &what))?;
        }
        Ok(())
    }
    for shape in [&[7, 3][..], &[1, 3, 1], &[2, 3, 5, 4], &[2, 3, 2, 1, 2, 3]] {
        for_types!(of(dev, shape): f16, bf16, f32, f64)?;
    }
    Ok(())
}

fn settings_that_do_not_fit_are_refused(dev: &Device) -> Result<()> {
    let (x, w) = (Array::<f32>::ones(dev, [1, 4, 5, 5])?, Array::ones(dev, [2, 4, 3, 3])?);
    let messages = [
        (
            message(Conv::new().groups(2).forward(&x, &w).eval()),
            "4 channels and 2 outputs do not make 2 groups of 4",
        ),
        (message(Conv::new().stride(0).forward(&x, &w).eval()), "the stride must be from 1"),
        (message(Conv::new().padding(usize::MAX).forward(&x, &w).eval()), "the padding must be from 0"),
        (message(Conv::new().padding([1, 1, 1]).forward(&x, &w).eval()), "does not fit 2 axes"),
        (
            message(Conv::new().dilation(3).forward(&x, &w).eval()),
            "the window [3, 3] does not fit into [5, 5]",
        ),
        (message(Conv::new().forward(x.slice(s![0, 0])?, &w).eval()), "[5, 5] needs an axis for the batch"),
        (
            message(Conv::new().backward_input(&x, &w, x.shape()).eval()),
            "has shape [1, 2, 3, 3], but its gradient [1, 4, 5, 5]",
        ),
        (message(Pool::max(2).padding(2).forward(&x).eval()), "more than half"),
        (message(Pool::mean(2).backward(&x, &x).eval()), "its gradient"),
        (
            message(BatchNorm::new().forward(&x, Array::ones(dev, 5)?, 0.0).0.eval()),
            "[5] does not broadcast to [4]",
        ),
        (message(BatchNorm::new().epsilon(-1.0).inference(&x, 1.0, 0.0, 0.0, 1.0).eval()), "`epsilon`"),
    ];
    for (text, wanted) in messages {
        assert!(text.contains(wanted) && text.contains("layers.rs"), "{text}");
    }
    Ok(())
}
