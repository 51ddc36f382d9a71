//! Calls of routines that cuprous does not wrap.

use std::ffi::c_void;
use std::fmt;

use super::{Library, Loaded, failure, load};
use crate::device::{Argument, Mode, Touch};
use crate::error::driver;
use crate::{Device, Element, Error, ErrorKind, Result, Stored, StoredMut};

/// One piece of a GPU queue's work that calls a library directly. cuprous loads the library, lends a handle, and
/// keeps the call in order with all other work on the arrays that it names.
///
/// ```
/// use std::ffi::{c_int, c_void};
///
/// use cuprous::prelude::*;
/// use cuprous::toolkit::{Call, Library};
///
/// type Axpy = unsafe extern "system" fn(*mut c_void, c_int, *const f32, *const f32, c_int, *mut f32, c_int) -> c_int;
///
/// let dev = Device::auto()?;
/// if dev.is_gpu() {
///     let (x, mut y) = (Array::full(&dev, 100, 2.0f32)?, Array::<f32>::ones(&dev, 100)?);
///     let mut call = Call::new(&dev, Library::Cublas)?;
///     let (handle, from, to) = (call.handle()?, call.reads(&x)?, call.writes(&mut y)?);
///     // SAFETY: that is the signature in `cublas_api.h`, and both arrays have 100 elements.
///     let status = unsafe {
///         let axpy: Axpy = call.function("cublasSaxpy_v2")?;
///         call.run(|| axpy(handle, 100, &3.0, from, 1, to, 1))?
///     };
///     assert_eq!((status, y.to_vec()?), (0, vec![7.0; 100]));
/// } else {
///     assert!(Call::new(&dev, Library::Cublas).is_err());
/// }
/// # Ok::<(), cuprous::Error>(())
/// ```
pub struct Call<'a> {
    dev: &'a Device,
    stream: &'a cuprous_cuda::Stream,
    library: Library,
    loaded: Loaded,
    touches: Vec<Touch<'a>>,
}

impl<'a> Call<'a> {
    /// For a GPU's queue.
    pub fn new(dev: &'a Device, library: Library) -> Result<Self> {
        let Some(stream) = dev.stream() else {
            return Err(Error::new(
                ErrorKind::InvalidSetting,
                format!("cannot call {library} on {dev}: it needs a GPU"),
            ));
        };
        Ok(Self { dev, stream, library, loaded: load(library)?, touches: Vec::new() })
    }

    /// The queue's handle of cuBLAS, cuSOLVER's dense routines, cuSPARSE or cuDNN, which is set to its stream. That
    /// of cuBLAS also serves cuBLASLt. It lasts as long as the queue. cuprous uses others, so its settings are the
    /// caller's.
    pub fn handle(&self) -> Result<*mut c_void> {
        let handle = self.stream.lend_handle(self.library.inner()).map_err(driver)?;
        handle.ok_or_else(|| {
            Error::new(
                ErrorKind::InvalidSetting,
                format!("{} has no handle: give its objects the `stream`", self.library),
            )
        })
    }

    /// The queue's `cudaStream_t`.
    ///
    /// ```
    /// use cuprous::prelude::*;
    /// use cuprous::toolkit::{Call, Library};
    ///
    /// # use std::ffi::{c_int, c_void};
    /// type GetStream = unsafe extern "system" fn(*mut c_void, *mut *mut c_void) -> c_int;
    ///
    /// let dev = Device::auto()?;
    /// if dev.is_gpu() {
    ///     let (call, mut stream) = (Call::new(&dev, Library::Cublas)?, std::ptr::null_mut());
    ///     // SAFETY: that is the signature in `cublas_api.h`.
    ///     let status = unsafe { call.function::<GetStream>("cublasGetStream_v2")?(call.handle()?, &mut stream) };
    ///     assert_eq!((status, stream), (0, call.stream()));
    /// }
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    pub fn stream(&self) -> *mut c_void {
        self.stream.raw()
    }

    /// The function that the library exports under `name`, which for much of cuBLAS ends in `_v2`.
    ///
    /// # Safety
    /// `F` is the type of a pointer to that function.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: the caller vouches for the type.
        unsafe { self.loaded.0.function(name) }.ok_or_else(|| failure(self.loaded.0.lacks(name)))
    }

    /// The address on the GPU of a contiguous array that the call reads.
    #[track_caller]
    pub fn reads<T: Element>(&mut self, array: &'a impl Stored<T>) -> Result<*const T> {
        self.name(Argument::of(array), Mode::Read).map(<*mut T>::cast_const)
    }

    /// The address on the GPU of a contiguous array that the call may read and write.
    #[track_caller]
    pub fn writes<T: Element>(&mut self, array: &'a mut impl StoredMut<T>) -> Result<*mut T> {
        self.name(Argument::of(array), Mode::Write)
    }

    #[track_caller]
    fn name<T>(&mut self, array: Argument<'a>, mode: Mode) -> Result<*mut T> {
        if !array.device().shares_memory_with(self.dev) || !array.geometry.is_contiguous() {
            return Err(Error::mismatch(format_args!(
                "a call on {} takes only contiguous arrays on that GPU",
                self.dev
            )));
        }
        self.touches.push(array.touch(mode));
        Ok(std::ptr::without_provenance_mut(array.start().address() as usize))
    }

    /// Calls `work` with the GPU's context current, and gives its result. Reading the library's status is up to the
    /// caller.
    ///
    /// # Safety
    /// `work` queues work only on this stream. Of cuprous's memory, that uses only the named arrays, as they were
    /// named. No other thread uses the handle meanwhile.
    pub unsafe fn run<R>(self, work: impl FnOnce() -> R) -> Result<R> {
        let mut result = None;
        self.dev.dispatch(
            &self.library,
            &self.touches,
            |stream| stream.bind().map(|()| result = Some(work())),
            || (),
        )?;
        result.ok_or_else(|| Error::new(ErrorKind::Library, "internal error in cuprous: a call did not run"))
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Call({} on {})", self.library, self.dev)
    }
}
