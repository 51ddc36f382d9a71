//! Local rewrites. None changes a result: `x + 0.0` and `x * 1.0` on floats stay as they are.

use super::{Builder, Known};
use crate::eval;
use crate::ir::{Binary, Compare, Constant, Coordinate, Op, Type, Unary, Value};

/// How many selects deep a tag is followed.
const TAG_DEPTH: u32 = 3;

impl Builder {
    /// Whether `condition` holds here, if that is known.
    pub(super) fn truth(&self, condition: Value) -> Option<bool> {
        self.kernel.constant(self.refined(condition)).map(|constant| constant.bits() != 0)
    }

    /// `value`, or the constant or the operand of a select that it is known to be here.
    pub(crate) fn refined(&self, mut value: Value) -> Value {
        loop {
            if self.ty(value) == Type::Bool
                && let Some(&truth) = self.known.get(&Known::Truth(value))
            {
                return truth;
            }
            let Some(Op::Select(condition, yes, no)) = self.definition(value) else { return value };
            let Some(truth) = self.truth_of_plain(condition) else { return value };
            value = if truth { yes } else { no };
        }
    }

    /// As [`Self::truth`], without looking into selects.
    fn truth_of_plain(&self, condition: Value) -> Option<bool> {
        let truth = self.known.get(&Known::Truth(condition))?;
        self.kernel.constant(*truth).map(|constant| constant.bits() != 0)
    }

    /// Notes that `condition` equals `truth` for the rest of this body.
    pub(super) fn assume(&mut self, condition: Value, truth: bool) {
        let mut pending = vec![(condition, truth)];
        while let Some((condition, truth)) = pending.pop() {
            if !self.reachable || self.truth(condition).is_some() {
                continue;
            }
            let answer = self.constant(truth);
            self.learn(Known::Truth(condition), answer);
            match (self.definition(condition), truth) {
                (Some(Op::Unary(Unary::Not, a)), _) => pending.push((a, !truth)),
                (Some(Op::Binary(Binary::And, a, b)), true) | (Some(Op::Binary(Binary::Or, a, b)), false) => {
                    pending.extend([(a, truth), (b, truth)]);
                }
                _ => {}
            }
        }
    }

    /// Orders the operands of a symmetric operation: a constant goes last.
    pub(super) fn canonical(&self, op: Op) -> Op {
        let rank = |value: Value| (self.kernel.constant(value).is_some(), value);
        match op {
            Op::Binary(binary, a, b) if binary.commutes() && rank(a) > rank(b) => Op::Binary(binary, b, a),
            Op::Compare(compare @ (Compare::Eq | Compare::Ne), a, b) if rank(a) > rank(b) => {
                Op::Compare(compare, b, a)
            }
            _ => op,
        }
    }

    /// A simpler way to get the result of `op`.
    pub(super) fn folded(&mut self, op: Op) -> Option<Value> {
        if let Some(constant) = eval::fold(op, |value| self.kernel.constant(value)) {
            return Some(self.constant(constant));
        }
        match op {
            Op::Unary(outer, a) => match (outer, self.definition(a)?) {
                (Unary::Not, Op::Unary(Unary::Not, inner)) | (Unary::Neg, Op::Unary(Unary::Neg, inner)) => {
                    Some(inner)
                }
                _ => None,
            },
            Op::Binary(Binary::FusingAdd, a, b) => self.fused(a, b),
            Op::Binary(binary, a, b) if !self.ty(a).is_float() => self.folded_integer(binary, a, b),
            Op::Compare(compare, a, b) if self.ty(a).is_integer() => self.folded_comparison(compare, a, b),
            Op::Select(_, yes, no) if yes == no => Some(yes),
            Op::Select(condition, yes, no) => self.folded_select(condition, yes, no),
            Op::Convert(to, a) | Op::Bitcast(to, a) if self.ty(a) == to => Some(a),
            Op::Convert(to, a) => match self.definition(a) {
                Some(Op::Convert(_, inner)) if holds_all(self.ty(a), self.ty(inner)) && !to.is_half() => {
                    Some(self.pure(Op::Convert(to, inner)))
                }
                _ => None,
            },
            Op::Bitcast(to, a) => match self.definition(a) {
                Some(Op::Bitcast(_, inner)) => Some(self.pure(Op::Bitcast(to, inner))),
                _ => None,
            },
            Op::Offset { pointer, index, stride } => {
                (stride == 0 || self.integer(index) == Some(0)).then_some(pointer)
            }
            Op::Coordinate(Coordinate::Thread, axis) if self.kernel.threads[axis as usize] == 1 => {
                Some(self.constant(0u32))
            }
            _ => None,
        }
    }

    fn folded_select(&mut self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        if let Some(truth) = self.truth(condition) {
            return Some(if truth { yes } else { no });
        }
        if let Some(Op::Unary(Unary::Not, opposite)) = self.definition(condition) {
            return Some(self.select(opposite, no, yes));
        }
        let flag = |value| self.truth(value).filter(|_| self.ty(value) == Type::Bool);
        let (is_known, other, holds_if) =
            flag(yes).map(|flag| (flag, no, true)).or(flag(no).map(|flag| (flag, yes, false)))?;
        let chooses = if holds_if == is_known { condition } else { self.not(condition) };
        Some(if is_known { self.or(chooses, other) } else { self.and(chooses, other) })
    }

