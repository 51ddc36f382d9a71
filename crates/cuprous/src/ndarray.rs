//! Copies to and from the arrays of the `ndarray` crate.

use cuprous_macros::for_arrays;
use ndarray::{ArrayD, ArrayRef, Dimension};

use crate::{Array, Device, Element, Error, ErrorKind, Expr, Result};

impl<T: Element> Array<T> {
    /// A copy of an array or view of `ndarray`, with any strides. It needs the Cargo feature `ndarray`.
    ///
    /// ```
    /// use cuprous::prelude::*;
    /// use ndarray::{Array1, array};
    ///
    /// let x = Array::from_ndarray(&Device::auto()?, &array![[1, 2], [3, 4]].t())?;
    /// let sums: Array1<i32> = x.sum_axis(1).to_ndarray()?;
    /// assert_eq!(sums, array![4, 6]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn from_ndarray<D: Dimension>(dev: &Device, array: &ArrayRef<T, D>) -> Result<Self> {
        if let Some(elements) = array.as_slice() {
            return Self::from_slice(dev, array.shape(), elements);
        }
        let (len, mut elements) = (array.len(), Vec::new());
        if elements.try_reserve_exact(len).is_err() {
            let message = format!("the host has too little memory to put {len} elements in row-major order");
            return Err(Error::new(ErrorKind::OutOfMemory, message));
        }
        array.iter().for_each(|&element| elements.push(element));
        Self::from_slice(dev, array.shape(), &elements)
    }
}

#[for_arrays]
impl<'a, T: Element> Expr<'a, T> {
    /// Waits for the elements, and copies them to an array of `ndarray`. It is an error if `D` has another number of
    /// axes. It needs the Cargo feature `ndarray`.
    ///
    /// ```
    /// use cuprous::prelude::*;
    /// use ndarray::{Ix1, Ix2, array};
    ///
    /// let x = Array::from_slice(&Device::auto()?, [2, 2], &[1, 2, 3, 4])?;
    /// assert_eq!(x.t().to_ndarray::<Ix2>()?, array![[1, 3], [2, 4]]);
    /// assert!(x.to_ndarray::<Ix1>().is_err());
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn to_ndarray<D: Dimension>(&self) -> Result<ndarray::Array<T, D>> {
        let shape = self.shape()?;
        if let Some(rank) = D::NDIM.filter(|&rank| rank != shape.len()) {
            return Err(Error::mismatch(format_args!("expected {rank} axes, but the shape is {shape:?}")));
        }
        match ArrayD::from_shape_vec(shape, self.to_vec()?).and_then(ArrayD::into_dimensionality) {
            Ok(array) => Ok(array),
            Err(cause) => Err(Error::mismatch(format_args!("ndarray refused shape {shape:?}: {cause}"))),
        }
    }
}
