//! What a compiled kernel is made of, and how much of it fits on its device.

use std::fmt;
use std::sync::Arc;

use cuprous_compiler::ptx::{self, Target};

use super::executable::{Code, Executable, SHARED_BYTES_ON_CPU, Shape};
use super::queue::Hardware;
use super::{CPU_MULTIPROCESSORS, Device};
use crate::error::driver;
use crate::{Error, ErrorKind, Result};

/// What a multiprocessor of the CPU counts as holding.
const CPU_THREADS: usize = 1024;
const CPU_BLOCKS: usize = 16;

/// A compiled kernel, from [`Grid::inspect`](crate::Grid::inspect). `Display` gives a summary.
///
/// The CPU counts as a small GPU, the same on every machine.
///
/// ```
/// use cuprous::prelude::*;
///
/// #[kernel]
/// fn reverse(x: &mut [f32]) {
///     let (tile, t) = (block::shared::<f32, 256>(), thread::local_x());
///     tile[t] = x[t];
///     block::sync();
///     x[t] = tile[255 - t];
/// }
///
/// let dev = Device::auto()?;
/// let mut x = Array::zeros(&dev, 256)?;
/// let info = Grid::new(1, 256).inspect(|grid| reverse(grid, &mut x))?;
/// assert_eq!((info.shared_bytes(), info.local_bytes(), info.spill_bytes()), (1024, 0, 0));
/// assert_eq!(info.resident_blocks(), info.blocks_per_multiprocessor() * info.multiprocessors());
/// assert_eq!([info.ptx().is_some(), info.registers().is_some()], [dev.is_gpu(); 2]);
/// println!("{}", info.ir());
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone)]
pub struct KernelInfo {
    executable: Arc<Executable>,
    target: Option<Target>,
    registers: Option<usize>,
    local_bytes: usize,
    shared_bytes: usize,
    occupancy: Occupancy,
}

#[derive(Clone, Copy)]
struct Occupancy {
    blocks_per_multiprocessor: usize,
    multiprocessors: usize,
}

impl Occupancy {
    fn blocks(self) -> usize {
        self.blocks_per_multiprocessor * self.multiprocessors
    }
}

impl Executable {
    pub(crate) fn inspect(self: &Arc<Self>, device: &Device, shape: Shape) -> Result<KernelInfo> {
        self.check_shared_bytes(device, shape)?;
        let (target, registers, local_bytes) = match (&self.code, device.0.hardware) {
            (Code::Cuda { function, .. }, Hardware::Cuda { target, .. }) => {
                let registers = function.registers().map_err(driver)?;
                (Some(target), Some(registers as usize), function.local_bytes().map_err(driver)? as usize)
            }
            _ => (None, None, self.array_bytes()),
        };
        let (shared_bytes, occupancy) = (self.shared_bytes(shape), self.occupancy(device, shape)?);
        Ok(KernelInfo { executable: self.clone(), target, registers, local_bytes, shared_bytes, occupancy })
    }

    /// Refuses a grid whose blocks cannot all run at once.
    pub(super) fn check_residence(&self, device: &Device, shape: Shape) -> Result<()> {
        let blocks = shape.blocks.iter().fold(1usize, |all, &count| all.saturating_mul(count as usize));
        let most = self.occupancy(device, shape)?.blocks();
        let cause = if device.0.hardware.gpu().is_some_and(|gpu| !gpu.properties().has_cooperative_launch) {
            format!("{device} cannot do that: split the kernel at each `grid::sync`")
        } else if blocks > most {
            format!(
                "only {most} of its {blocks} blocks fit on {device} at once: launch no more than the \
                 `resident_blocks` of `grid.inspect(..)`, and loop over the work"
            )
        } else {
            return Ok(());
        };
        let name = &self.kernel.name;
        let message = format!("cannot launch kernel `{name}`: it waits for the whole grid, but {cause}");
        Err(Error::new(ErrorKind::InvalidSetting, message))
    }

    fn occupancy(&self, device: &Device, shape: Shape) -> Result<Occupancy> {
        let threads = self.kernel.block_len();
        let (Code::Cuda { function, .. }, Some(gpu)) = (&self.code, device.0.hardware.gpu()) else {
            let by_memory = SHARED_BYTES_ON_CPU as usize / self.shared_bytes(shape).max(1);
            let blocks_per_multiprocessor = (CPU_THREADS / threads as usize).min(CPU_BLOCKS).min(by_memory);
            return Ok(Occupancy { blocks_per_multiprocessor, multiprocessors: CPU_MULTIPROCESSORS });
        };
        let blocks = function
            .blocks_per_multiprocessor(threads, shape.shared_bytes as u32 + self.tile_bytes)
            .map_err(driver)?;
        Ok(Occupancy {
            blocks_per_multiprocessor: blocks as usize,
            multiprocessors: gpu.properties().multiprocessors as usize,
        })
    }

    fn shared_bytes(&self, shape: Shape) -> usize {
        self.kernel.shared_layout().1 as usize + shape.shared_bytes
    }

    fn array_bytes(&self) -> usize {
        self.kernel.local_bytes() as usize
    }
}

impl KernelInfo {
    /// The optimised IR. It is for reading: its format may change.
    pub fn ir(&self) -> String {
        self.executable.kernel.to_string()
    }

    /// The PTX that the driver was given. The CPU has none.
    pub fn ptx(&self) -> Option<String> {
        self.target.map(|target| ptx::write(self.executable.kernel, target).text)
    }

    /// The registers that each thread uses. The CPU has none.
    pub fn registers(&self) -> Option<usize> {
        self.registers
    }

    /// Each thread's slow, local memory. It holds spills, and arrays with indices that are not constant.
    pub fn local_bytes(&self) -> usize {
        self.local_bytes
    }

    /// The [local memory](Self::local_bytes) beyond those arrays, which holds values that found no register.
    /// It is too low if the driver has kept one of the arrays in registers.
    pub fn spill_bytes(&self) -> usize {
        self.local_bytes.saturating_sub(self.executable.array_bytes())
    }

    /// Each block's shared memory, with what the grid asks for.
    pub fn shared_bytes(&self) -> usize {
        self.shared_bytes
    }

    /// How many blocks can run at once on one multiprocessor.
    pub fn blocks_per_multiprocessor(&self) -> usize {
        self.occupancy.blocks_per_multiprocessor
    }

    /// How many multiprocessors the device has.
    pub fn multiprocessors(&self) -> usize {
        self.occupancy.multiprocessors
    }

    /// How many blocks can run at once: the largest grid that may call [`grid::sync`](crate::grid::sync()).
    pub fn resident_blocks(&self) -> usize {
        self.occupancy.blocks()
    }
}

impl fmt::Display for KernelInfo {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { local_bytes, shared_bytes, occupancy, .. } = self;
        let Occupancy { blocks_per_multiprocessor: blocks, multiprocessors } = occupancy;
        write!(f, "kernel `{}`: ", self.executable.kernel.name)?;
        self.registers.map_or(Ok(()), |registers| write!(f, "{registers} registers, "))?;
        write!(f, "{local_bytes} bytes local ({} spilt), {shared_bytes} bytes shared, ", self.spill_bytes())?;
        write!(f, "{blocks} blocks on each of {multiprocessors} multiprocessors")
    }
}

impl fmt::Debug for KernelInfo {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "KernelInfo({self})")
    }
}
