//! Device memory: allocating and freeing it in stream order.

use crate::{Result, Stream};

/// An address in a GPU's memory. It owns nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct DevicePtr(pub(crate) u64);

impl DevicePtr {
    /// Stands for every allocation of zero bytes.
    const EMPTY: Self = Self(0);

    /// What has that address.
    pub fn at(address: u64) -> Self {
        Self(address)
    }

    /// The address, as a kernel takes it.
    pub fn address(self) -> u64 {
        self.0
    }

    /// The address `bytes` further on.
    #[must_use]
    #[allow(clippy::should_implement_trait, reason = "named after the method of raw pointers")]
    pub fn add(self, bytes: usize) -> Self {
        Self(self.0.wrapping_add(bytes as u64))
    }
}

impl Stream {
    /// Allocates uninitialised memory, aligned to at least 256 bytes, for later work on this stream.
    /// Another stream must [`wait_for`](Self::wait_for) this one before using it.
    ///
    /// Zero bytes gives the address 0.
    pub fn alloc(&self, bytes: usize) -> Result<DevicePtr> {
        if bytes == 0 {
            return Ok(DevicePtr::EMPTY);
        }
        if let Some(capture) = self.capture() {
            return capture.alloc(bytes);
        }
        let budget = &self.gpu().budget;
        let over_limit = || budget.refusal(bytes).unwrap_or_else(|| self.gpu().exhausted(bytes));
        // The driver may call an absurd size invalid, or fill the pool before it gives up.
        if bytes > self.gpu().properties().memory_bytes {
            return Err(self.gpu().exhausted(bytes));
        }
        match budget.spend(bytes, || self.find_memory(bytes)).ok_or_else(over_limit)? {
            Err(error) if error.is_out_of_memory() => Err(self.gpu().exhausted(bytes)),
            found => found,
        }
    }

    fn find_memory(&self, bytes: usize) -> Result<DevicePtr> {
        if let Some(ptr) = self.spares().take(bytes) {
            return Ok(ptr);
        }
        match self.ask_driver(bytes) {
            Err(error) if error.is_out_of_memory() => self.reclaim().and_then(|()| self.ask_driver(bytes)),
            given => given,
        }
    }

    fn ask_driver(&self, bytes: usize) -> Result<DevicePtr> {
        let (api, mut address) = (self.gpu().bind()?, 0);
        // SAFETY: the output is a live local, and the pool and the stream are live.
        unsafe {
            match &self.gpu().pool {
                Some(pool) => api.cuMemAllocFromPoolAsync(&mut address, bytes, pool.handle, self.handle),
                None => api.cuMemAlloc_v2(&mut address, bytes),
            }
        }
        .map(|()| DevicePtr(address))
    }

    /// As [`free`](Self::free), but a small block may serve this stream's next [`alloc`](Self::alloc) instead.
    ///
    /// # Safety
    /// As for `free`.
    pub unsafe fn recycle(&self, ptr: DevicePtr, bytes: usize) -> Result<()> {
        if let Some(capture) = self.capture() {
            capture.free(ptr);
            return Ok(());
        }
        self.gpu().budget.refund(bytes);
        let unwanted = self.spares().keep(ptr, bytes);
        // SAFETY: it is this block, or an earlier one that was given on the same terms.
        unwanted.map_or(Ok(()), |ptr| unsafe { self.release(ptr) })
    }

    pub(crate) fn free_spares(&self) -> Result<()> {
        let mut blocks = self.spares().take_all();
        // SAFETY: each was given to `recycle`, and nothing has used it since.
        blocks.try_for_each(|ptr| unsafe { self.release(ptr) })
    }

    /// Frees memory once the work now on this stream, which does not record, is done.
    ///
    /// # Safety
    /// `ptr` must come from [`alloc`](Self::alloc) of `bytes` on this GPU, and be freed once. Its allocation and
    /// every use of it must be ordered before this point of the stream.
    pub unsafe fn free(&self, ptr: DevicePtr, bytes: usize) -> Result<()> {
        self.gpu().budget.refund(bytes);
        // SAFETY: the caller vouches for it.
        unsafe { self.release(ptr) }
    }

    /// # Safety
    /// As for [`free`](Self::free).
    unsafe fn release(&self, ptr: DevicePtr) -> Result<()> {
        if ptr == DevicePtr::EMPTY {
            return Ok(());
        }
        let api = self.gpu().bind()?;
        if self.gpu().pool.is_some() {
            // SAFETY: the caller has ordered every use before this.
            return unsafe { api.cuMemFreeAsync(ptr.0, self.handle) };
        }
        // SAFETY: once the stream is idle, nothing uses the memory.
        self.sync().and_then(|()| unsafe { api.cuMemFree_v2(ptr.0) })
    }
}
