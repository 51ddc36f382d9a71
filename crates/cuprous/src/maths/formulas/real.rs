//! Formulas on floats.

use std::ops::Rem;

use cuprous_macros::library;

use crate::maths::real::Real;
use crate::maths::support::{maximum, select};

macro_rules! as_in_kernels {
    ($($name:ident -> $out:ident),*) => { $(
        #[library]
        pub(super) fn $name<T: Real>(x: T) -> $out {
            x.$name()
        }
    )* };
}

as_in_kernels!(sqrt -> T, recip -> T, round -> T, fract -> T, signum -> T);
as_in_kernels!(is_nan -> bool, is_infinite -> bool, is_finite -> bool);

#[library]
pub(super) fn conj<T: Real>(x: T) -> T {
    x
}

#[library]
pub(super) fn sign<T: Real>(x: T) -> T {
    select(x == T::ZERO, T::ZERO, x.signum())
}

#[library]
pub(super) fn isclose<T: Real>(x: T, other: T, relative: T, absolute: T) -> bool {
    (x == other) | (other.is_finite() & ((x - other).abs() <= absolute + relative * other.abs()))
}

#[library]
pub(super) fn sigmoid<T: Real>(x: T) -> T {
    (T::ONE + (-x).exp()).recip()
}

#[library]
pub(super) fn logaddexp<T: Real>(x: T, other: T) -> T {
    // Equal infinities have no difference.
    let gap = select(x == other, T::ZERO, (x - other).abs());
    maximum(x, other) + (-gap).exp().ln_1p()
}

/// A `rest` of zero has no sign.
#[library]
fn has_other_sign<T: Real>(rest: T, divisor: T) -> bool {
    (rest != T::ZERO) & ((rest < T::ZERO) != (divisor < T::ZERO))
}

#[library]
pub(super) fn modulo<T: Real + Rem<Output = T>>(x: T, divisor: T) -> T {
    let rest = x % divisor;
    select(has_other_sign(rest, divisor), rest + divisor, rest).copysign(divisor)
}

/// It starts from the exact remainder, since `x / divisor` may round up to a whole number.
#[library]
pub(super) fn floor_divide<T: Real + Rem<Output = T>>(x: T, divisor: T) -> T {
    let (rest, quotient) = (x % divisor, x / divisor);
    let nearly_whole = (x - rest) / divisor - select(has_other_sign(rest, divisor), T::ONE, T::ZERO);
    let below = nearly_whole.floor();
    let whole = select(nearly_whole - below > T::HALF, below + T::ONE, below);
    select(divisor == T::ZERO, quotient, whole.copysign(quotient))
}
