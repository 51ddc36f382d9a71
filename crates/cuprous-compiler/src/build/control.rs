//! Blocks, branches and loops.

use super::Builder;
use crate::ir::{Body, Compare, Label, SourceId, Stmt, Value, Values};

/// A body that is still open.
pub(super) struct Frame {
    kind: Kind,
    first_instr: usize,
    first_learnt: usize,
    was_reachable: bool,
    source: Option<SourceId>,
}

enum Kind {
    If(Value),
    /// An `if` whose condition is known.
    Decided(bool),
    Block {
        label: Label,
        first_value: Value,
        arrivals: Option<Arrivals>,
    },
    Loop {
        label: Label,
        params: Values,
        initial: Values,
    },
}

/// What the jumps to a block have passed.
struct Arrivals {
    count: usize,
    first: Values,
    /// Whether every jump passed the same in that position.
    agree: Vec<bool>,
    /// Set if the first jump is all that an `if` directly inside the block does.
    guard: Option<Guard>,
}

#[derive(Clone, Copy)]
struct Guard {
    condition: Value,
    position: usize,
    first_learnt: usize,
    source: Option<SourceId>,
}

impl Builder {
    /// Opens the body of an `if`. It must end in a terminator.
    pub fn begin_if(&mut self, condition: Value) {
        match self.truth(condition) {
            Some(taken) => {
                self.open(Kind::Decided(taken));
                self.reachable &= taken;
            }
            None => {
                self.open(Kind::If(condition));
                self.assume(condition, true);
            }
        }
    }

    /// Opens a block. Running off its end leaves it, with no results.
    pub fn begin_block(&mut self) -> Label {
        let label = self.new_label();
        self.open(Kind::Block { label, first_value: Value::new(self.definitions.len()), arrivals: None });
        label
    }

    /// Opens a loop, and gives its parameters. Running off its end repeats it, with no arguments.
    pub fn begin_loop(&mut self, initial: &[Value]) -> (Label, Values) {
        let label = self.new_label();
        let params: Values = initial.iter().map(|&value| self.fresh(self.ty(value))).collect();
        self.open(Kind::Loop { label, params: params.clone(), initial: initial.into() });
        (label, params)
    }

    /// Closes the innermost body. Gives its results, if it is a block that some jump leaves.
    pub fn end(&mut self) -> Values {
        if let Some(Frame { kind: Kind::Block { label, .. } | Kind::Loop { label, .. }, .. }) =
            self.frames.last()
        {
            self.jump(*label, &[]);
        }
        let Some(frame) = self.frames.pop() else { return Values::new() };
        match frame.kind {
            Kind::Decided(true) | Kind::Block { arrivals: None, .. } => {}
            Kind::Decided(false) => self.reachable = frame.was_reachable,
            Kind::If(condition) => {
                self.close(&frame, |body| Stmt::If { condition, body });
                self.assume(condition, false);
            }
            Kind::Loop { label, ref params, ref initial } => {
                self.close(&frame, |body| Stmt::Loop {
                    label,
                    params: params.clone(),
                    initial: initial.clone(),
                    body,
                });
            }
            Kind::Block { label, first_value, arrivals: Some(ref arrivals) } => {
                return self.end_block(&frame, label, first_value, arrivals);
            }
        }
        Values::new()
    }

    fn end_block(&mut self, frame: &Frame, label: Label, first_value: Value, arrivals: &Arrivals) -> Values {
        let last = self.instrs.last().map(|instr| &instr.stmt);
        if arrivals.count == 1 && matches!(last, Some(Stmt::Jump { label: target, .. }) if *target == label) {
            self.instrs.pop();
            self.reachable = true;
            return arrivals.first.clone();
        }
        if let (1, Some(guard)) = (arrivals.count, arrivals.guard) {
            self.invert(guard);
            return arrivals.first.clone();
        }
        let results: Values = arrivals.first.iter().map(|&arg| self.fresh(self.ty(arg))).collect();
        self.close(frame, |body| Stmt::Block { label, results: results.clone(), body });
        let simplest = |((&result, &arg), &agree): ((&Value, &Value), &bool)| {
            let is_visible = arg < first_value || self.kernel.constant(arg).is_some();
            if agree && is_visible { arg } else { result }
        };
        results.iter().zip(&arrivals.first).zip(&arrivals.agree).map(simplest).collect()
    }

    /// Turns `block { if c { leave }; rest }` into `if !c { rest }`, after which `c` is known to hold.
    fn invert(&mut self, guard: Guard) {
        let rest = self.instrs.split_off(guard.position + 1);
        self.instrs.pop();
        self.forget_since(guard.first_learnt);
        self.reachable = true;
        let current = std::mem::replace(&mut self.source, guard.source);
        let condition = self.not(guard.condition);
        self.emit(Stmt::If { condition, body: rest });
        self.source = current;
        self.assume(guard.condition, true);
    }

