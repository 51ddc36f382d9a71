//! `From` and `Into` between numbers. They lose nothing, so they agree with `as`.
//!
//! The impls are as wide as std's, so that rustc finds and infers the same. Only the methods ask for numbers.

use cuprous_macros::foreign;

use crate::twin::markers::Convertible;
use crate::twin::methods::convert;

#[foreign]
pub trait FromTwins<T>: Sized {
    #[intrinsic(|t, args| convert(t, args, Self::LAYOUT.scalar()))]
    fn from(value: T) -> Self
    where
        Self: Convertible,
        T: Convertible;
}

impl<T, U: From<T>> FromTwins<T> for U {}

#[foreign]
pub trait IntoTwins<U>: Sized {
    #[intrinsic(|t, args| convert(t, args, U::LAYOUT.scalar()))]
    fn into(self) -> U
    where
        Self: Convertible,
        U: Convertible;
}

impl<T: Into<U>, U> IntoTwins<U> for T {}
