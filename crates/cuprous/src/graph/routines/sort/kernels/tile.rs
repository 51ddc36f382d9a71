//! A tile of elements, and how its block sorts it by one digit, keeping the order of ties.
//!
//! Each warp holds a run of the tile, 32 neighbours at a time. It counts its digits, and a scan of all the counts
//! tells it where its elements of each bin go. Then it deals them out to shared memory in order.

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::{Scope, Type, Unary, Value};

use super::code::DIGIT_BITS;
use super::route::Item;
use super::warp::{peers, sum_before};
use super::{BINS, Memory, Part, Route, visit_all};
use crate::graph::codegen::{Leaves, WARP};
use crate::graph::routines::emitter::{Emitter, Int, Table};
use crate::graph::routines::sort::Tuning;

const DIGITS_IN_A_REGISTER: usize = 32 / DIGIT_BITS;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Tiling {
    /// A power of two, from a warp up to one for each bin.
    pub(crate) threads: usize,
    /// For each thread.
    pub(crate) items: usize,
}

impl Tiling {
    pub(crate) fn len(self) -> usize {
        self.threads * self.items
    }
}

pub(super) struct Tile<'e, 'b> {
    e: &'e Emitter<'b>,
    route: Route,
    tiling: Tiling,
    tuning: Tuning,
    /// Where the thread's first item is in the tile.
    first_slot: Int<'e, 'b>,
    /// In shared memory: a counter for each warp and bin, those of this warp, and the sorted tile.
    counters: Table<'e, 'b>,
    own_counters: Table<'e, 'b>,
    codes: Table<'e, 'b>,
    indices: Option<Table<'e, 'b>>,
}

/// What a thread knows once the tile's digits are counted.
pub(super) struct Counts<'e, 'b> {
    /// How many of the tile's elements are in the bins that this thread looks after.
    pub(super) total: Int<'e, 'b>,
    /// For each warp, its counts of those bins.
    by_warp: Vec<Vec<Leaves>>,
    /// The digits of its own items. Packed, they leave registers for another block on the multiprocessor.
    digits: Vec<Int<'e, 'b>>,
}

impl<'e, 'b> Tile<'e, 'b> {
    pub(super) fn new(e: &'e Emitter<'b>, route: Route, tiling: Tiling, tuning: Tuning) -> Self {
        let (warp, lane) = (e.thread() / WARP, e.thread() % WARP);
        let counters = e.shared(Layout::of(Type::U32), tiling.threads / WARP * BINS);
        Self {
            e,
            route,
            tiling,
            tuning,
            first_slot: warp * (WARP * tiling.items) + lane,
            counters,
            own_counters: counters.skip(warp * BINS),
            codes: e.shared(Layout::of(route.code.ty()), tiling.len()),
            indices: route.index.map(|ty| e.shared(Layout::of(ty), tiling.len())),
        }
    }

    /// How far each of the thread's items is from its first.
    fn distances(&self) -> Vec<Int<'e, 'b>> {
        (0..self.tiling.items).map(|n| self.e.whole(Type::U32, n * WARP)).collect()
    }

    /// Starts to bring what [`Self::load`] reads into the cache.
    pub(super) fn prefetch(&self, part: Part<'e, 'b>) {
        let Route { code, index, is_first, .. } = self.route;
        part.elements(self.e, Memory::Keys, code.ty()).prefetch(part.len);
        if let Some(ty) = index.filter(|_| !is_first) {
            part.elements(self.e, Memory::Indices, ty).prefetch(part.len);
        }
    }

    /// Reads the elements of `part`, and fills the tile up with the code `padding`.
    pub(super) fn load(&self, part: Part<'e, 'b>, padding: Int<'e, 'b>) -> Vec<Item<'e, 'b>> {
        let (e, Route { code, index, is_first, .. }) = (self.e, self.route);
        let padding = if is_first { code.decode(padding) } else { padding };
        let keys = self.fetch(part.elements(e, Memory::Keys, code.ty()), part.len, padding);
        let stored = index.filter(|_| !is_first);
        let stored =
            stored.map(|ty| self.fetch(part.elements(e, Memory::Indices, ty), part.len, e.whole(ty, 0)));
        let item = |(n, distance)| Item {
            code: if is_first { code.encode(keys[n]) } else { keys[n] },
            index: match &stored {
                Some(indices) => Some(indices[n]),
                None => index.map(|ty| part.start.to(ty) + self.first_slot + distance),
            },
        };
        self.distances().into_iter().enumerate().map(item).collect()
    }

    /// The thread's items of `table`, or `padding` from `len` on.
    fn fetch(&self, table: Table<'e, 'b>, len: Int<'e, 'b>, padding: Int<'e, 'b>) -> Vec<Int<'e, 'b>> {
        let (e, own, distances) = (self.e, table.skip(self.first_slot), self.distances());
        let cells: Vec<_> = distances.iter().map(|_| e.cells(&[padding.value])).collect();
        let read = |n: usize| cells[n].set(&own.get(distances[n]));
        let read_some = || {
            let left = (len - self.first_slot).to(Type::I32);
            (0..cells.len()).for_each(|n| e.when(distances[n].to(Type::I32).lt(left), || read(n)));
        };
        e.either(len.eq(self.tiling.len()), || (0..cells.len()).for_each(read), read_some);
        cells.iter().map(|cell| cell.int()).collect()
    }

