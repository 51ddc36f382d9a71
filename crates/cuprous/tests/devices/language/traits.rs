//! Derived and hand-written impls of the standard traits.

use std::cmp::Ordering;
use std::iter::Sum;
use std::ops::{Index, IndexMut};

use cuprous::prelude::*;
use cuprous::{Complex, Result, bf16, f16};

use super::{FLOATS, compare, pairs};

crate::cases! {
    enums_are_cast,
    derived_order,
    comparisons_by_hand,
    defaults_clones_and_conversions,
    indexing_by_hand,
    iterators_by_hand,
    halves_and_complex_numbers_everywhere,
}

#[device]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Solid = 300,
    #[default]
    Liquid = -2,
    Gas,
}

#[device]
fn phase(n: i32) -> Phase {
    const ALL: [Phase; 3] = [Phase::Solid, Phase::Liquid, Phase::Gas];
    ALL[n.rem_euclid(3) as usize]
}

#[device]
fn code(order: Option<Ordering>) -> i32 {
    order.map_or(9, |order| order as i32)
}

fn enums_are_cast(dev: &Device) -> Result<()> {
    #[device]
    fn cast(n: i32) -> [i64; 4] {
        [phase(n) as i64, phase(n) as u8 as i64, Phase::Gas as u32 as i64, n.cmp(&1) as i64]
    }
    agree!(dev, cast: i32 => [i64; 4], 0..3);
    Ok(())
}

fn derived_order(dev: &Device) -> Result<()> {
    #[device]
    #[derive(Clone, Copy, PartialEq, PartialOrd)]
    enum Event {
        Idle,
        Hit { time: f32, phase: Phase },
    }

    #[device]
    fn event(n: i32) -> Event {
        // The fields are written in the other order.
        let time = if n == 5 { f32::NAN } else { (4 - n / 2) as f32 };
        if n == 0 { Event::Idle } else { Event::Hit { phase: phase(n), time } }
    }

    #[device]
    fn order([a, b]: [i32; 2]) -> [i32; 10] {
        let (x, y, row) = (event(a), event(b), [a, b, 3]);
        [
            code(x.partial_cmp(&y)),
            (x < y) as i32 + 2 * (x >= y) as i32 + 4 * x.le(&y) as i32 + 8 * (&x != &y) as i32,
            phase(a).cmp(&phase(b)).reverse().then(a.cmp(&b)) as i32,
            phase(a).max(phase(b)).clamp(Phase::Gas, Phase::Solid) as i32,
            code(Some((a, x)).partial_cmp(&(b > 1).then_some((2, y)))),
            (row[..2] == row[1..]) as i32 + 2 * (row[..a as usize % 3] < row[b as usize % 3..]) as i32,
            std::cmp::min((a % 2, b), (b % 2, a)).1 + std::cmp::max(a, 3),
            [x, y].contains(&Event::Idle) as i32,
            (a.cmp(&b) == Ordering::Less) as i32 + 2 * a.cmp(&b).is_ge() as i32,
            Ord::min(a, b) + <i32 as Ord>::max(a, 2),
        ]
    }
    agree!(dev, order: [i32; 2] => [i32; 10], pairs(&[0, 1, 2, 3, 4, 5]));

    #[device]
    fn floats([a, b]: [f64; 2]) -> [i32; 3] {
        [a.total_cmp(&b) as i32, code(a.partial_cmp(&b)), f32::total_cmp(&(a as f32).max(-1e9), &0.0) as i32]
    }
    agree!(dev, floats: [f64; 2] => [i32; 3], pairs(&FLOATS));
    Ok(())
}

