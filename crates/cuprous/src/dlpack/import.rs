//! Taking over another library's tensor.

use std::ffi::c_void;

use super::Tensor;
use super::sys::{self, Description};
use crate::array::{Geometry, Lens, Strided, element_count};
use crate::device::Buffer;
use crate::{Device, Error, ErrorKind, Result};

/// Calls the deleter when it is dropped.
struct Loan<M> {
    managed: *mut M,
    deleter: Option<unsafe extern "C" fn(*mut M)>,
}

// SAFETY: DLPack lets any thread call the deleter.
unsafe impl<M> Send for Loan<M> {}

impl<M> Drop for Loan<M> {
    fn drop(&mut self) {
        // SAFETY: we own the tensor, and have finished with it.
        self.deleter.inspect(|delete| unsafe { delete(self.managed) });
    }
}

fn refuse(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Mismatch, format!("cannot take a DLPack tensor: {cause}"))
}

impl Tensor {
    /// Takes over a `DLManagedTensorVersioned`, for use on `dev`. Its deleter is called once cuprous has finished with
    /// it, which is at once if there is an error.
    ///
    /// # Safety
    /// It is null or valid, and the caller gives it up. The work that wrote it has ended, or is ahead on the stream of
    /// `dev`. While cuprous has it, no other code writes its elements, or reads them as cuprous writes them.
    pub unsafe fn from_raw(dev: &Device, managed: *mut c_void) -> Result<Self> {
        let managed = managed.cast::<sys::Versioned>();
        if managed.is_null() {
            return Err(refuse("the pointer is null"));
        }
        // SAFETY: the caller vouches for it. Every version has its number and its deleter in these places.
        unsafe {
            let (loan, [major, minor]) = (Loan { managed, deleter: (*managed).deleter }, (*managed).version);
            if major != sys::VERSION[0] {
                return Err(refuse(format_args!("it has version {major}.{minor}, and cuprous reads 1.x")));
            }
            Self::new(dev, (*managed).description, (*managed).flags & sys::READ_ONLY == 0, Box::new(loan))
        }
    }

    /// As [`from_raw`](Self::from_raw), for the `DLManagedTensor` of DLPack before 1.0.
    ///
    /// # Safety
    /// As for `from_raw`. It cannot say that it is read-only: if it is, do not write it.
    pub unsafe fn from_raw_legacy(dev: &Device, managed: *mut c_void) -> Result<Self> {
        let managed = managed.cast::<sys::Legacy>();
        // SAFETY: the caller vouches for it.
        unsafe {
            let &sys::Legacy { description, deleter, .. } =
                managed.as_ref().ok_or_else(|| refuse("the pointer is null"))?;
            Self::new(dev, description, true, Box::new(Loan { managed, deleter }))
        }
    }

    /// # Safety
    /// The description is true for as long as `loan` lives.
    unsafe fn new(dev: &Device, own: Description, is_writable: bool, loan: Box<dyn Send>) -> Result<Self> {
        match (own.device_type, dev.ordinal()) {
            (sys::PINNED | sys::UNIFIED, _) | (sys::CPU, None) => {}
            (sys::CUDA, Some(ordinal)) if usize::try_from(own.device_id) == Ok(ordinal) => {}
            (sys::CPU, _) => return Err(refuse(format_args!("it is on the CPU, not on {dev}"))),
            (sys::CUDA, _) => {
                return Err(refuse(format_args!("it is on cuda:{}, not on {dev}", own.device_id)));
            }
            (other, _) => {
                return Err(refuse(format_args!("it is on a device of type {other}, which is not CUDA's")));
            }
        }
        let sys::DataType { code, bits, lanes } = own.ty;
        let unknown =
            || refuse(format_args!("cuprous has no type with code {code}, {bits} bits and {lanes} lanes"));
        let (element, _) = sys::types().find(|&(_, ty)| ty == own.ty).ok_or_else(unknown)?;
        // SAFETY: the caller vouches for it.
        let mut geometry = unsafe { geometry(&own) }.map_err(refuse)?;

        let first = (own.data.expose_provenance() as u64).wrapping_add(own.byte_offset);
        let (start, bytes) = match extent(&geometry, element.bytes) {
            _ if geometry.len() == 0 => (element.align as u64, 0),
            Some((before, bytes)) if !own.data.is_null() && first.is_multiple_of(element.align as u64) => {
                geometry.offset = before / element.bytes;
                (first.wrapping_sub(before as u64), bytes)
            }
            Some(_) => {
                return Err(refuse(format_args!("{first:#x} is no address for {element}: copy it first")));
            }
            None => return Err(refuse("its strides reach beyond any memory")),
        };
        // SAFETY: that is the memory from its lowest element to its highest.
        let buffer = unsafe { Buffer::foreign(dev, start, bytes, loan) };
        Ok(Self { elements: Strided { buffer, geometry }, element, is_writable })
    }
}

/// With no offset yet.
///
/// # Safety
/// Its shape, and its strides unless they are null, have a number for each axis.
unsafe fn geometry(own: &Description) -> Result<Geometry, String> {
    let rank = usize::try_from(own.rank).map_err(|_| format!("it has {} axes", own.rank))?;
    // SAFETY: the caller vouches for the lists, which are not read if they are empty.
    let list = |start: *mut i64| (0..rank).map(move |axis| unsafe { *start.add(axis) });
    let shape: Lens =
        list(own.shape).map(usize::try_from).collect::<Result<_, _>>().map_err(|_| "a length is negative")?;
    let (len, mut geometry) = (element_count(&shape)?, Geometry::contiguous(&shape));
    if len > 0 && !own.strides.is_null() {
        // That of an axis with one element means nothing, and may be anything.
        for ((stride, given), _) in
            geometry.strides.iter_mut().zip(list(own.strides)).zip(&shape).filter(|(_, len)| **len > 1)
        {
            *stride = given as isize;
        }
    }
    Ok(geometry)
}

/// How many bytes lie before its first element, and how many it spans.
fn extent(geometry: &Geometry, element_bytes: usize) -> Option<(usize, usize)> {
    let (mut before, mut all) = (0usize, element_bytes);
    for (&len, &stride) in geometry.shape.iter().zip(&geometry.strides) {
        let reach = len.saturating_sub(1).checked_mul(stride.unsigned_abs())?.checked_mul(element_bytes)?;
        all = all.checked_add(reach).filter(|&all| isize::try_from(all).is_ok())?;
        before += if stride < 0 { reach } else { 0 };
    }
    Some((before, all))
}
