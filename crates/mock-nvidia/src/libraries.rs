//! NVML, and the calls that tell the other libraries' versions.

use crate::{give, give_text, gpus, setting};

const NOT_FOUND: i32 = 6;

fn is_in(mode: &str) -> bool {
    setting("MODE").is_some_and(|own| own == mode)
}

exports! {
    fn nvmlInit_v2() { 0 }
    fn nvmlSystemGetDriverVersion(text: *mut u8, capacity: u32) { give_text(text, capacity as usize, "580.65.06") }
    fn nvmlDeviceGetCount_v2(count: *mut u32) { give(count, gpus().len() as u32) }
    fn nvmlDeviceGetHandleByIndex_v2(index: u32, gpu: *mut usize) { give(gpu, index as usize) }
    fn nvmlDeviceGetComputeMode(_: usize, mode: *mut u32) { give(mode, 3 * u32::from(is_in("exclusive")) + 2 * u32::from(is_in("prohibited"))) }
    fn nvmlDeviceGetMigMode(_: usize, mode: *mut u32, _: *mut u32) { give(mode, is_in("mig").into()) }
    fn nvmlDeviceGetMaxMigDeviceCount(_: usize, count: *mut u32) { give(count, 7) }
    fn nvmlDeviceGetMigDeviceHandleByIndex(_: usize, _: u32, _: *mut usize) { NOT_FOUND }
    fn nvmlDeviceGetHandleByPciBusId_v2(id: *const u8, gpu: *mut usize) { give(gpu, (*id.add(6) - b'0').into()) }
    fn nvmlDeviceGetMemoryInfo(gpu: usize, memory: *mut [u64; 3]) { give(memory, [8 << 30, 0, (gpu as u64) << 30]) }
    fn nvmlDeviceGetPowerUsage(_: usize, milliwatts: *mut u32) { give(milliwatts, 71_400) }

    fn nvJitLinkVersion(major: *mut i32, minor: *mut i32) { give(major, 1) + give(minor, 2) }
    fn nvrtcVersion(major: *mut i32, minor: *mut i32) { give(major, 1) + give(minor, 2) }
    fn cublasGetProperty(part: i32, value: *mut i32) { give(value, part + 1) }
    fn cusparseGetProperty(part: i32, value: *mut i32) { give(value, part + 1) }
    fn cusolverGetProperty(part: i32, value: *mut i32) { give(value, part + 1) }
    fn cufftGetProperty(part: i32, value: *mut i32) { give(value, part + 1) }
    fn curandGetProperty(part: i32, value: *mut i32) { give(value, part + 1) }
    fn cudnnGetProperty(part: i32, value: *mut i32) { give(value, part + 1) }
    fn cuptiGetVersion(version: *mut i32) { give(version, 10203) }
    fn ncclGetVersion(version: *mut i32) { give(version, 10203) }
}
