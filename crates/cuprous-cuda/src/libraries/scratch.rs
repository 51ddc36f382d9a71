//! Memory that lasts for one call.

use super::Matrices;
use crate::error::report_from_drop;
use crate::{DevicePtr, Error, Result, Stream};

/// The most matrices in one call, since some kernels count them with a grid's second axis.
const MAX_BATCH: usize = 65_535;

/// Freed in stream order, so it may be dropped as soon as its work is queued.
pub(super) struct Scratch<'s> {
    stream: &'s Stream,
    pub(super) start: DevicePtr,
    pub(super) bytes: usize,
}

impl<'s> Scratch<'s> {
    pub(super) fn new(stream: &'s Stream, bytes: usize) -> Result<Self> {
        Ok(Self { stream, start: stream.alloc(bytes)?, bytes })
    }

    /// For a library that counts in 32 bits, and whose count may have overflowed.
    pub(super) fn counted(stream: &'s Stream, len: i32, each: usize) -> Result<Self> {
        let len =
            usize::try_from(len).map_err(|_| Error::TooLarge { size: len as u32 as usize, bits: 32 })?;
        Self::new(stream, len * each)
    }

    /// The address of each matrix. It waits.
    pub(super) fn addresses(stream: &'s Stream, matrices: &Matrices) -> Result<Self> {
        let addresses: Vec<DevicePtr> = (0..matrices.count).map(|index| matrices.at(index)).collect();
        let scratch = Self::new(stream, size_of_val(&addresses[..]))?;
        // SAFETY: both sides have that many bytes.
        unsafe { stream.upload(scratch.start, addresses.as_ptr().cast(), scratch.bytes) }?;
        Ok(scratch)
    }

    /// Those of its [`addresses`](Self::addresses) from `first` on.
    pub(super) fn skip(&self, first: usize) -> DevicePtr {
        self.start.add(first * size_of::<DevicePtr>())
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        // SAFETY: it was allocated on this stream, and only this stream's work uses it.
        report_from_drop("free a workspace", unsafe { self.stream.recycle(self.start, self.bytes) });
    }
}

/// The first index and the length of each part of a batch.
pub(super) fn parts(count: usize) -> impl Iterator<Item = (usize, i32)> {
    (0..count).step_by(MAX_BATCH).map(move |first| (first, (count - first).min(MAX_BATCH) as i32))
}
