//! What can go wrong, and what to do about it.

#[cfg(test)]
mod tests;

use std::path::PathBuf;

use crate::{Bytes, Finding, Status, notify};

/// The result of a driver operation.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure to find, start or use the driver.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the message of each variant explains it and its fields")]
pub enum Error {
    #[error(transparent)]
    Setup(Box<Finding>),

    #[error(
        "there is no GPU {ordinal}: the driver sees {count}, numbered from 0; choose a lower number, or \
         check CUDA_VISIBLE_DEVICES"
    )]
    NoSuchGpu { ordinal: usize, count: usize },

    #[error("the NVIDIA driver at {} has no function {symbol}; update the driver", .location.display())]
    MissingSymbol { symbol: &'static str, location: PathBuf },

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
        "out of GPU memory: asked for {}, while cuprous uses {} and {} of {} are free; drop arrays that are no \
         longer needed, or work in smaller pieces",
        Bytes(*.requested), Bytes(*.used), Bytes(*.free), Bytes(*.total)
    )]
    OutOfMemory { requested: usize, used: usize, free: usize, total: usize },

    #[error(
        "over the memory limit: asked for {}, while {} of the {} that `set_memory_limit` allows are in use; drop \
         arrays that are no longer needed, or raise the limit",
        Bytes(*.requested), Bytes(*.used), Bytes(*.limit)
    )]
    OverLimit { requested: usize, used: usize, limit: usize },

    #[error("the system cannot pin another {} of the host's memory; work in smaller pieces", Bytes(*.requested))]
    OutOfPinnedMemory { requested: usize },

    #[error("{function} failed: {status}")]
    Call { function: &'static str, status: Status },

    #[error(transparent)]
    Toolkit(Box<Finding>),

    #[error("{function} failed: {name} ({code}){}{detail}", if .detail.is_empty() { "" } else { ": " })]
    Library { function: &'static str, name: &'static str, code: i32, detail: String },

    #[error("NVIDIA's libraries have no routine for {what} on this GPU")]
    Unsupported { what: &'static str },

    #[error(
        "a size of {size} does not fit the {bits} bits that NVIDIA's library has for it; work in smaller pieces"
    )]
    TooLarge { size: usize, bits: usize },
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
            Self::OutOfMemory { .. } | Self::OverLimit { .. } | Self::OutOfPinnedMemory { .. } => true,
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
