//! The processes that `mpirun` started.

use std::fmt;
use std::mem::ManuallyDrop;
use std::sync::Mutex;

use cuprous_cuda::libraries::nccl;
use cuprous_cuda::lock;
use cuprous_cuda::system::setting;
use mpi::Threading;
use mpi::environment::{is_finalized, threading_support};
use mpi::topology::SimpleCommunicator;
use mpi::traits::Communicator as _;

use super::agreement::agree;
use super::processes::Processes;
use super::{Communicator, NcclRanks};
use crate::device::{capture, choice};
use crate::error::driver;
use crate::toolkit::{self, Library};
use crate::{Device, Error, ErrorKind, Result};

/// All the processes that `mpirun` started, each of which is a rank. Without `mpirun` there is just this one.
///
/// ```
/// use cuprous::comm::{Reduction, World};
/// use cuprous::prelude::*;
///
/// fn main() -> cuprous::Result<()> {
///     World::run(|world| {
///         let mut comm = world.communicator(&world.device()?)?;
///         // The first rank on each machine counts it.
///         let mut machines = Array::full(comm.device(), [], u32::from(world.local_rank() == 0))?;
///         comm.all_reduce(&mut machines, Reduction::Sum)?;
///         println!("rank {} of {}, on one of {machines} machines", world.rank(), world.size());
///         assert!((1..=world.size()).contains(&(machines.item()? as usize)));
///         Ok(())
///     })
/// }
/// ```
pub struct World {
    rank: usize,
    size: usize,
    local_rank: usize,
    /// They are only destroyed if this rank's work succeeds.
    nccl: ManuallyDrop<Mutex<Vec<NcclRanks>>>,
}

impl World {
    /// Starts MPI, calls `work`, and ends MPI, which a process can do only once. If the program has started MPI itself,
    /// with at least `MPI_THREAD_SERIALIZED`, it is also left to end it.
    ///
    /// If `work` fails or panics, MPI is not ended, since that would wait for the other ranks. Let the process exit, and
    /// `mpirun` stops them.
    pub fn run<R, E: From<Error>>(work: impl FnOnce(&Self) -> Result<R, E>) -> Result<R, E> {
        let refuse =
            |cause| Err(Error::new(ErrorKind::Communication, format!("cannot use MPI: {cause}")).into());
        if is_finalized() {
            return refuse("it has already ended in this process, so do all the work in one `World::run`");
        }
        let universe = ManuallyDrop::new(mpi::initialize_with_threading(Threading::Multiple));
        if threading_support() < Threading::Serialized {
            return refuse("it was started or built without MPI_THREAD_SERIALIZED");
        }
        let all = SimpleCommunicator::world();
        let local_rank = all.split_shared(all.rank()).rank() as usize;
        let world = Self {
            rank: all.rank() as usize,
            size: all.size() as usize,
            local_rank,
            nccl: ManuallyDrop::default(),
        };
        let result = work(&world)?;
        drop((ManuallyDrop::into_inner(world.nccl), ManuallyDrop::into_inner(universe)));
        Ok(result)
    }

    /// This process's number, from 0.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// How many processes there are.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Its number among those on its machine.
    pub fn local_rank(&self) -> usize {
        self.local_rank
    }

    /// As [`Device::auto`], but the ranks on one machine take its GPUs in turn.
    pub fn device(&self) -> Result<Device> {
        match setting(choice::DEVICE_VARIABLE).is_none_or(|name| name == "cuda").then(Device::cuda_count) {
            Some(Ok(count)) if count > 1 => Device::cuda(self.local_rank % count),
            _ => Device::auto(),
        }
    }

    /// Every rank calls this, either all with GPUs of their own or all with the CPU. What NCCL allocates for
    /// it lasts until [`run`](Self::run) ends. Without `MPI_THREAD_MULTIPLE`, the calls of a process's communicators take
    /// turns, so every rank must make them in one order.
    #[track_caller]
    pub fn communicator(&self, dev: &Device) -> Result<Communicator<'_>> {
        let (mut link, &Self { rank, size, .. }) = (Processes::all(self), self);
        let id = capture::refuse(&"the making of a communicator").and_then(|()| match dev.is_gpu() {
            true if rank == 0 => nccl::new_id().map_err(driver),
            true => toolkit::load(Library::Nccl).map(|_| nccl::Id::default()),
            false => Ok(nccl::Id::default()),
        });
        let mut id = agree(&mut link, rank, id, |_| if dev.is_gpu() { "a GPU" } else { "the CPU" }.into())?;
        link.spread(&mut id);
        let nccl = dev
            .stream()
            .map(|stream| nccl::Communicator::join(stream, id, rank, size))
            .transpose()
            .map_err(driver)?;
        let nccl = nccl.map(|own| (NcclRanks::from([Mutex::new(own)]), 0));
        lock(&self.nccl).extend(nccl.as_ref().map(|(ranks, _)| ranks.clone()));
        Ok(Communicator { device: dev.clone(), rank, size, nccl, link: Box::new(link) })
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "World(rank {} of {})", self.rank, self.size)
    }
}
