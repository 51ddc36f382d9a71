//! Decides whether an earlier access is ordered before the one that is running.
//!
//! Blocks run one after another, so one clock serves the launch. It ticks at each block, barrier and fence.
//! After a barrier of the grid, each block has another *turn*.
//!
//! Hand-overs are followed by block, not by thread or flag. That orders more than a GPU does, so it can
//! hide a race but never invent one. It also makes chains of hand-overs hold with no further work.

use super::Action;
use crate::exec::WARP;
use crate::ir::Scope;

/// An access that has happened.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    pub(super) time: u64,
    pub(super) step: u32,
    pub(super) lane: u16,
}

impl Stamp {
    /// Stands for no access, and is ordered before everything.
    pub(super) const NEVER: Self = Self { time: 0, step: 0, lane: 0 };

    pub(super) fn happened(self) -> bool {
        self.time != 0
    }

    pub(super) fn warp(self) -> usize {
        usize::from(self.lane) / WARP
    }
}

/// One block's part in hand-overs. Each time is 0 until the thing has happened.
#[derive(Clone, Copy, Default)]
struct HandOvers {
    fenced: u64,
    /// Its last fence that an atomic write followed.
    released: u64,
    /// Its last atomic read that a fence followed.
    acquired: u64,
}

struct Turn {
    start: u64,
    /// As in [`HandOvers`], for fences of the grid.
    released: u64,
}

/// The running block's times.
#[derive(Default)]
struct Running {
    start: u64,
    /// For each warp, its own last barrier.
    warp_met: [u64; 32],
    /// Its start or its last barrier.
    met: u64,
    read_flag: u64,
    /// Every fence counts here.
    in_block: HandOvers,
    in_grid: HandOvers,
}

#[derive(Default)]
pub(super) struct Order {
    now: u64,
    grid_met: u64,
    /// Up to the running one.
    turns: Vec<Turn>,
    running: Running,
}

impl Order {
    pub(super) fn start_block(&mut self) {
        self.now += 1;
        self.turns.push(Turn { start: self.now, released: 0 });
        self.running = Running { start: self.now, met: self.now, ..Running::default() };
    }

    pub(super) fn pass_warp_barrier(&mut self, warps: impl Iterator<Item = usize>) {
        self.now += 1;
        warps.for_each(|warp| self.running.warp_met[warp] = self.now);
    }

    pub(super) fn pass_barrier(&mut self) {
        self.now += 1;
        self.running.met = self.now;
    }

    pub(super) fn pass_grid_barrier(&mut self) {
        self.grid_met = self.now;
    }

    pub(super) fn pass_fence(&mut self, scope: Scope) {
        self.now += 1;
        let Running { in_block, in_grid, read_flag, .. } = &mut self.running;
        (in_block.fenced, in_block.acquired) = (self.now, *read_flag);
        if scope == Scope::Grid {
            (in_grid.fenced, in_grid.acquired) = (self.now, *read_flag);
        }
    }

    /// Any atomic access may be one half of a hand-over.
    pub(super) fn pass_atomic(&mut self, action: Action) {
        let Running { in_block, in_grid, read_flag, .. } = &mut self.running;
        if action.reads() {
            *read_flag = self.now;
        }
        if let Some(turn) = self.turns.last_mut().filter(|_| action.writes()) {
            (in_block.released, turn.released) = (in_block.fenced, in_grid.fenced);
        }
    }

    pub(super) fn stamp(&self, step: usize, lane: usize) -> Stamp {
        Stamp { time: self.now, step: step as u32, lane: lane as u16 }
    }

    /// The number of the running turn.
    pub(super) fn turn(&self) -> usize {
        self.turns.len() - 1
    }

    /// The number of the turn that made an access.
    pub(super) fn turn_of(&self, stamp: Stamp) -> usize {
        self.turns.partition_point(|turn| turn.start <= stamp.time) - 1
    }

    /// Whether the running turn made the access.
    pub(super) fn is_running(&self, stamp: Stamp) -> bool {
        stamp.time >= self.running.start
    }

    /// Whether `earlier`, which did `action`, comes before what `lane` of the running block does now.
    #[inline]
    pub(super) fn precedes(&self, earlier: Stamp, action: Action, lane: u16) -> bool {
        let (running, is_own) = (&self.running, self.is_running(earlier));
        let has_met = || {
            let warp = earlier.warp();
            earlier.time < running.met
                || (warp == usize::from(lane) / WARP && earlier.time < running.warp_met[warp])
        };
        if earlier.time <= self.grid_met || (is_own && (earlier.lane == lane || has_met())) {
            return true;
        }
        let acquired = if is_own { running.in_block.acquired } else { running.in_grid.acquired };
        if earlier.time > acquired {
            return false;
        }
        let released =
            if is_own { running.in_block.released } else { self.turns[self.turn_of(earlier)].released };
        // The flag itself is written after the fence, and is handed over too.
        if action.is_atomic() { released != 0 } else { earlier.time < released.min(acquired) }
    }
}