    /// Whether a select among constants, such as an enum's tag, equals a constant.
    fn compared_tag(&mut self, a: Value, b: Value) -> Option<Value> {
        let Op::Select(condition, yes, no) = self.definition(a)? else { return None };
        let is_constant = |value| self.kernel.constant(value).is_some();
        if !(is_constant(b) && self.is_tag(yes, TAG_DEPTH) && self.is_tag(no, TAG_DEPTH)) {
            return None;
        }
        let [yes, no] = [yes, no].map(|tag| self.compare(Compare::Eq, tag, b));
        Some(self.select(condition, yes, no))
    }

    fn is_tag(&self, value: Value, depth: u32) -> bool {
        match self.definition(value) {
            Some(Op::Select(_, yes, no)) => {
                depth > 0 && self.is_tag(yes, depth - 1) && self.is_tag(no, depth - 1)
            }
            _ => self.kernel.constant(value).is_some(),
        }
    }

    /// `x - c < x`, which is how an unsigned subtraction is found not to have wrapped, as `c <= x`.
    fn compared_difference(&mut self, a: Value, b: Value) -> Option<Value> {
        let Op::Binary(Binary::Add, x, added) = self.definition(a)? else { return None };
        let added = self.kernel.constant(added).filter(|added| x == b && added.ty().is_unsigned())?;
        let below = (added.bits() >> (added.ty().bits() - 1) == 1)
            .then(|| Constant::from_bits(added.ty(), !added.bits()))?;
        let below = self.constant(below);
        Some(self.compare(Compare::Lt, below, x))
    }

    fn folded_integer(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let Some(constant) = self.kernel.constant(b) else {
            return match op {
                Binary::And | Binary::Or | Binary::Min | Binary::Max if a == b => Some(a),
                Binary::Sub | Binary::Xor if a == b => Some(self.whole(ty, 0)),
                _ => None,
            };
        };
        let (n, all_ones) = (constant.as_integer(), constant == Constant::from_bits(ty, u64::MAX));
        let is_power_of_two = ty.is_unsigned() && constant.bits().is_power_of_two();
        match op {
            Binary::Add | Binary::Sub | Binary::Or | Binary::Xor | Binary::Shl | Binary::Shr if n == 0 => {
                Some(a)
            }
            Binary::Mul | Binary::Div if n == 1 => Some(a),
            Binary::Mul | Binary::And if n == 0 => Some(b),
            Binary::And if all_ones => Some(a),
            Binary::Or if all_ones => Some(b),
            Binary::Xor if all_ones => Some(self.not(a)),
            Binary::Sub => {
                let negated = self.pure(Op::Unary(Unary::Neg, b));
                Some(self.add(a, negated))
            }
            Binary::Add => match self.definition(a) {
                Some(Op::Binary(Binary::Add, inner, earlier)) if self.kernel.constant(earlier).is_some() => {
                    let both = self.add(earlier, b);
                    Some(self.add(inner, both))
                }
                _ => None,
            },
            // A constant that is added above the bits of a mask changes none of them.
            Binary::And if ty.is_integer() => match self.definition(a) {
                Some(Op::Binary(Binary::Add, inner, added))
                    if self.kernel.constant(added).is_some_and(|added| {
                        added.bits().trailing_zeros() >= u64::BITS - constant.bits().leading_zeros()
                    }) =>
                {
                    Some(self.and(inner, b))
                }
                _ => None,
            },
            Binary::Div if is_power_of_two => {
                let shift = self.constant(constant.bits().trailing_zeros());
                Some(self.binary(Binary::Shr, a, shift))
            }
            Binary::Rem if is_power_of_two => {
                let mask = self.constant(Constant::from_bits(ty, constant.bits() - 1));
                Some(self.binary(Binary::And, a, mask))
            }
            _ => None,
        }
    }

    /// Leaves only `eq` and `lt`, so that a branch on `i >= n` settles a later check of `i < n`.
    fn folded_comparison(&mut self, op: Compare, a: Value, b: Value) -> Option<Value> {
        let opposite = match op {
            Compare::Ne => Op::Compare(Compare::Eq, a, b),
            Compare::Le => Op::Compare(Compare::Lt, b, a),
            _ if a == b => return Some(self.constant(op == Compare::Eq)),
            Compare::Lt if self.kernel.constant(b) == Some(Constant::lowest(self.ty(b))) => {
                return Some(self.constant(false));
            }
            Compare::Lt => return self.compared_difference(a, b),
            Compare::Eq => return self.compared_tag(a, b),
        };
        let opposite = self.pure(opposite);
        Some(self.not(opposite))
    }

    /// The value of a constant integer.
    pub fn integer(&self, value: Value) -> Option<i128> {
        self.kernel.constant(value).filter(|constant| constant.ty().is_integer()).map(Constant::as_integer)
    }
}

/// Whether the integer type `wide` has every value of the integer type `narrow`.
fn holds_all(wide: Type, narrow: Type) -> bool {
    let keeps_sign = wide.is_signed() || narrow.is_unsigned();
    wide.is_integer() && narrow.is_integer() && wide.bits() > narrow.bits() && keeps_sign
}
