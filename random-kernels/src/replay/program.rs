//! Tests one recorded program. This is the only place that calls the optimiser.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use cuprous_compiler::exec::Fault;
use cuprous_compiler::opt::{Fit, Guard, Launch};
use cuprous_compiler::uniformity::check_uniformity;
use cuprous_compiler::verify::{Verified, verify};
use cuprous_compiler::{opt, text};
use random_kernels::inputs::Run;
use random_kernels::memory::Pools;
use random_kernels::outcome::{Expected, Failure, Outcome};
use random_kernels::record::Record;

use super::{Tally, cpu, gpu};

const BROKEN: &str = "the optimiser broke a rule of the IR";
/// This often a run gets a variant of its own, or the first that assumes little would take them all.
const RUNS_PER_RENEWAL: usize = 8;

/// Kernels, and which of them each run takes.
pub(super) struct Plan<'r> {
    pub(super) kernels: Vec<Verified>,
    pub(super) launches: Vec<(&'r Run, usize)>,
}

/// A run takes the last variant that admits it, even if a device would make a better one, so that guards
/// meet numbers that they were not made for.
fn specialised<'r>(optimised: &Verified, pools: &Pools, runs: &[&'r Run]) -> Result<Plan<'r>> {
    let specialise = |launch| opt::specialise(optimised, launch).context(BROKEN);
    let (mut guards, mut plan) = (Vec::<Guard>::new(), Plan { kernels: Vec::new(), launches: Vec::new() });
    // With the alignment that the addresses will have.
    let words: Vec<_> = runs.iter().map(|run| pools.words(run, 0, 0)).collect();
    for (number, (&run, args)) in runs.iter().zip(&words).enumerate() {
        let launch = Launch { blocks: run.grid(), shared_bytes: 0, args };
        let admitted = guards.iter().rposition(|guard| guard.fit(launch) != Fit::Wrong);
        let is_last = number + 1 == runs.len();
        let kernel = admitted.filter(|_| !is_last && number % RUNS_PER_RENEWAL != 0).unwrap_or(guards.len());
        if kernel == guards.len() {
            // The last run tries the general version.
            let (variant, guard) = specialise(Some(launch).filter(|_| !is_last))?;
            ensure!(
                guard.fit(launch) == Fit::Best,
                "a variant does not suit the launch that it was made for"
            );
            plan.kernels.push(variant);
            guards.push(guard);
        }
        plan.launches.push((run, kernel));
    }
    Ok(plan)
}

/// The error is the first difference from native Rust.
pub(super) fn test(record: &Record, gpu: Option<&gpu::Runner>, dump: Option<&Path>) -> Result<Tally> {
    let (traced, pools) = (verify(text::parse(&record.ir)?)?, Pools::new(&record.signature));
    let runs: Vec<&Run> = record.runs.iter().map(|(run, _)| run).collect();
    let compare = |way: &str, found: &[Outcome], good: &[Outcome]| {
        for (number, ((run, expected), found)) in record.runs.iter().zip(found).enumerate() {
            if let Some(difference) = expected.difference(found, good.get(number)) {
                bail!("{way}, run {number} ({}): {difference}", run.describe(&record.signature));
            }
        }
        Ok(())
    };

    let alone = |kernel: &Verified| Plan {
        kernels: vec![kernel.clone()],
        launches: runs.iter().map(|&run| (run, 0)).collect(),
    };
    let good = cpu::run(&alone(&traced), &pools);
    compare("unoptimised", &good, &[])?;
    let optimised = opt::optimise(&traced).context(BROKEN)?;
    check_uniformity(&optimised)?;
    compare("optimised", &cpu::run(&alone(&optimised), &pools), &good)?;

    let plan = specialised(&optimised, &pools, &runs)?;
    for (folder, (number, kernel)) in dump.into_iter().cycle().zip(plan.kernels.iter().enumerate()) {
        fs::write(folder.join(format!("{}-{number}.ir", kernel.name)), kernel.to_string())?;
    }
    compare("specialised", &cpu::run(&plan, &pools), &good)?;
    if let Some(gpu) = gpu {
        compare("on the GPU", &gpu.run(&plan, &pools).context("on the GPU")?, &good)?;
    }
    let finished =
        record.runs.iter().filter(|(_, expected)| matches!(expected, Expected::Finished(_))).count();
    Ok(Tally { finished, failed: runs.len() - finished })
}

pub(super) fn outcome(
    kernel: &Verified,
    pools: &Pools,
    run: &Run,
    fault: Option<Fault>,
    outputs: &[u8],
) -> Outcome {
    let Some(fault) = fault else { return Outcome::Finished(pools.results(run, outputs)) };
    let mut failure = kernel.failures[fault.failure.index()].clone();
    // The IR's text has no formatters, so the values of such a message follow its template with nothing between.
    failure.pieces.iter_mut().filter(|piece| piece.is_empty()).for_each(|piece| piece.push(' '));
    Outcome::Failed(Failure {
        thread: run.rank(pools.signature, fault.block, fault.thread),
        line: failure.source.map(|source| kernel.sources[source.index()].line),
        message: failure.message(&fault.values),
    })
}
