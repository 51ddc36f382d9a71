//! The kernel that sorts long rows by one digit, reading and writing each element once.
//!
//! A block sorts its tile in shared memory, so that the elements of a bin are written side by side.

use cuprous_compiler::build::Builder;
use cuprous_compiler::ir::{Access, Binary, Compare, Type, Value};

use super::arithmetic::Shorthands;
use super::code::{digit, directed};
use super::histogram::bin_total;
use super::look_back::{Statuses, draw_tile};
use super::route::Item;
use super::tile::Tile;
use super::{BINS, DIGIT_BITS, Number, Part, Route, Tiling};
use crate::graph::codegen::{Params, Specification};

/// A block has a thread for each bin.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Sweep {
    pub(crate) route: Route,
    /// For each thread.
    pub(crate) items: usize,
    /// The type of counts and positions in a row. Its top two bits are spare.
    pub(crate) count: Type,
    /// How many earlier tiles a thread looks at together.
    pub(crate) window: usize,
    /// How many blocks the registers of a multiprocessor must hold.
    pub(crate) min_blocks: u32,
}

impl Specification for Sweep {
    fn name(&self) -> String {
        "sort_sweep".into()
    }

    fn threads(&self) -> usize {
        BINS
    }

    fn generate(&self, b: &mut Builder, params: &mut Params) -> Option<()> {
        b.set_min_blocks(self.min_blocks);
        let tile = Tile::new(b, self.route, Tiling { threads: BINS, items: self.items });
        let nth =
            if self.route.is_first { b.constant(0u32) } else { Number::Digit.get(b, params, Type::U32) };
        let (shift, flip) = (b.with(Binary::Mul, nth, DIGIT_BITS), Number::Flip.get(b, params, Type::I32));
        tile.clear(b);
        let number = draw_tile(b, params, self.count, nth);
        let part = Part::nth(b, params, number);
        let statuses = Statuses::new(b, params, self.count, self.window, [nth, number]);

        let padding = self.padding(b, shift, flip);
        let items = tile.load(b, params, [part.row_start, part.start, part.len], padding);
        let digits = self.digits(b, &items, shift, flip);
        let counts = tile.count(b, &digits);
        let (count, has_earlier) = (counts.total(b), b.is(Compare::Ne, part.number, 0));
        let count = b.convert(self.count, count);
        b.when(has_earlier, |b| statuses.publish_count(b, count));
        let first_slot = tile.sort(b, &items, &digits, counts);

        let total = bin_total(b, params, self.route.code, self.count, [part.row, nth]);
        let start = self.bin_start(b, &statuses, has_earlier, total);
        let end = b.add(start, count);
        statuses.publish_end(b, end);
        let (moves, thread, first_slot) =
            (b.shared_array(self.count, BINS), b.thread(), b.convert(self.count, first_slot));
        let distance = b.sub(start, first_slot);
        b.store_cell(moves, thread, distance);
        b.barrier();

        let (sink, items) = (self.route.sink(b, params, part.row_start), tile.sorted(b));
        let digits = self.digits(b, &items, shift, flip);
        let distances: Vec<Value> =
            digits.iter().map(|&digit| b.load_cell(moves, self.count, digit)).collect();
        for ((item, distance), (slot, is_real)) in
            items.into_iter().zip(distances).zip(tile.slots(b, part.len))
        {
            let slot = b.convert(self.count, slot);
            let position = b.add(slot, distance);
            sink.store(b, position, item, is_real);
        }
        Some(())
    }
}

impl Sweep {
    /// A code in the last bin that is in use, so that it ends up after all the tile's elements.
    fn padding(&self, b: &mut Builder, shift: Value, flip: Value) -> Value {
        let greatest = b.whole(self.route.code.ty(), -1);
        let last = directed(b, greatest, flip);
        let last = b.with(Binary::And, last, BINS - 1);
        b.binary(Binary::Shl, last, shift)
    }

    fn digits(&self, b: &mut Builder, items: &[Item], shift: Value, flip: Value) -> Vec<Value> {
        let Route { code, is_first, .. } = self.route;
        let digit_of = |item: &Item| {
            let key = if is_first { code.key(b, item.code) } else { code.upper_key(b, item.code) };
            digit(b, key, shift, flip)
        };
        items.iter().map(digit_of).collect()
    }

    /// Where in the row the tile's elements of this thread's bin go. The first tile finds that in the histogram.
    fn bin_start(&self, b: &mut Builder, statuses: &Statuses, has_earlier: Value, total: Value) -> Value {
        let found = b.begin_block();
        b.when(has_earlier, |b| {
            let start = statuses.look_back(b);
            b.jump(found, &[start]);
        });
        let total = b.load(self.count, total.into(), Access::ReadOnly);
        let start = b.sum_before(total);
        b.jump(found, &[start]);
        b.end()[0]
    }
}
