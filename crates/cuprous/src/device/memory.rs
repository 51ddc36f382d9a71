//! How much memory is in use, and how much may be.

use std::fmt;

use cuprous_cuda::Bytes;

use super::host::BUDGET;
use super::{Device, capture};
use crate::Result;
use crate::error::driver;

/// The memory of a GPU or of the CPU, in bytes, for all its queues together: see [`Device::memory`].
///
/// ```
/// use cuprous::prelude::*;
///
/// let dev = Device::auto()?;
/// let x = Array::<u8>::zeros(&dev, 4 << 20)?;
/// drop(Array::<u8>::zeros(&dev, 8 << 20)?);
/// let memory = dev.memory()?;
/// assert!(memory.used() >= 4 << 20 && memory.peak() >= 12 << 20);
/// assert_eq!(memory.limit(), None);
/// if let (Some(free), Some(total)) = (memory.free(), memory.total()) {
///     assert!(memory.used() + memory.cached() + free <= total);
/// }
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryUse {
    used: usize,
    peak: usize,
    cached: usize,
    limit: Option<usize>,
    free_and_total: Option<(usize, usize)>,
}

impl MemoryUse {
    /// What arrays, graphs and workspaces hold now. Pinned and unified arrays do not count on a GPU, nor does other
    /// code's memory.
    pub fn used(&self) -> usize {
        self.used
    }

    /// The most that has been used at once.
    pub fn peak(&self) -> usize {
        self.peak
    }

    /// What the pool keeps beyond that, for later arrays.
    pub fn cached(&self) -> usize {
        self.cached
    }

    /// See [`Device::set_memory_limit`].
    pub fn limit(&self) -> Option<usize> {
        self.limit
    }

    /// On a GPU, what no process holds.
    pub fn free(&self) -> Option<usize> {
        self.free_and_total.map(|(free, _)| free)
    }

    /// On a GPU, all that it has.
    pub fn total(&self) -> Option<usize> {
        self.free_and_total.map(|(_, total)| total)
    }
}

impl fmt::Display for MemoryUse {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} used (at most {}), {} cached", Bytes(self.used), Bytes(self.peak), Bytes(self.cached))?;
        if let Some(limit) = self.limit {
            write!(f, ", limit {}", Bytes(limit))?;
        }
        self.free_and_total
            .map_or(Ok(()), |(free, total)| write!(f, "; {} of {} free", Bytes(free), Bytes(total)))
    }
}

impl Device {
    /// How much of this hardware's memory is in use. It does not wait.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// let x = Array::<f32>::zeros(&dev, 1000)?;
    /// assert!(dev.memory()?.used() >= 4000);
    /// println!("{}", dev.memory()?);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    pub fn memory(&self) -> Result<MemoryUse> {
        let gpu = self.0.hardware.gpu();
        let budget = gpu.map_or(&BUDGET, |gpu| gpu.budget());
        let reserved = gpu.map_or(Ok(None), |gpu| gpu.reserved()).map_err(driver)?;
        let free_and_total = gpu.map(|gpu| gpu.free_and_total()).transpose().map_err(driver)?;
        let (used, peak, limit) = (budget.used(), budget.peak(), budget.limit());
        Ok(MemoryUse {
            used,
            peak,
            cached: reserved.unwrap_or(0).saturating_sub(used),
            limit,
            free_and_total,
        })
    }

    /// From now on, an allocation on this hardware fails if it would take [`MemoryUse::used`] past `bytes`. `None` lifts
    /// the limit. At each wait, a GPU's pool also gives back what it keeps beyond that.
    ///
    /// ```
    /// use cuprous::ErrorKind;
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// dev.set_memory_limit(Some(1 << 20))?;
    /// assert_eq!(Array::<u8>::zeros(&dev, 2 << 20).unwrap_err().kind(), ErrorKind::OutOfMemory);
    /// dev.set_memory_limit(None)?;
    /// assert!(Array::<u8>::zeros(&dev, 2 << 20).is_ok());
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    pub fn set_memory_limit(&self, bytes: Option<usize>) -> Result<()> {
        match self.0.hardware.gpu() {
            Some(gpu) => gpu.set_limit(bytes).map_err(driver)?,
            None => BUDGET.set_limit(bytes),
        }
        Ok(())
    }

    /// Gives back all that cuprous keeps for later on this GPU, pinned memory included, so that other code can have it.
    /// It waits for all of cuprous's queues there.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// drop(Array::<u8>::zeros(&dev, 128 << 20)?);
    /// dev.release_memory()?;
    /// assert!(dev.memory()?.cached() < 128 << 20);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    pub fn release_memory(&self) -> Result<()> {
        capture::refuse(&"a wait")?;
        let Some(stream) = self.stream() else { return Ok(()) };
        stream.reclaim().map(|()| stream.gpu().release_pinned()).map_err(driver)
    }
}
