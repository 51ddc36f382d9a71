//! Reductions, scans and votes. Warps, blocks and the grid declare theirs through the macros here.

mod reduce;
mod scan;
mod team;

use cuprous_compiler::ir::{Scope, Type};
use cuprous_compiler::trace::{Datum, Tracer};
pub(super) use team::{Combine, Job, run};

/// Declares the reductions and scans of a warp or a block.
macro_rules! collectives {
    ($scope:ident, $group:literal) => {
        collectives! { @each $scope,
            #[doc = concat!("The sum of `value` over the ", $group, ". Integers wrap, and halves are added as `f32`.")]
            sum[T: crate::Number](value: T) = Reduce, Op(Binary::Add);
            #[doc = concat!("The least `value` in the ", $group, ", ignoring NaNs.")]
            min[T: crate::Ordered](value: T) = Reduce, Op(Binary::Min);
            #[doc = concat!("The greatest `value` in the ", $group, ", ignoring NaNs.")]
            max[T: crate::Ordered](value: T) = Reduce, Op(Binary::Max);
            #[doc = concat!("The values of the ", $group, ", combined in the order of its threads.")]
            ///
            /// `combine` must be associative, and need not be commutative.
            reduce[T: Element, F: Fn(T, T) -> T](value: T, combine: F) = Reduce, Closure;
            #[doc = concat!("The sum of `value` over the ", $group, ", up to and including this thread.")]
            inclusive_sum[T: crate::Number](value: T) = Inclusive, Op(Binary::Add);
            #[doc = concat!("The sum of `value` over the ", $group, "'s earlier threads. The first gets zero.")]
            exclusive_sum[T: crate::Number](value: T) = Exclusive, Op(Binary::Add);
            /// As [`reduce()`], but only up to and including this thread.
            inclusive_scan[T: Element, F: Fn(T, T) -> T](value: T, combine: F) = Inclusive, Closure;
            /// As [`reduce()`], of `first` and then the values of the earlier threads.
            exclusive_scan[T: Element, F: Fn(T, T) -> T](value: T, first: T, combine: F) = Exclusive, Closure;
        }
    };
    (@each $scope:ident, $(
        $(#[$doc:meta])* $name:ident[$($generics:tt)*]($($params:tt)*) = $job:ident, $kind:ident $(($op:expr))?;
    )*) => { $(
        $(#[$doc])*
        #[library]
        #[intrinsic(|t, args| {
            use super::collective::{Combine, Job, run};
            run(t, args, T::LAYOUT, Scope::$scope, Job::$job, Combine::$kind $(($op))?)
        })]
        #[expect(unused_variables)]
        pub fn $name<$($generics)*>($($params)*) -> T {
            outside_kernel()
        }
    )* };
}
pub(super) use collectives;

/// Declares the barriers that vote, of a block or the grid.
macro_rules! votes {
    ($scope:ident) => {
        /// As [`sync()`], and gives the number of threads whose `condition` holds.
        #[library]
        #[intrinsic(|t, args| super::collective::count(t, Scope::$scope, &args[0]))]
        #[expect(unused_variables)]
        pub fn sync_count(condition: bool) -> usize {
            outside_kernel()
        }

        /// As [`sync()`], and tells whether `condition` holds in some thread.
        #[library]
        pub fn sync_any(condition: bool) -> bool {
            sync_count(condition) != 0
        }

        /// As [`sync()`], and tells whether `condition` holds in every thread.
        #[library]
        pub fn sync_all(condition: bool) -> bool {
            sync_count(!condition) == 0
        }
    };
}
pub(super) use votes;

/// Declares a scope's way round the proof of uniformity.
macro_rules! assume_converged {
    ($scope:ident, $group:literal) => {
        #[doc = concat!("Tells the compiler that the whole ", $group, " gets here together, where it cannot prove that.")]
        ///
        /// Barriers and warp operations may then follow, up to the next branch that could part the threads.
        ///
        /// ```
        /// use cuprous::prelude::*;
        ///
        /// #[kernel]
        /// fn reverse_if(is_wanted: &[Atomic<bool>], x: &mut [u32]) {
        ///     let i = thread::global_x();
        ///     if is_wanted[0].load() {
        ///         let opposite = x[3 - i];
        ///         // SAFETY: no thread changes the flag, so all of them take the branch or none.
        #[doc = concat!("         unsafe { ", $group, "::assume_converged() };")]
        #[doc = concat!("         ", $group, "::sync();")]
        ///         x[i] = opposite;
        ///     }
        /// }
        ///
        /// let dev = Device::auto()?;
        /// let mut x = Array::arange(&dev, 0..4)?;
        /// reverse_if(Grid::new(1, 4), &mut Array::full(&dev, 1, true)?, &mut x)?;
        /// assert_eq!(x.to_vec()?, [3, 2, 1, 0]);
        /// # Ok::<(), cuprous::Error>(())
        /// ```
        ///
        /// # Safety
        #[doc = concat!("Every thread of the ", $group, " must get here, in the same turn of each loop, or else none.")]
        /// Otherwise a GPU may hang. [`Device::checked`](crate::Device::checked) tests it.
        #[library]
        #[intrinsic(|t, _| super::effect(t, |b| b.converged(Scope::$scope)))]
        pub unsafe fn assume_converged() {
            outside_kernel()
        }
    };
}
pub(super) use assume_converged;

pub(super) fn count(t: &mut Tracer, scope: Scope, condition: &Datum) -> Option<Datum> {
    let condition = t.scalar(condition)?;
    let count = t.b.count_at_barrier(scope, condition);
    Some(t.b.convert(Type::U64, count).into())
}
