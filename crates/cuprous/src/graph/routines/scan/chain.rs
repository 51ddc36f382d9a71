//! How a tile learns what comes before it in its lines, with the same bits on every run.
//!
//! Tiles are the leaves of a fixed tree. Each posts its total on the `board`, and the last tile under a node posts
//! that node's. What comes before a tile is then, at each level, the earlier siblings of its ancestor. So timing never
//! chooses a grouping, rounding errors grow only with the tree's depth, and no post waits for a prefix.
//!
//! A block's tile is its ticket from an atomic counter, so it waits only for blocks that have started. A post waits
//! only for lower levels. The lanes of a warp may have to leave a loop together, so a warp takes one level at a time,
//! the lowest first.

use cuprous_compiler::ir::{Shuffle, Type, Value};

use super::Operator;
use super::board::{self, Board};
use super::tiling::{Columns, Number};
use super::tuning::WORDS_AT_ONCE;
use crate::graph::codegen::{Leaves, VECTOR_BYTES, WARP, power_of_two_below};
use crate::graph::routines::emitter::{Cells, Emitter, Int};

const MIN_CHILDREN: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Chain {
    operator: Operator,
    columns: Columns,
    /// Of a node: a power of two.
    children: usize,
}

/// A tile's place among the others, in `u32`s.
#[derive(Clone, Copy)]
pub(super) struct Link<'e, 'b> {
    /// Which tiles share its lines; its index among those; and how many they are.
    pub(super) chain: Int<'e, 'b>,
    pub(super) index: Int<'e, 'b>,
    pub(super) tiles: Int<'e, 'b>,
    /// The columns that it has room for, those that it has, and this thread's.
    pub(super) pitch: Int<'e, 'b>,
    pub(super) columns: Int<'e, 'b>,
    pub(super) column: Int<'e, 'b>,
}

/// A tile's ancestor at some level, for one column.
struct Ancestor<'e, 'b> {
    chain: Chain,
    link: Link<'e, 'b>,
    board: Board<'e, 'b>,
    level: Int<'e, 'b>,
}

impl Chain {
    pub(super) fn new(operator: Operator, columns: Columns) -> Self {
        let affordable = power_of_two_below(WORDS_AT_ONCE / board::words_in(operator.state()).max(1));
        let children = match columns {
            Columns::One => WARP,
            _ => affordable.min(operator.copies()).max(MIN_CHILDREN),
        };
        Self { operator, columns, children }
    }

    pub(super) fn levels(self, tiles: usize) -> usize {
        tiles.next_power_of_two().ilog2().div_ceil(self.children.ilog2()) as usize
    }

    /// The size of the board, for that many tiles in all chains together.
    pub(super) fn words(self, tiles: usize, pitch: usize) -> usize {
        board::words(self.operator.state(), tiles.saturating_mul(2 * pitch))
    }

    /// A state for each level and column.
    fn shared_states(self) -> usize {
        self.levels(i32::MAX as usize) * self.columns.most()
    }

    /// With room for the ticket and for alignment.
    pub(super) fn shared_bytes(self) -> usize {
        self.shared_states() * self.operator.state().bytes + 4 * VECTOR_BYTES
    }

