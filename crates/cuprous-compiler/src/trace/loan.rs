//! Refuses closures for which borrowing a whole variable differs from what Rust captures.
//!
//! Rust may move a variable into a closure, or capture what one of its fields refers to, and then lets other
//! code overwrite the variable. A macro cannot tell when. But Rust lets nothing overwrite what is really
//! borrowed, so a closure that meets such a write is just the case in which borrowing was wrong.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Tracer;
use super::closure::Body;
use super::datum::{Place, Target};
use super::variable::{Form, NodeId};

const ADVICE: &str = "a variable is overwritten while a closure that changes or consumes it is still in use: \
    give the closure a variable of its own, or write `move`,";

#[derive(Default)]
pub(super) struct Loans {
    by_variable: FxHashMap<usize, Vec<Loan>>,
    /// The closures whose calls are being traced.
    pub(super) running: Vec<Body>,
}

struct Loan {
    borrower: Body,
    /// The clock when the closure was made.
    since: u32,
    /// What other code has written since.
    overwritten: FxHashSet<NodeId>,
    /// The clock when the closure last used each part.
    used_at: FxHashMap<NodeId, u32>,
}

impl Tracer {
    /// Notes that a new closure borrows the variable in `place`.
    pub(super) fn lend(&mut self, place: &Place, borrower: Body) {
        for spot in place.spots() {
            if let Target::Variable(node) = spot.target
                && !self.holds_only_numbers(node)
            {
                let loans = self.loans.by_variable.entry(self.root(node)).or_default();
                loans.retain(|loan| loan.borrower != borrower);
                let (overwritten, used_at) = Default::default();
                loans.push(Loan { borrower, since: self.clock, overwritten, used_at });
            }
        }
    }

    /// A number, or an array of them, is never moved and refers to nothing.
    fn holds_only_numbers(&self, node: NodeId) -> bool {
        match self.nodes[node.index()].form {
            Form::Array { item, .. } => self.holds_only_numbers(item),
            ref form => matches!(form, Form::Scalar(_)),
        }
    }

    /// Notes a read or write of one part of a variable.
    pub(super) fn note_use(&mut self, node: NodeId, writes: bool) -> Option<()> {
        let root = self.root(node);
        let mut is_stale = false;
        for loan in self.loans.by_variable.get_mut(&root).into_iter().flatten() {
            if self.loans.running.contains(&loan.borrower) {
                is_stale |= loan.overwritten.contains(&node);
                loan.used_at.insert(node, self.clock);
            } else if writes {
                loan.overwritten.insert(node);
                // The next turn of a loop would use it again.
                is_stale |= loan.used_at.get(&node).is_some_and(|used_at| {
                    self.loops.iter().any(|open| (loan.since + 1..=*used_at).contains(&open.started_at))
                });
            }
        }
        if is_stale { self.refuse(ADVICE) } else { Some(()) }
    }

    /// Notes that `holder` keeps a closure. If that outlasts its turn of a loop, the next turn may overwrite.
    pub(super) fn note_kept(&mut self, holder: NodeId, closure: Body) -> Option<()> {
        let escapes = |loan: &Loan| {
            loan.borrower == closure
                && self
                    .loops
                    .iter()
                    .any(|open| open.started_at <= loan.since && self.root(holder) < open.first_node)
        };
        if self.loans.by_variable.values().flatten().any(escapes) { self.refuse(ADVICE) } else { Some(()) }
    }
}
