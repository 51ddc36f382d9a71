//! Formatted text. A kernel reports the bits of the values, and the host gives them to Rust's own `format!`.

use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::{Constant, Formatter, MAX_FAILURE_VALUES, Value};
use cuprous_compiler::trace::{Datum, Tracer};

use super::handle::{Val, hole, never};
use super::session::{Id, effect};
use crate::Element;
use crate::device::log::MAX_VALUES;
pub use crate::device::log::Output;
use crate::kernel::print::print;

/// Which scalars stand for a type, and in what order.
pub enum Form {
    /// Its leaves.
    Element(&'static Layout),
    /// Whether it is `Some`, then the payload.
    Option(&'static Form),
    /// Its fields.
    Tuple(&'static [Form]),
}

type Words<'a> = std::slice::Iter<'a, u64>;

/// A type that a message can show.
#[diagnostic::on_unimplemented(
    message = "a message in device code cannot show `{Self}`",
    note = "it can show elements, and tuples and `Option`s of them"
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

impl<T: Shown> Shown for Option<T> {
    const FORM: Form = Form::Option(&T::FORM);

    fn revive(words: &mut Words) -> Self {
        bool::revive(words).then_some(T::revive(words))
    }
}

macro_rules! tuples {
    ($(($($T:ident)*))*) => { $(
        impl<$($T: Shown),*> Shown for ($($T,)*) {
            const FORM: Form = Form::Tuple(&[$($T::FORM),*]);

            #[allow(unused_variables, clippy::unused_unit, reason = "for `()`")]
            fn revive(words: &mut Words) -> Self {
                ($($T::revive(words),)*)
            }
        }
    )* };
}

tuples!(() (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) (A B C D E F G) (A B C D E F G H));

impl Form {
    /// Appends the scalars of `datum`, or zeros in their place if there is none.
    fn flatten(&self, t: &mut Tracer, datum: Option<&Datum>, values: &mut Vec<Value>) -> Option<()> {
        match (self, datum) {
            (Self::Element(layout), Some(datum)) => datum.push_leaves(layout, values),
            (Self::Element(layout), None) => {
                layout.for_each_leaf(&mut |_| values.push(t.b.constant(false)));
                Some(())
            }
            (Self::Option(form), _) => {
                let (is_some, payload) = datum.and_then(|option| t.some_parts(option)).unzip();
                values.push(is_some.unwrap_or_else(|| t.b.constant(false)));
                form.flatten(t, payload.as_ref(), values)
            }
            (Self::Tuple(forms), Some(Datum::Record(tuple))) => forms
                .iter()
                .enumerate()
                .try_for_each(|(n, form)| form.flatten(t, Some(tuple.field(&n.to_string())?), values)),
            (Self::Tuple(forms), _) => forms.iter().try_for_each(|form| form.flatten(t, None, values)),
        }
    }
}

/// How to word some values.
pub struct Message {
    /// Nested as `(first, rest)`.
    form: Form,
    formatter: Formatter,
}

/// For types alone: `(first, rest)`.
pub fn and<A, B>(_: Val<A>, _: Val<B>) -> Val<(A, B)> {
    hole()
}

/// The message that the closure makes of values whose types are nested in `T`.
pub fn message<T: Shown, F: Copy + Fn(T) -> String>(_: Val<T>, _: F) -> Message {
    fn format<T: Shown, F: Copy + Fn(T) -> String>(words: &[u64]) -> String {
        const { assert!(size_of::<F>() == 0, "a message's closure captures nothing") };
        // SAFETY: a closure that captures nothing has no state to be invalid.
        let format: F = unsafe { std::mem::zeroed() };
        // It runs in the middle of a wait, which must go on even if a width is absurd or a `Display` panics.
        catch_unwind(AssertUnwindSafe(|| format(T::revive(&mut words.iter()))))
            .unwrap_or_else(|_| "(formatting this message panicked)".into())
    }
    Message { form: T::FORM, formatter: Formatter(format::<T, F>) }
}

impl Message {
    /// Panics, showing what is in `places`. `template` stands for the message in the IR's text.
    pub fn fail(self, template: &str, places: &[Id]) {
        self.report(places, MAX_FAILURE_VALUES, &|t, values| {
            t.b.fail_with(template, self.formatter, values);
            Some(())
        });
    }

    /// Prints what is in `places`.
    pub fn print(self, output: Output, places: &[Id]) {
        self.report(places, MAX_VALUES, &|t, values| print(t, output, self.formatter, values));
    }

    fn report(&self, places: &[Id], limit: usize, send: &dyn Fn(&mut Tracer, &[Value]) -> Option<()>) {
        effect(|t, data| {
            let args = data.all(places)?.iter().map(|place| t.owned(place)).collect::<Option<Vec<_>>>()?;
            let nested = args.into_iter().rfold(Datum::UNIT, |rest, first| Datum::pair(first, rest));
            let mut values = Vec::new();
            self.form.flatten(t, Some(&nested), &mut values)?;
            if values.len() > limit {
                return t.refuse(format!(
                    "this kind of message can show {limit} numbers, not the {}",
                    values.len()
                ));
            }
            send(t, &values)
        });
    }
}

/// Panics with a message that shows no values.
pub fn fail(text: &str) {
    effect(|t, _| {
        t.b.fail(&[text], &[]);
        Some(())
    });
}
