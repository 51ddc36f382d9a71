//! The order in which a plan's tasks run.

use rustc_hash::FxHashMap;

use super::node::EdgeId;
use super::plan::Task;

/// Reorders `tasks`, which are roughly deepest first, so that each runs only when a reader is waiting for it.
/// In order of depth, all the terms of a long sum would be in memory at once.
pub(super) fn just_in_time(tasks: Vec<Task>) -> Vec<Task> {
    let mut writers: FxHashMap<EdgeId, usize> = FxHashMap::default();
    for (position, task) in tasks.iter().enumerate() {
        let kept = task.outputs.iter().filter(|output| output.goal.is_none());
        writers.extend(kept.map(|output| (output.edge.id(), position)));
    }
    let mut ordered = Vec::with_capacity(tasks.len());
    // Each task is met twice: to put what it needs on the stack, and when all that has run.
    let mut stack: Vec<(usize, bool)> = (0..tasks.len()).rev().map(|position| (position, false)).collect();
    let mut waiting: Vec<Option<Task>> = tasks.into_iter().map(Some).collect();
    while let Some((position, is_ready)) = stack.pop() {
        match &waiting[position] {
            Some(task) if !is_ready => {
                stack.push((position, true));
                let first = stack.len();
                stack.extend(task.needs().map(|edge| (writers[&edge.id()], false)));
                stack[first..].sort_unstable_by(|a, b| b.cmp(a));
            }
            _ => ordered.extend(waiting[position].take()),
        }
    }
    ordered
}

#[cfg(test)]
mod tests {
    use cuprous_compiler::ir::Binary;

    use crate::graph::plan::{Delivery, Planner};
    use crate::graph::{Edge, Reducer};
    use crate::{Array, Device, Operand, Result};

    const TERMS: usize = 1000;

    /// For a sum of terms that each read an array: the tasks, and the most temporaries at one time.
    fn cost(term: impl Fn(Result<Edge>) -> Result<Edge>) -> Result<(usize, usize)> {
        let term = || term(Operand::<f32>::into_edge(Array::<f32>::zeros(&Device::cpu(), 2)?));
        let sum = (1..TERMS).try_fold(term()?, |sum, _| Edge::binary(Binary::Add, Ok(sum), term()))?;
        let mut planner = Planner::default();
        planner.plan(&[&sum], Delivery::Whole);
        let (mut live, mut most) = (0, 0);
        for task in &planner.tasks {
            most = most.max(live + 1);
            live = live + 1 - task.needs().count();
        }
        Ok((planner.tasks.len(), most))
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
        let (_, temporaries) = cost(|x| Edge::reduce(Reducer::Sum.into(), x, None))?;
        assert!(temporaries <= 25, "{temporaries} temporaries");
        Ok(())
    }
}
