use super::*;

/// No driver has a name for this, so it reads the same on every machine.
const UNKNOWN: Status = Status(54321);

#[track_caller]
fn assert_says(error: Error, text: &str) {
    assert_eq!(error.to_string(), text);
}

#[test]
fn library_messages() {
    let location = || OsString::from("/lib/libcuda.so.1");
    assert_says(
        Error::DriverNotFound {
            tried: vec!["libcuda.so.1".into(), location()],
            reason: "no such file".into(),
        },
        "no NVIDIA driver was found (no such file; tried libcuda.so.1, /lib/libcuda.so.1); install the \
         driver, or in a container pass `--gpus all`",
    );
    assert_says(
        Error::StubLibrary { location: location() },
        "/lib/libcuda.so.1 is the CUDA toolkit's stub, not a driver (CUDA error 34); take its folder out of \
         LD_LIBRARY_PATH, and install the NVIDIA driver if there is none",
    );
    assert_says(
        Error::DriverMismatch { location: location() },
        "/lib/libcuda.so.1 does not match the NVIDIA kernel module (CUDA error 803); reboot if the driver \
         was just upgraded, and if this is a `compat` copy, take its folder off the library path",
    );
    assert_says(
        Error::ForwardCompatibilityUnsupported { location: location() },
        "/lib/libcuda.so.1 is newer than the NVIDIA kernel module, and this GPU has no forward \
         compatibility (CUDA error 804); take the `compat` folder off the library path, or reboot if the \
         driver was just upgraded",
    );
    assert_says(
        Error::StartFailed { location: location(), status: UNKNOWN },
        "the NVIDIA driver at /lib/libcuda.so.1 failed to start: CUDA error 54321; check that `nvidia-smi` \
         works for this user",
    );
    assert_says(
        Error::MissingSymbol { symbol: "cuInit", location: location() },
        "the NVIDIA driver at /lib/libcuda.so.1 has no function cuInit; update the driver",
    );
    assert_says(
        Error::DriverTooOld { version: CudaVersion { major: 10, minor: 2 } },
        "the NVIDIA driver supports CUDA 10.2, but cuprous needs 11.0 or later; update the driver",
    );
}

#[test]
fn device_messages() {
    assert_says(
        Error::NoGpu { visible_devices: None },
        "the NVIDIA driver found no GPU (CUDA error 100); check that `nvidia-smi` lists one, and in a \
         container pass `--gpus all`",
    );
    assert_says(
        Error::NoGpu { visible_devices: Some("".into()) },
        "the NVIDIA driver found no GPU (CUDA error 100); CUDA_VISIBLE_DEVICES is \"\", so unset it or name \
         a GPU from `nvidia-smi -L`",
    );
    assert_says(
        Error::NoSuchGpu { ordinal: 2, count: 2 },
        "there is no GPU 2: the driver sees 2, numbered from 0; choose a lower number, or check \
         CUDA_VISIBLE_DEVICES",
    );
    assert_says(
        Error::SystemNotReady,
        "the NVIDIA driver cannot start, as a service that it needs is not ready (CUDA error 802); on a \
         machine with NVSwitch, start nvidia-fabricmanager, in the same version as the driver",
    );
    assert_says(
        Error::GpuUnavailable,
        "the GPU is busy or unavailable (CUDA error 46); another process may hold it in exclusive mode, so \
         check the processes and the compute mode in `nvidia-smi`",
    );
}

#[test]
fn kernel_messages() {
    let entry = || String::from("saxpy");
    assert_says(
        Error::JitMissing,
        "cannot compile a kernel, as the driver's PTX compiler is missing (CUDA error 221); install the \
         whole driver, and on Linux put libnvidia-ptxjitcompiler.so.1 on the library path",
    );
    assert_says(
        Error::JitDisabled,
        "cannot compile a kernel, as the driver's PTX compiler is disabled (CUDA error 223); unset \
         CUDA_DISABLE_PTX_JIT and CUDA_DISABLE_JIT",
    );
    assert_says(
        Error::JitFailed { entry: entry(), status: UNKNOWN, log: "line 7: syntax error".into() },
        "the driver could not compile kernel `saxpy`: CUDA error 54321; unless the log names a limit of \
         this GPU, please report this as a bug in cuprous\nline 7: syntax error",
    );
    assert_says(
        Error::TooMuchSharedMemory { entry: entry(), requested: 65536, available: 49152 },
        "kernel `saxpy` asks for 65536 bytes of dynamic shared memory, but this GPU leaves it 49152; ask \
         for less",
    );
    assert_says(
        Error::LaunchFailed { entry: entry(), blocks: [4, 1, 1], threads: [32, 2, 1], status: UNKNOWN },
        "cannot launch kernel `saxpy` on [4, 1, 1] blocks of [32, 2, 1] threads: CUDA error 54321",
    );
}

#[test]
fn out_of_memory_is_recognised_in_either_form() {
    let error = Error::OutOfMemory { requested: 900, free: 100, total: 1000 };
    assert!(error.is_out_of_memory());
    assert_says(
        error,
        "out of GPU memory: asked for 900 bytes, with 100 of 1000 free; drop arrays that are no longer \
         needed, or work in smaller pieces",
    );
    assert!(Error::Call { function: "cuMemHostAlloc", status: Status::OUT_OF_MEMORY }.is_out_of_memory());
    assert!(!Error::Call { function: "cuMemHostAlloc", status: UNKNOWN }.is_out_of_memory());
}
