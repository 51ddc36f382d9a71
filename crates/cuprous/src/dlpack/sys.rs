//! The structs and constants of `dlpack.h`, version 1.0.

use std::ffi::c_void;

use cuprous_compiler::build::Layout;
use half::{bf16, f16};

use crate::Complex;
use crate::element::Described;

pub(super) const VERSION: [u32; 2] = [1, 0];
pub(super) const READ_ONLY: u64 = 1;

pub(super) const CPU: i32 = 1;
pub(super) const CUDA: i32 = 2;
pub(super) const PINNED: i32 = 3;
pub(super) const UNIFIED: i32 = 13;

#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub(super) struct DataType {
    pub(super) code: u8,
    pub(super) bits: u8,
    pub(super) lanes: u16,
}

/// Every scalar, with its type.
pub(super) fn types() -> impl Iterator<Item = (&'static Layout, DataType)> {
    let families: [(u8, &[&'static Layout]); 6] = [
        (0, &[i8::LAYOUT, i16::LAYOUT, i32::LAYOUT, i64::LAYOUT]),
        (1, &[u8::LAYOUT, u16::LAYOUT, u32::LAYOUT, u64::LAYOUT]),
        (2, &[f16::LAYOUT, f32::LAYOUT, f64::LAYOUT]),
        (4, &[bf16::LAYOUT]),
        (5, &[Complex::<f32>::LAYOUT, Complex::<f64>::LAYOUT]),
        (6, &[bool::LAYOUT]),
    ];
    families.into_iter().flat_map(|(code, members)| {
        members
            .iter()
            .map(move |&element| (element, DataType { code, bits: 8 * element.bytes as u8, lanes: 1 }))
    })
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Description {
    pub(super) data: *mut c_void,
    pub(super) device_type: i32,
    pub(super) device_id: i32,
    pub(super) rank: i32,
    pub(super) ty: DataType,
    pub(super) shape: *mut i64,
    /// In elements. Null stands for row-major order.
    pub(super) strides: *mut i64,
    pub(super) byte_offset: u64,
}

/// `DLManagedTensorVersioned`.
#[repr(C)]
pub(super) struct Versioned {
    pub(super) version: [u32; 2],
    pub(super) context: *mut c_void,
    pub(super) deleter: Option<unsafe extern "C" fn(*mut Self)>,
    pub(super) flags: u64,
    pub(super) description: Description,
}

/// `DLManagedTensor`.
#[repr(C)]
pub(super) struct Legacy {
    pub(super) description: Description,
    pub(super) context: *mut c_void,
    pub(super) deleter: Option<unsafe extern "C" fn(*mut Self)>,
}
