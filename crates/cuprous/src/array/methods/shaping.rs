//! The same elements under other axes, or repeated.

use cuprous_macros::for_arrays;

use crate::array::{AxisMap, Lens, checked_len, resolve};
use crate::graph::Edge;
use crate::{Element, Error, Expr, Integer, Result, Shape};

#[for_arrays]
impl<'a, T: Element> Expr<'a, T> {
    /// The same elements in row-major order, under another shape. One length may be [`REST`](crate::REST).
    #[track_caller]
    pub fn reshape(&self, shape: impl Shape) -> Expr<'a, T> {
        Expr::new(Edge::reshape(self.edge(), shape.lens()))
    }

    /// The whole, repeated that many times along each of the last axes. Leading axes are added if need be.
    #[track_caller]
    pub fn tile(&self, times: impl Shape) -> Expr<'a, T> {
        Expr::new(tile(self.edge(), times.lens()))
    }

    /// Each part along `axis`, that many times in a row.
    #[track_caller]
    pub fn repeat(&self, times: usize, axis: impl Integer) -> Expr<'a, T> {
        Expr::new(repeat(self.edge(), times, axis))
    }
}

#[track_caller]
fn tile(input: Result<Edge>, times: &[usize]) -> Result<Edge> {
    let input = input?;
    let added = times.len().saturating_sub(input.shape().len());
    let shape: Lens = std::iter::repeat_n(1, added).chain(input.shape().iter().copied()).collect();
    let mut tiled = Edge::reshape(Ok(input), &shape)?;
    for (axis, &times) in (shape.len() - times.len()..).zip(times) {
        tiled = stretched(tiled, axis, axis, times)?;
    }
    Ok(tiled)
}

#[track_caller]
fn repeat(input: Result<Edge>, times: usize, axis: impl Integer) -> Result<Edge> {
    let input = input?;
    let axis = resolve(&axis, input.shape())?[0];
    stretched(input, axis, axis + 1, times)
}

/// Adds an axis of length `times` at `position`, and merges it with its neighbour `axis`.
#[track_caller]
fn stretched(input: Edge, axis: usize, position: usize, times: usize) -> Result<Edge> {
    if times == 1 {
        return Ok(input);
    }
    let mut shape = Lens::from(input.shape());
    let Some(len) = shape[axis].checked_mul(times) else {
        return Err(Error::mismatch(format_args!("{times} copies of shape {shape:?} are too many to count")));
    };
    let mut map = AxisMap::with_new_axes(&shape, &[position]);
    (map.shape[position], shape[axis]) = (times, len);
    checked_len(&shape)?;
    checked_len(&map.shape)?;
    Edge::reshape(Ok(input.view(map)), &shape)
}
