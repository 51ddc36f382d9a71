//! Giving a queue the work of a library.

use cuprous_cuda::Stream;
use cuprous_cuda::libraries::DataType;

use super::faults::Lineage;
use super::{Argument, Device, Mode, Touch};
use crate::error::driver;
use crate::{ErrorKind, Result};

impl Device {
    pub(crate) fn stream(&self) -> Option<&Stream> {
        self.0.stream.as_ref()
    }

    /// Does one of the two as the next piece of this queue. What it writes inherits the failures of what it reads.
    pub(crate) fn dispatch(
        &self,
        touches: &[Touch],
        on_gpu: impl FnOnce(&Stream) -> cuprous_cuda::Result<()>,
        on_host: impl FnOnce(),
    ) -> Result<()> {
        let Some(stream) = self.stream() else { return self.run_on_host(touches, on_host) };
        let mut outcome = Ok(());
        // A call that fails may have queued some work, which other queues must still follow.
        self.0.submit(touches, |parents| {
            outcome = on_gpu(stream).map_err(driver);
            let Some(failure) = outcome.clone().err().filter(|error| error.kind() == ErrorKind::Library)
            else {
                return self.0.known_lineage(parents, None);
            };
            // What it wrote may be half done, and so gives this error. The caller gets it now, so no wait need repeat
            // it.
            let lineage = self.0.drain().and_then(|()| self.0.known_lineage(parents, Some(failure)))?;
            outcome = lineage.as_ref().map_or(Ok(()), Lineage::outcome);
            Ok(lineage)
        })?;
        outcome
    }

    /// Whether it is a GPU whose libraries compute with that kind of half.
    pub(crate) fn has_halves(&self, ty: DataType) -> bool {
        let first = if ty == DataType::BF16 { (8, 0) } else { (5, 3) };
        self.0.hardware.gpu().is_some_and(|gpu| gpu.properties().capability >= first)
    }

    /// Zeroes all of the buffer of `target`.
    pub(crate) fn clear(&self, target: Argument) -> Result<()> {
        let (start, bytes) = (target.start(), target.buffer.bytes());
        // SAFETY: the range is the buffer, which the queue keeps others from.
        unsafe {
            let on_host = || target.pointer::<u8>(0).write_bytes(0, bytes);
            self.dispatch(&[target.touch(Mode::Overwrite)], |stream| stream.fill_zero(start, bytes), on_host)
        }
    }
}
