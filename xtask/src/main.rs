//! Development tasks. Run them from the workspace's root with `cargo xtask`.

mod api;
mod assemble;
mod chart;
mod examples;
mod pack;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use clap::Parser;

/// Development tasks for cuprous.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Compares the public API with its listing, and checks that examples show all of it
    Api {
        /// Writes the listing instead
        #[arg(long)]
        renew: bool,
    },
    /// Draws docs/speed.svg
    Chart {
        /// What the benchmark wrote
        csv: PathBuf,
    },
    /// Packs the tests, the examples and the benchmark for a GPU machine that has no Rust
    Pack,
    /// Downloads each release of ptxas that the tests use, to target/ptxas
    Ptxas,
    /// Assembles dumped kernels with NVIDIA's ptxas, for old and new GPUs
    Assemble {
        /// The folder that CUPROUS_DUMP_DIR named
        dir: PathBuf,
        /// Gives each release a quarter of the kernels, and others until it has seen every form of instruction
        #[arg(long)]
        sample: bool,
    },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Api { renew } => api::compare(renew),
        Task::Chart { csv } => chart::draw(&csv),
        Task::Pack => pack::pack(),
        Task::Ptxas => assemble::fetch_all(),
        Task::Assemble { dir, sample } => assemble::assemble(&dir, sample),
    }
}

fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// Runs a command that must succeed, and gives its stdout.
fn run(command: &mut Command) -> Result<String> {
    let output =
        command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed with {}", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
