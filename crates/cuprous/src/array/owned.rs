//! Making arrays.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::geometry::checked_len;
use super::{Expr, Geometry, Integer, IntoExpr, Shape, Storage, Strided};
use crate::device::Buffer;
use crate::profile::Place;
use crate::{Device, Element, Error, Number, Result, Scalar};

/// Elements of type `T` in a device's memory, in row-major order, with a shape of up to 32 axes.
///
/// It is not `Clone`, since allocation can fail: `x.eval()?` makes a copy.
///
/// ```
/// use cuprous::prelude::*;
///
/// let dev = Device::auto()?;
/// let x = Array::from_slice(&dev, [2, 3], &[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// let mut y = (2.0 * &x - 1.0).eval()?;
/// y.slice_mut(s![.., 0])?.assign(0.0)?;
/// y.update(|y| y + x.sum_axis(0))?;
/// assert_eq!(y.to_vec()?, [5.0, 10.0, 14.0, 5.0, 16.0, 20.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub struct Array<T>(Owner, PhantomData<T>);

/// An expression holds on to a buffer after its borrow has ended, so the count of holders cannot tell who may use it.
struct Owner(Strided);

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.buffer.is_abandoned.store(true, Ordering::Release);
    }
}

impl<T> Array<T> {
    /// The caller hands over the only access to a whole, contiguous buffer of `T`.
    pub(crate) fn new(elements: Strided) -> Self {
        Self(Owner(elements), PhantomData)
    }

    pub(super) fn parts(&self) -> Storage<'_, '_> {
        self.0.0.storage()
    }

    /// The caller leaves it as [`new`](Self::new) would.
    pub(crate) fn elements_mut(&mut self) -> &mut Strided {
        &mut self.0.0
    }

    /// For whatever takes the array over, and may go on using its elements.
    pub(crate) fn into_elements(self) -> Strided {
        // SAFETY: the owner is not dropped, so its field is moved out once.
        unsafe { std::ptr::read(&ManuallyDrop::new(self.0).0) }
    }
}

/// Each takes the device, and then the shape.
///
/// ```
/// use cuprous::prelude::*;
///
/// let dev = Device::auto()?;
/// assert_eq!(Array::<[f32; 2]>::zeros(&dev, 1)?.to_vec()?, [[0.0, 0.0]]);
/// assert_eq!(Array::<bool>::ones(&dev, 2)?.to_vec()?, [true, true]);
/// assert_eq!(Array::full(&dev, [2, 2], 7)?.to_vec()?, [7; 4]);
/// # Ok::<(), cuprous::Error>(())
/// ```
impl<T: Element> Array<T> {
    /// A copy of `data`, which is in row-major order.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// let x = Array::from_slice(&dev, [2, 3], &[1, 2, 3, 4, 5, 6])?;
    /// assert_eq!(x.slice(s![1])?.to_vec()?, [4, 5, 6]);
    /// assert!(Array::from_slice(&dev, [2, 3], &[1, 2, 3]).is_err());
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn from_slice(dev: &Device, shape: impl Shape, data: &[T]) -> Result<Self> {
        let (shape, given) = (shape.lens(), data.len());
        let len = checked_len(shape)?;
        if len != given {
            return Err(Error::mismatch(format_args!(
                "shape {shape:?} has {len} elements, but the slice has {given}"
            )));
        }
        let _place = Place::enter();
        Ok(Self::holding(Buffer::upload(dev, T::LAYOUT, data)?, shape))
    }

    /// An array whose bits are all zero.
    #[track_caller]
    pub fn zeros(dev: &Device, shape: impl Shape) -> Result<Self> {
        let _place = Place::enter();
        Ok(Self::holding(Buffer::zeroed(dev, T::LAYOUT, checked_len(shape.lens())?)?, shape.lens()))
    }

    /// An array of ones, or of `true`.
    #[track_caller]
    pub fn ones(dev: &Device, shape: impl Shape) -> Result<Self>
    where
        T: Scalar,
    {
        true.into_expr().cast().broadcast_to(shape).eval_on(dev)
    }

    /// An array with `value` everywhere.
    #[track_caller]
    pub fn full(dev: &Device, shape: impl Shape, value: T) -> Result<Self> {
        Expr::full(shape, value).eval_on(dev)
    }

    /// The whole numbers of `range`, cast to `T`.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// assert_eq!(Array::<f32>::arange(&Device::auto()?, -1..2)?.to_vec()?, [-1.0, 0.0, 1.0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn arange(dev: &Device, range: Range<impl Integer>) -> Result<Self>
    where
        T: Number,
    {
        Expr::arange(range).eval_on(dev)
    }

    /// An array for a kernel to write whole, before anyone else sees it.
    #[track_caller]
    pub(crate) fn unwritten(dev: &Device, shape: &[usize]) -> Result<Self> {
        Ok(Self::holding(Buffer::new(dev, T::LAYOUT, checked_len(shape)?)?, shape))
    }

    pub(crate) fn holding(buffer: Arc<Buffer>, shape: &[usize]) -> Self {
        Self::new(Strided { buffer, geometry: Geometry::contiguous(shape) })
    }
}
