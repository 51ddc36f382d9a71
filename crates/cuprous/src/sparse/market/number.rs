//! Numbers as files have them, and whether a type can hold them.

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::Constant;
use cuprous_cuda::libraries::DataType;

use crate::device::data_type;
use crate::{bf16, f16};

/// MATLAB and NumPy write whole numbers as floats unless they are told not to.
pub(super) fn integer(word: &str) -> Result<i128, String> {
    let as_float =
        || real(word).ok().filter(|x| x.fract() == 0.0 && x.abs() < 2f64.powi(53)).map(|x| x as i128);
    word.parse()
        .ok()
        .or_else(as_float)
        .ok_or_else(|| format!("`{word:.40}` is no whole number, or too large"))
}

/// Fortran writes `1.5D+10`, and with three digits `1.5+100`.
fn real(word: &str) -> Result<f64, String> {
    let fortran = || match word.split_at_checked(word.len().saturating_sub(4)) {
        Some((digits, exponent)) if exponent.starts_with(['+', '-']) && !digits.ends_with(['d', 'D']) => {
            format!("{digits}e{exponent}")
        }
        _ => word.replace(['d', 'D'], "e"),
    };
    let hint = if word.contains(',') { ": the decimal mark is a point" } else { "" };
    word.parse().or_else(|_| fortran().parse()).map_err(|_| format!("`{word:.40}` is no number{hint}"))
}

fn beyond(number: impl std::fmt::Display, element: &Layout) -> String {
    format!("{element} cannot hold {:.40}", number.to_string())
}

/// For an `element` that is an integer.
pub(super) fn held_integer(value: i128, element: &Layout) -> Result<i128, String> {
    let fits = |ty| (Constant::lowest(ty).as_integer()..=Constant::highest(ty).as_integer()).contains(&value);
    if element.scalar().is_some_and(fits) { Ok(value) } else { Err(beyond(value, element)) }
}

/// For any other. Only what is written as an infinity may become one.
pub(super) fn held_real(word: &str, element: &Layout) -> Result<f64, String> {
    let value = real(word)?;
    let overflows = match data_type(element).map(DataType::real) {
        Some(DataType::F16) => f16::from_f64(value).is_infinite(),
        Some(DataType::BF16) => bf16::from_f64(value).is_infinite(),
        Some(DataType::F32) => (value as f32).is_infinite(),
        _ => value.is_infinite(),
    };
    if overflows && word.contains(|own: char| own.is_ascii_digit()) {
        Err(beyond(word, element))
    } else {
        Ok(value)
    }
}
