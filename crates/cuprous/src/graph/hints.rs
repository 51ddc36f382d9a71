//! What a node knows of its ancestors, so that the fuser can decide without walking them.

use super::mark::Mark;
use super::node::Edge;
use super::op::Op;
use crate::array::Strided;

#[derive(Clone, Copy)]
pub(super) struct Hints {
    /// At most how many arrays a kernel reads if it fuses all that it can of this node. It saturates.
    pub(super) reads: u8,
    /// Each element depends only on its row-major position in contiguous arrays, so a reshape fuses.
    pub(super) is_dense: bool,
    /// The most operations, one after another, that could fuse into it. It saturates.
    chain: u8,
    /// The most elements in any array that those read.
    longest_read: usize,
    /// The input on the way to a reduction of this shape, through elementwise operations alone.
    toward_reduction: Option<u8>,
    /// If it depends on parameters, the highest level of differentiation that any has.
    pub(super) derivatives: Option<u8>,
}

/// How many operations on the result of a reduction may join its kernel.
const MAX_EPILOGUE_DEPTH: usize = 64;

/// A chain of this many operations costs more to compute again, and to compile, than to read.
const LONG_CHAIN: u8 = 16;

const SEVERAL_READS: u8 = 4;

impl Hints {
    pub(super) fn new(op: &Op, inputs: &[Edge], shape: &[usize]) -> Self {
        let reads =
            |inputs: &[Edge]| inputs.iter().map(|input| input.node.hints.reads).fold(0, u8::saturating_add);
        let (reads, is_dense) = match op {
            Op::Scalar(_) => (0, true),
            Op::Read(stored) => (1, stored.geometry.is_contiguous()),
            Op::Elementwise(_) | Op::Call(_) => {
                let len: usize = shape.iter().product();
                let follows =
                    |input: &Edge| input.len() == 1 || (input.len() == len && input.node.hints.is_dense);
                (reads(inputs).max(1), inputs.iter().all(follows))
            }
            Op::Mark(Mark::Kept) => (1, true),
            Op::View(_) | Op::Mark(_) => (reads(inputs).max(1), false),
            Op::Reshape if inputs[0].node.hints.is_dense => (reads(inputs).max(1), true),
            Op::Lookup(_) => (reads(&inputs[1..]).saturating_add(1), false),
            Op::Concat(concat) if concat.fuses() => (reads(inputs).saturating_add(1), false),
            // These are positions, or else are read from memory of their own.
            _ => (1, true),
        };
        let leads_on = |input: &Edge| {
            let Hints { toward_reduction, .. } = input.node.hints;
            (toward_reduction.is_some() || matches!(input.node.op, Op::Reduce { .. }))
                && input.shape() == shape
        };
        let toward_reduction = match op {
            Op::Elementwise(_) | Op::Call(_) => inputs.iter().position(leads_on).map(|n| n as u8),
            _ => None,
        };
        let (chain, longest_read) = behind(op, inputs, shape);
        let derivatives = match op {
            &Op::Parameter { derivatives } => Some(derivatives),
            _ => inputs.iter().filter_map(|input| input.node.hints.derivatives).max(),
        };
        Self { reads, is_dense, chain, longest_read, toward_reduction, derivatives }
    }
}

/// The hints `chain` and `longest_read`.
fn behind(op: &Op, inputs: &[Edge], shape: &[usize]) -> (u8, usize) {
    let own = match op {
        Op::Elementwise(_) | Op::Call(_) => 1,
        Op::View(_) | Op::Reshape | Op::Concat(_) if op.routine().is_none() => 0,
        Op::Read(Strided { geometry, .. }) => {
            let unbroadcast = shape.iter().zip(&geometry.strides).filter(|(_, stride)| **stride != 0);
            return (0, unbroadcast.map(|(len, _)| len).product());
        }
        _ => return (0, shape.iter().product()),
    };
    let hints = inputs.iter().map(|input| &input.node.hints);
    hints.fold((0, 0), |(chain, len), input| {
        (chain.max(input.chain.saturating_add(own)), len.max(input.longest_read))
    })
}

impl Edge {
    /// Whether it takes many operations, and would take no more elements in memory than something that it reads.
    pub(super) fn ends_long_chain(&self) -> bool {
        self.node.hints.chain >= LONG_CHAIN && !self.inflates()
    }

    /// Whether it is made of several arrays, and is no larger than one of them.
    fn gathers_arrays(&self) -> bool {
        self.node.hints.chain > 0 && self.node.hints.reads >= SEVERAL_READS && !self.inflates()
    }

    /// Whether computing it again may cost more than reading it.
    pub(super) fn is_costly(&self) -> bool {
        self.ends_long_chain() || self.gathers_arrays()
    }

    /// Whether it has more elements than anything that it reads.
    pub(super) fn inflates(&self) -> bool {
        self.len() > self.node.hints.longest_read
    }

    /// Whether it depends on an argument of a function that is being traced, and so has no value.
    pub(crate) fn is_traced(&self) -> bool {
        self.node.hints.derivatives.is_some()
    }

    /// The reduction whose kernel could go on to compute this edge. It may be the edge itself.
    pub(super) fn anchor(&self) -> Option<&Self> {
        let path = std::iter::successors(Some(self), |edge| {
            edge.node.hints.toward_reduction.map(|input| &edge.node.inputs[usize::from(input)])
        });
        path.take(MAX_EPILOGUE_DEPTH).find(|edge| matches!(edge.node.op, Op::Reduce { .. }))
    }
}
