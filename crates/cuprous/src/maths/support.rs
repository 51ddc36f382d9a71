//! The hardware's estimates, and other pieces that maths is built from.

use cuprous_compiler::ir::Unary;
use cuprous_compiler::trace::{Datum, Tracer};
use cuprous_macros::library;

use crate::Float;
use crate::twin::methods::{scalars, unary};

/// `2^x`, to 2 ULP. A subnormal result becomes zero.
#[library]
#[intrinsic(|t, args| unary(t, args, Unary::Exp2Estimate))]
pub(super) fn exp2_estimate(x: f32) -> f32 {
    x.exp2()
}

/// `1 / x`, to 1 ULP. A subnormal result becomes zero.
#[library]
#[intrinsic(|t, args| unary(t, args, Unary::RecipEstimate))]
pub(super) fn recip_estimate(x: f32) -> f32 {
    x.recip()
}

/// `if condition { yes } else { no }`, with no branch.
#[library]
#[intrinsic(|t, args| scalars(t, args).map(|[condition, yes, no]| t.b.select(condition, yes, no).into()))]
pub(super) fn select<T>(condition: bool, yes: T, no: T) -> T {
    if condition { yes } else { no }
}

/// Horner's rule, with the highest coefficient first.
#[library]
#[intrinsic(horner)]
pub(super) fn polynomial<T: Float, const N: usize>(x: T, coefficients: [T; N]) -> T {
    coefficients.into_iter().reduce(|sum, coefficient| sum.mul_add(x, coefficient)).unwrap_or_default()
}

fn horner(t: &mut Tracer, args: &[Datum]) -> Option<Datum> {
    let ([x], Datum::Array(coefficients)) = (scalars(t, args)?, &args[1]) else { return None };
    let coefficients =
        coefficients.iter().map(|coefficient| t.scalar(coefficient)).collect::<Option<Vec<_>>>()?;
    coefficients.into_iter().reduce(|sum, coefficient| t.b.mul_add(sum, x, coefficient)).map(Datum::from)
}
