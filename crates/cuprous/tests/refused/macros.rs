use cuprous::prelude::*;
use cuprous::ptx;

#[kernel]
fn shows_a_slice(x: &[f32]) {
    println!("{x:?}");
}

#[kernel]
fn without_unsafe(x: &mut [u32]) {
    ptx!("mov.u32 {}, 1;", out(reg) x[0]);
}

#[kernel]
fn without_an_operand(x: &mut [u32]) {
    unsafe { ptx!("mov.u32 {}, {};", out(reg) x[0]) };
}

#[kernel]
fn beyond_ascii() {
    unsafe { ptx!("// né") };
}

fn main() {}
