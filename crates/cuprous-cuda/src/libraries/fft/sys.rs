//! What we use of cuFFT.

#![allow(non_camel_case_types, non_snake_case)]

use std::ffi::{c_int, c_longlong};

use crate::DevicePtr;
use crate::libraries::data::cudaDataType;
use crate::sys::Stream;

pub(super) type cufftHandle = c_int;

super::super::declare::declare! {
    Cufft in "cufftXt.h";
    status cufftResult {
        CUFFT_INVALID_PLAN = 1, CUFFT_ALLOC_FAILED = 2, CUFFT_INVALID_TYPE = 3, CUFFT_INVALID_VALUE = 4,
        CUFFT_INTERNAL_ERROR = 5, CUFFT_EXEC_FAILED = 6, CUFFT_SETUP_FAILED = 7, CUFFT_INVALID_SIZE = 8,
        CUFFT_UNALIGNED_DATA = 9, CUFFT_INVALID_DEVICE = 11, CUFFT_NO_WORKSPACE = 13, CUFFT_NOT_IMPLEMENTED = 14,
        CUFFT_NOT_SUPPORTED = 16,
    }
    handles {}
    enums { sign { CUFFT_FORWARD = -1, CUFFT_INVERSE = 1 } }
    structs {}
    functions {
        cufftCreate(plan: *mut cufftHandle);
        cufftDestroy(plan: cufftHandle);
        cufftSetAutoAllocation(plan: cufftHandle, allocates: c_int);
        cufftSetStream(plan: cufftHandle, stream: Stream);
        cufftSetWorkArea(plan: cufftHandle, workspace: DevicePtr);
        cufftXtMakePlanMany(
            plan: cufftHandle, rank: c_int, lens: *mut c_longlong, input_lens: *mut c_longlong,
            input_stride: c_longlong,
            input_step: c_longlong, input_type: cudaDataType, output_lens: *mut c_longlong, output_stride: c_longlong,
            output_step: c_longlong, output_type: cudaDataType, count: c_longlong, bytes: *mut usize,
            compute: cudaDataType,
        );
        cufftXtExec(plan: cufftHandle, input: DevicePtr, output: DevicePtr, direction: sign);
    }
    families {}
}
