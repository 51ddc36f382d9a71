//! A loop's counters, as polynomials in the number of its turns.

use super::poly::{Interval, Poly};
use super::{Basis, Origin, Ranges, type_interval};
use crate::ir::{Binary, Compare, Op, Stmt, Unary, Value};
use crate::opt::loops::{Exit, LoopShape};

/// A counter is followed through this many sums in a turn.
const MAX_STEPS: usize = 64;
/// And an exit's condition is taken apart into this many tests.
const MAX_TESTS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::opt) enum Outlook {
    /// Relies on no exit that follows a load, since the unroller may yet run the next turn's load before it.
    Cautious,
    Certain,
    /// Takes it that a counter which stops short of wrapping never has to. Nothing may be proved from that.
    Hopeful,
}

#[derive(Default)]
pub(in crate::opt) struct Induction {
    /// For each parameter, what every turn adds to it.
    pub(in crate::opt) steps: Vec<Option<Poly>>,
    pub(in crate::opt) counters: Vec<Counter>,
}

/// An exit that compares a parameter, plus some offset, with a bound that it moves towards.
#[derive(Clone)]
pub(in crate::opt) struct Counter {
    pub(in crate::opt) exit: Exit,
    pub(in crate::opt) compared: Value,
    pub(in crate::opt) bound: Value,
    pub(in crate::opt) rises: bool,
    /// Whether the loop goes on when it equals its bound.
    pub(in crate::opt) is_inclusive: bool,
    /// This and the rest are negated if it falls.
    pub(in crate::opt) step: Poly,
    first: Poly,
    /// The last that passes.
    last: Poly,
    /// Of its type.
    ends: Interval,
}

impl Counter {
    /// What must not be negative if it is never to wrap.
    pub(in crate::opt) fn goals(&self) -> Option<[Poly; 3]> {
        let room = |reached: &Poly| reached.negated().shifted(self.ends.most);
        Some([self.first.shifted(-self.ends.least), room(&self.first), room(&self.last.plus(&self.step)?)])
    }

    /// How far it has to go.
    pub(in crate::opt) fn distance(&self) -> Option<Poly> {
        Some(self.last.minus(&self.first)?.shifted(1))
    }
}

impl Ranges<'_, '_> {
    /// Analyses a loop that the walk is about to enter.
    pub(in crate::opt) fn induction(&mut self, stmt: &Stmt, outlook: Outlook) -> Induction {
        let Stmt::Loop { label, params, initial, body } = stmt else { return Induction::default() };
        let shape = LoopShape::of(*label, body);
        let mut steps = Vec::new();
        for (n, &param) in params.iter().enumerate() {
            let is_integer = self.kernel.ty(param).is_integer();
            let mut all = shape
                .repeats
                .iter()
                .map(|args| self.distance(param, args[n], outlook).filter(|_| is_integer));
            steps.push(all.next().flatten().filter(|first| all.all(|other| other.as_ref() == Some(first))));
        }
        let exits = shape.exits.iter().filter(|exit| outlook != Outlook::Cautious || !exit.follows_load);
        let tests: Vec<_> = exits.flat_map(|&exit| self.tests(exit)).collect();
        let counters =
            tests.into_iter().filter_map(|test| self.counter(test, params, initial, &steps)).collect();
        Induction { steps, counters }
    }

    /// `value - param`, if only values from outside the loop are added to it.
    fn distance(&mut self, param: Value, mut value: Value, outlook: Outlook) -> Option<Poly> {
        let mut sum = Poly::default();
        for _ in 0..MAX_STEPS {
            if value == param {
                return Some(sum);
            }
            (value, sum) = match self.definition(value).filter(|_| self.kernel.ty(value).is_integer())? {
                Op::Binary(Binary::Add, a, b) if self.is_defined(b) => (a, sum.plus(&self.form(b))?),
                Op::Binary(Binary::Add, a, b) if self.is_defined(a) => (b, sum.plus(&self.form(a))?),
                Op::Binary(Binary::Sub, a, b) if self.is_defined(b) => (a, sum.minus(&self.form(b))?),
                Op::Select(_, stop, moved) if outlook == Outlook::Hopeful && self.is_defined(stop) => {
                    (moved, sum)
                }
                _ => return None,
            };
        }
        None
    }

