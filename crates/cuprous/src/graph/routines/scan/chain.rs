//! How a tile learns what comes before it in its lines, with the same bits on every run.
//!
//! Tiles are the leaves of a fixed tree. Each posts its total on a board in global memory, and the last tile under a
//! node posts that node's. What comes before a tile is then, at each level, the earlier siblings of its ancestor. So
//! timing never chooses a grouping, rounding errors grow only with the tree's depth, and no post waits for a prefix.
//!
//! Each word of the board holds 32 bits of a state and a flag. A volatile access to an aligned word is atomic (in
//! PTX's memory model it is relaxed, at the system's scope), so a reader that sees the flag has the bits, with no fence.
//!
//! A block's tile is its ticket from an atomic counter, so it waits only for blocks that have started. Each level has
//! warps of its own, since the lanes of a warp may have to leave a loop together.

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::{Access, Type, Value, WARP_SIZE};

use super::Operator;
use super::tiles::number;
use super::tiling::{Columns, Number};
use crate::graph::codegen::{Leaves, VECTOR_BYTES, power_of_two_below};
use crate::graph::routines::emitter::{Cells, Emitter, Int, Table};

/// How many words a thread waits for at once, which sets the children of a node. With several columns, half as many.
const WORDS_AT_ONCE: usize = 16;
const MIN_CHILDREN: usize = 4;

/// The ticket counter has a cache line to itself.
const COUNTER_WORDS: usize = 16;

