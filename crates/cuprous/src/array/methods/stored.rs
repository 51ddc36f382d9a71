//! The methods of what is in memory: arrays and views.
//!
//! A result borrows `self` for `Array` and `ViewMut`, but the array behind it for `View`. So the macro takes the
//! lifetime of `self`, if the result has it, and that of the result; and then the mode of `example!`.

use crate::array::expr::{exact, stored_edge};
use crate::array::placement::copy_into;
use crate::array::{
    Array, Axes, AxisMap, Expr, Integer, IntoExpr, Operand, Shape, Slices, Storage, View, ViewMut, reshape,
};
use crate::graph::{self, Edge};
use crate::{Atomic, Device, Element, Error, NdMut, NdRef, Result};

impl<'a> Storage<'a, '_> {
    fn view<T>(self, map: &AxisMap) -> View<'a, T> {
        View::new(self.buffer, self.geometry.view(map))
    }

    #[track_caller]
    fn reshaped<T>(self, shape: &[usize]) -> Result<View<'a, T>> {
        let (own, strides) = (&self.geometry.shape, &self.geometry.strides);
        let shape = reshape(own, shape)?;
        match self.geometry.reshaped(&shape) {
            Some(geometry) => Ok(View::new(self.buffer, geometry)),
            None => Err(Error::mismatch(format_args!(
                "a view of shape {own:?} and strides {strides:?} needs a copy to become {shape:?}: use `reshape`"
            ))),
        }
    }
}

