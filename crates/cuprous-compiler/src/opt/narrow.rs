//! Computes in 32 bits where 64 are not needed.
//!
//! Beside each 64-bit integer goes its low half, which wrapping arithmetic always gets right. Whatever
//! reads a value that is proved to fit then reads that half, and the rest becomes dead code.

use super::addresses::Pointers;
use super::copy::{Copier, Rewrite};
use super::ranges::{Oracle, Ranges};
use crate::ir::{Binary, Compare, Instr, Kernel, Op, Stmt, Type, Unary, Value, Values};

pub(super) fn narrow(kernel: &Kernel, oracle: &mut Oracle) -> Kernel {
    let (c, ranges) = (Copier::new(kernel), Ranges::new(kernel, oracle));
    let mut pass =
        Narrower { c, ranges, lows: vec![None; kernel.values.len()], pointers: Pointers::default() };
    pass.body(&kernel.body);
    pass.c.b.finish()
}

pub(super) struct Narrower<'k, 'l> {
    pub(super) c: Copier<'k>,
    pub(super) ranges: Ranges<'k, 'l>,
    pub(super) pointers: Pointers,
    /// The `u32` half of each old value that has its own.
    lows: Vec<Option<Value>>,
}

impl<'k> Rewrite<'k> for Narrower<'k, '_> {
    fn copier(&mut self) -> &mut Copier<'k> {
        &mut self.c
    }

    fn statement(&mut self, stmt: &'k Stmt) {
        let old = stmt.operands();
        let mut operands = self.c.values(&old);
        match *stmt {
            Stmt::Loop { .. } | Stmt::Jump { .. } => {
                operands = old.iter().map(|&old| self.pointer(old)).collect();
                operands.extend(self.wide_ones(&old).into_iter().map(|wide| self.low(wide)));
            }
            Stmt::Load { address, .. } | Stmt::Store { address, .. } | Stmt::Atomic { address, .. } => {
                operands[0] = self.pointer(address.pointer);
            }
            // A message would keep all 64 bits alive.
            Stmt::Check { .. } | Stmt::Fail { .. } => {
                operands = old.iter().map(|&old| self.widened(old)).collect()
            }
            _ => {}
        }
        self.ranges.enter(stmt);
        match stmt {
            Stmt::Let { result, op } => match self.narrowed(*result, *op) {
                Some(new) => self.c.bind(&[*result], &[new]),
                None => self.copy_with(stmt, &operands),
            },
            Stmt::If { body, .. } => {
                self.c.b.begin_if(operands[0]);
                self.nested(body);
            }
            Stmt::Block { label, results, body } => {
                self.c.labels[label.index()] = self.c.b.begin_block();
                let passed = self.nested(body);
                self.receive(results, &passed);
            }
            Stmt::Loop { label, params, body, .. } => {
                let (new_label, passed) = self.c.b.begin_loop(&operands);
                self.c.labels[label.index()] = new_label;
                self.receive(params, &passed);
                self.nested(body);
            }
            Stmt::Jump { label, .. } => self.c.b.jump(self.c.labels[label.index()], &operands),
            _ => self.copy_with(stmt, &operands),
        }
        self.ranges.leave(stmt);
    }
}

