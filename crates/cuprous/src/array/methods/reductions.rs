//! Reductions of everything, and along some axes.

use cuprous_macros::for_arrays;

use crate::graph::{Edge, Reducer};
use crate::{Axes, Expr, Inexact, Number, Ordered};

macro_rules! reductions {
    (
        $(#[$about:meta])* [$($generics:tt)*] $t:ty;
        $($doc:literal $all:ident $along:ident -> $out:ty, $reducer:ident;)*
    ) => {
        $(#[$about])*
        #[for_arrays]
        impl<'a, $($generics)*> Expr<'a, $t> { $(
            #[doc = $doc]
            #[track_caller]
            pub fn $all(&self) -> Expr<'a, $out> {
                Expr::new(Edge::reduce(Reducer::$reducer.into(), self.edge(), None))
            }

            #[doc = concat!("As [`", stringify!($all), "`](Self::", stringify!($all), "), along `axes` only.")]
            #[track_caller]
            pub fn $along(&self, axes: impl Axes) -> Expr<'a, $out> {
                Expr::new(Edge::reduce(Reducer::$reducer.into(), self.edge(), Some(&axes)))
            }
        )* }
    };
}

reductions! {
    /// Sums and products.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, [2, 2], &[1u8, 2, 100, 200])?;
    /// assert_eq!(x.sum_axis(0).to_vec()?, [101, 202]);
    /// assert_eq!(x.sum().item()?, 47); // 303 wraps
    /// let wide = x.cast::<u32>();
    /// assert_eq!(wide.product_axis(1).to_vec()?, [2, 20_000]);
    /// assert_eq!(wide.product().item()?, 40_000);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    [T: Number] T;
    "The sum. Integers keep their type and wrap, so cast first if need be. Halves add in `f32`."
    sum sum_axis -> T, Sum;
    "The product. Integers keep their type and wrap."
    product product_axis -> T, Product;
}

reductions! {
    /// Means. Cast integers first.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, [2, 2], &[1.0f32, 2.0, 3.0, 8.0])?;
    /// assert_eq!(x.mean().item()?, 3.5);
    /// assert_eq!(x.mean_axis(0).to_vec()?, [2.0, 5.0]);
    /// assert!(x.slice(s![..0])?.mean().item()?.is_nan());
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    [T: Inexact] T;
    "The mean. That of no elements is NaN."
    mean mean_axis -> T, Mean;
}

reductions! {
    /// Extremes, and where they are.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, [2, 3], &[4, 9, 9, 7, 1, 3])?;
    /// assert_eq!((x.min().item()?, x.argmin().item()?), (1, 4));
    /// assert_eq!((x.max().item()?, x.argmax().item()?), (9, 1));
    /// assert_eq!((x.min_axis(0).to_vec()?, x.argmin_axis(0).to_vec()?), (vec![4, 1, 3], vec![0, 1, 1]));
    /// assert_eq!((x.max_axis(1).to_vec()?, x.argmax_axis(1).to_vec()?), (vec![9, 7], vec![1, 0]));
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    [T: Ordered] T;
    "The least element, or NaN if there is one. With no elements it is an error."
    min min_axis -> T, Min;
    "The greatest element, or NaN if there is one. With no elements it is an error."
    max max_axis -> T, Max;
    "The row-major position of the first NaN, or else of the first least element."
    argmin argmin_axis -> i64, ArgMin;
    "The row-major position of the first NaN, or else of the first greatest element."
    argmax argmax_axis -> i64, ArgMax;
}

reductions! {
    /// Tests of a whole mask, or along some of its axes.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let mask = Array::from_slice(&Device::auto()?, [2, 2], &[true, false, true, false])?;
    /// assert_eq!((mask.all().item()?, mask.any().item()?), (false, true));
    /// assert_eq!(mask.all_axis(0).to_vec()?, [true, false]);
    /// assert_eq!(mask.any_axis(1).to_vec()?, [true, true]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    [] bool;
    "Whether every element is true." all all_axis -> bool, All;
    "Whether some element is true." any any_axis -> bool, Any;
}
