//! Copying and filling memory in stream order.

use crate::{DevicePtr, Error, Gpu, Result, Status, Stream, lock, sys};

impl Stream {
    /// Queues a copy between memory of this GPU, pinned memory and unified memory.
    ///
    /// # Safety
    /// The ranges are apart, and stay live until the stream has passed this point.
    pub unsafe fn copy(&self, dst: DevicePtr, src: DevicePtr, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: the caller vouches for both ranges.
        unsafe { self.gpu().bind()?.cuMemcpyAsync(dst.0, src.0, bytes, self.handle) }
    }

    /// Queues a copy from the memory of `peer`. Where the two cannot reach each other, the driver goes through the host.
    ///
    /// # Safety
    /// As for [`copy`](Self::copy), with `dst` on this GPU.
    pub unsafe fn copy_from_peer(
        &self,
        dst: DevicePtr,
        peer: &Gpu,
        src: DevicePtr,
        bytes: usize,
    ) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        let gpu = self.gpu();
        gpu.reach(peer).and_then(|()| peer.reach(gpu))?;
        // SAFETY: the caller vouches for both ranges, and contexts are never released.
        unsafe { gpu.bind()?.cuMemcpyPeerAsync(dst.0, gpu.context, src.0, peer.context, bytes, self.handle) }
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
        unsafe { api.cuMemcpyHtoDAsync_v2(dst.0, src.cast(), bytes, self.handle) }.and_then(|()| self.sync())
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
        unsafe { api.cuMemcpyDtoHAsync_v2(dst.cast(), src.0, bytes, self.handle) }.and_then(|()| self.sync())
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

impl Gpu {
    /// Lets this GPU use the memory of `peer` directly, if the hardware can.
    pub(crate) fn reach(&self, peer: &Gpu) -> Result<()> {
        let mut tried = lock(&self.peers);
        if tried.contains(&peer.ordinal()) {
            return Ok(());
        }
        let (api, mut can) = (self.bind()?, 0);
        // SAFETY: the output is a live local.
        unsafe { api.cuDeviceCanAccessPeer(&mut can, self.device, peer.device) }?;
        let grant = sys::MemAccessDesc {
            location_type: sys::MEM_LOCATION_TYPE_DEVICE,
            location_id: self.device,
            flags: sys::MEM_ACCESS_FLAGS_PROT_READWRITE,
        };
        // SAFETY: pools and contexts are never destroyed, and there is one grant.
        let granted = unsafe {
            match &peer.pool {
                _ if can == 0 => Ok(()),
                Some(pool) => api.cuMemPoolSetAccess(pool.handle, &grant, 1),
                None => api.cuCtxEnablePeerAccess(peer.context, 0),
            }
        };
        match granted {
            Err(Error::Call {
                status: Status::PEER_ACCESS_ALREADY_ENABLED | Status::TOO_MANY_PEERS, ..
            }) => {}
            granted => granted?,
        }
        tried.push(peer.ordinal());
        Ok(())
    }
}
