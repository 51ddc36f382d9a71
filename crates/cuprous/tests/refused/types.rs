//! Types that device code does not have.

use cuprous::prelude::*;

#[device]
fn vector() -> usize {
    let items = Vec::<f32>::with_capacity(4);
    items.len()
}

#[device]
fn collected(x: &[f32]) -> f32 {
    let doubled: Vec<f32> = x.iter().map(|x| 2.0 * x).collect();
    doubled[0]
}

#[device]
fn copied(x: &[f32]) {
    x.to_vec();
}

#[device]
fn boxed() {
    Box::new(1);
}

#[device]
fn named(_name: &str) {}

#[device]
fn letter(n: u8) {
    let _ = n as char;
}

#[device]
fn wide(a: u64) -> u64 {
    ((a as u128) >> 64) as u64
}

#[device]
fn wide_literal() {
    let _ = 1u128;
}

#[device]
fn pointer(_x: *const f32) {}

#[device]
fn address(x: &[f32]) {
    x.as_ptr();
}

#[device]
trait Force {
    fn at(&self) -> f32;
}

#[device]
fn object(force: &dyn Force) -> f32 {
    force.at()
}

#[device]
fn cell() {
    std::cell::Cell::new(1);
}

#[kernel]
fn takes_a_vector(_x: Vec<f32>) {}

#[kernel]
fn takes_an_array(_x: &Array<f32>) {}

#[kernel]
fn takes_tuples(_x: &[(f32, f32)]) {}

#[derive(Clone, Copy, Element)]
struct Particle {
    partner: Option<u32>,
}

#[device]
union Bits {
    _float: f32,
}

static mut COUNTER: u32 = 0;
static HITS: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);

#[device]
fn counts() {
    unsafe { COUNTER += 1 };
}

#[device]
fn hits() {
    HITS.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
}

fn main() {}
