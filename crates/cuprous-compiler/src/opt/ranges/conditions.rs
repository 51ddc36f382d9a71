//! From a condition to facts, and from facts to a condition.

use super::poly::Poly;
use super::{Basis, Ranges, type_interval};
use crate::ir::{Binary, Compare, Op, Type, Unary, Value};

/// Conditions are followed through this many operations.
const MAX_DEPTH: u32 = 10;

impl Ranges<'_, '_> {
    /// Learns what follows if `condition` is `truth`.
    pub(super) fn assume(&mut self, condition: Value, truth: bool) {
        self.assume_to(condition, truth, MAX_DEPTH);
    }

    fn assume_to(&mut self, condition: Value, truth: bool, depth: u32) -> Option<()> {
        let depth = depth.checked_sub(1)?;
        match (self.definition(condition), truth) {
            (Some(Op::Unary(Unary::Not, a)), _) => self.assume_to(a, !truth, depth),
            (Some(Op::Binary(Binary::And, a, b)), true) | (Some(Op::Binary(Binary::Or, a, b)), false) => {
                self.assume_to(a, truth, depth);
                self.assume_to(b, truth, depth)
            }
            (Some(Op::Compare(op, a, b)), _) if self.kernel.ty(a).is_integer() => match (op, truth) {
                (Compare::Lt, true) => self.assume_below(a, b, 1),
                (Compare::Lt, false) => self.assume_below(b, a, 0),
                (Compare::Eq, _) => self.assume_equality(a, b, truth),
                _ => None,
            },
            (None, _) => {
                // If only one jump can have given a block's result, that is the way that control came.
                let is_possible = |(arg, _): &&(Value, _)| {
                    self.kernel.constant(*arg).is_none_or(|constant| (constant.bits() != 0) == truth)
                };
                let mut possible = self.sources.get(&condition)?.iter().filter(is_possible);
                let (arg, facts) = possible.next().filter(|_| possible.next().is_none())?.clone();
                facts.into_iter().for_each(|fact| self.facts.push(fact));
                self.assume_to(arg, truth, depth)
            }
            _ => None,
        }
    }

    /// `a + gap <= b`.
    fn assume_below(&mut self, a: Value, b: Value, gap: i128) -> Option<()> {
        let high = self.settled(b);
        let low = self.exact_form(a).or_else(|| self.unwrapped(a, &high)).unwrap_or_else(|| self.detached(a));
        self.learn(high.minus(&low)?.shifted(-gap));
        Some(())
    }

    /// The form of an unsigned `value` that is at most `high`, if falling below zero would have taken it
    /// above that. This is why `if i - 1 < n` is a whole test.
    fn unwrapped(&mut self, value: Value, high: &Poly) -> Option<Poly> {
        let (ty, form) = (self.kernel.ty(value), self.form(value));
        let most = type_interval(ty).most;
        let goals = [form.shifted(most).minus(high)?, form.negated().shifted(most)];
        (ty.is_unsigned() && self.proves(&goals, Basis::Launch)).then(|| {
            self.facts.push(form.clone());
            form
        })
    }

    fn assume_equality(&mut self, a: Value, b: Value, are_equal: bool) -> Option<()> {
        let difference = self.settled(a).minus(&self.settled(b))?;
        for side in [difference.negated(), difference] {
            if are_equal {
                self.learn(side);
            } else if self.proves(std::slice::from_ref(&side), Basis::Kernel) {
                self.learn(side.shifted(-1));
                break;
            }
        }
        Some(())
    }

    fn learn(&mut self, fact: Poly) {
        if self.interval(&fact).least < 0 {
            self.facts.push(fact);
        }
    }

    fn settled(&mut self, value: Value) -> Poly {
        self.exact_form(value).unwrap_or_else(|| self.detached(value))
    }

    /// Gives up the form of a value that may have wrapped, so that later values build on its facts.
    fn detached(&mut self, value: Value) -> Poly {
        self.set_form(value, None);
        self.own_atom(value).into()
    }

    /// Whether a comparison of integers is sure to be `truth` here.
    pub(in crate::opt) fn decides(
        &mut self,
        op: Compare,
        a: Value,
        b: Value,
        truth: bool,
        basis: Basis,
    ) -> bool {
        match (op, truth) {
            (Compare::Lt, true) => self.is_below(a, b, 1, basis),
            (Compare::Lt, false) => self.is_below(b, a, 0, basis),
            (Compare::Eq, true) => self.form(a) == self.form(b),
            (Compare::Eq, false) => {
                // The likelier order goes first.
                let is_low = self.exact(b).as_constant().is_some_and(|constant| constant <= 0);
                let (a, b) = if is_low { (b, a) } else { (a, b) };
                self.is_below(a, b, 1, basis) || self.is_below(b, a, 1, basis)
            }
            // The builder leaves no others.
            (Compare::Le | Compare::Ne, _) => false,
        }
    }

    /// Whether `a + gap <= b`.
    pub(in crate::opt) fn is_below(&mut self, a: Value, b: Value, gap: i128, basis: Basis) -> bool {
        let (low, high) = (self.exact(a), self.exact(b));
        high.minus(&low).is_some_and(|room| self.proves(&[room.shifted(-gap)], basis))
    }

    /// Polynomials that, if none is negative, make `condition` be `truth`.
    pub(in crate::opt) fn goals(&mut self, condition: Value, truth: bool) -> Option<Vec<Poly>> {
        match self.definition(condition)? {
            Op::Unary(Unary::Not, a) => self.goals(a, !truth),
            Op::Compare(Compare::Lt, a, b) if self.kernel.ty(a).is_integer() => {
                let ty: Type = self.kernel.ty(a);
                let (a, b, gap) = if truth { (a, b, 1) } else { (b, a, 0) };
                let mut best = |value| self.exact_form(value).unwrap_or_else(|| self.form(value));
                let (low, high, interval) = (best(a), best(b), type_interval(ty));
                let room = high.minus(&low)?.shifted(-gap);
                Some(vec![low.shifted(-interval.least), high.negated().shifted(interval.most), room])
            }
            _ => None,
        }
    }
}
