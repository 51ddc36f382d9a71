//! What the threads of a block share. These functions panic outside a kernel.
//!
//! The whole block must reach each barrier, reduction and scan together: if the compiler cannot prove that, the
//! first launch fails. Threads are counted with x fastest.
//!
//! Every thread gets the result of a reduction. Reductions and scans give the same bits on every run and device,
//! and bring the shared memory that they need. They are no substitute for [`sync()`].
//!
//! # Position
//!
//! ```
//! use cuprous::prelude::*;
//!
//! #[kernel]
//! fn locate(out: &mut [[usize; 3]]) {
//!     if [thread::global_x(), thread::global_y(), thread::global_z()] == [5, 4, 3] {
//!         out[0] = [block::index_x(), block::index_y(), block::index_z()];
//!         out[1] = [block::count_x(), block::count_y(), block::count_z()];
//!         out[2] = [block::size_x(), block::size_y(), block::size_z()];
//!     }
//! }
//!
//! let mut out = Array::zeros(&Device::auto()?, 3)?;
//! locate(Grid::new([2, 3, 2], [4, 2, 2]), &mut out)?;
//! assert_eq!(out.to_vec()?, [[1, 2, 1], [2, 3, 2], [4, 2, 2]]);
//! # Ok::<(), cuprous::Error>(())
//! ```
//!
//! # Barriers and votes
//!
//! ```
//! use cuprous::prelude::*;
//!
//! #[kernel]
//! fn reverse(x: &mut [i32]) {
//!     let (tile, t) = (block::shared::<i32, 4>(), thread::local_x());
//!     tile[t] = x[t];
//!     block::sync();
//!     x[t] = tile[3 - t];
//!     assert_eq!(block::sync_count(x[t] > 0), 3);
//!     assert!(block::sync_any(x[t] < 0) && block::sync_all(x[t] != 0));
//! }
//!
//! let mut x = Array::from_slice(&Device::auto()?, 4, &[3, -1, 4, 2])?;
//! reverse(Grid::new(1, 4), &mut x)?;
//! assert_eq!(x.to_vec()?, [2, 4, -1, 3]);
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
//!     let t = thread::local_x();
//!     let own = [3, 1, 4, 2][t];
//!     assert_eq!([block::sum(own), block::min(own), block::max(own)], [10, 1, 4]);
//!     assert_eq!(block::reduce(own, |a, b| a * b), 24);
//!     out[0][t] = block::inclusive_sum(own);
//!     out[1][t] = block::exclusive_sum(own);
//!     out[2][t] = block::inclusive_scan(own, |a, b| a.max(b));
//!     out[3][t] = block::exclusive_scan(own, 10, |a, b| a * b);
//! }
//!
//! let mut out = Array::zeros(&Device::auto()?, 4)?;
//! combine(Grid::new(1, 4), &mut out)?;
//! assert_eq!(out.to_vec()?, [[3, 4, 8, 10], [0, 3, 4, 8], [3, 3, 4, 4], [10, 30, 30, 120]]);
//! # Ok::<(), cuprous::Error>(())
//! ```

use cuprous_compiler::build::{Builder, Layout};
use cuprous_compiler::ir::{Access, Axis, Binary, Coordinate, Op, Scope, SharedArray, Type, Value};
use cuprous_compiler::trace::{Datum, Tracer};
use cuprous_macros::library;

use super::collective::{assume_converged, collectives, votes};
use super::{effect, outside_kernel, per_axis};
use crate::element::layout_of;
use crate::{Atomic, Element, Ordered};

per_axis!("This block's index in the grid", index_x index_y index_z, index);
per_axis!("The number of threads in a block", size_x size_y size_z, size);
per_axis!("The number of blocks in the grid", count_x count_y count_z, count);

/// Waits for every thread of the block, and makes what they wrote visible to each other.
#[library]
#[intrinsic(|t, _| effect(t, Builder::barrier))]
pub fn sync() {
    outside_kernel()
}

/// As [`sync()`], with no proof that the whole block gets here.
///
/// ```
/// use cuprous::prelude::*;
///
/// /// Turns `x` to the left until it starts with zero.
/// #[kernel]
/// fn rotate(x: &mut [u32]) {
///     let t = thread::local_x();
///     while x[0] != 0 {
///         let next = x[(t + 1) % x.len()];
///         // SAFETY: all threads read the same `x[0]`, so they leave the loop together.
///         unsafe { block::sync_unchecked() };
///         x[t] = next;
///         block::sync();
///     }
/// }
///
/// let mut x = Array::from_slice(&Device::auto()?, 4, &[7, 8, 0, 9])?;
/// rotate(Grid::new(1, 4), &mut x)?;
/// assert_eq!(x.to_vec()?, [0, 9, 7, 8]);
/// # Ok::<(), cuprous::Error>(())
/// ```
///
/// # Safety
/// As for [`assume_converged()`].
#[library]
pub unsafe fn sync_unchecked() {
    // SAFETY: the caller vouches for it.
    unsafe { assume_converged() };
    sync();
}

