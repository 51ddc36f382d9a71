//! The exact methods of integers, floats and complex numbers give what the host's do.

use cuprous::prelude::*;
use cuprous::{Complex, Result, f16};

use super::{FLOATS, compare, pairs};
use crate::message;

crate::cases! {
    known_answers_from_run_time_values,
    methods_of_every_integer,
    methods_of_signed_integers,
    methods_of_unsigned_integers,
    powers_shifts_and_bytes,
    integer_methods_wrap_as_in_release,
    integer_methods_panic,
    methods_of_floats,
    methods_of_any_float,
    methods_of_complex_numbers,
    lossless_conversions,
}

/// Pairs of numbers around zero, the limits, and the powers of two and ten. Narrow types truncate them.
macro_rules! edges {
    ($t:ty) => {{
        let (half, highest) = (1i128 << (<$t>::BITS / 2), <$t>::MAX as i128);
        let square = highest.isqrt().pow(2);
        let centres =
            [0, 3, -7, 10, 100, half, -half, square, highest / 2, highest, 10i128.pow(highest.ilog10())];
        let near = centres.into_iter().flat_map(|n| [n - 1, n, n + 1]).chain([0x0123_4567_89ab_cdef]);
        pairs(&near.map(|n| n as $t).collect::<Vec<_>>())
    }};
}

#[device]
fn spelt<T: Copy>(option: Option<T>, zero: T) -> (T, bool) {
    match option {
        Some(value) => (value, true),
        None => (zero, false),
    }
}

/// Each result with its flag beside it.
#[derive(Clone, Copy, Debug, Element)]
struct Outcomes<T, const FLAGGED: usize, const PLAIN: usize> {
    values: [T; FLAGGED],
    flags: [bool; FLAGGED],
    plain: [T; PLAIN],
}

#[device]
fn outcomes<T: Copy, const FLAGGED: usize, const PLAIN: usize>(
    flagged: [(T, bool); FLAGGED],
    plain: [T; PLAIN],
) -> Outcomes<T, FLAGGED, PLAIN> {
    let (mut values, mut flags) = ([plain[0]; FLAGGED], [false; FLAGGED]);
    for i in 0..FLAGGED {
        (values[i], flags[i]) = flagged[i];
    }
    Outcomes { values, flags, plain }
}

fn methods_of_every_integer(dev: &Device) -> Result<()> {
    macro_rules! each_width {
        ($($t:ident)*) => { $({
            #[device]
            fn operate([a, b]: [$t; 2]) -> Outcomes<$t, 9, 22> {
                let (count, positive) = (b as u32, a.max(1));
                let nonzero = if b == 0 { 3 } else { b };
                let safe = if a == $t::MIN && b == !0 { 5 } else { nonzero };
                outcomes(
                    [
                        a.overflowing_add(b), a.overflowing_sub(b), a.overflowing_mul(b),
                        spelt(a.checked_add(b), 0), spelt(a.checked_sub(b), 0), spelt(a.checked_mul(b), 0),
                        spelt(a.checked_div(b), 0), spelt(a.checked_rem(b), 0), spelt(a.checked_neg(), 0),
                    ],
                    [
                        a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b), a.abs_diff(b) as $t,
                        a.wrapping_div(nonzero), a.wrapping_rem(nonzero), a.div_euclid(safe), a.rem_euclid(safe),
                        a.wrapping_shl(count), a.wrapping_shr(count), a.rotate_left(count), a.rotate_right(count),
                        a.swap_bytes(), a.count_zeros() as $t, a.leading_ones() as $t, a.trailing_ones() as $t,
                        a.wrapping_pow(count), (a % 4).pow(count % 5), (&a).midpoint(b), $t::isqrt(a.max(0)),
                        positive.ilog2() as $t, positive.ilog10() as $t,
                    ],
                )
            }
            agree!(dev, operate: [$t; 2] => Outcomes<$t, 9, 22>, edges!($t));
        })* };
    }
    each_width!(i8 u8 i16 u16 i32 u32 i64 u64 isize usize);
    Ok(())
}

fn powers_shifts_and_bytes(dev: &Device) -> Result<()> {
    macro_rules! each_width {
        ($($t:ident: |$a:ident| $own:expr;)*) => { $({
            #[device]
            fn operate([a, b]: [$t; 2]) -> Outcomes<$t, 10, 7> {
                let (count, $a) = (b as u32 % 70, a);
                let logarithm = a.checked_ilog2().zip(a.checked_ilog10()).map(|(a, b)| (a + b) as $t);
                outcomes(
                    [
                        a.overflowing_pow(count), spelt(a.checked_pow(count), 0), a.overflowing_neg(),
                        spelt(a.checked_shl(count), 0), spelt(a.checked_shr(count), 0), spelt(logarithm, 0),
                        spelt(a.checked_div_euclid(b), 0), spelt(a.checked_rem_euclid(b), 0), spelt($own, 0),
                        (0, i16::try_from(a).is_ok() ^ u32::try_from(b).is_ok()),
                    ],
                    [
                        a.saturating_pow(count), a.unbounded_shl(count), a.unbounded_shr(count), a.saturating_div(b | 1),
                        a.max(1).ilog(b.max(2)) as $t, $t::from_le_bytes(a.to_be_bytes()), a.to_le_bytes()[0] as $t,
                    ],
                )
            }
            agree!(dev, operate: [$t; 2] => Outcomes<$t, 10, 7>, edges!($t));
        })* };
    }
    each_width! {
        i8: |n| n.checked_abs();
        u16: |n| n.checked_next_power_of_two();
        i32: |n| Some(n.saturating_abs() ^ n.saturating_neg() >> 1);
        u64: |n| n.checked_next_power_of_two();
    }
    Ok(())
}

