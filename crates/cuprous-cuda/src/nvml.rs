//! The driver's management library, which reads sensors, and sees the GPUs that CUDA cannot use.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::ptr;
use std::sync::OnceLock;

use libloading::Library;

use crate::{Gpu, Result, search, sys};

const COMPUTE_MODE_PROHIBITED: c_uint = 2;
const COMPUTE_MODE_EXCLUSIVE_PROCESS: c_uint = 3;
const MIG_ENABLED: c_uint = 1;
const CLOCK_SM: c_uint = 1;
const CLOCK_MEM: c_uint = 2;
const TEMPERATURE_GPU: c_uint = 0;

type Handle = *mut c_void;

/// NVML, started. WSL and Jetson have only a part of it, so any answer may be missing.
#[derive(Clone, Copy)]
pub(crate) struct Nvml(&'static Library);

/// What keeps processes from a GPU.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Restriction {
    Exclusive,
    Prohibited,
    MigWithoutInstance,
}

/// Calls the function of `nvml.h` with that name and those types, and gives `Some` if it succeeds.
macro_rules! call {
    ($nvml:expr, $name:ident($($argument:expr => $type:ty),*)) => {
        // SAFETY: each use has the header's types, handles from NVML, and outputs that are live and large enough.
        unsafe {
            let function = $nvml.0.get::<unsafe extern "C" fn($($type),*) -> c_int>(stringify!($name));
            function.is_ok_and(|function| function($($argument),*) == 0).then_some(())
        }
    };
}

impl Nvml {
    pub(crate) fn get() -> Option<Self> {
        static NVML: OnceLock<Option<Nvml>> = OnceLock::new();
        *NVML.get_or_init(|| {
            let nvml = Self(search::NVML.load().ok()?.0);
            call!(nvml, nvmlInit_v2()).map(|()| nvml)
        })
    }

    /// Such as `580.65.06`.
    pub(crate) fn driver_release(self) -> Option<String> {
        let mut text = [0u8; 80];
        call!(self, nvmlSystemGetDriverVersion(text.as_mut_ptr().cast() => *mut c_char, text.len() as c_uint => c_uint))?;
        Some(sys::text_in(&text))
    }

    /// For each GPU, whatever `CUDA_VISIBLE_DEVICES` says.
    pub(crate) fn restrictions(self) -> Option<Vec<Option<Restriction>>> {
        let mut count = 0;
        call!(self, nvmlDeviceGetCount_v2(&mut count => *mut c_uint))?;
        Some((0..count).map(|index| self.restriction(index)).collect())
    }

    fn restriction(self, index: c_uint) -> Option<Restriction> {
        let (mut gpu, mut mode) = (ptr::null_mut(), 0);
        call!(self, nvmlDeviceGetHandleByIndex_v2(index => c_uint, &mut gpu => *mut Handle))?;
        if self.mig_instances(gpu) == Some(0) {
            return Some(Restriction::MigWithoutInstance);
        }
        call!(self, nvmlDeviceGetComputeMode(gpu => Handle, &mut mode => *mut c_uint))?;
        match mode {
            COMPUTE_MODE_PROHIBITED => Some(Restriction::Prohibited),
            COMPUTE_MODE_EXCLUSIVE_PROCESS => Some(Restriction::Exclusive),
            _ => None,
        }
    }

    /// If MIG is on.
    fn mig_instances(self, gpu: Handle) -> Option<usize> {
        let (mut mode, mut pending, mut most, mut instance) = (0, 0, 0, ptr::null_mut());
        call!(self, nvmlDeviceGetMigMode(gpu => Handle, &mut mode => *mut c_uint, &mut pending => *mut c_uint))?;
        call!(self, nvmlDeviceGetMaxMigDeviceCount(gpu => Handle, &mut most => *mut c_uint))?;
        let find = |n| call!(self, nvmlDeviceGetMigDeviceHandleByIndex(gpu => Handle, n => c_uint, &mut instance => *mut Handle));
        (mode == MIG_ENABLED).then(|| (0..most).filter_map(find).count())
    }
}

/// What NVML measures on a GPU, for all processes together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names have the units")]
pub struct Readings {
    pub used_bytes: Option<u64>,
    pub total_bytes: Option<u64>,
    pub milliwatts: Option<u32>,
    pub limit_milliwatts: Option<u32>,
    pub core_megahertz: Option<u32>,
    pub memory_megahertz: Option<u32>,
    pub kernel_percent: Option<u32>,
    pub memory_percent: Option<u32>,
    pub celsius: Option<u32>,
}

impl Gpu {
    /// `None` without NVML, or if it does not know this GPU.
    pub fn readings(&self) -> Result<Option<Readings>> {
        // NVML numbers the GPUs in another order, and counts the hidden ones.
        let mut id = [0 as c_char; 32];
        // SAFETY: the buffer has the stated capacity, and one more byte for a terminator.
        unsafe { self.bind()?.cuDeviceGetPCIBusId(id.as_mut_ptr(), id.len() as c_int - 1, self.device) }?;
        Ok(Nvml::get().and_then(|nvml| nvml.readings(id.as_ptr())))
    }
}

impl Nvml {
    fn readings(self, bus_id: *const c_char) -> Option<Readings> {
        let mut gpu = ptr::null_mut();
        call!(self, nvmlDeviceGetHandleByPciBusId_v2(bus_id => *const c_char, &mut gpu => *mut Handle))?;
        macro_rules! read {
            ($name:ident($($which:expr)?) -> $type:ty) => {{
                let mut value = <$type>::default();
                call!(self, $name(gpu => Handle, $($which => c_uint,)? &mut value => *mut $type)).map(|()| value)
            }};
        }
        let memory = read!(nvmlDeviceGetMemoryInfo() -> [u64; 3]);
        let busy = read!(nvmlDeviceGetUtilizationRates() -> [c_uint; 2]);
        Some(Readings {
            used_bytes: memory.map(|[_, _, used]| used),
            total_bytes: memory.map(|[total, ..]| total),
            milliwatts: read!(nvmlDeviceGetPowerUsage() -> c_uint),
            limit_milliwatts: read!(nvmlDeviceGetEnforcedPowerLimit() -> c_uint),
            core_megahertz: read!(nvmlDeviceGetClockInfo(CLOCK_SM) -> c_uint),
            memory_megahertz: read!(nvmlDeviceGetClockInfo(CLOCK_MEM) -> c_uint),
            kernel_percent: busy.map(|[kernels, _]| kernels),
            memory_percent: busy.map(|[_, memory]| memory),
            celsius: read!(nvmlDeviceGetTemperature(TEMPERATURE_GPU) -> c_uint),
        })
    }
}
