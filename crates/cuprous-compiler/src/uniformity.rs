//! Proves that each barrier and warp operation is reached by its whole scope together.
//!
//! Threads that fail do not count: the hardware stops waiting for a thread that has ended.

use std::fmt;

use crate::ir::{
    Access, Axis, Binary, Body, Compare, Coordinate, Kernel, Op, Scope, Shuffle, Source, SourceId, Stmt,
    Value, WARP_SIZE,
};

/// An operation that only some of its threads might reach.
#[derive(Clone, Debug, PartialEq)]
pub struct Divergence {
    scope: Scope,
    operation: Option<Source>,
    branch: Option<Source>,
}

impl std::error::Error for Divergence {}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let scope = self.scope;
        let what = if scope == Scope::Warp { "warp operation" } else { "barrier" };
        let at = |source: &Option<Source>| {
            source.as_ref().map(|source| format!(" at {source}")).unwrap_or_default()
        };
        write!(
            f,
            "every thread of a {scope} must reach the {what}{}, but the branch{} may send them different \
             ways. Move the {what} out of the branch, and guard the work around it instead of leaving early. If they \
             always go the same way, say so with `unsafe {{ {scope}::assume_converged() }}` ahead of the {what}",
            at(&self.operation),
            at(&self.branch),
        )
    }
}

/// Checks every barrier and warp operation of an optimised kernel.
pub fn check_uniformity(kernel: &Kernel) -> Result<(), Divergence> {
    prove(kernel, true)
}

/// Whether the proof needs the lanes of a warp to agree on what they exchanged. They may not, once one has failed.
pub fn relies_on_exchanges(kernel: &Kernel) -> bool {
    prove(kernel, false).is_err()
}

fn prove(kernel: &Kernel, trusts_exchanges: bool) -> Result<(), Divergence> {
    if !kernel.has(|stmt| stmt.meets().is_some()) {
        return Ok(());
    }
    let mut analysis = Analysis {
        kernel,
        trusts_exchanges,
        spreads: vec![Spread::SameInGrid; kernel.values.len()],
        zeros: vec![0; kernel.values.len()],
        takes: kernel.takers(),
        depths: vec![0; kernel.labels],
        loops: vec![Control::TOGETHER; kernel.labels],
        changed: true,
    };
    while std::mem::take(&mut analysis.changed) {
        analysis.body(&kernel.body, Control::TOGETHER, &mut Vec::new())?;
    }
    Ok(())
}

/// How much a value may differ between threads, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Spread {
    SameInGrid,
    SameInBlock,
    /// Within a warp, only this many low bits differ. That makes `thread / 32` the same in a warp.
    LowBits(u32),
}

impl Spread {
    const SAME_IN_WARP: Self = Self::LowBits(0);
    const ANY: Self = Self::LowBits(u32::MAX);

    fn same_in(scope: Scope) -> Self {
        match scope {
            Scope::Warp => Self::SAME_IN_WARP,
            Scope::Block => Self::SameInBlock,
            Scope::Grid => Self::SameInGrid,
        }
    }

    /// The spread of some arbitrary function of the value.
    fn scrambled(self) -> Self {
        if self > Self::SAME_IN_WARP { Self::ANY } else { self }
    }
}

/// Which threads are sure to be at a point together, and the branch that parted the others.
#[derive(Clone, Copy)]
struct Control {
    spread: Spread,
    branch: Option<SourceId>,
}

impl Control {
    const TOGETHER: Self = Self { spread: Spread::SameInGrid, branch: None };

    fn join(self, other: Self) -> Self {
        if other.spread > self.spread { other } else { self }
    }
}

struct Analysis<'k> {
    kernel: &'k Kernel,
    trusts_exchanges: bool,
    spreads: Vec<Spread>,
    /// Low bits known to be zero.
    zeros: Vec<u32>,
    takes: Vec<&'k [Value]>,
    /// How many labels enclose each label.
    depths: Vec<usize>,
    /// For a loop: how its threads part over all its turns.
    loops: Vec<Control>,
    changed: bool,
}

