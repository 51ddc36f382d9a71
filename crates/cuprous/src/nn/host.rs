//! Convolution on the CPU.

use std::ops::Range;

use cuprous_cuda::libraries::Factor;
use cuprous_cuda::libraries::dnn::{Convolution, Unknown};

use crate::Float;
use crate::linalg::product::host::{Matrix, gemm};
use crate::parallel::each_chunk;

/// About the most elements of windows that are laid out at a time.
const BLOCK: usize = 1 << 18;

/// A matrix with a row for the window at each of some `places` of one group. Its columns are in the order of the
/// weights.
struct Windows<'p> {
    problem: &'p Convolution,
    group: usize,
    places: Range<usize>,
}

impl Windows<'_> {
    /// Pairs each element of the matrix that is no padding with the element of the image that it is.
    fn pair(&self, mut visit: impl FnMut(usize, usize)) {
        let Convolution { tensors: [x, w, y], steps, .. } = self.problem;
        let (width, channels, mut taps, mut next) = (w.strides[0], w.lens[1], Vec::new(), Vec::new());
        for (row, mut place) in self.places.clone().enumerate() {
            taps.splice(.., [(row * width, self.group * channels * x.strides[1])]);
            for axis in (2..x.lens.len()).rev() {
                let first = place % y.lens[axis] * steps.stride[axis - 2];
                for tap in 0..w.lens[axis] {
                    let read = (first + tap * steps.dilation[axis - 2]).wrapping_sub(steps.padding[axis - 2]);
                    if read < x.lens[axis] {
                        next.extend(
                            taps.iter().map(|(own, from)| {
                                (own + tap * w.strides[axis], from + read * x.strides[axis])
                            }),
                        );
                    }
                }
                taps.splice(.., next.drain(..));
                place /= y.lens[axis];
            }
            for (own, from) in &taps {
                (0..channels)
                    .for_each(|channel| visit(own + channel * w.strides[1], from + channel * x.strides[1]));
            }
        }
    }

    fn zeros<T: Float>(&self) -> Vec<T> {
        vec![T::default(); self.places.len() * self.problem.tensors[1].strides[0]]
    }

    fn of<T: Float>(&self, image: &[T]) -> Vec<T> {
        let mut matrix = self.zeros();
        self.pair(|own, from| matrix[own] = image[from]);
        matrix
    }
}

/// The known operands are `x` and `w`, `y` and `w`, or `y` and `x`. It is all products with [`Windows`].
pub(super) fn convolve<T: Float>(problem: &Convolution, first: &[T], second: &[T], result: &mut [T]) {
    let Convolution { unknown, ty, tensors: [x, w, y], .. } = problem;
    let (image, width, [output, y_channel, y_place]) =
        (x.strides[0], w.strides[0], [0, 1, y.lens.len() - 1].map(|axis| y.strides[axis]));
    let (groups, places, rows) = (x.lens[1] / w.lens[1], output / y.lens[1], BLOCK.div_ceil(width));
    let outputs = w.lens[0] / groups;
    // Each comes with where its group's weights start, and where its part of `y` does.
    let blocks = |group: usize| {
        (0..places).step_by(rows).map(move |start| {
            let windows = Windows { problem, group, places: start..places.min(start + rows) };
            (
                windows.places.len(),
                windows,
                group * outputs * width,
                group * outputs * y_channel + start * y_place,
            )
        })
    };
    let by_rows = |start: *const T| Matrix::at(start, [width as isize, 1]);
    let [by_places, by_outputs] =
        [[y_place, y_channel], [y_channel, y_place]].map(|strides| strides.map(|own| own as isize));
    // SAFETY: each matrix lies inside its slice, and the last is inside one that is borrowed for writing.
    let add = |sizes, matrices| unsafe { gemm(*ty, sizes, [Factor::ONE; 2], matrices) };

    result.fill(T::default());
    match unknown {
        Unknown::Y => each_chunk(result, output, 1, |n, y| {
            let x = &first[n * image..][..image];
            for (len, windows, of_w, of_y) in (0..groups).flat_map(blocks) {
                let (x, w) = (windows.of(x), Matrix::at(second[of_w..].as_ptr(), [1, width as isize]));
                add(
                    [len, width, outputs],
                    [by_rows(x.as_ptr()), w, Matrix::at(y[of_y..].as_mut_ptr(), by_places)],
                );
            }
        }),
        Unknown::X => each_chunk(result, image, 1, |n, dx| {
            let dy = &first[n * output..][..output];
            for (len, windows, of_w, of_y) in (0..groups).flat_map(blocks) {
                let (mut matrix, dy) = (windows.zeros::<T>(), Matrix::at(dy[of_y..].as_ptr(), by_places));
                add(
                    [len, outputs, width],
                    [dy, by_rows(second[of_w..].as_ptr()), by_rows(matrix.as_mut_ptr())],
                );
                windows.pair(|own, to| dx[to] += matrix[own]);
            }
        }),
        Unknown::W => each_chunk(result, outputs * width, 1, |group, dw| {
            for (dy, x) in first.chunks(output).zip(second.chunks(image)) {
                for (len, windows, _, of_y) in blocks(group) {
                    let (x, dy) = (windows.of(x), Matrix::at(dy[of_y..].as_ptr(), by_outputs));
                    add([outputs, len, width], [dy, by_rows(x.as_ptr()), by_rows(dw.as_mut_ptr())]);
                }
            }
        }),
    }
}
