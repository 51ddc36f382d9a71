//! Unrolls, all the way, the loops whose turns can be counted now. Their counters become constants, and
//! so the arrays that those index become registers.

use rustc_hash::{FxHashMap, FxHashSet};

use super::copy::{Copier, Rewrite};
use super::loops::{Exit, LoopShape};
use crate::eval;
use crate::ir::{Constant, Instr, Kernel, Label, Op, Stmt, Value, walk};

/// The statements that a loop may grow to: any loop, one of few turns, and one that indexes a local.
const BUDGET: usize = 256;
const SHORT_LOOP_BUDGET: usize = 2048;
const PROMOTING_BUDGET: usize = 8192;
const FEW_TURNS: usize = 8;
/// What all the loops of a kernel may grow it to, since the driver's time goes with its size.
const MAX_KERNEL_SIZE: usize = 1 << 15;

/// Unrolls the innermost such loops, or gives `None` if there are none.
pub(super) fn flatten(kernel: &Kernel) -> Option<Kernel> {
    let mut turns = FxHashMap::default();
    choose(kernel, &kernel.body, &mut MAX_KERNEL_SIZE.saturating_sub(super::size(kernel)), &mut turns);
    (!turns.is_empty()).then(|| {
        let mut pass = Flattener { c: Copier::new(kernel), turns };
        pass.body(&kernel.body);
        pass.c.b.finish()
    })
}

fn choose(kernel: &Kernel, body: &[Instr], room: &mut usize, chosen: &mut FxHashMap<Label, usize>) {
    for Instr { stmt, .. } in body {
        let before = chosen.len();
        if let Some(nested) = stmt.body() {
            choose(kernel, nested, room, chosen);
        }
        if let Stmt::Loop { label, params, initial, body } = stmt
            && chosen.len() == before
        {
            let start = params
                .iter()
                .zip(initial)
                .filter_map(|(&param, &start)| Some((param, kernel.constant(start)?)));
            let rehearsal = Rehearsal::new(kernel, *label, params, body, start.collect());
            let (size, most_turns) = (rehearsal.size, rehearsal.most_turns(*room));
            if let Some(turns) = rehearsal.count_turns(most_turns) {
                *room -= turns * size;
                chosen.insert(*label, turns);
            }
        }
    }
}

/// Runs the part of a loop that depends on constants alone.
struct Rehearsal<'k> {
    kernel: &'k Kernel,
    shape: LoopShape<'k>,
    params: &'k [Value],
    known: FxHashMap<Value, Constant>,
    foldable: Vec<(Value, Op)>,
    /// Of the rest.
    size: usize,
    indexes_local: bool,
}

impl<'k> Rehearsal<'k> {
    fn new(
        kernel: &'k Kernel,
        label: Label,
        params: &'k [Value],
        body: &'k [Instr],
        known: FxHashMap<Value, Constant>,
    ) -> Self {
        let mut folds: FxHashSet<Value> = known.keys().copied().collect();
        // These may be constants once other loops have gone too.
        let mut tainted = folds.clone();
        let (mut foldable, mut size, mut indexes_local) = (Vec::new(), 1, false);
        walk(body, &mut |Instr { stmt, .. }| {
            let operands = stmt.operands();
            let is_known = |value: &Value| folds.contains(value) || kernel.constant(*value).is_some();
            match *stmt {
                Stmt::Let { result, op } if !operands.is_empty() && operands.iter().all(is_known) => {
                    foldable.push((result, op));
                    folds.insert(result);
                }
                Stmt::Check { holds, .. } if is_known(&holds) => {}
                Stmt::Get { index, .. } | Stmt::Set { index, .. } => {
                    indexes_local |= tainted.contains(&index);
                    size += 1;
                }
                _ => size += 1,
            }
            if matches!(stmt, Stmt::Let { .. } | Stmt::Loop { .. })
                && operands.iter().any(|a| tainted.contains(a))
            {
                tainted.extend(stmt.results());
            }
        });
        Self { kernel, shape: LoopShape::of(label, body), params, known, foldable, size, indexes_local }
    }

    fn most_turns(&self, room: usize) -> usize {
        let within = |budget: usize| budget.min(room) / self.size;
        match (self.indexes_local, self.shape.is_innermost) {
            (true, _) => within(PROMOTING_BUDGET),
            (false, true) => within(BUDGET).max(within(SHORT_LOOP_BUDGET).min(FEW_TURNS)),
            (false, false) => within(BUDGET).min(FEW_TURNS),
        }
    }

    /// How many turns repeat, if that is `most` or fewer.
    fn count_turns(mut self, most: usize) -> Option<usize> {
        for turn in 0..=most {
            for &(result, op) in &self.foldable {
                let value = eval::fold(op, |operand| self.constant(operand));
                self.known.extend(value.map(|value| (result, value)));
            }
            let verdict = |exit: &Exit| Some((self.constant(exit.condition)?.bits() != 0) == exit.goes_on_if);
            if !self.shape.exits.iter().filter_map(verdict).reduce(|a, b| a && b)? {
                return Some(turn);
            }
            let next = |(n, &param): (usize, &Value)| {
                let mut passed = self.shape.repeats.iter().map(|args| self.constant(args[n]));
                let first = passed.next()??;
                passed.all(|other| other == Some(first)).then_some((param, first))
            };
            self.known = self.params.iter().enumerate().filter_map(next).collect();
        }
        None
    }

    fn constant(&self, value: Value) -> Option<Constant> {
        self.kernel.constant(value).or_else(|| self.known.get(&value).copied())
    }
}

struct Flattener<'k> {
    c: Copier<'k>,
    turns: FxHashMap<Label, usize>,
}

impl<'k> Rewrite<'k> for Flattener<'k> {
    fn copier(&mut self) -> &mut Copier<'k> {
        &mut self.c
    }

    fn statement(&mut self, stmt: &'k Stmt) {
        let mut operands = self.c.values(&stmt.operands());
        if let Stmt::Loop { label, .. } = stmt
            && let Some(&turns) = self.turns.get(label)
        {
            // The last copy finds that the loop is over, and then nothing can reach the loop itself.
            operands = (0..=turns).fold(operands, |args, _| self.turn(stmt, &args));
        }
        if self.c.b.is_reachable() {
            self.copy_with(stmt, &operands);
        }
    }
}
