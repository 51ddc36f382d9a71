//! Arrays to and from PyTorch, JAX, CuPy, NumPy and others, with no copy, by [DLPack](https://dmlc.github.io/dlpack/latest/).
//!
//! ```
//! use cuprous::dlpack::Tensor;
//! use cuprous::prelude::*;
//!
//! let dev = Device::auto()?;
//! let managed = Tensor::from(Array::<f32>::ones(&dev, [2, 3])?).into_raw()?;
//! // SAFETY: it is valid, and nothing else has it. It would usually come from another library.
//! let mut tensor = unsafe { Tensor::from_raw(&dev, managed) }?;
//! tensor.view_mut::<f32>()?.update(|x| 2.0 * x)?;
//! assert_eq!(tensor.view::<f32>()?.sum().item()?, 12.0);
//! # Ok::<(), cuprous::Error>(())
//! ```

mod export;
mod import;
mod sys;

use std::fmt;

use cuprous_compiler::build::Layout;

use crate::array::{Geometry, Strided};
use crate::{Array, Error, Result, Scalar, View, ViewMut};

/// Scalars with any strides, on their way from another library or to one.
///
/// Dropping one that came from another library waits for its queue.
///
/// ```
/// use cuprous::dlpack::Tensor;
/// use cuprous::prelude::*;
///
/// let dev = Device::auto()?;
/// let managed = Tensor::from(Array::<i64>::ones(&dev, [2, 3])?).into_raw_legacy()?;
/// // SAFETY: it is a valid `DLManagedTensor`, and nothing else has it.
/// let tensor = unsafe { Tensor::from_raw_legacy(&dev, managed) }?;
/// assert_eq!(tensor.shape(), [2, 3]);
/// assert!(tensor.holds::<i64>() && tensor.view::<f64>().is_err());
/// # Ok::<(), cuprous::Error>(())
/// ```
pub struct Tensor {
    elements: Strided,
    element: &'static Layout,
    is_writable: bool,
}

impl<T: Scalar> From<Array<T>> for Tensor {
    fn from(array: Array<T>) -> Self {
        Self { elements: array.into_elements(), element: T::LAYOUT, is_writable: true }
    }
}

impl Tensor {
    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.elements.geometry.shape
    }

    /// Whether its elements have the type `T`.
    pub fn holds<T: Scalar>(&self) -> bool {
        self.element == T::LAYOUT
    }

    /// Its elements, if they have the type `T`.
    #[track_caller]
    pub fn view<T: Scalar>(&self) -> Result<View<'_, T>> {
        if !self.holds::<T>() {
            return Err(Error::mismatch(format_args!(
                "the tensor holds {}, not {}",
                self.element,
                T::LAYOUT
            )));
        }
        Ok(View::new(&self.elements.buffer, self.elements.geometry.clone()))
    }

    /// As [`view`](Self::view), unless it is read-only, or its strides might lead twice to one element.
    #[track_caller]
    pub fn view_mut<T: Scalar>(&mut self) -> Result<ViewMut<'_, T>> {
        if !self.is_writable {
            return Err(Error::mismatch("the tensor is read-only"));
        }
        let geometry @ Geometry { shape, strides, .. } = &self.elements.geometry;
        if may_overlap(geometry) {
            return Err(Error::mismatch(format_args!(
                "with shape {shape:?} and strides {strides:?}, the tensor's elements may overlap"
            )));
        }
        self.view().map(ViewMut::new)
    }
}

/// It cannot if each stride passes over all that the shorter ones reach.
fn may_overlap(Geometry { shape, strides, .. }: &Geometry) -> bool {
    let mut axes: Vec<_> =
        strides.iter().map(|stride| stride.unsigned_abs()).zip(shape).filter(|&(_, &len)| len > 1).collect();
    axes.sort_unstable();
    axes.into_iter()
        .try_fold(0, |reach, (stride, len)| (stride > reach).then(|| reach + stride * (len - 1)))
        .is_none()
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Tensor({:?} of {} on {})", self.shape(), self.element, self.elements.buffer.device())
    }
}
