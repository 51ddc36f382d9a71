//! Polynomials with whole coefficients, in which every index is expressed.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use smallvec::{SmallVec, smallvec};

/// Past these limits, or four atoms in a product, a value is no index, and is not worth taking apart.
const MAX_TERMS: usize = 24;
const MAX_COEFFICIENT: u128 = 1 << 100;

/// Stands for "no bound". Sums of [`MAX_TERMS`] of these do not overflow.
pub(super) const ENDLESS: i128 = 1 << 120;

/// A whole number that is not taken apart. What bounds an atom is written in lesser atoms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::opt) enum Atom {
    /// The same in every thread, and known to the host at the launch.
    Launch(u32),
    /// Numbered in the order of definition.
    Varying(u32),
}

/// The least and the greatest that a number can be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Interval {
    pub(super) least: i128,
    pub(super) most: i128,
}

impl Interval {
    pub(super) const fn new(least: i128, most: i128) -> Self {
        Self { least, most }
    }

    pub(super) fn within(self, other: Self) -> Self {
        Self::new(self.least.max(other.least), self.most.min(other.most))
    }

    fn times(self, other: Self) -> Self {
        let product = |a: i128, b: i128| a.saturating_mul(b).clamp(-ENDLESS, ENDLESS);
        if other.least >= 0 {
            let least = product(self.least, if self.least < 0 { other.most } else { other.least });
            return Self::new(
                least,
                product(self.most, if self.most < 0 { other.least } else { other.most }),
            );
        }
        let corners = [self.least, self.most].map(|a| [other.least, other.most].map(|b| product(a, b)));
        let [[a, b], [c, d]] = corners;
        Self::new(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
    }
}

/// A product of atoms, greatest first and then zeros, in 32 bits each. Its order is the lexicographic one,
/// which products keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::opt) struct Monomial(u128);

impl Monomial {
    const ONE: Self = Self(0);
    const FIRST_VARYING: u32 = 1 << 31;

    fn of(atom: Atom) -> Self {
        let code = match atom {
            Atom::Launch(n) => n + 1,
            Atom::Varying(n) => n + Self::FIRST_VARYING,
        };
        Self(u128::from(code) << 96)
    }

    fn first(self) -> u32 {
        (self.0 >> 96) as u32
    }

    fn rest(self) -> Self {
        Self(self.0 << 32)
    }

    /// Drops the last atom if there is no room.
    fn after(self, code: u32) -> Self {
        Self(u128::from(code) << 96 | self.0 >> 32)
    }

    pub(in crate::opt) fn atoms(mut self) -> impl Iterator<Item = Atom> {
        std::iter::from_fn(move || {
            let code = self.first();
            self = self.rest();
            Some(
                code.checked_sub(Self::FIRST_VARYING)
                    .map_or(Atom::Launch(code.checked_sub(1)?), Atom::Varying),
            )
        })
    }

    fn times(self, other: Self) -> Option<Self> {
        let (greater, lesser) = (self.max(other), self.min(other));
        if lesser == Self::ONE {
            return Some(greater);
        }
        greater.rest().times(lesser).filter(|rest| rest.0 as u32 == 0).map(|rest| rest.after(greater.first()))
    }

    fn over(self, divisor: Self) -> Option<Self> {
        match self.first().cmp(&divisor.first()) {
            _ if divisor == Self::ONE => Some(self),
            Ordering::Less => None,
            Ordering::Equal => self.rest().over(divisor.rest()),
            Ordering::Greater => Some(self.rest().over(divisor)?.after(self.first())),
        }
    }

    /// Its varying atoms, and its launch atoms.
    fn parted(self) -> (Self, Self) {
        if self.first() < Self::FIRST_VARYING {
            return (Self::ONE, self);
        }
        let (varying, launch) = self.rest().parted();
        (varying.after(self.first()), launch)
    }
}

type Terms = SmallVec<[(Monomial, i128); 3]>;

/// Operations give `None` past the limits of size.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::opt) struct Poly {
    /// Greatest first, with no zeros and no constant.
    terms: Terms,
    pub(in crate::opt) constant: i128,
}

impl From<i128> for Poly {
    fn from(constant: i128) -> Self {
        Self { terms: Terms::new(), constant }
    }
}

impl From<Atom> for Poly {
    fn from(atom: Atom) -> Self {
        Self::term(Monomial::of(atom), 1)
    }
}

