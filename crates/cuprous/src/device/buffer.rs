//! Memory on a device, with a record of which queues use it and which launches it depends on.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use cuprous_compiler::build::Layout;
use cuprous_cuda::DevicePtr;
use smallvec::{SmallVec, smallvec};

use super::faults::{Lineage, Parents};
use super::host::HostMemory;
use super::queue::{Hardware, Queue};
use super::{Device, lock, notify};
use crate::error::driver;
use crate::{Error, ErrorKind, Result};

/// Every byte of new memory on the checked CPU. Repeated, it makes a NaN or a huge number of any type.
const UNWRITTEN: u8 = 0x7f;

/// An allocation.
pub(crate) struct Buffer {
    memory: Memory,
    bytes: usize,
    home: Device,
    state: Mutex<State>,
    /// The position of its own queue's last read. With `is_ready`, it spares most reads the lock.
    last_home_read: AtomicU64,
    /// Set while its contents are known to be good, and no other queue has used it.
    is_ready: AtomicBool,
}

enum Memory {
    Host(HostMemory),
    Gpu(DevicePtr),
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
}

impl Use {
    fn new(queue: &Arc<Queue>, position: u64) -> Self {
        Self {
            queue: Arc::downgrade(queue),
            closed: queue.closed.clone(),
            last: position,
            last_write: position,
        }
    }

    fn is_by(&self, queue: &Queue) -> bool {
        std::ptr::eq(self.queue.as_ptr(), queue)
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
}

impl Buffer {
    /// Room for `len` elements, whose contents are unspecified.
    pub(crate) fn new(device: &Device, element: &Layout, len: usize) -> Result<Self> {
        let buffer = Self::allocate(device, element, len)?;
        // A GPU reuses memory as it is, so code that relies on the host's zeros should fail without one too.
        if matches!(device.0.hardware, Hardware::Checked) {
            // SAFETY: the range is this new allocation.
            unsafe { buffer.host_pointer().write_bytes(UNWRITTEN, buffer.bytes) };
        }
        Ok(buffer)
    }

    /// The host's memory comes zeroed.
    fn allocate(device: &Device, element: &Layout, len: usize) -> Result<Self> {
        let too_large = || {
            let (bytes, device) = (len as u128 * element.bytes as u128, device);
            let message =
                format!("{device} has too little memory for {len} elements of {element} ({bytes} bytes)");
            Error::new(ErrorKind::OutOfMemory, message)
        };
        let bytes = len.checked_mul(element.bytes).ok_or_else(too_large)?;
        let memory = match &device.0.stream {
            Some(stream) => Memory::Gpu(stream.alloc(in_words(bytes)).map_err(driver)?),
            None => Memory::Host(HostMemory::zeroed(bytes, element.align).ok_or_else(too_large)?),
        };
        // Allocation is itself work on the queue, which other queues must follow.
        let position = device.0.count_submission();
        let uses = smallvec![Use::new(&device.0, position)];
        let (state, (last_home_read, is_ready)) =
            (Mutex::new(State { uses, lineage: None }), Default::default());
        Ok(Self { memory, bytes, home: device.clone(), state, last_home_read, is_ready })
    }

    pub(crate) fn zeroed(device: &Device, element: &Layout, len: usize) -> Result<Self> {
        let buffer = Self::allocate(device, element, len)?;
        if let (Memory::Gpu(start), Some(stream)) = (&buffer.memory, &device.0.stream) {
            let bytes = in_words(buffer.bytes);
            // SAFETY: the range is this new allocation.
            buffer.initialise(|| unsafe { stream.fill_zero(*start, bytes) }.map_err(driver))?;
        }
        Ok(buffer)
    }

    /// A copy of `data`, whose type has the layout `element`.
    pub(crate) fn upload<T: Copy>(device: &Device, element: &Layout, data: &[T]) -> Result<Self> {
        let buffer = Self::allocate(device, element, data.len())?;
        let (source, bytes) = (data.as_ptr().cast::<u8>(), buffer.bytes.min(size_of_val(data)));
        // SAFETY: both sides have that many bytes, and nothing else can see the new buffer.
        buffer.initialise(|| unsafe {
            match (&buffer.memory, &device.0.stream) {
                (Memory::Gpu(start), Some(stream)) => {
                    let spare = in_words(buffer.bytes) - buffer.bytes;
                    if spare > 0 {
                        stream.fill_zero(start.add(buffer.bytes), spare).map_err(driver)?;
                    }
                    stream.upload(*start, source, bytes).map_err(driver)?;
                }
                _ => source.copy_to_nonoverlapping(buffer.host_pointer(), bytes),
            }
            Ok(())
        })?;
        Ok(buffer)
    }

