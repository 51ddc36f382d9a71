//! Local rewrites. None changes a result: `x + 0.0` and `x * 1.0` on floats stay as they are.

use super::{Builder, Known};
use crate::eval;
use crate::ir::{Binary, Compare, Constant, Coordinate, Op, Type, Unary, Value};

impl Builder {
    /// Whether `condition` holds here, if that is known.
    pub(super) fn truth(&self, condition: Value) -> Option<bool> {
        self.kernel.constant(self.refined(condition)).map(|constant| constant.bits() != 0)
    }

    /// `value`, or the constant that it is known to be here.
    pub(super) fn refined(&self, value: Value) -> Value {
        if self.ty(value) != Type::Bool {
            return value;
        }
        self.known.get(&Known::Truth(value)).copied().unwrap_or(value)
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
                (Unary::RecipEstimate, Op::Unary(Unary::SqrtEstimate, inner)) => {
                    Some(self.unary(Unary::RsqrtEstimate, inner))
                }
                _ => None,
            },
            Op::Binary(Binary::FusingAdd, a, b) => self.fused(a, b),
            Op::Binary(binary, a, b) if !self.ty(a).is_float() => self.folded_integer(binary, a, b),
            Op::Compare(compare, a, b) if self.ty(a).is_integer() => self.folded_comparison(compare, a, b),
            Op::Select(_, yes, no) if yes == no => Some(yes),
            Op::Select(condition, yes, no) => self.truth(condition).map(|truth| if truth { yes } else { no }),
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
            Compare::Lt | Compare::Eq => return None,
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
