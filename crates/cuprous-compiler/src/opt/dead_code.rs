//! Removes what no effect depends on.

use super::spread::Spread;
use crate::ir::{Access, Body, Instr, Kernel, Stmt, Value, Values, walk};

/// Removes unused values, the label arguments that feed them, writes to locals that are never read,
/// and branches whose two ways lead to the same jump.
pub(super) fn remove_dead_code(kernel: &mut Kernel) {
    let live = Liveness::of(kernel);
    let mut takes = vec![Values::new(); kernel.labels];
    sweep(&mut kernel.body, &live, &mut takes);
}

/// Values and locals are the nodes of one graph of needs: locals are numbered after values.
struct Liveness {
    is_live: Vec<bool>,
    first_local: usize,
}

impl Liveness {
    fn of(kernel: &Kernel) -> Self {
        let first_local = kernel.values.len();
        let mut needs = Spread::new(first_local + kernel.locals.len());
        kernel.flows().into_iter().for_each(|(arg, taker)| needs.link(taker.index(), arg.index()));
        walk(&kernel.body, &mut |Instr { stmt, .. }| {
            if let Stmt::Get { result, local, .. } = stmt {
                needs.link(result.index(), first_local + local.index());
            }
            for operand in stmt.operands().into_iter().map(Value::index) {
                match stmt {
                    Stmt::Loop { .. } | Stmt::Jump { .. } => {}
                    Stmt::Set { local, .. } => needs.link(first_local + local.index(), operand),
                    _ if only_computes(stmt) => {
                        stmt.results().iter().for_each(|result| needs.link(result.index(), operand))
                    }
                    _ => needs.start(operand),
                }
            }
        });
        Self { is_live: needs.reached(), first_local }
    }

    fn has(&self, value: Value) -> bool {
        self.is_live[value.index()]
    }

    /// Keeps the `values` whose counterpart in `takers` is live.
    fn filter(&self, values: &mut Values, takers: &[Value]) {
        let mut takers = takers.iter();
        values.retain(|_| takers.next().is_some_and(|&taker| self.has(taker)));
    }
}

fn only_computes(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Load { access, .. } => *access != Access::Volatile,
        _ => matches!(stmt, Stmt::Let { .. } | Stmt::Get { .. } | Stmt::Uniform { .. }),
    }
}

fn sweep(body: &mut Body, live: &Liveness, takes: &mut [Values]) {
    body.retain_mut(|instr| {
        match &mut instr.stmt {
            Stmt::Set { local, .. } => return live.is_live[live.first_local + local.index()],
            Stmt::Block { label, results, .. } => {
                takes[label.index()] = results.clone();
                live.filter(results, &takes[label.index()]);
            }
            Stmt::Loop { label, params, initial, .. } => {
                takes[label.index()] = params.clone();
                live.filter(params, &takes[label.index()]);
                live.filter(initial, &takes[label.index()]);
            }
            Stmt::Jump { label, args } => live.filter(args, &takes[label.index()]),
            stmt if only_computes(stmt) => return stmt.results().iter().any(|&result| live.has(result)),
            _ => {}
        }
        if let Some(nested) = instr.stmt.body_mut() {
            sweep(nested, live, takes);
        }
        true
    });
    while let [.., branch, last] = &body[..]
        && let Stmt::If { body: taken, .. } = &branch.stmt
        && matches!(&taken[..], [only] if only.stmt == last.stmt && matches!(last.stmt, Stmt::Jump { .. } | Stmt::Return))
    {
        body.remove(body.len() - 2);
    }
}
