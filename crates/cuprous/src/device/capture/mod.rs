//! Graphs: work that is recorded once and replayed many times.

mod flow;
mod overlap;
mod recorder;
mod rehearsal;
mod reports;
mod state;

use std::fmt::{self, Display};
use std::panic::{AssertUnwindSafe, Location, catch_unwind, resume_unwind};
use std::sync::{Arc, Weak};

pub(crate) use overlap::Extra;
use recorder::{Frozen, Step};
pub(crate) use recorder::{Recorder, Temporaries};
pub(crate) use rehearsal::compile_later;
use reports::Reports;

use super::log::HostLog;
use super::{Buffer, Device, Mode, Touch, Work};
use crate::error::driver;
use crate::profile::Place;
use crate::{ArrayTree, Error, ErrorKind, Result};

/// Kernels, expressions and library calls that [`Device::capture`] has recorded. A GPU takes them all in one launch.
///
/// It owns the memory of its temporaries. Dropping it waits for its queue.
///
/// ```
/// use cuprous::prelude::*;
///
/// let dev = Device::auto()?;
/// let mut x = Array::<i32>::arange(&dev, 0..3)?;
/// let mut double = dev.capture(&mut x, |x| x.update(|x| 2 * x))?;
/// assert_eq!(x.to_vec()?, [0, 1, 2]); // Nothing has run.
///
/// x.assign(5)?;
/// double.replay(&mut x)?;
/// assert_eq!(x.to_vec()?, [10; 3]);
/// assert!(double.replay(&mut Array::<i32>::zeros(&dev, 3)?).is_err()); // Another array
/// # Ok::<(), cuprous::Error>(())
/// ```
pub struct Graph {
    /// It is dropped first, and waits.
    body: Body,
    device: Device,
    /// Each array of the state, and how the graph uses it, if at all.
    state: Vec<(Weak<Buffer>, Option<Mode>)>,
    constants: Vec<Frozen>,
    _temporaries: Arc<Temporaries>,
}

enum Body {
    Gpu { graph: cuprous_cuda::Graph, reports: Option<Reports>, prints: bool, may_not_end: bool },
    Cpu { steps: Vec<Step>, log: Option<HostLog> },
}

impl Device {
    /// Records the work that `record` gives to this hardware from this thread, and runs none of it.
    /// [`Graph::replay`] then does what `record` would have, on this queue, for a fraction of the cost of its launches.
    ///
    /// `state` holds every array that the graph writes, and those that will change between replays. Any other array
    /// that it reads is a constant, and cannot be written while the graph lives. So are the host's values.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// let mut state = (Array::<f32>::ones(&dev, 4)?, Array::<f32>::zeros(&dev, 4)?);
    /// let mut step = dev.capture(&mut state, |(velocity, position)| {
    ///     position.update(|position| position + 0.5 * &*velocity)?;
    ///     *velocity = (2.0 * &*velocity).eval()?;
    ///     Ok(())
    /// })?;
    /// for _ in 0..3 {
    ///     step.replay(&mut state)?;
    /// }
    /// assert_eq!(state.1.to_vec()?, [3.5; 4]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    ///
    /// # Errors
    /// What a replay could not repeat is an error, such as a wait, a factorisation or a draw of random numbers.
    #[track_caller]
    pub fn capture<S: ArrayTree>(
        &self,
        state: &mut S,
        record: impl FnOnce(&mut S) -> Result<()>,
    ) -> Result<Graph> {
        refuse(&"another capture")?;
        let (slots, place) = (state::arrays(state), Location::caller());
        let buffers = || slots.iter().map(|slot| slot.buffer.clone());
        let recorder = Recorder::new(self, buffers().collect(), Arc::default(), None)?.during(|| {
            // Another thread's write would happen now, and not in the replays.
            let _frozen: Vec<_> = buffers().map(Frozen::new).collect();
            let recorded = catch_unwind(AssertUnwindSafe(|| record(state)));
            let restored = state::restore(state, &slots, matches!(recorded, Ok(Ok(()))), place);
            recorded.unwrap_or_else(|panic| resume_unwind(panic)).and(restored)
        })?;
        recorder.finish()
    }

