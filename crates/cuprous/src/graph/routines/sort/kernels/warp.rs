//! What lanes work out together.

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::{Shuffle, Type, Unary};

use super::code::DIGIT_BITS;
use crate::graph::codegen::WARP;
use crate::graph::routines::emitter::{Emitter, Int};

/// The sum of `value` over the block's earlier threads. All must get here.
pub(super) fn sum_before<'e, 'b>(e: &'e Emitter<'b>, value: Int<'e, 'b>, ty: Type) -> Int<'e, 'b> {
    let (warp, lane, warps) = (e.thread() / WARP, e.thread() % WARP, e.threads() / WARP);
    let through = value.sum_through_lane();
    if warps == 1 {
        return through - value;
    }
    let totals = e.shared(Layout::of(ty), warps);
    e.when(lane.eq(WARP - 1), || totals.set(warp, &[through.value]));
    e.barrier();
    (0..warps - 1).fold(through - value, |sum, other| {
        let other = e.whole(Type::U32, other);
        other.lt(warp).select(sum + totals.int(other), sum)
    })
}

/// The lanes of this warp that have the same digit. Unlike `match.any`, ballots take no longer when digits differ.
///
/// If it `is_shared`, each lane finds those whose five lowest bits spell its own number, and a shuffle fetches the
/// right answer. A lane knows its number's bits in advance, so each takes one operation in place of two.
pub(super) fn peers<'e, 'b>(e: &'e Emitter<'b>, digit: Int<'e, 'b>, is_shared: bool) -> Int<'e, 'b> {
    let shared_bits = if is_shared { WARP.ilog2() as usize } else { 0 };
    // ptxas tests all the bits in one instruction only if each ballot is used before the next is taken.
    (0..DIGIT_BITS).fold(e.whole(Type::U32, usize::MAX), |peers, bit| {
        let is_set = (digit & (1usize << bit)).ne(0);
        let set = e.make(|b| b.ballot(is_set.value));
        if bit >= shared_bits {
            return peers & is_set.select(set, set.unary(Unary::Not));
        }
        let like_lane = peers & (set ^ (((e.thread() >> bit) & 1) - 1));
        if bit + 1 == shared_bits { like_lane.shuffle(Shuffle::Index, digit) } else { like_lane }
    })
}
