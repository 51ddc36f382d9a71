//! Builds the kernel again, so that the builder's folding sees through locals.

use super::cells::{Cell, Cells};
use crate::build::Builder;
use crate::ir::{Address, Body, Constant, Kernel, Label, Local, Op, Shared, Stmt, Value, Values, walk};

/// Turns locals with constant indices into values, folds constants, shares equal operations, and
/// removes the branches and checks that earlier ones decide.
pub fn simplify(kernel: &Kernel) -> Kernel {
    let cells = Cells::find(kernel);
    let mut pass = Simplifier {
        old: kernel,
        b: Builder::rebuilding(kernel),
        values: vec![None; kernel.values.len()],
        locals: vec![None; kernel.locals.len()],
        shared: vec![None; kernel.shared.len()],
        labels: vec![Label::new(0); kernel.labels],
        varying: varying_params(kernel),
        contents: vec![None; cells.len()],
        overwritten: Vec::new(),
        cells: &cells,
    };
    for &param in &kernel.params {
        pass.values[param.index()] = Some(pass.b.param(kernel.ty(param)));
    }
    pass.body(&kernel.body);
    pass.b.finish()
}

/// For each loop that some jump repeats: which of its parameters ever change.
fn varying_params(kernel: &Kernel) -> Vec<Option<Vec<bool>>> {
    let mut headers = vec![None; kernel.labels];
    let mut varying = vec![None; kernel.labels];
    walk(&kernel.body, &mut |instr| match &instr.stmt {
        Stmt::Loop { label, params, initial, .. } => headers[label.index()] = Some((params, initial)),
        Stmt::Jump { label, args } => {
            if let Some((params, initial)) = headers[label.index()] {
                let flags: &mut Vec<bool> =
                    varying[label.index()].get_or_insert_with(|| vec![false; args.len()]);
                for (n, flag) in flags.iter_mut().enumerate() {
                    *flag |= args[n] != params[n] && args[n] != initial[n];
                }
            }
        }
        _ => {}
    });
    varying
}

struct Simplifier<'k> {
    old: &'k Kernel,
    cells: &'k Cells<'k>,
    b: Builder,
    /// What each old handle has become.
    values: Vec<Option<Value>>,
    locals: Vec<Option<Local>>,
    shared: Vec<Option<Shared>>,
    labels: Vec<Label>,
    varying: Vec<Option<Vec<bool>>>,
    /// What each cell holds here, and a log for going back to what it held earlier.
    contents: Vec<Option<Value>>,
    overwritten: Vec<(Cell, Option<Value>)>,
}

