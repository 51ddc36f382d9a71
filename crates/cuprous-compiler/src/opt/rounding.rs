//! Settles how floats round, so that variants cannot round differently.

use super::dead_code::remove_dead_code;
use crate::ir::{Binary, Kernel, Op, Stmt, Unary, walk_mut};

/// What has not fused by the end of this never does.
pub(super) fn fix_rounding(kernel: &mut Kernel) {
    let (definitions, mut has_fused) = (kernel.definitions(), false);
    walk_mut(&mut kernel.body, &mut |instr| {
        let Stmt::Let { op, .. } = &mut instr.stmt else { return };
        match *op {
            Op::Binary(Binary::FusingAdd, a, b) => *op = Op::Binary(Binary::Add, a, b),
            Op::Unary(Unary::RecipEstimate, root) => {
                if let Some(Op::Unary(Unary::SqrtEstimate, square)) = definitions[root.index()] {
                    (*op, has_fused) = (Op::Unary(Unary::RsqrtEstimate, square), true);
                }
            }
            _ => {}
        }
    });
    if has_fused {
        remove_dead_code(kernel);
    }
}
