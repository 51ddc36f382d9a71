//! What all the threads of a launch do together. These functions panic outside a kernel.
//!
//! A kernel that waits for the grid needs all its blocks on the device at once. A larger grid is an error:
//! [`KernelInfo::resident_blocks`](crate::KernelInfo::resident_blocks) tells how many fit. The whole grid must
//! reach each barrier together: if the compiler cannot prove that, the first launch fails.
//!
//! ```
//! use cuprous::prelude::*;
//!
//! #[kernel]
//! fn reverse(x: &mut [i32]) {
//!     let i = thread::global_x();
//!     let opposite = x[x.len() - 1 - i];
//!     grid::sync();
//!     x[i] = opposite;
//!     assert_eq!(grid::sync_count(opposite > 0), 3);
//!     assert!(grid::sync_any(opposite < 0) && grid::sync_all(opposite != 0));
//! }
//!
//! let mut x = Array::from_slice(&Device::auto()?, 4, &[3, -1, 4, 2])?;
//! reverse(Grid::new(2, 2), &mut x)?;
//! assert_eq!(x.to_vec()?, [2, 4, -1, 3]);
//! # Ok::<(), cuprous::Error>(())
//! ```

use cuprous_compiler::ir::Scope;
use cuprous_macros::library;

use super::collective::{assume_converged, votes};
use super::{effect, outside_kernel};

/// Waits for every thread of the grid, and makes what they wrote visible to each other.
#[library]
#[intrinsic(|t, _| effect(t, |b| b.barrier_of(Scope::Grid)))]
pub fn sync() {
    outside_kernel()
}

assume_converged!(Grid, "grid");
votes!(Grid);
