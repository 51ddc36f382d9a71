//! Which frequency is where.

use crate::array::{positions, resolve};
use crate::{Array, Axes, Device, Element, Expr, Float, IntoExpr, Result};

/// The frequency at each place of the [`fft`](super::fft) of `len` samples that are `spacing` apart, in cycles for each
/// unit of that. The negative ones come second.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// assert_eq!(fft::fftfreq::<f32>(&dev, 4, 0.125)?.to_vec()?, [0.0, 2.0, -4.0, -2.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn fftfreq<T: Float>(dev: &Device, len: usize, spacing: f64) -> Result<Array<T>> {
    let place = positions(len);
    let cycles = place.lt(len.div_ceil(2) as i64).select(&place, &place - len as i64);
    (cycles.cast::<f64>() / (len as f64 * spacing)).cast().eval_on(dev)
}

/// As [`fftfreq`], for the `len / 2 + 1` places of [`rfft`](super::rfft).
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// assert_eq!(fft::rfftfreq::<f32>(&dev, 4, 0.125)?.to_vec()?, [0.0, 2.0, 4.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn rfftfreq<T: Float>(dev: &Device, len: usize, spacing: f64) -> Result<Array<T>> {
    (positions(len.min(len / 2 + 1)).cast::<f64>() / (len as f64 * spacing)).cast().eval_on(dev)
}

/// Moves the frequency zero to the middle of each of `axes`.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let cycles = Array::from_slice(&dev, 5, &[0, 1, 2, -2, -1])?;
/// assert_eq!(fft::fftshift(&cycles, 0).to_vec()?, [-2, -1, 0, 1, 2]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn fftshift<'a, T: Element>(x: impl IntoExpr<'a, Elem = T>, axes: impl Axes) -> Expr<'a, T> {
    shifted(x.into_expr(), &axes, 1).unwrap_or_else(|error| Expr::new(Err(error)))
}

/// The inverse of [`fftshift`], from which it differs along odd lengths.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let centred = Array::from_slice(&dev, 5, &[-2, -1, 0, 1, 2])?;
/// assert_eq!(fft::ifftshift(&centred, 0).to_vec()?, [0, 1, 2, -2, -1]);
/// # Ok::<(), cuprous::Error>(())
/// ```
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
