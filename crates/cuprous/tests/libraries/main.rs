//! Linear algebra, transforms, sparse matrices, layers and cuRAND's generators, on every device.

mod calls;
mod contractions;
mod factorisations;
mod generators;
mod layers;
mod market;
mod products;
mod sizes;
mod solvers;
mod sparse_matrices;
mod support;
mod transforms;

#[path = "../harness/mod.rs"]
mod harness;

use harness::{cases, message};

fn main() {
    harness::run(&[
        calls::CASES,
        contractions::CASES,
        factorisations::CASES,
        generators::CASES,
        layers::CASES,
        market::CASES,
        products::CASES,
        sizes::CASES,
        solvers::CASES,
        sparse_matrices::CASES,
        transforms::CASES,
    ]);
}
