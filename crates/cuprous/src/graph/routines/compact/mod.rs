//! Keeps the elements where a mask is true.
//!
//! The host must know their number before it can allocate, so it takes two passes. [`Pack`] turns the mask into bits,
//! and counts those of each *stretch*. After a scan of the counts, [`Compact`] computes only the chosen elements.
//! In both, a warp takes a stretch.

mod pack;
mod pick;

use cuprous_compiler::ir::{Coordinate, Type};
pub(in crate::graph) use pack::Pack;
pub(in crate::graph) use pick::Compact;

use super::emitter::{Emitter, Int};
use crate::graph::codegen::{THREADS, WARP};

/// A word of bits for each lane.
const STRETCH: usize = WARP * u32::BITS as usize;

fn blocks(len: usize) -> [usize; 2] {
    [len.div_ceil(STRETCH * THREADS / WARP), 1]
}

/// The number of this warp's stretch, and this thread's lane.
fn stretch_and_lane<'e, 'b>(e: &'e Emitter<'b>, ty: Type) -> (Int<'e, 'b>, Int<'e, 'b>) {
    (e.coordinate(Coordinate::Block).to(ty) * (THREADS / WARP) + e.thread() / WARP, e.thread() % WARP)
}
