//! Puts a fast loop, of several turns at once, in front of each counted loop.
//!
//! The loop itself stays, with all its checks. It runs the turns that are left over, and takes over
//! wherever a test of the fast loop fails, so an error is exactly the one that Rust would give.
//!
//! This pass removes nothing. It only arranges tests so that `prove` finds the others needless.

use rustc_hash::{FxHashMap, FxHashSet};

use super::copy::{Copier, Rewrite};
use super::loops::LoopShape;
use super::ranges::{Counter, Oracle, Precondition, Ranges};
use super::unroll_plan::{Plan, plans};
use crate::ir::{Compare, Constant, Instr, Kernel, Label, Stmt, Type, Value, Values, walk};

/// Gives `None` if no loop would gain.
pub(super) fn unroll(kernel: &Kernel, oracle: &mut Oracle) -> Option<Kernel> {
    let mut ranges = Ranges::new(kernel, oracle);
    let plans = plans(kernel, &mut ranges);
    (!plans.is_empty()).then(|| {
        let mut pass = Unroller { c: Copier::new(kernel), ranges, plans };
        pass.body(&kernel.body);
        pass.c.b.finish()
    })
}

struct Unroller<'k, 'l> {
    c: Copier<'k>,
    ranges: Ranges<'k, 'l>,
    plans: FxHashMap<Label, Plan>,
}

/// The values of the next few turns, built ahead of those turns.
struct Ahead<'a> {
    plan: &'a Plan,
    params: &'a [Value],
    body: &'a [Instr],
    /// What one of the jumps that repeat the loop passes.
    next: &'a [Value],
    inside: FxHashSet<Value>,
    /// By old value and turn.
    built: FxHashMap<(Value, u32), Option<Value>>,
}

impl<'k> Rewrite<'k> for Unroller<'k, '_> {
    fn copier(&mut self) -> &mut Copier<'k> {
        &mut self.c
    }

    fn statement(&mut self, stmt: &'k Stmt) {
        let mut operands = self.c.values(&stmt.operands());
        if let Stmt::Loop { label, params, body, .. } = stmt
            && let Some(plan) = self.plans.remove(label)
            && let Some(next) = LoopShape::of(*label, body).repeats.first()
        {
            let mut inside: FxHashSet<Value> = params.iter().copied().collect();
            walk(body, &mut |instr| inside.extend(instr.stmt.results()));
            let mut ahead = Ahead { plan: &plan, params, body, next, inside, built: FxHashMap::default() };
            let slow = self.c.b.begin_block();
            self.fast_loops(stmt, &mut ahead, operands.clone(), slow);
            operands = self.c.b.end();
        }
        if self.c.b.is_reachable() {
            self.copy_with(stmt, &operands);
        }
    }
}

