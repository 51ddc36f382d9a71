//! How much one kernel takes. Beyond it, a kernel compiles slowly or runs out of registers, so the rest goes to
//! earlier kernels.

use super::fuser::Fuser;
use crate::graph::node::Edge;
use crate::graph::op::Op;

const MAX_STEPS: usize = 192;
const MAX_INPUTS: usize = 24;
/// Leaves room, among a kernel's 4096 bytes of parameters, for the shape.
const MAX_PARAM_WORDS: usize = 320;
/// Room is kept for an edge with this few reads, or each term of a long sum would get a kernel of its own.
const MAX_RESERVED_READS: usize = 4;

impl Fuser<'_, '_> {
    /// Assumes that, of the undecided edges and the inputs of `edge`, the small will be fused and the rest read.
    pub(super) fn has_room_for(&self, edge: &Edge) -> bool {
        // A call is promised room with its first result, but takes that room only later.
        let promised = self.undecided.iter().filter(|visit| visit.is_whole_call).map(|visit| visit.edge);
        let expanding = promised.chain([edge]);
        let waiting = self.undecided.iter().filter(|visit| !visit.is_whole_call).map(|visit| visit.edge);
        let reserved =
            waiting.chain(expanding.clone().flat_map(|edge| &edge.node.inputs)).map(reserved_reads);
        let inputs = self.fusion.inputs.len() + reserved.sum::<usize>();
        let operands = inputs + self.fusion.program.outputs.len();
        let words = self.fusion.constants.words.len()
            + expanding.map(added_words).sum::<usize>()
            + operands * (1 + self.fusion.shape.len());
        self.fusion.program.steps.len() < MAX_STEPS && inputs <= MAX_INPUTS && words <= MAX_PARAM_WORDS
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