fn methods_of_signed_integers(dev: &Device) -> Result<()> {
    macro_rules! each_width {
        ($($t:ident)*) => { $({
            #[device]
            fn operate([a, b]: [$t; 2]) -> Outcomes<$t, 6, 4> {
                let b = b.cast_unsigned();
                outcomes(
                    [
                        a.overflowing_add_unsigned(b), spelt(a.checked_add_unsigned(b), 0),
                        a.overflowing_sub_unsigned(b), spelt(a.checked_sub_unsigned(b), 0),
                        (a.signum(), a.is_positive()), ((a.unsigned_abs() / 2) as $t, a.is_negative()),
                    ],
                    [
                        a.wrapping_add_unsigned(b), a.saturating_add_unsigned(b),
                        a.wrapping_sub_unsigned(b), a.saturating_sub_unsigned(b),
                    ],
                )
            }
            agree!(dev, operate: [$t; 2] => Outcomes<$t, 6, 4>, edges!($t));
        })* };
    }
    each_width!(i8 i16 i32 i64);
    Ok(())
}

fn methods_of_unsigned_integers(dev: &Device) -> Result<()> {
    macro_rules! each_width {
        ($($t:ident)*) => { $({
            #[device]
            fn operate([a, b]: [$t; 2]) -> Outcomes<$t, 3, 3> {
                let (offset, lower_half) = (b.cast_signed(), a.min($t::MAX / 2 + 1));
                outcomes(
                    [
                        a.overflowing_add_signed(offset), spelt(a.checked_add_signed(offset), 0),
                        (lower_half.next_power_of_two(), a.is_power_of_two()),
                    ],
                    [a.wrapping_add_signed(offset), a.saturating_add_signed(offset), lower_half.next_multiple_of((b / 2).max(1))],
                )
            }
            agree!(dev, operate: [$t; 2] => Outcomes<$t, 3, 3>, edges!($t));
        })* };
    }
    each_width!(u8 u16 u32 u64);
    Ok(())
}

/// A debug build of the host would panic here.
fn integer_methods_wrap_as_in_release(dev: &Device) -> Result<()> {
    #[kernel]
    fn overflow(x: &mut [u8]) {
        (x[0], x[1], x[2]) = (x[0].pow(6), x[1].next_power_of_two(), x[2].next_multiple_of(100));
    }
    let mut x = Array::from_slice(dev, 3, &[3, 129, 201])?;
    overflow(Grid::new(1, 1), &mut x)?;
    assert_eq!(x.to_vec()?, [217, 0, 44]);
    Ok(())
}

fn integer_methods_panic(dev: &Device) -> Result<()> {
    #[kernel]
    fn attempt(method: usize, a: i32, b: i32, result: &mut [i32]) {
        result[0] = match method {
            0 => a.wrapping_div(b),
            1 => a.wrapping_rem(b),
            2 => a.div_euclid(b),
            3 => a.rem_euclid(b),
            4 => (a as u32).next_multiple_of(b as u32) as i32,
            5 => a.ilog2() as i32,
            6 => a.ilog10() as i32,
            _ => a.isqrt(),
        };
    }
    let by_zero = (0..5).map(|method| (method, 1, 0, "by zero"));
    for (method, a, b, expected) in by_zero.chain([
        (2, i32::MIN, -1, "overflows"),
        (3, i32::MIN, -1, "overflows"),
        (5, 0, 0, "logarithm of 0"),
        (6, -4, 0, "logarithm of -4"),
        (7, -1, 0, "square root of -1"),
    ]) {
        let mut result = Array::zeros(dev, 1)?;
        let text = message(attempt(Grid::new(1, 1), method, a, b, &mut result).and_then(|()| dev.sync()));
        assert!(text.contains(expected), "{text}");
    }
    Ok(())
}

fn methods_of_floats(dev: &Device) -> Result<()> {
    macro_rules! each_width {
        ($($t:ident)*) => { $({
            #[device]
            fn operate([a, b]: [$t; 2]) -> Outcomes<$t, 4, 4> {
                outcomes(
                    [
                        (a.round(), a.is_normal()), (a.fract(), a.is_subnormal()),
                        (a.signum(), a.is_sign_positive()), (a.midpoint(b), a.is_sign_negative()),
                    ],
                    [a.div_euclid(b), a.rem_euclid(b), a.to_degrees(), a.to_radians()],
                )
            }
            let last_fraction = 1.0 / $t::EPSILON - 0.5;
            // MinGW rounds the number just below a half to 1.
            let below_half = if cfg!(all(windows, target_env = "gnu")) { 0.499 } else { $t::next_down(0.5) };
            let edges = [0.5, below_half, last_fraction, $t::MAX, $t::MIN_POSITIVE, $t::from_bits(3), $t::NAN];
            let values = [&FLOATS.map(|x| x as $t)[..], &edges, &edges.map(|x| -x)].concat();
            agree!(dev, operate: [$t; 2] => Outcomes<$t, 4, 4>, pairs(&values));
        })* };
    }
    each_width!(f32 f64);
    Ok(())
}

