//! Which memory an array is in, and which queue it belongs to.

use super::download::flags;
use super::{Array, Shape, Storage, checked_len};
use crate::device::{Buffer, Mode, Sharing, capture};
use crate::graph::{self, Edge};
use crate::parallel::each_chunk;
use crate::profile::Place;
use crate::{Device, Element, Error, Result};

impl<T: Element> Array<T> {
    /// Zeros in the host's memory, pinned so that the GPU can copy them in the background at the full speed of the bus.
    ///
    /// It belongs to `dev`, whose kernels can also use it where it lies. The host uses it through
    /// [`as_slice`](Self::as_slice) and [`as_mut_slice`](Self::as_mut_slice). On the CPU it is an ordinary array.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// let mut host = Array::<f32>::pinned(&dev, 3)?;
    /// host.as_mut_slice()?.copy_from_slice(&[1.0, 2.0, 3.0]);
    /// let x = host.copy_to(&dev)?;
    /// host.copy_from(&x * &x)?;
    /// assert_eq!(host.as_slice()?, [1.0, 4.0, 9.0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn pinned(dev: &Device, shape: impl Shape) -> Result<Self> {
        Self::shared(dev, Sharing::Pinned, shape.lens())
    }

    /// As [`pinned`](Self::pinned), but its pages move to whichever side uses them. Leave the GPU room for them: a kernel
    /// that needs a page while other allocations hold all its memory may lose the context. Dropping it waits for its queue.
    ///
    /// # Errors
    /// Windows, WSL and GPUs before Pascal do not let the host use such memory while kernels run, and are refused.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let mut x = Array::<i32>::unified(&Device::auto()?, 3)?;
    /// x.as_mut_slice()?[1] = 5;
    /// x.update(|x| x + 1)?;
    /// assert_eq!(x.as_slice()?, [1, 6, 1]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn unified(dev: &Device, shape: impl Shape) -> Result<Self> {
        Self::shared(dev, Sharing::Unified, shape.lens())
    }

    #[track_caller]
    fn shared(dev: &Device, sharing: Sharing, shape: &[usize]) -> Result<Self> {
        let buffer = Buffer::shared(dev, sharing, T::LAYOUT, checked_len(shape)?)?;
        // SAFETY: the range is the new allocation, which the host can use.
        let bytes = unsafe { std::slice::from_raw_parts_mut(buffer.host_pointer().cast(), buffer.bytes()) };
        each_chunk(bytes, 1 << 20, 1, |_, part| part.fill(std::mem::MaybeUninit::new(0u8)));
        Ok(Self::holding(buffer, shape))
    }

    /// An array in other code's memory, with no copy.
    ///
    /// It lasts until it is dropped, along with every graph that reads it and every expression of it that is still in
    /// scope. That waits for its queue, and then drops `owner`.
    ///
    /// # Safety
    /// `start` has that many initialised elements in row-major order, which `dev` can read and write until `owner` is
    /// dropped. Other code's work on them has ended, or is ahead on the stream of `dev`, and none is added meanwhile.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let mut theirs = vec![1, 2, 3, 4];
    /// let start = theirs.as_mut_ptr();
    /// // SAFETY: the CPU can use the vector's four elements, and only the array has it from here on.
    /// let x = unsafe { Array::from_raw_parts(&Device::cpu(), start, [2, 2], theirs) }?;
    /// assert_eq!(x.sum_axis(0).to_vec()?, [4, 6]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub unsafe fn from_raw_parts(
        dev: &Device,
        start: *mut T,
        shape: impl Shape,
        owner: impl Send + 'static,
    ) -> Result<Self> {
        let (shape, len) = (shape.lens(), checked_len(shape.lens())?);
        let is_usable = start.is_aligned() && (len == 0 || !start.is_null());
        let Some(bytes) = len.checked_mul(size_of::<T>()).filter(|_| is_usable) else {
            return Err(Error::mismatch(format_args!(
                "{start:p} cannot be the address of {len} elements of {}",
                T::LAYOUT
            )));
        };
        let start = if start.is_null() { std::ptr::dangling_mut() } else { start };
        // SAFETY: the caller vouches for the memory.
        Ok(Self::holding(
            unsafe { Buffer::foreign(dev, start.expose_provenance() as u64, bytes, Box::new(owner)) },
            shape,
        ))
    }

    /// The elements of an array that is [`pinned`](Self::pinned), [`unified`](Self::unified) or on the CPU, with no copy.
    /// It waits for the work that writes them, but not for the rest of the queue.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// assert_eq!(Array::<i32>::pinned(&dev, 2)?.as_slice()?, [0, 0]);
    /// assert_eq!(Array::<i32>::zeros(&dev, 2)?.as_slice().is_err(), dev.is_gpu());
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn as_slice(&self) -> Result<&[T]> {
        // SAFETY: nothing writes them while `self` is borrowed.
        self.on_host(Mode::Read).map(|start| unsafe { std::slice::from_raw_parts(start, self.len()) })
    }

    /// As [`as_slice`](Self::as_slice), and it also waits for the work that reads them.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let mut x = Array::<i32>::pinned(&Device::auto()?, 3)?;
    /// x.as_mut_slice()?.fill(2);
    /// let sum = x.sum().eval()?;
    /// x.as_mut_slice()?.fill(100); // waits until the sum has read them
    /// assert_eq!(sum.item()?, 6);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        // SAFETY: nothing else uses them while `self` is borrowed.
        self.on_host(Mode::Write).map(|start| unsafe { std::slice::from_raw_parts_mut(start, self.len()) })
    }

    /// The first of its elements, all of which are valid and free to be used in that way.
    #[track_caller]
    fn on_host(&self, mode: Mode) -> Result<*mut T> {
        let buffer = self.parts().buffer;
        if !buffer.is_on_host() {
            return Err(Error::mismatch(format_args!(
                "the host cannot see the memory of {}: use `to_vec`, or an array from `Array::pinned` or `Array::unified`",
                buffer.device()
            )));
        }
        buffer.wait_for_users(mode)?;
        let start = buffer.host_pointer();
        // SAFETY: each is a byte of the array.
        if flags::<T>(self.len()).any(|flag| unsafe { *start.add(flag) } > 1) {
            return Err(Error::mismatch(
                "a `bool` in this array is neither 0 nor 1: `to_vec` reads it as `true`",
            ));
        }
        Ok(start.cast())
    }

    /// Starts to move the pages of a [`unified`](Self::unified) array to `dev`, which may be the CPU. That is faster than
    /// letting each come when it is touched. It does nothing to other arrays.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// let mut x = Array::<i32>::unified(&dev, 1000)?;
    /// x.prefetch(&dev)?;
    /// x.update(|x| x + 1)?;
    /// x.prefetch(&Device::cpu())?;
    /// assert_eq!(x.as_slice()?, [1; 1000]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn prefetch(&self, dev: &Device) -> Result<()> {
        let _place = Place::enter();
        self.parts().buffer.prefetch(dev)
    }

    /// Makes `dev` the queue that its work goes to. On the same hardware nothing is copied, and it only waits if it drops the last
    /// handle to a queue. Otherwise it is replaced by [its copy](Self::copy_to).
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// let mut x = Array::<i32>::arange(&dev, 0..3)?;
    /// x.move_to(&dev.new_stream()?)?;
    /// x.update(|x| x + 1)?; // on the new queue
    /// x.move_to(&Device::cpu())?;
    /// assert_eq!(x.as_slice()?, [1, 2, 3]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn move_to(&mut self, dev: &Device) -> Result<()> {
        capture::refuse(&"a move between queues")?;
        let own = &mut self.elements_mut().buffer;
        if own.device().shares_memory_with(dev) {
            Buffer::rehome(own, dev);
            return Ok(());
        }
        self.copy_to(dev).map(|copy| *self = copy)
    }
}

