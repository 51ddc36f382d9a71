//! The operations of the graph.

use smallvec::SmallVec;

use super::elementwise::Elementwise;
use super::lookup::Lookup;
use super::reduction::Combiner;
use super::routine::Routine;
use super::routines::compact::{Compact, Pack};
use super::routines::concat::Concat;
use super::routines::library::Library;
use super::routines::scan::Scan;
use super::routines::scatter::Scatter;
use super::routines::sort::{Scalars, Sort};
use crate::array::{AxisMap, Strided};
use crate::kernel::Callable;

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
    /// The input's elements in row-major order, under the result's shape. Its input is never itself a reshape.
    Reshape,
    /// Its inputs broadcast to the result's shape.
    Elementwise(Elementwise),
    /// The user's function at each position. Its inputs broadcast to the shape of its results.
    Call(Callable),
    /// Reads its first input where the others say. Those broadcast to the result's shape.
    Lookup(Lookup),
    /// Bit `n` of `axes` is set if the input's axis `n` is reduced. The result keeps all of those, or none.
    Reduce {
        combiner: Combiner,
        axes: u32,
    },
    Concat(Concat),
    Scan(Scan),
    Scatter(Scatter),
    Pack(Pack),
    Compact(Compact),
    Sort(Sort),
    Scalars(Scalars),
    Library(Library),
}

impl Op {
    /// What runs it, if it cannot be fused.
    pub(super) fn routine(&self) -> Option<&dyn Routine> {
        match self {
            Self::Concat(concat) if !concat.fuses() => Some(concat),
            Self::Scan(scan) => Some(scan),
            Self::Scatter(scatter) => Some(scatter),
            Self::Pack(pack) => Some(pack),
            Self::Compact(compact) => Some(compact),
            Self::Sort(sort) => Some(sort),
            Self::Scalars(scalars) => Some(scalars),
            Self::Library(library) => Some(library),
            _ => None,
        }
    }

    /// The user's function in it.
    pub(super) fn callable(&self) -> Option<&Callable> {
        match self {
            Self::Call(callable) | Self::Reduce { combiner: Combiner::User(callable), .. } => Some(callable),
            _ => self.routine()?.callable(),
        }
    }
}
