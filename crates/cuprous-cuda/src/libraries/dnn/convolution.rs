//! Convolution and its two gradients.

use std::time::{Duration, Instant};

use super::descriptor::Descriptor;
use super::sys::*;
use super::{Steps, Tensor, code, with_dnn};
use crate::libraries::scratch::Scratch;
use crate::libraries::{ALIGNMENT, DataType, Precision, narrow};
use crate::{DevicePtr, Error, Result, Stream};

const MAX_PLANS: usize = 512;
/// How many of the engines that cuDNN suggests are looked at, and how many of those that suit are timed.
const SUGGESTIONS: usize = 64;
const RIVALS: usize = 8;
/// From this many multiplications on, timing the rivals soon pays for itself.
const WORTH_TIMING: usize = 1 << 30;
/// A suggested engine may have this much workspace, beside twice the bytes of its operands.
const SPARE_WORKSPACE_BYTES: usize = 256 << 20;
/// Earlier releases count elements in 32 bits.
const FIRST_WITH_LARGE_TENSORS: usize = 90_300;
/// Of `x`, `w` and `y`.
const NAMES: [i64; 3] = [1, 2, 3];

/// Which operand of `y = x ⋆ w` is written. For `x` or `w` that is its gradient, and `y` stands for its own.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the formula has them")]
pub enum Unknown {
    X,
    W,
    Y,
}

/// A cross-correlation. Its groups follow from the channels of `x` and `w`.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "the types say it")]
pub struct Convolution {
    pub unknown: Unknown,
    pub ty: DataType,
    pub precision: Precision,
    /// `x`, `w` and `y`.
    pub tensors: [Tensor; 3],
    pub steps: Steps,
}

pub(super) struct Plan {
    descriptor: Descriptor,
    workspace_bytes: usize,
}

/// The first call for a large problem waits, as it times several engines.
///
/// # Safety
/// The `operands` `x`, `w` and `y` are live and as `problem` says, and the unknown overlaps no other.
pub unsafe fn convolve(stream: &Stream, problem: &Convolution, operands: [DevicePtr; 3]) -> Result<()> {
    // SAFETY: the caller vouches for the operands, and each run overwrites the unknown.
    with_dnn(stream, |dnn| unsafe {
        if dnn.version < FIRST_WITH_LARGE_TENSORS {
            problem
                .tensors
                .iter()
                .try_for_each(|tensor| narrow::<i32>(tensor.lens.iter().product()).map(drop))?;
        }
        let handle = dnn.handle.raw;
        let run = |plan: &Plan| plan.run(stream, handle, operands);
        let choose = || match stream.capture() {
            Some(capture) => problem.choose_aside(stream, &capture.home, handle),
            None => problem.choose(stream, handle, run),
        };
        run(dnn.plans.get(problem, stream.plan_capacity(MAX_PLANS), choose)?)
    })
}

fn integers(sizes: &[usize]) -> Vec<i64> {
    sizes.iter().map(|&size| size as i64).collect()
}

impl Convolution {
    /// Nothing runs on a `recorder`, so the engines are tried on `home`, with operands of their own.
    fn choose_aside(&self, recorder: &Stream, home: &Stream, handle: cudnnHandle_t) -> Result<Plan> {
        let zeros = |tensor: &Tensor| {
            let memory = Scratch::new(home, tensor.lens.iter().product::<usize>() * self.ty.bytes())?;
            // SAFETY: the range is the new allocation.
            unsafe { home.fill_zero(memory.start, memory.bytes) }.map(|()| memory)
        };
        let [x, w, y] = self.tensors.each_ref().map(zeros);
        let memory = [x?, w?, y?];
        // SAFETY: the tensors have no gaps, so that is their size. The handle gets its own stream back.
        unsafe {
            cudnnSetStream(handle, home.handle)?;
            let chosen = self
                .choose(home, handle, |plan| plan.run(home, handle, memory.each_ref().map(|own| own.start)));
            cudnnSetStream(handle, recorder.handle).and(chosen)
        }
    }

    /// An engine may still refuse at its first run, or want more memory than there is, so each is tried.
    fn choose(
        &self,
        stream: &Stream,
        handle: cudnnHandle_t,
        run: impl Fn(&Plan) -> Result<()>,
    ) -> Result<Plan> {
        let [x, w, y] = self.tensors.each_ref().map(|tensor| tensor.lens.iter().product::<usize>());
        let is_timed = y.saturating_mul(w / self.tensors[1].lens[0]) >= WORTH_TIMING;
        let time = |plan: &Plan| {
            run(plan)?;
            (0..if is_timed { 3 } else { 0 }).try_fold(Duration::MAX, |least, _| {
                let start = stream.sync().map(|()| Instant::now())?;
                run(plan).and_then(|()| stream.sync()).map(|()| least.min(start.elapsed()))
            })
        };
        let (graph, mut failure) = (self.graph(handle)?, Error::Unsupported { what: "this convolution" });
        let modest = SPARE_WORKSPACE_BYTES + 2 * (x + w + y) * self.ty.bytes();
        for (mode, most) in [(CUDNN_HEUR_MODE_A, modest), (CUDNN_HEUR_MODE_FALLBACK, usize::MAX)] {
            let attempt = |engine| match Plan::new(handle, &engine)? {
                plan if plan.workspace_bytes <= most => Ok(Some((time(&plan)?, plan))),
                _ => Ok(None),
            };
            let engines = self.engines(&graph, mode).map_err(|error| failure = error).unwrap_or_default();
            let working = engines
                .into_iter()
                .filter_map(|engine| attempt(engine).map_err(|error| failure = error).ok()?);
            if let Some((_, best)) =
                working.take(if is_timed { RIVALS } else { 1 }).min_by_key(|&(time, _)| time)
            {
                return Ok(best);
            }
        }
        Err(failure)
    }

