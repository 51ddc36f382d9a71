//! Expressions that read no array, for functions that are traced and so have no device at hand.

use std::ops::Range;

use crate::array::positions;
use crate::graph::Edge;
use crate::{Element, Error, Expr, Integer, IntoExpr, Number, Result, Shape};

/// Expressions that read no array. They suit a function that is traced, and so has no device at hand.
///
/// ```
/// use cuprous::prelude::*;
///
/// let dev = Device::auto()?;
/// let x = Array::from_slice(&dev, 2, &[5, 6])?;
/// let longer = concat([Expr::zeros(1), x.expr(), Expr::full(2, 9)], 0);
/// assert_eq!((longer + Expr::<i32>::arange(10..15)).to_vec()?, [10, 16, 18, 22, 23]);
/// assert_eq!(Expr::zeros_like(&x).to_vec()?, [0, 0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
///
/// A blank one gives a kernel its place to write, and costs no filling:
///
/// ```
/// use cuprous::{call, prelude::*};
///
/// #[kernel]
/// fn square(x: &[i32], squares: &mut [i32], len: &mut [usize]) {
///     for i in 0..x.len() {
///         squares[i] = x[i] * x[i];
///     }
///     len[0] = x.len();
/// }
///
/// let x = Array::from_slice(&Device::auto()?, 2, &[5, 6])?;
/// let (squares, len) = call((Expr::blank_like(&x), Expr::blank(1)), x.expr(), |(mut squares, mut len), x| {
///     square(Grid::new(1, 1), &x, &mut squares, &mut len)
/// });
/// assert_eq!((squares.to_vec()?, len.item()?), (vec![25, 36], 2));
/// # Ok::<(), cuprous::Error>(())
/// ```
impl<'a, T: Element> Expr<'a, T> {
    /// `value` everywhere. Like a scalar, it takes its device from what it is combined with.
    #[track_caller]
    pub fn full(shape: impl Shape, value: T) -> Self {
        value.into_expr().broadcast_to(shape)
    }

    /// As [`full`](Self::full), with all bits zero.
    #[track_caller]
    pub fn zeros(shape: impl Shape) -> Self {
        Self::new(Edge::number(0.0, T::LAYOUT).broadcast_to(shape.lens()))
    }

    /// Unspecified elements, as the start of a result that a [`call`](crate::call) writes whole.
    #[track_caller]
    pub fn blank(shape: impl Shape) -> Self {
        Self::new(Self::zeros(shape).edge().map(|zeros| zeros.blank()))
    }

    /// Zeros with the shape and the device of `other`.
    pub fn zeros_like(other: impl IntoExpr<'a, Elem = T>) -> Self {
        Self::new(other.into_expr().edge().map(|other| other.zeros_like()))
    }

    /// As [`blank`](Self::blank), with the shape and the device of `other`.
    pub fn blank_like(other: impl IntoExpr<'a, Elem = T>) -> Self {
        Self::new(Self::zeros_like(other).edge().map(|zeros| zeros.blank()))
    }

    /// The whole numbers of `range`, cast to `T`.
    #[track_caller]
    pub fn arange(range: Range<impl Integer>) -> Self
    where
        T: Number,
    {
        let (start, end) = (range.start.wide(), range.end.wide());
        let positions = positions((end - start).clamp(0, usize::MAX as i128) as usize);
        match i64::try_from(end) {
            Ok(_) => (positions + start as i64).cast(),
            Err(_) => (positions.cast::<u64>() + start as u64).cast(),
        }
    }
}

/// The expression, or one that carries the error. A traced function can so use `?` in a helper.
impl<'a, T> From<Result<Expr<'a, T>, Error>> for Expr<'a, T> {
    fn from(result: Result<Self>) -> Self {
        result.unwrap_or_else(|error| Self::new(Err(error)))
    }
}
