//! From polynomials back to IR.

use super::guard::{Question, Symbol};
use super::oracle::SMALL;
use super::poly::{Atom, Poly};
use super::{Basis, Origin, Ranges};
use crate::ir::{Constant, Coordinate, Op, Type, Value};
use crate::opt::copy::Copier;

/// Far beyond any index, yet sums of such numbers fit 64 bits.
const MODEST: i128 = 1 << 48;

/// A point of the walk. Code placed there can use the atoms that were visible then.
#[derive(Clone, Copy)]
pub(in crate::opt) struct Point(u32);

/// What code tests so that a later proof succeeds.
#[derive(Clone, PartialEq)]
pub(in crate::opt) enum Precondition {
    /// The atom is no greater than this, and no less than minus this.
    Within(Atom, i128),
    NotNegative(Poly),
}

impl Ranges<'_, '_> {
    pub(in crate::opt) fn here(&self) -> Point {
        Point(self.atoms.len() as u32)
    }

    /// Whether code at `point`, which encloses the walk's position, can compute `atom`.
    fn is_computable(&self, atom: Atom, point: Point) -> bool {
        match atom {
            Atom::Launch(n) => self.oracle.symbol(n as usize).ty().is_some_and(Type::is_integer),
            Atom::Varying(n) => match self.atoms[n as usize] {
                super::Varying { origin: Origin::Value(_), is_visible, .. } => is_visible && n < point.0,
                super::Varying { origin, .. } => matches!(origin, Origin::Fixed(_)),
            },
        }
    }

    pub(in crate::opt) fn can_compute(&self, poly: &Poly, point: Point) -> bool {
        poly.atoms().all(|atom| self.is_computable(atom, point))
    }

    /// What code at `point` can test, to make sure that no goal is negative here.
    pub(in crate::opt) fn preconditions(
        &mut self,
        goals: &[Poly],
        point: Point,
    ) -> Option<Vec<Precondition>> {
        let mut tests = Vec::new();
        for goal in goals {
            if self.proves(std::slice::from_ref(goal), Basis::Launch) {
                continue;
            }
            let floor = self.floor(goal, &|ranges, atom| ranges.is_computable(atom, point))?;
            // A test that would always fail is worse than none. A huge constant is the end of some type.
            let fails_now = self.oracle.answer(&Question::NotNegative(floor.clone())) == Some(false);
            if fails_now || floor.constant < SMALL.least || self.interval(&floor).most < 0 {
                return None;
            }
            // The test itself must not overflow.
            for (monomial, _) in floor.terms() {
                let most = if monomial.atoms().count() == 1 { MODEST } else { SMALL.most };
                let is_wide = |&atom: &Atom| {
                    let interval = self.interval_of(atom);
                    matches!(atom, Atom::Varying(_)) && (interval.most > most || interval.least < -most)
                };
                tests.extend(monomial.atoms().filter(is_wide).map(|atom| Precondition::Within(atom, most)));
            }
            // A goal that only rules out wrapping at 64 bits follows from those tests.
            if floor.constant < MODEST << 12 {
                tests.push(Precondition::NotNegative(floor));
            }
        }
        Some(tests)
    }

    /// Builds `poly` as type `ty`, modulo its width. The code's position must be able to compute it.
    pub(in crate::opt) fn build(&self, poly: &Poly, ty: Type, c: &mut Copier) -> Value {
        let mut sum = c.b.whole(ty, 0);
        for &(monomial, coefficient) in poly.terms().iter().rev() {
            let mut product = c.b.whole(ty, 1);
            for atom in monomial.atoms() {
                let factor = self.build_atom(atom, c);
                let factor = c.b.convert(ty, factor);
                product = c.b.mul(product, factor);
            }
            let scale = c.b.constant(Constant::from_bits(ty, coefficient.unsigned_abs() as u64));
            let term = c.b.mul(product, scale);
            sum = if coefficient < 0 { c.b.sub(sum, term) } else { c.b.add(sum, term) };
        }
        let constant = c.b.constant(Constant::from_bits(ty, poly.constant as u64));
        c.b.add(sum, constant)
    }

    pub(in crate::opt) fn build_atom(&self, atom: Atom, c: &mut Copier) -> Value {
        let op = match atom {
            Atom::Launch(n) => match *self.oracle.symbol(n as usize) {
                Symbol::Argument(n, _) => return c.value(self.kernel.params[n]),
                Symbol::Blocks(axis) => Op::Coordinate(Coordinate::Blocks, axis),
                Symbol::SharedBytes => Op::DynamicSharedBytes,
                Symbol::Constant(constant) => return c.b.constant(constant),
                Symbol::Computed(mut op, _) => {
                    op.operands_mut().for_each(|a| *a = self.build_atom(Atom::Launch(a.index() as u32), c));
                    op
                }
                Symbol::Quotient(_) => unreachable!("`can_compute` rules out a quotient"),
            },
            Atom::Varying(n) => match self.atoms[n as usize].origin {
                Origin::Value(value) => return c.value(value),
                Origin::Fixed(op) => op,
                Origin::Imagined => unreachable!("`can_compute` rules out what no value holds"),
            },
        };
        c.b.pure(op)
    }
}
