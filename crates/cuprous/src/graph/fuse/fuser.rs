//! Walks back from the roots, deciding for each edge whether to compute it or to read it.

use std::sync::Arc;

use cuprous_compiler::build::Layout;
use smallvec::{SmallVec, smallvec};

use super::budget::Outlook;
use super::frame::Frame;
use super::sight::{Map, Sight};
use super::{Apart, Fusion, Input, IsApart, Origin, Use};
use crate::array::Geometry;
use crate::graph::mark::Mark;
use crate::graph::node::{Edge, EdgeId};
use crate::graph::op::Op;
use crate::graph::program::{Action, Step, StepId};

pub(super) type Args = SmallVec<[StepId; 4]>;

/// An edge, as the kernel sees it. It becomes one step.
#[derive(Clone, Copy)]
pub(super) struct Visit<'g> {
    pub(super) edge: &'g Edge,
    pub(super) sight: Sight,
    /// It stands for the call behind the edge, with all its results.
    pub(super) is_whole_call: bool,
    step: StepId,
    user: Option<EdgeId>,
}

/// Its lists are short, since a kernel's size is bounded, so it searches them.
pub(super) struct Fuser<'g, 'a> {
    /// Until the end, its steps are in the order in which they were seen.
    pub(super) fusion: Fusion<'g>,
    pub(super) frame: Frame<'g>,
    pub(super) maps: SmallVec<[Map; 1]>,
    pub(super) undecided: SmallVec<[Visit<'g>; 4]>,
    pub(super) outlook: Outlook,
    is_apart: IsApart<'a>,
    /// The outputs, as the kernel sees them.
    roots: SmallVec<[(EdgeId, Sight); 2]>,
    /// The edge whose inputs are being visited.
    user: Option<EdgeId>,
    seen: SmallVec<[(EdgeId, Sight, StepId); 8]>,
    /// The steps that were decided at sight, and the others in the order of deciding.
    early: SmallVec<[StepId; 8]>,
    late: SmallVec<[StepId; 8]>,
}

impl<'g, 'a> Fuser<'g, 'a> {
    pub(super) fn run(roots: &[&'g Edge], frame: Frame<'g>, is_apart: IsApart<'a>) -> Fusion<'g> {
        let again = (roots.len() > 1).then(|| frame.clone());
        let wary = Self::attempt(roots, frame, is_apart, Outlook::Wary);
        // Results that are evaluated together mostly share their inputs.
        let hopeful = again
            .filter(|_| wary.is_full)
            .map(|frame| Self::attempt(roots, frame, is_apart, Outlook::Hopeful));
        hopeful.filter(|fusion| !fusion.is_full).unwrap_or(wary)
    }

    fn attempt(roots: &[&'g Edge], frame: Frame<'g>, is_apart: IsApart<'a>, outlook: Outlook) -> Fusion<'g> {
        let (program, inputs, constants, reductions, long_chains) = Default::default();
        let to_rows = frame.anchor.map(|_| frame.to_outputs.clone());
        let fusion = Fusion {
            shape: frame.shape,
            reduced: 0,
            to_rows,
            side_rows: frame.side_rows.clone(),
            program,
            inputs,
            constants,
            reductions,
            long_chains,
            is_full: false,
        };
        let (maps, (undecided, seen, early, late)) =
            (smallvec![Map::Axes(frame.to_outputs.clone())], Default::default());
        let mut fuser = Self {
            fusion,
            frame,
            maps,
            undecided,
            outlook,
            is_apart,
            roots: SmallVec::new(),
            user: None,
            seen,
            early,
            late,
        };
        for (root, side) in
            roots.iter().zip((fuser.frame.side_rows.len()..).map(|n| n.checked_sub(roots.len())))
        {
            let map = side.map(|side| Map::Axes(fuser.frame.side_rows[side].clone()));
            let sight = map.map_or(Sight::default(), |map| fuser.through(map, Sight::default()));
            fuser.roots.push((root.id(), sight));
        }
        for (n, root) in roots.iter().enumerate() {
            let output = fuser.visit(root, fuser.roots[n].1);
            fuser.fusion.program.outputs.push(output);
        }
        while let Some(visit) = fuser.deepest() {
            fuser.decide(visit, fuser.roots.contains(&(visit.edge.id(), visit.sight)));
        }
        fuser.fusion.is_full |= outlook == Outlook::Hopeful && !fuser.has_room(0, 0);
        let Self { mut fusion, frame, early, late, .. } = fuser;
        fusion.program = fusion.program.reordered(early.into_iter().chain(late.into_iter().rev()));
        fusion.reduced = frame.reduced.unwrap_or(0);
        fusion
    }

    /// An edge is decided after all that use it, and a call after its results.
    fn deepest(&mut self) -> Option<Visit<'g>> {
        let rank = |&n: &usize| (self.undecided[n].edge.depth(), !self.undecided[n].is_whole_call);
        (0..self.undecided.len()).max_by_key(rank).map(|n| self.undecided.remove(n))
    }

    fn decide(&mut self, visit: Visit<'g>, is_root: bool) {
        let Visit { edge, sight, is_whole_call, step, .. } = visit;
        let is_first = is_root && self.fusion.program.outputs[0] == step;
        let is_called = matches!(edge.node.op, Op::Call(_)) && self.find(whole(edge), sight).is_some();
        let mut may_fuse = is_whole_call || is_root || (self.is_apart)(edge) != Apart::Yes;
        if may_fuse && !(is_first || is_called || self.has_room_for(edge)) {
            (may_fuse, self.fusion.is_full) = (false, true);
        }
        self.user = Some(edge.id());
        let expanded = if may_fuse { self.expand(visit) } else { None };
        if expanded.is_some() && edge.is_costly() {
            self.note_chain(visit);
        }
        let (action, args) = expanded.unwrap_or_else(|| (self.read(edge, sight), Args::new()));
        let own = &mut self.fusion.program.steps[usize::from(step)];
        (own.action, own.args) = (action, args);
        self.late.push(step);
    }

    /// Whether this kernel is to compute an edge that is marked to be kept: as an output, or as none writes it.
    fn computes(&self, kept: &Edge, sight: Sight) -> bool {
        self.roots.contains(&(kept.id(), sight)) || (self.is_apart)(kept) == Apart::Absorbed
    }

    fn note_chain(&mut self, Visit { edge, user, .. }: Visit) {
        let is_whole = edge.len() <= self.fusion.shape.iter().product();
        if is_whole && self.fusion.long_chains.iter().all(|known| known.edge != edge.id()) {
            self.fusion.long_chains.push(Use { edge: edge.id(), user, is_long: edge.ends_long_chain() });
        }
    }

    /// The step that gives `edge`.
    pub(super) fn visit(&mut self, mut edge: &'g Edge, mut sight: Sight) -> StepId {
        loop {
            let map = match (&edge.node.op, self.map(sight)) {
                (Op::View(view), Map::Axes(map)) => Map::Axes(map.of(view)),
                (Op::Reshape, map) if edge.node.inputs[0].node.hints.is_dense => {
                    Map::Flat(map.geometry(&Geometry::contiguous(edge.shape())))
                }
                (Op::Mark(mark), _) if *mark != Mark::Kept || self.computes(&edge.node.inputs[0], sight) => {
                    edge = &edge.node.inputs[edge.result];
                    continue;
                }
                _ => break,
            };
            (edge, sight) = (&edge.node.inputs[0], self.through(map, sight));
        }
        if matches!(edge.node.op, Op::Scalar(_)) {
            sight = Sight::default();
        }
        if let Some(step) = self.find(edge.id(), sight) {
            return step;
        }
        let action = match &edge.node.op {
            Op::Scalar(words) => Action::Scalar(self.fusion.constants.add_given(words)),
            Op::Read(_) | Op::Positions => self.read(edge, sight),
            _ => return self.postpone(edge, sight, false),
        };
        let is_same = |&id: &StepId| {
            let step = self.fusion.program.step(id);
            step.action == action && step.guard == sight.guard
        };
        let known = self.early.iter().copied().find(is_same);
        let step = known.unwrap_or_else(|| self.add(action, Args::new(), edge.element(), sight.guard));
        self.seen.push((edge.id(), sight, step));
        step
    }

    /// The step that makes the call of which `edge` is a result.
    pub(super) fn visit_call(&mut self, edge: &'g Edge, sight: Sight) -> StepId {
        self.find(whole(edge), sight).unwrap_or_else(|| self.postpone(edge, sight, true))
    }

    fn find(&self, id: EdgeId, sight: Sight) -> Option<StepId> {
        self.seen.iter().find(|seen| seen.0 == id && seen.1 == sight).map(|seen| seen.2)
    }

    fn postpone(&mut self, edge: &'g Edge, sight: Sight, is_whole_call: bool) -> StepId {
        let steps = &mut self.fusion.program.steps;
        let step = steps.len() as StepId;
        steps.push(Step { guard: sight.guard, ..Step::input(0, edge.element()) });
        self.seen.push((if is_whole_call { whole(edge) } else { edge.id() }, sight, step));
        self.undecided.push(Visit { edge, sight, is_whole_call, step, user: self.user });
        step
    }

    /// Adds a step that needs only others like it.
    pub(super) fn add(
        &mut self,
        action: Action,
        args: Args,
        element: &'static Layout,
        guard: Option<StepId>,
    ) -> StepId {
        let steps = &mut self.fusion.program.steps;
        self.early.push(steps.len() as StepId);
        steps.push(Step { action, args, element, guard });
        steps.len() as StepId - 1
    }

    pub(super) fn map(&self, sight: Sight) -> &Map {
        &self.maps[usize::from(sight.map)]
    }

    /// `sight`, with another map.
    pub(super) fn through(&mut self, map: Map, sight: Sight) -> Sight {
        let position = self.maps.iter().position(|known| *known == map).unwrap_or_else(|| {
            self.maps.push(map);
            self.maps.len() - 1
        });
        Sight { map: position as u16, ..sight }
    }

    fn read(&mut self, edge: &'g Edge, sight: Sight) -> Action {
        let (origin, geometry) = match &edge.node.op {
            Op::Read(stored) => (Origin::Stored(&stored.buffer), self.map(sight).geometry(&stored.geometry)),
            op => (
                if matches!(op, Op::Positions) {
                    Origin::Positions
                } else {
                    Origin::Computed(edge.unshaped())
                },
                self.map(sight).geometry(&Geometry::contiguous(edge.shape())),
            ),
        };
        Action::Input(self.operand(Input { origin, element: edge.element(), geometry, jumps: None }))
    }

    /// The number of `input`. Each `&x` is a node of its own, so reads are shared by what they read.
    pub(super) fn operand(&mut self, input: Input<'g>) -> usize {
        let is_same = |known: &Input| {
            let is_same_origin = match (known.origin, input.origin) {
                (Origin::Stored(a), Origin::Stored(b)) => Arc::ptr_eq(a, b),
                (Origin::Computed(a), Origin::Computed(b)) => a.id() == b.id(),
                (Origin::Positions, Origin::Positions) => true,
                _ => false,
            };
            is_same_origin && known.geometry == input.geometry && known.jumps == input.jumps
        };
        self.fusion.inputs.iter().position(is_same).unwrap_or_else(|| {
            self.fusion.inputs.push(input);
            self.fusion.inputs.len() - 1
        })
    }
}

/// Stands for all the results of the node behind `edge`.
fn whole(edge: &Edge) -> EdgeId {
    (edge.id().0, usize::MAX)
}
