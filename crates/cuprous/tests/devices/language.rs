//! Device code means what it means on the host: each function here runs on both, and they must agree.

#![allow(clippy::all, reason = "the point is to use the language in odd ways")]

use std::fmt::Debug;

use cuprous::prelude::*;
use cuprous::{Complex, Result, bf16, f16};

crate::cases! {
    integers_wrap_and_truncate,
    casts_saturate,
    floats_round_each_step,
    halves_and_complex_numbers,
    branches_and_jumps,
    loops_over_ranges,
    loops_over_slices,
    constants_and_inference,
    a_right_side_may_shadow_its_target,
    debug_assertions_settle_types_but_do_not_run,
    small_methods,
}

/// Runs `$function` on each input, on the device and on the host. NaNs count as equal.
macro_rules! agree {
    ($dev:expr, $function:path: $input:ty => $output:ty, $inputs:expr) => {{
        #[kernel]
        fn apply(x: &[$input], y: &mut [$output]) {
            let i = thread::global_x();
            if i < x.len() {
                y[i] = $function(x[i]);
            }
        }
        let inputs: Vec<$input> = $inputs.into_iter().collect();
        let mut outputs = Array::zeros($dev, inputs.len())?;
        apply(Grid::cover(inputs.len()), &Array::from_slice($dev, inputs.len(), &inputs)?, &mut outputs)?;
        compare(&inputs, &outputs.to_vec()?, $function);
    }};
}

#[track_caller]
fn compare<A: Copy + Debug, B: Debug>(inputs: &[A], outputs: &[B], host: fn(A) -> B) {
    for (&input, output) in inputs.iter().zip(outputs) {
        assert_eq!(format!("{output:?}"), format!("{:?}", host(input)), "for {input:?}");
    }
}

fn pairs<T: Copy>(values: &[T]) -> Vec<[T; 2]> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b])).collect()
}

