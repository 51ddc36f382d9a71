//! Elementwise methods beyond the operators. `tests/numpy.rs` compares many more values with NumPy's.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, PI};

use cuprous::prelude::*;
use cuprous::{Complex, Result, bf16, complex, f16};

use crate::message;
use crate::operators::Pairs;
use crate::samples::{Sample, assert_identical};

crate::cases! {
    integers_shift_and_take_powers,
    integer_quotients_round_down,
    a_zero_divisor_is_an_error,
    float_quotients_round_down,
    floats_round_and_are_classified,
    neighbours_are_one_step_away,
    sums_of_exponentials_do_not_overflow,
    closeness_is_relative_to_the_second,
    complex_functions_agree_with_num_complex,
    complex_functions_keep_their_cuts_and_extremes,
}

fn list<T: Element>(dev: &Device, values: &[T]) -> Result<Array<T>> {
    Array::from_slice(dev, values.len(), values)
}

#[track_caller]
fn identical<T: Sample>(found: Expr<T>, expected: &[T]) -> Result<()> {
    assert_identical(&found.to_vec()?, expected, &|n| format!("element {n}"));
    Ok(())
}

fn integers_shift_and_take_powers(dev: &Device) -> Result<()> {
    macro_rules! check {
        ($($t:ty)*) => { $(
            let pairs @ Pairs { x, y, .. } = &Pairs::<$t>::all(dev)?;
            pairs.check(x << y, |a, b| a.wrapping_shl(b as u32))?;
            pairs.check(x >> y, |a, b| a.wrapping_shr(b as u32))?;
            pairs.check(x.pow(y.cast::<u32>()), |a, b| a.wrapping_pow(b as u32))?;
            pairs.check(x.sign() * 4 + y.signum(), |a, b| (i128::from(a).signum() * 4 + i128::from(b).signum()) as $t)?;
            pairs.check(x.clamp(2, y), |a, b| a.max(2).min(b))?;
        )* };
    }
    check!(i8 i16 i32 i64 u8 u16 u32 u64);
    identical(1 << list(dev, &[0u8, 7])?, &[1, 128])
}

fn integer_quotients_round_down(dev: &Device) -> Result<()> {
    fn quotient(a: i128, b: i128) -> i128 {
        (a * b.signum()).div_euclid(b.abs())
    }
    macro_rules! check {
        ($($t:ty)*) => { $(
            let pairs @ Pairs { x, y, .. } = &Pairs::<$t>::new(dev, |a, b| a.checked_div(b).is_some())?;
            pairs.check(x.floor_divide(y), |a, b| quotient(a.into(), b.into()) as $t)?;
            let pairs @ Pairs { x, y, .. } = &Pairs::<$t>::new(dev, |_, b| b != 0)?;
            pairs.check(x.modulo(y), |a, b| a.wrapping_sub(b.wrapping_mul(quotient(a.into(), b.into()) as $t)))?;
        )* };
    }
    check!(i8 i16 i32 i64 u8 u16 u32 u64);
    let (x, y) = (list(dev, &[-7, 7])?, list(dev, &[2, -2])?);
    identical(x.floor_divide(&y), &[-4, -4])?;
    identical(x.modulo(&y), &[1, -1])
}

fn a_zero_divisor_is_an_error(dev: &Device) -> Result<()> {
    let x = list(dev, &[7, 0, i32::MIN])?;
    let (line, failing) = (line!(), [x.floor_divide(0), x.modulo(&x), x.floor_divide(-1)]);
    for (failing, cause) in failing.iter().zip(["zero", "zero", "overflow"]) {
        let message = message(failing.to_vec());
        assert!(message.contains(cause) && message.contains(&format!("formulas.rs:{line}")), "{message}");
    }
    // The threads beyond the last element have no divisor.
    let ones = Array::<i32>::ones(dev, [3, 37])?;
    assert_eq!((ones.floor_divide(&ones) + ones.modulo(&ones)).sum_axis(1).to_vec()?, [37; 3]);
    Ok(())
}

