//! Pooling.

use std::fmt;

use cuprous_cuda::libraries::dnn::{self, Pooling, Statistic, Steps};

use super::host;
use super::layout::{Channels, Motion, Parts, for_each_axis, planar};
use crate::array::{Lens, exact};
use crate::device::{Argument, Touch, typed};
use crate::graph::{Edge, LibraryCall};
use crate::{Device, Error, Expr, Float, IntoExpr, Operand, Result, Shape};

/// The settings of pooling over one, two or three axes of `[batch, channels, space…]`. A setting is one number for all the
/// axes of space, or one for each. A window that would pass the end is left out.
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
        Expr::new(self.node(x.into_expr().edge(), None))
    }

    /// The gradient for `x`, from the gradient `dy` for the result. Of equal maxima, the first gets it.
    #[track_caller]
    pub fn backward<'a, T: Float>(
        &self,
        dy: impl IntoExpr<'a, Elem = T>,
        x: impl Operand<'a, T>,
    ) -> Expr<'a, T> {
        Expr::new(self.node(exact(x), Some(dy.into_expr().edge())))
    }

    #[track_caller]
    fn node(&self, x: Result<Edge>, dy: Option<Result<Edge>>) -> Result<Edge> {
        let (x, dy) = (x?, dy.transpose()?);
        let call = match self.fit(x.shape(), dy.as_ref().map(Edge::shape)) {
            Ok(call) => call,
            Err(cause) => {
                return Err(Error::mismatch(format_args!("cannot pool shape {:?}: {cause}", x.shape())));
            }
        };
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
#[derive(Clone)]
struct Windows {
    is_backward: bool,
    statistic: Statistic,
    channels: Channels,
    x: Parts,
    y: Parts,
    window: Vec<usize>,
    steps: Steps,
}

impl LibraryCall for Windows {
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
        let (Self { statistic, window, steps, .. }, result) = (self.clone(), results[0]);
        let [x, y] = [&self.x, &self.y].map(|parts| self.channels.tensor(parts));
        let problem = Pooling { statistic, ty: result.ty(), x, y, window, steps };
        // SAFETY: all are dense and apart, and the problem has their shapes.
        unsafe {
            let on_gpu = |stream: &_| match *inputs {
                [dy, x, y] => dnn::pool_backward(stream, &problem, [dy, x, y, result].map(Argument::start)),
                _ => dnn::pool(stream, &problem, [inputs[0], result].map(Argument::start)),
            };
            let on_host = || {
                typed!(real problem.ty, T => match *inputs {
                    [dy, x, _] => host::pool_backward::<T>(&problem, dy.slice(), x.slice(), result.slice_mut()),
                    _ => host::pool::<T>(&problem, inputs[0].slice(), result.slice_mut()),
                })
            };
            device.dispatch(touches, on_gpu, on_host)
        }
    }
}

impl fmt::Display for Windows {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = if self.statistic == Statistic::Max { "max" } else { "mean" };
        write!(f, "{name} pooling{}", if self.is_backward { "'s gradient" } else { "" })
    }
}
