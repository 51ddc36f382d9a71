//! Rust's operators on every scalar type, in terms of the fewer that the IR has.

use super::{Builder, FloatMode};
use crate::ir::{Binary, Compare, Constant, Op, Type, Unary, Value};

macro_rules! shorthands {
    ($($name:ident $op:ident)*) => { $(
        #[doc = concat!("[`Binary::", stringify!($op), "`] of `a` and `b`.")]
        pub fn $name(&mut self, a: Value, b: Value) -> Value {
            self.binary(Binary::$op, a, b)
        }
    )* };
}

impl Builder {
    shorthands!(add Add sub Sub mul Mul and And or Or);

    /// `!a`.
    pub fn not(&mut self, a: Value) -> Value {
        self.pure(Op::Unary(Unary::Not, a))
    }

    /// `yes` if `condition` holds, else `no`.
    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.pure(Op::Select(condition, yes, no))
    }

    /// The same bits as type `to`.
    pub fn bitcast(&mut self, to: Type, a: Value) -> Value {
        self.pure(Op::Bitcast(to, a))
    }

    /// `op` on any scalar.
    pub fn unary(&mut self, op: Unary, a: Value) -> Value {
        let ty = self.ty(a);
        match op {
            Unary::CountOnes | Unary::LeadingZeros | Unary::ReverseBits => self.bit_operation(op, a),
            Unary::Abs if ty.is_unsigned() => a,
            Unary::Sqrt if self.estimates(ty) => self.pure(Op::Unary(Unary::SqrtEstimate, a)),
            _ => self.in_full_precision([a], |[a]| Op::Unary(op, a)),
        }
    }

    /// `op` on any scalars. A shift count may have any integer type. Division is not checked.
    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        if let Some(result) = self.relaxed(op, a, b) {
            return result;
        }
        let ty = self.ty(a);
        match op {
            Binary::Shl | Binary::Shr => {
                let count = self.convert(Type::U32, b);
                self.pure(Op::Binary(op, a, count))
            }
            Binary::Rem if ty.is_float() => {
                let [a, b] = [a, b].map(|value| self.widened(value));
                let mode = self.set_float_mode(FloatMode::Exact);
                let remainder = self.float_remainder(a, b);
                self.set_float_mode(mode);
                self.convert(ty, remainder)
            }
            Binary::Div if ty == Type::F16 => self.half_quotient(a, b),
            Binary::Min | Binary::Minimum if ty == Type::Bool => self.and(a, b),
            Binary::Max | Binary::Maximum if ty == Type::Bool => self.or(a, b),
            _ => self.in_full_precision([a, b], |[a, b]| Op::Binary(op, a, b)),
        }
    }

    /// As [`Self::binary`], but an integer division fails wherever Rust's would panic.
    pub fn checked_binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        if ty.is_integer() && matches!(op, Binary::Div | Binary::Rem) {
            let attempt =
                if op == Binary::Div { "attempt to divide " } else { "attempt to take the remainder of " };
            let zero = self.whole(ty, 0);
            let is_nonzero = self.compare(Compare::Ne, b, zero);
            self.check(is_nonzero, &[attempt, " by zero"], &[a]);
            if ty.is_signed() {
                let (lowest, minus_one) = (self.constant(Constant::lowest(ty)), self.whole(ty, -1));
                let safe =
                    [(a, lowest), (b, minus_one)].map(|(value, bad)| self.compare(Compare::Ne, value, bad));
                let fits = self.or(safe[0], safe[1]);
                self.check(fits, &[attempt, " by -1, which overflows"], &[a]);
            }
        }
        self.binary(op, a, b)
    }

    /// `a * b + c` on floats, rounded once.
    pub fn mul_add(&mut self, a: Value, b: Value, c: Value) -> Value {
        let ty = self.ty(a);
        // For halves, `f32` would round twice.
        let [a, b, c] =
            [a, b, c].map(|value| if ty.is_half() { self.convert(Type::F64, value) } else { value });
        let result = self.pure(Op::MulAdd(a, b, c));
        self.convert(ty, result)
    }

    /// Compares two scalars of any one type.
    pub fn compare(&mut self, op: Compare, a: Value, b: Value) -> Value {
        let [a, b] = [a, b].map(|value| match self.ty(value) {
            Type::Bool => self.convert(Type::U32, value),
            _ => self.widened(value),
        });
        self.pure(Op::Compare(op, a, b))
    }

    /// Rust's `as`, extended: a half is rounded once, and a number is `true` unless it is zero.
    pub fn convert(&mut self, to: Type, a: Value) -> Value {
        let from = self.ty(a);
        if from == to {
            return a;
        }
        if to == Type::Bool {
            let zero = self.whole(from, 0);
            return self.compare(Compare::Ne, a, zero);
        }
        let mut a = self.widened(a);
        if to.is_half() {
            let fits_f32 = from.bits() < 32 || from == Type::F32;
            a = if fits_f32 { self.pure(Op::Convert(Type::F32, a)) } else { self.rounded_to_odd(a) };
        }
        self.pure(Op::Convert(to, a))
    }

    /// A half as `f32`; anything else as it is.
    pub fn widened(&mut self, a: Value) -> Value {
        if self.ty(a).is_half() { self.pure(Op::Convert(Type::F32, a)) } else { a }
    }

    /// `f32` has more than twice the digits of a half, so rounding twice gives the right result.
    fn in_full_precision<const N: usize>(
        &mut self,
        operands: [Value; N],
        op: impl FnOnce([Value; N]) -> Op,
    ) -> Value {
        let ty = self.ty(operands[0]);
        let operands = operands.map(|value| self.widened(value));
        let result = self.pure(op(operands));
        if ty.is_half() { self.pure(Op::Convert(ty, result)) } else { result }
    }

    /// The `f32` next to `a` whose last bit is set unless it is exact. A second rounding is then harmless.
    fn rounded_to_odd(&mut self, a: Value) -> Value {
        let exact = self.double_rounded_to_odd(a);
        let nearest = self.pure(Op::Convert(Type::F32, exact));
        let back = self.pure(Op::Convert(Type::F64, nearest));
        let [exact, back] = [exact, back].map(|value| self.unary(Unary::Abs, value));
        let [went_up, went_down] =
            [(exact, back), (back, exact)].map(|(a, b)| self.compare(Compare::Lt, a, b));
        let inexact = self.or(went_up, went_down);
        let [went_up, inexact] = [went_up, inexact].map(|flag| self.convert(Type::U32, flag));
        let bits = self.bitcast(Type::U32, nearest);
        let truncated = self.sub(bits, went_up);
        let odd = self.or(truncated, inexact);
        self.bitcast(Type::F32, odd)
    }

    /// `a` as an `f64`. An integer that is too long for that keeps its last 11 bits as one, set if any was.
    fn double_rounded_to_odd(&mut self, a: Value) -> Value {
        let (ty, nearest) = (self.ty(a), self.pure(Op::Convert(Type::F64, a)));
        if ty.is_float() || ty.bits() < 64 {
            return nearest;
        }
        let [low_bits, high_bits] = [0x7ff, !0x7ff].map(|mask| self.whole(ty, mask));
        let low = self.and(a, low_bits);
        let carry = self.add(low, low_bits);
        let marked = self.or(a, carry);
        let shortened = self.and(marked, high_bits);
        let shortened = self.pure(Op::Convert(Type::F64, shortened));
        let (magnitude, limit) = (self.unary(Unary::Abs, nearest), self.whole(Type::F64, 1 << 53));
        let is_exact = self.compare(Compare::Lt, magnitude, limit);
        self.select(is_exact, nearest, shortened)
    }

    fn bit_operation(&mut self, op: Unary, a: Value) -> Value {
        let ty = self.ty(a);
        let word_type = if ty.bits() == 64 { Type::U64 } else { Type::U32 };
        let unsigned = self.convert(ty.unsigned(), a);
        let word = self.convert(word_type, unsigned);
        let result = self.pure(Op::Unary(op, word));
        let added = self.constant(word_type.bits() - ty.bits());
        match op {
            Unary::LeadingZeros => self.sub(result, added),
            Unary::ReverseBits => {
                let shifted = self.binary(Binary::Shr, result, added);
                self.convert(ty, shifted)
            }
            _ => result,
        }
    }

    /// An `f16` has so few digits and so small a range that one correction of an estimate gives the nearest `f32`,
    /// with none of the branches of a general division.
    fn half_quotient(&mut self, a: Value, b: Value) -> Value {
        let [a, b] = [a, b].map(|value| self.widened(value));
        let (reciprocal, negated) = (self.unary(Unary::RecipEstimate, b), self.unary(Unary::Neg, b));
        let estimate = self.mul(a, reciprocal);
        let rest = self.mul_add(negated, estimate, a);
        let corrected = self.mul_add(rest, reciprocal, estimate);
        // With a zero, an infinity or a NaN on either side, the rest is zero or NaN, and the estimate is right.
        let (zero, size) = (self.whole(Type::F32, 0), self.unary(Unary::Abs, rest));
        let is_off = self.compare(Compare::Lt, zero, size);
        let quotient = self.select(is_off, corrected, estimate);
        self.convert(Type::F16, quotient)
    }

    /// Long division in base 2. Every step is exact.
    fn float_remainder(&mut self, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        let [zero, half, infinity, nan] =
            [0.0, 0.5, f64::INFINITY, f64::NAN].map(|x| self.constant(Constant::from_f64(ty, x)));
        let [dividend, divisor] = [a, b].map(|value| self.unary(Unary::Abs, value));
        let [finite, nonzero] =
            [(dividend, infinity), (zero, divisor)].map(|(a, b)| self.compare(Compare::Lt, a, b));
        let defined = self.and(finite, nonzero);
        let first = self.select(defined, dividend, nan);
        let (rest, multiple) = (self.variable(first), self.variable(divisor));
        let doubled = |b: &mut Self| {
            let current = b.read(multiple);
            b.add(current, current)
        };
        self.repeat_while(
            |b| {
                let next = doubled(b);
                b.compare(Compare::Le, next, first)
            },
            |b| {
                let next = doubled(b);
                b.write(multiple, next);
            },
        );
        self.repeat_while(
            |b| {
                let left = b.read(rest);
                b.compare(Compare::Le, divisor, left)
            },
            |b| {
                let (left, current) = (b.read(rest), b.read(multiple));
                let (fits, less) = (b.compare(Compare::Le, current, left), b.sub(left, current));
                let (left, current) = (b.select(fits, less, left), b.mul(current, half));
                b.write(rest, left);
                b.write(multiple, current);
            },
        );
        let magnitude = self.read(rest);
        self.binary(Binary::CopySign, magnitude, a)
    }
}
