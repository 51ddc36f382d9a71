//! Random numbers for one thread. `docs/random.md` defines every value, and none may ever change.

use cuprous_compiler::ir::Type;
use cuprous_macros::{Element, library};

use super::philox::philox;
use crate::Float;
use crate::maths::{joined, mul_high};
use crate::special::{cospi, sinpi};
use crate::twin::methods::convert;

/// Stands for 2^64 independent [`Sequence`]s. [`Rng::key`](crate::Rng::key) makes one, for a kernel to take or a closure
/// to capture.
///
/// The same key and index always give the same numbers, so take a new key for each launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Element)]
pub struct Key {
    cipher: u64,
    /// The position of each sequence's first block. With it, keys have 128 bits, and do not repeat by chance.
    start: u64,
}

impl Key {
    pub(super) fn new(seed: u64, draw: u64) -> Self {
        let [a, b, c, d] = philox([draw, 0], seed);
        Self { cipher: joined(b, a), start: joined(d, c) }
    }
}

#[library]
impl Key {
    /// The sequence with that number, from its start. Give each thread, or each item of work, its own.
    pub fn sequence(self, index: usize) -> Sequence {
        Sequence { cipher: self.cipher, position: self.start, index: index as u64, words: [0; 4], left: 0 }
    }
}

/// A sequence of random numbers, in kernels, in closures and on the host alike. See [`Key::sequence`].
///
/// ```
/// # use cuprous::prelude::*;
/// let key = Rng::seed(1).key();
/// let (mut one, mut twin) = (key.sequence(0), key.sequence(0));
/// let (low, high) = (twin.next_u32() as u64, twin.next_u32() as u64);
/// assert_eq!(one.next_u64(), high << 32 | low);
/// assert_eq!(one.normal::<f32>(), twin.normal_pair::<f32>()[0]);
/// assert!(one.uniform::<f64>() < 1.0);
/// assert_eq!((0..100).map(|_| one.at_most(5)).max(), Some(5));
/// ```
#[library]
#[derive(Clone, Debug)]
pub struct Sequence {
    cipher: u64,
    /// That of the next block.
    position: u64,
    index: u64,
    /// The first `left` of these are unused. They move down, since an index would take them out of registers.
    words: [u32; 4],
    left: u32,
}

#[library]
impl Sequence {
    /// 32 random bits.
    pub fn next_u32(&mut self) -> u32 {
        if self.left == 0 {
            self.words = philox([self.position, self.index], self.cipher);
            (self.position, self.left) = (self.position.wrapping_add(1), 4);
        }
        let [next, a, b, c] = self.words;
        (self.words, self.left) = ([a, b, c, c], self.left - 1);
        next
    }

    /// 64 random bits.
    pub fn next_u64(&mut self) -> u64 {
        let low = self.next_u32();
        joined(self.next_u32(), low)
    }

    /// A number from 0 to below 1.
    pub fn uniform<T: Float>(&mut self) -> T {
        if size_of::<T>() == 8 {
            return cast((self.next_u64() >> 11) as f64 * const { 1.0 / (1u64 << 53) as f64 });
        }
        let single = (self.next_u32() >> 8) as f32 * const { 1.0 / (1u32 << 24) as f32 };
        // Rounding to the nearest half could give 1.
        cast(f32::from_bits(single.to_bits() & const { kept_bits::<T>() }))
    }

    /// A number from the standard normal distribution: the first of a [pair](Self::normal_pair).
    pub fn normal<T: Float>(&mut self) -> T {
        self.normal_pair::<T>()[0]
    }

    /// Two independent numbers from the standard normal distribution, for little more than one takes.
    pub fn normal_pair<T: Float>(&mut self) -> [T; 2] {
        if size_of::<T>() == 8 {
            box_muller(self.next_u64() as f64, const { 1.0 / (1u128 << 64) as f64 }, self.uniform::<f64>())
        } else {
            box_muller(self.next_u32() as f32, const { 1.0 / (1u64 << 32) as f32 }, self.uniform::<f32>())
        }
    }

    /// A number from 0 to `last` inclusive, each as likely as any other.
    pub fn at_most(&mut self, last: usize) -> usize {
        let last = last as u64;
        (if last <= u32::MAX as u64 { self.at_most_u32(last as u32) } else { self.at_most_u64(last) })
            as usize
    }

    /// Lemire's method, from "Fast Random Integer Generation in an Interval" (2019), which rarely needs to divide.
    pub(super) fn at_most_u32(&mut self, last: u32) -> u64 {
        loop {
            let word = self.next_u32() as u64;
            let product = word * last as u64 + word;
            if product as u32 > last
                || product as u32 >= (!last).checked_rem(last.wrapping_add(1)).unwrap_or(0)
            {
                return product >> 32;
            }
        }
    }

    pub(super) fn at_most_u64(&mut self, last: u64) -> u64 {
        let count = last.wrapping_add(1);
        loop {
            let word = self.next_u64();
            let low = word.wrapping_mul(count);
            if count == 0 {
                return word;
            } else if low > last || low >= !last % count {
                return mul_high(word, count);
            }
        }
    }
}

/// The bits of an `f32` that `T` has room for.
const fn kept_bits<T: Float>() -> u32 {
    match T::LAYOUT.scalar() {
        Some(Type::F16) => u32::MAX << 13,
        Some(Type::BF16) => u32::MAX << 16,
        _ => u32::MAX,
    }
}

/// `steps` keeps all its bits where it is small, which is what makes the far tails.
#[library]
fn box_muller<W: Float, T: Float>(steps: W, step: W, turn: W) -> [T; 2] {
    // Under `fast_math`, a logarithm that is nearly zero may have the wrong sign.
    let radius = (steps.mul_add(step, step * W::of(0.5)).ln().abs() * W::of(2.0)).sqrt();
    [cast(radius * cospi(turn + turn)), cast(radius * sinpi(turn + turn))]
}

#[library]
#[intrinsic(|t, args| convert(t, args, T::LAYOUT.scalar()))]
fn cast<W: Float, T: Float>(x: W) -> T {
    T::of(x.to_f64())
}