impl Simplifier<'_> {
    fn body(&mut self, body: &Body) {
        let mark = self.overwritten.len();
        for instr in body {
            if !self.b.is_reachable() {
                break;
            }
            self.b.set_source(instr.source);
            let results = self.statement(&instr.stmt);
            self.bind(instr.stmt.results(), results);
        }
        for (cell, earlier) in self.overwritten.drain(mark..).rev() {
            self.contents[cell.0] = earlier;
        }
    }

    fn statement(&mut self, stmt: &Stmt) -> Values {
        let operands: Values = stmt.operands().iter().map(|&operand| self.value(operand)).collect();
        let moved = |address: &Address| Address { pointer: operands[0], ..*address };
        let one = |value| Values::from_slice(&[value]);
        match stmt {
            Stmt::Let { op, .. } => {
                let mut op = *op;
                op.operands_mut().zip(&operands).for_each(|(old, &new)| *old = new);
                if let Op::Shared(array) = &mut op {
                    let size = self.old.shared[array.index()];
                    *array = *self.shared[array.index()].get_or_insert_with(|| self.b.declare_shared(size));
                }
                return one(self.b.pure(op));
            }
            Stmt::Get { local, index, .. } => {
                return one(match self.cells.at(*local, *index) {
                    Some(cell) => self.content(cell),
                    None => {
                        let (local, index) = self.cell_in_memory(*local, operands[0]);
                        self.b.get(local, index)
                    }
                });
            }
            Stmt::Set { local, index, .. } => match self.cells.at(*local, *index) {
                Some(cell) => self.overwrite(cell, operands[1]),
                None => {
                    let (local, index) = self.cell_in_memory(*local, operands[0]);
                    self.b.set(local, index, operands[1]);
                }
            },
            Stmt::Load { results, address, access } => {
                return self.b.load_run(self.old.ty(results[0]), results.len(), moved(address), *access);
            }
            Stmt::Store { address, access, .. } => self.b.store_run(moved(address), &operands[1..], *access),
            Stmt::Atomic { op, address, .. } => {
                return one(self.b.atomic(*op, moved(address), &operands[1..]));
            }
            Stmt::Shuffle { mode, .. } => return one(self.b.shuffle(*mode, operands[0], operands[1])),
            Stmt::Ballot { .. } => return one(self.b.ballot(operands[0])),
            Stmt::Reduce { op, .. } => return one(self.b.reduce(*op, operands[0])),
            Stmt::Count { scope, .. } => return one(self.b.count_at_barrier(*scope, operands[0])),
            Stmt::Uniform { scope, .. } => return one(self.b.uniform(*scope, operands[0])),
            Stmt::Asm { results, text, .. } => {
                return self.b.asm(results.iter().map(|&result| self.old.ty(result)), text, &operands);
            }
            Stmt::Check { failure, .. } => self.b.check_for(operands[0], *failure, &operands[1..]),
            Stmt::Fail { failure, .. } => self.b.emit(Stmt::Fail { failure: *failure, values: operands }),
            Stmt::Barrier(_) | Stmt::Fence(_) | Stmt::Converged(_) | Stmt::LeaveIfFailed | Stmt::Return => {
                self.b.emit(stmt.clone())
            }
            Stmt::If { body, .. } => {
                self.b.begin_if(operands[0]);
                self.body(body);
                self.b.end();
            }
            Stmt::Block { label, results, body } => {
                self.labels[label.index()] = self.b.begin_block();
                self.body(body);
                let passed = self.b.end();
                self.receive(*label, passed.get(results.len()..).unwrap_or_default());
                return passed;
            }
            Stmt::Loop { label, params, body, .. } => self.repeat(*label, params, operands, body),
            Stmt::Jump { label, .. } => {
                let args = self.passed_to(*label, &operands);
                self.b.jump(self.labels[label.index()], &args);
            }
        }
        Values::new()
    }

    fn repeat(&mut self, label: Label, params: &[Value], initial: Values, body: &Body) {
        self.bind(params, initial.clone());
        let Some(varying) = self.varying[label.index()].clone() else { return self.body(body) };
        let initial = self.passed_to(label, &initial);
        let (new_label, new_params) = self.b.begin_loop(&initial);
        self.labels[label.index()] = new_label;
        let kept: Values =
            params.iter().zip(varying).filter_map(|(&param, varies)| varies.then_some(param)).collect();
        self.receive(label, &new_params[kept.len()..]);
        self.bind(&kept, new_params);
        self.body(body);
        self.b.end();
    }

    /// The arguments that `label` still takes, then the cells that it carries.
    fn passed_to(&mut self, label: Label, args: &[Value]) -> Values {
        let varying = self.varying[label.index()].as_deref();
        let is_kept = |&(n, _): &(usize, &Value)| varying.is_none_or(|varying| varying[n]);
        let mut passed: Values = args.iter().enumerate().filter(is_kept).map(|(_, &arg)| arg).collect();
        passed.extend(self.cells.carried[label.index()].iter().map(|&cell| self.content(cell)));
        passed
    }

    fn receive(&mut self, label: Label, carried: &[Value]) {
        for (&cell, &value) in self.cells.carried[label.index()].iter().zip(carried) {
            self.overwrite(cell, value);
        }
    }

    fn bind(&mut self, old: &[Value], new: Values) {
        old.iter().zip(new).for_each(|(old, new)| self.values[old.index()] = Some(new));
    }

    fn value(&mut self, old: Value) -> Value {
        // The verifier has made sure that whatever is not yet defined is a constant.
        let constant = || self.old.constant(old).unwrap_or(Constant::from_bits(self.old.ty(old), 0));
        *self.values[old.index()].get_or_insert_with(|| self.b.constant(constant()))
    }

    fn content(&mut self, cell: Cell) -> Value {
        self.contents[cell.0].unwrap_or_else(|| self.b.constant(Constant::from_bits(self.cells.ty(cell), 0)))
    }

    fn overwrite(&mut self, cell: Cell, value: Value) {
        self.overwritten.push((cell, self.contents[cell.0].replace(value)));
    }

    /// An index that folds to a constant out of range is behind a check that fails, so any cell will do.
    fn cell_in_memory(&mut self, old: Local, index: Value) -> (Local, Value) {
        let array = self.old.locals[old.index()];
        let local = *self.locals[old.index()].get_or_insert_with(|| self.b.local(array.ty, array.len));
        let is_outside = self.b.integer(index).is_some_and(|index| index >= array.len.into());
        (local, if is_outside { self.b.constant(0u32) } else { index })
    }
}
