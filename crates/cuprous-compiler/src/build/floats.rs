//! The liberties that a kernel may take with floats.

use super::Builder;
use crate::ir::{Binary, Constant, Op, Type, Unary, Value};

/// How float arithmetic is built. Halves are always exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FloatMode {
    /// As Rust does: each operation rounds.
    #[default]
    Exact,
    /// A sum may take in a product without rounding it.
    Contract,
    /// As `Contract`, and `f32` uses the hardware's estimates.
    Fast,
}

impl Builder {
    /// The mode of the operations to come.
    pub fn float_mode(&self) -> FloatMode {
        self.float_mode
    }

    /// Sets that mode, and gives the one before.
    pub fn set_float_mode(&mut self, mode: FloatMode) -> FloatMode {
        std::mem::replace(&mut self.float_mode, mode)
    }

    pub(super) fn estimates(&self, ty: Type) -> bool {
        self.float_mode == FloatMode::Fast && ty == Type::F32
    }

    /// The cheaper form of `op`, if the mode allows one.
    pub(super) fn relaxed(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        if self.float_mode == FloatMode::Exact || !matches!(ty, Type::F32 | Type::F64) {
            return None;
        }
        match op {
            Binary::Add => Some(self.pure(Op::Binary(Binary::FusingAdd, a, b))),
            Binary::Sub => {
                let negated = self.unary(Unary::Neg, b);
                self.relaxed(Binary::Add, a, negated)
            }
            Binary::Div if self.estimates(ty) => {
                let reciprocal = match self.kernel.constant(b) {
                    Some(divisor) => self.constant(Constant::from_f64(ty, divisor.as_f64().recip())),
                    None => self.unary(Unary::RecipEstimate, b),
                };
                let is_one = self.kernel.constant(a) == Some(Constant::whole(ty, 1));
                Some(if is_one { reciprocal } else { self.mul(a, reciprocal) })
            }
            _ => None,
        }
    }

    /// `a + b` as one multiply-add, if either is a product.
    pub(super) fn fused(&mut self, a: Value, b: Value) -> Option<Value> {
        let factors = |value| match self.definition(value) {
            Some(Op::Binary(Binary::Mul, x, y)) => Some((x, y)),
            _ => None,
        };
        let negated_factors = |value| match self.definition(value) {
            Some(Op::Unary(Unary::Neg, product)) => factors(product),
            _ => None,
        };
        if let Some(((x, y), rest)) =
            factors(a).map(|found| (found, b)).or(factors(b).map(|found| (found, a)))
        {
            return Some(self.pure(Op::MulAdd(x, y, rest)));
        }
        let ((x, y), rest) =
            negated_factors(a).map(|found| (found, b)).or(negated_factors(b).map(|found| (found, a)))?;
        let x = self.unary(Unary::Neg, x);
        Some(self.pure(Op::MulAdd(x, y, rest)))
    }
}
