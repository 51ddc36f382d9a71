//! Takes whole quarter turns out of an angle.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use cuprous_macros::library;

use super::coefficients::{Constants, TWO_OVER_PI_F32, TWO_OVER_PI_F64};
use super::real::{Real, is_within, joined, scaled};
use super::support::{bits_from, mul_high, select};

/// An angle is `quarters · π/2 + rest + error`. Only the last two bits of `quarters` count.
#[library]
#[derive(Clone, Copy)]
pub(super) struct Reduced<T> {
    pub(super) quarters: u32,
    pub(super) rest: T,
    /// What rounding took from `rest`. Only `f64` has a use for it.
    pub(super) error: T,
}

#[library]
pub(super) fn reduced<T: Angle>(x: T) -> Reduced<T> {
    let rounded = x.mul_add(T::of(FRAC_2_PI), T::ROUNDER);
    let n = rounded - T::ROUNDER;
    let exact = n.mul_add(-T::HALF_PI_HIGH, x);
    let rest = n.mul_add(-T::HALF_PI_LOW, n.mul_add(-T::HALF_PI_MIDDLE, exact));
    let error = n.mul_add(-T::HALF_PI_LOW, n.mul_add(-T::HALF_PI_MIDDLE, exact - rest));
    let mut angle = Reduced { quarters: rounded.whole() as u32, rest, error };
    if !is_within(x, scaled(T::ONE, select(T::IS_DOUBLE, 40, 17))) {
        angle = x.reduced_from_afar();
    }
    angle
}

#[library]
pub(super) trait Angle: Real {
    /// Payne and Hanek's method: multiplies in fixed point by just those bits of `2 / π` that give neither
    /// whole turns nor less than counts.
    fn reduced_from_afar(self) -> Reduced<Self>;
}

/// The nearest whole number to what has two bits before its point.
#[library]
fn nearest_quarter(fixed: u64) -> u32 {
    ((fixed >> 32) as u32).wrapping_add(1 << 29) >> 30
}

#[library]
impl Angle for f32 {
    fn reduced_from_afar(self) -> Reduced<f32> {
        let digits = (self.to_bits() & 0x7f_ffff | 0x80_0000) as u64;
        let [high, middle, low] = bits_from(TWO_OVER_PI_F32, (self.to_bits() >> 23 & 0xff) - 120);
        let size = digits.wrapping_mul(joined(high, middle)).wrapping_add((digits * low as u64) >> 32);
        let fixed = select(self < 0.0, size.wrapping_neg(), size);
        let rest = ((fixed << 2) as i64 as f64 * scaled(FRAC_PI_2, -64)) as f32;
        // The product is a NaN unless `self` is finite.
        Reduced { quarters: nearest_quarter(fixed), rest: self.mul_add(0.0, rest), error: 0.0 }
    }
}

#[library]
impl Angle for f64 {
    fn reduced_from_afar(self) -> Reduced<f64> {
        let digits = self.to_bits() & const { (1u64 << 52) - 1 } | 1 << 52;
        let [a, b, c, d, e, f] = bits_from(TWO_OVER_PI_F64, (self.top() >> 20 & 0x7ff) - 1045);
        let (low, carry) = digits.wrapping_mul(joined(c, d)).overflowing_add(mul_high(digits, joined(e, f)));
        let high =
            digits.wrapping_mul(joined(a, b)).wrapping_add(mul_high(digits, joined(c, d)) + carry as u64);

        // The signed fraction, in three pieces that each fit an `f64`.
        let first = ((high << 2) as i64 >> 11) as f64 * scaled(1.0, -53);
        let second = ((high & 0x1ff) << 44 | low >> 20) as f64 * scaled(1.0, -106);
        let sum = first + second;
        let missing = ((low as u32 & 0xf_ffff) as f64).mul_add(scaled(1.0, -126), first - sum + second);

        let small = sum.mul_add(f64::HALF_PI_MIDDLE, missing * f64::HALF_PI_HIGH);
        let rest = sum.mul_add(f64::HALF_PI_HIGH, small);
        let error = sum.mul_add(f64::HALF_PI_HIGH, -rest) + small;
        let (sign, quarters) = (self.mul_add(0.0, 1f64.copysign(self)), nearest_quarter(high));
        Reduced {
            quarters: select(self < 0.0, quarters.wrapping_neg(), quarters),
            rest: sign * rest,
            error: sign * error,
        }
    }
}
