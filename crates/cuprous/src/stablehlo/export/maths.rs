//! The functions and formulas of real numbers and integers. A result for halves may be left wider.

use std::f64::consts::{LN_2, LN_10, PI};

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::{Binary, Type};

use super::arithmetic::{binary, copysign, is_sign_negative, truncated};
use super::writer::Value;
use crate::maths::{Formula, Function};

/// The operation that is `function` of one argument, if StableHLO or CHLO has it.
pub(super) fn name_of(function: Function) -> Option<&'static str> {
    Some(match function {
        Function::Exp => "exponential",
        Function::ExpM1 => "exponential_minus_one",
        Function::Ln => "log",
        Function::Ln1p => "log_plus_one",
        Function::Rsqrt => "rsqrt",
        Function::Cbrt => "cbrt",
        Function::Sin => "sine",
        Function::Cos => "cosine",
        Function::Tan => "tan",
        Function::Tanh => "tanh",
        Function::Asin => "chlo.asin",
        Function::Acos => "chlo.acos",
        Function::Atan => "chlo.atan",
        Function::Sinh => "chlo.sinh",
        Function::Cosh => "chlo.cosh",
        Function::Asinh => "chlo.asinh",
        Function::Acosh => "chlo.acosh",
        Function::Atanh => "chlo.atanh",
        Function::Erf => "chlo.erf",
        Function::Erfc => "chlo.erfc",
        Function::Erfinv => "chlo.erf_inv",
        Function::Lgamma => "chlo.lgamma",
        _ => return None,
    })
}

fn widened<'w>(args: &[Value<'w>]) -> Vec<Value<'w>> {
    args.iter().map(|arg| arg.widened()).collect()
}

pub(super) fn function<'w>(function: Function, args: &[Value<'w>]) -> Option<Value<'w>> {
    Some(match (function, &widened(args)[..]) {
        (Function::Exp2, &[x]) => x.like(2.0).binary("power", x),
        (Function::Exp10, &[x]) => x.like(10.0).binary("power", x),
        (Function::Log2, &[x]) => x.unary("log") / LN_2,
        (Function::Log10, &[x]) => x.unary("log") / LN_10,
        (Function::Log, &[x, base]) => x.unary("log") / base.unary("log"),
        (Function::Powi, &[x, n]) => power(x, n),
        (Function::Powf, &[x, y]) => x.binary("power", y),
        (Function::Hypot, &[x, y]) => hypot(x, y),
        (Function::SinPi, &[x]) => {
            let sine = turned_sine(x, 0.0);
            sine.except_where(sine.eq(0.0), copysign(x.like(0.0), x))
        }
        (Function::CosPi, &[x]) => {
            let cosine = turned_sine(x, 1.0);
            cosine.except_where(cosine.eq(0.0), 0.0)
        }
        (Function::Atan, &[x]) => x.binary("atan2", 1.0),
        (Function::Atan2, &[y, x]) => y.binary("atan2", x),
        (Function::Gamma, &[x]) => gamma(x),
        (_, &[x]) => x.unary(name_of(function)?),
        _ => return None,
    })
}

/// `x` to the integer power `n`, by squaring in the order that Rust does.
pub(super) fn power<'w>(x: Value<'w>, n: Value<'w>) -> Value<'w> {
    let (mut square, one) = (x, x.like(1.0));
    if let Some(n) = n.constant().map(|n| n.as_integer()) {
        let (count, mut product) = (n.unsigned_abs(), None);
        for bit in 0..u128::BITS - count.leading_zeros() {
            square = if bit == 0 { x } else { square * square };
            if count >> bit & 1 == 1 {
                product = Some(product.map_or(square, |product| product * square));
            }
        }
        let product = product.unwrap_or(one);
        return if n < 0 { one / product } else { product };
    }
    let is_signed = n.part_type().is_signed();
    let (count, mut product) = (if is_signed { n.abs() } else { n }.convert(Type::U32), one);
    for bit in 0..u32::BITS {
        square = if bit == 0 { x } else { square * square };
        product = product * (count & f64::from(1u32 << bit)).ne(0.0).select(square, one);
    }
    if is_signed { n.lt(0.0).select(one / product, product) } else { product }
}

pub(super) fn is_infinite(x: Value) -> Value {
    x.abs().eq(f64::INFINITY)
}

pub(super) fn is_finite(x: Value) -> Value {
    x.unary_to("is_finite", Layout::of(Type::Bool))
}

pub(super) fn hypot<'w>(x: Value<'w>, y: Value<'w>) -> Value<'w> {
    x.with_imaginary(y).abs().except_where(is_infinite(x) | is_infinite(y), f64::INFINITY)
}

