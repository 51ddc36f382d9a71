//! Writes floats so that their decimal points line up.

use cuprous_compiler::ir::Type;

use crate::{Float, bf16, f16};

/// The most decimals, unless the formatter asks for more.
const DEFAULT_DECIMALS: usize = 8;
/// No float has more decimals than this, and `format!` panics on a width or precision near 2^16.
const MAX_DECIMALS: usize = 1074;

/// The floats of type `ty` that have these bits, all with the same notation and number of decimals.
pub(super) fn in_one_notation(ty: Type, words: &[u64], precision: Option<usize>) -> Vec<String> {
    let decode = |&word: &u64| match ty {
        Type::F16 => widened(f16::from_bits(word as u16), precision),
        Type::BF16 => widened(bf16::from_bits(word as u16), precision),
        Type::F32 => widened(f32::from_bits(word as u32), precision),
        _ => f64::from_bits(word),
    };
    let values: Vec<f64> = words.iter().map(decode).collect();
    let magnitudes = values.iter().map(|value| value.abs()).filter(|size| size.is_finite() && *size > 0.0);
    let (least, greatest) = (magnitudes.clone().reduce(f64::min), magnitudes.clone().reduce(f64::max));
    // With a precision, small values may round to zero, as long as not all of them do.
    let smallest_to_show = if precision.is_some() { greatest } else { least };
    let needs_exponent =
        greatest.is_some_and(|size| size >= 1e8) || smallest_to_show.is_some_and(|size| size < 1e-4);
    let write = if needs_exponent { scientific } else { positional };

    let decimals_for = |value| {
        let rounded = |decimals| write(value, decimals).parse::<f64>();
        let full = rounded(DEFAULT_DECIMALS);
        (0..DEFAULT_DECIMALS).find(|&decimals| rounded(decimals) == full).unwrap_or(DEFAULT_DECIMALS)
    };
    let decimals = precision.unwrap_or_else(|| magnitudes.map(decimals_for).max().unwrap_or(0));
    values.iter().map(|&value| write(value, decimals.min(MAX_DECIMALS))).collect()
}

/// Without a precision, this is the shortest decimal that rounds to `value`: 0.1 and not 0.10000000149.
fn widened<T: Float>(value: T, precision: Option<usize>) -> f64 {
    let exact = value.to_f64();
    if precision.is_some() {
        return exact;
    }
    let candidates = (0..=8).filter_map(|decimals| format!("{exact:.decimals$e}").parse::<f64>().ok());
    // A whole number keeps its digits: the greatest `f16` is 65504, though 65500 rounds to it.
    let keeps_digits = exact.fract() == 0.0 && exact.abs() < 1e8;
    candidates.filter(|_| !keeps_digits).find(|&short| T::of(short) == value).unwrap_or(exact)
}

fn positional(value: f64, decimals: usize) -> String {
    format!("{value:.decimals$}")
}

/// The exponent has a sign and at least two digits, so that most are equally wide.
fn scientific(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$e}");
    match text.split_once('e').map(|(digits, exponent)| (digits, exponent.parse::<i32>())) {
        Some((digits, Ok(exponent))) => format!("{digits}e{exponent:+03}"),
        _ => text,
    }
}