const FLOATS: [f64; 18] = [
    0.0,
    -0.0,
    1.0,
    -3.0,
    2.9,
    -2.5,
    0.1,
    300.0,
    4097.0,
    65_520.0,
    3e9,
    -1e19,
    1e300,
    1e-40,
    5e-324,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

fn integers_wrap_and_truncate(dev: &Device) -> Result<()> {
    macro_rules! each_width {
        ($($t:ty)*) => { $({
            #[device]
            fn operate([a, b]: [$t; 2]) -> [$t; 12] {
                let divisor = if b == 0 || b == !0 { 3 } else { b };
                let bits = a.count_ones() + 3 * a.leading_zeros() + 5 * a.trailing_zeros();
                [
                    a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a / divisor, a % divisor, a.wrapping_neg(),
                    (a & b) ^ (!a | 1), a << (b & 7) as u8 >> 2, a.min(b).max(1), a.reverse_bits(), bits as $t,
                    (a < b) as $t + 2 * (a >= b) as $t + 4 * (a != b) as $t,
                ]
            }
            agree!(dev, operate: [$t; 2] => [$t; 12], pairs(&[0, 1, 7, 100, <$t>::MAX, <$t>::MIN, !0, !6]));
        })* };
    }
    each_width!(i8 u8 i16 u16 i32 u32 i64 u64);

    // A debug build of the host would panic here.
    #[kernel]
    fn overflow(x: &mut [i32], count: u32) {
        (x[0], x[1], x[2]) = (x[0] + 1, -x[1], x[2] << count);
    }
    let mut x = Array::from_slice(dev, 3, &[i32::MAX, i32::MIN, 1])?;
    overflow(Grid::new(1, 1), &mut x, 33)?;
    assert_eq!(x.to_vec()?, [i32::MIN, i32::MIN, 2]);
    Ok(())
}

fn casts_saturate(dev: &Device) -> Result<()> {
    #[device]
    fn from_floats(x: f64) -> [i64; 14] {
        let y = x as f32;
        [
            x as u8 as _,
            x as i8 as _,
            x as i16 as _,
            x as u32 as _,
            x as i32 as _,
            x as u64 as _,
            x as i64,
            y as u8 as _,
            y as i8 as _,
            y as u16 as _,
            y as u32 as _,
            y as i32 as _,
            y as u64 as _,
            y as i64,
        ]
    }
    agree!(dev, from_floats: f64 => [i64; 14], FLOATS);

    #[device]
    fn from_integers(n: i64) -> [f64; 8] {
        let chain = 300u32 as u8 as u32 + (n as i8 as u16 as u32);
        [
            n as f32 as f64,
            n as u64 as f32 as f64,
            n as u64 as f64,
            n as i16 as f64,
            n as u32 as f32 as f64,
            n as u8 as f64,
            chain as f64,
            (n > 0) as u8 as f64,
        ]
    }
    agree!(dev, from_integers: i64 => [f64; 8], [0, -1, 200, -40_000, (1 << 24) + 1, (1 << 53) + 1, i64::MIN, i64::MAX]);
    Ok(())
}

fn floats_round_each_step(dev: &Device) -> Result<()> {
    macro_rules! each_width {
        ($($t:ident)*) => { $({
            #[device]
            fn operate([a, b]: [$t; 2]) -> [$t; 14] {
                let flags = (a < b) as u8 + 2 * (a != b) as u8 + 4 * a.is_nan() as u8 + 8 * a.is_finite() as u8 + 16 * !(a >= b) as u8;
                [
                    a * b - b * a, a.mul_add(b, -(a * b)), a / b, a % b, a.sqrt(), a.abs().copysign(-1.0), a.floor(), a.ceil(),
                    a.trunc(), a.round_ties_even(), a.max(b) + 0.0, a.clamp(-1.0, 2.0), $t::MIN_POSITIVE / (a * 4.0), flags as $t,
                ]
            }
            agree!(dev, operate: [$t; 2] => [$t; 14], pairs(&FLOATS.map(|x| x as $t)));
        })* };
    }
    each_width!(f32 f64);
    Ok(())
}

fn halves_and_complex_numbers(dev: &Device) -> Result<()> {
    #[device]
    fn operate<T: Float>([a, b]: [T; 2]) -> [T; 5] {
        [(a + b) - a, a * b, -a / b, a.sqrt(), if a < b { T::of(a.to_f64() * 1.000_976_563) } else { b }]
    }
    agree!(dev, operate::<f16>: [f16; 2] => [f16; 5], pairs(&FLOATS.map(f16::of)));
    agree!(dev, operate::<bf16>: [bf16; 2] => [bf16; 5], pairs(&FLOATS.map(bf16::of)));

    #[device]
    fn complex([a, b]: [f32; 2]) -> [Complex<f32>; 4] {
        let (mut z, w) = (Complex::new(a, b), Complex { re: b, im: 0.3 });
        z.im += 1.0;
        [z * w - z, -z / w, 2.0 / z + 1.0, if z == w { z } else { 3.0 - w * a }]
    }
    agree!(dev, complex: [f32; 2] => [Complex<f32>; 4], pairs(&[0.0, 1.0, -0.7, 13.25]));
    Ok(())
}

fn branches_and_jumps(dev: &Device) -> Result<()> {
    #[device]
    fn halved(mut n: i32) -> i32 {
        if n < 0 {
            return -1;
        }
        n /= 2;
        n
    }

    #[device]
    fn jump(n: i32) -> [i32; 5] {
        let mut pairs = 0;
        'outer: for i in 0..10 {
            for j in 0..10 {
                if j > i {
                    continue 'outer;
                } else if i * j > n {
                    break 'outer;
                }
                pairs += halved(n - j);
            }
        }
        let (mut m, mut steps) = (n.abs() + 1, 0);
        let steps = loop {
            if m == 1 {
                break steps;
            }
            m = if m % 2 == 0 { m / 2 } else { 3 * m + 1 };
            steps += 1;
        };
        let class = 'found: {
            if n > 20 || !(n > -3 && n != 5) {
                break 'found 1;
            }
            if n == 1000 {
                panic!("no thread comes here");
            }
            2
        };
        let table = [3, -1, 4];
        let is_positive = (n as usize) < table.len() && table[n as usize] > 0;
        let late;
        if n % 3 == 0 {
            late = 7
        } else {
            late = n
        }
        [pairs, steps, class, is_positive as i32, late]
    }
    agree!(dev, jump: i32 => [i32; 5], -5..90);
    Ok(())
}

fn loops_over_ranges(dev: &Device) -> Result<()> {
    #[device]
    fn mix(hash: &mut u32, item: i8) {
        *hash = hash.wrapping_mul(31).wrapping_add(item as u32);
    }

    #[device]
    fn visit([a, b]: [i8; 2]) -> [u32; 9] {
        let mut hashes = [1; 9];
        let step = (a as u8 % 4) as usize * 40 + 3;
        for i in a..b {
            mix(&mut hashes[0], i)
        }
        for i in a..=b {
            mix(&mut hashes[1], i)
        }
        for i in (a..=b).rev() {
            mix(&mut hashes[2], i)
        }
        for i in (a..b).step_by(step) {
            mix(&mut hashes[3], i)
        }
        for i in (a..=b).step_by(step) {
            mix(&mut hashes[4], i)
        }
        for i in (a..b).rev().step_by(step) {
            mix(&mut hashes[5], i)
        }
        for i in (a as i16..=b as i16).step_by(step).rev() {
            mix(&mut hashes[6], i as i8)
        }
        for (n, (i, j)) in (a..b).zip(3..40).enumerate().rev().step_by(2) {
            mix(&mut hashes[7], i ^ j ^ n as i8)
        }
        for (i, j) in (a..b).zip(5u32..) {
            mix(&mut hashes[8], i ^ j as i8)
        }
        hashes
    }
    agree!(dev, visit: [i8; 2] => [u32; 9], pairs(&[-128, -127, -5, 0, 1, 2, 43, 126, 127]));
    Ok(())
}

