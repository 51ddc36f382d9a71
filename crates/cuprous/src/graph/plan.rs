//! Decides which edges are written to memory, and by what.
//!
//! Tasks are planned from the results backwards. Each takes bounded work for each input, so a plan is linear in
//! its graph.

use std::collections::BinaryHeap;
use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::fuse::{Apart, Fusion, fuse, fuse_plainly};
use super::node::{Edge, EdgeId};
use super::op::Op;
use super::order::just_in_time;
use super::repeats::Repeats;
use super::routine::Routine;

/// The most results that share a kernel.
pub(super) const MAX_OUTPUTS: usize = 16;

pub(super) struct Task<'g> {
    pub(super) outputs: Outputs<'g>,
    /// With none, there is one job, which computes the outputs.
    pub(super) routine: Option<&'g dyn Routine>,
    pub(super) jobs: SmallVec<[Fusion<'g>; 1]>,
}

pub(super) type Outputs<'g> = SmallVec<[Output<'g>; 1]>;

#[derive(Clone, Copy)]
pub(super) struct Output<'g> {
    pub(super) edge: &'g Edge,
    /// The number of the goal whose memory it goes to. Otherwise it gets a buffer that other tasks can read.
    pub(super) goal: Option<usize>,
}

impl<'g> Task<'g> {
    /// The edges that earlier tasks must write.
    pub(super) fn needs(&self) -> impl Iterator<Item = &'g Edge> {
        self.jobs.iter().flat_map(Fusion::needs)
    }
}

/// How the goals of a plan reach the caller.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Delivery {
    /// Each is in a buffer that other tasks can read too.
    Shared,
    /// The same, with more time spent on finding kernels that can be one. It is for a plan that runs many times.
    Merged,
    /// Each is written to memory of its own, which may have any strides.
    Strided,
    /// The only goal is written to all of a buffer.
    Whole,
}

/// An edge in memory.
pub(super) struct Kept<'g> {
    edge: &'g Edge,
    pub(super) readers: usize,
    is_planned: bool,
    /// The goals that it may share a kernel with.
    group: Option<usize>,
}

#[derive(Default)]
pub(super) struct Planner<'g> {
    /// Each comes after those that it reads, once planning is over.
    pub(super) tasks: SmallVec<[Task<'g>; 1]>,
    pub(super) kept: FxHashMap<EdgeId, Kept<'g>>,
    /// By depth, then by the order of asking.
    unplanned: BinaryHeap<(usize, usize, EdgeId)>,
    groups: Vec<Outputs<'g>>,
    repeats: Repeats,
    /// What the first round repeated.
    apart: FxHashSet<EdgeId>,
    will_merge: bool,
}

