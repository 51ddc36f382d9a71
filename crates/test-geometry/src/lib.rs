//! A library of device code, which cuprous's tests use from another crate.

#![allow(missing_docs, reason = "the tests show what each item is for")]

use std::ops::{Add, Index, Mul};

use cuprous::prelude::*;
pub use shapes::{Shape, Solid, tolerance::nearly as nearly_equal};

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, Element)]
pub struct Vec2<T> {
    pub x: T,
    y: T,
}

#[device]
impl<T: Float> Vec2<T> {
    pub fn new(x: T, y: T) -> Self {
        Self { x, y }
    }

    pub fn dot(self, other: Self) -> T {
        self.x * other.x + self.y * other.y
    }
}

#[device]
impl<T: Add<Output = T>> Add for Vec2<T> {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self::Output { x: self.x + other.x, y: self.y + other.y }
    }
}

#[device]
impl<T: Mul<S, Output = T>, S: Copy> Mul<S> for Vec2<T> {
    type Output = Self;
    fn mul(self, factor: S) -> Self {
        Self { x: self.x * factor, y: self.y * factor }
    }
}

#[device]
impl<T> Index<usize> for Vec2<T> {
    type Output = T;
    fn index(&self, axis: usize) -> &T {
        if axis == 0 { &self.x } else { &self.y }
    }
}

pub mod shapes {
    use cuprous::prelude::*;

    #[device]
    pub trait Solid {
        const DENSITY: f32 = 2.0;
        fn volume(&self) -> f32;
        fn mass(&self) -> f32 {
            Self::DENSITY * self.volume()
        }
    }

    #[device]
    #[derive(Clone, Copy)]
    pub enum Shape {
        Point,
        Cube(f32),
    }

    #[device]
    impl Solid for Shape {
        fn volume(&self) -> f32 {
            if let Self::Cube(side) = self { cubed(*side) } else { 0.0 }
        }
    }

    #[device]
    fn cubed(x: f32) -> f32 {
        x * x * x
    }

    #[device]
    pub fn total_mass<const N: usize>(solids: &[impl Solid; N]) -> f32 {
        solids.iter().map(Solid::mass).sum()
    }

    pub mod tolerance {
        #[cuprous::device]
        pub fn nearly(a: f32, b: f32) -> bool {
            (a - b).abs() < 0.5
        }
    }
}

/// A kernel that another crate instantiates.
#[kernel]
pub fn weigh<S: Solid + Element>(solids: &[S], masses: &mut [f32]) {
    let i = thread::global_x();
    if i < solids.len() {
        masses[i] = solids[i].mass();
    }
}
