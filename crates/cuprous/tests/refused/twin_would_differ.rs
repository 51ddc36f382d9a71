//! In each of these, the twin would silently do something other than the original.

use cuprous::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Element)]
struct Level(i32);

#[device]
trait Measure {
    fn size(&self) -> i32 {
        0
    }
    fn max(&self, other: Level) -> Level;
}

#[device]
impl Measure for Level {
    fn size(&self) -> i32 {
        1
    }
    fn max(&self, other: Level) -> Level {
        other
    }
}

impl Level {
    fn size(&self) -> i32 {
        2
    }
}

#[device]
fn prefers_ord(a: Level, b: Level) -> Level {
    a.max(b)
}

#[device]
struct Guard(i32);

impl Drop for Guard {
    fn drop(&mut self) {}
}

fn main() {}
