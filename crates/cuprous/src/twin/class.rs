//! The wrapper on which the twins of numbers' methods are inherent, and so win over a user's trait.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use half::{bf16, f16};
use num_complex::Complex;

use super::handle::never;
use crate::{NdMut, NdRef};

/// `f32` and `f64`.
pub struct Floats;
/// The integers.
pub struct Integers;
/// `Complex`.
pub struct Complexes;

/// A receiver of type `R`. It dereferences through each class, and then to `R`.
pub struct Inherent<R: ?Sized, Class>(PhantomData<(*const R, Class)>);

macro_rules! steps {
    ($($class:ident => $next:ty),*) => { $(
        impl<R: ?Sized> Deref for Inherent<R, $class> {
            type Target = $next;
            fn deref(&self) -> &$next {
                never()
            }
        }

        impl<R: ?Sized> DerefMut for Inherent<R, $class> {
            fn deref_mut(&mut self) -> &mut $next {
                never()
            }
        }
    )* };
}

steps!(Floats => Inherent<R, Integers>, Integers => Inherent<R, Complexes>, Complexes => R);

/// A number of the class, or a reference to one.
pub trait Member<Class> {
    /// The number.
    type Number;
    /// The type of a complex number's parts.
    type Part;
}

/// A type that is not of the class.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot have this trait in device code",
    note = "one of the trait's methods takes `&self`, and a number has a method of that name: take `self`, or rename it"
)]
pub trait Outside<Class> {}

macro_rules! members {
    ($class:ident, not $other:ident $third:ident: $($t:ty)*) => { $(
        impl Member<$class> for $t {
            type Number = Self;
            type Part = Self;
        }
        impl Outside<$other> for $t {}
        impl Outside<$third> for $t {}
    )* };
}

members!(Floats, not Integers Complexes: f32 f64);
members!(Integers, not Floats Complexes: i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

impl<T> Member<Complexes> for Complex<T> {
    type Number = Self;
    type Part = T;
}

impl<Class, R: Member<Class>> Member<Class> for &R {
    type Number = R::Number;
    type Part = R::Part;
}

impl<Class, R: Member<Class>> Member<Class> for &mut R {
    type Number = R::Number;
    type Part = R::Part;
}

macro_rules! outsiders {
    ($([$($generics:tt)*] $ty:ty),*) => { $(impl<Class, $($generics)*> Outside<Class> for $ty {})* };
}

outsiders!([] bool, [] f16, [] bf16, [T] [T], [T, const N: usize] [T; N], [T] Option<T>, [A, B] (A, B), [A, B, C] (A, B, C),
    [T: Outside<Class> + ?Sized] &T, [T: Outside<Class> + ?Sized] &mut T,
    [T, const N: usize] NdRef<'_, T, N>, [T, const N: usize] NdMut<'_, T, N>);

impl<T> Outside<Floats> for Complex<T> {}
impl<T> Outside<Integers> for Complex<T> {}
