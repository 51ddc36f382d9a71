//! The form of each operation's result, or else what bounds it.

use super::guard::Symbol;
use super::poly::{Atom, Interval, Poly};
use super::{Basis, Known, Origin, Ranges, type_interval};
use crate::ir::{Axis, Binary, Constant, Coordinate, Op, Type, Unary, Value};

/// A new symbol is looked for through this many operations.
const MAX_SYMBOL_DEPTH: u32 = 12;

impl Ranges<'_, '_> {
    /// A polynomial that equals `value` modulo its width. A constant is the one nearest to zero.
    pub(in crate::opt) fn form(&mut self, value: Value) -> Poly {
        if let Some(constant) = self.kernel.constant(value) {
            let unused = 64 - constant.ty().bits();
            return i128::from((constant.bits() << unused) as i64 >> unused).into();
        }
        match self.known[value.index()].as_ref().and_then(|known| known.form.clone()) {
            Some(form) => form,
            None => self.own_atom(value).into(),
        }
    }

    /// A polynomial that equals `value` here.
    pub(in crate::opt) fn exact(&mut self, value: Value) -> Poly {
        self.exact_form(value).unwrap_or_else(|| self.own_atom(value).into())
    }

    /// Its form, if that is exact here.
    pub(super) fn exact_form(&mut self, value: Value) -> Option<Poly> {
        let (ty, form) = (self.kernel.ty(value), self.form(value));
        if let Some(constant) = form.as_constant() {
            return Some(Constant::from_bits(ty, constant as u64).as_integer().into());
        }
        self.proves_within(&form, type_interval(ty), Basis::Launch).then_some(form)
    }

    /// Whether `poly` is a value of type `ty`, perhaps by asking the launch.
    pub(in crate::opt) fn fits(&mut self, poly: &Poly, ty: Type) -> bool {
        self.proves_within(poly, type_interval(ty), Basis::Launch)
    }

    /// Whether the walk has passed its definition.
    pub(super) fn is_defined(&self, value: Value) -> bool {
        self.known[value.index()].is_some() || self.kernel.constant(value).is_some()
    }

    pub(super) fn own_atom(&mut self, value: Value) -> Atom {
        if let Some(atom) = self.known[value.index()].as_ref().and_then(|known| known.atom) {
            return atom;
        }
        let atom = self.symbol_of(value, MAX_SYMBOL_DEPTH).unwrap_or_else(|| {
            // Its scope may have closed, so nothing may compute with it.
            self.new_atom(Origin::Imagined, type_interval(self.kernel.ty(value)))
        });
        self.known[value.index()].get_or_insert(Known { form: None, atom: None }).atom = Some(atom);
        atom
    }

    fn symbol_of(&mut self, value: Value, depth: u32) -> Option<Atom> {
        if let Some(constant) = self.kernel.constant(value) {
            return self.oracle.atom(Symbol::Constant(constant));
        }
        if let Some(atom) = self.known[value.index()].as_ref()?.atom {
            return matches!(atom, Atom::Launch(_)).then_some(atom);
        }
        let symbol = match self.definition(value)? {
            Op::Coordinate(_, axis) => Symbol::Blocks(axis),
            Op::DynamicSharedBytes => Symbol::SharedBytes,
            mut op => {
                for operand in op.operands_mut() {
                    let Atom::Launch(n) = self.symbol_of(*operand, depth.checked_sub(1)?)? else {
                        return None;
                    };
                    *operand = Value::new(n as usize);
                }
                Symbol::Computed(op, self.kernel.ty(value))
            }
        };
        let atom = self.oracle.atom(symbol)?;
        self.known[value.index()].as_mut()?.atom = Some(atom);
        Some(atom)
    }

    fn is_uniform(&self, value: Value) -> bool {
        let is_symbol = |known: &Known| !matches!(known.atom, Some(Atom::Varying(_)));
        self.kernel.constant(value).is_some() || self.known[value.index()].as_ref().is_some_and(is_symbol)
    }

    /// The atoms of the parameters and of the coordinates.
    pub(super) fn define_launch(&mut self) {
        for (n, &param) in self.kernel.params.iter().enumerate() {
            let ty = self.kernel.ty(param);
            match (!ty.is_float()).then(|| self.oracle.atom(Symbol::Argument(n, ty))).flatten() {
                Some(atom) => self.known[param.index()] = Some(Known { form: None, atom: Some(atom) }),
                None => _ = self.define_opaque(param),
            }
        }
        for &axis in Axis::ALL {
            let Some(blocks) = self.oracle.atom(Symbol::Blocks(axis)) else { continue };
            let op = Op::Coordinate(Coordinate::Block, axis);
            let block = self.fixed_atom(op, Interval::new(0, self.interval_of(blocks).most - 1));
            self.bound(block, Poly::from(blocks).shifted(-1).minus(&block.into()));
        }
        for &axis in Axis::ALL {
            let most = i128::from(self.kernel.threads[axis as usize]) - 1;
            self.fixed_atom(Op::Coordinate(Coordinate::Thread, axis), Interval::new(0, most));
        }
    }

