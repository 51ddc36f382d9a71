//! The lists of types that the tracer understands. Anything else is a compile error.

use std::iter::{Chain, Cloned, Copied, Enumerate, Filter, Map, Rev, Skip, StepBy, Take, Zip};
use std::ops::{Deref, Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};
use std::{array, slice};

use half::{bf16, f16};
use num_complex::Complex;

use super::op::Operand;
use crate::{Element, NdMut, NdRef, Ordered};

/// Implements a marker for each `[generics] type`.
macro_rules! mark {
    ($marker:ident: $([$($generics:tt)*] $ty:ty),* $(,)?) => { $(impl<$($generics)*> $marker for $ty {})* };
}

/// A type whose operators the tracer implements.
pub trait Primitive: Operand<Same = Self> {}

/// A type whose values `as` converts.
#[diagnostic::on_unimplemented(message = "device code casts only numbers and `bool`, not `{Self}`")]
pub trait Convertible: Element {}

impl<T: Ordered> Convertible for T {}

/// A type that a message can show.
#[diagnostic::on_unimplemented(
    message = "a message in device code shows only numbers and `bool`, not `{Self}`"
)]
pub trait Shown {}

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
    const VARIANTS: &'static [&'static str] = &["None", "Some"];
}

mark!(Composite: [T: Composite + ?Sized] &T, [T: Composite + ?Sized] &mut T, [T] Complex<T>);
mark!(Primitive: [T: Primitive] &T, [T: Primitive] &mut T, [T: Primitive, const N: usize] [T; N]);
mark!(Shown: [T: Shown] &T, [T: Shown] &mut T);

macro_rules! operands {
    ($([$($generics:tt)*] $ty:ty),*) => { $(impl<$($generics)*> Operand for $ty { type Same = Self; })* };
}

operands!([T: ?Sized] &T, [T: ?Sized] &mut T, [T, const N: usize] [T; N], [T] Complex<T>, [T] Option<T>, [] i128, [] u128);

macro_rules! scalars {
    ($($t:ty)*) => {
        operands!($([] $t),*);
        mark!(Primitive: $([] $t),*);
        mark!(Shown: $([] $t),*);
    };
}

scalars!(bool i8 i16 i32 i64 isize u8 u16 u32 u64 usize f16 bf16 f32 f64);
mark!(Primitive: [] Complex<f32>, [] Complex<f64>);

macro_rules! tuples {
    ($(($($T:ident)*))*) => { $(
        operands!([$($T),*] ($($T,)*));
        mark!(Composite: [$($T),*] ($($T,)*));
        mark!(Primitive: [$($T: Primitive),*] ($($T,)*));
    )* };
}

tuples!(() (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) (A B C D E F G) (A B C D E F G H));

/// A type that `*` applies to.
#[diagnostic::on_unimplemented(message = "device code dereferences only references, not `{Self}`")]
pub trait Reference {}

mark!(Reference: [T: ?Sized] &T, [T: ?Sized] &mut T);

/// A type that `[]` applies to.
#[diagnostic::on_unimplemented(
    message = "device code indexes only arrays, slices, `NdRef` and `NdMut`, not `{Self}`"
)]
pub trait Indexable {}

mark!(Indexable: [T: Indexable + ?Sized] &T, [T: Indexable + ?Sized] &mut T, [T] [T], [T, const N: usize] [T; N],
    [T, const N: usize] NdRef<'_, T, N>, [T, const N: usize] NdMut<'_, T, N>);

/// A type that goes inside `[]`.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be an index in device code")]
pub trait Position {}

mark!(Position: [] usize, [const N: usize] [usize; N], [] Range<usize>, [] RangeFrom<usize>, [] RangeTo<usize>,
    [] RangeInclusive<usize>, [] RangeToInclusive<usize>, [] RangeFull);

/// An iterator that the tracer implements.
#[diagnostic::on_unimplemented(message = "device code cannot iterate over `{Self}`")]
pub trait Traced {}

mark!(Traced: [T] Range<T>, [T] RangeFrom<T>, [T] RangeInclusive<T>, [T] slice::Iter<'_, T>, [T] slice::IterMut<'_, T>,
    [T, const N: usize] array::IntoIter<T, N>, [I: Traced] &mut I, [I: Traced] Rev<I>, [I: Traced] Copied<I>,
    [I: Traced] StepBy<I>, [I: Traced] Enumerate<I>, [A: Traced, B: Traced] Zip<A, B>, [A: Traced, B: Traced] Chain<A, B>,
    [I: Traced] Cloned<I>, [I: Traced] Take<I>, [I: Traced] Skip<I>, [I: Traced, F] Map<I, F>, [I: Traced, F] Filter<I, F>);

/// What `for` can go through.
#[diagnostic::on_unimplemented(
    message = "device code cannot iterate over `{Self}`",
    note = "it can go through ranges, arrays and slices"
)]
pub trait Iterable {}

#[diagnostic::do_not_recommend]
impl<I: Traced> Iterable for I {}

mark!(Iterable: [T] &[T], [T] &mut [T], [T, const N: usize] [T; N], [T, const N: usize] &[T; N], [T, const N: usize] &mut [T; N]);

/// Device types implement this, so that a `Deref` on one is an error: the twin would not call it.
pub trait DeviceTypesCannotImplementDeref {}

impl<T: Deref> DeviceTypesCannotImplementDeref for T {}

/// Device types implement this, so that a `Drop` on one is an error: the twin would not call it.
pub trait DeviceTypesCannotImplementDrop {}

#[expect(drop_bounds, reason = "only an explicit `Drop` matters")]
impl<T: Drop> DeviceTypesCannotImplementDrop for T {}