impl<'k> Analysis<'k> {
    /// `escapes` has an entry for each open label: the control of the jumps that go past it.
    fn body(
        &mut self,
        body: &'k Body,
        mut control: Control,
        escapes: &mut Vec<Control>,
    ) -> Result<(), Divergence> {
        for instr in body {
            let stmt = &instr.stmt;
            if let Stmt::Converged(scope) = stmt {
                control.spread = control.spread.min(Spread::same_in(*scope));
            }
            if let Some(scope) = stmt.meets().filter(|&scope| control.spread > Spread::same_in(scope)) {
                let source = |id: Option<SourceId>| id.map(|id| self.kernel.sources[id.index()].clone());
                return Err(Divergence {
                    scope,
                    operation: source(instr.source),
                    branch: source(control.branch),
                });
            }
            match stmt {
                Stmt::Let { result, op } => {
                    self.zeros[result.index()] = self.zeros_of(*op).min(self.kernel.ty(*result).bits());
                    self.widen(&[*result], self.spread_of(*op));
                }
                Stmt::Load { results, address, access: Access::ReadOnly } => {
                    self.widen(results, self.spread(address.pointer).scrambled());
                }
                Stmt::Ballot { result, .. } => self.widen(&[*result], Spread::SAME_IN_WARP),
                Stmt::Count { result, scope, .. } => self.widen(&[*result], Spread::same_in(*scope)),
                Stmt::Uniform { result, scope, value } => {
                    let vouched = if self.trusts_exchanges { Spread::same_in(*scope) } else { Spread::ANY };
                    self.widen(&[*result], self.spread(*value).min(vouched));
                }
                Stmt::Reduce { result, .. } if self.trusts_exchanges => {
                    self.widen(&[*result], Spread::SAME_IN_WARP)
                }
                // In a partial warp the lane may not exist.
                Stmt::Shuffle { result, mode: Shuffle::Index, lane, .. }
                    if self.trusts_exchanges && self.kernel.block_len().is_multiple_of(WARP_SIZE) =>
                {
                    self.widen(&[*result], self.spread(*lane).scrambled().max(Spread::SAME_IN_WARP));
                }
                Stmt::If { condition, body } => {
                    let parted = control
                        .join(Control { spread: self.spread(*condition).scrambled(), branch: instr.source });
                    self.body(body, parted, escapes)?;
                    if !only_fails(body) {
                        control = parted;
                    }
                }
                Stmt::Block { label, body, .. } | Stmt::Loop { label, body, .. } => {
                    let index = label.index();
                    self.depths[index] = escapes.len();
                    self.pass(index, &stmt.operands(), Control::TOGETHER);
                    escapes.push(Control::TOGETHER);
                    let entry = if stmt.is_terminator() { control.join(self.loops[index]) } else { control };
                    self.body(body, entry, escapes)?;
                    let escaped = escapes.pop().unwrap_or(control);
                    self.part(index, escaped);
                    control = control.join(escaped);
                }
                Stmt::Jump { label, args } => {
                    self.pass(label.index(), args, control);
                    self.part(label.index(), control);
                    let passed = &mut escapes[self.depths[label.index()] + 1..];
                    passed.iter_mut().for_each(|escape| *escape = escape.join(control));
                }
                Stmt::Return => escapes.iter_mut().for_each(|escape| *escape = escape.join(control)),
                _ => self.widen(stmt.results(), Spread::ANY),
            }
        }
        Ok(())
    }

    fn part(&mut self, label: usize, control: Control) {
        self.changed |= control.spread > self.loops[label].spread;
        self.loops[label] = self.loops[label].join(control);
    }

    fn pass(&mut self, label: usize, args: &[Value], control: Control) {
        for (&taker, &arg) in self.takes[label].iter().zip(args) {
            self.widen(&[taker], self.spread(arg).max(control.spread));
        }
    }

