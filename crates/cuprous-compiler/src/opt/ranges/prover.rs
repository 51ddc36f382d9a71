//! Proves that a polynomial is not negative.
//!
//! It removes the greatest atom by subtracting a multiple of something that is known not to be
//! negative, until intervals settle the rest, or only launch atoms are left to ask about.

use super::Ranges;
use super::guard::{Question, Symbol};
use super::poly::{Atom, ENDLESS, Interval, Poly};

/// Steps of one search. Proofs of indices take about ten.
const FUEL: u32 = 96;
/// Of the facts about an atom, only these are tried. A loop's own test is among the earliest.
const LATEST_FACTS: usize = 6;
const EARLIEST_FACTS: usize = 3;

/// What a proof may rest on.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::opt) enum Basis {
    /// The kernel, and what its guard already assumes.
    Kernel,
    /// Also new questions to the launch.
    Launch,
}

struct Search {
    basis: Basis,
    fuel: u32,
    assumed: Vec<Question>,
    /// The first question that was false: that of the most direct proof.
    missed: Option<Question>,
}

impl Ranges<'_, '_> {
    /// Whether no goal can be negative here. Nothing is assumed unless all are proved.
    pub(in crate::opt) fn proves(&mut self, goals: &[Poly], basis: Basis) -> bool {
        let mut search = Search { basis, fuel: 0, assumed: Vec::new(), missed: None };
        let is_proved = goals.iter().all(|goal| {
            // A proof that asks nothing holds for every launch, so it is preferred.
            let bases = [Basis::Kernel].into_iter().chain((basis == Basis::Launch).then_some(basis));
            bases.into_iter().any(|basis| {
                (search.basis, search.fuel, search.missed) = (basis, FUEL, None);
                self.search(goal, &mut search)
            })
        });
        match search.missed {
            _ if is_proved => search.assumed.into_iter().for_each(|question| self.oracle.assume(question)),
            Some(question) => self.oracle.miss(question),
            None => {}
        }
        is_proved
    }

    pub(super) fn proves_within(&mut self, poly: &Poly, interval: Interval, basis: Basis) -> bool {
        self.proves(&[poly.shifted(-interval.least), poly.negated().shifted(interval.most)], basis)
    }

    /// Whether `poly` is a multiple of `power`, a power of two, perhaps by asking the launch.
    pub(in crate::opt) fn proves_multiple(&mut self, poly: &Poly, power: u32) -> bool {
        let mut questions = Vec::new();
        for factor in poly.uniform_factors() {
            let odd_terms = factor.terms().iter().filter(|(_, n)| n % i128::from(power) != 0);
            let start = Poly::from(factor.constant % i128::from(power));
            let odd =
                odd_terms.map(|&(monomial, n)| Poly::term(monomial, n)).try_fold(start, |a, b| a.plus(&b));
            match odd {
                Some(odd) if odd.as_constant() == Some(0) => {}
                Some(odd) if odd.as_constant().is_none() => questions.push(Question::Multiple(odd, power)),
                _ => return false,
            }
        }
        self.oracle.assumes_all(questions)
    }

    fn search(&mut self, goal: &Poly, search: &mut Search) -> bool {
        let Interval { least, most } = self.interval(goal);
        let Some(top) = goal.top().filter(|_| least < 0 && most >= 0 && search.fuel > 0) else {
            return least >= 0;
        };
        search.fuel -= 1;
        if goal.is_uniform() {
            let question = Question::NotNegative(goal.clone());
            if self.oracle.has_assumed(&question) {
                return true;
            }
            match self.oracle.answer(&question).filter(|_| search.basis == Basis::Launch) {
                Some(true) => {
                    search.assumed.push(question);
                    return true;
                }
                Some(false) => _ = search.missed.get_or_insert(question),
                None => {}
            }
        }
        self.eliminate(goal, top, search) || self.search_cases(goal, top, search)
    }

    fn eliminate(&mut self, goal: &Poly, top: Atom, search: &mut Search) -> bool {
        let factor = goal.factor_of(top);
        for fact in self.candidates(top, &factor) {
            if self.subtract(goal, &factor, top, &fact, search) {
                return true;
            }
            let mark = search.assumed.len();
            if let Some(rounded) = self.rounded(&fact, top, search)
                && self.subtract(goal, &factor, top, &rounded, search)
            {
                return true;
            }
            search.assumed.truncate(mark);
        }
        false
    }

    /// Proves `goal`, which has `factor * top`, by taking away a multiple of `fact`.
    fn subtract(&mut self, goal: &Poly, factor: &Poly, top: Atom, fact: &Poly, search: &mut Search) -> bool {
        let Some((multiple, rest)) = cancelled(goal, factor, top, fact) else { return false };
        let mark = search.assumed.len();
        let is_proved = self.search(&multiple, search) && self.search(&rest, search);
        if !is_proved {
            search.assumed.truncate(mark);
        }
        is_proved
    }

