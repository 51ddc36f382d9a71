//! Decides which edges are written to memory, and in what order.

use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::fuse::{Fusion, fuse};
use super::node::{Edge, EdgeId};
use super::op::Op;

/// One edge to write to memory. For a reduction or a reshape, `fusion` computes its input.
pub(super) struct Task<'g> {
    pub(super) edge: &'g Edge,
    pub(super) fusion: Fusion<'g>,
}

/// Tasks, planned from the results backwards. Each takes bounded work, so a plan is linear in its graph.
#[derive(Default)]
pub(super) struct Plan<'g> {
    /// How many readers each edge in memory has.
    pub(super) readers: FxHashMap<EdgeId, usize>,
    edges: Vec<&'g Edge>,
    /// Depths, and positions in `edges`.
    unplanned: BinaryHeap<(usize, usize)>,
}

impl<'g> Plan<'g> {
    /// Adds a reader of `edge` in memory.
    pub(super) fn require(&mut self, edge: &'g Edge) {
        let readers = self.readers.entry(edge.id()).or_default();
        *readers += 1;
        if *readers == 1 {
            self.unplanned.push((edge.depth(), self.edges.len()));
            self.edges.push(edge);
        }
    }

    /// The program for `root`, broadcast to `shape`. Whatever it reads is required.
    pub(super) fn fuse(&mut self, root: &'g Edge, shape: &'g [usize], own: Option<EdgeId>) -> Fusion<'g> {
        let fusion =
            fuse(root, shape, |edge| Some(edge.id()) != own && self.readers.contains_key(&edge.id()));
        for input in fusion.inputs.iter().filter(|input| input.needs_computing()) {
            self.require(input.edge);
        }
        fusion
    }

    /// The tasks for all that is required, each after those that it reads.
    pub(super) fn tasks(&mut self) -> impl Iterator<Item = Task<'g>> + use<'g> {
        let mut tasks = Vec::new();
        while let Some((_, position)) = self.unplanned.pop() {
            let edge = self.edges[position];
            let root = if matches!(edge.node.op, Op::Reduce { .. } | Op::Reshape) {
                &edge.node.inputs[0]
            } else {
                edge
            };
            tasks.push(Task { edge, fusion: self.fuse(root, root.shape(), Some(edge.id())) });
        }
        tasks.into_iter().rev()
    }
}
