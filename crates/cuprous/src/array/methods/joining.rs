//! Putting arrays end to end.

use cuprous_macros::for_arrays;

use crate::array::{AxisMap, Lens, checked_len, resolve};
use crate::graph::Edge;
use crate::{Element, Error, Expr, Integer, IntoExpr, Result, Scalar};

/// The `parts`, end to end along `axis`. Their other axes have the same lengths.
///
/// The parts have one Rust type: `.expr()` makes an expression of any.
///
/// ```
/// use cuprous::prelude::*;
///
/// let x = Array::from_slice(&Device::auto()?, 2, &[1, 2])?;
/// assert_eq!(concat([&x, &x], 0).to_vec()?, [1, 2, 1, 2]);
/// assert_eq!(concat([x.expr(), 10 * &x], 0).sum().item()?, 33);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn concat<'a, P: IntoExpr<'a>>(
    parts: impl IntoIterator<Item = P>,
    axis: impl Integer,
) -> Expr<'a, P::Elem> {
    Expr::new(Edge::concat(parts.into_iter().map(|part| part.into_expr().edge).collect(), axis))
}

/// The `parts`, which have one shape, side by side along a new `axis`.
///
/// ```
/// use cuprous::prelude::*;
///
/// let dev = Device::auto()?;
/// let (x, y) = (Array::from_slice(&dev, 3, &[1, 2, 3])?, Array::from_slice(&dev, 3, &[7, 8, 9])?);
/// assert_eq!(stack([&x, &y], 0).shape()?, [2, 3]);
/// assert_eq!(stack([&x, &y], -1).to_vec()?, [1, 7, 2, 8, 3, 9]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn stack<'a, P: IntoExpr<'a>>(
    parts: impl IntoIterator<Item = P>,
    axis: impl Integer,
) -> Expr<'a, P::Elem> {
    Expr::new(stacked(parts.into_iter().map(|part| part.into_expr().edge).collect(), axis))
}

#[track_caller]
fn stacked(parts: Result<Vec<Edge>>, axis: impl Integer) -> Result<Edge> {
    let mut parts = parts?;
    // Later, a message would show the shapes with the new axis.
    if let Some([first, second]) = parts.windows(2).find(|pair| pair[0].shape() != pair[1].shape()) {
        let (first, second) = (first.shape(), second.shape());
        return Err(Error::mismatch(format_args!(
            "cannot stack shapes {first:?} and {second:?}, which differ"
        )));
    }
    for part in &mut parts {
        *part = part.view(AxisMap::expand(part.shape(), &axis)?);
    }
    Edge::concat(Ok(parts), axis)
}

/// What [`pad`](Expr::pad) puts beside the elements `1 2 3`.
///
/// ```
/// use cuprous::{Pad, prelude::*};
///
/// let x = Array::from_slice(&Device::auto()?, 3, &[1, 2, 3])?;
/// assert_eq!(x.pad(&[(2, 2)], Pad::Edge).to_vec()?, [1, 1, 1, 2, 3, 3, 3]);
/// assert_eq!(x.pad(&[(2, 2)], Pad::Symmetric).to_vec()?, [2, 1, 1, 2, 3, 3, 2]);
/// assert_eq!(x.pad(&[(2, 2)], Pad::Wrap).to_vec()?, [2, 3, 1, 2, 3, 1, 2]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Pad<T> {
    /// `v v | 1 2 3 | v v`
    Constant(T),
    /// `1 1 | 1 2 3 | 3 3`
    Edge,
    /// `3 2 | 1 2 3 | 2 1`
    Reflect,
    /// `2 1 | 1 2 3 | 3 2`
    Symmetric,
    /// `2 3 | 1 2 3 | 1 2`
    Wrap,
}

#[for_arrays]
impl<'a, T: Element> Expr<'a, T> {
    /// The elements moved `shift` places along `axis`. Those that pass the end come back at the start.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, [2, 3], &[1, 2, 3, 4, 5, 6])?;
    /// assert_eq!(x.roll(1, 1).to_vec()?, [3, 1, 2, 6, 4, 5]);
    /// assert_eq!(x.roll(-1, 1).roll(1, 0).to_vec()?, [5, 6, 4, 2, 3, 1]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn roll(&self, shift: impl Integer, axis: impl Integer) -> Expr<'a, T> {
        Expr::new(roll(self.edge(), shift.wide(), axis))
    }

    /// Adds that many elements before and after, along each axis.
    ///
    /// ```
    /// use cuprous::{Pad, prelude::*};
    ///
    /// let x = Array::from_slice(&Device::auto()?, 3, &[1, 2, 3])?;
    /// assert_eq!(x.pad(&[(1, 2)], Pad::Constant(0)).to_vec()?, [0, 1, 2, 3, 0, 0]);
    /// assert_eq!(x.pad(&[(2, 0)], Pad::Reflect).to_vec()?, [3, 2, 1, 2, 3]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn pad(&self, widths: &[(usize, usize)], with: Pad<T>) -> Expr<'a, T> {
        Expr::new(pad(self.edge(), widths, with))
    }

    /// Each part along `axis` less the one before it; for `bool`, whether they differ.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 4, &[1, 4, 9, 7])?;
    /// assert_eq!(x.diff(0).to_vec()?, [3, 5, -2]);
    /// assert_eq!(x.gt(5).diff(0).to_vec()?, [false, true, false]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn diff(&self, axis: impl Integer) -> Expr<'a, T>
    where
        T: Scalar,
    {
        Expr::new(diff(self.edge(), axis))
    }
}