macro_rules! stored {
    ([$($own:lifetime)?] $a:lifetime, $examples:ident) => {
        pub(in crate::array) fn edge(&self) -> Result<Edge> {
            stored_edge::<T>(self.parts())
        }

        /// The same elements, as an expression.
        #[doc = example!($examples expr
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// let x = Array::from_slice(&Device::auto()?, 3, &[1, 2, 3])?;
            /// // An expression's views need no `?`.
            /// assert_eq!(x.expr().flip(0).slice(s![..2]).to_vec()?, [3, 2]);
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        pub fn expr<$($own)?>(&$($own)? self) -> Expr<$a, T> {
            Expr::new(self.edge())
        }

        /// The length of each axis.
        #[doc = example!($examples shape
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// let x = Array::<f32>::zeros(&Device::auto()?, [2, 3])?;
            /// assert_eq!(x.shape(), [2, 3]);
            /// assert!(x.slice(s![0, 0])?.shape().is_empty());
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        pub fn shape(&self) -> &[usize] {
            &self.parts().geometry.shape
        }

        /// The number of elements.
        #[doc = example!($examples len
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// let dev = Device::auto()?;
            /// assert_eq!(Array::<f32>::zeros(&dev, [2, 3])?.len(), 6);
            /// assert_eq!(Array::<f32>::zeros(&dev, [])?.len(), 1);
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        pub fn len(&self) -> usize {
            self.parts().geometry.len()
        }

        /// For each axis, the step in memory from one element to the next, counted in elements.
        #[doc = example!($examples strides
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// let x = Array::<f32>::zeros(&Device::auto()?, [4, 6])?;
            /// assert_eq!(x.strides(), [6, 1]);
            /// assert_eq!(x.slice(s![..;-1, ..;2])?.strides(), [-6, 2]);
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        pub fn strides(&self) -> &[isize] {
            &self.parts().geometry.strides
        }

        /// Whether there are no elements.
        #[doc = example!($examples is_empty
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// let dev = Device::auto()?;
            /// assert!(Array::<f32>::zeros(&dev, [3, 0])?.is_empty());
            /// assert!(!Array::<f32>::zeros(&dev, [])?.is_empty());
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        pub fn is_empty(&self) -> bool {
            self.len() == 0
        }

        /// The queue that the array was made on, or last moved to.
        #[doc = example!($examples device
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// let x = Array::from_slice(&Device::auto()?, 2, &[1, 2])?;
            /// let beside = Array::from_slice(&x.device(), 2, &[10, 20])?;
            /// assert_eq!((x + beside).to_vec()?, [11, 22]);
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        pub fn device(&self) -> Device {
            self.parts().buffer.device().clone()
        }

        /// A view of all of it.
        #[doc = example!($examples view
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// let x = Array::from_slice(&Device::auto()?, 3, &[1, 2, 3])?;
            /// assert_eq!(concat([x.view(), x.slice(s![..1])?], 0).to_vec()?, [1, 2, 3, 1]);
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        pub fn view<$($own)?>(&$($own)? self) -> View<$a, T> {
            View::new(self.parts().buffer, self.parts().geometry.clone())
        }

        /// A view of a part: see [`s!`](crate::s!).
        #[doc = example!($examples slice
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// let x = Array::from_slice(&Device::auto()?, [2, 3], &[1, 2, 3, 4, 5, 6])?;
            /// assert_eq!(x.slice(s![-1, 1..100])?.to_vec()?, [5, 6]); // a range is clipped
            /// assert!(x.slice(s![2]).is_err()); // an index is not
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        #[track_caller]
        pub fn slice<$($own)?>(&$($own)? self, slices: impl Slices) -> Result<View<$a, T>> {
            Ok(self.parts().view(&AxisMap::slice(self.shape(), slices.entries())?))
        }

        /// A view with the axes in this order.
        #[doc = example!($examples permute
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// let image = Array::<u8>::zeros(&Device::auto()?, [48, 64, 3])?;
            /// assert_eq!(image.permute([2, 0, 1])?.shape(), [3, 48, 64]);
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        #[track_caller]
        pub fn permute<$($own)?>(&$($own)? self, axes: impl Axes) -> Result<View<$a, T>> {
            Ok(self.parts().view(&AxisMap::permute(self.shape(), &axes)?))
        }

        /// A view that is reversed along `axes`.
        #[doc = example!($examples flip
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// let x = Array::from_slice(&Device::auto()?, [2, 3], &[1, 2, 3, 4, 5, 6])?;
            /// assert_eq!(x.flip(1)?.to_vec()?, [3, 2, 1, 6, 5, 4]);
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        #[track_caller]
        pub fn flip<$($own)?>(&$($own)? self, axes: impl Axes) -> Result<View<$a, T>> {
            Ok(self.parts().view(&AxisMap::flip(self.shape(), &axes)?))
        }

        /// A view that repeats the elements to fill `shape`.
        #[doc = example!($examples broadcast_to
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// let column = Array::from_slice(&Device::auto()?, [2, 1], &[1, 2])?;
            /// assert_eq!(column.broadcast_to([2, 3])?.to_vec()?, [1, 1, 1, 2, 2, 2]);
            /// assert!(column.broadcast_to([3, 2]).is_err());
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        #[track_caller]
        pub fn broadcast_to<$($own)?>(&$($own)? self, shape: impl Shape) -> Result<View<$a, T>> {
            Ok(self.parts().view(&AxisMap::broadcast(self.shape(), shape.lens())?))
        }

        /// A view with new axes of length 1, which have these positions among its own.
        #[doc = example!($examples expand_dims
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// let x = Array::<f32>::zeros(&Device::auto()?, [2, 3])?;
            /// assert_eq!(x.expand_dims([0, 2])?.shape(), [1, 2, 1, 3]);
            /// assert_eq!(x.expand_dims(-1)?.shape(), [2, 3, 1]);
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        #[track_caller]
        pub fn expand_dims<$($own)?>(&$($own)? self, axes: impl Axes) -> Result<View<$a, T>> {
            Ok(self.parts().view(&AxisMap::expand(self.shape(), &axes)?))
        }

        /// A view without `axes`, which have length 1.
        #[doc = example!($examples squeeze
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// let x = Array::<f32>::zeros(&Device::auto()?, [1, 3, 1])?;
            /// assert_eq!(x.squeeze(0)?.shape(), [3, 1]);
            /// assert!(x.squeeze(1).is_err());
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        #[track_caller]
        pub fn squeeze<$($own)?>(&$($own)? self, axes: impl Axes) -> Result<View<$a, T>> {
            Ok(self.parts().view(&AxisMap::squeeze(self.shape(), &axes)?))
        }

        /// A view with the axes `from` at the positions `to`, and the others in their order.
        #[doc = example!($examples moveaxis
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// let x = Array::<f32>::zeros(&Device::auto()?, [2, 3, 4])?;
            /// assert_eq!(x.moveaxis(0, -1)?.shape(), [3, 4, 2]);
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        #[track_caller]
        pub fn moveaxis<$($own)?>(&$($own)? self, from: impl Axes, to: impl Axes) -> Result<View<$a, T>> {
            Ok(self.parts().view(&AxisMap::move_axes(self.shape(), &from, &to)?))
        }

        /// A view of each part along `axis`, without that axis.
        #[doc = example!($examples unstack
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// let x = Array::from_slice(&Device::auto()?, [2, 3], &[1, 2, 3, 4, 5, 6])?;
            /// let columns = x.unstack(1)?;
            /// assert_eq!((columns.len(), columns[2].to_vec()?), (3, vec![3, 6]));
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        #[track_caller]
        pub fn unstack<$($own)?>(&$($own)? self, axis: impl Integer) -> Result<Vec<View<$a, T>>> {
            Ok(AxisMap::parts(self.shape(), axis)?.iter().map(|map| self.parts().view(map)).collect())
        }

        /// A view with the axes in reverse order.
        #[doc = example!($examples t
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// let x = Array::from_slice(&Device::auto()?, [2, 3], &[1, 2, 3, 4, 5, 6])?;
            /// assert_eq!(x.t().shape(), [3, 2]);
            /// assert_eq!(x.t().to_vec()?, [1, 4, 2, 5, 3, 6]);
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        pub fn t<$($own)?>(&$($own)? self) -> View<$a, T> {
            self.parts().view(&AxisMap::transpose(self.shape()))
        }

        /// A view with another shape, or an error if that needs a copy. One length may be [`REST`](crate::REST).
        #[doc = example!($examples reshaped
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// let x = Array::from_slice(&Device::auto()?, [2, 3], &[1, 2, 3, 4, 5, 6])?;
            /// assert_eq!(x.reshaped([REST, 2])?.slice(s![1])?.to_vec()?, [3, 4]);
            /// assert!(x.t().reshaped(6).is_err()); // `reshape` can do this
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        #[track_caller]
        pub fn reshaped<$($own)?>(&$($own)? self, shape: impl Shape) -> Result<View<$a, T>> {
            self.parts().reshaped(shape.lens())
        }

        /// A handle for a field of a kernel's struct argument, or for a closure to capture, if the rank is `N`.
        #[doc = example!($examples nd
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// let dev = Device::auto()?;
            /// let (table, x) = (Array::from_slice(&dev, [2, 2], &[1, 2, 3, 4])?, Array::<usize>::arange(&dev, 0..2)?);
            /// let table = table.nd::<2>()?;
            /// assert_eq!(x.map(closure!(|i: usize| table[[i, 1 - i]])).to_vec()?, [2, 3]);
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        #[track_caller]
        pub fn nd<$($own,)? const N: usize>(&$($own)? self) -> Result<NdRef<$a, T, N>> {
            NdRef::new(self.parts())
        }
    };
}

