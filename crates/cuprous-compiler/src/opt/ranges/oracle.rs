//! Answers the optimiser's questions from the launch in hand, and writes the guard as it goes.

use rustc_hash::FxHashMap;

use super::guard::{Guard, Launch, Question, Symbol, launch_index};
use super::poly::{Atom, ENDLESS, Interval, Poly};
use super::type_interval;
use crate::ir::{Axis, Compare, Kernel, Op, Stmt, Type, walk};
use crate::opt::spread::Spread;

/// Most sizes are within this, which leaves room in an `i32` for a loop's last step. Assuming it once
/// settles many questions.
pub(super) const SMALL: Interval = Interval::new(-(1 << 31) + (1 << 16), (1 << 31) - (1 << 16));

/// The host computes, and the kernel builds again, no expression of more operations than this.
const MAX_SYMBOL_SIZE: u32 = 200;

/// With no launch, every answer is no.
pub(in crate::opt) struct Oracle<'l> {
    launch: Option<Launch<'l>>,
    guard: Guard,
    numbers: FxHashMap<Symbol, u32>,
    /// For each symbol.
    values: Vec<i128>,
    intervals: Vec<Interval>,
    is_open_to_questions: Vec<bool>,
    sizes: Vec<u32>,
    /// For each parameter.
    steers: Vec<bool>,
}

impl<'l> Oracle<'l> {
    pub(in crate::opt) fn new(kernel: &Kernel, launch: Option<Launch<'l>>) -> Self {
        let (guard, numbers, values, intervals, is_open_to_questions, sizes) = Default::default();
        Self {
            launch,
            guard,
            numbers,
            values,
            intervals,
            is_open_to_questions,
            sizes,
            steers: steering_params(kernel),
        }
    }

    pub(in crate::opt) fn into_guard(mut self) -> Guard {
        let Guard { assumed, missed, .. } = &mut self.guard;
        missed.retain(|missed| !assumed.iter().any(|assumed| assumed.implies(missed)));
        self.guard.prune();
        self.guard
    }

    /// Whether the parameter in that position is 1. If so, the guard makes sure of it.
    pub(in crate::opt) fn assumes_one(&mut self, position: usize, ty: Type) -> bool {
        let excess = self.atom(Symbol::Argument(position, ty)).map(|atom| Poly::from(atom).shifted(-1));
        let Some(square) = excess.and_then(|excess| excess.times(&excess)) else { return false };
        self.assumes_all(vec![Question::NotNegative(square.negated())])
    }

    /// Assumes the `questions`, if they all hold.
    pub(super) fn assumes_all(&mut self, mut questions: Vec<Question>) -> bool {
        if questions.iter().any(|question| self.answer(question).is_none()) {
            return false;
        }
        let failed = questions.iter().position(|question| !question.holds(&self.values));
        match failed {
            Some(position) => self.miss(questions.swap_remove(position)),
            None => questions.into_iter().for_each(|question| self.assume(question)),
        }
        failed.is_none()
    }

    /// The atom for `symbol`, unless it is too large or the launch gives it no value.
    pub(super) fn atom(&mut self, symbol: Symbol) -> Option<Atom> {
        if let Some(&number) = self.numbers.get(&symbol) {
            return Some(Atom::Launch(number));
        }
        let size = match symbol {
            Symbol::Computed(op, _) => op.operands().iter().fold(1, |size, a| size + self.sizes[a.index()]),
            _ => 0,
        };
        let value = match self.launch {
            _ if size > MAX_SYMBOL_SIZE => return None,
            Some(launch) => self.guard.evaluate(&symbol, launch, &self.values)?,
            None => 0,
        };
        let (interval, is_open) = match &symbol {
            Symbol::Argument(n, ty) => (type_interval(*ty), self.steers[*n]),
            Symbol::Blocks(Axis::X) => (Interval::new(1, i32::MAX.into()), true),
            Symbol::Blocks(_) => (Interval::new(1, u16::MAX.into()), true),
            Symbol::SharedBytes => (Interval::new(0, u32::MAX.into()), true),
            Symbol::Constant(constant) => (Interval::new(constant.as_integer(), constant.as_integer()), true),
            Symbol::Computed(op, ty) => (
                type_interval(*ty),
                op.operands().iter().all(|value| self.is_open_to_questions[value.index()]),
            ),
            Symbol::Quotient(parts) => {
                let [dividend, divisor] = [&parts[0], &parts[1]].map(|part| self.interval_of(part));
                let has_bound = (0..ENDLESS).contains(&dividend.most);
                let most = if has_bound { dividend.most / divisor.least.max(1) } else { ENDLESS };
                (Interval::new(dividend.least.min(0), most), parts.iter().all(|part| self.is_open(part)))
            }
        };
        let number = self.values.len() as u32;
        self.values.push(value);
        self.sizes.push(size);
        self.intervals.push(interval);
        self.is_open_to_questions.push(is_open);
        self.guard.symbols.push(symbol.clone());
        self.numbers.insert(symbol, number);
        Some(Atom::Launch(number))
    }

