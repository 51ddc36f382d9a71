//! Kernels, on every device.

mod assembler;
mod cooperation;
mod failures;
mod kernels;
mod language;
mod maths;
mod optimiser;

#[path = "../harness/mod.rs"]
mod harness;

use harness::{Case, cases, message};

const MODULES: &[&[Case]] = &[
    assembler::CASES,
    cooperation::CASES,
    cooperation::atomics::CASES,
    cooperation::collectives::CASES,
    cooperation::meetings::CASES,
    failures::CASES,
    kernels::CASES,
    kernels::inspection::CASES,
    kernels::messages::CASES,
    kernels::raw::CASES,
    language::CASES,
    language::closures::CASES,
    language::crates::CASES,
    language::lookup::CASES,
    language::numbers::CASES,
    language::standard::CASES,
    language::traits::CASES,
    language::types::CASES,
    maths::CASES,
    maths::complex::CASES,
    maths::fast::CASES,
    optimiser::CASES,
];

fn main() {
    harness::run(MODULES);
}
