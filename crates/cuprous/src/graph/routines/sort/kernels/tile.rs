//! A tile of elements, and how its block sorts it by one digit, keeping the order of ties.
//!
//! Each warp holds a run of the tile, 32 neighbours at a time. It counts its digits, and a scan of all the counts
//! tells it where its elements of each bin go. Then it deals them out to shared memory in order.

use cuprous_compiler::build::{Builder, Layout};
use cuprous_compiler::ir::{Access, Address, AtomicOp, Binary, Compare, Scope, Type, Unary, Value};

use super::arithmetic::{Shorthands, WARP};
use super::route::Item;
use super::{BINS, DIGIT_BITS, Memory, Route};
use crate::graph::codegen::{Params, split_index};

const COUNTER: &Layout = Layout::of(Type::U32);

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

pub(super) struct Tile {
    route: Route,
    tiling: Tiling,
    lane: Value,
    /// Where the thread's first item is in the tile.
    first_slot: Value,
    /// In shared memory: a counter for each warp and bin, those of this warp, and the sorted tile.
    counters: Value,
    own_counters: Value,
    codes: Value,
    indices: Option<(Value, Type)>,
}

/// For each warp, its counts of the bins that this thread looks after.
pub(super) struct Counts(Vec<Vec<Value>>);

impl Counts {
    /// How many of the tile's elements are in this thread's bins.
    pub(super) fn total(&self, b: &mut Builder) -> Value {
        let zero = b.constant(0u32);
        self.0.iter().flatten().fold(zero, |sum, &count| b.add(sum, count))
    }
}

impl Tile {
    pub(super) fn new(b: &mut Builder, route: Route, tiling: Tiling) -> Self {
        let thread = b.thread();
        let (warp, lane) = split_index(b, thread, WARP);
        let (run, counters) = (
            b.with(Binary::Mul, warp, WARP * tiling.items),
            b.shared_array(Type::U32, tiling.threads / WARP * BINS),
        );
        Self {
            route,
            tiling,
            lane,
            first_slot: b.add(run, lane),
            counters,
            own_counters: b.offset(counters, warp, BINS * COUNTER.bytes),
            codes: b.shared_array(route.code.ty(), tiling.len()),
            indices: route.index.map(|ty| (b.shared_array(ty, tiling.len()), ty)),
        }
    }

    /// Where each of the thread's items is in the tile, and whether that is among the first `len`.
    pub(super) fn slots(&self, b: &mut Builder, len: Value) -> Vec<(Value, Value)> {
        let left = b.sub(len, self.first_slot);
        let left = b.convert(Type::I32, left);
        let slot = |n| {
            let ahead = b.constant((n * WARP) as i32);
            (b.with(Binary::Add, self.first_slot, n * WARP), b.compare(Compare::Lt, ahead, left))
        };
        (0..self.tiling.items).map(slot).collect()
    }

    /// The address of each of the thread's items in a tile that starts at `array`.
    fn cells(&self, b: &mut Builder, array: Value, ty: Type) -> impl Iterator<Item = Address> + use<> {
        let first = Address::from(b.cell(array, ty, self.first_slot));
        (0..self.tiling.items as u32).map(move |n| first.plus(n * WARP as u32 * ty.bytes()))
    }

    /// Reads `len` elements from `start` in the row at `row_start`, and fills the tile up with the code `padding`.
    pub(super) fn load(
        &self,
        b: &mut Builder,
        params: &mut Params,
        [row_start, start, len]: [Value; 3],
        padding: Value,
    ) -> Vec<Item> {
        let Route { code, index, is_first, .. } = self.route;
        let (position, slots) = (b.add(row_start, start), self.slots(b, len));
        let mut load = |b: &mut Builder, memory: Memory, otherwise: Value| -> Vec<Value> {
            let ty = b.ty(otherwise);
            let array = memory.at(b, params, ty, position);
            let cells = self.cells(b, array, ty).zip(&slots);
            cells.map(|(cell, &(_, is_real))| load_or(b, cell, is_real, otherwise)).collect()
        };
        let padding = if is_first { code.decode(b, padding) } else { padding };
        let keys = load(b, Memory::Keys, padding);
        let indices = index.map(|ty| {
            let (start, zero) = (b.convert(ty, start), b.whole(ty, 0));
            let position = |b: &mut Builder, slot| {
                let slot = b.convert(ty, slot);
                b.add(start, slot)
            };
            if is_first {
                slots.iter().map(|&(slot, _)| position(b, slot)).collect()
            } else {
                load(b, Memory::Indices, zero)
            }
        });
        items(keys.into_iter().map(|key| if is_first { code.encode(b, key) } else { key }), indices)
    }

    /// Zeroes this warp's counters.
    pub(super) fn clear(&self, b: &mut Builder) {
        let (first, zero) = (b.offset(self.own_counters, self.lane, 4 * COUNTER.bytes), b.constant(0u32));
        for start in (0..BINS).step_by(4 * WARP) {
            let address = Address::from(first).plus((start * COUNTER.bytes) as u32);
            b.store_elements(COUNTER, 4, address, 16, &[zero; 4]);
        }
        b.barrier_of(Scope::Warp);
    }

