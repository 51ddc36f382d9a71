//! Builds a kernel again, statement by statement, for passes that change some on the way.

use crate::build::Builder;
use crate::ir::{Constant, Instr, Kernel, Label, Local, Op, Shared, Stmt, Value, Values};

/// The new kernel, and what each handle of the old one has become.
pub(super) struct Copier<'k> {
    pub(super) old: &'k Kernel,
    pub(super) b: Builder,
    pub(super) labels: Vec<Label>,
    values: Vec<Option<Value>>,
    locals: Vec<Option<Local>>,
    shared: Vec<Option<Shared>>,
}

impl<'k> Copier<'k> {
    pub(super) fn new(old: &'k Kernel) -> Self {
        let mut copier = Self {
            old,
            b: Builder::rebuilding(old),
            labels: vec![Label::new(0); old.labels],
            values: vec![None; old.values.len()],
            locals: vec![None; old.locals.len()],
            shared: vec![None; old.shared.len()],
        };
        for &param in &old.params {
            copier.values[param.index()] = Some(copier.b.param(old.ty(param)));
        }
        copier
    }

    pub(super) fn value(&mut self, old: Value) -> Value {
        // The verifier has made sure that whatever is not yet defined is a constant.
        let constant = || self.old.constant(old).unwrap_or(Constant::from_bits(self.old.ty(old), 0));
        let new = *self.values[old.index()].get_or_insert_with(|| self.b.constant(constant()));
        self.b.refined(new)
    }

    pub(super) fn values(&mut self, old: &[Value]) -> Values {
        old.iter().map(|&old| self.value(old)).collect()
    }

    pub(super) fn bind(&mut self, old: &[Value], new: &[Value]) {
        old.iter().zip(new).for_each(|(old, &new)| self.values[old.index()] = Some(new));
    }

    /// Builds a statement that has no body, on new `operands`, and gives its results.
    pub(super) fn build(&mut self, stmt: &Stmt, operands: &[Value]) -> Values {
        let mut new = stmt.clone();
        new.set_operands(operands);
        let results = stmt.results();
        match &mut new {
            Stmt::Let { op, .. } => {
                if let Op::Shared(array) = op {
                    let size = self.old.shared[array.index()];
                    *array = *self.shared[array.index()].get_or_insert_with(|| self.b.declare_shared(size));
                }
                return Values::from_slice(&[self.b.pure(*op)]);
            }
            Stmt::Load { address, access, .. } => {
                return self.b.load_run(self.old.ty(results[0]), results.len(), *address, *access);
            }
            Stmt::Check { holds, failure, values } => {
                self.b.check_for(*holds, *failure, values);
                return Values::new();
            }
            Stmt::Jump { label, args } => {
                self.b.jump(self.labels[label.index()], args);
                return Values::new();
            }
            Stmt::Get { local, index, .. } | Stmt::Set { local, index, .. } => {
                let array = self.old.locals[local.index()];
                *local = *self.locals[local.index()].get_or_insert_with(|| self.b.local(array.ty, array.len));
                // An index that folds to a constant out of range is behind a check that fails.
                if self.b.integer(*index).is_some_and(|index| index >= array.len.into()) {
                    *index = self.b.constant(0u32);
                }
            }
            _ => {}
        }
        if let Some(address) = new.address_mut() {
            *address = self.b.simplest(*address);
        }
        let results: Values = results.iter().map(|&result| self.b.fresh(self.old.ty(result))).collect();
        new.results_mut().copy_from_slice(&results);
        self.b.emit(new);
        results
    }
}

/// A pass that copies every statement but those that its [`Self::statement`] treats otherwise.
pub(super) trait Rewrite<'k> {
    fn copier(&mut self) -> &mut Copier<'k>;

    fn statement(&mut self, stmt: &'k Stmt);

    fn body(&mut self, body: &'k [Instr]) {
        for instr in body {
            let b = &mut self.copier().b;
            if !b.is_reachable() {
                break;
            }
            b.set_source(instr.source);
            self.statement(&instr.stmt);
        }
    }

    /// Copies one turn of a loop that starts with `args`, and gives what the next would start with.
    fn turn(&mut self, stmt: &'k Stmt, args: &[Value]) -> Values {
        let Stmt::Loop { label, params, body, .. } = stmt else { return args.into() };
        let c = self.copier();
        c.bind(params, args);
        c.labels[label.index()] = c.b.begin_block();
        self.body(body);
        let b = &mut self.copier().b;
        let next = b.end();
        if b.is_reachable() { next } else { args.into() }
    }

    /// Copies `stmt`, on new `operands`.
    fn copy_with(&mut self, stmt: &'k Stmt, operands: &[Value]) {
        let c = self.copier();
        match stmt {
            Stmt::If { .. } => c.b.begin_if(operands[0]),
            Stmt::Block { label, .. } => c.labels[label.index()] = c.b.begin_block(),
            Stmt::Loop { label, params, .. } => {
                let (new_label, new_params) = c.b.begin_loop(operands);
                c.labels[label.index()] = new_label;
                c.bind(params, &new_params);
            }
            _ => {}
        }
        let results = match stmt.body() {
            Some(body) => {
                self.body(body);
                self.copier().b.end()
            }
            None => c.build(stmt, operands),
        };
        self.copier().bind(stmt.results(), &results);
    }
}
