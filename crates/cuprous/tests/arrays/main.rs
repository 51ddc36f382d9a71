//! Arrays and expressions, on every device.

mod archives;
mod assignment;
mod casts;
mod creation;
mod errors;
mod files;
mod fusion;
mod operators;
mod printing;
mod properties;
mod reductions;
mod reference;
mod samples;
mod views;

#[path = "../harness/mod.rs"]
mod harness;

use harness::{Case, cases, message};

const MODULES: &[&[Case]] = &[
    archives::CASES,
    assignment::CASES,
    casts::CASES,
    creation::CASES,
    errors::CASES,
    files::CASES,
    fusion::CASES,
    operators::CASES,
    printing::CASES,
    properties::CASES,
    reductions::schedules::CASES,
    reductions::values::CASES,
    views::CASES,
];

fn main() {
    harness::run(MODULES);
}
