//! What we use of CUPTI.

#![allow(non_camel_case_types, non_snake_case)]

use std::ffi::{c_int, c_uint, c_void};

use crate::sys::Context;

pub(super) type CUpti_BuffersCallbackRequestFunc =
    unsafe extern "system" fn(*mut *mut u8, *mut usize, *mut usize);
pub(super) type CUpti_BuffersCallbackCompleteFunc =
    unsafe extern "system" fn(Context, u32, *mut u8, usize, usize);
pub(super) type CUpti_CallbackFunc = unsafe extern "system" fn(*mut c_void, c_int, u32, *const c_void);
/// Its first member. The rest depends on that.
pub(super) type CUpti_Activity = CUpti_ActivityKind;

pub(super) const CUPTI_ACTIVITY_FLAG_FLUSH_FORCED: c_uint = 1;

super::super::declare::declare! {
    Cupti in "cupti_activity.h", "cupti_callbacks.h";
    status CUptiResult {
        CUPTI_ERROR_OUT_OF_MEMORY = 8, CUPTI_ERROR_MAX_LIMIT_REACHED = 12, CUPTI_ERROR_NOT_COMPATIBLE = 14,
        CUPTI_ERROR_NOT_INITIALIZED = 15, CUPTI_ERROR_NOT_SUPPORTED = 27, CUPTI_ERROR_INSUFFICIENT_PRIVILEGES = 35,
        CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED = 39, CUPTI_ERROR_CMP_DEVICE_NOT_SUPPORTED = 42,
    }
    handles { CUpti_SubscriberHandle }
    enums {
        CUpti_ActivityKind {
            CUPTI_ACTIVITY_KIND_MEMCPY = 1, CUPTI_ACTIVITY_KIND_MEMSET = 2, CUPTI_ACTIVITY_KIND_DRIVER = 4,
            CUPTI_ACTIVITY_KIND_RUNTIME = 5, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL = 10, CUPTI_ACTIVITY_KIND_MEMCPY2 = 22,
            CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION = 39,
        }
        CUpti_ExternalCorrelationKind { CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM2 = 5 }
    }
    structs {}
    functions {
        cuptiSubscribe(subscriber: *mut CUpti_SubscriberHandle, callback: CUpti_CallbackFunc, data: *mut c_void);
        cuptiUnsubscribe(subscriber: CUpti_SubscriberHandle);
        cuptiActivityRegisterCallbacks(
            lend: CUpti_BuffersCallbackRequestFunc, take_back: CUpti_BuffersCallbackCompleteFunc,
        );
        cuptiActivityEnable(kind: CUpti_ActivityKind);
        cuptiActivityDisable(kind: CUpti_ActivityKind);
        cuptiActivityFlushAll(flags: c_uint);
        cuptiActivityGetNextRecord(buffer: *mut u8, used: usize, record: *mut *mut CUpti_Activity);
        cuptiActivityGetNumDroppedRecords(context: Context, stream: c_uint, dropped: *mut usize);
        cuptiActivityPushExternalCorrelationId(kind: CUpti_ExternalCorrelationKind, id: u64);
        cuptiActivityPopExternalCorrelationId(kind: CUpti_ExternalCorrelationKind, id: *mut u64);
        cuptiGetTimestamp(nanoseconds: *mut u64);
    }
    families {}
}

/// Each release has longer records, under new names, but the fields that we read stay where they are.
macro_rules! records {
    ($($record:ident = $names:tt { $($field:ident: $type:ty = $offset:literal),* $(,)? })*) => {
        $(
            pub(super) struct $record { $(pub(super) $field: $type),* }

            impl $record {
                /// # Safety
                /// The record is of this kind.
                pub(super) unsafe fn read(record: *const CUpti_Activity) -> Self {
                    // SAFETY: the caller vouches for the kind, which has each field there.
                    unsafe { Self { $($field: record.byte_add($offset).cast::<$type>().read_unaligned()),* } }
                }
            }
        )*

        /// Each field's struct in that CUDA, its name, its offset and its size.
        #[cfg(test)]
        pub(in crate::libraries) fn fields(cuda: u32) -> Vec<(&'static str, &'static str, usize, usize)> {
            [$(vec![$(($names[cuda as usize - 11], stringify!($field), $offset, size_of::<$type>())),*]),*].concat()
        }
    };
}

records! {
    Kernel = ["CUpti_ActivityKernel8", "CUpti_ActivityKernel9", "CUpti_ActivityKernel10"] {
        start: u64 = 16, end: u64 = 24, deviceId: u32 = 40, streamId: u32 = 48, correlationId: u32 = 92,
        name: *const std::ffi::c_char = 104,
    }
    Memcpy = ["CUpti_ActivityMemcpy5", "CUpti_ActivityMemcpy6", "CUpti_ActivityMemcpy6"] {
        bytes: u64 = 8, start: u64 = 16, end: u64 = 24, deviceId: u32 = 32, streamId: u32 = 40, correlationId: u32 = 44,
    }
    PeerCopy = ["CUpti_ActivityMemcpyPtoP4"; 3] {
        bytes: u64 = 8, start: u64 = 16, end: u64 = 24, deviceId: u32 = 32, streamId: u32 = 40, correlationId: u32 = 60,
    }
    Memset = ["CUpti_ActivityMemset4"; 3] {
        bytes: u64 = 8, start: u64 = 16, end: u64 = 24, deviceId: u32 = 32, streamId: u32 = 40, correlationId: u32 = 44,
    }
    Correlation = ["CUpti_ActivityExternalCorrelation"; 3] {
        externalKind: CUpti_ExternalCorrelationKind = 4, externalId: u64 = 8, correlationId: u32 = 16,
    }
}
