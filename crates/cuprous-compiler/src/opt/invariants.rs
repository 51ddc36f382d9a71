//! Moves computations out of the loops that do not change them.

use crate::ir::{Body, Instr, Kernel, Stmt};

/// Pure operations cannot fail, so they may run where they are not needed.
pub(super) fn hoist_invariants(kernel: &mut Kernel) {
    Hoister { depths: vec![0; kernel.values.len()], waiting: Vec::new() }.body(&mut kernel.body, 0);
}

struct Hoister {
    /// How many loops enclose each value's definition.
    depths: Vec<usize>,
    /// For each open loop, what will go just before it.
    waiting: Vec<Vec<Instr>>,
}

impl Hoister {
    /// Nothing leaves more loops than would leave it inside `least_depth`.
    fn body(&mut self, body: &mut Body, least_depth: usize) {
        let depth = self.waiting.len();
        for mut instr in std::mem::take(body) {
            let own_depth = match &instr.stmt {
                Stmt::Let { op, .. } => op
                    .operands()
                    .iter()
                    .map(|operand| self.depths[operand.index()])
                    .fold(least_depth, usize::max),
                Stmt::Loop { .. } => depth + 1,
                _ => depth,
            };
            instr.stmt.results().iter().for_each(|result| self.depths[result.index()] = own_depth);
            if own_depth > depth {
                self.waiting.push(Vec::new());
            }
            if let Some(nested) = instr.stmt.body_mut() {
                let ends_thread = matches!(nested.last(), Some(Instr { stmt: Stmt::Fail { .. }, .. }));
                self.body(nested, if ends_thread && own_depth == depth { depth } else { least_depth });
            }
            body.extend(self.waiting.drain(depth..).flatten());
            self.waiting.get_mut(own_depth).unwrap_or(body).push(instr);
        }
    }
}
