//! Pooling and batch normalisation.

use super::sys::*;
use super::{Steps, Tensor, code, with_dnn};
use crate::libraries::handles::Owned;
use crate::libraries::{DataType, Factor, narrow};
use crate::{DevicePtr, Result, Stream};

/// The means of windows of `x`, in `y`. Padding counts as zeros, and there is no dilation.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the types say it")]
pub struct Pooling {
    pub ty: DataType,
    pub x: Tensor,
    pub y: Tensor,
    pub window: Vec<usize>,
    pub steps: Steps,
}

fn integers(sizes: &[usize]) -> Result<Vec<i32>> {
    sizes.iter().map(|&size| narrow(size)).collect()
}

impl Tensor {
    fn describe(&self, ty: DataType) -> Result<Owned<cudnnTensorDescriptor_t>> {
        narrow::<i32>(self.lens.iter().product())?;
        let (lens, strides) = (integers(&self.lens)?, integers(&self.strides)?);
        // SAFETY: these make, fill in and destroy a descriptor, and both lists have that length.
        unsafe {
            let tensor = Owned::new(|new| cudnnCreateTensorDescriptor(new), cudnnDestroyTensorDescriptor)?;
            cudnnSetTensorNdDescriptor(
                tensor.raw,
                code(ty)?,
                lens.len() as i32,
                lens.as_ptr(),
                strides.as_ptr(),
            )?;
            Ok(tensor)
        }
    }

    /// With one number for each channel.
    fn describe_channels(&self, ty: DataType) -> Result<Owned<cudnnTensorDescriptor_t>> {
        let [mut lens, mut strides] = [(); 2].map(|()| vec![1; self.lens.len()]);
        (lens[1], strides[0]) = (self.lens[1], self.lens[1]);
        Self { lens, strides }.describe(ty.wide())
    }
}

impl Pooling {
    /// With those of `x` and `y`.
    fn describe(&self) -> Result<(Owned<cudnnPoolingDescriptor_t>, [Owned<cudnnTensorDescriptor_t>; 2])> {
        let (window, padding, stride) =
            (integers(&self.window)?, integers(&self.steps.padding)?, integers(&self.steps.stride)?);
        // SAFETY: these make, fill in and destroy a descriptor, and the three lists have that length.
        unsafe {
            let pooling = Owned::new(|new| cudnnCreatePoolingDescriptor(new), cudnnDestroyPoolingDescriptor)?;
            let rank = window.len() as i32;
            cudnnSetPoolingNdDescriptor(
                pooling.raw,
                CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING,
                CUDNN_PROPAGATE_NAN,
                rank,
                window.as_ptr(),
                padding.as_ptr(),
                stride.as_ptr(),
            )?;
            Ok((pooling, [self.x.describe(self.ty)?, self.y.describe(self.ty)?]))
        }
    }
}

/// # Safety
/// `x` and `y` are live, apart, and as `problem` says.
pub unsafe fn pool(stream: &Stream, problem: &Pooling, [x, y]: [DevicePtr; 2]) -> Result<()> {
    let [one, zero] = [Factor::ONE, Factor::ZERO].map(|factor| factor.encode(problem.ty));
    // SAFETY: the caller vouches for the operands.
    with_dnn(stream, |dnn| unsafe {
        let (pooling, [of_x, of_y]) = problem.describe()?;
        cudnnPoolingForward(
            dnn.handle.raw,
            pooling.raw,
            one.as_ptr(),
            of_x.raw,
            x,
            zero.as_ptr(),
            of_y.raw,
            y,
        )
    })
}

/// Writes the gradient `dx`.
///
/// # Safety
/// As for [`pool`]. `dy` is like `y`, and `dx` like `x`.
pub unsafe fn pool_backward(
    stream: &Stream,
    problem: &Pooling,
    [dy, x, y, dx]: [DevicePtr; 4],
) -> Result<()> {
    let [one, zero] = [Factor::ONE, Factor::ZERO].map(|factor| factor.encode(problem.ty));
    // SAFETY: the caller vouches for the operands.
    with_dnn(stream, |dnn| unsafe {
        let (pooling, [of_x, of_y]) = problem.describe()?;
        cudnnPoolingBackward(
            dnn.handle.raw,
            pooling.raw,
            one.as_ptr(),
            of_y.raw,
            y,
            of_y.raw,
            dy,
            of_x.raw,
            x,
            zero.as_ptr(),
            of_x.raw,
            dx,
        )
    })
}

/// Writes `y`, and the `mean` and the unbiased `variance` of each channel of `x`.
///
/// # Safety
/// All are live and apart. `x` and `y` are such a `tensor` of `ty`, and the others have a wide number for each channel.
pub unsafe fn normalise(
    stream: &Stream,
    ty: DataType,
    tensor: &Tensor,
    epsilon: f64,
    [x, scale, bias, y, mean, variance]: [DevicePtr; 6],
) -> Result<()> {
    let ([one, zero], none) = ([Factor::ONE, Factor::ZERO].map(|factor| factor.encode(ty)), DevicePtr(0));
    // SAFETY: the caller vouches for the operands.
    with_dnn(stream, |dnn| unsafe {
        let (all, channels) = (tensor.describe(ty)?, tensor.describe_channels(ty)?);
        // The statistics come as running ones that start from zero and keep nothing.
        [mean, variance]
            .into_iter()
            .try_for_each(|list| stream.fill_zero(list, tensor.lens[1] * ty.wide().bytes()))?;
        cudnnBatchNormalizationForwardTraining(
            dnn.handle.raw,
            CUDNN_BATCHNORM_SPATIAL,
            one.as_ptr(),
            zero.as_ptr(),
            all.raw,
            x,
            all.raw,
            y,
            channels.raw,
            scale,
            bias,
            1.0,
            mean,
            variance,
            epsilon,
            none,
            none,
        )
    })
}

/// Writes the gradients `dx`, `dscale` and `dbias`. An inverse deviation is `1 / √(variance + epsilon)`.
///
/// # Safety
/// As for [`normalise`]. `dy` and `dx` are like `x`.
pub unsafe fn normalise_backward(
    stream: &Stream,
    ty: DataType,
    tensor: &Tensor,
    epsilon: f64,
    [dy, x, scale, mean, inverse_deviation, dx, dscale, dbias]: [DevicePtr; 8],
) -> Result<()> {
    let [one, zero] = [Factor::ONE, Factor::ZERO].map(|factor| factor.encode(ty));
    let (one, zero) = (one.as_ptr(), zero.as_ptr());
    // SAFETY: the caller vouches for the operands.
    with_dnn(stream, |dnn| unsafe {
        let (all, channels) = (tensor.describe(ty)?, tensor.describe_channels(ty)?);
        cudnnBatchNormalizationBackward(
            dnn.handle.raw,
            CUDNN_BATCHNORM_SPATIAL,
            one,
            zero,
            one,
            zero,
            all.raw,
            x,
            all.raw,
            dy,
            all.raw,
            dx,
            channels.raw,
            scale,
            dscale,
            dbias,
            epsilon,
            mean,
            inverse_deviation,
        )
    })
}