impl<'k> Narrower<'k, '_> {
    /// Builds and closes the open body.
    fn nested(&mut self, body: &'k [Instr]) -> Values {
        let mark = self.pointers.len();
        self.body(body);
        self.pointers.truncate(mark);
        self.c.b.end()
    }

    /// Takes the values of a label, and after them the halves of the wide ones.
    fn receive(&mut self, old: &[Value], passed: &[Value]) {
        self.c.bind(old, passed);
        for (wide, &low) in self.wide_ones(old).into_iter().zip(passed.iter().skip(old.len())) {
            self.lows[wide.index()] = Some(low);
        }
    }

    fn is_wide(&self, old: Value) -> bool {
        matches!(self.c.old.ty(old), Type::U64 | Type::I64)
    }

    fn wide_ones(&self, old: &[Value]) -> Values {
        old.iter().copied().filter(|&old| self.is_wide(old)).collect()
    }

    /// The low 32 bits of an integer.
    fn low(&mut self, old: Value) -> Value {
        self.lows[old.index()].unwrap_or_else(|| {
            let whole = self.c.value(old);
            self.c.b.convert(Type::U32, whole)
        })
    }

    /// The same as a 32-bit type.
    pub(super) fn low_as(&mut self, ty: Type, old: Value) -> Value {
        let low = self.low(old);
        self.c.b.convert(ty, low)
    }

    /// Whether extending the low half, as type `ty` would, gives all the bits of each.
    fn all_fit(&mut self, old: &[Value], ty: Type) -> bool {
        old.iter().all(|&old| {
            let form = self.ranges.form(old);
            self.ranges.fits(&form, ty)
        })
    }

    /// The 32-bit type that they all fit.
    pub(super) fn narrow_type(&mut self, old: &[Value]) -> Option<Type> {
        [Type::U32, Type::I32].into_iter().find(|&ty| self.all_fit(old, ty))
    }

    /// The value, made from its low half if it fits that.
    fn widened(&mut self, old: Value) -> Value {
        match self.lows[old.index()].and_then(|_| self.narrow_type(&[old])) {
            Some(ty) => {
                let narrow = self.low_as(ty, old);
                self.c.b.convert(self.c.old.ty(old), narrow)
            }
            None => self.c.value(old),
        }
    }

    /// Notes the low half of `result`, and gives a cheaper way to all of it if there is one.
    fn narrowed(&mut self, result: Value, op: Op) -> Option<Value> {
        let ty = self.c.old.ty(result);
        if self.is_wide(result) {
            self.lows[result.index()] = self.low_half(op);
        }
        let narrow = match op {
            Op::Binary(op @ (Binary::Div | Binary::Rem), a, b)
                if ty.is_integer() && ty.bits() >= 32 && ty != Type::U32 =>
            {
                // Without signs it is cheaper too.
                let are_unsigned = if self.is_wide(result) {
                    self.all_fit(&[a, b], Type::U32)
                } else {
                    self.ranges.not_negative(a).and_then(|_| self.ranges.not_negative(b)).is_some()
                };
                let [a, b] = are_unsigned.then(|| [a, b].map(|old| self.low(old)))?;
                self.c.b.binary(op, a, b)
            }
            Op::Binary(Binary::Shr, a, count) if self.is_wide(a) && self.is_short_shift(count) => {
                let a = self.all_fit(&[a], Type::U32).then(|| self.low(a))?;
                let count = self.c.value(count);
                self.c.b.binary(Binary::Shr, a, count)
            }
            Op::Binary(op @ (Binary::Min | Binary::Max), a, b) if self.is_wide(a) => {
                let (extension, [a, b]) = self.comparable(a, b)?;
                let chosen = self.c.b.binary(op, a, b);
                self.c.b.convert(extension, chosen)
            }
            Op::Compare(op, a, b) if self.is_wide(a) => return self.comparison(op, a, b),
            Op::Convert(_, a) if self.is_wide(a) && ty.is_float() => {
                let fits = |&narrow: &Type| {
                    (narrow == Type::U32 || self.c.old.ty(a).is_signed()) && self.all_fit(&[a], narrow)
                };
                let narrow = [Type::U32, Type::I32].into_iter().find(fits)?;
                self.low_as(narrow, a)
            }
            Op::Convert(_, a) if self.is_wide(a) && !self.is_wide(result) => self.low(a),
            _ => return None,
        };
        if self.is_wide(result) && ty.is_integer() {
            self.lows[result.index()] = Some(self.c.b.convert(Type::U32, narrow));
        }
        Some(self.c.b.convert(ty, narrow))
    }

    fn comparison(&mut self, op: Compare, a: Value, b: Value) -> Option<Value> {
        let [a, b] = match self.comparable(a, b) {
            Some((_, narrow)) => narrow,
            None => [a, b].map(|old| self.widened(old)),
        };
        Some(self.c.b.compare(op, a, b))
    }

    /// The type that extends both from their halves, and those halves in a type that orders them as before.
    fn comparable(&mut self, a: Value, b: Value) -> Option<(Type, [Value; 2])> {
        let extension = self.narrow_type(&[a, b])?;
        // Extending signs keeps the order of unsigned numbers too.
        let ordering = if self.c.old.ty(a).is_signed() { extension } else { Type::U32 };
        Some((extension, [a, b].map(|old| self.low_as(ordering, old))))
    }

    fn is_short_shift(&mut self, count: Value) -> bool {
        let count = self.ranges.exact(count);
        self.ranges.proves(&[count.negated().shifted(31)], super::ranges::Basis::Launch)
    }

    /// The low half of `op`, if it needs only those of its operands.
    fn low_half(&mut self, op: Op) -> Option<Value> {
        use Binary::{Add, And, Mul, Or, Shl, Sub, Xor};

        let op = match op {
            Op::Binary(op @ (Add | Sub | Mul | And | Or | Xor), a, b) => {
                Op::Binary(op, self.low(a), self.low(b))
            }
            Op::Binary(Shl, a, count) if self.is_short_shift(count) => {
                Op::Binary(Shl, self.low(a), self.c.value(count))
            }
            Op::Unary(op @ (Unary::Neg | Unary::Not), a) => Op::Unary(op, self.low(a)),
            Op::Select(condition, yes, no) => {
                Op::Select(self.c.value(condition), self.low(yes), self.low(no))
            }
            Op::Convert(_, a) | Op::Bitcast(_, a) if !self.c.old.ty(a).is_float() => {
                return Some(self.low(a));
            }
            _ => return None,
        };
        Some(self.c.b.pure(op))
    }
}
