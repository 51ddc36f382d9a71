//! Which queues use a buffer, and which launches its contents depend on.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use cuprous_cuda::Event;
use smallvec::{SmallVec, smallvec};

use super::capture::{self, Recorder};
use super::faults::{Lineage, Parents};
use super::queue::Queue;
use super::{Buffer, lock};
use crate::Result;
use crate::error::driver;

pub(super) struct History {
    state: Mutex<State>,
    /// The position of its own queue's last read. With `is_ready`, it spares most reads the lock.
    last_home_read: AtomicU64,
    /// Set while its contents are known to be good, and no other queue has used it.
    is_ready: AtomicBool,
    /// How many graphs read it as a constant, or are being captured with it.
    pub(super) freezes: AtomicUsize,
}

struct State {
    uses: SmallVec<[Use; 1]>,
    lineage: Option<Arc<Lineage>>,
}

/// The positions in a queue of the last work that used the buffer, and that wrote it.
struct Use {
    /// Weak, so that a lasting array does not keep every queue that ever read it.
    queue: Weak<Queue>,
    closed: Arc<OnceLock<()>>,
    last: u64,
    last_write: u64,
    /// At `last`, if the host shares the buffer. It can then wait for that work and no more.
    end: Option<Arc<Event>>,
}

impl Use {
    fn new(queue: &Arc<Queue>, position: u64) -> Self {
        let (closed, queue) = (queue.closed.clone(), Arc::downgrade(queue));
        Self { queue, closed, last: position, last_write: position, end: None }
    }

    fn is_by(&self, queue: &Queue) -> bool {
        std::ptr::eq(self.queue.as_ptr(), queue)
    }
}

impl State {
    /// Whether no other queue has used it.
    fn is_local(&self, queue: &Queue) -> bool {
        matches!(&self.uses[..], [only] if only.is_by(queue))
    }

    fn use_by(&mut self, queue: &Arc<Queue>) -> &mut Use {
        let own = self.uses.iter().position(|earlier| earlier.is_by(queue)).unwrap_or_else(|| {
            self.uses.push(Use::new(queue, 0));
            self.uses.len() - 1
        });
        &mut self.uses[own]
    }
}

impl History {
    /// Allocation is itself work on the queue, which other queues must follow.
    pub(super) fn new(home: &Arc<Queue>) -> Self {
        let state =
            Mutex::new(State { uses: smallvec![Use::new(home, home.count_submission())], lineage: None });
        let (last_home_read, is_ready, freezes) = Default::default();
        Self { state, last_home_read, is_ready, freezes }
    }

    /// For a buffer whose own queue changes. That always has a use, since its reads are only noted in `last_home_read`.
    pub(super) fn hand_over(&self, from: &Arc<Queue>, to: &Arc<Queue>) {
        let (last_read, mut state) = (self.last_home_read.swap(0, Ordering::AcqRel), lock(&self.state));
        let former = state.use_by(from);
        former.last = former.last.max(last_read);
        state.use_by(to);
        self.is_ready.store(false, Ordering::Release);
    }
}

impl Buffer {
    /// Calls `write`, which overwrites all of it in parts. If that succeeds, an earlier failure in it is gone.
    pub(crate) fn overwrite_in_parts(&self, write: impl FnOnce() -> Result<()>) -> Result<()> {
        let touch = Touch::whole(self, Mode::Overwrite);
        if let Some(recorder) = Recorder::current() {
            return recorder.note(self.device(), &[touch]).and_then(|()| write());
        }
        touch.check()?;
        let Some(former) = lock(&self.history.state).lineage.take() else { return write() };
        write().inspect_err(|_| {
            let mut state = lock(&self.history.state);
            state.lineage = Lineage::joining(state.lineage.take(), former);
            self.history.is_ready.store(false, Ordering::Release);
        })
    }

    /// Fails if its contents are already known to come from a launch that failed, as on the CPU they always are.
    pub(crate) fn check_known(&self) -> Result<()> {
        let lineage = lock(&self.history.state).lineage.clone();
        lineage
            .filter(|own| !self.device().is_gpu() || own.is_known_bad())
            .map_or(Ok(()), |own| own.outcome())
    }

    /// For memory that the host shares: waits for the work that uses it. Fails if its contents come from a launch that
    /// failed.
    pub(crate) fn wait_for_users(&self, mode: Mode) -> Result<()> {
        capture::refuse(&"a wait")?;
        Touch::whole(self, mode).check()?;
        let state = lock(&self.history.state);
        let conflicting = state.uses.iter().filter(|own| mode != Mode::Read || own.last_write > 0);
        let ends: SmallVec<[_; 2]> = conflicting.filter_map(|own| own.end.clone()).collect();
        let lineage = state.lineage.clone();
        drop(state);
        ends.iter().try_for_each(|end| end.wait()).map_err(driver)?;
        lineage.map_or(Ok(()), |lineage| lineage.outcome())
    }
}

