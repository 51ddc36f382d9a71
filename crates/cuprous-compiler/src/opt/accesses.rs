//! Where each load and store goes, and which of them may touch the same bytes.

use rustc_hash::FxHashMap;

use super::ranges::{Poly, Ranges};
use crate::ir::{Access, Address, Kernel, Op, Shared, Stmt, Type, Value};

/// Addresses with one base differ by constants.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Base(usize);

/// Different arrays do not overlap where a kernel writes them plainly: they were borrowed mutably.
#[derive(Clone, Copy, PartialEq)]
enum Array {
    Param(Value),
    Shared(Shared),
    DynamicShared,
    Unknown,
}

/// The bytes that a load or store touches.
#[derive(Clone, Copy)]
pub(super) struct Span {
    array: Array,
    pub(super) base: Base,
    pub(super) start: i64,
    pub(super) bytes: i64,
    /// Of each number.
    pub(super) ty: Type,
    pub(super) access: Access,
}

impl Span {
    pub(super) fn may_overlap(&self, other: &Self) -> bool {
        if [self, other].iter().any(|span| span.access == Access::ReadOnly) {
            false
        } else if self.base == other.base {
            self.start < other.start + other.bytes && other.start < self.start + self.bytes
        } else {
            self.array == other.array || [self, other].iter().any(|span| span.array == Array::Unknown)
        }
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        (self.base, self.start, self.bytes, self.ty) == (other.base, other.start, other.bytes, other.ty)
    }
}

pub(super) struct Accesses<'k, 'l> {
    kernel: &'k Kernel,
    ranges: Ranges<'k, 'l>,
    bases: Vec<Poly>,
    numbers: FxHashMap<Poly, Base>,
}

impl<'k, 'l> Accesses<'k, 'l> {
    pub(super) fn new(kernel: &'k Kernel, mut ranges: Ranges<'k, 'l>) -> Self {
        ranges.walk(&kernel.body, &mut |_, _| {});
        Self { kernel, ranges, bases: Vec::new(), numbers: FxHashMap::default() }
    }

    /// The span of a load or store that is not volatile.
    pub(super) fn span(&mut self, stmt: &Stmt) -> Option<Span> {
        let (Stmt::Load { results: values, address, access } | Stmt::Store { values, address, access }) =
            stmt
        else {
            return None;
        };
        let Address { pointer, offset } = *address;
        let form = self.ranges.form(pointer);
        let start = i64::from(
            i32::try_from(form.constant + i128::from(offset)).ok().filter(|_| *access != Access::Volatile)?,
        );
        let base = *self.numbers.entry(form.without_constant()).or_insert_with_key(|base| {
            self.bases.push(base.clone());
            Base(self.bases.len() - 1)
        });
        let ty = self.kernel.ty(values[0]);
        let bytes = values.len() as i64 * i64::from(ty.bytes());
        Some(Span { array: self.array(pointer), base, start, bytes, ty, access: *access })
    }

    /// Whether `base` is a multiple of `bytes`, perhaps by asking the launch.
    pub(super) fn is_aligned(&mut self, base: Base, bytes: u32) -> bool {
        self.ranges.proves_multiple(&self.bases[base.0], bytes)
    }

    fn array(&self, mut pointer: Value) -> Array {
        loop {
            match self.ranges.definition(pointer) {
                Some(Op::Offset { pointer: inner, .. }) => pointer = inner,
                Some(Op::Shared(array)) => return Array::Shared(array),
                Some(Op::DynamicShared) => return Array::DynamicShared,
                None if self.kernel.params.contains(&pointer) => return Array::Param(pointer),
                _ => return Array::Unknown,
            }
        }
    }
}
