//! What we use of NCCL.

#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals)]

use std::ffi::c_int;

use crate::DevicePtr;
use crate::sys::Stream;

super::super::declare::declare! {
    Nccl in "nccl.h";
    status ncclResult_t {
        ncclUnhandledCudaError = 1, ncclSystemError = 2, ncclInternalError = 3, ncclInvalidArgument = 4,
        ncclInvalidUsage = 5, ncclRemoteError = 6, ncclInProgress = 7,
    }
    handles { ncclComm_t }
    enums {
        ncclRedOp_t { ncclSum = 0, ncclProd = 1, ncclMax = 2, ncclMin = 3 }
        ncclDataType_t {
            ncclUint8 = 1, ncclInt32 = 2, ncclUint32 = 3, ncclInt64 = 4, ncclUint64 = 5, ncclFloat32 = 7,
            ncclFloat64 = 8,
        }
    }
    structs { ncclUniqueId { internal: [u64; 16] } }
    functions {
        ncclGetUniqueId(id: *mut ncclUniqueId);
        ncclCommInitRank(communicator: *mut ncclComm_t, size: c_int, id: ncclUniqueId, rank: c_int);
        ncclCommInitAll(communicators: *mut ncclComm_t, size: c_int, ordinals: *const c_int);
        ncclCommDestroy(communicator: ncclComm_t);
        ncclAllReduce(
            input: DevicePtr, output: DevicePtr, len: usize, ty: ncclDataType_t, op: ncclRedOp_t,
            communicator: ncclComm_t, stream: Stream,
        );
        ncclReduceScatter(
            input: DevicePtr, output: DevicePtr, output_len: usize, ty: ncclDataType_t, op: ncclRedOp_t,
            communicator: ncclComm_t, stream: Stream,
        );
        ncclBroadcast(
            input: DevicePtr, output: DevicePtr, len: usize, ty: ncclDataType_t, root: c_int, communicator: ncclComm_t,
            stream: Stream,
        );
        ncclAllGather(
            input: DevicePtr, output: DevicePtr, input_len: usize, ty: ncclDataType_t, communicator: ncclComm_t,
            stream: Stream,
        );
        ncclSend(input: DevicePtr, len: usize, ty: ncclDataType_t, peer: c_int, communicator: ncclComm_t, stream: Stream);
        ncclRecv(output: DevicePtr, len: usize, ty: ncclDataType_t, peer: c_int, communicator: ncclComm_t, stream: Stream);
        ncclGroupStart();
        ncclGroupEnd();
    }
    families {}
}
