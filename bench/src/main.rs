//! Times cuprous and its peers on the same workloads. `docs/benchmark.md` gives the method.

mod check;
mod inputs;
mod peers;
mod report;
mod timing;
mod workloads;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Parser;
use clap::builder::PossibleValuesParser;
use cuprous::Device;

use inputs::{Inputs, Shapes};
use report::{Outcome, Report};
use workloads::WORKLOADS;

const OURS: &str = "cuprous";
const SYSTEMS: [&str; 5] = [OURS, "cupy", "torch", "torch.compile", "jax"];

/// Times cuprous and its peers on fresh random data, and checks every result.
#[derive(Parser)]
struct Options {
    /// The workloads to run [default: all]
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(workloads::names()))]
    workloads: Vec<String>,
    /// The systems to run them on [default: all]
    #[arg(long, value_delimiter = ',', value_parser = SYSTEMS)]
    systems: Vec<String>,
    /// The folder to write bench.csv in
    #[arg(long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
    /// Divides the number of elements by N
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=65536))]
    scale: u32,
}

fn main() -> Result<()> {
    // A first call must not find code that the driver compiled in an earlier run. The peers inherit this.
    // SAFETY: there is no other thread yet.
    unsafe { std::env::set_var("CUDA_CACHE_DISABLE", "1") };

    let options = Options::parse();
    let workloads = chosen(workloads::names(), &options.workloads);
    let systems = chosen(SYSTEMS, &options.systems);
    let shapes = Shapes::divided_by(options.scale as usize);
    let mut report = Report::create(&options.out, &workloads)?;

    let dev = Device::auto()?;
    println!("{dev}, arrays of {} f32", shapes.len);
    for system in systems {
        eprintln!("running {system}");
        let outcomes = match system {
            OURS => run_ours(&Inputs::random(&dev, shapes)?, &workloads),
            peer => peers::run(peer, &workloads, shapes),
        };
        report.add(system, outcomes)?;
    }
    print!("\n{report}");
    ensure!(!report.has_failure(OURS), "cuprous failed on some workloads");
    Ok(())
}

/// Those of `all` that were asked for, in their own order. Asking for none gives all.
fn chosen(all: impl IntoIterator<Item = &'static str>, asked: &[String]) -> Vec<&'static str> {
    all.into_iter().filter(|name| asked.is_empty() || asked.iter().any(|asked| asked == name)).collect()
}

fn run_ours(inputs: &Inputs, names: &[&str]) -> Vec<Outcome> {
    let workloads = WORKLOADS.iter().filter(|(name, _)| names.contains(name));
    workloads.map(|(_, run)| run(inputs).map_err(|cause| format!("{cause:#}"))).collect()
}
