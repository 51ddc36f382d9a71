//! The node of a product that does not fuse.

use std::fmt;

use cuprous_cuda::libraries::Factor;
use cuprous_cuda::libraries::blas::{self, Epilogue, Gemm, Layout};

use super::batches::Batches;
use super::host::{self, Matrix};
use crate::device::capture::Extra;
use crate::device::{Argument, Mode, Touch, data_type};
use crate::graph::{LibraryCall, Pull, Slopes, Untyped, multiply_integers};
use crate::linalg::Precision;
use crate::parallel::each_index;
use crate::{Device, Result};

/// `alpha a b`, for the inputs `a` and `b`; or with `beta`, `alpha a b + beta c` for `c`, `a` and `b`.
/// A product of integers has no factors. Only one of `f32`s has an epilogue, whose bias is the last input.
#[derive(Clone, PartialEq)]
pub(crate) struct Product {
    pub(crate) precision: Precision,
    pub(in crate::linalg) alpha: Factor,
    pub(in crate::linalg) beta: Option<Factor>,
    pub(in crate::linalg) epilogue: Epilogue,
}

impl Product {
    /// `a b`.
    pub(crate) fn plain(precision: Precision) -> Self {
        Self { precision, alpha: Factor::ONE, beta: None, epilogue: Epilogue::default() }
    }
}

/// How cuBLAS would see the transpose of such a matrix, if it can.
fn layout([rows, columns]: [usize; 2], [down, across]: [isize; 2], step: isize) -> Option<Layout> {
    let lying = |is_transposed, lines: usize, len: usize, apart: isize, along: isize| {
        let pitch = if lines == 1 { len } else { usize::try_from(apart).ok()? };
        let fits = (len == 1 || along == 1) && pitch >= len && (lines == 1 || i32::try_from(pitch).is_ok());
        fits.then_some(Layout { is_transposed, pitch, step: usize::try_from(step).ok()? })
    };
    lying(false, rows, columns, down, across).or_else(|| lying(true, columns, rows, across, down))
}

impl LibraryCall for Product {
    fn can_read(&self, input: Argument) -> bool {
        let (Some(&sizes), Some((batch, &strides))) =
            (input.shape().last_chunk(), input.geometry.strides.split_last_chunk())
        else {
            // It is the bias.
            return input.is_dense();
        };
        // The other two ways take any strides.
        !input.device().is_gpu()
            || data_type(input.element).is_none()
            || layout(sizes, strides, batch.iter().copied().min().unwrap_or(0)).is_some()
    }

    fn takes_halves(&self) -> bool {
        true
    }

    fn accumulates(&self) -> bool {
        self.beta.is_some()
    }

    /// A product with a vector may use the handle's own workspace.
    fn extra(&self, results: &[Argument]) -> Extra {
        if results[0].shape().iter().rev().take(2).all(|&len| len > 1) {
            Extra::Workspace
        } else {
            Extra::Singleton
        }
    }

    fn pull(&self, pull: &Pull) -> Option<Slopes> {
        let (ct, a, b) = (pull.cotangent(), pull.input(0), pull.input(1));
        let of_a = ct.matmul(&b.adjoint(), self.precision).sum_to(a.shape());
        // A batch that shares `b` is more rows, and needs no sum afterwards.
        let rows = |own: &Untyped| match (own.shape().split_last(), b.shape().len()) {
            (Some((&last, others)), 2) => own.reshape(&[others.iter().product(), last]),
            _ => own.clone(),
        };
        let of_b = rows(&a).adjoint().matmul(&rows(&ct), self.precision).sum_to(b.shape());
        (*self == Self::plain(self.precision)).then(|| vec![Some(of_a), Some(of_b)])
    }

    fn run(
        &self,
        device: &Device,
        inputs: &[Argument],
        results: &[Argument],
        touches: &[Touch],
    ) -> Result<()> {
        let operands = [inputs[0], inputs[1], results[0]];
        let bias = inputs.get(2).copied();
        let batches = Batches::new(operands.map(|operand| operand.geometry));
        let Batches { sizes: [m, k, n], strides, run: (count, steps), .. } = batches;
        let factors = [self.alpha, self.beta.unwrap_or(Factor::ZERO)];

        let Some(ty) = data_type(results[0].element) else {
            return (0..batches.runs()).try_for_each(|run| {
                let offsets = batches.offsets(run);
                let places =
                    [0, 1, 2].map(|own| [offsets[own], steps[own], strides[own][0], strides[own][1]]);
                let touches = [
                    touches[0],
                    touches[1],
                    results[0].touch(if run == 0 { Mode::Overwrite } else { Mode::Write }),
                ];
                // SAFETY: the places come from the operands' own geometries, which are not empty.
                unsafe { multiply_integers(device, [count, m, k, n], operands, places, &touches) }
            });
        };
        let on_gpu = |stream: &_| {
            // Column-major, the result is `bᵀ aᵀ`.
            let layouts = [(1, [k, n]), (0, [m, k]), (2, [m, n])]
                .map(|(own, sizes)| layout(sizes, strides[own], steps[own]));
            let [Some(b), Some(a), Some(c)] = layouts else {
                return Err(cuprous_cuda::Error::Unsupported { what: "a product with rows so far apart" });
            };
            let problem = Gemm {
                ty,
                precision: self.precision.inner(),
                m: n,
                n: m,
                k,
                count,
                layouts: [b, a, c],
                epilogue: self.epilogue,
            };
            (0..batches.runs()).map(|run| batches.offsets(run)).try_for_each(|offsets| {
                // SAFETY: the problem describes the operands' own geometries, and the result is apart from the inputs.
                unsafe {
                    blas::gemm(
                        stream,
                        &problem,
                        factors,
                        [1, 0, 2].map(|own| operands[own].at(offsets[own])),
                        bias.map(Argument::start),
                    )
                }
            })
        };
        let on_host = || {
            each_index(batches.runs() * count, 1, |index| {
                let (offsets, within) = (batches.offsets(index / count), (index % count) as isize);
                let matrices = [0, 1, 2].map(|own| {
                    Matrix::at(operands[own].pointer::<u8>(offsets[own] + within * steps[own]), strides[own])
                });
                // SAFETY: as on a GPU, and each index has a part of the result to itself.
                unsafe { host::gemm(ty, [m, k, n], factors, matrices) }
            });
            if self.epilogue != Epilogue::default() {
                // SAFETY: both are contiguous `f32`s, and apart.
                unsafe {
                    host::finish(results[0].slice_mut(), bias.map(|own| own.slice()), self.epilogue.has_relu)
                }
            }
        };
        device.dispatch(self, touches, on_gpu, on_host)
    }
}

impl fmt::Display for Product {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let extras = [
            (self.precision == Precision::Tf32, " in TF32"),
            (self.epilogue.has_bias, " + bias"),
            (self.epilogue.has_relu, ", then relu"),
        ];
        f.write_str("matmul")?;
        extras.iter().filter(|(is_there, _)| *is_there).try_for_each(|(_, name)| f.write_str(name))
    }
}
