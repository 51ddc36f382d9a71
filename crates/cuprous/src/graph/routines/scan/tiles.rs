//! The scan in which each block takes a tile.
//!
//! The block copies its tile to shared memory, in the order of global memory. Each thread totals its run, the block
//! scans those totals, and each thread goes down its run again. Then the block copies the tile out.

use cuprous_compiler::build::Builder;
use cuprous_compiler::ir::{Coordinate, Type, Value};

use super::chain::{Chain, Link};
use super::tiling::{Columns, Number, Run};
use super::tuning::TILE_BLOCKS;
use super::{Operator, board};
use crate::graph::codegen::{Addressing, Cursor, Leaves, Param, Params, Specification, VECTOR_BYTES};
use crate::graph::program::Program;
use crate::graph::routines::emitter::{Cells, Emitter, Int, Table};
use crate::graph::routines::sweep::{Share, Sweep};

/// What a thread goes down its run for.
#[derive(Clone, Copy, PartialEq)]
enum Pass {
    /// The state of the run's last line, as far as it lies in the run.
    Total,
    /// To replace each element by its result.
    Scan,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Tiles {
    pub(super) program: Program,
    pub(super) operator: Operator,
    pub(super) addressing: Addressing,
    pub(super) columns: Columns,
    pub(super) run: Run,
    pub(super) sweep: Sweep,
    /// With none, each tile has whole lines.
    pub(super) chain: Option<Chain>,
}

/// One thread's view of its block's tile.
struct Tile<'e, 'b> {
    kernel: &'e Tiles,
    e: &'e Emitter<'b>,
    elements: Table<'e, 'b>,
    /// The position of its first element in the input.
    origin: Int<'e, 'b>,
    rows: Int<'e, 'b>,
    link: Link<'e, 'b>,
    group: Int<'e, 'b>,
    /// The thread's run, which may be empty.
    start: Int<'e, 'b>,
    end: Int<'e, 'b>,
}

impl Specification for Tiles {
    fn name(&self) -> String {
        "scan_tiles".into()
    }

    fn threads(&self) -> usize {
        self.sweep.threads
    }

    fn generate(&self, b: &mut Builder, params: &mut Params) -> Option<()> {
        // Larger states would spill.
        match self.operator.state().bytes {
            ..=8 => b.set_min_blocks(TILE_BLOCKS),
            9..=VECTOR_BYTES => b.set_min_blocks(TILE_BLOCKS - 1),
            _ => {}
        }
        let e = &Emitter::new(b, params);
        let elements = e.shared(self.operator.element(), self.sweep.threads * self.run.len);
        let mut tile = Tile::new(self, e, elements, e.coordinate(Coordinate::Block));
        if self.chain.is_some() {
            // Tickets are close to the blocks' own numbers, so the data can be on their way while one is drawn.
            tile.prefetch();
            tile = Tile::new(self, e, elements, board::ticket(e));
        }
        tile.copy_in()?;
        e.barrier();
        let total = tile.walk(e.truth(false), &self.operator.blank(e), Pass::Total)?;
        let (continues, before) = tile.before_run(&total)?;
        tile.walk(continues, &before, Pass::Scan)?;
        e.barrier();
        tile.copy_out()
    }
}

impl<'e, 'b> Tile<'e, 'b> {
    fn new(kernel: &'e Tiles, e: &'e Emitter<'b>, elements: Table<'e, 'b>, ticket: Int<'e, 'b>) -> Self {
        let ty = kernel.addressing.index_type();
        let [all, strip_rows] =
            [Number::Columns, Number::StripRows].map(|n| e.param(Param::Extra(n as usize), ty));
        let [tile_rows, tiles] = [Number::TileRows, Number::TilesInStrip].map(|n| n.get(e));
        let one = e.whole(Type::U32, 1);
        let (all, pitch, bands) = match kernel.columns {
            Columns::One => (one.to(ty), one, one),
            Columns::All(_) => (all, all.to(Type::U32), one),
            Columns::Band(len) => (all, one * len, Number::Bands.get(e)),
        };
        let (band, strip, index) = (ticket % bands, ticket / bands / tiles, ticket / bands % tiles);
        let (first_row, first_column) = (index.to(ty) * tile_rows, band.to(ty) * pitch);
        let rows = (strip_rows - first_row).min(tile_rows).to(Type::U32);
        let columns = (all - first_column).min(pitch).to(Type::U32);

        let (group, column) = (e.thread() / pitch, e.thread() % pitch);
        let start = column.lt(columns).select(group * kernel.run.len, rows).min(rows);
        Self {
            kernel,
            e,
            elements,
            origin: (strip_rows * strip + first_row) * all + first_column,
            rows,
            link: Link { chain: strip * bands + band, index, tiles, pitch, columns, column },
            group,
            start,
            end: (start + kernel.run.len).min(rows),
        }
    }

