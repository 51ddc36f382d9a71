//! Ranks in several processes, which MPI links.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::sync::{LazyLock, Mutex, MutexGuard};

use cuprous_cuda::libraries::nccl::{Exchange, Message, Number, Operator};
use cuprous_cuda::{DevicePtr, lock};
use mpi::Threading;
use mpi::collective::SystemOperation;
use mpi::environment::threading_support;
use mpi::point_to_point::send_receive_into_with_tags;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Equivalence, Root, Source};

use super::World;
use super::agreement::Intent;
use super::link::{Lane, Link};
use crate::Result;
use crate::device::host_pointer;

/// Those before it are the lanes'.
const DATA_TAG: i32 = 3;

/// Some builds of MPI take calls from only one thread at a time.
fn turn() -> Option<MutexGuard<'static, ()>> {
    static TURN: Mutex<()> = Mutex::new(());
    static IS_NEEDED: LazyLock<bool> = LazyLock::new(|| threading_support() < Threading::Multiple);
    IS_NEEDED.then(|| lock(&TURN))
}

/// It has a communicator of its own, so its messages never meet the program's.
pub(super) struct Processes<'w>(ManuallyDrop<SimpleCommunicator>, PhantomData<&'w World>);

// SAFETY: `World` has made sure that any thread may call MPI, and each call takes its turn.
unsafe impl Send for Processes<'_> {}

impl<'w> Processes<'w> {
    /// Every rank calls it.
    pub(super) fn all(_: &'w World) -> Self {
        let _turn = turn();
        Self(ManuallyDrop::new(SimpleCommunicator::world().duplicate()), PhantomData)
    }

    /// Overwrites `words` with those of rank 0.
    pub(super) fn spread(&self, words: &mut [u64]) {
        let _turn = turn();
        self.0.process_at_rank(0).broadcast_into(words);
    }

    fn send_receive(&self, tag: i32, send: Option<(usize, &[u8])>, receive: Option<(usize, &mut [u8])>) {
        let process = |rank: usize| self.0.process_at_rank(rank as i32);
        match (send, receive) {
            (Some((to, sent)), Some((from, received))) => {
                send_receive_into_with_tags(sent, &process(to), tag, received, &process(from), tag);
            }
            (Some((to, sent)), None) => process(to).send_with_tag(sent, tag),
            (None, Some((from, received))) => _ = process(from).receive_into_with_tag(received, tag),
            (None, None) => {}
        }
    }

    /// Reduces in place, or with an `input` scatters.
    ///
    /// # Safety
    /// As for [`Link::carry`].
    unsafe fn reduce<T: Equivalence + Copy>(
        &self,
        input: Option<DevicePtr>,
        output: DevicePtr,
        len: usize,
        op: Operator,
    ) {
        let op = match op {
            Operator::Sum => SystemOperation::sum(),
            Operator::Product => SystemOperation::product(),
            Operator::Max => SystemOperation::max(),
            Operator::Min => SystemOperation::min(),
        };
        // SAFETY: the caller vouches for both ranges.
        unsafe {
            let output = slice_mut::<T>(output, len);
            match input {
                Some(input) => self.0.reduce_scatter_block_into(
                    slice::<T>(input, len * self.0.size() as usize),
                    output,
                    op,
                ),
                None => self.0.all_reduce_into(&Vec::from(&*output)[..], output, op),
            }
        }
    }
}

/// # Safety
/// As for `slice::from_raw_parts`.
unsafe fn slice<'a, T>(start: DevicePtr, len: usize) -> &'a [T] {
    // SAFETY: the caller vouches for it.
    unsafe { std::slice::from_raw_parts(host_pointer(start), len) }
}

/// # Safety
/// As for `slice::from_raw_parts_mut`.
unsafe fn slice_mut<'a, T>(start: DevicePtr, len: usize) -> &'a mut [T] {
    // SAFETY: the caller vouches for it.
    unsafe { std::slice::from_raw_parts_mut(host_pointer(start), len) }
}

impl Link for Processes<'_> {
    fn gather(&mut self, own: Intent) -> Result<Vec<Intent>> {
        let _turn = turn();
        let mut all = vec![Intent::BLANK.0; self.0.size() as usize];
        self.0.all_gather_into(&own.0[..], all.as_flattened_mut());
        Ok(all.into_iter().map(Intent).collect())
    }

    fn swap(
        &mut self,
        lane: Lane,
        tell: Option<(usize, Intent)>,
        hear: Option<usize>,
    ) -> Result<Option<Intent>> {
        let (_turn, mut heard) = (turn(), Intent::BLANK);
        let tell = tell.as_ref().map(|(peer, own)| (*peer, &own.0[..]));
        self.send_receive(lane as i32, tell, hear.map(|peer| (peer, &mut heard.0[..])));
        Ok(hear.map(|_| heard))
    }

    unsafe fn carry(&mut self, exchange: Exchange) {
        let _turn = turn();
        let reduce = |ty| match ty {
            Number::I32 => Self::reduce::<i32>,
            Number::U32 => Self::reduce::<u32>,
            Number::I64 => Self::reduce::<i64>,
            Number::U64 => Self::reduce::<u64>,
            Number::F32 => Self::reduce::<f32>,
            Number::F64 => Self::reduce::<f64>,
        };
        // SAFETY: the caller vouches for the memory.
        unsafe {
            match exchange {
                Exchange::AllReduce { data, len, ty, op } => reduce(ty)(self, None, data, len, op),
                Exchange::ReduceScatter { input, output, len, ty, op } => {
                    reduce(ty)(self, Some(input), output, len, op)
                }
                Exchange::Broadcast { data, bytes, root } => {
                    self.0.process_at_rank(root as i32).broadcast_into(slice_mut::<u8>(data, bytes))
                }
                Exchange::AllGather { input, output, bytes } => {
                    self.0.all_gather_into(
                        slice::<u8>(input, bytes),
                        slice_mut::<u8>(output, bytes * self.0.size() as usize),
                    );
                }
                Exchange::Swap { send, receive } => self.send_receive(
                    DATA_TAG,
                    send.map(|Message { data, bytes, peer }| (peer, slice(data, bytes))),
                    receive.map(|Message { data, bytes, peer }| (peer, slice_mut(data, bytes))),
                ),
            }
        }
    }
}

impl Drop for Processes<'_> {
    fn drop(&mut self) {
        let _turn = turn();
        // SAFETY: it is not used again.
        unsafe { ManuallyDrop::drop(&mut self.0) };
    }
}
