//! The kernel in which each block sorts a row, one digit after another.

use cuprous_compiler::build::Builder;
use cuprous_compiler::ir::{Axis, Binary, Compare, Coordinate, Type, Value};

use super::arithmetic::Shorthands;
use super::code::{digit, directed};
use super::route::Item;
use super::tile::{Tile, items};
use super::{DIGIT_BITS, Number, Route, Tiling};
use crate::graph::codegen::{Params, Specification};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct BlockSort {
    pub(crate) route: Route,
    pub(crate) tiling: Tiling,
}

impl Specification for BlockSort {
    fn name(&self) -> String {
        "sort_in_block".into()
    }

    fn threads(&self) -> usize {
        self.tiling.threads
    }

    fn generate(&self, b: &mut Builder, params: &mut Params) -> Option<()> {
        let (tile, code) = (Tile::new(b, self.route, self.tiling), self.route.code);
        let (len, flip) = (Number::Len.get(b, params, Type::U32), Number::Flip.get(b, params, Type::I32));
        // As a constant, it would have the loop unrolled, which only slows the JIT.
        let digit_count = Number::Digit.get(b, params, Type::U32);
        let row = b.coordinate(Coordinate::Block, Axis::X);
        let [row, wide_len] = [row, len].map(|value| b.convert(Type::U64, value));
        let (row_start, start, greatest) = (b.mul(row, wide_len), b.constant(0u64), b.whole(code.ty(), -1));
        let padding = directed(b, greatest, flip);
        let loaded = tile.load(b, params, [row_start, start, len], padding);

        let (done, lowest) = (b.begin_block(), b.constant(0u32));
        let (again, state) = b.begin_loop(&state_of(lowest, &loaded));
        let (codes, indices) = state[1..].split_at(self.tiling.items);
        let unsorted = items(codes.iter().copied(), self.route.index.map(|_| indices.into()));
        let sorted = self.by_digit(b, &tile, &unsorted, state[0], flip);
        let next = b.with(Binary::Add, state[0], 1);
        let has_more = b.compare(Compare::Lt, next, digit_count);
        b.when(has_more, |b| b.jump(again, &state_of(next, &sorted)));

        let sink = self.route.sink(b, params, row_start);
        for (item, (slot, is_real)) in sorted.into_iter().zip(tile.slots(b, len)) {
            sink.store(b, slot, item, is_real);
        }
        b.jump(done, &[]);
        b.end();
        b.end();
        Some(())
    }
}

impl BlockSort {
    fn by_digit(&self, b: &mut Builder, tile: &Tile, items: &[Item], nth: Value, flip: Value) -> Vec<Item> {
        let shift = b.with(Binary::Mul, nth, DIGIT_BITS);
        let digit_of = |item: &Item| {
            let key = self.route.code.key(b, item.code);
            digit(b, key, shift, flip)
        };
        let digits: Vec<Value> = items.iter().map(digit_of).collect();
        tile.clear(b);
        let counts = tile.count(b, &digits);
        tile.sort(b, items, &digits, counts);
        b.barrier();
        tile.sorted(b)
    }
}

/// The parameters of the loop over digits.
fn state_of(digit: Value, items: &[Item]) -> Vec<Value> {
    let (codes, indices) = (items.iter().map(|item| item.code), items.iter().filter_map(|item| item.index));
    [digit].into_iter().chain(codes).chain(indices).collect()
}
