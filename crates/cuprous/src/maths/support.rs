//! The hardware's estimates, and other pieces that maths is built from.

use cuprous_compiler::eval;
use cuprous_compiler::ir::{Binary, Compare, Unary, Value};
use cuprous_compiler::trace::{Datum, Tracer};
use cuprous_macros::library;

use crate::Float;
use crate::twin::methods::{binary, scalars, unary};

/// Operations of the IR, which says what they mean.
macro_rules! operations {
    ($($name:ident $op:ident)*) => { $(
        #[library]
        #[intrinsic(|t, args| unary(t, args, Unary::$op))]
        pub(super) fn $name<T: Float + eval::Scalar>(x: T) -> T {
            eval::apply(Unary::$op, x)
        }
    )* };
}

operations! {
    saturate Saturate
    exp2_estimate Exp2Estimate
    log2_estimate Log2Estimate
    recip_estimate RecipEstimate
    rsqrt_estimate RsqrtEstimate
    sin_estimate SinEstimate
    cos_estimate CosEstimate
    tanh_estimate TanhEstimate
}

/// `x`, or `limit` if that is less. A NaN stays.
#[library]
#[intrinsic(|t, args| binary(t, args, Binary::Minimum))]
pub(super) fn minimum<T: Float>(x: T, limit: T) -> T {
    select(x > limit, limit, x)
}

/// `x`, or `limit` if that is more. A NaN stays.
#[library]
#[intrinsic(|t, args| binary(t, args, Binary::Maximum))]
pub(super) fn maximum<T: Float>(x: T, limit: T) -> T {
    select(x < limit, limit, x)
}

/// The upper half of the full product.
#[library]
#[intrinsic(|t, args| binary(t, args, Binary::MulHigh))]
pub(crate) fn mul_high(a: u64, b: u64) -> u64 {
    ((u128::from(a) * u128::from(b)) >> 64) as u64
}

/// `if condition { yes } else { no }`, with no branch.
#[library]
#[intrinsic(|t, args| scalars(t, args).map(|[condition, yes, no]| t.b.select(condition, yes, no).into()))]
pub(super) fn select<T>(condition: bool, yes: T, no: T) -> T {
    if condition { yes } else { no }
}

/// Horner's rule, with the highest coefficient first.
#[library]
#[intrinsic(|t, args| horner(t, &args[0], &args[1]))]
pub(super) fn polynomial<T: Float, const N: usize>(x: T, coefficients: [T; N]) -> T {
    coefficients.into_iter().reduce(|sum, coefficient| sum.mul_add(x, coefficient)).unwrap_or_default()
}

/// That polynomial of the pair which was fitted for `T`.
#[library]
#[intrinsic(|t, args| {
    let Datum::Record(pair) = &args[1] else { return None };
    horner(t, &args[0], &pair.fields[usize::from(size_of::<T>() == 8)].1)
})]
pub(super) fn fitted<T: Float, const N: usize, const M: usize>(x: T, pair: ([f32; N], [f64; M])) -> T {
    let x = x.to_f64();
    T::of(if size_of::<T>() == 8 { polynomial(x, pair.1) } else { polynomial(x as f32, pair.0).into() })
}

fn items(t: &mut Tracer, array: &Datum) -> Option<Vec<Value>> {
    let Datum::Array(items) = array else { return None };
    items.iter().map(|item| t.scalar(item)).collect()
}

fn horner(t: &mut Tracer, x: &Datum, coefficients: &Datum) -> Option<Datum> {
    let (x, coefficients) = (t.scalar(x)?, items(t, coefficients)?);
    coefficients.into_iter().reduce(|sum, coefficient| t.b.mul_add(sum, x, coefficient)).map(Datum::from)
}

/// `M` words' worth of the bits of `table`, from bit number `first`, counting from the top.
#[library]
#[intrinsic(|t, args| shifted_table(t, args, M))]
pub(super) fn bits_from<const N: usize, const M: usize>(table: [u32; N], first: u32) -> [u32; M] {
    let words = &table[first as usize / 32..];
    std::array::from_fn(|n| words[n] << (first % 32) | words[n + 1] >> 1 >> (31 - first % 32))
}

/// Shifts by one power of two after another, so that the table needs no memory.
fn shifted_table(t: &mut Tracer, args: &[Datum], count: usize) -> Option<Datum> {
    let (mut words, first) = (items(t, &args[0])?, t.scalar(&args[1])?);
    let b = &mut t.b;
    let [zero, one] = [0u32, 1].map(|n| b.constant(n));
    for step in (0..=(words.len() - count - 1).ilog2()).rev().map(|level| 1 << level) {
        let mask = b.constant(32 * step as u32);
        let bit = b.and(first, mask);
        let stays = b.compare(Compare::Eq, bit, zero);
        let moved = |n: usize| b.select(stays, words[n], *words.get(n + step).unwrap_or(&words[n]));
        words = (0..count + step).map(moved).collect();
    }
    // A shift's count is taken modulo 32.
    let rest = b.not(first);
    let joined = |pair: &[Value]| {
        let (high, halved) = (b.binary(Binary::Shl, pair[0], first), b.binary(Binary::Shr, pair[1], one));
        let low = b.binary(Binary::Shr, halved, rest);
        b.or(high, low).into()
    };
    Some(Datum::Array(words.windows(2).map(joined).collect()))
}
