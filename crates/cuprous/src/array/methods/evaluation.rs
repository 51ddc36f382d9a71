//! Running an expression, and bringing its result to the host.

use cuprous_macros::for_arrays;

use crate::array::dims;
use crate::array::placement::contiguous;
use crate::device::capture;
use crate::graph::{self, Edge};
use crate::{Array, Device, Download, Element, Error, Expr, Result};

#[for_arrays]
impl<'a, T: Element> Expr<'a, T> {
    /// The shape, at a known rank: `let [rows, columns] = x.dims()?`.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::<f32>::zeros(&Device::auto()?, [2, 3])?;
    /// let [rows, columns] = x.t().dims()?;
    /// assert_eq!((rows, columns), (3, 2));
    /// assert!(x.dims::<3>().is_err());
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn dims<const N: usize>(&self) -> Result<[usize; N]> {
        dims(self.shape()?)
    }

    /// Computes the elements into a new array, on the queue of the first array involved. It does not wait.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let mut x = Array::from_slice(&Device::auto()?, 2, &[1, 2])?;
    /// let twice = (&x * 2).eval()?;
    /// x.assign(0)?;
    /// assert_eq!(twice.to_vec()?, [2, 4]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn eval(&self) -> Result<Array<T>> {
        graph::evaluate(self.root()?, None).map(Array::new)
    }

    /// As [`eval`](Self::eval), on `queue`.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// let (x, queue) = (Array::from_slice(&dev, 2, &[1, 2])?, dev.new_stream()?);
    /// let sum = x.sum().eval_on(&queue)?;
    /// assert_eq!((sum.item()?, sum.device().raw_stream()), (3, queue.raw_stream()));
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn eval_on(&self, queue: &Device) -> Result<Array<T>> {
        graph::evaluate(self.root()?, Some(queue)).map(Array::new)
    }

    /// Waits for the elements, and copies them to the host in row-major order.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, [2, 2], &[1, 2, 3, 4])?;
    /// assert_eq!(x.t().to_vec()?, [1, 3, 2, 4]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn to_vec(&self) -> Result<Vec<T>> {
        contiguous(self.root()?, None, |elements| elements.download())
    }

    /// Starts to copy the elements to the host, and does not wait.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let mut x = Array::<i32>::arange(&Device::auto()?, 0..3)?;
    /// let before = x.download()?;
    /// x.assign(7)?;
    /// assert_eq!(before.wait()?, [0, 1, 2]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn download(&self) -> Result<Download<T>> {
        capture::refuse(&"a download")?;
        contiguous(self.root()?, None, Download::start)
    }

    /// A copy in the memory of `dev`, which may be other hardware. Only one from a GPU to the CPU waits.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 2, &[1, 2])?;
    /// let on_host = (&x + 1).copy_to(&Device::cpu())?;
    /// assert_eq!(on_host.as_slice()?, [2, 3]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn copy_to(&self, dev: &Device) -> Result<Array<T>> {
        let edge = self.root()?;
        if edge.stored().is_none() && edge.device().is_none_or(|own| own.shares_memory_with(dev)) {
            return self.eval_on(dev);
        }
        let copy = contiguous(edge, Some(dev), |elements| elements.stretch::<T>().copy_to(dev, T::LAYOUT))?;
        Ok(Array::holding(copy, edge.shape()))
    }

    /// Waits for the only element, and copies it to the host.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, [2, 2], &[1, 2, 3, 4])?;
    /// assert_eq!(x.slice(s![1.., ..1])?.item()?, 3);
    /// assert!(x.item().is_err());
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn item(&self) -> Result<T> {
        let shape = self.shape()?;
        if shape.iter().any(|&len| len != 1) {
            return Err(Error::mismatch(format_args!(
                "`item` needs exactly one element, but the shape is {shape:?}"
            )));
        }
        Ok(self.to_vec()?[0])
    }

    fn root(&self) -> Result<&Edge> {
        self.edge.as_ref().map_err(Clone::clone)
    }
}
