//! Views of any strides, inside kernels.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cuprous_compiler::trace::{Datum, Tracer};
use cuprous_macros::library;

use super::arguments::{Argument, Arguments};
use super::outside_kernel;
use crate::array::{Geometry, Storage, dims};
use crate::device::{Buffer, Mode};
use crate::{Atomic, Element, Ordered, Result};

/// The parts of a view, with its rank in the type so that it is `Copy`.
#[derive(Clone, Copy)]
struct Parts<'a, const N: usize> {
    buffer: &'a Arc<Buffer>,
    offset: usize,
    shape: [usize; N],
    strides: [isize; N],
}

impl<'a, const N: usize> Parts<'a, N> {
    #[track_caller]
    fn of(storage: Storage<'a, '_>) -> Result<Self> {
        let Geometry { offset, strides, .. } = storage.geometry;
        let shape = dims(&storage.geometry.shape)?;
        Ok(Self {
            buffer: storage.buffer,
            offset: *offset,
            shape,
            strides: std::array::from_fn(|axis| strides[axis]),
        })
    }

    fn describe<T: Element>(&self, to: &mut Arguments<'a>, mode: Mode) {
        to.push_strided(self.buffer, T::LAYOUT, mode, self.offset, &self.shape, &self.strides);
    }
}

/// A view of rank `N` that a kernel reads as `u[[i, j]]`, with every index checked.
///
/// For such a parameter the host passes `&array` or `&view`. For a field of a `#[device]` struct, it
/// calls [`nd`](crate::Array::nd). Indexing panics outside a kernel.
///
/// ```
/// use cuprous::prelude::*;
///
/// #[kernel]
/// fn ends(u: NdRef<i32, 2>, out: &mut [[i32; 2]]) {
///     let ([rows, columns], i) = (u.shape(), thread::global_x());
///     if i < rows {
///         let last = u[[i, columns - 1]];
///         // SAFETY: that check has passed, so the row has a first element.
///         out[i] = [unsafe { *u.get_unchecked([i, 0]) }, last];
///     }
/// }
///
/// let dev = Device::auto()?;
/// let (u, mut out) = (Array::from_slice(&dev, [3, 2], &[1, 2, 3, 4, 5, 6])?, Array::zeros(&dev, 2)?);
/// ends(Grid::cover(2), &u.t(), &mut out)?;
/// assert_eq!(out.to_vec()?, [[1, 5], [2, 6]]);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub struct NdRef<'a, T, const N: usize>(Parts<'a, N>, PhantomData<&'a T>);

/// As [`NdRef`], but the kernel can write it too. The host passes `&mut array`, or calls
/// [`nd_mut`](crate::Array::nd_mut).
///
/// ```
/// use cuprous::prelude::*;
///
/// /// Moves the first element of each row to the diagonal.
/// #[kernel]
/// fn to_diagonal(mut u: NdMut<i32, 2>) {
///     let ([rows, columns], i) = (u.shape(), thread::global_x());
///     if 0 < i && i < rows.min(columns) {
///         // SAFETY: `i` is below both lengths.
///         unsafe { *u.get_unchecked_mut([i, i]) = *u.get_unchecked([i, 0]) };
///         u[[i, 0]] = 0;
///     }
/// }
///
/// let mut u = Array::from_slice(&Device::auto()?, [2, 3], &[1, 2, 3, 4, 5, 6])?;
/// to_diagonal(Grid::cover(2), &mut u.slice_mut(s![.., 1..])?)?;
/// assert_eq!(u.to_vec()?, [1, 2, 3, 4, 0, 5]);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub struct NdMut<'a, T, const N: usize>(Parts<'a, N>, PhantomData<&'a mut T>);

impl<T, const N: usize> Copy for NdRef<'_, T, N> {}

impl<T, const N: usize> Clone for NdRef<'_, T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

