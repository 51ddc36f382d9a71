//! Running sums, products and the like.

use cuprous_macros::for_arrays;

use crate::graph::{Combiner, Edge, Reducer};
use crate::{Closure, Element, Expr, Integer, Number};

#[for_arrays]
impl<'a, T: Element> Expr<'a, T> {
    /// Each element plus all before it along `axis`. Integers keep their type and wrap. Halves add in `f32`.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, [2, 2], &[1, 2, 3, 4])?;
    /// assert_eq!(x.cumsum(0).to_vec()?, [1, 2, 4, 6]);
    /// assert_eq!(x.reshape(REST).cumsum(0).to_vec()?, [1, 3, 6, 10]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn cumsum(&self, axis: impl Integer) -> Expr<'a, T>
    where
        T: Number,
    {
        Expr::new(Edge::scan(Ok(Reducer::Sum.into()), self.edge(), axis))
    }

    /// Each element times all before it along `axis`. Integers keep their type and wrap.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::<i32>::arange(&Device::auto()?, 1..6)?;
    /// assert_eq!(x.cumprod(0).to_vec()?, [1, 2, 6, 24, 120]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn cumprod(&self, axis: impl Integer) -> Expr<'a, T>
    where
        T: Number,
    {
        Expr::new(Edge::scan(Ok(Reducer::Product.into()), self.edge(), axis))
    }

    /// Each element and all before it along `axis`, combined by `f`, which must be associative.
    ///
    /// `f` gets what two neighbouring stretches combine to, the earlier one first. How they are grouped depends on
    /// the shape and the device, but not on the run.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 5, &[3, 0, 0, 7, 0])?;
    /// let filled = x.scan(0, closure!(|last: i32, next: i32| if next == 0 { last } else { next }));
    /// assert_eq!(filled.to_vec()?, [3, 3, 3, 7, 7]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn scan(&self, axis: impl Integer, f: Closure<impl Fn(T, T) -> T + 'a>) -> Expr<'a, T> {
        Expr::new(Edge::scan(Combiner::of::<T, _>(&f), self.edge(), axis))
    }
}
