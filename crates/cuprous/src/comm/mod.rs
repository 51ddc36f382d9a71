//! Exchanges among several GPUs, on one machine or on many.
//!
//! Each *rank* is a thread or a process with a [`Communicator`]. GPUs exchange their arrays by NCCL. Processes are started
//! by `mpirun` and meet through `World`, which needs the Cargo feature `mpi`; on the CPU, MPI carries their arrays too.
//!
//! ```
//! use cuprous::comm::{Communicator, Reduction};
//! use cuprous::prelude::*;
//!
//! let devices = match Device::cuda_count() {
//!     Ok(count) => (0..count).map(Device::cuda).collect::<Result<_, _>>()?,
//!     Err(_) => vec![Device::cpu()],
//! };
//! let run = |mut comm: Communicator| {
//!     let mut x = Array::<f32>::ones(comm.device(), 4)?;
//!     comm.all_reduce(&mut x, Reduction::Sum)?;
//!     x.to_vec()
//! };
//! let ranks = Communicator::for_devices(&devices)?;
//! let threads: Vec<_> = ranks.into_iter().map(|comm| std::thread::spawn(move || run(comm))).collect();
//! for thread in threads {
//!     assert_eq!(thread.join().unwrap()?, [devices.len() as f32; 4]);
//! }
//! # Ok::<(), cuprous::Error>(())
//! ```

mod agreement;
mod collectives;
mod link;
mod messages;
#[cfg(feature = "mpi")]
mod processes;
#[cfg(feature = "mpi")]
mod world;

use std::fmt;
use std::sync::{Arc, Mutex};

pub use collectives::Reduction;
use cuprous_compiler::build::Layout;
use cuprous_cuda::libraries::nccl::{self, Exchange};
use link::{Link, Threads};
#[cfg(feature = "mpi")]
pub use world::World;

use crate::array::{Storage, Strided};
use crate::device::{Mode, Stretch, Touch, Work, capture};
use crate::error::driver;
use crate::graph::{self, Edge};
use crate::{Device, Error, Result};

/// Those of one process. Destroying one may wait for all the others on its machine, which a rank that has failed must not
/// do. So they go together, after the last.
type NcclRanks = Arc<[Mutex<nccl::Communicator>]>;

/// One rank among some that exchange arrays.
///
/// All ranks make the same collective calls in the same order. A call blocks until the ranks that it involves have made
/// theirs, and checks that they agree, so each rank needs a thread of its own. A GPU then does the exchange in the
/// background, as work of its queue. Dropping it waits for that queue.
///
/// Here a count passes from each rank to the next:
///
/// ```
/// # use cuprous::prelude::*;
/// # use cuprous::comm::Communicator;
/// # let devices = match Device::cuda_count() {
/// #     Ok(count) => (0..count).map(Device::cuda).collect::<Result<_, _>>()?,
/// #     Err(_) => vec![Device::cpu()],
/// # };
/// let run = |mut comm: Communicator| {
///     let (rank, mut count) = (comm.rank(), Array::<i32>::zeros(comm.device(), [])?);
///     if rank > 0 {
///         comm.recv(&mut count, rank - 1)?;
///     }
///     if rank + 1 < comm.size() {
///         comm.send(&count + 1, rank + 1)?;
///     }
///     assert_eq!(count.item()?, rank as i32);
///     comm.barrier()
/// };
/// let ranks = Communicator::for_devices(&devices)?;
/// let threads: Vec<_> = ranks.into_iter().map(|comm| std::thread::spawn(move || run(comm))).collect();
/// threads.into_iter().try_for_each(|thread| thread.join().unwrap())?;
/// # Ok::<(), cuprous::Error>(())
/// ```
pub struct Communicator<'w> {
    device: Device,
    rank: usize,
    size: usize,
    link: Box<dyn Link + 'w>,
    /// On a GPU, with this rank's position among them.
    nccl: Option<(NcclRanks, usize)>,
}

