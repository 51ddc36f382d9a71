//! The numbers that only measurement can choose. None changes what a scan means.

/// In a block that takes a tile: a power of two.
pub(super) const TILE_THREADS: usize = 256;

/// How many such blocks share a multiprocessor's registers.
pub(super) const TILE_BLOCKS: u32 = 5;

/// A thread's run has this many bytes, rounded up to an odd number of accesses. That makes tiles of 33 to 36 KiB, so
/// that few wait for each other.
pub(super) const RUN_BYTES: usize = 128;

/// The most rows of its run that a thread reads from shared memory at once.
pub(super) const MAX_RUN_ROWS: usize = 16;

/// The most bytes that a thread holds on their way to shared memory, and the most accesses.
pub(super) const MAX_STAGED_BYTES: usize = RUN_BYTES + 32;
pub(super) const MAX_STAGED_ACCESSES: usize = 36;

/// How many words a thread waits for at once, if tiles have several columns. That sets the children of a node.
pub(super) const WORDS_AT_ONCE: usize = 8;

/// Lines up to this length are walked, however few they are.
pub(super) const SHORT_LINE: usize = 128;

/// The most rows, and the most bytes, that a thread reads at once as it walks down lines.
pub(super) const MAX_WALKED_ROWS: usize = 8;
pub(super) const MAX_WALKED_BYTES: usize = 128;
