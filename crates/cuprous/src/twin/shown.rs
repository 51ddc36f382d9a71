//! The types that a message can show: how each becomes scalars on the device, and a value again on the host.

use std::cmp::Ordering;
use std::mem::MaybeUninit;

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::{Constant, Value};
use cuprous_compiler::trace::{Datum, Tracer};

use super::handle::never;
use crate::Element;

/// Which scalars stand for a type, and in what order.
pub enum Form {
    /// Its leaves.
    Element(&'static Layout),
    /// Its fields.
    Record(&'static [(&'static str, Form)]),
    /// For each variant, whether it is that one, and then that one's record.
    Enum(&'static [(&'static str, Form)]),
}

/// The bits of each scalar.
pub type Words<'a> = std::slice::Iter<'a, u64>;

/// A type that a message can show.
#[diagnostic::on_unimplemented(
    message = "a message in device code cannot show `{Self}`",
    note = "it can show elements, and tuples, `Option`s, `Result`s and `#[device]` types made of them"
)]
pub trait Shown: Sized {
    /// Its scalars.
    const FORM: Form;

    /// The value that the next words stand for.
    fn revive(words: &mut Words) -> Self;

    /// For witnesses: a method call finds the type behind any references.
    fn shown_in_device_code(&self) -> Self {
        never()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Element> Shown for T {
    const FORM: Form = Form::Element(T::LAYOUT);

    fn revive(words: &mut Words) -> Self {
        let mut element = MaybeUninit::<T>::zeroed();
        // SAFETY: `LAYOUT` describes `T`, which accepts any bits but in a `bool`.
        unsafe {
            fill(element.as_mut_ptr().cast(), T::LAYOUT, words);
            element.assume_init()
        }
    }
}

/// Writes each leaf, and a `bool` as 0 or 1.
///
/// # Safety
/// `element` has room for `layout`.
unsafe fn fill(element: *mut u8, layout: &Layout, words: &mut Words) {
    layout.for_each_leaf(&mut |leaf| {
        let bytes = Constant::from_bits(leaf.ty, words.next().copied().unwrap_or(0)).bits().to_le_bytes();
        // SAFETY: the leaf is inside the element.
        unsafe { element.add(leaf.offset).copy_from(bytes.as_ptr(), leaf.ty.bytes() as usize) };
    });
}

/// The variant whose flag is set. The others were made of whatever their scalars held.
pub fn chosen<T, const N: usize>(variants: [(bool, T); N]) -> T {
    let flagged = variants.into_iter().max_by_key(|&(is_chosen, _)| is_chosen);
    flagged.expect("an enum with a value has a variant").1
}

macro_rules! enums {
    ($([$($T:ident),*] $ty:ty = $($name:ident $(($field:ident))?)|*;)*) => { $(
        impl<$($T: Shown),*> Shown for $ty {
            const FORM: Form = Form::Enum(&[$((stringify!($name), Form::Record(&[$(("0", $field::FORM))?]))),*]);

            fn revive(words: &mut Words) -> Self {
                chosen([$((bool::revive(words), Self::$name $(($field::revive(words)))?)),*])
            }
        }
    )* };
}

enums! {
    [T] Option<T> = None | Some(T);
    [T, E] Result<T, E> = Ok(T) | Err(E);
    [] Ordering = Less | Equal | Greater;
}

macro_rules! tuples {
    ($(($($T:ident $n:literal)*))*) => { $(
        impl<$($T: Shown),*> Shown for ($($T,)*) {
            const FORM: Form = Form::Record(&[$((stringify!($n), $T::FORM)),*]);

            #[allow(unused_variables, clippy::unused_unit, reason = "for `()`")]
            fn revive(words: &mut Words) -> Self {
                ($($T::revive(words),)*)
            }
        }
    )* };
}

tuples!(() (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5));
tuples!((A 0 B 1 C 2 D 3 E 4 F 5 G 6) (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7));

impl Form {
    /// Appends the scalars of `datum`, or zeros in their place if there is none.
    pub(super) fn flatten(
        &self,
        t: &mut Tracer,
        datum: Option<&Datum>,
        values: &mut Vec<Value>,
    ) -> Option<()> {
        match (self, datum) {
            (Self::Element(layout), Some(datum)) => datum.push_leaves(layout, values),
            (Self::Element(layout), None) => {
                layout.for_each_leaf(&mut |_| values.push(t.b.constant(false)));
                Some(())
            }
            (Self::Record(fields), Some(Datum::Record(record))) => {
                fields.iter().try_for_each(|(name, form)| form.flatten(t, Some(record.field(name)?), values))
            }
            (Self::Record(fields), _) => {
                fields.iter().try_for_each(|(_, form)| form.flatten(t, None, values))
            }
            (Self::Enum(variants), _) => variants.iter().try_for_each(|(name, form)| {
                let (is_chosen, fields) = datum.and_then(|datum| t.variant_parts(datum, name)).unzip();
                values.push(is_chosen.unwrap_or_else(|| t.b.constant(false)));
                form.flatten(t, fields.as_ref(), values)
            }),
        }
    }
}
