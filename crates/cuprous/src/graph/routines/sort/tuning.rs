//! Every number that trades one cost of the kernels for another. None changes a result.

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Tuning {
    /// A row is short up to this many elements for each digit, since a radix sort takes longer with every digit.
    /// At most 32.
    pub(super) short_len_per_digit: usize,
    /// The elements of short rows that a thread takes. At most 16.
    pub(super) short_items: usize,
    /// A row that fits a block gets enough threads that each has at most this many items, if it can.
    pub(super) block_items: usize,
    /// The most items that a thread holds of a tile.
    pub(super) max_items: usize,
    /// The most registers that they take. With more than 36, a tile might not fit in 48 KiB.
    pub(super) max_item_registers: usize,
    /// How many blocks of a sweep share a multiprocessor, which limits their registers.
    pub(super) sweep_blocks: u32,
    /// Whether lanes share the work of matching digits, which trades six integer operations for a shuffle.
    pub(super) shares_matching: bool,
    /// How many earlier tiles a thread looks at together.
    pub(super) look_back_window: usize,
    /// How many sorted items a thread reads from shared memory before it writes them out.
    pub(super) store_batch: usize,
    /// The loads that a thread of the histogram has in flight.
    pub(super) histogram_items: usize,
    /// The most elements that its block takes.
    pub(super) max_histogram_share: usize,
}

impl Default for Tuning {
    /// The fastest on an H100.
    fn default() -> Self {
        Self {
            short_len_per_digit: 16,
            short_items: 8,
            block_items: 16,
            max_items: 36,
            max_item_registers: 36,
            sweep_blocks: 3,
            shares_matching: true,
            look_back_window: 2,
            store_batch: 16,
            histogram_items: 16,
            max_histogram_share: 1 << 15,
        }
    }
}
