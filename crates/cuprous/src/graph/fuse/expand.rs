//! The steps that each kind of node becomes.

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::Type;
use smallvec::{SmallVec, smallvec};

use super::fuser::{Args, Fuser, Visit};
use super::sight::{Map, Sight};
use super::{Input, Origin};
use crate::array::{Along, AxisMap, Geometry, Source};
use crate::graph::codegen::Accumulator;
use crate::graph::lookup::Lookup;
use crate::graph::node::Edge;
use crate::graph::op::Op;
use crate::graph::program::Action;
use crate::graph::reduction::Combiner;

impl<'g> Fuser<'g, '_> {
    /// The action and the arguments of a visit's step, if this kernel can compute it.
    pub(super) fn expand(
        &mut self,
        Visit { edge, sight, is_whole_call, .. }: Visit<'g>,
    ) -> Option<(Action, Args)> {
        let inputs = &edge.node.inputs;
        match &edge.node.op {
            Op::Elementwise(op) => Some((Action::Apply(*op), self.broadcast(inputs, edge, sight))),
            Op::Call(callable) if is_whole_call => {
                let call = self.fusion.constants.add_callable(callable);
                Some((Action::Call(call), self.broadcast(inputs, edge, sight)))
            }
            Op::Call(_) => Some((Action::Result(edge.result), smallvec![self.visit_call(edge, sight)])),
            Op::Lookup(lookup) => {
                let action = self.lookup(lookup, &inputs[0], &self.axis_map(sight)?);
                Some((action, self.broadcast(&inputs[1..], edge, sight)))
            }
            Op::Concat(concat) if concat.fuses() => {
                Some((Action::Choose, self.concat(edge, concat.axis, &self.axis_map(sight)?, sight)))
            }
            Op::Reduce { combiner, .. } if sight.guard.is_none() => self.reduce(edge, combiner, sight),
            _ => None,
        }
    }

    fn axis_map(&self, sight: Sight) -> Option<AxisMap> {
        if let Map::Axes(map) = self.map(sight) { Some(map.clone()) } else { None }
    }

    /// Visits `inputs`, which are broadcast to the shape of `edge`.
    fn broadcast(&mut self, inputs: &'g [Edge], edge: &Edge, sight: Sight) -> Args {
        let visit = |input: &'g Edge| {
            if input.shape() == edge.shape() && input.len() != 1 || matches!(input.node.op, Op::Scalar(_)) {
                return self.visit(input, sight);
            }
            let sight = self.through(self.map(sight).to_input(input.shape(), edge.shape()), sight);
            self.visit(input, sight)
        };
        inputs.iter().map(visit).collect()
    }

    fn lookup(&mut self, lookup: &Lookup, table: &'g Edge, map: &AxisMap) -> Action {
        let computed =
            |edge: &'g Edge| (Origin::Computed(edge.unshaped()), Geometry::contiguous(edge.shape()));
        let (origin, own) = match &table.node.op {
            Op::Read(stored) => (Origin::Stored(&stored.buffer), stored.geometry.clone()),
            Op::View(view) => {
                let (origin, base) = computed(&table.node.inputs[0]);
                (origin, base.view(view))
            }
            _ => computed(table),
        };
        let words: SmallVec<[u64; 4]> =
            lookup.axes.iter().flat_map(|&axis| [own.shape[axis] as u64, own.strides[axis] as u64]).collect();
        let jumps = lookup.axes.iter().fold(0, |bits, &axis| bits | own.strides[axis].unsigned_abs());
        let input = Input {
            origin,
            element: table.element(),
            geometry: own.view(&map.of(&lookup.map)),
            jumps: Some(jumps),
        };
        Action::Lookup {
            method: lookup.method,
            table: self.operand(input),
            first_word: self.fusion.constants.add(&words),
        }
    }

    /// Visits each part that the kernel can see, under a guard that tells where it does.
    fn concat(&mut self, edge: &'g Edge, axis: usize, map: &AxisMap, sight: Sight) -> Args {
        let (source, shape) = (map.sources[axis], edge.shape());
        let (first, last) = extent(source, &map.shape);
        let starts = edge.node.inputs.iter().scan(0, |end, part| {
            let start = std::mem::replace(end, *end + part.shape()[axis] as i128);
            Some((part, start, start.max(first)..(*end).min(last + 1)))
        });
        let mut parts: SmallVec<[_; 4]> = starts.filter(|(.., seen)| !seen.is_empty()).collect();
        if parts.is_empty() {
            // No position gets here, so any part will do.
            parts.push((&edge.node.inputs[0], 0, 0..0));
        }
        let coordinate = (parts.len() > 1).then(|| {
            let geometry = Geometry::contiguous(&[shape[axis]])
                .view(&AxisMap { shape: map.shape.clone(), sources: smallvec![source] });
            let element = Layout::of(Type::I64);
            let operand = self.operand(Input { origin: Origin::Positions, element, geometry, jumps: None });
            self.add(Action::Input(operand), Args::new(), element, None)
        });
        let mut args = Args::new();
        for (n, (part, start, seen)) in parts.iter().enumerate() {
            let mut shifted = AxisMap::stretch(part.shape(), shape);
            shifted.sources[axis] =
                Source { start: start.wrapping_neg() as usize, along: Some(Along { axis, step: 1 }) };
            let mut sight = self.through(Map::Axes(map.of(&shifted)), sight);
            if let Some(coordinate) = coordinate {
                let first_word =
                    self.fusion.constants.add(&[seen.start as u64, (seen.end - seen.start) as u64]);
                let guard = self.add(
                    Action::Within(first_word),
                    smallvec![coordinate],
                    Layout::of(Type::Bool),
                    sight.guard,
                );
                args.extend((n + 1 < parts.len()).then_some(guard));
                sight.guard = Some(guard);
            }
            args.push(self.visit(part, sight));
        }
        args
    }

    fn reduce(&mut self, edge: &'g Edge, combiner: &'g Combiner, sight: Sight) -> Option<(Action, Args)> {
        let map = self.axis_map(sight)?;
        let (map, input) = (self.frame.admit(edge, &map, &self.fusion.reductions)?, &edge.node.inputs[0]);
        self.fusion.reductions.push(edge.id());
        let count = input.len().checked_div(edge.len()).unwrap_or(0);
        let accumulator = Accumulator::new(combiner, input.element(), count, &mut self.fusion.constants);
        let sight = self.through(Map::Axes(map), sight);
        Some((Action::Reduce(accumulator), smallvec![self.visit(input, sight)]))
    }
}

/// The least and the greatest coordinate that `source` gives over the positions of `shape`.
fn extent(source: Source, shape: &[usize]) -> (i128, i128) {
    let start = source.start as isize as i128;
    let reach =
        source.along.map_or(0, |along| along.step as i128 * shape[along.axis].saturating_sub(1) as i128);
    (start + reach.min(0), start + reach.max(0))
}
