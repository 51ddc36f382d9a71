//! Ends a process whose kernel was miscompiled into an endless loop.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

/// A program needs a fraction of a second.
const PATIENCE: Duration = Duration::from_secs(60);

/// Runs `work`, and exits if it takes too long.
pub fn watch<R>(work: impl FnOnce() -> R) -> R {
    let (_working, done) = mpsc::channel::<()>();
    std::thread::spawn(move || {
        if done.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
            eprintln!("a program has not ended after {PATIENCE:?}");
            std::process::exit(1);
        }
    });
    work()
}
