//! Something that is wrong with a machine's set-up.

use std::fmt;
use std::io::{self, Write};

/// A cause and its fix. Both are clauses, which start in lower case and have no full stop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// It never changes, and has a row in `docs/troubleshooting.md`.
    pub code: &'static str,
    /// What is wrong.
    pub cause: String,
    /// What to do about it.
    pub fix: String,
}

impl std::error::Error for Finding {}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}; {}", self.cause, self.fix)
    }
}

impl Finding {
    /// Gathers the three.
    pub fn new(code: &'static str, cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { code, cause: cause.into(), fix: fix.into() }
    }
}

/// Says something on stderr. Unlike `eprintln!`, it does not panic if stderr is closed.
pub fn notify(message: fmt::Arguments) {
    // The caller may hold a lock for which a thread in `eprintln!("{array}")` waits, holding that of stderr.
    #[cfg(unix)]
    let stderr = std::os::fd::AsFd::as_fd(&io::stderr()).try_clone_to_owned().map(std::fs::File::from);
    #[cfg(not(unix))]
    let stderr = io::Result::Ok(io::stderr());
    let _ = stderr.and_then(|mut stderr| stderr.write_all(format!("cuprous: {message}\n").as_bytes()));
}
