//! Formulas on complex numbers, with C99's branch cuts and special values, as in NumPy.
//!
//! A kernel's methods will not do: they mean what those of `num_complex` do, which lose tiny results and overflow early.

use std::f64::consts::{LN_2, LOG2_E, LOG10_E};

use cuprous_macros::library;
use num_complex::Complex;

pub(super) use super::complex_inverses::{acos, acosh, asin, asinh, atan, atanh};
use crate::Number;
use crate::maths::power::repeated_product;
use crate::maths::real::{Real, by_width};
use crate::maths::support::{minimum, select};

#[library]
pub(super) fn re<T: Real>(z: Complex<T>) -> T {
    z.re
}

#[library]
pub(super) fn im<T: Real>(z: Complex<T>) -> T {
    z.im
}

#[library]
pub(super) fn conj<T: Real>(z: Complex<T>) -> Complex<T> {
    Complex { re: z.re, im: -z.im }
}

/// `i · conj(z)`, which turns each hyperbolic function that is odd into its circular one, and back.
#[library]
pub(super) fn swapped<T: Real>(z: Complex<T>) -> Complex<T> {
    Complex { re: z.im, im: z.re }
}

#[library]
fn times<T: Real>(z: Complex<T>, factor: T) -> Complex<T> {
    Complex { re: z.re * factor, im: z.im * factor }
}

#[library]
pub(super) fn abs<T: Real>(z: Complex<T>) -> T {
    z.re.hypot(z.im)
}

#[library]
pub(super) fn norm_sqr<T: Real>(z: Complex<T>) -> T {
    z.re * z.re + z.im * z.im
}

#[library]
pub(super) fn arg<T: Real>(z: Complex<T>) -> T {
    z.im.atan2(z.re)
}

#[library]
pub(super) fn is_nan<T: Real>(z: Complex<T>) -> bool {
    z.re.is_nan() | z.im.is_nan()
}

#[library]
pub(super) fn is_infinite<T: Real>(z: Complex<T>) -> bool {
    z.re.is_infinite() | z.im.is_infinite()
}

#[library]
pub(super) fn is_finite<T: Real>(z: Complex<T>) -> bool {
    z.re.is_finite() & z.im.is_finite()
}

#[library]
pub(super) fn isclose<T: Real>(z: Complex<T>, other: Complex<T>, relative: T, absolute: T) -> bool {
    let gap = abs(Complex { re: z.re - other.re, im: z.im - other.im });
    ((z.re == other.re) & (z.im == other.im)) | (is_finite(other) & (gap <= absolute + relative * abs(other)))
}

/// The greater magnitude of the parts, ignoring a NaN.
#[library]
pub(super) fn larger_part<T: Real>(z: Complex<T>) -> T {
    z.re.abs().max(z.im.abs())
}

/// A power of two whose square takes `z` away from overflow and from the subnormals.
#[library]
fn root_of_scale<T: Real>(z: Complex<T>) -> T {
    let larger = larger_part(z);
    select(larger > T::of(1e18), T::HALF, select(larger < T::of(1e-18), T::of(134_217_728.0), T::ONE))
}

#[library]
pub(super) fn sign<T: Real>(z: Complex<T>) -> Complex<T> {
    let scale = root_of_scale(z);
    let z = times(z, scale * scale);
    let size = abs(z);
    if (size == T::ZERO) | (z.re.is_infinite() != z.im.is_infinite()) {
        Complex { re: sign_of_infinity(z.re), im: sign_of_infinity(z.im) }
    } else {
        Complex { re: z.re / size, im: z.im / size }
    }
}

#[library]
fn sign_of_infinity<T: Real>(x: T) -> T {
    select(x.is_infinite(), T::ONE.copysign(x), T::ZERO)
}