fn loops_over_slices(dev: &Device) -> Result<()> {
    #[device]
    fn dot(a: &[f32], b: &[f32]) -> f32 {
        let mut sum = 0.0;
        for (x, &y) in a.iter().zip(b) {
            sum += x * y;
        }
        sum
    }

    #[device]
    fn visit(n: usize) -> [f32; 6] {
        let mut items = [1.0, 2.0, 3.0, 4.0, 5.0];
        for (i, item) in items[n..].iter_mut().rev().enumerate() {
            *item *= i as f32;
        }
        for item in &mut items {
            *item += 0.5;
        }
        let mut last = 0.0;
        for item in items {
            last = last * 2.0 + item;
        }
        let empty = items[..n].is_empty() as u8 as f32;
        [
            dot(&items, &items[n..]),
            items[..n].iter().sum(),
            items[1..=3].iter().copied().step_by(2).sum(),
            last,
            empty,
            items[..].len() as f32,
        ]
    }
    agree!(dev, visit: usize => [f32; 6], 0..=5);
    Ok(())
}

fn constants_and_inference(dev: &Device) -> Result<()> {
    const TABLE: [[u16; 2]; 3] = [[1, 2], [3, 4], [5, 600]];
    static BIAS: (f64, Option<u8>) = (0.25, Some(3));

    #[device]
    #[allow(non_snake_case)]
    fn infer(n: usize) -> [f64; 6] {
        let (mut sum, mut count, L) = (0.0, 0, 254 / 2);
        count += 1;
        sum += [1.5f32, 2.5][count];
        let (bias, Some(extra)) = BIAS else { unreachable!() };
        let wide = (5_000_000_000 as u64 + (!0 as u64 >> 60) + b'a' as u64) as f64;
        [
            (2.0 * sum + 1.0).sqrt() as f64,
            TABLE[n][1] as f64 + bias,
            wide,
            1.000_000_059_604_644_8 as f32 as f64,
            (L / extra) as f64,
            std::f64::consts::PI,
        ]
    }
    agree!(dev, infer: usize => [f64; 6], 0..3);
    Ok(())
}

fn a_right_side_may_shadow_its_target(dev: &Device) -> Result<()> {
    #[device]
    fn shadow(n: i32) -> [i32; 4] {
        let (mut x, mut y, mut i) = (1, n, 0);
        x = match Some(n + x) {
            Some(x) => x + 10,
            None => 0,
        };
        y = {
            let y = y * 2;
            y + 1
        };
        i = 'found: {
            for i in i + 3..n {
                break 'found i;
            }
            -1
        };
        let late;
        late = {
            let late = n + 1;
            late * 2
        };
        [x, y, i, late]
    }
    agree!(dev, shadow: i32 => [i32; 4], [2, 7]);
    Ok(())
}

fn debug_assertions_settle_types_but_do_not_run(dev: &Device) -> Result<()> {
    #[kernel]
    fn shift(x: &mut [i64]) {
        let mut mask = 1;
        debug_assert!(mask <= x[9], "{mask}");
        mask <<= 40;
        x[0] = mask as i64;
    }
    let mut x = Array::zeros(dev, 1)?;
    shift(Grid::new(1, 1), &mut x)?;
    assert_eq!(x.item()?, 1 << 40);
    Ok(())
}

fn small_methods(dev: &Device) -> Result<()> {
    #[device]
    fn apply_all([a, b]: [u32; 2]) -> [u32; 8] {
        let flags = a.is_multiple_of(b) as u32
            + 2 * (1..b).contains(&a) as u32
            + 4 * (0.0..=b as f32).contains(&(a as f32)) as u32;
        let mut all =
            [a.div_ceil(b.max(1)), a.saturating_sub(b), a.abs_diff(b), a.clamp(1, 6), flags, 0, 0, 0];
        all[5..].fill(b);
        all[6..].copy_from_slice(&[a, 9]);
        all.swap(a as usize % 8, 7);
        all
    }
    agree!(dev, apply_all: [u32; 2] => [u32; 8], pairs(&[0, 1, 3, 6, 7, u32::MAX]));
    Ok(())
}

// Last, so that it sees `agree!`.
pub(crate) mod closures;
pub(crate) mod crates;
pub(crate) mod lookup;
pub(crate) mod numbers;
pub(crate) mod standard;
pub(crate) mod traits;
pub(crate) mod types;
