//! Fourier transforms over any axes, on cuFFT.
//!
//! The functions here compute at once, with NumPy's default normalisation. [`Expr::fft`] and its siblings are the same
//! transforms as parts of an expression, and take a [`Norm`].
//!
//! ```
//! use cuprous::prelude::*;
//!
//! let x = Array::from_slice(&Device::auto()?, 4, &[1.0f32, 2.0, 3.0, 4.0])?;
//! let spectrum = fft::rfft(&x, -1)?;
//! assert_eq!(spectrum.re().to_vec()?, [10.0, -2.0, -2.0]);
//! assert_eq!(fft::irfft(&spectrum, -1, 4)?.to_vec()?, [1.0, 2.0, 3.0, 4.0]);
//!
//! let whole = fft::fft(&x, -1)?;
//! assert_eq!(whole.im().round().to_vec()?, [0.0, 2.0, 0.0, -2.0]);
//! assert_eq!(fft::ifft(&whole, -1)?.re().round().to_vec()?, [1.0, 2.0, 3.0, 4.0]);
//! # Ok::<(), cuprous::Error>(())
//! ```

mod call;
mod frequencies;
mod host;
mod nodes;
mod plan;

pub(crate) use call::Pass;
use cuprous_macros::for_arrays;
pub use frequencies::{fftfreq, fftshift, ifftshift, rfftfreq};
pub(crate) use nodes::Request;
pub use plan::Plan;

use crate::element::layout_of;
use crate::{Array, Axes, Complex, Element, Expr, Float, Inexact, IntoExpr, Result};

/// Which of a transform and its inverse divides by `n`, the number of points.
///
/// ```
/// use cuprous::fft::Norm;
/// use cuprous::prelude::*;
///
/// # let dev = Device::auto()?;
/// let x = Array::<f32>::ones(&dev, 4)?;
/// for (norm, first) in [(Norm::Backward, 4.0), (Norm::Ortho, 2.0), (Norm::Forward, 1.0)] {
///     assert_eq!(x.rfft(0, norm).re().to_vec()?, [first, 0.0, 0.0]);
/// }
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Norm {
    /// The inverse does.
    #[default]
    Backward,
    /// Each divides by `√n`.
    Ortho,
    /// The transform does.
    Forward,
}

#[for_arrays]
impl<'a, T: Inexact> Expr<'a, T>
where
    Complex<T::Real>: Element,
{
    /// The discrete Fourier transform over `axes`.
    ///
    /// ```
    /// use cuprous::fft::Norm;
    /// use cuprous::prelude::*;
    ///
    /// # let dev = Device::auto()?;
    /// let delayed = Array::from_slice(&dev, 4, &[0.0f32, 1.0, 0.0, 0.0])?;
    /// let spectrum = delayed.fft(0, Norm::Backward).eval()?;
    /// assert_eq!(spectrum.re().round().to_vec()?, [1.0, 0.0, -1.0, 0.0]);
    /// assert_eq!(spectrum.im().round().to_vec()?, [0.0, -1.0, 0.0, 1.0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn fft(&self, axes: impl Axes, norm: Norm) -> Expr<'a, Complex<T::Real>> {
        Expr::new(Request::new(&axes, norm, layout_of::<Complex<T::Real>>()).forward(self.edge()))
    }

    /// The inverse of [`fft`](Self::fft).
    ///
    /// ```
    /// use cuprous::fft::Norm;
    /// use cuprous::prelude::*;
    ///
    /// # let dev = Device::auto()?;
    /// let spectrum = Array::from_slice(&dev, 4, &[0.0f32, 4.0, 0.0, 0.0])?;
    /// let wave = spectrum.ifft(0, Norm::Backward).eval()?;
    /// assert_eq!(wave.re().round().to_vec()?, [1.0, 0.0, -1.0, 0.0]);
    /// assert_eq!(wave.im().round().to_vec()?, [0.0, 1.0, 0.0, -1.0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn ifft(&self, axes: impl Axes, norm: Norm) -> Expr<'a, Complex<T::Real>> {
        Expr::new(Request::new(&axes, norm, layout_of::<Complex<T::Real>>()).inverse(self.edge()))
    }
}

