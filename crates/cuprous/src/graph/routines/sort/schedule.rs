//! Chooses the kernels for a sort of contiguous rows, and launches them.

use std::sync::Arc;

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::{Type, WARP_SIZE};

use super::Direction;
use super::kernels::{BINS, BlockSort, Code, Histogram, Memory, Number, Route, ShortSort, Sweep, Tiling};
use crate::array::Geometry;
use crate::device::{Buffer, Mode};
use crate::graph::codegen::{Cache, Job, Operand, Sizes, Specification, launch};
use crate::graph::program::Program;
use crate::{Device, Result};

// These come from counting instructions and shared accesses. None has been tuned on a GPU.

/// A row is short up to this many elements for each digit, since a radix sort takes longer with every digit.
const SHORT_LEN_PER_DIGIT: usize = 24;
const SHORT_TILING: Tiling = Tiling { threads: 256, items: 8 };

/// The most items that a thread holds, and their most bytes. With its counters, a tile must fit in 48 KiB.
const MAX_ITEMS: usize = 32;
const MAX_ITEM_BYTES: usize = 144;
/// Smaller tiles have a multiple of this many, so that few kernels serve all lengths.
const ITEM_STEP: usize = 4;
/// A row that fits a block gets enough threads that each has at most this many items, if it can.
const BLOCK_ITEMS: usize = 16;

/// How many blocks of a sweep share a multiprocessor, which limits its registers.
const SWEEP_BLOCKS: u32 = 3;
/// How many earlier tiles a thread looks at together. About a dozen start in the time of one load.
const LOOK_BACK_WINDOW: usize = 8;

/// The loads that a thread of the histogram has in flight, and the most elements that its block takes.
const HISTOGRAM_ITEMS: usize = 16;
const MAX_HISTOGRAM_SHARE: usize = 1 << 15;

/// Longer rows are counted in 64 bits. A status has 30 bits for its count, which includes a tile's padding.
const MAX_NARROW_LEN: usize = (1 << 30) - BINS * MAX_ITEMS;

/// A sort of each of the last axis's rows of `keys`, which are contiguous and not empty.
pub(super) struct Rows<'a> {
    pub(super) device: &'a Device,
    pub(super) keys: &'a Buffer,
    pub(super) geometry: &'a Geometry,
    pub(super) scalar: Type,
    pub(super) direction: Direction,
    pub(super) sorted: Option<&'a Arc<Buffer>>,
    pub(super) indices: Option<&'a Arc<Buffer>>,
}

