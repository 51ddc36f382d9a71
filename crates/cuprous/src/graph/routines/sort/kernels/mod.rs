//! The kernels that sort contiguous rows of scalars.
//!
//! | Rows | Kernel | Method |
//! |---|---|---|
//! | short | `short` | each element counts those that go before it |
//! | up to a tile | `block` | a radix sort in shared memory |
//! | longer | `histogram`, then a `sweep` for each digit | a radix sort with one read and one write for each digit |

mod arithmetic;
mod block;
mod code;
mod histogram;
mod look_back;
mod route;
mod short;
mod sweep;
mod tile;

pub(super) use block::BlockSort;
use code::DIGIT_BITS;
pub(super) use code::{BINS, Code};
use cuprous_compiler::build::Builder;
use cuprous_compiler::ir::{Binary, Type, Value};
pub(super) use histogram::Histogram;
pub(super) use route::Route;
pub(super) use short::ShortSort;
pub(super) use sweep::Sweep;
pub(super) use tile::Tiling;

use crate::graph::codegen::{Param, Params};

/// The operands of every launch, in order. A kernel uses only some.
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

    fn get(self, b: &mut Builder, params: &mut Params) -> Value {
        params.get(b, Param::Start { operand: self as usize }, Type::GlobalPtr)
    }
}

impl Number {
    pub(super) const COUNT: usize = Self::Digit as usize + 1;

    fn get(self, b: &mut Builder, params: &mut Params, ty: Type) -> Value {
        let word = params.get(b, Param::Extra(self as usize), Type::U64);
        b.convert(ty, word)
    }
}

/// The part of a long row that a block takes.
struct Part {
    row: Value,
    /// Its place among the parts of its row.
    number: Value,
    /// The `u64` positions of the row in the array, and of the part in the row.
    row_start: Value,
    start: Value,
    len: Value,
}

impl Part {
    /// The part with that `u32` number among those of all rows.
    fn nth(b: &mut Builder, params: &mut Params, n: Value) -> Self {
        let [row_len, share] = [Number::Len, Number::Share].map(|number| number.get(b, params, Type::U64));
        let parts = Number::Parts.get(b, params, Type::U32);
        let row = b.binary(Binary::Div, n, parts);
        let earlier = b.mul(row, parts);
        let number = b.sub(n, earlier);
        let [row_start, start] = [(row, row_len), (number, share)].map(|(count, len)| {
            let count = b.convert(Type::U64, count);
            b.mul(count, len)
        });
        let rest = b.sub(row_len, start);
        let len = b.binary(Binary::Min, rest, share);
        Self { row, number, row_start, start, len: b.convert(Type::U32, len) }
    }
}
