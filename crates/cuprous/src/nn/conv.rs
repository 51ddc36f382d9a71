//! Convolution.

use std::fmt;

use cuprous_cuda::libraries::dnn::{self, Convolution, Steps, Unknown};

use super::host;
use super::layout::{Channels, Motion, Parts};
use crate::array::{AxisMap, element_count, exact};
use crate::device::{Argument, Touch, typed};
use crate::graph::{Edge, LibraryCall, Pull, Slopes, Untyped};
use crate::linalg::Precision;
use crate::{Device, Error, Expr, Float, IntoExpr, Operand, Result, Shape};

/// The settings of a convolution over one, two or three axes. As in every neural network, the weights are not flipped.
///
/// `x` is `[batch, channels, space…]`, and `w` is `[outputs, channels / groups, window…]`. A setting is one number
/// for all the axes of space, or one for each. Halves add in `f32`.
///
/// ```
/// use cuprous::nn::Conv;
/// use cuprous::prelude::*;
///
/// # let dev = Device::auto()?;
/// let x = Array::from_slice(&dev, [1, 1, 4], &[1.0f32, 2.0, 3.0, 4.0])?;
/// let w = Array::from_slice(&dev, [1, 1, 2], &[10.0, 1.0])?;
/// let y = |layer: Conv| layer.forward(&x, &w).round().to_vec();
/// assert_eq!(y(Conv::new())?, [12.0, 23.0, 34.0]);
/// assert_eq!(y(Conv::new().stride(2).padding(1))?, [1.0, 23.0, 40.0]);
/// assert_eq!(y(Conv::new().dilation(2))?, [13.0, 24.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
///
/// With a group for each channel, each has weights of its own:
///
/// ```
/// # use cuprous::{linalg::Precision, nn::Conv, prelude::*};
/// # let dev = Device::auto()?;
/// let x = Array::from_slice(&dev, [1, 2, 2], &[1.0f32, 2.0, 3.0, 4.0])?;
/// let w = Array::from_slice(&dev, [2, 1, 1], &[1.0, 10.0])?;
/// let layer = Conv::new().groups(2).channels_last().precision(Precision::Tf32);
/// assert_eq!(layer.forward(&x, &w).round().to_vec()?, [1.0, 20.0, 3.0, 40.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Conv {
    motion: Motion,
    groups: usize,
    channels: Channels,
    precision: Precision,
}

impl Default for Conv {
    fn default() -> Self {
        Self::new()
    }
}

impl Conv {
    /// With no padding, one group, and a stride and a dilation of 1.
    pub fn new() -> Self {
        Self { motion: Motion::new(&[1]), groups: 1, channels: Channels::First, precision: Precision::Full }
    }

    /// How far the window moves.
    pub fn stride(mut self, stride: impl Shape) -> Self {
        self.motion.stride = stride.lens().into();
        self
    }

    /// How many zeros stand at each end of `x`.
    pub fn padding(mut self, padding: impl Shape) -> Self {
        self.motion.padding = padding.lens().into();
        self
    }

    /// How far apart the window's elements are.
    pub fn dilation(mut self, dilation: impl Shape) -> Self {
        self.motion.dilation = dilation.lens().into();
        self
    }

    /// Splits the channels and the outputs into that many convolutions.
    pub fn groups(self, groups: usize) -> Self {
        Self { groups, ..self }
    }

    /// Makes the channels the last axis of every array, the weights too. Tensor cores are faster so.
    pub fn channels_last(self) -> Self {
        Self { channels: Channels::Last, ..self }
    }

