//! Pooling.

use std::fmt;

use cuprous_cuda::libraries::dnn::{self, Pooling, Steps};

use super::axiswise::{Along, Axiswise, Statistic};
use super::layout::{Channels, Motion, Parts, for_each_axis, planar};
use crate::array::{Lens, exact};
use crate::device::{Argument, Touch};
use crate::graph::{Edge, LibraryCall, Pull, Slopes};
use crate::{Device, Error, Expr, Float, IntoExpr, Operand, Result, Shape};

/// The settings of pooling over one, two or three axes of `[batch, channels, space…]`. A setting is one number for
/// all the axes of space, or one for each. A window that would pass the end is left out.
///
/// ```
/// use cuprous::nn::Pool;
/// use cuprous::prelude::*;
///
/// # let dev = Device::auto()?;
/// let x = Array::from_slice(&dev, [1, 1, 5], &[1.0f32, 5.0, 3.0, 7.0, 9.0])?;
/// assert_eq!(Pool::max(2).forward(&x).to_vec()?, [5.0, 7.0]);
/// assert_eq!(Pool::max(2).stride(1).forward(&x).to_vec()?, [5.0, 5.0, 7.0, 9.0]);
/// assert_eq!(Pool::mean(2).padding(1).forward(&x).to_vec()?, [0.5, 4.0, 8.0]);
/// assert_eq!(Pool::max(2).channels_last().forward(x.reshape([1, 5, 1])).shape()?, [1, 2, 1]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Pool {
    statistic: Statistic,
    window: Lens,
    motion: Motion,
    channels: Channels,
}

impl Pool {
    /// The greatest element of each window, or NaN if it has one. Padding does not count.
    pub fn max(window: impl Shape) -> Self {
        Self::new(Statistic::Max, window.lens())
    }

    /// The mean of each window. Padding counts as zeros.
    pub fn mean(window: impl Shape) -> Self {
        Self::new(Statistic::Mean, window.lens())
    }

    fn new(statistic: Statistic, window: &[usize]) -> Self {
        Self { statistic, window: window.into(), motion: Motion::new(window), channels: Channels::First }
    }

    /// How far the window moves. The default is its own size.
    pub fn stride(mut self, stride: impl Shape) -> Self {
        self.motion.stride = stride.lens().into();
        self
    }

    /// How far the window reaches past each end: half its size at most. The default is 0.
    pub fn padding(mut self, padding: impl Shape) -> Self {
        self.motion.padding = padding.lens().into();
        self
    }

    /// Makes the channels the last axis.
    pub fn channels_last(self) -> Self {
        Self { channels: Channels::Last, ..self }
    }

    /// The result.
    #[track_caller]
    pub fn forward<'a, T: Float>(&self, x: impl IntoExpr<'a, Elem = T>) -> Expr<'a, T> {
        let x = x.into_expr();
        match self.node(x.clone(), None) {
            // The rule of a maximum would share a cotangent among ties.
            Ok(y) if self.statistic == Statistic::Max && y.may_be_differentiated() => crate::custom_vjp(
                &x,
                |x| Expr::new(self.node(x.clone(), None)),
                |x, _, dy| self.backward(dy, x),
            ),
            y => Expr::new(y),
        }
    }

    /// The gradient for `x`, from the gradient `dy` for the result. Of equal maxima, the first gets it.
    ///
    /// ```
    /// # use cuprous::prelude::*;
    /// # let dev = Device::auto()?;
    /// let x = Array::from_slice(&dev, [1, 1, 4], &[3.0f32, 3.0, 1.0, 2.0])?;
    /// let dy = Array::from_slice(&dev, [1, 1, 2], &[10.0f32, 20.0])?;
    /// assert_eq!(nn::Pool::max(2).backward(&dy, &x).to_vec()?, [10.0, 0.0, 0.0, 20.0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn backward<'a, T: Float>(
        &self,
        dy: impl IntoExpr<'a, Elem = T>,
        x: impl Operand<'a, T>,
    ) -> Expr<'a, T> {
        Expr::new(self.node(Expr::new(exact(x)), Some(dy.into_expr())))
    }

    #[track_caller]
    fn node<T: Float>(&self, input: Expr<T>, slope: Option<Expr<T>>) -> Result<Edge> {
        let (x, dy) = (input.edge()?, slope.as_ref().map(Expr::edge).transpose()?);
        let call = match self.fit(x.shape(), dy.as_ref().map(Edge::shape)) {
            Ok(call) => call,
            Err(cause) => {
                return Err(Error::mismatch(format_args!("cannot pool shape {:?}: {cause}", x.shape())));
            }
        };
        if !call.is_for_library(&x) {
            let axiswise = call.axiswise();
            return match size_of::<T>() {
                2 => axiswise.apply(input.cast::<f32>(), slope.map(|dy| dy.cast())).cast::<T>().edge(),
                _ => axiswise.apply(input, slope).edge(),
            };
        }
        let [y] = Edge::library(call.clone(), vec![x.clone()], [(x.element(), self.channels.join(&call.y))])?;
        let Some(dy) = dy else { return Ok(y) };
        let result = (x.element(), x.shape().into());
        Edge::library(Windows { is_backward: true, ..call }, vec![dy, x, y], [result]).map(|[dx]| dx)
    }

    fn fit(&self, x: &[usize], dy: Option<&[usize]>) -> Result<Windows, String> {
        let x = self.channels.split(x)?;
        let window = planar(&for_each_axis("window", &self.window, x.space.len(), 1)?, 1);
        let (space, steps) = self.motion.over(&x.space, &self.window)?;
        if x.space.contains(&0) || steps.padding.iter().zip(&window).any(|(padding, len)| 2 * padding > *len)
        {
            return Err("a window must not lie in the padding by more than half".into());
        }
        let y = Parts { space, ..x };
        match dy.filter(|&dy| *dy != *self.channels.join(&y)) {
            Some(dy) => {
                Err(format!("the result has shape {:?}, but its gradient {dy:?}", self.channels.join(&y)))
            }
            None => Ok(Windows {
                is_backward: false,
                statistic: self.statistic,
                channels: self.channels,
                x,
                y,
                window,
                steps,
            }),
        }
    }
}