fn float_quotients_round_down(dev: &Device) -> Result<()> {
    let (inf, nan) = (f64::INFINITY, f64::NAN);
    let x = list(dev, &[2.0, -7.0, 7.0, -0.0, 4.0, -1.0, 1.0, inf, -1.0])?;
    let y = list(dev, &[0.2, 2.0, -2.0, 3.0, -2.0, inf, inf, 2.0, 0.0])?;
    identical(x.floor_divide(&y), &[9.0, -4.0, -4.0, -0.0, -2.0, -1.0, 0.0, nan, -inf])?;
    identical(x.modulo(&y), &[2.0 % 0.2, 1.0, -1.0, 0.0, -0.0, inf, 1.0, nan, nan])?;
    identical(list(dev, &[2.0f32])?.floor_divide(0.2), &[9.0])
}

fn floats_round_and_are_classified(dev: &Device) -> Result<()> {
    fn check<T: Sample + Float>(dev: &Device) -> Result<()> {
        let ties = [0.5, -0.5, 1.5, 2.5, -2.5, 0.499].map(T::of);
        let host: Vec<T> = T::edges().into_iter().chain(ties).collect();
        let x = list(dev, &host)?;
        let check = |found: Expr<T>, exact: fn(f64) -> f64| {
            identical(found, &host.iter().map(|x| T::of(exact(x.to_f64()))).collect::<Vec<_>>())
        };
        check(x.floor(), f64::floor)?;
        check(x.ceil(), f64::ceil)?;
        check(x.trunc(), f64::trunc)?;
        check(x.fract(), f64::fract)?;
        check(x.round(), f64::round)?;
        check(x.round_ties_even(), f64::round_ties_even)?;
        check(x.conj().recip(), f64::recip)?;
        check(x.signum(), f64::signum)?;
        check(x.sign(), |x| if x == 0.0 { 0.0 } else { x.signum() })?;
        check(x.copysign(T::of(-0.0)), |x| -x.abs())?;
        check(x.clamp(T::of(-2.0), T::of(0.5)), |x| x.clamp(-2.0, 0.5))?;
        check(x.mul_add(T::of(2.0), -&x), |x| x.mul_add(2.0, -x))?;
        let flags = stack([x.is_nan(), x.is_infinite(), x.is_finite(), x.is_sign_negative()], 1);
        let expected = host.iter().map(|x| x.to_f64());
        let expected =
            expected.flat_map(|x| [x.is_nan(), x.is_infinite(), x.is_finite(), x.is_sign_negative()]);
        identical(flags, &expected.collect::<Vec<_>>())
    }
    check::<f16>(dev)?;
    check::<bf16>(dev)?;
    check::<f32>(dev)?;
    check::<f64>(dev)
}

fn neighbours_are_one_step_away(dev: &Device) -> Result<()> {
    macro_rules! check {
        ($($t:ident)*) => { $(
            let pairs @ Pairs { x, y, .. } = &Pairs::<$t>::all(dev)?;
            pairs.check(x.nextafter(y), |a, b| match a.partial_cmp(&b) {
                Some(order) if order.is_eq() => b,
                Some(order) => if order.is_lt() { a.next_up() } else { a.next_down() },
                None => $t::NAN,
            })?;
        )* };
    }
    check!(f32 f64);
    identical(
        list(dev, &[f16::ZERO, f16::MAX])?.nextafter(f16::INFINITY),
        &[f16::from_bits(1), f16::INFINITY],
    )?;
    identical(list(dev, &[bf16::ONE])?.nextafter(2.0), &[bf16::ONE + bf16::EPSILON])
}

fn sums_of_exponentials_do_not_overflow(dev: &Device) -> Result<()> {
    let (inf, nan) = (f64::INFINITY, f64::NAN);
    let (x, y) =
        (list(dev, &[1e300, -inf, inf, inf, nan, inf])?, list(dev, &[0.0, -inf, inf, -inf, inf, nan])?);
    identical(x.logaddexp(&y), &[1e300, -inf, inf, inf, nan, nan])?;
    let found = list(dev, &[-1000.0, 0.0])?.logaddexp(list(dev, &[-1000.0, -50.0])?).to_vec()?;
    for (found, expected) in found.into_iter().zip([LN_2 - 1000.0, (-50f64).exp()]) {
        assert!((found / expected - 1.0).abs() < 1e-15, "{found} is not {expected}");
    }
    Ok(())
}

fn closeness_is_relative_to_the_second(dev: &Device) -> Result<()> {
    let (inf, nan) = (f32::INFINITY, f32::NAN);
    let (x, y) = (list(dev, &[1.0, 2.0, 0.0, inf, 1.0, nan])?, list(dev, &[2.0, 1.0, 0.2, inf, inf, nan])?);
    let expected = [true, false, true, true, false, false];
    identical(x.isclose(&y, 0.5, 0.125), &expected)?;
    identical(complex(0.0, &x).isclose(complex(0.0, &y), 0.5, 0.125), &expected)
}

