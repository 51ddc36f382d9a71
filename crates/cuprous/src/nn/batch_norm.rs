//! Batch normalisation.

use std::fmt;

use cuprous_compiler::build::Layout;
use cuprous_cuda::libraries::dnn;

use super::layout::{Channels, Parts};
use crate::array::exact;
use crate::device::{Argument, Touch};
use crate::element::{layout_of, real};
use crate::graph::{Edge, LibraryCall};
use crate::{Device, Error, Expr, Float, Inexact, IntoExpr, Operand, Result};

/// The settings of batch normalisation: `y = scale (x - mean) / √(variance + epsilon) + bias`, for each channel.
///
/// `x` is `[batch, channels, space…]`, with any number of axes of space. The other arrays have one number for each
/// channel, which for halves is an `f32`.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let x = Array::from_slice(&dev, [1, 2, 1], &[1.0f32, 5.0])?;
/// let (scale, bias) = (Array::full(&dev, 1, 3.0f32)?, Array::full(&dev, 1, 10.0f32)?);
/// let layer = nn::BatchNorm::new().epsilon(5.0).channels_last();
/// let (y, mean, variance) = eval(layer.forward(&x, &scale, &bias))?;
/// assert_eq!((mean.item()?, variance.item()?), (3.0, 4.0));
/// assert_eq!(y.round().to_vec()?, [8.0, 12.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct BatchNorm {
    epsilon: f64,
    channels: Channels,
}

/// An array like `x`, and two with a number for each channel.
type Triple<'a, T> = (Expr<'a, T>, Expr<'a, <T as Inexact>::Wide>, Expr<'a, <T as Inexact>::Wide>);

impl Default for BatchNorm {
    fn default() -> Self {
        Self::new()
    }
}

impl BatchNorm {
    /// With an `epsilon` of 10⁻⁵.
    pub fn new() -> Self {
        Self { epsilon: 1e-5, channels: Channels::First }
    }

    /// What is added to each variance.
    pub fn epsilon(self, epsilon: f64) -> Self {
        Self { epsilon, ..self }
    }

    /// Makes the channels the last axis.
    pub fn channels_last(self) -> Self {
        Self { channels: Channels::Last, ..self }
    }

