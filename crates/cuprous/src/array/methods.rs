//! The methods of arrays, views and expressions, each written once.
//!
//! A result borrows `self` for `Array` and `ViewMut`, but the array behind it for `View` and `Expr`, which
//! may therefore be temporaries. So each macro takes the lifetime of `self`, if the result has it, and
//! that of the result.

use cuprous_compiler::ir::{Binary, Compare, Unary};

use super::expr::{evaluated, exact, stored_edge, to_vec};
use super::{
    Array, Axes, AxisMap, Expr, IntoExpr, Operand, Shape, Slices, Storage, View, ViewMut, dims, reshape,
};
use crate::graph::{self, Edge, Elementwise, Reducer};
use crate::maths::{Function, with_methods, with_special_functions};
use crate::{Atomic, Device, Element, Error, Float, NdMut, NdRef, Number, Ordered, Result, Scalar};

/// Methods of one operand: `name where bounds => operation`.
macro_rules! maps {
    ($own:tt $a:lifetime; $($(#[$doc:meta])* $name:ident: [$($bounds:tt)*] $op:expr;)*) => {
        $(maps!(@one $own $a; $(#[$doc])* $name: [$($bounds)*] $op);)*
    };
    (@one [$($own:lifetime)?] $a:lifetime; $(#[$doc:meta])* $name:ident: [$($bounds:tt)*] $op:expr) => {
        $(#[$doc])*
        pub fn $name<$($own)?>(&$($own)? self) -> Expr<$a, T> where T: $($bounds)* {
            Expr::new(self.edge().map(|edge| edge.map($op)))
        }
    };
}

/// Methods of two operands. `$edge` gives the result from their edges.
macro_rules! pairs {
    ($own:tt $a:lifetime; $($(#[$doc:meta])* $name:ident: $bound:ident -> $out:ty, |$x:ident, $y:ident| $edge:expr;)*) => {
        $(pairs!(@one $own $a; $(#[$doc])* $name: $bound -> $out, |$x, $y| $edge);)*
    };
    (@one [$($own:lifetime)?] $a:lifetime; $(#[$doc:meta])* $name:ident: $bound:ident -> $out:ty, |$x:ident, $y:ident| $edge:expr) => {
        $(#[$doc])*
        #[track_caller]
        pub fn $name<$($own)?>(&$($own)? self, other: impl Operand<$a, T>) -> Expr<$a, $out> where T: $bound {
            let ($x, $y) = (self.edge(), exact(other));
            Expr::new($edge)
        }
    };
}

/// Methods for the rows of a table of maths functions.
macro_rules! functions {
    ($own:tt $a:lifetime; $($(#[$doc:meta])* $name:ident($($other:ident)?) $function:ident;)*) => {
        $(functions!(@one $own $a; $(#[$doc])* $name($($other)?) $function);)*
    };
    (@one [$($own:lifetime)?] $a:lifetime; $(#[$doc:meta])* $name:ident($($other:ident)?) $function:ident) => {
        $(#[$doc])*
        #[track_caller]
        pub fn $name<$($own)?>(&$($own)? self $(, $other: impl Operand<$a, T>)?) -> Expr<$a, T> where T: Float {
            Expr::new(Edge::function(Function::$function, [self.edge() $(, exact($other))?]))
        }
    };
}

/// A reduction of everything, and one along some axes.
macro_rules! reductions {
    ($own:tt $a:lifetime; $($doc:literal $all:ident $along:ident: $($bound:ident)? -> $out:ty, $reducer:ident;)*) => {
        $(reductions!(@one $own $a; $doc $all $along: $($bound)? -> $out, $reducer);)*
    };
    (@one [$($own:lifetime)?] $a:lifetime; $doc:literal $all:ident $along:ident: $($bound:ident)? -> $out:ty, $reducer:ident) => {
        #[doc = $doc]
        #[track_caller]
        pub fn $all<$($own)?>(&$($own)? self) -> Expr<$a, $out> $(where T: $bound)? {
            Expr::new(Edge::reduce(Reducer::$reducer, self.edge(), None))
        }

        #[doc = concat!("As [`", stringify!($all), "`](Self::", stringify!($all), "), along `axes` only.")]
        #[track_caller]
        pub fn $along<$($own)?>(&$($own)? self, axes: impl Axes) -> Expr<$a, $out> $(where T: $bound)? {
            Expr::new(Edge::reduce(Reducer::$reducer, self.edge(), Some(&axes)))
        }
    };
}

macro_rules! reading {
    ([$($own:lifetime)?] $a:lifetime) => {
        maps! { [$($own)?] $a;
            /// The magnitude. The lowest signed integer stays as it is.
            abs: [Number + Ordered] Elementwise::Unary(Unary::Abs);
            /// The square root.
            sqrt: [Float] Elementwise::Unary(Unary::Sqrt);
        }

        with_methods!(functions! { [$($own)?] $a; });
        with_special_functions!(functions! { [$($own)?] $a; });

        pairs! { [$($own)?] $a;
            /// The lesser of each pair, or NaN if either is.
            minimum: Ordered -> T, |x, y| Edge::binary(Binary::Minimum, x, y);
            /// The greater of each pair, or NaN if either is.
            maximum: Ordered -> T, |x, y| Edge::binary(Binary::Maximum, x, y);
            /// `==`, for each pair.
            eq: Scalar -> bool, |x, y| Edge::compare(Elementwise::Compare(Compare::Eq), x, y);
            /// `!=`, for each pair.
            ne: Scalar -> bool, |x, y| Edge::compare(Elementwise::Compare(Compare::Ne), x, y);
            /// `<`, for each pair.
            lt: Ordered -> bool, |x, y| Edge::compare(Elementwise::Compare(Compare::Lt), x, y);
            /// `<=`, for each pair.
            le: Ordered -> bool, |x, y| Edge::compare(Elementwise::Compare(Compare::Le), x, y);
            /// `>`, for each pair.
            gt: Ordered -> bool, |x, y| Edge::compare(Elementwise::Mirrored(Compare::Lt), x, y);
            /// `>=`, for each pair.
            ge: Ordered -> bool, |x, y| Edge::compare(Elementwise::Mirrored(Compare::Le), x, y);
        }

        reductions! { [$($own)?] $a;
            "The sum. Integers keep their type and wrap, so cast first if need be. Halves add in `f32`."
            sum sum_axis: Number -> T, Sum;
            "The product. Integers keep their type and wrap."
            product product_axis: Number -> T, Product;
            "The mean. That of no elements is NaN."
            mean mean_axis: Float -> T, Mean;
            "The least element, or NaN if there is one. With no elements it is an error."
            min min_axis: Ordered -> T, Min;
            "The greatest element, or NaN if there is one. With no elements it is an error."
            max max_axis: Ordered -> T, Max;
            "The row-major position of the first NaN, or else of the first least element."
            argmin argmin_axis: Ordered -> i64, ArgMin;
            "The row-major position of the first NaN, or else of the first greatest element."
            argmax argmax_axis: Ordered -> i64, ArgMax;
        }

        /// The same elements, as an expression.
        pub fn expr<$($own)?>(&$($own)? self) -> Expr<$a, T> {
            Expr::new(self.edge())
        }

        /// Each element to the power `n`.
        #[track_caller]
        pub fn powi<$($own)?>(&$($own)? self, n: i32) -> Expr<$a, T> where T: Float {
            Expr::new(Edge::powi(self.edge(), n))
        }

        /// The sines and the cosines.
        #[track_caller]
        pub fn sin_cos<$($own)?>(&$($own)? self) -> (Expr<$a, T>, Expr<$a, T>) where T: Float {
            (self.sin(), self.cos())
        }

        /// Each element `as U`. A number is `true` unless it is zero, and a complex number casts to a
        /// real one by its real part.
        pub fn cast<$($own,)? U: Scalar>(&$($own)? self) -> Expr<$a, U> where T: Scalar {
            Expr::new(self.edge().map(|edge| edge.cast(U::LAYOUT)))
        }

        /// The same elements in row-major order, under another shape. One length may be [`REST`](crate::REST).
        #[track_caller]
        pub fn reshape<$($own)?>(&$($own)? self, shape: impl Shape) -> Expr<$a, T> {
            Expr::new(Edge::reshape(self.edge(), shape.lens()))
        }

        /// The shape, at a known rank: `let [rows, columns] = x.dims()?`.
        #[track_caller]
        pub fn dims<const N: usize>(&self) -> Result<[usize; N]> {
            dims(self.edge()?.shape())
        }

        /// Computes the elements into a new array, on the queue of the first array involved. It does not wait.
        #[track_caller]
        pub fn eval(&self) -> Result<Array<T>> {
            evaluated(self.edge(), None)
        }

        /// As [`eval`](Self::eval), on `queue`.
        #[track_caller]
        pub fn eval_on(&self, queue: &Device) -> Result<Array<T>> {
            evaluated(self.edge(), Some(queue))
        }

        /// Waits for the elements, and copies them to the host in row-major order.
        #[track_caller]
        pub fn to_vec(&self) -> Result<Vec<T>> {
            to_vec(self.edge())
        }

        /// Waits for the only element, and copies it to the host.
        #[track_caller]
        pub fn item(&self) -> Result<T> {
            item(self.edge()?)
        }
    };
}

#[track_caller]
fn item<T: Element>(edge: Edge) -> Result<T> {
    if edge.shape().iter().any(|&len| len != 1) {
        return Err(Error::mismatch(format_args!(
            "`item` needs exactly one element, but the shape is {:?}",
            edge.shape()
        )));
    }
    Ok(to_vec(Ok(edge))?[0])
}

macro_rules! masking {
    ([$($own:lifetime)?] $a:lifetime) => {
        reductions! { [$($own)?] $a;
            "Whether every element is true." all all_axis: -> bool, All;
            "Whether some element is true." any any_axis: -> bool, Any;
        }

        /// `yes` where this is true, and `no` elsewhere. Both are computed everywhere.
        #[track_caller]
        pub fn select<$($own,)? Y: IntoExpr<$a>>(&$($own)? self, yes: Y, no: impl Operand<$a, Y::Elem>) -> Expr<$a, Y::Elem> {
            Expr::new(Edge::select(self.edge(), yes.into_expr().edge, exact(no)))
        }
    };
}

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
        reading!([$($own)?] $a);

        pub(super) fn edge(&self) -> Result<Edge> {
            stored_edge::<T>(self.parts())
        }

        /// The length of each axis.
        pub fn shape(&self) -> &[usize] {
            &self.parts().geometry.shape
        }

        /// The number of elements.
        pub fn len(&self) -> usize {
            self.parts().geometry.len()
        }

        /// Whether there are no elements.
        pub fn is_empty(&self) -> bool {
            self.len() == 0
        }

        /// The queue that the array was made on.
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
            graph::assign(self.parts(), &exact(value)?)
        }

        /// Overwrites the elements with what `f` makes of them. It works in place if each element is read
        /// only where it is written, and through a temporary otherwise.
        #[track_caller]
        pub fn update<'a, R: Operand<'a, T>>(&'a mut self, f: impl FnOnce(Expr<'a, T>) -> R) -> Result<()> {
            graph::assign(self.parts(), &exact(f(Expr::new(self.edge())))?)
        }

        /// As [`update`](Self::update), but `f` sees everything, and only `slices` is written.
        #[track_caller]
        pub fn update_slice<'a, R: Operand<'a, T>>(
            &'a mut self,
            slices: impl Slices,
            f: impl FnOnce(Expr<'a, T>) -> R,
        ) -> Result<()> {
            graph::assign(self.slice(slices)?.parts(), &exact(f(Expr::new(self.edge())))?)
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

impl<'a, T: Element> Expr<'a, T> {
    reading!([] 'a);
}

impl Array<bool> {
    masking!(['s] 's);
}

impl<'a> View<'a, bool> {
    masking!([] 'a);
}

impl ViewMut<'_, bool> {
    masking!(['s] 's);
}

impl<'a> Expr<'a, bool> {
    masking!([] 'a);
}
