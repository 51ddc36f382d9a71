//! The operations of the graph.

use std::panic::Location;

use cuprous_compiler::ir::{Binary, Compare, Unary};
use smallvec::SmallVec;

use crate::array::{AxisMap, Strided};
use crate::maths::Function;

/// The bits of each scalar in an element.
pub(super) type Words = SmallVec<[u64; 2]>;

pub(super) enum Op {
    /// Elements in memory.
    Read(Strided),
    /// One element from the host, with no axes.
    Scalar(Words),
    /// 0, 1, 2 and so on along one axis, as `i64`.
    Positions,
    /// Its input is never itself a view or a read.
    View(AxisMap),
    /// The input's elements in row-major order, under the result's shape.
    Reshape,
    /// Its inputs broadcast to the result's shape.
    Elementwise(Elementwise),
    /// Bit `n` of `axes` is set if the input's axis `n` is reduced.
    Reduce { reducer: Reducer, axes: u32 },
}

/// What each element of a result is, given the elements of the inputs at the same position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Elementwise {
    Unary(Unary),
    Binary(Binary),
    /// An integer division, and the line to blame if it fails.
    Checked(Binary, &'static Location<'static>),
    Compare(Compare),
    /// As `Compare`, with the inputs swapped. Swapping the edges would change which array comes first.
    Mirrored(Compare),
    Select,
    /// To the result's element type.
    Cast,
    Function(Function),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Reducer {
    Sum,
    Product,
    Mean,
    Min,
    Max,
    All,
    Any,
    /// Has two results: the extreme, and its position.
    ArgMin,
    ArgMax,
}

impl Reducer {
    pub(super) fn finds_position(self) -> bool {
        matches!(self, Self::ArgMin | Self::ArgMax)
    }

    pub(super) fn needs_elements(self) -> bool {
        self.finds_position() || matches!(self, Self::Min | Self::Max)
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Sum => "sum",
            Self::Product => "product",
            Self::Mean => "mean",
            Self::Min => "min",
            Self::Max => "max",
            Self::All => "all",
            Self::Any => "any",
            Self::ArgMin => "argmin",
            Self::ArgMax => "argmax",
        }
    }
}
