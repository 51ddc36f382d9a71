//! Handing a tensor to another library.

use std::ffi::c_void;
use std::ptr::null_mut;

use cuprous_cuda::notify;

use super::Tensor;
use super::sys::{self, Description};
use crate::array::Strided;
use crate::device::{Mode, Sharing};
use crate::{Error, ErrorKind, Result};

/// A managed tensor, and then all that it points at. The other library sees only the first.
#[repr(C)]
struct Parcel<M> {
    managed: M,
    contents: Contents,
}

struct Contents {
    elements: Strided,
    _shape: Vec<i64>,
    _strides: Vec<i64>,
}

/// # Safety
/// It is the start of a boxed parcel, and is deleted once.
unsafe extern "C" fn delete<M>(managed: *mut M) {
    // SAFETY: the caller vouches for it.
    let parcel = unsafe { Box::from_raw(managed.cast::<Parcel<M>>()) };
    // PyTorch and CuPy drop a tensor while their kernels still use it, trusting the order of that stream.
    if let Some(Err(error)) =
        parcel.contents.elements.buffer.device().stream().map(|stream| stream.wait_for_default_stream())
        && !error.is_shutdown()
    {
        notify(format_args!("{error}"));
    }
}

impl Tensor {
    /// Waits for all work on it, and gives it away as a `DLManagedTensorVersioned`, which any stream may use at once.
    ///
    /// Its memory is freed when its deleter is called, after the work that is then on CUDA's default stream. Work on any
    /// other stream must have ended by then. It is also freed if there is an error.
    pub fn into_raw(self) -> Result<*mut c_void> {
        let flags = if self.is_writable { 0 } else { sys::READ_ONLY };
        self.pack(|description| sys::Versioned {
            version: sys::VERSION,
            context: null_mut(),
            deleter: Some(delete),
            flags,
            description,
        })
    }

    /// As [`into_raw`](Self::into_raw), for the `DLManagedTensor` of DLPack before 1.0.
    pub fn into_raw_legacy(self) -> Result<*mut c_void> {
        if !self.is_writable {
            return Err(Error::new(
                ErrorKind::Mismatch,
                "a legacy DLPack tensor cannot be read-only: use `into_raw`",
            ));
        }
        self.pack(|description| sys::Legacy { description, context: null_mut(), deleter: Some(delete) })
    }

    fn pack<M>(self, manage: impl FnOnce(Description) -> M) -> Result<*mut c_void> {
        let Strided { buffer, geometry } = &self.elements;
        buffer.finish(if self.is_writable { Mode::Write } else { Mode::Read })?;
        let (device_type, device_id) = match (buffer.sharing(), buffer.device().ordinal()) {
            (Some(Sharing::Pinned), _) => (sys::PINNED, 0),
            (Some(Sharing::Unified), _) => (sys::UNIFIED, 0),
            (None, Some(ordinal)) => (sys::CUDA, ordinal as i32),
            (None, None) => (sys::CPU, 0),
        };
        let (_, ty) =
            sys::types().find(|&(element, _)| element == self.element).expect("every scalar has a type");
        let mut shape: Vec<i64> = geometry.shape.iter().map(|&len| len as i64).collect();
        let mut strides: Vec<i64> = geometry.strides.iter().map(|&stride| stride as i64).collect();
        let first = buffer.host_pointer().wrapping_add(geometry.offset * self.element.bytes);
        let managed = manage(Description {
            data: if geometry.len() == 0 { null_mut() } else { first.cast() },
            device_type,
            device_id,
            rank: shape.len() as i32,
            ty,
            shape: shape.as_mut_ptr(),
            strides: strides.as_mut_ptr(),
            byte_offset: 0,
        });
        let contents = Contents { elements: self.elements, _shape: shape, _strides: strides };
        Ok(Box::into_raw(Box::new(Parcel { managed, contents })).cast())
    }
}