    fn search_cases(&mut self, goal: &Poly, top: Atom, search: &mut Search) -> bool {
        let Atom::Varying(n) = top else { return false };
        // They are taken out meanwhile, so that no case splits on them again.
        let cases = std::mem::take(&mut self.atoms[n as usize].cases);
        let mark = search.assumed.len();
        let is_proved = !cases.is_empty()
            && cases.iter().all(|case| {
                let known = self.facts.len();
                case.iter().for_each(|fact| self.facts.push(fact.clone()));
                let is_proved = self.eliminate(goal, top, search);
                self.facts.truncate(known);
                is_proved
            });
        self.atoms[n as usize].cases = cases;
        if !is_proved {
            search.assumed.truncate(mark);
        }
        is_proved
    }

    /// What bounds `atom` on the side that matters to `factor * atom`, most particular first.
    fn candidates(&self, atom: Atom, factor: &Poly) -> Vec<Poly> {
        let Interval { least, most } = self.interval_of(atom);
        let own = Poly::from(atom);
        let inherent = match atom {
            Atom::Varying(n) => &self.atoms[n as usize].bounds[..],
            Atom::Launch(_) => &[],
        };
        let ends = [own.shifted(-least), own.negated().shifted(most)];
        let ends = ends.iter().filter(|end| end.constant.abs() < ENDLESS);
        let wanted = self.sign(factor);
        let is_useful = |fact: &&Poly| {
            let sign = self.sign(&fact.factor_of(atom));
            wanted.zip(sign).is_none_or(|(wanted, sign)| wanted == sign)
        };
        let mut learnt = self.facts.about(atom).filter(is_useful);
        let mut candidates: Vec<Poly> = learnt.by_ref().take(LATEST_FACTS).cloned().collect();
        candidates.extend(learnt.rev().take(EARLIEST_FACTS).cloned());
        candidates.extend(inherent.iter().chain(ends).filter(is_useful).cloned());
        candidates
    }

    /// `true` for never negative, and `false` for never positive.
    fn sign(&self, poly: &Poly) -> Option<bool> {
        let Interval { least, most } = self.interval(poly);
        (least >= 0 || most <= 0).then_some(least >= 0)
    }

    /// From `c * atom <= r`, that `atom <= floor(R / c)` for a uniform `R` that is at least `r`. Likewise
    /// from below.
    fn rounded(&mut self, fact: &Poly, atom: Atom, search: &mut Search) -> Option<Poly> {
        let factor = fact.factor_of(atom);
        if matches!(atom, Atom::Launch(_))
            || !factor.is_uniform()
            || matches!(factor.as_constant(), Some(1 | -1))
        {
            return None;
        }
        let rest = fact.minus_product(&factor, &atom.into())?;
        let (divisor, signed_atom) = match self.sign(&factor)? {
            true => (factor, Poly::from(atom)),
            false => (factor.negated(), Poly::from(atom).negated()),
        };
        if search.fuel == 0 || !self.search(&divisor.shifted(-1), search) {
            return None;
        }
        let dividend = self.floor(&rest.negated(), &|_, atom| matches!(atom, Atom::Launch(_)))?.negated();
        match dividend.as_constant().zip(divisor.as_constant()) {
            Some((dividend, divisor)) => Some(signed_atom.shifted(dividend.checked_div_euclid(divisor)?)),
            None => {
                signed_atom.plus(&self.oracle.atom(Symbol::Quotient(Box::new([dividend, divisor])))?.into())
            }
        }
    }

    /// A polynomial in atoms that may `stay`, and that is no greater than `poly` here.
    pub(super) fn floor(&mut self, poly: &Poly, may_stay: &dyn Fn(&Self, Atom) -> bool) -> Option<Poly> {
        let mut poly = poly.clone();
        for _ in 0..FUEL {
            let Some(atom) = poly.atoms().filter(|&atom| !may_stay(self, atom)).max() else {
                return Some(poly);
            };
            let factor = poly.factor_of(atom);
            poly = self.candidates(atom, &factor).iter().find_map(|fact| {
                let (multiple, rest) = cancelled(&poly, &factor, atom, fact)?;
                self.proves(&[multiple], Basis::Kernel).then_some(rest)
            })?;
        }
        None
    }
}

/// The multiple of `fact` that takes `factor * atom` out of `goal`, and what is then left.
fn cancelled(goal: &Poly, factor: &Poly, atom: Atom, fact: &Poly) -> Option<(Poly, Poly)> {
    let multiple = factor.over(&fact.factor_of(atom))?;
    let rest = goal.minus_product(&multiple, fact)?;
    Some((multiple, rest))
}