#[library]
pub(super) fn recip<T: Real>(z: Complex<T>) -> Complex<T> {
    let scale = root_of_scale(z) * root_of_scale(z);
    let (size, finite) = (abs(times(z, scale)), !is_infinite(z));
    Complex {
        re: select(finite, z.re * scale / size * scale / size, T::ZERO.copysign(z.re)),
        im: -select(finite, z.im * scale / size * scale / size, T::ZERO.copysign(z.im)),
    }
}

#[library]
pub(super) fn sqrt<T: Real>(z: Complex<T>) -> Complex<T> {
    let scale = root_of_scale(z);
    let scaled = times(z, scale * scale);
    let larger = ((scaled.re.abs() + abs(scaled)) * T::HALF).sqrt() / scale;
    let smaller = select(larger == T::ZERO, T::ZERO, z.im.abs() / (larger + larger));
    let (re, im) = if z.re < T::ZERO { (smaller, larger) } else { (larger, smaller) };
    if z.im.is_infinite() {
        Complex { re: T::INFINITE, im: z.im }
    } else {
        Complex { re, im: im.copysign(z.im) }
    }
}

/// Whether `exp(x)` needs two factors. Its product with a sine may still be finite.
#[library]
fn overflows<T: Real>(x: T) -> bool {
    x > by_width(88.0, 709.0)
}

#[library]
pub(super) fn exp<T: Real>(z: Complex<T>) -> Complex<T> {
    let (is_far, (sine, cosine)) = (overflows(z.re), z.im.sin_cos());
    let size = select(is_far, z.re * T::HALF, z.re).exp();
    let Complex { re, im } =
        times(Complex { re: size * cosine, im: size * sine }, select(is_far, size, T::ONE));
    Complex {
        re: mended(re, z.re.is_infinite(), size),
        im: mended(im, (z.im == T::ZERO) | (z.re == -T::INFINITE), T::ZERO.copysign(z.im)),
    }
}

#[library]
pub(super) fn exp2<T: Real>(z: Complex<T>) -> Complex<T> {
    let (size, (sine, cosine)) = (z.re.exp2(), (z.im * T::of(LN_2)).sin_cos());
    Complex { re: size * cosine, im: select(z.im == T::ZERO, z.im, size * sine) }
}

#[library]
pub(super) fn exp_m1<T: Real>(z: Complex<T>) -> Complex<T> {
    let (power, sine) = (exp(z), (z.im * T::HALF).sin());
    let versine = (sine + sine) * sine;
    let near_zero = z.re.exp_m1().mul_add(T::ONE - versine, -versine);
    Complex { re: select(z.re.abs() < T::ONE, near_zero, power.re - T::ONE), im: power.im }
}

/// `ln |z|`. It does not round `|z|`, which may overflow or be close to 1.
#[library]
pub(super) fn ln_of_abs<T: Real>(z: Complex<T>) -> T {
    let (larger, smaller) = (larger_part(z), minimum(z.re.abs(), z.im.abs()));
    let ratio = select((smaller == T::ZERO) | (larger == T::INFINITE), T::ZERO, smaller / larger);
    (ratio * ratio).ln_1p().mul_add(T::HALF, larger.ln())
}

#[library]
pub(super) fn ln<T: Real>(z: Complex<T>) -> Complex<T> {
    Complex { re: ln_of_abs(z), im: arg(z) }
}

#[library]
pub(super) fn log2<T: Real>(z: Complex<T>) -> Complex<T> {
    times(ln(z), T::of(LOG2_E))
}

#[library]
pub(super) fn log10<T: Real>(z: Complex<T>) -> Complex<T> {
    times(ln(z), T::of(LOG10_E))
}

#[library]
pub(super) fn ln_1p<T: Real>(z: Complex<T>) -> Complex<T> {
    let whole = ln(Complex { re: z.re + T::ONE, im: z.im });
    let near_zero = z.re.mul_add(z.re + T::TWO, z.im * z.im).ln_1p() * T::HALF;
    Complex { re: select(larger_part(z) < T::HALF, near_zero, whole.re), im: whole.im }
}

