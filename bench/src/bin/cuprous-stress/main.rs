//! Many threads pass arrays among a few queues, while memory runs out and kernels fail. It checks every value that it
//! reads, that no thread hangs, and that all memory comes back.

mod actions;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use actions::{Shared, Worker};
use anyhow::{Result, ensure};
use clap::Parser;
use cuprous::prelude::*;
use cuprous::{ErrorKind, Priority};

/// One action that takes longer counts as a hang.
const PATIENCE: Duration = Duration::from_secs(60);

/// Stresses the runtime on `Device::auto()`.
#[derive(Parser)]
struct Options {
    /// How long to go on
    #[arg(long, default_value_t = 180.0)]
    seconds: f64,
    /// How many threads share the queues
    #[arg(long, default_value_t = 16)]
    threads: u64,
    /// How many queues there are
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..))]
    queues: u8,
    /// The most elements in an array
    #[arg(long, default_value_t = 1 << 24, value_parser = clap::value_parser!(u32).range(2..))]
    max_len: u32,
    /// Also uses unified arrays. Memory then only runs out against a limit, so that they never oversubscribe the card
    #[arg(long)]
    unified: bool,
    /// Leaves out the actions whose names start so, to narrow a failure down
    #[arg(long, value_delimiter = ',', value_name = "NAME")]
    without: Vec<String>,
    /// What the threads' choices follow from
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn main() -> Result<()> {
    let (options, dev) = (Options::parse(), Device::auto()?);
    let before = dev.memory()?;
    println!("{dev}\nbefore: {before}");
    let tally = stress(&dev, &options)?;
    tally.iter().for_each(|(what, count)| println!("{count:>10}  {what}"));
    dev.release_memory()?;
    let after = dev.memory()?;
    println!("after: {after}");
    ensure!((after.used(), after.cached()) == (before.used(), before.cached()), "memory has not come back");
    println!("no wrong value, no hang, and all memory is back");
    Ok(())
}

/// How often each thing happened.
fn stress(dev: &Device, options: &Options) -> Result<BTreeMap<&'static str, u64>> {
    let priority = |n| if n == 0 { Priority::High } else { Priority::Normal };
    let queues =
        (0..options.queues).map(|n| dev.new_stream_with(priority(n))).collect::<cuprous::Result<_>>()?;
    let (shared, tally) = (Shared::new(queues, options), Mutex::new(BTreeMap::new()));
    let (start, count) = (Instant::now(), |what| *tally.lock().unwrap().entry(what).or_default() += 1);
    let work = |seed, last_seen: &AtomicU64| {
        let mut worker = Worker::new(&shared, seed);
        while start.elapsed().as_secs_f64() < options.seconds {
            last_seen.store(start.elapsed().as_secs(), Relaxed);
            match worker.act() {
                (name, Ok(())) => count(name),
                (_, Err(error))
                    if error
                        .downcast_ref()
                        .is_some_and(|own: &cuprous::Error| own.kind() == ErrorKind::OutOfMemory) =>
                {
                    count("actions that ran out of memory");
                }
                (name, Err(error)) => fail(format_args!("{name}: {error:#}")),
            }
        }
    };
    let last_seen: Vec<_> = (0..options.threads).map(|_| AtomicU64::new(0)).collect();
    std::thread::scope(|scope| {
        let threads: Vec<_> = (options.seed << 32..)
            .zip(&last_seen)
            .map(|(seed, own)| (scope.spawn(move || work(seed, own)), own))
            .collect();
        while let Some(earliest) =
            threads.iter().filter(|(thread, _)| !thread.is_finished()).map(|(_, own)| own.load(Relaxed)).min()
        {
            if start.elapsed() > Duration::from_secs(earliest) + PATIENCE {
                fail(format_args!("a thread has hung since second {earliest}"));
            }
            std::thread::sleep(Duration::from_millis(50));
        }
    });
    Ok(tally.into_inner()?)
}

/// The other threads may never end, and the driver does not survive an exit while they use it.
fn fail(cause: std::fmt::Arguments) -> ! {
    eprintln!("FAILED: {cause}");
    std::process::abort()
}
