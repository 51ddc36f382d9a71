//! The memory in which one thread runs block after block: columns, locals and shared memory.

use std::ops::Index;

use super::code::{Format, Input, Register};
use super::column::Column;
use super::launch::Launch;
use super::simd::CACHE_LINE;
use super::{WARP, coordinates};

pub(super) struct Scratch {
    /// Everything below points into this.
    _storage: Vec<u8>,
    columns: Vec<Column>,
    /// Room for one column of any width.
    spare: *mut u8,
    locals: *mut u8,
    padded_lanes: usize,
    /// The columns that change with the block, each with its axis.
    block_inputs: Vec<(Column, usize)>,
}

// SAFETY: its pointers lead only into its own storage.
unsafe impl Send for Scratch {}

impl Scratch {
    pub(super) fn new(launch: &Launch) -> Self {
        let code = launch.code;
        let padded_lanes = code.warps() * WARP;
        let mut end = 0;
        let mut reserve = |bytes: usize| {
            let start = end;
            end += bytes.next_multiple_of(CACHE_LINE);
            start
        };
        let shared = reserve(code.shared_bytes + launch.dynamic_shared_bytes as usize);
        let bytes =
            |format: &Format| format.width as usize * if format.uniform { WARP } else { padded_lanes };
        let starts: Vec<_> = code.formats.iter().map(|format| reserve(bytes(format))).collect();
        let (spare, locals) = (reserve(8 * padded_lanes), reserve(code.local_bytes));

        let align = code.shared_align.max(CACHE_LINE);
        let mut storage = vec![0u8; end + align];
        let base = storage.as_mut_ptr().map_addr(|address| address.next_multiple_of(align));
        let at = |start| base.wrapping_add(start);
        let mut scratch = Self {
            _storage: storage,
            columns: starts
                .iter()
                .zip(&code.formats)
                .map(|(&start, &format)| Column::new(at(start), format))
                .collect(),
            spare: at(spare),
            locals: at(locals),
            padded_lanes,
            block_inputs: Vec::new(),
        };
        scratch.fill_inputs(launch, at(shared).expose_provenance() as u64);
        scratch
    }

    fn fill_inputs(&mut self, launch: &Launch, shared: u64) {
        let code = launch.code;
        for &(register, input) in &code.inputs {
            let column = self[register];
            let word = match input {
                Input::Constant(bits) => bits,
                Input::Param(index) => launch.args[index],
                Input::Blocks(axis) => launch.blocks[axis as usize].into(),
                Input::Shared(offset) => shared + offset,
                Input::DynamicSharedBytes => launch.dynamic_shared_bytes.into(),
                Input::Block(axis) => {
                    self.block_inputs.push((column, axis as usize));
                    continue;
                }
                Input::Thread(axis) => {
                    for warp in 0..code.warps() {
                        let thread = |lane| coordinates((warp * WARP + lane) as u64, code.threads);
                        // SAFETY: the column is in this scratch, and the warp in the block.
                        unsafe { column.fill(warp, |lane| thread(lane)[axis as usize].into()) };
                    }
                    continue;
                }
            };
            // SAFETY: the column is in this scratch, and every block has a first warp.
            unsafe { column.fill(0, |_| word) };
        }
    }

    pub(super) fn enter(&mut self, block: [u32; 3]) {
        for &(column, axis) in &self.block_inputs {
            // SAFETY: the column is in this scratch, and holds `u32`.
            unsafe { *column.warp(0) = [block[axis]; WARP] };
        }
    }

    /// Makes two registers of one format trade their storage.
    pub(super) fn swap(&mut self, a: Register, b: Register) {
        self.columns.swap(a.index(), b.index());
    }

    /// A column that no register uses.
    pub(super) fn spare(&self, width: u32) -> Column {
        Column::new(self.spare, Format { width, uniform: false })
    }

    /// The column for cell `index` of the local at `start`.
    #[inline]
    pub(super) fn cell(&self, start: usize, index: u32, width: u32) -> Column {
        let offset = start + index as usize * width as usize * self.padded_lanes;
        Column::new(self.locals.wrapping_add(offset), Format { width, uniform: false })
    }
}

impl Index<Register> for Scratch {
    type Output = Column;

    #[inline]
    fn index(&self, register: Register) -> &Column {
        &self.columns[register.index()]
    }
}
