//! What we use of cuSPARSE.

#![allow(non_camel_case_types, non_snake_case)]

use std::ffi::{c_int, c_void};

use crate::DevicePtr;
use crate::libraries::data::cudaDataType;
use crate::sys::Stream;

super::super::declare::declare! {
    Cusparse in "cusparse.h";
    status cusparseStatus_t {
        CUSPARSE_STATUS_NOT_INITIALIZED = 1, CUSPARSE_STATUS_ALLOC_FAILED = 2, CUSPARSE_STATUS_INVALID_VALUE = 3,
        CUSPARSE_STATUS_ARCH_MISMATCH = 4, CUSPARSE_STATUS_MAPPING_ERROR = 5, CUSPARSE_STATUS_EXECUTION_FAILED = 6,
        CUSPARSE_STATUS_INTERNAL_ERROR = 7, CUSPARSE_STATUS_ZERO_PIVOT = 9, CUSPARSE_STATUS_NOT_SUPPORTED = 10,
        CUSPARSE_STATUS_INSUFFICIENT_RESOURCES = 11,
    }
    handles {
        cusparseHandle_t, cusparseSpMatDescr_t, cusparseDnVecDescr_t, cusparseDnMatDescr_t, cusparseSpGEMMDescr_t,
        cusparseSpSVDescr_t, cusparseMatDescr_t, csrilu02Info_t,
    }
    enums {
        cusparseOperation_t { CUSPARSE_OPERATION_NON_TRANSPOSE = 0, CUSPARSE_OPERATION_TRANSPOSE = 1 }
        cusparseIndexType_t { CUSPARSE_INDEX_32I = 2 }
        cusparseIndexBase_t { CUSPARSE_INDEX_BASE_ZERO = 0 }
        cusparseOrder_t { CUSPARSE_ORDER_ROW = 2 }
        cusparseSpMVAlg_t { CUSPARSE_SPMV_ALG_DEFAULT = 0 }
        cusparseSpMMAlg_t { CUSPARSE_SPMM_ALG_DEFAULT = 0 }
        cusparseSpGEMMAlg_t { CUSPARSE_SPGEMM_DEFAULT = 0 }
        cusparseSpSVAlg_t { CUSPARSE_SPSV_ALG_DEFAULT = 0 }
        cusparseSpMatAttribute_t { CUSPARSE_SPMAT_FILL_MODE = 0, CUSPARSE_SPMAT_DIAG_TYPE = 1 }
        cusparseFillMode_t { CUSPARSE_FILL_MODE_LOWER = 0, CUSPARSE_FILL_MODE_UPPER = 1 }
        cusparseDiagType_t { CUSPARSE_DIAG_TYPE_NON_UNIT = 0, CUSPARSE_DIAG_TYPE_UNIT = 1 }
        cusparseSolvePolicy_t { CUSPARSE_SOLVE_POLICY_USE_LEVEL = 1 }
    }
    structs {}
    functions {
        cusparseCreate(handle: *mut cusparseHandle_t);
        cusparseDestroy(handle: cusparseHandle_t);
        cusparseSetStream(handle: cusparseHandle_t, stream: Stream);

        cusparseCreateCsr(
            matrix: *mut cusparseSpMatDescr_t, rows: i64, columns: i64, len: i64, starts: DevicePtr, indices: DevicePtr,
            values: DevicePtr, start_type: cusparseIndexType_t, index_type: cusparseIndexType_t,
            base: cusparseIndexBase_t,
            ty: cudaDataType,
        );
        cusparseCreateCoo(
            matrix: *mut cusparseSpMatDescr_t, rows: i64, columns: i64, len: i64, row_indices: DevicePtr,
            column_indices: DevicePtr, values: DevicePtr, index_type: cusparseIndexType_t, base: cusparseIndexBase_t,
            ty: cudaDataType,
        );
        cusparseDestroySpMat(matrix: cusparseSpMatDescr_t);
        cusparseSpMatGetSize(matrix: cusparseSpMatDescr_t, rows: *mut i64, columns: *mut i64, len: *mut i64);
        cusparseSpMatSetAttribute(
            matrix: cusparseSpMatDescr_t, name: cusparseSpMatAttribute_t, value: *mut c_void, bytes: usize,
        );
        cusparseCsrSetPointers(matrix: cusparseSpMatDescr_t, starts: DevicePtr, indices: DevicePtr, values: DevicePtr);
        cusparseCreateDnVec(vector: *mut cusparseDnVecDescr_t, len: i64, values: DevicePtr, ty: cudaDataType);
        cusparseDestroyDnVec(vector: cusparseDnVecDescr_t);
        cusparseCreateDnMat(
            matrix: *mut cusparseDnMatDescr_t, rows: i64, columns: i64, pitch: i64, values: DevicePtr, ty: cudaDataType,
            order: cusparseOrder_t,
        );
        cusparseDestroyDnMat(matrix: cusparseDnMatDescr_t);

        cusparseSpMV_bufferSize(
            handle: cusparseHandle_t, operation: cusparseOperation_t, alpha: *const c_void, a: cusparseSpMatDescr_t,
            x: cusparseDnVecDescr_t, beta: *const c_void, y: cusparseDnVecDescr_t, compute: cudaDataType,
            algorithm: cusparseSpMVAlg_t, bytes: *mut usize,
        );
        cusparseSpMV(
            handle: cusparseHandle_t, operation: cusparseOperation_t, alpha: *const c_void, a: cusparseSpMatDescr_t,
            x: cusparseDnVecDescr_t, beta: *const c_void, y: cusparseDnVecDescr_t, compute: cudaDataType,
            algorithm: cusparseSpMVAlg_t, workspace: DevicePtr,
        );
        cusparseSpMM_bufferSize(
            handle: cusparseHandle_t, of_a: cusparseOperation_t, of_b: cusparseOperation_t, alpha: *const c_void,
            a: cusparseSpMatDescr_t, b: cusparseDnMatDescr_t, beta: *const c_void, c: cusparseDnMatDescr_t,
            compute: cudaDataType, algorithm: cusparseSpMMAlg_t, bytes: *mut usize,
        );
        cusparseSpMM(
            handle: cusparseHandle_t, of_a: cusparseOperation_t, of_b: cusparseOperation_t, alpha: *const c_void,
            a: cusparseSpMatDescr_t, b: cusparseDnMatDescr_t, beta: *const c_void, c: cusparseDnMatDescr_t,
            compute: cudaDataType, algorithm: cusparseSpMMAlg_t, workspace: DevicePtr,
        );

        cusparseSpGEMM_createDescr(state: *mut cusparseSpGEMMDescr_t);
        cusparseSpGEMM_destroyDescr(state: cusparseSpGEMMDescr_t);
        cusparseSpGEMM_workEstimation(
            handle: cusparseHandle_t, of_a: cusparseOperation_t, of_b: cusparseOperation_t, alpha: *const c_void,
            a: cusparseSpMatDescr_t, b: cusparseSpMatDescr_t, beta: *const c_void, c: cusparseSpMatDescr_t,
            compute: cudaDataType, algorithm: cusparseSpGEMMAlg_t, state: cusparseSpGEMMDescr_t, bytes: *mut usize,
            workspace: DevicePtr,
        );
        cusparseSpGEMM_compute(
            handle: cusparseHandle_t, of_a: cusparseOperation_t, of_b: cusparseOperation_t, alpha: *const c_void,
            a: cusparseSpMatDescr_t, b: cusparseSpMatDescr_t, beta: *const c_void, c: cusparseSpMatDescr_t,
            compute: cudaDataType, algorithm: cusparseSpGEMMAlg_t, state: cusparseSpGEMMDescr_t, bytes: *mut usize,
            workspace: DevicePtr,
        );
        cusparseSpGEMM_copy(
            handle: cusparseHandle_t, of_a: cusparseOperation_t, of_b: cusparseOperation_t, alpha: *const c_void,
            a: cusparseSpMatDescr_t, b: cusparseSpMatDescr_t, beta: *const c_void, c: cusparseSpMatDescr_t,
            compute: cudaDataType, algorithm: cusparseSpGEMMAlg_t, state: cusparseSpGEMMDescr_t,
        );

        cusparseSpSV_createDescr(state: *mut cusparseSpSVDescr_t);
        cusparseSpSV_destroyDescr(state: cusparseSpSVDescr_t);
        cusparseSpSV_bufferSize(
            handle: cusparseHandle_t, operation: cusparseOperation_t, alpha: *const c_void, a: cusparseSpMatDescr_t,
            b: cusparseDnVecDescr_t, x: cusparseDnVecDescr_t, compute: cudaDataType, algorithm: cusparseSpSVAlg_t,
            state: cusparseSpSVDescr_t, bytes: *mut usize,
        );
        cusparseSpSV_analysis(
            handle: cusparseHandle_t, operation: cusparseOperation_t, alpha: *const c_void, a: cusparseSpMatDescr_t,
            b: cusparseDnVecDescr_t, x: cusparseDnVecDescr_t, compute: cudaDataType, algorithm: cusparseSpSVAlg_t,
            state: cusparseSpSVDescr_t, workspace: DevicePtr,
        );
        cusparseSpSV_solve(
            handle: cusparseHandle_t, operation: cusparseOperation_t, alpha: *const c_void, a: cusparseSpMatDescr_t,
            b: cusparseDnVecDescr_t, x: cusparseDnVecDescr_t, compute: cudaDataType, algorithm: cusparseSpSVAlg_t,
            state: cusparseSpSVDescr_t,
        );

        cusparseCreateMatDescr(description: *mut cusparseMatDescr_t);
        cusparseDestroyMatDescr(description: cusparseMatDescr_t);
        cusparseCreateCsrilu02Info(state: *mut csrilu02Info_t);
        cusparseDestroyCsrilu02Info(state: csrilu02Info_t);
    }
    families {
        csrilu02_bufferSize = [
            cusparseScsrilu02_bufferSize, cusparseDcsrilu02_bufferSize, cusparseCcsrilu02_bufferSize,
            cusparseZcsrilu02_bufferSize
        ](
            handle: cusparseHandle_t, rows: c_int, len: c_int, description: cusparseMatDescr_t, values: DevicePtr,
            starts: DevicePtr, indices: DevicePtr, state: csrilu02Info_t, bytes: *mut c_int,
        );
        csrilu02_analysis = [
            cusparseScsrilu02_analysis, cusparseDcsrilu02_analysis, cusparseCcsrilu02_analysis,
            cusparseZcsrilu02_analysis
        ](
            handle: cusparseHandle_t, rows: c_int, len: c_int, description: cusparseMatDescr_t, values: DevicePtr,
            starts: DevicePtr, indices: DevicePtr, state: csrilu02Info_t, policy: cusparseSolvePolicy_t,
            workspace: DevicePtr,
        );
        csrilu02 = [cusparseScsrilu02, cusparseDcsrilu02, cusparseCcsrilu02, cusparseZcsrilu02](
            handle: cusparseHandle_t, rows: c_int, len: c_int, description: cusparseMatDescr_t, values: DevicePtr,
            starts: DevicePtr, indices: DevicePtr, state: csrilu02Info_t, policy: cusparseSolvePolicy_t,
            workspace: DevicePtr,
        );
    }
}
