//! Gathers the elementwise operations behind an edge into the program of one kernel.
//!
//! Views cost nothing: each is composed into the map from the kernel's positions to those of a node,
//! and ends up in the strides of what is read.

use std::collections::BinaryHeap;

use cuprous_compiler::build::Layout;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::node::{Edge, EdgeId};
use super::op::{Elementwise, Op};
use crate::array::{AxisMap, Geometry};

/// Beyond these, a kernel compiles slowly or runs out of registers, so the rest goes to earlier kernels.
const MAX_STEPS: usize = 192;
const MAX_INPUTS: usize = 24;
/// Leaves room, among a kernel's 4096 bytes of parameters, for the shape and the output.
const MAX_PARAM_WORDS: usize = 320;
/// Room is kept for an edge with this few reads, or each term of a long sum would get a kernel of its own.
const MAX_RESERVED_READS: usize = 4;

/// What a kernel computes for one position. It says nothing of sizes or values, so it can key a cache.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Program {
    /// Each comes after its arguments.
    pub(super) steps: SmallVec<[Step; 8]>,
    /// The steps that are its results.
    pub(super) outputs: SmallVec<[u16; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Step {
    pub(super) action: Action,
    pub(super) element: &'static Layout,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Action {
    /// The element of that input.
    Input(usize),
    /// The scalar whose words start there.
    Scalar(usize),
    /// The operation, on the first so many of these steps.
    Apply(Elementwise, [u16; 3], u8),
}

/// An edge that the kernel does not compute itself, as the kernel's positions see it.
pub(super) struct Input<'g> {
    pub(super) edge: &'g Edge,
    /// Into its buffer; or, if it is yet to be computed, into a contiguous one.
    pub(super) geometry: Geometry,
}

impl Input<'_> {
    pub(super) fn needs_computing(&self) -> bool {
        !matches!(self.edge.node.op, Op::Read(_) | Op::Positions)
    }
}

pub(super) struct Fusion<'g> {
    pub(super) shape: &'g [usize],
    pub(super) program: Program,
    pub(super) inputs: SmallVec<[Input<'g>; 4]>,
    pub(super) words: SmallVec<[u64; 4]>,
}

/// An edge, seen through a map. It is one step of the program.
struct Visit<'g> {
    edge: &'g Edge,
    map: usize,
    /// Its arguments are still numbered as visits.
    action: Option<Action>,
}

struct Fuser<'g> {
    fusion: Fusion<'g>,
    /// Maps are few, so visits name them by position.
    maps: SmallVec<[AxisMap; 2]>,
    visits: SmallVec<[Visit<'g>; 8]>,
    seen: FxHashMap<(EdgeId, usize), u16>,
    /// Deepest first, so that an edge is decided after all that use it.
    undecided: BinaryHeap<(usize, u16)>,
    order: SmallVec<[u16; 8]>,
}

/// The program for `root`, broadcast to `shape`. It reads the edges for which `is_computed` holds.
pub(super) fn fuse<'g>(
    root: &'g Edge,
    shape: &'g [usize],
    is_computed: impl Fn(&Edge) -> bool,
) -> Fusion<'g> {
    let (program, inputs, words, maps, visits, seen, undecided, order) = Default::default();
    let mut fuser =
        Fuser { fusion: Fusion { shape, program, inputs, words }, maps, visits, seen, undecided, order };
    fuser.maps.push(AxisMap::stretch(root.shape(), shape));
    fuser.visit(root, 0);
    while let Some((_, next)) = fuser.undecided.pop() {
        let Visit { edge, map, .. } = fuser.visits[usize::from(next)];
        let action = match edge.node.op {
            Op::Elementwise(op) if !is_computed(edge) && (next == 0 || fuser.has_room_for(edge)) => {
                fuser.expand(op, edge, map)
            }
            _ => fuser.input(edge, map),
        };
        fuser.visits[usize::from(next)].action = Some(action);
        fuser.order.push(next);
    }
    fuser.finish()
}