    /// Where the element at that offset in shared memory is in the input. Past the last column, it is the last vector.
    fn cursor(&self, offset: Int) -> Cursor {
        let Tiles { addressing, columns, sweep, .. } = self.kernel;
        let position = match *columns {
            Columns::Band(len) => {
                let all = self.e.param(Param::Extra(Number::Columns as usize), addressing.index_type());
                self.origin + all * (offset / len) + (offset % len).min(self.link.columns - sweep.width)
            }
            _ => self.origin + offset,
        };
        self.e.seek(addressing, &[position])
    }

    fn share(&self) -> Share<'e, 'b, usize> {
        let (first, len) = (self.e.whole(Type::U32, 0), self.rows * self.link.pitch);
        Share { thread: self.e.thread(), first, step: self.kernel.sweep.batch(), len }
    }

    fn prefetch(&self) {
        let (e, Tiles { program, addressing, .. }) = (self.e, self.kernel);
        let line = program.line_len(addressing);
        e.count(e.thread() * line, self.share().len, e.threads() * line, |offset| {
            let cursor = self.cursor(offset);
            e.with(|b, _| program.prefetch(b, addressing, &cursor));
        });
    }

    fn copy_in(&self) -> Option<()> {
        let Tiles { program, addressing, sweep, .. } = self.kernel;
        let read = |offsets: &[Int], count| {
            let cursors: Vec<Cursor> = offsets.iter().map(|&offset| self.cursor(offset)).collect();
            self.e.with(|b, params| program.at(b, params, addressing, &cursors, count))
        };
        sweep.run(self.e, self.share(), read, |offset, elements| self.elements.store(offset, elements))
    }

    fn copy_out(&self) -> Option<()> {
        let Tiles { addressing, columns, sweep, .. } = self.kernel;
        let read = |offsets: &[Int], count| {
            Some(offsets.iter().flat_map(|&offset| self.elements.load(offset, count)).collect())
        };
        sweep.run(self.e, self.share(), read, |offset, elements| {
            let store = || {
                let cursor = self.cursor(offset);
                self.e.with(|b, params| {
                    addressing.store(b, params, &cursor, addressing.operand_count() - 1, elements)
                });
            };
            match *columns {
                Columns::Band(len) => self.e.when((offset % len).lt(self.link.columns), store),
                _ => store(),
            }
        })
    }

    /// Of that row of this thread's column.
    fn offset(&self, row: Int<'e, 'b>) -> Int<'e, 'b> {
        row * self.link.pitch + self.link.column
    }

    /// The length of the lines, if several may start in a tile.
    fn period(&self) -> Option<Int<'e, 'b>> {
        self.kernel.chain.is_none().then(|| Number::LineLen.get(self.e))
    }

    /// The first row in the tile of the line that ends the run.
    fn last_head(&self) -> Int<'e, 'b> {
        self.period().map_or(self.e.whole(Type::U32, 0), |period| (self.end - 1) / period * period)
    }

