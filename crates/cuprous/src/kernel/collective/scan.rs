//! Scans, in the order of the threads.

use cuprous_compiler::ir::{Binary, Compare, Shuffle, Value, WARP_SIZE};

use super::team::{Leaves, Team, distances};

impl Team<'_> {
    pub(super) fn inclusive(&mut self, value: Leaves, is_one_warp: bool) -> Leaves {
        let own = self.scan_warp(value);
        if is_one_warp {
            return own;
        }
        let (prefix, has_prefix) = (self.earlier_warps(&own), self.reaches(self.seat.warp, 1));
        self.combined_if(has_prefix, &prefix, &own, &own)
    }

    /// Without a `first` value, the first thread gets zero.
    pub(super) fn exclusive(&mut self, value: Leaves, first: Option<Leaves>, is_one_warp: bool) -> Leaves {
        let own = self.scan_warp(value);
        let mut before = self.shuffle(Shuffle::Up, &own, 1);
        let mut has_any = self.reaches(self.seat.lane, 1);
        if !is_one_warp {
            let (prefix, has_prefix) = (self.earlier_warps(&own), self.reaches(self.seat.warp, 1));
            let (has_both, either) =
                (self.t.b.and(has_any, has_prefix), self.select(has_any, &before, &prefix));
            before = self.combined_if(has_both, &prefix, &before, &either);
            has_any = self.t.b.or(has_any, has_prefix);
        }
        let Some(first) = first else {
            let b = &mut self.t.b;
            let zeros: Leaves = own.iter().map(|&leaf| b.whole(b.ty(leaf), 0)).collect();
            return self.select(has_any, &before, &zeros);
        };
        self.combined_if(has_any, &first, &before, &first)
    }

    fn scan_warp(&mut self, value: Leaves) -> Leaves {
        let always = self.t.b.constant(true);
        self.scan_lanes(value, always, self.t.b.kernel().block_len())
    }

    /// The inclusive scan in each lane where it `is_wanted`. Those come first, and are no more than `most`.
    fn scan_lanes(&mut self, mut value: Leaves, is_wanted: Value, most: u32) -> Leaves {
        for distance in distances(most) {
            let earlier = self.shuffle(Shuffle::Up, &value, distance);
            let has_earlier = self.reaches(self.seat.lane, distance);
            let takes_part = self.t.b.and(is_wanted, has_earlier);
            value = self.combined_if(takes_part, &earlier, &value, &value);
        }
        value
    }

    /// The total of the warps before this one, from each warp's inclusive scan. The first warp's is unspecified.
    fn earlier_warps(&mut self, scanned: &[Value]) -> Leaves {
        let (is_last_lane, count) = (self.is(self.seat.lane, WARP_SIZE - 1), self.warps() - 1);
        let slots = self.gather(is_last_lane, scanned, true);
        if self.prefers_serial() {
            let totals = self.load_all(slots, count);
            return (1..).zip(&totals[1..]).fold(totals[0].clone(), |prefix, (warp, total)| {
                let is_earlier = self.reaches(self.seat.warp, warp + 1);
                self.combined_if(is_earlier, &prefix, total, &prefix)
            });
        }
        let (own, lanes) = (self.load_by_lane(slots, count), self.t.b.constant(count));
        let is_wanted = self.t.b.compare(Compare::Lt, self.seat.lane, lanes);
        let (prefixes, previous) =
            (self.scan_lanes(own, is_wanted, count), self.apply(Binary::Sub, self.seat.warp, 1));
        prefixes.into_iter().map(|leaf| self.t.b.shuffle(Shuffle::Index, leaf, previous)).collect()
    }
}
