//! Constants with their type as a suffix, exact to the bit.

use half::{bf16, f16};

use crate::ir::{Constant, Type};

pub(super) fn print(constant: Constant) -> String {
    let ty = constant.ty();
    let bits = || format!("{:#x}_{ty}", constant.bits());
    match ty {
        Type::Bool => constant.to_string(),
        Type::GlobalPtr | Type::SharedPtr => bits(),
        _ if ty.is_integer() => format!("{constant}{ty}"),
        _ if constant.as_f64().is_nan() => bits(),
        _ if constant.as_f64().is_infinite() => format!("{constant}_{ty}"),
        Type::F64 => format!("{:?}{ty}", constant.as_f64()),
        _ => format!("{:?}{ty}", constant.as_f64() as f32),
    }
}

pub(super) fn parse(word: &str) -> Option<Constant> {
    if let Ok(truth) = word.parse::<bool>() {
        return Some(truth.into());
    }
    Type::ALL.iter().find_map(|&ty| typed(word.strip_suffix(ty.name())?, ty))
}

fn typed(digits: &str, ty: Type) -> Option<Constant> {
    if let Some(hex) = digits.strip_prefix("0x") {
        let bits = u64::from_str_radix(hex.strip_suffix('_')?, 16).ok()?;
        return Some(Constant::from_bits(ty, bits)).filter(|constant| constant.bits() == bits);
    }
    let digits = match digits {
        "inf_" => "inf",
        "-inf_" => "-inf",
        _ if digits.ends_with(|c: char| c.is_ascii_digit()) => digits,
        _ => return None,
    };
    match ty {
        Type::F16 => Some(f16::from_f32(digits.parse().ok()?).into()),
        Type::BF16 => Some(bf16::from_f32(digits.parse().ok()?).into()),
        Type::F32 => Some(digits.parse::<f32>().ok()?.into()),
        Type::F64 => Some(digits.parse::<f64>().ok()?.into()),
        _ if ty.is_integer() => {
            let value: i128 = digits.parse().ok()?;
            Some(Constant::from_bits(ty, value as u64)).filter(|constant| constant.as_integer() == value)
        }
        _ => None,
    }
}
