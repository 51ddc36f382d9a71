//! The device's own maths keeps the bounds that `docs/maths.md` states.

pub(crate) mod complex;
pub(crate) mod fast;
mod reference;

use cuprous::prelude::*;
use cuprous::{Result, bf16, f16, special};
use fastrand::Rng;
use reference::{Function, distance, functions};

crate::cases! {
    single_precision_is_within_its_bounds,
    double_precision_is_close_to_libm,
    halves_are_within_one_unit,
    exact_cases_are_exact,
    kernels_and_expressions_agree_even_with_contraction,
    arguments_broadcast,
    integer_powers_are_products,
}

/// Each also stands for its negative. They are paired in every way.
const SPECIALS: &[f64] = &[
    0.0,
    5e-324,
    f64::MIN_POSITIVE,
    1e-45,
    f32::MIN_POSITIVE as f64,
    0.5,
    1.0,
    1.5,
    2.0,
    3.0,
    88.72,
    88.73,
    103.9,
    171.6,
    709.78,
    710.47,
    745.1,
    8_388_609.0,
    4_503_599_627_370_497.0,
    // The `f32` and the `f64` that are nearest to a multiple of π/2.
    7.729_179e28,
    5.319_372_648_326_541e255,
    f32::MAX as f64,
    f64::MAX,
    f64::INFINITY,
    f64::NAN,
];

fn arguments<T: Float>(dev: &Device, any: fn(&mut Rng) -> T) -> (Vec<T>, Vec<T>) {
    let signed = || SPECIALS.iter().flat_map(|&x| [T::of(x), T::of(-x)]);
    let mut rng = Rng::with_seed(1);
    let mut random = move || {
        let (share, sign) = (rng.f64(), if rng.bool() { 1.0 } else { -1.0 });
        match rng.u8(..4) {
            0 => any(&mut rng),
            1 => T::of(sign * (share * 12.0 - 4.0).exp2()),
            2 => T::of(sign * (1.0 + (rng.f64() - 0.5) * (-50.0 * share).exp2())),
            _ => T::of(sign * 4.0 * share),
        }
    };
    let sample = (0..if dev.is_gpu() { 100_000 } else { 4000 }).map(|_| (random(), random()));
    signed().flat_map(|x| signed().map(move |y| (x, y))).chain(sample).unzip()
}

/// Special values must be exactly right, and the others at most `bound` floats from the reference.
fn check<T: Float>(
    dev: &Device,
    (xs, ys): &(Vec<T>, Vec<T>),
    rank: fn(T) -> u64,
    bound: fn(&Function<T>) -> u64,
) -> Result<()> {
    let (x, y) = (Array::from_slice(dev, xs.len(), xs)?, Array::from_slice(dev, ys.len(), ys)?);
    for function in functions::<T>() {
        for ((&x, &y), found) in xs.iter().zip(ys).zip((function.on_device)(&x, &y).to_vec()?) {
            let (name, exact) = (function.name, (function.on_host)(x.to_f64(), y.to_f64()));
            let is_special = !exact.is_finite() || x == T::of(0.0) && !function.takes_two;
            // Its zeros are there, so only its absolute error is small.
            let is_exempt = name == "lgamma" && (-23.0001..-2.2637).contains(&x.to_f64());
            assert!(
                distance(found, T::of(exact), rank) <= if is_special { 0 } else { bound(&function) }
                    || is_exempt
                        && (found.to_f64() - exact).abs() < 64.0 * epsilon(rank) * exact.abs().max(1.0),
                "{name}({x:?}, {y:?}) is {found:?}, not {exact:?}"
            );
        }
    }
    Ok(())
}

fn epsilon<T: Float>(rank: fn(T) -> u64) -> f64 {
    1.0 / (rank(T::of(2.0)) - rank(T::of(1.0))) as f64
}

fn single_precision_is_within_its_bounds(dev: &Device) -> Result<()> {
    let arguments = arguments(dev, |rng| f32::from_bits(rng.u32(..)));
    check(dev, &arguments, |x| x.to_bits().into(), |function| function.bounds[0])
}

/// The reference has errors of its own, so each bound is the sum of both.
fn double_precision_is_close_to_libm(dev: &Device) -> Result<()> {
    check(dev, &arguments(dev, |rng| f64::from_bits(rng.u64(..))), f64::to_bits, |function| {
        function.bounds[1]
    })
}

fn halves_are_within_one_unit(dev: &Device) -> Result<()> {
    let bits =
        || (0..=u16::MAX).step_by(if dev.is_gpu() { 1 } else { 32 }).map(|x| (x, x.wrapping_mul(40_503)));
    let halves = bits().map(|(x, y)| (f16::from_bits(x), f16::from_bits(y))).unzip();
    check(dev, &halves, |x| x.to_bits().into(), |_| 1)?;
    let brains = bits().map(|(x, y)| (bf16::from_bits(x), bf16::from_bits(y))).unzip();
    check(dev, &brains, |x| x.to_bits().into(), |_| 1)
}

