//! Starts the driver and lists its GPUs.

use std::ffi::c_int;
use std::path::PathBuf;
use std::sync::OnceLock;

use crate::api::Api;
use crate::nvml::Nvml;
use crate::{CudaVersion, Error, Properties, Result, Status, diagnosis, fork, sys, system};

/// The NVIDIA driver, loaded and initialised.
#[derive(Debug)]
pub struct Driver {
    pub(crate) api: &'static Api,
    version: CudaVersion,
}

impl Driver {
    /// Starts the driver on the first call. Later calls give the same driver, or the same error.
    pub fn get() -> Result<&'static Driver> {
        static DRIVER: OnceLock<Result<Driver>> = OnceLock::new();
        let start = || {
            let api = Api::get()?;
            let diagnose = |error: Error| {
                error.status().map_or(error, |status| diagnosis::refused(api.location(), status).into())
            };
            Driver::start(api).map_err(diagnose)
        };
        fork::check()?;
        DRIVER.get_or_init(start).as_ref().map_err(Error::clone)
    }

    fn start(api: &'static Api) -> Result<Driver> {
        let mut encoded = 0;
        // SAFETY: the output is a live local, and this query works before `cuInit`.
        unsafe { api.cuDriverGetVersion(&mut encoded) }?;
        let version = CudaVersion::decode(encoded);
        if version < CudaVersion::OLDEST_SUPPORTED {
            return Err(diagnosis::too_old(api.location(), version).into());
        }
        // SAFETY: the flags are zero, as they must be.
        unsafe { api.cuInit(0) }?;
        fork::watch();
        let driver = Driver { api, version };
        if driver.gpu_count()? == 0 {
            return Err(Error::Call { function: "cuDeviceGetCount", status: Status::NO_DEVICE });
        }
        Ok(driver)
    }

    /// The newest CUDA release that the driver supports.
    pub fn version(&self) -> CudaVersion {
        self.version
    }

    /// Such as `580.65.06`.
    pub fn release(&self) -> Option<String> {
        diagnosis::module_release().or_else(|| Nvml::get()?.driver_release())
    }

    /// The real file that the driver was loaded from.
    pub fn location(&self) -> PathBuf {
        system::real(self.api.location())
    }

    /// How many GPUs this process can see.
    pub fn gpu_count(&self) -> Result<usize> {
        let mut count = 0;
        // SAFETY: the output is a live local.
        unsafe { self.api.cuDeviceGetCount(&mut count) }?;
        Ok(usize::try_from(count).unwrap_or(0))
    }

    /// Describes a GPU without creating a context on it.
    pub fn properties(&self, ordinal: usize) -> Result<Properties> {
        Properties::query(self, self.device(ordinal)?)
    }

    pub(crate) fn device(&self, ordinal: usize) -> Result<sys::Device> {
        let count = self.gpu_count()?;
        if ordinal >= count {
            return Err(Error::NoSuchGpu { ordinal, count });
        }
        let mut device = 0;
        // SAFETY: the output is a live local.
        unsafe { self.api.cuDeviceGet(&mut device, ordinal as c_int) }?;
        Ok(device)
    }

    pub(crate) fn attribute(&self, device: sys::Device, attribute: c_int) -> Result<u32> {
        let mut value = 0;
        // SAFETY: the output is a live local, and the driver checks the other arguments.
        unsafe { self.api.cuDeviceGetAttribute(&mut value, attribute, device) }?;
        Ok(u32::try_from(value).unwrap_or(0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn starting_twice_gives_one_outcome() {
        match (Driver::get(), Driver::get()) {
            (Ok(first), Ok(second)) => assert!(std::ptr::eq(first, second)),
            (first, second) => {
                let message = first.unwrap_err().to_string();
                assert_eq!(message, second.unwrap_err().to_string());
                assert_eq!(message.lines().count(), 1);
            }
        }
    }
}
