use cuprous::prelude::*;

fn plain(x: f32) -> f32 {
    x
}

struct Point {
    x: f32,
}

#[derive(Clone, Copy, Element)]
struct Metres(f32);

impl Metres {
    fn doubled(self) -> f32 {
        2.0 * self.0
    }
}

impl std::ops::Neg for Metres {
    type Output = f32;
    fn neg(self) -> f32 {
        -self.0
    }
}

#[kernel]
fn uses_them(lengths: &[Metres], out: &mut [f32]) {
    out[0] = plain(1.0);
    out[1] = lengths[0].doubled();
    out[2] = -lengths[0];
}

#[device]
fn field(point: &Point) -> f32 {
    point.x
}

#[device]
fn borrowed(length: &Metres) -> f32 {
    length.doubled()
}

trait Plain {
    fn energy(&self) -> f32;
}

#[device]
fn generic<T: Plain>(item: T) -> f32 {
    item.energy()
}

#[device]
impl Plain for Metres {
    fn energy(&self) -> f32 {
        self.0
    }
}

#[device]
trait Marked {
    fn energy(&self) -> f32;
}

impl Marked for Point {
    fn energy(&self) -> f32 {
        self.x
    }
}

fn identity<T>(x: T) -> T {
    x
}

#[device]
fn turbofish() -> f32 {
    identity::<f32>(1.0)
}

#[device]
fn passed(x: &[f32]) -> f32 {
    x.iter().copied().map(plain).sum()
}

fn main() {}
