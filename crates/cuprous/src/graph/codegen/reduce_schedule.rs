//! Shares a reduction of any shape out among the threads of the whole device.
//!
//! Neighbouring threads follow the main input through memory, whether that is along a reduced axis or
//! a kept one. When there are too few results to go round, blocks also split the reduced axes, and a
//! second kernel combines their partial states. No atomics are used, so the bits never vary.

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::{Type, WARP_SIZE};
use smallvec::{SmallVec, smallvec};

use super::access::Addressing;
use super::accumulate::Accumulator;
use super::params::{Cache, Sizes, launch};
use super::reduce::{Ending, KEPT, REDUCED, Reduce};
use super::space::{Space, in_memory_order};
use super::{BYTES_IN_FLIGHT, Job, MAX_COPIED_STEPS, Operand, THREADS, power_of_two_below};
use crate::Result;
use crate::array::{AxisMap, Geometry, Lens};
use crate::device::{Buffer, Mode};
use crate::graph::fuse::{Action, Program, Step};
use crate::graph::op::Reducer;

/// How many times over the blocks should fill the device, so that the last to finish hold little up.
const WAVES: usize = 4;

/// The most vectors that a thread adds one after another. It bounds the rounding error of a sum.
const MAX_SERIAL_VECTORS: usize = 1024;

const MAX_SPLITS: usize = 65_535;

/// The most that a thread's states may take, since those of a whole block pass through shared memory.
const MAX_STATE_BYTES: usize = (32 << 10) / THREADS;

/// Writes that `result` of reducing `job` along `axes` to `target`, in row-major order.
pub(in crate::graph) fn reduce(
    job: Job,
    reducer: Reducer,
    axes: u32,
    result: usize,
    target: &Buffer,
) -> Result<()> {
    let is_reduced = |axis: usize| axes >> axis & 1 == 1;
    let kept_shape: Lens =
        job.shape.iter().enumerate().map(|(axis, &len)| if is_reduced(axis) { 1 } else { len }).collect();
    let results: usize = kept_shape.iter().product();
    if results == 0 {
        return Ok(());
    }
    let count = job.shape.iter().product::<usize>() / results;
    let element = job.program.steps[usize::from(job.program.outputs[0])].element;
    let accumulator = Accumulator {
        reducer,
        element,
        position: if u32::try_from(count).is_ok() { Type::U32 } else { Type::U64 },
    };
    let finished = Outputs {
        buffers: smallvec![(target, if result == 1 { Layout::of(Type::I64) } else { element })],
        ending: Ending::Finish { result },
    };

    let device = job.device;
    let first = Pass::new(job, axes, &kept_shape, accumulator, false);
    let splits = first.splits;
    if splits == 1 {
        return first.run(finished, count);
    }
    let partials = accumulator.parts().map(|part| Ok((Buffer::new(device, part, splits * results)?, part)));
    let partials = partials.collect::<Result<SmallVec<[_; 2]>>>()?;
    first.run(
        Outputs {
            buffers: partials.iter().map(|(buffer, part)| (buffer, *part)).collect(),
            ending: Ending::Partial,
        },
        count,
    )?;

    let geometry = Geometry::contiguous(&[splits, results]);
    let program = Program {
        steps: partials
            .iter()
            .enumerate()
            .map(|(n, &(_, element))| Step { action: Action::Input(n), element })
            .collect(),
        outputs: (0..partials.len() as u16).collect(),
    };
    let operands = partials.iter().map(|(buffer, element)| Operand {
        buffer: Some(buffer),
        element,
        geometry: &geometry,
    });
    let job =
        Job { device, shape: &geometry.shape, program: &program, words: &[], operands: operands.collect() };
    Pass::new(job, 1, &[1, results], accumulator, true).run(finished, count)
}

struct Outputs<'a> {
    buffers: SmallVec<[(&'a Buffer, &'static Layout); 2]>,
    ending: Ending,
}

/// One kernel of a reduction, scheduled but for its outputs.
struct Pass<'a> {
    job: Job<'a>,
    accumulator: Accumulator,
    merges: bool,
    /// Where a result goes, for each position of the job.
    results: Geometry,
    spaces: [Space; 2],
    /// The space that neighbouring threads, and a thread's vector, lie along.
    along: usize,
    vector_len: usize,
    vectors: usize,
    /// The threads that share a result.
    team: usize,
    /// Blocks along the kept axes.
    tiles: usize,
    /// Blocks along the reduced axes, and the positions that each takes.
    splits: usize,
    chunk: usize,
}