/// What one launch uses, apart from the keys if it is the first.
#[derive(Default)]
struct Pass<'a> {
    memory: [Option<(&'a Buffer, Mode)>; Memory::COUNT],
    /// The elements that each block takes.
    share: usize,
    blocks: usize,
    digit: usize,
}

impl<'a> Pass<'a> {
    fn with(mut self, memory: Memory, buffer: Option<&'a Arc<Buffer>>, mode: Mode) -> Self {
        self.memory[memory as usize] = buffer.map(|buffer| (&**buffer, mode));
        self
    }
}

impl Rows<'_> {
    pub(super) fn sort(&self) -> Result<()> {
        let (len, route) = (self.len(), self.route(Type::U32));
        if len <= SHORT_LEN_PER_DIGIT * route.code.digits() {
            self.sort_short(route)
        } else if len <= BINS * most_items(route) {
            self.sort_in_blocks(route)
        } else {
            self.sort_long(if len <= MAX_NARROW_LEN { Type::U32 } else { Type::U64 })
        }
    }

    fn len(&self) -> usize {
        self.geometry.shape.last().copied().unwrap_or(1)
    }

    fn total(&self) -> usize {
        self.geometry.len()
    }

    fn count(&self) -> usize {
        self.total() / self.len()
    }

    /// That of a kernel which does the whole sort.
    fn route(&self, index: Type) -> Route {
        let (index, writes_keys) = (self.indices.map(|_| index), self.sorted.is_some());
        Route { code: Code(self.scalar), index, is_first: true, is_last: true, writes_keys }
    }

    fn only_pass(&self, share: usize) -> Pass<'_> {
        Pass {
            share,
            blocks: self.total().div_ceil(share),
            digit: Code(self.scalar).digits(),
            ..Pass::default()
        }
        .with(Memory::SortedKeys, self.sorted, Mode::Overwrite)
        .with(Memory::SortedIndices, self.indices, Mode::Overwrite)
    }

    fn sort_short(&self, route: Route) -> Result<()> {
        static CACHE: Cache<ShortSort> = Cache::new();
        let share = SHORT_TILING.len() / self.len() * self.len();
        self.launch(&CACHE, &ShortSort { route, tiling: SHORT_TILING }, self.only_pass(share))
    }

    fn sort_in_blocks(&self, route: Route) -> Result<()> {
        static CACHE: Cache<BlockSort> = Cache::new();
        let threads = self.len().div_ceil(BLOCK_ITEMS).next_power_of_two().clamp(WARP_SIZE as usize, BINS);
        let mut items = self.len().div_ceil(threads).next_multiple_of(ITEM_STEP);
        if threads == BINS {
            items = items.min(most_items(route));
        }
        self.launch(
            &CACHE,
            &BlockSort { route, tiling: Tiling { threads, items } },
            self.only_pass(self.len()),
        )
    }

    /// `count` is the type of counts, positions and indices within a row.
    fn sort_long(&self, count: Type) -> Result<()> {
        static CACHE: Cache<Sweep> = Cache::new();
        let (whole, histograms) = (self.route(count), self.histograms(count)?);
        let (digits, tiles) = (whole.code.digits(), self.len().div_ceil(BINS * most_items(whole)));
        let items = self.len().div_ceil(tiles * BINS).next_multiple_of(ITEM_STEP).min(most_items(whole));
        let blocks = self.count() * self.len().div_ceil(BINS * items);
        let statuses = self.zeros(count, (LOOK_BACK_WINDOW + blocks) * BINS)?;
        let keys = self.relay(Some(whole.code.ty()), self.sorted)?;
        let indices = self.relay(whole.index, self.indices)?;
        (0..digits).try_for_each(|digit| {
            let (is_first, is_last, side) = (digit == 0, digit == digits - 1, (digits - 1 - digit) % 2);
            let route = Route { is_first, is_last, writes_keys: whole.writes_keys || !is_last, ..whole };
            let pass = Pass { share: BINS * items, blocks, digit, ..Pass::default() }
                .with(Memory::Keys, keys[1 - side].as_ref().filter(|_| !is_first), Mode::Read)
                .with(Memory::Indices, indices[1 - side].as_ref().filter(|_| !is_first), Mode::Read)
                .with(Memory::SortedKeys, keys[side].as_ref(), Mode::Overwrite)
                .with(Memory::SortedIndices, indices[side].as_ref(), Mode::Overwrite)
                .with(Memory::Histograms, Some(&histograms), Mode::Read)
                .with(Memory::Statuses, Some(&statuses), Mode::Write);
            self.launch(
                &CACHE,
                &Sweep { route, items, count, window: LOOK_BACK_WINDOW, min_blocks: SWEEP_BLOCKS },
                pass,
            )
        })
    }

    fn histograms(&self, count: Type) -> Result<Arc<Buffer>> {
        static CACHE: Cache<Histogram> = Cache::new();
        let code = Code(self.scalar);
        let histograms = self.zeros(count, self.count() * code.digits() * BINS)?;
        let even_share = self.total().div_ceil(self.device.resident_blocks());
        let share = even_share.next_multiple_of(BINS * HISTOGRAM_ITEMS).min(MAX_HISTOGRAM_SHARE);
        let blocks = self.count() * self.len().div_ceil(share);
        let pass = Pass { share, blocks, ..Pass::default() }.with(
            Memory::Histograms,
            Some(&histograms),
            Mode::Write,
        );
        self.launch(&CACHE, &Histogram { code, count, items: HISTOGRAM_ITEMS }, pass)?;
        Ok(histograms)
    }

    fn zeros(&self, ty: Type, len: usize) -> Result<Arc<Buffer>> {
        Buffer::zeroed(self.device, Layout::of(ty), len).map(Arc::new)
    }

    /// The buffers that sweeps write in turn, if there is anything of type `ty`. The last writes the first.
    fn relay(&self, ty: Option<Type>, result: Option<&Arc<Buffer>>) -> Result<[Option<Arc<Buffer>>; 2]> {
        let spare = |side: usize| {
            let ty = ty.filter(|_| Code(self.scalar).digits() > 2 - side);
            ty.map(|ty| Buffer::new(self.device, Layout::of(ty), self.total()).map(Arc::new)).transpose()
        };
        Ok([if result.is_some() { result.cloned() } else { spare(0)? }, spare(1)?])
    }

    /// The keys stand in for all memory that the pass does not name.
    fn launch<S: Specification>(&self, cache: &Cache<S>, specification: &S, pass: Pass) -> Result<()> {
        let Self { device, keys, geometry, .. } = *self;
        let (element, whole) = (Layout::of(self.scalar), Geometry::contiguous(&geometry.shape));
        let operand = |used: Option<_>| match used {
            Some((buffer, mode)) => Operand::new(buffer, element, &whole, mode),
            None => Operand::new(keys, element, geometry, Mode::Read),
        };
        let (program, operands) = (&Program::default(), pass.memory.map(operand).into());
        let job = Job::new(device, &whole.shape, program, operands);

        let mut extras = [0; Number::COUNT];
        extras[Number::Total as usize] = self.total();
        extras[Number::Len as usize] = self.len();
        extras[Number::Flip as usize] = if self.direction == Direction::Descending { usize::MAX } else { 0 };
        extras[Number::Share as usize] = pass.share;
        extras[Number::Parts as usize] = self.len().div_ceil(pass.share);
        extras[Number::Digit as usize] = pass.digit;
        launch(
            cache,
            specification,
            &job,
            &Sizes { blocks: [pass.blocks, 1], extras: &extras, ..Sizes::default() },
        )
    }
}

fn most_items(route: Route) -> usize {
    let bytes = route.code.ty().bytes() + route.index.map_or(0, Type::bytes);
    (MAX_ITEM_BYTES / bytes as usize).min(MAX_ITEMS)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Array;
    use crate::array::Storage;

    /// Rows that need 64-bit counts are too long for a quick test, so this gives them to shorter ones.
    #[test]
    fn wide_counts_sort_alike() -> Result<()> {
        let (device, len) = (&Device::checked(), 9000);
        let values: Vec<i16> = (0..2 * len).map(|n| (n * 7919 % 1009) as i16 - 500).collect();
        let arrays = (Array::from_slice(device, [2, len], &values)?, Array::<i64>::zeros(device, [2, len])?);
        let (Storage { buffer: keys, geometry }, indices) =
            (arrays.0.storage(), Some(arrays.1.storage().buffer));
        Rows {
            device,
            keys,
            geometry,
            scalar: Type::I16,
            direction: Direction::Ascending,
            sorted: None,
            indices,
        }
        .sort_long(Type::U64)?;
        for (row, found) in values.chunks(len).zip(arrays.1.to_vec()?.chunks(len)) {
            let mut expected: Vec<i64> = (0..len as i64).collect();
            expected.sort_by_key(|&n| row[n as usize]);
            assert_eq!(found, expected);
        }
        Ok(())
    }
}
