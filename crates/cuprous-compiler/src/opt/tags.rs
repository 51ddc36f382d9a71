//! Turns the small blocks that make a `bool` or an enum into selects.
//!
//! A later branch on the tag then becomes a branch on the condition that chose it, under which the builder
//! sees through the other selects. So `if let Some(x) = slice.get(i)` costs what `if i < len` does.

use crate::ir::{Binary, Body, Instr, Kernel, Label, Op, Stmt, Type, Unary, Value, ValueInfo};

/// What a block may compute, since all of it will run.
const MAX_OPERATIONS: usize = 12;

pub(super) fn select_tags(kernel: &mut Kernel) {
    let mut body = std::mem::take(&mut kernel.body);
    convert(kernel, &mut body);
    kernel.body = body;
}

fn convert(kernel: &mut Kernel, body: &mut Body) {
    for mut instr in std::mem::take(body) {
        if let Some(nested) = instr.stmt.body_mut() {
            convert(kernel, nested);
        }
        let mut flat = Flat::default();
        match &instr.stmt {
            Stmt::Block { label, results, body: nested }
                if !results.is_empty()
                    && flat.take(kernel, *label, nested).is_some()
                    && flat.has_tag(kernel) =>
            {
                body.extend(flat.operations.into_iter().cloned());
                let selects = results
                    .iter()
                    .enumerate()
                    .flat_map(|(n, &result)| selects(kernel, &flat.ways, n, result));
                body.extend(selects.map(|stmt| Instr { stmt, source: instr.source }));
            }
            _ => body.push(instr),
        }
    }
}

/// A jump out of the block: its condition, unless it is the last, and its arguments.
type Way<'k> = (Option<Value>, &'k [Value]);

#[derive(Default)]
struct Flat<'k> {
    operations: Vec<&'k Instr>,
    ways: Vec<Way<'k>>,
}

impl<'k> Flat<'k> {
    /// Gives `None` unless `body` only computes a little, and leaves by `label`.
    fn take(&mut self, kernel: &Kernel, label: Label, body: &'k [Instr]) -> Option<()> {
        for instr in body {
            match &instr.stmt {
                Stmt::Let { result, op }
                    if is_cheap(kernel, *result, *op) && self.operations.len() < MAX_OPERATIONS =>
                {
                    self.operations.push(instr);
                }
                Stmt::Jump { label: target, args } if *target == label => self.ways.push((None, args)),
                Stmt::If { condition, body } if body.iter().all(|instr| instr.stmt.body().is_none()) => {
                    self.take(kernel, label, body)?;
                    self.ways.last_mut()?.0 = Some(*condition);
                }
                _ => return None,
            }
        }
        (self.ways.len() <= MAX_OPERATIONS).then_some(())
    }

    fn has_tag(&self, kernel: &Kernel) -> bool {
        let is_tag = |value: Value| match kernel.constant(value) {
            Some(constant) => constant.ty() == Type::U32 || constant.ty() == Type::Bool,
            None => kernel.ty(value) == Type::Bool,
        };
        self.ways.len() > 1
            && (0..self.ways[0].1.len()).any(|n| self.ways.iter().all(|(_, args)| is_tag(args[n])))
    }
}

fn is_cheap(kernel: &Kernel, result: Value, op: Op) -> bool {
    match op {
        Op::Binary(Binary::Div | Binary::Rem, ..) => false,
        Op::Unary(Unary::Neg | Unary::Abs, _) | Op::Select(..) => true,
        _ => !kernel.ty(result).is_float(),
    }
}

/// Defines `result` as the `n`th argument of the first way whose condition holds.
fn selects(kernel: &mut Kernel, ways: &[Way], n: usize, result: Value) -> Vec<Stmt> {
    let (mut stmts, mut later) = (Vec::new(), ways[ways.len() - 1].1[n]);
    for &(condition, args) in ways.iter().rev() {
        let Some(condition) = condition else { continue };
        let chosen = Value::new(kernel.values.len());
        kernel.values.push(ValueInfo::Computed(kernel.ty(result)));
        stmts.push(Stmt::Let { result: chosen, op: Op::Select(condition, args[n], later) });
        later = chosen;
    }
    if let Some(Stmt::Let { result: last, .. }) = stmts.last_mut() {
        *last = result;
    }
    stmts
}
