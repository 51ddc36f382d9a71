//! The steps that reductions and scans are made of.

use cuprous_compiler::build::{FloatMode, Layout};
use cuprous_compiler::ir::{Access, Binary, Compare, Scope, SharedArray, Shuffle, Type, Value, WARP_SIZE};
use cuprous_compiler::trace::{Datum, Tracer};

use crate::kernel::warp::Seat;

/// The scalars of one element.
pub(super) type Leaves = Vec<Value>;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::kernel) enum Job {
    Reduce,
    Inclusive,
    Exclusive,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::kernel) enum Combine {
    /// On each scalar. It commutes and has no effects, so it may also run where its result is not wanted.
    Op(Binary),
    /// The last argument.
    Closure,
}

/// The threads of a block, combining elements.
pub(super) struct Team<'a> {
    pub(super) t: &'a mut Tracer,
    pub(super) combine: Combine,
    pub(super) seat: Seat,
    layout: &'static Layout,
    last_arg: &'a Datum,
}

/// Traces a call whose arguments are the value, perhaps a first value, and perhaps a closure.
pub(in crate::kernel) fn run(
    t: &mut Tracer,
    args: &[Datum],
    layout: &'static Layout,
    scope: Scope,
    job: Job,
    combine: Combine,
) -> Option<Datum> {
    let narrow = layout.scalar().filter(|ty| ty.bits() < 32 && combine != Combine::Closure);
    let (mut value, mut working) = (leaves(&args[0], layout)?, layout);
    if let Some(ty) = narrow {
        let wide = if ty.is_float() { Type::F32 } else { Type::I32 };
        (value[0], working) = (t.b.convert(wide, value[0]), Layout::of(wide));
    }
    let mut team = Team { seat: Seat::of(&mut t.b), t, combine, layout: working, last_arg: args.last()? };
    let is_one_warp = scope == Scope::Warp || team.warps() == 1;
    let mut result = match job {
        Job::Reduce => {
            let total = if is_one_warp { team.reduce_warp(value) } else { team.reduce_block(value) };
            total.into_iter().map(|leaf| team.t.b.uniform(scope, leaf)).collect()
        }
        Job::Inclusive => team.inclusive(value, is_one_warp),
        Job::Exclusive => {
            let first = if combine == Combine::Closure { Some(leaves(&args[1], layout)?) } else { None };
            team.exclusive(value, first, is_one_warp)
        }
    };
    if let Some(ty) = narrow {
        result[0] = t.b.convert(ty, result[0]);
    }
    Datum::from_leaves(layout, &mut result.into_iter())
}

fn leaves(datum: &Datum, layout: &Layout) -> Option<Leaves> {
    let mut leaves = Vec::new();
    datum.push_leaves(layout, &mut leaves).map(|()| leaves)
}

