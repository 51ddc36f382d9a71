//! The elementwise kernel for inputs that lie across their output in memory, as in a transpose.
//!
//! A block takes a tile of two axes: `X`, along which the output is written, and `Y`, along which those inputs are
//! read. They turn in shared memory, so that both sides move whole lines.

use cuprous_compiler::build::Builder;
use cuprous_compiler::ir::{Access, Axis, Binary, Compare, Coordinate, SharedArray, Value};
use smallvec::SmallVec;

use super::access::{Addressing, Cursor, Leaves};
use super::evaluate::Evaluation;
use super::guard::{when_or, zeros};
use super::params::{Cache, Param, Params, Sizes, Specification, launch};
use super::space::Space;
use super::team::split_index;
use super::{Job, SECTOR_BYTES, THREADS, power_of_two_below};
use crate::Result;
use crate::array::Lens;
use crate::graph::program::{Action, Program};

/// The spaces. The last has all the other axes.
const X: usize = 0;
const Y: usize = 1;
const OUTER: usize = 2;

/// What a tile holds of all the inputs that turn. It keeps 64 bytes in flight for each thread.
const TILE_BYTES: usize = 16 << 10;
const MAX_TILE_LEN: usize = 8192;
/// Smaller planes would leave a block idle, and stay in the cache anyway.
const MIN_TILE_LEN: usize = 2 * THREADS;
/// A job this small stays in the cache.
const MIN_LEN: usize = 1 << 13;
/// Of a bank of shared memory.
const BANK_BYTES: usize = 4;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Tiles {
    program: Program,
    /// With vectors along `X`, and along `Y`.
    addressing: [Addressing; 2],
    /// The operands that turn.
    turned: SmallVec<[usize; 2]>,
    sides: [usize; 2],
}

/// The schedule of a tiled kernel.
pub(super) struct Tiling {
    spaces: [Space; 3],
    turned: SmallVec<[usize; 2]>,
    sides: [usize; 2],
    output: usize,
}

impl Tiling {
    /// For `job` over `space`, which follows that `output` through memory, if tiles would pay.
    pub(super) fn new(job: &Job, space: &Space, output: usize) -> Option<Self> {
        let x = space.lens.len().checked_sub(1).filter(|&x| x > 0 && space.len() >= MIN_LEN)?;
        let pace = |operand: usize, axis: usize| space.strides[operand][axis].unsigned_abs();
        let crosses = |operand: usize, y: usize| (1..pace(operand, x)).contains(&pace(operand, y));
        // An input that only guarded steps read may not exist at every position.
        let is_whole = |&n: &usize| {
            job.program.steps.iter().any(|step| step.action == Action::Input(n) && step.guard.is_none())
        };
        let inputs = (0..output).filter(|&n| job.operands[n].buffer.is_some()).filter(is_whole);
        let crossing = inputs.clone().filter(|&n| (0..x).any(|y| crosses(n, y)));
        let lead = crossing.max_by_key(|&n| job.operands[n].traffic(job.shape))?;
        let y = (0..x).filter(|&y| crosses(lead, y)).min_by_key(|&y| pace(lead, y))?;
        let mut turned: SmallVec<[usize; 2]> = inputs.filter(|&n| crosses(n, y)).collect();
        turned.sort_by_key(|&n| n != lead);

        let bytes: usize = turned.iter().map(|&n| job.operands[n].element.bytes).sum();
        let [width, height] = [x, y].map(|axis| space.lens[axis].min(MAX_TILE_LEN).next_power_of_two());
        let len = power_of_two_below(TILE_BYTES.checked_div(bytes)?)
            .min(MAX_TILE_LEN)
            .min(THREADS * job.copies())
            .min(width * height);
        // Writing part of a sector is slow, so rows that do not fill theirs are cut less often.
        let row_bytes = space.lens[x] * job.operands[output].element.bytes;
        let widening = if row_bytes.is_multiple_of(SECTOR_BYTES) { 1 } else { 2 };
        let height = power_of_two_below(len.isqrt() / widening).max(len / width).min(height);
        let others: Lens = (0..x).filter(|&axis| axis != y).collect();
        let spaces = || [&[x][..], &[y], &others].map(|axes| space.only(axes));
        (len >= MIN_TILE_LEN).then(|| Self {
            spaces: spaces(),
            turned,
            sides: [len / height, height],
            output,
        })
    }

