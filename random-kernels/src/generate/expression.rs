//! Numbers and conditions. An expression may panic, and has no other effect.

use super::scope::{Term, Writer};
use crate::ty::{INDICES, INTEGERS, NUMBERS, Ty};

const COMPARISONS: &[&str] = &["<", "<", "<=", ">", ">=", "==", "!="];

impl Writer {
    /// A name or a constant, which cannot fail.
    pub(super) fn atom(&mut self, ty: Ty) -> String {
        let named = match self.below(8) {
            0..3 => self.recent(|scope| &scope.values),
            3 | 4 => self.recent(|scope| &scope.variables).or_else(|| Some(self.small_term())),
            5 | 6 => Some(self.small_term()),
            _ => None,
        };
        named.map_or_else(|| self.constant(ty), |term| term.cast(ty))
    }

    pub(super) fn constant(&mut self, ty: Ty) -> String {
        if self.one_in(4) { self.edge(ty) } else { ty.literal(ty.any(&mut self.rng)) }
    }

    /// A number of whichever type comes.
    pub(super) fn term(&mut self, depth: usize) -> Term {
        if self.one_in(3) {
            return self.load();
        }
        let ty = if self.one_in(2) { self.pick(INDICES) } else { self.pick(NUMBERS) };
        Term::new(self.value(ty, depth), ty)
    }

    pub(super) fn value(&mut self, ty: Ty, depth: usize) -> String {
        if depth == 0 || self.budget < -5 {
            return if self.one_in(4) { self.load().cast(ty) } else { self.atom(ty) };
        }
        self.budget -= 1;
        let depth = depth - 1;
        match self.below(24) {
            0..7 => self.operation(ty, depth),
            7..11 => self.method(ty, depth),
            11..14 => self.load().cast(ty),
            14 | 15 => self.term(depth + 1).cast(ty),
            16..19 if !ty.is_float() => self.across_an_edge().cast(ty),
            19 => format!(
                "(if {} {{ {} }} else {{ {} }})",
                self.condition(depth),
                self.value(ty, depth),
                self.value(ty, 0)
            ),
            20 => self.aggregate(ty, depth),
            21 => self.reduction().cast(ty),
            _ => self.call(depth).map_or_else(|| self.operation(ty, depth), |call| call.cast(ty)),
        }
    }

    fn operation(&mut self, ty: Ty, depth: usize) -> String {
        let left = self.value(ty, depth);
        if ty.is_float() {
            return format!(
                "({left} {} {})",
                self.pick(&["+", "+", "-", "*", "*", "/"]),
                self.value(ty, depth)
            );
        }
        match self.below(12) {
            0..3 => format!("({left} {} {})", self.pick(&["/", "%"]), self.divisor(ty)),
            3 | 4 => {
                let by = self.pick(INTEGERS);
                let count = if self.one_in(2) {
                    self.atom(by)
                } else {
                    self.pick(&[1, 2, 7, 16, 31, 32, 33, 63]).to_string()
                };
                format!("({left} {} {count})", self.pick(&["<<", ">>"]))
            }
            5 => format!("({}{left})", if ty.is_signed() && self.one_in(2) { "-" } else { "!" }),
            6 => format!("({left} {} {})", self.pick(&["+", "-", "*", "&", "|"]), self.constant(ty)),
            _ => format!(
                "({left} {} {})",
                self.pick(&["+", "+", "-", "-", "*", "&", "|", "^"]),
                self.value(ty, depth)
            ),
        }
    }

    /// Arithmetic on small terms that wraps for some threads or turns, and then something that shows it.
    pub(super) fn across_an_edge(&mut self) -> Term {
        let (ty, wide) = (self.pick(INDICES), self.pick(INDICES));
        let (linear, far) = (self.linear(ty), self.far(ty));
        self.budget -= 2;
        let crossed = match self.below(6) {
            0 | 1 => format!("({far} + {linear})"),
            2 => format!("({far} - {linear})"),
            3 => format!("({linear} - {})", self.small(ty)),
            4 => format!("({linear} << {})", self.pick(&[24, 26, 28, 30, 31, 58])),
            _ => format!("({linear} * {far})"),
        };
        let crossed = Term::new(crossed, ty).cast(wide);
        let shown = match self.below(7) {
            0 | 1 => format!("({crossed} {} {})", self.pick(&["/", "%"]), self.divisor(wide)),
            2 => format!("({crossed} >> {})", self.pick(&[1, 4, 30, 31])),
            3 => format!("{crossed}.{}({})", self.pick(&["min", "max"]), self.atom(wide)),
            _ => crossed,
        };
        Term::new(shown, wide)
    }

