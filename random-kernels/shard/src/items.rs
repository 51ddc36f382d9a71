//! Types and functions that any program may use. rustc compiles them once, and none can panic.

use std::ops::Add;

use cuprous::prelude::*;

/// The bits of a float, with every NaN the same.
#[device]
pub fn bits(value: f64) -> u64 {
    let bits = if value.is_nan() { 1 } else { value.to_bits() };
    bits ^ (bits >> 32)
}

/// Generic, with an early return.
#[device]
pub fn choose<T: Copy>(first: bool, one: T, other: T) -> T {
    if first {
        return one;
    }
    other
}

/// How many lie between the two, if any could.
#[device]
pub fn gap(low: usize, high: usize) -> Option<usize> {
    high.checked_sub(low)?.checked_sub(1)
}

/// A generic struct.
#[device]
#[derive(Clone, Copy)]
pub struct Pair<T> {
    /// One.
    pub left: T,
    /// The other.
    pub right: T,
}

#[device]
impl<T: Copy> Pair<T> {
    /// Writes through a reference that is chosen at run time.
    pub fn levelled_if(mut self, level: bool) -> Self {
        let right = self.right;
        let target = if level { &mut self.left } else { &mut self.right };
        *target = right;
        self
    }
}

/// A struct with an operator.
#[device]
#[derive(Clone, Copy)]
pub struct Span {
    start: usize,
    len: i32,
}

#[device]
impl Span {
    /// The length may be negative.
    pub fn new(start: usize, len: i32) -> Self {
        Self { start, len }
    }

    /// It wraps.
    pub fn end(&self) -> usize {
        self.start.wrapping_add(self.len as usize)
    }
}

#[device]
impl Add for Span {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), len: self.len.wrapping_add(other.len) }
    }
}

/// An enum with each kind of variant.
#[device]
#[derive(Clone, Copy)]
pub enum Step {
    /// Does nothing.
    Stay,
    /// Adds.
    Forward(u32),
    /// Multiplies and subtracts.
    Scale {
        /// The factor.
        by: u32,
        /// What to subtract.
        back: i8,
    },
}

#[device]
impl Step {
    /// The variant depends on `key`.
    pub fn of(key: i32, size: u32) -> Self {
        match key % 3 {
            0 => Self::Forward(size),
            1 | -1 => Self::Scale { by: size, back: key as i8 },
            _ => Self::Stay,
        }
    }

    /// It wraps.
    pub fn apply(self, index: usize) -> usize {
        match self {
            Self::Stay | Self::Scale { by: 0, .. } => index,
            Self::Forward(by) => index.wrapping_add(by as usize),
            Self::Scale { by, back } => index.wrapping_mul(by as usize).wrapping_sub(back as usize),
        }
    }
}
