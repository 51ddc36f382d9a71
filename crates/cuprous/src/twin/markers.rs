//! The lists of types that the tracer understands. Anything else is a compile error.

use std::cmp::Ordering;
use std::marker::PhantomData;
use std::num::TryFromIntError;
use std::ops::{Deref, Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use cuprous_compiler::trace::{OPTION, ORDERING};
use half::{bf16, f16};
use num_complex::Complex;

use super::op::Operand;
use super::standard::{DeviceImpl, of};
use crate::{Element, Float, NdMut, NdRef, Ordered};

/// Implements a marker for each `[generics] type`.
macro_rules! mark {
    ($marker:ident: $([$($generics:tt)*] $ty:ty),* $(,)?) => { $(impl<$($generics)*> $marker for $ty {})* };
}

pub(super) use mark;

/// A type whose operators the tracer implements.
pub trait Numeric: Operand<Same = Self> {}

/// All that the tracer does for a scalar, so that generic code can rely on it.
pub trait Primitive:
    Element
    + Numeric
    + DeviceImpl<of::PartialEq, Self>
    + DeviceImpl<of::PartialOrd, Self>
    + DeviceImpl<of::Ord, Self>
    + DeviceImpl<of::Default, Self>
{
}

/// A type that `as` converts to.
#[diagnostic::on_unimplemented(message = "device code casts only to numbers, not to `{Self}`")]
pub trait Convertible: Element {}

#[diagnostic::do_not_recommend]
impl<T: Ordered> Convertible for T {}

/// A type whose values `as` converts.
#[diagnostic::on_unimplemented(
    message = "device code cannot cast `{Self}`",
    note = "it casts numbers, `bool`, and `#[device]` enums without fields"
)]
pub trait Castable {
    /// The value of each variant of an enum.
    const DISCRIMINANTS: &'static [(&'static str, i128)] = &[];
}

#[diagnostic::do_not_recommend]
impl<T: Ordered> Castable for T {}

impl Castable for Ordering {
    const DISCRIMINANTS: &'static [(&'static str, i128)] = &[("Less", -1), ("Equal", 0), ("Greater", 1)];
}

/// A struct, tuple or enum.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be built or taken apart in device code",
    note = "if the type is yours, put `#[device]` or `#[derive(Element)]` on it"
)]
pub trait Composite {
    /// The names of an enum's variants.
    const VARIANTS: &'static [&'static str] = &[];
}

impl<T> Composite for Option<T> {
    const VARIANTS: &'static [&'static str] = OPTION;
}

/// The variants of `Result`.
pub(super) const RESULT: &[&str] = &["Ok", "Err"];

impl<T, E> Composite for Result<T, E> {
    const VARIANTS: &'static [&'static str] = RESULT;
}

impl Composite for Ordering {
    const VARIANTS: &'static [&'static str] = ORDERING;
}

mark!(Composite: [T: Composite + ?Sized] &T, [T: Composite + ?Sized] &mut T, [T] Complex<T>, [T] Range<T>, [T: ?Sized] PhantomData<T>);
mark!(Numeric: [T: Numeric] &T, [T: Numeric] &mut T, [T: Float] Complex<T>);

macro_rules! operands {
    ($([$($generics:tt)*] $ty:ty),*) => { $(impl<$($generics)*> Operand for $ty { type Same = Self; })* };
}

operands!([T: ?Sized] &T, [T: ?Sized] &mut T, [T, const N: usize] [T; N], [T] Complex<T>, [T] Option<T>, [] i128, [] u128,
    [T] [T], [T, E] Result<T, E>, [] Ordering, [] TryFromIntError, [T: ?Sized] PhantomData<T>, [T] Range<T>, [T] RangeFrom<T>,
    [T] RangeTo<T>, [T] RangeInclusive<T>, [T] RangeToInclusive<T>, [] RangeFull,
    [T, const N: usize] NdRef<'_, T, N>, [T, const N: usize] NdMut<'_, T, N>);

macro_rules! scalars {
    ($($t:ty)*) => {
        operands!($([] $t),*);
        mark!(Numeric: $([] $t),*);
        mark!(Primitive: $([] $t),*);
    };
}

scalars!(bool i8 i16 i32 i64 isize u8 u16 u32 u64 usize f16 bf16 f32 f64);
mark!(Primitive: [] Complex<f32>, [] Complex<f64>);

macro_rules! tuples {
    ($(($($T:ident)*))*) => { $(
        operands!([$($T),*] ($($T,)*));
        mark!(Composite: [$($T),*] ($($T,)*));
    )* };
}

tuples!(() (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) (A B C D E F G) (A B C D E F G H));

/// A type that `*` applies to.
#[diagnostic::on_unimplemented(message = "device code dereferences only references, not `{Self}`")]
pub trait Reference {}

mark!(Reference: [T: ?Sized] &T, [T: ?Sized] &mut T);

/// A type that indexes a slice.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be an index in device code")]
pub trait Position {}

mark!(Position: [] usize, [] Range<usize>, [] RangeFrom<usize>, [] RangeTo<usize>,
    [] RangeInclusive<usize>, [] RangeToInclusive<usize>, [] RangeFull);

/// Device types implement this, so that a `Deref` on one is an error: the twin would not call it.
pub trait DeviceTypesCannotImplementDeref {}

impl<T: Deref> DeviceTypesCannotImplementDeref for T {}

/// Device types implement this, so that a `Drop` on one is an error: the twin would not call it.
pub trait DeviceTypesCannotImplementDrop {}

#[expect(drop_bounds, reason = "only an explicit `Drop` matters")]
impl<T: Drop> DeviceTypesCannotImplementDrop for T {}