    pub(super) fn run(self, job: &Job) -> Result<()> {
        static CACHE: Cache<Tiles> = Cache::new();
        let (Self { turned, sides, .. }, spaces) = (&self, self.spaces.each_ref());
        let addressing = [(X, self.output), (Y, turned[0])].map(|(along, lead)| {
            let widest = spaces[along].vector_len(&job.operands, lead, &[spaces[1 - along], spaces[OUTER]]);
            let fitting = (1 << spaces[along].len().trailing_zeros())
                .min(sides[along])
                .min(sides[X] * sides[Y] / THREADS);
            Addressing::new(&job.operands, &spaces, along, widest.min(fitting))
        });
        let tiles = [X, Y].map(|space| spaces[space].len().div_ceil(sides[space]));
        let blocks = [tiles[X] * tiles[Y] * spaces[OUTER].len(), 1];
        let kernel =
            Tiles { program: job.program.clone(), addressing, turned: turned.clone(), sides: *sides };
        launch(&CACHE, &kernel, job, &Sizes { blocks, spaces: &spaces, extras: &tiles, ..Sizes::default() })
    }
}

/// A vector of a tile.
struct Spot {
    cursor: Cursor,
    exists: Value,
    /// Its `u32` coordinates in the tile.
    within: [Value; 2],
}

impl Specification for Tiles {
    fn name(&self) -> String {
        "elementwise_tiled".into()
    }

    fn generate(&self, b: &mut Builder, params: &mut Params) -> Option<()> {
        let (plane, corner) = self.origin(b, params);
        let shared: Vec<Value> = self.turned.iter().map(|&operand| self.declare(b, operand)).collect();
        let reads = self.spots(b, params, &plane, corner, Y);
        self.turn(b, params, &reads, &shared)?;
        b.barrier();

        let (writes, addressing) = (self.spots(b, params, &plane, corner, X), &self.addressing[X]);
        let (cursors, enabled) = writes.iter().map(|spot| (spot.cursor.clone(), Some(spot.exists))).unzip();
        let mut evaluation =
            Evaluation::new(&self.program, addressing, cursors, addressing.vector_len).only_where(enabled);
        for (&operand, &tile) in self.turned.iter().zip(&shared) {
            let (element, mut elements) = (addressing.element(operand), Vec::new());
            for (spot, n) in writes.iter().flat_map(|spot| (0..addressing.vector_len).map(move |n| (spot, n)))
            {
                let place = self.place(b, tile, operand, spot, n * self.pitch(operand));
                elements.push(b.load_elements(element, 1, place.into(), element.align, Access::Plain));
            }
            let readers =
                (0..).zip(&self.program.steps).filter(|(_, step)| step.action == Action::Input(operand));
            readers.for_each(|(id, _)| evaluation.set(id, elements.clone()));
        }
        evaluation.write_outputs(b, params)
    }
}

impl Tiles {
    /// The start of this block's plane, and the corner of its tile there.
    fn origin(&self, b: &mut Builder, params: &mut Params) -> (Cursor, [Value; 2]) {
        let addressing = &self.addressing[X];
        let mut rest = b.coordinate(Coordinate::Block, Axis::X);
        let corner = [X, Y].map(|space| {
            let tiles = params.get(b, Param::Extra(space), b.ty(rest));
            let (tile, side) = (b.binary(Binary::Rem, rest, tiles), addressing.index(b, self.sides[space]));
            rest = b.binary(Binary::Div, rest, tiles);
            let tile = b.convert(addressing.index_type(), tile);
            b.mul(tile, side)
        });
        let (start, plane) = (addressing.start(b, params), b.convert(addressing.index_type(), rest));
        (addressing.seek(b, params, &start, OUTER, plane), corner)
    }

