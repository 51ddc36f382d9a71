//! Work that the CPU device does in plain Rust, where interpreting a kernel would be far slower.

use super::queue::Hardware;
use super::{Device, Touch};
use crate::Result;

impl Device {
    /// Whether this is the CPU, and not the checked CPU, whose job is to watch kernels.
    pub(crate) fn is_plain_cpu(&self) -> bool {
        matches!(self.0.hardware, Hardware::Cpu)
    }

    /// Does `work` as the next piece of this CPU's queue. What it writes inherits the failures of what it reads.
    pub(crate) fn run_on_host(&self, touches: &[Touch], work: impl FnOnce()) -> Result<()> {
        self.0.submit(touches, |parents| {
            work();
            self.0.known_lineage(parents, None)
        })
    }
}