/// Lends `take` the elements of `edge` in row-major order. If it has no device, it is computed on `fallback`.
#[track_caller]
pub(super) fn contiguous<R>(
    edge: &Edge,
    fallback: Option<&Device>,
    take: impl FnOnce(Storage) -> Result<R>,
) -> Result<R> {
    let _place = Place::enter();
    match edge.stored().filter(|stored| stored.geometry.is_contiguous()) {
        Some(stored) => take(stored.storage()),
        None => take(graph::evaluate(edge, fallback.filter(|_| edge.device().is_none()))?.storage()),
    }
}

/// Overwrites `target` with the elements of `edge`, which have the type `T` and may be on any device.
#[track_caller]
pub(super) fn copy_into<T: Element>(target: Storage, edge: Edge) -> Result<()> {
    let (device, shape) = (target.buffer.device(), &target.geometry.shape);
    if edge.shape() != &shape[..] {
        return Err(Error::mismatch(format_args!(
            "cannot copy shape {:?} into shape {shape:?}",
            edge.shape()
        )));
    }
    contiguous(&edge, Some(device), |source| {
        if target.geometry.is_contiguous() {
            // SAFETY: they have one shape, and the target is borrowed mutably.
            return unsafe { target.stretch::<T>().copy_from(source.stretch::<T>()) };
        }
        let near = Array::<T>::holding(source.stretch::<T>().copy_to(device, T::LAYOUT)?, shape);
        graph::assign(&[(target, near.edge()?)])
    })
}