    fn widen(&mut self, values: &[Value], spread: Spread) {
        for value in values {
            let known = &mut self.spreads[value.index()];
            self.changed |= spread > *known;
            *known = spread.max(*known);
        }
    }

    fn spread(&self, value: Value) -> Spread {
        self.spreads[value.index()]
    }

    fn zeros(&self, value: Value) -> u32 {
        self.kernel
            .constant(value)
            .map_or(self.zeros[value.index()], |constant| constant.bits().trailing_zeros())
    }

    fn shift_count(&self, shifted: Value, count: Value) -> Option<u32> {
        self.kernel.constant(count).map(|count| count.bits() as u32 % self.kernel.ty(shifted).bits())
    }

    fn zeros_of(&self, op: Op) -> u32 {
        let is_integer = |value| self.kernel.ty(value).is_integer();
        match op {
            Op::Binary(Binary::Add | Binary::Sub, a, b) if is_integer(a) => self.zeros(a).min(self.zeros(b)),
            Op::Binary(Binary::Mul, a, b) if is_integer(a) => self.zeros(a) + self.zeros(b),
            Op::Binary(Binary::Shl, a, count) => self.zeros(a) + self.shift_count(a, count).unwrap_or(0),
            Op::Convert(to, a) if to.is_integer() && is_integer(a) => self.zeros(a),
            _ => 0,
        }
    }

    fn spread_of(&self, op: Op) -> Spread {
        let [x, y, z] = self.kernel.threads;
        let rows_are_warps = x.is_multiple_of(WARP_SIZE) || y * z == 1;
        let low_bits = |value| match self.spread(value) {
            Spread::LowBits(bits @ 1..8) if self.kernel.ty(value).is_integer() => Some(bits),
            _ => None,
        };
        // Whether `base` is the same in a warp, and too round to interfere with the bits of `lane` that differ.
        let beside = |lane, base| {
            low_bits(lane)
                .is_some_and(|bits| self.spread(base) <= Spread::SAME_IN_WARP && self.zeros(base) >= bits)
        };
        let ends_a_warp = |bound, lane| {
            let ones = self.kernel.constant(bound).map(|bound| bound.bits().trailing_ones());
            low_bits(lane).zip(ones).is_some_and(|(bits, ones)| ones >= bits)
        };
        match op {
            Op::Coordinate(Coordinate::Block, _) => Spread::SameInBlock,
            Op::Coordinate(Coordinate::Thread, _) if !rows_are_warps => Spread::ANY,
            Op::Coordinate(Coordinate::Thread, Axis::X) => Spread::LowBits(WARP_SIZE.ilog2()),
            Op::Coordinate(Coordinate::Thread, _) => Spread::SAME_IN_WARP,
            Op::Convert(to, a) if to.is_integer() && low_bits(a).is_some() => self.spread(a),
            Op::Binary(Binary::Add, a, b) if beside(a, b) || beside(b, a) => {
                self.spread(a).max(self.spread(b))
            }
            Op::Compare(Compare::Lt, a, b) if beside(a, b) || ends_a_warp(a, b) => Spread::SAME_IN_WARP,
            Op::Binary(Binary::Shr, a, count) if low_bits(a).is_some() => {
                let left = low_bits(a)
                    .zip(self.shift_count(a, count))
                    .map(|(bits, count)| bits.saturating_sub(count));
                left.map_or(Spread::ANY, Spread::LowBits)
            }
            _ => op
                .operands()
                .iter()
                .map(|&operand| self.spread(operand).scrambled())
                .max()
                .unwrap_or(Spread::SameInGrid),
        }
    }
}

/// Whether every thread that enters `body` fails there.
fn only_fails(body: &Body) -> bool {
    body.iter().all(|instr| instr.stmt.body().is_none())
        && matches!(body.last().map(|last| &last.stmt), Some(Stmt::Fail { .. }))
}
