//! What the checker knows of an access before it runs.

use super::Action;
use crate::ir::{Access, Kernel, SourceId, Space, Stmt};

#[derive(Clone, Copy)]
pub(in crate::exec) struct Site {
    pub(super) action: Action,
    pub(super) space: Space,
    /// For each lane. A power of two, to which the address is aligned.
    pub(super) bytes: usize,
    pub(super) source: Option<SourceId>,
}

impl Site {
    /// `None` if `stmt` cannot take part in a race.
    pub(in crate::exec) fn of(kernel: &Kernel, stmt: &Stmt, source: Option<SourceId>) -> Option<Self> {
        let (action, address, values) = match stmt {
            Stmt::Load { address, access: Access::Plain, .. } => (Action::Read, address, stmt.results()),
            Stmt::Load { address, access: Access::Volatile, .. } => {
                (Action::AtomicRead, address, stmt.results())
            }
            Stmt::Store { address, values, access: Access::Volatile } => {
                (Action::AtomicWrite, address, &values[..])
            }
            Stmt::Store { address, values, .. } => (Action::Write, address, &values[..]),
            Stmt::Atomic { address, .. } => (Action::AtomicUpdate, address, stmt.results()),
            _ => return None,
        };
        let bytes = kernel.ty(values[0]).bytes() as usize * values.len();
        Some(Self { action, space: kernel.ty(address.pointer).space()?, bytes, source })
    }
}
