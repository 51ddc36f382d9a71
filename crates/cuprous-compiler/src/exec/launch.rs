//! Deals a grid's blocks to threads, and collects the first fault.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use rayon::iter::{ParallelBridge, ParallelIterator};

use super::block::Runner;
use super::checker::{Checker, Finding, Shadow};
use super::code::Code;
use super::{Fault, coordinates};

/// The work, in steps of one warp, that repays waking another thread.
const COST_PER_THREAD: u64 = 16_384;

/// The work that a thread claims at once: enough to keep the counter quiet and its reads sequential.
const COST_PER_CLAIM: u64 = 4096;

pub(super) struct Launch<'p> {
    pub(super) code: &'p Code,
    pub(super) blocks: [u32; 3],
    pub(super) dynamic_shared_bytes: u32,
    pub(super) args: &'p [u64],
    pub(super) block_count: u64,
    next_block: OwnCacheLine,
    /// The lowest failed block, or `u64::MAX`.
    failed_block: AtomicU64,
    fault: Mutex<Option<Fault>>,
}

/// Keeps a busy counter away from the fields that every block reads.
#[repr(align(128))]
struct OwnCacheLine(AtomicU64);

impl<'p> Launch<'p> {
    pub(super) fn new(code: &'p Code, blocks: [u32; 3], dynamic_shared_bytes: u32, args: &'p [u64]) -> Self {
        Self {
            code,
            blocks,
            dynamic_shared_bytes,
            args,
            block_count: blocks.iter().fold(1, |count, &extent| count.saturating_mul(extent.into())),
            next_block: OwnCacheLine(AtomicU64::new(0)),
            failed_block: AtomicU64::new(u64::MAX),
            fault: Mutex::new(None),
        }
    }

    /// The kernel's accesses must be valid, as [`Program::run`](super::Program::run) describes.
    pub(super) unsafe fn run(self) -> Result<(), Fault> {
        let block_cost = self.code.cost.saturating_mul(self.code.warps() as u64);
        let worthwhile = self.block_count.min(block_cost.saturating_mul(self.block_count) / COST_PER_THREAD);
        // A block that waits for the one before must not find it queued behind a whole claim.
        let claim = if self.code.polls { 1 } else { COST_PER_CLAIM.div_ceil(block_cost) };
        // SAFETY: the caller vouches for the kernel's accesses.
        let work = || unsafe { self.work(claim) };
        if self.code.is_cooperative {
            // SAFETY: as above.
            unsafe { self.run_in_phases() };
        } else if worthwhile < 2 {
            work();
        } else {
            rayon::in_place_scope(|scope| {
                for _ in 1..worthwhile.min(rayon::current_num_threads() as u64) {
                    scope.spawn(|_| work());
                }
                work();
            });
        }
        self.fault.into_inner().unwrap_or_else(PoisonError::into_inner).map_or(Ok(()), Err)
    }

    /// The kernel's accesses must be valid, as for [`run`](Self::run).
    pub(super) unsafe fn run_checked(self) -> Result<(), Finding> {
        let mut checker = Checker::new(&self);
        let live = if self.code.is_cooperative { self.block_count } else { 1 };
        let (mut runners, mut shadows): (Vec<_>, Vec<_>) =
            (0..live).map(|_| (Runner::new(&self), Shadow::shared())).unzip();
        loop {
            for index in 0..self.block_count {
                let slot = (index % live) as usize;
                if runners[slot].pause.is_none() {
                    shadows[slot].forget();
                }
                checker.run_block(&mut shadows[slot], |checker| {
                    // SAFETY: the caller vouches for the kernel's accesses.
                    unsafe { runners[slot].run_checked(coordinates(index, self.blocks), checker) }
                })?;
            }
            checker.pass_grid_barrier(runners.iter().map(|runner| runner.pause.map(|pause| pause.step)))?;
            if !share_count(&mut runners) {
                return Ok(());
            }
        }
    }

    /// Runs every block to the next barrier of the grid, again and again.
    unsafe fn run_in_phases(&self) {
        let mut runners: Vec<_> = (0..self.block_count).map(|_| Runner::new(self)).collect();
        for phase in 0u64.. {
            // The bridge hands blocks out in order.
            (0..).zip(&mut runners).par_bridge().for_each(|(index, runner)| {
                if (phase == 0 || runner.pause.is_some())
                    // SAFETY: the caller vouches for the kernel's accesses.
                    && let Err(fault) = unsafe { runner.run(coordinates(index, self.blocks)) }
                {
                    self.record(index, fault);
                }
            });
            if self.has_failed() || !share_count(&mut runners) {
                break;
            }
        }
    }

    pub(super) fn has_failed(&self) -> bool {
        self.failed_block.load(Relaxed) != u64::MAX
    }

    unsafe fn work(&self, claim: u64) {
        let mut runner = None;
        loop {
            let first = self.next_block.0.fetch_add(claim, Relaxed);
            for index in first..first + claim {
                // Blocks below a failed one still run, so that timing does not choose the fault.
                if index >= self.block_count.min(self.failed_block.load(Relaxed)) {
                    return;
                }
                let runner = runner.get_or_insert_with(|| Runner::new(self));
                // SAFETY: the caller vouches for the kernel's accesses.
                if let Err(fault) = unsafe { runner.run(coordinates(index, self.blocks)) } {
                    return self.record(index, fault);
                }
            }
        }
    }

    fn record(&self, index: u64, fault: Fault) {
        let mut lowest = self.fault.lock().unwrap_or_else(PoisonError::into_inner);
        if index < self.failed_block.fetch_min(index, Relaxed) {
            *lowest = Some(fault);
        }
    }
}

/// Gives each paused block the count of the whole grid, and tells whether there are any.
fn share_count(runners: &mut [Runner]) -> bool {
    let Some(total) = runners.iter().filter_map(|runner| Some(runner.pause?.count)).reduce(u32::wrapping_add)
    else {
        return false;
    };
    runners.iter_mut().filter_map(|runner| runner.pause.as_mut()).for_each(|pause| pause.count = total);
    true
}
