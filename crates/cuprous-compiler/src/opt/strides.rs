//! Makes a constant of each stride that is 1 in this launch, so that neighbours are a constant apart.

use super::ranges::Oracle;
use crate::ir::{Binary, Constant, Instr, Kernel, Op, Stmt, Value, ValueInfo, walk, walk_mut};

/// A stride is an integer parameter that is only ever multiplied.
pub(super) fn fix_unit_strides(kernel: &mut Kernel, oracle: &mut Oracle) {
    let mut only_multiplies = vec![None; kernel.values.len()];
    walk(&kernel.body, &mut |Instr { stmt, .. }| {
        let multiplies = matches!(stmt, Stmt::Let { op: Op::Binary(Binary::Mul, ..), .. });
        stmt.operands()
            .iter()
            .for_each(|used| *only_multiplies[used.index()].get_or_insert(true) &= multiplies);
    });
    for (n, param) in kernel.params.clone().into_iter().enumerate() {
        let ty = kernel.ty(param);
        if ty.is_integer() && only_multiplies[param.index()] == Some(true) && oracle.assumes_one(n, ty) {
            let one = Value::new(kernel.values.len());
            kernel.values.push(ValueInfo::Constant(Constant::whole(ty, 1)));
            walk_mut(&mut kernel.body, &mut |instr| {
                if let Stmt::Let { op, .. } = &mut instr.stmt {
                    op.operands_mut().filter(|operand| **operand == param).for_each(|operand| *operand = one);
                }
            });
        }
    }
}