    fn fixed_atom(&mut self, op: Op, interval: Interval) -> Atom {
        if let Some(&atom) = self.fixed.get(&op) {
            return atom;
        }
        let origin = if matches!(op, Op::Coordinate(..)) { Origin::Fixed(op) } else { Origin::Imagined };
        let atom = self.new_atom(origin, interval);
        *self.fixed.entry(op).or_insert(atom)
    }

    /// Defines `value` as an atom of which nothing more is known.
    pub(super) fn define_opaque(&mut self, value: Value) -> Atom {
        let ty = self.kernel.ty(value);
        let atom =
            self.new_atom(Origin::Value(value), type_interval(if ty.is_float() { Type::U64 } else { ty }));
        self.known[value.index()] = Some(Known { form: None, atom: Some(atom) });
        atom
    }

    pub(super) fn set_form(&mut self, value: Value, form: Option<Poly>) {
        if let Some(known) = &mut self.known[value.index()] {
            known.form = form;
        }
    }

    pub(super) fn define(&mut self, result: Value, op: Op) {
        let ty = self.kernel.ty(result);
        let is_uniform = match op {
            Op::Coordinate(coordinate, _) => coordinate == Coordinate::Blocks,
            _ => {
                (ty.is_integer() || ty == Type::Bool)
                    && op.operands().iter().all(|&a| self.is_uniform(a) && !self.kernel.ty(a).is_float())
            }
        };
        if is_uniform {
            self.known[result.index()] = Some(Known { form: None, atom: None });
        } else {
            self.define_opaque(result);
        }
        if ty.is_integer() || ty.space().is_some() {
            let form = self.form_of(op, ty);
            if form.is_none() && !is_uniform && ty.is_integer() {
                self.describe(result, op);
            }
            self.set_form(result, form);
        }
    }

    fn form_of(&mut self, op: Op, ty: Type) -> Option<Poly> {
        let any = Interval::new(0, u32::MAX.into());
        match op {
            Op::Binary(Binary::Add, a, b) => self.form(a).plus(&self.form(b)),
            Op::Binary(Binary::Sub, a, b) => self.form(a).minus(&self.form(b)),
            Op::Binary(Binary::Mul, a, b) => self.form(a).times(&self.form(b)),
            Op::Binary(Binary::Shl, a, count) => self.power_of_two(count, ty)?.times(&self.form(a)),
            Op::Unary(Unary::Neg, a) => Some(self.form(a).negated()),
            Op::Unary(Unary::Not, a) => Some(self.form(a).negated().shifted(-1)),
            Op::Convert(_, a) | Op::Bitcast(_, a) if self.kernel.ty(a).is_integer() => {
                Some(self.extended(a, ty))
            }
            Op::Offset { pointer, index, stride } => {
                self.extended(index, Type::U64).times(&i128::from(stride).into())?.plus(&self.form(pointer))
            }
            Op::Coordinate(Coordinate::Block | Coordinate::Thread, _) => {
                Some(self.fixed_atom(op, any).into())
            }
            Op::Shared(array) => {
                let align = self.kernel.shared[array.index()].align.min(16);
                Poly::from(self.fixed_atom(op, any)).times(&i128::from(align).into())
            }
            Op::DynamicShared => Poly::from(self.fixed_atom(op, any)).times(&16.into()),
            _ => None,
        }
    }

    /// The form of `value` as type `to`.
    fn extended(&mut self, value: Value, to: Type) -> Poly {
        if self.kernel.ty(value).bits() < to.bits() { self.exact(value) } else { self.form(value) }
    }

    fn power_of_two(&self, count: Value, shifted: Type) -> Option<Poly> {
        self.kernel.constant(count).map(|count| (1 << (count.bits() as u32 % shifted.bits())).into())
    }

