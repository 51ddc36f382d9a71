//! `matmul`: its shapes, and the choice between a fused reduction and a library.

mod batches;
mod call;
mod epilogue;
pub(crate) mod host;

pub(crate) use call::Product;
use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::{Binary, Type};
use cuprous_macros::for_arrays;
pub(crate) use epilogue::Folding;

use super::Precision;
use crate::array::{AxisMap, Lens, broadcast, element_count, exact};
use crate::graph::{Edge, Reducer};
use crate::{Error, Expr, Number, Operand, Result};

/// Up to this many multiplications, a GPU is done with a plain reduction before cuBLAS has launched anything.
const SMALL_ON_GPU: usize = 1 << 18;
/// The CPU interprets a reduction, so only the smallest gain by fusing.
const SMALL_ON_CPU: usize = 1 << 9;
/// With no more multiplications than this for each element of the three matrices, memory is the limit anyway.
const MAX_FUSED_REUSE: usize = 4;

#[for_arrays]
impl<'a, T: Number> Expr<'a, T> {
    /// The product of the matrices in the last two axes: NumPy's `@`. The axes before those broadcast, and an operand
    /// with one axis is a vector. Halves add in `f32`, and integers wrap.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let a = Array::from_slice(&Device::auto()?, [2, 2], &[1.0f32, 2.0, 3.0, 4.0])?;
    /// assert_eq!((a.matmul(a.t()) + 1.0).to_vec()?, [6.0, 12.0, 12.0, 26.0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn matmul(&self, other: impl Operand<'a, T>) -> Expr<'a, T> {
        self.matmul_with(other, Precision::Full)
    }

    /// As [`matmul`](Self::matmul), at that precision.
    ///
    /// ```
    /// use cuprous::linalg::Precision;
    /// use cuprous::prelude::*;
    ///
    /// # let dev = Device::auto()?;
    /// let a = Array::full(&dev, [128, 128], 0.1f32)?;
    /// let quick = a.matmul_with(&a, Precision::Tf32);
    /// assert!((quick - 1.28).abs().max().item()? < 0.005);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn matmul_with(&self, other: impl Operand<'a, T>, precision: Precision) -> Expr<'a, T> {
        Expr::new(matmul(self.edge(), exact(other), precision))
    }
}

/// The operands of a product that fit together, as matrices.
pub(super) struct Factors {
    pub(super) a: Edge,
    pub(super) b: Edge,
    /// The result's, as matrices.
    pub(super) shape: Lens,
    /// The result's, without the axes that vectors were given.
    pub(super) final_shape: Lens,
    are_vectors: [bool; 2],
}

impl Factors {
    #[track_caller]
    pub(super) fn new(a: Edge, b: Edge) -> Result<Self> {
        let [of_a, of_b] = [&a, &b].map(Edge::shape);
        let as_matrix = |edge: &Edge, axis| match edge.shape() {
            shape @ [_] => edge.view(AxisMap::with_new_axes(shape, &[axis])),
            _ => edge.clone(),
        };
        let (left, right) = (as_matrix(&a, 0), as_matrix(&b, 1));
        let fit = match (left.shape(), right.shape()) {
            ([first @ .., m, k], [second @ .., rows, n]) if k == rows => broadcast(first, second)
                .map(|batch| (batch, *m, *n))
                .map_err(|_| "their batches do not broadcast together"),
            ([_, _, ..], [_, _, ..]) => Err("the first must have as many columns as the second has rows"),
            _ => Err("each needs an axis"),
        };
        match fit {
            Ok((batch, m, n)) => {
                let are_vectors = [of_a, of_b].map(|own| own.len() == 1);
                let kept = [m, n]
                    .into_iter()
                    .zip(are_vectors)
                    .filter(|&(_, is_vector)| !is_vector)
                    .map(|(len, _)| len);
                let final_shape = batch.iter().copied().chain(kept).collect();
                Ok(Self {
                    a: left,
                    b: right,
                    shape: batch.into_iter().chain([m, n]).collect(),
                    final_shape,
                    are_vectors,
                })
            }
            Err(cause) => Err(Error::mismatch(format_args!(
                "cannot multiply matrices of shapes {of_a:?} and {of_b:?}: {cause}"
            ))),
        }
    }

    pub(super) fn depth(&self) -> usize {
        self.a.shape()[self.a.shape().len() - 1]
    }

    /// Whether a reduction is the better way. It also joins its neighbours in one kernel, and needs no library.
    fn fuses(&self) -> bool {
        let Ok(work) = element_count(&[&self.shape[..], &[self.depth()]].concat()) else { return false };
        let operands = [&self.a, &self.b];
        let is_on_gpu = operands.iter().filter_map(|edge| edge.device()).any(|device| device.is_gpu());
        let elements = self.a.len().saturating_add(self.b.len()).saturating_add(work / self.depth().max(1));
        let is_cheap = |edge: &&Edge| edge.len() == work || edge.stored().is_some() || edge.is_traced();
        work <= if is_on_gpu { SMALL_ON_GPU } else { SMALL_ON_CPU }
            || work / MAX_FUSED_REUSE <= elements && (is_on_gpu || operands.iter().all(is_cheap))
    }

    #[track_caller]
    fn reduction(&self) -> Result<Edge> {
        let element = self.a.element();
        let is_half = matches!(element.scalar(), Some(Type::F16 | Type::BF16));
        let work = self.shape.iter().fold(self.depth(), |work, &len| work.saturating_mul(len));
        let spread = |edge: &Edge, from_end: usize| {
            // An operand that is read many times would be computed as often.
            let edge = if work > SMALL_ON_GPU && edge.len() < work { edge.kept() } else { edge.clone() };
            let edge = edge.view(AxisMap::with_new_axes(edge.shape(), &[edge.shape().len() - from_end]));
            Ok(if is_half { edge.cast(Layout::of(Type::F32)) } else { edge })
        };
        let terms = Edge::binary(Binary::Mul, spread(&self.a, 0), spread(&self.b, 2));
        // A view to drop a vector's axis would part the reduction from what follows it.
        let axes: Lens = [self.are_vectors[0], true, self.are_vectors[1]]
            .into_iter()
            .zip(self.shape.len() - 2..)
            .filter_map(|(is_summed, axis)| is_summed.then_some(axis))
            .collect();
        Ok(Edge::reduce(Reducer::Sum.into(), terms, Some(&&axes[..]))?.cast(element))
    }
}

#[track_caller]
pub(crate) fn matmul(a: Result<Edge>, b: Result<Edge>, precision: Precision) -> Result<Edge> {
    let factors = Factors::new(a?, b?)?;
    if factors.fuses() {
        return factors.reduction();
    }
    let (call, result) = (Product::plain(precision), (factors.a.element(), factors.shape));
    let [product] = Edge::library(call, vec![factors.a, factors.b], [result])?;
    Edge::reshape(Ok(product), &factors.final_shape)
}