    /// As [`capture`](Self::capture), for `work` that leaves the `state` where it is, and whose pieces may overlap. This
    /// thread is not capturing.
    #[track_caller]
    pub(crate) fn record(
        &self,
        state: &[Arc<Buffer>],
        temporaries: &Arc<Temporaries>,
        work: &dyn Fn() -> Result<()>,
    ) -> Result<Graph> {
        let recorder = Recorder::new(self, state.to_vec(), temporaries.clone(), None)?;
        if self.0.hardware.gpu().is_some_and(|gpu| gpu.can_order_nodes()) {
            recorder.overlap.replace(Some(Default::default()));
        }
        recorder.during(work)?.finish()
    }
}

impl Graph {
    /// Queues all of its work. `state` holds the same arrays as when it was captured, in the same order; their contents
    /// may have changed.
    ///
    /// It counts as one launch: if a kernel in it fails, or it reads what a failure has spoilt, every array that it
    /// writes gives that error.
    #[track_caller]
    pub fn replay(&mut self, state: &mut impl ArrayTree) -> Result<()> {
        let given = state::arrays(state);
        if given.len() != self.state.len() {
            let (expected, given) = (self.state.len(), given.len());
            return Err(Error::mismatch(format_args!(
                "the graph was captured with {expected} arrays, but its state has {given}"
            )));
        }
        let is_other = |(given, (expected, _)): (&state::Slot, &(Weak<Buffer>, _))| {
            !std::ptr::eq(&*given.buffer, expected.as_ptr())
        };
        if let Some(n) = given.iter().zip(&self.state).position(is_other) {
            return Err(Error::mismatch(format_args!(
                "array {n} of the state is not the one that the graph was captured with: keep that one, and \
                 change its contents with `assign` or `copy_from`"
            )));
        }
        // SAFETY: they are the same buffers.
        unsafe { self.replay_on(given.iter().map(|slot| &*slot.buffer)) }
    }

    /// # Safety
    /// Each buffer has the address and the size of the one in its place when the graph was recorded.
    #[track_caller]
    pub(crate) unsafe fn replay_on<'b>(&mut self, state: impl Iterator<Item = &'b Buffer>) -> Result<()> {
        let used =
            state.zip(&self.state).filter_map(|(buffer, (_, mode))| Some(Touch::whole(buffer, (*mode)?)));
        let mut touches: Vec<_> = used.collect();
        touches.extend(self.constants.iter().map(|constant| Touch::whole(constant.buffer(), Mode::Read)));

        let (device, _place) = (&self.device, Place::enter());
        match &mut self.body {
            Body::Gpu { graph, reports, prints, may_not_end } => {
                let mut launch = |_| {
                    device.submit(Work::Replay, &touches, |parents| {
                        // A loop might never end on what a failure has left.
                        if *may_not_end && !parents.is_empty() {
                            device.0.drain()?;
                            parents.iter().for_each(|parent| parent.settle());
                        }
                        if parents.iter().any(|parent| parent.is_known_bad()) {
                            return device.0.known_lineage(parents, None);
                        }
                        // SAFETY: the graph owns its temporaries and constants, and its other memory is the state.
                        let start = || unsafe { graph.launch() }.map_err(driver);
                        match reports {
                            Some(reports) => reports.around(device, parents, start),
                            None => start().and_then(|()| device.0.known_lineage(parents, None)),
                        }
                    })
                };
                if *prints { device.with_gpu_log(launch) } else { launch(0) }
            }
            Body::Cpu { steps, log } => {
                let run = |_| {
                    device.submit(Work::Replay, &touches, |parents| {
                        device.0.run_unless_spoilt(parents, || steps.iter().try_for_each(|step| step()))
                    })
                };
                log.as_mut().map_or_else(|| run(0), |log| log.during(run))
            }
        }
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Graph(of {} arrays on {})", self.state.len(), self.device)
    }
}

/// Fails if this thread is capturing. So does the capture then, even if the error is dropped.
#[inline]
pub(crate) fn refuse(what: &dyn Display) -> Result<()> {
    Recorder::current().map_or(Ok(()), |recorder| {
        Err(recorder.spoil(format_args!(
            "a graph cannot hold {what}, since a replay could not repeat it: do it before or after"
        )))
    })
}

#[cold]
pub(super) fn escaped() -> Error {
    let message = "this array was made inside `capture`, where nothing runs, so it has no contents: to get a result \
                   out of a graph, assign it to an array of the state";
    Error::new(ErrorKind::InvalidSetting, message)
}

#[cold]
pub(super) fn frozen() -> Error {
    let message = "cannot write or give away an array that a graph reads as a constant, or that another thread is \
                   capturing: drop the graph first, or have the array in its state and use it from the capturing thread";
    Error::new(ErrorKind::InvalidSetting, message)
}