fn comparisons_by_hand(dev: &Device) -> Result<()> {
    #[device]
    #[derive(Clone, Copy, Eq)]
    struct Digit(i32);

    #[device]
    impl PartialEq for Digit {
        fn eq(&self, other: &Self) -> bool {
            self.0 % 10 == other.0 % 10
        }
    }

    #[device]
    impl PartialEq<i32> for Digit {
        fn eq(&self, other: &i32) -> bool {
            self.0 == -other
        }
    }

    #[device]
    impl Ord for Digit {
        fn cmp(&self, other: &Self) -> Ordering {
            (other.0 % 10).cmp(&(self.0 % 10))
        }
    }

    #[device]
    impl PartialOrd for Digit {
        fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
            Some(self.cmp(other))
        }
    }

    #[device]
    #[derive(PartialEq, PartialOrd)]
    struct Pair<T>(T, Option<[T; 2]>);

    #[device]
    fn is_sorted<T: PartialOrd>(items: &[T]) -> bool {
        items.windows(2).all(|pair| pair[0] <= pair[1])
    }

    #[device]
    fn order([a, b]: [i32; 2]) -> [i32; 7] {
        let (x, y) = (Digit(a), Digit(b));
        let (p, q) = (Pair(x, Some([y, x])), Pair(y, (a < 20).then(|| [x, Digit(3)])));
        [
            (x == y) as i32 + 2 * (x != -3) as i32 + 4 * (x > y) as i32,
            (p == q) as i32,
            code(p.partial_cmp(&q)),
            is_sorted(&[x, y, Digit(1)]) as i32,
            x.max(y).0 * 100 + x.min(y).0,
            [x, y, Digit(13)].into_iter().min().unwrap().0,
            (x, 1).cmp(&(y, a)) as i32,
        ]
    }
    agree!(dev, order: [i32; 2] => [i32; 7], pairs(&[1, 3, 13, 23, 7]));
    Ok(())
}

fn defaults_clones_and_conversions(dev: &Device) -> Result<()> {
    #[device]
    #[derive(Clone)]
    struct Gain(f32);

    #[device]
    impl Default for Gain {
        fn default() -> Self {
            Self(1.5)
        }
    }

    #[device]
    impl From<u8> for Gain {
        fn from(steps: u8) -> Self {
            Gain(f32::from(steps) / 4.0)
        }
    }

    #[device]
    impl From<Gain> for f32 {
        fn from(gain: Gain) -> f32 {
            -gain.0
        }
    }

    #[device]
    #[derive(Clone, Default)]
    struct Channel<T> {
        gains: [Gain; 2],
        state: (T, Option<Phase>, Phase),
    }

    #[device]
    fn fresh<T: Default + Clone>() -> [T; 2] {
        let one = T::default();
        [one.clone(), one]
    }

    #[device]
    fn convert(n: u8) -> [f32; 7] {
        let mut channel: Channel<f32> =
            Channel { gains: [n.into(), Gain::from(Gain::from(2))], ..Default::default() };
        let copy = channel.clone();
        let taken = std::mem::take(&mut channel.gains[0]);
        let narrow = i8::try_from(n).map_or(-1.0, f32::from) + u8::try_from(n as i8).is_ok() as u8 as f32;
        let pair: [u8; 2] = [n, 1, 2][n as usize % 2..].try_into().unwrap_or([7, 8]);
        [
            taken.into(),
            channel.gains[0].0 + copy.gains[0].0 + copy.gains[1].0,
            copy.state.0 + copy.state.1.unwrap_or_default() as i32 as f32 + copy.state.2 as i32 as f32,
            fresh::<Channel<u8>>()[1].gains[1].0,
            narrow,
            pair[0].into(),
            Complex::from(f32::from(n)).re,
        ]
    }
    agree!(dev, convert: u8 => [f32; 7], [0, 3, 128, 255]);
    Ok(())
}

#[device]
impl Index<Phase> for [u32] {
    type Output = u32;
    fn index(&self, phase: Phase) -> &u32 {
        if phase == Phase::Gas { &0 } else { &self[1] }
    }
}

fn indexing_by_hand(dev: &Device) -> Result<()> {
    /// Counts how often it is indexed mutably.
    #[device]
    struct Matrix<T, const N: usize>([[T; N]; N], u32);

    #[device]
    impl<T, const N: usize> Index<(usize, usize)> for Matrix<T, N> {
        type Output = T;
        fn index(&self, (i, j): (usize, usize)) -> &Self::Output {
            &self.0[i][j]
        }
    }

    #[device]
    impl<T, const N: usize> IndexMut<(usize, usize)> for Matrix<T, N> {
        fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut Self::Output {
            self.1 += 1;
            &mut self.0[i][j]
        }
    }

    #[device]
    fn trace<M: Index<(usize, usize), Output = [u32; 2]>>(matrix: &M) -> u32 {
        matrix[(0, 0)][0] + matrix[(1, 1)][1]
    }

    #[device]
    fn update(n: usize) -> [u32; 5] {
        let mut m = Matrix([[[1, 2]; 2]; 2], 0);
        m[(n % 2, 1)] = [5, 6];
        m[(0, n / 2 % 2)][0] += 10;
        m[(1, 1)].reverse();
        let len = m[(0, 0)].len() as u32;
        let [ref mut first, _] = m[(0, 0)];
        *first += 100;
        [trace(&m), m.1, len, m[(n % 2, 1)][0], m[(1, 1)][..][phase(n as i32)]]
    }
    agree!(dev, update: usize => [u32; 5], 0..4);
    Ok(())
}

