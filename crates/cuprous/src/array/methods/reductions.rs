//! Reductions of everything, and along some axes.

use cuprous_macros::for_arrays;

use crate::graph::{Edge, Reducer};
use crate::{Axes, Expr, Inexact, Number, Ordered};

macro_rules! reductions {
    ([$($generics:tt)*] $t:ty; $($doc:literal $all:ident $along:ident -> $out:ty, $reducer:ident;)*) => {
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

reductions! { [T: Number] T;
    "The sum. Integers keep their type and wrap, so cast first if need be. Halves add in `f32`."
    sum sum_axis -> T, Sum;
    "The product. Integers keep their type and wrap."
    product product_axis -> T, Product;
}

reductions! { [T: Inexact] T;
    "The mean. That of no elements is NaN."
    mean mean_axis -> T, Mean;
}

reductions! { [T: Ordered] T;
    "The least element, or NaN if there is one. With no elements it is an error."
    min min_axis -> T, Min;
    "The greatest element, or NaN if there is one. With no elements it is an error."
    max max_axis -> T, Max;
    "The row-major position of the first NaN, or else of the first least element."
    argmin argmin_axis -> i64, ArgMin;
    "The row-major position of the first NaN, or else of the first greatest element."
    argmax argmax_axis -> i64, ArgMax;
}

reductions! { [] bool;
    "Whether every element is true." all all_axis -> bool, All;
    "Whether some element is true." any any_axis -> bool, Any;
}
