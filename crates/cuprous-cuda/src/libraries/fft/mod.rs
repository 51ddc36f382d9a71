//! cuFFT. It has plans in place of a handle.

pub(super) mod sys;

use std::ptr::null_mut;
use std::sync::Mutex;

use sys::*;

use super::DataType;
use super::handles::{Owned, Recent, with_room};
use super::scratch::Scratch;
use crate::error::report_from_drop;
use crate::{DevicePtr, Gpu, Result, Stream, lock};

/// The most axes in one transform.
pub const MAX_AXES: usize = 3;
/// A plan holds its tables in the GPU's memory.
const MAX_PLANS: usize = 32;

/// What a transform takes, and which way it goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Of complex numbers.
    Forward,
    /// Of complex numbers, without the division.
    Inverse,
    /// From real numbers, to the first half of the last axis.
    RealForward,
    /// From that half, which it destroys, without the division.
    RealInverse,
}

/// Where the signals of a batch are. The array is row-major, and has no gaps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Batch {
    /// So many, one after another.
    Outer(usize),
    /// So many, interleaved. Only for complex numbers.
    Inner(usize),
}

/// A batch of transforms. No size is zero.
#[derive(Clone, Debug, PartialEq)]
pub struct Transform {
    /// Which it is.
    pub kind: Kind,
    /// The complex type.
    pub ty: DataType,
    /// The shape of one signal, with [`MAX_AXES`] at most.
    pub lens: Vec<usize>,
    /// How many there are.
    pub batch: Batch,
}

/// The plans that were used last. They may serve any stream.
#[derive(Default)]
pub struct Plans(Mutex<Recent<(usize, Transform), Plan>>);

impl Plans {
    /// Unless one of them is being made or used, perhaps by this very thread.
    pub(super) fn forget(&self) {
        if let Ok(mut plans) = self.0.try_lock() {
            *plans = Recent::default();
        }
    }
}

struct Plan {
    gpu: &'static Gpu,
    handle: Owned<cufftHandle>,
    workspace_bytes: usize,
}

impl Plan {
    fn new(gpu: &'static Gpu, &Transform { kind, ty, ref lens, batch }: &Transform) -> Result<Self> {
        let mut lens: Vec<i64> = lens.iter().map(|&len| len as i64).collect();
        let (rank, lens, mut workspace_bytes) = (lens.len() as i32, lens.as_mut_ptr(), 0);
        let [input, output] = match kind {
            Kind::Forward | Kind::Inverse => [ty, ty],
            Kind::RealForward => [ty.real(), ty],
            Kind::RealInverse => [ty, ty.real()],
        };
        // With no lengths of their own, the signals have no gaps, and the strides mean nothing.
        let (own_lens, stride, count) = match batch {
            Batch::Outer(count) => (null_mut(), 1, count as i64),
            Batch::Inner(count) => (lens, count as i64, count as i64),
        };
        // SAFETY: the lengths are live, and the plan binds its context before it is dropped.
        unsafe {
            let handle = Owned::new(|new| cufftCreate(new), cufftDestroy)?;
            cufftSetAutoAllocation(handle.raw, 0)?;
            cufftXtMakePlanMany(
                handle.raw,
                rank,
                lens,
                own_lens,
                stride,
                1,
                input.code(),
                own_lens,
                stride,
                1,
                output.code(),
                count,
                &mut workspace_bytes,
                ty.code(),
            )?;
            Ok(Self { gpu, handle, workspace_bytes })
        }
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        report_from_drop("destroy a plan", self.gpu.bind().map(drop));
    }
}

/// Takes its plan from `plans`, or else from those of the stream, which a graph always does.
///
/// # Safety
/// `input` and `output` are live, apart, of the sizes that `transform` implies, and aligned for its complex type.
pub unsafe fn transform(
    stream: &Stream,
    plans: Option<&Plans>,
    transform: &Transform,
    input: DevicePtr,
    output: DevicePtr,
) -> Result<()> {
    let (gpu, Plans(plans)) =
        (stream.gpu(), plans.filter(|_| stream.capture().is_none()).unwrap_or(&stream.handles.plans));
    let direction = if matches!(transform.kind, Kind::Forward | Kind::RealForward) {
        CUFFT_FORWARD
    } else {
        CUFFT_INVERSE
    };
    // One complex plan goes both ways.
    let kind = if transform.kind == Kind::Inverse { Kind::Forward } else { transform.kind };
    let make = || with_room(stream, || gpu.bind().and_then(|_| Plan::new(gpu, transform)));
    let mut plans = lock(plans);
    let plan = plans.get(
        &(gpu.ordinal(), Transform { kind, ..transform.clone() }),
        stream.plan_capacity(MAX_PLANS),
        make,
    )?;
    let workspace = Scratch::new(stream, plan.workspace_bytes)?;
    gpu.bind()?;
    // SAFETY: the caller vouches for the arrays, and the lock keeps these settings until the work is queued.
    unsafe {
        cufftSetStream(plan.handle.raw, stream.handle)?;
        if workspace.bytes > 0 {
            cufftSetWorkArea(plan.handle.raw, workspace.start)?;
        }
        cufftXtExec(plan.handle.raw, input, output, direction)
    }
}
