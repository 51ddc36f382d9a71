//! How a kernel's positions see a node.

use crate::array::{AxisMap, Geometry};
use crate::graph::program::StepId;

/// From the kernel's positions to a node's.
#[derive(PartialEq)]
pub(super) enum Map {
    Axes(AxisMap),
    /// To its row-major positions. Behind a reshape, that is all that can be said.
    Flat(Geometry),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Sight {
    /// Maps are few, so they are named by position.
    pub(super) map: u16,
    /// Where that step is false, the map leads outside the node.
    pub(super) guard: Option<StepId>,
}

impl Map {
    /// Where the kernel finds the elements that are at `stored`. For a flat map, those are contiguous.
    pub(super) fn geometry(&self, stored: &Geometry) -> Geometry {
        match self {
            Self::Axes(map) => stored.view(map),
            Self::Flat(flat) => Geometry { offset: flat.offset.wrapping_add(stored.offset), ..flat.clone() },
        }
    }

    /// The map to an input of shape `input`, which an operation broadcasts to `shape`.
    pub(super) fn to_input(&self, input: &[usize], shape: &[usize]) -> Self {
        match self {
            Self::Axes(map) => Self::Axes(map.of(&AxisMap::stretch(input, shape))),
            Self::Flat(flat) if input.iter().any(|&len| len != 1) => Self::Flat(flat.clone()),
            Self::Flat(flat) => {
                Self::Axes(AxisMap { shape: flat.shape.clone(), ..AxisMap::stretch(input, input) })
            }
        }
    }
}
