//! Device code means what it means on the host: each function here runs on both, and they must agree.

#![allow(clippy::all, reason = "the point is to use the language in odd ways")]

use std::fmt::Debug;
use std::ops::{Add, AddAssign, Mul, Neg};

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
    arrays_and_references,
    enums_and_patterns,
    generics_and_traits,
    constants_and_inference,
    a_right_side_may_shadow_its_target,
    debug_assertions_settle_types_but_do_not_run,
    derived_equality,
    small_methods,
    closures_capture,
    closures_are_passed_and_returned,
    iterators_with_closures,
    adaptors_from_either_end,
    options_and_the_question_mark,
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

fn arrays_and_references(dev: &Device) -> Result<()> {
    #[device]
    #[derive(Clone, Copy)]
    struct Cell {
        weights: [u32; 3],
        tag: (bool, u8),
    }

    #[device]
    fn larger<'a>(a: &'a mut u32, b: &'a mut u32) -> &'a mut u32 {
        if *a > *b { a } else { b }
    }

    #[device]
    fn juggle(n: usize) -> [u32; 6] {
        let mut grid = [[Cell { weights: [1, 2, 3], tag: (false, 9) }; 2]; 3];
        grid[n % 3][n % 2].weights[n / 3 % 3] += 10;
        grid[n / 2 % 3][1].tag = (true, n as u8);
        let (mut a, mut b, mut total) = (n as u32, 4, 0);
        *larger(&mut a, &mut b) += 100;
        // The second target appears only after the loop's body has read the first.
        let mut target = &mut a;
        let mut spare = Some(&mut b);
        for row in &grid {
            *target += row[0].weights[1];
            if let Some(next) = spare {
                target = next;
            }
            spare = None;
            let [first, .., last] = row[1].weights;
            total = total * 7 + first + last + if row[1].tag.0 { row[1].tag.1 as u32 } else { 0 };
        }
        let part: &[u32] = if n % 2 == 0 { &grid[0][0].weights } else { &grid[2][1].weights[1..] };
        let twice = &&part;
        [
            a,
            b,
            total,
            twice[1],
            twice.len() as u32,
            ((n, 2) < (4, n)) as u32 + 2 * (grid[0][0].weights == [1, 2, 3]) as u32,
        ]
    }
    agree!(dev, juggle: usize => [u32; 6], 0..20);
    Ok(())
}

fn enums_and_patterns(dev: &Device) -> Result<()> {
    #[device]
    #[derive(Clone, Copy)]
    enum Shape {
        Dot,
        Disc(f32),
        Rect { w: f32, h: f32 },
    }

    #[device]
    impl Shape {
        fn of(n: i32) -> Option<Self> {
            const LIMIT: i32 = 9;
            match n {
                i32::MIN..0 => None,
                0 | LIMIT => Some(Self::Dot),
                r @ 1..=4 if r % 2 == 1 => Some(Shape::Disc(r as f32)),
                _ => Some(Shape::Rect { h: 2.0, w: n as f32 }),
            }
        }

        fn area(&self) -> f32 {
            match self {
                Self::Dot => 0.0,
                Self::Disc(r) | Self::Rect { w: r, h: 1.0 } => 3.0 * r * r,
                Self::Rect { w, h } => w * h,
            }
        }
    }

    #[device]
    fn survey(n: i32) -> [f32; 3] {
        let mut best = None;
        for i in n - 3..n {
            let Some(shape) = Shape::of(i) else { continue };
            best = match best {
                Some((area, _)) if area >= shape.area() => best,
                _ => Some((shape.area(), shape)),
            };
        }
        if let Some((_, Shape::Rect { w, .. })) = &mut best {
            *w += 1.0;
        }
        match best {
            None => [-1.0; 3],
            Some((area, ref shape)) => {
                [area, shape.area(), matches!(shape, Shape::Disc(r) if *r > 2.0) as u8 as f32]
            }
        }
    }
    agree!(dev, survey: i32 => [f32; 3], -2..14);
    Ok(())
}

mod geometry {
    use super::*;

    #[derive(Clone, Copy, Debug, Element)]
    pub(super) struct Vec2<T>(pub(super) T, pub(super) T);

    #[device]
    impl<T: Add<Output = T>> Add for Vec2<T> {
        type Output = Self;
        fn add(self, other: Self) -> Self::Output {
            Self(self.0 + other.0, self.1 + other.1)
        }
    }

    #[device]
    impl Mul<Vec2<f32>> for f32 {
        type Output = Vec2<f32>;
        fn mul(self, v: Vec2<f32>) -> Vec2<f32> {
            Vec2(self * v.0, self * v.1)
        }
    }