impl Communicator<'static> {
    /// A rank for each of `devices`, in their order. They are different GPUs, or a single queue on the CPU.
    #[track_caller]
    pub fn for_devices(devices: &[Device]) -> Result<Vec<Self>> {
        capture::refuse(&"the making of a communicator")?;
        let streams: Vec<_> = devices.iter().filter_map(Device::stream).collect();
        let repeats = |n: usize| devices[..n].iter().any(|other| other.shares_memory_with(&devices[n]));
        if devices.is_empty()
            || devices.len() > 1 && (streams.len() < devices.len() || (0..devices.len()).any(repeats))
        {
            return Err(Error::mismatch(format_args!(
                "the ranks of one process need a GPU each, but the devices are {devices:?}: for several ranks on the CPU, \
                 use `World`"
            )));
        }
        let made =
            if streams.is_empty() { Ok(Vec::new()) } else { nccl::Communicator::for_streams(&streams) };
        let (made, size): (NcclRanks, _) =
            (made.map_err(driver)?.into_iter().map(Mutex::new).collect(), devices.len());
        let rank = |(rank, link)| Self {
            device: Device::clone(&devices[rank]),
            rank,
            size,
            nccl: (!made.is_empty()).then(|| (made.clone(), rank)),
            link: Box::new(link),
        };
        Ok(Threads::linked(size).into_iter().enumerate().map(rank).collect())
    }
}

impl Communicator<'_> {
    /// Its number, from 0.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// How many ranks there are.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The queue that its exchanges go to. Their arrays must be on that hardware.
    pub fn device(&self) -> &Device {
        &self.device
    }

    #[track_caller]
    fn check_rank(&self, rank: usize) -> Result<()> {
        if rank >= self.size {
            return Err(Error::mismatch(format_args!("there is no rank {rank} among {}", self.size)));
        }
        Ok(())
    }

    /// The elements of `edge` in row-major order, where they lie if that is possible.
    #[track_caller]
    fn packed(&self, edge: &Edge, mode: Mode) -> Result<Packed> {
        capture::refuse(&"an exchange among ranks")?;
        let stored = edge.stored().filter(|own| {
            own.geometry.is_contiguous() && own.buffer.device().shares_memory_with(&self.device)
        });
        let elements = match stored {
            Some(stored) => stored.clone(),
            None => graph::evaluate(edge, Some(&self.device))?,
        };
        let packed = Packed { elements, element: edge.element(), is_copy: stored.is_none() };
        packed.stretch().touch(mode).check()?;
        if mode != Mode::Overwrite {
            packed.elements.buffer.check_known()?;
        }
        if self.nccl.is_none() && self.size > 1 && i32::try_from(packed.stretch().bytes).is_err() {
            return Err(Error::mismatch(
                "MPI carries less than 2 GiB in one call: exchange the array in parts",
            ));
        }
        Ok(packed)
    }

    /// # Safety
    /// `touches` has its memory, and the other ranks have agreed to their parts.
    unsafe fn carry(&mut self, name: &str, touches: &[Touch], exchange: Exchange) -> Result<()> {
        let Self { device, nccl, link, .. } = self;
        // SAFETY: the caller vouches for the exchange, and the queue keeps others from its memory.
        device.attempt(Work::Named(&name), touches, || unsafe {
            match (nccl, device.stream()) {
                (Some((ranks, own)), Some(stream)) => {
                    cuprous_cuda::lock(&ranks[*own]).queue(stream, exchange).map_err(driver)
                }
                _ => {
                    link.carry(exchange);
                    Ok(())
                }
            }
        })
    }
}

/// Contiguous elements, on a communicator's hardware.
struct Packed {
    elements: Strided,
    element: &'static Layout,
    is_copy: bool,
}

impl Packed {
    fn stretch(&self) -> Stretch<'_> {
        self.elements.storage().stretch_of(self.element.bytes)
    }

    fn overwritten(&self) -> Touch<'_> {
        Touch::writing(&self.elements.buffer, self.stretch().bytes)
    }

    fn edge(&self) -> Edge {
        Edge::read(self.elements.clone(), self.element)
    }

    /// Such as `[2, 3] of f32`.
    fn describe(&self) -> String {
        format!("{:?} of {}", self.elements.geometry.shape, self.element)
    }

    /// Puts its elements where they were packed from, as that type.
    #[track_caller]
    fn unpack(&self, target: Storage, element: &'static Layout) -> Result<()> {
        if self.is_copy { graph::assign(&[(target, self.edge().cast(element))]) } else { Ok(()) }
    }
}

impl Drop for Communicator<'_> {
    fn drop(&mut self) {
        if let Err(error) = self.device.drain() {
            cuprous_cuda::notify(format_args!("{error}"));
        }
    }
}

impl fmt::Debug for Communicator<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Communicator(rank {} of {} on {})", self.rank, self.size, self.device)
    }
}
