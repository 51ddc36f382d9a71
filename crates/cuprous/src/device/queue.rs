//! Submitting work in order, and waiting for it.

use std::fmt::{self, Display};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use cuprous_compiler::ptx::Target;
use cuprous_cuda::{Gpu, Priority, Stream};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::faults::{Evidence, FaultLog, Lineage, Parents};
use super::log::{Log, write_out};
use super::{Device, Mode, Touch, capture, lock, notify};
use crate::error::driver;
use crate::profile::Watch;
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

/// What a piece of work is called in a profile, and in an error.
#[derive(Clone, Copy)]
pub(crate) enum Work<'a> {
    Named(&'a dyn Display),
    /// All of a graph, whose parts have their own names.
    Replay,
}

impl Display for Work<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Named(name) => name.fmt(f),
            Self::Replay => f.write_str("replay"),
        }
    }
}

impl Device {
    /// Calls `run` after whatever it conflicts with on other queues. It gets the launches that its
    /// inputs depend on, and gives the lineage of its outputs. Work that a graph can take does not get here in a capture.
    pub(super) fn submit(
        &self,
        work: Work,
        touches: &[Touch],
        run: impl FnOnce(Parents) -> Result<Option<Arc<Lineage>>>,
    ) -> Result<()> {
        let mut run = Some(run);
        self.submit_erased(work, touches, &mut |parents| run.take().map_or(Ok(None), |run| run(parents)))
    }

    /// Not generic, so that it is compiled once.
    fn submit_erased(
        &self,
        work: Work,
        touches: &[Touch],
        run: &mut dyn FnMut(Parents) -> Result<Option<Arc<Lineage>>>,
    ) -> Result<()> {
        capture::refuse(&format_args!("`{work}`"))?;
        let mut parents = Parents::new();
        for touch in touches {
            touch.prepare(&self.0, &mut parents)?;
        }
        let mut inherited = SmallVec::<[_; 2]>::new();
        parents.iter().for_each(|parent| inherited.push(Arc::as_ptr(parent)));
        let (unfinished, watch) = (Unfinished(&self.0, touches), Watch::begin(self, work, touches));
        let mut lineage = run(parents)?;
        drop(watch);
        std::mem::forget(unfinished);
        let (position, mut outcome) = (self.0.count_submission(), Ok(()));
        let last_written = touches.iter().rposition(|touch| touch.mode != Mode::Read);
        for (n, touch) in touches.iter().enumerate() {
            outcome = outcome.and(touch.record(&self.0, position, |former| {
                let own = if Some(n) == last_written { lineage.take() } else { lineage.clone() };
                // Another thread may have written another part meanwhile.
                let is_news =
                    |former: &Arc<_>| touch.mode == Mode::Write && !inherited.contains(&Arc::as_ptr(former));
                match former.filter(is_news) {
                    Some(other) => Lineage::joining(own, other),
                    None => own,
                }
            }));
        }
        outcome
    }
}

/// Work that fails or panics may have queued a part, which others must still follow. What it was to write keeps its failure.
struct Unfinished<'a>(&'a Arc<Queue>, &'a [Touch<'a>]);

impl Drop for Unfinished<'_> {
    fn drop(&mut self) {
        let position = self.0.count_submission();
        // The caller is getting an error already.
        self.1.iter().for_each(|touch| _ = touch.record(self.0, position, |former| former));
    }
}

pub(super) struct Queue {
    pub(super) hardware: Hardware,
    /// The CPU has none: it finishes each piece of work at once.
    pub(super) stream: Option<Arc<Stream>>,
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

    pub(super) fn new(hardware: Hardware, priority: Priority) -> Result<Self> {
        let stream = hardware.gpu().map(|gpu| Stream::new(gpu, priority));
        Ok(Self::with_stream(hardware, stream.transpose().map_err(driver)?))
    }

    pub(super) fn with_stream(hardware: Hardware, stream: Option<Arc<Stream>>) -> Self {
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

    /// Runs kernels on the CPU. On spoilt input one might never end, and the error would never be seen.
    pub(super) fn run_unless_spoilt(
        &self,
        parents: Parents,
        run: impl FnOnce() -> Result<()>,
    ) -> Result<Option<Arc<Lineage>>> {
        let failure = if parents.iter().any(Lineage::has_unseen_failure) { None } else { run().err() };
        self.known_lineage(parents, failure)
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
        capture::refuse(&"a wait")?;
        let launched = lock(&self.faults).last_ticket();
        finish()?;
        // A thread that prints an array holds stdout while it waits for the log, so that is unlocked first.
        let printed = self.stream.as_ref().map_or(Ok(None), |stream| lock(&self.log).take(stream))?;
        printed.iter().for_each(|words| write_out(words));
        self.collect_through(launched)
    }

    /// The first failure that nobody has seen, given that the launches up to `ticket` have finished.
    pub(super) fn collect_through(&self, ticket: u64) -> Result<()> {
        let mut faults = lock(&self.faults);
        faults.settle_through(ticket);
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
