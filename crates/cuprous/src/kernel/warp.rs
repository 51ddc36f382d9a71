//! What the threads of a warp do together. These functions panic outside a kernel.
//!
//! A warp is 32 consecutive threads of a block, counted with x fastest. The last has fewer if the block's size
//! is no multiple of 32. The whole warp must reach each operation together: if the compiler cannot prove that,
//! the first launch fails. Lane numbers and distances are taken modulo 32.
//!
//! Every thread gets the result of a reduction. Reductions and scans give the same bits on every run and device.
//!
//! # Position and votes
//!
//! ```
//! use cuprous::prelude::*;
//!
//! #[kernel]
//! fn mark_even(masks: &mut [u32]) {
//!     let t = thread::local_x();
//!     assert_eq!(t, warp::index() * warp::SIZE + warp::lane());
//!     assert!(warp::any(t % 2 == 0) && !warp::all(t % 2 == 0));
//!     let mask = warp::ballot(t % 2 == 0);
//!     if warp::lane() == 0 {
//!         masks[warp::index()] = mask;
//!     }
//! }
//!
//! let mut masks = Array::zeros(&Device::auto()?, 2)?;
//! mark_even(Grid::new(1, 36), &mut masks)?;
//! assert_eq!(masks.to_vec()?, [0x5555_5555, 0b0101]);
//! # Ok::<(), cuprous::Error>(())
//! ```
//!
//! # Exchanges
//!
//! ```
//! use cuprous::prelude::*;
//!
//! #[kernel]
//! fn exchange(out: &mut [[i32; 4]]) {
//!     let lane = warp::lane();
//!     let own = [10, 11, 12, 13][lane];
//!     out[0][lane] = warp::shuffle(own, 2);
//!     out[1][lane] = warp::shuffle_up(own, 1);
//!     out[2][lane] = warp::shuffle_down(own, 1);
//!     out[3][lane] = warp::shuffle_xor(own, 1);
//! }
//!
//! let mut out = Array::zeros(&Device::auto()?, 4)?;
//! exchange(Grid::new(1, 4), &mut out)?;
//! assert_eq!(out.to_vec()?, [[12; 4], [10, 10, 11, 12], [11, 12, 13, 13], [11, 10, 13, 12]]);
//! # Ok::<(), cuprous::Error>(())
//! ```
//!
//! # Reductions and scans
//!
//! ```
//! use cuprous::prelude::*;
//!
//! #[kernel]
//! fn combine(out: &mut [[i32; 4]]) {
//!     let lane = warp::lane();
//!     let own = [3, 1, 4, 2][lane];
//!     assert_eq!([warp::sum(own), warp::min(own), warp::max(own)], [10, 1, 4]);
//!     assert_eq!(warp::reduce(own, |a, b| a * b), 24);
//!     out[0][lane] = warp::inclusive_sum(own);
//!     out[1][lane] = warp::exclusive_sum(own);
//!     out[2][lane] = warp::inclusive_scan(own, |a, b| a.max(b));
//!     out[3][lane] = warp::exclusive_scan(own, 10, |a, b| a * b);
//! }
//!
//! let mut out = Array::zeros(&Device::auto()?, 4)?;
//! combine(Grid::new(1, 4), &mut out)?;
//! assert_eq!(out.to_vec()?, [[3, 4, 8, 10], [0, 3, 4, 8], [3, 3, 4, 4], [10, 30, 30, 120]]);
//! # Ok::<(), cuprous::Error>(())
//! ```

use cuprous_compiler::build::{Builder, Layout};
use cuprous_compiler::ir::{Axis, Binary, Compare, Coordinate, Scope, Shuffle, Type, Value, WARP_SIZE};
use cuprous_compiler::trace::{Datum, Tracer};
use cuprous_macros::library;

use super::collective::{assume_converged, collectives};
use super::{effect, outside_kernel};
use crate::Element;

/// The number of threads in a warp.
pub const SIZE: usize = WARP_SIZE as usize;

/// This thread's number in its warp.
#[library]
#[intrinsic(|t, _| seat_number(t, |seat| seat.lane))]
pub fn lane() -> usize {
    outside_kernel()
}

/// This warp's number in its block.
#[library]
#[intrinsic(|t, _| seat_number(t, |seat| seat.warp))]
pub fn index() -> usize {
    outside_kernel()
}

