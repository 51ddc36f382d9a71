//! Sums of products over named axes, and the products of NumPy that are cases of them.

use cuprous_compiler::ir::Binary;
use smallvec::SmallVec;

use super::product::matmul;
use super::{Precision, conjugate};
use crate::array::{AxisMap, Lens, Source, checked_len, exact, resolve};
use crate::graph::{Edge, Reducer};
use crate::{Axes, Error, Expr, Inexact, Integer, IntoExpr, Number, Operand, REST, Result};

/// Names an axis.
pub(super) type Label = usize;
pub(super) type Labels = SmallVec<[Label; 8]>;

/// An array whose axes have labels that differ.
pub(super) struct Term {
    pub(super) edge: Edge,
    pub(super) labels: Labels,
}

impl Term {
    /// Axes with one label become their diagonal. Those of length 1 are left out, so they broadcast.
    pub(super) fn new(edge: &Edge, all: &[Label]) -> Self {
        let (mut map, mut labels) = (AxisMap::default(), Labels::new());
        for (&len, label) in edge.shape().iter().zip(all) {
            if len != 1 && !labels.contains(label) {
                labels.push(*label);
                map.shape.push(len);
            }
            map.sources.push(Source::whole(len, labels.iter().position(|own| own == label).unwrap_or(0)));
        }
        Self { edge: edge.view(map), labels }
    }

    pub(super) fn len_of(&self, label: Label) -> usize {
        self.labels.iter().position(|&own| own == label).map_or(1, |axis| self.edge.shape()[axis])
    }

    /// With its axes where `order` has their labels, and axes of length 1 elsewhere.
    #[track_caller]
    pub(super) fn arranged(&self, order: &[Label]) -> Result<Edge> {
        let shape: Lens = order.iter().map(|&label| self.len_of(label)).collect();
        checked_len(&shape)?;
        let source = |&label| {
            Source::whole(self.len_of(label), order.iter().position(|&own| own == label).unwrap_or(0))
        };
        Ok(self.edge.view(AxisMap { shape, sources: self.labels.iter().map(source).collect() }))
    }

    /// Sums over the labels that are not kept.
    #[track_caller]
    pub(super) fn summed(mut self, is_kept: impl Fn(Label) -> bool) -> Result<Self> {
        let axes: Vec<usize> = (0..self.labels.len()).filter(|&axis| !is_kept(self.labels[axis])).collect();
        if !axes.is_empty() {
            self.edge = Edge::reduce(Reducer::Sum.into(), Ok(self.edge), Some(&axes))?;
            self.labels.retain(|label| is_kept(*label));
        }
        Ok(self)
    }

    /// The product of the two, summed over the labels that are not kept.
    #[track_caller]
    pub(super) fn times(self, other: Self, is_kept: &dyn Fn(Label) -> bool) -> Result<Self> {
        let a = self.summed(|label| is_kept(label) || other.labels.contains(&label))?;
        let b = other.summed(|label| is_kept(label) || a.labels.contains(&label))?;
        let (shared, rows): (Labels, Labels) =
            a.labels.iter().copied().partition(|label| b.labels.contains(label));
        let (batch, inner): (Labels, Labels) = shared.into_iter().partition(|&label| is_kept(label));
        let columns: Labels = b.labels.iter().copied().filter(|label| !a.labels.contains(label)).collect();
        let labels: Labels = [&batch[..], &rows, &columns].concat().into();
        if inner.is_empty() {
            return Ok(Self {
                edge: Edge::binary(Binary::Mul, a.arranged(&labels), b.arranged(&labels))?,
                labels,
            });
        }
        let shape: Lens =
            labels.iter().map(|label| if columns.contains(label) { &b } else { &a }.len_of(*label)).collect();
        let product = matmul(
            a.as_matrices(&batch, &rows, &inner),
            b.as_matrices(&batch, &inner, &columns),
            Precision::Full,
        );
        Ok(Self { edge: Edge::reshape(product, &shape)?, labels })
    }

    #[track_caller]
    fn as_matrices(&self, batch: &[Label], rows: &[Label], columns: &[Label]) -> Result<Edge> {
        let sides = [rows, columns].map(|labels| labels.iter().map(|&label| self.len_of(label)).product());
        let shape: Lens = batch.iter().map(|&label| self.len_of(label)).chain(sides).collect();
        Edge::reshape(self.arranged(&[batch, rows, columns].concat()), &shape)
    }
}

/// The sum of products over the axes `a_axes` of `a` and `b_axes` of `b`, which go in pairs of equal length. The
/// result has the other axes of `a`, and then those of `b`.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let (a, b) = (Array::<i32>::ones(&dev, [2, 3, 4])?, Array::ones(&dev, [4, 5, 3])?);
/// let c = linalg::tensordot(&a, &b, [1, 2], [2, 0]).eval()?;
/// assert_eq!(c.shape(), [2, 5]);
/// assert_eq!(c.to_vec()?, [3 * 4; 10]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn tensordot<'a, T: Number>(
    a: impl IntoExpr<'a, Elem = T>,
    b: impl Operand<'a, T>,
    a_axes: impl Axes,
    b_axes: impl Axes,
) -> Expr<'a, T> {
    Expr::new(over_axes(a.into_expr().edge(), exact(b), &a_axes, &b_axes))
}