impl<'g> Planner<'g> {
    /// Plans for `goals`; and once more, if that did some costly work twice.
    pub(super) fn plan(&mut self, goals: &[&'g Edge], delivery: Delivery) {
        self.round(goals, delivery);
        if !self.repeats.found.is_empty() {
            *self = Self { apart: std::mem::take(&mut self.repeats.found), ..Self::default() };
            self.round(goals, delivery);
        }
        if self.tasks.len() > 1 {
            self.tasks = just_in_time(std::mem::take(&mut self.tasks).into_vec()).into();
        }
        if delivery == Delivery::Merged {
            self.merge(goals);
        }
    }

    fn round(&mut self, goals: &[&'g Edge], delivery: Delivery) {
        let output = |(n, &edge): (usize, &&'g Edge)| Output {
            edge,
            goal: matches!(delivery, Delivery::Strided | Delivery::Whole).then_some(n),
        };
        let mut outputs: Outputs = goals.iter().enumerate().map(output).collect();
        self.will_merge = delivery == Delivery::Merged;
        match delivery {
            Delivery::Merged => goals.iter().for_each(|goal| _ = self.require(goal)),
            Delivery::Whole => self.add(outputs),
            Delivery::Strided => alike(&outputs).into_iter().for_each(|group| self.add_fused(group)),
            Delivery::Shared => {
                outputs.retain(|output| self.require(output.edge) && output.edge.node.op.routine().is_none());
                self.groups = alike(&outputs).into_vec();
                for (n, output) in self
                    .groups
                    .iter()
                    .enumerate()
                    .flat_map(|(n, group)| group.iter().map(move |output| (n, output)))
                {
                    self.kept.entry(output.edge.id()).and_modify(|kept| kept.group = Some(n));
                }
            }
        }
        while let Some((.., id)) = self.unplanned.pop() {
            let outputs = self.take_with_companions(id);
            if !outputs.is_empty() {
                self.add(outputs);
            }
        }
    }

    /// Adds a reader of `edge` in memory, and tells whether it is the first.
    fn require(&mut self, edge: &'g Edge) -> bool {
        let asked = self.kept.len();
        let kept =
            self.kept.entry(edge.id()).or_insert(Kept { edge, readers: 0, is_planned: false, group: None });
        kept.readers += 1;
        if kept.readers == 1 {
            self.unplanned.push((edge.depth(), asked, edge.id()));
        }
        kept.readers == 1
    }

    /// The edges still to plan among that one, the other results of its node, and the goals like it.
    fn take_with_companions(&mut self, id: EdgeId) -> Outputs<'g> {
        let Kept { edge, group, is_planned, .. } = self.kept[&id];
        if is_planned {
            return Outputs::new();
        }
        let mut ids: SmallVec<[EdgeId; 2]> =
            (0..edge.node.results.len()).map(|result| (id.0, result)).collect();
        if let Some(group) = group {
            ids.extend(std::mem::take(&mut self.groups[group]).iter().map(|output| output.edge.id()));
        }
        let take = |id: &EdgeId| {
            let kept = self.kept.get_mut(id).filter(|kept| !kept.is_planned)?;
            kept.is_planned = true;
            Some(Output { edge: kept.edge, goal: None })
        };
        ids.iter().filter_map(take).collect()
    }

    fn add(&mut self, outputs: Outputs<'g>) {
        let node = &outputs[0].edge.node;
        let Some(routine) = node.op.routine() else { return self.add_fused(outputs) };
        let (mut inputs, mut jobs) = (&node.inputs[..], SmallVec::new());
        let needed = routine
            .needed_jobs(&outputs.iter().map(|output| output.edge.result).collect::<SmallVec<[_; 2]>>());
        while let Some(own) = inputs.split_off(..routine.job_len(jobs.len())) {
            static STAND_IN: LazyLock<Edge> = LazyLock::new(|| Edge::scalar(&false));
            let is_needed = needed.as_ref().is_none_or(|needed| needed[jobs.len()]);
            let roots: SmallVec<[&Edge; 2]> =
                if is_needed { own.iter().collect() } else { smallvec::smallvec![&*STAND_IN] };
            jobs.push(fuse_plainly(&roots, &|edge| self.is_apart(edge)));
        }
        self.push(Task { outputs, routine: Some(routine), jobs });
    }

    /// Adds one task for `outputs`, which have one shape; or several, if they cannot share a kernel.
    fn add_fused(&mut self, mut outputs: Outputs<'g>) {
        let roots: SmallVec<[&Edge; 2]> = outputs.iter().map(|output| output.edge).collect();
        let fusion = fuse(&roots, &|edge| self.is_apart(edge));
        // What is as deep as a root might depend on it.
        let least_depth = roots.iter().map(|root| root.depth()).min().unwrap_or(0);
        if outputs.len() > 1
            && (fusion.is_full && !is_one_call(&roots)
                || fusion.needs().any(|edge| edge.depth() >= least_depth))
        {
            let rest = outputs.drain(outputs.len() / 2..).collect();
            self.add_fused(outputs);
            return self.add_fused(rest);
        }
        self.push(Task { outputs, routine: None, jobs: smallvec::smallvec![fusion] });
    }

    pub(super) fn is_apart(&self, edge: &Edge) -> Apart {
        match self.kept.get(&edge.id()) {
            Some(Kept { readers: 0, .. }) => Apart::Absorbed,
            None if !self.apart.contains(&edge.id()) => Apart::No,
            _ => Apart::Yes,
        }
    }

    fn push(&mut self, task: Task<'g>) {
        task.jobs.iter().for_each(|job| self.repeats.note(job, self.will_merge));
        task.needs().for_each(|edge| _ = self.require(edge));
        self.tasks.push(task);
    }
}

fn is_one_call(roots: &[&Edge]) -> bool {
    roots.iter().all(|root| matches!(root.node.op, Op::Call(_)) && root.id().0 == roots[0].id().0)
}

/// Groups the outputs that have one shape, and come from reductions or do not.
fn alike<'g>(outputs: &[Output<'g>]) -> SmallVec<[Outputs<'g>; 1]> {
    let mut groups: SmallVec<[Outputs; 1]> = SmallVec::new();
    if let [only] = outputs {
        groups.push(smallvec::smallvec![*only]);
        return groups;
    }
    let mut open = FxHashMap::default();
    for &output in outputs {
        let kind = (output.edge.shape(), output.edge.anchor().map(|anchor| anchor.node.inputs[0].shape()));
        let group = open.entry(kind).or_insert(usize::MAX);
        if groups.get(*group).is_none_or(|group| group.len() == MAX_OUTPUTS) {
            *group = groups.len();
            groups.push(Outputs::new());
        }
        groups[*group].push(output);
    }
    groups
}
