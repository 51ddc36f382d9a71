//! Stops a thread from waiting for ever on one that has failed.

use crate::ir::{Access, Body, Instr, Kernel, Stmt, Value, walk};

/// In a kernel that can fail, adds `leave_if_failed` to every turn of a loop that watches other threads,
/// and ahead of every loop that branches on what a failed thread may have left unwritten.
pub fn add_polls(kernel: &mut Kernel) {
    if !kernel.can_fail() {
        return;
    }
    let mut is_used = vec![false; kernel.values.len()];
    walk(&kernel.body, &mut |instr| {
        instr.stmt.operands().iter().for_each(|value| is_used[value.index()] = true)
    });
    watches_others(&mut kernel.body, &is_used);

    let mut cooperates = false;
    walk(&kernel.body, &mut |instr| cooperates |= matches!(instr.stmt, Stmt::Barrier | Stmt::Shuffle { .. }));
    if cooperates {
        let is_suspect = suspects(kernel);
        branches_on_suspects(&mut kernel.body, &is_suspect);
    }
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
                Stmt::Let { .. } | Stmt::Load { access: Access::ReadOnly, .. }
                    if !operands.contains(&true) => {}
                _ => stmt.results().iter().for_each(mark),
            }
        });
    }
    is_suspect
}

/// A thread that failed before a barrier has reported it by the time the others pass, so one poll is enough.
fn branches_on_suspects(body: &mut Body, is_suspect: &[bool]) -> bool {
    let (mut branches, mut guards_loop) = (false, false);
    for Instr { stmt, .. } in body.iter_mut() {
        let inside = stmt.body_mut().is_some_and(|nested| branches_on_suspects(nested, is_suspect));
        match stmt {
            Stmt::Loop { .. } => guards_loop = inside,
            Stmt::If { condition, .. } => branches |= is_suspect[condition.index()],
            _ => {}
        }
        branches |= inside;
    }
    if guards_loop {
        let last = body.len() - 1;
        body.insert(last, Instr { stmt: Stmt::LeaveIfFailed, source: body[last].source });
    }
    branches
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