    /// Follows [`Self::clear`].
    pub(super) fn count(&self, b: &mut Builder, digits: &[Value]) -> Counts {
        let one = b.constant(1u32);
        for &digit in digits {
            let counter = b.cell(self.own_counters, Type::U32, digit);
            b.atomic(AtomicOp::Add, counter.into(), &[one]);
        }
        b.barrier();
        let (bins, counters) = (BINS / self.tiling.threads, self.counters_of_bins(b));
        let load = |address| b.load_elements(COUNTER, bins, address, bins * COUNTER.bytes, Access::Plain);
        Counts(counters.into_iter().map(load).collect())
    }

    /// For each warp, where its counters of this thread's bins start.
    fn counters_of_bins(&self, b: &mut Builder) -> Vec<Address> {
        let thread = b.thread();
        let first =
            Address::from(b.offset(self.counters, thread, BINS / self.tiling.threads * COUNTER.bytes));
        (0..self.tiling.threads / WARP).map(|warp| first.plus((warp * BINS * COUNTER.bytes) as u32)).collect()
    }

    /// Writes the items to shared memory in order, and gives the slot where this thread's first bin starts.
    /// A barrier must follow.
    pub(super) fn sort(&self, b: &mut Builder, items: &[Item], digits: &[Value], counts: Counts) -> Value {
        let total = counts.total(b);
        let start = b.sum_before(total);
        self.aim_counters(b, counts, start);
        let two = b.constant(2u32);
        let next_lane = b.binary(Binary::Shl, two, self.lane);
        let lanes_so_far = b.with(Binary::Sub, next_lane, 1);
        for (item, &digit) in items.iter().zip(digits) {
            let slot = self.claim_slot(b, digit, lanes_so_far);
            b.store_cell(self.codes, slot, item.code);
            if let Some(((array, _), index)) = self.indices.zip(item.index) {
                b.store_cell(array, slot, index);
            }
        }
        start
    }

    /// Sets each counter to the slot before the first that its warp has for its bin.
    fn aim_counters(&self, b: &mut Builder, Counts(mut counters): Counts, start: Value) {
        let (mut last, bins) = (b.with(Binary::Sub, start, 1), BINS / self.tiling.threads);
        for bin in 0..bins {
            for own in &mut counters {
                (own[bin], last) = (last, b.add(last, own[bin]));
            }
        }
        for (address, own) in self.counters_of_bins(b).into_iter().zip(counters) {
            b.store_elements(COUNTER, bins, address, bins * COUNTER.bytes, &own);
        }
        b.barrier();
    }

    /// The lanes with one digit take its next slots in order, and the last of them moves the counter on.
    fn claim_slot(&self, b: &mut Builder, digit: Value, lanes_so_far: Value) -> Value {
        let counter = b.cell(self.own_counters, Type::U32, digit);
        let taken = b.load(Type::U32, counter.into(), Access::Plain);
        let peers = peers(b, digit);
        let peers_so_far = b.and(peers, lanes_so_far);
        let rank = b.unary(Unary::CountOnes, peers_so_far);
        let (slot, is_last) = (b.add(taken, rank), b.compare(Compare::Le, peers, lanes_so_far));
        b.barrier_of(Scope::Warp);
        b.when(is_last, |b| b.store(counter.into(), slot, Access::Plain));
        b.barrier_of(Scope::Warp);
        slot
    }

    /// The thread's items of the sorted tile.
    pub(super) fn sorted(&self, b: &mut Builder) -> Vec<Item> {
        let mut load = |(array, ty)| -> Vec<Value> {
            self.cells(b, array, ty).map(|cell| b.load(ty, cell, Access::Plain)).collect()
        };
        items(load((self.codes, self.route.code.ty())), self.indices.map(load))
    }
}

pub(super) fn items(codes: impl IntoIterator<Item = Value>, indices: Option<Vec<Value>>) -> Vec<Item> {
    let item = |(n, code)| Item { code, index: indices.as_ref().map(|indices: &Vec<Value>| indices[n]) };
    codes.into_iter().enumerate().map(item).collect()
}

fn load_or(b: &mut Builder, address: Address, is_real: Value, otherwise: Value) -> Value {
    let result = b.variable(otherwise);
    b.when(is_real, |b| {
        let loaded = b.load(b.ty(otherwise), address, Access::ReadOnly);
        b.write(result, loaded);
    });
    b.read(result)
}

/// The lanes of this warp that have the same digit. Unlike `match.any`, ballots take no longer when digits differ.
fn peers(b: &mut Builder, digit: Value) -> Value {
    let everyone = b.constant(u32::MAX);
    (0..DIGIT_BITS).fold(everyone, |peers, bit| {
        let bit = b.with(Binary::And, digit, 1 << bit);
        let is_set = b.is(Compare::Ne, bit, 0);
        let set = b.ballot(is_set);
        let clear = b.not(set);
        let alike = b.select(is_set, set, clear);
        b.and(peers, alike)
    })
}
