//! Runs a corpus in worker processes, so that a crash or a lost GPU context costs only one program.

mod cpu;
mod gpu;
mod program;

use std::io::{BufRead, BufReader, Write, stdin};
use std::ops::Range;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::Instant;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use cuprous_compiler::ptx::Target;
use random_kernels::record::Record;
use random_kernels::watchdog::watch;
use serde::{Deserialize, Serialize};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A folder that `record` filled
    corpus: PathBuf,
    /// Only these, such as 17..18
    #[arg(long, value_parser = crate::seeds)]
    seeds: Option<Range<u64>>,
    /// Also run the optimised kernels on the first GPU
    #[arg(long)]
    gpu: bool,
    /// Write PTX for an older GPU, such as sm_35
    #[arg(long, requires = "gpu", value_parser = target)]
    target: Option<Target>,
    /// Write each optimised kernel to this folder, as `cargo xtask assemble` reads them
    #[arg(long)]
    dump: Option<PathBuf>,
    /// How many processes [default: one for each core]
    #[arg(long)]
    jobs: Option<std::num::NonZero<usize>>,
    /// Answer each seed on stdin with a line of JSON
    #[arg(long, hide = true)]
    worker: bool,
}

fn target(name: &str) -> Result<Target> {
    Target::from_name(name).context("name a target such as sm_35")
}

/// How many launches of a program agreed with native Rust.
#[derive(Default, Serialize, Deserialize)]
struct Tally {
    finished: usize,
    failed: usize,
}

/// The error is the first difference.
type Verdict = Result<Tally, String>;

pub(crate) fn replay(options: &Options) -> Result<()> {
    if options.worker {
        return work(options);
    }
    // So that a missing GPU is one error, and not one for each program.
    let gpu = options.gpu.then(|| gpu::Runner::new(options.target)).transpose()?;
    if let Some(folder) = &options.dump {
        fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    }
    let (seeds, start) = (Mutex::new(recorded_seeds(options)?), Instant::now());
    let next = || seeds.lock().expect("`pop` does not panic").pop();
    let jobs = options.jobs.map_or_else(thread::available_parallelism, Ok)?;
    let verdicts = thread::scope(|scope| {
        let managers: Vec<_> = (0..jobs.get()).map(|_| scope.spawn(|| manage(&next))).collect();
        managers
            .into_iter()
            .map(|manager| manager.join().expect("a manager does not panic"))
            .collect::<Result<Vec<_>>>()
    })?;

    let verdicts: Vec<Verdict> = verdicts.into_iter().flatten().collect();
    let total = |count: fn(&Tally) -> usize| verdicts.iter().flatten().map(count).sum::<usize>();
    let bad = verdicts.len() - total(|_| 1);
    let also = gpu.map(|gpu| format!(" and on {gpu}")).unwrap_or_default();
    println!(
        "{} programs on the CPU{also}, {bad} bad, in {:.0} s",
        verdicts.len(),
        start.elapsed().as_secs_f64()
    );
    println!(
        "the others had {} runs that finish and {} that fail; {} of them never finish",
        total(|tally| tally.finished),
        total(|tally| tally.failed),
        total(|tally| usize::from(tally.finished == 0)),
    );
    ensure!(bad == 0, "`cargo random-kernels show SEED` prints a program");
    Ok(())
}

/// The highest first.
fn recorded_seeds(Options { corpus, seeds: wanted, .. }: &Options) -> Result<Vec<u64>> {
    let entries = fs::read_dir(corpus).with_context(|| format!("cannot read {}", corpus.display()))?;
    let seed = |entry: fs::DirEntry| {
        entry.file_name().to_str()?.strip_suffix(Record::EXTENSION)?.strip_suffix('.')?.parse().ok()
    };
    let mut seeds: Vec<u64> = entries.collect::<Result<Vec<_>, _>>()?.into_iter().filter_map(seed).collect();
    seeds.retain(|seed| wanted.as_ref().is_none_or(|wanted| wanted.contains(seed)));
    seeds.sort_by(|a, b| b.cmp(a));
    ensure!(!seeds.is_empty(), "{} has no such programs", corpus.display());
    Ok(seeds)
}

/// Feeds seeds to a worker, and to a new one after each bad program.
fn manage(next: &impl Fn() -> Option<u64>) -> Result<Vec<Verdict>> {
    let (mut verdicts, mut seeds) = (Vec::new(), std::iter::from_fn(next).peekable());
    while seeds.peek().is_some() {
        let mut command = Command::new(env::current_exe()?);
        command.args(env::args_os().skip(1)).arg("--worker").stdin(Stdio::piped()).stdout(Stdio::piped());
        // The driver's cache of compiled kernels would only be filled.
        let mut worker = command.env("CUDA_CACHE_DISABLE", "1").spawn().context("cannot start a worker")?;
        let (mut questions, answers) =
            worker.stdin.take().zip(worker.stdout.take()).context("both are piped")?;
        let mut answers = BufReader::new(answers).lines();
        for seed in seeds.by_ref() {
            let verdict: Verdict = match writeln!(questions, "{seed}").ok().and_then(|()| answers.next()) {
                Some(answer) => serde_json::from_str(&answer?)?,
                None => Err(format!("its process ended with {}", worker.wait()?)),
            };
            let is_bad =
                verdict.as_ref().inspect_err(|difference| println!("seed {seed}: {difference}")).is_err();
            verdicts.push(verdict);
            if is_bad {
                break;
            }
        }
        drop(questions);
        worker.wait()?;
    }
    Ok(verdicts)
}

fn work(options: &Options) -> Result<()> {
    let gpu = options.gpu.then(|| gpu::Runner::new(options.target)).transpose()?;
    for seed in stdin().lines() {
        let record = Record::read(&options.corpus, seed?.parse()?);
        let tally = watch(|| program::test(&record?, gpu.as_ref(), options.dump.as_deref()));
        let verdict: Verdict = tally.map_err(|error| format!("{error:#}"));
        println!("{}", serde_json::to_string(&verdict)?);
    }
    Ok(())
}
