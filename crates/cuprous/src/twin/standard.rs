//! The device's versions of the standard traits other than operators.

use std::cmp::Ordering;
use std::num::TryFromIntError;

use cuprous_compiler::trace::{Code, Datum, Recipe, Variant};
use half::{bf16, f16};
use num_complex::Complex;

use super::markers::{Composite, Numeric, Position, Primitive};
use super::op::Operand;
use crate::element::Described;
use crate::{Float, NdMut, NdRef};

/// A marker for each trait.
#[expect(missing_docs, reason = "each has its trait's name")]
pub mod of {
    pub struct Default;
    pub struct From;
    pub struct Index;
    pub struct IndexMut;
    pub struct Into;
    pub struct Ord;
    pub struct PartialEq;
    pub struct PartialOrd;
    pub struct Product;
    pub struct Sum;
}

/// The standard trait `K`, with `B` as its parameter, or `Self` if it has none.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no device version of the trait `{K}`",
    label = "needs it",
    note = "if the impl is yours, put `#[device]` on it; if it is derived, put `#[device]` above the `derive`"
)]
pub trait DeviceImpl<K, B: ?Sized>: Operand<Same = Self> {
    /// How the tracer does it.
    fn recipe() -> Recipe {
        Recipe::Builtin
    }
}

/// The recipe of a hand-written impl.
pub fn methods_recipe(methods: &[(&'static str, Code)]) -> Recipe {
    Recipe::Methods(methods.to_vec())
}

/// The recipe of a derived impl for a struct.
pub fn fields_recipe(fields: &[(&'static str, Recipe)]) -> Recipe {
    Recipe::Fields(fields.to_vec())
}

/// The recipe of a derived impl for an enum, from each variant's name, discriminant and fields.
pub fn variants_recipe<T: Composite>(variants: &[(&'static str, i128, Recipe)]) -> Recipe {
    sorted(T::VARIANTS, variants.to_vec())
}

fn sorted(family: &'static [&'static str], mut variants: Vec<(&'static str, i128, Recipe)>) -> Recipe {
    variants.sort_by_key(|&(_, discriminant, _)| discriminant);
    Recipe::Variants(
        variants.into_iter().map(|(name, _, fields)| (Variant { name, family }, fields)).collect(),
    )
}

/// `From::from(value)`.
pub(super) fn converted(
    t: &mut cuprous_compiler::trace::Tracer,
    recipe: &Recipe,
    value: &Datum,
) -> Option<Datum> {
    match (recipe, value) {
        (Recipe::Methods(_), _) => recipe.method("from")?(t, std::slice::from_ref(value)),
        // It loses nothing, so it agrees with `as`. A complex number gets zero as its second part.
        (Recipe::Number(layout), &Datum::Scalar(value)) => {
            let part = layout.leaves().first()?.ty;
            Datum::from_leaves(layout, &mut [t.b.convert(part, value), t.b.whole(part, 0)].into_iter())
        }
        _ => Some(value.clone()),
    }
}

/// A trait that goes through a type's parts.
pub trait Derivable {}
/// One that also goes through references and slices.
pub trait Comparison: Derivable {}
/// `Index` or `IndexMut`.
pub trait Indexing {}

impl Derivable for of::Default {}
impl<K: Comparison> Derivable for K {}
impl Comparison for of::PartialEq {}
impl Comparison for of::PartialOrd {}
impl Comparison for of::Ord {}
impl Indexing for of::Index {}
impl Indexing for of::IndexMut {}

/// Implements [`DeviceImpl`] for each `[generics] <trait, parameter> type => recipe`.
macro_rules! recipes {
    ($([$($generics:tt)*] <$marker:ty, $right:ty> $ty:ty => $recipe:expr;)*) => { $(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> DeviceImpl<$marker, $right> for $ty {
            fn recipe() -> Recipe {
                $recipe
            }
        }
    )* };
}

macro_rules! numbers {
    ($($t:ty)*) => { recipes!($([K: Derivable] <K, $t> $t => Recipe::Number(<$t>::LAYOUT);)*); };
}

numbers!(bool i8 i16 i32 i64 isize u8 u16 u32 u64 usize f16 bf16 f32 f64);

macro_rules! tuples {
    ($(($($T:ident $n:tt)*))*) => {
        recipes!($([K: Derivable, $($T: DeviceImpl<K, $T>),*] <K, Self> ($($T,)*) => fields_recipe(&[$((stringify!($n), $T::recipe())),*]);)*);
    };
}

tuples!(() (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5));

fn of_part<K, T: DeviceImpl<K, T>>() -> Recipe {
    T::recipe()
}

fn holding(value: Recipe) -> Recipe {
    fields_recipe(&[("0", value)])
}

fn items(item: Recipe, len: Option<usize>) -> Recipe {
    Recipe::Items(Box::new(item), len)
}

const EMPTY: Recipe = Recipe::Fields(Vec::new());

recipes! {
    [K: Derivable, T: Float + DeviceImpl<K, T>] <K, Self> Complex<T> => fields_recipe(&[("re", of_part::<K, T>()), ("im", of_part::<K, T>())]);
    [K: Derivable, T: ?Sized] <K, Self> std::marker::PhantomData<T> => EMPTY;
    [K: Comparison] <K, Self> Ordering => variants_recipe::<Self>(&[("Less", 0, EMPTY), ("Equal", 1, EMPTY), ("Greater", 2, EMPTY)]);
    [T] <of::Default, Self> Option<T> => variants_recipe::<Self>(&[("None", 0, EMPTY)]);
    [K: Comparison, T: DeviceImpl<K, T>] <K, Self> Option<T> =>
        variants_recipe::<Self>(&[("None", 0, EMPTY), ("Some", 1, holding(T::recipe()))]);
    [K: Comparison, T: DeviceImpl<K, T>, E: DeviceImpl<K, E>] <K, Self> Result<T, E> =>
        variants_recipe::<Self>(&[("Ok", 0, holding(T::recipe())), ("Err", 1, holding(E::recipe()))]);

    [K: Derivable, A: DeviceImpl<K, B>, B, const N: usize] <K, [B; N]> [A; N] => items(A::recipe(), Some(N));
    [K: Comparison, A: DeviceImpl<K, B>, B] <K, [B]> [A] => items(A::recipe(), None);
    [K: Comparison, A: DeviceImpl<K, B>, B, const N: usize] <K, [B]> [A; N] => items(A::recipe(), None);
    [K: Comparison, A: DeviceImpl<K, B>, B, const N: usize] <K, [B; N]> [A] => items(A::recipe(), None);
    [K: Comparison, A: DeviceImpl<K, B>, B, const N: usize] <K, &[B]> [A; N] => items(A::recipe(), None);
    [K: Comparison, A: DeviceImpl<K, B>, B, const N: usize] <K, [B; N]> &[A] => items(A::recipe(), None);
    [K: Comparison, A: DeviceImpl<K, B> + ?Sized, B: ?Sized] <K, &B> &A => Recipe::Referent(Box::new(A::recipe()));
    [K: Comparison, A: DeviceImpl<K, B> + ?Sized, B: ?Sized] <K, &mut B> &A => Recipe::Referent(Box::new(A::recipe()));
    [K: Comparison, A: DeviceImpl<K, B> + ?Sized, B: ?Sized] <K, &B> &mut A => Recipe::Referent(Box::new(A::recipe()));
    [K: Comparison, A: DeviceImpl<K, B> + ?Sized, B: ?Sized] <K, &mut B> &mut A => Recipe::Referent(Box::new(A::recipe()));

    [T: Primitive, U: Primitive] <of::From, T> U => Recipe::Number(U::LAYOUT);
    [] <of::From, Self> () => Recipe::Builtin;
    [] <of::From, Self> TryFromIntError => Recipe::Builtin;
    [T: Operand<Same = T>, U: DeviceImpl<of::From, T>] <of::Into, U> T => U::recipe();
    [T: Numeric, U: Primitive] <of::Sum, T> U => Recipe::Number(U::LAYOUT);
    [T: Numeric, U: Primitive] <of::Product, T> U => Recipe::Number(U::LAYOUT);

    [K: Indexing, T, I: Position] <K, I> [T] => Recipe::Builtin;
    [K: Indexing, T, I: Position, const N: usize] <K, I> [T; N] => Recipe::Builtin;
    [K: Indexing, T, const N: usize] <K, [usize; N]> NdRef<'_, T, N> => Recipe::Builtin;
    [K: Indexing, T, const N: usize] <K, [usize; N]> NdMut<'_, T, N> => Recipe::Builtin;
    [T: DeviceImpl<of::Index, I> + ?Sized, I] <of::Index, I> &T => T::recipe();
    [T: DeviceImpl<of::Index, I> + ?Sized, I] <of::Index, I> &mut T => T::recipe();
    [T: DeviceImpl<of::IndexMut, I> + ?Sized, I] <of::IndexMut, I> &T => T::recipe();
    [T: DeviceImpl<of::IndexMut, I> + ?Sized, I] <of::IndexMut, I> &mut T => T::recipe();
}
