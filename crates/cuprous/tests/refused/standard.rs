//! Parts of the standard library that have no device version, or need `#[device]`.

use std::ops::{Deref, Index};

use cuprous::prelude::*;

#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Element)]
struct Metres(f32);

#[device]
fn equal(a: Metres) -> bool {
    a == a
}

#[device]
fn default() -> Metres {
    Metres::default()
}

impl Index<usize> for Metres {
    type Output = f32;
    fn index(&self, _: usize) -> &f32 {
        &self.0
    }
}

#[device]
fn indexed(a: Metres) -> f32 {
    a[0]
}

impl From<f32> for Metres {
    fn from(length: f32) -> Self {
        Self(length)
    }
}

#[device]
fn converted() -> Metres {
    1f32.into()
}

impl Iterator for Metres {
    type Item = f32;
    fn next(&mut self) -> Option<f32> {
        None
    }
}

#[device]
fn iterated(a: Metres) {
    for _ in a {}
}

enum Phase {
    Solid,
}

#[device]
fn cast(phase: Phase) -> u8 {
    phase as u8
}

struct Wrapper(f32);

#[device]
impl Deref for Wrapper {
    type Target = f32;
    fn deref(&self) -> &f32 {
        &self.0
    }
}

#[device]
struct Counted(u32);

impl Clone for Counted {
    fn clone(&self) -> Self {
        Self(self.0 + 1)
    }
}

#[device]
fn peeks(x: &[f32]) {
    x.iter().peekable();
}

#[device]
fn reverses(n: usize) {
    (0..n).flat_map(|i| 0..i).rev();
}

#[device]
fn classifies(x: f32) {
    x.classify();
}

#[device]
fn transmutes(x: f32) -> u32 {
    unsafe { std::mem::transmute(x) }
}

#[device]
fn clock() {
    std::time::Instant::now();
}

#[device]
struct Halved<T>(T);

impl<T: Float> Clone for Halved<T> {
    fn clone(&self) -> Self {
        Self(self.0 * T::of(0.5))
    }
}

fn main() {}
