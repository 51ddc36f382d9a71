//! Decides whether an earlier access is ordered before the one that is running.
//!
//! Blocks run one after another, so one clock serves the launch. It ticks at each block, barrier and fence.
//!
//! Hand-overs are followed by block, not by thread or flag. That orders more than a GPU does, so it can
//! hide a race but never invent one. It also makes chains of hand-overs hold with no further work.

use super::Action;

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
}

struct BlockHistory {
    start: u64,
    /// The time of its last fence that an atomic write followed, or 0.
    released: u64,
}

/// The running block's times. Each is 0 until the thing has happened.
#[derive(Default)]
struct Running {
    start: u64,
    /// Its start or its last barrier.
    met: u64,
    fenced: u64,
    read_flag: u64,
    /// Its last atomic read that a fence followed.
    acquired: u64,
}

#[derive(Default)]
pub(super) struct Order {
    now: u64,
    /// By index, up to the running block.
    blocks: Vec<BlockHistory>,
    running: Running,
}

impl Order {
    pub(super) fn start_block(&mut self) {
        self.now += 1;
        self.blocks.push(BlockHistory { start: self.now, released: 0 });
        self.running = Running { start: self.now, met: self.now, ..Running::default() };
    }

    pub(super) fn pass_barrier(&mut self) {
        self.now += 1;
        self.running.met = self.now;
    }

    pub(super) fn pass_fence(&mut self) {
        self.now += 1;
        self.running.fenced = self.now;
        self.running.acquired = self.running.read_flag;
    }

    /// Any atomic access may be one half of a hand-over.
    pub(super) fn pass_atomic(&mut self, action: Action) {
        if action.reads() {
            self.running.read_flag = self.now;
        }
        if let Some(block) = self.blocks.last_mut().filter(|_| action.writes()) {
            block.released = self.running.fenced;
        }
    }

    pub(super) fn stamp(&self, step: usize, lane: usize) -> Stamp {
        Stamp { time: self.now, step: step as u32, lane: lane as u16 }
    }

    /// The index of the block that made an access.
    pub(super) fn block_of(&self, stamp: Stamp) -> usize {
        self.blocks.partition_point(|block| block.start <= stamp.time) - 1
    }

    /// Whether `earlier`, which did `action`, comes before what `lane` of the running block does now.
    #[inline]
    pub(super) fn precedes(&self, earlier: Stamp, action: Action, lane: u16) -> bool {
        let Running { start, met, acquired, .. } = self.running;
        if !earlier.happened() || (earlier.time >= start && (earlier.time < met || earlier.lane == lane)) {
            return true;
        }
        if earlier.time > acquired {
            return false;
        }
        let released = self.blocks[self.block_of(earlier)].released;
        // The flag itself is written after the fence, and is handed over too.
        if action.is_atomic() { released != 0 } else { earlier.time < released.min(acquired) }
    }
}