impl<'g> Fuser<'g> {
    /// The number of the visit to `edge` through the map with that number.
    fn visit(&mut self, mut edge: &'g Edge, mut map: usize) -> u16 {
        if let Op::View(view) = &edge.node.op {
            (edge, map) = (&edge.node.inputs[0], self.intern(self.maps[map].of(view)));
        }
        let fresh = self.visits.len() as u16;
        let number = *self.seen.entry((edge.id(), map)).or_insert(fresh);
        if number != fresh {
            return number;
        }
        let mut action = None;
        match &edge.node.op {
            Op::Scalar(words) => {
                action = Some(Action::Scalar(self.fusion.words.len()));
                self.fusion.words.extend_from_slice(words);
            }
            Op::Read(_) => action = Some(self.input(edge, map)),
            _ => self.undecided.push((edge.depth(), fresh)),
        }
        self.visits.push(Visit { edge, map, action });
        fresh
    }

    fn intern(&mut self, map: AxisMap) -> usize {
        self.maps.iter().position(|known| *known == map).unwrap_or_else(|| {
            self.maps.push(map);
            self.maps.len() - 1
        })
    }

    /// Assumes that, of the undecided edges and the inputs of `edge`, the small will be fused and the rest read.
    fn has_room_for(&self, edge: &Edge) -> bool {
        let undecided = self.undecided.iter().map(|&(_, number)| self.visits[usize::from(number)].edge);
        let reserved = |edge: &Edge| if edge.reads() <= MAX_RESERVED_READS { edge.reads() } else { 1 };
        let inputs =
            self.fusion.inputs.len() + undecided.chain(&edge.node.inputs).map(reserved).sum::<usize>();
        let scalars = edge
            .node
            .inputs
            .iter()
            .map(|input| if let Op::Scalar(words) = &input.node.op { words.len() } else { 0 });
        let words = self.fusion.words.len() + scalars.sum::<usize>() + inputs * (1 + self.fusion.shape.len());
        self.visits.len() < MAX_STEPS && inputs <= MAX_INPUTS && words <= MAX_PARAM_WORDS
    }

    fn expand(&mut self, op: Elementwise, edge: &'g Edge, map: usize) -> Action {
        let mut args = [0; 3];
        for (arg, input) in args.iter_mut().zip(&edge.node.inputs) {
            let is_alike = input.shape() == edge.shape() || matches!(input.node.op, Op::Scalar(_));
            let map = if is_alike {
                map
            } else {
                self.intern(self.maps[map].of(&AxisMap::stretch(input.shape(), edge.shape())))
            };
            *arg = self.visit(input, map);
        }
        Action::Apply(op, args, edge.node.inputs.len() as u8)
    }

    /// Each `&x` is a node of its own, so reads are shared by what they read.
    fn input(&mut self, edge: &'g Edge, map: usize) -> Action {
        let geometry = match edge.stored() {
            Some(stored) => stored.geometry.view(&self.maps[map]),
            None => Geometry::contiguous(edge.shape()).view(&self.maps[map]),
        };
        let is_same = |known: &Input| match (known.edge.stored(), edge.stored()) {
            (Some(a), Some(b)) => std::sync::Arc::ptr_eq(&a.buffer, &b.buffer) && known.geometry == geometry,
            _ => false,
        };
        let inputs = &mut self.fusion.inputs;
        Action::Input(inputs.iter().position(is_same).unwrap_or_else(|| {
            inputs.push(Input { edge, geometry });
            inputs.len() - 1
        }))
    }

    /// Puts what was decided at sight first, then the rest in the reverse of the order of deciding.
    fn finish(mut self) -> Fusion<'g> {
        let at_sight = |&number: &u16| {
            matches!(self.visits[usize::from(number)].edge.node.op, Op::Scalar(_) | Op::Read(_))
        };
        let order = (0..self.visits.len() as u16).filter(at_sight).chain(self.order.iter().rev().copied());
        let mut positions: SmallVec<[u16; 16]> = smallvec::smallvec![0; self.visits.len()];
        let program = &mut self.fusion.program;
        for number in order.map(usize::from) {
            let Visit { edge, action: Some(mut action), .. } = self.visits[number] else { continue };
            if let Action::Apply(_, args, count) = &mut action {
                args[..usize::from(*count)].iter_mut().for_each(|arg| *arg = positions[usize::from(*arg)]);
            }
            positions[number] = program.steps.len() as u16;
            program.steps.push(Step { action, element: edge.element() });
        }
        program.outputs.push(positions[0]);
        self.fusion
    }
}
