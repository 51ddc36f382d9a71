//! Convolution on the CPU.

use cuprous_cuda::libraries::Factor;
use cuprous_cuda::libraries::dnn::{Convolution, Steps, Tensor, Unknown};
use rayon::prelude::*;

use crate::Float;
use crate::linalg::product::host::{Matrix, gemm};

/// The strides of the batch, of the channels, and of the places in space, which are numbered in row-major order.
fn strides(tensor: &Tensor) -> [usize; 3] {
    [tensor.strides[0], tensor.strides[1], tensor.strides[tensor.strides.len() - 1]]
}

/// For each place in `y`, and each element of its window: the place in `x`, unless that is padding.
fn taps(x: &Tensor, window: &[usize], y: &Tensor, steps: &Steps) -> Vec<Vec<Option<usize>>> {
    (0..window.len()).fold(vec![vec![Some(0)]], |outer, axis| {
        let len = x.lens[2 + axis];
        let along = |place: usize, tap: usize| {
            (place * steps.stride[axis] + tap * steps.dilation[axis])
                .checked_sub(steps.padding[axis])
                .filter(|&own| own < len)
        };
        let extended = |taps: &[Option<usize>], place| {
            taps.iter()
                .flat_map(|&start| (0..window[axis]).map(move |tap| Some(start? * len + along(place, tap)?)))
                .collect()
        };
        outer.iter().flat_map(|taps| (0..y.lens[2 + axis]).map(|place| extended(taps, place))).collect()
    })
}

/// The known operands are `x` and `w`, `y` and `w`, or `y` and `x`. Each group of each image is one product with a matrix
/// that has a row for each window.
pub(super) fn convolve<T: Float>(problem: &Convolution, first: &[T], second: &[T], result: &mut [T]) {
    let Convolution { unknown, ty, tensors: [x, w, y], steps, .. } = problem;
    let ([image, x_channel, x_place], [width, w_channel, w_place], [output, y_channel, y_place]) =
        (strides(x), strides(w), strides(y));
    let (taps, channels) = (taps(x, &w.lens[2..], y, steps), w.lens[1]);
    let (groups, places) = (x.lens[1] / channels, taps.len());
    let outputs = w.lens[0] / groups;
    // Pairs each element of that matrix with the one of the image that it is.
    let pairs = |group: usize, visit: &mut dyn FnMut(usize, usize)| {
        for (row, taps) in taps.iter().enumerate() {
            for (tap, place) in taps.iter().enumerate().filter_map(|(tap, place)| Some((tap, (*place)?))) {
                (0..channels).for_each(|own| {
                    visit(
                        row * width + tap * w_place + own * w_channel,
                        place * x_place + (group * channels + own) * x_channel,
                    )
                });
            }
        }
    };
    let windows = |image: &[T], group| {
        let mut matrix = vec![T::default(); places * width];
        pairs(group, &mut |to, from| matrix[to] = image[from]);
        matrix
    };
    let by_rows = |start: *const T| Matrix::at(start, [width as isize, 1]);
    let (of_w, of_y) = (|group: usize| group * outputs * width, |group: usize| group * outputs * y_channel);
    let (by_places, by_outputs) =
        ([y_place, y_channel].map(|own| own as isize), [y_channel, y_place].map(|own| own as isize));
    // SAFETY: each matrix lies inside its slice, and the last is inside one that is borrowed for writing.
    let add = |sizes, matrices| unsafe { gemm(*ty, sizes, [Factor::ONE; 2], matrices) };

    result.fill(T::default());
    match unknown {
        Unknown::Y => result.par_chunks_mut(output).zip(first.par_chunks(image)).for_each(|(y, x)| {
            for group in 0..groups {
                let (x, w) =
                    (windows(x, group), Matrix::at(second[of_w(group)..].as_ptr(), [1, width as isize]));
                add(
                    [places, width, outputs],
                    [by_rows(x.as_ptr()), w, Matrix::at(y[of_y(group)..].as_mut_ptr(), by_places)],
                );
            }
        }),
        Unknown::X => result.par_chunks_mut(image).zip(first.par_chunks(output)).for_each(|(dx, dy)| {
            for group in 0..groups {
                let (mut matrix, dy) =
                    (vec![T::default(); places * width], Matrix::at(dy[of_y(group)..].as_ptr(), by_places));
                add(
                    [places, outputs, width],
                    [dy, by_rows(second[of_w(group)..].as_ptr()), by_rows(matrix.as_mut_ptr())],
                );
                pairs(group, &mut |from, to| dx[to] += matrix[from]);
            }
        }),
        Unknown::W => result.par_chunks_mut(outputs * width).enumerate().for_each(|(group, dw)| {
            for (dy, x) in first.chunks(output).zip(second.chunks(image)) {
                let (x, dy) = (windows(x, group), Matrix::at(dy[of_y(group)..].as_ptr(), by_outputs));
                add([outputs, places, width], [dy, by_rows(x.as_ptr()), by_rows(dw.as_mut_ptr())]);
            }
        }),
    }
}
