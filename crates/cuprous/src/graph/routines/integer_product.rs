//! Products of integer matrices, which no library has. A block takes a tile of the result, and each thread a square
//! of it.

use cuprous_compiler::build::{Builder, Layout};
use cuprous_compiler::ir::{Access, Coordinate, Type};

use super::emitter::{Emitter, Int, Table};
use crate::device::{Argument, Touch};
use crate::graph::codegen::{Cache, Job, Param, Params, Sizes, Specification, THREADS, VECTOR_BYTES, launch};
use crate::graph::program::Program;
use crate::{Device, Result};

const TILE: usize = 64;
const SQUARE: usize = 4;
/// How much of the summed axis is in shared memory at a time.
const DEPTH: usize = 16;
/// The padding spreads a transposing store over the banks.
const PITCH: usize = TILE + SQUARE;

#[derive(Clone, PartialEq, Eq, Hash)]
struct IntegerProduct(Type);

static CACHE: Cache<IntegerProduct> = Cache::new();

/// Writes `count` products `c = a b`, of `m` by `k` and `k` by `n`. For each operand, `places` has the offset of its
/// first element, and its strides along the batch, the rows and the columns. `touches` has the three in order.
///
/// # Safety
/// Those elements are inside their buffers, and no size is zero.
pub(crate) unsafe fn multiply_integers(
    device: &Device,
    [count, m, k, n]: [usize; 4],
    operands: [Argument; 3],
    places: [[isize; 4]; 3],
    touches: &[Touch],
) -> Result<()> {
    let (shape, program, mut extras) = ([count, m, n], Program::default(), vec![m, k, n]);
    for (operand, [offset, strides @ ..]) in operands.iter().zip(places) {
        extras.push(operand.geometry.offset.wrapping_add_signed(offset));
        extras.extend(strides.map(|stride| stride as usize));
    }
    let blocks = [count * m.div_ceil(TILE) * n.div_ceil(TILE), 1];
    let sizes = Sizes { blocks, extras: &extras, scratch: touches, ..Sizes::default() };
    let specification = IntegerProduct(operands[0].element.scalar().unwrap_or(Type::U64));
    launch(&CACHE, &specification, &Job::new(device, &shape, &program, Vec::new()), &sizes)
}

impl Specification for IntegerProduct {
    fn name(&self) -> String {
        format!("matmul_{}", self.0)
    }

    fn generate(&self, b: &mut Builder, params: &mut Params) -> Option<()> {
        let e = &Emitter::new(b, params);
        // The low bits of a sum of products depend on neither the signs nor the high bits.
        let wide = if self.0.bytes() == 8 { Type::U64 } else { Type::U32 };
        let extra = |n| e.param(Param::Extra(n), Type::I64);
        let ([m, k, n], thread) = ([0, 1, 2].map(extra), e.thread());
        let (block, [down, across]) =
            (e.coordinate(Coordinate::Block).to(Type::I64), [m, n].map(|len| (len + (TILE - 1)) / TILE));
        let (matrix, top, left) =
            (block / (down * across), block / across % down * TILE, block % across * TILE);
        let [a, b, c] = [0, 1, 2].map(|own| {
            let [offset, step, row, column] = [3, 4, 5, 6].map(|n| extra(4 * own + n));
            (e.scratch(own, Layout::of(self.0), Access::Plain).skip(offset + matrix * step), row, column)
        });
        let [of_a, of_b] = [(); 2].map(|()| e.shared(Layout::of(wide), DEPTH * PITCH));
        let (row, column) = (thread / (TILE / SQUARE) * SQUARE, thread % (TILE / SQUARE) * SQUARE);
        let sums = e.cells(&[e.whole(wide, 0).value; SQUARE * SQUARE]);

        e.count(e.whole(Type::I64, 0), k, DEPTH, |front| {
            for index in (0..TILE * DEPTH).step_by(THREADS).map(|first| thread + first) {
                // Past an edge, the last element is read again, and only along `k` must it not count.
                let sides = [
                    (of_a, a.0, index / DEPTH, top, m, a.1, index % DEPTH, a.2),
                    (of_b, b.0, index % TILE, left, n, b.2, index / TILE, b.1),
                ];
                for (tile, source, place, start, len, stride, level, level_stride) in sides {
                    let at =
                        (start + place).min(len - 1) * stride + (front + level).min(k - 1) * level_stride;
                    tile.set(
                        level * PITCH + place,
                        &[(front + level).lt(k).select(source.int(at).to(wide), 0).value],
                    );
                }
            }
            e.barrier();
            let mut own: Vec<Int> = sums.get().into_iter().map(|sum| e.of(sum)).collect();
            for level in 0..DEPTH {
                let [xs, ys] = [(of_a, row), (of_b, column)]
                    .map(|(tile, first)| side(e, tile.skip(first), level * PITCH, wide));
                own.iter_mut().enumerate().for_each(|(n, sum)| *sum = *sum + xs[n / SQUARE] * ys[n % SQUARE]);
            }
            sums.set(&own.iter().map(|sum| sum.value).collect::<Vec<_>>());
            e.barrier();
        });

        for (own, sum) in sums.get().into_iter().enumerate() {
            let (i, j) = (top + row + own / SQUARE, left + column + own % SQUARE);
            e.when(i.lt(m) & j.lt(n), || c.0.set(i * c.1 + j * c.2, &[e.of(sum).to(self.0).value]));
        }
        Some(())
    }
}

/// The numbers along one side of a thread's square, from `first` on.
fn side<'e, 'b>(e: &'e Emitter<'b>, tile: Table<'e, 'b>, first: usize, ty: Type) -> Vec<Int<'e, 'b>> {
    let each = VECTOR_BYTES / ty.bytes() as usize;
    let vectors = (0..SQUARE).step_by(each).flat_map(|n| tile.load(e.whole(Type::U32, first + n), each));
    vectors.map(|element| e.of(element[0])).collect()
}
