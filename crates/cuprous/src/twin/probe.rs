//! Questions about types, for the macros' checks. An inherent function answers if its bounds hold, and
//! [`Otherwise`] if they do not.

#![expect(missing_docs, reason = "the functions are the questions")]

use std::marker::PhantomData;

use cuprous_compiler::trace::Recipe;
use num_complex::Complex;

use super::standard::{DeviceImpl, of};

pub struct Yes;
pub struct No;

pub struct Probe<T: ?Sized, I>(PhantomData<(*const T, I)>);
pub struct Pair<A, B>(pub A, pub B);

impl<T: Clone> Probe<T, ()> {
    pub fn is_clone() -> Yes {
        Yes
    }
}

impl<T: Copy> Probe<T, ()> {
    pub fn is_copy() -> Yes {
        Yes
    }
}

impl<T> Probe<Complex<T>, ()> {
    pub fn is_complex() -> Yes {
        Yes
    }
}

impl<T: DeviceImpl<of::IndexMut, I> + ?Sized, I> Probe<T, I> {
    pub fn with_index_mut(index: Recipe) -> Recipe {
        match (index, T::recipe()) {
            (Recipe::Methods(shared), Recipe::Methods(mutable)) => {
                Recipe::Methods([shared, mutable].concat())
            }
            (index, _) => index,
        }
    }
}

impl<F> Pair<F, F> {
    pub fn are_same(self) -> Yes {
        Yes
    }
}

pub trait Otherwise: Sized {
    fn is_clone() -> No {
        No
    }
    fn is_copy() -> No {
        No
    }
    fn is_complex() -> No {
        No
    }
    fn with_index_mut(index: Recipe) -> Recipe {
        index
    }
    fn are_same(self) -> No {
        No
    }
}

impl<T: ?Sized, I> Otherwise for Probe<T, I> {}
impl<A, B> Otherwise for Pair<A, B> {}

/// Whether a method's name finds the trait's, whether its sibling's does, and whether `Self` is `Complex`.
#[diagnostic::on_unimplemented(
    message = "an inherent method of this name hides this one, but has no device version",
    label = "device code would call this one instead",
    note = "put `#[device]` on the `impl` that has the inherent method"
)]
pub trait LookupsAgree {}

#[diagnostic::do_not_recommend]
impl<Host, Twin> LookupsAgree for (Host, Twin, Yes) {}
#[diagnostic::do_not_recommend]
impl<Both> LookupsAgree for (Both, Both, No) {}

pub fn lookups_agree(_: impl LookupsAgree) {}

/// Whether a type is `Clone`, and whether it is `Copy`.
#[diagnostic::on_unimplemented(
    message = "device code clones by copying, but this type's `Clone` might do something else",
    label = "is `Clone` but not `Copy`",
    note = "derive `Clone` below `#[device]`, or make the type `Copy`"
)]
pub trait ClonesByCopying {}

#[diagnostic::do_not_recommend]
impl<Both> ClonesByCopying for (Both, Both) {}

pub fn clones_by_copying(_: impl ClonesByCopying) {}
