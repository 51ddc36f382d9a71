//! Pinned host memory, kept for reuse since pinning takes far longer than a copy.

use std::collections::VecDeque;
use std::mem::ManuallyDrop;
use std::sync::Mutex;

use crate::error::report_from_drop;
use crate::{DevicePtr, Error, Event, Gpu, MappedMemory, Result, Stream, lock};

/// The most that a GPU's pool keeps.
const MAX_BYTES: usize = 256 << 20;
const MAX_BLOCKS: usize = 256;
const SMALLEST: usize = 4 << 10;
/// Sizes up to this are powers of two, and the larger are its multiples.
const GRAIN: usize = 2 << 20;

#[derive(Debug)]
struct Block {
    memory: MappedMemory,
    bytes: usize,
    /// Until it is done, a stream may use the memory.
    last_use: Event,
}

impl Drop for Block {
    fn drop(&mut self) {
        report_from_drop("wait for a copy", self.last_use.wait());
    }
}

/// Blocks that were dropped, oldest first.
#[derive(Debug, Default)]
pub(crate) struct PinnedPool(Mutex<VecDeque<Block>>);

fn is_too_much(blocks: &VecDeque<Block>, more: usize) -> bool {
    blocks.len() + more.min(1) > MAX_BLOCKS
        || blocks.iter().map(|block| block.bytes).sum::<usize>() + more > MAX_BYTES
}

impl PinnedPool {
    /// A block that is idle. A full pool gives one that is not, so that a producer cannot run ahead without end.
    fn take(&self, bytes: usize) -> Result<Option<Block>> {
        let (mut blocks, mut oldest) = (lock(&self.0), None);
        for (n, block) in blocks.iter().enumerate().filter(|(_, block)| block.bytes == bytes) {
            if block.last_use.is_done()? {
                return Ok(blocks.remove(n));
            }
            oldest.get_or_insert(n);
        }
        Ok(oldest.filter(|_| is_too_much(&blocks, bytes)).and_then(|n| blocks.remove(n)))
    }

    /// Gives the blocks that have to go, so that nothing waits for them under the lock.
    fn keep(&self, block: Block) -> Vec<Block> {
        if block.bytes > MAX_BYTES {
            return vec![block];
        }
        let mut blocks = lock(&self.0);
        blocks.push_back(block);
        std::iter::from_fn(|| if is_too_much(&blocks, 0) { blocks.pop_front() } else { None }).collect()
    }
}

impl Gpu {
    /// Unpins the host memory that it keeps for later.
    pub fn release_pinned(&self) {
        let blocks = std::mem::take(&mut *lock(&self.pinned.0));
        drop(blocks);
    }
}

/// Uninitialised pinned memory. It may be dropped while a stream uses it, if that use has been [marked](Self::mark).
#[derive(Debug)]
pub struct Pinned {
    gpu: &'static Gpu,
    block: ManuallyDrop<Block>,
}

impl Pinned {
    /// At least `bytes`.
    pub fn new(gpu: &'static Gpu, bytes: usize) -> Result<Self> {
        let exhausted = Error::OutOfPinnedMemory { requested: bytes };
        let bytes = match bytes {
            ..GRAIN => bytes.next_power_of_two().max(SMALLEST),
            _ if bytes > isize::MAX as usize => return Err(exhausted),
            _ => bytes.next_multiple_of(GRAIN),
        };
        if let Some(block) = gpu.pinned.take(bytes)? {
            return block.last_use.wait().map(|()| Self { gpu, block: ManuallyDrop::new(block) });
        }
        let memory = match MappedMemory::new(gpu, bytes) {
            Err(error) if error.is_out_of_memory() => {
                gpu.release_pinned();
                MappedMemory::new(gpu, bytes)
                    .map_err(|error| if error.is_out_of_memory() { exhausted } else { error })
            }
            made => made,
        }?;
        Ok(Self { gpu, block: ManuallyDrop::new(Block { memory, bytes, last_use: Event::new(gpu)? }) })
    }

    /// Its address on the host.
    pub fn host_ptr(&self) -> *mut u8 {
        self.block.memory.host_ptr()
    }

    /// Its address on the GPU.
    pub fn device_ptr(&self) -> DevicePtr {
        self.block.memory.device_ptr()
    }

    /// Notes that its last use is the work now on `stream`.
    pub fn mark(&self, stream: &Stream) -> Result<()> {
        self.block.last_use.record(stream)
    }

    /// Blocks until the use that was marked is over.
    pub fn wait(&self) -> Result<()> {
        self.block.last_use.wait()
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        self.gpu.pinned.keep(unsafe { ManuallyDrop::take(&mut self.block) });
    }
}
