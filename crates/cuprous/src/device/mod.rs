//! Devices, their memory, and running compiled kernels on them.

mod alarm;
mod argument;
mod buffer;
pub(crate) mod capture;
pub(crate) mod choice;
mod event;
mod executable;
mod faults;
mod features;
mod findings;
mod flow;
mod foreign;
mod home;
mod host;
mod inspect;
mod library;
pub(crate) mod log;
mod memory;
mod params;
mod probe;
mod queue;
mod raw;
mod staging;
pub(crate) mod support;
mod telemetry;
mod touch;
mod transfer;
mod variants;

use std::fmt;
use std::sync::Arc;

pub(crate) use argument::{Argument, data_type, typed};
pub(crate) use buffer::{Buffer, Sharing};
pub use capture::Graph;
pub use choice::functional;
use cuprous_cuda::{lock, notify};
pub use event::Event;
pub(crate) use executable::{
    DUMP_VARIABLE, Executable, KernelCache, MAX_STATIC_SHARED_BYTES, Shape as LaunchShape,
};
pub(crate) use host::host_pointer;
pub use inspect::KernelInfo;
pub use memory::MemoryUse;
pub(crate) use queue::{CodeId, Work};
use queue::{Hardware, Queue};
pub(crate) use staging::copy_on_host;
pub use telemetry::Telemetry;
pub(crate) use touch::{Mode, Touch};
pub(crate) use transfer::Stretch;
pub(crate) use variants::Variants;

use crate::Result;
use crate::error::driver;

/// Whose blocks a GPU starts first, when several queues have work. Blocks that have started are never interrupted.
///
/// ```
/// use cuprous::Priority;
/// use cuprous::prelude::*;
///
/// let dev = Device::auto()?;
/// let urgent = dev.new_stream_with(Priority::High)?;
/// let bulk = Array::<f32>::ones(&dev, 1 << 16)?.exp().eval()?;
/// assert_eq!(Array::<i32>::arange(&urgent, 0..5)?.sum().item()?, 10); // It does not wait for `bulk`.
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Priority {
    /// That of every queue that did not ask for another.
    #[default]
    Normal,
    /// The highest that the GPU has.
    High,
}

/// What the CPU counts as. A constant, so that sums have the same bits on every CPU.
const CPU_MULTIPROCESSORS: usize = 16;

/// One ordered queue of work on a GPU, or on the CPU. Cloning gives another handle to the same queue.
///
/// Work goes to the queue of its first array and runs in the background. Arrays of different queues
/// on the same hardware can be used together: cuprous keeps their reads and writes in order.
///
/// ```
/// use cuprous::Priority;
/// use cuprous::prelude::*;
///
/// // The last GPU, or else the CPU.
/// let last = Device::cuda_count().ok().and_then(|count| count.checked_sub(1));
/// let dev = last.map_or(Ok(Device::cpu()), Device::cuda)?;
/// assert_eq!((dev.is_gpu(), dev.ordinal()), (last.is_some(), last));
///
/// let (second, third) = (dev.new_stream()?, dev.new_stream_with(Priority::High)?);
/// let (x, y) = (Array::<i32>::arange(&second, 0..3)?, Array::full(&third, 3, 10)?);
/// assert_eq!((&x + &y).to_vec()?, [10, 11, 12]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(Arc<Queue>);

impl Device {
    /// Follows `CUPROUS_DEVICE` (`cuda`, `cuda:1`, `cpu` or `checked`) if it is set. Otherwise takes the
    /// first GPU. If that fails it takes another, or else the CPU, and says so once on stderr, with the cause.
    pub fn auto() -> Result<Self> {
        choice::auto()
    }

    /// A new queue on that GPU, or an error that says why there is none. A GPU that is only partly supported gets one
    /// warning on stderr.
    pub fn cuda(ordinal: usize) -> Result<Self> {
        let device = Self::quiet_cuda(ordinal)?;
        support::warn_once(&device);
        Ok(device)
    }

    pub(crate) fn quiet_cuda(ordinal: usize) -> Result<Self> {
        let device = Self::on(choice::gpu(ordinal)?, Priority::Normal)?;
        device.try_compiler().map(|()| device)
    }

    /// A new queue on the CPU, which runs the same programs with all its cores.
    pub fn cpu() -> Self {
        Self(Arc::new(Queue::cpu()))
    }

