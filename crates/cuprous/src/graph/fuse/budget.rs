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
        let reserved = |edge: &Edge| match usize::from(edge.node.hints.reads) {
            reads @ ..=MAX_RESERVED_READS => reads,
            _ => 1,
        };
        let undecided = self.undecided.iter().map(|visit| visit.edge);
        let inputs =
            self.fusion.inputs.len() + undecided.chain(&edge.node.inputs).map(reserved).sum::<usize>();
        let scalars = edge.node.inputs.iter().map(|input| match &input.node.op {
            Op::Scalar(words) => words.len(),
            _ => 0,
        });
        let own = match &edge.node.op {
            Op::Lookup(_) | Op::Concat(_) => 2 * edge.node.inputs.len(),
            op => op.callable().map_or(0, |callable| callable.words.len()),
        };
        let operands = inputs + self.fusion.program.outputs.len();
        let words = self.fusion.constants.words.len()
            + scalars.sum::<usize>()
            + own
            + operands * (1 + self.fusion.shape.len());
        self.fusion.program.steps.len() < MAX_STEPS && inputs <= MAX_INPUTS && words <= MAX_PARAM_WORDS
    }
}
