//! Copies between a GPU and ordinary memory.
//!
//! The GPU only reaches pinned memory, and the driver fills its own with one core. We fill ours with all of them, while
//! the GPU takes the piece before. An upload then also need not wait for the queue.

use crate::parallel::each_chunk;
use std::mem::MaybeUninit;

use cuprous_cuda::{DevicePtr, Pinned, Result, Stream};

const PIECE_BYTES: usize = 8 << 20;
/// What is worth another core.
const SHARE_BYTES: usize = 512 << 10;
/// A smaller download ends before the cores have woken.
const LEAST_STAGED_DOWNLOAD: usize = 4 << 20;

/// # Safety
/// As for `ptr::copy_nonoverlapping`.
pub(crate) unsafe fn copy_on_host(target: *mut u8, source: *const u8, bytes: usize) {
    // SAFETY: the caller vouches for both ranges, and padding may be copied as it is.
    unsafe {
        if bytes < 2 * SHARE_BYTES {
            return source.copy_to_nonoverlapping(target, bytes);
        }
        let target = std::slice::from_raw_parts_mut(target.cast::<MaybeUninit<u8>>(), bytes);
        let source = std::slice::from_raw_parts(source.cast::<MaybeUninit<u8>>(), bytes);
        each_chunk(target, SHARE_BYTES, 1, |n, share| {
            share.copy_from_slice(&source[n * SHARE_BYTES..][..share.len()])
        });
    }
}

/// The start and the length of each piece.
fn pieces(bytes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..bytes).step_by(PIECE_BYTES).map(move |start| (start, PIECE_BYTES.min(bytes - start)))
}

/// `None` where the system will pin no more, and the driver has to do without.
fn stage(stream: &Stream, bytes: usize) -> Result<Option<Pinned>> {
    match Pinned::new(stream.gpu(), bytes) {
        Err(error) if error.is_out_of_memory() => Ok(None),
        made => made.map(Some),
    }
}

/// Queues a copy, and has finished reading `source` when it returns.
///
/// # Safety
/// Both sides have that many bytes, and `target` stays live until the stream has passed this point.
pub(super) unsafe fn upload(
    stream: &Stream,
    target: DevicePtr,
    source: *const u8,
    bytes: usize,
) -> Result<()> {
    // SAFETY: the caller vouches for both ranges, and the mark keeps a stage from others until the GPU has read it.
    pieces(bytes).try_for_each(|(start, len)| unsafe {
        let (target, source) = (target.add(start), source.add(start));
        let Some(stage) = stage(stream, len)? else { return stream.upload(target, source, len) };
        copy_on_host(stage.host_ptr(), source, len);
        stream.copy(target, stage.device_ptr(), len).and_then(|()| stage.mark(stream))
    })
}

/// Copies after the work now on the stream, and waits for all of that.
///
/// # Safety
/// Both sides have that many bytes.
pub(super) unsafe fn download(
    stream: &Stream,
    target: *mut u8,
    source: DevicePtr,
    bytes: usize,
) -> Result<()> {
    // SAFETY: the caller vouches for both ranges, and a stage is read once the GPU has written it.
    unsafe {
        match bytes {
            0 => return stream.sync(),
            1..LEAST_STAGED_DOWNLOAD => return stream.download(target, source, bytes),
            _ => {}
        }
        let unload = |(stage, start, len): (Pinned, usize, usize)| {
            stage.wait().map(|()| copy_on_host(target.add(start), stage.host_ptr(), len))
        };
        let mut on_its_way = None;
        for (start, len) in pieces(bytes) {
            let Some(stage) = stage(stream, len)? else {
                stream.download(target.add(start), source.add(start), len)?;
                continue;
            };
            stream.copy(stage.device_ptr(), source.add(start), len).and_then(|()| stage.mark(stream))?;
            on_its_way.replace((stage, start, len)).map_or(Ok(()), unload)?;
        }
        on_its_way.map_or(Ok(()), unload)
    }
}
