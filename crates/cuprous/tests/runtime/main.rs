//! Queues, memory, graphs, profiles, other crates and ranks, on every device.

mod captured_libraries;
mod copies;
mod dlpack;
mod exchanges;
mod gpu;
mod graphs;
mod memory;
mod profiles;
mod queues;
mod support;

#[path = "../harness/mod.rs"]
mod harness;

use harness::{cases, message};

fn main() {
    // A limit on memory and a profile each concern the whole process.
    let arguments =
        libtest_mimic::Arguments { test_threads: Some(1), ..libtest_mimic::Arguments::from_args() };
    let everywhere = [
        captured_libraries::CASES,
        copies::CASES,
        dlpack::CASES,
        exchanges::CASES,
        graphs::CASES,
        memory::CASES,
        profiles::CASES,
        queues::CASES,
    ];
    harness::run_with(&everywhere, gpu::CASES, arguments);
}