    /// A new queue on the CPU, on which a kernel also fails if it has a data race, reads shared memory
    /// that its block has not written, or has a barrier that some threads miss. It uses one core, and its arrays
    /// mix with those of [`Device::cpu`].
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// #[kernel]
    /// fn count(total: &mut [u32]) {
    ///     total[0] += 1; // It should be an `Atomic`.
    /// }
    ///
    /// let dev = Device::checked();
    /// let outcome = count(Grid::new(1, 2), &mut Array::zeros(&dev, 1)?).and_then(|()| dev.sync());
    /// assert!(outcome.unwrap_err().to_string().contains("race"));
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    pub fn checked() -> Self {
        Self(Arc::new(Queue::checked()))
    }

    /// How many GPUs this process can see, or an error that says why it sees none.
    pub fn cuda_count() -> Result<usize> {
        cuprous_cuda::Driver::get().and_then(|driver| driver.gpu_count()).map_err(driver)
    }

    /// Another queue on the same hardware.
    pub fn new_stream(&self) -> Result<Self> {
        self.new_stream_with(Priority::Normal)
    }

    /// As [`new_stream`](Self::new_stream), with a priority. The CPU ignores that.
    pub fn new_stream_with(&self, priority: Priority) -> Result<Self> {
        Self::on(self.0.hardware, priority)
    }

    fn on(hardware: Hardware, priority: Priority) -> Result<Self> {
        let priority = match priority {
            Priority::Normal => cuprous_cuda::Priority::Normal,
            Priority::High => cuprous_cuda::Priority::High,
        };
        Queue::new(hardware, priority).map(|queue| Self(Arc::new(queue)))
    }

    /// Waits for this queue's work. Gives the error of the first kernel that failed since the last wait.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// let quotients = (1 / Array::<i32>::zeros(&dev, 3)?).eval()?;
    /// assert!(dev.sync().is_err()); // A division by zero
    /// assert!(dev.sync().is_ok());
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    pub fn sync(&self) -> Result<()> {
        self.0.wait(|| self.0.drain())
    }

    /// Whether this is a GPU.
    pub fn is_gpu(&self) -> bool {
        self.0.hardware.gpu().is_some()
    }

    /// Its number for [`Device::cuda`], if it is a GPU.
    pub fn ordinal(&self) -> Option<usize> {
        self.0.hardware.id()
    }

    /// No other queue has it.
    pub(crate) fn queue_id(&self) -> u64 {
        self.0.id
    }

    /// As [`sync`](Self::sync), but failures are left for the next wait.
    pub(crate) fn drain(&self) -> Result<()> {
        self.0.drain()
    }

    /// Whether the two can use each other's arrays.
    pub(crate) fn shares_memory_with(&self, other: &Self) -> bool {
        self.0.hardware.id() == other.0.hardware.id()
    }

    pub(crate) fn code_id(&self) -> CodeId {
        match self.0.hardware {
            Hardware::Cpu => CodeId::Cpu,
            Hardware::Checked => CodeId::Checked,
            Hardware::Cuda { gpu, .. } => CodeId::Cuda(gpu.ordinal()),
        }
    }

    /// How many allocations, launches and copies `work` gives this queue.
    #[cfg(test)]
    pub(crate) fn submissions(&self, work: impl FnOnce() -> Result<()>) -> Result<u64> {
        let before = self.0.submitted();
        work().map(|()| self.0.submitted() - before)
    }

    /// How many blocks of 256 threads keep the device busy.
    pub(crate) fn resident_blocks(&self) -> usize {
        let on_gpu =
            |gpu: &cuprous_cuda::Properties| gpu.multiprocessors * (gpu.max_threads_per_multiprocessor / 256);
        self.0.hardware.gpu().map_or(CPU_MULTIPROCESSORS, |gpu| on_gpu(gpu.properties()).max(1) as usize)
    }

    /// How far ahead of its reads a kernel may prefetch. On an H100, lines are lost again from a tenth of the cache on.
    pub(crate) fn prefetch_bytes(&self) -> usize {
        self.0.hardware.gpu().map_or(0, |gpu| gpu.properties().cache_bytes as usize / 16)
    }
}

/// Prints `cpu`, `checked`, or something like `cuda:0 (NVIDIA H100 80GB HBM3)`.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0.hardware {
            Hardware::Cuda { gpu, .. } => write!(f, "cuda:{} ({})", gpu.ordinal(), gpu.properties().name),
            Hardware::Cpu => f.write_str("cpu"),
            Hardware::Checked => f.write_str("checked"),
        }
    }
}

/// Handles are equal if they are to the same queue.
///
/// ```
/// use cuprous::prelude::*;
///
/// let dev = Device::auto()?;
/// assert_eq!(Array::<f32>::zeros(&dev, 1)?.device(), dev);
/// assert_ne!(dev.new_stream()?, dev);
/// # Ok::<(), cuprous::Error>(())
/// ```
impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Device({self})")
    }
}
