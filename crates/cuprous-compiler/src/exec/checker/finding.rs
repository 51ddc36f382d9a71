//! What a checked run reports.

use crate::exec::Fault;
use crate::ir::{Scope, SourceId, Space};

/// Why a checked run stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    /// One of the kernel's own checks failed.
    Fault(Fault),
    /// Two threads used the same byte, at least one wrote it, and nothing ordered them.
    Race {
        /// Where the byte is.
        space: Space,
        /// The access that ran first here. On a GPU either may.
        earlier: Event,
        /// The access that revealed the race.
        later: Event,
    },
    /// A thread read shared memory that no thread of its block had written.
    Unwritten(Event),
    /// Some threads reached a statement without the rest of their scope.
    Divergent {
        /// Who should have been there.
        scope: Scope,
        /// The statement.
        source: Option<SourceId>,
        /// The block of a thread that was not.
        block: [u32; 3],
        /// That thread.
        thread: [u32; 3],
    },
}

/// One thread's access to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    /// What it did.
    pub action: Action,
    /// Absent in generated code.
    pub source: Option<SourceId>,
    /// The thread's block.
    pub block: [u32; 3],
    /// The thread's place in that block.
    pub thread: [u32; 3],
}

/// What an access does to memory. Volatile counts as atomic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// A plain store.
    Write,
    /// A plain load.
    Read,
    /// A volatile store.
    AtomicWrite,
    /// A volatile load.
    AtomicRead,
    /// A read and a write in one step.
    AtomicUpdate,
}

impl Action {
    pub(super) const ALL: [Self; 5] =
        [Self::Write, Self::Read, Self::AtomicWrite, Self::AtomicRead, Self::AtomicUpdate];

    pub(super) fn reads(self) -> bool {
        !matches!(self, Self::Write | Self::AtomicWrite)
    }

    pub(super) fn writes(self) -> bool {
        !matches!(self, Self::Read | Self::AtomicRead)
    }

    pub(super) fn is_atomic(self) -> bool {
        !matches!(self, Self::Write | Self::Read)
    }

    pub(super) fn conflicts_with(self, other: Self) -> bool {
        (self.writes() || other.writes()) && !(self.is_atomic() && other.is_atomic())
    }
}
