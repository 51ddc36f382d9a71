//! The kernel that sorts long rows by one digit, reading and writing each element once.
//!
//! A block sorts its tile in shared memory, so that the elements of a bin are written side by side.

use cuprous_compiler::build::{Builder, Layout};
use cuprous_compiler::ir::{Coordinate, Type};

use super::code::{DIGIT_BITS, digit};
use super::histogram::totals;
use super::look_back::{Statuses, draw_tile};
use super::tile::Tile;
use super::warp::sum_before;
use super::{BINS, Number, Part, Route, Tiling};
use crate::graph::codegen::{Params, Specification};
use crate::graph::routines::emitter::Emitter;
use crate::graph::routines::sort::Tuning;

/// A block has a thread for each bin.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Sweep {
    pub(crate) route: Route,
    /// For each thread.
    pub(crate) items: usize,
    /// The type of counts and positions in a row. Its top two bits are spare.
    pub(crate) count: Type,
    pub(crate) tuning: Tuning,
}

impl Specification for Sweep {
    fn name(&self) -> String {
        "sort_sweep".into()
    }

    fn threads(&self) -> usize {
        BINS
    }

    fn generate(&self, b: &mut Builder, params: &mut Params) -> Option<()> {
        b.set_min_blocks(self.tuning.sweep_blocks);
        let (e, Route { code, is_first, .. }) = (&Emitter::new(b, params), self.route);
        let nth = if is_first { e.whole(Type::U32, 0) } else { Number::Digit.get(e, Type::U32) };
        let (shift, flip) = (nth * DIGIT_BITS, Number::Flip.get(e, Type::I32));
        let digit = |own| digit(if is_first { code.key(own) } else { code.upper_key(own) }, shift, flip);

        let tile = Tile::new(e, self.route, Tiling { threads: BINS, items: self.items }, self.tuning);
        // Tiles' numbers are close to the blocks' own, so the data can be on their way while one is drawn.
        tile.prefetch(Part::nth(e, e.coordinate(Coordinate::Block)));
        tile.clear();
        let number = draw_tile(e, self.count, nth);
        let part = Part::nth(e, number);
        // This code is in the last bin that is in use, so it ends up after all the tile's elements.
        let items = tile.load(part, ((e.whole(code.ty(), BINS - 1) ^ flip) & (BINS - 1)) << shift);
        let counts = tile.count(&items, digit);

        let statuses = Statuses::new(e, self.count, self.tuning.look_back_window, nth, number);
        let count = counts.total.to(self.count);
        let from_histogram = || {
            let total = totals(e, code, self.count, part, nth).int(e.thread());
            statuses.publish_end(sum_before(e, total, self.count) + count);
        };
        e.either(part.number.eq(0), from_histogram, || statuses.publish_count(count));
        let end_slot = tile.sort(&items, counts);
        let end = statuses.look_back();
        statuses.publish_end(end);

        let moves = e.shared(Layout::of(self.count), BINS);
        moves.set(e.thread(), &[(end - end_slot).value]);
        e.barrier();
        tile.store(part, |slot, own| moves.int(digit(own)) + slot);
        Some(())
    }
}
