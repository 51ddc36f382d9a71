//! Atomics. What the target lacks becomes a loop around compare-and-swap.
//!
//! A narrow number is updated within its aligned 32-bit word, which leaves its neighbours as they are. So
//! memory must be allocated in whole words.

use super::{Class, Register, Writer, arithmetic, emit};
use crate::ir::{Address, AtomicOp, Space, Type, Value};

/// Where a narrow number lies.
#[derive(Clone, Copy)]
struct Field {
    space: Space,
    word: Register,
    /// Its first bit.
    shift: Register,
}

impl Writer<'_> {
    pub(super) fn atomic(&mut self, result: Value, op: AtomicOp, address: Address, operands: &[Value]) {
        let ty = self.kernel.ty(result);
        let d = self.register(result);
        let [a, last] = [operands[0], operands[operands.len() - 1]].map(|operand| self.register(operand));
        let wanted = self.is_used[result.index()].then_some(d);
        let is_native_half = op == AtomicOp::Add && ty.is_half() && self.target.has_half_atomic_add(ty);
        if ty.bits() < 32 && !is_native_half {
            let field = self.field(address);
            let before = self.update_field(field, ty, op, [a, last], wanted.is_some());
            return before.into_iter().for_each(|word| self.extract(d, word, field, ty));
        }
        let (space, at) = self.address(address);
        match op {
            AtomicOp::Add if ty.is_half() => {
                emit!(self, "cvt.u16.u32 %h, {a}");
                if wanted.is_none() {
                    return emit!(self, "red.{space}.add.noftz.{ty} {at}, %h");
                }
                emit!(self, "atom.{space}.add.noftz.{ty} %h, {at}, %h");
                emit!(self, "cvt.u32.u16 {d}, %h");
            }
            AtomicOp::Add if ty == Type::F64 && !self.target.has_f64_atomic_add() => {
                self.retry(d, space, &at, |w, sum, old| emit!(w, "add.rn.f64 {sum}, {old}, {a}"));
            }
            AtomicOp::Add if ty.is_integer() => {
                self.update(wanted, &format!("{space}.add.{}", ty.unsigned()), &at, a)
            }
            AtomicOp::Add | AtomicOp::Min | AtomicOp::Max => {
                self.update(wanted, &format!("{space}.{op}.{}", arithmetic(ty)), &at, a);
            }
            AtomicOp::And | AtomicOp::Or | AtomicOp::Xor => {
                self.update(wanted, &format!("{space}.{op}.{}", d.0), &at, a)
            }
            AtomicOp::Swap => emit!(self, "atom.{space}.exch.{} {d}, {at}, {a}", d.0),
            AtomicOp::CompareSwap => emit!(self, "atom.{space}.cas.{} {d}, {at}, {a}, {last}", d.0),
        }
    }

    /// Without a result, the thread need not wait for memory.
    fn update(&mut self, result: Option<Register>, operation: &str, at: &str, a: Register) {
        match result {
            Some(d) => emit!(self, "atom.{operation} {d}, {at}, {a}"),
            None => emit!(self, "red.{operation} {at}, {a}"),
        }
    }

    /// Replaces a word by what `compute(new, old)` makes of it, and leaves the old one in `before`.
    fn retry(
        &mut self,
        before: Register,
        space: Space,
        at: &str,
        compute: impl FnOnce(&mut Self, Register, Register),
    ) {
        let class = before.0;
        let [expected, new, interfered] = [class, class, Class::Predicate].map(|class| self.temporary(class));
        let again = self.new_label();
        match space {
            Space::Global => emit!(self, "ld.volatile.global.{class} {before}, {at}"),
            // compute-sanitizer would take a load for a race.
            Space::Shared => emit!(self, "atom.shared.cas.{class} {before}, {at}, 0, 0"),
        }
        self.place_label(again);
        emit!(self, "mov.{class} {expected}, {before}");
        compute(self, new, expected);
        emit!(self, "atom.{space}.cas.{class} {before}, {at}, {expected}, {new}");
        emit!(self, "setp.ne.{class} {interfered}, {before}, {expected}");
        emit!(self, "@{interfered} bra $L{again}");
    }

    fn field(&mut self, Address { pointer, offset }: Address) -> Field {
        let (ty, base) = (self.kernel.ty(pointer), self.register(pointer));
        let (word, shift, bits) = (self.temporary(base.0), self.temporary(Class::Word), ty.bits());
        emit!(self, "add.s{bits} {word}, {base}, {offset}");
        emit!(self, "cvt.u32.u{bits} {shift}, {word}");
        emit!(self, "and.b32 {shift}, {shift}, 3");
        emit!(self, "shl.b32 {shift}, {shift}, 3");
        emit!(self, "and.b{bits} {word}, {word}, -4");
        Field { space: ty.space().unwrap_or(Space::Global), word, shift }
    }

    fn extract(&mut self, d: Register, word: Register, field: Field, ty: Type) {
        emit!(self, "bfe.{} {d}, {word}, {}, {}", arithmetic(ty), field.shift, ty.bits());
    }

    /// Gives the word from before, at least if it `is_wanted`.
    fn update_field(
        &mut self,
        field: Field,
        ty: Type,
        op: AtomicOp,
        [a, last]: [Register; 2],
        is_wanted: bool,
    ) -> Option<Register> {
        let (Field { space, shift, .. }, at, bits) = (field, format!("[{}]", field.word), ty.bits());
        let [before, number, other] = [(); 3].map(|()| self.temporary(Class::Word));
        if matches!(op, AtomicOp::And | AtomicOp::Or | AtomicOp::Xor) {
            let neutral = if op == AtomicOp::And { u32::MAX } else { 0 };
            emit!(self, "bfi.b32 {number}, {a}, {neutral:#x}, {shift}, {bits}");
            let before = is_wanted.then_some(before);
            self.update(before, &format!("{space}.{op}.b32"), &at, number);
            return before;
        }
        self.retry(before, space, &at, |w, new, old| {
            w.extract(number, old, field, ty);
            match op {
                AtomicOp::Swap => emit!(w, "mov.b32 {number}, {a}"),
                AtomicOp::CompareSwap => {
                    let matches = w.temporary(Class::Predicate);
                    emit!(w, "setp.eq.b32 {matches}, {number}, {a}");
                    emit!(w, "selp.b32 {number}, {last}, {number}, {matches}");
                }
                _ if ty.is_half() => {
                    let sum = w.temporary(Class::Word);
                    w.convert(Type::F32, ty, sum, number);
                    w.convert(Type::F32, ty, other, a);
                    emit!(w, "add.rn.f32 {sum}, {sum}, {other}");
                    w.convert(ty, Type::F32, number, sum);
                }
                _ => emit!(w, "{op}.{} {number}, {number}, {a}", arithmetic(ty)),
            }
            emit!(w, "bfi.b32 {new}, {number}, {old}, {shift}, {bits}");
        });
        Some(before)
    }
}