#[for_arrays]
impl<'a, T: Float> Expr<'a, T>
where
    Complex<T>: Element,
{
    /// As [`fft`](Self::fft), without what symmetry repeats: of the last of `axes`, `n / 2 + 1` places are left.
    ///
    /// ```
    /// use cuprous::fft::Norm;
    /// use cuprous::prelude::*;
    ///
    /// # let dev = Device::auto()?;
    /// let image = Array::<f32>::ones(&dev, [2, 4])?;
    /// let spectrum = image.rfft([0, 1], Norm::Backward).eval()?;
    /// assert_eq!(spectrum.shape(), [2, 3]);
    /// assert_eq!(spectrum.re().round().to_vec()?, [8.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn rfft(&self, axes: impl Axes, norm: Norm) -> Expr<'a, Complex<T>> {
        Expr::new(Request::new(&axes, norm, layout_of::<Complex<T>>()).real_forward(self.edge()))
    }
}

#[for_arrays]
impl<'a, T: Float> Expr<'a, Complex<T>>
where
    Complex<T>: Element,
{
    /// The inverse of [`rfft`](Expr::rfft), with `len` places along the last of `axes`. As in NumPy, the spectrum is
    /// cut or padded with zeros to fit, and what a real signal could not have is ignored.
    ///
    /// ```
    /// use cuprous::fft::Norm;
    /// use cuprous::prelude::*;
    ///
    /// # let dev = Device::auto()?;
    /// // A product of spectra is a circular convolution, here with a delay of one place.
    /// let x = Array::from_slice(&dev, 3, &[1.0f32, 2.0, 3.0])?;
    /// let delay = Array::from_slice(&dev, 3, &[0.0f32, 1.0, 0.0])?;
    /// let product = x.rfft(0, Norm::Backward) * delay.rfft(0, Norm::Backward);
    /// assert_eq!(product.irfft(0, 3, Norm::Backward).round().to_vec()?, [3.0, 1.0, 2.0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn irfft(&self, axes: impl Axes, len: usize, norm: Norm) -> Expr<'a, T> {
        Expr::new(Request::new(&axes, norm, layout_of::<Complex<T>>()).real_inverse(
            self.edge(),
            len,
            T::LAYOUT,
        ))
    }
}

/// [`Expr::fft`], computed at once.
#[track_caller]
pub fn fft<'a, T: Inexact>(x: impl IntoExpr<'a, Elem = T>, axes: impl Axes) -> Result<Array<Complex<T::Real>>>
where
    Complex<T::Real>: Element,
{
    x.into_expr().fft(axes, Norm::Backward).eval()
}

/// [`Expr::ifft`], computed at once.
#[track_caller]
pub fn ifft<'a, T: Inexact>(
    x: impl IntoExpr<'a, Elem = T>,
    axes: impl Axes,
) -> Result<Array<Complex<T::Real>>>
where
    Complex<T::Real>: Element,
{
    x.into_expr().ifft(axes, Norm::Backward).eval()
}

/// [`Expr::rfft`], computed at once.
#[track_caller]
pub fn rfft<'a, T: Float>(x: impl IntoExpr<'a, Elem = T>, axes: impl Axes) -> Result<Array<Complex<T>>>
where
    Complex<T>: Element,
{
    x.into_expr().rfft(axes, Norm::Backward).eval()
}

/// [`Expr::irfft`], computed at once.
#[track_caller]
pub fn irfft<'a, T: Float>(
    x: impl IntoExpr<'a, Elem = Complex<T>>,
    axes: impl Axes,
    len: usize,
) -> Result<Array<T>>
where
    Complex<T>: Element,
{
    x.into_expr().irfft(axes, len, Norm::Backward).eval()
}
