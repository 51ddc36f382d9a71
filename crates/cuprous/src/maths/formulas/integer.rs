//! Formulas on integers.

use cuprous_compiler::build::{Builder, Layout};
use cuprous_compiler::ir::{Binary, Compare, Type, Value};

use super::call;
use crate::maths::entry_of;
use crate::twin::methods::*;

pub(super) use sign as signum;

pub(super) fn sign(b: &mut Builder, args: &[Value]) -> Option<Value> {
    let &[x] = args else { return None };
    let ty = b.ty(x);
    let [lowest, highest] = [-i64::from(ty.is_signed()), 1].map(|limit| b.whole(ty, limit));
    super::any::clamp(b, &[x, lowest, highest])
}

/// A power that wraps has the same low bits in any wider type.
pub(super) fn pow(b: &mut Builder, args: &[Value]) -> Option<Value> {
    let &[x, exponent] = args else { return None };
    let ty = b.ty(x);
    let (word, entry) = match ty.bits() {
        64 => (Type::U64, entry_of(|| u64::wrapping_pow_on_device(0, 0))),
        _ => (Type::U32, entry_of(|| u32::wrapping_pow_on_device(0, 0))),
    };
    let x = b.convert(word, x);
    call(b, entry, &[&[x], &[exponent]], Layout::of(ty))?.pop()
}

pub(super) fn floor_divide(b: &mut Builder, args: &[Value]) -> Option<Value> {
    let &[x, divisor] = args else { return None };
    let quotient = b.checked_binary(Binary::Div, x, divisor);
    let multiple = b.mul(quotient, divisor);
    let rest = b.sub(x, multiple);
    let went_up = has_other_sign(b, rest, divisor);
    let excess = b.convert(b.ty(x), went_up);
    Some(b.sub(quotient, excess))
}

pub(super) fn modulo(b: &mut Builder, args: &[Value]) -> Option<Value> {
    let &[x, divisor] = args else { return None };
    let (ty, mut safe) = (b.ty(x), divisor);
    if ty.is_signed() {
        // `MIN % -1` would fail, though its value fits.
        let [one, minus_one] = [1, -1].map(|n| b.whole(ty, n));
        let is_minus_one = b.compare(Compare::Eq, divisor, minus_one);
        safe = b.select(is_minus_one, one, divisor);
    }
    let rest = b.checked_binary(Binary::Rem, x, safe);
    let (is_off, wrapped) = (has_other_sign(b, rest, divisor), b.add(rest, divisor));
    Some(b.select(is_off, wrapped, rest))
}

/// A `rest` of zero has no sign.
fn has_other_sign(b: &mut Builder, rest: Value, divisor: Value) -> Value {
    let (zero, both) = (b.whole(b.ty(rest), 0), b.binary(Binary::Xor, rest, divisor));
    let (differs, is_left) = (b.compare(Compare::Lt, both, zero), b.compare(Compare::Ne, rest, zero));
    b.and(differs, is_left)
}
