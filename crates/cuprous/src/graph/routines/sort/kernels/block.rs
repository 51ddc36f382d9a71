//! The kernel in which each block sorts a row, one digit after another.

use cuprous_compiler::build::Builder;
use cuprous_compiler::ir::{Coordinate, Type, Value};

use super::code::{DIGIT_BITS, digit};
use super::route::Item;
use super::tile::Tile;
use super::{Number, Part, Route, Tiling};
use crate::graph::codegen::{Params, Specification};
use crate::graph::routines::emitter::Emitter;
use crate::graph::routines::sort::Tuning;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct BlockSort {
    pub(crate) route: Route,
    pub(crate) tiling: Tiling,
    pub(crate) tuning: Tuning,
}

impl Specification for BlockSort {
    fn name(&self) -> String {
        "sort_in_block".into()
    }

    fn threads(&self) -> usize {
        self.tiling.threads
    }

    fn generate(&self, b: &mut Builder, params: &mut Params) -> Option<()> {
        let (e, code) = (&Emitter::new(b, params), self.route.code);
        let (tile, zero) = (Tile::new(e, self.route, self.tiling, self.tuning), e.whole(Type::U32, 0));
        let (part, flip) =
            (Part::of_row(e, e.coordinate(Coordinate::Block), zero), Number::Flip.get(e, Type::I32));
        let held = e.cells(&scalars(&tile.load(part, e.whole(code.ty(), usize::MAX) ^ flip)));

        // A constant number of digits would have the loop unrolled, which only slows the JIT.
        e.count(zero, Number::Digit.get(e, Type::U32), 1, |nth| {
            let held_now = held.get();
            let (codes, indices) = held_now.split_at(self.tiling.items);
            let item = |n| Item { code: e.of(codes[n]), index: indices.get(n).map(|&index| e.of(index)) };
            let items: Vec<Item> = (0..codes.len()).map(item).collect();
            tile.clear();
            tile.sort(&items, tile.count(&items, |own| digit(code.key(own), nth * DIGIT_BITS, flip)));
            e.barrier();
            held.set(&scalars(&tile.sorted()));
        });
        tile.store(part, |slot, _| slot);
        Some(())
    }
}

/// The codes, and then any indices.
fn scalars(items: &[Item]) -> Vec<Value> {
    let (codes, indices) = (items.iter().map(|item| item.code), items.iter().filter_map(|item| item.index));
    codes.chain(indices).map(|scalar| scalar.value).collect()
}