impl Poly {
    pub(in crate::opt) fn term(monomial: Monomial, coefficient: i128) -> Self {
        if monomial == Monomial::ONE || coefficient == 0 {
            return coefficient.into();
        }
        Self { terms: smallvec![(monomial, coefficient)], constant: 0 }
    }

    /// `self + other * monomial * scale`, by merging the two.
    fn plus_multiple(&self, other: &Self, monomial: Monomial, scale: i128) -> Option<Self> {
        let (mut sum, mut mine) = (Self::from(self.constant), &self.terms[..]);
        let bounded = |n: Option<i128>| n.filter(|n| n.unsigned_abs() <= MAX_COEFFICIENT);
        for (theirs, coefficient) in other.all_terms() {
            let (product, mut coefficient) =
                (theirs.times(monomial)?, bounded(coefficient.checked_mul(scale))?);
            while let [(own, n), rest @ ..] = mine
                && *own >= product
            {
                if *own == product {
                    coefficient = bounded(Some(coefficient + n))?
                } else {
                    sum.terms.push((*own, *n))
                }
                mine = rest;
            }
            if product == Monomial::ONE {
                sum.constant = bounded(sum.constant.checked_add(coefficient))?;
            } else if coefficient != 0 {
                sum.terms.push((product, coefficient));
            }
        }
        sum.terms.extend_from_slice(mine);
        (sum.terms.len() <= MAX_TERMS).then_some(sum)
    }

    /// Adds a term that is less than all so far.
    fn push(&mut self, monomial: Monomial, coefficient: i128) {
        if monomial == Monomial::ONE {
            self.constant = coefficient
        } else {
            self.terms.push((monomial, coefficient))
        }
    }

    /// All but the constant.
    pub(in crate::opt) fn terms(&self) -> &[(Monomial, i128)] {
        &self.terms
    }

    fn all_terms(&self) -> impl Iterator<Item = (Monomial, i128)> {
        self.terms.iter().copied().chain((self.constant != 0).then_some((Monomial::ONE, self.constant)))
    }

