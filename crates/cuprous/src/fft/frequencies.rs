//! Which frequency is where.

use crate::array::{positions, resolve};
use crate::{Array, Axes, Device, Element, Expr, Float, IntoExpr, Result};

/// The frequency at each place of the [`fft`](super::fft) of `len` samples that are `spacing` apart, in cycles for each
/// unit of that. The negative ones come second.
#[track_caller]
pub fn fftfreq<T: Float>(dev: &Device, len: usize, spacing: f64) -> Result<Array<T>> {
    let place = positions(len);
    let cycles = place.lt(len.div_ceil(2) as i64).select(&place, &place - len as i64);
    (cycles.cast::<f64>() / (len as f64 * spacing)).cast().eval_on(dev)
}

/// As [`fftfreq`], for the `len / 2 + 1` places of [`rfft`](super::rfft).
#[track_caller]
pub fn rfftfreq<T: Float>(dev: &Device, len: usize, spacing: f64) -> Result<Array<T>> {
    (positions(len.min(len / 2 + 1)).cast::<f64>() / (len as f64 * spacing)).cast().eval_on(dev)
}

/// Moves the frequency zero to the middle of each of `axes`.
#[track_caller]
pub fn fftshift<'a, T: Element>(x: impl IntoExpr<'a, Elem = T>, axes: impl Axes) -> Expr<'a, T> {
    shifted(x.into_expr(), &axes, 1).unwrap_or_else(|error| Expr::new(Err(error)))
}

/// The inverse of [`fftshift`], from which it differs along odd lengths.
#[track_caller]
pub fn ifftshift<'a, T: Element>(x: impl IntoExpr<'a, Elem = T>, axes: impl Axes) -> Expr<'a, T> {
    shifted(x.into_expr(), &axes, -1).unwrap_or_else(|error| Expr::new(Err(error)))
}

#[track_caller]
fn shifted<'a, T: Element>(x: Expr<'a, T>, axes: &dyn Axes, sign: i64) -> Result<Expr<'a, T>> {
    let shape = x.shape()?;
    Ok(resolve(axes, shape)?
        .into_iter()
        .fold(x.clone(), |x, axis| x.roll(sign * (shape[axis] / 2) as i64, axis)))
}