macro_rules! strided {
    ($($name:ident)*) => { $(
        impl<'a, T, const N: usize> $name<'a, T, N> {
            #[track_caller]
            pub(crate) fn new(storage: Storage<'a, '_>) -> Result<Self> {
                Ok(Self(Parts::of(storage)?, PhantomData))
            }
        }

        #[library]
        impl<T, const N: usize> $name<'_, T, N> {
            /// The length of each axis.
            #[intrinsic(shape)]
            pub fn shape(&self) -> [usize; N] {
                self.0.shape
            }

            /// The element at `index`, with no check. It panics outside a kernel.
            ///
            /// # Safety
            /// Each coordinate is below the length of its axis.
            #[intrinsic(unchecked)]
            #[expect(unused_variables)]
            pub unsafe fn get_unchecked(&self, index: [usize; N]) -> &T {
                outside_kernel()
            }
        }

        impl<T, const N: usize> fmt::Debug for $name<'_, T, N> {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write!(f, "{}({:?} on {})", stringify!($name), self.0.shape, self.0.buffer.device())
            }
        }

        impl<T, const N: usize> Index<[usize; N]> for $name<'_, T, N> {
            type Output = T;
            fn index(&self, _: [usize; N]) -> &T {
                outside_kernel()
            }
        }
    )* };
}

strided!(NdRef NdMut);

impl<T, const N: usize> IndexMut<[usize; N]> for NdMut<'_, T, N> {
    fn index_mut(&mut self, _: [usize; N]) -> &mut T {
        outside_kernel()
    }
}

#[library]
impl<T, const N: usize> NdMut<'_, T, N> {
    /// The same elements, for a function that only reads them.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// #[device]
    /// fn ends(x: NdRef<i32, 2>, row: usize) -> i32 {
    ///     x[[row, 0]] + x[[row, 2]]
    /// }
    ///
    /// #[kernel]
    /// fn fill_middles(mut x: NdMut<i32, 2>) {
    ///     let row = thread::global_x();
    ///     x[[row, 1]] = ends(x.view(), row);
    /// }
    ///
    /// let mut x = Array::from_slice(&Device::auto()?, [2, 3], &[1, 0, 2, 3, 0, 4])?;
    /// fill_middles(Grid::new(1, 2), &mut x)?;
    /// assert_eq!(x.to_vec()?, [1, 3, 2, 3, 7, 4]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[intrinsic(|t, args| t.load(&args[0].referent()?))]
    pub fn view(&self) -> NdRef<'_, T, N> {
        NdRef(self.0, PhantomData)
    }

    /// As [`get_unchecked`](Self::get_unchecked), for writing.
    ///
    /// # Safety
    /// Each coordinate is below the length of its axis.
    #[intrinsic(unchecked)]
    #[expect(unused_variables)]
    pub unsafe fn get_unchecked_mut(&mut self, index: [usize; N]) -> &mut T {
        outside_kernel()
    }
}

fn unchecked(t: &mut Tracer, args: &[Datum]) -> Option<Datum> {
    let Datum::Array(coordinates) = &args[1] else { return None };
    t.b.note_unchecked_access();
    t.strided_item(&args[0].referent()?, coordinates, false).map(Datum::from)
}

fn shape(t: &mut Tracer, args: &[Datum]) -> Option<Datum> {
    t.field(&args[0].referent()?, "shape").and_then(|shape| t.load(&shape))
}

impl<T: Element, const N: usize> Argument for NdRef<'_, T, N> {
    fn describe<'host>(&'host self, to: &mut Arguments<'host>) {
        self.0.describe::<T>(to, Mode::Read);
    }
}

impl<T: Ordered, const N: usize> Argument for NdRef<'_, Atomic<T>, N> {
    fn describe<'host>(&'host self, to: &mut Arguments<'host>) {
        self.0.describe::<T>(to, Mode::Write);
    }
}

impl<T: Element, const N: usize> Argument for NdMut<'_, T, N> {
    fn describe<'host>(&'host self, to: &mut Arguments<'host>) {
        self.0.describe::<T>(to, Mode::Write);
    }
}