    /// Every atom, perhaps more than once.
    pub(in crate::opt) fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.terms.iter().flat_map(|(monomial, _)| monomial.atoms())
    }

    pub(super) fn top(&self) -> Option<Atom> {
        self.atoms().next()
    }

    /// Whether the host can compute it at the launch.
    pub(in crate::opt) fn is_uniform(&self) -> bool {
        !matches!(self.top(), Some(Atom::Varying(_)))
    }

    pub(in crate::opt) fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub(in crate::opt) fn without_constant(&self) -> Self {
        Self { terms: self.terms.clone(), constant: 0 }
    }

    /// Callers pass nothing beyond 65 bits, so this cannot overflow.
    pub(in crate::opt) fn shifted(&self, by: i128) -> Self {
        Self { terms: self.terms.clone(), constant: self.constant + by }
    }

    pub(in crate::opt) fn negated(&self) -> Self {
        Self {
            terms: self.terms.iter().map(|&(monomial, n)| (monomial, -n)).collect(),
            constant: -self.constant,
        }
    }

    pub(in crate::opt) fn plus(&self, other: &Self) -> Option<Self> {
        self.plus_multiple(other, Monomial::ONE, 1)
    }

    pub(in crate::opt) fn minus(&self, other: &Self) -> Option<Self> {
        self.plus_multiple(other, Monomial::ONE, -1)
    }

    pub(in crate::opt) fn times(&self, other: &Self) -> Option<Self> {
        other.all_terms().try_fold(Self::default(), |sum, (monomial, n)| sum.plus_multiple(self, monomial, n))
    }

    /// `self - a * b`.
    pub(super) fn minus_product(&self, a: &Self, b: &Self) -> Option<Self> {
        a.all_terms().try_fold(self.clone(), |rest, (monomial, n)| rest.plus_multiple(b, monomial, -n))
    }

    /// `self / divisor`, if nothing remains.
    pub(super) fn over(&self, divisor: &Self) -> Option<Self> {
        let (leading, scale) = divisor.all_terms().next()?;
        let (mut quotient, mut rest) = (Self::default(), self.clone());
        for _ in 0..=MAX_TERMS {
            let Some((monomial, coefficient)) = rest.all_terms().next() else { return Some(quotient) };
            let (part, times) = (monomial.over(leading)?, coefficient / scale);
            if times * scale != coefficient {
                return None;
            }
            quotient.push(part, times);
            rest = rest.plus_multiple(divisor, part, -times)?;
        }
        None
    }

    /// `a` in `a * atom + b`, where `b` is free of `atom`.
    pub(super) fn factor_of(&self, atom: Atom) -> Self {
        let (single, mut factor) = (Monomial::of(atom), Self::default());
        for &(monomial, coefficient) in &self.terms {
            if let Some(others) = monomial.over(single) {
                factor.push(others, coefficient);
            }
        }
        factor
    }

    /// The uniform factor of each product of varying atoms, and the uniform rest.
    pub(super) fn uniform_factors(&self) -> Vec<Self> {
        let mut factors = BTreeMap::<Monomial, Self>::new();
        for (monomial, coefficient) in self.all_terms() {
            let (varying, launch) = monomial.parted();
            factors.entry(varying).or_default().push(launch, coefficient);
        }
        factors.into_values().collect()
    }

    /// Its value, unless that overflows.
    pub(in crate::opt) fn at(&self, value_of: impl Fn(Atom) -> i128) -> Option<i128> {
        self.terms.iter().try_fold(self.constant, |sum, (monomial, coefficient)| {
            let term =
                monomial.atoms().try_fold(*coefficient, |product, atom| product.checked_mul(value_of(atom)));
            sum.checked_add(term?)
        })
    }

    /// Its interval, from those of its atoms one by one.
    pub(super) fn interval(&self, of: impl Fn(Atom) -> Interval) -> Interval {
        let (mut least, mut most) = (Some(self.constant), Some(self.constant));
        for &(monomial, coefficient) in &self.terms {
            let term =
                monomial.atoms().map(&of).fold(Interval::new(coefficient, coefficient), Interval::times);
            least = least.filter(|_| term.least > -ENDLESS).map(|sum| sum + term.least);
            most = most.filter(|_| term.most < ENDLESS).map(|sum| sum + term.most);
        }
        let clamped = |bound: i128| bound.clamp(-ENDLESS, ENDLESS);
        Interval::new(least.map_or(-ENDLESS, clamped), most.map_or(ENDLESS, clamped))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ATOMS: [Atom; 3] = [Atom::Launch(0), Atom::Launch(1), Atom::Varying(0)];

    fn random(rng: &mut fastrand::Rng) -> Poly {
        (0..rng.usize(..4)).fold(rng.i128(-9..9).into(), |sum: Poly, _| {
            let atoms = (0..rng.usize(1..3)).map(|_| Monomial::of(ATOMS[rng.usize(..3)]));
            let monomial = atoms.fold(Monomial::ONE, |product, atom| product.times(atom).unwrap());
            sum.plus(&Poly::term(monomial, rng.i128(-9..9))).unwrap()
        })
    }

    #[test]
    fn operations_agree_with_those_of_numbers() {
        let rng = &mut fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (a, b, numbers) = (random(rng), random(rng), ATOMS.map(|_| rng.i128(-20..20)));
            let number = |atom| numbers[ATOMS.iter().position(|&own| own == atom).unwrap()];
            let at = |poly: &Poly| poly.at(number).unwrap();
            let product = a.times(&b).unwrap();
            assert_eq!(at(&a.plus(&b).unwrap()), at(&a) + at(&b));
            assert_eq!(at(&a.minus(&b).unwrap()), at(&a) - at(&b));
            assert_eq!(at(&product), at(&a) * at(&b));
            assert_eq!(product.over(&b), (b != Poly::default()).then(|| a.clone()));
            assert!(a.over(&b).is_none_or(|quotient| quotient.times(&b) == Some(a.clone())));

            let rest = product.minus_product(&product.factor_of(ATOMS[2]), &ATOMS[2].into()).unwrap();
            assert!(rest.atoms().all(|atom| atom != ATOMS[2]));
            let Interval { least, most } =
                product.interval(|atom| Interval::new(number(atom) - 3, number(atom)));
            assert!((least..=most).contains(&at(&product)));
        }
    }

    #[test]
    fn a_product_too_large_to_compute_keeps_its_sign() {
        let square = Poly::from(ATOMS[0]).times(&ATOMS[1].into()).unwrap();
        let any = |_| Interval::new(0, u64::MAX.into());
        assert_eq!(square.shifted(-1).interval(any), Interval::new(-1, ENDLESS));
        assert_eq!(square.negated().shifted(5).interval(any), Interval::new(-ENDLESS, 5));
    }
}
