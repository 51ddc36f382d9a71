//! Device memory: allocating, freeing and copying it in stream order.

use crate::api::Api;
use crate::{Error, Result, Stream};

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
        if let Some(ptr) = self.spares().take(bytes) {
            return Ok(ptr);
        }
        let api = self.gpu().bind()?;
        if let Some(ptr) = self.try_alloc(api, bytes)? {
            return Ok(ptr);
        }
        self.reclaim()?;
        if let Some(ptr) = self.try_alloc(api, bytes)? {
            return Ok(ptr);
        }
        let (mut free, mut total) = (0, 0);
        // SAFETY: the outputs are live locals.
        unsafe { api.cuMemGetInfo_v2(&mut free, &mut total) }?;
        Err(Error::OutOfMemory { requested: bytes, free, total })
    }

    /// Gives `None` when memory is short.
    fn try_alloc(&self, api: &Api, bytes: usize) -> Result<Option<DevicePtr>> {
        // The driver may call an absurd size invalid, or fill the pool before it gives up.
        if bytes > self.gpu().properties().memory_bytes {
            return Ok(None);
        }
        let mut address = 0;
        let allocated = match &self.gpu().pool {
            // SAFETY: the output is a live local, and the pool and the stream are live.
            Some(pool) => unsafe {
                api.cuMemAllocFromPoolAsync(&mut address, bytes, pool.handle, self.handle)
            },
            // SAFETY: the output is a live local.
            None => unsafe { api.cuMemAlloc_v2(&mut address, bytes) },
        };
        match allocated {
            Ok(()) => Ok(Some(DevicePtr(address))),
            Err(error) if error.is_out_of_memory() => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Lets the frees queued on every stream finish, then returns the pool's spare memory.
    pub(crate) fn reclaim(&self) -> Result<()> {
        let api = self.gpu().bind()?;
        self.free_spares()?;
        // SAFETY: the call has no arguments.
        unsafe { api.cuCtxSynchronize() }?;
        match &self.gpu().pool {
            // SAFETY: the pool is never destroyed, and trimming spares live allocations.
            Some(pool) => unsafe { api.cuMemPoolTrimTo(pool.handle, 0) },
            None => Ok(()),
        }
    }

    /// As [`free`](Self::free), but a small block may serve this stream's next [`alloc`](Self::alloc) instead.
    ///
    /// # Safety
    /// As for `free`, and `bytes` is the size that was asked for.
    pub unsafe fn recycle(&self, ptr: DevicePtr, bytes: usize) -> Result<()> {
        let unwanted = self.spares().keep(ptr, bytes);
        // SAFETY: it is this block, or an earlier one that was given on the same terms.
        unwanted.map_or(Ok(()), |ptr| unsafe { self.free(ptr) })
    }

    pub(crate) fn free_spares(&self) -> Result<()> {
        let mut blocks = self.spares().take_all();
        // SAFETY: each was given to `recycle`, and nothing has used it since.
        blocks.try_for_each(|ptr| unsafe { self.free(ptr) })
    }

    /// Frees memory once the work now on this stream is done.
    ///
    /// # Safety
    /// `ptr` must come from [`alloc`](Self::alloc) on this GPU, and be freed once. Its allocation and
    /// every use of it must be ordered before this point of the stream.
    pub unsafe fn free(&self, ptr: DevicePtr) -> Result<()> {
        if ptr == DevicePtr::EMPTY {
            return Ok(());
        }
        let api = self.gpu().bind()?;
        if self.gpu().pool.is_some() {
            // SAFETY: the caller has ordered every use before this.
            return unsafe { api.cuMemFreeAsync(ptr.0, self.handle) };
        }
        // SAFETY: the stream is live, and once it is idle nothing uses the memory.
        unsafe {
            api.cuStreamSynchronize(self.handle)?;
            api.cuMemFree_v2(ptr.0)
        }
    }

    /// Copies from the host, after the work now on this stream, and waits for the copy.
    ///
    /// # Safety
    /// `src` must be readable for `bytes`, and `dst` must be as many live bytes of this GPU.
    pub unsafe fn upload(&self, dst: DevicePtr, src: *const u8, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        let api = self.gpu().bind()?;
        // SAFETY: the caller vouches for both ranges until this returns. Only the wait proves that the
        // source has been read: the driver reads pinned memory late, and promises nothing for the rest.
        unsafe {
            api.cuMemcpyHtoDAsync_v2(dst.0, src.cast(), bytes, self.handle)?;
            api.cuStreamSynchronize(self.handle)
        }
    }

    /// Copies to the host, after the work now on this stream, and waits for the copy.
    ///
    /// # Safety
    /// `dst` must be writable for `bytes`, and `src` must be as many live bytes of this GPU.
    pub unsafe fn download(&self, dst: *mut u8, src: DevicePtr, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        let api = self.gpu().bind()?;
        // SAFETY: the caller vouches for both ranges until this returns, and by then the copy is done.
        unsafe {
            api.cuMemcpyDtoHAsync_v2(dst.cast(), src.0, bytes, self.handle)?;
            api.cuStreamSynchronize(self.handle)
        }
    }

    /// Queues the zeroing of `bytes` at `dst`.
    ///
    /// # Safety
    /// The range must be memory of this GPU, and stay live until the stream has passed this point.
    pub unsafe fn fill_zero(&self, dst: DevicePtr, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: the caller vouches for the range.
        unsafe { self.gpu().bind()?.cuMemsetD8Async(dst.0, 0, bytes, self.handle) }
    }
}
