//! Remembers who has used each byte. Only the pages that a launch touches exist.

use std::iter::repeat_n;

use rustc_hash::FxHashMap;

use super::Action;
use super::order::{Order, Stamp};

/// Small, so that scattered accesses stay cheap. No access crosses a page, as each is aligned to its size.
const PAGE_BYTES: usize = 256;

/// Two accesses of one kind that are not ordered with each other, from different warps if there are such. No
/// more are needed: whatever races with a third also races with one of these.
type Witnesses = [Stamp; 2];

pub(super) enum Hazard {
    RaceWith(Stamp),
    Unwritten,
}

struct Page {
    /// The size of the narrowest access so far. That many bytes share their history.
    cell_bytes: usize,
    /// For each action, its cells. Empty until the page sees that action.
    cells: [Vec<Witnesses>; Action::ALL.len()],
}

impl Page {
    fn narrow_to(&mut self, bytes: usize) {
        let parts = self.cell_bytes / bytes;
        for cells in &mut self.cells {
            *cells = cells.iter().flat_map(|&cell| repeat_n(cell, parts)).collect();
        }
        self.cell_bytes = bytes;
    }

    fn witnesses(&self, action: Action, cell: usize) -> &[Stamp] {
        self.cells[action as usize].get(cell).map_or(&[], |witnesses| witnesses)
    }

    fn is_written(&self, cell: usize) -> bool {
        let wrote = |action| self.witnesses(action, cell).iter().any(|stamp| stamp.happened());
        Action::ALL.into_iter().any(|action| action.writes() && wrote(action))
    }

    fn rival(&self, cell: usize, action: Action, lane: u16, order: &Order) -> Option<Stamp> {
        Action::ALL.into_iter().filter(|other| other.conflicts_with(action)).find_map(|other| {
            self.witnesses(other, cell).iter().copied().find(|&stamp| !order.precedes(stamp, other, lane))
        })
    }

    fn remember(&mut self, cell: usize, action: Action, stamp: Stamp, order: &Order) {
        let cells = &mut self.cells[action as usize];
        if cells.is_empty() {
            *cells = vec![[Stamp::NEVER; 2]; PAGE_BYTES / self.cell_bytes];
        }
        let witnesses = &mut cells[cell];
        if let Some(outdated) = witnesses.iter_mut().find(|old| order.precedes(**old, action, stamp.lane)) {
            *outdated = stamp;
        } else if witnesses[0].warp() == witnesses[1].warp()
            && witnesses[1].warp() != stamp.warp()
            && order.is_running(witnesses[1])
        {
            witnesses[1] = stamp;
        }
    }
}

pub(in crate::exec) struct Shadow {
    pages: FxHashMap<u64, Page>,
    /// Whether the memory holds values before the kernel writes any.
    starts_written: bool,
}

impl Shadow {
    pub(super) fn global() -> Self {
        Self { pages: FxHashMap::default(), starts_written: true }
    }

    pub(in crate::exec) fn shared() -> Self {
        Self { pages: FxHashMap::default(), starts_written: false }
    }

    pub(in crate::exec) fn forget(&mut self) {
        self.pages.clear();
    }

    /// Checks an access against those before it, and remembers it.
    pub(super) fn access(
        &mut self,
        address: u64,
        bytes: usize,
        action: Action,
        stamp: Stamp,
        order: &Order,
    ) -> Result<(), Hazard> {
        let blank = || Page { cell_bytes: bytes, cells: Default::default() };
        let page = self.pages.entry(address / PAGE_BYTES as u64).or_insert_with(blank);
        if bytes < page.cell_bytes {
            page.narrow_to(bytes);
        }
        let (offset, shift) = (address as usize % PAGE_BYTES, page.cell_bytes.ilog2());
        for cell in offset >> shift..(offset + bytes) >> shift {
            if let Some(rival) = page.rival(cell, action, stamp.lane, order) {
                return Err(Hazard::RaceWith(rival));
            }
            if !self.starts_written && action.reads() && !page.is_written(cell) {
                return Err(Hazard::Unwritten);
            }
            page.remember(cell, action, stamp, order);
        }
        Ok(())
    }
}
