//! The inverse circular and hyperbolic functions of complex numbers, after Kahan's "Branch Cuts for Complex Elementary
//! Functions". On a cut, the sign of the zero chooses the side.

use std::f64::consts::{FRAC_PI_2, LN_2};

use cuprous_macros::library;
use num_complex::Complex;

use super::complex::{larger_part, ln_of_abs, recip, sqrt, swapped};
use crate::maths::real::{Real, by_width};
use crate::maths::support::select;

/// Whether 1 no longer counts beside `z²`.
#[library]
fn is_huge<T: Real>(z: Complex<T>) -> bool {
    larger_part(z) > by_width(1e4, 1e9)
}

/// `√(1 - z)` and `√(1 + z)`.
#[library]
fn roots<T: Real>(z: Complex<T>) -> (Complex<T>, Complex<T>) {
    (sqrt(Complex { re: T::ONE - z.re, im: -z.im }), sqrt(Complex { re: T::ONE + z.re, im: z.im }))
}

/// The imaginary part of `asin(z)`, given the [`roots`].
#[library]
fn height<T: Real>(z: Complex<T>, below: Complex<T>, above: Complex<T>) -> T {
    let size = if is_huge(z) {
        ln_of_abs(z) + T::of(LN_2)
    } else {
        below.re.mul_add(above.im.abs(), below.im.abs() * above.re).asinh()
    };
    size.copysign(z.im)
}

#[library]
pub(super) fn asin<T: Real>(z: Complex<T>) -> Complex<T> {
    let (below, above) = roots(z);
    let cosine = select(is_huge(z), z.im.abs(), below.re.mul_add(above.re, (below.im * above.im).abs()));
    Complex { re: select(z.re == T::ZERO, z.re, z.re.atan2(cosine)), im: height(z, below, above) }
}

#[library]
pub(super) fn acos<T: Real>(z: Complex<T>) -> Complex<T> {
    let (below, above) = roots(z);
    let (y, x, times) = if is_huge(z) { (z.im.abs(), z.re, T::ONE) } else { (below.re, above.re, T::TWO) };
    Complex {
        re: select(z.re == T::ZERO, T::of(FRAC_PI_2), y.atan2(x) * times),
        im: -height(z, below, above),
    }
}

#[library]
pub(super) fn asinh<T: Real>(z: Complex<T>) -> Complex<T> {
    swapped(asin(swapped(z)))
}

#[library]
pub(super) fn acosh<T: Real>(z: Complex<T>) -> Complex<T> {
    let Complex { re, im } = acos(z);
    Complex { re: im.abs(), im: re.copysign(z.im) }
}

#[library]
pub(super) fn atanh<T: Real>(z: Complex<T>) -> Complex<T> {
    let (x, y) = (z.re.abs(), z.im);
    let gap = T::ONE - x;
    let mut im = (y + y).atan2(gap.mul_add(T::ONE + x, -y * y)) * T::HALF;
    let mut re = (T::of(4.0) * x / gap.mul_add(gap, y * y)).ln_1p() * T::of(0.25);
    if larger_part(z) > by_width(1e9, 1e18) {
        re = recip(z).re;
        im = select(y.is_nan() | (x.is_nan() & y.is_finite()), T::UNDEFINED, T::of(FRAC_PI_2).copysign(y));
    } else if (gap == T::ZERO) & (y.abs() < T::of(1e-9)) {
        // `y * y` may have vanished.
        re = (T::of(LN_2) - y.abs().ln()) * T::HALF;
    }
    Complex { re: select(x == T::ZERO, x, re).copysign(z.re), im }
}

#[library]
pub(super) fn atan<T: Real>(z: Complex<T>) -> Complex<T> {
    swapped(atanh(swapped(z)))
}
