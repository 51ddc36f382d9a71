//! The kernels that sort contiguous rows of scalars.
//!
//! | Rows | Kernel | Method |
//! |---|---|---|
//! | short | `short` | each element counts those that go before it |
//! | up to a tile | `block` | a radix sort in shared memory |
//! | longer | `histogram`, then a `sweep` for each digit | a radix sort with one read and one write for each digit |

mod block;
mod code;
mod histogram;
mod look_back;
mod route;
mod short;
mod sweep;
mod tile;
mod warp;

pub(super) use block::BlockSort;
pub(super) use code::{BINS, Code};
use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::{Access, Type};
pub(super) use histogram::Histogram;
pub(super) use route::Route;
pub(super) use short::ShortSort;
pub(super) use sweep::Sweep;
pub(super) use tile::Tiling;

use crate::graph::codegen::Param;
use crate::graph::routines::emitter::{Emitter, Int, Table};

/// The buffers of every launch, in order. A kernel uses only some.
#[derive(Clone, Copy)]
pub(super) enum Memory {
    Keys,
    Indices,
    SortedKeys,
    SortedIndices,
    /// For each row and digit, how many keys are in each bin.
    Histograms,
    /// What the blocks of sweeps tell each other.
    Statuses,
}

/// The numbers of every launch, in order.
#[derive(Clone, Copy)]
pub(super) enum Number {
    /// Where the first row starts among the keys.
    Offset,
    /// The elements of all rows.
    Total,
    /// Of a row.
    Len,
    /// An `i32`: -1 to sort in descending order, and else 0.
    Flip,
    /// The elements that each block takes.
    Share,
    /// The blocks that share a long row.
    Parts,
    /// The digit that a sweep sorts by, or how many digits a block does.
    Digit,
}

impl Memory {
    pub(super) const COUNT: usize = Self::Statuses as usize + 1;

    fn table<'e, 'b>(self, e: &'e Emitter<'b>, ty: Type, access: Access) -> Table<'e, 'b> {
        let table = e.scratch(self as usize, Layout::of(ty), access);
        if matches!(self, Self::Keys) { table.skip(Number::Offset.get(e, Type::U64)) } else { table }
    }
}

impl Number {
    pub(super) const COUNT: usize = Self::Digit as usize + 1;

    fn get<'e, 'b>(self, e: &'e Emitter<'b>, ty: Type) -> Int<'e, 'b> {
        e.param(Param::Extra(self as usize), Type::U64).to(ty)
    }
}

/// The part of a row that a block takes.
#[derive(Clone, Copy)]
struct Part<'e, 'b> {
    row: Int<'e, 'b>,
    /// Its place among the parts of its row.
    number: Int<'e, 'b>,
    /// The `u64` positions of the row in the array, and of the part in the row.
    row_start: Int<'e, 'b>,
    start: Int<'e, 'b>,
    len: Int<'e, 'b>,
}

impl<'e, 'b> Part<'e, 'b> {
    /// The part with that `u32` number among those of all rows.
    fn nth(e: &'e Emitter<'b>, n: Int<'e, 'b>) -> Self {
        let parts = Number::Parts.get(e, Type::U32);
        let row = n / parts;
        Self::of_row(e, row, n - row * parts)
    }

    fn of_row(e: &'e Emitter<'b>, row: Int<'e, 'b>, number: Int<'e, 'b>) -> Self {
        let [row_len, share] = [Number::Len, Number::Share].map(|number| number.get(e, Type::U64));
        let start = share * number;
        Self { row, number, row_start: row_len * row, start, len: share.min(row_len - start).to(Type::U32) }
    }

    /// Its elements in `memory`, which the kernel only reads.
    fn elements(self, e: &'e Emitter<'b>, memory: Memory, ty: Type) -> Table<'e, 'b> {
        memory.table(e, ty, Access::ReadOnly).skip(self.row_start + self.start)
    }
}

/// Has the block's threads visit the positions below `len` side by side. `visit` gets a thread's position, and
/// distances from there: `batch` of them while enough positions are left, and then one.
fn visit_all<'e, 'b>(
    e: &'e Emitter<'b>,
    len: Int<'e, 'b>,
    batch: usize,
    visit: impl Fn(Int<'e, 'b>, &[Int<'e, 'b>]),
) {
    let (threads, position) = (e.threads(), e.cells(&[e.thread().value]));
    for count in [batch, 1] {
        let distances: Vec<Int> = (0..count).map(|n| e.whole(Type::U32, n * threads)).collect();
        let turn = || {
            visit(position.int(), &distances);
            position.set(&[(position.int() + count * threads).value]);
        };
        e.repeat_while(|| (position.int() + (count - 1) * threads).lt(len).value, turn);
    }
}
