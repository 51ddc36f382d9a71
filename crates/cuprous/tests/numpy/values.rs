//! Computes each elementwise function at special and ordinary values, for `compare.py` to check against NumPy.

use cuprous::archive::Contents;
use cuprous::prelude::*;
use cuprous::{Complex, Inexact, Result, Scalar, complex, f16, npz};

/// Adds each result under NumPy's spelling of it.
macro_rules! results {
    ($contents:expr; $($python:literal $ours:expr;)*) => {
        Ok($contents)$(.and_then(|contents: Contents| contents.with($python, $ours)))*
    };
}
pub(crate) use results;

pub(crate) fn functions_give_numpys_values() -> Result<()> {
    let (dev, directory) = (Device::auto()?, tempfile::tempdir().unwrap());
    let write = |name: &str, contents| npz::write(directory.path().join(name), &contents);
    let half = points(&dev, f16::MAX, f16::from_bits(1))?;
    let (single, double) =
        (points(&dev, f32::MAX, f32::from_bits(1))?, points(&dev, f64::MAX, f64::from_bits(1))?);
    write("f16.npz", real(&half)?)?;
    write("f32.npz", real(&single)?)?;
    write("f64.npz", real(&double)?)?;
    write("c32.npz", on_the_plane(&single)?)?;
    write("c64.npz", on_the_plane(&double)?)?;
    super::python(include_str!("compare.py"), directory.path());
    Ok(())
}

/// 89 and 710 are just beyond where exponentials overflow.
fn points<T: Float>(dev: &Device, greatest: T, least: T) -> Result<Array<T>> {
    let plain =
        [0.0, 1e-30, 1e-10, 1e-4, 0.2, 0.5, 0.8, 0.999, 1.0, 1.001, 1.5, 2.0, 2.5, 7.0, 15.0, 89.0, 710.0];
    let sizes = plain.into_iter().chain([3e4, 1e10, 1e25, f64::INFINITY]).map(T::of).chain([greatest, least]);
    let points: Vec<T> = sizes.flat_map(|x| [x, -x]).chain([T::of(f64::NAN)]).collect();
    Array::from_slice(dev, points.len(), &points)
}

fn inputs<T: Scalar>(x: &Expr<T>, y: &Expr<T>) -> Result<Contents> {
    results! { Contents::new(); "x" x; "y" y; }
}

fn inexact<T: Inexact>(x: &Expr<T>, y: &Expr<T>) -> Result<Contents> {
    results! { inputs(x, y)?;
        "acos(x)" x.acos(); "acosh(x)" x.acosh(); "asin(x)" x.asin(); "asinh(x)" x.asinh();
        "atan(x)" x.atan(); "atanh(x)" x.atanh(); "cos(x)" x.cos(); "cosh(x)" x.cosh();
        "sin(x)" x.sin(); "sinh(x)" x.sinh(); "tan(x)" x.tan(); "tanh(x)" x.tanh();
        "exp(x)" x.exp(); "expm1(x)" x.exp_m1(); "log(x)" x.ln(); "log1p(x)" x.ln_1p();
        "log2(x)" x.log2(); "log10(x)" x.log10(); "sqrt(x)" x.sqrt(); "reciprocal(x)" x.recip();
        "conj(x)" x.conj(); "round(x)" x.round_ties_even(); "sign(x)" x.sign(); "pow(x, y)" x.powf(y);
        "isnan(x)" x.is_nan(); "isinf(x)" x.is_infinite(); "isfinite(x)" x.is_finite();
    }
}

fn real<T: Float>(points: &Array<T>) -> Result<Contents> {
    let (x, y) = (&points.expr(), &points.expr().expand_dims(1));
    results! { inexact(x, y)?;
        "abs(x)" x.abs(); "ceil(x)" x.ceil(); "floor(x)" x.floor(); "trunc(x)" x.trunc();
        "signbit(x)" x.is_sign_negative(); "copysign(x, y)" x.copysign(y); "nextafter(x, y)" x.nextafter(y);
        "floor_divide(x, y)" x.floor_divide(y); "remainder(x, y)" x.modulo(y);
        "atan2(x, y)" x.atan2(y); "hypot(x, y)" x.hypot(y); "logaddexp(x, y)" x.logaddexp(y);
        "clip(x, y, 2) + 0" x.clamp(y, T::of(2.0)) + T::of(0.0);
        "isclose(x, y, 0.25, 0.125)" x.isclose(y, T::of(0.25), T::of(0.125));
    }
}

fn on_the_plane<T: Float>(points: &Array<T>) -> Result<Contents>
where
    Complex<T>: Inexact,
{
    let x = &complex(points, points.expand_dims(1)?);
    let exponents =
        [(0.0, 0.0), (0.5, 0.0), (-0.75, 0.25)].map(|(re, im)| Complex::new(T::of(re), T::of(im)));
    let y = Array::from_slice(&points.device(), [3, 1, 1], &exponents)?;
    results! { inexact(x, &y.expr())?; "abs(x)" x.abs(); "angle(x)" x.arg(); "real(x)" x.re(); "imag(x)" x.im(); }
}
