//! Raw streams and pointers, for working beside other code.

use std::ffi::c_void;
use std::sync::Arc;

use cuprous_cuda::Stream;

use super::queue::Queue;
use super::{Argument, Device, Mode, Work, choice};
use crate::error::driver;
use crate::{Element, Error, Result, Stored, StoredMut};

impl Device {
    /// A queue that puts its work on a `CUstream` or `cudaStream_t` of other code. Null is CUDA's default stream.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let owner = Device::auto()?;
    /// if let (Some(ordinal), Some(stream)) = (owner.ordinal(), owner.raw_stream()) {
    ///     // SAFETY: `owner` keeps the stream alive. It would usually come from another library.
    ///     let dev = unsafe { Device::from_raw_stream(ordinal, stream) }?;
    ///     assert_eq!(dev.raw_stream(), Some(stream));
    ///     assert_eq!(Array::<i32>::arange(&dev, 0..5)?.sum().item()?, 10);
    /// }
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    ///
    /// # Safety
    /// The stream belongs to the primary context of that GPU. It outlives this queue and all that was made on it, and
    /// nothing captures it meanwhile.
    pub unsafe fn from_raw_stream(ordinal: usize, stream: *mut c_void) -> Result<Self> {
        let hardware = choice::gpu(ordinal)?;
        // SAFETY: the caller vouches for the stream.
        let stream = hardware.gpu().map(|gpu| unsafe { Stream::borrowed(gpu, stream) });
        let device = Self(Arc::new(Queue::with_stream(hardware, stream.transpose().map_err(driver)?)));
        device.try_compiler()?;
        super::support::warn_once(&device);
        Ok(device)
    }

    /// On a GPU, this queue's `CUstream`, which is also its `cudaStream_t`. It lasts as long as the queue.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// assert_eq!(dev.raw_stream().is_some(), dev.is_gpu());
    /// assert_eq!(dev.clone().raw_stream(), dev.raw_stream());
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    pub fn raw_stream(&self) -> Option<*mut c_void> {
        self.stream().map(Stream::raw)
    }

    /// Lends `work` the address of the first element of `array`, on this queue's hardware. What it gives to
    /// [`raw_stream`](Self::raw_stream) may read the elements, and is kept in order with all other work on them. On the
    /// CPU it may read them itself. The GPU's context is current, and calls may nest. It does not wait, so it only gives the
    /// failure of a launch that wrote them if that is known by now.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::cpu();
    /// let (x, mut y) = (Array::<i32>::arange(&dev, 0..3)?, Array::<i32>::zeros(&dev, 3)?);
    /// // SAFETY: both have three elements, on the CPU.
    /// dev.with_ptr(&x, |from| dev.with_mut_ptr(&mut y, |to| unsafe { from.copy_to(to, 3) }))??;
    /// assert_eq!(y.to_vec()?, [0, 1, 2]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn with_ptr<T: Element, R>(
        &self,
        array: &impl Stored<T>,
        work: impl FnOnce(*const T) -> R,
    ) -> Result<R> {
        self.lend(Argument::of(array), Mode::Read, |start: *mut T| work(start))
    }

    /// As [`with_ptr`](Self::with_ptr), for work that may also write the elements.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::cpu();
    /// let mut x = Array::<i32>::ones(&dev, 4)?;
    /// // SAFETY: the view has two neighbouring elements, on the CPU.
    /// dev.with_mut_ptr(&mut x.slice_mut(s![1..3])?, |start| unsafe { start.write_bytes(0, 2) })?;
    /// assert_eq!(x.to_vec()?, [1, 0, 0, 1]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn with_mut_ptr<T: Element, R>(
        &self,
        array: &mut impl StoredMut<T>,
        work: impl FnOnce(*mut T) -> R,
    ) -> Result<R> {
        self.lend(Argument::of(array), Mode::Write, work)
    }

    #[track_caller]
    fn lend<T, R>(&self, array: Argument, mode: Mode, work: impl FnOnce(*mut T) -> R) -> Result<R> {
        if !self.shares_memory_with(array.device()) {
            return Err(Error::mismatch(format_args!(
                "cannot lend an array on {} to work on {self}",
                array.device()
            )));
        }
        array.buffer.check_known()?;
        let (_place, mut result) = (crate::profile::Place::enter(), None);
        self.submit(Work::Named(&"raw pointer"), &[array.touch(mode)], |parents| {
            self.stream().map_or(Ok(()), Stream::bind).map_err(driver)?;
            result = Some(work(array.pointer(0)));
            self.0.known_lineage(parents, None)
        })?;
        Ok(result.expect("a submission that succeeds has run its work"))
    }
}
