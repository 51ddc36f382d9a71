//! Global memory in which blocks post states for each other. It starts as zeros.
//!
//! Each word holds 32 bits of a state and a flag. A volatile access to an aligned word is atomic (in PTX's memory
//! model it is relaxed, at the system's scope), so a reader that sees the flag has the bits, with no fence.

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::{Access, Type, Value};

use crate::graph::codegen::Leaves;
use crate::graph::routines::emitter::{Cells, Emitter, Int, Table};

/// The ticket counter has a cache line to itself.
const COUNTER_WORDS: usize = 16;

const POSTED: usize = 1 << 32;

/// One column of the board, which has a numbered slot for each state. Columns' words lie side by side.
#[derive(Clone, Copy)]
pub(super) struct Board<'e, 'b> {
    pub(super) e: &'e Emitter<'b>,
    pub(super) state: &'static Layout,
    pub(super) columns: Int<'e, 'b>,
    pub(super) column: Int<'e, 'b>,
}

/// The size of a board, with that many slots in all its columns together.
pub(super) fn words(state: &Layout, slots: usize) -> usize {
    slots.saturating_mul(words_in(state)).saturating_add(COUNTER_WORDS)
}

pub(super) fn words_in(state: &Layout) -> usize {
    state.leaves().iter().map(|leaf| pieces(leaf.ty)).sum()
}

/// Numbers the blocks in the order in which they start. It has a barrier.
pub(super) fn ticket<'e, 'b>(e: &'e Emitter<'b>) -> Int<'e, 'b> {
    e.ticket(memory(e).address(e.whole(Type::U32, 0)))
}

impl<'e, 'b> Board<'e, 'b> {
    /// The column's words are `columns` apart in it. `slot` is a `u64`.
    fn words_from(self, slot: Int<'e, 'b>) -> Table<'e, 'b> {
        memory(self.e).skip(slot * words_in(self.state) * self.columns + self.column + COUNTER_WORDS)
    }

    pub(super) fn post(self, slot: Int<'e, 'b>, state: &[Value]) {
        let words = self.words_from(slot);
        for (n, half) in state.iter().flat_map(|&scalar| halves(self.e, scalar)).enumerate() {
            let (address, word) = (words.address(self.columns * n), half.to(Type::U64) | POSTED);
            self.e.with(|b, _| b.store(address, word.value, Access::Volatile));
        }
    }

    /// The states in `most` slots from `first` on. It waits for `count` of them, and the others are blank.
    pub(super) fn wait(self, first: Int<'e, 'b>, count: Int<'e, 'b>, most: usize) -> Vec<Leaves> {
        let (e, each, table) = (self.e, words_in(self.state), self.words_from(first));
        let initial = |n| e.cells(&[count.le(n / each).select(e.whole(Type::U64, POSTED), 0).value]);
        let words: Vec<Cells> = (0..each * most).map(initial).collect();
        let flag = |word: &Cells<'e, 'b>| (word.int() >> 32).to(Type::U32);
        let any_is_missing =
            || words.iter().fold(e.whole(Type::U32, 1), |all, word| all & flag(word)).eq(0).value;
        e.repeat_while(any_is_missing, || {
            for (n, word) in words.iter().enumerate() {
                e.when(flag(word).eq(0), || word.set(&table.get(self.columns * n)));
            }
        });
        words.chunks(each).map(|words| decoded(e, self.state, words)).collect()
    }
}

fn memory<'e, 'b>(e: &'e Emitter<'b>) -> Table<'e, 'b> {
    e.scratch(0, Layout::of(Type::U64), Access::Volatile)
}

fn pieces(ty: Type) -> usize {
    ty.bits().div_ceil(32) as usize
}

/// The bits of `scalar` in `u32`s, the lowest first.
fn halves<'e, 'b>(e: &'e Emitter<'b>, scalar: Value) -> impl Iterator<Item = Int<'e, 'b>> {
    let ty = e.with(|b, _| b.ty(scalar));
    let bits = if ty.is_float() { e.make(|b| b.bitcast(ty.unsigned(), scalar)) } else { e.of(scalar) };
    (0..pieces(ty)).map(move |piece| (bits.to(Type::U64) >> (32 * piece)).to(Type::U32))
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