    /// Zeroes this warp's counters.
    pub(super) fn clear(&self) {
        let (e, zeros) = (self.e, vec![Leaves::from(&[self.e.whole(Type::U32, 0).value][..]); 4]);
        let own = self.own_counters.skip(e.thread() % WARP * zeros.len());
        (0..BINS).step_by(zeros.len() * WARP).for_each(|start| own.store(e.whole(Type::U32, start), &zeros));
        self.wait_for_warp();
    }

    fn wait_for_warp(&self) {
        self.e.with(|b, _| b.barrier_of(Scope::Warp));
    }

    /// Counts the `digit` of each item's code. It follows [`Self::clear`].
    pub(super) fn count(
        &self,
        items: &[Item<'e, 'b>],
        digit: impl Fn(Int<'e, 'b>) -> Int<'e, 'b>,
    ) -> Counts<'e, 'b> {
        let (e, [zero, one]) = (self.e, [0, 1].map(|n| self.e.whole(Type::U32, n)));
        let tally = |packed, (n, item): (usize, &Item<'e, 'b>)| {
            let digit = digit(item.code);
            self.own_counters.fetch_add(digit, one);
            (digit << (n * DIGIT_BITS)) | packed
        };
        let digits =
            items.chunks(DIGITS_IN_A_REGISTER).map(|items| items.iter().enumerate().fold(zero, tally));
        let digits = digits.collect();
        e.barrier();
        let by_warp: Vec<_> = self.counters_of_bins().map(|own| own.load(zero, self.bins())).collect();
        let total = by_warp.iter().flatten().fold(zero, |sum, count| sum + e.of(count[0]));
        Counts { total, by_warp, digits }
    }

    /// How many a thread looks after.
    fn bins(&self) -> usize {
        BINS / self.tiling.threads
    }

    /// For each warp, its counters of this thread's bins.
    fn counters_of_bins(&self) -> impl Iterator<Item = Table<'e, 'b>> {
        let first = self.counters.skip(self.e.thread() * self.bins());
        (0..self.tiling.threads / WARP).map(move |warp| first.skip(self.e.whole(Type::U32, warp * BINS)))
    }

    /// Writes the items to shared memory in order, and gives the slot where this thread's bins end.
    /// A barrier must follow.
    pub(super) fn sort(&self, items: &[Item<'e, 'b>], counts: Counts<'e, 'b>) -> Int<'e, 'b> {
        let start = sum_before(self.e, counts.total, Type::U32);
        self.aim_counters(counts.by_warp, start);
        for (n, item) in items.iter().enumerate() {
            let packed = counts.digits[n / DIGITS_IN_A_REGISTER];
            let slot = self.claim_slot((packed >> (n % DIGITS_IN_A_REGISTER * DIGIT_BITS)) & (BINS - 1));
            self.codes.set(slot, &[item.code.value]);
            if let Some((indices, index)) = self.indices.zip(item.index) {
                indices.set(slot, &[index.value]);
            }
        }
        start + counts.total
    }

    /// Sets each counter to the slot before the first that its warp has for its bin.
    fn aim_counters(&self, mut by_warp: Vec<Vec<Leaves>>, start: Int<'e, 'b>) {
        let (e, mut last) = (self.e, start - 1);
        for bin in 0..self.bins() {
            for counters in &mut by_warp {
                let counter: &mut Value = &mut counters[bin][0];
                (*counter, last) = (last.value, last + e.of(*counter));
            }
        }
        self.counters_of_bins()
            .zip(by_warp)
            .for_each(|(own, slots)| own.store(e.whole(Type::U32, 0), &slots));
        e.barrier();
    }

    /// The lanes with one digit take its next slots in order, and the last of them moves the counter on.
    fn claim_slot(&self, digit: Int<'e, 'b>) -> Int<'e, 'b> {
        let (e, taken) = (self.e, self.own_counters.int(digit));
        let lanes_so_far = (e.whole(Type::U32, 2) << (e.thread() % WARP)) - 1;
        let peers = peers(e, digit, self.tuning.shares_matching);
        let slot = taken + (peers & lanes_so_far).unary(Unary::CountOnes);
        self.wait_for_warp();
        e.when(peers.le(lanes_so_far), || self.own_counters.set(digit, &[slot.value]));
        self.wait_for_warp();
        slot
    }

    /// The thread's items of the sorted tile.
    pub(super) fn sorted(&self) -> Vec<Item<'e, 'b>> {
        self.sorted_at(self.first_slot, &self.distances())
    }

    fn sorted_at(&self, first: Int<'e, 'b>, distances: &[Int<'e, 'b>]) -> Vec<Item<'e, 'b>> {
        let (codes, indices) = (self.codes.skip(first), self.indices.map(|indices| indices.skip(first)));
        let item =
            |&distance| Item { code: codes.int(distance), index: indices.map(|own| own.int(distance)) };
        distances.iter().map(item).collect()
    }

    /// Writes out the sorted tile, less its padding. `position` says where in the row a slot with that code goes.
    pub(super) fn store(
        &self,
        part: Part<'e, 'b>,
        position: impl Fn(Int<'e, 'b>, Int<'e, 'b>) -> Int<'e, 'b>,
    ) {
        let sink = self.route.sink(self.e, part.row_start);
        visit_all(self.e, part.len, self.tuning.store_batch.min(self.tiling.items), |first, distances| {
            let items = self.sorted_at(first, distances).into_iter().zip(distances);
            let moves: Vec<_> =
                items.map(|(item, &distance)| (position(first + distance, item.code), item)).collect();
            moves.into_iter().for_each(|(position, item)| sink.store(position, item));
        });
    }
}
