//! What we use of cuSOLVER.

#![allow(non_camel_case_types, non_snake_case)]

use std::ffi::{c_int, c_void};

use crate::DevicePtr;
use crate::libraries::blas::sys::{cublasFillMode_t, cublasOperation_t};
use crate::libraries::data::cudaDataType;
use crate::sys::Stream;

super::super::declare::declare! {
    Cusolver in "cusolverDn.h";
    status cusolverStatus_t {
        CUSOLVER_STATUS_NOT_INITIALIZED = 1, CUSOLVER_STATUS_ALLOC_FAILED = 2, CUSOLVER_STATUS_INVALID_VALUE = 3,
        CUSOLVER_STATUS_ARCH_MISMATCH = 4, CUSOLVER_STATUS_MAPPING_ERROR = 5, CUSOLVER_STATUS_EXECUTION_FAILED = 6,
        CUSOLVER_STATUS_INTERNAL_ERROR = 7, CUSOLVER_STATUS_NOT_SUPPORTED = 9,
    }
    handles { cusolverDnHandle_t, cusolverDnParams_t, syevjInfo_t, gesvdjInfo_t }
    enums { cusolverEigMode_t { CUSOLVER_EIG_MODE_NOVECTOR = 0, CUSOLVER_EIG_MODE_VECTOR = 1 } }
    structs {}
    functions {
        cusolverDnCreate(handle: *mut cusolverDnHandle_t);
        cusolverDnDestroy(handle: cusolverDnHandle_t);
        cusolverDnSetStream(handle: cusolverDnHandle_t, stream: Stream);
        cusolverDnCreateParams(params: *mut cusolverDnParams_t);
        cusolverDnDestroyParams(params: cusolverDnParams_t);
        cusolverDnCreateSyevjInfo(settings: *mut syevjInfo_t);
        cusolverDnDestroySyevjInfo(settings: syevjInfo_t);
        cusolverDnCreateGesvdjInfo(settings: *mut gesvdjInfo_t);
        cusolverDnDestroyGesvdjInfo(settings: gesvdjInfo_t);

        cusolverDnXgetrf_bufferSize(
            handle: cusolverDnHandle_t, params: cusolverDnParams_t, m: i64, n: i64, a_type: cudaDataType, a: DevicePtr,
            lda: i64, compute: cudaDataType, device_bytes: *mut usize, host_bytes: *mut usize,
        );
        cusolverDnXgetrf(
            handle: cusolverDnHandle_t, params: cusolverDnParams_t, m: i64, n: i64, a_type: cudaDataType, a: DevicePtr,
            lda: i64, pivots: DevicePtr, compute: cudaDataType, device: DevicePtr, device_bytes: usize,
            host: *mut c_void,
            host_bytes: usize, info: DevicePtr,
        );
        cusolverDnXgetrs(
            handle: cusolverDnHandle_t, params: cusolverDnParams_t, operation: cublasOperation_t, n: i64, columns: i64,
            a_type: cudaDataType, a: DevicePtr, lda: i64, pivots: DevicePtr, b_type: cudaDataType, b: DevicePtr,
            ldb: i64,
            info: DevicePtr,
        );
        cusolverDnXpotrf_bufferSize(
            handle: cusolverDnHandle_t, params: cusolverDnParams_t, fill: cublasFillMode_t, n: i64,
            a_type: cudaDataType,
            a: DevicePtr, lda: i64, compute: cudaDataType, device_bytes: *mut usize, host_bytes: *mut usize,
        );
        cusolverDnXpotrf(
            handle: cusolverDnHandle_t, params: cusolverDnParams_t, fill: cublasFillMode_t, n: i64,
            a_type: cudaDataType,
            a: DevicePtr, lda: i64, compute: cudaDataType, device: DevicePtr, device_bytes: usize, host: *mut c_void,
            host_bytes: usize, info: DevicePtr,
        );
        cusolverDnXgeqrf_bufferSize(
            handle: cusolverDnHandle_t, params: cusolverDnParams_t, m: i64, n: i64, a_type: cudaDataType, a: DevicePtr,
            lda: i64, tau_type: cudaDataType, tau: DevicePtr, compute: cudaDataType, device_bytes: *mut usize,
            host_bytes: *mut usize,
        );
        cusolverDnXgeqrf(
            handle: cusolverDnHandle_t, params: cusolverDnParams_t, m: i64, n: i64, a_type: cudaDataType, a: DevicePtr,
            lda: i64, tau_type: cudaDataType, tau: DevicePtr, compute: cudaDataType, device: DevicePtr,
            device_bytes: usize, host: *mut c_void, host_bytes: usize, info: DevicePtr,
        );
        cusolverDnXsyevd_bufferSize(
            handle: cusolverDnHandle_t, params: cusolverDnParams_t, job: cusolverEigMode_t, fill: cublasFillMode_t,
            n: i64,
            a_type: cudaDataType, a: DevicePtr, lda: i64, w_type: cudaDataType, w: DevicePtr, compute: cudaDataType,
            device_bytes: *mut usize, host_bytes: *mut usize,
        );
        cusolverDnXsyevd(
            handle: cusolverDnHandle_t, params: cusolverDnParams_t, job: cusolverEigMode_t, fill: cublasFillMode_t,
            n: i64,
            a_type: cudaDataType, a: DevicePtr, lda: i64, w_type: cudaDataType, w: DevicePtr, compute: cudaDataType,
            device: DevicePtr, device_bytes: usize, host: *mut c_void, host_bytes: usize, info: DevicePtr,
        );
        cusolverDnXgesvd_bufferSize(
            handle: cusolverDnHandle_t, params: cusolverDnParams_t, u_job: i8, vt_job: i8, m: i64, n: i64,
            a_type: cudaDataType, a: DevicePtr, lda: i64, s_type: cudaDataType, s: DevicePtr, u_type: cudaDataType,
            u: DevicePtr, ldu: i64, vt_type: cudaDataType, vt: DevicePtr, ldvt: i64, compute: cudaDataType,
            device_bytes: *mut usize, host_bytes: *mut usize,
        );
        cusolverDnXgesvd(
            handle: cusolverDnHandle_t, params: cusolverDnParams_t, u_job: i8, vt_job: i8, m: i64, n: i64,
            a_type: cudaDataType, a: DevicePtr, lda: i64, s_type: cudaDataType, s: DevicePtr, u_type: cudaDataType,
            u: DevicePtr, ldu: i64, vt_type: cudaDataType, vt: DevicePtr, ldvt: i64, compute: cudaDataType,
            device: DevicePtr, device_bytes: usize, host: *mut c_void, host_bytes: usize, info: DevicePtr,
        );
    }
    families {
        potrfBatched = [
            cusolverDnSpotrfBatched, cusolverDnDpotrfBatched, cusolverDnCpotrfBatched, cusolverDnZpotrfBatched
        ](
            handle: cusolverDnHandle_t, fill: cublasFillMode_t, n: c_int, a: DevicePtr, lda: c_int, info: DevicePtr,
            count: c_int,
        );
        orgqr_bufferSize = [
            cusolverDnSorgqr_bufferSize, cusolverDnDorgqr_bufferSize, cusolverDnCungqr_bufferSize,
            cusolverDnZungqr_bufferSize
        ](
            handle: cusolverDnHandle_t, m: c_int, n: c_int, k: c_int, a: DevicePtr, lda: c_int, tau: DevicePtr,
            len: *mut c_int,
        );
        orgqr = [cusolverDnSorgqr, cusolverDnDorgqr, cusolverDnCungqr, cusolverDnZungqr](
            handle: cusolverDnHandle_t, m: c_int, n: c_int, k: c_int, a: DevicePtr, lda: c_int, tau: DevicePtr,
            workspace: DevicePtr, len: c_int, info: DevicePtr,
        );
        syevjBatched_bufferSize = [
            cusolverDnSsyevjBatched_bufferSize, cusolverDnDsyevjBatched_bufferSize,
            cusolverDnCheevjBatched_bufferSize, cusolverDnZheevjBatched_bufferSize
        ](
            handle: cusolverDnHandle_t, job: cusolverEigMode_t, fill: cublasFillMode_t, n: c_int, a: DevicePtr,
            lda: c_int,
            w: DevicePtr, len: *mut c_int, settings: syevjInfo_t, count: c_int,
        );
        syevjBatched = [
            cusolverDnSsyevjBatched, cusolverDnDsyevjBatched, cusolverDnCheevjBatched, cusolverDnZheevjBatched
        ](
            handle: cusolverDnHandle_t, job: cusolverEigMode_t, fill: cublasFillMode_t, n: c_int, a: DevicePtr,
            lda: c_int,
            w: DevicePtr, workspace: DevicePtr, len: c_int, info: DevicePtr, settings: syevjInfo_t, count: c_int,
        );
        gesvdjBatched_bufferSize = [
            cusolverDnSgesvdjBatched_bufferSize, cusolverDnDgesvdjBatched_bufferSize,
            cusolverDnCgesvdjBatched_bufferSize, cusolverDnZgesvdjBatched_bufferSize
        ](
            handle: cusolverDnHandle_t, job: cusolverEigMode_t, m: c_int, n: c_int, a: DevicePtr, lda: c_int,
            s: DevicePtr,
            u: DevicePtr, ldu: c_int, v: DevicePtr, ldv: c_int, len: *mut c_int, settings: gesvdjInfo_t, count: c_int,
        );
        gesvdjBatched = [
            cusolverDnSgesvdjBatched, cusolverDnDgesvdjBatched, cusolverDnCgesvdjBatched, cusolverDnZgesvdjBatched
        ](
            handle: cusolverDnHandle_t, job: cusolverEigMode_t, m: c_int, n: c_int, a: DevicePtr, lda: c_int,
            s: DevicePtr,
            u: DevicePtr, ldu: c_int, v: DevicePtr, ldv: c_int, workspace: DevicePtr, len: c_int, info: DevicePtr,
            settings: gesvdjInfo_t, count: c_int,
        );
    }
}
