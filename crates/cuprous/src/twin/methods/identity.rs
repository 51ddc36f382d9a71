//! Lets the methods of a trait of twins see which type `Self` is.

use cuprous_macros::foreign;

/// Only `T` implements it. It is not exported, so its methods cannot clash with a user's.
#[foreign]
pub trait Is<T: ?Sized> {
    #[intrinsic(|_, args| args.first().cloned())]
    fn itself(self) -> T
    where
        Self: Sized,
        T: Sized;
    #[intrinsic(|_, args| args.first().cloned())]
    fn exactly(&self) -> &T;
    #[intrinsic(|_, args| args.first().cloned())]
    fn exactly_mut(&mut self) -> &mut T;
}
