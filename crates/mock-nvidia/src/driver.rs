//! The driver's functions.

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{env, fs, slice};

use crate::{give, give_text, gpus, log, setting};

const OUT_OF_MEMORY: i32 = 2;
const NO_DEVICE: i32 = 100;
const INVALID_PTX: i32 = 218;
const JIT_DISABLED: i32 = 223;
const UNKNOWN: i32 = 999;

/// The handles of functions.
const PROBE: usize = 1;
const OTHER: usize = 2;
const UNLOADED: usize = 3;

static IS_POOL_TRIMMED: AtomicBool = AtomicBool::new(false);

thread_local!(static CONTEXT: Cell<usize> = const { Cell::new(0) });

/// The list ends at the first entry that names no GPU.
fn visible() -> Vec<i32> {
    let Ok(list) = env::var("CUDA_VISIBLE_DEVICES") else { return gpus() };
    list.split(',').map_while(|entry| gpus().get(entry.parse::<usize>().ok()?).copied()).collect()
}

fn is_full() -> bool {
    setting("FULL").is_some_and(|holder| holder != "pool" || !IS_POOL_TRIMMED.load(Relaxed))
}

fn attribute(attribute: i32, capability: i32) -> i32 {
    match attribute {
        8 | 97 => 48 << 10,
        16 => 4,
        38 => 4 << 20,
        39 => 2048,
        75 => capability / 10,
        76 => capability % 10,
        95 => (capability >= 60).into(),
        115 => (capability >= 50).into(),
        _ => 0,
    }
}

/// It is never freed.
fn allocate(bytes: usize) -> usize {
    vec![0u8; bytes + 256].leak().as_mut_ptr().expose_provenance().next_multiple_of(256)
}

fn memory(address: usize) -> *mut u8 {
    std::ptr::with_exposed_provenance_mut(address)
}

/// Gives the assembler's complaints, if it fails.
fn assemble(ptx: &str) -> String {
    let header: Vec<&str> =
        ptx.lines().filter(|line| line.starts_with(".version") || line.starts_with(".target")).collect();
    let (Some(ptxas), Some(arch)) = (env::var_os("MOCK_PTXAS"), setting("ARCH")) else {
        log(&header.join(" "));
        return String::new();
    };
    fs::write("module.ptx", ptx).expect("the working folder is writable");
    let output = Command::new(ptxas).args(["--gpu-name", &arch, "module.ptx"]).output().expect("ptxas runs");
    let complaints =
        String::from_utf8_lossy(if output.status.success() { b"" } else { &output.stderr }).into_owned();
    log(&format!(
        "{} for {arch}: {}",
        header.join(" "),
        if output.status.success() { "assembled" } else { "refused" }
    ));
    complaints
}

