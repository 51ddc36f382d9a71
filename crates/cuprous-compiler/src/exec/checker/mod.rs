//! Watches a launch for data races, for threads that miss a meeting, and for reads of shared memory that nothing has written.
//!
//! Each access is compared with the earlier ones that `shadow` holds for its bytes, and `order` says which
//! of those are safely in its past.

mod finding;
mod order;
mod shadow;
mod site;

pub use finding::{Action, Event, Finding};
use order::{Order, Stamp};
use shadow::Hazard;
pub(super) use shadow::Shadow;
pub(super) use site::Site;

use super::code::Step;
use super::launch::Launch;
use super::mask::ones;
use super::schedule::Scheduler;
use super::scratch::Scratch;
use super::{WARP, coordinates};
use crate::ir::{Scope, Space};

/// It must see the launch's blocks one at a time, in order.
pub(super) struct Checker<'l> {
    launch: &'l Launch<'l>,
    order: Order,
    global: Shadow,
    /// The running block's.
    shared: Shadow,
}

impl<'l> Checker<'l> {
    pub(super) fn new(launch: &'l Launch<'l>) -> Self {
        let (global, shared) = (Shadow::global(), Shadow::shared());
        Self { launch, order: Order::default(), global, shared }
    }

    /// Watches `run`, in which the next block goes on until it ends or pauses.
    pub(super) fn run_block<R>(&mut self, shared: &mut Shadow, run: impl FnOnce(&mut Self) -> R) -> R {
        self.order.start_block();
        std::mem::swap(&mut self.shared, shared);
        let result = run(self);
        std::mem::swap(&mut self.shared, shared);
        result
    }

    /// Takes the step at which each block has paused. They must agree.
    pub(super) fn pass_grid_barrier(
        &mut self,
        mut pauses: impl Iterator<Item = Option<usize>> + Clone,
    ) -> Result<(), Finding> {
        self.order.pass_grid_barrier();
        if let Some(step) = pauses.clone().flatten().next()
            && let Step::Count { scope, source, .. } = self.launch.code.steps[step]
            && let Some(absent) = pauses.position(|pause| pause != Some(step))
        {
            return Err(Finding::Divergent { scope, source, block: self.block(absent), thread: [0; 3] });
        }
        Ok(())
    }

    /// The position of a block, from how many turns of blocks came before.
    fn block(&self, turn: usize) -> [u32; 3] {
        coordinates(turn as u64 % self.launch.block_count, self.launch.blocks)
    }

    /// Looks at the step `at` before it runs. `scratch` and `scheduler` must be those of the running block.
    pub(super) unsafe fn observe(
        &mut self,
        at: usize,
        scratch: &Scratch,
        scheduler: &Scheduler,
    ) -> Result<(), Finding> {
        let code = self.launch.code;
        match &code.steps[at] {
            Step::Order(Scope::Warp) => {
                self.order.pass_warp_barrier(scheduler.mask().warps().map(|(warp, _)| warp))
            }
            Step::Order(_) | Step::Count { .. } => self.order.pass_barrier(),
            &Step::Converged(scope, source) => {
                if let Some(lane) = scheduler.absent(scope).lowest() {
                    let (block, thread) =
                        (self.block(self.order.turn()), coordinates(lane as u64, code.threads));
                    return Err(Finding::Divergent { scope, source, block, thread });
                }
            }
            Step::Fence(scope) => self.order.pass_fence(*scope),
            Step::Load { address, .. } | Step::Store { address, .. } | Step::Atomic { address, .. } => {
                let Some(&site) = code.sites.get(&at) else { return Ok(()) };
                let mask = scheduler.mask();
                // SAFETY: the step is about to run on this scratch, so its registers hold its address.
                let addresses = unsafe { address.resolve(scratch, mask, &mut 0) };
                let mut listed = [0; WARP];
                for (warp, lanes) in mask.warps() {
                    // SAFETY: a mask holds only the block's warps.
                    unsafe { addresses.list(warp, &mut listed) };
                    for lane in ones(lanes) {
                        self.access(site, listed[lane], self.order.stamp(at, warp * WARP + lane))?;
                    }
                }
                if site.action.is_atomic() {
                    self.order.pass_atomic(site.action);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn access(&mut self, site: Site, address: u64, stamp: Stamp) -> Result<(), Finding> {
        let Site { action, space, bytes, .. } = site;
        let shadow = if space == Space::Global { &mut self.global } else { &mut self.shared };
        shadow.access(address, bytes, action, stamp, &self.order).map_err(|hazard| match hazard {
            Hazard::RaceWith(rival) => {
                Finding::Race { space, earlier: self.event(rival), later: self.event(stamp) }
            }
            Hazard::Unwritten => Finding::Unwritten(self.event(stamp)),
        })
    }

    #[cold]
    fn event(&self, stamp: Stamp) -> Event {
        let Site { action, source, .. } = self.launch.code.sites[&(stamp.step as usize)];
        let block = self.block(self.order.turn_of(stamp));
        Event { action, source, block, thread: coordinates(stamp.lane.into(), self.launch.code.threads) }
    }
}
