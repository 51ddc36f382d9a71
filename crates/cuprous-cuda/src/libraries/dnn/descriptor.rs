//! The descriptors of cuDNN's graph API, with typed attributes.

use super::sys::*;
use crate::libraries::handles::Owned;
use crate::{DevicePtr, Result};

/// A type that attributes can have.
pub(super) trait Attribute: Copy {
    const TYPE: cudnnBackendAttributeType_t;
}

macro_rules! attributes {
    ($($t:ty = $code:ident,)*) => { $(
        impl Attribute for $t {
            const TYPE: cudnnBackendAttributeType_t = $code;
        }
    )* };
}

attributes! {
    i64 = CUDNN_TYPE_INT64,
    f32 = CUDNN_TYPE_FLOAT,
    f64 = CUDNN_TYPE_DOUBLE,
    DevicePtr = CUDNN_TYPE_VOID_PTR,
    cudnnHandle_t = CUDNN_TYPE_HANDLE,
    cudnnDataType_t = CUDNN_TYPE_DATA_TYPE,
    cudnnConvolutionMode_t = CUDNN_TYPE_CONVOLUTION_MODE,
    cudnnBackendHeurMode_t = CUDNN_TYPE_HEUR_MODE,
    cudnnBackendNumericalNote_t = CUDNN_TYPE_NUMERICAL_NOTE,
    cudnnBackendDescriptor_t = CUDNN_TYPE_BACKEND_DESCRIPTOR,
}

pub(super) struct Descriptor(Owned<cudnnBackendDescriptor_t>);

impl Descriptor {
    pub(super) fn new(kind: cudnnBackendDescriptorType_t) -> Result<Self> {
        // SAFETY: these make and destroy a descriptor.
        unsafe { Owned::new(|new| cudnnBackendCreateDescriptor(kind, new), cudnnBackendDestroyDescriptor) }
            .map(Self)
    }

    pub(super) fn raw(&self) -> cudnnBackendDescriptor_t {
        self.0.raw
    }

    /// # Safety
    /// Handles and descriptors among the `values` are live.
    pub(super) unsafe fn with<A: Attribute>(
        self,
        name: cudnnBackendAttributeName_t,
        values: &[A],
    ) -> Result<Self> {
        // SAFETY: the type and the length are those of the slice.
        unsafe {
            cudnnBackendSetAttribute(self.raw(), name, A::TYPE, values.len() as i64, values.as_ptr().cast())
        }?;
        Ok(self)
    }

    pub(super) fn finish(self) -> Result<Self> {
        // SAFETY: it is live.
        unsafe { cudnnBackendFinalize(self.raw()) }.map(|()| self)
    }

    /// Gives how many of the `values` it wrote. A descriptor among them is filled in, not replaced.
    ///
    /// # Safety
    /// As for [`with`](Self::with).
    pub(super) unsafe fn read<A: Attribute>(
        &self,
        name: cudnnBackendAttributeName_t,
        values: &mut [A],
    ) -> Result<usize> {
        let (capacity, mut len) = (values.len() as i64, 0);
        // SAFETY: the type and the capacity are those of the slice.
        unsafe {
            cudnnBackendGetAttribute(
                self.raw(),
                name,
                A::TYPE,
                capacity,
                &mut len,
                values.as_mut_ptr().cast(),
            )
        }?;
        Ok(len.min(capacity) as usize)
    }
}
