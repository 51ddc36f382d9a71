//! Decides how each counted loop is unrolled, and which of its checks a test before it can replace.

use rustc_hash::FxHashMap;

use super::loops::LoopShape;
use super::ranges::{Counter, Induction, Outlook, Point, Precondition, Ranges};
use crate::ir::{Access, Binary, Instr, Kernel, Label, Op, Stmt, Unary, walk};

/// The most work, by [`weight`], in the unrolled turns of a loop.
const MAX_UNROLLED_WEIGHT: u32 = 288;
/// A loop that is heavier than this gains too little from losing its checks to be worth a second copy.
const MAX_COPIED_WEIGHT: u32 = 400;
/// This bounds the statements that weigh nothing too, and so the unroller's recursion.
const MAX_COPIED_STATEMENTS: u32 = 800;
const MAX_TURNS: u32 = 16;
/// For a loop that may be short, and for what is left over from a longer one.
const FEW_TURNS: u32 = 4;

pub(super) struct Plan {
    /// How many turns at once each of the new loops takes.
    pub(super) widths: Vec<u32>,
    /// Whether the first leaves no turns over.
    pub(super) divides: bool,
    pub(super) counters: Vec<Counter>,
    /// For each parameter.
    pub(super) is_stepped: Vec<bool>,
    pub(super) preconditions: Vec<Precondition>,
    /// How many statements at the start of the body only read and test.
    pub(super) prefix: usize,
    /// Whether those are to run for all turns at once.
    pub(super) is_batched: bool,
}

struct Candidate<'k> {
    label: Label,
    body: &'k [Instr],
    point: Point,
    /// Whether it has no way out but its counters, and tests those before it loads anything.
    runs_its_course: bool,
}

pub(super) fn plans<'k>(kernel: &'k Kernel, ranges: &mut Ranges<'k, '_>) -> FxHashMap<Label, Plan> {
    let (mut plans, mut latest) = (FxHashMap::<Label, Plan>::default(), None::<Candidate>);
    ranges.walk(&kernel.body, &mut |ranges, stmt| match stmt {
        Stmt::Loop { label, body, .. } => {
            let (point, induction) = (ranges.here(), ranges.induction(stmt, Outlook::Hopeful));
            latest = plan(kernel, ranges, *label, body, &induction).map(|plan| {
                let is_load = |instr: &Instr| matches!(instr.stmt, Stmt::Load { .. });
                let first_load = body[..plan.prefix].iter().position(is_load).unwrap_or(plan.prefix);
                let is_counted =
                    |position| plan.counters.iter().any(|counter| counter.exit.position == position);
                let runs_its_course =
                    ways_out(*label, body).all(|position| position < first_load && is_counted(position));
                plans.insert(*label, plan);
                Candidate { label: *label, body, point, runs_its_course }
            });
        }
        Stmt::Check { holds, .. } => {
            let Some(Candidate { label, body, point, runs_its_course }) = latest else { return };
            let position = body.iter().position(|instr| std::ptr::eq(&instr.stmt, stmt));
            let (Some(position), Some(plan)) = (position, plans.get_mut(&label)) else { return };
            // A loop that may leave early often has a bound that it would fail at.
            let goals = ranges.goals(*holds, true).filter(|_| runs_its_course);
            match goals.and_then(|goals| ranges.preconditions(&goals, point)) {
                Some(preconditions) => plan.require(preconditions),
                // A turn's loads may run early only if no test of an earlier turn is what makes them safe.
                None => {
                    plan.is_batched |=
                        position < plan.prefix && runs_its_course && !kernel.has_unchecked_access
                }
            }
        }
        _ => {}
    });
    plans.retain(|_, plan| plan.widths != [1] || !plan.preconditions.is_empty());
    plans
}

