//! Measures the accuracy and the speed of cuprous's maths. `docs/maths.md` gives the method.

mod catalogue;
mod sample;
mod speed;
mod sweep;
mod tables;
mod ulp;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use catalogue::{FUNCTIONS, Function};
use clap::builder::PossibleValuesParser;
use clap::{Parser, Subcommand};
use cuprous::Device;

/// Measures the accuracy and the speed of cuprous's maths, and fails if a function misses its target.
#[derive(Parser)]
struct Options {
    #[command(subcommand)]
    job: Job,
    /// The functions to measure [default: all]
    #[arg(long, global = true, value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(FUNCTIONS.iter().map(|function| function.name)))]
    functions: Vec<String>,
}

#[derive(Subcommand)]
enum Job {
    /// Tries every f32 on each function of one argument
    Sweep {
        /// Tries only every Nth, as a CPU must
        #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
        step: u32,
    },
    /// Compares a sample of each f64 function, and of each f32 function of two arguments, with mpmath
    Sample {
        /// Inputs for each function
        #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(1..))]
        count: u32,
    },
    /// Runs NumPy's umath-validation-set-*.csv tables
    Tables {
        /// Where they are
        folder: PathBuf,
    },
    /// Times each function beside nvcc's
    Speed,
}

fn main() -> Result<()> {
    // A first launch must not find code that the driver compiled in an earlier run.
    // SAFETY: there is no other thread yet.
    unsafe { std::env::set_var("CUDA_CACHE_DISABLE", "1") };

    let Options { job, functions } = Options::parse();
    let is_chosen =
        |function: &&Function| functions.is_empty() || functions.iter().any(|name| name == function.name);
    let chosen: Vec<&Function> = FUNCTIONS.iter().filter(is_chosen).collect();
    let dev = Device::auto()?;
    println!("{dev}");
    let misses = match job {
        Job::Sweep { step } => sweep::run(&dev, &chosen, step)?,
        Job::Sample { count } => sample::run(&dev, &chosen, count as usize)?,
        Job::Tables { folder } => tables::run(&dev, &chosen, &folder)?,
        Job::Speed => speed::run(&dev, &chosen)?,
    };
    ensure!(misses == 0, "{misses} missed their targets");
    Ok(())
}

/// Prints a line of results, and gives 1 if they miss their target.
fn report(line: std::fmt::Arguments, meets_target: bool) -> usize {
    println!("{line}{}", if meets_target { "" } else { "  MISSED" });
    usize::from(!meets_target)
}