    /// In training: `y`, and the `mean` and the `variance` of `x` that it used. The variance divides by the count
    /// itself.
    #[track_caller]
    pub fn forward<'a, T: Float>(
        &self,
        x: impl IntoExpr<'a, Elem = T>,
        scale: impl Operand<'a, T::Wide>,
        bias: impl Operand<'a, T::Wide>,
    ) -> Triple<'a, T> {
        triple(self.train(x.into_expr(), [exact(scale), exact(bias)]))
    }

    /// With a `mean` and a `variance` that are known. It fuses, and needs no library.
    ///
    /// ```
    /// # use cuprous::prelude::*;
    /// # let dev = Device::auto()?;
    /// let x = Array::from_slice(&dev, [1, 2], &[3.0f32, 30.0])?;
    /// let mean = Array::from_slice(&dev, 2, &[1.0f32, 10.0])?;
    /// let variance = Array::from_slice(&dev, 2, &[4.0f32, 100.0])?;
    /// let y = nn::BatchNorm::new().inference(&x, 2.0, 1.0, &mean, &variance);
    /// assert_eq!(y.round().to_vec()?, [3.0, 5.0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn inference<'a, T: Float>(
        &self,
        x: impl IntoExpr<'a, Elem = T>,
        scale: impl Operand<'a, T::Wide>,
        bias: impl Operand<'a, T::Wide>,
        mean: impl Operand<'a, T::Wide>,
        variance: impl Operand<'a, T::Wide>,
    ) -> Expr<'a, T> {
        let x = x.into_expr();
        match self.fit(&x, [exact(scale), exact(bias), exact(mean), exact(variance)]) {
            Ok((batch, [scale, bias, mean, variance])) => {
                batch.normalised(&x, &mean, &(scale * self.inverse_deviation(&variance)), &bias)
            }
            Err(error) => Expr::new(Err(error)),
        }
    }

    /// The gradients for `x`, `scale` and `bias`, from the gradient `dy` for the result, and the `mean` and the
    /// `variance` that [`forward`](Self::forward) gave.
    ///
    /// ```
    /// # use cuprous::prelude::*;
    /// # let dev = Device::auto()?;
    /// let (layer, x) = (nn::BatchNorm::new(), Array::from_slice(&dev, [4, 1], &[-1.0f32, -1.0, 1.0, 1.0])?);
    /// let (_, mean, variance) = layer.forward(&x, 1.0, 0.0);
    /// let dy = Array::from_slice(&dev, [4, 1], &[4.0f32, 0.0, 0.0, 0.0])?;
    /// let (dx, dscale, dbias) = layer.backward(&dy, &x, 1.0, mean, variance);
    /// assert_eq!(dx.round().to_vec()?, [2.0, -2.0, 0.0, 0.0]);
    /// assert_eq!((dscale.round().item()?, dbias.item()?), (-4.0, 4.0));
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn backward<'a, T: Float>(
        &self,
        dy: impl IntoExpr<'a, Elem = T>,
        x: impl Operand<'a, T>,
        scale: impl Operand<'a, T::Wide>,
        mean: impl Operand<'a, T::Wide>,
        variance: impl Operand<'a, T::Wide>,
    ) -> Triple<'a, T> {
        triple(self.gradients(
            dy.into_expr(),
            Expr::new(exact(x)),
            [exact(scale), exact(mean), exact(variance)],
        ))
    }

    fn inverse_deviation<'a, W: Inexact>(&self, variance: &Expr<'a, W>) -> Expr<'a, W> {
        (variance + real::<W>(self.epsilon)).sqrt().recip()
    }

    #[track_caller]
    fn train<T: Float>(&self, x: Expr<T>, lists: [Result<Edge>; 2]) -> Result<[Edge; 3]> {
        let (batch, [scale, bias]) = self.fit(&x, lists)?;
        if batch.is_for_library(&x.edge()?) {
            let [y, mean, unbiased] = batch.call::<T>(self.epsilon, [x.edge(), scale.edge(), bias.edge()])?;
            let variance =
                Expr::<T::Wide>::new(Ok(unbiased)) * real::<T::Wide>(1.0 - 1.0 / batch.count() as f64);
            return Ok([y, mean, variance.edge()?]);
        }
        let mean = x.cast::<T::Wide>().mean_axis(&batch.others);
        let variance = (x.cast::<T::Wide>() - batch.spread(&mean)).powi(2).mean_axis(&batch.others);
        let y = batch.normalised(&x, &mean, &(scale * self.inverse_deviation(&variance)), &bias);
        Ok([y.edge()?, mean.edge()?, variance.edge()?])
    }

    #[track_caller]
    fn gradients<T: Float>(&self, dy: Expr<T>, x: Expr<T>, lists: [Result<Edge>; 3]) -> Result<[Edge; 3]> {
        let ((batch, [scale, mean, variance]), of_dy) = (self.fit(&x, lists)?, dy.shape()?);
        if *of_dy != *batch.shape {
            return Err(Error::mismatch(format_args!(
                "the result has shape {:?}, but its gradient {of_dy:?}",
                batch.shape
            )));
        }
        let inverse = self.inverse_deviation(&variance);
        if batch.is_for_library(&x.edge()?) {
            return batch
                .call::<T>(self.epsilon, [dy.edge(), x.edge(), scale.edge(), mean.edge(), inverse.edge()]);
        }
        let (dy, unit) =
            (dy.cast::<T::Wide>(), (x.cast::<T::Wide>() - batch.spread(&mean)) * batch.spread(&inverse));
        let (dscale, dbias) = ((&dy * &unit).sum_axis(&batch.others), dy.sum_axis(&batch.others));
        let pull =
            (batch.spread(&dbias) + unit * batch.spread(&dscale)) / real::<T::Wide>(batch.count() as f64);
        Ok([
            ((dy - pull) * batch.spread(&(scale * inverse))).cast::<T>().edge()?,
            dscale.edge()?,
            dbias.edge()?,
        ])
    }

    /// Checks `x`, and broadcasts each of the `lists` to its channels.
    #[track_caller]
    fn fit<'a, T: Float, const N: usize>(
        &self,
        x: &Expr<T>,
        lists: [Result<Edge>; N],
    ) -> Result<(Batch, [Expr<'a, T::Wide>; N])> {
        let shape = x.shape()?;
        if shape.len() < 2 {
            return Err(Error::mismatch(format_args!(
                "shape {shape:?} needs an axis for the batch, and one for the channels"
            )));
        }
        if self.epsilon.is_nan() || self.epsilon < 0.0 {
            return Err(Error::setting(format_args!("`epsilon` must be at least 0, not {}", self.epsilon)));
        }
        let (axis, mut lists) = (self.channels.axis(shape.len()), lists.map(Expr::new));
        for list in &mut lists {
            *list = Expr::new(Ok(list.broadcast_to(shape[axis]).edge()?));
        }
        Ok((
            Batch {
                shape: shape.into(),
                axis,
                others: (0..shape.len()).filter(|&own| own != axis).collect(),
            },
            lists,
        ))
    }
}