    /// Goes down the run from `state`, which counts only if the first row `continues` it. Gives the last state.
    fn walk(&self, continues: Int, state: &[Value], pass: Pass) -> Option<Cells<'e, 'b>> {
        let (e, Tiles { operator, run, .. }) = (self.e, self.kernel);
        let (state, continues) = (e.cells(state), e.cells(&[continues.value]));
        // How many rows of the present line are still to come.
        let left = self.period().map(|period| (period, e.cells(&[(period - self.start % period).value])));
        let take = |element: &Leaves| {
            state.set(&operator.join_if(e, continues.int(), &state.get(), element)?);
            let goes_on = left.as_ref().map_or(e.truth(true), |(period, left)| {
                let goes_on = left.int().ne(1);
                left.set(&[goes_on.select(left.int() - 1, *period).value]);
                goes_on
            });
            continues.set(&[goes_on.value]);
            Some(operator.finish(e, &state.get()))
        };
        let rows = |from, to, accesses: usize, width: usize| {
            e.count(from, to, accesses * width, |row| {
                let offset = |n| self.offset(row) + self.link.pitch * (n * width);
                let vectors: Vec<_> = (0..accesses).map(|n| self.elements.load(offset(n), width)).collect();
                for (n, vector) in vectors.iter().enumerate() {
                    let results: Vec<Leaves> = vector.iter().map(take).collect::<Option<_>>()?;
                    if pass == Pass::Scan {
                        self.elements.store(offset(n), &results);
                    }
                }
                Some(())
            })
        };
        let accesses = run.accesses_at_once(operator.copies());
        let rest = self.end - (self.end - self.start) % (accesses * run.width);
        rows(self.start, rest, accesses, run.width)?;
        rows(rest, self.end, 1, 1)?;
        Some(state)
    }

    /// Whether anything of the run's first line comes before the run, and the state of that.
    fn before_run(&self, total: &Cells) -> Option<(Int<'e, 'b>, Leaves)> {
        let (e, operator, threads) = (self.e, self.kernel.operator, self.kernel.sweep.threads);
        let (is_active, pitch) = (self.start.lt(self.end), self.link.pitch);
        // Threads post to its two halves in turn, so that one barrier for each step is enough.
        let (posts, place) = (e.shared(operator.state(), 2 * threads), e.cells(&[e.thread().value]));
        let earlier_groups = is_active.select(self.group - self.last_head() / self.kernel.run.len, 0);
        let distance = e.cells(&[e.whole(Type::U32, 1).value]);
        let step = || {
            posts.set(place.int(), &total.get());
            e.barrier();
            e.when(distance.int().le(earlier_groups), || {
                let earlier = posts.get(place.int() - distance.int() * pitch);
                operator.join(e, &earlier, &total.get()).map(|state| total.set(&state))
            })?;
            place.set(&[(place.int() ^ threads).value]);
            distance.set(&[(distance.int() * 2).value]);
            Some(())
        };
        e.repeat_while(|| distance.int().lt(Number::Reach.get(e)).value, step)?;
        posts.set(place.int(), &total.get());

        let ends_tile = is_active & (self.group + 1).eq(Number::Groups.get(e));
        let (continues, before) = match self.kernel.chain {
            Some(chain) => {
                (self.link.index.ne(0), chain.exchange(e, self.link, ends_tile, &total.get(), is_active)?)
            }
            None => {
                e.barrier();
                (e.truth(false), e.cells(&operator.blank(e)))
            }
        };
        let is_midway = is_active & self.period().map_or(self.start, |period| self.start % period).ne(0);
        e.when(is_midway, || {
            operator
                .join_if(e, continues, &before.get(), &posts.get(place.int() - pitch))
                .map(|state| before.set(&state))
        })?;
        Some((continues | is_midway, before.get()))
    }
}
