//! Methods of `Ord`.

use cuprous_compiler::ir::Binary;
use cuprous_macros::foreign;

use crate::Bitwise;
use crate::twin::methods::binary;

/// Every `Ord` type has these siblings, so that they win over a `&self` method just where `Ord`'s do.
#[foreign]
pub trait OrdTwins: Ord + Sized {
    #[intrinsic(|t, args| binary(t, args, Binary::Min))]
    fn min(self, other: Self) -> Self
    where
        Self: Bitwise;
    #[intrinsic(|t, args| binary(t, args, Binary::Max))]
    fn max(self, other: Self) -> Self
    where
        Self: Bitwise;

    fn clamp(self, min: Self, max: Self) -> Self
    where
        Self: Bitwise,
    {
        assert!(min <= max);
        self.max(min).min(max)
    }
}

impl<T: Ord> OrdTwins for T {}