fn iterators_by_hand(dev: &Device) -> Result<()> {
    /// It starts again after each `None`.
    #[device]
    #[derive(Clone)]
    struct Collatz(u32);

    #[device]
    impl Iterator for Collatz {
        type Item = u32;
        fn next(&mut self) -> Option<Self::Item> {
            let n = self.0;
            *self = Self(if n == 1 {
                6
            } else if n % 2 == 0 {
                n / 2
            } else {
                3 * n + 1
            });
            (n != 1).then_some(n)
        }
    }

    #[device]
    struct Cell([u32; 3]);

    #[device]
    impl<'a> IntoIterator for &'a Cell {
        type Item = &'a u32;
        type IntoIter = std::slice::Iter<'a, u32>;
        fn into_iter(self) -> Self::IntoIter {
            self.0.iter()
        }
    }

    #[device]
    impl Sum<u32> for Cell {
        fn sum<I: Iterator<Item = u32>>(items: I) -> Self {
            items.fold(Cell([0; 3]), |Cell([a, b, c]), item| Cell([b, c, a + item]))
        }
    }

    #[device]
    fn digest(items: impl Iterator<Item = u32>) -> u32 {
        items.fold(1, |hash, item| hash.wrapping_mul(31).wrapping_add(item))
    }

    #[device]
    fn walk(n: u32) -> [u32; 7] {
        let (mut steps, mut orbit) = (0, Collatz(n));
        for item in &mut orbit {
            steps += 1;
            if item > 20 {
                break;
            }
        }
        let mut weighted = 0;
        for item in &Collatz(n).sum::<Cell>() {
            weighted = weighted * 3 + item;
        }
        [
            steps,
            digest(orbit.by_ref().take(2)),
            digest(orbit),
            digest(Collatz(n).chain(Collatz(3)).step_by(2)),
            digest((0..3).zip(Collatz(n).skip(3)).map(|(a, b)| a * b)),
            digest(Collatz(n).cycle().take(9)),
            weighted,
        ]
    }
    agree!(dev, walk: u32 => [u32; 7], 1..10);
    Ok(())
}

fn halves_and_complex_numbers_everywhere(dev: &Device) -> Result<()> {
    macro_rules! each_half {
        ($($t:ident)*) => { $({
            #[device]
            fn operate([a, b]: [$t; 2]) -> [$t; 5] {
                let mut pair = (a, [b, $t::ONE]);
                pair.0 *= &b;
                pair.1[1] -= &a % b;
                let wide = $t::from_f32(f32::from(a) + b.to_f32());
                let least = if a.total_cmp(&b).is_lt() && Some(a) != None { -&a } else { $t::default() };
                [pair.0, pair.1[1], wide, least, $t::from(7u8)]
            }
            #[device]
            fn fold([a, b]: [$t; 2]) -> [$t; 2] {
                [[a, b, a].iter().sum(), [a, b, b].into_iter().product()]
            }
            let values = [0.0, 0.1, -3.0, 300.0].map($t::from_f32);
            agree!(dev, operate: [$t; 2] => [$t; 5], pairs(&values));
            // On ARM, the crate `half` folds `f16`s without widening them, and starts a product from zero.
            if [$t::ONE].into_iter().product::<$t>() == $t::ONE {
                agree!(dev, fold: [$t; 2] => [$t; 2], pairs(&values));
            }
        })* };
    }
    each_half!(f16 bf16);

    #[device]
    fn complex([a, b]: [f64; 2]) -> [Complex<f64>; 7] {
        const TURN: Complex<f64> = Complex::new(0.6, 0.8);
        let mut z = [Complex::new(a, b), TURN, Complex::default()];
        z[2] += &z[0] * &TURN;
        z[2] *= TURN;
        z[2] /= 3.0;
        z[1] -= a;
        [
            z[2],
            z.iter().sum(),
            z.iter().product(),
            -&z[1] / &z[0],
            b * &z[0],
            z[0] % TURN + z[0] % 0.25 + 7.0 % z[0],
            if z[..1] == [TURN] { a.into() } else { TURN },
        ]
    }
    agree!(dev, complex: [f64; 2] => [Complex<f64>; 7], pairs(&[0.6, 0.8, -13.25]));
    Ok(())
}
