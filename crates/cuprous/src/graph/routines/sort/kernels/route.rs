//! What a sorting kernel reads and writes.

use cuprous_compiler::build::Builder;
use cuprous_compiler::ir::{Access, Type, Value};

use super::arithmetic::Shorthands;
use super::{Code, Memory};
use crate::graph::codegen::Params;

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
pub(super) struct Item {
    pub(super) code: Value,
    pub(super) index: Option<Value>,
}

/// The results, from some position on.
pub(super) struct Sink {
    route: Route,
    keys: Option<Value>,
    indices: Option<(Value, Type)>,
}

impl Memory {
    /// The address of the element at `position`.
    pub(super) fn at(self, b: &mut Builder, params: &mut Params, ty: Type, position: Value) -> Value {
        let array = self.get(b, params);
        b.cell(array, ty, position)
    }
}

impl Route {
    pub(super) fn sink(self, b: &mut Builder, params: &mut Params, start: Value) -> Sink {
        let index = self.index.map(|ty| if self.is_last { Type::I64 } else { ty });
        Sink {
            route: self,
            keys: self.writes_keys.then(|| Memory::SortedKeys.at(b, params, self.code.ty(), start)),
            indices: index.map(|ty| (Memory::SortedIndices.at(b, params, ty, start), ty)),
        }
    }
}

impl Sink {
    /// Writes `item` if it `is_real`. Only the stores are in the branch, so that they become predicated.
    pub(super) fn store(&self, b: &mut Builder, position: Value, item: Item, is_real: Value) {
        let key = if self.route.is_last { self.route.code.decode(b, item.code) } else { item.code };
        let index = self.indices.zip(item.index).map(|((array, ty), index)| (array, b.convert(ty, index)));
        let writes = self.keys.map(|array| (array, key)).into_iter().chain(index);
        let writes: Vec<_> =
            writes.map(|(array, value)| (b.cell(array, b.ty(value), position), value)).collect();
        b.when(is_real, |b| {
            writes.iter().for_each(|&(cell, value)| b.store(cell.into(), value, Access::Plain))
        });
    }
}
