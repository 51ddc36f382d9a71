//! Builds the kernel again, so that the builder's folding sees through locals.

use super::cells::{Cell, Cells};
use super::copy::{Copier, Rewrite};
use crate::ir::{Body, Constant, Kernel, Label, Stmt, Value, Values, walk};

/// Turns locals with constant indices into values, folds constants, shares equal operations, and
/// removes the branches and checks that earlier ones decide.
pub(super) fn simplify(kernel: &Kernel) -> Kernel {
    let cells = Cells::find(kernel);
    let mut pass = Simplifier {
        c: Copier::new(kernel),
        varying: varying_params(kernel),
        contents: vec![None; cells.len()],
        overwritten: Vec::new(),
        cells: &cells,
    };
    pass.body(&kernel.body);
    pass.c.b.finish()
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
    c: Copier<'k>,
    cells: &'k Cells<'k>,
    varying: Vec<Option<Vec<bool>>>,
    /// What each cell holds here, and a log for going back to what it held earlier.
    contents: Vec<Option<Value>>,
    overwritten: Vec<(Cell, Option<Value>)>,
}

impl<'k> Rewrite<'k> for Simplifier<'k> {
    fn copier(&mut self) -> &mut Copier<'k> {
        &mut self.c
    }

    fn statement(&mut self, stmt: &'k Stmt) {
        let operands = self.c.values(&stmt.operands());
        let cell = match *stmt {
            Stmt::Get { local, index, .. } | Stmt::Set { local, index, .. } => self.cells.at(local, index),
            _ => None,
        };
        match (stmt, cell) {
            (Stmt::Get { result, .. }, Some(cell)) => {
                let content = self.content(cell);
                self.c.bind(&[*result], &[content]);
            }
            (_, Some(cell)) => self.overwrite(cell, operands[1]),
            (Stmt::If { .. }, _) => self.nested(|pass| pass.copy_with(stmt, &operands)),
            (Stmt::Block { label, results, body }, _) => {
                self.c.labels[label.index()] = self.c.b.begin_block();
                self.nested(|pass| pass.body(body));
                let passed = self.c.b.end();
                self.receive(*label, passed.get(results.len()..).unwrap_or_default());
                self.c.bind(results, &passed);
            }
            (Stmt::Loop { label, params, body, .. }, _) => self.repeat(*label, params, &operands, body),
            (Stmt::Jump { label, .. }, _) => {
                let args = self.passed_to(*label, &operands);
                self.c.b.jump(self.c.labels[label.index()], &args);
            }
            _ => self.copy_with(stmt, &operands),
        }
    }
}

impl<'k> Simplifier<'k> {
    /// Afterwards the cells hold what they held before.
    fn nested(&mut self, build: impl FnOnce(&mut Self)) {
        let mark = self.overwritten.len();
        build(self);
        for (cell, earlier) in self.overwritten.drain(mark..).rev() {
            self.contents[cell.0] = earlier;
        }
    }

    fn repeat(&mut self, label: Label, params: &[Value], initial: &[Value], body: &'k Body) {
        self.c.bind(params, initial);
        let Some(varying) = self.varying[label.index()].clone() else { return self.body(body) };
        let initial = self.passed_to(label, initial);
        let (new_label, new_params) = self.c.b.begin_loop(&initial);
        self.c.labels[label.index()] = new_label;
        let kept: Values =
            params.iter().zip(varying).filter_map(|(&param, varies)| varies.then_some(param)).collect();
        self.receive(label, &new_params[kept.len()..]);
        self.c.bind(&kept, &new_params);
        self.body(body);
        self.c.b.end();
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

    fn content(&mut self, cell: Cell) -> Value {
        self.contents[cell.0]
            .unwrap_or_else(|| self.c.b.constant(Constant::from_bits(self.cells.ty(cell), 0)))
    }

    fn overwrite(&mut self, cell: Cell, value: Value) {
        self.overwritten.push((cell, self.contents[cell.0].replace(value)));
    }
}
