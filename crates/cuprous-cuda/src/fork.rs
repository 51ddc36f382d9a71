//! Notices a fork, which CUDA does not survive.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, Finding, Result};

static HAS_FORKED: AtomicBool = AtomicBool::new(false);

/// From now on, [`check`] fails in the child of a fork.
pub(crate) fn watch() {
    #[cfg(unix)]
    {
        extern "C" fn in_child() {
            HAS_FORKED.store(true, Ordering::Relaxed);
        }
        // SAFETY: the handler only stores to an atomic. Without memory to register it, the driver's own errors remain.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
}

#[inline]
pub(crate) fn check() -> Result<()> {
    if HAS_FORKED.load(Ordering::Relaxed) { Err(forked()) } else { Ok(()) }
}

#[cold]
fn forked() -> Error {
    Error::from(Finding::new(
        "forked",
        "this process was forked from one that had started CUDA, which does not survive that",
        "fork before the first use of the GPU, or start a new program with `std::process::Command`",
    ))
}
