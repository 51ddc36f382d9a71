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
    pub(super) fn tasks(&mut self) -> Vec<Task<'g>> {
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
        if tasks.len() > 2 {
            return just_in_time(tasks);
        }
        tasks.reverse();
        tasks
    }
}

/// Reorders `tasks`, which are deepest first, so that each runs only when a reader is waiting for it.
/// In order of depth, all the terms of a long sum would be in memory at once.
fn just_in_time(tasks: Vec<Task>) -> Vec<Task> {
    let positions: FxHashMap<EdgeId, usize> = tasks.iter().map(|task| task.edge.id()).zip(0..).collect();
    let mut ordered = Vec::with_capacity(tasks.len());
    let mut stack: Vec<usize> = (0..tasks.len()).rev().collect();
    let mut waiting: Vec<Option<Task>> = tasks.into_iter().map(Some).collect();
    while let Some(position) = stack.pop() {
        let Some(task) = &waiting[position] else { continue };
        let reads = task.fusion.inputs.iter().filter(|input| input.needs_computing());
        match reads.map(|input| positions[&input.edge.id()]).filter(|&read| waiting[read].is_some()).min() {
            Some(deepest) => stack.extend([position, deepest]),
            None => ordered.extend(waiting[position].take()),
        }
    }
    ordered
}

#[cfg(test)]
mod tests {
    use cuprous_compiler::ir::Binary;

    use super::*;
    use crate::graph::Reducer;
    use crate::{Array, Device, Operand, Result};

    const TERMS: usize = 1000;

    /// For a sum of terms that each read an array: the tasks, and the most temporaries at one time.
    fn cost(term: impl Fn(Result<Edge>) -> Result<Edge>) -> Result<(usize, usize)> {
        let term = || term(Operand::<f32>::into_edge(Array::<f32>::zeros(&Device::cpu(), 2)?));
        let sum = (1..TERMS).try_fold(term()?, |sum, _| Edge::binary(Binary::Add, Ok(sum), term()))?;
        let mut plan = Plan::default();
        plan.require(&sum);
        let (tasks, mut live, mut most) = (plan.tasks(), 0, 0);
        for task in &tasks {
            most = most.max(live + 1);
            live = live + 1 - task.fusion.inputs.iter().filter(|input| input.needs_computing()).count();
        }
        Ok((tasks.len(), most))
    }

    #[test]
    fn the_terms_of_a_long_weighted_sum_are_fused() -> Result<()> {
        let (tasks, temporaries) = cost(|x| Edge::binary(Binary::Mul, x, Ok(Edge::scalar(&2.0f32))))?;
        assert!(tasks <= TERMS / 20, "{tasks} tasks");
        assert_eq!(temporaries, 2);
        Ok(())
    }

    #[test]
    fn terms_that_cannot_fuse_are_computed_as_they_are_needed() -> Result<()> {
        let (_, temporaries) = cost(|x| Edge::reduce(Reducer::Sum, x, None))?;
        assert!(temporaries <= 25, "{temporaries} temporaries");
        Ok(())
    }
}
