//! The kernel that counts every digit of long rows, in one read of them.

use cuprous_compiler::build::Builder;
use cuprous_compiler::ir::{Access, Address, AtomicOp, Axis, Binary, Compare, Coordinate, Type, Value};

use super::arithmetic::Shorthands;
use super::code::digit;
use super::{BINS, Code, DIGIT_BITS, Memory, Number, Part};
use crate::graph::codegen::{Params, Specification};

/// A block has a thread for each bin.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Histogram {
    pub(crate) code: Code,
    /// The type of the counts in memory, which start as zeros.
    pub(crate) count: Type,
    /// How many loads a thread has in flight.
    pub(crate) items: usize,
}

impl Specification for Histogram {
    fn name(&self) -> String {
        "sort_histogram".into()
    }

    fn threads(&self) -> usize {
        BINS
    }

    fn generate(&self, b: &mut Builder, params: &mut Params) -> Option<()> {
        let (block, thread, zero) = (b.coordinate(Coordinate::Block, Axis::X), b.thread(), b.constant(0u32));
        let (part, flip) = (Part::nth(b, params, block), Number::Flip.get(b, params, Type::I32));
        let tables: Vec<Value> = (0..self.code.digits()).map(|_| b.shared_array(Type::U32, BINS)).collect();
        tables.iter().for_each(|&table| b.store_cell(table, thread, zero));
        b.barrier();

        let position = b.add(part.row_start, part.start);
        let keys = Memory::Keys.at(b, params, self.code.ty(), position);
        [self.items, 1].into_iter().fold(thread, |first, items| {
            let reach = (items - 1) * BINS;
            let (end, step) = (b.with(Binary::Max, part.len, reach), b.constant((items * BINS) as u32));
            let end = b.with(Binary::Sub, end, reach);
            b.count(first, end, step, |b, position| {
                let first = b.cell(keys, self.code.ty(), position);
                self.tally(b, first.into(), items, &tables, flip);
            })
        });
        b.barrier();

        for (n, &table) in tables.iter().enumerate() {
            let (count, nth) = (b.load_cell(table, Type::U32, thread), b.constant(n as u32));
            let (count, total) =
                (b.convert(self.count, count), bin_total(b, params, self.code, self.count, [part.row, nth]));
            let has_any = b.is(Compare::Ne, count, 0);
            b.when(has_any, |b| _ = b.atomic(AtomicOp::Add, total.into(), &[count]));
        }
        Some(())
    }
}

impl Histogram {
    /// Counts the digits of `items` scalars, which are a block's width apart.
    fn tally(&self, b: &mut Builder, first: Address, items: usize, tables: &[Value], flip: Value) {
        let (ty, one) = (self.code.ty(), b.constant(1u32));
        let load = |n| b.load(ty, first.plus((n * BINS) as u32 * ty.bytes()), Access::ReadOnly);
        for bits in (0..items).map(load).collect::<Vec<_>>() {
            let code = self.code.encode(b, bits);
            let key = self.code.key(b, code);
            for (n, &table) in tables.iter().enumerate() {
                let shift = b.constant((n * DIGIT_BITS) as u32);
                let digit = digit(b, key, shift, flip);
                let counter = b.cell(table, Type::U32, digit);
                b.atomic(AtomicOp::Add, counter.into(), &[one]);
            }
        }
    }
}

/// The address of the count for this thread's bin, in that row and digit.
pub(super) fn bin_total(
    b: &mut Builder,
    params: &mut Params,
    code: Code,
    count: Type,
    [row, digit]: [Value; 2],
) -> Value {
    let (thread, table_bytes) = (b.thread(), BINS * count.bytes() as usize);
    let own = Memory::Histograms.at(b, params, count, thread);
    let own = b.offset(own, row, code.digits() * table_bytes);
    b.offset(own, digit, table_bytes)
}