exports! {
    fn cuInit(_: u32) { if visible().is_empty() { NO_DEVICE } else { 0 } }
    fn cuDriverGetVersion(version: *mut i32) { give(version, setting("CUDA").map_or(13000, |own| own.parse().unwrap())) }
    fn cuDeviceGetCount(count: *mut i32) { give(count, visible().len() as i32) }
    fn cuDeviceGet(device: *mut i32, ordinal: i32) { give(device, ordinal) }
    fn cuDeviceGetAttribute(value: *mut i32, which: i32, device: i32) { give(value, attribute(which, visible()[device as usize])) }
    fn cuDeviceGetName(name: *mut u8, capacity: i32, device: i32) {
        give_text(name, capacity as usize, &format!("Mock {}", visible()[device as usize]))
    }
    fn cuDeviceGetPCIBusId(id: *mut u8, capacity: i32, device: i32) { give_text(id, capacity as usize, &format!("0000:0{device}:00.0")) }
    fn cuDeviceTotalMem_v2(bytes: *mut usize, _: i32) { give(bytes, 8 << 30) }

    fn cuDevicePrimaryCtxRetain(context: *mut usize, device: i32) {
        log("context");
        if setting("CRASH_ON") == Some(device.to_string()) {
            std::process::abort();
        }
        give(context, device as usize + 1)
    }
    fn cuCtxGetCurrent(context: *mut usize) { give(context, CONTEXT.get()) }
    fn cuCtxSetCurrent(context: usize) {
        CONTEXT.set(context);
        0
    }

    // The first two options are the log and its size.
    fn cuModuleLoadDataEx(module: *mut usize, image: *const c_char, _: u32, _: *const i32, values: *const usize) {
        if env::var_os("CUDA_DISABLE_PTX_JIT").is_some() {
            return JIT_DISABLED;
        }
        let complaints = assemble(&CStr::from_ptr(image).to_string_lossy());
        give_text(memory(*values), *values.add(1), &complaints);
        if complaints.is_empty() { give(module, allocate(1)) } else { INVALID_PTX }
    }
    // The real driver tries only once to find room for a kernel's code. A module's byte says that it has failed.
    fn cuModuleGetFunction(function: *mut usize, module: usize, name: *const c_char) {
        if CStr::from_ptr(name).to_bytes().starts_with(b"probe") {
            give(function, PROBE)
        } else if *memory(module) == 1 {
            give(function, UNLOADED)
        } else if is_full() {
            *memory(module) = 1;
            OUT_OF_MEMORY
        } else {
            give(function, OTHER)
        }
    }
    fn cuFuncGetAttribute(value: *mut i32, which: i32, _: usize) { give(value, if which == 0 { 1024 } else { 0 }) }
    // The second word of `extra` points at the parameters.
    fn cuLaunchKernel(function: usize, _: u32, _: u32, _: u32, _: u32, _: u32, _: u32, _: u32, _: usize, _: usize, extra: *const usize) {
        if function != PROBE {
            return if function == UNLOADED { UNKNOWN } else { 0 };
        }
        let [out, number] = memory(*extra.add(1)).cast::<[usize; 2]>().read_unaligned();
        give(memory(out).cast(), number)
    }

    fn cuStreamCreateWithPriority(stream: *mut usize, _: u32, _: i32) { give(stream, allocate(0)) }
    fn cuEventCreate(event: *mut usize, _: u32) { give(event, allocate(0)) }
    fn cuMemPoolCreate(pool: *mut usize, _: usize) { give(pool, CONTEXT.get()) }
    fn cuMemPoolTrimTo(_: usize, _: usize) {
        IS_POOL_TRIMMED.store(true, Relaxed);
        0
    }
    fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize) {
        give(free, if is_full() { 0 } else { 8 << 30 });
        give(total, 8 << 30)
    }
    fn cuMemAlloc_v2(address: *mut usize, bytes: usize) { give(address, allocate(bytes)) }
    fn cuMemAllocFromPoolAsync(address: *mut usize, bytes: usize, _: usize, _: usize) { give(address, allocate(bytes)) }
    fn cuMemHostAlloc(address: *mut usize, bytes: usize, _: u32) { give(address, allocate(bytes)) }
    fn cuMemHostGetDevicePointer_v2(address: *mut usize, host: usize, _: u32) { give(address, host) }
    fn cuMemcpyHtoDAsync_v2(to: usize, from: *const u8, bytes: usize, _: usize) {
        from.copy_to(memory(to), bytes);
        0
    }
    fn cuMemcpyDtoHAsync_v2(to: *mut u8, from: usize, bytes: usize, _: usize) {
        memory(from).copy_to(to, bytes);
        0
    }
    fn cuMemcpyAsync(to: usize, from: usize, bytes: usize, _: usize) {
        memory(from).copy_to(memory(to), bytes);
        0
    }
    fn cuMemcpyPeerAsync(to: usize, to_context: usize, from: usize, from_context: usize, bytes: usize, stream: usize) {
        log(&format!("{bytes} bytes from GPU {} to GPU {}", from_context - 1, to_context - 1));
        cuMemcpyAsync(to, from, bytes, stream)
    }
    // Only equals can.
    fn cuDeviceCanAccessPeer(can: *mut i32, device: i32, peer: i32) {
        give(can, (visible()[device as usize] == visible()[peer as usize]).into())
    }
    fn cuMemPoolSetAccess(pool: usize, grant: *const [i32; 3], _: usize) {
        log(&format!("GPU {} may use the pool of GPU {}", (*grant)[1], pool - 1));
        0
    }
    fn cuMemsetD8Async(to: usize, value: u8, bytes: usize, _: usize) {
        slice::from_raw_parts_mut(memory(to), bytes).fill(value);
        0
    }

    fn cuTensorMapEncodeTiled(_: usize) { 0 }
    fn cuEventQuery(_: usize) { 0 }
    fn cuEventSynchronize(_: usize) { 0 }
    fn cuFuncSetAttribute(_: usize, _: i32, _: i32) { 0 }
    fn cuStreamSynchronize(_: usize) { 0 }
    fn cuStreamDestroy_v2(_: usize) { 0 }
    fn cuStreamWaitEvent(_: usize, _: usize, _: u32) { 0 }
    fn cuEventRecord(_: usize, _: usize) { 0 }
    fn cuEventDestroy_v2(_: usize) { 0 }
    fn cuMemPoolSetAttribute(_: usize, _: i32, _: usize) { 0 }
    fn cuMemFree_v2(_: usize) { 0 }
    fn cuMemFreeAsync(_: usize, _: usize) { 0 }
    fn cuMemFreeHost(_: usize) { 0 }
}
