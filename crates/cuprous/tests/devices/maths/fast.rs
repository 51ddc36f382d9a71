//! `#[kernel(fast_math)]` keeps the looser bounds that `docs/maths.md` states.

use std::f32::consts::PI;

use cuprous::prelude::*;
use cuprous::{Result, special};

crate::cases! {
    estimates_are_within_their_bounds,
    doubles_stay_accurate,
}

const LEN: usize = 1 << 14;

#[kernel(fast_math)]
fn apply<T: Float, F: Fn(T) -> T>(f: F, x: &[T], y: &mut [T]) {
    y[thread::global_x()] = f(x[thread::global_x()]);
}

fn estimates_are_within_their_bounds(dev: &Device) -> Result<()> {
    /// `bound` is in units of 2^-23, given the input and the exact result.
    macro_rules! check {
        ($(|$x:ident| $fast:expr, $exact:expr, $range:expr, |$input:pat_param, $result:pat_param| $bound:expr;)*) => { $(
            let at = |n| $range.start + ($range.end - $range.start) * n as f32 / LEN as f32;
            let inputs: Vec<f32> = (0..LEN).map(at).collect();
            let mut y = Array::zeros(dev, LEN)?;
            apply(Grid::cover(LEN), closure!(|$x: f32| $fast), &Array::from_slice(dev, LEN, &inputs)?, &mut y)?;
            for (input, found) in inputs.into_iter().map(f64::from).zip(y.to_vec()?) {
                let exact: f64 = $exact(input);
                let ($input, $result) = (input.abs(), exact.abs());
                let error = (f64::from(found) - exact).abs() / f64::from(f32::EPSILON);
                assert!(error <= $bound, "{} is {found} at {input}, not {exact}", stringify!($fast));
            }
        )* };
    }
    check! {
        |x| x.exp(), f64::exp, -80f32..80.0, |x, y| (2.0 + x) * y;
        |x| x.exp2(), f64::exp2, -120f32..120.0, |_, y| 2.0 * y;
        |x| special::exp10(x), |x| 10f64.powf(x), -30f32..30.0, |x, y| (2.0 + 2.5 * x) * y;
        |x| special::rsqrt(x), |x: f64| x.powf(-0.5), 0.01f32..8.0, |_, y| 2.0 * y;
        |x| x.ln(), f64::ln, 0.01f32..8.0, |_, y| 3.0 * y.max(1.0);
        |x| x.log2(), f64::log2, 0.01f32..8.0, |_, y| 3.0 * y.max(1.0);
        |x| x.log10(), f64::log10, 0.01f32..8.0, |_, y| 3.0 * y.max(1.0);
        |x| x.powf(2.5), |x: f64| x.powf(2.5), 0.1f32..10.0, |_, y| 24.0 * y;
        |x| x.sin(), f64::sin, -PI..PI, |_, _| 5.0;
        |x| x.sin_cos().1, f64::cos, -PI..PI, |_, _| 5.0;
        |x| x.tan(), f64::tan, -1.5f32..1.5, |_, y| 8.0 * (1.0 + y * y);
        |x| x.tanh(), f64::tanh, -4f32..4.0, |_, y| 4096.0 * y;
    }
    Ok(())
}

fn doubles_stay_accurate(dev: &Device) -> Result<()> {
    let x = Array::<f64>::arange(dev, 0..256)?;
    let mut y = Array::zeros(dev, 256)?;
    apply(Grid::cover(256), closure!(|x: f64| x.sin().exp()), &x, &mut y)?;
    assert_eq!(y.to_vec()?, x.sin().exp().to_vec()?);
    Ok(())
}
