//! cuSOLVER. Each routine is LAPACK's of that name, for each of some matrices, and writes an `i32` of `info` for each.

mod routines;
mod spectra;
pub(super) mod sys;

use std::ffi::c_void;

pub use routines::{geqrf, getrf, getrs, orgqr, potrf};
pub use spectra::{MAX_JACOBI_ORDER, Vectors, gesvd, gesvdj_batched, syev};
use sys::*;

use super::handles::{Handle, Owned};
use super::scratch::Scratch;
use crate::{DevicePtr, Result, Stream};

pub(super) struct Solver {
    params: Owned<cusolverDnParams_t>,
    handle: Owned<cusolverDnHandle_t>,
}

impl Handle for Solver {
    fn create(stream: &Stream) -> Result<Self> {
        // SAFETY: each pair makes and destroys an object, and the handle does not outlive the stream.
        unsafe {
            let handle = Owned::new(|new| cusolverDnCreate(new), cusolverDnDestroy)?;
            cusolverDnSetStream(handle.raw, stream.handle)?;
            Ok(Self {
                params: Owned::new(|new| cusolverDnCreateParams(new), cusolverDnDestroyParams)?,
                handle,
            })
        }
    }

    fn raw(&self) -> *mut c_void {
        self.handle.raw.0
    }
}

fn with_handle(
    stream: &Stream,
    work: impl FnOnce(cusolverDnHandle_t, cusolverDnParams_t) -> Result<()>,
) -> Result<()> {
    stream.handles.own.solver.with(stream, |solver| work(solver.handle.raw, solver.params.raw))
}

/// On the device and on the host, each with its size in bytes.
type Workspaces = (DevicePtr, usize, *mut c_void, usize);

/// Gives `run` each index below `count`, and the workspaces whose sizes `measure` writes.
fn for_each(
    stream: &Stream,
    count: usize,
    measure: impl FnOnce(*mut usize, *mut usize) -> Result<()>,
    run: impl Fn(usize, Workspaces) -> Result<()>,
) -> Result<()> {
    let (mut device_bytes, mut host_bytes) = (0, 0);
    measure(&mut device_bytes, &mut host_bytes)?;
    let (device, mut host) = (Scratch::new(stream, device_bytes)?, vec![0u128; host_bytes.div_ceil(16)]);
    (0..count).try_for_each(|index| {
        let queued = run(index, (device.start, device_bytes, host.as_mut_ptr().cast(), host_bytes));
        // Nothing promises that a call is done with the host's memory when it returns.
        if host_bytes > 0 { stream.sync().and(queued) } else { queued }
    })
}

/// That of the matrix with that `index`.
fn info_at(info: DevicePtr, index: usize) -> DevicePtr {
    info.add(index * size_of::<i32>())
}
