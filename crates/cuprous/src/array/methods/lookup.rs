//! Reading elements at positions that other arrays give.

use cuprous_macros::for_arrays;

use crate::array::expr::exact;
use crate::graph::Edge;
use crate::{Element, Expr, Integer, Operand, Ordered};

/// Where [`searchsorted`](Expr::searchsorted) puts a value among those that equal it.
///
/// ```
/// use cuprous::{Side, prelude::*};
///
/// let x = Array::from_slice(&Device::auto()?, 4, &[1, 5, 5, 9])?;
/// assert_eq!(x.searchsorted(5, Side::Left).item()?, 1);
/// assert_eq!(x.searchsorted(5, Side::Right).item()?, 3);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// Before them.
    Left,
    /// After them.
    Right,
}

#[for_arrays]
impl<'a, T: Element> Expr<'a, T> {
    /// The parts at `indices` along `axis`, which the axes of `indices` replace: NumPy's `x[:, indices]`.
    ///
    /// A negative index counts from the end. One that is out of range is an error at the next wait.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// let x = Array::from_slice(&dev, [3, 2], &[1, 2, 3, 4, 5, 6])?;
    /// assert_eq!(x.take(Array::from_slice(&dev, 2, &[-1, 0])?, 0).to_vec()?, [5, 6, 1, 2]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn take(&self, indices: impl Operand<'a, i64>, axis: impl Integer) -> Expr<'a, T> {
        Expr::new(Edge::take(self.edge(), exact(indices), axis))
    }

    /// For each position of `indices`, the element with that index along `axis` and the same coordinates along the
    /// others. Both have one rank, and they broadcast along the other axes.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// let scores = Array::from_slice(&dev, [2, 3], &[1, 2, 3, 4, 5, 6])?;
    /// let labels = Array::from_slice(&dev, [2, 1], &[2, 0])?;
    /// assert_eq!(scores.take_along_axis(&labels, 1).to_vec()?, [3, 4]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn take_along_axis(&self, indices: impl Operand<'a, i64>, axis: impl Integer) -> Expr<'a, T> {
        Expr::new(Edge::take_along_axis(self.edge(), exact(indices), axis))
    }

    /// The parts whose first coordinates are given by `indices`, which broadcast together: NumPy's `x[i, j]`.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// let x = Array::from_slice(&dev, [2, 2], &[1, 2, 3, 4])?;
    /// let i = Array::<i64>::arange(&dev, 0..2)?;
    /// assert_eq!(x.gather([i.expr(), 1 - &i]).to_vec()?, [2, 3]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn gather(&self, indices: impl IntoIterator<Item = impl Operand<'a, i64>>) -> Expr<'a, T> {
        Expr::new(Edge::gather(self.edge(), indices.into_iter().map(exact).collect()))
    }

    /// For each of `values`, where it would go among these elements, which have one axis and are sorted.
    /// NaN sorts last.
    ///
    /// ```
    /// use cuprous::{Side, prelude::*};
    ///
    /// let dev = Device::auto()?;
    /// let (sorted, values) = (Array::from_slice(&dev, 2, &[10, 20])?, Array::from_slice(&dev, 3, &[25, 5, 20])?);
    /// assert_eq!(sorted.searchsorted(&values, Side::Left).to_vec()?, [2, 0, 1]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn searchsorted(&self, values: impl Operand<'a, T>, side: Side) -> Expr<'a, i64>
    where
        T: Ordered,
    {
        Expr::new(Edge::search(self.edge(), exact(values), side))
    }
}