#[library]
pub(super) fn powf<T: Real>(z: Complex<T>, exponent: Complex<T>) -> Complex<T> {
    let (Complex { re: a, im: b }, Complex { re: c, im: d }) = (exponent, ln(z));
    let power = exp(Complex { re: a.mul_add(c, -b * d), im: a.mul_add(d, b * c) });
    if (a == T::ZERO) & (b == T::ZERO) { Complex { re: T::ONE, im: T::ZERO } } else { power }
}

#[library]
pub(super) fn powi<T: Real>(z: Complex<T>, n: i32) -> Complex<T>
where
    Complex<T>: Number,
{
    let power = repeated_product(Complex { re: T::ONE, im: T::ZERO }, z, n.unsigned_abs());
    if n < 0 { recip(power) } else { power }
}

/// `part`, unless it is a NaN where C99 has the `known` value.
#[library]
fn mended<T: Real>(part: T, is_known: bool, known: T) -> T {
    select(part.is_nan() & is_known, known, part)
}

/// `sinh(z)` or `cosh(z)`, but for their special values.
#[library]
fn hyperbolic<T: Real>(z: Complex<T>, is_cosh: bool) -> Complex<T> {
    let (is_far, (sine, cosine)) = (overflows(z.re.abs()), z.im.sin_cos());
    let x = select(is_far, z.re * T::HALF, z.re);
    let (odd, even) = (x.sinh(), x.cosh());
    let near = Complex { re: select(is_cosh, even, odd) * cosine, im: select(is_cosh, odd, even) * sine };
    times(near, select(is_far, even + even, T::ONE))
}

#[library]
pub(super) fn sinh<T: Real>(z: Complex<T>) -> Complex<T> {
    let Complex { re, im } = hyperbolic(z, false);
    Complex {
        re: mended(re, (z.re == T::ZERO) | z.re.is_infinite(), z.re),
        im: mended(im, z.im == T::ZERO, z.im),
    }
}

#[library]
pub(super) fn cosh<T: Real>(z: Complex<T>) -> Complex<T> {
    let (Complex { re, im }, is_on_an_axis) = (hyperbolic(z, true), (z.re == T::ZERO) | (z.im == T::ZERO));
    Complex {
        re: mended(re, z.re.is_infinite(), T::INFINITE),
        im: mended(im, is_on_an_axis, T::ZERO.copysign(z.re) * T::ZERO.copysign(z.im)),
    }
}

/// Kahan's form, from "Branch Cuts for Complex Elementary Functions", in which nothing cancels.
#[library]
pub(super) fn tanh<T: Real>(z: Complex<T>) -> Complex<T> {
    let (tangent, sine) = (z.im.tan(), z.re.sinh());
    let secant_squared = tangent.mul_add(tangent, T::ONE);
    let (re, im) = if z.re.abs() > by_width(10.0, 20.0) {
        let fading = T::of(4.0) * tangent / secant_squared * (-T::TWO * z.re.abs()).exp();
        (mended(T::ONE.copysign(z.re) + fading * T::ZERO, z.re.is_infinite(), T::ONE.copysign(z.re)), fading)
    } else {
        let (product, cosine) = (secant_squared * sine, sine.mul_add(sine, T::ONE).sqrt());
        let divisor = product.mul_add(sine, T::ONE);
        (mended(product * cosine / divisor, z.re == T::ZERO, z.re), tangent / divisor)
    };
    Complex { re, im: mended(im, (z.im == T::ZERO) | z.re.is_infinite(), T::ZERO.copysign(z.im)) }
}

#[library]
pub(super) fn sin<T: Real>(z: Complex<T>) -> Complex<T> {
    swapped(sinh(swapped(z)))
}

#[library]
pub(super) fn cos<T: Real>(z: Complex<T>) -> Complex<T> {
    conj(cosh(swapped(z)))
}

#[library]
pub(super) fn tan<T: Real>(z: Complex<T>) -> Complex<T> {
    swapped(tanh(swapped(z)))
}