    /// Bounds the atom of a result that has no form.
    fn describe(&mut self, result: Value, op: Op) -> Option<()> {
        let (ty, atom) = (self.kernel.ty(result), self.own_atom(result));
        let own = Poly::from(atom);
        match op {
            Op::Binary(Binary::Div, a, b) => {
                let (dividend, divisor) = (self.not_negative(a)?, self.positive(b)?);
                self.describe_quotient(atom, &dividend, &divisor);
            }
            Op::Binary(Binary::Shr, a, count) => {
                match (self.not_negative(a)?, self.power_of_two(count, ty)) {
                    (dividend, Some(divisor)) => self.describe_quotient(atom, &dividend, &divisor),
                    (dividend, None) => self.at_most(atom, &dividend),
                }
            }
            Op::Binary(Binary::Rem, a, b) => {
                let (divisor, dividend) = (self.positive(b)?, self.not_negative(a));
                let largest = divisor.shifted(-1);
                let Some(dividend) = dividend else {
                    let most = self.interval(&largest).most;
                    self.confine(atom, Interval::new(-most, most));
                    self.bound(atom, largest.plus(&own));
                    return self.bound(atom, largest.minus(&own));
                };
                self.at_most(atom, &largest);
                self.at_most(atom, &dividend);
            }
            Op::Binary(Binary::And, a, b) => {
                for mask in [b, a] {
                    if let Some(mask) = self.not_negative(mask) {
                        self.at_most(atom, &mask);
                    }
                }
            }
            Op::Binary(Binary::Or | Binary::Xor, a, b) => {
                let [a, b] = [self.not_negative(a)?, self.not_negative(b)?];
                let most = self.interval(&a).most.max(self.interval(&b).most).clamp(0, u64::MAX.into());
                self.confine(atom, Interval::new(0, (most as u128 + 1).next_power_of_two() as i128 - 1));
                self.bound(atom, a.plus(&b)?.minus(&own));
            }
            Op::Binary(op @ (Binary::Min | Binary::Minimum | Binary::Max | Binary::Maximum), a, b) => {
                let [a, b] = [self.exact(a), self.exact(b)];
                let is_min = matches!(op, Binary::Min | Binary::Minimum);
                let beyond = |x: &Poly, y: &Poly| if is_min { x.minus(y) } else { y.minus(x) };
                self.bound(atom, beyond(&b, &own));
                self.bound(atom, beyond(&a, &own));
                let cases = vec![(vec![beyond(&b, &a)?], a.clone()), (vec![beyond(&a, &b)?], b.clone())];
                self.choose_among(result, cases);
            }
            Op::Select(condition, yes, no) => {
                let cases = [(true, yes), (false, no)].map(|(truth, chosen)| {
                    let mark = self.facts.len();
                    self.assume(condition, truth);
                    let case = (self.facts.since(mark).to_vec(), self.exact(chosen));
                    self.facts.truncate(mark);
                    case
                });
                self.choose_among(result, cases.into());
            }
            Op::Unary(Unary::CountOnes | Unary::LeadingZeros, a) => {
                self.confine(atom, Interval::new(0, self.kernel.ty(a).bits().into()));
            }
            Op::Convert(_, a) if self.kernel.ty(a) == Type::Bool => self.confine(atom, Interval::new(0, 1)),
            _ => {}
        }
        Some(())
    }

    fn describe_quotient(&mut self, atom: Atom, dividend: &Poly, divisor: &Poly) {
        let most = self.interval(dividend).most.min(u64::MAX.into()) / self.interval(divisor).least.max(1);
        self.confine(atom, Interval::new(0, most));
        let remainder = divisor.times(&atom.into()).and_then(|whole| dividend.minus(&whole));
        self.bound(atom, remainder.clone());
        self.bound(atom, remainder.and_then(|remainder| divisor.shifted(-1).minus(&remainder)));
        self.bound(atom, dividend.minus(&atom.into()));
    }

    /// Notes that `atom` is between zero and `most`.
    fn at_most(&mut self, atom: Atom, most: &Poly) {
        self.confine(atom, Interval::new(0, self.interval(most).most));
        if most.as_constant().is_none() {
            self.bound(atom, most.minus(&atom.into()));
        }
    }

    /// Notes that `result` is the polynomial of one of the cases, whose facts then hold.
    pub(super) fn choose_among(&mut self, result: Value, cases: Vec<(Vec<Poly>, Poly)>) {
        let atom = self.own_atom(result);
        let intervals = cases.iter().map(|(_, poly)| self.interval(poly));
        if let Some(hull) = intervals.reduce(|a, b| Interval::new(a.least.min(b.least), a.most.max(b.most))) {
            self.confine(atom, hull);
        }
        let with_equality = |(mut facts, poly): (Vec<Poly>, Poly)| {
            let difference = poly.minus(&atom.into())?;
            facts.extend([difference.negated(), difference]);
            Some(facts)
        };
        if let (Some(cases), Some(varying)) =
            (cases.into_iter().map(with_equality).collect(), self.varying(atom))
        {
            varying.cases = cases;
        }
    }

    pub(super) fn bound(&mut self, atom: Atom, fact: Option<Poly>) -> Option<()> {
        let fact = fact.filter(|fact| fact.top() == Some(atom))?;
        self.varying(atom).map(|varying| varying.bounds.push(fact))
    }

    fn confine(&mut self, atom: Atom, interval: Interval) {
        if let Some(varying) = self.varying(atom) {
            varying.interval = varying.interval.within(interval);
        }
    }

    /// Its exact polynomial, if it cannot be negative.
    pub(in crate::opt) fn not_negative(&mut self, value: Value) -> Option<Poly> {
        let exact = self.exact(value);
        (self.kernel.ty(value).is_unsigned() || self.proves(std::slice::from_ref(&exact), Basis::Launch))
            .then_some(exact)
    }

    /// Its exact polynomial, if it is at least 1.
    pub(in crate::opt) fn positive(&mut self, value: Value) -> Option<Poly> {
        let exact = self.exact(value);
        self.proves(&[exact.shifted(-1)], Basis::Launch).then_some(exact)
    }
}