/// What a piece of work does to a buffer.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Read,
    /// May read it and write parts of it.
    Write,
    /// Writes all of it.
    Overwrite,
}

#[derive(Clone, Copy)]
pub(crate) struct Touch<'a> {
    pub(crate) buffer: &'a Buffer,
    pub(crate) mode: Mode,
    /// How much of it the work is given, for a profile.
    pub(crate) bytes: usize,
}

impl<'a> Touch<'a> {
    pub(crate) fn whole(buffer: &'a Buffer, mode: Mode) -> Self {
        Self { buffer, mode, bytes: buffer.bytes() }
    }

    /// A write of that many bytes, none of them twice.
    pub(crate) fn writing(buffer: &'a Buffer, bytes: usize) -> Self {
        Self { buffer, mode: if bytes == buffer.bytes() { Mode::Overwrite } else { Mode::Write }, bytes }
    }

    fn is_at_home(&self, queue: &Queue) -> bool {
        std::ptr::eq(&*self.buffer.device().0, queue) && !self.buffer.is_shared()
    }

    /// Fails if a graph has a claim on the buffer that rules this out.
    #[inline]
    pub(crate) fn check(&self) -> Result<()> {
        if self.buffer.is_temporary() {
            return Err(capture::escaped());
        }
        if self.mode != Mode::Read && self.buffer.history.freezes.load(Ordering::Acquire) > 0 {
            return Err(capture::frozen());
        }
        Ok(())
    }

    /// Puts `queue` behind the uses that conflict with this one, and notes what the contents depend on.
    #[inline]
    pub(super) fn prepare(&self, queue: &Queue, parents: &mut Parents) -> Result<()> {
        self.check()?;
        if self.is_at_home(queue) && self.buffer.history.is_ready.load(Ordering::Acquire) {
            return Ok(());
        }
        self.consult_history(queue, parents)
    }

    fn consult_history(&self, queue: &Queue, parents: &mut Parents) -> Result<()> {
        let History { state, is_ready, .. } = &self.buffer.history;
        let mut state = lock(state);
        let is_local = state.is_local(queue);
        if !is_local {
            self.follow_others(queue, &mut state)?;
        }
        state.lineage.take_if(|lineage| lineage.is_known_good());
        is_ready.store(is_local && state.lineage.is_none(), Ordering::Release);
        if let Some(lineage) = state.lineage.as_ref().filter(|_| self.mode != Mode::Overwrite)
            && !parents.iter().any(|parent| Arc::ptr_eq(parent, lineage))
        {
            parents.push(lineage.clone());
        }
        Ok(())
    }

    fn follow_others(&self, queue: &Queue, state: &mut State) -> Result<()> {
        state.uses.retain(|earlier| earlier.closed.get().is_none());
        for earlier in state.uses.iter().filter(|earlier| !earlier.is_by(queue)) {
            let position = match self.mode {
                Mode::Read => earlier.last_write,
                _ if earlier.is_by(&self.buffer.device().0) => {
                    earlier.last.max(self.buffer.history.last_home_read.load(Ordering::Acquire))
                }
                _ => earlier.last,
            };
            match earlier.queue.upgrade() {
                Some(other) => queue.follow(&other, position)?,
                // Another thread is dropping it, and waiting for its work.
                None => *earlier.closed.wait(),
            }
        }
        Ok(())
    }

    /// If it writes, `lineage` gets that of the former contents, and gives that of the new.
    #[inline]
    pub(super) fn record(
        &self,
        queue: &Arc<Queue>,
        position: u64,
        lineage: impl FnOnce(Option<Arc<Lineage>>) -> Option<Arc<Lineage>>,
    ) -> Result<()> {
        let history = &self.buffer.history;
        if self.mode == Mode::Read && self.is_at_home(queue) {
            history.last_home_read.fetch_max(position, Ordering::AcqRel);
            return Ok(());
        }
        let mut state = lock(&history.state);
        if self.mode != Mode::Read {
            state.lineage = lineage(state.lineage.take());
        }
        history.is_ready.store(state.is_local(queue) && state.lineage.is_none(), Ordering::Release);
        let own = state.use_by(queue);
        own.last = own.last.max(position);
        if self.mode != Mode::Read {
            own.last_write = own.last_write.max(position);
        }
        let Some(stream) = queue.stream.as_ref().filter(|_| self.buffer.is_shared()) else { return Ok(()) };
        let end = match &mut own.end {
            Some(end) => end,
            none => none.insert(Arc::new(Event::new(stream.gpu()).map_err(driver)?)),
        };
        end.record(stream).map_err(driver)
    }
}
