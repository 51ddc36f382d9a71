//! Nodes that call the user's function at each position.

use super::movement::common_shape;
use super::node::{ArrayType, Edge, Inputs};
use super::op::Op;
use crate::Result;
use crate::kernel::Callable;

impl Edge {
    /// The first result. The others are its siblings.
    #[track_caller]
    pub(crate) fn call(
        function: Result<Callable>,
        inputs: impl IntoIterator<Item = Result<Self>>,
    ) -> Result<Self> {
        let (inputs, function) = (inputs.into_iter().collect::<Result<Inputs>>()?, function?);
        let shape = common_shape(&inputs)?;
        let results =
            function.code.results().iter().map(|&element| ArrayType { element, shape: shape.clone() });
        Self::joining(Op::Call(function), inputs, results)
    }
}
