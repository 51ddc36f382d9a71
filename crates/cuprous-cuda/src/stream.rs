//! An ordered queue of work on a GPU.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::error::report_from_drop;
use crate::event::Event;
use crate::libraries::Handles;
use crate::spares::Spares;
use crate::{Gpu, Result, sys};

/// A queue whose work runs in order, independently of CUDA's default stream.
///
/// Dropping it does not wait: the work already queued still runs.
#[derive(Debug)]
pub struct Stream {
    gpu: &'static Gpu,
    pub(crate) handle: sys::Stream,
    /// Recorded anew whenever another stream waits for this one.
    marker: Mutex<Event>,
    spares: Mutex<Spares>,
    pub(crate) handles: Handles,
}

impl Stream {
    /// Creates an empty queue.
    pub fn new(gpu: &'static Gpu) -> Result<Stream> {
        let marker = Mutex::new(Event::new(gpu)?);
        let mut handle = sys::Stream::NULL;
        // SAFETY: the output is a live local.
        unsafe { gpu.bind()?.cuStreamCreate(&mut handle, sys::STREAM_NON_BLOCKING) }?;
        Ok(Stream { gpu, handle, marker, spares: Mutex::default(), handles: Handles::default() })
    }

    /// The GPU that runs its work.
    pub fn gpu(&self) -> &'static Gpu {
        self.gpu
    }

    /// Makes its GPU's context current on this thread.
    pub fn bind(&self) -> Result<()> {
        self.gpu.bind().map(drop)
    }

    /// Its `CUstream`.
    pub fn raw(&self) -> *mut std::ffi::c_void {
        self.handle.0
    }

    pub(crate) fn spares(&self) -> MutexGuard<'_, Spares> {
        self.spares.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Blocks until the work queued so far is done.
    pub fn sync(&self) -> Result<()> {
        // SAFETY: the stream is live.
        unsafe { self.gpu.bind()?.cuStreamSynchronize(self.handle) }
    }

    /// Orders later work on this stream after the work now on `other`, without blocking the host.
    pub fn wait_for(&self, other: &Stream) -> Result<()> {
        if self.handle == other.handle {
            return Ok(());
        }
        // Held across both calls, so that no other thread moves the marker in between.
        let marker = other.marker.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the event and the stream are live, and share a context.
        unsafe { other.gpu.bind()?.cuEventRecord(marker.handle, other.handle) }?;
        // SAFETY: both are live, and a stream may wait for an event of any context.
        unsafe { self.gpu.bind()?.cuStreamWaitEvent(self.handle, marker.handle, 0) }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        report_from_drop("destroy handles", self.gpu.bind().map(|_| self.handles = Handles::default()));
        report_from_drop("free memory", self.free_spares());
        // SAFETY: the handle is not used again, and the driver keeps the stream until its work is done.
        let destroyed = self.gpu.bind().and_then(|api| unsafe { api.cuStreamDestroy_v2(self.handle) });
        report_from_drop("destroy a stream", destroyed);
    }
}
