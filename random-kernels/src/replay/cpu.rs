//! Launches on the CPU executor.

use cuprous_compiler::exec::Program;
use random_kernels::memory::Pools;
use random_kernels::outcome::Outcome;

use super::program::{Plan, outcome};

pub(super) fn run(plan: &Plan, pools: &Pools) -> Vec<Outcome> {
    let programs: Vec<_> = plan.kernels.iter().map(Program::new).collect();
    let outcomes = plan.launches.iter().map(|&(run, kernel)| {
        let mut outputs = pools.outputs(run);
        let words =
            pools.words(run, pools.memory.bytes().as_ptr() as u64, outputs.bytes_mut().as_mut_ptr() as u64);
        // SAFETY: the words give each array's true extent, and the tracer checked every index against it.
        // If the optimiser dropped a check that was needed, only this worker is lost.
        let fault = unsafe { programs[kernel].run(run.grid(), 0, &words) }.err();
        outcome(&plan.kernels[kernel], pools, run, fault, outputs.bytes())
    });
    outcomes.collect()
}
