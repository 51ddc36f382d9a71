//! The types that several libraries share.

use std::ffi::c_void;

use crate::DevicePtr;

/// A type of number that the libraries compute with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it; C32 is complex, with parts of F32")]
pub enum DataType {
    F16,
    BF16,
    F32,
    F64,
    C32,
    C64,
}

/// A `cudaDataType`.
#[derive(Clone, Copy)]
#[repr(transparent)]
#[allow(non_camel_case_types)]
pub(super) struct cudaDataType(pub(super) i32);

impl DataType {
    /// The size of one.
    pub fn bytes(self) -> usize {
        match self {
            Self::F16 | Self::BF16 => 2,
            Self::F32 => 4,
            Self::F64 | Self::C32 => 8,
            Self::C64 => 16,
        }
    }

    /// The type of its parts.
    pub fn real(self) -> Self {
        match self {
            Self::C32 => Self::F32,
            Self::C64 => Self::F64,
            real => real,
        }
    }

    /// The type in which its sums are kept.
    pub fn wide(self) -> Self {
        if self.bytes() == 2 { Self::F32 } else { self }
    }

    /// With its name in the header.
    pub(super) fn named_code(self) -> (&'static str, cudaDataType) {
        let (name, code) = match self {
            Self::F16 => ("CUDA_R_16F", 2),
            Self::BF16 => ("CUDA_R_16BF", 14),
            Self::F32 => ("CUDA_R_32F", 0),
            Self::F64 => ("CUDA_R_64F", 1),
            Self::C32 => ("CUDA_C_32F", 4),
            Self::C64 => ("CUDA_C_64F", 5),
        };
        (name, cudaDataType(code))
    }

    pub(super) fn code(self) -> cudaDataType {
        self.named_code().1
    }
}

/// A number on the host that scales a result.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "they are its parts")]
pub struct Factor {
    pub re: f64,
    pub im: f64,
}

/// A factor, as a library reads it.
#[repr(C, align(16))]
pub(super) union Encoded {
    single: [f32; 2],
    double: [f64; 2],
}

impl Factor {
    /// With this, the old result is not read.
    pub const ZERO: Self = Self { re: 0.0, im: 0.0 };
    /// Changes nothing.
    pub const ONE: Self = Self { re: 1.0, im: 0.0 };

    /// For arrays of `ty`. A real number is the first part of a complex one.
    pub(super) fn encode(self, ty: DataType) -> Encoded {
        match ty.real() {
            DataType::F64 => Encoded { double: [self.re, self.im] },
            _ => Encoded { single: [self.re as f32, self.im as f32] },
        }
    }
}

impl Encoded {
    pub(super) fn as_ptr(&self) -> *const c_void {
        std::ptr::from_ref(self).cast()
    }
}

/// How products of `f32`s are formed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    /// From all their bits.
    Full,
    /// Perhaps from 11 bits of each, on tensor cores.
    Tf32,
}

/// The half of a matrix that counts, with the diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Triangle {
    Lower,
    Upper,
}

impl Triangle {
    /// The same elements, in the transpose.
    #[must_use]
    pub fn transposed(self) -> Self {
        if self == Self::Lower { Self::Upper } else { Self::Lower }
    }
}

/// What a triangular matrix has on its diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Diagonal {
    /// What is in memory.
    Stored,
    /// Ones, whatever is in memory.
    Unit,
}

/// Column-major matrices with no gaps, one after another. None is empty.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Matrices {
    pub ty: DataType,
    pub start: DevicePtr,
    pub rows: usize,
    pub columns: usize,
    pub count: usize,
}

impl Matrices {
    /// Where that one starts.
    pub(super) fn at(&self, index: usize) -> DevicePtr {
        self.start.add(index * self.rows * self.columns * self.ty.bytes())
    }
}