    /// This thread's vectors, when neighbouring threads lie `along` that space.
    fn spots(
        &self,
        b: &mut Builder,
        params: &mut Params,
        plane: &Cursor,
        corner: [Value; 2],
        along: usize,
    ) -> Vec<Spot> {
        let addressing = &self.addressing[along];
        let (ty, width) = (addressing.index_type(), addressing.vector_len);
        let (thread, in_line) = (b.coordinate(Coordinate::Thread, Axis::X), self.sides[along] / width);
        let (line, vector) = split_index(b, thread, in_line);
        let spot = |first: usize| {
            let [lines, vectors, width] =
                [first / in_line, first % in_line, width].map(|n| b.constant(n as u32));
            let (mut within, vector) = ([b.add(line, lines); 2], b.add(vector, vectors));
            within[along] = b.mul(vector, width);
            let (mut cursor, mut exists) = (plane.clone(), b.constant(true));
            for space in [along, 1 - along] {
                let (offset, len) = (b.convert(ty, within[space]), params.get(b, Param::Total { space }, ty));
                let position = b.add(corner[space], offset);
                let is_inside = b.compare(Compare::Lt, position, len);
                (cursor, exists) =
                    (addressing.seek(b, params, &cursor, space, position), b.and(exists, is_inside));
            }
            Spot { cursor, exists, within }
        };
        (0..self.sides[X] * self.sides[Y] / width).step_by(THREADS).map(spot).collect()
    }

    /// Copies the inputs at `spots` to their tiles in shared memory.
    fn turn(&self, b: &mut Builder, params: &mut Params, spots: &[Spot], shared: &[Value]) -> Option<()> {
        let (addressing, mut loaded) = (&self.addressing[Y], Vec::<(usize, Value, &Spot, Leaves)>::new());
        let count = addressing.vector_len;
        for spot in spots {
            for (&operand, &tile) in self.turned.iter().zip(shared) {
                let nothing = zeros(b, std::iter::repeat_n(addressing.element(operand), count));
                let load =
                    |b: &mut Builder| Some(addressing.load(b, params, &spot.cursor, operand, count).concat());
                loaded.push((operand, tile, spot, when_or(b, Some(spot.exists), &nothing, load)?));
            }
        }
        for (operand, tile, spot, leaves) in loaded {
            let (element, place) = (addressing.element(operand), self.place(b, tile, operand, spot, 0));
            let starts = (count * element.bytes) | (self.pitch(operand) * element.bytes) | BANK_BYTES;
            b.store_elements(
                element,
                count,
                place.into(),
                element.align.max(1 << starts.trailing_zeros()),
                &leaves,
            );
        }
        Some(())
    }

    /// The elements from one line along `Y` to the next. The gap spreads a line along `X` over the banks.
    fn pitch(&self, operand: usize) -> usize {
        self.sides[Y] + BANK_BYTES.div_ceil(self.addressing[Y].element(operand).bytes.max(1))
    }

    fn declare(&self, b: &mut Builder, operand: usize) -> Value {
        let element = self.addressing[Y].element(operand);
        let bytes = self.sides[X] * self.pitch(operand) * element.bytes;
        b.shared(SharedArray { bytes: bytes as u32, align: element.align.max(BANK_BYTES) as u32 })
    }

    /// The address in `tile` of what is that many elements `beyond` the spot.
    fn place(&self, b: &mut Builder, tile: Value, operand: usize, spot: &Spot, beyond: usize) -> Value {
        let ([pitch, beyond], bytes) = (
            [self.pitch(operand), beyond].map(|n| b.constant(n as u32)),
            self.addressing[Y].element(operand).bytes,
        );
        let line = b.mul(spot.within[X], pitch);
        let index = b.add(line, spot.within[Y]);
        let place = b.offset(tile, index, bytes);
        b.offset(place, beyond, bytes)
    }
}
