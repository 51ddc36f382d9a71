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

fn main() {}
