//! What a sorting kernel reads and writes.

use cuprous_compiler::ir::{Access, Type};

use super::{Code, Memory};
use crate::graph::routines::emitter::{Emitter, Int, Table};

/// Between the kernels of one sort, memory holds codes, and indices of as few bits as will do.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Route {
    pub(crate) code: Code,
    /// The type of the indices that go with the keys, if any do.
    pub(crate) index: Option<Type>,
    /// It reads scalars, whose indices are their positions.
    pub(crate) is_first: bool,
    /// It writes scalars, and `i64` indices.
    pub(crate) is_last: bool,
    pub(crate) writes_keys: bool,
}

/// An element on its way.
#[derive(Clone, Copy)]
pub(super) struct Item<'e, 'b> {
    pub(super) code: Int<'e, 'b>,
    pub(super) index: Option<Int<'e, 'b>>,
}

/// The results, from some position on.
pub(super) struct Sink<'e, 'b> {
    route: Route,
    keys: Option<Table<'e, 'b>>,
    indices: Option<(Table<'e, 'b>, Type)>,
}

impl Route {
    pub(super) fn sink<'e, 'b>(self, e: &'e Emitter<'b>, start: Int<'e, 'b>) -> Sink<'e, 'b> {
        let table = |memory: Memory, ty| memory.table(e, ty, Access::Plain).skip(start);
        let index = self.index.map(|ty| if self.is_last { Type::I64 } else { ty });
        Sink {
            route: self,
            keys: self.writes_keys.then(|| table(Memory::SortedKeys, self.code.ty())),
            indices: index.map(|ty| (table(Memory::SortedIndices, ty), ty)),
        }
    }
}

impl Sink<'_, '_> {
    pub(super) fn store(&self, position: Int, Item { code, index }: Item) {
        if let Some(keys) = self.keys {
            keys.set(position, &[if self.route.is_last { self.route.code.decode(code) } else { code }.value]);
        }
        if let Some(((indices, ty), index)) = self.indices.zip(index) {
            indices.set(position, &[index.to(ty).value]);
        }
    }
}