/// Waits for every thread of the warp, and makes what they wrote visible to each other.
/// No other warp operation orders memory.
///
/// ```
/// use cuprous::prelude::*;
///
/// #[kernel]
/// fn reverse(x: &mut [u32]) {
///     let opposite = x[3 - warp::lane()];
///     warp::sync();
///     x[warp::lane()] = opposite;
/// }
///
/// let mut x = Array::arange(&Device::auto()?, 0..4)?;
/// reverse(Grid::new(1, 4), &mut x)?;
/// assert_eq!(x.to_vec()?, [3, 2, 1, 0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[library]
#[intrinsic(|t, _| effect(t, |b| b.barrier_of(Scope::Warp)))]
pub fn sync() {
    outside_kernel()
}

assume_converged!(Warp, "warp");
collectives!(Warp, "warp");

/// The `value` of that `lane`, or this thread's own if there is none.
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

/// The `value` of lane `lane() ^ mask`, or this thread's own if there is none.
#[library]
#[intrinsic(|t, args| exchange(t, args, Shuffle::Xor, T::LAYOUT))]
#[expect(unused_variables)]
pub fn shuffle_xor<T: Element>(value: T, mask: usize) -> T {
    outside_kernel()
}

/// A word whose bit `i` is lane `i`'s `condition`.
#[library]
#[intrinsic(|t, args| t.scalar(&args[0]).map(|condition| t.b.ballot(condition).into()))]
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

/// Where a thread sits among the warps of its block. Each is a `u32`.
#[derive(Clone, Copy)]
pub(super) struct Seat {
    pub(super) lane: Value,
    pub(super) warp: Value,
    /// How many lanes its warp has.
    pub(super) lanes: Value,
}

impl Seat {
    pub(super) fn of(b: &mut Builder) -> Self {
        let (mut position, len) = (b.constant(0u32), b.kernel().block_len());
        for &axis in Axis::ALL.iter().rev() {
            let size = b.constant(b.kernel().threads[axis as usize]);
            let (earlier, index) = (b.mul(position, size), b.coordinate(Coordinate::Thread, axis));
            position = b.add(earlier, index);
        }
        let [size, last, rest] =
            [WARP_SIZE, len / WARP_SIZE, len % WARP_SIZE].map(|number| b.constant(number));
        let [lane, warp] = [Binary::Rem, Binary::Div].map(|op| b.binary(op, position, size));
        // In one dimension the compiler sees that a warp agrees, and keeps the number's range in sight.
        let warp = if b.kernel().threads[0] == len { warp } else { b.uniform(Scope::Warp, warp) };
        let is_short = if len.is_multiple_of(WARP_SIZE) {
            b.constant(false)
        } else {
            b.compare(Compare::Eq, warp, last)
        };
        Self { lane, warp, lanes: b.select(is_short, rest, size) }
    }
}

fn seat_number(t: &mut Tracer, part: fn(Seat) -> Value) -> Option<Datum> {
    let number = part(Seat::of(&mut t.b));
    Some(t.b.convert(Type::U64, number).into())
}

fn exchange(t: &mut Tracer, args: &[Datum], mode: Shuffle, layout: &Layout) -> Option<Datum> {
    let (by, mut leaves) = (t.scalar(&args[1])?, Vec::new());
    args[0].push_leaves(layout, &mut leaves)?;
    let b = &mut t.b;
    let by = b.convert(Type::U32, by);
    let exists = source_exists(b, mode, by);
    let mut received = leaves.into_iter().map(|own| {
        let other = b.shuffle(mode, own, by);
        b.select(exists, other, own)
    });
    Datum::from_leaves(layout, &mut received)
}

/// False if a shuffle would read beyond the end of a short warp.
fn source_exists(b: &mut Builder, mode: Shuffle, by: Value) -> Value {
    if b.kernel().block_len().is_multiple_of(WARP_SIZE) {
        return b.constant(true);
    }
    let (seat, mask) = (Seat::of(b), b.constant(WARP_SIZE - 1));
    let by = b.and(by, mask);
    let source = match mode {
        Shuffle::Index => by,
        Shuffle::Up => seat.lane,
        Shuffle::Down => b.add(seat.lane, by),
        Shuffle::Xor => b.binary(Binary::Xor, seat.lane, by),
    };
    b.compare(Compare::Lt, source, seat.lanes)
}