/// `sin(πx)`, that many `quarters` of a turn later. All of the reduction is exact.
fn turned_sine(x: Value, quarters: f64) -> Value {
    let within_turn = x % 2.0;
    let nearest = (within_turn * 2.0).unary("round_nearest_even");
    let (angle, quadrant) = ((within_turn - nearest * 0.5) * PI, (nearest + (quarters + 4.0)) % 4.0);
    let upright = (quadrant % 2.0).eq(0.0).select(angle.unary("sine"), angle.unary("cosine"));
    quadrant.ge(2.0).select(-upright, upright)
}

/// In `f64`, since the exponential magnifies the error of the logarithm.
fn gamma(x: Value) -> Value {
    let x = x.convert(Type::F64);
    let (size, below) = (x.unary("chlo.lgamma").unary("exponential"), x.unary("floor"));
    size.except_where(x.lt(0.0) & (below % 2.0).ne(0.0), -size)
        .except_where(x.eq(0.0), x.like(1.0) / x)
        .except_where(x.lt(0.0) & below.eq(x), f64::NAN)
}

pub(super) fn formula<'w>(formula: Formula, args: &[Value<'w>]) -> Option<Value<'w>> {
    let ty = args.first()?.part_type();
    Some(match (formula, args) {
        (Formula::Clamp, &[x, min, max]) => binary(Binary::Minimum, binary(Binary::Maximum, x, min)?, max)?,
        (Formula::Relu, &[x]) => x.binary("maximum", 0.0),
        (Formula::IsSignNegative, &[x]) => is_sign_negative(x),
        (Formula::NextAfter, &[x, toward]) => x.binary("chlo.next_after", toward),
        // StableHLO has no fused product, but an `f64` holds that of narrower floats.
        (Formula::MulAdd, &[x, factor, addend]) => {
            x.convert(Type::F64) * factor.convert(Type::F64) + addend.convert(Type::F64)
        }
        _ if ty.is_float() => of_floats(formula, &widened(args))?,
        (Formula::Sign | Formula::Signum, &[x]) if ty.is_signed() => x.unary("sign"),
        (Formula::Sign | Formula::Signum, &[x]) => x.binary("minimum", 1.0),
        (Formula::Pow, &[x, exponent]) => power(x, exponent),
        (Formula::FloorDiv, &[x, divisor]) => x / divisor - has_other_sign(x % divisor, divisor).convert(ty),
        (Formula::Modulo, &[x, divisor]) => modulo(x, divisor),
        _ => return None,
    })
}

fn of_floats<'w>(formula: Formula, args: &[Value<'w>]) -> Option<Value<'w>> {
    Some(match (formula, args) {
        (Formula::Sign, &[x]) => x.unary("sign").except_where(x.eq(0.0), 0.0),
        (Formula::Signum, &[x]) => copysign(x.like(1.0), x).except_where(x.is_nan(), x),
        (Formula::FloorDiv, &[x, divisor]) => floor_divide(x, divisor),
        (Formula::Modulo, &[x, divisor]) => copysign(modulo(x, divisor), divisor),
        (Formula::Sqrt, &[x]) => x.unary("sqrt"),
        (Formula::Recip, &[x]) => x.like(1.0) / x,
        (Formula::Sigmoid, &[x]) => x.unary("logistic"),
        (Formula::Conj, &[x]) => x,
        (Formula::IsNan, &[x]) => x.is_nan(),
        (Formula::IsInfinite, &[x]) => is_infinite(x),
        (Formula::IsFinite, &[x]) => is_finite(x),
        (Formula::Round, &[x]) => x.unary("round_nearest_afz"),
        (Formula::Fract, &[x]) => x - truncated(x),
        (Formula::LogAddExp, &[x, y]) => {
            let gap = (x - y).abs().except_where(x.eq(y), 0.0);
            x.binary("maximum", y) + (-gap).unary("exponential").unary("log_plus_one")
        }
        (Formula::IsClose, &[x, y, relative, absolute]) => {
            x.eq(y) | (is_finite(y) & (x - y).abs().le(absolute + relative * y.abs()))
        }
        _ => return None,
    })
}

/// A `rest` of zero has no sign.
fn has_other_sign<'w>(rest: Value<'w>, divisor: Value<'w>) -> Value<'w> {
    rest.ne(0.0) & rest.lt(0.0).ne(divisor.lt(0.0))
}

fn modulo<'w>(x: Value<'w>, divisor: Value<'w>) -> Value<'w> {
    let rest = x % divisor;
    has_other_sign(rest, divisor).select(rest + divisor, rest)
}

/// It starts from the exact remainder, since `x / divisor` may round up to a whole number.
fn floor_divide<'w>(x: Value<'w>, divisor: Value<'w>) -> Value<'w> {
    let (rest, quotient) = (x % divisor, x / divisor);
    let nearly_whole = (x - rest) / divisor - has_other_sign(rest, divisor).convert(x.part_type());
    let below = nearly_whole.unary("floor");
    let whole = (nearly_whole - below).gt(0.5).select(below + 1.0, below);
    divisor.eq(0.0).select(quotient, copysign(whole, quotient))
}