    /// The conditions that each decide `exit`, and the truth with which each lets the loop go on.
    fn tests(&self, exit: Exit) -> Vec<(Exit, Value, bool)> {
        let (mut tests, mut pending) = (Vec::new(), vec![(exit.condition, exit.goes_on_if)]);
        while let Some((condition, goes_on_if)) = pending.pop().filter(|_| tests.len() < MAX_TESTS) {
            match (self.definition(condition), goes_on_if) {
                (Some(Op::Unary(Unary::Not, inner)), _) => pending.push((inner, !goes_on_if)),
                (Some(Op::Binary(Binary::And, a, b)), true) | (Some(Op::Binary(Binary::Or, a, b)), false) => {
                    pending.extend([(b, goes_on_if), (a, goes_on_if)]);
                }
                _ => tests.push((exit, condition, goes_on_if)),
            }
        }
        tests
    }

    fn counter(
        &mut self,
        (exit, condition, goes_on_if): (Exit, Value, bool),
        params: &[Value],
        initial: &[Value],
        steps: &[Option<Poly>],
    ) -> Option<Counter> {
        let Op::Compare(Compare::Lt, a, b) = self.definition(condition)? else { return None };
        let is_left = self.is_defined(b);
        let (compared, bound) = if is_left { (a, b) } else { (b, a) };
        if !self.is_defined(bound) {
            return None;
        }
        let (param, offset) = (0..params.len())
            .filter(|&n| steps[n].is_some())
            .find_map(|n| Some((n, self.distance(params[n], compared, Outlook::Certain)?)))?;

        let rises = is_left == goes_on_if;
        let oriented = |poly: Poly| if rises { poly } else { poly.negated() };
        let Interval { least, most } = type_interval(self.kernel.ty(bound));
        let step = oriented(steps[param].clone()?);
        let counter = Counter {
            first: oriented(self.exact(initial[param]).plus(&offset)?),
            last: oriented(self.exact(bound)).shifted(-i128::from(goes_on_if)),
            ends: if rises { Interval::new(least, most) } else { Interval::new(-most, -least) },
            step: step.clone(),
            is_inclusive: !goes_on_if,
            exit,
            compared,
            bound,
            rises,
        };
        self.proves(&[step], Basis::Launch).then_some(counter)
    }

    /// Defines the parameters of the loop that the walk has entered.
    pub(super) fn define_turns(&mut self, stmt: &Stmt, Induction { steps, mut counters }: Induction) {
        let Stmt::Loop { params, initial, .. } = stmt else { return };
        counters.retain(|counter| counter.goals().is_some_and(|goals| self.proves(&goals, Basis::Launch)));
        let starts: Vec<Option<Poly>> = steps
            .iter()
            .zip(initial)
            .map(|(step, &start)| step.as_ref().map(|_| self.exact(start)))
            .collect();
        let atom = self.new_atom(Origin::Imagined, Interval::new(0, u64::MAX.into()));
        let turns = Poly::from(atom);

        // No counter wraps, so either this is the first turn, or each passed its test in the turn before.
        let mut passed = Vec::new();
        for Counter { first, last, step, ends, .. } in &counters {
            let Some(now) = step.times(&turns).and_then(|gone| gone.plus(first)) else { continue };
            passed.extend(last.plus(step).and_then(|limit| limit.minus(&now)));
            self.bound(atom, Some(now.negated().shifted(ends.most)));
        }
        if let Some(varying) = self.varying(atom).filter(|_| !passed.is_empty()) {
            varying.cases = vec![vec![turns.negated()], passed];
        }
        for ((&param, step), start) in params.iter().zip(steps).zip(starts) {
            self.define_opaque(param);
            self.set_form(param, step.zip(start).and_then(|(step, start)| step.times(&turns)?.plus(&start)));
        }
    }
}
