//! What can go wrong, and what to do about it.

#[cfg(test)]
mod tests;

use std::fmt::{self, Display};
use std::path::PathBuf;

use crate::{Bytes, Finding, Status, notify};

/// The result of a driver operation.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure to find, start or use the driver.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the message of each variant explains it and its fields")]
pub enum Error {
    Setup(Box<Finding>),
    NoSuchGpu { ordinal: usize, count: usize },
    MissingSymbol { symbol: &'static str, location: PathBuf },
    JitFailed { entry: String, status: Status, log: String },
    NulInPtx { entry: String },
    BadImage { cause: String },
    NoSuchEntry { entry: String },
    TooMuchSharedMemory { entry: String, requested: u32, available: u32 },
    LaunchFailed { entry: String, blocks: [u32; 3], threads: [u32; 3], status: Status },
    OutOfMemory { requested: usize, used: usize, free: usize, total: usize },
    OverLimit { requested: usize, used: usize, limit: usize },
    OutOfPinnedMemory { requested: usize },
    NoRoomForKernel { entry: String },
    Call { function: &'static str, status: Status },
    Toolkit(Box<Finding>),
    Library { function: &'static str, name: &'static str, code: i32, detail: String },
    Unsupported { what: &'static str },
    TooLarge { size: usize, bits: usize },
}

impl std::error::Error for Error {}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Setup(finding) | Self::Toolkit(finding) => finding.fmt(f),
            Self::NoSuchGpu { ordinal, count } => write!(
                f,
                "there is no GPU {ordinal}: the driver sees {count}, numbered from 0; choose a lower number, or \
                 check CUDA_VISIBLE_DEVICES"
            ),
            Self::MissingSymbol { symbol, location } => write!(
                f,
                "the NVIDIA driver at {} has no function {symbol}; update the driver",
                location.display()
            ),
            Self::JitFailed { entry, status, log } => write!(
                f,
                "the driver could not compile kernel `{entry}`: {status}; {}{}{log}",
                jit_advice(*status),
                if log.is_empty() { "" } else { "\n" }
            ),
            Self::NulInPtx { entry } => write!(
                f,
                "cannot load kernel {entry:?}, as its name or its PTX holds a NUL byte; remove that byte"
            ),
            Self::BadImage { cause } => write!(f, "{cause}"),
            Self::NoSuchEntry { entry } => write!(
                f,
                "the module has no kernel `{entry}`; use the name that follows `.entry` in its PTX, which C++ mangles \
                 unless the kernel is `extern \"C\"`"
            ),
            Self::TooMuchSharedMemory { entry, requested, available } => write!(
                f,
                "kernel `{entry}` asks for {requested} bytes of dynamic shared memory, but this GPU leaves it \
                 {available}; ask for less"
            ),
            Self::LaunchFailed { entry, blocks, threads, status } => write!(
                f,
                "cannot launch kernel `{entry}` on {blocks:?} blocks of {threads:?} threads: {status}"
            ),
            Self::OutOfMemory { requested, used, free, total } => write!(
                f,
                "out of GPU memory: asked for {}, while cuprous uses {} and {} of {} are free; drop arrays that are no \
                 longer needed, or work in smaller pieces",
                Bytes(*requested),
                Bytes(*used),
                Bytes(*free),
                Bytes(*total)
            ),
            Self::OverLimit { requested, used, limit } => write!(
                f,
                "over the memory limit: asked for {}, while {} of the {} that `set_memory_limit` allows are in use; drop \
                 arrays that are no longer needed, or raise the limit",
                Bytes(*requested),
                Bytes(*used),
                Bytes(*limit)
            ),
            Self::OutOfPinnedMemory { requested } => write!(
                f,
                "the system cannot pin another {} of the host's memory; work in smaller pieces",
                Bytes(*requested)
            ),
            Self::NoRoomForKernel { entry } => write!(
                f,
                "out of GPU memory: there was no room for the code of kernel `{entry}`; drop arrays that are no longer \
                 needed, and if it is from a `foreign::Module`, load that again"
            ),
            Self::Call { function, status } => write!(f, "{function} failed: {status}"),
            Self::Library { function, name, code, detail } => write!(
                f,
                "{function} failed: {name} ({code}){}{detail}",
                if detail.is_empty() { "" } else { ": " }
            ),
            Self::Unsupported { what } => {
                write!(f, "NVIDIA's libraries have no routine for {what} on this GPU")
            }
            Self::TooLarge { size, bits } => write!(
                f,
                "a size of {size} does not fit the {bits} bits that NVIDIA's library has for it; work in smaller pieces"
            ),
        }
    }
}

impl From<Finding> for Error {
    fn from(finding: Finding) -> Self {
        Self::Setup(Box::new(finding))
    }
}

impl Error {
    /// Whether freeing memory might let the operation succeed.
    pub fn is_out_of_memory(&self) -> bool {
        match self {
            Self::OutOfMemory { .. }
            | Self::OverLimit { .. }
            | Self::OutOfPinnedMemory { .. }
            | Self::NoRoomForKernel { .. } => true,
            Self::Library { name, .. } => name.contains("_ALLOC"),
            _ => self.status() == Some(Status::OUT_OF_MEMORY),
        }
    }

    /// Whether the driver has shut down at exit, and so has freed everything.
    pub fn is_shutdown(&self) -> bool {
        self.status() == Some(Status::DEINITIALIZED)
    }

    /// The driver's code, unless the variant has replaced it with a diagnosis.
    pub(crate) fn status(&self) -> Option<Status> {
        match self {
            Self::JitFailed { status, .. }
            | Self::LaunchFailed { status, .. }
            | Self::Call { status, .. } => Some(*status),
            _ => None,
        }
    }
}

fn jit_advice(status: Status) -> &'static str {
    match status {
        Status::UNSUPPORTED_PTX_VERSION => "the PTX is newer than the driver, so update the driver",
        _ => "unless the log names a limit of this GPU, please report this as a bug in cuprous",
    }
}

/// Prints a failure that has no caller to go to.
pub(crate) fn report_from_drop(action: &str, result: Result<()>) {
    if let Err(error) = result
        && !error.is_shutdown()
    {
        notify(format_args!("could not {action}: {error}"));
    }
}
