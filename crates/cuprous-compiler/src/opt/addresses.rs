//! Finds the cheapest way to each address: a constant or a step from an earlier one, or a 32-bit index.

use rustc_hash::FxHashMap;

use super::narrow::Narrower;
use super::ranges::Poly;
use crate::ir::{Op, Type, Value};

/// A step is looked for from only this many of the latest pointers, which keeps few alive.
const RECENT: usize = 12;
/// A pointer is followed back through this many offsets.
const MAX_DEPTH: u32 = 32;

/// The pointers built so far that are still visible.
#[derive(Default)]
pub(super) struct Pointers {
    /// The form of each, and its new value.
    built: Vec<(Poly, Value)>,
    /// By form, less its constant.
    positions: FxHashMap<Poly, usize>,
}

impl Pointers {
    pub(super) fn len(&self) -> usize {
        self.built.len()
    }

    pub(super) fn truncate(&mut self, len: usize) {
        self.built.drain(len..).for_each(|(form, _)| _ = self.positions.remove(&form.without_constant()));
    }
}

impl Narrower<'_, '_> {
    /// The new value of an operand, which if it is a pointer is in range.
    pub(super) fn pointer(&mut self, old: Value) -> Value {
        self.pointer_to_depth(old, MAX_DEPTH)
    }

    fn pointer_to_depth(&mut self, old: Value, depth: u32) -> Value {
        let Some(Op::Offset { pointer, index, stride }) = self.ranges.definition(old).filter(|_| depth > 0)
        else {
            return self.c.value(old);
        };
        let form = self.ranges.form(old);
        let key = form.without_constant();
        if !self.pointers.positions.contains_key(&key) {
            let built = self.stepped(&form, self.c.old.ty(old)).unwrap_or_else(|| {
                let (base, index) = (self.pointer_to_depth(pointer, depth - 1), self.index(old, index));
                (form.clone(), self.c.b.offset(base, index, stride as usize))
            });
            // A constant offset has the same key as its base, which may have just taken it.
            self.pointers.positions.entry(key.clone()).or_insert_with(|| {
                self.pointers.built.push(built);
                self.pointers.built.len() - 1
            });
        }
        let (near, base) = &self.pointers.built[self.pointers.positions[&key]];
        let bytes = self.c.b.constant((form.constant - near.constant) as i64);
        self.c.b.offset(*base, bytes, 1)
    }

    fn index(&mut self, pointer: Value, old: Value) -> Value {
        let narrow = match self.c.old.ty(old).bits() {
            // Shared memory is small, so an index that stays inside it fits.
            64 if self.c.old.ty(pointer) == Type::SharedPtr => Some(Type::I32),
            64 => self.narrow_type(&[old]),
            _ => None,
        };
        match narrow {
            Some(ty) => self.low_as(ty, old),
            None => self.c.value(old),
        }
    }

    /// A pointer a constant away from `form`, as an earlier one plus a multiple of one uniform number, such as
    /// the length of a row.
    fn stepped(&mut self, form: &Poly, ty: Type) -> Option<(Poly, Value)> {
        let is_step = |(earlier, base): &(Poly, Value)| {
            let difference = form.minus(earlier).filter(|_| self.c.b.ty(*base) == ty)?;
            let &[(monomial, bytes)] = difference.terms() else { return None };
            let stride = i32::try_from(bytes.abs()).ok()?;
            let step = Poly::term(monomial, bytes.signum());
            let is_at_hand = step.is_uniform() && self.ranges.can_compute(&step, self.ranges.here());
            is_at_hand.then_some((*base, step, stride, difference.constant))
        };
        let (base, step, stride, rest) = self.pointers.built.iter().rev().take(RECENT).find_map(is_step)?;
        let ty = if self.ranges.fits(&step, Type::I32) { Type::I32 } else { Type::I64 };
        let step = self.ranges.build(&step, ty, &mut self.c);
        Some((form.shifted(-rest), self.c.b.offset(base, step, stride as usize)))
    }
}
