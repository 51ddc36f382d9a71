//! What we use of cuRAND.

#![allow(non_camel_case_types, non_snake_case)]

use std::ffi::{c_uint, c_ulonglong};

use crate::DevicePtr;
use crate::sys::Stream;

super::super::declare::declare! {
    Curand in "curand.h";
    status curandStatus_t {
        CURAND_STATUS_VERSION_MISMATCH = 100, CURAND_STATUS_NOT_INITIALIZED = 101,
        CURAND_STATUS_ALLOCATION_FAILED = 102,
        CURAND_STATUS_TYPE_ERROR = 103, CURAND_STATUS_OUT_OF_RANGE = 104, CURAND_STATUS_LENGTH_NOT_MULTIPLE = 105,
        CURAND_STATUS_LAUNCH_FAILURE = 201, CURAND_STATUS_PREEXISTING_FAILURE = 202,
        CURAND_STATUS_INITIALIZATION_FAILED = 203, CURAND_STATUS_ARCH_MISMATCH = 204,
        CURAND_STATUS_INTERNAL_ERROR = 999,
    }
    handles { curandGenerator_t }
    enums {
        curandRngType_t {
            CURAND_RNG_PSEUDO_XORWOW = 101, CURAND_RNG_PSEUDO_MRG32K3A = 121, CURAND_RNG_PSEUDO_MTGP32 = 141,
            CURAND_RNG_PSEUDO_MT19937 = 142, CURAND_RNG_PSEUDO_PHILOX4_32_10 = 161, CURAND_RNG_QUASI_SOBOL64 = 203,
        }
    }
    structs {}
    functions {
        curandCreateGenerator(generator: *mut curandGenerator_t, kind: curandRngType_t);
        curandDestroyGenerator(generator: curandGenerator_t);
        curandSetStream(generator: curandGenerator_t, stream: Stream);
        curandSetPseudoRandomGeneratorSeed(generator: curandGenerator_t, seed: c_ulonglong);
        curandSetGeneratorOffset(generator: curandGenerator_t, offset: c_ulonglong);
        curandSetQuasiRandomGeneratorDimensions(generator: curandGenerator_t, dimensions: c_uint);
        curandGenerateSeeds(generator: curandGenerator_t);
        curandGenerate(generator: curandGenerator_t, output: DevicePtr, len: usize);
        curandGenerateLongLong(generator: curandGenerator_t, output: DevicePtr, len: usize);
        curandGenerateUniform(generator: curandGenerator_t, output: DevicePtr, len: usize);
        curandGenerateUniformDouble(generator: curandGenerator_t, output: DevicePtr, len: usize);
        curandGenerateNormal(generator: curandGenerator_t, output: DevicePtr, len: usize, mean: f32, deviation: f32);
        curandGenerateNormalDouble(
            generator: curandGenerator_t, output: DevicePtr, len: usize, mean: f64, deviation: f64,
        );
        curandGeneratePoisson(generator: curandGenerator_t, output: DevicePtr, len: usize, mean: f64);
    }
    families {}
}
