//! Stops a thread from waiting for ever on one that has failed.

use crate::ir::{Access, Body, Instr, Kernel, Stmt, walk};

/// In a kernel that can fail, starts with `leave_if_failed` every loop that watches other threads.
pub fn add_polls(kernel: &mut Kernel) {
    if !kernel.can_fail() {
        return;
    }
    let mut is_used = vec![false; kernel.values.len()];
    walk(&kernel.body, &mut |instr| {
        instr.stmt.operands().iter().for_each(|value| is_used[value.index()] = true)
    });
    watches_others(&mut kernel.body, &is_used);
}

fn watches_others(body: &mut Body, is_used: &[bool]) -> bool {
    let mut watches = false;
    for Instr { stmt, source } in body {
        let inside = stmt.body_mut().is_some_and(|nested| watches_others(nested, is_used));
        watches |= match stmt {
            Stmt::Loop { body, .. } if inside => {
                body.insert(0, Instr { stmt: Stmt::LeaveIfFailed, source: *source });
                true
            }
            Stmt::Load { access: Access::Volatile, .. } | Stmt::Atomic { .. } | Stmt::Ballot { .. } => {
                stmt.results().iter().any(|result| is_used[result.index()])
            }
            _ => inside,
        };
    }
    watches
}