    #[device]
    impl<T: Float> Neg for Vec2<T> {
        type Output = Self;
        fn neg(self) -> Self {
            Vec2(-self.0, -self.1)
        }
    }

    #[device]
    impl<T: Float> AddAssign for Vec2<T> {
        fn add_assign(&mut self, other: Self) {
            *self = *self + other;
        }
    }

    #[device]
    pub(super) trait Norm: Copy + Add<Output = Self> {
        const ZERO: Self;
        fn squared(&self) -> f32;
        fn norm(self) -> f32 {
            self.squared().sqrt()
        }
    }

    #[device]
    impl Norm for Vec2<f32> {
        const ZERO: Self = Vec2(0.0, 0.0);
        fn squared(&self) -> f32 {
            self.0 * self.0 + self.1 * self.1
        }
    }

    #[device]
    impl Norm for i32 {
        const ZERO: Self = 0;
        fn squared(&self) -> f32 {
            (self * self) as f32
        }
        fn norm(self) -> f32 {
            self as f32
        }
    }

    #[device]
    pub(super) fn total<T: Norm, const N: usize>(items: [T; N]) -> T {
        let mut sum = T::ZERO;
        for i in 0..N {
            sum = sum + items[i];
        }
        sum
    }
}

fn generics_and_traits(dev: &Device) -> Result<()> {
    use geometry::{Norm, Vec2, total as sum_of};

    #[device]
    fn evens(below: usize) -> impl Iterator<Item = usize> + use<> {
        (0..below).step_by(2)
    }

    #[device]
    fn describe(item: &impl Norm) -> f32 {
        item.norm()
    }

    #[device]
    fn combine(mut v: Vec2<f32>) -> [f32; 4] {
        v += 0.5 * -v;
        let sum = sum_of([v, Vec2(1.0, 2.0), v]);
        let _ = evens(3);
        [
            sum.0,
            describe(&sum),
            describe(&geometry::total::<i32, 2>([-3, v.1 as i32])),
            <Vec2<f32> as Norm>::squared(&v),
        ]
    }
    agree!(dev, combine: Vec2<f32> => [f32; 4], [Vec2(3.0, 4.0), Vec2(-0.1, 20.0)]);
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

fn derived_equality(dev: &Device) -> Result<()> {
    #[device]
    #[derive(Clone, Copy, PartialEq)]
    enum Wall {
        Open,
        Fixed(f32, Option<u8>),
    }

    #[device]
    fn wall(n: u8) -> Wall {
        if n == 0 {
            Wall::Open
        } else {
            Wall::Fixed(1.0 / (n / 2) as f32 * 0.0, if n % 2 == 0 { None } else { Some(n) })
        }
    }

    #[device]
    fn equal([a, b]: [u8; 2]) -> [bool; 4] {
        [wall(a) == wall(b), wall(a) != Wall::Open, Some(a) == Some(b), Some(wall(a)) != None]
    }
    agree!(dev, equal: [u8; 2] => [bool; 4], pairs(&[0, 1, 2, 3, 4, 5]));
    Ok(())
}

fn closures_capture(dev: &Device) -> Result<()> {
    #[device]
    fn capture(n: i32) -> [i32; 7] {
        let (mut total, mut scale, mut table) = (0, n, [1, 2, 3]);
        let mut add = |by| total += by;
        add(2);
        add(n);
        let scaled = move |x: i32| x * scale;
        scale += 100;
        let mut counter = move || {
            scale += 1;
            scale
        };
        counter();
        let mut copy = counter;
        copy();
        let mut part = &table[..2];
        let second = || part[1] + part.len() as i32;
        part = &table[1..];
        let before = second() + part[0];
        let mut bump = |(i, by): (usize, i32)| {
            if by < 0 {
                return;
            }
            let mut inner = || table[i] += by;
            inner();
        };
        bump((1, n));
        [total, scaled(3), scale, counter(), copy(), before, table[1]]
    }
    agree!(dev, capture: i32 => [i32; 7], -2..3);
    Ok(())
}

fn closures_are_passed_and_returned(dev: &Device) -> Result<()> {
    #[device]
    fn midpoint<T: Float, F: Fn(&T) -> T>(f: F, y: T, h: T) -> T {
        y + h * f(&(y + T::of(0.5) * h * f(&y)))
    }

    #[device]
    fn twice(mut f: impl FnMut(f32) -> f32, x: f32) -> f32 {
        let once = f(x);
        f(once)
    }

    #[device]
    fn adder(by: f32) -> impl Fn(f32) -> f32 {
        move |x| x + by
    }

    #[device]
    fn square<T: Float>(x: T) -> T {
        x * x
    }

    #[device]
    struct Spring(f32);

    #[device]
    impl Spring {
        fn step(&self, y: f32) -> f32 {
            midpoint(|y| -self.0 * y.abs(), y, 0.25)
        }
    }

    #[device]
    fn pass(x: f32) -> [f32; 5] {
        let chosen = if x > 1.0 { adder(1.0) } else { adder(x) };
        [
            Spring(3.0).step(x),
            twice(&chosen, 2.0),
            twice(square, x),
            twice(f32::sqrt, x),
            twice(|y| twice(|z| z * y, x), 1.5),
        ]
    }
    agree!(dev, pass: f32 => [f32; 5], [0.5, 1.75, 16.0]);
    Ok(())
}

fn iterators_with_closures(dev: &Device) -> Result<()> {
    #[device]
    fn consume(n: i32) -> [i32; 10] {
        let (items, mut calls, mut seen) = ([4, -1, 7, 7, 0, n], 0, 0);
        let dot = items.iter().zip(&items[1..]).enumerate().map(|(i, (a, b))| a * b * i as i32).sum();
        // A closure runs only for the items that are asked for.
        let lazy = (0..9)
            .map(|i| {
                calls += 1;
                items[i]
            })
            .step_by(2)
            .take(3)
            .fold(0, |hash, item| hash * 5 + item);
        items.iter().cloned().filter(|&item| item > n).for_each(|item| seen = seen * 10 + item);
        let mut rest = items.iter().copied();
        let found = rest.find(|item| *item >= n).unwrap_or(-9) * 100 + rest.next().unwrap_or(9);
        [
            dot,
            lazy,
            calls,
            seen,
            found,
            rest.count() as i32,
            items.iter().position(|&item| item == n).map_or(-1, |at| at as i32),
            items.iter().any(|&item| item > 7) as i32 + 2 * (0..n).all(|i| i < 4) as i32,
            (0..n).map(|i| (i * i % 7, i)).max().map_or(-1, |(_, i)| i) + 10 * *items.iter().min().unwrap(),
            (1..n).reduce(|a, b| a * 3 - b).unwrap_or_else(|| n - 50),
        ]
    }
    agree!(dev, consume: i32 => [i32; 10], -3..10);
    Ok(())
}

fn adaptors_from_either_end(dev: &Device) -> Result<()> {
    #[device]
    fn digest(hash: usize, item: usize) -> usize {
        hash.wrapping_mul(31).wrapping_add(item)
    }

    #[device]
    fn visit([a, b]: [usize; 2]) -> [usize; 7] {
        [
            (0..9).skip(a).take(b).fold(1, digest),
            (0..9).skip(a).take(b).rev().fold(1, digest),
            (0..a).chain(b..7).rev().fold(1, digest),
            (0..a).chain([b, 3]).filter(|i| i % 2 == 1).fold(1, digest),
            (a..20).map(|i| i * 3).step_by(b + 1).rev().fold(1, digest),
            (a..20).rev().step_by(b + 1).skip(1).enumerate().rev().map(|(i, j)| i * j).fold(1, digest),
            (a..).filter(|i| i % 3 == 0).skip(b).next().unwrap(),
        ]
    }
    agree!(dev, visit: [usize; 2] => [usize; 7], pairs(&[0, 1, 2, 5, 9, 12]));
    Ok(())
}

fn options_and_the_question_mark(dev: &Device) -> Result<()> {
    #[device]
    fn follow(links: &[usize], from: usize) -> Option<usize> {
        let next = *links.get(from)?;
        links.get(next).map(|last| last + 1).filter(|&last| last != 3)
    }

    #[device]
    fn chase(n: usize) -> [usize; 4] {
        let mut links = [2, 9, 1, 0];
        if let Some(link) = links.get_mut(n + 2) {
            *link += n;
        }
        let found = follow(&links, n);
        let flags = found.is_none() as usize + 2 * found.is_some_and(|last| last > 2) as usize;
        let ends = links[n.min(4)..].first().or(links[..0].last()).copied();
        [
            found.unwrap_or(77),
            found.and_then(|from| follow(&links, from)).unwrap_or(88),
            flags,
            ends.unwrap_or(99),
        ]
    }
    agree!(dev, chase: usize => [usize; 4], 0..6);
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
pub(crate) mod numbers;
