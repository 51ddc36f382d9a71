//! Inverse trigonometric functions. Each is some quarter turns plus an odd series in a reduced argument.

use cuprous_macros::library;

use super::coefficients::{ASIN, ATAN};
use super::real::{Real, SIGN, at_most, flipped, inverse, is_within, quotient, root, scaled, unsigned};
use super::support::{fitted, select};

/// `quarters · π/2 + t + t · square · factor`. The first sum stays below the result, so it is rounded no
/// more coarsely.
#[library]
fn turned<T: Real>(quarters: T, t: T, square: T, factor: T) -> T {
    quarters.mul_add(T::RIGHT_ANGLE_HIGH, t) + (t * square).mul_add(factor, quarters * T::RIGHT_ANGLE_LOW)
}

/// Whether `|x|` is above ½, and the square of the reduced argument: `asin x = π/2 - 2 asin √((1 - x) / 2)`.
#[library]
fn folded<T: Real>(x: T) -> (bool, T) {
    let is_steep = x.abs() > T::HALF;
    (is_steep, select(is_steep, x.abs().mul_add(-T::HALF, T::HALF), x * x))
}

#[library]
pub(super) fn asin<T: Real>(x: T) -> T {
    let (is_steep, square) = folded(x);
    let t = select(is_steep, root(square) * -T::TWO, unsigned(x));
    turned(select(is_steep, T::ONE, T::ZERO), t, square, fitted(square, ASIN)).copysign(x)
}

#[library]
pub(super) fn acos<T: Real>(x: T) -> T {
    let (is_steep, square) = folded(x);
    let unit = T::ONE.copysign(x);
    let t = select(is_steep, root(square) * (unit + unit), -x);
    turned(select(is_steep, T::ONE - unit, T::ONE), t, square, fitted(square, ASIN))
}

#[library]
pub(super) fn atan<T: Real>(x: T) -> T {
    let (size, is_steep) = (unsigned(x), !is_within(x, T::ONE));
    let finite = select(T::IS_DOUBLE, at_most(size, scaled(T::ONE, 100)), size);
    let t = select(is_steep, inverse(-finite), size);
    turned(select(is_steep, T::ONE, T::ZERO), t, t * t, fitted(t * t, ATAN)).copysign(x)
}

#[library]
pub(super) fn atan2<T: Real>(y: T, x: T) -> T {
    let is_steep = y.abs() > x.abs();
    let (mut lesser, mut greater) = (select(is_steep, x, y).abs(), select(is_steep, y, x).abs());
    if !((greater > scaled(T::ONE, -100)) & (greater < scaled(T::ONE, 100))) {
        let factor = scaled(T::ONE, select(greater < T::ONE, 64, -64));
        let is_infinite = greater == T::INFINITE;
        lesser = select(lesser == T::INFINITE, T::ONE, lesser * select(is_infinite, T::ZERO, factor));
        greater = select(is_infinite | (greater == T::ZERO), T::ONE, greater * factor);
    }
    let t = flipped(quotient(lesser, greater), x.top() ^ select(is_steep, SIGN, 0));
    let quarters = select(is_steep, T::ONE, select(x.top() >= SIGN, T::TWO, T::ZERO));
    turned(quarters, t, t * t, fitted(t * t, ATAN)).copysign(y)
}