    /// Allows TF32, or not.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// The result `y`.
    #[track_caller]
    pub fn forward<'a, T: Float>(
        &self,
        x: impl IntoExpr<'a, Elem = T>,
        w: impl Operand<'a, T>,
    ) -> Expr<'a, T> {
        Expr::new(self.node(Unknown::Y, x.into_expr().edge(), exact(w), &[]))
    }

    /// The gradient for an `x` of that shape, from the gradient `dy` for the result. It is the transposed convolution.
    ///
    /// ```
    /// # use cuprous::prelude::*;
    /// # let dev = Device::auto()?;
    /// let dy = Array::from_slice(&dev, [1, 1, 2], &[1.0f32, 2.0])?;
    /// let w = Array::from_slice(&dev, [1, 1, 2], &[1.0, 10.0])?;
    /// let dx = nn::Conv::new().backward_input(&dy, &w, [1, 1, 3]);
    /// assert_eq!(dx.round().to_vec()?, [1.0, 12.0, 20.0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn backward_input<'a, T: Float>(
        &self,
        dy: impl IntoExpr<'a, Elem = T>,
        w: impl Operand<'a, T>,
        x_shape: impl Shape,
    ) -> Expr<'a, T> {
        Expr::new(self.node(Unknown::X, dy.into_expr().edge(), exact(w), x_shape.lens()))
    }

    /// The gradient for a `w` of that shape, from the gradient `dy` for the result.
    ///
    /// ```
    /// # use cuprous::prelude::*;
    /// # let dev = Device::auto()?;
    /// let dy = Array::from_slice(&dev, [1, 1, 2], &[10.0f32, 1.0])?;
    /// let x = Array::from_slice(&dev, [1, 1, 3], &[1.0, 2.0, 3.0])?;
    /// let dw = nn::Conv::new().backward_weight(&dy, &x, [1, 1, 2]);
    /// assert_eq!(dw.round().to_vec()?, [12.0, 23.0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn backward_weight<'a, T: Float>(
        &self,
        dy: impl IntoExpr<'a, Elem = T>,
        x: impl Operand<'a, T>,
        w_shape: impl Shape,
    ) -> Expr<'a, T> {
        Expr::new(self.node(Unknown::W, dy.into_expr().edge(), exact(x), w_shape.lens()))
    }

    /// `shape` is that of the unknown, unless it is `y`.
    #[track_caller]
    pub(crate) fn node(
        &self,
        unknown: Unknown,
        first: Result<Edge>,
        second: Result<Edge>,
        shape: &[usize],
    ) -> Result<Edge> {
        let (first, second) = (first?, second?);
        let (x, w, dy) = match unknown {
            Unknown::Y => (first.shape(), second.shape(), None),
            Unknown::X => (shape, second.shape(), Some(first.shape())),
            Unknown::W => (second.shape(), shape, Some(first.shape())),
        };
        let (parts, steps) = match self.fit(x, w, dy) {
            Ok(fit) => fit,
            Err(cause) => {
                return Err(Error::mismatch(format_args!(
                    "cannot convolve shape {x:?} with weights of shape {w:?}: {cause}"
                )));
            }
        };
        // cuDNN 9.8 to 9.14 get these wrong for halves. With the channels last they do not, and are no slower.
        if x.len() == 5 && self.channels == Channels::First && first.element().bytes == 2 {
            let moved = |edge: &Edge, from: i32, to: i32| {
                Ok(edge.view(AxisMap::move_axes(edge.shape(), &from, &to)?))
            };
            let shape = Channels::Last.join(&parts[usize::from(unknown == Unknown::W)]);
            let result = self.clone().channels_last().node(
                unknown,
                moved(&first, 1, -1),
                moved(&second, 1, -1),
                &shape,
            )?;
            return moved(&result, -1, 1);
        }
        let result = (
            first.element(),
            if unknown == Unknown::Y { self.channels.join(&parts[2]) } else { shape.into() },
        );
        let call = Convolve { unknown, channels: self.channels, precision: self.precision, parts, steps };
        Edge::library(call, vec![first, second], [result]).map(|[result]| result)
    }

    fn fit(&self, x: &[usize], w: &[usize], dy: Option<&[usize]>) -> Result<([Parts; 3], Steps), String> {
        element_count(x).and(element_count(w))?;
        let (x, w, groups) = (self.channels.split(x)?, self.channels.split(w)?, self.groups);
        if x.space.len() != w.space.len() {
            return Err("they must have as many axes".into());
        }
        if groups == 0 || w.channels.checked_mul(groups) != Some(x.channels) || w.batch % groups != 0 {
            let (all, each, outputs) = (x.channels, w.channels, w.batch);
            return Err(format!(
                "{all} channels and {outputs} outputs do not make {groups} groups of {each} channels"
            ));
        }
        let (space, steps) = self.motion.over(&x.space, &w.space)?;
        let y = Parts { batch: x.batch, channels: w.batch, space };
        match dy.filter(|&dy| *dy != *self.channels.join(&y)) {
            Some(dy) => {
                Err(format!("the result has shape {:?}, but its gradient {dy:?}", self.channels.join(&y)))
            }
            None => Ok(([x, w, y], steps)),
        }
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct Convolve {
    pub(crate) unknown: Unknown,
    pub(crate) channels: Channels,
    pub(crate) precision: Precision,
    /// Of `x`, `w` and `y`.
    parts: [Parts; 3],
    pub(crate) steps: Steps,
}

impl LibraryCall for Convolve {
    fn takes_halves(&self) -> bool {
        true
    }

    /// It is linear in each input, and each cotangent is a convolution with another unknown.
    fn pull(&self, pull: &Pull) -> Option<Slopes> {
        let (ct, first, second) = (pull.cotangent(), pull.input(0), pull.input(1));
        let rules = match self.unknown {
            Unknown::Y => [(Unknown::X, [&ct, &second]), (Unknown::W, [&ct, &first])],
            Unknown::X => [(Unknown::Y, [&ct, &second]), (Unknown::W, [&first, &ct])],
            Unknown::W => [(Unknown::Y, [&second, &ct]), (Unknown::X, [&first, &ct])],
        };
        let slope = |((unknown, [a, b]), like): ((Unknown, [&Untyped; 2]), &Edge)| {
            let (call, result) = (Self { unknown, ..self.clone() }, (like.element(), like.shape().into()));
            Some(a.then(|a| Edge::library(call, vec![a.clone(), b.edge()?], [result]).map(|[own]| own)))
        };
        Some(rules.into_iter().zip(pull.inputs).map(slope).collect())
    }

    fn run(
        &self,
        device: &Device,
        inputs: &[Argument],
        results: &[Argument],
        touches: &[Touch],
    ) -> Result<()> {
        let (&Self { unknown, channels, .. }, first, second, result) =
            (self, inputs[0], inputs[1], results[0]);
        let operands = match unknown {
            Unknown::Y => [first, second, result],
            Unknown::X => [result, second, first],
            Unknown::W => [second, result, first],
        };
        let tensors = self.parts.each_ref().map(|parts| channels.tensor(parts));
        let problem = Convolution {
            unknown,
            ty: result.ty(),
            precision: self.precision.inner(),
            tensors,
            steps: self.steps.clone(),
        };
        // SAFETY: the three are dense and apart, and the problem has their shapes.
        unsafe {
            let on_gpu = |stream: &_| dnn::convolve(stream, &problem, operands.map(Argument::start));
            let on_host = || typed!(real problem.ty, T => host::convolve::<T>(&problem, first.slice(), second.slice(), result.slice_mut()));
            device.dispatch(self, touches, on_gpu, on_host)
        }
    }
}

impl fmt::Display for Convolve {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self.unknown {
            Unknown::Y => "convolution",
            Unknown::X => "convolution's gradient for its input",
            Unknown::W => "convolution's gradient for its weights",
        })
    }
}
