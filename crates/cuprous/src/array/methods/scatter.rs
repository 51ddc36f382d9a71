//! Writing elements at positions that other arrays give.

use cuprous_macros::for_arrays;

use crate::array::expr::exact;
use crate::graph::{Edge, Places};
use crate::{Element, Expr, Integer, Number, Operand};

#[for_arrays]
impl<'a, T: Element> Expr<'a, T> {
    /// A copy with `values` at `indices` along `axis`: NumPy's `x[:, indices] = values`. Of equal indices, the last wins.
    ///
    /// `values` broadcast to the shape that [`take`](Self::take) would give. A negative index counts from the end,
    /// and one that is out of range is an error at the next wait. As the whole of an `update`, it copies nothing.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// let (mut y, at) = (Array::zeros(&dev, 4)?, Array::from_slice(&dev, 3, &[1, -1, 1])?);
    /// let values = Array::from_slice(&dev, 3, &[5, 6, 7])?;
    /// y.update(|y| y.scatter(&at, 0, &values))?;
    /// assert_eq!(y.to_vec()?, [0, 7, 0, 6]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn scatter(
        &self,
        indices: impl Operand<'a, i64>,
        axis: impl Integer,
        values: impl Operand<'a, T>,
    ) -> Expr<'a, T> {
        Expr::new(Edge::scatter(Places::of(self.take(indices, axis).edge), exact(values)))
    }

    /// A copy with `values` added at `indices` along `axis`: the transpose of [`take`](Self::take).
    ///
    /// The arguments are as for [`scatter`](Self::scatter). Floats add in no fixed order, so their last bits may
    /// differ from run to run, and a GPU takes subnormal `f32`s for zero. Halves add in an `f32` copy.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// let (y, at) = (Array::full(&dev, 3, 100)?, Array::from_slice(&dev, 3, &[0, -1, 0])?);
    /// let values = Array::from_slice(&dev, 3, &[5, 6, 7])?;
    /// assert_eq!(y.scatter_add(&at, 0, &values).to_vec()?, [112, 100, 106]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn scatter_add(
        &self,
        indices: impl Operand<'a, i64>,
        axis: impl Integer,
        values: impl Operand<'a, T>,
    ) -> Expr<'a, T>
    where
        T: Number,
    {
        Expr::new(Edge::scatter_add(Places::of(self.take(indices, axis).edge), exact(values)))
    }

    /// As [`scatter`](Self::scatter), to the elements that [`take_along_axis`](Self::take_along_axis) would read.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// let labels = Array::from_slice(&dev, [2, 1], &[2, 0])?;
    /// let one_hot = Array::<i32>::zeros(&dev, [2, 3])?.scatter_along_axis(&labels, 1, 1).eval()?;
    /// assert_eq!(one_hot.to_vec()?, [0, 0, 1, 1, 0, 0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn scatter_along_axis(
        &self,
        indices: impl Operand<'a, i64>,
        axis: impl Integer,
        values: impl Operand<'a, T>,
    ) -> Expr<'a, T> {
        Expr::new(Edge::scatter(Places::of(self.take_along_axis(indices, axis).edge), exact(values)))
    }

    /// As [`scatter_add`](Self::scatter_add), to the elements that [`take_along_axis`](Self::take_along_axis) would
    /// read.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// let votes = Array::from_slice(&dev, [2, 3], &[0, 1, 0, 1, 1, 1])?;
    /// let tallies = Array::<i32>::zeros(&dev, [2, 2])?.scatter_add_along_axis(&votes, 1, 1).eval()?;
    /// assert_eq!(tallies.to_vec()?, [2, 1, 0, 3]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn scatter_add_along_axis(
        &self,
        indices: impl Operand<'a, i64>,
        axis: impl Integer,
        values: impl Operand<'a, T>,
    ) -> Expr<'a, T>
    where
        T: Number,
    {
        Expr::new(Edge::scatter_add(Places::of(self.take_along_axis(indices, axis).edge), exact(values)))
    }
}
