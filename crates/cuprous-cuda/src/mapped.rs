//! Host memory that kernels can reach.

use std::ptr;

use crate::error::report_from_drop;
use crate::{DevicePtr, Gpu, Result, sys};

/// Pinned host memory, mapped into a GPU's address space. It must outlive the kernels that use it.
#[derive(Debug)]
pub struct MappedMemory {
    gpu: &'static Gpu,
    host: *mut u8,
    device: DevicePtr,
}

// SAFETY: the allocation belongs to no thread.
unsafe impl Send for MappedMemory {}
// SAFETY: a shared reference yields only raw addresses, whose users order their own accesses.
unsafe impl Sync for MappedMemory {}

impl MappedMemory {
    /// Allocates `bytes`, all zero.
    pub fn zeroed(gpu: &'static Gpu, bytes: usize) -> Result<MappedMemory> {
        // SAFETY: the allocation is at least this long, and nothing else knows of it.
        Self::new(gpu, bytes).inspect(|memory| unsafe { memory.host.write_bytes(0, bytes) })
    }

    pub(crate) fn new(gpu: &'static Gpu, bytes: usize) -> Result<MappedMemory> {
        let api = gpu.bind()?;
        let flags = sys::MEMHOSTALLOC_PORTABLE | sys::MEMHOSTALLOC_DEVICEMAP;
        let mut host = ptr::null_mut();
        // SAFETY: the output is a live local. An empty allocation would have no address to map.
        unsafe { api.cuMemHostAlloc(&mut host, bytes.max(1), flags) }?;
        // Owned from here on, so that a failure to map frees it.
        let mut memory = MappedMemory { gpu, host: host.cast(), device: DevicePtr(0) };
        // SAFETY: the output is a live field, and `host` was allocated for mapping.
        unsafe { api.cuMemHostGetDevicePointer_v2(&mut memory.device.0, host, 0) }?;
        Ok(memory)
    }

    /// Its address on the host. While a kernel may write there, read with atomics.
    pub fn host_ptr(&self) -> *mut u8 {
        self.host
    }

    /// Its address in a kernel.
    pub fn device_ptr(&self) -> DevicePtr {
        self.device
    }
}

impl Drop for MappedMemory {
    fn drop(&mut self) {
        // SAFETY: the pointer came from `cuMemHostAlloc`, and whoever launched a kernel kept it live.
        let freed = self.gpu.bind().and_then(|api| unsafe { api.cuMemFreeHost(self.host.cast()) });
        report_from_drop("free mapped memory", freed);
    }
}
