//! In each of these, the twin would silently do something other than the original.

use cuprous::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Element)]
struct Level(i32);

#[device]
trait Measure {
    fn size(&self) -> i32;
}

#[device]
impl Measure for Level {
    fn size(&self) -> i32 {
        1
    }
}

impl Level {
    fn size(&self) -> i32 {
        2
    }
}

#[device]
impl Level {
    fn max(&self, other: Level) -> Level {
        other
    }
}

#[device]
fn prefers_ord(a: Level, b: Level) -> Level {
    a.max(b)
}

#[device]
trait Magnitude {
    fn abs(&self) -> f32;
}

#[device]
impl Magnitude for f32 {
    fn abs(&self) -> f32 {
        1.0
    }
}

#[device]
trait Neighbour {
    fn classify(self) -> u32;
}

#[device]
impl Neighbour for f32 {
    fn classify(self) -> u32 {
        0
    }
}

#[device]
struct Guard(i32);

impl Drop for Guard {
    fn drop(&mut self) {}
}

fn main() {}
