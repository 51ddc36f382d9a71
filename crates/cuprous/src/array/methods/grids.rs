//! Giving several arrays one shape.

use crate::array::{AxisMap, Lens, broadcast, checked_len};
use crate::graph::Edge;
use crate::{Error, Expr, IntoExpr, Result, Shape};

/// The shape that all the `shapes` broadcast to.
///
/// ```
/// use cuprous::broadcast_shapes;
///
/// assert_eq!(broadcast_shapes([vec![4, 1, 3], vec![2, 1]])?, [4, 2, 3]);
/// assert!(broadcast_shapes([[2], [3]]).is_err());
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn broadcast_shapes(shapes: impl IntoIterator<Item = impl Shape>) -> Result<Vec<usize>> {
    let mut common = Lens::new();
    for shape in shapes {
        common = broadcast(&common, shape.lens())?;
    }
    Ok(common.into_vec())
}

/// The `parts`, each repeated to fill the shape that they all broadcast to.
///
/// They have one Rust type: `.expr()` makes an expression of any. For different elements, see [`broadcast_shapes`].
///
/// ```
/// use cuprous::{broadcast_arrays, prelude::*};
///
/// let dev = Device::auto()?;
/// let (column, row) = (Array::from_slice(&dev, [2, 1], &[1, 2])?, Array::from_slice(&dev, 2, &[7, 8])?);
/// let [column, row] = broadcast_arrays([&column, &row]);
/// assert_eq!((column.to_vec()?, row.to_vec()?), (vec![1, 1, 2, 2], vec![7, 8, 7, 8]));
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn broadcast_arrays<'a, P: IntoExpr<'a>, const N: usize>(parts: [P; N]) -> [Expr<'a, P::Elem>; N] {
    exprs(broadcast_edges(edges(parts)))
}

/// Which axis of a [`meshgrid`] each of its parts runs along.
///
/// ```
/// use cuprous::{Indexing, meshgrid, prelude::*};
///
/// let dev = Device::auto()?;
/// let (x, y) = (Array::<f32>::zeros(&dev, 3)?, Array::zeros(&dev, 2)?);
/// assert_eq!(meshgrid([&x, &y], Indexing::Ij)[0].shape()?, [3, 2]);
/// assert_eq!(meshgrid([&x, &y], Indexing::Xy)[0].shape()?, [2, 3]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Indexing {
    /// Each along the axis with its own number, as the indices of a matrix do.
    Ij,
    /// The same with the first two axes swapped, so that x runs along the rows of a picture. It is NumPy's default.
    Xy,
}

/// The coordinates of each point of a grid, given those along each axis. Nothing is stored until it is evaluated.
///
/// ```
/// use cuprous::{Indexing, meshgrid, prelude::*};
///
/// let dev = Device::auto()?;
/// let (across, down) = (Array::<i32>::arange(&dev, 0..3)?, Array::arange(&dev, 0..2)?);
/// let [x, y] = meshgrid([&across, &down], Indexing::Xy);
/// assert_eq!((x + 10 * y).to_vec()?, [0, 1, 2, 10, 11, 12]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn meshgrid<'a, P: IntoExpr<'a>, const N: usize>(
    parts: [P; N],
    indexing: Indexing,
) -> [Expr<'a, P::Elem>; N] {
    exprs(broadcast_edges(crossed(edges(parts), indexing)))
}

fn edges<'a>(parts: impl IntoIterator<Item = impl IntoExpr<'a>>) -> Result<Vec<Edge>> {
    parts.into_iter().map(|part| part.into_expr().edge).collect()
}

fn exprs<'a, T, const N: usize>(edges: Result<Vec<Edge>>) -> [Expr<'a, T>; N] {
    std::array::from_fn(|n| Expr::new(edges.as_ref().map(|edges| edges[n].clone()).map_err(Clone::clone)))
}

#[track_caller]
fn broadcast_edges(edges: Result<Vec<Edge>>) -> Result<Vec<Edge>> {
    let edges = edges?;
    let shape = broadcast_shapes(edges.iter().map(Edge::shape))?;
    Ok(edges.iter().map(|edge| edge.view(AxisMap::stretch(edge.shape(), &shape))).collect())
}

/// Turns each part along its own axis.
#[track_caller]
fn crossed(parts: Result<Vec<Edge>>, indexing: Indexing) -> Result<Vec<Edge>> {
    let mut parts = parts?;
    let rank = parts.len();
    for (n, part) in parts.iter_mut().enumerate() {
        let &[_] = part.shape() else {
            let shape = part.shape();
            return Err(Error::mismatch(format_args!(
                "each part of a grid has one axis, but a shape is {shape:?}"
            )));
        };
        let own = if indexing == Indexing::Xy && rank > 1 && n < 2 { 1 - n } else { n };
        let others: Lens = (0..rank).filter(|&axis| axis != own).collect();
        let map = AxisMap::with_new_axes(part.shape(), &others);
        checked_len(&map.shape)?;
        *part = part.view(map);
    }
    Ok(parts)
}
