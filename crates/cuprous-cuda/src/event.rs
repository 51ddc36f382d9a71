//! A point in a stream.

use std::time::Duration;

use crate::error::report_from_drop;
use crate::{Error, Gpu, Result, Status, Stream, sys};

/// It is done when the work before its last [`record`](Self::record) is, or if it has had none.
#[derive(Debug)]
pub struct Event {
    gpu: &'static Gpu,
    handle: sys::Event,
}

impl Event {
    /// One that only orders work, which is cheaper.
    pub fn new(gpu: &'static Gpu) -> Result<Self> {
        Self::create(gpu, sys::EVENT_DISABLE_TIMING)
    }

    /// One that also notes the time, at the present end of `stream`.
    pub fn timed(stream: &Stream) -> Result<Self> {
        let event = Self::create(stream.gpu(), sys::EVENT_DEFAULT)?;
        event.record(stream).map(|()| event)
    }

    fn create(gpu: &'static Gpu, flags: u32) -> Result<Self> {
        let mut handle = sys::Event::NULL;
        // SAFETY: the output is a live local.
        unsafe { gpu.bind()?.cuEventCreate(&mut handle, flags) }?;
        Ok(Self { gpu, handle })
    }

    /// Moves it to the present end of `stream`, which is on its GPU.
    pub fn record(&self, stream: &Stream) -> Result<()> {
        // SAFETY: both are live, and the driver checks their contexts.
        unsafe { self.gpu.bind()?.cuEventRecord(self.handle, stream.handle) }
    }

    /// It does not block.
    pub fn is_done(&self) -> Result<bool> {
        // SAFETY: the event is live.
        match unsafe { self.gpu.bind()?.cuEventQuery(self.handle) } {
            Err(Error::Call { status: Status::NOT_READY, .. }) => Ok(false),
            asked => asked.map(|()| true),
        }
    }

    /// Blocks until it is done.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the event is live.
        unsafe { self.gpu.bind()?.cuEventSynchronize(self.handle) }
    }

    /// Waits for both, which are timed and on one GPU. It is zero if `earlier` was later.
    pub fn since(&self, earlier: &Self) -> Result<Duration> {
        earlier.wait().and_then(|()| self.wait())?;
        let mut milliseconds = 0.0;
        // SAFETY: the output is a live local, and both events are live.
        unsafe { self.gpu.bind()?.cuEventElapsedTime(&mut milliseconds, earlier.handle, self.handle) }?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }
}

impl Stream {
    /// Orders later work on this stream after `event`, without blocking the host.
    pub fn wait_for_event(&self, event: &Event) -> Result<()> {
        // SAFETY: both are live, and a stream may wait for an event of any context.
        unsafe { self.gpu().bind()?.cuStreamWaitEvent(self.handle, event.handle, 0) }
    }

    /// Orders later work on this stream after the work now on CUDA's default stream.
    pub fn wait_for_default_stream(&self) -> Result<()> {
        let event = Event::new(self.gpu())?;
        // SAFETY: the event is live, and null stands for the default stream of its context.
        unsafe { self.gpu().bind()?.cuEventRecord(event.handle, sys::Stream::NULL) }?;
        self.wait_for_event(&event)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again, and the driver honours waits that are already queued.
        let destroyed = self.gpu.bind().and_then(|api| unsafe { api.cuEventDestroy_v2(self.handle) });
        report_from_drop("destroy an event", destroyed);
    }
}
