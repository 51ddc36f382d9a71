use super::*;

/// No driver has a name for this, so it reads the same on every machine.
const UNKNOWN: Status = Status(54321);

#[track_caller]
fn assert_says(error: Error, text: &str) {
    assert_eq!(error.to_string(), text);
}

#[test]
fn driver_messages() {
    assert_says(
        Error::MissingSymbol { symbol: "cuInit", location: "/lib/libcuda.so.1".into() },
        "the NVIDIA driver at /lib/libcuda.so.1 has no function cuInit; update the driver",
    );
    assert_says(
        Error::NoSuchGpu { ordinal: 2, count: 2 },
        "there is no GPU 2: the driver sees 2, numbered from 0; choose a lower number, or check \
         CUDA_VISIBLE_DEVICES",
    );
}

#[test]
fn kernel_messages() {
    let entry = || String::from("saxpy");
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
    let error = Error::OutOfMemory { requested: 3 << 30, used: 1536, free: 100, total: 80 << 30 };
    assert!(error.is_out_of_memory());
    assert_says(
        error,
        "out of GPU memory: asked for 3.00 GiB, while cuprous uses 1.50 KiB and 100 bytes of 80.00 GiB are free; drop \
         arrays that are no longer needed, or work in smaller pieces",
    );
    assert!(Error::Call { function: "cuMemHostAlloc", status: Status::OUT_OF_MEMORY }.is_out_of_memory());
    assert!(!Error::Call { function: "cuMemHostAlloc", status: UNKNOWN }.is_out_of_memory());
}
