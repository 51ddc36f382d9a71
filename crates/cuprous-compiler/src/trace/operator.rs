//! The operators of numbers, `bool`, complex numbers, and tuples and arrays of them.

use super::Tracer;
use super::datum::{Datum, Kind};
use crate::ir::{Binary, Compare, Unary, Value};

/// One of Rust's operators. A compound assignment is the operator that it applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// `-a` or `!a`.
    Unary(Unary),
    /// Arithmetic, a bitwise operator or a shift.
    Binary(Binary),
    /// `a == b`, `a != b`, `a < b` or `a <= b`.
    Compare(Compare),
    /// `a > b` or `a >= b`, given as the comparison of `b` with `a`.
    Mirrored(Compare),
}

impl Tracer {
    /// Applies `operator` to operands that may be behind references. A unary one ignores `b`.
    pub fn operate(&mut self, operator: Operator, a: &Datum, b: &Datum) -> Option<Datum> {
        let (a, b) = (self.owned(a)?, self.owned(b)?);
        let result = match (operator, &a, &b) {
            (Operator::Compare(op), a, b) | (Operator::Mirrored(op), b, a) => self.compare(op, a, b)?.into(),
            (Operator::Unary(op), Datum::Scalar(a), _) => self.b.unary(op, *a).into(),
            (Operator::Binary(op), Datum::Scalar(a), Datum::Scalar(b)) => {
                self.b.checked_binary(op, *a, *b).into()
            }
            (Operator::Unary(Unary::Neg), z, _) => {
                let parts = self.complex_parts(z)?;
                complex([parts[0], parts[1]].map(|part| self.b.unary(Unary::Neg, part)))
            }
            (Operator::Binary(op), a, b) => {
                let (a, b) = (self.complex_parts(a)?, self.complex_parts(b)?);
                let result = if op == Binary::Rem {
                    self.complex_remainder(&a, &b)
                } else {
                    self.b.complex_binary(op, &a, &b)
                };
                complex(result.or_else(|| self.mismatch("an operator of complex numbers"))?)
            }
            (Operator::Unary(_), ..) => return self.mismatch("a number"),
        };
        self.live(result)
    }

    /// What is left after the quotient's parts are rounded towards zero.
    fn complex_remainder(&mut self, a: &[Value], b: &[Value]) -> Option<[Value; 2]> {
        let [zero, one] = [0, 1].map(|n| self.b.whole(self.b.ty(a[0]), n));
        let a = [a[0], a.get(1).copied().unwrap_or(zero)];
        if let &[divisor] = b {
            return Some(a.map(|part| self.b.binary(Binary::Rem, part, divisor)));
        }
        let whole = self.b.complex_binary(Binary::Div, &a, b)?.map(|part| {
            let fraction = self.b.binary(Binary::Rem, part, one);
            self.b.sub(part, fraction)
        });
        let multiple = self.b.complex_binary(Binary::Mul, b, &whole)?;
        self.b.complex_binary(Binary::Sub, &a, &multiple)
    }

    fn complex_parts(&mut self, datum: &Datum) -> Option<Vec<Value>> {
        match datum {
            Datum::Record(z) => ["re", "im"].iter().map(|part| self.scalar(z.field(part)?)).collect(),
            _ => Some(vec![self.scalar(datum)?]),
        }
    }

    /// Compares part by part, as `derive(PartialOrd)` would. Enums allow only `eq` and `ne`.
    pub(super) fn compare(&mut self, op: Compare, a: &Datum, b: &Datum) -> Option<Value> {
        let pairs: Vec<(&Datum, &Datum)> = match (a, b) {
            (Datum::Scalar(a), Datum::Scalar(b)) => return Some(self.b.compare(op, *a, *b)),
            _ if op == Compare::Ne => return self.compare(Compare::Eq, a, b).map(|equal| self.b.not(equal)),
            _ if a.referent().is_some() || b.referent().is_some() => {
                let (a, b) = (self.owned(a)?, self.owned(b)?);
                return self.compare(op, &a, &b);
            }
            (Datum::Array(a), Datum::Array(b)) => a.iter().zip(b).collect(),
            (Datum::Record(a), Datum::Record(b)) => {
                a.fields.iter().filter_map(|(name, part)| Some((part, b.field(name)?))).collect()
            }
            (Datum::Choice(a), Datum::Choice(b)) if op == Compare::Eq => {
                let mut equal = self.b.compare(Compare::Eq, a.tag, b.tag);
                for (case, payload) in &a.cases {
                    let Some((_, other)) = b.cases.iter().find(|(other, _)| other == case) else { continue };
                    let (tag, same) = (self.tag(*case), self.b.variable(equal));
                    let is_held = self.b.compare(Compare::Eq, a.tag, tag);
                    let both_hold = self.b.and(equal, is_held);
                    // A payload that is not held may be a dangling reference.
                    let after = self.b.begin_block();
                    if let Some(result) =
                        self.continue_if(both_hold, after).and_then(|()| self.compare(op, payload, other))
                    {
                        self.b.write(same, result);
                    }
                    self.b.end();
                    equal = self.b.read(same);
                }
                return Some(equal);
            }
            _ => return self.mismatch("values that can be compared"),
        };
        let mut rest = self.b.constant(op != Compare::Lt);
        for (a, b) in pairs.into_iter().rev() {
            let equal = self.compare(Compare::Eq, a, b)?;
            rest = self.b.and(equal, rest);
            if op != Compare::Eq {
                let less = self.compare(Compare::Lt, a, b)?;
                rest = self.b.or(less, rest);
            }
        }
        Some(rest)
    }
}

fn complex([re, im]: [Value; 2]) -> Datum {
    Datum::record(Kind::Plain, [("re", re.into()), ("im", im.into())])
}
