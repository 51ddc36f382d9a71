//! Tests one recorded program. This is the only place that calls the optimiser.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use cuprous_compiler::exec::Fault;
use cuprous_compiler::uniformity::check_uniformity;
use cuprous_compiler::verify::{Verified, verify};
use cuprous_compiler::{opt, text};
use random_kernels::inputs::Run;
use random_kernels::memory::Pools;
use random_kernels::outcome::{Expected, Failure, Outcome};
use random_kernels::record::Record;

use super::{Tally, cpu, gpu};

/// Kernels, and which of them each run takes.
pub(super) struct Plan<'r> {
    pub(super) kernels: Vec<Verified>,
    pub(super) launches: Vec<(&'r Run, usize)>,
}

/// What a device would compile for `runs`.
fn optimised<'r>(traced: &Verified, pools: &Pools, runs: &[&'r Run]) -> Result<Plan<'r>> {
    let (mut variants, mut plan) = (Vec::new(), Plan { kernels: Vec::new(), launches: Vec::new() });
    for &run in runs {
        // With the alignment that the addresses will have.
        let words = pools.words(run, 0, 0);
        let variant = variant(traced, run.grid(), &words);
        let kernel = variants.iter().position(|known| *known == variant).unwrap_or(variants.len());
        if kernel == variants.len() {
            plan.kernels.push(optimise(traced, &variant)?);
            variants.push(variant);
        }
        plan.launches.push((run, kernel));
    }
    Ok(plan)
}

/// What the optimiser may assume of a launch, which today is nothing.
#[derive(PartialEq)]
struct Variant;

fn variant(_traced: &Verified, _blocks: [u32; 3], _words: &[u64]) -> Variant {
    Variant
}

fn optimise(traced: &Verified, _variant: &Variant) -> Result<Verified> {
    let kernel = opt::optimise(traced).context("the optimiser broke a rule of the IR")?;
    check_uniformity(&kernel)?;
    Ok(kernel)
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

    let plain = Plan { kernels: vec![traced.clone()], launches: runs.iter().map(|&run| (run, 0)).collect() };
    let good = cpu::run(&plain, &pools);
    compare("unoptimised", &good, &[])?;

    let plan = optimised(&traced, &pools, &runs)?;
    for (folder, (number, kernel)) in dump.into_iter().cycle().zip(plan.kernels.iter().enumerate()) {
        fs::write(folder.join(format!("{}-{number}.ir", kernel.name)), kernel.to_string())?;
    }
    compare("optimised", &cpu::run(&plan, &pools), &good)?;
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
    let failure = &kernel.failures[fault.failure.index()];
    Outcome::Failed(Failure {
        thread: run.rank(pools.signature, fault.block, fault.thread),
        line: failure.source.map(|source| kernel.sources[source.index()].line),
        message: failure.message(&fault.values),
    })
}
