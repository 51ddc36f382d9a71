//! What a program takes, and which values it can bear.

use serde::{Deserialize, Serialize};

use crate::ty::Ty;

/// No [`Role::Count`], length of a [`Role::Short`] or item of [`Role::Counts`] is greater.
pub(crate) const MAX_COUNT: u64 = 40;

/// How to launch a program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Signature {
    /// Names the program, and fills its arrays.
    pub seed: u64,
    /// The size of a block, along x and y.
    pub threads: [u32; 2],
    /// Whether the grid may have more than one row.
    pub is_planar: bool,
    /// How often the block fills its shared tile and then reads it. With 0 there is no tile.
    pub rounds: usize,
    /// The kernel's parameters.
    pub params: Vec<Param>,
}

/// A parameter of a kernel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Param {
    /// As in the source.
    pub name: String,
    /// Of the scalar, or of each item.
    pub ty: Ty,
    /// What it is for.
    pub role: Role,
}

/// A program ends, and has no race, with any arguments that suit their roles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// A scalar that is small enough to bound a loop.
    Count,
    /// Any scalar.
    Wild,
    /// A slice of any values.
    Long,
    /// A slice that is short enough to loop over.
    Short,
    /// A slice of counts.
    Counts,
    /// An `NdRef` with two axes.
    View,
    /// A mutable slice, of which each thread owns this many items.
    Output(Width),
}

/// How many items of an output belong to each thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Width {
    /// A constant.
    Fixed(usize),
    /// The first argument.
    Argument,
}

impl Signature {
    /// The threads of a block.
    pub fn block_len(&self) -> usize {
        (self.threads[0] * self.threads[1]) as usize
    }
}
