use cuprous::prelude::*;

#[kernel]
fn returns(x: &[f32]) -> f32 {
    x[0]
}

#[kernel]
fn borrows(_x: &f32) {}

#[kernel]
fn allocates(x: &mut [f32]) {
    x[0] = vec![1.0][0];
}

#[device]
fn text() -> usize {
    "abc".len()
}

#[device]
fn conditional() {
    #[cfg(unix)]
    let _on_unix = 1;
}

#[derive(Clone, Copy, Element)]
enum Phase {
    _Solid,
}

#[device]
async fn waits() {}

#[device]
fn diverges() -> ! {
    panic!()
}

macro_rules! square {
    ($x:expr) => {
        $x * $x
    };
}

#[device]
fn own_macro(x: f32) -> f32 {
    square!(x)
}

#[device]
fn configured() -> bool {
    cfg!(unix)
}

#[device]
const LIMIT: u32 = 4;

#[device]
mod physics {}

#[device]
fn nested(x: f32) -> f32 {
    fn helper(x: f32) -> f32 {
        x
    }
    helper(x)
}

#[device]
fn pointer_to_closure() {
    let _identity: fn(f32) -> f32 = |x| x;
}

fn main() {}
