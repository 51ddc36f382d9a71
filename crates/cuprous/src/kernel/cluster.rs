//! Blocks that run side by side and reach each other's shared memory. These functions panic outside a kernel.
//!
//! `#[kernel(cluster = N)]` makes a *cluster* of each `N` neighbouring blocks along x. That needs compute capability 9.0 or
//! later, and a driver for CUDA 12. Without the option, each block is a cluster of its own.
//!
//! ```
//! use cuprous::cluster;
//! use cuprous::prelude::*;
//!
//! /// Each block reads the index of the next in its cluster.
//! #[kernel(cluster = 4)]
//! fn pass_round(out: &mut [usize]) {
//!     let own = &mut block::shared::<usize, 1>()[0];
//!     *own = block::index_x();
//!     // SAFETY: all blocks meet before and after the load, and nothing fails in between.
//!     let next = unsafe {
//!         cluster::sync();
//!         let next = cluster::load(own, (cluster::rank() + 1) % cluster::size());
//!         cluster::sync();
//!         next
//!     };
//!     out[block::index_x()] = next;
//! }
//!
//! let dev = Device::auto()?;
//! if cluster::is_supported_on(&dev) {
//!     let mut out = Array::zeros(&dev, 8)?;
//!     pass_round(Grid::new(8, 1), &mut out)?;
//!     assert_eq!(out.to_vec()?, [1, 2, 3, 0, 5, 6, 7, 4]);
//! }
//! # Ok::<(), cuprous::Error>(())
//! ```

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::{TensorOp, Type};
use cuprous_compiler::trace::{Datum, Tracer};
use cuprous_macros::library;

use super::features::{issue, operand, support};
use super::{block, outside_kernel};
use crate::Number;

support!(cluster, Bulk);

/// The number of blocks in a cluster.
#[library]
#[intrinsic(|t, _| { let size = t.b.kernel().cluster; Some(t.b.constant(u64::from(size)).into()) })]
pub fn size() -> usize {
    outside_kernel()
}

/// This block's number in its cluster.
#[library]
pub fn rank() -> usize {
    block::index_x() % size()
}

/// Waits for every thread of the cluster, and makes what they wrote visible to each other.
///
/// # Safety
/// Each block of the cluster gets here.
#[library]
pub unsafe fn sync() {
    if size() == 1 { block::sync() } else { barrier() }
}

/// What the block with that `rank` has in `place`, which is in shared memory.
///
/// # Safety
/// The rank is below [`size()`]. That block has started, and does not end before this returns: a [`sync()`] on each side sees to
/// both, if no thread fails in between.
#[library]
#[intrinsic(|t, args| load_remote(t, args, T::LAYOUT))]
#[expect(unused_variables)]
pub unsafe fn load<T: Number>(place: &T, rank: usize) -> T {
    outside_kernel()
}

#[library]
#[intrinsic(|t, _| issue(t, TensorOp::ClusterBarrier, &[]))]
fn barrier() {
    outside_kernel()
}

fn load_remote(t: &mut Tracer, args: &[Datum], element: &Layout) -> Option<Datum> {
    let Some(place) = operand(t, &args[0]).filter(|&place| t.b.ty(place) == Type::SharedPtr) else {
        return t.refuse("another block can be read only in shared memory, unlike the place");
    };
    let rank = operand(t, &args[1])?;
    Some(t.b.tensor(TensorOp::LoadRemote, Type::U32, &[element.scalar()?], &[place, rank])[0].into())
}
