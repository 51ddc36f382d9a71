//! Finds which loops may wait for other threads, and which values need only be computed once for a block.
//!
//! *Uniform* here is weaker than what barriers need: the lanes that can see the value agree on it, whatever
//! the mask. So a loop's counter is uniform even if lanes leave at different times, provided that those
//! still inside are always in the same iteration.

use crate::ir::{Access, Body, Coordinate, Kernel, Label, Op, Stmt, Value, Values, walk};

#[derive(Clone, Default)]
pub(super) struct LoopFacts {
    /// It reads something that another thread may be about to change.
    pub(super) polls: bool,
    /// It holds a barrier or a warp operation.
    meets: bool,
    back_jumps: usize,
    /// The arguments of a back jump that is in no inner loop.
    direct_args: Option<Values>,
}

impl LoopFacts {
    /// The next iteration's parameters, if they are the same values for every lane. They can then be
    /// copied once, at the end of the loop.
    pub(super) fn sole_args(&self) -> Option<&Values> {
        self.direct_args.as_ref().filter(|_| self.back_jumps == 1)
    }
}

pub(super) struct Analysis {
    /// By label.
    pub(super) loops: Vec<LoopFacts>,
    /// Whether any loop polls, so that lanes may get out of step.
    pub(super) polls: bool,
    varying: Vec<bool>,
    needs_column: Vec<bool>,
}

impl Analysis {
    pub(super) fn new(kernel: &Kernel) -> Self {
        let mut used = vec![false; kernel.values.len()];
        walk(&kernel.body, &mut |instr| instr.stmt.operands().iter().for_each(|v| used[v.index()] = true));
        let mut analysis = Self {
            loops: vec![LoopFacts::default(); kernel.labels],
            polls: false,
            varying: vec![false; kernel.values.len()],
            needs_column: vec![false; kernel.values.len()],
        };
        analysis.survey_loops(&kernel.body, &mut Vec::new(), &used);
        analysis.polls = analysis.loops.iter().any(|facts| facts.polls);
        analysis.find_varying(kernel);
        analysis.find_columns(kernel);
        analysis
    }

    pub(super) fn is_uniform(&self, value: Value) -> bool {
        !self.varying[value.index()]
    }

    /// False for a pointer whose every use can work from its base and index instead.
    pub(super) fn needs_column(&self, value: Value) -> bool {
        self.needs_column[value.index()]
    }

    fn survey_loops(&mut self, body: &Body, enclosing: &mut Vec<Label>, used: &[bool]) {
        for instr in body {
            let stmt = &instr.stmt;
            let polls = match stmt {
                Stmt::Load { access: Access::Volatile, .. } | Stmt::LeaveIfFailed => true,
                Stmt::Atomic { result, .. } => used[result.index()],
                _ => false,
            };
            let meets = stmt.meets().is_some();
            for label in enclosing.iter() {
                self.loops[label.index()].polls |= polls;
                self.loops[label.index()].meets |= meets;
            }
            match stmt {
                Stmt::Jump { label, args } => {
                    let facts = &mut self.loops[label.index()];
                    facts.back_jumps += 1;
                    facts.direct_args = (enclosing.last() == Some(label)).then(|| args.clone());
                }
                Stmt::Loop { label, body, .. } => {
                    enclosing.push(*label);
                    self.survey_loops(body, enclosing, used);
                    enclosing.pop();
                }
                Stmt::If { body, .. } | Stmt::Block { body, .. } => self.survey_loops(body, enclosing, used),
                _ => {}
            }
        }
    }

    /// Starts from the values that differ by nature, and follows their uses.
    fn find_varying(&mut self, kernel: &Kernel) {
        let mut pending = Vec::new();
        let mut dependents = vec![Values::new(); kernel.values.len()];
        walk(&kernel.body, &mut |instr| {
            let stmt = &instr.stmt;
            let follows_operands = match stmt {
                Stmt::Let { op: Op::Coordinate(Coordinate::Thread, axis), .. } => {
                    kernel.threads[*axis as usize] == 1
                }
                Stmt::Let { .. } | Stmt::Uniform { .. } => true,
                // Lanes that are out of step load at different times.
                Stmt::Load { access, .. } => *access == Access::ReadOnly || !self.polls,
                Stmt::Loop { label, params, initial, .. } => {
                    let facts = &self.loops[label.index()];
                    // Lanes held at a meeting stay inside the loop while latecomers start it afresh.
                    let may_split = facts.polls || (self.polls && facts.meets);
                    if let Some(args) = facts.sole_args().filter(|_| !may_split) {
                        for (from, &param) in initial.iter().zip(params).chain(args.iter().zip(params)) {
                            dependents[from.index()].push(param);
                        }
                        return;
                    }
                    false
                }
                _ => false,
            };
            if follows_operands {
                stmt.operands().iter().for_each(|v| dependents[v.index()].extend_from_slice(stmt.results()));
            } else {
                pending.extend_from_slice(stmt.results());
            }
        });
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut self.varying[value.index()], true) {
                pending.extend_from_slice(&dependents[value.index()]);
            }
        }
    }

    fn find_columns(&mut self, kernel: &Kernel) {
        walk(&kernel.body, &mut |instr| {
            let takes_pointer_apart = match instr.stmt {
                Stmt::Load { .. } | Stmt::Store { .. } | Stmt::Atomic { .. } => true,
                Stmt::Let { op: Op::Offset { index, .. }, .. } => self.is_uniform(index),
                _ => false,
            };
            // The pointer is the first operand.
            for operand in &instr.stmt.operands()[usize::from(takes_pointer_apart)..] {
                self.needs_column[operand.index()] = true;
            }
        });
    }
}
