//! The polynomials that are known not to be negative, filed under their greatest atoms.

use rustc_hash::FxHashMap;

use super::poly::{Atom, Poly};

/// A stack: leaving a body forgets what it learnt.
#[derive(Default)]
pub(super) struct Facts {
    all: Vec<Poly>,
    positions: FxHashMap<Atom, Vec<usize>>,
}

impl Facts {
    pub(super) fn len(&self) -> usize {
        self.all.len()
    }

    pub(super) fn push(&mut self, fact: Poly) {
        if let Some(top) = fact.top() {
            self.positions.entry(top).or_default().push(self.all.len());
            self.all.push(fact);
        }
    }

    pub(super) fn truncate(&mut self, len: usize) {
        for top in self.all.drain(len..).filter_map(|fact| fact.top()) {
            self.positions.entry(top).or_default().pop();
        }
    }

    pub(super) fn since(&self, len: usize) -> &[Poly] {
        &self.all[len..]
    }

    /// Latest first.
    pub(super) fn about(&self, atom: Atom) -> impl DoubleEndedIterator<Item = &Poly> {
        self.positions.get(&atom).into_iter().flatten().rev().map(|&position| &self.all[position])
    }
}
