//! Methods of the prelude's traits.
//!
//! The impls are as wide as std's, so that rustc finds and infers the same. Only the methods ask for a device
//! version.

#![allow(missing_docs, reason = "each has the twins of the trait that it is named for")]

use std::cmp::Ordering;
use std::ops;

use cuprous_compiler::ir::{Binary, Compare};
use cuprous_compiler::trace::{Datum, Operator, Place, Recipe, Tracer};
use cuprous_macros::foreign;

use super::methods::attempts::Attempt;
pub use super::methods::iterators::IteratorTwins;
use crate::twin::methods::binary;
use crate::twin::standard::converted;
use crate::twin::{DeviceImpl, Iterable, Op, Operand, of, op};

#[foreign]
pub trait CloneTwins: Sized {
    #[intrinsic(|t, args| t.load(&args[0].referent()?))]
    fn clone(&self) -> Self;
}

impl<T: Clone> CloneTwins for T {}

#[foreign]
pub trait DefaultTwins: Sized {
    #[intrinsic(|t, _| t.default_of(&<Self as DeviceImpl<of::Default, Self>>::recipe()))]
    fn default() -> Self
    where
        Self: DeviceImpl<of::Default, Self>;
}

impl<T: Default> DefaultTwins for T {}

/// Declares methods that are the comparison operators.
macro_rules! comparisons {
    ($twins:ident $marker:ident { $($name:ident $kind:ident $op:ident)* } $($others:tt)*) => {
        #[foreign]
        pub trait $twins<B: ?Sized> {
            $(
                #[intrinsic(|t, args| t.relate(&Recipe::Referent(Box::new(<Self::Same>::recipe())), Operator::$kind(Compare::$op), &args[0], &args[1]))]
                fn $name(&self, other: &B) -> bool
                where
                    Self: Operand<Same: DeviceImpl<of::$marker, B::Same>>,
                    B: Operand;
            )*
            $($others)*
        }

        impl<A: $marker<B> + ?Sized, B: ?Sized> $twins<B> for A {}
    };
}

comparisons!(PartialEqTwins PartialEq { eq Compare Eq ne Compare Ne });

comparisons! {
    PartialOrdTwins PartialOrd { lt Compare Lt le Compare Le gt Mirrored Lt ge Mirrored Le }

    #[intrinsic(|t, args| t.partial_order(&<Self::Same>::recipe(), &referents(args)?))]
    fn partial_cmp(&self, other: &B) -> Option<Ordering>
    where
        Self: Operand<Same: DeviceImpl<of::PartialOrd, B::Same>>,
        B: Operand;
}

fn referents(args: &[Datum]) -> Option<[Place; 2]> {
    Some([args[0].referent()?, args[1].referent()?])
}

#[foreign]
pub trait OrdTwins {
    #[intrinsic(|t, args| t.total_order(&Self::recipe(), &referents(args)?))]
    fn cmp(&self, other: &Self) -> Ordering
    where
        Self: DeviceImpl<of::Ord, Self>;
    #[intrinsic(|t, args| extreme(t, &Self::recipe(), args, Binary::Min))]
    fn min(self, other: Self) -> Self
    where
        Self: Sized + DeviceImpl<of::PartialOrd, Self>;
    #[intrinsic(|t, args| extreme(t, &Self::recipe(), args, Binary::Max))]
    fn max(self, other: Self) -> Self
    where
        Self: Sized + DeviceImpl<of::PartialOrd, Self>;

    fn clamp(self, min: Self, max: Self) -> Self
    where
        Self: Sized + Ord,
    {
        assert!(min <= max);
        // The order of operands keeps `self` in a tie.
        min.max(self).min(max)
    }
}

impl<T: Ord + ?Sized> OrdTwins for T {}

/// In a tie the first is the lesser.
fn extreme(t: &mut Tracer, recipe: &Recipe, args: &[Datum], which: Binary) -> Option<Datum> {
    if let Datum::Scalar(_) = args[0] {
        return binary(t, args, which);
    }
    let is_reversed = t.relate(recipe, Operator::Compare(Compare::Lt), &args[1], &args[0])?;
    let (is_reversed, position) = (t.scalar(&is_reversed)?, usize::from(which == Binary::Max));
    let (chosen, settled) = (t.variable(&args[position])?, t.b.begin_block());
    t.continue_if(is_reversed, settled).and_then(|()| t.store(&chosen, &args[1 - position]));
    t.b.end();
    t.load(&chosen)
}

#[foreign]
pub trait FromTwins<T>: Sized {
    #[intrinsic(|t, args| converted(t, &<Self::Same>::recipe(), &args[0]))]
    fn from(value: T) -> Self
    where
        Self: Operand<Same: DeviceImpl<of::From, T::Same>>,
        T: Operand;
}

impl<T, U: From<T>> FromTwins<T> for U {}

#[foreign]
pub trait IntoTwins<U>: Sized {
    #[intrinsic(|t, args| converted(t, &<Self::Same>::recipe(), &args[0]))]
    fn into(self) -> U
    where
        Self: Operand<Same: DeviceImpl<of::Into, U::Same>>,
        U: Operand;
}

impl<T: Into<U>, U> IntoTwins<U> for T {}

#[foreign]
pub trait TryFromTwins<T>: TryFrom<T> {
    #[intrinsic(|t, args| Self::attempt(t, &args[0]))]
    fn try_from(value: T) -> Result<Self, Self::Error>
    where
        Self: Attempt<T>;
}

impl<T, U: TryFrom<T>> TryFromTwins<T> for U {}

#[foreign]
pub trait TryIntoTwins<U>: TryInto<U> {
    #[intrinsic(|t, args| U::attempt(t, &args[0]))]
    fn try_into(self) -> Result<U, Self::Error>
    where
        U: Attempt<Self>;
}

impl<T: TryInto<U>, U> TryIntoTwins<U> for T {}

#[foreign]
pub trait IntoIteratorTwins: IntoIterator + Sized {
    #[intrinsic(|t, args| Self::start()(t, args))]
    fn into_iter(self) -> Self::IntoIter
    where
        Self: Iterable;
}

impl<T: IntoIterator> IntoIteratorTwins for T {}

/// Declares `Add::add` and the like. They take no `self`: a method call could not tell if the trait is in scope.
macro_rules! operators {
    ($($twins:ident $owner:ident $name:ident $op:tt)*) => { $(
        #[foreign]
        pub trait $twins<B>: ops::$owner<B> + Sized {
            fn $name(a: Self, b: B) -> <Self as ops::$owner<B>>::Output
            where
                Self: Operand<Same: Op<op::$owner, B::Same>>,
                B: Operand,
            {
                a $op b
            }
        }

        impl<A: ops::$owner<B>, B> $twins<B> for A {}
    )* };
}

operators!(AddTwins Add add + SubTwins Sub sub - MulTwins Mul mul * DivTwins Div div /);
