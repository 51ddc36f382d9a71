//! What we use of cuDNN.

#![allow(non_camel_case_types, non_snake_case)]

use std::ffi::{c_int, c_void};

use crate::DevicePtr;
use crate::sys::Stream;

super::super::declare::declare! {
    Cudnn in "cudnn.h";
    status cudnnStatus_t {
        CUDNN_STATUS_NOT_INITIALIZED = 1001, CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH = 1002,
        CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED = 1008, CUDNN_STATUS_BAD_PARAM = 2000,
        CUDNN_STATUS_BAD_PARAM_SHAPE_MISMATCH = 2008, CUDNN_STATUS_NOT_SUPPORTED = 3000,
        CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDA_DRIVER = 3005, CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH = 3007,
        CUDNN_STATUS_NOT_SUPPORTED_RUNTIME_PREREQUISITE_MISSING = 3008, CUDNN_STATUS_INTERNAL_ERROR = 4000,
        CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED = 4004, CUDNN_STATUS_EXECUTION_FAILED = 5000,
        CUDNN_STATUS_EXECUTION_FAILED_CUDART = 5003,
    }
    handles { cudnnHandle_t, cudnnBackendDescriptor_t, cudnnTensorDescriptor_t, cudnnPoolingDescriptor_t }
    enums {
        cudnnDataType_t { CUDNN_DATA_FLOAT = 0, CUDNN_DATA_DOUBLE = 1, CUDNN_DATA_HALF = 2, CUDNN_DATA_BFLOAT16 = 9 }
        cudnnConvolutionMode_t { CUDNN_CROSS_CORRELATION = 1 }
        cudnnPoolingMode_t { CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING = 1 }
        cudnnNanPropagation_t { CUDNN_PROPAGATE_NAN = 1 }
        cudnnBatchNormMode_t { CUDNN_BATCHNORM_SPATIAL = 1 }
        cudnnBackendHeurMode_t { CUDNN_HEUR_MODE_FALLBACK = 2, CUDNN_HEUR_MODE_A = 3 }
        cudnnBackendNumericalNote_t {
            CUDNN_NUMERICAL_NOTE_TENSOR_CORE = 0, CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS = 1,
            CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION = 2,
        }
        cudnnBackendAttributeType_t {
            CUDNN_TYPE_HANDLE = 0, CUDNN_TYPE_DATA_TYPE = 1, CUDNN_TYPE_INT64 = 3, CUDNN_TYPE_FLOAT = 4,
            CUDNN_TYPE_DOUBLE = 5,
            CUDNN_TYPE_VOID_PTR = 6, CUDNN_TYPE_CONVOLUTION_MODE = 7, CUDNN_TYPE_HEUR_MODE = 8,
            CUDNN_TYPE_NUMERICAL_NOTE = 11,
            CUDNN_TYPE_BACKEND_DESCRIPTOR = 15,
        }
        cudnnBackendDescriptorType_t {
            CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR = 1, CUDNN_BACKEND_ENGINE_DESCRIPTOR = 2,
            CUDNN_BACKEND_ENGINECFG_DESCRIPTOR = 3,
            CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR = 4, CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR = 5,
            CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR = 10,
            CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR = 11,
            CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR = 12,
            CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR = 15,
            CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR = 16, CUDNN_BACKEND_TENSOR_DESCRIPTOR = 17,
        }
        cudnnBackendAttributeName_t {
            CUDNN_ATTR_CONVOLUTION_COMP_TYPE = 100, CUDNN_ATTR_CONVOLUTION_CONV_MODE = 101,
            CUDNN_ATTR_CONVOLUTION_DILATIONS = 102,
            CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES = 103, CUDNN_ATTR_CONVOLUTION_POST_PADDINGS = 104,
            CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS = 105, CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS = 106,
            CUDNN_ATTR_ENGINEHEUR_MODE = 200, CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH = 201,
            CUDNN_ATTR_ENGINEHEUR_RESULTS = 202,
            CUDNN_ATTR_ENGINECFG_ENGINE = 300, CUDNN_ATTR_EXECUTION_PLAN_HANDLE = 400,
            CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG = 401,
            CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE = 402,
            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA = 700, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA = 701,
            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC = 702, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W = 703,
            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X = 704, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y = 705,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA = 706, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA = 707,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC = 708,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W = 709,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX = 710, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY = 711,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA = 712,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA = 713,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC = 714,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW = 715,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X = 716, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY = 717,
            CUDNN_ATTR_OPERATIONGRAPH_HANDLE = 800, CUDNN_ATTR_OPERATIONGRAPH_OPS = 801,
            CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT = 900, CUDNN_ATTR_TENSOR_DATA_TYPE = 901,
            CUDNN_ATTR_TENSOR_DIMENSIONS = 902,
            CUDNN_ATTR_TENSOR_STRIDES = 903, CUDNN_ATTR_TENSOR_UNIQUE_ID = 906,
            CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS = 1000, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS = 1001,
            CUDNN_ATTR_VARIANT_PACK_WORKSPACE = 1003, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE = 1303,
        }
    }
    structs {}
    functions {
        cudnnCreate(handle: *mut cudnnHandle_t);
        cudnnDestroy(handle: cudnnHandle_t);
        cudnnSetStream(handle: cudnnHandle_t, stream: Stream);

        cudnnBackendCreateDescriptor(kind: cudnnBackendDescriptorType_t, descriptor: *mut cudnnBackendDescriptor_t);
        cudnnBackendDestroyDescriptor(descriptor: cudnnBackendDescriptor_t);
        cudnnBackendFinalize(descriptor: cudnnBackendDescriptor_t);
        cudnnBackendSetAttribute(
            descriptor: cudnnBackendDescriptor_t, name: cudnnBackendAttributeName_t, ty: cudnnBackendAttributeType_t,
            len: i64,
            values: *const c_void,
        );
        cudnnBackendGetAttribute(
            descriptor: cudnnBackendDescriptor_t, name: cudnnBackendAttributeName_t, ty: cudnnBackendAttributeType_t,
            capacity: i64, len: *mut i64, values: *mut c_void,
        );
        cudnnBackendExecute(handle: cudnnHandle_t, plan: cudnnBackendDescriptor_t, operands: cudnnBackendDescriptor_t);

        cudnnCreateTensorDescriptor(tensor: *mut cudnnTensorDescriptor_t);
        cudnnDestroyTensorDescriptor(tensor: cudnnTensorDescriptor_t);
        cudnnSetTensorNdDescriptor(
            tensor: cudnnTensorDescriptor_t, ty: cudnnDataType_t, rank: c_int, lens: *const c_int,
            strides: *const c_int,
        );
        cudnnCreatePoolingDescriptor(pooling: *mut cudnnPoolingDescriptor_t);
        cudnnDestroyPoolingDescriptor(pooling: cudnnPoolingDescriptor_t);
        cudnnSetPoolingNdDescriptor(
            pooling: cudnnPoolingDescriptor_t, mode: cudnnPoolingMode_t, nans: cudnnNanPropagation_t, rank: c_int,
            window: *const c_int, padding: *const c_int, stride: *const c_int,
        );
        cudnnPoolingForward(
            handle: cudnnHandle_t, pooling: cudnnPoolingDescriptor_t, alpha: *const c_void,
            of_x: cudnnTensorDescriptor_t,
            x: DevicePtr, beta: *const c_void, of_y: cudnnTensorDescriptor_t, y: DevicePtr,
        );
        cudnnPoolingBackward(
            handle: cudnnHandle_t, pooling: cudnnPoolingDescriptor_t, alpha: *const c_void,
            of_y: cudnnTensorDescriptor_t,
            y: DevicePtr, of_dy: cudnnTensorDescriptor_t, dy: DevicePtr, of_x: cudnnTensorDescriptor_t, x: DevicePtr,
            beta: *const c_void, of_dx: cudnnTensorDescriptor_t, dx: DevicePtr,
        );
        cudnnBatchNormalizationForwardTraining(
            handle: cudnnHandle_t, mode: cudnnBatchNormMode_t, alpha: *const c_void, beta: *const c_void,
            of_x: cudnnTensorDescriptor_t, x: DevicePtr, of_y: cudnnTensorDescriptor_t, y: DevicePtr,
            of_channels: cudnnTensorDescriptor_t, scale: DevicePtr, bias: DevicePtr, momentum: f64,
            running_mean: DevicePtr,
            running_variance: DevicePtr, epsilon: f64, mean: DevicePtr, inverse_deviation: DevicePtr,
        );
        cudnnBatchNormalizationBackward(
            handle: cudnnHandle_t, mode: cudnnBatchNormMode_t, alpha: *const c_void, beta: *const c_void,
            channel_alpha: *const c_void, channel_beta: *const c_void, of_x: cudnnTensorDescriptor_t, x: DevicePtr,
            of_dy: cudnnTensorDescriptor_t, dy: DevicePtr, of_dx: cudnnTensorDescriptor_t, dx: DevicePtr,
            of_channels: cudnnTensorDescriptor_t, scale: DevicePtr, dscale: DevicePtr, dbias: DevicePtr, epsilon: f64,
            mean: DevicePtr, inverse_deviation: DevicePtr,
        );
    }
    families {}
}
