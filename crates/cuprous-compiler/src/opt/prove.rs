//! Removes the checks, branches and arithmetic that the ranges of values make needless.

use super::copy::{Copier, Rewrite};
use super::ranges::{Basis, Oracle, Outlook, Ranges};
use crate::ir::{Binary, Compare, Constant, Instr, Kernel, Op, Stmt, Type, Unary, Value, Values};

/// Conditions are taken apart to this depth.
const MAX_DEPTH: u32 = 20;

pub(super) fn prove(kernel: &Kernel, oracle: &mut Oracle, outlook: Outlook) -> Kernel {
    let mut pass = Prover { c: Copier::new(kernel), ranges: Ranges::new(kernel, oracle), parts: 0 };
    pass.ranges.outlook = outlook;
    pass.body(&kernel.body);
    pass.c.b.finish()
}

struct Prover<'k, 'l> {
    c: Copier<'k>,
    ranges: Ranges<'k, 'l>,
    /// How many more parts of this condition may be looked at.
    parts: u32,
}

impl<'k> Rewrite<'k> for Prover<'k, '_> {
    fn copier(&mut self) -> &mut Copier<'k> {
        &mut self.c
    }

    fn statement(&mut self, stmt: &'k Stmt) {
        // Only a failure is worth a question to the launch: a branch would make a variant for each size.
        let hope = match stmt {
            Stmt::Check { .. } => Some(true),
            Stmt::If { body, .. } if matches!(body.last(), Some(Instr { stmt: Stmt::Fail { .. }, .. })) => {
                Some(false)
            }
            _ => None,
        };
        let is_logic = matches!(*stmt, Stmt::Let { op, .. } if !matches!(op, Op::Select(..)));
        let operand = |(n, &old): (usize, &Value)| {
            if is_logic || self.c.old.ty(old) != Type::Bool {
                return self.c.value(old);
            }
            self.parts = 4 * MAX_DEPTH;
            self.condition(old, hope.filter(|_| n == 0), MAX_DEPTH)
        };
        let operands: Values = stmt.operands().iter().enumerate().map(operand).collect();
        match (
            stmt,
            operands.first().and_then(|&first| self.c.b.kernel().constant(first)).map(Constant::bits),
        ) {
            // What was proved teaches the ranges nothing.
            (Stmt::Check { .. }, Some(1)) | (Stmt::If { .. }, Some(0)) => {}
            _ => {
                self.ranges.enter(stmt);
                self.copy_with(stmt, &operands);
                self.ranges.leave(stmt);
            }
        }
        if let Stmt::Let { result, op } = *stmt
            && self.c.old.ty(result).is_integer()
            && let Some(simpler) = self.simpler(result, op)
        {
            self.c.bind(&[result], &[simpler]);
        }
    }
}

impl Prover<'_, '_> {
    /// The new value of a `bool`, with what is known here taken out. The launch is asked if it is `hope`.
    fn condition(&mut self, old: Value, hope: Option<bool>, depth: u32) -> Value {
        self.parts = self.parts.saturating_sub(1);
        match self.ranges.definition(old).filter(|_| depth > 0 && self.parts > 0) {
            Some(Op::Unary(Unary::Not, a)) => {
                let a = self.condition(a, hope.map(|hope| !hope), depth - 1);
                self.c.b.not(a)
            }
            Some(Op::Binary(op @ (Binary::And | Binary::Or), a, b)) => {
                let [a, b] = [a, b].map(|part| self.condition(part, hope, depth - 1));
                self.c.b.binary(op, a, b)
            }
            Some(Op::Compare(op, a, b)) if self.c.old.ty(a).is_integer() => {
                // This is how an inclusive range finds that it would wrap.
                let ty = self.c.old.ty(b);
                let is_extreme = |end| op == Compare::Eq && self.c.old.constant(b) == Some(end);
                let is_overflow =
                    is_extreme(Constant::highest(ty)) || ty.is_signed() && is_extreme(Constant::lowest(ty));
                let truth = match hope.or(is_overflow.then_some(false)) {
                    Some(hope) => self.ranges.decides(op, a, b, hope, Basis::Launch).then_some(hope),
                    None => [true, false]
                        .into_iter()
                        .find(|&truth| self.ranges.decides(op, a, b, truth, Basis::Kernel)),
                };
                match truth {
                    Some(truth) => self.c.b.constant(truth),
                    None => self.c.value(old),
                }
            }
            _ => self.c.value(old),
        }
    }

    /// A cheaper way to the integer `result`.
    fn simpler(&mut self, result: Value, op: Op) -> Option<Value> {
        let (old, ty) = (self.c.old, self.c.old.ty(result));
        let Op::Binary(op, a, b) = op else { return None };
        if op == Binary::Sub {
            let difference = self.ranges.form(result).as_constant()?;
            return Some(self.c.b.constant(Constant::from_bits(ty, difference as u64)));
        }
        if matches!(op, Binary::Min | Binary::Max) {
            let (low, high) =
                [(a, b), (b, a)].into_iter().find(|&(a, b)| self.ranges.is_below(a, b, 0, Basis::Kernel))?;
            return Some(self.c.value(if op == Binary::Min { low } else { high }));
        }
        let constant = old.constant(b)?.as_integer();
        let (divisor, is_quotient) = match op {
            Binary::Div | Binary::Rem if constant > 0 => (constant, op == Binary::Div),
            Binary::Shr => (1 << (constant as u32 % ty.bits()), true),
            Binary::And if constant > 0 && (constant + 1) & constant == 0 => (constant + 1, false),
            _ => return None,
        };
        let form = self.ranges.form(a);
        if self.ranges.proves(&[form.negated().shifted(divisor - 1), form], Basis::Kernel) {
            return Some(if is_quotient { self.c.b.whole(ty, 0) } else { self.c.value(a) });
        }
        // `(x + k * divisor) / divisor` shares its work with `x / divisor`, and `k` goes into addresses.
        let Op::Binary(Binary::Add, x, added) = self.ranges.definition(a)? else { return None };
        let added = old.constant(added)?.as_integer();
        if added <= 0
            || added % divisor != 0
            || self.ranges.not_negative(x)?.shifted(added) != self.ranges.exact(a)
        {
            return None;
        }
        let [x, b] = [x, b].map(|old| self.c.value(old));
        let whole = if is_quotient { added / divisor } else { 0 };
        let (part, whole) =
            (self.c.b.binary(op, x, b), self.c.b.constant(Constant::from_bits(ty, whole as u64)));
        Some(self.c.b.add(part, whole))
    }
}
