//! A point in a stream that another stream can wait for.

use crate::error::report_from_drop;
use crate::{Gpu, Result, sys};

#[derive(Debug)]
pub(crate) struct Event {
    gpu: &'static Gpu,
    pub(crate) handle: sys::Event,
}

impl Event {
    pub(crate) fn new(gpu: &'static Gpu) -> Result<Self> {
        let mut handle = sys::Event::NULL;
        // SAFETY: the output is a live local.
        unsafe { gpu.bind()?.cuEventCreate(&mut handle, sys::EVENT_DISABLE_TIMING) }?;
        Ok(Self { gpu, handle })
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again, and the driver honours waits that are already queued.
        let destroyed = self.gpu.bind().and_then(|api| unsafe { api.cuEventDestroy_v2(self.handle) });
        report_from_drop("destroy an event", destroyed);
    }
}
