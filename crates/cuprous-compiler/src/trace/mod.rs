//! Rust's values and places, lowered to IR while a kernel's twin runs.
//!
//! Generic code can name types that it knows nothing about, so a [`Datum`] describes itself. Every
//! variable is a tree of IR locals that takes its shape from what is stored in it. A reference is a
//! target that is known while tracing, plus a position that is known at run time. Where several targets
//! or enum variants meet in one variable, a run-time tag chooses among them. If a loop adds one to a
//! variable that it has already read, its body is traced again.
//!
//! Methods return `None` where control cannot reach, and after an error.

mod adaptor;
mod closure;
mod datum;
mod effects;
mod iterator;
mod loan;
mod operator;
mod pattern;
mod place;
mod promoted;
mod range;
mod recipe;
mod sequence;
mod variable;
mod variant;

pub use closure::{Body, Capture, Code};
pub use datum::{Datum, Kind, Place, Record, Variant};
pub use effects::Moment;
pub use iterator::End;
pub use operator::Operator;
pub use pattern::{Bound, Pattern};
pub use recipe::{OPTION, ORDERING, Recipe};

use crate::build::Builder;
use crate::ir::{Label, Source, Value};

/// Why a kernel could not be traced.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    reason: String,
    at: Option<Source>,
}

impl std::error::Error for Refusal {}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.reason)?;
        self.at.iter().try_for_each(|at| write!(f, " at {at}"))
    }
}

/// A builder that understands aggregates and references.
pub struct Tracer {
    /// Takes the scalar operations.
    pub b: Builder,
    nodes: Vec<variable::Node>,
    /// A case's position here is its run-time tag.
    cases: rustc_hash::FxHashMap<datum::Case, u32>,
    loops: Vec<OpenLoop>,
    effects: Vec<effects::Effect>,
    loans: loan::Loans,
    promoted: Vec<promoted::Promoted>,
    /// Counts the passes over loops that have begun.
    clock: u32,
    refusal: Option<Refusal>,
}

struct OpenLoop {
    /// Variables before this one were declared outside.
    first_node: usize,
    started_at: u32,
    is_stale: bool,
}

impl Tracer {
    /// Continues what `b` has built.
    pub fn new(b: Builder) -> Self {
        Self {
            b,
            nodes: Vec::new(),
            cases: Default::default(),
            loops: Vec::new(),
            effects: Vec::new(),
            loans: Default::default(),
            promoted: Vec::new(),
            clock: 0,
            refusal: None,
        }
    }

    /// Gives the builder back, with the first refusal if there was one.
    pub fn finish(self) -> (Builder, Option<Refusal>) {
        (self.b, self.refusal)
    }

    /// Whether there is any point in tracing the next operation.
    pub fn is_live(&self) -> bool {
        self.refusal.is_none() && self.b.is_reachable()
    }

    /// Gives up on the kernel, blaming the current line.
    pub fn refuse<T>(&mut self, reason: impl Into<String>) -> Option<T> {
        let at = self.b.source().map(|id| self.b.kernel().sources[id.index()].clone());
        self.refusal.get_or_insert(Refusal { reason: reason.into(), at });
        None
    }

    /// rustc has checked the types, so a datum of the wrong shape is a fault of ours.
    fn mismatch<T>(&mut self, expected: &str) -> Option<T> {
        self.refuse(format!("internal error in cuprous: expected {expected}"))
    }

    /// Opens a loop whose body may need tracing more than once.
    pub fn begin_loop(&mut self) -> Label {
        self.clock += 1;
        self.loops.push(OpenLoop { first_node: self.nodes.len(), started_at: self.clock, is_stale: false });
        self.b.begin_loop(&[]).0
    }

    /// Closes the loop and returns `true`, or else empties it: its body must be traced again.
    pub fn end_loop(&mut self) -> bool {
        if let Some(open) = self.loops.last_mut()
            && open.is_stale
            && self.refusal.is_none()
        {
            self.clock += 1;
            *open = OpenLoop { first_node: open.first_node, started_at: self.clock, is_stale: false };
            self.b.restart();
            return false;
        }
        self.loops.pop();
        self.b.end();
        true
    }

    /// Traces a loop. `body` gets the label that leaves it.
    pub fn repeat(&mut self, mut body: impl FnMut(&mut Self, Label) -> Option<()>) -> Option<()> {
        let exit = self.b.begin_block();
        self.begin_loop();
        while {
            body(self, exit);
            !self.end_loop()
        } {}
        self.b.end();
        self.live(())
    }

    /// Jumps to `label` unless `condition` holds.
    pub fn continue_if(&mut self, condition: Value, label: Label) -> Option<()> {
        self.b.jump_unless(condition, label);
        self.live(())
    }

    fn live<T>(&self, value: T) -> Option<T> {
        self.is_live().then_some(value)
    }
}
