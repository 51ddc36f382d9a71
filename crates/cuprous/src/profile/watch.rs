//! Tells whoever is looking about each piece of work: a profile, NVIDIA's tools, or a subscriber of `tracing`.

use std::cell::Cell;
use std::marker::PhantomData;
use std::panic::Location;

use cuprous_cuda::nvtx::Tool;
use tracing::span::EnteredSpan;

use super::recording::{self, OpenRange, OpenWork};
use crate::Device;
use crate::device::{Mode, Touch, Work};

thread_local! {
    static PLACE: Cell<Option<&'static Location<'static>>> = const { Cell::new(None) };
    /// Work within other work is a part of that.
    static IS_WATCHED: Cell<bool> = const { Cell::new(false) };
}

/// While it lives, a profile puts this thread's work down to the line that called into cuprous. The outermost counts.
pub(crate) struct Place {
    is_outermost: bool,
}

impl Place {
    #[inline]
    #[track_caller]
    pub(crate) fn enter() -> Self {
        let is_outermost = recording::is_on() && PLACE.get().is_none() && !is_ours(Location::caller());
        if is_outermost {
            PLACE.set(Some(Location::caller()));
        }
        Self { is_outermost }
    }
}

impl Drop for Place {
    #[inline]
    fn drop(&mut self) {
        if self.is_outermost {
            PLACE.set(None);
        }
    }
}

fn is_ours(location: &Location) -> bool {
    location.file().starts_with(&file!()[..file!().len() - "profile/watch.rs".len()])
}

/// Lives while a piece of work is being queued.
pub(crate) struct Watch {
    _open: Option<Box<Watched>>,
}

struct Watched {
    work: Option<OpenWork>,
    tool: Option<&'static Tool>,
    _span: EnteredSpan,
}

impl Watch {
    #[inline]
    pub(crate) fn begin(device: &Device, work: Work, touches: &[Touch]) -> Self {
        let is_wanted = recording::is_on()
            || Tool::get().is_some()
            || tracing::span_enabled!(target: "cuprous", tracing::Level::TRACE);
        Self {
            _open: (is_wanted && !IS_WATCHED.replace(true)).then(|| Watched::begin(device, work, touches)),
        }
    }
}

impl Watched {
    #[cold]
    fn begin(device: &Device, work: Work, touches: &[Touch]) -> Box<Self> {
        let (name, bytes) = (work.to_string(), traffic(touches));
        let span = tracing::trace_span!(target: "cuprous", "work", name, bytes, %device).entered();
        let tool = Tool::get().inspect(|tool| tool.push(&name));
        Box::new(Self { work: OpenWork::begin(device, work, PLACE.get(), bytes), tool, _span: span })
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        self.work.take().into_iter().for_each(OpenWork::end);
        self.tool.inspect(|tool| tool.pop());
        IS_WATCHED.set(false);
    }
}

/// Views that overlap, as a stencil's do, read their buffer once at most. Of a copy over the bus, only the device's side
/// counts.
fn traffic(touches: &[Touch]) -> u64 {
    let is_far =
        |touch: &&Touch| touch.buffer.is_on_host() && touches.iter().any(|other| !other.buffer.is_on_host());
    let mut uses: Vec<_> = touches.iter().filter(|touch| !is_far(touch)).collect();
    let key = |touch: &&Touch| (std::ptr::from_ref(touch.buffer), touch.mode == Mode::Read);
    uses.sort_by_key(key);
    let bytes = |same: &[&Touch]| {
        same.iter().fold(0usize, |sum, touch| sum.saturating_add(touch.bytes)).min(same[0].buffer.bytes())
    };
    uses.chunk_by(|a, b| key(a) == key(b)).map(|same| bytes(same) as u64).sum()
}

/// A named stretch of this thread's time, which ends when it is dropped: see [`range`].
///
/// ```
/// use cuprous::prelude::*;
/// use cuprous::profile::{self, Profile};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("trace.json");
/// let dev = Device::auto()?;
/// let (_, profile) = Profile::record(&dev, || {
///     let preparing = profile::range("preparing");
///     let x = Array::<f32>::ones(&dev, 1000)?;
///     drop(preparing);
///     x.sum().item()
/// })?;
/// profile.write_trace(&path)?;
/// assert!(std::fs::read_to_string(&path)?.contains("preparing"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[must_use = "the range ends when it is dropped"]
pub struct ActiveRange {
    recorded: Option<OpenRange>,
    tool: Option<&'static Tool>,
    _span: EnteredSpan,
    /// NVTX keeps its ranges by thread.
    _thread: PhantomData<*const ()>,
}

/// Opens a range. It shows in a profile's trace, as an NVTX range in Nsight Systems and Nsight Compute, and as a span of
/// `tracing`. With none of those looking, it costs next to nothing.
pub fn range(name: &str) -> ActiveRange {
    let span = tracing::info_span!(target: "cuprous", "range", name).entered();
    let tool = Tool::get().inspect(|tool| tool.push(name));
    ActiveRange { recorded: OpenRange::begin(name), tool, _span: span, _thread: PhantomData }
}

impl Drop for ActiveRange {
    fn drop(&mut self) {
        self.recorded.take().into_iter().for_each(OpenRange::end);
        self.tool.inspect(|tool| tool.pop());
    }
}