fn plan(
    kernel: &Kernel,
    ranges: &mut Ranges,
    label: Label,
    body: &[Instr],
    induction: &Induction,
) -> Option<Plan> {
    let (mut total, mut count, mut can_copy) = (1, 0, LoopShape::of(label, body).is_innermost);
    walk(body, &mut |Instr { stmt, .. }| {
        total += weight(kernel, stmt);
        count += 1;
        can_copy &= count <= MAX_COPIED_STATEMENTS && stmt.meets().is_none() && !stmt.orders_memory();
    });
    let is_usable =
        |counter: &&Counter| !counter.exit.goes_on_if && ranges.can_compute(&counter.step, ranges.here());
    let counters: Vec<Counter> = induction.counters.iter().filter(is_usable).cloned().collect();
    let main = counters.first().filter(|_| can_copy && total <= MAX_COPIED_WEIGHT)?;
    let (distance, step) = (main.distance()?, &main.step);

    let turns = distance.as_constant().zip(step.as_constant().filter(|&step| step > 0));
    let turns = turns.map(|(distance, step)| (distance + step - 1) / step);
    let most = if distance.is_uniform() && step.is_uniform() { MAX_TURNS } else { FEW_TURNS };
    let most = turns.map_or(most, |turns| turns.clamp(1, most.into()) as u32);
    let width = 1 << (MAX_UNROLLED_WEIGHT / total).clamp(1, most).ilog2();
    let divides = turns.is_some_and(|turns| turns % i128::from(width) == 0);

    let only_reads = |(position, instr): &(usize, &Instr)| match instr.stmt {
        Stmt::Let { .. } | Stmt::Check { .. } | Stmt::Load { access: Access::ReadOnly, .. } => true,
        _ => counters.iter().any(|counter| counter.exit.position == *position),
    };
    let mut plan = Plan {
        widths: if width > FEW_TURNS && !divides { vec![width, FEW_TURNS] } else { vec![width] },
        divides,
        is_stepped: induction.steps.iter().map(Option::is_some).collect(),
        preconditions: Vec::new(),
        prefix: body.iter().enumerate().take_while(only_reads).count(),
        is_batched: false,
        counters: counters.clone(),
    };
    for counter in &counters {
        plan.require(ranges.preconditions(&counter.goals()?, ranges.here())?);
    }
    Some(plan)
}

impl Plan {
    fn require(&mut self, preconditions: Vec<Precondition>) {
        for new in preconditions {
            let like = self.preconditions.iter_mut().find_map(|old| match (old, &new) {
                (Precondition::NotNegative(old), Precondition::NotNegative(new))
                    if old.terms() == new.terms() =>
                {
                    Some((old, new.constant))
                }
                _ => None,
            });
            match like {
                Some((old, constant)) => old.constant = old.constant.min(constant),
                None => self.preconditions.push(new),
            }
        }
    }
}

/// The positions of the statements that can leave the loop, other than by failing.
fn ways_out(label: Label, body: &[Instr]) -> impl Iterator<Item = usize> {
    let leaves = move |instr: &Instr| {
        let (mut own, mut leaves) = (vec![label], false);
        walk(std::slice::from_ref(instr), &mut |Instr { stmt, .. }| match stmt {
            Stmt::Block { label, .. } | Stmt::Loop { label, .. } => own.push(*label),
            Stmt::Jump { label, .. } => leaves |= !own.contains(label),
            _ => leaves |= *stmt == Stmt::Return,
        });
        leaves
    };
    (0..body.len()).filter(move |&position| leaves(&body[position]))
}

/// About how many instructions it will be. Index arithmetic mostly folds into addresses.
fn weight(kernel: &Kernel, stmt: &Stmt) -> u32 {
    match *stmt {
        Stmt::Let { op: Op::Binary(Binary::Div | Binary::Rem, ..) | Op::Unary(Unary::Sqrt, _), .. } => 10,
        Stmt::Let { op: Op::Unary(Unary::Neg | Unary::Not | Unary::Abs, _) | Op::Offset { .. }, .. } => 0,
        Stmt::Let {
            result,
            op: Op::Binary(Binary::Add | Binary::Sub | Binary::Mul, ..) | Op::Convert(..),
        } => kernel.ty(result).is_float().into(),
        Stmt::Block { .. } | Stmt::Jump { .. } => 0,
        _ => 1,
    }
}
