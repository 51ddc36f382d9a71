//! Starts the driver and lists its GPUs.

use std::ffi::{OsStr, c_int};
use std::sync::OnceLock;

use crate::api::Api;
use crate::{CudaVersion, Error, Properties, Result, Status, sys};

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
            Driver::start(api).map_err(|error| diagnose_start(error, api.location()))
        };
        DRIVER.get_or_init(start).as_ref().map_err(Error::clone)
    }

    fn start(api: &'static Api) -> Result<Driver> {
        let mut encoded = 0;
        // SAFETY: the output is a live local, and this query works before `cuInit`.
        unsafe { api.cuDriverGetVersion(&mut encoded) }?;
        let version = CudaVersion::decode(encoded);
        if version < CudaVersion::OLDEST_SUPPORTED {
            return Err(Error::DriverTooOld { version });
        }
        // SAFETY: the flags are zero, as they must be.
        unsafe { api.cuInit(0) }?;
        Ok(Driver { api, version })
    }

    /// The newest CUDA release that the driver supports.
    pub fn version(&self) -> CudaVersion {
        self.version
    }

    /// The file that the driver was loaded from.
    pub fn location(&self) -> &OsStr {
        self.api.location()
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

fn diagnose_start(error: Error, location: &OsStr) -> Error {
    let Some(status) = error.status() else { return error };
    let location = location.to_owned();
    match status {
        Status::STUB_LIBRARY => Error::StubLibrary { location },
        Status::DEVICE_UNAVAILABLE => Error::GpuUnavailable,
        Status::NO_DEVICE => Error::NoGpu { visible_devices: std::env::var_os("CUDA_VISIBLE_DEVICES") },
        Status::SYSTEM_NOT_READY => Error::SystemNotReady,
        Status::SYSTEM_DRIVER_MISMATCH => Error::DriverMismatch { location },
        Status::COMPAT_NOT_SUPPORTED_ON_DEVICE => Error::ForwardCompatibilityUnsupported { location },
        _ => Error::StartFailed { location, status },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_start_up_code_gets_its_own_diagnosis() {
        for code in [34, 46, 100, 802, 803, 804] {
            let error =
                diagnose_start(Error::Call { function: "cuInit", status: Status(code) }, "lib".as_ref());
            assert!(error.to_string().contains(&format!("(CUDA error {code})")), "{error}");
        }
    }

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
