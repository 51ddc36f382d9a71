//! Bringing elements to the host.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use cuprous_compiler::ir::Type;

use super::{Array, Storage};
use crate::device::{Buffer, Mode, Sharing, copy_on_host};
use crate::{Element, Error, ErrorKind, Event, Result};

/// Where each `bool` of `len` elements is, in bytes.
pub(super) fn flags<T: Element>(len: usize) -> impl Iterator<Item = usize> {
    let own = T::LAYOUT.leaves().into_iter().filter(|leaf| leaf.ty == Type::Bool);
    own.flat_map(move |flag| (0..len).map(move |n| n * size_of::<T>() + flag.offset))
}

/// # Safety
/// If `fill` succeeds, it has written `len` elements.
unsafe fn collect<T: Element>(len: usize, fill: impl FnOnce(*mut u8) -> Result<()>) -> Result<Vec<T>> {
    let mut host = Vec::<T>::new();
    host.try_reserve_exact(len).map_err(|_| {
        Error::new(
            ErrorKind::OutOfMemory,
            format!("the host has too little memory for {len} elements of {}", T::LAYOUT),
        )
    })?;
    let start = host.as_mut_ptr().cast::<u8>();
    fill(start)?;
    // SAFETY: the elements are initialised, and with `bool`s in order any bits are valid.
    unsafe {
        flags::<T>(len).for_each(|flag| *start.add(flag) = u8::from(*start.add(flag) != 0));
        host.set_len(len);
    }
    Ok(host)
}

impl Storage<'_, '_> {
    /// Waits, and copies contiguous elements of type `T` to the host.
    pub(super) fn download<T: Element>(self) -> Result<Vec<T>> {
        // SAFETY: a geometry stays inside its buffer, the borrow rules out writers, and there is room.
        unsafe { collect(self.geometry.len(), |target| self.stretch::<T>().download(target)) }
    }
}

/// Elements on their way to the host: see [`Expr::download`](crate::Expr::download).
///
/// It owns its memory, so the array may be changed or dropped at once, and so may this. It is also a [`Future`] for any
/// executor, with the result of [`wait`](Self::wait).
///
/// ```
/// use cuprous::prelude::*;
///
/// let x = Array::<i32>::arange(&Device::auto()?, 0..4)?;
/// let squares = (&x * &x).download()?;
/// while !squares.is_done()? {
///     std::thread::yield_now(); // or do other work
/// }
/// assert_eq!(squares.wait()?, [0, 1, 4, 9]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[must_use = "the elements are lost unless it is waited for"]
pub struct Download<T> {
    landing: Array<T>,
    end: Event,
}

impl<T: Element> Download<T> {
    /// `source` is contiguous.
    pub(super) fn start(source: Storage) -> Result<Self> {
        let (device, geometry) = (source.buffer.device(), source.geometry);
        let landing = Buffer::shared(device, Sharing::Pinned, T::LAYOUT, geometry.len())?;
        // SAFETY: the buffer is new, and as large.
        unsafe { landing.all().copy_from(source.stretch::<T>()) }?;
        Ok(Self { landing: Array::holding(landing, &geometry.shape), end: device.event()? })
    }

    /// Whether the copy has ended. It does not wait.
    pub fn is_done(&self) -> Result<bool> {
        self.end.is_done()
    }

    /// Waits for the copy, but for no later work, and gives the elements in row-major order.
    pub fn wait(self) -> Result<Vec<T>> {
        self.end.wait().and_then(|()| self.elements())
    }

    fn elements(&self) -> Result<Vec<T>> {
        let landing = self.landing.parts().stretch::<T>();
        landing.buffer.wait_for_users(Mode::Read)?;
        // SAFETY: the host can read the buffer, which nothing else has.
        unsafe {
            collect(self.landing.len(), |target| {
                copy_on_host(target, landing.host_pointer(), landing.bytes);
                Ok(())
            })
        }
    }
}

impl<T> Unpin for Download<T> {}

impl<T: Element> Future for Download<T> {
    type Output = Result<Vec<T>>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Self::Output> {
        Pin::new(&mut self.end).poll(context).map(|ended| ended.and_then(|()| self.elements()))
    }
}

impl<T: Element> fmt::Debug for Download<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Download({:?} from {})", self.landing.shape(), self.landing.device())
    }
}