impl<'k> Unroller<'k, '_> {
    fn fast_loops(&mut self, stmt: &'k Stmt, ahead: &mut Ahead, mut args: Values, slow: Label) {
        let (plan, source) = (ahead.plan, self.c.b.source());
        self.enter(ahead, &args, slow);
        for &width in &plan.widths {
            let done = self.c.b.begin_block();
            let tested = if plan.divides && !plan.is_batched { &[][..] } else { &plan.counters };
            let bounds: Values =
                tested.iter().map(|counter| self.nearer_bound(counter, width, done, &args)).collect();
            let (again, params) = self.c.b.begin_loop(&args);
            ahead.start(&params);
            self.test_counters(ahead, &bounds, done, &params);
            if plan.is_batched {
                self.run_prefix(ahead, plan.prefix, width, slow, &params);
            }
            let next = (0..width).fold(params, |args, _| self.turn(stmt, &args));
            self.c.b.set_source(source);
            self.c.b.jump(again, &next);
            self.c.b.end();
            args = self.c.b.end();
            if !self.c.b.is_reachable() {
                return;
            }
        }
        self.c.b.jump(slow, &args);
    }

    /// Tests the preconditions, and loads what no turn changes.
    fn enter(&mut self, ahead: &mut Ahead, args: &[Value], slow: Label) {
        let plan = ahead.plan;
        let is_invariant_load = |instr: &Instr| matches!(instr.stmt, Stmt::Load { address, .. } if !ahead.inside.contains(&address.pointer));
        let peeled = ahead.body[..plan.prefix].iter().rposition(is_invariant_load).map_or(0, |last| last + 1);
        if plan.preconditions.is_empty() && peeled == 0 {
            return;
        }
        ahead.start(args);
        // The bounds come first, since they keep the other tests from wrapping.
        for precondition in &plan.preconditions {
            if let Precondition::Within(atom, most) = *precondition {
                let value = self.ranges.build_atom(atom, &mut self.c);
                let ty = self.c.b.ty(value);
                let [least, most] = [-most, most].map(|end| {
                    let end =
                        end.clamp(Constant::lowest(ty).as_integer(), Constant::highest(ty).as_integer());
                    self.c.b.constant(Constant::from_bits(ty, end as u64))
                });
                for (low, high) in [(least, value), (value, most)] {
                    let holds = self.c.b.compare(Compare::Le, low, high);
                    self.leave_unless(holds, slow, args);
                }
            }
        }
        let bounds: Values = plan.counters.iter().map(|counter| self.c.value(counter.bound)).collect();
        self.test_counters(ahead, &bounds, slow, args);
        for precondition in &plan.preconditions {
            if let Precondition::NotNegative(poly) = precondition {
                let (value, zero) =
                    (self.ranges.build(poly, Type::I64, &mut self.c), self.c.b.constant(0i64));
                let holds = self.c.b.compare(Compare::Le, zero, value);
                self.leave_unless(holds, slow, args);
            }
        }
        self.run_prefix(ahead, peeled, 1, slow, args);
    }

    /// The bound of `counter`, drawn in by all but one of `turns`. It leaves if that would wrap.
    fn nearer_bound(&mut self, counter: &Counter, turns: u32, otherwise: Label, args: &[Value]) -> Value {
        let (bound, ty) = (self.c.value(counter.bound), self.c.old.ty(counter.bound));
        let (step, others) =
            (self.ranges.build(&counter.step, ty, &mut self.c), self.c.b.whole(ty, i64::from(turns) - 1));
        let b = &mut self.c.b;
        let margin = b.mul(step, others);
        let (has_room, nearer) = if counter.rises {
            let lowest = b.constant(Constant::lowest(ty));
            let least = b.add(lowest, margin);
            (b.compare(Compare::Le, least, bound), b.sub(bound, margin))
        } else {
            let highest = b.constant(Constant::highest(ty));
            let most = b.sub(highest, margin);
            (b.compare(Compare::Le, bound, most), b.add(bound, margin))
        };
        self.leave_unless(has_room, otherwise, args);
        nearer
    }

    /// Tests each counter, as turn 0 has it, against its entry of `bounds`.
    fn test_counters(&mut self, ahead: &mut Ahead, bounds: &[Value], otherwise: Label, args: &[Value]) {
        for (counter, &bound) in ahead.plan.counters.iter().zip(bounds) {
            if let Some(now) = self.value_ahead(ahead, counter.compared, 0) {
                let (low, high) = if counter.rises { (now, bound) } else { (bound, now) };
                let goes_on =
                    self.c.b.compare(if counter.is_inclusive { Compare::Le } else { Compare::Lt }, low, high);
                self.leave_unless(goes_on, otherwise, args);
            }
        }
    }

    /// Runs each of the first `len` statements for all `turns` before the next, so that their loads overlap.
    /// The turns themselves then find the work done.
    fn run_prefix(&mut self, ahead: &mut Ahead, len: usize, turns: u32, slow: Label, args: &[Value]) {
        for Instr { stmt, source } in &ahead.body[..len] {
            self.c.b.set_source(*source);
            match *stmt {
                Stmt::Load { ref results, address, .. } => {
                    for turn in 0..turns {
                        let Some(pointer) = self.value_ahead(ahead, address.pointer, turn) else { continue };
                        let loaded = self.c.build(stmt, &[pointer]);
                        ahead
                            .built
                            .extend(results.iter().zip(loaded).map(|(&old, new)| ((old, turn), Some(new))));
                    }
                }
                Stmt::Check { holds: condition, .. } | Stmt::If { condition, .. } => {
                    let mut all_pass = self.c.b.constant(true);
                    for turn in 0..turns {
                        // Later loads may be safe only because of this test.
                        let Some(value) = self.value_ahead(ahead, condition, turn) else { return };
                        let passes =
                            if matches!(stmt, Stmt::If { .. }) { self.c.b.not(value) } else { value };
                        all_pass = self.c.b.and(all_pass, passes);
                    }
                    self.leave_unless(all_pass, slow, args);
                }
                _ => {}
            }
        }
    }

    /// What `old` will be in that turn, if counters and the loads so far decide it.
    fn value_ahead(&mut self, ahead: &mut Ahead, old: Value, turn: u32) -> Option<Value> {
        if !ahead.inside.contains(&old) {
            return Some(self.c.value(old));
        }
        if let Some(&built) = ahead.built.get(&(old, turn)) {
            return built;
        }
        let built = match (ahead.params.iter().position(|&param| param == old), self.ranges.definition(old)) {
            (Some(n), _) if ahead.plan.is_stepped[n] => self.value_ahead(ahead, ahead.next[n], turn - 1),
            (None, Some(op)) => {
                let operands: Option<Values> =
                    op.operands().iter().map(|&a| self.value_ahead(ahead, a, turn)).collect();
                operands.map(|operands| self.c.build(&Stmt::Let { result: old, op }, &operands)[0])
            }
            _ => None,
        };
        ahead.built.insert((old, turn), built);
        built
    }

    fn leave_unless(&mut self, condition: Value, label: Label, args: &[Value]) {
        let b = &mut self.c.b;
        let opposite = b.not(condition);
        b.begin_if(opposite);
        b.jump(label, args);
        b.end();
    }
}

impl Ahead<'_> {
    /// Makes `args` the parameters of turn 0.
    fn start(&mut self, args: &[Value]) {
        self.built = self.params.iter().zip(args).map(|(&param, &arg)| ((param, 0), Some(arg))).collect();
    }
}
