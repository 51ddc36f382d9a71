//! What can go wrong, and what to do about it.

#[cfg(test)]
mod tests;

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};

use crate::{CudaVersion, Status};

/// The result of a driver operation.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure to find, start or use the driver.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the message of each variant explains it and its fields")]
pub enum Error {
    #[error(
        "no NVIDIA driver was found ({reason}; tried {}); install the driver, or in a container pass \
         `--gpus all`",
        .tried.join(OsStr::new(", ")).display()
    )]
    DriverNotFound { tried: Vec<OsString>, reason: String },

    #[error(
        "{} is the CUDA toolkit's stub, not a driver (CUDA error 34); take its folder out of \
         LD_LIBRARY_PATH, and install the NVIDIA driver if there is none",
        .location.display()
    )]
    StubLibrary { location: OsString },

    #[error(
        "the NVIDIA driver supports CUDA {version}, but cuprous needs {} or later; update the driver",
        CudaVersion::OLDEST_SUPPORTED
    )]
    DriverTooOld { version: CudaVersion },

    #[error("the NVIDIA driver found no GPU (CUDA error 100); {}", no_gpu_advice(.visible_devices.as_deref()))]
    NoGpu { visible_devices: Option<OsString> },

    #[error(
        "the NVIDIA driver cannot start, as a service that it needs is not ready (CUDA error 802); on a \
         machine with NVSwitch, start nvidia-fabricmanager, in the same version as the driver"
    )]
    SystemNotReady,

    #[error(
        "{} does not match the NVIDIA kernel module (CUDA error 803); reboot if the driver was just \
         upgraded, and if this is a `compat` copy, take its folder off the library path",
        .location.display()
    )]
    DriverMismatch { location: OsString },

    #[error(
        "{} is newer than the NVIDIA kernel module, and this GPU has no forward compatibility (CUDA error \
         804); take the `compat` folder off the library path, or reboot if the driver was just upgraded",
        .location.display()
    )]
    ForwardCompatibilityUnsupported { location: OsString },

    #[error(
        "the GPU is busy or unavailable (CUDA error 46); another process may hold it in exclusive mode, so \
         check the processes and the compute mode in `nvidia-smi`"
    )]
    GpuUnavailable,

    #[error(
        "the NVIDIA driver at {} failed to start: {status}; check that `nvidia-smi` works for this user",
        .location.display()
    )]
    StartFailed { location: OsString, status: Status },

    #[error(
        "there is no GPU {ordinal}: the driver sees {count}, numbered from 0; choose a lower number, or \
         check CUDA_VISIBLE_DEVICES"
    )]
    NoSuchGpu { ordinal: usize, count: usize },

    #[error("the NVIDIA driver at {} has no function {symbol}; update the driver", .location.display())]
    MissingSymbol { symbol: &'static str, location: OsString },

    #[error(
        "cannot compile a kernel, as the driver's PTX compiler is missing (CUDA error 221); install the \
         whole driver, and on Linux put libnvidia-ptxjitcompiler.so.1 on the library path"
    )]
    JitMissing,

    #[error(
        "cannot compile a kernel, as the driver's PTX compiler is disabled (CUDA error 223); unset \
         CUDA_DISABLE_PTX_JIT and CUDA_DISABLE_JIT"
    )]
    JitDisabled,

    #[error(
        "the driver could not compile kernel `{entry}`: {status}; {}{}{log}",
        jit_advice(*.status),
        if .log.is_empty() { "" } else { "\n" }
    )]
    JitFailed { entry: String, status: Status, log: String },

    #[error("cannot load kernel {entry:?}, as its name or its PTX holds a NUL byte; remove that byte")]
    NulInPtx { entry: String },

    #[error("{cause}")]
    BadImage { cause: String },

    #[error(
        "the module has no kernel `{entry}`; use the name that follows `.entry` in its PTX, which C++ mangles \
         unless the kernel is `extern \"C\"`"
    )]
    NoSuchEntry { entry: String },

    #[error(
        "kernel `{entry}` asks for {requested} bytes of dynamic shared memory, but this GPU leaves it \
         {available}; ask for less"
    )]
    TooMuchSharedMemory { entry: String, requested: u32, available: u32 },

    #[error("cannot launch kernel `{entry}` on {blocks:?} blocks of {threads:?} threads: {status}")]
    LaunchFailed { entry: String, blocks: [u32; 3], threads: [u32; 3], status: Status },

    #[error(
        "out of GPU memory: asked for {requested} bytes, with {free} of {total} free; drop arrays that are \
         no longer needed, or work in smaller pieces"
    )]
    OutOfMemory { requested: usize, free: usize, total: usize },

    #[error("{function} failed: {status}")]
    Call { function: &'static str, status: Status },
}

impl Error {
    /// Whether freeing memory might let the operation succeed.
    pub fn is_out_of_memory(&self) -> bool {
        matches!(self, Self::OutOfMemory { .. }) || self.status() == Some(Status::OUT_OF_MEMORY)
    }

    /// The driver's code, unless the variant has replaced it with a diagnosis.
    pub(crate) fn status(&self) -> Option<Status> {
        match self {
            Self::StartFailed { status, .. }
            | Self::JitFailed { status, .. }
            | Self::LaunchFailed { status, .. }
            | Self::Call { status, .. } => Some(*status),
            _ => None,
        }
    }
}

fn no_gpu_advice(visible_devices: Option<&OsStr>) -> String {
    match visible_devices {
        Some(value) => {
            format!("CUDA_VISIBLE_DEVICES is {value:?}, so unset it or name a GPU from `nvidia-smi -L`")
        }
        None => "check that `nvidia-smi` lists one, and in a container pass `--gpus all`".to_owned(),
    }
}

fn jit_advice(status: Status) -> &'static str {
    match status {
        Status::UNSUPPORTED_PTX_VERSION => "the PTX is newer than the driver, so update the driver",
        _ => "unless the log names a limit of this GPU, please report this as a bug in cuprous",
    }
}

/// Prints a failure that has no caller to go to. A driver that shut down at exit has freed everything.
pub(crate) fn report_from_drop(action: &str, result: Result<()>) {
    if let Err(error) = result
        && error.status() != Some(Status::DEINITIALIZED)
    {
        // `eprintln!` would panic on a closed stderr.
        let _ = writeln!(io::stderr(), "cuprous: could not {action}: {error}");
    }
}
