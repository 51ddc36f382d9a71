//! Twins that exist only to say why they cannot be called.

use cuprous_macros::foreign;

use crate::twin::Traced;

/// Nothing implements this.
#[diagnostic::on_unimplemented(
    message = "device code cannot allocate memory",
    label = "needs a heap",
    note = "use an array of fixed length, such as `std::array::from_fn` makes, or pass the kernel a slice"
)]
pub trait HasHeap {}

#[foreign]
pub trait GrowableTwins: Sized {
    #[intrinsic(|_, _| None)]
    fn new() -> Self
    where
        Self: HasHeap;
    #[intrinsic(|_, _| None)]
    fn with_capacity(capacity: usize) -> Self
    where
        Self: HasHeap;
}

impl<T> GrowableTwins for Vec<T> {}
impl GrowableTwins for String {}

#[foreign]
pub trait BoxTwins<T>: Sized {
    #[intrinsic(|_, _| None)]
    fn new(value: T) -> Self
    where
        Self: HasHeap;
}

impl<T> BoxTwins<T> for Box<T> {}

#[foreign]
pub trait ToVecTwins<T> {
    #[intrinsic(|_, _| None)]
    fn to_vec(&self) -> Vec<T>
    where
        Self: HasHeap;
}

impl<T> ToVecTwins<T> for [T] {}

#[foreign]
pub trait CollectTwins: Iterator + Sized {
    #[intrinsic(|_, _| None)]
    fn collect<C: FromIterator<Self::Item>>(self) -> C
    where
        Self: HasHeap;
}

impl<I: Iterator + Traced> CollectTwins for I {}
