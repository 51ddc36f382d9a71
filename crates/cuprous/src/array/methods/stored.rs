//! The methods of what is in memory: arrays and views.
//!
//! A result borrows `self` for `Array` and `ViewMut`, but the array behind it for `View`. So the macro takes the
//! lifetime of `self`, if the result has it, and that of the result.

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
    ([$($own:lifetime)?] $a:lifetime) => {
        pub(in crate::array) fn edge(&self) -> Result<Edge> {
            stored_edge::<T>(self.parts())
        }

        /// The same elements, as an expression.
        pub fn expr<$($own)?>(&$($own)? self) -> Expr<$a, T> {
            Expr::new(self.edge())
        }

        /// The length of each axis.
        pub fn shape(&self) -> &[usize] {
            &self.parts().geometry.shape
        }

        /// The number of elements.
        pub fn len(&self) -> usize {
            self.parts().geometry.len()
        }

        /// For each axis, how many elements lie between neighbours in memory.
        pub fn strides(&self) -> &[isize] {
            &self.parts().geometry.strides
        }

        /// Whether there are no elements.
        pub fn is_empty(&self) -> bool {
            self.len() == 0
        }

        /// The queue that the array was made on, or last moved to.
        pub fn device(&self) -> Device {
            self.parts().buffer.device().clone()
        }

        /// A view of all of it.
        pub fn view<$($own)?>(&$($own)? self) -> View<$a, T> {
            View::new(self.parts().buffer, self.parts().geometry.clone())
        }

        /// A view of a part: see [`s!`](crate::s!).
        #[track_caller]
        pub fn slice<$($own)?>(&$($own)? self, slices: impl Slices) -> Result<View<$a, T>> {
            Ok(self.parts().view(&AxisMap::slice(self.shape(), slices.entries())?))
        }

        /// A view with the axes in this order.
        #[track_caller]
        pub fn permute<$($own)?>(&$($own)? self, axes: impl Axes) -> Result<View<$a, T>> {
            Ok(self.parts().view(&AxisMap::permute(self.shape(), &axes)?))
        }

        /// A view that is reversed along `axes`.
        #[track_caller]
        pub fn flip<$($own)?>(&$($own)? self, axes: impl Axes) -> Result<View<$a, T>> {
            Ok(self.parts().view(&AxisMap::flip(self.shape(), &axes)?))
        }

        /// A view that repeats the elements to fill `shape`.
        #[track_caller]
        pub fn broadcast_to<$($own)?>(&$($own)? self, shape: impl Shape) -> Result<View<$a, T>> {
            Ok(self.parts().view(&AxisMap::broadcast(self.shape(), shape.lens())?))
        }

        /// A view with new axes of length 1, which have these positions among its own.
        #[track_caller]
        pub fn expand_dims<$($own)?>(&$($own)? self, axes: impl Axes) -> Result<View<$a, T>> {
            Ok(self.parts().view(&AxisMap::expand(self.shape(), &axes)?))
        }

        /// A view without `axes`, which have length 1.
        #[track_caller]
        pub fn squeeze<$($own)?>(&$($own)? self, axes: impl Axes) -> Result<View<$a, T>> {
            Ok(self.parts().view(&AxisMap::squeeze(self.shape(), &axes)?))
        }

        /// A view with the axes `from` at the positions `to`, and the others in their order.
        #[track_caller]
        pub fn move_axis<$($own)?>(&$($own)? self, from: impl Axes, to: impl Axes) -> Result<View<$a, T>> {
            Ok(self.parts().view(&AxisMap::move_axes(self.shape(), &from, &to)?))
        }

        /// A view of each part along `axis`, without that axis.
        #[track_caller]
        pub fn unstack<$($own)?>(&$($own)? self, axis: impl Integer) -> Result<Vec<View<$a, T>>> {
            Ok(AxisMap::parts(self.shape(), axis)?.iter().map(|map| self.parts().view(map)).collect())
        }

        /// A view with the axes in reverse order.
        pub fn t<$($own)?>(&$($own)? self) -> View<$a, T> {
            self.parts().view(&AxisMap::transpose(self.shape()))
        }

        /// A view with another shape, or an error if that needs a copy. One length may be [`REST`](crate::REST).
        #[track_caller]
        pub fn reshaped<$($own)?>(&$($own)? self, shape: impl Shape) -> Result<View<$a, T>> {
            self.parts().reshaped(shape.lens())
        }

        /// A handle for a field of a kernel's struct argument, if the rank is `N`.
        #[track_caller]
        pub fn nd<$($own,)? const N: usize>(&$($own)? self) -> Result<NdRef<$a, T, N>> {
            NdRef::new(self.parts())
        }
    };
}

macro_rules! writing {
    () => {
        /// A view of a part that can be written: see [`s!`](crate::s!).
        #[track_caller]
        pub fn slice_mut(&mut self, slices: impl Slices) -> Result<ViewMut<'_, T>> {
            self.slice(slices).map(ViewMut::new)
        }

        /// Two views that can both be written: of what comes before `at` along `axis`, and of the rest.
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
        #[track_caller]
        pub fn nd_mut<const N: usize>(&mut self) -> Result<NdMut<'_, T, N>> {
            NdMut::new(self.parts())
        }

        /// As [`nd`](Self::nd), for a kernel that updates the elements atomically.
        #[track_caller]
        pub fn nd_atomic<const N: usize>(&mut self) -> Result<NdRef<'_, Atomic<T>, N>> {
            NdRef::new(self.parts())
        }

        /// Overwrites the elements with `value`, which is broadcast to this shape.
        #[track_caller]
        pub fn assign<'a>(&mut self, value: impl Operand<'a, T>) -> Result<()> {
            graph::assign(&[(self.parts(), exact(value)?)])
        }

        /// Overwrites the elements with those of `source`, which has the same shape and may be on other hardware. Only a
        /// copy from a GPU to the CPU waits.
        #[track_caller]
        pub fn copy_from<'a>(&mut self, source: impl IntoExpr<'a, Elem = T>) -> Result<()> {
            copy_into::<T>(self.parts(), source.into_expr().edge()?)
        }

        /// Overwrites the elements with what `f` makes of them. It works in place if each element is read
        /// only where it is written, and through a temporary otherwise.
        #[track_caller]
        pub fn update<'a, R: Operand<'a, T>>(&'a mut self, f: impl FnOnce(Expr<'a, T>) -> R) -> Result<()> {
            graph::update(self.parts(), exact(f(Expr::new(self.edge())))?)
        }

        /// As [`update`](Self::update), but `f` sees everything, and only `slices` is written.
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
    stored!(['s] 's);
    writing!();
}

impl<'a, T: Element> View<'a, T> {
    stored!([] 'a);
}

impl<T: Element> ViewMut<'_, T> {
    stored!(['s] 's);
    writing!();
}