    fn graph(&self, handle: cudnnHandle_t) -> Result<Descriptor> {
        let (kind, [alpha, beta, convolution, x, w, y]) = match self.unknown {
            Unknown::Y => (
                CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
                [
                    CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
                ],
            ),
            Unknown::X => (
                CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
                [
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
                ],
            ),
            Unknown::W => (
                CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
                [
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
                ],
            ),
        };
        let Steps { stride, padding, dilation } = &self.steps;
        // SAFETY: each descriptor is live until the graph is finished, which copies what it needs.
        unsafe {
            let steps = Descriptor::new(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)?
                .with(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, &[code(self.ty.wide())?])?
                .with(CUDNN_ATTR_CONVOLUTION_CONV_MODE, &[CUDNN_CROSS_CORRELATION])?
                .with(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, &[stride.len() as i64])?
                .with(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, &integers(padding))?
                .with(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, &integers(padding))?
                .with(CUDNN_ATTR_CONVOLUTION_DILATIONS, &integers(dilation))?
                .with(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, &integers(stride))?
                .finish()?;
            let tensor = |n: usize| {
                Descriptor::new(CUDNN_BACKEND_TENSOR_DESCRIPTOR)?
                    .with(CUDNN_ATTR_TENSOR_DATA_TYPE, &[code(self.ty)?])?
                    .with(CUDNN_ATTR_TENSOR_DIMENSIONS, &integers(&self.tensors[n].lens))?
                    .with(CUDNN_ATTR_TENSOR_STRIDES, &integers(&self.tensors[n].strides))?
                    .with(CUDNN_ATTR_TENSOR_UNIQUE_ID, &[NAMES[n]])?
                    .with(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, &[ALIGNMENT as i64])?
                    .finish()
            };
            let (parts, mut operation) = (
                [(x, tensor(0)?), (w, tensor(1)?), (y, tensor(2)?), (convolution, steps)],
                Descriptor::new(kind)?,
            );
            for (name, part) in &parts {
                operation = operation.with(*name, &[part.raw()])?;
            }
            let operation = match self.ty {
                DataType::F64 => operation.with(alpha, &[1f64])?.with(beta, &[0f64])?.finish()?,
                _ => operation.with(alpha, &[1f32])?.with(beta, &[0f32])?.finish()?,
            };
            Descriptor::new(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)?
                .with(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, &[handle])?
                .with(CUDNN_ATTR_OPERATIONGRAPH_OPS, &[operation.raw()])?
                .finish()
        }
    }

    /// The configurations that cuDNN suggests, best first, less those that would lose precision.
    fn engines(&self, graph: &Descriptor, mode: cudnnBackendHeurMode_t) -> Result<Vec<Descriptor>> {
        let is_lossy = |note: &cudnnBackendNumericalNote_t| match *note {
            CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS | CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION => {
                true
            }
            CUDNN_NUMERICAL_NOTE_TENSOR_CORE => self.ty == DataType::F32 && self.precision == Precision::Full,
            _ => false,
        };
        // SAFETY: each descriptor is live while another reads it or fills it in.
        unsafe {
            let heuristic = Descriptor::new(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)?
                .with(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, &[graph.raw()])?
                .with(CUDNN_ATTR_ENGINEHEUR_MODE, &[mode])?
                .finish()?;
            let blank = (0..SUGGESTIONS)
                .map(|_| Descriptor::new(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR))
                .collect::<Result<Vec<_>>>()?;
            let found = heuristic.read(
                CUDNN_ATTR_ENGINEHEUR_RESULTS,
                &mut blank.iter().map(Descriptor::raw).collect::<Vec<_>>(),
            )?;
            let mut precise = Vec::new();
            for configuration in blank.into_iter().take(found) {
                let (engine, mut notes) =
                    (Descriptor::new(CUDNN_BACKEND_ENGINE_DESCRIPTOR)?, [Default::default(); 32]);
                configuration.read(CUDNN_ATTR_ENGINECFG_ENGINE, &mut [engine.raw()])?;
                let len = engine.read(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, &mut notes)?;
                precise.extend((!notes[..len].iter().any(is_lossy)).then_some(configuration));
            }
            Ok(precise)
        }
    }
}

impl Plan {
    fn new(handle: cudnnHandle_t, engine: &Descriptor) -> Result<Self> {
        // SAFETY: the handle outlives its plans, and a finished plan has its own copy of the engine.
        unsafe {
            let descriptor = Descriptor::new(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)?
                .with(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, &[handle])?
                .with(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, &[engine.raw()])?
                .finish()?;
            let mut bytes = [0i64];
            descriptor.read(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, &mut bytes)?;
            Ok(Self { descriptor, workspace_bytes: bytes[0] as usize })
        }
    }

    /// # Safety
    /// As for [`convolve`], with the problem that it was made for.
    unsafe fn run(&self, stream: &Stream, handle: cudnnHandle_t, operands: [DevicePtr; 3]) -> Result<()> {
        let workspace = Scratch::new(stream, self.workspace_bytes)?;
        // SAFETY: the caller vouches for the operands.
        unsafe {
            let operands = Descriptor::new(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)?
                .with(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, &NAMES)?
                .with(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, &operands)?
                .with(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, &[workspace.start])?
                .finish()?;
            cudnnBackendExecute(handle, self.descriptor.raw(), operands.raw())
        }
    }
}