    fn initialise(&self, fill: impl FnOnce() -> Result<()>) -> Result<()> {
        self.home.0.submit(&[Touch { buffer: self, mode: Mode::Overwrite }], |_| fill().map(|()| None))
    }

    /// Waits, and copies `bytes` from `offset` on. Fails if they come from a launch that failed.
    ///
    /// # Safety
    /// The range is inside the buffer, nothing writes it meanwhile, and `target` has room for it.
    pub(crate) unsafe fn download(&self, offset: usize, target: *mut u8, bytes: usize) -> Result<()> {
        let (queue, mut parents) = (&self.home.0, Parents::new());
        Touch { buffer: self, mode: Mode::Read }.prepare(queue, &mut parents)?;
        // SAFETY: the caller vouches for both ranges.
        queue.wait(|| unsafe {
            match (&self.memory, &queue.stream) {
                (Memory::Gpu(_), _) if bytes == 0 => queue.drain()?,
                (Memory::Gpu(start), Some(stream)) => {
                    stream.download(target, start.add(offset), bytes).map_err(driver)?
                }
                _ => self.host_pointer().wrapping_add(offset).copy_to_nonoverlapping(target, bytes),
            }
            Ok(())
        })?;
        parents.iter().try_for_each(Lineage::outcome)
    }

    /// Clears any failure in it, for a caller that is about to overwrite all of it in parts.
    pub(crate) fn forget_failure(&self) {
        lock(&self.state).lineage = None;
    }

    /// The address, as kernels on its device see it.
    pub(crate) fn address(&self) -> u64 {
        match &self.memory {
            Memory::Host(memory) => memory.address() as u64,
            Memory::Gpu(start) => start.address(),
        }
    }

    fn host_pointer(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address() as usize)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn device(&self) -> &Device {
        &self.home
    }

    fn free(&self) -> Result<()> {
        let queue = &self.home.0;
        // Host memory frees itself, as the CPU has no work in the background.
        let (Memory::Gpu(start), Some(stream)) = (&self.memory, &queue.stream) else { return Ok(()) };
        Touch { buffer: self, mode: Mode::Overwrite }.prepare(queue, &mut Parents::new())?;
        // SAFETY: the stream is now behind every use of the buffer.
        unsafe { stream.recycle(*start, in_words(self.bytes)) }.map_err(driver)
    }
}

/// On a GPU, an atomic on 8 or 16 bits touches the whole word around them.
fn in_words(bytes: usize) -> usize {
    bytes.checked_next_multiple_of(4).unwrap_or(bytes)
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Err(error) = self.free() {
            notify(format_args!("{error}"));
        }
    }
}

impl Touch<'_> {
    fn is_home_read(&self, queue: &Queue) -> bool {
        self.mode == Mode::Read && std::ptr::eq(&*self.buffer.home.0, queue)
    }

    /// Puts `queue` behind the uses that conflict with this one, and notes what the contents depend on.
    #[inline]
    pub(super) fn prepare(&self, queue: &Queue, parents: &mut Parents) -> Result<()> {
        let Buffer { state, is_ready, .. } = self.buffer;
        if self.is_home_read(queue) && is_ready.load(Ordering::Acquire) {
            return Ok(());
        }
        let mut state = lock(state);
        let is_local = matches!(&state.uses[..], [only] if only.is_by(queue));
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
                _ if earlier.is_by(&self.buffer.home.0) => {
                    earlier.last.max(self.buffer.last_home_read.load(Ordering::Acquire))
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

    #[inline]
    pub(super) fn record(
        &self,
        queue: &Arc<Queue>,
        position: u64,
        lineage: impl FnOnce() -> Option<Arc<Lineage>>,
    ) {
        if self.is_home_read(queue) {
            self.buffer.last_home_read.fetch_max(position, Ordering::AcqRel);
            return;
        }
        let mut state = lock(&self.buffer.state);
        self.buffer.is_ready.store(false, Ordering::Release);
        let own = state.uses.iter().position(|earlier| earlier.is_by(queue)).unwrap_or_else(|| {
            state.uses.push(Use::new(queue, 0));
            state.uses.len() - 1
        });
        let own = &mut state.uses[own];
        own.last = own.last.max(position);
        if self.mode != Mode::Read {
            own.last_write = own.last_write.max(position);
            state.lineage = lineage();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Array;

    #[test]
    fn the_checked_device_zeroes_only_what_it_is_asked_to() -> Result<()> {
        let device = Device::checked();
        assert_eq!(Array::<u8>::unwritten(&device, &[3])?.to_vec()?, [UNWRITTEN; 3]);
        assert_eq!(Array::<u8>::zeros(&device, 3)?.to_vec()?, [0; 3]);
        Ok(())
    }
}
