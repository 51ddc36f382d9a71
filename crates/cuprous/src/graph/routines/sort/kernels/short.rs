//! The kernel for short rows, many to a block. Each element's place is the number of those that go before it.

use cuprous_compiler::build::Builder;
use cuprous_compiler::ir::{Access, Axis, Binary, Compare, Coordinate, Type, Value};

use super::arithmetic::Shorthands;
use super::code::directed;
use super::route::Item;
use super::{Memory, Number, Route, Tiling};
use crate::graph::codegen::{Params, Specification};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct ShortSort {
    pub(crate) route: Route,
    pub(crate) tiling: Tiling,
}

/// One of a thread's elements. Positions count from the block's first.
struct Entrant {
    code: Value,
    key: Value,
    row_start: Value,
    column: Value,
    /// Past the block's last element, a thread repeats the work for that one.
    is_real: Value,
}

impl Specification for ShortSort {
    fn name(&self) -> String {
        "sort_short_rows".into()
    }

    fn threads(&self) -> usize {
        self.tiling.threads
    }

    fn generate(&self, b: &mut Builder, params: &mut Params) -> Option<()> {
        let [total, len, share] =
            [Number::Total, Number::Len, Number::Share].map(|n| n.get(b, params, Type::U64));
        let block = b.coordinate(Coordinate::Block, Axis::X);
        let block = b.convert(Type::U64, block);
        let start = b.mul(block, share);
        let rest = b.sub(total, start);
        let count = b.binary(Binary::Min, rest, share);
        let [count, len] = [count, len].map(|value| b.convert(Type::U32, value));

        let entrants = self.load(b, params, [start, count, len]);
        let (keys, thread) = (b.shared_array(b.ty(entrants[0].key), self.tiling.len()), b.thread());
        for (n, entrant) in entrants.iter().enumerate() {
            let slot = b.with(Binary::Add, thread, n * self.tiling.threads);
            b.store_cell(keys, slot, entrant.key);
        }
        b.barrier();
        let sink = self.route.sink(b, params, start);
        for (entrant, place) in entrants.iter().zip(places(b, keys, &entrants, len)) {
            let item = Item { code: entrant.code, index: self.route.index.map(|_| entrant.column) };
            sink.store(b, place, item, entrant.is_real);
        }
        Some(())
    }
}

impl ShortSort {
    fn load(&self, b: &mut Builder, params: &mut Params, [start, count, len]: [Value; 3]) -> Vec<Entrant> {
        let (coding, thread, last) = (self.route.code, b.thread(), b.with(Binary::Sub, count, 1));
        let (array, flip) =
            (Memory::Keys.at(b, params, coding.ty(), start), Number::Flip.get(b, params, Type::I32));
        // Exact while a tile's length times a row's is at most 2^20, and far cheaper than a division.
        let scale = b.constant((1u32 << 20) - 1);
        let reciprocal = b.binary(Binary::Div, scale, len);
        let reciprocal = b.with(Binary::Add, reciprocal, 1);
        let load = |n| {
            let slot = b.with(Binary::Add, thread, n * self.tiling.threads);
            let (position, is_real) = (b.binary(Binary::Min, slot, last), b.compare(Compare::Le, slot, last));
            let cell = b.cell(array, coding.ty(), position);
            let bits = b.load(coding.ty(), cell.into(), Access::ReadOnly);
            let (code, scaled) = (coding.encode(b, bits), b.mul(position, reciprocal));
            let (key, row) = (coding.key(b, code), b.with(Binary::Shr, scaled, 20));
            let row_start = b.mul(row, len);
            Entrant {
                code,
                key: directed(b, key, flip),
                row_start,
                column: b.sub(position, row_start),
                is_real,
            }
        };
        (0..self.tiling.items).map(load).collect()
    }
}

/// Where each entrant goes, given the block's `keys` in rows of `len`.
fn places(b: &mut Builder, keys: Value, entrants: &[Entrant], len: Value) -> Vec<Value> {
    let places: Vec<_> = entrants.iter().map(|entrant| b.variable(entrant.row_start)).collect();
    let (ty, zero, one) = (b.ty(entrants[0].key), b.constant(0u32), b.constant(1u32));
    let rows: Vec<Value> = entrants.iter().map(|entrant| b.cell(keys, ty, entrant.row_start)).collect();
    b.count(zero, len, one, |b, column| {
        for ((entrant, &row), &place) in entrants.iter().zip(&rows).zip(&places) {
            let rival = b.load_cell(row, ty, column);
            let (is_ahead, before) =
                (precedes(b, [rival, column], [entrant.key, entrant.column]), b.read(place));
            let after = b.add(before, one);
            let next = b.select(is_ahead, after, before);
            b.write(place, next);
        }
    });
    places.into_iter().map(|place| b.read(place)).collect()
}

/// Compares by key, and then by column.
fn precedes(b: &mut Builder, one: [Value; 2], other: [Value; 2]) -> Value {
    let [is_less, is_tied, is_earlier] =
        [(Compare::Lt, 0), (Compare::Le, 0), (Compare::Lt, 1)].map(|(op, n)| b.compare(op, one[n], other[n]));
    let wins_tie = b.and(is_tied, is_earlier);
    b.or(is_less, wins_tie)
}