    fn call(&mut self, depth: usize) -> Option<Term> {
        if let Some(closure) = self.recent(|scope| &scope.closures) {
            return Some(Term::new(format!("{closure}({})", self.value(closure.ty, depth)), closure.ty));
        }
        self.helper_call()
    }

    pub(super) fn helper_call(&mut self) -> Option<Term> {
        // Its loops would multiply those around it.
        let (call, given, at) = self.scope.helper.clone().filter(|_| self.scope.loop_depth < 2)?;
        let (given, at) = (self.atom(given), self.linear(at));
        let (name, params) = call.trim_end_matches(')').split_once('(')?;
        let args = params.split(", ").map(|param| match param {
            "given" => &given,
            "at" => &at,
            other => other,
        });
        Some(Term::new(format!("{name}({})", args.collect::<Vec<_>>().join(", ")), Ty::U64))
    }

    /// A number that passes through a tuple, array, struct, enum, `Option` or `match`.
    fn aggregate(&mut self, ty: Ty, depth: usize) -> String {
        self.budget -= 4;
        let (first, second) = (self.value(ty, depth), self.atom(ty));
        let (key, small) = (self.small(Ty::I32), self.small(Ty::Usize));
        match self.below(8) {
            0 => format!("({first}, {second}).{}", self.below(2)),
            1 => format!("[{first}, {second}, {}][{small} % 3]", self.constant(ty)),
            2 => format!(
                "(match {key} - 2 {{ ..0 | 7 => {first}, 1..=4 if {} => {second}, _ => {} }})",
                self.condition(0),
                self.constant(ty)
            ),
            3 => {
                format!("(Pair {{ left: {first}, right: {second} }}).levelled_if({}).left", self.condition(0))
            }
            4 => Term::new(
                format!("(Span::new({small}, {key}) + Span::new({}, 3)).end()", self.atom(Ty::Usize)),
                Ty::Usize,
            )
            .cast(ty),
            5 => Term::new(format!("Step::of({key}, {}).apply({small})", self.atom(Ty::U32)), Ty::Usize)
                .cast(ty),
            6 => format!("choose({}, {first}, {second})", self.condition(0)),
            _ => {
                let option = self.option();
                format!("{option}.map_or({first}, |some| some as {ty})")
            }
        }
    }

    /// An `Option` of the term's type.
    pub(super) fn option(&mut self) -> Term {
        self.budget -= 2;
        let (ty, sequence) = (self.pick(INDICES), self.sequence());
        let name = &sequence.name;
        match self.below(8) {
            0 | 1 => Term::new(format!("{name}.get({}).copied()", self.index()), sequence.ty),
            2 => Term::new(
                format!("{name}.get({}).copied()", self.across_an_edge().cast(Ty::Usize)),
                sequence.ty,
            ),
            3 => Term::new(format!("{name}.{}().copied()", self.pick(&["first", "last"])), sequence.ty),
            4 => Term::new(format!("gap({}, {})", self.small(Ty::Usize), self.atom(Ty::Usize)), Ty::Usize),
            _ => {
                let method = self.pick(&["add", "sub", "sub", "mul", "div", "rem"]);
                Term::new(format!("{}.checked_{method}({})", self.atom(ty), self.atom(ty)), ty)
            }
        }
    }

    pub(super) fn condition(&mut self, depth: usize) -> String {
        self.budget -= 1;
        let (ty, comparison) = (self.pick(INDICES), self.pick(COMPARISONS));
        match self.below(if depth == 0 { 8 } else { 16 }) {
            0..3 => format!("({} {comparison} {})", self.linear(ty), self.small(ty)),
            3 => format!("({} {comparison} {})", self.small(ty), self.pick(&[0, 1, 2, 7, 31, 32])),
            4 => format!("({} % {} == {})", self.small(ty), 2 + self.below(3), self.below(2)),
            5 | 6 => {
                let crossed = self.across_an_edge();
                let other = if self.one_in(2) { self.far(crossed.ty) } else { self.small(crossed.ty) };
                format!("({crossed} {comparison} {other})")
            }
            7..10 => {
                let left = self.term(depth.saturating_sub(1));
                format!("({left} {comparison} {})", self.atom(left.ty))
            }
            10..13 => {
                let joint = self.pick(&["&&", "&&", "||", "||", "&", "^"]);
                format!("({} {joint} {})", self.condition(depth - 1), self.condition(depth - 1))
            }
            13 => format!("(!{})", self.condition(depth - 1)),
            14 => format!("({}..{}).contains(&{})", self.small(ty), self.atom(ty), self.linear(ty)),
            _ => format!("(({}, {}) {comparison} ({}, 3))", self.small(ty), self.atom(ty), self.small(ty)),
        }
    }
}
