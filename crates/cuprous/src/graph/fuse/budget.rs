//! How much one kernel takes. Beyond it, a kernel compiles slowly or runs out of registers, so the rest goes to
//! earlier kernels.

use super::Fusion;
use super::fuser::Fuser;
use crate::graph::node::Edge;
use crate::graph::op::Op;

const MAX_STEPS: usize = 192;
const MAX_INPUTS: usize = 24;
/// Each output after the first few adds this much room, as kernels that shared them out would read the same inputs again.
const STEPS_PER_OUTPUT: usize = 40;
const INPUTS_PER_OUTPUT: usize = 5;
const FEW_OUTPUTS: usize = 4;
/// Of a kernel's 4096 bytes of parameters, less a few for its schedule and its failures.
const MAX_PARAM_WORDS: usize = 496;
/// A length and its divider, in two spaces.
const WORDS_PER_AXIS: usize = 6;
/// Room is kept for an edge with this few reads, or each term of a long sum would get a kernel of its own.
const MAX_RESERVED_READS: usize = 4;

/// What a kernel assumes of the edges that it has yet to decide.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outlook {
    /// The small will be fused and the rest read, each from arrays of its own. The kernel is then sure to fit.
    Wary,
    /// They read nothing new. The kernel is of use only if it does not end up full.
    Hopeful,
}

impl Fuser<'_, '_> {
    pub(super) fn has_room_for(&self, edge: &Edge) -> bool {
        if self.outlook == Outlook::Hopeful {
            return !self.fusion.is_full && self.has_room(0, 0);
        }
        // A call is promised room with its first result, but takes that room only later.
        let promised = self.undecided.iter().filter(|visit| visit.is_whole_call).map(|visit| visit.edge);
        let expanding = promised.chain([edge]);
        let waiting = self.undecided.iter().filter(|visit| !visit.is_whole_call).map(|visit| visit.edge);
        let reserved =
            waiting.chain(expanding.clone().flat_map(|edge| &edge.node.inputs)).map(reserved_reads);
        self.has_room(reserved.sum(), expanding.map(added_words).sum())
    }

    /// Whether it could take that many more `inputs` and constant `words`.
    pub(super) fn has_room(&self, inputs: usize, words: usize) -> bool {
        let Fusion { program, shape, constants, .. } = &self.fusion;
        let inputs = self.fusion.inputs.len() + inputs;
        let operands = inputs + program.outputs.len();
        let words = constants.words.len() + words + operands + (operands + WORDS_PER_AXIS) * shape.len();
        let extra = program.outputs.len().saturating_sub(FEW_OUTPUTS);
        program.steps.len() < MAX_STEPS + extra * STEPS_PER_OUTPUT
            && inputs <= MAX_INPUTS + extra * INPUTS_PER_OUTPUT
            && words <= MAX_PARAM_WORDS
    }
}

fn reserved_reads(edge: &Edge) -> usize {
    match usize::from(edge.node.hints.reads) {
        reads @ ..=MAX_RESERVED_READS => reads,
        _ => 1,
    }
}

/// The constants that expanding `edge` adds: its own, and the scalars among its inputs.
fn added_words(edge: &Edge) -> usize {
    let own = match &edge.node.op {
        Op::Lookup(_) | Op::Concat(_) => 2 * edge.node.inputs.len(),
        op => op.callable().map_or(0, |callable| callable.words.len()),
    };
    own + edge.node.inputs.iter().map(scalar_words).sum::<usize>()
}

/// Those of `edge`, if it is a scalar or a view of one.
fn scalar_words(edge: &Edge) -> usize {
    let base = if matches!(edge.node.op, Op::View(_)) { &edge.node.inputs[0] } else { edge };
    if let Op::Scalar(words) = &base.node.op { words.len() } else { 0 }
}