#[track_caller]
fn roll(input: Result<Edge>, shift: i128, axis: impl Integer) -> Result<Edge> {
    let input = input?;
    let (shape, axis) = (input.shape(), resolve(&axis, input.shape())?[0]);
    let cut = (-shift).rem_euclid(shape[axis].max(1) as i128) as usize;
    if cut == 0 {
        return Ok(input);
    }
    let input = input.kept_if_costly();
    let parts = [cut..shape[axis], 0..cut].map(|range| input.view(AxisMap::part(shape, axis, range)));
    Edge::concat(Ok(parts.into()), axis)
}

#[track_caller]
fn diff(input: Result<Edge>, axis: impl Integer) -> Result<Edge> {
    use cuprous_compiler::ir::{Binary, Type};
    let input = input?;
    let (shape, axis) = (input.shape(), resolve(&axis, input.shape())?[0]);
    let skipped = shape[axis].min(1);
    let [later, earlier] = [skipped..shape[axis], 0..shape[axis] - skipped]
        .map(|range| Ok(input.view(AxisMap::part(shape, axis, range))));
    let op = if input.element().scalar() == Some(Type::Bool) { Binary::Xor } else { Binary::Sub };
    Edge::binary(op, later, earlier)
}

#[track_caller]
fn pad<T: Element>(input: Result<Edge>, widths: &[(usize, usize)], with: Pad<T>) -> Result<Edge> {
    let input = input?;
    let shape = Lens::from(input.shape());
    if widths.len() != shape.len() {
        return Err(Error::mismatch(format_args!(
            "padding shape {shape:?} takes a pair of widths for each axis, not {widths:?}"
        )));
    }
    let grown = |(len, &(before, after)): (&usize, _)| len.saturating_add(before).saturating_add(after);
    let padded: Lens = shape.iter().zip(widths).map(grown).collect();
    checked_len(&padded)?;
    let axes = (0..shape.len()).filter(|&axis| padded[axis] != shape[axis]);

    if let Pad::Constant(value) = with {
        let (value, mut result) = (Edge::scalar(&value), input);
        for axis in axes {
            let [before, after] = <[usize; 2]>::from(widths[axis]).map(|width| {
                let mut border = Lens::from(result.shape());
                border[axis] = width;
                value.view(AxisMap::stretch(&[], &border))
            });
            result = Edge::concat(Ok(vec![before, result, after]), axis)?;
        }
        return Ok(result);
    }
    let mut indices = Vec::new();
    for axis in axes {
        if shape[axis] == 0 {
            return Err(Error::mismatch(format_args!(
                "axis {axis} of shape {shape:?} is empty, so only a constant can pad it"
            )));
        }
        let index = source_index(padded[axis], widths[axis].0, shape[axis] as i64, with).edge?;
        let others: Lens = (0..shape.len()).filter(|&other| other != axis).collect();
        indices.push((axis, index.view(AxisMap::with_new_axes(index.shape(), &others))));
    }
    Edge::pick(input, &padded, indices)
}

/// For each of the `padded` positions, which of the `len` elements it shows.
fn source_index<T>(padded: usize, before: usize, len: i64, with: Pad<T>) -> Expr<'static, i64> {
    let positions = Expr::<i64>::new(Ok(Edge::positions(padded)));
    let wrapped = |period: i64| {
        let index = &positions + (-(before as i64)).rem_euclid(period);
        // A remainder of 64 bits is slow, and narrow borders need none.
        if padded as i64 <= period.saturating_mul(2) {
            (0..2).fold(index, |index, _| index.lt(period).select(&index, &index - period))
        } else {
            index % period
        }
    };
    let folded = |period: i64, mirror: i64| {
        let index = wrapped(period);
        index.minimum(mirror - &index)
    };
    let twice = len.saturating_mul(2);
    match with {
        Pad::Wrap => wrapped(len),
        Pad::Symmetric => folded(twice, twice - 1),
        Pad::Reflect if len > 1 => folded(twice - 2, twice - 2),
        _ => (&positions - before as i64).maximum(0).minimum(len - 1),
    }
}
