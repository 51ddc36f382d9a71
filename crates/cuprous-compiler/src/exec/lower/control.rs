//! Branches, labels, and the copies that carry values to a label.

use super::Lowering;
use crate::exec::allocate::Lifetime;
use crate::exec::code::{Register, Registers, Step};
use crate::ir::{Body, Label, Value};

/// How many times a loop is assumed to run, when deciding whether a launch is worth other threads.
const ASSUMED_TRIPS: u64 = 64;

/// Where the jumps to a label go: just past its body.
#[derive(Clone, Default)]
pub(super) struct Target {
    takes: Registers,
    /// The steps to point there, once the place is known.
    jumps: Vec<usize>,
}

impl Lowering<'_> {
    pub(super) fn branch(&mut self, condition: Value, body: &Body) {
        let condition = self.read(condition);
        let at = self.emit(Step::Branch { condition, otherwise: 0 });
        self.body(body);
        self.code.steps[at] = Step::Branch { condition, otherwise: self.code.steps.len() };
    }

    pub(super) fn block(&mut self, label: Label, results: &[Value], body: &Body) {
        self.targets[label.index()].takes = self.define_all(results);
        self.labelled(label, body);
    }

    pub(super) fn repeat(&mut self, label: Label, params: &[Value], initial: &[Value], body: &Body) {
        let params = self.define_all(params);
        for (&to, from) in params.iter().zip(self.read_all(initial)) {
            self.emit(Step::Overwrite { to, from });
        }
        self.targets[label.index()].takes = params.clone();
        let (start, outer_repeats) = (self.code.steps.len(), self.repeats);
        self.repeats = outer_repeats.saturating_mul(ASSUMED_TRIPS);
        self.labelled(label, body);
        let facts = self.analysis.loops[label.index()].clone();
        if let Some(args) = facts.sole_args() {
            self.next_iteration(&params, args, start);
        }
        self.emit(Step::Repeat { start, polls: facts.polls });
        self.repeats = outer_repeats;
    }

    pub(super) fn jump(&mut self, label: Label, args: &[Value]) {
        if self.analysis.loops[label.index()].sole_args().is_none() {
            let takes = self.targets[label.index()].takes.clone();
            for (to, from) in self.independent_copies(&takes, args) {
                self.emit(Step::Copy { to, from });
            }
        }
        let at = self.emit(Step::Goto(0));
        self.targets[label.index()].jumps.push(at);
    }

    fn labelled(&mut self, label: Label, body: &Body) {
        self.body(body);
        let end = self.code.steps.len();
        for &at in &self.targets[label.index()].jumps {
            self.code.steps[at] = Step::Goto(end);
        }
    }

    /// Sets the parameters at the end of a loop, where no lane needs their old values any more.
    fn next_iteration(&mut self, params: &[Register], args: &[Value], start: usize) {
        let copies = self.independent_copies(params, args);
        for (done, &(to, from)) in copies.iter().enumerate() {
            let made_inside = matches!(self.lifetimes[from.index()], Lifetime::From(step) if step >= start);
            let needed_again = copies[done + 1..].iter().any(|&(_, other)| other == from);
            let movable = made_inside && !needed_again && !self.code.formats[from.index()].uniform;
            self.emit(if movable { Step::Move { to, from } } else { Step::Overwrite { to, from } });
        }
    }

    /// Pairs each target with its source, after saving the sources that are also targets.
    fn independent_copies(&mut self, targets: &[Register], args: &[Value]) -> Vec<(Register, Register)> {
        let sources = self.read_all(args);
        let mut copies: Vec<_> =
            targets.iter().copied().zip(sources).filter(|(to, from)| to != from).collect();
        for (_, from) in copies.iter_mut().filter(|(_, from)| targets.contains(from)) {
            let saved = self.fresh(self.code.formats[from.index()]);
            self.emit(Step::Overwrite { to: saved, from: *from });
            *from = saved;
        }
        copies
    }
}
