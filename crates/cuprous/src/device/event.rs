//! Points in a queue, to wait for and to time.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use super::alarm::Alarm;
use super::{Device, capture, lock};
use crate::error::driver;
use crate::{Error, Result};

/// A point in a queue, from [`Device::event`]. It is done once the work before it is.
///
/// It is also a [`Future`] for any executor, with the result of [`wait`](Self::wait).
///
/// ```
/// use cuprous::prelude::*;
///
/// let dev = Device::auto()?;
/// let x = Array::<f32>::ones(&dev, 1 << 16)?;
/// let start = dev.event()?;
/// let y = x.exp().eval()?;
/// let end = dev.event()?;
/// end.wait()?;
/// assert!(start.is_done()? && end.is_done()?);
/// println!("{:?}", end.duration_since(&start)?);
///
/// async fn finish(dev: &Device) -> cuprous::Result<()> {
///     dev.event()?.await
/// }
/// # Ok::<(), cuprous::Error>(())
/// ```
pub struct Event {
    queue: Device,
    /// That of the last launch before it that may have failed.
    ticket: u64,
    point: Point,
    alarm: Option<Arc<Alarm>>,
}

#[derive(Clone)]
enum Point {
    Gpu(Arc<cuprous_cuda::Event>),
    Cpu(Instant),
}

impl Device {
    /// The point after all the work that this queue has so far. It does not wait.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// let before = dev.event()?;
    /// let quotients = (1 / Array::<i32>::zeros(&dev, 3)?).eval()?;
    /// assert!(before.wait().is_ok());
    /// assert!(dev.event()?.wait().is_err()); // A division by zero
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    pub fn event(&self) -> Result<Event> {
        capture::refuse(&"an event")?;
        let ticket = lock(&self.0.faults).last_ticket();
        let point = match self.stream() {
            Some(stream) => Point::Gpu(cuprous_cuda::Event::timed(stream).map_err(driver)?.into()),
            None => Point::Cpu(Instant::now()),
        };
        Ok(Event { queue: self.clone(), ticket, point, alarm: None })
    }

    /// Holds this queue's later work back until `event` is done. Only the CPU's queue blocks the host for that.
    ///
    /// Arrays need none of this: cuprous orders their uses itself.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let first = Device::auto()?;
    /// let second = first.new_stream()?;
    /// let x = Array::<f32>::ones(&first, 1 << 16)?.exp().eval()?;
    /// let computed = first.event()?;
    /// second.wait_for(&computed)?;
    /// second.sync()?;
    /// assert!(computed.is_done()?);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        capture::refuse(&"an event")?;
        match (self.stream(), &event.point) {
            (Some(stream), Point::Gpu(point)) => stream.wait_for_event(point).map_err(driver),
            (None, Point::Gpu(point)) => point.wait().map_err(driver),
            (_, Point::Cpu(_)) => Ok(()),
        }
    }
}

impl Event {
    /// Whether the work before it has ended, well or not. It does not wait.
    pub fn is_done(&self) -> Result<bool> {
        match &self.point {
            Point::Gpu(point) => point.is_done().map_err(driver),
            Point::Cpu(_) => Ok(true),
        }
    }

    /// As [`Device::sync`], but not for later work, and without writing out what kernels have printed.
    pub fn wait(&self) -> Result<()> {
        capture::refuse(&"a wait")?;
        if let Point::Gpu(point) = &self.point {
            point.wait().map_err(driver)?;
        }
        self.queue.0.collect_through(self.ticket)
    }

    /// Waits for both, and gives the time between them, or zero if `earlier` was later. On a GPU that is by its own
    /// clock, to about a microsecond. Both must be on the same hardware.
    #[track_caller]
    pub fn duration_since(&self, earlier: &Self) -> Result<Duration> {
        earlier.wait().and_then(|()| self.wait())?;
        match (&earlier.point, &self.point) {
            (Point::Cpu(start), Point::Cpu(end)) => Ok(end.duration_since(*start)),
            (Point::Gpu(start), Point::Gpu(end)) if self.queue.shares_memory_with(&earlier.queue) => {
                end.since(start).map_err(driver)
            }
            _ => Err(Error::mismatch(format_args!(
                "{} and {} have no clock in common",
                earlier.queue, self.queue
            ))),
        }
    }
}

impl Future for Event {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Result<()>> {
        let Point::Gpu(point) = &self.point else { return Poll::Ready(self.wait()) };
        if self.is_done()? {
            return Poll::Ready(self.wait());
        }
        if !self.alarm.as_ref().is_some_and(|alarm| alarm.will_wake(context.waker())) {
            self.alarm = Some(Alarm::set(point.clone(), context.waker().clone())?);
        }
        Poll::Pending
    }
}

impl Clone for Event {
    fn clone(&self) -> Self {
        Self { queue: self.queue.clone(), ticket: self.ticket, point: self.point.clone(), alarm: None }
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Event(on {})", self.queue)
    }
}
