//! The passes between a verified kernel and the back ends.
//!
//! [`optimise`] suits any launch, and fixes how floats round. [`specialise`] then makes a variant for the
//! launches that a [`Guard`] admits. Every variant gives the same results, and the same errors.

mod accesses;
mod addresses;
mod cells;
mod copy;
mod dead_code;
mod flatten;
mod invariants;
mod loops;
mod narrow;
mod polls;
mod prove;
mod ranges;
mod reuse;
mod rounding;
mod simplify;
mod spread;
mod strides;
mod tags;
mod unroll;
mod unroll_plan;
mod vectors;

pub use ranges::{Fit, Guard, Launch};
use ranges::{Oracle, Outlook, Ranges};

use crate::ir::{Kernel, walk};
use crate::verify::{Invalid, Verified, verify};

/// Each round finds less than the one before; kernels settle in three or four.
const MAX_ROUNDS: usize = 8;

/// Folds, shares and removes what it can, and unrolls the loops of known length.
pub fn optimise(kernel: &Verified) -> Result<Verified, Invalid> {
    let mut kernel = flattened(settled(kernel));
    rounding::fix_rounding(&mut kernel);
    finished(kernel)
}

/// Makes an optimised kernel as fast as it can be for `launch`, and for others like it. With no launch,
/// the guard admits all.
pub fn specialise(kernel: &Verified, launch: Option<Launch>) -> Result<(Verified, Guard), Invalid> {
    let mut owned = Oracle::new(kernel, launch);
    let oracle = &mut owned;
    let mut kernel = Kernel::clone(kernel);
    polls::remove_polls(&mut kernel);
    strides::fix_unit_strides(&mut kernel, oracle);
    kernel = proved(kernel, oracle, Outlook::Cautious);
    invariants::hoist_invariants(&mut kernel);
    if let Some(unrolled) = unroll::unroll(&kernel, oracle) {
        kernel = proved(settled(&unrolled), oracle, Outlook::Certain);
    } else if loops::has_exit_after_load(&kernel) {
        kernel = proved(kernel, oracle, Outlook::Certain);
    }

    let mut body = kernel.body.clone();
    let mut accesses = accesses::Accesses::new(&kernel, Ranges::new(&kernel, oracle));
    reuse::reuse(&mut body, &mut accesses);
    vectors::vectorise(&mut body, &mut accesses);
    kernel.body = body;

    kernel = narrow::narrow(&kernel, oracle);
    dead_code::remove_dead_code(&mut kernel);
    invariants::hoist_invariants(&mut kernel);
    Ok((finished(Kernel { is_unrolled: true, ..settled(&kernel) })?, owned.into_guard()))
}

fn proved(mut kernel: Kernel, oracle: &mut Oracle, outlook: Outlook) -> Kernel {
    // A counter that guards against wrapping may first become a plain one, and then more follows.
    for _ in 0..1 + usize::from(loops::has_guarded_counter(&kernel)) {
        invariants::hoist_invariants(&mut kernel);
        kernel = flattened(settled(&prove::prove(&kernel, oracle, outlook)));
    }
    kernel
}

fn settled(kernel: &Kernel) -> Kernel {
    let round = |kernel: &Kernel| {
        let mut next = simplify::simplify(kernel);
        dead_code::remove_dead_code(&mut next);
        tags::select_tags(&mut next);
        next
    };
    let (mut before, mut kernel) = (size(kernel), round(kernel));
    for _ in 1..MAX_ROUNDS {
        if std::mem::replace(&mut before, size(&kernel)) == before {
            break;
        }
        kernel = round(&kernel);
    }
    kernel
}

/// Each round takes one level of nested loops.
fn flattened(mut kernel: Kernel) -> Kernel {
    for _ in 0..MAX_ROUNDS {
        let Some(flatter) = flatten::flatten(&kernel) else { break };
        kernel = settled(&flatter);
    }
    kernel
}

fn finished(mut kernel: Kernel) -> Result<Verified, Invalid> {
    polls::add_polls(&mut kernel);
    verify(kernel)
}

fn size(kernel: &Kernel) -> usize {
    let mut size = 0;
    walk(&kernel.body, &mut |instr| size += 1 + instr.stmt.results().len());
    size
}