fn exact_cases_are_exact(dev: &Device) -> Result<()> {
    fn of<T: Float>(dev: &Device) -> Result<()> {
        let table = |f: fn(f64) -> f64| (1..=10).map(|n| T::of(f(n.into()))).collect::<Vec<_>>();
        let array = |f| Array::from_slice(dev, 10, &table(f));
        assert_eq!(array(|n| n)?.exp2().to_vec()?, table(f64::exp2));
        assert_eq!(array(f64::exp2)?.log2().to_vec()?, table(|n| n));
        assert_eq!(array(|n| 10f64.powf(n))?.log10().to_vec()?, table(|n| n));
        assert_eq!(array(|n| n * n * n)?.cbrt().to_vec()?, table(|n| n));
        assert_eq!(array(|n| n)?.powf(T::of(2.0)).to_vec()?, table(|n| n * n));
        assert_eq!(array(|n| 3.0 * n)?.hypot(&array(|n| 4.0 * n)?).to_vec()?, table(|n| 5.0 * n));
        assert_eq!(array(|n| n)?.gamma().to_vec()?, table(|n| (1..n as u32).product::<u32>().into()));
        assert_eq!(array(|n| n)?.cospi().to_vec()?, table(|n| 1.0 - 2.0 * (n % 2.0)));
        assert_eq!(array(|n| n)?.sinpi().to_vec()?, table(|_| 0.0));
        Ok(())
    }
    of::<f32>(dev)?;
    of::<f64>(dev)
}

fn kernels_and_expressions_agree_even_with_contraction(dev: &Device) -> Result<()> {
    #[kernel(contract)]
    fn each<T: Float>(x: &[T], y: &[T], results: &mut [[T; 9]]) {
        let i = thread::global_x();
        let (x, y) = (x[i], y[i]);
        let (sine, cosine) = x.sin_cos();
        results[i] = [
            sine,
            cosine,
            x.exp_m1(),
            x.asinh(),
            y.powf(x),
            x.atan2(y),
            y.log(x),
            special::gamma(x),
            special::erfc(x),
        ];
    }

    fn of<T: Float>(dev: &Device) -> Result<()> {
        let x = (Array::<i32>::arange(dev, 1..257)?.cast::<T>() / T::of(47.0)).eval()?;
        let y = (&x + T::of(0.25)).eval()?;
        let mut results = Array::zeros(dev, 256)?;
        each(Grid::cover(256), &x, &y, &mut results)?;
        let (results, (sine, cosine)) = (results.to_vec()?, x.sin_cos());
        let expected =
            [sine, cosine, x.exp_m1(), x.asinh(), y.powf(&x), x.atan2(&y), y.log(&x), x.gamma(), x.erfc()];
        for (n, expected) in expected.iter().enumerate() {
            assert_eq!(
                results.iter().map(|row| row[n]).collect::<Vec<_>>(),
                expected.to_vec()?,
                "column {n}"
            );
        }
        Ok(())
    }
    of::<f16>(dev)?;
    of::<f32>(dev)?;
    of::<f64>(dev)
}

fn arguments_broadcast(dev: &Device) -> Result<()> {
    let (column, row) =
        (Array::from_slice(dev, [2, 1], &[2f32, 4.0])?, Array::from_slice(dev, 3, &[0f32, 1.0, -2.0])?);
    assert_eq!(column.powf(&row).to_vec()?, [1.0, 2.0, 0.25, 1.0, 4.0, 0.0625]);
    let message = crate::message(column.t().hypot(&row).eval());
    assert!(message.contains("[1, 2]") && message.contains("[3]"), "{message}");
    Ok(())
}

fn integer_powers_are_products(dev: &Device) -> Result<()> {
    let bases = [0.0, -0.0, 0.5, -2.0, 3.0, f64::INFINITY];
    let x = Array::from_slice(dev, bases.len(), &bases)?;
    for n in [0, 1, 2, 3, 10, -1, -2, -7, i32::MAX, i32::MIN] {
        // The host's `powi` differs between systems. These powers are exact, so only the reciprocal rounds.
        let powers = bases.map(|base| base.powf(n.unsigned_abs().into()));
        let expected = powers.map(|power| if n < 0 { power.recip() } else { power }.to_bits());
        assert!(x.powi(n).to_vec()?.into_iter().map(f64::to_bits).eq(expected), "to the power {n}");
    }
    Ok(())
}
