//! An accumulator whose states are never empty.
//!
//! So the first element of a line comes out as it is, and the user's function sees only stretches of the line.

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::Value;

use crate::graph::codegen::{Accumulator, Leaves, Order, when_or, zeros};
use crate::graph::program::Constants;
use crate::graph::reduction::Combiner;
use crate::graph::routines::emitter::{Emitter, Int};

/// How much code a loop's unrolled combinations may be, in simple steps.
const MAX_UNROLLED_SIZE: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Operator {
    accumulator: Accumulator,
    /// It cannot fail, so it may be computed where its result is not wanted.
    is_builtin: bool,
}

impl Operator {
    pub(super) fn new<'a>(
        combiner: &'a Combiner,
        element: &'static Layout,
        constants: &mut Constants<'a>,
    ) -> Self {
        Self {
            accumulator: Accumulator::new(combiner, element, 0, constants),
            is_builtin: combiner.reducer().is_some(),
        }
    }

    pub(super) fn element(self) -> &'static Layout {
        self.accumulator.element
    }

    pub(super) fn state(self) -> &'static Layout {
        self.accumulator.parts().next().unwrap_or(self.element())
    }

    /// How many combinations a thread can afford the code for: a power of two.
    pub(super) fn copies(self) -> usize {
        crate::graph::codegen::power_of_two_below(MAX_UNROLLED_SIZE / self.accumulator.size().max(1))
    }

    /// A state that is never used.
    pub(super) fn blank(self, e: &Emitter) -> Leaves {
        e.with(|b, _| zeros(b, [self.state()]))
    }

    /// The state of `earlier` and then `later`. Either may also be an element.
    pub(super) fn join(self, e: &Emitter, earlier: &[Value], later: &[Value]) -> Option<Leaves> {
        let always = e.truth(true);
        self.join_if(e, always, earlier, later)
    }

    /// As [`Self::join`] where `continues` holds, and the state of `later` elsewhere.
    pub(super) fn join_if(
        self,
        e: &Emitter,
        continues: Int,
        earlier: &[Value],
        later: &[Value],
    ) -> Option<Leaves> {
        e.with(|b, params| {
            let (unused, len) = (b.constant(0u32), later.len());
            let [earlier, later] = [earlier, later].map(|side| self.accumulator.lift(b, side, unused));
            let condition = (!self.is_builtin).then_some(continues.value);
            let joined = when_or(b, condition, &later, |b| {
                self.accumulator.combine(b, params, &earlier, &later, Order::Sorted)
            })?;
            Some((0..len).map(|n| b.select(continues.value, joined[n], later[n])).collect())
        })
    }

    pub(super) fn finish(self, e: &Emitter, state: &[Value]) -> Leaves {
        let leaves = self.element().leaves();
        e.with(|b, _| leaves.iter().zip(state).map(|(leaf, &scalar)| b.convert(leaf.ty, scalar)).collect())
    }
}