impl<'a> Pass<'a> {
    fn new(job: Job<'a>, axes: u32, kept_shape: &[usize], accumulator: Accumulator, merges: bool) -> Self {
        // A view of no elements has no strides, but each result of an empty reduction has its own place.
        let spread: Lens = job.shape.iter().map(|&len| len.max(1)).collect();
        let results = Geometry::contiguous(kept_shape).view(&AxisMap::stretch(kept_shape, &spread));
        let mut operands = job.operands.clone();
        operands.push(Operand { buffer: None, element: accumulator.element, geometry: &results });
        let traffic = |operand: &Operand| {
            let moving = job.shape.iter().zip(&operand.geometry.strides).filter(|(_, stride)| **stride != 0);
            operand
                .buffer
                .map_or(0, |_| moving.map(|(len, _)| len).product::<usize>() * operand.element.bytes)
        };
        let lead = (0..operands.len()).rev().max_by_key(|&n| traffic(&operands[n])).unwrap_or(0);

        let axes_where =
            |is_reduced: u32| (0..job.shape.len()).filter(move |axis| axes >> axis & 1 == is_reduced);
        // Positions are counted in row-major order, so their axes cannot be reordered.
        let reduced = if accumulator.reducer.finds_position() {
            axes_where(1).collect()
        } else {
            in_memory_order(axes_where(1), &operands[lead])
        };
        let spaces = [in_memory_order(axes_where(0), &operands[lead]), reduced]
            .map(|axes| Space::new(job.shape, &axes, &operands));
        let pace = |space: &Space| {
            space.inner_stride(lead).filter(|&stride| stride != 0).map_or(usize::MAX, isize::unsigned_abs)
        };
        let along = if pace(&spaces[KEPT]) < pace(&spaces[REDUCED]) { KEPT } else { REDUCED };

        let copies = power_of_two_below(MAX_COPIED_STEPS / job.program.size());
        let mut vector_len = spaces[along].vector_len(&operands, lead, Some(&spaces[1 - along])).min(copies);
        if along == KEPT {
            // Each of a vector's results has a state of its own, and there is no code for a part of a vector.
            let state_bytes: usize = accumulator.parts().map(|part| part.bytes).sum();
            let affordable = power_of_two_below(MAX_STATE_BYTES / state_bytes);
            vector_len = vector_len.min(affordable).min(1 << spaces[KEPT].len().trailing_zeros());
        }
        let streamed: usize = operands
            .iter()
            .filter(|operand| traffic(operand) * 8 >= traffic(&operands[lead]).max(1))
            .map(|operand| operand.element.bytes)
            .sum();
        let wanted = BYTES_IN_FLIGHT / (streamed.max(1) * vector_len);
        let vectors = power_of_two_below(wanted.min(8).min(copies / vector_len));

        let width = |space: usize| if space == along { vector_len } else { 1 };
        let [kept, reduced] = [KEPT, REDUCED].map(|space| spaces[space].len().div_ceil(width(space)));
        let resident = job.device.resident_blocks();
        // A team is as large as has work for a whole turn of the loop, or as it takes to occupy the device.
        let busy = power_of_two_below(reduced / vectors);
        let needed = (resident * THREADS / kept).min(reduced).next_power_of_two();
        // Along kept axes, a warp's width of threads reads each row.
        let most =
            if along == KEPT { THREADS / kept.next_power_of_two().min(WARP_SIZE as usize) } else { THREADS };
        let team = busy.max(needed).min(most);
        let tiles = kept.div_ceil(THREADS / team);

        let turn = team * vectors * width(REDUCED);
        let turns = spaces[REDUCED].len().div_ceil(turn).max(1);
        let for_speed = (WAVES * resident / tiles).min(turns / 2);
        let splits = if merges {
            1
        } else {
            for_speed.max((turns * vectors).div_ceil(MAX_SERIAL_VECTORS)).clamp(1, MAX_SPLITS)
        };
        let turns_each = turns.div_ceil(splits);
        let (splits, chunk) = (turns.div_ceil(turns_each), turns_each * turn);
        Self {
            job,
            accumulator,
            merges,
            results,
            spaces,
            along,
            vector_len,
            vectors,
            team,
            tiles,
            splits,
            chunk,
        }
    }

    /// `count` elements go into each result, over both kernels.
    fn run(self, Outputs { buffers, ending }: Outputs, count: usize) -> Result<()> {
        static CACHE: Cache<Reduce> = Cache::new();
        let Self {
            job,
            accumulator,
            merges,
            results,
            mut spaces,
            along,
            vector_len,
            vectors,
            team,
            tiles,
            splits,
            chunk,
        } = self;
        // The outputs live less long than the inputs.
        let mut job: Job = job;
        for &(buffer, element) in &buffers {
            job.operands.push(Operand { buffer: Some(buffer), element, geometry: &results });
        }
        for space in &mut spaces {
            space
                .strides
                .resize(job.operands.len(), space.strides[job.operands.len() - buffers.len()].clone());
        }
        let spaces = spaces.each_ref();
        let addressing = Addressing::new(&job.operands, buffers.len(), &spaces, along, vector_len);
        let kernel = Reduce {
            program: job.program.clone(),
            addressing,
            accumulator,
            merges,
            ending,
            along,
            vectors,
            team,
        };
        let sizes = Sizes {
            blocks: [tiles, splits],
            spaces: &spaces,
            extras: &[chunk, count],
            outputs: (Mode::Overwrite, buffers.len()),
        };
        launch(&CACHE, &kernel, &job, &sizes)
    }
}
