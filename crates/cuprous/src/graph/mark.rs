//! Nodes that change no value, and only tell the planner or a differentiation something.

use smallvec::smallvec;

use super::derive::Rule;
use super::node::Edge;
use super::op::Op;

#[derive(Clone, PartialEq)]
pub(super) enum Mark {
    /// Its input is written to memory.
    Kept,
    /// Nobody minds what its elements are.
    Blank,
    /// Its derivative is zero.
    Stop,
    /// Its derivative is given.
    Rule(Rule),
}

impl Edge {
    pub(super) fn marked(&self, mark: Mark) -> Self {
        Self::new(Op::Mark(mark), smallvec![self.clone()], self.element(), self.shape().into())
    }

    /// The same elements, which kernels read from memory instead of computing them. A view stays a view.
    pub(crate) fn kept(&self) -> Self {
        match &self.node.op {
            Op::Read(_) | Op::Scalar(_) | Op::Positions | Op::Mark(Mark::Kept) => self.clone(),
            Op::View(map) => self.node.inputs[0].kept().view(map.clone()),
            op if op.routine().is_some() => self.clone(),
            _ => self.marked(Mark::Kept),
        }
    }

    /// For an edge that a kernel would otherwise have code for several times.
    pub(crate) fn kept_if_costly(&self) -> Self {
        if self.is_costly() { self.kept() } else { self.clone() }
    }

    pub(crate) fn blank(&self) -> Self {
        self.marked(Mark::Blank)
    }

    pub(crate) fn without_derivative(&self) -> Self {
        self.marked(Mark::Stop)
    }
}
