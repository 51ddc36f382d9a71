//! Putting elements in order along an axis.

use cuprous_macros::for_arrays;

use crate::graph::{Direction, Edge};
use crate::{Closure, Element, Expr, Integer, Result};

#[for_arrays]
impl<'a, T: Element> Expr<'a, T> {
    /// The elements in ascending order along `axis`. Those that tie keep their order and their bits.
    ///
    /// All NaNs tie, and come last. `-0.0` ties with `0.0`. Complex numbers, arrays and structs are ordered by their
    /// first scalar, then by their second, and so on; but complex numbers with a NaN come after all the others.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, [2, 3], &[3, 1, 2, 0, 5, 4])?;
    /// assert_eq!(x.sort(-1).to_vec()?, [1, 2, 3, 0, 4, 5]);
    /// assert_eq!(x.argsort(0).to_vec()?, [1, 0, 0, 0, 1, 1]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn sort(&self, axis: impl Integer) -> Expr<'a, T> {
        ranked::<T>(Edge::sort(self.edge(), axis, Direction::Ascending)).0
    }

    /// The indices along `axis` that the elements of [`sort`](Self::sort) come from.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 4, &[30, 10, 30, 20])?;
    /// assert_eq!(x.argsort(0).to_vec()?, [1, 3, 0, 2]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn argsort(&self, axis: impl Integer) -> Expr<'a, i64> {
        ranked::<T>(Edge::sort(self.edge(), axis, Direction::Ascending)).1
    }

    /// As [`sort`](Self::sort), but greatest first, so that NaNs lead. Ties still keep their order.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 3, &[1.0, f32::NAN, 2.0])?;
    /// let sorted = x.sort_descending(0).to_vec()?;
    /// assert!(sorted[0].is_nan() && sorted[1..] == [2.0, 1.0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn sort_descending(&self, axis: impl Integer) -> Expr<'a, T> {
        ranked::<T>(Edge::sort(self.edge(), axis, Direction::Descending)).0
    }

    /// The indices along `axis` that the elements of [`sort_descending`](Self::sort_descending) come from.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 4, &[30, 10, 30, 20])?;
    /// assert_eq!(x.argsort_descending(0).to_vec()?, [0, 2, 3, 1]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn argsort_descending(&self, axis: impl Integer) -> Expr<'a, i64> {
        ranked::<T>(Edge::sort(self.edge(), axis, Direction::Descending)).1
    }

    /// The elements along `axis`, in the order in which [`sort`](Self::sort) would put their keys.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 4, &[-3, 2, 3, -1])?;
    /// assert_eq!(x.sort_by_key(0, closure!(|v: i32| v.abs())).to_vec()?, [-1, 2, -3, 3]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn sort_by_key<K: Element>(
        &self,
        axis: impl Integer,
        key: Closure<impl Fn(T) -> K + 'a>,
    ) -> Expr<'a, T> {
        self.take_along_axis(self.map(key).argsort(axis), axis)
    }

    /// The first `k` of [`sort_descending`](Self::sort_descending) along `axis`, and their indices.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 5, &[4, 9, 1, 9, 7])?;
    /// let (values, indices) = eval(x.top_k(3, 0))?;
    /// assert_eq!((values.to_vec()?, indices.to_vec()?), (vec![9, 9, 7], vec![1, 3, 4]));
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn top_k(&self, k: usize, axis: impl Integer) -> (Expr<'a, T>, Expr<'a, i64>) {
        ranked::<T>(Edge::top_k(self.edge(), k, axis))
    }
}

/// Elements of `T`, and the indices that they come from.
pub(super) fn ranked<'a, T>(edges: Result<[Edge; 2]>) -> (Expr<'a, T>, Expr<'a, i64>) {
    (Expr::new(edges.clone().map(|[values, _]| values)), Expr::new(edges.map(|[_, indices]| indices)))
}
