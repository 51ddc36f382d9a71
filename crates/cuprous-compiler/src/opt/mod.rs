//! The passes between a verified kernel and the back ends.

mod cells;
mod dead_code;
mod polls;
mod simplify;

pub use dead_code::remove_dead_code;
pub use polls::add_polls;
pub use simplify::simplify;

use crate::ir::{Kernel, walk};
use crate::verify::{Invalid, Verified, verify};

/// Each round finds less than the one before; kernels settle in three or four.
const MAX_ROUNDS: usize = 8;

/// Runs every pass.
pub fn optimise(kernel: &Verified) -> Result<Verified, Invalid> {
    let round = |kernel: &Kernel| {
        let mut next = simplify(kernel);
        remove_dead_code(&mut next);
        next
    };
    let mut kernel = round(kernel);
    for _ in 1..MAX_ROUNDS {
        let before = size(&kernel);
        kernel = round(&kernel);
        if size(&kernel) == before {
            break;
        }
    }
    add_polls(&mut kernel);
    verify(kernel)
}

fn size(kernel: &Kernel) -> usize {
    let mut size = 0;
    walk(&kernel.body, &mut |instr| size += 1 + instr.stmt.results().len());
    size
}
