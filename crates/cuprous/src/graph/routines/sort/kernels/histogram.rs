//! The kernel that counts every digit of long rows, in one read of them.

use cuprous_compiler::build::{Builder, Layout};
use cuprous_compiler::ir::{Access, Coordinate, Type};

use super::code::{DIGIT_BITS, digit};
use super::{BINS, Code, Memory, Number, Part, visit_all};
use crate::graph::codegen::{Params, Specification};
use crate::graph::routines::emitter::{Emitter, Int, Table};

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
        let (e, &Self { code, count, items }) = (&Emitter::new(b, params), self);
        let (part, flip) = (Part::nth(e, e.coordinate(Coordinate::Block)), Number::Flip.get(e, Type::I32));
        let (bin, [zero, one]) = (e.thread(), [0, 1].map(|n| e.whole(Type::U32, n)));
        let tables: Vec<Table> = (0..code.digits()).map(|_| e.shared(Layout::of(Type::U32), BINS)).collect();
        tables.iter().for_each(|table| table.set(bin, &[zero.value]));
        e.barrier();

        let scalars = part.elements(e, Memory::Keys, code.ty());
        visit_all(e, part.len, items, |first, distances| {
            let loaded: Vec<Int> =
                distances.iter().map(|&distance| scalars.skip(first).int(distance)).collect();
            for key in loaded.into_iter().map(|bits| code.key(code.encode(bits))) {
                for (nth, table) in tables.iter().enumerate() {
                    table.fetch_add(digit(key, nth * DIGIT_BITS, flip), one);
                }
            }
        });
        e.barrier();

        for (nth, table) in tables.iter().enumerate() {
            let (own, totals) = (table.int(bin), totals(e, code, count, part, e.whole(Type::U32, nth)));
            e.when(own.ne(0), || totals.fetch_add(bin, own.to(count)));
        }
        Some(())
    }
}

/// How many keys of the row of `part` have each value of their `nth` digit.
pub(super) fn totals<'e, 'b>(
    e: &'e Emitter<'b>,
    code: Code,
    count: Type,
    part: Part<'e, 'b>,
    nth: Int<'e, 'b>,
) -> Table<'e, 'b> {
    Memory::Histograms
        .table(e, count, Access::Plain)
        .skip((part.row.to(Type::U64) * code.digits() + nth) * BINS)
}
