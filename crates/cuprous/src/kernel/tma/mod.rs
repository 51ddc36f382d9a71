//! Copies of whole [`Tile`]s by the tensor memory accelerator, each started by one thread. These functions panic outside a kernel.
//!
//! They need compute capability 9.0 or later, and a driver for CUDA 12. Positions are `[row, column]`. What lies outside the
//! matrix is read as zero, and is not written.
//!
//! ```
//! use cuprous::mma::{self, Tile};
//! use cuprous::tma::{self, Barrier, TileMap, TileMapMut};
//! use cuprous::{cluster, prelude::*};
//!
//! /// Each block of 32 threads adds `y` to its own 8 rows of `x`. A cluster reads `y` only once.
//! #[kernel(cluster = 2)]
//! fn add(x: TileMap<f32, 8>, y: TileMap<f32, 8>, out: TileMapMut<f32, 8>) {
//!     let (own, common) = (mma::tiles::<Tile<f32, 8>>(), mma::tiles::<Tile<f32, 8>>());
//!     let (top, t) = (8 * block::index_x(), thread::local_x());
//!     // SAFETY: each barrier gets just its arrivals and bytes, no check fails, and the blocks end together.
//!     unsafe {
//!         let full: &Barrier = &tma::barriers::<1>(1)[0];
//!         let (ready, added) = (&tma::barriers::<1>(2)[0], &tma::barriers::<1>(32)[0]);
//!         if t == 0 {
//!             full.arrive_expecting(2 * Tile::<f32, 8>::BYTES);
//!             tma::load(own, x, [top, 0], full);
//!             ready.arrive_in(0);
//!             if cluster::rank() == 0 {
//!                 ready.wait(0);
//!                 tma::load_for_cluster(common, y, [0, 0], full);
//!             }
//!         }
//!         full.wait(0);
//!         for row in 0..8 {
//!             own.write([row, t], own.read([row, t]) + common.read([row, t]));
//!         }
//!         tma::publish();
//!         added.arrive();
//!         if t == 0 {
//!             added.wait(0);
//!             tma::store(own, &out, [top, 0]);
//!             tma::commit_stores();
//!             tma::wait_for_stores::<0>();
//!         }
//!         cluster::sync();
//!     }
//! }
//!
//! let dev = Device::auto()?;
//! let x = Array::<f32>::arange(&dev, 0..12 * 32)?.reshape([12, 32]).eval()?;
//! let (y, mut out) = (Array::full(&dev, [8, 32], 0.5f32)?, Array::<f32>::zeros(&dev, [12, 32])?);
//! if tma::is_supported_on(&dev) {
//!     add(Grid::new(2, 32), TileMap::new(&x)?, TileMap::new(&y)?, TileMapMut::new(&mut out)?)?;
//!     assert_eq!(out.to_vec()?, (&x + 0.5).to_vec()?);
//! }
//! # Ok::<(), cuprous::Error>(())
//! ```
//!
//! # Safety
//! A position's column is a multiple of 16 bytes. Nothing else writes a tile that a copy uses, or reads one that it fills. No
//! block ends while a copy or an arrival is on its way to or from it. A failed check ends its thread and the waits of its block, so
//! checks that may fail belong before the first copy, or after the last has ended.

mod barrier;
mod map;

pub use barrier::{Barrier, barriers};
use cuprous_compiler::ir::{Binary, TensorOp, Type};
use cuprous_compiler::trace::{Datum, Tracer};
use cuprous_macros::library;
pub use map::{TileMap, TileMapMut};

use super::features::{issue, issue_with, operand, scalars, support};
use super::mma::{Factor, Tile};
use super::outside_kernel;

support!(tma, Bulk);

/// Starts to fill `tile` from that position. Its bytes then count towards those that `barrier` expects.
///
/// # Safety
/// See [the module](self#safety).
#[library]
#[intrinsic(|t, args| copy(t, TensorOp::LoadTile, args, false))]
#[expect(unused_variables)]
pub unsafe fn load<T: Factor, const ROWS: usize>(
    tile: &Tile<T, ROWS>,
    from: TileMap<T, ROWS>,
    at: [usize; 2],
    barrier: &Barrier,
) {
    outside_kernel()
}

/// As [`load()`], for that tile and that barrier of each block in the cluster. Memory is read only once.
///
/// # Safety
/// See [the module](self#safety).
#[library]
#[intrinsic(|t, args| copy(t, TensorOp::LoadTile, args, true))]
#[expect(unused_variables)]
pub unsafe fn load_for_cluster<T: Factor, const ROWS: usize>(
    tile: &Tile<T, ROWS>,
    from: TileMap<T, ROWS>,
    at: [usize; 2],
    barrier: &Barrier,
) {
    outside_kernel()
}

/// Starts to write `tile` at that position.
///
/// # Safety
/// See [the module](self#safety).
#[library]
#[intrinsic(|t, args| copy(t, TensorOp::StoreTile, args, false))]
#[expect(unused_variables)]
pub unsafe fn store<T: Factor, const ROWS: usize>(
    tile: &Tile<T, ROWS>,
    to: &TileMapMut<T, ROWS>,
    at: [usize; 2],
) {
    outside_kernel()
}

/// Makes a group of the stores that this thread has started since the last.
#[library]
#[intrinsic(|t, _| issue(t, TensorOp::CommitStores, &[]))]
pub fn commit_stores() {
    outside_kernel()
}

/// Waits until all but the last `PENDING` of this thread's groups have read their tiles.
#[library]
#[intrinsic(|t, _| issue_with(t, TensorOp::WaitForStores, PENDING))]
pub fn wait_for_stores<const PENDING: usize>() {
    outside_kernel()
}

/// Shows what this thread has put in tiles to [`store()`] and to a warpgroup's products. A barrier follows, if another thread starts those.
#[library]
#[intrinsic(|t, _| issue(t, TensorOp::Publish, &[]))]
pub fn publish() {
    outside_kernel()
}

fn copy(t: &mut Tracer, op: TensorOp, args: &[Datum], is_for_cluster: bool) -> Option<Datum> {
    let mut operands = vec![operand(t, &args[0])?, *scalars(&t.owned(&args[1])?).first()?];
    let beyond = t.b.constant(map::MAX_LEN as u64);
    for &coordinate in scalars(&args[2]).iter().rev() {
        let coordinate = t.b.binary(Binary::Min, coordinate, beyond);
        operands.push(t.b.convert(Type::U32, coordinate));
    }
    operands.extend(args.get(3).and_then(|barrier| operand(t, barrier)));
    let size = t.b.kernel().cluster;
    if is_for_cluster && size > 1 {
        operands.push(t.b.whole(Type::U16, (1 << size) - 1));
    }
    t.b.tensor(op, Type::U32, &[], &operands);
    Some(Datum::UNIT)
}
