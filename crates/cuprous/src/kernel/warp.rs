//! What the 32 threads of a warp do together. These functions panic outside a kernel.
//!
//! All 32 must reach a shuffle or a vote together, and the block must be a whole number of warps.
//! If the compiler cannot prove that, the first launch fails. Lane numbers are taken modulo 32.

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::{Axis, Binary, Shuffle, Type, WARP_SIZE};
use cuprous_compiler::trace::{Datum, Tracer};
use cuprous_macros::library;

use super::{block, outside_kernel, thread};
use crate::Element;

/// The number of threads in a warp.
pub const SIZE: usize = WARP_SIZE as usize;

/// This thread's number in its warp.
#[library]
#[intrinsic(|t, _| lane_number(t))]
pub fn lane() -> usize {
    outside_kernel()
}

/// The `value` of that `lane`.
#[library]
#[intrinsic(|t, args| exchange(t, args, Shuffle::Index, T::LAYOUT))]
#[expect(unused_variables)]
pub fn shuffle<T: Element>(value: T, lane: usize) -> T {
    outside_kernel()
}

/// The `value` of the lane `distance` below, or this thread's own if there is none.
#[library]
#[intrinsic(|t, args| exchange(t, args, Shuffle::Up, T::LAYOUT))]
#[expect(unused_variables)]
pub fn shuffle_up<T: Element>(value: T, distance: usize) -> T {
    outside_kernel()
}

/// The `value` of the lane `distance` above, or this thread's own if there is none.
#[library]
#[intrinsic(|t, args| exchange(t, args, Shuffle::Down, T::LAYOUT))]
#[expect(unused_variables)]
pub fn shuffle_down<T: Element>(value: T, distance: usize) -> T {
    outside_kernel()
}

/// The `value` of lane `lane() ^ mask`.
#[library]
#[intrinsic(|t, args| exchange(t, args, Shuffle::Xor, T::LAYOUT))]
#[expect(unused_variables)]
pub fn shuffle_xor<T: Element>(value: T, mask: usize) -> T {
    outside_kernel()
}

/// A word whose bit `i` is lane `i`'s `condition`.
#[library]
#[intrinsic(|t, args| whole_warps(t).and_then(|()| t.scalar(&args[0])).map(|condition| t.b.ballot(condition).into()))]
#[expect(unused_variables)]
pub fn ballot(condition: bool) -> u32 {
    outside_kernel()
}

/// Whether `condition` holds in some lane.
#[library]
pub fn any(condition: bool) -> bool {
    ballot(condition) != 0
}

/// Whether `condition` holds in every lane.
#[library]
pub fn all(condition: bool) -> bool {
    ballot(!condition) == 0
}

fn lane_number(t: &mut Tracer) -> Option<Datum> {
    let mut position = t.b.constant(0u64);
    for &axis in Axis::ALL.iter().rev() {
        let (size, index) = (block::size(&mut t.b, axis), thread::local(&mut t.b, axis));
        let earlier = t.b.mul(position, size);
        position = t.b.add(earlier, index);
    }
    let size = t.b.constant(SIZE as u64);
    Some(t.b.binary(Binary::Rem, position, size).into())
}

fn exchange(t: &mut Tracer, args: &[Datum], mode: Shuffle, layout: &Layout) -> Option<Datum> {
    whole_warps(t)?;
    let (lane, mut leaves) = (t.scalar(&args[1])?, Vec::new());
    let lane = t.b.convert(Type::U32, lane);
    args[0].push_leaves(layout, &mut leaves)?;
    Datum::from_leaves(layout, &mut leaves.into_iter().map(|leaf| t.b.shuffle(mode, leaf, lane)))
}

fn whole_warps(t: &mut Tracer) -> Option<()> {
    let threads = t.b.kernel().block_len();
    if threads.is_multiple_of(WARP_SIZE) {
        return Some(());
    }
    t.refuse(format!(
        "a block of {threads} threads is no multiple of {SIZE}, as it must be for the warp operation"
    ))
}
