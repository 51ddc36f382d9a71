//! Cuts a scan's input into tiles, each of which a block holds in shared memory.
//!
//! A block's threads form *groups*, with a thread for each column of the tile. Each group takes a *run* of rows.

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::Type;

use super::chain::Chain;
use super::tiles::Tiles;
use super::tuning::{MAX_RUN_ROWS, MAX_STAGED_ACCESSES, MAX_STAGED_BYTES, RUN_BYTES, TILE_THREADS};
use super::{CACHE_LINE_BYTES, Extent, Operator};
use crate::Result;
use crate::device::{Buffer, MAX_STATIC_SHARED_BYTES, Mode, Touch};
use crate::graph::codegen::{
    Addressing, Cache, Job, Param, Sizes, VECTOR_BYTES, WARP, launch, power_of_two_below,
};
use crate::graph::routines::emitter::{Emitter, Int};
use crate::graph::routines::row_major;
use crate::graph::routines::sweep::Sweep;

/// Of a tile.
const MAX_COLUMNS: usize = 64;

/// Of shared memory.
const BANK_BYTES: usize = 4;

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

impl Number {
    /// As a `u32`.
    pub(super) fn get<'e, 'b>(self, e: &'e Emitter<'b>) -> Int<'e, 'b> {
        e.param(Param::Extra(self as usize), Type::U32)
    }
}

/// The rows of a thread.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Run {
    pub(super) len: usize,
    /// How many make one access to shared memory.
    pub(super) width: usize,
}

impl Run {
    /// It has an odd number of accesses, or of banks if those are wider. So the threads of a warp use different banks,
    /// whatever the number of columns.
    fn new(operator: Operator, columns: Columns) -> Self {
        let bytes = operator.element().bytes;
        let filling = |total: usize| if total.is_multiple_of(bytes) { total / bytes } else { 1 };
        let width = if columns == Columns::One { filling(VECTOR_BYTES).min(operator.copies()) } else { 1 };
        let unit = width.max(filling(BANK_BYTES));
        Self { len: ((RUN_BYTES / (unit * bytes)).max(2) | 1) * unit, width }
    }

    /// How many accesses a thread makes before it uses any, with code for that many `copies` of the operator.
    /// It leaves the fewest turns of the loop, and of the one that takes what is left row by row.
    pub(super) fn accesses_at_once(self, copies: usize) -> usize {
        let turns =
            |accesses: &usize| self.len / (accesses * self.width) + self.len % (accesses * self.width);
        (1..=MAX_RUN_ROWS.min(copies) / self.width).min_by_key(turns).unwrap_or(1)
    }
}

pub(super) struct Tiling {
    operator: Operator,
    extent: Extent,
    columns: Columns,
    threads: usize,
    run: Run,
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
        let (run, chain) = (Run::new(operator, columns), Chain::new(operator, columns));
        let fits = |threads: &usize| {
            threads * (run.len * bytes + 2 * state_bytes) + chain.shared_bytes() <= MAX_STATIC_SHARED_BYTES
        };
        let choices = (0..).map(|halvings| TILE_THREADS >> halvings).take_while(|&threads| threads >= WARP);
        let threads = choices.filter(|&threads| threads >= columns.most()).find(fits)?;
        Some(Self { operator, extent, columns, threads, run, chain })
    }

    /// The job's last operand is the result.
    pub(super) fn run(&self, job: &Job) -> Result<()> {
        static CACHE: Cache<Tiles> = Cache::new();
        let &Self { operator, extent: Extent { planes, rows, columns: all }, columns, threads, run, chain } =
            self;
        let space = row_major(job);
        let widest = space.vector_len(&job.operands, job.operands.len() - 1, &[]).min(job.copies());

        let own = if let Columns::Band(len) = columns { len } else { all };
        let (bands, groups) = (all.div_ceil(own), threads / own);
        let room = groups * run.len;
        let is_chained = rows > room;
        let (strips, strip_rows, tile_rows) = match room / rows {
            0 => (planes, rows, room),
            // Giving up a few lines keeps every tile aligned.
            lines if lines >= 4 * widest => (1, planes * rows, (lines - lines % widest) * rows),
            lines => (1, planes * rows, lines * rows),
        };
        let tiles_in_strip = strip_rows.div_ceil(tile_rows);
        let steps = [(bands, all | own), (tiles_in_strip, tile_rows * all), (strips, strip_rows * all)];
        let starts = steps.iter().filter(|(count, _)| *count > 1).fold(widest, |bits, (_, step)| bits | step);
        let sweep = self.sweep(job, 1 << starts.trailing_zeros());

        let tiles = strips * tiles_in_strip * bands;
        let new_board = || Buffer::zeroed(job.device, Layout::of(Type::U64), chain.words(tiles, own));
        let board = is_chained.then(new_board).transpose()?;
        let scratch = board.as_ref().map(|buffer| Touch::whole(buffer, Mode::Write));
        let (reach, levels) = (groups.min(rows / run.len + 2), chain.levels(tiles_in_strip));
        let sizes = Sizes {
            blocks: [tiles, 1],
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
        let most = (MAX_STAGED_BYTES / bytes).min(job.copies() / width).clamp(1, MAX_STAGED_ACCESSES);
        let vectors = self.run.len.div_ceil(width);
        Sweep { threads: self.threads, width, vectors: vectors.div_ceil(vectors.div_ceil(most)) }
    }
}
