//! Sets of a block's lanes.

use std::ops::Range;

use super::WARP;

/// The verifier allows 1024 threads.
const MAX_WARPS: usize = 32;

/// The bits of a warp whose lanes are all present.
pub(super) const WHOLE: u32 = u32::MAX;

#[derive(Clone, PartialEq)]
pub(super) struct Mask {
    words: [u32; MAX_WARPS],
    /// A bit for each word that is not zero.
    occupied: u32,
    /// A bit for each word that is [`WHOLE`].
    whole: u32,
}

impl Mask {
    pub(super) const ONE_WARP: Self = {
        let mut words = [0; MAX_WARPS];
        words[0] = WHOLE;
        Self { words, occupied: 1, whole: 1 }
    };

    pub(super) fn first(lanes: usize) -> Self {
        Self::from_fn(0..lanes.div_ceil(WARP), |warp| WHOLE >> ((warp + 1) * WARP).saturating_sub(lanes))
    }

    fn from_fn(warps: Range<usize>, mut word: impl FnMut(usize) -> u32) -> Self {
        let mut mask = Self { words: [0; MAX_WARPS], occupied: 0, whole: 0 };
        for warp in warps {
            mask.words[warp] = word(warp);
            mask.occupied |= u32::from(mask.words[warp] != 0) << warp;
            mask.whole |= u32::from(mask.words[warp] == WHOLE) << warp;
        }
        mask
    }

    pub(super) fn lowest(&self) -> Option<usize> {
        self.warps().next().map(|(warp, lanes)| warp * WARP + lanes.trailing_zeros() as usize)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.occupied == 0
    }

    /// From the first warp with a lane to the last.
    #[inline]
    pub(super) fn span(&self) -> Range<usize> {
        self.occupied.trailing_zeros() as usize..MAX_WARPS - self.occupied.leading_zeros() as usize
    }

    #[inline]
    pub(super) fn word(&self, warp: usize) -> u32 {
        self.words[warp % MAX_WARPS]
    }

    /// Each warp that has any lanes, with their bits.
    #[inline]
    pub(super) fn warps(&self) -> impl Iterator<Item = (usize, u32)> {
        ones(self.occupied).map(|warp| (warp, self.word(warp)))
    }

    /// A bit for each warp that has all its lanes.
    pub(super) fn whole_warps(&self) -> u32 {
        self.whole
    }

    /// The lanes that `keep` leaves of each warp.
    pub(super) fn filter(&self, mut keep: impl FnMut(usize) -> u32) -> Self {
        Self::from_fn(self.span(), |warp| self.words[warp] & keep(warp))
    }

    pub(super) fn without(&self, other: &Self) -> Self {
        self.filter(|warp| !other.words[warp])
    }

    pub(super) fn add(&mut self, other: &Self) {
        for (warp, lanes) in other.warps() {
            self.words[warp] |= lanes;
            self.whole |= u32::from(self.words[warp] == WHOLE) << warp;
        }
        self.occupied |= other.occupied;
    }
}

/// The positions of the set bits, lowest first.
#[inline]
pub(super) fn ones(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