/// Its input is `x`; or backward, `dy`, `x` and `y`.
#[derive(Clone, PartialEq)]
struct Windows {
    is_backward: bool,
    statistic: Statistic,
    channels: Channels,
    x: Parts,
    y: Parts,
    window: Vec<usize>,
    steps: Steps,
}

impl Windows {
    /// cuDNN's maximum of `-inf` is finite. It refuses batches beyond a grid's second axis, and gets large windows wrong
    /// if there are very many.
    fn is_for_library(&self, x: &Edge) -> bool {
        let (outputs, window) = (
            self.channels.join(&self.y).iter().product::<usize>(),
            self.window.iter().map(|&len| len as f64).product::<f64>(),
        );
        let fits = self.x.batch.max(self.x.channels) <= u16::MAX.into()
            && i32::try_from(x.len().max(outputs)).is_ok();
        self.statistic == Statistic::Mean
            && x.stays_on_gpu()
            && fits
            && (outputs <= 1 << 23 || window <= 64.0)
    }

    fn axiswise(&self) -> Axiswise {
        let (axes, first) = (self.x.space.len(), if self.channels == Channels::First { 2 } else { 1 });
        let along = |axis: usize| {
            let own = self.window.len() - axes + axis;
            let [window, stride, padding] =
                [&self.window, &self.steps.stride, &self.steps.padding].map(|list| list[own]);
            Along {
                axis: first + axis,
                len: self.x.space[axis],
                places: self.y.space[axis],
                window,
                stride,
                padding,
            }
        };
        Axiswise { statistic: self.statistic, axes: (0..axes).rev().map(along).collect() }
    }
}

impl LibraryCall for Windows {
    fn takes_halves(&self) -> bool {
        true
    }

    /// A mean is linear, and its gradient does not depend on `x` or `y`.
    fn pull(&self, pull: &Pull) -> Option<Slopes> {
        let (call, like) = (Self { is_backward: !self.is_backward, ..self.clone() }, &pull.inputs[0]);
        let others = if self.is_backward { Vec::new() } else { vec![like.clone(), pull.results[0].clone()] };
        let slope = pull.cotangent().then(|ct| {
            let result = (like.element(), like.shape().into());
            Edge::library(call, [vec![ct.clone()], others].concat(), [result]).map(|[own]| own)
        });
        Some(vec![Some(slope)])
    }

    fn run(
        &self,
        device: &Device,
        inputs: &[Argument],
        results: &[Argument],
        touches: &[Touch],
    ) -> Result<()> {
        let (Self { window, steps, .. }, result) = (self.clone(), results[0]);
        let [x, y] = [&self.x, &self.y].map(|parts| self.channels.tensor(parts));
        let problem = Pooling { ty: result.ty(), x, y, window, steps };
        // SAFETY: all are dense and apart, and the problem has their shapes.
        unsafe {
            let on_gpu = |stream: &_| match *inputs {
                [dy, x, y] => dnn::pool_backward(stream, &problem, [dy, x, y, result].map(Argument::start)),
                _ => dnn::pool(stream, &problem, [inputs[0], result].map(Argument::start)),
            };
            device.dispatch(self, touches, on_gpu, || unreachable!("only an array on a GPU gets this node"))
        }
    }
}

impl fmt::Display for Windows {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if self.is_backward { "mean pooling's gradient" } else { "mean pooling" })
    }
}
