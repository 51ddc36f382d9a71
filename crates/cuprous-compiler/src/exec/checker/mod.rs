//! Watches a launch for data races, and for reads of shared memory that nothing has written.
//!
//! Each access is compared with the earlier ones that `shadow` holds for its bytes, and `order` says which
//! of those are safely in its past.

mod finding;
mod order;
mod shadow;
mod site;

pub use finding::{Action, Event, Finding};
use order::{Order, Stamp};
use shadow::{Hazard, Shadow};
pub(super) use site::Site;

use super::code::{Scope, Step};
use super::launch::Launch;
use super::mask::ones;
use super::schedule::Scheduler;
use super::scratch::Scratch;
use super::{WARP, coordinates};
use crate::ir::Space;

/// It must see the launch's blocks one at a time, in order.
pub(super) struct Checker<'l> {
    launch: &'l Launch<'l>,
    order: Order,
    global: Shadow,
    shared: Shadow,
    /// Lanes that are out of step arrive at different times, and a barrier counts only once all have.
    barrier_is_pending: bool,
}

impl<'l> Checker<'l> {
    pub(super) fn new(launch: &'l Launch<'l>) -> Self {
        let (global, shared) = (Shadow::global(), Shadow::shared());
        Self { launch, order: Order::default(), global, shared, barrier_is_pending: false }
    }

    pub(super) fn start_block(&mut self) {
        self.order.start_block();
        self.shared.forget();
    }

    /// Looks at the step `at` before it runs. `scratch` and `scheduler` must be those of the running block.
    pub(super) unsafe fn observe(
        &mut self,
        at: usize,
        scratch: &Scratch,
        scheduler: &Scheduler,
    ) -> Result<(), Finding> {
        if self.barrier_is_pending && !scheduler.holds_lanes_at_barrier() {
            self.barrier_is_pending = false;
            self.order.pass_barrier();
        }
        let code = self.launch.code;
        match &code.steps[at] {
            Step::Meet(Scope::Block) => self.barrier_is_pending = true,
            Step::Fence => self.order.pass_fence(),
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
        let block = coordinates(self.order.block_of(stamp) as u64, self.launch.blocks);
        Event { action, source, block, thread: coordinates(stamp.lane.into(), self.launch.code.threads) }
    }
}
