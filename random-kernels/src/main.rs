//! Tests cuprous on random kernels. Run it from the workspace's root with `cargo random-kernels`.

mod replay;
mod shards;

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use random_kernels::generate::Program;

/// Compares random kernels with what rustc makes of the same source.
#[derive(Parser)]
#[command(bin_name = "cargo random-kernels")]
enum Task {
    /// Prints a program's source
    Show { seed: u64 },
    /// Builds programs with rustc, tests them end to end, and adds them to a corpus
    Record {
        /// Such as 0..100
        #[arg(value_parser = seeds)]
        seeds: Range<u64>,
        /// A folder
        corpus: PathBuf,
    },
    /// Tests a corpus without and with optimisation, and needs no Rust
    Replay(replay::Options),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Show { seed } => {
            print!("{}", Program::new(seed).source);
            Ok(())
        }
        Task::Record { seeds, corpus } => shards::record(seeds, &corpus),
        Task::Replay(options) => replay::replay(&options),
    }
}

fn seeds(text: &str) -> Result<Range<u64>> {
    let (start, end) = text.split_once("..").context("write a range, such as 0..100")?;
    let seeds = start.parse()?..end.parse()?;
    ensure!(!seeds.is_empty(), "the range is empty");
    Ok(seeds)
}
