//! Formatted text. A kernel reports the bits of the values, and the host gives them to Rust's own `format!`.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cuprous_compiler::ir::{Formatter, MAX_FAILURE_VALUES, Value};
use cuprous_compiler::trace::{Datum, Tracer};

use super::handle::{Val, hole};
use super::session::{Id, effect};
use super::shown::{Form, Shown};
use crate::device::log::MAX_VALUES;
pub use crate::device::log::Output;
use crate::kernel::print::print;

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
