//! The private stream-ordered memory pool of a GPU.

use std::ptr;

use crate::{CudaVersion, Error, Gpu, Result, Status, sys};

const FIRST_VERSION_WITH_POOLS: CudaVersion = CudaVersion { major: 11, minor: 2 };

/// Private, so that its threshold does not affect other CUDA code in the process. Never destroyed.
#[derive(Debug)]
pub(crate) struct Pool {
    pub(crate) handle: sys::MemoryPool,
}

impl Pool {
    /// Gives `None` where the driver or the device has no pools.
    pub(crate) fn create(gpu: &Gpu, device: sys::Device) -> Result<Option<Pool>> {
        let driver = gpu.driver();
        // An older driver rejects the attribute itself.
        if driver.version() < FIRST_VERSION_WITH_POOLS
            || driver.attribute(device, sys::DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? == 0
        {
            return Ok(None);
        }

        let api = gpu.bind()?;
        let properties = sys::MemPoolProps {
            allocation_type: sys::MEM_ALLOCATION_TYPE_PINNED,
            handle_types: sys::MEM_HANDLE_TYPE_NONE,
            location_type: sys::MEM_LOCATION_TYPE_DEVICE,
            location_id: device,
            win32_security_attributes: ptr::null_mut(),
            reserved: [0; 64],
        };
        let mut handle = sys::MemoryPool::NULL;
        // SAFETY: both pointers are to live locals.
        match unsafe { api.cuMemPoolCreate(&mut handle, &properties) } {
            Err(Error::MissingSymbol { .. } | Error::Call { status: Status::NOT_SUPPORTED, .. }) => {
                return Ok(None);
            }
            created => created?,
        }

        // By default a pool gives its free memory back at every synchronisation.
        let mut threshold = u64::MAX;
        // SAFETY: the pool is live, and this attribute is a `u64`.
        unsafe {
            api.cuMemPoolSetAttribute(
                handle,
                sys::MEMPOOL_ATTR_RELEASE_THRESHOLD,
                (&raw mut threshold).cast(),
            )
        }?;
        Ok(Some(Pool { handle }))
    }
}
