//! Chooses a program's runs by trying them natively.

use fastrand::Rng;
use random_kernels::inputs::{Arg, Run};
use random_kernels::signature::Role;

use crate::native::Reference;

const CANDIDATES: usize = 100;
const FINISHING: usize = 18;
const PANICKING: usize = 4;
/// How many finishing runs are cut down to a pair: one whose slice just suffices, and one with an item less.
const TIGHT: usize = 5;

pub(crate) fn runs(reference: &Reference) -> Vec<Run> {
    let signature = reference.pools.signature;
    let mut rng = Rng::with_seed(!signature.seed);
    let (mut finishing, mut panicking) = (Vec::new(), Vec::new());
    for _ in 0..CANDIDATES {
        let run = Run::random(signature, &mut rng);
        if reference.panics(&run) { &mut panicking } else { &mut finishing }.push(run);
        if finishing.len() == FINISHING {
            break;
        }
    }
    panicking.truncate(PANICKING);

    // The kernel itself indexes `sum`, and natively that is on another line.
    let slices = signature.params.iter().enumerate().filter(|(_, param)| {
        matches!(param.role, Role::Long | Role::Short | Role::Counts | Role::Output(_)) && param.name != "sum"
    });
    let mut slices: Vec<usize> = slices.map(|(position, _)| position).collect();
    rng.shuffle(&mut slices);
    for (run, &position) in finishing.iter_mut().zip(slices.iter().cycle()).take(TIGHT) {
        panicking.extend(tighten(reference, run, position));
    }
    finishing.extend(panicking);
    finishing
}

/// Shortens a slice until one item less would panic, and gives that run too. It tends to fail late.
fn tighten(reference: &Reference, run: &mut Run, position: usize) -> Option<Run> {
    let Arg::Slice(start, mut enough) = run.args[position] else { return None };
    let with_len = |len| {
        let mut run = run.clone();
        run.args[position] = Arg::Slice(start, len);
        run
    };
    let mut too_few = reference.panics(&with_len(0)).then_some(0)?;
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        *if reference.panics(&with_len(middle)) { &mut too_few } else { &mut enough } = middle;
    }
    let short = with_len(too_few);
    *run = with_len(enough);
    Some(short)
}
