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

fn main() {}
