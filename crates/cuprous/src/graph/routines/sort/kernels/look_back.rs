//! How a tile learns where each bin's elements go from the tiles before it, without waiting for them in turn.
//!
//! A tile has a *status* for each bin. It first says how many elements the tile has there, and later where in the row
//! those end. A tile adds up counts, going back from its own, until it meets an end.
//!
//! - A status is one word, with its meaning in the top two bits. Volatile accesses are relaxed atomics in PTX's memory
//!   model, and nothing else is handed over, so no fence is needed.
//! - A block draws its tile's number from a counter once it runs, and publishes a status before it waits. So it
//!   only waits for blocks that are running and will not wait first, whatever order the GPU starts them in.
//! - Every status finishes a sweep as an end. The next sweep inverts the top bit, and so sees all as empty.

use cuprous_compiler::ir::{Access, Scope, Type};

use super::{BINS, Memory};
use crate::graph::routines::emitter::{Emitter, Int, Table};

/// The statuses of this thread's bin. Their memory starts as zeros: a word for each digit's counter, and enough more
/// to make `window` tiles' worth, so that looking back stays inside it; and then the tiles'.
pub(super) struct Statuses<'e, 'b> {
    e: &'e Emitter<'b>,
    ty: Type,
    /// How many it reads at once.
    window: usize,
    /// The top bit, in every other sweep.
    epoch: Int<'e, 'b>,
    /// From the status that is a window before the tile's own.
    recent: Table<'e, 'b>,
}

/// Gives the block the next tile of the sweep for the `nth` digit.
pub(super) fn draw_tile<'e, 'b>(e: &'e Emitter<'b>, ty: Type, nth: Int<'e, 'b>) -> Int<'e, 'b> {
    let ticket = e.ticket(Memory::Statuses.table(e, ty, Access::Volatile).address(nth));
    e.make(|b| b.uniform(Scope::Block, ticket.value))
}

impl<'e, 'b> Statuses<'e, 'b> {
    /// For that `tile` in the sweep for the `nth` digit.
    pub(super) fn new(
        e: &'e Emitter<'b>,
        ty: Type,
        window: usize,
        nth: Int<'e, 'b>,
        tile: Int<'e, 'b>,
    ) -> Self {
        let recent =
            Memory::Statuses.table(e, ty, Access::Volatile).skip(tile.to(Type::U64) * BINS + e.thread());
        Self { e, ty, window, epoch: nth.to(ty) << (ty.bits() as usize - 1), recent }
    }

    fn count_flag(&self) -> usize {
        1 << (self.ty.bits() - 2)
    }

    fn end_flag(&self) -> usize {
        2 * self.count_flag()
    }

    pub(super) fn publish_count(&self, count: Int<'e, 'b>) {
        self.publish(count | self.count_flag());
    }

    pub(super) fn publish_end(&self, end: Int<'e, 'b>) {
        self.publish(end | self.end_flag());
    }

    fn publish(&self, status: Int<'e, 'b>) {
        let (own, stored) =
            (self.recent.address(self.e.whole(Type::U32, self.window * BINS)), status ^ self.epoch);
        self.e.with(|b, _| b.store(own, stored.value, Access::Volatile));
    }

    /// Where the tile's elements end, once it has published anything. A row's first tile publishes an end and no
    /// count, so nothing is added from another row.
    pub(super) fn look_back(&self) -> Int<'e, 'b> {
        let e = self.e;
        let [moved, sum, is_open] = [e.whole(Type::I64, 0), e.whole(self.ty, 0), e.truth(true)]
            .map(|initial| e.cells(&[initial.value]));
        let round = || {
            let recent = self.recent.skip(moved.int() * BINS);
            let stored: Vec<Int> =
                (1..=self.window).rev().map(|n| recent.int(e.whole(Type::U32, n * BINS))).collect();
            let (mut goes_on, mut passed) = (e.truth(true), e.whole(Type::U32, 0));
            for status in stored.into_iter().map(|stored| stored ^ self.epoch) {
                let is_taken = goes_on & e.whole(self.ty, self.count_flag()).le(status);
                // The flags add up too, above the bits that are kept.
                sum.set(&[is_taken.select(sum.int() + status, sum.int()).value]);
                goes_on = is_taken & status.lt(self.end_flag());
                passed = is_taken.select(passed + 1, passed);
                is_open.set(&[is_taken.select(goes_on, is_open.int()).value]);
            }
            moved.set(&[(moved.int() - passed).value]);
        };
        e.repeat_while(|| is_open.int().value, round);
        sum.int() & (self.count_flag() - 1)
    }
}

#[cfg(test)]
mod tests {
    use cuprous_compiler::build::Builder;

    use super::*;
    use crate::device::{Mode, Touch};
    use crate::graph::codegen::{Cache, Job, Params, Sizes, Specification, launch};
    use crate::graph::program::Program;
    use crate::{Array, Device, Result, Stored};

    const WINDOW: usize = 8;
    const EARLIER_TILES: usize = 20;

    /// A tile of the sweep for that digit, which has no elements.
    #[derive(Clone, PartialEq, Eq, Hash)]
    struct EmptyTile(usize);

    impl Specification for EmptyTile {
        fn name(&self) -> String {
            "look_back".into()
        }

        fn generate(&self, b: &mut Builder, params: &mut Params) -> Option<()> {
            let e = &Emitter::new(b, params);
            let [nth, tile] = [self.0, EARLIER_TILES].map(|n| e.whole(Type::U32, n));
            let statuses = Statuses::new(e, Type::U32, WINDOW, nth, tile);
            statuses.publish_count(e.whole(Type::U32, 0));
            statuses.publish_end(statuses.look_back());
            Some(())
        }
    }

    /// On the CPU, earlier tiles have nearly always ended, so a real sort seldom adds any counts.
    #[test]
    fn counts_add_up_to_the_nearest_end() -> Result<()> {
        static CACHE: Cache<EmptyTile> = Cache::new();
        let (device, program, count, end) = (&Device::checked(), &Program::default(), 1 << 30, 1 << 31);
        for (nth, epoch) in [(0, 0), (1, end)] {
            let (mut words, mut expected) = (vec![epoch; (WINDOW + EARLIER_TILES + 1) * BINS], Vec::new());
            for bin in 0..BINS {
                let (ended, number) = (bin % EARLIER_TILES, |tile: usize| (bin + 1000 * tile) as u32);
                for tile in ended..EARLIER_TILES {
                    words[(WINDOW + tile) * BINS + bin] ^=
                        number(tile) | if tile == ended { end } else { count };
                }
                expected.push(((ended..EARLIER_TILES).map(number).sum::<u32>() | end) ^ epoch);
            }
            let statuses = Array::from_slice(device, words.len(), &words)?;
            let scratch = &[Touch::whole(statuses.storage().buffer, Mode::Write); Memory::COUNT];
            let job = Job::new(device, &[], program, Vec::new());
            launch(&CACHE, &EmptyTile(nth), &job, &Sizes { blocks: [1, 1], scratch, ..Sizes::default() })?;
            assert_eq!(statuses.to_vec()?[words.len() - BINS..], expected);
        }
        Ok(())
    }
}
