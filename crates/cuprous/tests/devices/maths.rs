//! The device's own maths keeps the bounds that `docs/kernels.md` states.

use cuprous::prelude::*;
use cuprous::{Result, bf16, f16};

crate::cases! {
    single_precision_is_within_its_bounds,
    double_precision_is_close_to_the_hosts,
    halves_are_within_one_unit,
    kernels_and_expressions_agree,
    integer_powers_match_the_host,
}

/// A function on the device, the same on the host, and its bound in ULP for `f32`.
type Function<T> = (&'static str, fn(&Array<T>) -> Expr<'_, T>, fn(f64) -> f64, f64);

fn functions<T: Float>() -> [Function<T>; 3] {
    [
        ("exp", |x| x.exp(), f64::exp, 2.5),
        ("ln", |x| x.ln(), f64::ln, 1.0),
        ("tanh", |x| x.tanh(), f64::tanh, 2.0),
    ]
}

const SPECIALS: [f64; 14] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.625,
    88.72,
    88.73,
    -103.9,
    -104.0,
    709.78,
    -745.1,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

/// The greatest error of `function`, in units of the last place of a type with that many `digits`,
/// whose least step is `2^least`. Zeros, infinities and NaNs must be exactly right.
fn worst_error<T: Float>(
    dev: &Device,
    inputs: &[T],
    function: Function<T>,
    digits: i32,
    least: i32,
) -> Result<f64> {
    let (name, on_device, on_host, _) = function;
    let outputs = on_device(&Array::from_slice(dev, inputs.len(), inputs)?).to_vec()?;
    let error = |(&input, &output): (&T, &T)| {
        let (found, exact) = (output.to_f64(), on_host(input.to_f64()));
        let rounded = T::of(exact).to_f64();
        if !rounded.is_finite() || input == T::of(0.0) {
            assert_eq!(format!("{found:?}"), format!("{rounded:?}"), "{name}({input:?})");
            return 0.0;
        }
        let exponent = (exact.to_bits() >> 52 & 0x7ff) as i32 - 1023;
        let error = (found - exact).abs() / f64::from((exponent + 1 - digits).max(least)).exp2();
        assert!(!error.is_nan(), "{name}({input:?}) is {found}");
        error
    };
    Ok(inputs.iter().zip(&outputs).map(error).fold(0.0, f64::max))
}

fn single_precision_is_within_its_bounds(dev: &Device) -> Result<()> {
    let sample = (0..=u32::MAX).step_by(if dev.is_gpu() { 1009 } else { 20_011 }).map(f32::from_bits);
    let inputs: Vec<f32> = sample.chain(SPECIALS.map(|x| x as f32)).collect();
    for function @ (name, _, _, bound) in functions() {
        let worst = worst_error(dev, &inputs, function, 24, -149)?;
        assert!(worst <= bound, "{name} is off by {worst} ULP");
    }
    Ok(())
}

/// The host's results are themselves rounded, so these are distances from them, not errors.
fn double_precision_is_close_to_the_hosts(dev: &Device) -> Result<()> {
    let any_bits = (0..60_000u64).map(|n| f64::from_bits(n.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
    let in_range = (-30_000..30_000).flat_map(|n| [f64::from(n) * 0.024_869_1, f64::from(n) * 0.000_071_3]);
    let inputs: Vec<f64> = any_bits.chain(in_range).chain(SPECIALS).collect();
    for (function, bound) in functions().into_iter().zip([1.0, 1.0, 2.0]) {
        let worst = worst_error(dev, &inputs, function, 53, -1074)?;
        assert!(worst <= bound, "{} is {worst} ULP from the host's", function.0);
    }
    Ok(())
}

fn halves_are_within_one_unit(dev: &Device) -> Result<()> {
    let (halves, brains): (Vec<_>, Vec<_>) =
        (0..=u16::MAX).map(|bits| (f16::from_bits(bits), bf16::from_bits(bits))).unzip();
    for (of_half, of_brain) in functions().into_iter().zip(functions()) {
        let worst =
            worst_error(dev, &halves, of_half, 11, -24)?.max(worst_error(dev, &brains, of_brain, 8, -133)?);
        assert!(worst < 1.0, "{} is off by {worst} ULP", of_half.0);
    }
    Ok(())
}

fn kernels_and_expressions_agree(dev: &Device) -> Result<()> {
    #[kernel]
    fn chain<T: Float>(x: &[T], y: &mut [T]) {
        let i = thread::global_x();
        y[i] = (x[i].exp() + x[i].tanh().powi(3)).abs().ln();
    }

    let x = (Array::<f32>::arange(dev, -128..128)? / 17.0).eval()?;
    let mut y = Array::zeros(dev, 256)?;
    chain(Grid::cover(256), &x, &mut y)?;
    assert_eq!(y.to_vec()?, (x.exp() + x.tanh().powi(3)).abs().ln().to_vec()?);
    Ok(())
}

fn integer_powers_match_the_host(dev: &Device) -> Result<()> {
    let bases = [0.0, -0.0, 0.5, -2.0, 3.0, f64::INFINITY];
    let x = Array::from_slice(dev, bases.len(), &bases)?;
    for n in [0, 1, 2, 3, 10, -1, -2, -7, i32::MAX, i32::MIN] {
        let expected = bases.map(|base| base.powi(n).to_bits());
        assert!(x.powi(n).to_vec()?.into_iter().map(f64::to_bits).eq(expected), "to the power {n}");
    }
    Ok(())
}
