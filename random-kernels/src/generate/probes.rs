//! Expressions whose value shows it if the optimiser is wrong about a range, even by one, or
//! about a rounding.

use super::scope::{Term, Writer};
use crate::ty::{INDICES, Ty};

/// An expression, and the least and greatest values that it would have if nothing wrapped.
struct Bounded {
    text: String,
    ends: [i64; 2],
}

impl Writer {
    pub(super) fn probe(&mut self) {
        let ty = self.pick(INDICES);
        let probe = match self.below(7) {
            0 | 1 => self.across_an_edge(),
            3 => self.rounding(),
            2 => {
                // It changes sign, or wraps, between one thread or turn and another.
                let (small, other, by) = (self.small(ty), self.count(ty), self.pick(&[2, 3, 4, 8]));
                Term::new(format!("(({small} - {other}) {} {by})", self.pick(&["/", "/", "%", ">>"])), ty)
            }
            _ => {
                let Bounded { text, ends } = self.bounded(ty);
                let limit = self.pick(&ends) + self.pick(&[-1, 0, 0, 0, 1]);
                let comparison = self.pick(&["<", "<=", ">", ">=", "=="]);
                Term::new(format!("({text} {comparison} ({limit}i64 as {ty}))"), Ty::U8)
            }
        };
        self.observe(&probe);
    }

    /// Floats that algebra would rearrange. For some threads the first factor is a zero of either sign.
    fn rounding(&mut self) -> Term {
        let ty = self.pick(&[Ty::F32, Ty::F32, Ty::F64]);
        let (small, factor, other) = (self.small(ty), self.load().cast(ty), self.atom(ty));
        let operator = self.pick(&["+", "+", "-", "*", "/"]);
        let constant = self.pick(&["0.0", "0.0", "-0.0", "1.0", "2.0", "3.0", "0.1"]);
        let ending = if self.one_in(2) { format!(" * 0.7 + {other}") } else { String::new() };
        Term::new(format!("(((1.0 - {small}) * {factor} {operator} {constant}){ending})"), ty)
    }

    fn bounded(&mut self, ty: Ty) -> Bounded {
        let (left, right, by) = (self.confined(ty), self.confined(ty), self.pick(&[2, 3, 4]));
        let ([low, high], [least, most]) = (left.ends, right.ends);
        let (left, right) = (left.text, right.text);
        self.budget -= 4;
        let (text, ends) = match self.below(9) {
            0 => (left, [low, high]),
            1 => (format!("({left} + {right})"), [low + least, high + most]),
            2 => (format!("({left} - {right})"), [low - most, high - least]),
            3 => (format!("({left} * {right})"), [(low * most).min(high * least), high * most]),
            4 => (format!("({left} * {by} + {right})"), [low * by + least, high * by + most]),
            5 => (format!("(({left} + 1) / {by})"), [(low + 1) / by, (high + 1) / by]),
            6 => (format!("({left} >> 1)"), [low >> 1, high >> 1]),
            7 => (format!("({left} {} {right})", self.pick(&["|", "^", "&"])), [high.min(most), high | most]),
            _ => (format!("{left}.max({right})"), [low.max(least), high.max(most)]),
        };
        Bounded { text, ends }
    }

    /// A range so small that some thread or turn reaches each end.
    fn confined(&mut self, ty: Ty) -> Bounded {
        let (any, size) =
            (if self.one_in(4) { self.atom(ty) } else { self.small(ty) }, self.pick(&[1, 2, 3, 7]));
        let (text, ends) = match self.below(6) {
            0 if ty.is_signed() => (format!("(({any} - 9) % {})", size + 1), [-size, size]),
            0 | 1 => (format!("({any} % {})", size + 1), [0, size]),
            2 => (format!("({any} & {size})"), [0, size]),
            3 => (format!("{any}.min({size})"), [0, size]),
            4 => (format!("(if {any} <= {size} {{ {any} }} else {{ 1 }})"), [0, size]),
            _ => (format!("({any} as u8 as {ty} >> 6)"), [0, 3]),
        };
        Bounded { text, ends }
    }
}