impl Team<'_> {
    pub(super) fn warps(&self) -> u32 {
        self.t.b.kernel().block_len().div_ceil(WARP_SIZE)
    }

    pub(super) fn has_whole_warps(&self) -> bool {
        self.t.b.kernel().block_len().is_multiple_of(WARP_SIZE)
    }

    /// Whether each thread should go through the warps' totals itself, rather than a warp together.
    pub(super) fn prefers_serial(&self) -> bool {
        self.warps() <= 8 || !self.has_whole_warps()
    }

    /// `a op b`, on a `u32` and a constant.
    pub(super) fn apply(&mut self, op: Binary, a: Value, b: u32) -> Value {
        let b = self.t.b.constant(b);
        self.t.b.binary(op, a, b)
    }

    pub(super) fn is(&mut self, value: Value, number: u32) -> Value {
        let number = self.t.b.constant(number);
        self.t.b.compare(Compare::Eq, value, number)
    }

    pub(super) fn reaches(&mut self, value: Value, number: u32) -> Value {
        let number = self.t.b.constant(number);
        self.t.b.compare(Compare::Le, number, value)
    }

    pub(super) fn shuffle(&mut self, mode: Shuffle, element: &[Value], lane: u32) -> Leaves {
        let lane = self.t.b.constant(lane);
        element.iter().map(|&leaf| self.t.b.shuffle(mode, leaf, lane)).collect()
    }

    pub(super) fn select(&mut self, condition: Value, yes: &[Value], no: &[Value]) -> Leaves {
        yes.iter().zip(no).map(|(&yes, &no)| self.t.b.select(condition, yes, no)).collect()
    }

    /// Combines the two. After a closure that never returns, any value will do.
    pub(super) fn combined(&mut self, earlier: &[Value], later: &[Value]) -> Leaves {
        let Combine::Op(op) = self.combine else {
            return self.call(earlier, later).unwrap_or_else(|| earlier.to_vec());
        };
        // If each lane fused its own product into a sum, the lanes would disagree on the result.
        let mode = self.t.b.set_float_mode(FloatMode::Exact);
        let both = earlier.iter().zip(later).map(|(&a, &b)| self.t.b.binary(op, a, b)).collect();
        self.t.b.set_float_mode(mode);
        both
    }

    fn call(&mut self, earlier: &[Value], later: &[Value]) -> Option<Leaves> {
        let [a, b] =
            [earlier, later].map(|element| Datum::from_leaves(self.layout, &mut element.iter().copied()));
        let closure = self.t.variable(self.last_arg)?;
        leaves(&self.t.invoke(&closure, &[a?, b?])?, self.layout)
    }

    /// Combines the two if `condition` holds. A closure never sees other values, on which it might panic.
    pub(super) fn combined_if(
        &mut self,
        condition: Value,
        earlier: &[Value],
        later: &[Value],
        otherwise: &[Value],
    ) -> Leaves {
        if self.combine != Combine::Closure {
            let both = self.combined(earlier, later);
            return self.select(condition, &both, otherwise);
        }
        let result: Vec<_> = otherwise.iter().map(|&leaf| self.t.b.variable(leaf)).collect();
        self.when(condition, |team| {
            let both = team.combined(earlier, later);
            result.iter().zip(both).for_each(|(&variable, leaf)| team.t.b.write(variable, leaf));
        });
        result.into_iter().map(|variable| self.t.b.read(variable)).collect()
    }

    pub(super) fn when(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        let after = self.t.b.begin_block();
        self.t.b.jump_unless(condition, after);
        body(self);
        self.t.b.end();
    }

    /// Shared memory for that many elements.
    pub(super) fn slots(&mut self, count: u32) -> Value {
        let bytes = u32::try_from(self.layout.bytes * count as usize).unwrap_or(u32::MAX);
        self.t.b.shared(SharedArray { bytes, align: self.layout.align.max(16) as u32 })
    }

    /// Gives new slots, in which each warp has put the `total` of its thread that `holds` it.
    /// The caller says whether the slots `are_read_last`, with no barrier of its own to follow.
    pub(super) fn gather(&mut self, holds: Value, total: &[Value], are_read_last: bool) -> Value {
        let slots = self.slots(self.warps());
        if are_read_last && self.t.b.is_in_loop() {
            // Other warps may still be reading the totals of the turn before.
            self.t.b.barrier();
        }
        self.when(holds, |team| team.store(slots, team.seat.warp, total));
        self.t.b.barrier();
        slots
    }

    pub(super) fn store(&mut self, slots: Value, index: Value, element: &[Value]) {
        let at = self.t.b.offset(slots, index, self.layout.bytes);
        self.t.b.store_elements(self.layout, 1, at.into(), self.layout.align, element);
    }

    /// The first `count` slots.
    pub(super) fn load_all(&mut self, slots: Value, count: u32) -> Vec<Leaves> {
        let all = self.t.b.load_elements(self.layout, count as usize, slots.into(), 16, Access::Plain);
        let each = all.len() / count as usize;
        (0..count as usize).map(|n| all[n * each..][..each].to_vec()).collect()
    }

    /// The slot with this lane's number, or else the last of `count`.
    pub(super) fn load_by_lane(&mut self, slots: Value, count: u32) -> Leaves {
        let index = self.apply(Binary::Min, self.seat.lane, count - 1);
        let at = self.t.b.offset(slots, index, self.layout.bytes);
        self.t.b.load_elements(self.layout, 1, at.into(), self.layout.align, Access::Plain)
    }
}

/// The powers of two below `lanes`, within a warp.
pub(super) fn distances(lanes: u32) -> impl Iterator<Item = u32> {
    (0..WARP_SIZE.ilog2()).map(|bit| 1 << bit).take_while(move |&distance| distance < lanes)
}
