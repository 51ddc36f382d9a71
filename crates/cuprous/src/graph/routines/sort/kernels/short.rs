//! The kernel for short rows, many to a block. Each element's place is the number of those that go before it.

use cuprous_compiler::build::{Builder, Layout};
use cuprous_compiler::ir::{Access, Coordinate, Type};

use super::route::Item;
use super::{Memory, Number, Route, Tiling};
use crate::graph::codegen::{Params, Specification};
use crate::graph::routines::emitter::{Emitter, Int, Table};

/// Dividing by a row's length is exact with this many bits, while a tile's length times a row's fits in them.
const RECIPROCAL_BITS: usize = 20;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct ShortSort {
    pub(crate) route: Route,
    pub(crate) tiling: Tiling,
}

/// One of a thread's elements. Positions count from the block's first.
struct Entrant<'e, 'b> {
    slot: Int<'e, 'b>,
    code: Int<'e, 'b>,
    key: Int<'e, 'b>,
    row_start: Int<'e, 'b>,
    column: Int<'e, 'b>,
}

impl Specification for ShortSort {
    fn name(&self) -> String {
        "sort_short_rows".into()
    }

    fn threads(&self) -> usize {
        self.tiling.threads
    }

    fn generate(&self, b: &mut Builder, params: &mut Params) -> Option<()> {
        let (e, code) = (&Emitter::new(b, params), self.route.code);
        let [total, share] = [Number::Total, Number::Share].map(|number| number.get(e, Type::U64));
        let start = share * e.coordinate(Coordinate::Block);
        let (count, len) = (share.min(total - start).to(Type::U32), Number::Len.get(e, Type::U32));

        let entrants =
            self.load(e, Memory::Keys.table(e, code.ty(), Access::ReadOnly).skip(start), count, len);
        let keys = e.shared(Layout::of(code.key_ty()), self.tiling.len());
        entrants.iter().for_each(|entrant| keys.set(entrant.slot, &[entrant.key.value]));
        e.barrier();
        let sink = self.route.sink(e, start);
        for (entrant, place) in entrants.iter().zip(places(e, keys, &entrants, len)) {
            let item = Item { code: entrant.code, index: Some(entrant.column) };
            e.when(entrant.slot.lt(count), || sink.store(place, item));
        }
        Some(())
    }
}

impl ShortSort {
    /// Past the last of `count` scalars, a thread repeats the work for that one.
    fn load<'e, 'b>(
        &self,
        e: &'e Emitter<'b>,
        scalars: Table<'e, 'b>,
        count: Int<'e, 'b>,
        len: Int<'e, 'b>,
    ) -> Vec<Entrant<'e, 'b>> {
        let (coding, flip) = (self.route.code, Number::Flip.get(e, Type::I32));
        let reciprocal = e.whole(Type::U32, (1 << RECIPROCAL_BITS) - 1) / len + 1;
        let load = |n: usize| {
            let slot = e.thread() + n * self.tiling.threads;
            let position = slot.min(count - 1);
            let (code, row_start) =
                (coding.encode(scalars.int(position)), ((position * reciprocal) >> RECIPROCAL_BITS) * len);
            Entrant { slot, code, key: coding.key(code) ^ flip, row_start, column: position - row_start }
        };
        (0..self.tiling.items).map(load).collect()
    }
}

/// Where each entrant goes, given the block's `keys` in rows of `len`.
fn places<'e, 'b>(
    e: &'e Emitter<'b>,
    keys: Table<'e, 'b>,
    entrants: &[Entrant<'e, 'b>],
    len: Int<'e, 'b>,
) -> Vec<Int<'e, 'b>> {
    let places: Vec<_> = entrants.iter().map(|entrant| e.cells(&[entrant.row_start.value])).collect();
    let rows: Vec<Table> = entrants.iter().map(|entrant| keys.skip(entrant.row_start)).collect();
    e.count(e.whole(Type::U32, 0), len, 1, |column| {
        for ((entrant, row), place) in entrants.iter().zip(&rows).zip(&places) {
            let (rival, before) = (row.int(column), place.int());
            let is_ahead = rival.lt(entrant.key) | (rival.le(entrant.key) & column.lt(entrant.column));
            place.set(&[is_ahead.select(before + 1, before).value]);
        }
    });
    places.iter().map(|place| place.int()).collect()
}
