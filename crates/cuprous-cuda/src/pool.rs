//! The private stream-ordered memory pool of a GPU.

use std::ptr;

use crate::api::Api;
use crate::{CudaVersion, Error, Gpu, Result, Status, sys};

const FIRST_VERSION_WITH_POOLS: CudaVersion = CudaVersion { major: 11, minor: 2 };

/// Private, so that its threshold does not affect other CUDA code in the process. Never destroyed.
#[derive(Debug)]
pub(crate) struct Pool {
    pub(crate) handle: sys::MemoryPool,
}

impl Pool {
    /// Gives `None` where the driver or the device has no pools.
    pub(crate) fn create(gpu: &Gpu) -> Result<Option<Pool>> {
        let (driver, device) = (gpu.driver(), gpu.device);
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
        let pool = Pool { handle };
        pool.keep_at_most(api, usize::MAX).map(|()| Some(pool))
    }

    /// What it holds beyond that goes back to the driver at each synchronisation.
    pub(crate) fn keep_at_most(&self, api: &Api, bytes: usize) -> Result<()> {
        let (attribute, mut threshold) = (sys::MEMPOOL_ATTR_RELEASE_THRESHOLD, bytes as u64);
        // SAFETY: the pool is live, and this attribute is a `u64`.
        unsafe { api.cuMemPoolSetAttribute(self.handle, attribute, (&raw mut threshold).cast()) }
    }

    /// The bytes that it holds, used or not. CUDA 11.2 cannot tell.
    pub(crate) fn reserved(&self, api: &Api) -> Result<Option<usize>> {
        let (attribute, mut bytes) = (sys::MEMPOOL_ATTR_RESERVED_MEM_CURRENT, 0u64);
        // SAFETY: the pool is live, and this attribute is a `u64`.
        match unsafe { api.cuMemPoolGetAttribute(self.handle, attribute, (&raw mut bytes).cast()) } {
            Err(Error::Call { status: Status::INVALID_VALUE, .. }) => Ok(None),
            asked => asked.map(|()| Some(bytes as usize)),
        }
    }
}
