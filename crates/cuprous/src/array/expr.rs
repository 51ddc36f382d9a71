//! Expressions, and what can become one.

use std::marker::PhantomData;

use half::{bf16, f16};
use num_complex::Complex;

use super::{Array, Axes, AxisMap, Integer, Shape, Slices, Storage, View, ViewMut};
use crate::graph::Edge;
use crate::{Element, Result};

/// A computation on arrays that has not run yet. Evaluating it fuses it into as few kernels as it can.
///
/// Operators broadcast as NumPy's do, and never panic: a mismatch of shapes or devices is carried to
/// [`eval`](Self::eval), and names the line where it arose. An expression borrows its arrays, so they
/// cannot change before it runs. Scalars in it are kernel parameters: a new value never recompiles.
///
/// ```
/// use cuprous::prelude::*;
///
/// let x = Array::from_slice(&Device::auto()?, [2, 2], &[3.0f64, 4.0, -6.0, 8.0])?;
/// let norms = (&x * &x).sum_axis(1).sqrt();
/// assert_eq!(norms.to_vec()?, [5.0, 10.0]);
/// assert_eq!(x.lt(0.0).select(0.0, &x).sum().item()?, 15.0);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[must_use = "an expression does nothing until it is evaluated"]
pub struct Expr<'a, T> {
    /// `Drop` is on the node and not here, so that `x = (&x + 1.0).eval()?` compiles.
    pub(super) edge: Result<Edge>,
    inputs: PhantomData<&'a T>,
}

impl<T> Clone for Expr<'_, T> {
    fn clone(&self) -> Self {
        Self::new(self.edge.clone())
    }
}

impl<T> Expr<'_, T> {
    /// The caller makes sure that `edge` gives elements of `T`.
    pub(crate) fn new(edge: Result<Edge>) -> Self {
        Self { edge, inputs: PhantomData }
    }

    pub(crate) fn edge(&self) -> Result<Edge> {
        self.edge.clone()
    }
}

/// Makes the view with the map that `$map` gives for `$shape`. A closure would lose the caller's line.
macro_rules! viewed {
    ($expr:expr, |$shape:ident| $map:expr) => {
        Expr::new(match &$expr.edge {
            Ok(edge) => {
                let $shape = edge.shape();
                $map.map(|map| edge.view(map))
            }
            Err(error) => Err(error.clone()),
        })
    };
}

/// These rearrange a result as the [views of an array](Array::slice) do, but carry a mismatch where those return it.
///
/// ```
/// use cuprous::prelude::*;
///
/// let e = 10 * Array::from_slice(&Device::auto()?, [2, 3], &[1i32, 2, 3, 4, 5, 6])?;
/// assert_eq!(e.t().to_vec()?, [10, 40, 20, 50, 30, 60]);
/// assert_eq!(e.flip(1).slice(s![0]).to_vec()?, [30, 20, 10]);
///
/// let tall = e.expand_dims(1);
/// assert_eq!(tall.broadcast_to([2, 4, 3]).permute([2, 0, 1]).shape()?, [3, 2, 4]);
/// assert_eq!(tall.moveaxis(0, -1).shape()?, [1, 3, 2]);
/// assert_eq!(tall.squeeze(1).shape()?, [2, 3]);
/// assert!(tall.squeeze(0).shape().is_err());
/// # Ok::<(), cuprous::Error>(())
/// ```
impl<T: Element> Expr<'_, T> {
    /// A clone, so that code reads the same for arrays, views and expressions.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 2, &[1, 2])?;
    /// let twice = &x * 2;
    /// assert_eq!(concat([x.expr(), twice.expr()], 0).to_vec()?, [1, 2, 2, 4]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    pub fn expr(&self) -> Self {
        self.clone()
    }

    /// The shape of the result, or the mismatch that the expression carries.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::<f32>::zeros(&Device::auto()?, [2, 3])?;
    /// assert_eq!(x.sum_axis(0).shape()?, [3]);
    /// assert!((&x + x.t()).shape().is_err());
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    pub fn shape(&self) -> Result<&[usize]> {
        self.edge.as_ref().map(Edge::shape).map_err(Clone::clone)
    }

    /// Part of the result: see [`s!`](crate::s!). Only that part is computed.
    #[track_caller]
    pub fn slice(&self, slices: impl Slices) -> Self {
        viewed!(self, |shape| AxisMap::slice(shape, slices.entries()))
    }

    /// The result with its axes in this order.
    #[track_caller]
    pub fn permute(&self, axes: impl Axes) -> Self {
        viewed!(self, |shape| AxisMap::permute(shape, &axes))
    }

    /// The result reversed along `axes`.
    #[track_caller]
    pub fn flip(&self, axes: impl Axes) -> Self {
        viewed!(self, |shape| AxisMap::flip(shape, &axes))
    }

    /// The result repeated to fill `shape`.
    #[track_caller]
    pub fn broadcast_to(&self, shape: impl Shape) -> Self {
        viewed!(self, |own| AxisMap::broadcast(own, shape.lens()))
    }

    /// The result with new axes of length 1, which have these positions among its own.
    #[track_caller]
    pub fn expand_dims(&self, axes: impl Axes) -> Self {
        viewed!(self, |shape| AxisMap::expand(shape, &axes))
    }

    /// The result without `axes`, which have length 1.
    #[track_caller]
    pub fn squeeze(&self, axes: impl Axes) -> Self {
        viewed!(self, |shape| AxisMap::squeeze(shape, &axes))
    }

    /// The result with the axes `from` at the positions `to`, and the others in their order.
    #[track_caller]
    pub fn moveaxis(&self, from: impl Axes, to: impl Axes) -> Self {
        viewed!(self, |shape| AxisMap::move_axes(shape, &from, &to))
    }

    /// The parts of the result along `axis`, each without that axis.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, [2, 2], &[1, 2, 3, 4])?;
    /// let columns = (&x * &x).unstack(1)?;
    /// assert_eq!((&columns[1] - &columns[0]).to_vec()?, [3, 7]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn unstack(&self, axis: impl Integer) -> Result<Vec<Self>> {
        let edge = self.edge()?;
        Ok(AxisMap::parts(edge.shape(), axis)?.into_iter().map(|map| Self::new(Ok(edge.view(map)))).collect())
    }

    /// The result with its axes in reverse order.
    pub fn t(&self) -> Self {
        viewed!(self, |shape| Ok(AxisMap::transpose(shape)))
    }
}

