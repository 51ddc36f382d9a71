//! Where this thread is in the launch. These functions panic outside a kernel.
//!
//! ```
//! use cuprous::prelude::*;
//!
//! #[kernel]
//! fn locate(out: &mut [[usize; 3]]) {
//!     if [thread::global_x(), thread::global_y(), thread::global_z()] == [5, 4, 3] {
//!         out[0] = [thread::local_x(), thread::local_y(), thread::local_z()];
//!         out[1] = [thread::count_x(), thread::count_y(), thread::count_z()];
//!     }
//! }
//!
//! let mut out = Array::zeros(&Device::auto()?, 2)?;
//! locate(Grid::new([2, 3, 2], [4, 2, 2]), &mut out)?;
//! assert_eq!(out.to_vec()?, [[1, 0, 1], [8, 6, 4]]);
//! # Ok::<(), cuprous::Error>(())
//! ```

use cuprous_compiler::build::Builder;
use cuprous_compiler::ir::{Axis, Coordinate, Scope, Type, Value};
use cuprous_macros::library;

use super::{block, per_axis};

per_axis!("This thread's index in the whole grid", global_x global_y global_z, global);
per_axis!("This thread's index in its block", local_x local_y local_z, local);
per_axis!("The number of threads in the whole grid", count_x count_y count_z, count);

/// Orders this thread's earlier accesses to memory before its later ones, as the whole device sees them.
///
/// To hand data over, write it, call `fence` and store to an [`Atomic`](crate::Atomic) flag. The reader loads the
/// flag, calls `fence` and reads the data. Those are Rust's release and acquire.
///
/// ```
/// use cuprous::prelude::*;
///
/// /// The thread that finishes last adds up what all have written.
/// #[kernel]
/// fn add_squares(parts: &mut [usize], finished: &[Atomic<usize>], total: &mut [usize]) {
///     let i = thread::global_x();
///     parts[i] = i * i;
///     thread::fence();
///     if finished[0].fetch_add(1) == parts.len() - 1 {
///         thread::fence();
///         total[0] = parts.iter().sum();
///     }
/// }
///
/// let dev = Device::auto()?;
/// let mut total = Array::zeros(&dev, 1)?;
/// add_squares(Grid::new(4, 1), &mut Array::zeros(&dev, 4)?, &mut Array::zeros(&dev, 1)?, &mut total)?;
/// assert_eq!(total.item()?, 1 + 4 + 9);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[library]
#[intrinsic(|t, _| super::effect(t, |b| b.fence(Scope::Grid)))]
pub fn fence() {
    super::outside_kernel()
}

fn local(b: &mut Builder, axis: Axis) -> Value {
    let index = b.coordinate(Coordinate::Thread, axis);
    b.convert(Type::U64, index)
}

fn global(b: &mut Builder, axis: Axis) -> Value {
    let (index, size, within) = (block::index(b, axis), block::size(b, axis), local(b, axis));
    let first = b.mul(index, size);
    b.add(first, within)
}

fn count(b: &mut Builder, axis: Axis) -> Value {
    let (blocks, size) = (block::count(b, axis), block::size(b, axis));
    b.mul(blocks, size)
}