/// As [`thread::fence`](crate::thread::fence()), but only as this block sees it, which is much faster.
///
/// ```
/// use cuprous::prelude::*;
///
/// /// The thread that finishes last adds up what its block has written.
/// #[kernel]
/// fn add_squares(finished: &[Atomic<usize>], totals: &mut [usize]) {
///     let (parts, i) = (block::shared::<usize, 4>(), thread::global_x());
///     parts[thread::local_x()] = i * i;
///     block::fence();
///     if finished[block::index_x()].fetch_add(1) == 3 {
///         block::fence();
///         totals[block::index_x()] = parts.iter().sum();
///     }
/// }
///
/// let dev = Device::auto()?;
/// let mut totals = Array::zeros(&dev, 2)?;
/// add_squares(Grid::new(2, 4), &mut Array::zeros(&dev, 2)?, &mut totals)?;
/// assert_eq!(totals.to_vec()?, [1 + 4 + 9, 16 + 25 + 36 + 49]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[library]
#[intrinsic(|t, _| effect(t, |b| b.fence(Scope::Block)))]
pub fn fence() {
    outside_kernel()
}

assume_converged!(Block, "block");
votes!(Block);
collectives!(Block, "block");

/// An array that all threads of the block see. Its first contents are unspecified.
///
/// Each call in the code has an array of its own. Together they can take 48 KiB.
#[library]
#[intrinsic(|t, _| declare(t, layout_of::<[T; N]>()))]
pub fn shared<'block, T: Element, const N: usize>() -> &'block mut [T; N] {
    outside_kernel()
}

/// As [`shared()`], for values that several threads update at once.
///
/// ```
/// use cuprous::prelude::*;
///
/// #[kernel]
/// fn histogram(digits: &[usize], out: &mut [u32]) {
///     let (counts, t) = (block::shared_atomic::<u32, 4>(), thread::local_x());
///     counts[t].store(0);
///     block::sync();
///     counts[digits[t]].fetch_add(1);
///     block::sync();
///     out[t] = counts[t].load();
/// }
///
/// let dev = Device::auto()?;
/// let mut out = Array::zeros(&dev, 4)?;
/// histogram(Grid::new(1, 4), &Array::from_slice(&dev, 4, &[2, 0, 2, 2])?, &mut out)?;
/// assert_eq!(out.to_vec()?, [1, 0, 3, 0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[library]
#[intrinsic(|t, _| declare(t, layout_of::<[T; N]>()))]
pub fn shared_atomic<'block, T: Ordered, const N: usize>() -> &'block [Atomic<T>; N] {
    outside_kernel()
}

/// The memory that [`Grid::shared_bytes`](crate::Grid::shared_bytes) asked for, as many elements as fit.
/// Every call gives the same memory.
///
/// ```
/// use cuprous::prelude::*;
///
/// #[kernel]
/// fn reverse(x: &mut [u32]) {
///     let (tile, t) = (block::dynamic_shared::<u32>(), thread::local_x());
///     tile[t] = x[t];
///     block::sync();
///     x[t] = tile[tile.len() - 1 - t];
/// }
///
/// let mut x = Array::arange(&Device::auto()?, 0..3)?;
/// reverse(Grid::new(1, 3).shared_bytes(3 * size_of::<u32>()), &mut x)?;
/// assert_eq!(x.to_vec()?, [2, 1, 0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[library]
#[intrinsic(|t, _| dynamic(t, T::LAYOUT))]
pub fn dynamic_shared<'block, T: Element>() -> &'block mut [T] {
    outside_kernel()
}

pub(super) fn declare(t: &mut Tracer, layout: &'static Layout) -> Option<Datum> {
    let bytes = u32::try_from(layout.bytes).unwrap_or(u32::MAX);
    let start = t.b.shared(SharedArray { bytes, align: layout.align.max(16) as u32 });
    Some(t.memory(layout, Access::Plain, start, None).into())
}

fn dynamic(t: &mut Tracer, layout: &'static Layout) -> Option<Datum> {
    if layout.align > 16 || layout.bytes == 0 {
        return t.refuse(format!(
            "dynamic shared memory needs a type with a size, aligned to 16 at most, not the `{layout}`"
        ));
    }
    let (start, bytes) = (t.b.pure(Op::DynamicShared), t.b.pure(Op::DynamicSharedBytes));
    let size = t.b.constant(u32::try_from(layout.bytes).unwrap_or(u32::MAX));
    let len = t.b.binary(Binary::Div, bytes, size);
    let len = t.b.convert(Type::U64, len);
    Some(t.memory(layout, Access::Plain, start, Some(len)).into())
}

pub(super) fn index(b: &mut Builder, axis: Axis) -> Value {
    let index = b.coordinate(Coordinate::Block, axis);
    b.convert(Type::U64, index)
}

pub(super) fn size(b: &mut Builder, axis: Axis) -> Value {
    b.constant(u64::from(b.kernel().threads[axis as usize]))
}

pub(super) fn count(b: &mut Builder, axis: Axis) -> Value {
    let count = b.coordinate(Coordinate::Blocks, axis);
    b.convert(Type::U64, count)
}
