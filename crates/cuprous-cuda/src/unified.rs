//! Memory whose pages move to whichever side uses them.

use crate::error::report_from_drop;
use crate::{DevicePtr, Gpu, Result, Stream, sys};

/// Uninitialised unified memory, which has one address on both sides. It must outlive the work that uses it.
#[derive(Debug)]
pub struct Unified {
    gpu: &'static Gpu,
    start: DevicePtr,
    bytes: usize,
}

impl Unified {
    /// At least `bytes`.
    pub fn new(gpu: &'static Gpu, bytes: usize) -> Result<Self> {
        let (mut address, bytes) = (0, bytes.max(1));
        // SAFETY: the output is a live local.
        match unsafe { gpu.bind()?.cuMemAllocManaged(&mut address, bytes, sys::MEM_ATTACH_GLOBAL) } {
            Err(error) if error.is_out_of_memory() => Err(gpu.exhausted(bytes)),
            made => made.map(|()| Self { gpu, start: DevicePtr(address), bytes }),
        }
    }

    /// Its address.
    pub fn start(&self) -> DevicePtr {
        self.start
    }

    /// Queues the move of its pages to `gpu`, or else to the host.
    pub fn prefetch(&self, stream: &Stream, gpu: Option<&Gpu>) -> Result<()> {
        let to = gpu.map_or(sys::DEVICE_CPU, |gpu| gpu.device);
        // SAFETY: the range is this allocation, whose contents do not change.
        unsafe { stream.gpu().bind()?.cuMemPrefetchAsync(self.start.0, self.bytes, to, stream.handle) }
    }
}

impl Drop for Unified {
    fn drop(&mut self) {
        // SAFETY: the address came from `cuMemAllocManaged`, and its users have finished.
        let freed = self.gpu.bind().and_then(|api| unsafe { api.cuMemFree_v2(self.start.0) });
        report_from_drop("free unified memory", freed);
    }
}
