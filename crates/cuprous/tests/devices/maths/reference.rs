//! What each function should give, from the `libm` crate, which shares no code with cuprous.

use std::f64::consts::{FRAC_2_SQRT_PI, PI};

use cuprous::prelude::*;

pub(super) struct Function<T: Float> {
    pub(super) name: &'static str,
    pub(super) takes_two: bool,
    /// A function of one argument ignores the second.
    pub(super) on_device: for<'a> fn(&'a Array<T>, &'a Array<T>) -> Expr<'a, T>,
    pub(super) on_host: fn(f64, f64) -> f64,
    /// The greatest distance from `on_host`, for `f32` and for `f64`.
    pub(super) bounds: [u64; 2],
}

macro_rules! functions {
    ($($name:ident($($y:ident)?) $on_host:expr, $bounds:expr;)*) => {
        pub(super) fn functions<T: Float>() -> Vec<Function<T>> {
            vec![$(Function {
                name: stringify!($name),
                takes_two: !stringify!($($y)?).is_empty(),
                on_device: |x, _second| x.$name($({ let $y = _second; $y })?),
                on_host: |x, _second| $on_host(x $(, { let $y = _second; $y })?),
                bounds: $bounds,
            }),*]
        }
    };
}

functions! {
    exp() libm::exp, [2, 1];
    exp2() libm::exp2, [2, 1];
    exp10() |x| libm::pow(10.0, x), [2, 1];
    exp_m1() libm::expm1, [1, 1];
    ln() libm::log, [1, 1];
    log2() libm::log2, [1, 1];
    log10() libm::log10, [1, 1];
    ln_1p() libm::log1p, [1, 1];
    log(base) |x, base| libm::log(x) / libm::log(base), [3, 4];
    powf(y) libm::pow, [2, 1];
    rsqrt() |x: f64| if x > 0.0 { libm::pow(x, -0.5) } else { 1.0 / x.sqrt() }, [2, 1];
    cbrt() libm::cbrt, [1, 1];
    hypot(y) libm::hypot, [1, 1];
    sin() libm::sin, [2, 2];
    cos() libm::cos, [2, 2];
    tan() libm::tan, [3, 1];
    sinpi() |x: f64| sinpi_after(x.abs(), 0.0) * 1f64.copysign(x), [1, 2];
    cospi() |x: f64| sinpi_after(x.abs(), 1.0), [1, 2];
    asin() libm::asin, [1, 1];
    acos() libm::acos, [1, 1];
    atan() libm::atan, [2, 2];
    atan2(x) libm::atan2, [2, 2];
    sinh() libm::sinh, [3, 2];
    cosh() libm::cosh, [2, 2];
    tanh() libm::tanh, [2, 2];
    asinh() libm::asinh, [2, 2];
    acosh() |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) }, [2, 2];
    atanh() libm::atanh, [2, 2];
    erf() libm::erf, [1, 2];
    erfc() libm::erfc, [4, 5];
    erfinv() erfinv, [2, 4];
    gamma() libm::tgamma, [4, 10];
    lgamma() libm::lgamma, [5, 5];
}

/// How many floats apart two are, given their bits. A NaN is near only to a NaN, and the zeros differ.
pub(super) fn distance<T: Float>(a: T, b: T, bits: fn(T) -> u64) -> u64 {
    match [a, b].map(|x| x.to_f64().is_nan()) {
        [true, true] => 0,
        [false, false] => bits(a).abs_diff(bits(b)),
        _ => u64::MAX,
    }
}

/// `sin(π (x + quarters / 2))`, where a zero is positive.
fn sinpi_after(x: f64, quarters: f64) -> f64 {
    let nearest = (2.0 * (x % 2.0)).round();
    let angle = PI * (x % 2.0 - nearest / 2.0);
    let by_quarter = [libm::sin(angle), libm::cos(angle), -libm::sin(angle), -libm::cos(angle)];
    by_quarter[(nearest + quarters) as usize % 4] + 0.0
}

/// Halley's method.
fn erfinv(x: f64) -> f64 {
    let size = x.abs();
    if size == 1.0 {
        return x * f64::INFINITY;
    }
    let nearer = |y: f64, _| {
        let excess = if size < 0.5 { libm::erf(y) - size } else { 1.0 - size - libm::erfc(y) };
        let step = excess * libm::exp(y * y) / FRAC_2_SQRT_PI;
        y - step / (1.0 + y * step)
    };
    (0..8).fold(0.9 * (-libm::log1p(-size * size)).sqrt(), nearer).copysign(x)
}
