//! Stops a thread from waiting for ever on one that has failed.

use crate::ir::{Access, Body, Instr, Kernel, Stmt, Value, walk};

/// In a kernel that can fail, starts with `leave_if_failed` every loop that watches other threads, or that
/// branches on what a failed thread may have left unwritten.
pub fn add_polls(kernel: &mut Kernel) {
    if !kernel.can_fail() {
        return;
    }
    let (mut is_used, mut cooperates) = (vec![false; kernel.values.len()], false);
    walk(&kernel.body, &mut |Instr { stmt, .. }| {
        stmt.operands().iter().for_each(|value| is_used[value.index()] = true);
        cooperates |= stmt.meets().is_some();
    });
    let is_suspect = suspects(kernel);
    poll_loops(&mut kernel.body, &|stmt| match stmt {
        Stmt::Load { access: Access::Volatile, .. } | Stmt::Atomic { .. } | Stmt::Asm { .. } => {
            stmt.results().iter().any(|result| is_used[result.index()])
        }
        Stmt::If { condition, .. } => cooperates && is_suspect[condition.index()],
        _ => false,
    });
}

/// Which values may come from another thread.
fn suspects(kernel: &Kernel) -> Vec<bool> {
    let mut is_suspect = vec![false; kernel.values.len()];
    let mut takes: Vec<&[Value]> = vec![&[]; kernel.labels];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        walk(&kernel.body, &mut |Instr { stmt, .. }| {
            let operands: Vec<bool> =
                stmt.operands().iter().map(|operand| is_suspect[operand.index()]).collect();
            let mut mark =
                |value: &Value| changed |= !std::mem::replace(&mut is_suspect[value.index()], true);
            match stmt {
                Stmt::Block { label, .. } | Stmt::Loop { label, .. } | Stmt::Jump { label, .. } => {
                    if stmt.body().is_some() {
                        takes[label.index()] = stmt.results();
                    }
                    takes[label.index()]
                        .iter()
                        .zip(operands)
                        .filter(|(_, passed)| *passed)
                        .for_each(|(taker, _)| mark(taker));
                }
                Stmt::Let { .. } | Stmt::Uniform { .. } | Stmt::Load { access: Access::ReadOnly, .. }
                    if !operands.contains(&true) => {}
                _ => stmt.results().iter().for_each(mark),
            }
        });
    }
    is_suspect
}

/// Adds a poll to each loop with a statement that `depends_on_others`, and tells whether `body` has one.
fn poll_loops(body: &mut Body, depends_on_others: &dyn Fn(&Stmt) -> bool) -> bool {
    let mut found = false;
    for Instr { stmt, source } in body {
        let inside = stmt.body_mut().is_some_and(|nested| poll_loops(nested, depends_on_others));
        if inside && let Stmt::Loop { body, .. } = stmt {
            body.insert(0, Instr { stmt: Stmt::LeaveIfFailed, source: *source });
        }
        found |= inside || depends_on_others(stmt);
    }
    found
}
