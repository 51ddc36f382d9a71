//! `TryFrom` between integers, and from slices to arrays.

use cuprous_compiler::ir::{Binary, Compare, Type, Value};
use cuprous_compiler::trace::{Datum, Kind, Place, Tracer, Variant};

use super::numbers::integer::Integer;
use crate::twin::markers::RESULT;

/// A conversion that may fail.
#[diagnostic::on_unimplemented(
    message = "device code cannot try to convert `{T}` to `{Self}`",
    note = "it has `try_from` and `try_into` between integers, and from a slice to an array"
)]
pub trait Attempt<T> {
    /// The `Result`. Its error is opaque, so it is empty.
    fn attempt(t: &mut Tracer, value: &Datum) -> Option<Datum>;
}

#[diagnostic::do_not_recommend]
impl<T: Integer, U: Integer> Attempt<T> for U {
    fn attempt(t: &mut Tracer, value: &Datum) -> Option<Datum> {
        integer(t, value, U::LAYOUT.scalar()?)
    }
}

impl<T, const N: usize> Attempt<&[T]> for [T; N] {
    fn attempt(t: &mut Tracer, slice: &Datum) -> Option<Datum> {
        array(t, slice, N, Tracer::load)
    }
}

impl<T, const N: usize> Attempt<&[T]> for &[T; N] {
    fn attempt(t: &mut Tracer, slice: &Datum) -> Option<Datum> {
        array(t, slice, N, |_, items| Some(items.clone().into()))
    }
}

impl<T, const N: usize> Attempt<&mut [T]> for &mut [T; N] {
    fn attempt(t: &mut Tracer, slice: &Datum) -> Option<Datum> {
        <&[T; N]>::attempt(t, slice)
    }
}

fn integer(t: &mut Tracer, value: &Datum, to: Type) -> Option<Datum> {
    let value = t.scalar(value)?;
    let converted = t.b.convert(to, value);
    let back = t.b.convert(t.b.ty(value), converted);
    let [was_negative, is_negative] = [value, converted].map(|number| {
        let zero = t.b.whole(t.b.ty(number), 0);
        t.b.compare(Compare::Lt, number, zero)
    });
    let (lost_bits, flipped) =
        (t.b.compare(Compare::Ne, back, value), t.b.binary(Binary::Xor, was_negative, is_negative));
    let fails = t.b.or(lost_bits, flipped);
    outcome(t, fails, |_| Some(converted.into()))
}

fn array(
    t: &mut Tracer,
    slice: &Datum,
    len: usize,
    take: fn(&mut Tracer, &Place) -> Option<Datum>,
) -> Option<Datum> {
    let slice = slice.referent()?;
    let (found, wanted) = (t.len(&slice)?, t.b.constant(len as u64));
    let fails = t.b.compare(Compare::Ne, found, wanted);
    let start = t.b.constant(0u64);
    outcome(t, fails, |t| t.subarray(&slice, start, len).and_then(|items| take(t, &items)))
}

fn outcome(
    t: &mut Tracer,
    fails: Value,
    success: impl FnOnce(&mut Tracer) -> Option<Datum>,
) -> Option<Datum> {
    let holding = |t: &mut Tracer, name, value| {
        t.variant(Variant { name, family: RESULT }, Datum::record(Kind::Plain, [("0", value)]))
    };
    let result = holding(t, "Err", Datum::UNIT).and_then(|error| t.variable(&error))?;
    let (succeeds, settled) = (t.b.not(fails), t.b.begin_block());
    if let Some(value) = t.continue_if(succeeds, settled).and_then(|()| success(t)) {
        holding(t, "Ok", value).and_then(|value| t.store(&result, &value));
    }
    t.b.end();
    t.load(&result)
}