#[rustfmt::skip] // It would indent the examples further on each run.
macro_rules! writing {
    ($examples:ident) => {
        /// A view of a part that can be written: see [`s!`](crate::s!).
        #[doc = example!($examples slice_mut
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// let mut x = Array::zeros(&Device::auto()?, 5)?;
            /// x.slice_mut(s![..;2])?.assign(7)?;
            /// assert_eq!(x.to_vec()?, [7, 0, 7, 0, 7]);
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        #[track_caller]
        pub fn slice_mut(&mut self, slices: impl Slices) -> Result<ViewMut<'_, T>> {
            self.slice(slices).map(ViewMut::new)
        }

        /// Two views that can both be written: of what comes before `at` along `axis`, and of the rest.
        #[doc = example!($examples split_at_mut
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// let mut x = Array::from_slice(&Device::auto()?, [2, 3], &[1, 2, 0, 3, 4, 0])?;
            /// let (terms, mut totals) = x.split_at_mut(1, 2)?;
            /// totals.assign(terms.sum_axis(keep(1)))?;
            /// assert_eq!(x.to_vec()?, [1, 2, 3, 3, 4, 7]);
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        #[track_caller]
        pub fn split_at_mut(
            &mut self,
            axis: impl Integer,
            at: impl Integer,
        ) -> Result<(ViewMut<'_, T>, ViewMut<'_, T>)> {
            let [first, second] = AxisMap::halves(self.shape(), axis, at)?;
            Ok((ViewMut::new(self.parts().view(&first)), ViewMut::new(self.parts().view(&second))))
        }

        /// As [`nd`](Self::nd), for a kernel that writes.
        #[doc = example!($examples nd_mut
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// #[device]
            /// struct Canvas<'a> {
            ///     pixels: NdMut<'a, u8, 2>,
            /// }
            ///
            /// #[kernel]
            /// fn dot(mut canvas: Canvas, at: [usize; 2]) {
            ///     canvas.pixels[at] = 255;
            /// }
            ///
            /// let mut image = Array::zeros(&Device::auto()?, [2, 2])?;
            /// dot(Grid::new(1, 1), Canvas { pixels: image.nd_mut()? }, [1, 0])?;
            /// assert_eq!(image.to_vec()?, [0, 0, 255, 0]);
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        #[track_caller]
        pub fn nd_mut<const N: usize>(&mut self) -> Result<NdMut<'_, T, N>> {
            NdMut::new(self.parts())
        }

        /// As [`nd`](Self::nd), for a kernel that updates the elements atomically.
        #[doc = example!($examples nd_atomic
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// #[device]
            /// struct Tally<'a> {
            ///     counts: NdRef<'a, Atomic<u32>, 1>,
            /// }
            ///
            /// #[kernel]
            /// fn vote(tally: Tally) {
            ///     tally.counts[[thread::global_x() % 3]].fetch_add(1);
            /// }
            ///
            /// let mut counts = Array::zeros(&Device::auto()?, 3)?;
            /// vote(Grid::new(1, 32), Tally { counts: counts.nd_atomic()? })?;
            /// assert_eq!(counts.to_vec()?, [11, 11, 10]);
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        #[track_caller]
        pub fn nd_atomic<const N: usize>(&mut self) -> Result<NdRef<'_, Atomic<T>, N>> {
            NdRef::new(self.parts())
        }

        /// Overwrites the elements with `value`, which is broadcast to this shape.
        #[doc = example!($examples assign
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// let dev = Device::auto()?;
            /// let (row, mut x) = (Array::from_slice(&dev, 2, &[1, 2])?, Array::zeros(&dev, [2, 2])?);
            /// x.assign(10 * &row)?;
            /// assert_eq!(x.to_vec()?, [10, 20, 10, 20]);
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        #[track_caller]
        pub fn assign<'a>(&mut self, value: impl Operand<'a, T>) -> Result<()> {
            graph::assign(&[(self.parts(), exact(value)?)])
        }

        /// Overwrites the elements with those of `source`, which has the same shape and may be on other hardware. Only a
        /// copy from a GPU to the CPU waits.
        #[doc = example!($examples copy_from
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// let on_host = Array::from_slice(&Device::cpu(), 2, &[1, 2])?;
            /// let mut x = Array::zeros(&Device::auto()?, [2, 2])?;
            /// x.slice_mut(s![1])?.copy_from(&on_host)?;
            /// assert_eq!(x.to_vec()?, [0, 0, 1, 2]);
            /// assert!(x.copy_from(&on_host).is_err()); // it does not broadcast
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        #[track_caller]
        pub fn copy_from<'a>(&mut self, source: impl IntoExpr<'a, Elem = T>) -> Result<()> {
            copy_into::<T>(self.parts(), source.into_expr().edge()?)
        }

        /// Overwrites the elements with what `f` makes of them. It works in place if each element is read
        /// only where it is written, and through a temporary otherwise.
        #[doc = example!($examples update
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// let mut x = Array::from_slice(&Device::auto()?, 3, &[1, 2, 3])?;
            /// x.update(|x| 10 * x)?; // in place
            /// x.update(|x| x.flip(0))?; // through a temporary
            /// assert_eq!(x.to_vec()?, [30, 20, 10]);
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        #[track_caller]
        pub fn update<'a, R: Operand<'a, T>>(&'a mut self, f: impl FnOnce(Expr<'a, T>) -> R) -> Result<()> {
            graph::update(self.parts(), exact(f(Expr::new(self.edge())))?)
        }

        /// As [`update`](Self::update), but `f` sees everything, and only `slices` is written.
        #[doc = example!($examples update_slice
            /// ```
            /// use cuprous::prelude::*;
            ///
            /// let mut u = Array::from_slice(&Device::auto()?, 4, &[1, 2, 4, 8])?;
            /// u.update_slice(s![1..-1], |u| u.slice(s![..-2]) + u.slice(s![2..]))?;
            /// assert_eq!(u.to_vec()?, [1, 5, 10, 8]);
            /// # Ok::<(), cuprous::Error>(())
            /// ```
        )]
        #[track_caller]
        pub fn update_slice<'a, R: Operand<'a, T>>(
            &'a mut self,
            slices: impl Slices,
            f: impl FnOnce(Expr<'a, T>) -> R,
        ) -> Result<()> {
            graph::update(self.slice(slices)?.parts(), exact(f(Expr::new(self.edge())))?)
        }
    };
}

impl<T: Element> Array<T> {
    stored!(['s] 's, shown);
    writing!(shown);
}

impl<'a, T: Element> View<'a, T> {
    stored!([] 'a, linked);
}

impl<T: Element> ViewMut<'_, T> {
    stored!(['s] 's, linked);
    writing!(linked);
}
