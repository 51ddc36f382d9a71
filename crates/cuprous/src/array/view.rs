//! Views, and what they have in common with arrays.

use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::sync::Arc;

use super::{Array, Geometry};
use crate::device::{Buffer, Stretch};

/// Elements in memory, of a type that is known elsewhere.
#[derive(Clone)]
pub struct Strided {
    pub(crate) buffer: Arc<Buffer>,
    pub(crate) geometry: Geometry,
}

/// The same, borrowed. The buffer may outlive the geometry, since a view may be a temporary.
#[derive(Clone, Copy)]
pub struct Storage<'b, 'g> {
    pub(crate) buffer: &'b Arc<Buffer>,
    pub(crate) geometry: &'g Geometry,
}

impl PartialEq for Strided {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.buffer, &other.buffer) && self.geometry == other.geometry
    }
}

impl Eq for Strided {}

impl Hash for Strided {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (Arc::as_ptr(&self.buffer), self.geometry.offset).hash(state);
    }
}

impl Strided {
    /// All of `buffer`, in row-major order.
    pub(crate) fn whole(buffer: Arc<Buffer>, shape: &[usize]) -> Self {
        Self { buffer, geometry: Geometry::contiguous(shape) }
    }

    pub(crate) fn storage(&self) -> Storage<'_, '_> {
        Storage { buffer: &self.buffer, geometry: &self.geometry }
    }
}

impl<'b> Storage<'b, '_> {
    pub(crate) fn shared(self) -> Strided {
        Strided { buffer: self.buffer.clone(), geometry: self.geometry.clone() }
    }

    /// The bytes of its elements, which are contiguous and have the type `T`.
    pub(crate) fn stretch<T>(self) -> Stretch<'b> {
        self.stretch_of(size_of::<T>())
    }

    /// The same, for elements of `size` bytes.
    pub(crate) fn stretch_of(self, size: usize) -> Stretch<'b> {
        Stretch {
            buffer: self.buffer,
            offset: self.geometry.offset * size,
            bytes: self.geometry.len() * size,
        }
    }
}

/// Part of an [`Array`], or all of it in another order, without a copy.
///
/// ```
/// use cuprous::prelude::*;
///
/// let x = Array::from_slice(&Device::auto()?, [2, 3], &[1, 2, 3, 4, 5, 6])?;
/// // A view of a view borrows the array, so the first may be a temporary.
/// let column: View<i32> = x.t().slice(s![-1])?;
/// assert_eq!(column.to_vec()?, [3, 6]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone)]
pub struct View<'a, T> {
    buffer: &'a Arc<Buffer>,
    geometry: Geometry,
    element: PhantomData<&'a T>,
}

/// Part of an [`Array`] that can be written.
///
/// ```
/// use cuprous::prelude::*;
///
/// let mut x = Array::<i32>::ones(&Device::auto()?, [2, 3])?;
/// let mut row: ViewMut<i32> = x.slice_mut(s![1])?;
/// row.update(|row| row + 1)?;
/// row.slice_mut(s![-1])?.assign(9)?;
/// assert_eq!(x.to_vec()?, [1, 1, 1, 2, 2, 9]);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub struct ViewMut<'a, T>(View<'a, T>, PhantomData<&'a mut T>);

impl<'a, T> View<'a, T> {
    pub(crate) fn new(buffer: &'a Arc<Buffer>, geometry: Geometry) -> Self {
        Self { buffer, geometry, element: PhantomData }
    }

    pub(super) fn parts(&self) -> Storage<'a, '_> {
        Storage { buffer: self.buffer, geometry: &self.geometry }
    }
}

impl<'a, T> ViewMut<'a, T> {
    /// The caller has the only access to the elements, and no two positions share one.
    pub(crate) fn new(view: View<'a, T>) -> Self {
        Self(view, PhantomData)
    }

    pub(super) fn parts(&self) -> Storage<'_, '_> {
        self.0.parts()
    }
}

/// With its own element type as `T`, another crate could otherwise make a [`View`] writable.
mod sealed {
    pub trait Stored<T> {}
    pub trait StoredMut {}
}

/// An [`Array`], [`View`] or [`ViewMut`] of `T`: what a launcher takes for a parameter that the kernel reads.
///
/// ```
/// use cuprous::prelude::*;
///
/// #[kernel]
/// fn copy_first(x: &[i32], y: &mut [i32]) {
///     y[0] = x[0];
/// }
///
/// fn first(dev: &Device, x: &impl Stored<i32>) -> cuprous::Result<i32> {
///     let mut y = Array::zeros(dev, 1)?;
///     copy_first(Grid::new(1, 1), x, &mut y)?;
///     y.item()
/// }
///
/// let dev = Device::auto()?;
/// let x = Array::from_slice(&dev, 3, &[4, 5, 6])?;
/// assert_eq!((first(&dev, &x)?, first(&dev, &x.slice(s![2..])?)?), (4, 6));
/// # Ok::<(), cuprous::Error>(())
/// ```
pub trait Stored<T>: sealed::Stored<T> {
    #[doc(hidden)]
    fn storage(&self) -> Storage<'_, '_>;
}

/// An [`Array`] or [`ViewMut`] of `T`: what a launcher takes for a parameter that the kernel writes.
///
/// ```
/// use cuprous::prelude::*;
///
/// fn fill(target: &mut impl StoredMut<i32>, value: i32) -> cuprous::Result<()> {
///     assign(target, value.into_expr())
/// }
///
/// let mut x = Array::zeros(&Device::auto()?, 3)?;
/// fill(&mut x, 1)?;
/// fill(&mut x.slice_mut(s![1..])?, 2)?;
/// assert_eq!(x.to_vec()?, [1, 2, 2]);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub trait StoredMut<T>: Stored<T> + sealed::StoredMut {}

macro_rules! stored {
    ($($t:ty),*) => { $(
        impl<T> sealed::Stored<T> for $t {}
        impl<T> Stored<T> for $t {
            fn storage(&self) -> Storage<'_, '_> {
                self.parts()
            }
        }
    )* };
}

stored!(Array<T>, View<'_, T>, ViewMut<'_, T>);

impl<T> sealed::StoredMut for Array<T> {}
impl<T> sealed::StoredMut for ViewMut<'_, T> {}
impl<T> StoredMut<T> for Array<T> {}
impl<T> StoredMut<T> for ViewMut<'_, T> {}
