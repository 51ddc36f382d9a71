//! Chains of iterator adaptors. Their closures cannot fail, since std may skip or repeat a call of one.

use super::scope::{Length, Sequence, Term, Writer};
use crate::ty::{INDICES, Ty};

impl Writer {
    /// A slice that is short enough to loop over.
    pub(super) fn window(&mut self) -> Term {
        let Sequence { name, ty, length } = self.sequence();
        if length == Length::Short {
            return Term::new(name, ty);
        }
        let Sequence { name, ty, .. } = self.long_sequence();
        let (start, count) = (self.linear(Ty::Usize), self.count(Ty::Usize));
        self.budget -= 2;
        let range = match self.below(5) {
            0 => format!("..{count}"),
            1 => format!("{start}..][..{count}"),
            2 => format!("{start}..={start} + {count}"),
            _ => format!("{start}..{start} + {count}"),
        };
        Term::new(format!("{name}[{range}]"), ty)
    }

    fn source(&mut self) -> Term {
        if self.one_in(3) {
            let ty = self.pick(INDICES);
            return Term::new(format!("({}{ty}..{})", self.below(3), self.count(ty)), ty);
        }
        let window = self.window();
        Term::new(format!("{window}.iter().copied()"), window.ty)
    }

    /// A short iterator over the term's type.
    pub(super) fn iterator(&mut self) -> Term {
        let Term { mut text, ty } = self.source();
        if self.one_in(4) {
            text += ".rev()";
        }
        for _ in 0..self.below(3) {
            self.budget -= 3;
            text += &match self.below(8) {
                0 => format!(".take({})", self.atom(Ty::Usize)),
                1 => format!(".skip({})", self.count(Ty::Usize)),
                2 => format!(".step_by({} + 1)", self.count(Ty::Usize)),
                3 => format!(".map(|item| item * {})", self.constant(ty)),
                4 => format!(".filter(|&item| item > {})", self.constant(ty)),
                5 => format!(".enumerate().map(|(place, item)| item + place as {ty})"),
                6 => format!(".zip({}).map(|(item, other)| item * other as {ty})", self.source()),
                _ => format!(".chain([{}, {}])", self.constant(ty), self.constant(ty)),
            };
        }
        self.budget -= 3;
        Term::new(text, ty)
    }

    /// A number from a whole iterator.
    pub(super) fn reduction(&mut self) -> Term {
        if self.scope.loop_depth > 1 {
            return self.load();
        }
        let Term { text, ty } = self.iterator();
        let limit = self.constant(ty);
        let (ending, ty) = match self.below(10) {
            0 => ("count()".to_owned(), Ty::Usize),
            1 => (format!("position(|item| item > {limit}).unwrap_or(99)"), Ty::Usize),
            2 => (format!("find(|&item| item < {limit}).unwrap_or({limit})"), ty),
            3 => (format!("{}(|item| item >= {limit}) as u8", self.pick(&["any", "all"])), Ty::U8),
            4 if !ty.is_float() => (format!("{}().unwrap_or({limit})", self.pick(&["min", "max"])), ty),
            5 => (format!("reduce(|total, item| item - total).unwrap_or({limit})"), ty),
            6 | 7 => (format!("fold({limit}, |total, item| total + total + item)"), ty),
            _ => (format!("sum::<{ty}>()"), ty),
        };
        Term::new(format!("({text}.{ending})"), ty)
    }
}
