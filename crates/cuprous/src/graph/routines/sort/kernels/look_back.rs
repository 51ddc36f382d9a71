//! How a tile learns where each bin's elements go from the tiles before it, without waiting for them in turn.
//!
//! A tile has a *status* for each bin. It first says how many elements the tile has there, and later where in the row
//! those end. A later tile adds up counts, going back, until it meets an end.
//!
//! - A status is one word, with its meaning in the top two bits. Volatile accesses are relaxed atomics in PTX's memory
//!   model, and nothing else is handed over, so no fence is needed.
//! - A block draws its tile's number from a counter once it runs, and publishes its counts before it waits. So it
//!   only waits for blocks that are running and will not wait first, whatever order the GPU starts them in.
//! - Every status finishes a sweep as an end. The next sweep inverts the top bit, and so sees all as empty.

use cuprous_compiler::build::Builder;
use cuprous_compiler::ir::{Access, Address, AtomicOp, Binary, Compare, Scope, Type, Value};

use super::arithmetic::Shorthands;
use super::{BINS, Memory};
use crate::graph::codegen::Params;

/// The statuses of this thread's bin. Their memory starts as zeros: a word for each digit's counter, and enough more
/// to make `window` tiles' worth, so that looking back stays inside it; and then the tiles'.
pub(super) struct Statuses {
    ty: Type,
    /// How many it reads at once.
    window: usize,
    /// The top bit, in every other sweep.
    epoch: Value,
    own: Value,
}

/// Gives the block the next tile of the sweep for `digit`.
pub(super) fn draw_tile(b: &mut Builder, params: &mut Params, ty: Type, digit: Value) -> Value {
    let (counter, drawn) = (Memory::Statuses.at(b, params, ty, digit), b.shared_array(ty, 1));
    let (thread, one) = (b.thread(), b.whole(ty, 1));
    let is_first = b.is(Compare::Eq, thread, 0);
    b.when(is_first, |b| {
        let tile = b.atomic(AtomicOp::Add, counter.into(), &[one]);
        b.store(drawn.into(), tile, Access::Plain);
    });
    b.barrier();
    let tile = b.load(ty, drawn.into(), Access::Plain);
    let tile = b.convert(Type::U32, tile);
    b.uniform(Scope::Block, tile)
}

impl Statuses {
    pub(super) fn new(
        b: &mut Builder,
        params: &mut Params,
        ty: Type,
        window: usize,
        [digit, tile]: [Value; 2],
    ) -> Self {
        let (thread, digit, place) = (b.thread(), b.convert(ty, digit), b.with(Binary::Add, tile, window));
        let first = Memory::Statuses.at(b, params, ty, thread);
        let own = b.offset(first, place, BINS * ty.bytes() as usize);
        Self { ty, window, epoch: b.with(Binary::Shl, digit, ty.bits() as usize - 1), own }
    }

    fn count_flag(&self) -> usize {
        1 << (self.ty.bits() - 2)
    }

    fn end_flag(&self) -> usize {
        2 * self.count_flag()
    }

    pub(super) fn publish_count(&self, b: &mut Builder, count: Value) {
        self.publish(b, count, self.count_flag());
    }

    pub(super) fn publish_end(&self, b: &mut Builder, end: Value) {
        self.publish(b, end, self.end_flag());
    }

    fn publish(&self, b: &mut Builder, number: Value, flag: usize) {
        let status = b.with(Binary::Or, number, flag);
        let stored = b.binary(Binary::Xor, status, self.epoch);
        b.store(self.own.into(), stored, Access::Volatile);
    }

    /// Where the earlier tiles' elements end. The first tile of a row publishes no count, so no other row's is added.
    pub(super) fn look_back(&self, b: &mut Builder) -> Value {
        let (done, tile_bytes) = (b.begin_block(), BINS * self.ty.bytes() as usize);
        let initial = [b.constant(0i32), b.whole(self.ty, 0)];
        let (again, state) = b.begin_loop(&initial);
        let (pointer, mut sum) = (b.offset(self.own, state[0], tile_bytes), state[1]);
        let load = |back| {
            b.load(self.ty, Address { pointer, offset: -((back * tile_bytes) as i32) }, Access::Volatile)
        };
        for (passed, stored) in (1..=self.window).map(load).collect::<Vec<_>>().into_iter().enumerate() {
            let (status, reached) =
                (b.binary(Binary::Xor, stored, self.epoch), b.with(Binary::Sub, state[0], passed));
            let is_empty = b.is(Compare::Lt, status, self.count_flag());
            b.when(is_empty, |b| b.jump(again, &[reached, sum]));
            // The flags add up too, above the bits that are kept.
            sum = b.add(sum, status);
            let is_count = b.is(Compare::Lt, status, self.end_flag());
            let is_end = b.not(is_count);
            b.when(is_end, |b| b.jump(done, &[sum]));
        }
        let reached = b.with(Binary::Sub, state[0], self.window);
        b.jump(again, &[reached, sum]);
        b.end();
        let sum = b.end()[0];
        b.with(Binary::And, sum, self.count_flag() - 1)
    }
}