    /// Posts the `total` of each column from the thread that `has_total`. Gives each thread that `asks` the state of
    /// the earlier tiles, if there are any. It has a barrier.
    pub(super) fn exchange<'e, 'b>(
        self,
        e: &'e Emitter<'b>,
        link: Link<'e, 'b>,
        has_total: Int<'e, 'b>,
        total: &[Value],
        asks: Int<'e, 'b>,
    ) -> Option<Cells<'e, 'b>> {
        let (operator, levels, zero) = (self.operator, Number::Levels.get(e), e.whole(Type::U32, 0));
        let ancestor = |level, column| {
            let board = Board { e, state: operator.state(), columns: link.pitch, column };
            Ancestor { chain: self, link, board, level }
        };
        e.when(has_total, || ancestor(zero, link.column).post(total));

        let parts = e.shared(operator.state(), self.shared_states());
        let lanes = self.columns.most().max(WARP);
        e.count(zero, levels, e.threads() / lanes, |first| {
            let (level, lane) = (first + e.thread() / lanes, e.thread() % lanes);
            if self.columns == Columns::One {
                return ancestor(level, zero).sum_by_lanes(lane, |part| parts.set(level, part));
            }
            e.when(level.lt(levels) & lane.lt(link.columns), || {
                ancestor(level, lane).sum_alone().map(|part| parts.set(level * link.pitch + lane, &part))
            })
        })?;
        e.barrier();

        // From the nearest tiles to the furthest, which have the largest sums.
        let (before, has_any) = (e.cells(&operator.blank(e)), e.cells(&[e.truth(false).value]));
        e.count(zero, levels, 1, |level| {
            e.when(asks & ancestor(level, link.column).elders().ne(0), || {
                let (part, later) = (parts.get(level * link.pitch + link.column), before.get());
                before.set(&part);
                e.when(has_any.int(), || operator.join(e, &part, &later).map(|state| before.set(&state)))?;
                has_any.set(&[e.truth(true).value]);
                Some(())
            })
        })?;
        Some(before)
    }
}

impl<'e, 'b> Ancestor<'e, 'b> {
    fn parent(&self) -> Self {
        Self { level: self.level + 1, ..*self }
    }

    /// The number, among the nodes of this level, of the one above that `tile`.
    fn above(&self, tile: Int<'e, 'b>) -> Int<'e, 'b> {
        (tile.to(Type::U64) >> (self.level * self.chain.children.ilog2() as usize).min(32)).to(Type::U32)
    }

    /// How many earlier siblings it has. Past the last level, none.
    fn elders(&self) -> Int<'e, 'b> {
        self.above(self.link.index) % self.chain.children
    }

    /// Whether the tile is the last under the parent, and a later one needs the parent's total.
    fn closes(&self) -> Int<'e, 'b> {
        let (parent, next) = (self.parent(), self.link.index + 1);
        parent.above(next).ne(parent.above(self.link.index)) & next.lt(self.link.tiles)
    }

    /// Each level has half the room of the one below.
    fn slot(&self) -> Int<'e, 'b> {
        let room = self.link.tiles.to(Type::U64) * 2;
        room * self.link.chain + (room - (room >> self.level)) + self.above(self.link.index)
    }

    fn post(&self, total: &[Value]) {
        self.board.post(self.slot(), total);
    }

    /// The state of its elders. If the tile closes the parent, this also posts the parent's total.
    fn sum_alone(&self) -> Option<Leaves> {
        let (e, operator, elders, closes) = (self.board.e, self.chain.operator, self.elders(), self.closes());
        let states = self.board.wait(self.slot() - elders, elders + closes, self.chain.children);
        let (state, (last, others)) = (e.cells(&states[0]), states.split_last()?);
        for (n, sibling) in others.iter().enumerate().skip(1) {
            e.when(e.whole(Type::U32, n).lt(elders), || {
                operator.join(e, &state.get(), sibling).map(|joined| state.set(&joined))
            })?;
        }
        e.when(closes, || operator.join(e, &state.get(), last).map(|total| self.parent().post(&total)))?;
        Some(state.get())
    }

    /// As [`Self::sum_alone`], with a lane for each sibling, so that a look at all is one access. One lane gives `keep`
    /// the state, if there is any.
    fn sum_by_lanes(&self, lane: Int<'e, 'b>, keep: impl FnOnce(&[Value])) -> Option<()> {
        let (e, operator, elders, closes) = (self.board.e, self.chain.operator, self.elders(), self.closes());
        let takes_part = lane.lt(elders + closes);
        let mut state = self.board.wait(self.slot() - elders + lane, takes_part.to(Type::U32), 1).concat();
        for distance in (0..WARP.ilog2()).map(|bit| 1usize << bit) {
            let earlier: Leaves =
                state.iter().map(|&part| e.of(part).shuffle(Shuffle::Up, distance).value).collect();
            state =
                operator.join_if(e, takes_part & e.whole(Type::U32, distance).le(lane), &earlier, &state)?;
        }
        e.when(closes & lane.eq(elders), || self.parent().post(&state));
        e.when((lane + 1).eq(elders), || keep(&state));
        Some(())
    }
}
