//! Polynomials with whole coefficients, in which every index is expressed.

use smallvec::{SmallVec, smallvec};

/// Past these limits a value is no index, and is not worth taking apart.
const MAX_DEGREE: usize = 4;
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
        let corners = [self.least, self.most]
            .map(|a| [other.least, other.most].map(|b| a.saturating_mul(b).clamp(-ENDLESS, ENDLESS)));
        let [[a, b], [c, d]] = corners;
        Self::new(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
    }
}

/// A product of atoms, greatest first. Its order is the lexicographic one, which products keep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::opt) struct Monomial([Option<Atom>; MAX_DEGREE]);

impl Monomial {
    pub(in crate::opt) fn atoms(self) -> impl Iterator<Item = Atom> {
        self.0.into_iter().flatten()
    }

    fn of(atoms: impl Iterator<Item = Atom>) -> Option<Self> {
        let mut product = Self::default();
        for (n, atom) in atoms.enumerate() {
            *product.0.get_mut(n)? = Some(atom);
        }
        product.0.sort_unstable_by(|a, b| b.cmp(a));
        Some(product)
    }

    fn over(mut self, divisor: Self) -> Option<Self> {
        for atom in divisor.atoms() {
            *self.0.iter_mut().find(|own| **own == Some(atom))? = None;
        }
        Self::of(self.atoms())
    }

    /// Its varying atoms, and its launch atoms.
    fn parted(self) -> Option<(Self, Self)> {
        let varying = Self::of(self.atoms().filter(|atom| matches!(atom, Atom::Varying(_))))?;
        Some((varying, self.over(varying)?))
    }
}

type Terms = SmallVec<[(Monomial, i128); 2]>;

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
        Self::term(Monomial([Some(atom), None, None, None]), 1)
    }
}

impl Poly {
    pub(in crate::opt) fn term(monomial: Monomial, coefficient: i128) -> Self {
        if monomial == Monomial::default() {
            return coefficient.into();
        }
        Self { terms: smallvec![(monomial, coefficient)], constant: 0 }
    }

    fn collect(mut all: Vec<(Monomial, i128)>) -> Option<Self> {
        all.sort_unstable_by(|a, b| b.0.cmp(&a.0));
        let mut sum = Self::default();
        for like in all.chunk_by(|a, b| a.0 == b.0) {
            let coefficient = like.iter().try_fold(0i128, |sum, term| sum.checked_add(term.1))?;
            if coefficient.unsigned_abs() > MAX_COEFFICIENT {
                return None;
            } else if like[0].0 == Monomial::default() {
                sum.constant = coefficient;
            } else if coefficient != 0 {
                sum.terms.push((like[0].0, coefficient));
            }
        }
        (sum.terms.len() <= MAX_TERMS).then_some(sum)
    }

    /// All but the constant.
    pub(in crate::opt) fn terms(&self) -> &[(Monomial, i128)] {
        &self.terms
    }

    fn all_terms(&self) -> impl Iterator<Item = (Monomial, i128)> {
        self.terms.iter().copied().chain((self.constant != 0).then_some((Monomial::default(), self.constant)))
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
        Self::collect(self.all_terms().chain(other.all_terms()).collect())
    }

    pub(in crate::opt) fn minus(&self, other: &Self) -> Option<Self> {
        Self::collect(self.all_terms().chain(other.all_terms().map(|(monomial, n)| (monomial, -n))).collect())
    }

    pub(in crate::opt) fn times(&self, other: &Self) -> Option<Self> {
        let mut all = Vec::new();
        for (a, m) in self.all_terms() {
            for (b, n) in other.all_terms() {
                all.push((Monomial::of(a.atoms().chain(b.atoms()))?, m.checked_mul(n)?));
            }
        }
        Self::collect(all)
    }

    /// `self / divisor`, if nothing remains.
    pub(super) fn over(&self, divisor: &Self) -> Option<Self> {
        let (leading, scale) = divisor.all_terms().next()?;
        let (mut quotient, mut rest) = (Self::default(), self.clone());
        for _ in 0..=MAX_TERMS {
            let Some((monomial, coefficient)) = rest.all_terms().next() else { return Some(quotient) };
            if coefficient % scale != 0 {
                return None;
            }
            let part = Self::term(monomial.over(leading)?, coefficient / scale);
            (quotient, rest) = (quotient.plus(&part)?, rest.minus(&part.times(divisor)?)?);
        }
        None
    }

    /// `a` and `b` in `a * atom + b`, where `b` is free of `atom`.
    pub(super) fn split(&self, atom: Atom) -> Option<(Self, Self)> {
        let (single, mut factor, mut rest) = (Monomial::of([atom].into_iter())?, Vec::new(), Vec::new());
        for (monomial, coefficient) in self.all_terms() {
            match monomial.over(single) {
                Some(others) => factor.push((others, coefficient)),
                None => rest.push((monomial, coefficient)),
            }
        }
        Self::collect(factor).zip(Self::collect(rest))
    }

    /// The uniform factor of each product of varying atoms, and the uniform rest.
    pub(super) fn uniform_factors(&self) -> Option<Vec<Self>> {
        let parted = self.all_terms().map(|(monomial, n)| monomial.parted().map(|(a, b)| (a, (b, n))));
        let mut parted = parted.collect::<Option<Vec<_>>>()?;
        parted.sort_unstable();
        let factor = |like: &[(Monomial, _)]| Self::collect(like.iter().map(|&(_, term)| term).collect());
        parted.chunk_by(|a, b| a.0 == b.0).map(factor).collect()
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
            let monomial = Monomial::of((0..rng.usize(1..3)).map(|_| ATOMS[rng.usize(..3)])).unwrap();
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

            let (factor, rest) = product.split(ATOMS[2]).unwrap();
            assert_eq!(at(&factor) * numbers[2] + at(&rest), at(&product));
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
