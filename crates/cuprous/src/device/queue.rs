//! Submitting work in order, and waiting for it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use cuprous_compiler::ptx::Target;
use cuprous_cuda::{Gpu, Stream};
use rustc_hash::FxHashMap;

use super::buffer::{Mode, Touch};
use super::faults::{Evidence, FaultLog, Lineage, Parents};
use super::log::Log;
use super::{lock, notify};
use crate::error::driver;
use crate::{Error, Result};

/// What a queue runs on.
#[derive(Clone, Copy)]
pub(super) enum Hardware {
    Cpu,
    /// The CPU, watching for races.
    Checked,
    Cuda {
        gpu: &'static Gpu,
        target: Target,
    },
}

impl Hardware {
    pub(super) fn gpu(self) -> Option<&'static Gpu> {
        match self {
            Self::Cpu | Self::Checked => None,
            Self::Cuda { gpu, .. } => Some(gpu),
        }
    }

    /// Equal for queues that share memory.
    pub(super) fn id(self) -> Option<usize> {
        self.gpu().map(Gpu::ordinal)
    }
}

/// Equal for queues that share compiled kernels.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum CodeId {
    Cpu,
    Checked,
    Cuda(usize),
}

pub(super) struct Queue {
    pub(super) hardware: Hardware,
    /// The CPU has none: it finishes each piece of work at once.
    pub(super) stream: Option<Stream>,
    pub(super) id: u64,
    /// How many pieces of work have been submitted.
    submitted: AtomicU64,
    /// For each other queue, how much of its work this one is already behind.
    behind: Mutex<FxHashMap<u64, u64>>,
    pub(super) faults: Mutex<FaultLog>,
    pub(super) log: Mutex<Log>,
    /// Set once the queue has been dropped and its work is done.
    pub(super) closed: Arc<OnceLock<()>>,
}

impl Queue {
    pub(super) fn cpu() -> Self {
        Self::with_stream(Hardware::Cpu, None)
    }

    pub(super) fn checked() -> Self {
        Self::with_stream(Hardware::Checked, None)
    }

    pub(super) fn new(hardware: Hardware) -> Result<Self> {
        Ok(Self::with_stream(hardware, hardware.gpu().map(Stream::new).transpose().map_err(driver)?))
    }

    fn with_stream(hardware: Hardware, stream: Option<Stream>) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let (submitted, behind, faults, log, closed) = Default::default();
        Self {
            hardware,
            stream,
            id: COUNT.fetch_add(1, Ordering::Relaxed),
            submitted,
            behind,
            faults,
            log,
            closed,
        }
    }

    /// Runs `work` after whatever it conflicts with on other queues. `work` gets the launches that its
    /// inputs depend on, and gives the lineage of its outputs.
    pub(super) fn submit(
        self: &Arc<Self>,
        touches: &[Touch],
        work: impl FnOnce(Parents) -> Result<Option<Arc<Lineage>>>,
    ) -> Result<()> {
        let mut parents = Parents::new();
        for touch in touches {
            touch.prepare(self, &mut parents)?;
        }
        let mut lineage = work(parents)?;
        let position = self.count_submission();
        let last_written = touches.iter().rposition(|touch| touch.mode != Mode::Read);
        for (n, touch) in touches.iter().enumerate() {
            touch.record(self, position, || {
                if Some(n) == last_written { lineage.take() } else { lineage.clone() }
            });
        }
        Ok(())
    }

    /// The lineage of work that has no record to read: it cannot fail, or has already ended with `error`.
    pub(super) fn known_lineage(
        &self,
        mut parents: Parents,
        error: Option<Error>,
    ) -> Result<Option<Arc<Lineage>>> {
        if parents.len() <= 1 && error.is_none() {
            return Ok(parents.pop());
        }
        let mut faults = lock(&self.faults);
        faults.make_room(self)?;
        Ok(Some(faults.push(parents, Evidence::Known(error))))
    }

    /// The position of the work that was just submitted.
    pub(super) fn count_submission(&self) -> u64 {
        self.submitted.fetch_add(1, Ordering::AcqRel) + 1
    }

    #[cfg(test)]
    pub(super) fn submitted(&self) -> u64 {
        self.submitted.load(Ordering::Acquire)
    }

    /// Makes later work wait until `other` has passed `position`.
    pub(super) fn follow(&self, other: &Self, position: u64) -> Result<()> {
        let (Some(own), Some(theirs)) = (&self.stream, &other.stream) else { return Ok(()) };
        let mut behind = lock(&self.behind);
        let known = behind.entry(other.id).or_default();
        if position > *known {
            let submitted = other.submitted.load(Ordering::Acquire);
            own.wait_for(theirs).map_err(driver)?;
            *known = submitted;
        }
        Ok(())
    }

    /// Blocks until the work so far is done.
    pub(super) fn drain(&self) -> Result<()> {
        self.stream.as_ref().map_or(Ok(()), |stream| stream.sync().map_err(driver))
    }

    /// Calls `finish`, which must drain the queue, writes out what kernels printed, then gives the first
    /// failure that nobody has seen.
    pub(super) fn wait(&self, finish: impl FnOnce() -> Result<()>) -> Result<()> {
        let launched = lock(&self.faults).last_ticket();
        finish()?;
        self.stream.as_ref().map_or(Ok(()), |stream| lock(&self.log).flush(stream))?;
        let mut faults = lock(&self.faults);
        faults.settle_through(launched);
        faults.collect()
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let printed = self.stream.as_ref().map_or(Ok(()), |stream| lock(&self.log).close(stream));
        let mut faults = lock(&self.faults);
        if let Err(error) = faults.close(self).and(printed) {
            notify(format_args!("{error}"));
        }
        self.closed.get_or_init(|| ());
    }
}
