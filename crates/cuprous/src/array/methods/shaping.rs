//! The same elements under other axes, or repeated.

use cuprous_macros::for_arrays;
use smallvec::smallvec;

use crate::array::{AxisMap, Lens, Source, checked_len, resolve};
use crate::graph::Edge;
use crate::{Element, Error, Expr, Integer, Result, Shape};

#[for_arrays]
impl<'a, T: Element> Expr<'a, T> {
    /// The same elements in row-major order, under another shape. One length may be [`REST`](crate::REST).
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, [2, 3], &[1, 2, 3, 4, 5, 6])?;
    /// assert_eq!(x.reshape([REST, 2]).slice(s![1]).to_vec()?, [3, 4]);
    /// assert_eq!(x.t().reshape(REST).to_vec()?, [1, 4, 2, 5, 3, 6]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn reshape(&self, shape: impl Shape) -> Expr<'a, T> {
        Expr::new(Edge::reshape(self.edge(), shape.lens()))
    }

    /// Each matrix in the last two axes, transposed: NumPy's `mT`.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let batch = Array::<f32>::zeros(&Device::auto()?, [10, 2, 3])?;
    /// assert_eq!(batch.matrix_transpose().shape()?, [10, 3, 2]);
    /// assert_eq!(batch.t().shape(), [3, 2, 10]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn matrix_transpose(&self) -> Expr<'a, T> {
        self.moveaxis(-2, -1)
    }

    /// The whole, repeated that many times along each of the last axes. Leading axes are added if need be.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 2, &[1, 2])?;
    /// assert_eq!(x.tile(3).to_vec()?, [1, 2, 1, 2, 1, 2]);
    /// assert_eq!(x.tile([5, 3]).shape()?, [5, 6]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn tile(&self, times: impl Shape) -> Expr<'a, T> {
        Expr::new(tile(self.edge(), times.lens()))
    }

    /// Each part along `axis`, that many times in a row.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 2, &[1, 2])?;
    /// assert_eq!(x.repeat(3, 0).to_vec()?, [1, 1, 1, 2, 2, 2]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn repeat(&self, times: usize, axis: impl Integer) -> Expr<'a, T> {
        Expr::new(repeat(self.edge(), times, axis))
    }
}

#[track_caller]
fn tile(input: Result<Edge>, times: &[usize]) -> Result<Edge> {
    let input = input?;
    let rank = times.len().max(input.shape().len());
    let [shape, times] = [input.shape(), times]
        .map(|last| std::iter::repeat_n(1, rank - last.len()).chain(last.iter().copied()).collect::<Lens>());
    copied(Edge::reshape(Ok(input), &shape)?, &times, Copies::OfTheAxis)
}

#[track_caller]
fn repeat(input: Result<Edge>, times: usize, axis: impl Integer) -> Result<Edge> {
    let input = input?;
    let mut each: Lens = smallvec![1; input.shape().len()];
    each[resolve(&axis, input.shape())?[0]] = times;
    copied(input, &each, Copies::OfEachPart)
}

#[derive(Clone, Copy, PartialEq)]
enum Copies {
    OfTheAxis,
    OfEachPart,
}

/// One view puts an axis of `times` beside each of the input's, and one reshape merges the pairs.
#[track_caller]
fn copied(input: Edge, times: &[usize], copies: Copies) -> Result<Edge> {
    if times.iter().all(|&times| times == 1) {
        return Ok(input);
    }
    let (mut map, mut merged, shape) = (AxisMap::default(), Lens::new(), input.shape());
    for (&len, &times) in shape.iter().zip(times) {
        let Some(total) = len.checked_mul(times) else {
            return Err(Error::mismatch(format_args!(
                "{times} copies of shape {shape:?} are too many to count"
            )));
        };
        merged.push(total);
        let (before, after) = if copies == Copies::OfTheAxis { (times, 1) } else { (1, times) };
        map.sources.push(Source::whole(len, map.shape.len() + usize::from(before != 1)));
        // Axes of length 1 would count against the limit on the rank.
        map.shape.extend([before, len, after].into_iter().filter(|&len| len != 1));
    }
    checked_len(&merged)?;
    checked_len(&map.shape)?;
    Edge::reshape(Ok(input.view(map)), &merged)
}
