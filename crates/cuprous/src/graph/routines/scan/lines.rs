//! The scan in which each thread walks down a vector of neighbouring lines.

use cuprous_compiler::build::Builder;
use cuprous_compiler::ir::Coordinate;

use super::Operator;
use super::tuning::{MAX_WALKED_BYTES, MAX_WALKED_ROWS};
use crate::Result;
use crate::array::Lens;
use crate::graph::codegen::{
    Addressing, Cache, Job, Param, Params, Sizes, Space, Specification, THREADS, launch,
};
use crate::graph::program::Program;
use crate::graph::routines::emitter::Emitter;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Lines {
    program: Program,
    operator: Operator,
    /// Its first space goes across the lines, and its second along them.
    addressing: Addressing,
    rows_at_once: usize,
}

/// The job's last operand is the result.
pub(super) fn walk(job: &Job, operator: Operator, axis: usize) -> Result<()> {
    static CACHE: Cache<Lines> = Cache::new();
    let others: Lens = (0..job.shape.len()).filter(|&other| other != axis).collect();
    let [across, along] = [&others[..], &[axis]].map(|axes| Space::new(job.shape, axes, &job.operands));
    let (output, copies) = (job.operands.len() - 1, job.copies().min(operator.copies()));
    let divides_evenly = 1 << across.len().trailing_zeros();
    let width = across.vector_len(&job.operands, output, &[&along]).min(copies).min(divides_evenly);
    let bytes = width * job.bytes_read(|_| true).max(operator.element().bytes);
    let most = MAX_WALKED_ROWS.min(MAX_WALKED_BYTES / bytes).min(copies / width);
    let rows_at_once = along.len().next_power_of_two().min(most).max(1);

    let spaces = &[&across, &along];
    let addressing = Addressing::new(&job.operands, spaces, 0, width);
    let sizes = Sizes { blocks: [across.len().div_ceil(THREADS * width), 1], spaces, ..Sizes::default() };
    launch(&CACHE, &Lines { program: job.program.clone(), operator, addressing, rows_at_once }, job, &sizes)
}

impl Specification for Lines {
    fn name(&self) -> String {
        "scan_lines".into()
    }

    fn generate(&self, b: &mut Builder, params: &mut Params) -> Option<()> {
        let (Self { program, operator, addressing, rows_at_once }, e) = (self, &Emitter::new(b, params));
        let (ty, width) = (addressing.index_type(), addressing.vector_len);
        let [lines, rows] = [0, 1].map(|space| e.param(Param::Total { space }, ty));
        let line = (e.coordinate(Coordinate::Block).to(ty) * THREADS + e.thread()) * width;
        let states: Vec<_> = (0..width).map(|_| e.cells(&operator.blank(e))).collect();
        e.count(e.whole(ty, 0), line.lt(lines).select(rows, 0), *rows_at_once, |first| {
            let cursor = |n| e.seek(addressing, &[line, (first + n).min(rows - 1)]);
            let cursors: Vec<_> = (0..*rows_at_once).map(cursor).collect();
            let elements = e.with(|b, params| program.at(b, params, addressing, &cursors, width))?;
            for (n, (cursor, elements)) in cursors.iter().zip(elements.chunks(width)).enumerate() {
                let continues = if n == 0 { first.ne(0) } else { e.truth(true) };
                e.when((first + n).lt(rows), || {
                    let mut results = Vec::new();
                    for (state, element) in states.iter().zip(elements) {
                        state.set(&operator.join_if(e, continues, &state.get(), element)?);
                        results.push(operator.finish(e, &state.get()));
                    }
                    e.with(|b, params| {
                        addressing.store(b, params, cursor, addressing.operand_count() - 1, &results)
                    });
                    Some(())
                })?;
            }
            Some(())
        })
    }
}
