//! References, enums, generics and traits.

use std::ops::{Add, AddAssign, Mul, Neg};

use cuprous::Result;
use cuprous::prelude::*;

use super::{compare, pairs};

crate::cases! {
    arrays_and_references,
    enums_and_patterns,
    generics_and_traits,
    derived_equality,
    numbered_fields_compare_in_their_declared_order,
    assignments_take_structs_apart,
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

fn numbered_fields_compare_in_their_declared_order(dev: &Device) -> Result<()> {
    #[device]
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    struct Version(i32, i32);

    #[device]
    fn order([major, minor]: [i32; 2]) -> [bool; 3] {
        let (backwards, updated) =
            (Version { 1: minor, 0: major }, Version { 1: minor, ..Version(major, 0) });
        [backwards < Version(1, 1), updated >= Version(1, 1), (updated, 0) <= (Version(1, 1), 0)]
    }
    agree!(dev, order: [i32; 2] => [bool; 3], pairs(&[0, 1, 2]));
    Ok(())
}

fn assignments_take_structs_apart(dev: &Device) -> Result<()> {
    #[device]
    struct Point<T>(T, T, T);

    #[device]
    struct Probe {
        at: Point<i32>,
        weight: i32,
        pair: (i32, i32),
    }

    #[device]
    fn probe(n: i32) -> Probe {
        Probe { at: Point(n, n + 1, n + 2), weight: 10 * n, pair: (-n, 7) }
    }

    #[device]
    fn scatter(n: i32) -> [i32; 7] {
        let (mut items, mut i, mut weight, mut last) = ([0; 3], 0, 1, 2);
        Point(items[0], _, items[1]) = probe(n + weight + last).at;
        Point(i, ..) = Point(i + 2, 0, 0);
        let unset;
        Probe { pair: (items[i], unset), .. } = probe(n + 1);
        let mut refresh = || Probe { weight, at: Point(.., last), pair: _ } = probe(n + 2);
        refresh();
        [items[0], items[1], items[2], i as i32, weight, last, unset]
    }
    agree!(dev, scatter: i32 => [i32; 7], -1..3);
    Ok(())
}