#[track_caller]
fn over_axes(a: Result<Edge>, b: Result<Edge>, a_axes: &dyn Axes, b_axes: &dyn Axes) -> Result<Edge> {
    let (a, b) = (a?, b?);
    let (of_a, of_b) = (a.shape(), b.shape());
    let (first, second) = (resolve(a_axes, of_a)?, resolve(b_axes, of_b)?);
    if first.iter().map(|&axis| of_a[axis]).ne(second.iter().map(|&axis| of_b[axis])) {
        return Err(Error::mismatch(format_args!(
            "the axes {first:?} of shape {of_a:?} do not have the lengths of the axes {second:?} of shape {of_b:?}"
        )));
    }
    let partner = |axis| second.iter().position(|&own| own == axis).map_or(of_a.len() + axis, |n| first[n]);
    let [left, right]: [Labels; 2] = [(0..of_a.len()).collect(), (0..of_b.len()).map(partner).collect()];
    let kept: Labels = left.iter().chain(&right).copied().filter(|label| !first.contains(label)).collect();
    Term::new(&a, &left).times(Term::new(&b, &right), &|label| kept.contains(&label))?.arranged(&kept)
}

/// NumPy's `dot`: the sum of products over the last axis of `a` and the last but one of `b`, or its only one. With a
/// scalar it is `*`.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let x = Array::from_slice(&dev, 3, &[1, 2, 3])?;
/// assert_eq!(linalg::dot(&x, &x).item()?, 14);
/// // Unlike `matmul`, it pairs every matrix of one batch with every matrix of the other.
/// let (a, b) = (Array::<i32>::ones(&dev, [5, 2, 3])?, Array::ones(&dev, [5, 3, 4])?);
/// assert_eq!(linalg::dot(&a, &b).shape()?, [5, 2, 5, 4]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn dot<'a, T: Number>(a: impl IntoExpr<'a, Elem = T>, b: impl Operand<'a, T>) -> Expr<'a, T> {
    let (a, b) = (a.into_expr(), Expr::<T>::new(exact(b)));
    match [&a, &b].map(|own| own.shape().map_or(0, <[usize]>::len)) {
        [0, _] | [_, 0] => a * b,
        [_, rank] => tensordot(a, b, -1, rank.saturating_sub(2)),
    }
}

/// The sum of the products of the conjugates of `a` with `b`, both in row-major order. They have as many elements.
///
/// ```
/// use cuprous::Complex;
/// use cuprous::prelude::*;
///
/// # let dev = Device::auto()?;
/// let i = Array::full(&dev, 3, Complex::new(0.0f32, 1.0))?;
/// assert_eq!(linalg::vdot(&i, Array::ones_like(&i)?).item()?, Complex::new(0.0, -3.0));
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn vdot<'a, T: Inexact>(a: impl IntoExpr<'a, Elem = T>, b: impl Operand<'a, T>) -> Expr<'a, T> {
    conjugate(&a.into_expr()).reshape(REST).matmul(Expr::<T>::new(exact(b)).reshape(REST))
}

/// The matrix of each element of `a` times each of `b`, both in row-major order.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let (a, b) = (Array::from_slice(&dev, 2, &[1, 10])?, Array::from_slice(&dev, 3, &[1, 2, 3])?);
/// assert_eq!(linalg::outer(&a, &b).to_vec()?, [1, 2, 3, 10, 20, 30]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn outer<'a, T: Number>(a: impl IntoExpr<'a, Elem = T>, b: impl Operand<'a, T>) -> Expr<'a, T> {
    a.into_expr().reshape([REST, 1]) * Expr::<T>::new(exact(b)).reshape(REST)
}

/// The Kronecker product: a copy of `b` for each element of `a`, times that element.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let (a, b) = (Array::from_slice(&dev, [1, 2], &[1, 10])?, Array::from_slice(&dev, [2, 2], &[1, 2, 3, 4])?);
/// let blocks = linalg::kron(&a, &b).eval()?;
/// assert_eq!(blocks.shape(), [2, 4]);
/// assert_eq!(blocks.to_vec()?, [1, 2, 10, 20, 3, 4, 30, 40]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn kron<'a, T: Number>(a: impl IntoExpr<'a, Elem = T>, b: impl Operand<'a, T>) -> Expr<'a, T> {
    Expr::new(blocks(a.into_expr().edge(), exact(b)))
}

#[track_caller]
fn blocks(a: Result<Edge>, b: Result<Edge>) -> Result<Edge> {
    let (a, b) = (a?, b?);
    let rank = a.shape().len().max(b.shape().len());
    let term = |edge: &Edge, side| {
        Term::new(edge, &(rank - edge.shape().len()..rank).map(|axis| 2 * axis + side).collect::<Labels>())
    };
    let product = term(&a, 0).times(term(&b, 1), &|_| true)?;
    let shape: Lens = (0..rank).map(|axis| product.len_of(2 * axis) * product.len_of(2 * axis + 1)).collect();
    let order: Labels = (0..2 * rank).filter(|label| product.labels.contains(label)).collect();
    Edge::reshape(product.arranged(&order), &shape)
}

/// The sum of one [diagonal](Expr::diagonal) of each matrix.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let a = Array::from_slice(&dev, [2, 3], &[1, 2, 3, 4, 5, 6])?;
/// assert_eq!(linalg::trace(&a, 0).item()?, 1 + 5);
/// assert_eq!(linalg::trace(&a, 1).item()?, 2 + 6);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn trace<'a, T: Number>(a: impl IntoExpr<'a, Elem = T>, offset: impl Integer) -> Expr<'a, T> {
    a.into_expr().diagonal(offset).sum_axis(-1)
}
