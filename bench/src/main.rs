//! Times cuprous and its peers on the same workloads. `docs/benchmark.md` gives the method.

mod check;
mod inputs;
mod kernels;
mod peers;
mod report;
mod timing;
mod workloads;

use std::cell::LazyCell;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Parser;
use clap::builder::PossibleValuesParser;
use cuprous::Device;

use inputs::{Inputs, Shapes};
use report::{Column, Outcome, Report};
use workloads::WORKLOADS;

const OURS: &str = "cuprous";
const NVCC: &str = "nvcc";
const SYSTEMS: [&str; 6] = [OURS, NVCC, "cupy", "torch", "torch.compile", "jax"];

/// Times cuprous and its peers on fresh random data, and checks every result.
#[derive(Parser)]
struct Options {
    /// The workloads to run [default: all]
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(names()))]
    workloads: Vec<String>,
    /// The systems to run them on [default: all]
    #[arg(long, value_delimiter = ',', value_parser = SYSTEMS)]
    systems: Vec<String>,
    /// The folder to write bench.csv in
    #[arg(long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
    /// Divides the number of elements by N
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=16384))]
    scale: u32,
}

fn main() -> Result<()> {
    // A first call must not find code that the driver compiled in an earlier run. The peers inherit this.
    // SAFETY: there is no other thread yet.
    unsafe { std::env::set_var("CUDA_CACHE_DISABLE", "1") };

    let options = Options::parse();
    let workloads = chosen(names(), &options.workloads);
    let systems = chosen(SYSTEMS, &options.systems);
    let shapes = Shapes::divided_by(options.scale as usize);
    let mut report = Report::create(&options.out, &workloads)?;

    let dev = Device::auto()?;
    println!("{dev}, arrays of {} f32", shapes.len);
    let (own, others): (Vec<_>, Vec<_>) = systems.iter().partition(|system| [OURS, NVCC].contains(system));
    if !own.is_empty() {
        let inputs = Inputs::random(&dev, shapes)?;
        for system in own {
            eprintln!("running {system}");
            report.add(
                system,
                if system == OURS { run_ours(&inputs, &workloads) } else { run_nvcc(&inputs, &workloads) },
            )?;
        }
    }
    let arrays: Vec<_> = workloads::names().filter(|name| workloads.contains(name)).collect();
    for peer in others.into_iter().filter(|_| !arrays.is_empty()) {
        eprintln!("running {peer}");
        report.add(peer, arrays.iter().copied().zip(peers::run(peer, &arrays, shapes)).collect())?;
    }
    print!("\n{report}");
    ensure!(!report.has_failure(OURS), "cuprous failed on some workloads");
    Ok(())
}

/// Those of `all` that were asked for, in their own order. Asking for none gives all.
fn chosen(all: impl IntoIterator<Item = &'static str>, asked: &[String]) -> Vec<&'static str> {
    all.into_iter().filter(|name| asked.is_empty() || asked.iter().any(|asked| asked == name)).collect()
}

fn names() -> impl Iterator<Item = &'static str> {
    workloads::names().chain(kernels::WORKLOADS.iter().map(|&(name, _)| name))
}

fn run_ours(inputs: &Inputs, names: &[&str]) -> Column {
    let arrays = WORKLOADS.iter().filter(|(name, _)| names.contains(name));
    let arrays = arrays.map(|&(name, run)| (name, outcome(run(inputs))));
    arrays.chain(chosen_kernels(names).map(|(name, run)| (name, outcome(run(inputs, None))))).collect()
}

fn run_nvcc(inputs: &Inputs, names: &[&str]) -> Column {
    let module = LazyCell::new(|| kernels::nvcc::compile(&inputs.dev).map_err(|cause| format!("{cause:#}")));
    let time = |run: kernels::Workload| outcome(run(inputs, Some(module.as_ref().map_err(String::clone)?)));
    chosen_kernels(names).map(|(name, run)| (name, time(run))).collect()
}

fn chosen_kernels(names: &[&str]) -> impl Iterator<Item = (&'static str, kernels::Workload)> {
    kernels::WORKLOADS.iter().copied().filter(|(name, _)| names.contains(name))
}

fn outcome(result: Result<f64>) -> Outcome {
    result.map_err(|cause| format!("{cause:#}"))
}
