//! Transforms of one shape, to use again and again.

use std::fmt;
use std::sync::Arc;

use cuprous_cuda::libraries::fft::Plans;

use super::Norm;
use super::nodes::Request;
use crate::array::{checked_len, resolve};
use crate::element::layout_of;
use crate::graph::Edge;
use crate::{Axes, Complex, Element, Error, Expr, Float, Inexact, IntoExpr, Result, Shape};

/// The transforms over some axes of signals of one shape.
///
/// A queue keeps the last 32 of cuFFT's plans by itself. This owns its plans, from their first use until it is
/// dropped, and shares them with its clones and between queues.
///
/// ```
/// use cuprous::{fft::Norm, prelude::*};
///
/// let x = Array::<f64>::arange(&Device::auto()?, 0..5)?;
/// let plan = fft::Plan::new(x.shape(), -1, Norm::Ortho)?;
/// let twice = plan.irfft(2.0 * plan.rfft(&x));
/// assert!(twice.isclose(2.0 * &x, 0.0, 1e-12).all().item()?);
/// assert!(plan.ifft(plan.fft(&x)).re().isclose(&x, 0.0, 1e-12).all().item()?);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone)]
pub struct Plan {
    shape: Vec<usize>,
    axes: Vec<usize>,
    norm: Norm,
    plans: Arc<Plans>,
}

impl Plan {
    /// `shape` is that of the signals, with any batch.
    #[track_caller]
    pub fn new(shape: impl Shape, axes: impl Axes, norm: Norm) -> Result<Self> {
        checked_len(shape.lens())?;
        Ok(Self {
            shape: shape.lens().into(),
            axes: resolve(&axes, shape.lens())?.into_vec(),
            norm,
            plans: Arc::default(),
        })
    }

    /// As [`Expr::fft`].
    #[track_caller]
    pub fn fft<'a, T: Inexact>(&self, x: impl IntoExpr<'a, Elem = T>) -> Expr<'a, Complex<T::Real>>
    where
        Complex<T::Real>: Element,
    {
        Expr::new(self.request::<Complex<T::Real>>().forward(having(x.into_expr().edge(), &self.shape)))
    }

    /// As [`Expr::ifft`].
    #[track_caller]
    pub fn ifft<'a, T: Inexact>(&self, x: impl IntoExpr<'a, Elem = T>) -> Expr<'a, Complex<T::Real>>
    where
        Complex<T::Real>: Element,
    {
        Expr::new(self.request::<Complex<T::Real>>().inverse(having(x.into_expr().edge(), &self.shape)))
    }

    /// As [`Expr::rfft`].
    #[track_caller]
    pub fn rfft<'a, T: Float>(&self, x: impl IntoExpr<'a, Elem = T>) -> Expr<'a, Complex<T>>
    where
        Complex<T>: Element,
    {
        Expr::new(self.request::<Complex<T>>().real_forward(having(x.into_expr().edge(), &self.shape)))
    }

    /// As [`Expr::irfft`], for a spectrum with the shape that [`rfft`](Self::rfft) gives.
    #[track_caller]
    pub fn irfft<'a, T: Float>(&self, x: impl IntoExpr<'a, Elem = Complex<T>>) -> Expr<'a, T>
    where
        Complex<T>: Element,
    {
        let (mut half, len) = (self.shape.clone(), self.axes.last().map_or(0, |&last| self.shape[last]));
        self.axes.last().into_iter().for_each(|&last| half[last] = len / 2 + 1);
        Expr::new(self.request::<Complex<T>>().real_inverse(
            having(x.into_expr().edge(), &half),
            len,
            T::LAYOUT,
        ))
    }

    fn request<C: Element>(&self) -> Request<'_> {
        let mut request = Request::new(&self.axes, self.norm, layout_of::<C>());
        request.plans = Some(&self.plans);
        request
    }
}

#[track_caller]
fn having(x: Result<Edge>, shape: &[usize]) -> Result<Edge> {
    match x? {
        x if x.shape() == shape => Ok(x),
        x => Err(Error::mismatch(format_args!("this plan takes shape {shape:?}, not {:?}", x.shape()))),
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Plan(axes {:?} of {:?}, {:?})", self.axes, self.shape, self.norm)
    }
}
