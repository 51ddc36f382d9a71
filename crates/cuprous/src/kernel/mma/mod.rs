//! Products of small matrices on tensor cores, and copies that feed them. These functions panic outside a kernel.
//!
//! The 32 lanes of a warp hold a *fragment* between them, and must reach each load and product together, with the same
//! position. A [`Left`] times a [`Right`] is 16 by 8 sums, of which each lane has the four at [`position()`].
//!
//! Products need a GPU of compute capability 8.0 or later, or the CPU. The order and the rounding of their float sums
//! differ between devices. [`Tile`]s and copies work everywhere, and a copy is done at once where it cannot run behind.
//!
//! ```
//! use cuprous::mma::{self, Half, Left, Right, Tile};
//! use cuprous::{f16, prelude::*};
//!
//! /// One warp makes the first 8 columns of `a aᵀ a`, for an `a` of up to 16 by 16.
//! #[kernel]
//! fn cubed<T: Half>(a: NdRef<T, 2>, mut out: NdMut<f32, 2>) {
//!     let tile = mma::tiles::<Tile<T, 16>>();
//!     tile.fill_async(a, [0, 0]);
//!     mma::commit_copies();
//!     mma::wait_for_copies::<0>();
//!     block::sync();
//!
//!     let left = Left::load(tile, [0, 0]);
//!     let first = mma::multiply_add(left, Right::load_transposed(tile, [0, 0]), [0.0; 4]);
//!     let second = mma::multiply_add(left, Right::load_transposed(tile, [8, 0]), [0.0; 4]);
//!     let sums = mma::multiply_add(Left::from_sums(first, second), Right::load(tile, [0, 0]), [0.0; 4]);
//!     for n in 0..4 {
//!         out[mma::position(n)] = sums[n];
//!     }
//! }
//!
//! let dev = Device::auto()?;
//! if mma::is_supported_on(&dev) {
//!     let a = Array::from_slice(&dev, [2, 2], &[1.0, 2.0, 3.0, 4.0].map(f16::from_f32))?;
//!     let mut out = Array::zeros(&dev, [16, 8])?;
//!     cubed(Grid::new(1, warp::SIZE), &a, &mut out)?;
//!     assert_eq!(out.slice(s![..2, ..2])?.to_vec()?, [38.0, 54.0, 86.0, 122.0]);
//! }
//! # Ok::<(), cuprous::Error>(())
//! ```
//!
//! Factors can also come straight from any memory, or from a formula:
//!
//! ```
//! use cuprous::mma::{self, Left, Right};
//! use cuprous::prelude::*;
//!
//! /// Column `j` of `out` gets the sum of the first `j + 1` elements of each row of `a`, which is 16 by 32.
//! #[kernel]
//! fn running_sums(a: NdRef<i8, 2>, mut out: NdMut<i32, 2>) {
//!     let triangle = Right::from_fn(|[row, column]| (row <= column) as i8);
//!     let sums = mma::multiply_add(Left::from_fn(|at| a[at]), triangle, [0; 4]);
//!     for n in 0..4 {
//!         out[mma::position(n)] = sums[n];
//!     }
//! }
//!
//! let dev = Device::auto()?;
//! if mma::is_supported_on(&dev) {
//!     let mut out = Array::zeros(&dev, [16, 8])?;
//!     running_sums(Grid::new(1, warp::SIZE), &Array::full(&dev, [16, 32], 100)?, &mut out)?;
//!     assert_eq!(out.slice(s![15])?.to_vec()?, [100, 200, 300, 400, 500, 600, 700, 800]);
//! }
//! # Ok::<(), cuprous::Error>(())
//! ```

mod copies;
mod fragments;
mod tile;

pub use copies::{commit_copies, copy_async, wait_for_copies};
use cuprous_compiler::ir::Feature;
use cuprous_macros::library;
pub use fragments::{Left, Right, multiply_add, position};
use half::{bf16, f16};
pub use tile::{Tile, Tiles, tiles};

use super::features::{has, support};
use super::outside_kernel;
use crate::Number;

support!(mma, Fragments);

/// What tensor cores multiply: `f16`, `bf16`, `i8`, or `f32`, of which they read only TF32's upper 19 bits.
///
/// ```
/// use cuprous::f16;
/// use cuprous::mma::Factor;
///
/// assert_eq!([f16::DEPTH, f32::DEPTH, i8::DEPTH], [16, 8, 32]);
/// assert_eq!(<i8 as Factor>::Sum::MAX, i32::MAX);
/// ```
#[diagnostic::on_unimplemented(message = "tensor cores multiply `f16`, `bf16`, `f32` and `i8`, not `{Self}`")]
pub trait Factor: Number {
    /// `i32` for `i8`, which wraps, and otherwise `f32`.
    type Sum: Number;
    /// The columns of a [`Left`], and the rows of a [`Right`]: 32 bytes' worth.
    const DEPTH: usize = 32 / size_of::<Self>();
}

/// `f16` or `bf16`.
pub trait Half: Factor<Sum = f32> {}

macro_rules! factors {
    ($($factor:ty => $sum:ty),*) => { $(impl Factor for $factor { type Sum = $sum; })* };
}

factors!(f16 => f32, bf16 => f32, f32 => f32, i8 => i32);

impl Half for f16 {}
impl Half for bf16 {}

/// Whether there are instructions that load fragments and copy behind.
#[library]
#[intrinsic(|t, _| has(t, Feature::Feeding))]
fn can_feed() -> bool {
    outside_kernel()
}
