//! The kernel that writes a program's outputs at every position.

use cuprous_compiler::build::Builder;
use cuprous_compiler::ir::{Axis, Binary, Compare, Coordinate, Value};

use super::access::{Addressing, Cursor};
use super::evaluate::Evaluation;
use super::params::{Cache, Param, Params, Sizes, Specification, launch};
use super::space::{Space, in_memory_order};
use super::tiles::Tiling;
use super::{BYTES_IN_FLIGHT, Job, Operand, THREADS, power_of_two_below};
use crate::Result;
use crate::array::Storage;
use crate::graph::program::{Action, Program};

/// The most that a thread reads at once, from the cache or from memory. It has to fit in registers.
const MAX_LOADED_BYTES: usize = 256;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Elementwise {
    program: Program,
    addressing: Addressing,
    /// How many vectors each thread takes. They are a block's width apart, so that accesses coalesce.
    vectors: usize,
    /// Whether the last block has threads with only some of their positions. Their code is a fifth of the JIT's time.
    is_ragged: bool,
}

/// Writes the outputs of `job` to `targets`, which have its shape.
pub(crate) fn elementwise<'a>(mut job: Job<'a>, targets: &[Storage<'a, 'a>]) -> Result<()> {
    static CACHE: Cache<Elementwise> = Cache::new();
    let (output, len) = (job.operands.len(), targets[0].geometry.len());
    job.add_outputs(targets, targets.iter().map(|target| target.geometry));
    if len == 0 || copies_onto_itself(&job) {
        return Ok(());
    }
    let space =
        Space::new(job.shape, &in_memory_order(0..job.shape.len(), &job.operands[output]), &job.operands);
    if let Some(tiling) = Tiling::new(&job, &space, output) {
        return tiling.run(&job);
    }

    let copies = job.copies();
    let vector_len = space.vector_len(&job.operands, output, &[]).min(copies);
    let moves = |n: usize| !space.strides[n].contains(&0);
    let fresh = job.bytes_read(|n| moves(n) && !is_shifted_copy(&job, &space, n));
    let wanted = BYTES_IN_FLIGHT / (fresh.max(job.operands[output].element.bytes).max(1) * vector_len);
    let affordable = MAX_LOADED_BYTES / (job.bytes_read(moves).max(1) * vector_len);
    // A small job needs its threads more than it needs work for each.
    let spare = len / (vector_len * THREADS * job.device.resident_blocks());
    let vectors = power_of_two_below(wanted.min(affordable).min(8).min(spare).min(copies / vector_len));

    let addressing = Addressing::new(&job.operands, &[&space], 0, vector_len);
    let blocks = [len.div_ceil(THREADS * vectors * vector_len), 1];
    let sizes = Sizes { blocks, spaces: &[&space], ..Sizes::default() };
    let is_ragged = len % (if vectors == 1 { 1 } else { THREADS * vectors } * vector_len) != 0;
    launch(
        &CACHE,
        &Elementwise { program: job.program.clone(), addressing, vectors, is_ragged },
        &job,
        &sizes,
    )
}

/// Whether an earlier operand runs through the same array in the same way, as in a stencil. Then the cache has
/// most of what this one reads.
fn is_shifted_copy(job: &Job, space: &Space, operand: usize) -> bool {
    let buffer = |n: usize| job.operands[n].buffer.map(std::ptr::from_ref);
    (0..operand).any(|n| buffer(n) == buffer(operand) && space.strides[n] == space.strides[operand])
}

fn copies_onto_itself(job: &Job) -> bool {
    let ([step], [from, to @ Operand { buffer: Some(target), .. }]) =
        (&job.program.steps[..], &job.operands[..])
    else {
        return false;
    };
    step.action == Action::Input(0)
        && from.buffer.is_some_and(|source| std::ptr::eq(source, *target))
        && from.geometry.coincides_with(to.geometry)
}

impl Specification for Elementwise {
    fn name(&self) -> String {
        "elementwise".into()
    }

    fn generate(&self, b: &mut Builder, params: &mut Params) -> Option<()> {
        let Self { addressing, vectors, .. } = self;
        let (ty, width) = (addressing.index_type(), addressing.vector_len);
        let (start, len) = (addressing.start(b, params), params.get(b, Param::Total { space: 0 }, ty));
        let [block, thread] = [(Coordinate::Block, THREADS * vectors * width), (Coordinate::Thread, width)]
            .map(|(coordinate, step)| {
                let (index, step) = (b.coordinate(coordinate, Axis::X), addressing.index(b, step));
                let index = b.convert(ty, index);
                b.mul(index, step)
            });
        let first = b.add(block, thread);
        let ahead = |b: &mut Builder, from: Value, by: usize| {
            let by = addressing.index(b, by);
            b.add(from, by)
        };

        let last = ahead(b, first, (vectors - 1) * THREADS * width + width - 1);
        let (done, is_inside) = (b.begin_block(), b.compare(Compare::Lt, last, len));
        b.begin_if(is_inside);
        let positions: Vec<Value> = (0..*vectors).map(|n| ahead(b, first, n * THREADS * width)).collect();
        self.write(b, params, &start, &positions, width)?;
        b.jump(done, &[]);
        b.end();

        let (mut outcome, one) = (Some(()), addressing.index(b, 1));
        if self.is_ragged {
            let step = addressing.index(b, THREADS * width);
            b.count(first, len, step, |b, vector| {
                let end = ahead(b, vector, width);
                let end = b.binary(Binary::Min, end, len);
                b.count(vector, end, one, |b, position| {
                    outcome = self.write(b, params, &start, &[position], 1)
                });
            });
        }
        b.end();
        outcome
    }
}

impl Elementwise {
    /// Computes and stores `count` neighbours from each of `positions`.
    fn write(
        &self,
        b: &mut Builder,
        params: &mut Params,
        start: &Cursor,
        positions: &[Value],
        count: usize,
    ) -> Option<()> {
        let cursors: Vec<Cursor> =
            positions.iter().map(|&position| self.addressing.seek(b, params, start, 0, position)).collect();
        Evaluation::new(&self.program, &self.addressing, cursors, count).write_outputs(b, params)
    }
}
