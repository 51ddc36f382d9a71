//! Arrays and expressions, on every device.

mod archives;
mod assignment;
mod casts;
mod closures;
mod counting;
mod creation;
mod diagonals;
mod errors;
mod files;
mod formulas;
mod fusion;
mod grids;
mod joining;
mod lookups;
mod masks;
mod ndarrays;
mod operators;
mod printing;
mod properties;
mod random;
mod reductions;
mod reference;
mod repeats;
mod rows;
mod samples;
mod scans;
mod scatters;
mod sets;
mod sorting;
mod spellings;
mod statistics;
mod tiles;
mod views;

#[path = "../harness/mod.rs"]
mod harness;

use harness::{Case, cases, message};

const MODULES: &[&[Case]] = &[
    archives::CASES,
    assignment::CASES,
    casts::CASES,
    closures::CASES,
    counting::CASES,
    creation::CASES,
    diagonals::CASES,
    errors::CASES,
    files::CASES,
    formulas::CASES,
    fusion::CASES,
    grids::CASES,
    joining::CASES,
    lookups::CASES,
    masks::CASES,
    ndarrays::CASES,
    operators::CASES,
    printing::CASES,
    properties::CASES,
    random::CASES,
    reductions::schedules::CASES,
    reductions::values::CASES,
    repeats::CASES,
    rows::CASES,
    scans::CASES,
    scatters::CASES,
    spellings::CASES,
    statistics::CASES,
    tiles::CASES,
    sets::CASES,
    sorting::CASES,
    views::CASES,
];

fn main() {
    harness::run(MODULES);
}