/// Away from the cuts and the extremes, where that is accurate in `f64`.
fn complex_functions_agree_with_num_complex(dev: &Device) -> Result<()> {
    let parts = [-3.5, -0.875, -0.25, 0.125, 0.75, 1.25, 6.0];
    let host: Vec<Complex<f64>> = parts.iter().flat_map(|&re| parts.map(|im| Complex::new(re, im))).collect();
    let double = list(dev, &host)?;
    let single = double.cast::<Complex<f32>>().eval()?;
    macro_rules! check {
        ($($name:ident($($arg:expr)?) $exact:expr;)*) => { $(
            let found = [single.$name($($arg)?).cast().to_vec()?, double.$name($($arg)?).cast().to_vec()?];
            let exact: fn(Complex<f64>) -> Complex<f64> = $exact;
            for (found, tolerance) in found.iter().zip([1e-6, 1e-13]) {
                for (&z, found) in host.iter().zip::<&Vec<Complex<f64>>>(found) {
                    assert!((found / exact(z) - 1.0).norm() < tolerance, "{}({z}) is {found}", stringify!($name));
                }
            }
        )* };
    }
    check! {
        exp() |z| z.exp(); exp2() |z| z.exp2(); exp_m1() |z| z.exp() - 1.0; sqrt() |z| z.sqrt();
        ln() |z| z.ln(); log2() |z| z.log2(); log10() |z| z.log10(); ln_1p() |z| (z + 1.0).ln();
        sin() |z| z.sin(); cos() |z| z.cos(); tan() |z| z.tan();
        sinh() |z| z.sinh(); cosh() |z| z.cosh(); tanh() |z| z.tanh();
        asin() |z| z.asin(); acos() |z| z.acos(); atan() |z| z.atan();
        asinh() |z| z.asinh(); acosh() |z| z.acosh(); atanh() |z| z.atanh();
        powf(1.5) |z| z.powf(1.5); powi(-3) |z| z.powi(-3); recip() |z| z.inv(); conj() |z| z.conj();
        sign() |z| z / z.norm(); abs() |z| z.norm().into(); norm_sqr() |z| z.norm_sqr().into();
        arg() |z| z.arg().into(); re() |z| z.re.into(); im() |z| z.im.into();
    }
    Ok(())
}

fn complex_functions_keep_their_cuts_and_extremes(dev: &Device) -> Result<()> {
    let (inf, max, height) = (f64::INFINITY, f64::MAX, 2f64.acosh());
    macro_rules! check {
        ($($name:ident($re:expr, $im:expr) = $expected:expr;)*) => { $(
            let z = Array::full(dev, [], Complex::<f64>::new($re, $im))?.$name().item()?;
            for (found, expected) in [z.re, z.im].into_iter().zip::<[f64; 2]>($expected) {
                let agrees = found.to_bits() == expected.to_bits() || (found / expected - 1.0).abs() < 1e-15;
                assert!(agrees, "{} is {z:?}", stringify!($name($re, $im)));
            }
        )* };
    }
    check! {
        sqrt(-4.0, 0.0) = [0.0, 2.0];
        sqrt(-4.0, -0.0) = [0.0, -2.0];
        sqrt(f64::NAN, inf) = [inf, inf];
        ln(-1.0, -0.0) = [0.0, -PI];
        ln(max, max) = [max.ln() + LN_2 / 2.0, FRAC_PI_4];
        ln_1p(1e-20, -1e-20) = [1e-20, -1e-20];
        exp_m1(1e-20, -1e-20) = [1e-20, -1e-20];
        exp(710.0, FRAC_PI_4) = [(710.0 - 709.0f64).exp() * FRAC_PI_4.cos() * 709f64.exp(); 2];
        asin(2.0, -0.0) = [FRAC_PI_2, -height];
        acosh(-2.0, 0.0) = [height, PI];
        atanh(1.0, 0.0) = [inf, 0.0];
        tanh(1000.0, 1.0) = [1.0, 0.0];
        recip(1e300, 1e300) = [5e-301, -5e-301];
        sign(0.0, 0.0) = [0.0, 0.0];
        round_ties_even(2.5, -0.5) = [2.0, -0.0];
    }
    Ok(())
}
