//! What the `cuprous` command needs to outlive a driver that crashes. It is not public API.

use crate::doctor::{self, Report};
pub use crate::info::describe;

/// What a task has got to.
pub enum Progress {
    /// It is about to call NVIDIA's code. The text completes "while …".
    Step(String),
    /// A line of its output.
    Line(String),
}

/// Why a task never ended.
pub enum Interruption {
    /// With the process's status.
    Crash(String),
    /// It was silent for so long.
    Hang(std::time::Duration),
}

/// [`doctor::examine`], for as long as it takes.
pub fn examine(tell: &mut dyn FnMut(Progress)) -> Report {
    doctor::examine_in_steps(tell)
}

/// The report of a task that got no further than that `step`.
pub fn interrupted(step: &str, how: &Interruption) -> Report {
    doctor::interrupted(step, how)
}
