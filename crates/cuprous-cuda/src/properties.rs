//! What a GPU is, and its limits.

use std::ffi::c_int;

use crate::{Driver, Result, sys};

/// The fixed facts about one GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Properties {
    /// The product's name.
    pub name: String,
    /// The compute capability, as major and minor.
    pub capability: (u32, u32),
    /// All of its memory, used or not.
    pub memory_bytes: usize,
    /// The size of the cache that all its multiprocessors share.
    pub cache_bytes: u32,
    /// How many streaming multiprocessors it has.
    pub multiprocessors: u32,
    /// How many threads can be resident on one multiprocessor.
    pub max_threads_per_multiprocessor: u32,
    /// The most shared memory, static and dynamic together, that a block can opt in to.
    pub max_shared_bytes_per_block: u32,
    /// Whether it can promise to run all the blocks of a grid at once.
    pub has_cooperative_launch: bool,
    /// Whether the host may use unified memory while kernels run.
    pub has_unified_memory: bool,
}

impl Properties {
    pub(crate) fn query(driver: &Driver, device: sys::Device) -> Result<Self> {
        let mut name = [0u8; 256];
        // SAFETY: the buffer has the stated capacity.
        unsafe { driver.api.cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int, device) }?;
        let mut memory_bytes = 0;
        // SAFETY: the output is a live local.
        unsafe { driver.api.cuDeviceTotalMem_v2(&mut memory_bytes, device) }?;

        let attribute = |attribute| driver.attribute(device, attribute);
        Ok(Self {
            name: sys::text_in(&name),
            capability: (
                attribute(sys::DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
                attribute(sys::DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            ),
            memory_bytes,
            cache_bytes: attribute(sys::DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?,
            multiprocessors: attribute(sys::DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            max_threads_per_multiprocessor: attribute(sys::DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
            // A GPU with nothing to opt in to may report zero.
            max_shared_bytes_per_block: attribute(sys::DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?
                .max(attribute(sys::DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?),
            has_cooperative_launch: attribute(sys::DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH)? != 0,
            has_unified_memory: attribute(sys::DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)? != 0,
        })
    }
}
