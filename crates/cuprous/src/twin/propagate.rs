//! The `?` operator.

use cuprous_compiler::ir::Label;
use cuprous_compiler::trace::{Datum, Kind, OPTION, Recipe, Tracer, Variant};

use super::handle::{Place, nowhere};
use super::markers::RESULT;
use super::session::{Id, effect, step};
use super::standard::{DeviceImpl, converted, of};

/// A type that `?` applies to.
#[diagnostic::on_unimplemented(message = "device code has `?` on `Option` and `Result`, not on `{Self}`")]
pub trait Fallible {
    /// What `?` gives.
    type Output;
    /// The variant that holds it.
    const SUCCESS: &'static str;
}

impl<T> Fallible for Option<T> {
    type Output = T;
    const SUCCESS: &'static str = "Some";
}

impl<T, E> Fallible for Result<T, E> {
    type Output = T;
    const SUCCESS: &'static str = "Ok";
}

/// A result that can pass on the failure of a `T`.
#[diagnostic::on_unimplemented(message = "device code cannot return the failure of `{T}` as `{Self}`")]
pub trait Propagates<T> {
    /// The conversion of the error, if there is one.
    fn conversion() -> Option<Recipe> {
        None
    }
}

impl<T, U> Propagates<Option<T>> for Option<U> {}

impl<T, U, E, F: DeviceImpl<of::From, E>> Propagates<Result<T, E>> for Result<U, F> {
    fn conversion() -> Option<Recipe> {
        Some(F::recipe())
    }
}

/// A variable with what `operand?` gives, or else a jump to `failed`.
pub fn success<T: Fallible>(operand: Place<T>, failed: Label) -> Place<T::Output> {
    nowhere().with(payload_or(operand.id, T::SUCCESS, failed))
}

fn payload_or(operand: Id, variant: &'static str, failed: Label) -> Id {
    step(|t, data| {
        payload(t, &data.place(operand)?, variant, Some(failed)).and_then(|value| t.variable(&value))
    })
}

pub(super) fn payload(
    t: &mut Tracer,
    place: &cuprous_compiler::trace::Place,
    variant: &'static str,
    otherwise: Option<Label>,
) -> Option<Datum> {
    let value = t.downcast(place, variant, otherwise).and_then(|fields| t.field(&fields, "0"))?;
    t.load(&value)
}

/// Writes the failure that `operand` holds to `result`.
pub fn failure<T, R: Propagates<T>>(operand: Place<T>, result: Place<R>) {
    pass_on(operand.id, R::conversion(), result.id);
}

fn pass_on(operand: Id, conversion: Option<Recipe>, result: Id) {
    effect(|t, data| {
        let failure = match conversion {
            Some(recipe) => {
                let error = payload(t, &data.place(operand)?, "Err", None)?;
                let fields = Datum::record(Kind::Plain, [("0", converted(t, &recipe, &error)?)]);
                t.variant(Variant { name: "Err", family: RESULT }, fields)?
            }
            None => t.variant(Variant { name: "None", family: OPTION }, Datum::UNIT)?,
        };
        t.store(&data.place(result)?, &failure)
    });
}
