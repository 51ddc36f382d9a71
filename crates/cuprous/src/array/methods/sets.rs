//! Arrays as sets, whatever their shape.

use cuprous_compiler::ir::Compare;
use cuprous_macros::for_arrays;

use super::sorting::ranked;
use crate::array::expr::exact;
use crate::graph::{Direction, Edge, Elementwise};
use crate::{Array, Element, Expr, IntoExpr, Operand, Pad, REST, Result, Side, concat, eval, s};

/// What [`unique_all`](Expr::unique_all) finds.
///
/// ```
/// use cuprous::{Unique, prelude::*};
///
/// let x = Array::from_slice(&Device::auto()?, 4, &[7, 3, 7, 5])?;
/// let Unique { values, inverse, .. } = x.unique_all()?;
/// assert_eq!(inverse.to_vec()?, [2, 0, 2, 1]);
/// assert_eq!(values.take(&inverse, 0).to_vec()?, [7, 3, 7, 5]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Unique<T: Element> {
    /// The distinct elements, in ascending order.
    pub values: Array<T>,
    /// The row-major position where each first occurs.
    pub indices: Array<i64>,
    /// In the input's shape, which of the values each element equals.
    pub inverse: Array<i64>,
    /// How often each value occurs.
    pub counts: Array<i64>,
}

#[for_arrays]
impl<'a, T: Element> Expr<'a, T> {
    /// The distinct elements, in the order of [`sort`](Self::sort), along one axis. It waits.
    ///
    /// Elements are the same if all their scalars are `==`. So every NaN is distinct, and of `0.0` and `-0.0`, the
    /// first stands for both.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, [2, 2], &[7, 3, 7, 5])?;
    /// assert_eq!(x.unique_values()?.to_vec()?, [3, 5, 7]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn unique_values(&self) -> Result<Array<T>> {
        let sorted = self.reshape(REST).sort(0).eval()?;
        sorted.compress(is_bound(&sorted).slice(s![..-1]))
    }

    /// The [`unique_values`](Self::unique_values), and how often each occurs. It waits.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 4, &[7, 3, 7, 7])?;
    /// let (values, counts) = x.unique_counts()?;
    /// assert_eq!((values.to_vec()?, counts.to_vec()?), (vec![3, 7], vec![1, 3]));
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn unique_counts(&self) -> Result<(Array<T>, Array<i64>)> {
        let sorted = self.reshape(REST).sort(0).eval()?;
        let bounds = is_bound(&sorted).flatnonzero()?;
        eval((sorted.take(bounds.slice(s![..-1])?, 0), bounds.diff(0)))
    }

    /// The [`unique_counts`](Self::unique_counts), with the indices that lead from the elements to them and back.
    /// It waits.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let all = Array::from_slice(&Device::auto()?, [2, 2], &[7, 3, 7, 5])?.unique_all()?;
    /// assert_eq!(all.values.to_vec()?, [3, 5, 7]);
    /// assert_eq!(all.indices.to_vec()?, [1, 3, 0]);
    /// assert_eq!(all.counts.to_vec()?, [1, 1, 2]);
    /// assert_eq!(all.inverse.shape(), [2, 2]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn unique_all(&self) -> Result<Unique<T>> {
        let (sorted, order) =
            eval(ranked::<T>(Edge::sort(self.reshape(REST).edge, 0, Direction::Ascending)))?;
        let is_bound = is_bound(&sorted).eval()?;
        let bounds = is_bound.flatnonzero()?;
        let (starts, runs) = (bounds.slice(s![..-1])?, is_bound.slice(s![..-1])?.cast::<i64>().cumsum(0) - 1);
        // No index repeats, and adding to zeros spares `scatter`'s search for the last of those that do.
        let inverse = 0i64.into_expr().broadcast_to(order.len()).scatter_add(&order, 0, runs);
        let (values, indices, inverse, counts) = eval((
            sorted.take(&starts, 0),
            order.take(&starts, 0),
            inverse.reshape(self.shape()?),
            bounds.diff(0),
        ))?;
        Ok(Unique { values, indices, inverse, counts })
    }

    /// Whether each element is the same as any of `members`, which have any shape: all its scalars are `==`.
    /// A NaN never is.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// let (x, members) = (Array::from_slice(&dev, 3, &[4, 5, 6])?, Array::from_slice(&dev, 2, &[6, 4])?);
    /// assert_eq!(x.isin(&members).to_vec()?, [true, false, true]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn isin(&self, members: impl Operand<'a, T>) -> Expr<'a, bool> {
        let members = Expr::<T>::new(exact(members)).reshape(REST);
        Expr::new(if T::LAYOUT.scalar().is_some() {
            searched(self, &members)
        } else {
            sorted_together(self, &members)
        })
    }
}

/// `isin` for real numbers and `bool`.
#[track_caller]
fn searched<T: Element>(x: &Expr<T>, members: &Expr<T>) -> Result<Edge> {
    let nearest = match members.shape()? {
        [0] => x.clone(),
        [1] => members.slice(s![0]),
        _ => {
            let sorted = members.sort(0);
            // Leaving out the last member keeps every place inside.
            let places = Edge::search(sorted.slice(s![..-1]).edge, x.edge(), Side::Left);
            sorted.take(Expr::<i64>::new(places), 0)
        }
    };
    let is_equal = Edge::compare(Elementwise::Compare(Compare::Eq), x.edge(), nearest.edge);
    (Expr::<bool>::new(is_equal) & (members.shape()? != [0])).edge
}

/// `isin` for elements that cannot be searched: each run of equal ones has a member in it, or none.
#[track_caller]
fn sorted_together<T: Element>(x: &Expr<T>, members: &Expr<T>) -> Result<Edge> {
    let (count, all) = (members.shape()?[0], concat([members, &x.reshape(REST)], 0));
    let len = all.shape()?[0];
    let (sorted, order) = ranked::<T>(Edge::sort(all.edge, 0, Direction::Ascending));
    let changes = Expr::<bool>::new(sorted.edge?.changes()).pad(&[(len.min(1), 0)], Pad::Constant(false));
    let runs = changes.cast::<i64>().cumsum(0);
    let members_in_run = runs.bincount_weighted(len, order.lt(count as i64).cast::<i64>());
    let unsorted = order.bincount_weighted(len, members_in_run.take(&runs, 0));
    unsorted.slice(s![count..]).gt(0).reshape(x.shape()?).edge
}

/// For each position of `sorted`, whether a run of equal elements starts there; and then `true`, for the end.
#[track_caller]
fn is_bound<T: Element>(sorted: &Array<T>) -> Expr<'_, bool> {
    let changes = Expr::new(sorted.edge().and_then(Edge::changes));
    changes.pad(&[(sorted.len().min(1), 1)], Pad::Constant(true))
}