pub(super) fn stored_edge<T: Element>(storage: Storage) -> Result<Edge> {
    Ok(Edge::read(storage.shared(), T::LAYOUT))
}

mod sealed {
    pub trait IntoExpr {}
    pub trait Operand<T> {}
}

/// What has an element type of its own: a scalar, an array, a view or an expression, or a reference to
/// one of the last three. An owned [`Array`] moves into the expression.
///
/// ```
/// use cuprous::prelude::*;
///
/// fn squared<'a>(x: impl IntoExpr<'a, Elem = f32>) -> Expr<'a, f32> {
///     let x = x.into_expr();
///     &x * &x
/// }
///
/// let x = Array::from_slice(&Device::auto()?, 2, &[1.0, 2.0])?;
/// assert_eq!((squared(&x) + squared(x.flip(0)?) + squared(3.0)).to_vec()?, [14.0, 14.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub trait IntoExpr<'a>: sealed::IntoExpr {
    /// The type of the elements.
    type Elem: Element;

    /// The expression whose result is this.
    fn into_expr(self) -> Expr<'a, Self::Elem>;
}

impl<T: Element> sealed::IntoExpr for T {}

impl<'a, T: Element> IntoExpr<'a> for T {
    type Elem = T;
    fn into_expr(self) -> Expr<'a, T> {
        Expr::new(Ok(Edge::scalar(&self)))
    }
}

macro_rules! into_expr {
    ($([$($lifetime:lifetime),*] $t:ty, $lasts:lifetime, |$own:ident| $edge:expr;)*) => { $(
        impl<$($lifetime,)* T> sealed::IntoExpr for $t {}
        impl<'e, $($lifetime,)* T: Element> IntoExpr<'e> for $t
        where
            $lasts: 'e,
        {
            type Elem = T;
            fn into_expr(self) -> Expr<'e, T> {
                let $own = self;
                Expr::new($edge)
            }
        }
    )* };
}

into_expr! {
    [] Array<T>, 'static, |array| Ok(Edge::read(array.into_elements(), T::LAYOUT));
    ['a] &'a Array<T>, 'a, |array| array.edge();
    ['a] View<'a, T>, 'a, |view| view.edge();
    ['a, 'r] &'r View<'a, T>, 'a, |view| view.edge();
    ['a, 'r] &'a ViewMut<'r, T>, 'a, |view| view.edge();
    ['a] Expr<'a, T>, 'a, |expr| expr.edge;
    ['a, 'r] &'r Expr<'a, T>, 'a, |expr| expr.edge();
}

/// What may stand beside an array of `T`: an [`IntoExpr`] of the same type, an `f32` beside halves, or a
/// real scalar beside complex numbers.
///
/// ```
/// use cuprous::{Operand, f16, prelude::*};
///
/// fn scaled<'a>(x: &'a Array<f16>, by: impl Operand<'a, f16>) -> Expr<'a, f32> {
///     (x * by).cast()
/// }
///
/// let x = Array::<f16>::arange(&Device::auto()?, 2..4)?;
/// assert_eq!(scaled(&x, 0.5).to_vec()?, [1.0, 1.5]);
/// assert_eq!(scaled(&x, &x).to_vec()?, [4.0, 9.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub trait Operand<'a, T>: sealed::Operand<T> {
    /// Gives elements of `T`, or the real scalar as it is.
    #[doc(hidden)]
    fn into_edge(self) -> Result<Edge>;
}

impl<'a, R: IntoExpr<'a>> sealed::Operand<R::Elem> for R {}

impl<'a, R: IntoExpr<'a>> Operand<'a, R::Elem> for R {
    fn into_edge(self) -> Result<Edge> {
        self.into_expr().edge
    }
}

macro_rules! real_operands {
    ($($real:ty => $t:ty, $convert:expr;)*) => { $(
        impl sealed::Operand<$t> for $real {}
        impl Operand<'_, $t> for $real {
            fn into_edge(self) -> Result<Edge> {
                Ok(Edge::scalar(&$convert(self)))
            }
        }
    )* };
}

real_operands! {
    f32 => f16, f16::from_f32;
    f32 => bf16, bf16::from_f32;
    f32 => Complex<f32>, std::convert::identity;
    f64 => Complex<f64>, std::convert::identity;
}

/// The operand, as elements of exactly `T`.
pub(crate) fn exact<'a, T: Element>(operand: impl Operand<'a, T>) -> Result<Edge> {
    operand.into_edge().map(|edge| edge.cast(T::LAYOUT))
}