const POSTED: usize = 1 << 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Chain {
    operator: Operator,
    most_columns: usize,
    /// The bits of a tile's index that each level takes.
    digit_bits: usize,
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

impl Chain {
    pub(super) fn new(operator: Operator, columns: Columns) -> Self {
        let at_once = if columns == Columns::One { WORDS_AT_ONCE } else { WORDS_AT_ONCE / 2 };
        let children = power_of_two_below(at_once / words_in(operator.state())).min(operator.copies());
        Self {
            operator,
            most_columns: columns.most(),
            digit_bits: children.max(MIN_CHILDREN).ilog2() as usize,
        }
    }

    pub(super) fn levels(self, tiles: usize) -> usize {
        (tiles.next_power_of_two().ilog2() as usize).div_ceil(self.digit_bits)
    }

    /// The size of the board, which starts as zeros.
    pub(super) fn words(self, chains: usize, tiles: usize, pitch: usize) -> usize {
        (chains * tiles)
            .saturating_mul(2 * words_in(self.operator.state()) * pitch)
            .saturating_add(COUNTER_WORDS)
    }

    /// A state for each level and column.
    fn shared_states(self) -> usize {
        self.levels(i32::MAX as usize) * self.most_columns
    }

    /// With room for the ticket and for alignment.
    pub(super) fn shared_bytes(self) -> usize {
        self.shared_states() * self.operator.state().bytes + 4 * VECTOR_BYTES
    }

    pub(super) fn ticket<'e, 'b>(e: &'e Emitter<'b>) -> Int<'e, 'b> {
        e.ticket(board(e).address(e.whole(Type::U32, 0)))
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
        let (operator, levels, zero) = (self.operator, number(e, Number::Levels), e.whole(Type::U32, 0));
        e.when(has_total, || self.post(e, link, zero, total));
        let (parts, lanes) =
            (e.shared(operator.state(), self.shared_states()), self.most_columns.max(WARP_SIZE as usize));
        e.count(e.thread(), levels * lanes, e.threads(), |task| {
            let (level, column) = (task / lanes, task % lanes);
            e.when(column.lt(link.columns), || {
                let part = self.siblings(e, Link { column, ..link }, level)?;
                parts.set(level * link.pitch + column, &part);
                Some(())
            })
        })?;
        e.barrier();

        // From the nearest tiles to the furthest, which have the largest sums.
        let (before, has_any) = (e.cells(&operator.blank(e)), e.cells(&[e.truth(false).value]));
        e.count(zero, levels, 1, |level| {
            e.when(asks & self.digit(link, level).ne(0), || {
                let part = parts.get(level * link.pitch + link.column);
                let later = before.get();
                before.set(&part);
                e.when(has_any.int(), || operator.join(e, &part, &later).map(|state| before.set(&state)))?;
                has_any.set(&[e.truth(true).value]);
                Some(())
            })
        })?;
        Some(before)
    }

    /// How many earlier siblings the tile's ancestor has at that level.
    fn digit<'e, 'b>(self, link: Link<'e, 'b>, level: Int<'e, 'b>) -> Int<'e, 'b> {
        self.ancestor(link.index, level) % (1 << self.digit_bits)
    }

    fn ancestor<'e, 'b>(self, index: Int<'e, 'b>, level: Int<'e, 'b>) -> Int<'e, 'b> {
        (index.to(Type::U64) >> (level * self.digit_bits)).to(Type::U32)
    }

    /// The state of those siblings. If this tile is the last under their parent, it also posts the parent's total.
    fn siblings<'e, 'b>(self, e: &'e Emitter<'b>, link: Link<'e, 'b>, level: Int<'e, 'b>) -> Option<Leaves> {
        let (operator, digit, next) = (self.operator, self.digit(link, level), link.index + 1);
        let closes =
            self.ancestor(next, level + 1).ne(self.ancestor(link.index, level + 1)) & next.lt(link.tiles);
        let states = self.wait(e, link, level, digit + closes);
        let (state, (last, others)) = (e.cells(&states[0]), states.split_last()?);
        for (n, sibling) in others.iter().enumerate().skip(1) {
            e.when(e.whole(Type::U32, n).lt(digit), || {
                operator.join(e, &state.get(), sibling).map(|joined| state.set(&joined))
            })?;
        }
        e.when(closes, || {
            operator.join(e, &state.get(), last).map(|total| self.post(e, link, level + 1, &total))
        })?;
        Some(state.get())
    }

    /// The first word of the tile's ancestor at that level. Each level has half the room of the one below.
    fn slot<'e, 'b>(self, link: Link<'e, 'b>, level: Int<'e, 'b>) -> Int<'e, 'b> {
        let room = link.tiles.to(Type::U64) * 2;
        let node = room * link.chain + (room - (room >> level)) + self.ancestor(link.index, level);
        node * words_in(self.operator.state()) * link.pitch + link.column + COUNTER_WORDS
    }

    fn post<'e, 'b>(self, e: &'e Emitter<'b>, link: Link<'e, 'b>, level: Int<'e, 'b>, state: &[Value]) {
        let mut slot = self.slot(link, level);
        for &scalar in state {
            let ty = e.with(|b, _| b.ty(scalar));
            let bits =
                if ty.is_float() { e.make(|b| b.bitcast(ty.unsigned(), scalar)) } else { e.of(scalar) };
            for piece in 0..pieces(ty) {
                let word = (bits.to(Type::U64) >> (32 * piece)).to(Type::U32).to(Type::U64) | POSTED;
                let address = board(e).address(slot);
                e.with(|b, _| b.store(address, word.value, Access::Volatile));
                slot = slot + link.pitch;
            }
        }
    }

    /// The states of all children of the ancestor's parent. It waits for the first `count`; the others are blank.
    fn wait<'e, 'b>(
        self,
        e: &'e Emitter<'b>,
        link: Link<'e, 'b>,
        level: Int<'e, 'b>,
        count: Int<'e, 'b>,
    ) -> Vec<Leaves> {
        let (state, posted) = (self.operator.state(), e.whole(Type::U64, POSTED));
        let each = words_in(state);
        let first = board(e).address(self.slot(link, level) - self.digit(link, level) * each * link.pitch);
        let initial = |n| e.cells(&[count.le(n / each).select(posted, 0).value]);
        let words: Vec<Cells> = (0..each << self.digit_bits).map(initial).collect();
        let flags = |word: &Cells<'e, 'b>| (word.int() >> 32).to(Type::U32);
        let any_is_missing =
            || words.iter().fold(e.whole(Type::U32, 1), |all, word| all & flags(word)).eq(0).value;
        e.repeat_while(any_is_missing, || {
            for (n, word) in words.iter().enumerate() {
                let offset = link.pitch * n;
                let address =
                    e.make(|b| b.offset(first.pointer, offset.value, size_of::<u64>())).value.into();
                e.when(flags(word).eq(0), || {
                    word.set(&[e.make(|b| b.load(Type::U64, address, Access::Volatile)).value])
                });
            }
        });
        words.chunks(each).map(|words| decoded(e, state, words)).collect()
    }
}

fn board<'e, 'b>(e: &'e Emitter<'b>) -> Table<'e, 'b> {
    e.scratch(0, Layout::of(Type::U64), Access::Volatile)
}

fn pieces(ty: Type) -> usize {
    ty.bits().div_ceil(32) as usize
}

fn words_in(state: &Layout) -> usize {
    state.leaves().iter().map(|leaf| pieces(leaf.ty)).sum::<usize>().max(1)
}

fn decoded(e: &Emitter, state: &Layout, words: &[Cells]) -> Leaves {
    let mut halves = words.iter().map(|word| word.int().to(Type::U32).to(Type::U64));
    let scalar = |ty: Type| {
        let own = halves.by_ref().take(pieces(ty)).enumerate();
        let bits = own.fold(e.whole(Type::U64, 0), |bits, (piece, half)| bits | (half << (32 * piece)));
        if !ty.is_float() {
            return bits.to(ty).value;
        }
        let bits = bits.to(ty.unsigned());
        e.make(|b| b.bitcast(ty, bits.value)).value
    };
    state.leaves().iter().map(|leaf| leaf.ty).map(scalar).collect()
}
