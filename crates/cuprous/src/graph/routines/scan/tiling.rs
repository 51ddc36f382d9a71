//! Cuts a scan's input into tiles, each of which a block holds in shared memory.
//!
//! A block's threads form *groups*, with a thread for each column of the tile. Each group takes a *run* of rows.

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::{Type, WARP_SIZE};

use super::chain::Chain;
use super::tiles::Tiles;
use super::{CACHE_LINE_BYTES, Extent, Operator};
use crate::Result;
use crate::array::Lens;
use crate::device::{Buffer, Mode, Touch};
use crate::graph::codegen::{Addressing, Cache, Job, Sizes, Space, THREADS, launch, power_of_two_below};
use crate::graph::routines::sweep::Sweep;

/// A run has this many bytes and one element more. That puts neighbouring threads in neighbouring banks of shared
/// memory, whatever the number of columns, and makes tiles of 33 KiB, so that few wait for each other.
const RUN_BYTES: usize = 128;

/// The longest run, less that one element, and the most columns.
const MAX_RUN: usize = 64;
const MAX_COLUMNS: usize = 64;

/// The most bytes that a thread holds on their way to shared memory, and the most accesses.
const MAX_STAGED_BYTES: usize = 160;
const MAX_STAGED_VECTORS: usize = 33;

/// What every GPU gives a block.
const SHARED_BYTES: usize = 48 << 10;

/// Which of the input's columns a tile has.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Columns {
    /// The only one.
    One,
    /// All, which are at most that many.
    All(usize),
    /// That many, or those that are left.
    Band(usize),
}

impl Columns {
    pub(super) fn most(self) -> usize {
        match self {
            Self::One => 1,
            Self::All(most) | Self::Band(most) => most,
        }
    }
}

/// The numbers of one launch. A *strip* is a plane if its tiles are chained, and all the planes otherwise.
#[derive(Clone, Copy)]
pub(super) enum Number {
    Columns,
    Bands,
    LineLen,
    StripRows,
    TileRows,
    TilesInStrip,
    Groups,
    /// The most groups that a line passes through in a tile.
    Reach,
    /// Of the chain.
    Levels,
}

pub(super) struct Tiling {
    operator: Operator,
    extent: Extent,
    columns: Columns,
    threads: usize,
    run: usize,
    chain: Chain,
}

impl Tiling {
    /// There is none if the elements are too large for shared memory.
    pub(super) fn new(operator: Operator, extent: Extent) -> Option<Self> {
        let (bytes, state_bytes) = (operator.element().bytes, operator.state().bytes);
        let filling = |total: usize| power_of_two_below(total / bytes).min(MAX_COLUMNS);
        let columns = match filling(2 * CACHE_LINE_BYTES) {
            _ if extent.columns == 1 => Columns::One,
            most if extent.columns <= most => Columns::All(most),
            _ => Columns::Band(filling(CACHE_LINE_BYTES)),
        };
        let (run, chain) =
            (power_of_two_below(RUN_BYTES / bytes).clamp(2, MAX_RUN) + 1, Chain::new(operator, columns));
        let fits = |threads: &usize| {
            threads * (run * bytes + 2 * state_bytes) + chain.shared_bytes() <= SHARED_BYTES
        };
        let choices =
            (0..).map(|halvings| THREADS >> halvings).take_while(|&threads| threads >= WARP_SIZE as usize);
        let threads = choices.filter(|&threads| threads >= columns.most()).find(fits)?;
        Some(Self { operator, extent, columns, threads, run, chain })
    }

    /// The job's last operand is the result.
    pub(super) fn run(&self, job: &Job) -> Result<()> {
        static CACHE: Cache<Tiles> = Cache::new();
        let &Self { operator, extent: Extent { planes, rows, columns: all }, columns, threads, run, chain } =
            self;
        let space = Space::new(job.shape, &(0..job.shape.len()).collect::<Lens>(), &job.operands);
        let widest = space.vector_len(&job.operands, job.operands.len() - 1, &[]).min(job.copies());

        let own = if let Columns::Band(len) = columns { len } else { all };
        let (bands, groups) = (all.div_ceil(own), threads / own);
        let is_chained = rows > groups * run;
        let (strips, strip_rows, tile_rows) = match groups * run / rows {
            0 => (planes, rows, groups * run),
            // Giving up a few lines keeps every tile aligned.
            lines if lines >= 4 * widest => (1, planes * rows, (lines - lines % widest) * rows),
            lines => (1, planes * rows, lines * rows),
        };
        let tiles_in_strip = strip_rows.div_ceil(tile_rows);
        let steps = [(bands, all | own), (tiles_in_strip, tile_rows * all), (strips, strip_rows * all)];
        let starts = steps.iter().filter(|(count, _)| *count > 1).fold(widest, |bits, (_, step)| bits | step);
        let sweep = self.sweep(job, 1 << starts.trailing_zeros());

        let words = if is_chained { chain.words(strips * bands, tiles_in_strip, own) } else { 0 };
        let board =
            is_chained.then(|| Buffer::zeroed(job.device, Layout::of(Type::U64), words)).transpose()?;
        let scratch = board.as_ref().map(|buffer| Touch { buffer, mode: Mode::Write });
        let (reach, levels) = (groups.min(rows / run + 2), chain.levels(tiles_in_strip));
        let sizes = Sizes {
            blocks: [strips * tiles_in_strip * bands, 1],
            spaces: &[&space],
            extras: &[all, bands, rows, strip_rows, tile_rows, tiles_in_strip, groups, reach, levels],
            scratch: scratch.as_slice(),
            ..Sizes::default()
        };
        let addressing = Addressing::new(&job.operands, &[&space], 0, sweep.width);
        let chain = is_chained.then_some(chain);
        launch(
            &CACHE,
            &Tiles { program: job.program.clone(), operator, addressing, columns, run, sweep, chain },
            job,
            &sizes,
        )
    }

    /// Moves a tile in as few equal batches as registers allow.
    fn sweep(&self, job: &Job, width: usize) -> Sweep {
        let bytes = width * job.bytes_read(|_| true).max(self.operator.element().bytes);
        let most = (MAX_STAGED_BYTES / bytes).min(job.copies() / width).clamp(1, MAX_STAGED_VECTORS);
        let vectors = self.run.div_ceil(width);
        Sweep { threads: self.threads, width, vectors: vectors.div_ceil(vectors.div_ceil(most)) }
    }
}
