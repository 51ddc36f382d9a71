//! Chooses which lanes of a block run next.
//!
//! Lanes at the same step form a group, and the group at the lowest step runs. The block is then *in step*:
//! all other lanes wait further on, those in a loop are in the same iteration, and a barrier finds everyone
//! already there.
//!
//! A loop that polls may be waiting for those other lanes, so it rests after each iteration while they
//! run. That puts the block out of step until it is one group again. Meanwhile every write must be masked,
//! and barriers and warp operations hold lanes until the rest arrive.

use super::mask::{Mask, WHOLE};
use crate::ir::Scope;

struct Group {
    step: usize,
    mask: Mask,
}

pub(super) struct Scheduler {
    /// The running lanes. Never empty.
    mask: Mask,
    /// The lanes that have not returned.
    live: Mask,
    /// Groups that can run, the lowest step last.
    ready: Vec<Group>,
    /// The step of the last of those, or `usize::MAX`.
    next_ready: usize,
    /// Groups that run again when no other can.
    resting: Vec<Group>,
    /// Groups at a meeting, each with the step that follows it.
    held: Vec<(Scope, Group)>,
    in_step: bool,
    everyone: Mask,
}

impl Scheduler {
    pub(super) fn new(lanes: usize) -> Self {
        let everyone = Mask::first(lanes);
        Self {
            mask: everyone.clone(),
            live: everyone.clone(),
            ready: Vec::new(),
            next_ready: usize::MAX,
            resting: Vec::new(),
            held: Vec::new(),
            in_step: true,
            everyone,
        }
    }

    pub(super) fn restart(&mut self) {
        self.mask.clone_from(&self.everyone);
        self.live.clone_from(&self.everyone);
        self.ready.clear();
        self.resting.clear();
        self.held.clear();
        (self.next_ready, self.in_step) = (usize::MAX, true);
    }

    pub(super) fn mask(&self) -> &Mask {
        &self.mask
    }

    pub(super) fn is_in_step(&self) -> bool {
        self.in_step
    }

    /// The next step at which other lanes wait, or `usize::MAX`.
    pub(super) fn next_ready(&self) -> usize {
        self.next_ready
    }

    /// The lanes of the running warps, or of the block, that are not running.
    pub(super) fn absent(&self, scope: Scope) -> Mask {
        let counts = |warp| scope != Scope::Warp || self.mask.word(warp) != 0;
        self.everyone.filter(|warp| if counts(warp) { !self.mask.word(warp) } else { 0 })
    }

    fn is_alone(&self) -> bool {
        self.ready.is_empty() && self.resting.is_empty() && self.held.is_empty()
    }

    /// Takes the running lanes to `step`, and gives the step to run now.
    #[inline]
    pub(super) fn go_to(&mut self, step: usize) -> usize {
        if step < self.next_ready { step } else { self.catch_up(step) }
    }

    fn catch_up(&mut self, step: usize) -> usize {
        self.make_ready(Group { step, mask: self.mask.clone() });
        self.run_lowest().unwrap_or(step)
    }

    /// Sends `lanes`, which are some but not all of the running ones, ahead to `step`.
    pub(super) fn split(&mut self, lanes: Mask, step: usize) {
        self.mask = self.mask.without(&lanes);
        self.make_ready(Group { step, mask: lanes });
    }

    /// Lets every other lane have a turn before the running ones go on at `step`.
    pub(super) fn rest(&mut self, step: usize) -> Option<usize> {
        if self.is_alone() {
            return Some(step);
        }
        self.in_step = false;
        self.resting.push(Group { step, mask: self.mask.clone() });
        self.switch()
    }

    /// Goes on at `step` once the rest of `scope` has arrived.
    pub(super) fn meet(&mut self, scope: Scope, step: usize) -> Option<usize> {
        if self.in_step || self.complete(scope, &self.mask) == self.mask {
            return Some(step);
        }
        match self.held.iter_mut().find(|(_, group)| group.step == step) {
            Some((_, group)) => group.mask.add(&self.mask),
            None => self.held.push((scope, Group { step, mask: self.mask.clone() })),
        }
        self.switch()
    }

    /// Ends the running lanes. `None` means that they were the last.
    pub(super) fn retire(&mut self) -> Option<usize> {
        if self.is_alone() {
            return None;
        }
        self.live = self.live.without(&self.mask);
        self.switch()
    }

    /// Those of `arrived` that have nobody left to wait for.
    fn complete(&self, scope: Scope, arrived: &Mask) -> Mask {
        let all = |complete: bool| if complete { WHOLE } else { 0 };
        match scope {
            Scope::Warp => arrived.filter(|warp| all(arrived.word(warp) == self.live.word(warp))),
            Scope::Block | Scope::Grid => {
                let complete = *arrived == self.live;
                arrived.filter(|_| all(complete))
            }
        }
    }

    fn switch(&mut self) -> Option<usize> {
        if self.ready.is_empty() {
            self.wake();
        }
        self.run_lowest()
    }

    fn wake(&mut self) {
        while let Some(group) = self.resting.pop() {
            self.make_ready(group);
        }
        let mut held = std::mem::take(&mut self.held);
        held.retain_mut(|(scope, group)| {
            let released = self.complete(*scope, &group.mask);
            group.mask = group.mask.without(&released);
            if !released.is_empty() {
                self.make_ready(Group { step: group.step, mask: released });
            }
            !group.mask.is_empty()
        });
        // Only a kernel whose meetings are not uniform gets stuck. Wrong values are better than a hang.
        if let Some((_, group)) = held.pop_if(|_| self.ready.is_empty()) {
            self.make_ready(group);
        }
        self.held = held;
    }

    fn make_ready(&mut self, group: Group) {
        self.next_ready = self.next_ready.min(group.step);
        match self.ready.binary_search_by(|other| group.step.cmp(&other.step)) {
            Ok(same) => self.ready[same].mask.add(&group.mask),
            Err(place) => self.ready.insert(place, group),
        }
    }

    fn run_lowest(&mut self) -> Option<usize> {
        let group = self.ready.pop()?;
        self.mask = group.mask;
        self.next_ready = self.ready.last().map_or(usize::MAX, |next| next.step);
        self.in_step |= self.is_alone();
        Some(group.step)
    }
}