fn methods_of_any_float(dev: &Device) -> Result<()> {
    #[device]
    fn operate<T: Float>(x: T) -> [f64; 8] {
        let [a, b, c, d, e] = [x.round(), x.fract(), x.recip(), x.signum(), x.clamp(T::of(-1.0), T::of(2.0))];
        let [f, g, h] = [x.is_nan(), x.is_finite(), x.is_infinite()].map(|flag| if flag { 1.0 } else { 0.0 });
        [a.to_f64(), b.to_f64(), c.to_f64(), d.to_f64(), e.to_f64(), f, g, h]
    }
    #[kernel]
    fn each<T: Float>(x: &[T], out: &mut [[f64; 8]]) {
        out[thread::global_x()] = operate(x[thread::global_x()]);
    }
    fn agree<T: Float>(dev: &Device) -> Result<()> {
        let x = [0.0, -0.0, 0.4999, 0.5, -2.5, 3.0, 1023.5, f64::NEG_INFINITY, f64::NAN].map(T::of);
        let mut out = Array::zeros(dev, x.len())?;
        each(Grid::new(1, x.len()), &Array::from_slice(dev, x.len(), &x)?, &mut out)?;
        assert_eq!(format!("{:?}", out.to_vec()?), format!("{:?}", x.map(operate)));
        Ok(())
    }
    agree::<f32>(dev).and(agree::<f64>(dev)).and(agree::<cuprous::f16>(dev)).and(agree::<cuprous::bf16>(dev))
}

fn methods_of_complex_numbers(dev: &Device) -> Result<()> {
    macro_rules! each_width {
        ($($t:ident)*) => { $({
            #[device]
            fn operate([a, b]: [$t; 2]) -> [Complex<$t>; 5] {
                let z = Complex::new(a, b);
                [z.conj(), (&z).scale(b), z.unscale(0.3), z.inv(), Complex::<$t>::i() + z.norm_sqr()]
            }
            agree!(dev, operate: [$t; 2] => [Complex<$t>; 5], pairs(&FLOATS.map(|x| x as $t)));
        })* };
    }
    each_width!(f32 f64);
    Ok(())
}

fn lossless_conversions(dev: &Device) -> Result<()> {
    #[device]
    fn widen(n: i32) -> Outcomes<f64, 1, 8> {
        let (flag, byte) = (n < 0, n as u8);
        let wide: i64 = (n as i8).into();
        outcomes(
            [(n.into(), bool::from(flag))],
            [
                f64::from(n as u32),
                f64::from(n as f32 / 3.0),
                f64::from(flag),
                f32::from(f16::from(byte)).into(),
                u32::from(flag).into(),
                usize::from(byte) as f64,
                (wide + i64::from(-7)) as f64,
                f64::from(0.1),
            ],
        )
    }
    agree!(dev, widen: i32 => Outcomes<f64, 1, 8>, [0, 1, -1, 200, i32::MIN, i32::MAX]);
    Ok(())
}

fn known_answers_from_run_time_values(dev: &Device) -> Result<()> {
    #[device]
    struct Wall {
        height: f32,
    }

    #[kernel]
    fn answer(x: &[f32], beyond: usize, out: &mut [[u32; 10]]) {
        let mut half = 256 / 2;
        half /= 2;
        let wall = if x[0] > 0.0 { Wall { height: 1.0 } } else { Wall { height: 2.0 } };
        let level = if x[0] < 0.0 { 1.0 } else { 2.0 };
        let [a, b, c, d] = [x[5], x[6], x[7], x[8]].map(|v| v as u8 as u32);
        let is_positive = beyond < x.len() && x[beyond] > 0.0;
        let (cancelled, tiny) = (x[0] * x[1] - x[2] * x[3], x[4] / 4.0);
        out[0] = [
            half,
            wall.height as u32,
            level as u32,
            is_positive as u32,
            cancelled.to_bits(),
            tiny.to_bits(),
            a,
            b,
            c,
            d,
        ];
    }

    let x = [4097.0, 4097.0, 4097.0, 4097.0, f32::MIN_POSITIVE, -3.0, 2.9, 300.0, f32::NAN];
    let mut out = Array::zeros(dev, 1)?;
    answer(Grid::new(1, 1), &Array::from_slice(dev, x.len(), &x)?, 1 << 40, &mut out)?;
    assert_eq!(out.item()?, [64, 1, 2, 0, 0, 0x0020_0000, 0, 2, 255, 0]);
    Ok(())
}
