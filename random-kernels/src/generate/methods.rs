//! The exact methods of numbers.
//!
//! In a template, `$a` is the receiver, `$b` another value of its type, `$d` a divisor, `$o` a value of the
//! other signedness, `$u` a `u32`, and `$T` the type. The result is cast back to that type.

use super::scope::Writer;
use crate::ty::Ty;

const INTEGER: &str = "$a.min($b) $a.max($b) $a.min($b) $a.max($b) $a.clamp(3,100) $a.abs_diff($b) \
    $a.midpoint($b) $a.pow($u%5) $a.wrapping_pow($u) $a.max(0).isqrt() $a.max(1).ilog2() $a.max(1).ilog10() \
    $a.div_euclid($d) $a.rem_euclid($d) $a.wrapping_add($b) $a.wrapping_sub($b) $a.wrapping_mul($b) \
    $a.saturating_add($b) $a.saturating_sub($b) $a.saturating_mul($b) $a.overflowing_add($b).1 \
    $a.overflowing_sub($b).1 $a.overflowing_mul($b).1 $a.checked_add($b).unwrap_or(7) \
    $a.checked_mul($b).is_some() $a.checked_neg().unwrap_or(7) $a.wrapping_div($d) $a.wrapping_rem($d) \
    $a.wrapping_neg() $a.wrapping_shl($u) $a.wrapping_shr($u) $a.count_ones() $a.count_zeros() \
    $a.leading_zeros() $a.leading_ones() $a.trailing_zeros() $a.trailing_ones() $a.rotate_left($u) \
    $a.rotate_right($u) $a.reverse_bits() $a.swap_bytes() $T::from($a<$b)";

const SIGNED: &str = "$a.abs() $a.wrapping_abs() $a.unsigned_abs() $a.signum() $a.is_positive() \
    $a.is_negative() $a.cast_unsigned() $a.wrapping_add_unsigned($o) $a.saturating_add_unsigned($o) \
    $a.saturating_sub_unsigned($o) $a.overflowing_sub_unsigned($o).1";

const UNSIGNED: &str = "$a.div_ceil($d) $a.div_ceil($d) $a.is_multiple_of($b) $a.next_multiple_of($d) \
    $a.is_power_of_two() $a.next_power_of_two() $a.cast_signed() $a.wrapping_add_signed($o) \
    $a.saturating_add_signed($o) $a.checked_add_signed($o).unwrap_or(7)";

/// Adding zero hides which zero `min` and `max` chose.
const FLOAT: &str = "$a.abs() $a.abs().sqrt() $a.sqrt() $a.recip() $a.mul_add($b,$b) $a.mul_add($b,$b) \
    ($a.min($b)+0.0) ($a.max($b)+0.0) $a.clamp(-2.5,9.0) $a.copysign($b.max(-1.0)+0.0) $a.floor() $a.ceil() \
    $a.trunc() $a.round() $a.round_ties_even() $a.fract() $a.signum() (-$a) ($a%$b) $a.rem_euclid($b) \
    $a.div_euclid($b) $a.to_degrees() $a.to_radians() $a.midpoint($b) u8::from($a.is_nan()) \
    u8::from($a.is_finite()) u8::from($a.is_infinite()) u8::from($a.is_normal()) u8::from($a.is_subnormal())";

impl Writer {
    pub(super) fn method(&mut self, ty: Ty, depth: usize) -> String {
        let templates = match self.one_in(4) {
            _ if ty.is_float() => FLOAT,
            true if ty.is_signed() => SIGNED,
            true => UNSIGNED,
            false => INTEGER,
        };
        let template = self.pick(&templates.split(' ').collect::<Vec<_>>());
        let mut pieces = template.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for (hole, rest) in pieces.map(|piece| piece.split_at(1)) {
            text += &match hole {
                "a" => self.value(ty, depth),
                "b" => self.value(ty, 0),
                "d" => self.divisor(ty),
                "o" => self.atom(ty.opposite()),
                "u" => self.atom(Ty::U32),
                _ => ty.to_string(),
            };
            text += rest;
        }
        self.budget -= 2;
        format!("({text} as {ty})")
    }
}