    /// Throws away what the innermost body holds so far, so that it can be built again.
    pub fn restart(&mut self) {
        if let Some(&Frame { first_instr, first_learnt, was_reachable, .. }) = self.frames.last() {
            self.instrs.truncate(first_instr);
            self.forget_since(first_learnt);
            self.reachable = was_reachable;
        }
    }

    /// Leaves a block or repeats a loop.
    pub fn jump(&mut self, label: Label, args: &[Value]) {
        if !self.reachable {
            return;
        }
        let guard = match self.frames[..] {
            [.., Frame { kind: Kind::Block { label: own, .. }, .. }, ref branch] if own == label => {
                match branch.kind {
                    Kind::If(condition) if branch.first_instr == self.instrs.len() => Some(Guard {
                        condition,
                        position: branch.first_instr,
                        first_learnt: branch.first_learnt,
                        source: branch.source,
                    }),
                    _ => None,
                }
            }
            _ => None,
        };
        let target = self.frames.iter_mut().rev().find_map(|frame| match &mut frame.kind {
            Kind::Block { label: own, arrivals, .. } if *own == label => Some(arrivals),
            _ => None,
        });
        if let Some(arrivals) = target {
            let arrivals = arrivals.get_or_insert_with(|| Arrivals {
                count: 0,
                first: args.into(),
                agree: vec![true; args.len()],
                guard,
            });
            arrivals.count += 1;
            for ((agree, first), arg) in arrivals.agree.iter_mut().zip(&arrivals.first).zip(args) {
                *agree &= first == arg;
            }
        }
        self.emit(Stmt::Jump { label, args: args.into() });
    }

    /// Jumps to `label`, with no arguments, unless `condition` holds.
    pub fn jump_unless(&mut self, condition: Value, label: Label) {
        let opposite = self.not(condition);
        self.begin_if(opposite);
        self.jump(label, &[]);
        self.end();
    }

    /// Runs `body` if `condition` holds, then carries on.
    pub fn when(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        let after = self.begin_block();
        self.jump_unless(condition, after);
        body(self);
        self.end();
    }

    /// Runs one of two bodies, then carries on.
    pub fn either(&mut self, condition: Value, yes: impl FnOnce(&mut Self), no: impl FnOnce(&mut Self)) {
        let after = self.begin_block();
        self.begin_if(condition);
        yes(self);
        self.jump(after, &[]);
        self.end();
        no(self);
        self.end();
    }

    /// Runs `body` for as long as `condition` holds.
    pub fn repeat_while(&mut self, condition: impl FnOnce(&mut Self) -> Value, body: impl FnOnce(&mut Self)) {
        let after = self.begin_block();
        self.begin_loop(&[]);
        let more = condition(self);
        self.jump_unless(more, after);
        body(self);
        self.end();
        self.end();
    }

    /// Runs `body` on `start`, `start + step` and so on, below `end`. Gives the first number not run.
    /// The caller makes sure that the sum does not wrap.
    pub fn count(
        &mut self,
        start: Value,
        end: Value,
        step: Value,
        body: impl FnOnce(&mut Self, Value),
    ) -> Value {
        let counter = self.variable(start);
        self.repeat_while(
            |b| {
                let i = b.read(counter);
                b.compare(Compare::Lt, i, end)
            },
            |b| {
                let i = b.read(counter);
                body(b, i);
                let next = b.add(i, step);
                b.write(counter, next);
            },
        );
        self.read(counter)
    }

    /// Whether a thread may run the next statement more than once.
    pub fn is_in_loop(&self) -> bool {
        self.frames.iter().any(|frame| matches!(frame.kind, Kind::Loop { .. }))
    }

    fn new_label(&mut self) -> Label {
        self.kernel.labels += 1;
        Label::new(self.kernel.labels - 1)
    }

    fn open(&mut self, kind: Kind) {
        self.frames.push(Frame {
            kind,
            first_instr: self.instrs.len(),
            first_learnt: self.learnt.len(),
            was_reachable: self.reachable,
            source: self.source,
        });
    }

    fn close(&mut self, frame: &Frame, wrap: impl FnOnce(Body) -> Stmt) {
        let body = self.instrs.split_off(frame.first_instr);
        self.forget_since(frame.first_learnt);
        self.reachable = frame.was_reachable;
        let current = std::mem::replace(&mut self.source, frame.source);
        self.emit(wrap(body));
        self.source = current;
    }
}