    pub(super) fn symbol(&self, number: usize) -> &Symbol {
        &self.guard.symbols[number]
    }

    pub(super) fn interval(&self, number: usize) -> Interval {
        self.intervals[number]
    }

    fn interval_of(&self, uniform: &Poly) -> Interval {
        uniform.interval(|atom| {
            launch_index(atom).map_or(Interval::new(-ENDLESS, ENDLESS), |n| self.intervals[n])
        })
    }

    fn is_open(&self, poly: &Poly) -> bool {
        poly.atoms().all(|atom| launch_index(atom).is_some_and(|n| self.is_open_to_questions[n]))
    }

    /// Whether `question` holds, or `None` if it may not be asked.
    pub(super) fn answer(&self, question: &Question) -> Option<bool> {
        let (Question::NotNegative(poly) | Question::Multiple(poly, _)) = question;
        (self.launch.is_some() && self.is_open(poly)).then(|| question.holds(&self.values))
    }

    /// Whether the guard already makes sure of `question`.
    pub(super) fn has_assumed(&self, question: &Question) -> bool {
        self.guard.assumed.iter().any(|earlier| earlier.implies(question))
    }

    /// Relies on `question`, which holds.
    pub(super) fn assume(&mut self, question: Question) {
        if let Question::NotNegative(poly) = &question
            && self.assume_small_atoms(poly)
        {
            return;
        }
        self.record(question);
    }

    /// Assumes that the atoms of `poly` are small, if they are and that is enough to keep it from being negative.
    fn assume_small_atoms(&mut self, poly: &Poly) -> bool {
        let numbers: Vec<usize> = poly.atoms().filter_map(launch_index).collect();
        let narrowed = |atom| launch_index(atom).map_or(SMALL, |n| self.intervals[n].within(SMALL));
        let are_small = numbers.iter().all(|&n| (SMALL.least..=SMALL.most).contains(&self.values[n]));
        if !are_small || poly.interval(narrowed).least < 0 {
            return false;
        }
        for n in numbers {
            let (atom, before) = (Poly::from(Atom::Launch(n as u32)), self.intervals[n]);
            if before.most > SMALL.most {
                self.record(Question::NotNegative(atom.negated().shifted(SMALL.most)));
            }
            if before.least < SMALL.least {
                self.record(Question::NotNegative(atom.shifted(-SMALL.least)));
            }
            self.intervals[n] = before.within(SMALL);
        }
        true
    }

    fn record(&mut self, question: Question) {
        if !self.has_assumed(&question) {
            let assumed = &mut self.guard.assumed;
            assumed.retain(|earlier| !question.implies(earlier));
            assumed.push(question);
        }
    }

    /// Notes that `question`, which does not hold, would have helped.
    pub(super) fn miss(&mut self, question: Question) {
        let missed = &mut self.guard.missed;
        if !missed.iter().any(|earlier| question.implies(earlier)) {
            missed.retain(|earlier| !earlier.implies(&question));
            missed.push(question);
        }
    }
}

/// Which parameters reach an address or a comparison by plain arithmetic. Asking about the others, such
/// as seeds, would only multiply variants.
fn steering_params(kernel: &Kernel) -> Vec<bool> {
    use crate::ir::Binary::{MulHigh, Or, Xor};

    let mut steers = Spread::new(kernel.values.len());
    kernel.flows().into_iter().for_each(|(arg, taker)| steers.link(taker.index(), arg.index()));
    walk(&kernel.body, &mut |instr| match instr.stmt {
        Stmt::Let { op: Op::Binary(MulHigh | Or | Xor, a, _), .. } if kernel.ty(a).is_integer() => {}
        Stmt::Let { result, op } => {
            op.operands().iter().for_each(|operand| steers.link(result.index(), operand.index()));
            if matches!(op, Op::Compare(Compare::Lt, ..)) {
                steers.start(result.index());
            }
        }
        Stmt::Check { holds, .. } => steers.start(holds.index()),
        Stmt::Load { address, .. } | Stmt::Store { address, .. } | Stmt::Atomic { address, .. } => {
            steers.start(address.pointer.index());
        }
        _ => {}
    });
    let steers = steers.reached();
    kernel.params.iter().map(|param| steers[param.index()]).collect()
}
