//! Transforms on the CPU, by rustfft in `f64`.

use cuprous_cuda::libraries::fft::{Batch, Kind, Transform};
use rustfft::{FftDirection, FftPlanner};

use crate::Complex;
use crate::device::{Argument, typed};
use crate::element::{from_parts, parts_of};
use crate::parallel::each_chunk;

type Point = Complex<f64>;

/// About how many points a thread takes at a time.
const SHARE: usize = 1 << 14;

/// # Safety
/// As for cuFFT's, with arrays on the CPU.
pub(super) unsafe fn transform(
    Transform { kind, lens, batch, .. }: &Transform,
    input: Argument,
    output: Argument,
) {
    let direction = if matches!(kind, Kind::Forward | Kind::RealForward) {
        FftDirection::Forward
    } else {
        FftDirection::Inverse
    };
    let (others, len) = (&lens[..lens.len() - 1], lens[lens.len() - 1]);
    let over = |points: &mut [Point], lens: &[usize], mut inner| {
        for &len in lens.iter().rev() {
            along(points, len, inner, direction);
            inner *= len;
        }
    };
    // SAFETY: the caller vouches for the input.
    let mut points: Vec<Point> = typed!(input.ty(), T => unsafe { input.slice::<T>() }.iter().map(|&x| from_parts(parts_of(x))).collect());
    let half = len / 2 + 1;
    match (kind, *batch) {
        (Kind::RealForward, _) => {
            along(&mut points, len, 1, direction);
            points = points.chunks(len).flat_map(|line| &line[..half]).copied().collect();
            over(&mut points, others, half);
        }
        (Kind::RealInverse, _) => {
            over(&mut points, others, half);
            let whole = |line: &[Point], k: usize| if k < half { line[k] } else { line[len - k].conj() };
            points = points.chunks(half).flat_map(|line| (0..len).map(move |k| whole(line, k))).collect();
            along(&mut points, len, 1, direction);
        }
        (_, Batch::Outer(_)) => over(&mut points, lens, 1),
        (_, Batch::Inner(count)) => over(&mut points, lens, count),
    }
    // SAFETY: the caller vouches for the output.
    typed!(output.ty(), T => unsafe { output.slice_mut::<T>() }.iter_mut().zip(points).for_each(|(to, y)| *to = from_parts(parts_of(y))));
}

/// Transforms the lines of `len` points that are `inner` apart.
fn along(points: &mut [Point], len: usize, inner: usize, direction: FftDirection) {
    if inner > 1 {
        let mut lines = transposed(points, len, inner);
        along(&mut lines, len, 1, direction);
        return points.copy_from_slice(&transposed(&lines, inner, len));
    }
    // A plan costs about as much as one line, so none is kept.
    let plan = FftPlanner::new().plan_fft(len, direction);
    each_chunk(points, SHARE.next_multiple_of(len), 1, |_, lines| plan.process(lines));
}

/// Each of the matrices with those sides, transposed.
fn transposed(points: &[Point], rows: usize, columns: usize) -> Vec<Point> {
    let mut result = vec![Point::default(); points.len()];
    each_chunk(&mut result, rows, SHARE.div_ceil(rows), |line, to| {
        let column = points[line / columns * columns * rows + line % columns..].iter().step_by(columns);
        to.iter_mut().zip(column).for_each(|(to, &point)| *to = point);
    });
    result
}
