//! A log of reads and writes, which tells whether the order of two pieces of code could matter.

use rustc_hash::FxHashMap;

use super::Tracer;
use super::datum::Target;
use crate::ir::Access;

/// A read or write of a variable, or of memory if there is none.
#[derive(Clone, Copy)]
pub(super) struct Effect {
    variable: Option<usize>,
    writes: bool,
}

/// A point in the log.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moment {
    effects: usize,
    nodes: usize,
}

impl Tracer {
    /// The present point.
    pub fn now(&self) -> Moment {
        Moment { effects: self.effects.len(), nodes: self.nodes.len() }
    }

    pub(super) fn note_effect(&mut self, target: Target, writes: bool) {
        let variable = match target {
            Target::Variable(node) if self.is_promoted(node) => return,
            Target::Variable(node) => Some(self.root(node)),
            Target::Memory { access: Access::ReadOnly, .. } => return,
            Target::Memory { .. } => None,
        };
        self.effects.push(Effect { variable, writes });
    }

    /// Whether the code from `start` to `middle`, and that since, each leave alone what the other uses.
    pub fn commutes(&self, start: Moment, middle: Moment) -> bool {
        let mut first = FxHashMap::default();
        for effect in &self.effects[start.effects..middle.effects] {
            if effect.variable.is_none_or(|variable| variable < start.nodes) {
                *first.entry(effect.variable).or_insert(false) |= effect.writes;
            }
        }
        let conflicts =
            |effect: &Effect| first.get(&effect.variable).is_some_and(|&wrote| wrote || effect.writes);
        !self.effects[middle.effects..].iter().any(conflicts)
    }
}