fn triple<'a, T: Float>(edges: Result<[Edge; 3]>) -> Triple<'a, T> {
    let part = |n: usize| edges.as_ref().map(|edges| edges[n].clone()).map_err(Clone::clone);
    (Expr::new(part(0)), Expr::new(part(1)), Expr::new(part(2)))
}

/// The axes of an `x`.
struct Batch {
    shape: Vec<usize>,
    axis: usize,
    others: Vec<usize>,
}

impl Batch {
    /// How many elements each channel has.
    fn count(&self) -> usize {
        self.others.iter().map(|&axis| self.shape[axis]).product()
    }

    /// Reductions do the rest: the CPU, channels that come last, sizes beyond its limits, and what is differentiated.
    fn is_for_library(&self, x: &Edge) -> bool {
        x.stays_on_gpu()
            && !x.may_be_differentiated()
            && self.axis + 1 < self.shape.len()
            && self.count() > 1
            && self.shape[0] <= MAX_BATCH
            && i32::try_from(x.len()).is_ok()
    }

    fn spread<'a, W: Inexact>(&self, list: &Expr<'a, W>) -> Expr<'a, W> {
        list.expand_dims(&self.others)
    }

    fn normalised<'a, T: Float>(
        &self,
        x: &Expr<'a, T>,
        mean: &Expr<'a, T::Wide>,
        gain: &Expr<'a, T::Wide>,
        bias: &Expr<'a, T::Wide>,
    ) -> Expr<'a, T> {
        ((x.cast::<T::Wide>() - self.spread(mean)) * self.spread(gain) + self.spread(bias)).cast()
    }

    #[track_caller]
    fn call<T: Float>(
        &self,
        epsilon: f64,
        inputs: impl IntoIterator<Item = Result<Edge>>,
    ) -> Result<[Edge; 3]> {
        let parts = Parts {
            batch: self.shape[0],
            channels: self.shape[1],
            space: vec![self.shape[2..].iter().product()],
        };
        let list: (&Layout, _) = (layout_of::<T::Wide>(), self.shape[1..2].into());
        let inputs = inputs.into_iter().collect::<Result<_>>()?;
        Edge::library(
            Normalise { epsilon, parts },
            inputs,
            [(T::LAYOUT, self.shape[..].into()), list.clone(), list],
        )
    }
}

/// The most images that cuDNN's routine takes.
const MAX_BATCH: usize = 880_801;

/// Its inputs are those of `dnn::normalise`, or of `dnn::normalise_backward`. It is only for a GPU.
#[derive(PartialEq)]
struct Normalise {
    epsilon: f64,
    parts: Parts,
}

impl LibraryCall for Normalise {
    fn takes_halves(&self) -> bool {
        true
    }

    fn run(
        &self,
        device: &Device,
        inputs: &[Argument],
        results: &[Argument],
        touches: &[Touch],
    ) -> Result<()> {
        let (ty, tensor) = (results[0].ty(), Channels::First.tensor(&self.parts));
        let operand = |n: usize| inputs.get(n).unwrap_or_else(|| &results[n - inputs.len()]).start();
        // SAFETY: all are dense and apart, and have the shapes that `fit` gave them.
        let on_gpu = |stream: &_| unsafe {
            match inputs.len() {
                3 => dnn::normalise(stream, ty, &tensor, self.epsilon, std::array::from_fn(operand)),
                _ => dnn::normalise_backward(stream, ty, &tensor, self.epsilon, std::array::from_fn(operand)),
            }
        };
        device.dispatch(self, touches, on_gpu, || unreachable!("only an array on a GPU gets this node"))
    }
}

impl fmt::Display for Normalise {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("batch normalisation")
    }
}
