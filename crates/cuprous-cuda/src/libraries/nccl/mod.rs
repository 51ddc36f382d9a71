//! NCCL. It has communicators in place of a handle.

pub(super) mod sys;

use sys::*;

use super::handles::Owned;
use super::narrow;
use crate::error::report_from_drop;
use crate::{DevicePtr, Error, Gpu, Result, Stream};

/// What the ranks of one communicator meet by.
pub type Id = [u64; 16];

/// The numbers that we let it combine.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "they are Rust's")]
pub enum Number {
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

/// How it combines them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Operator {
    Sum,
    Product,
    Max,
    Min,
}

/// One rank's part in an exchange.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "they are NCCL's calls")]
pub enum Exchange {
    AllReduce {
        data: DevicePtr,
        len: usize,
        ty: Number,
        op: Operator,
    },
    /// `len` is that of the output.
    ReduceScatter {
        input: DevicePtr,
        output: DevicePtr,
        len: usize,
        ty: Number,
        op: Operator,
    },
    Broadcast {
        data: DevicePtr,
        bytes: usize,
        root: usize,
    },
    /// `bytes` are those of the input.
    AllGather {
        input: DevicePtr,
        output: DevicePtr,
        bytes: usize,
    },
    /// A send and a receive, neither of which waits for the other.
    Swap {
        send: Option<Message>,
        receive: Option<Message>,
    },
}

/// Memory that goes to a rank, or comes from one.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Message {
    pub data: DevicePtr,
    pub bytes: usize,
    pub peer: usize,
}

impl Number {
    /// The size of one.
    pub fn bytes(self) -> usize {
        if matches!(self, Self::I32 | Self::U32 | Self::F32) { 4 } else { 8 }
    }

    fn code(self) -> ncclDataType_t {
        [ncclInt32, ncclUint32, ncclInt64, ncclUint64, ncclFloat32, ncclFloat64][self as usize]
    }
}

impl Operator {
    fn code(self) -> ncclRedOp_t {
        [ncclSum, ncclProd, ncclMax, ncclMin][self as usize]
    }
}

/// One rank.
pub struct Communicator {
    gpu: &'static Gpu,
    handle: Owned<ncclComm_t>,
}

/// NCCL's codes say little.
fn with_advice(mut error: Error) -> Error {
    if let Error::Library { detail, .. } = &mut error {
        *detail = "with NCCL_DEBUG=WARN set, NCCL prints the cause".into();
    }
    error
}

/// One rank makes it, and gives it to the others.
pub fn new_id() -> Result<Id> {
    let mut id = ncclUniqueId::default();
    // SAFETY: the output is a live local.
    unsafe { ncclGetUniqueId(&mut id) }.map(|()| id.internal).map_err(with_advice)
}

impl Communicator {
    /// Blocks until all `size` ranks have called it.
    pub fn join(stream: &Stream, id: Id, rank: usize, size: usize) -> Result<Self> {
        // NCCL allocates outside our pool, and a second try would need all the ranks.
        stream.reclaim().and_then(|()| stream.bind())?;
        let (id, rank, size) = (ncclUniqueId { internal: id }, narrow(rank)?, narrow(size)?);
        // SAFETY: these make and destroy a communicator, which binds its context before it is dropped.
        let handle = unsafe { Owned::new(|new| ncclCommInitRank(new, size, id, rank), ncclCommDestroy) };
        Ok(Self { gpu: stream.gpu(), handle: handle.map_err(with_advice)? })
    }

    /// A rank for each of the `streams`, which are on different GPUs.
    pub fn for_streams(streams: &[&Stream]) -> Result<Vec<Self>> {
        for (n, stream) in streams.iter().enumerate() {
            stream.reclaim()?;
            // Within a process NCCL may use a peer's arrays where they lie, and knows nothing of our pools.
            let mut peers = streams.iter().enumerate().filter(|&(other, _)| other != n);
            peers.try_for_each(|(_, peer)| stream.gpu().reach(peer.gpu()))?;
        }
        let ordinals =
            streams.iter().map(|stream| narrow(stream.gpu().ordinal())).collect::<Result<Vec<i32>>>()?;
        let mut handles = vec![ncclComm_t::default(); streams.len()];
        // SAFETY: both lists have that length.
        unsafe { ncclCommInitAll(handles.as_mut_ptr(), narrow(streams.len())?, ordinals.as_ptr()) }
            .map_err(with_advice)?;
        let own = |(raw, stream): (_, &&Stream)| Self {
            gpu: stream.gpu(),
            // SAFETY: each is new, and binds its context before it is dropped.
            handle: unsafe { Owned::adopt(raw, ncclCommDestroy) },
        };
        Ok(handles.into_iter().zip(streams).map(own).collect())
    }

    /// Queues this rank's part on `stream`.
    ///
    /// # Safety
    /// The memory is on this GPU, of the sizes that `exchange` implies, and live until the stream has passed this point.
    /// The other ranks queue the parts that match it.
    pub unsafe fn queue(&mut self, stream: &Stream, exchange: Exchange) -> Result<()> {
        let (own, on) = (self.handle.raw, stream.handle);
        self.gpu.bind()?;
        // SAFETY: the caller vouches for the memory and the other ranks.
        unsafe {
            match exchange {
                Exchange::AllReduce { data, len, ty, op } => {
                    ncclAllReduce(data, data, len, ty.code(), op.code(), own, on)
                }
                Exchange::ReduceScatter { input, output, len, ty, op } => {
                    ncclReduceScatter(input, output, len, ty.code(), op.code(), own, on)
                }
                Exchange::Broadcast { data, bytes, root } => {
                    ncclBroadcast(data, data, bytes, ncclUint8, narrow(root)?, own, on)
                }
                Exchange::AllGather { input, output, bytes } => {
                    ncclAllGather(input, output, bytes, ncclUint8, own, on)
                }
                Exchange::Swap { send, receive } => {
                    ncclGroupStart()?;
                    let sent = send.map_or(Ok(()), |Message { data, bytes, peer }| {
                        ncclSend(data, bytes, ncclUint8, narrow(peer)?, own, on)
                    });
                    let received = receive.map_or(Ok(()), |Message { data, bytes, peer }| {
                        ncclRecv(data, bytes, ncclUint8, narrow(peer)?, own, on)
                    });
                    sent.and(received).and(ncclGroupEnd())
                }
            }
        }
        .map_err(with_advice)
    }
}

impl Drop for Communicator {
    fn drop(&mut self) {
        report_from_drop("destroy a communicator", self.gpu.bind().map(drop));
    }
}
