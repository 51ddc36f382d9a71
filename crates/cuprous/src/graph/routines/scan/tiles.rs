//! The scan in which each block takes a tile.
//!
//! The block copies its tile to shared memory, in the order of global memory. Each thread totals its run, the block
//! scans those totals, and each thread goes down its run again. Then the block copies the tile out.

use cuprous_compiler::build::Builder;
use cuprous_compiler::ir::{Coordinate, Type};

use super::Operator;
use super::chain::{Chain, Link};
use super::tiling::{Columns, Number};
use crate::graph::codegen::{Addressing, Cursor, Leaves, Param, Params, Specification};
use crate::graph::program::Program;
use crate::graph::routines::emitter::{Cells, Emitter, Int, Table};
use crate::graph::routines::sweep::{Share, Sweep};

/// How many elements of its run a thread reads from shared memory at once.
const ROWS_AT_ONCE: usize = 8;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Tiles {
    pub(super) program: Program,
    pub(super) operator: Operator,
    pub(super) addressing: Addressing,
    pub(super) columns: Columns,
    pub(super) run: usize,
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
        let e = &Emitter::new(b, params);
        let tile = Tile::new(self, e);
        tile.copy_in()?;
        e.barrier();
        let total = tile.total()?;
        let (continues, before) = tile.before_run(&total)?;
        tile.scan_run(continues, &before)?;
        e.barrier();
        tile.copy_out()
    }
}

impl<'e, 'b> Tile<'e, 'b> {
    fn new(kernel: &'e Tiles, e: &'e Emitter<'b>) -> Self {
        let ty = kernel.addressing.index_type();
        let [all, strip_rows] =
            [Number::Columns, Number::StripRows].map(|n| e.param(Param::Extra(n as usize), ty));
        let [tile_rows, tiles] = [Number::TileRows, Number::TilesInStrip].map(|n| number(e, n));
        let one = e.whole(Type::U32, 1);
        let (all, pitch, bands) = match kernel.columns {
            Columns::One => (one.to(ty), one, one),
            Columns::All(_) => (all, all.to(Type::U32), one),
            Columns::Band(len) => (all, one * len, number(e, Number::Bands)),
        };
        let ticket = if kernel.chain.is_some() { Chain::ticket(e) } else { e.coordinate(Coordinate::Block) };
        let (band, strip, index) = (ticket % bands, ticket / bands / tiles, ticket / bands % tiles);
        let (first_row, first_column) = (index.to(ty) * tile_rows, band.to(ty) * pitch);
        let rows = (strip_rows - first_row).min(tile_rows).to(Type::U32);
        let columns = (all - first_column).min(pitch).to(Type::U32);

        let (group, column) = (e.thread() / pitch, e.thread() % pitch);
        let start = column.lt(columns).select(group * kernel.run, rows).min(rows);
        Self {
            kernel,
            e,
            elements: e.shared(kernel.operator.element(), kernel.sweep.threads * kernel.run),
            origin: (strip_rows * strip + first_row) * all + first_column,
            rows,
            link: Link { chain: strip * bands + band, index, tiles, pitch, columns, column },
            group,
            start,
            end: (start + kernel.run).min(rows),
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
        self.kernel.chain.is_none().then(|| number(self.e, Number::LineLen))
    }

    /// The first row in the tile of the line that ends the run.
    fn last_head(&self) -> Int<'e, 'b> {
        self.period().map_or(self.e.whole(Type::U32, 0), |period| (self.end - 1) / period * period)
    }

    /// Visits the offset and the element of each row of the run, from `first` on.
    fn walk(&self, first: Int<'e, 'b>, visit: impl Fn(Int<'e, 'b>, &Leaves) -> Option<()>) -> Option<()> {
        let most = ROWS_AT_ONCE.min(self.kernel.run - 1).min(self.kernel.operator.copies());
        let rest = self.end - (self.end - first) % most;
        [(first, rest, most), (rest, self.end, 1)].into_iter().try_for_each(|(from, to, rows)| {
            self.e.count(from, to, rows, |row| {
                let offsets: Vec<Int> = (0..rows).map(|n| self.offset(row) + self.link.pitch * n).collect();
                let elements: Vec<Leaves> = offsets.iter().map(|&offset| self.elements.get(offset)).collect();
                offsets.into_iter().zip(&elements).try_for_each(|(offset, element)| visit(offset, element))
            })
        })
    }

    /// The state of the run's last line, as far as it lies in the run.
    fn total(&self) -> Option<Cells<'e, 'b>> {
        let (e, operator) = (self.e, self.kernel.operator);
        let total = e.cells(&operator.blank(e));
        e.when(self.start.lt(self.end), || {
            let first = self.start.max(self.last_head());
            total.set(&operator.lift(e, &self.elements.get(self.offset(first))));
            self.walk(first + 1, |_, element| {
                operator.join(e, &total.get(), element).map(|state| total.set(&state))
            })
        })?;
        Some(total)
    }

    /// Whether anything of the run's first line comes before the run, and the state of that.
    fn before_run(&self, total: &Cells) -> Option<(Int<'e, 'b>, Leaves)> {
        let (e, operator, threads) = (self.e, self.kernel.operator, self.kernel.sweep.threads);
        let (is_active, pitch) = (self.start.lt(self.end), self.link.pitch);
        // Threads post to its two halves in turn, so that one barrier for each step is enough.
        let (posts, place) = (e.shared(operator.state(), 2 * threads), e.cells(&[e.thread().value]));
        let earlier_groups = is_active.select(self.group - self.last_head() / self.kernel.run, 0);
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
        e.repeat_while(|| distance.int().lt(number(e, Number::Reach)).value, step)?;
        posts.set(place.int(), &total.get());

        let ends_tile = is_active & (self.group + 1).eq(number(e, Number::Groups));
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

    fn scan_run(&self, continues: Int, before: &Leaves) -> Option<()> {
        let (e, operator) = (self.e, self.kernel.operator);
        let state = e.cells(before);
        let take = |continues: Int, offset: Int, element: &Leaves| {
            state.set(&operator.join_if(e, continues, &state.get(), element)?);
            self.elements.set(offset, &operator.finish(e, &state.get()));
            Some(())
        };
        e.when(self.start.lt(self.end), || {
            take(continues, self.offset(self.start), &self.elements.get(self.offset(self.start)))?;
            // How many rows after the present one belong to its line.
            let left =
                self.period().map(|period| (period, e.cells(&[(period - 1 - self.start % period).value])));
            self.walk(self.start + 1, |offset, element| {
                let continues = left.as_ref().map_or(e.truth(true), |(period, left)| {
                    let continues = left.int().ne(0);
                    left.set(&[(continues.select(left.int(), *period) - 1).value]);
                    continues
                });
                take(continues, offset, element)
            })
        })
    }
}

/// As a `u32`.
pub(super) fn number<'e, 'b>(e: &'e Emitter<'b>, number: Number) -> Int<'e, 'b> {
    e.param(Param::Extra(number as usize), Type::U32)
}
