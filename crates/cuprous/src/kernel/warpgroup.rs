//! Products by four warps at once, which alone reach the full rate of a Hopper GPU. These functions panic outside a kernel.
//!
//! They need compute capability 9.0 exactly, and a driver for CUDA 12. A *warpgroup* is 128 consecutive threads. Its products
//! have 64 rows, and run behind it. Its warp number `w` has rows `16 w..16 w + 16`, as one set of
//! [four sums](crate::mma::position()) for each 8 columns.
//!
//! ```
//! use cuprous::mma::{self, Tile};
//! use cuprous::{f16, prelude::*, tma, warpgroup};
//!
//! /// Two warpgroups make 64 rows each of `a b + a bᵀ`. A third helps to load, and then gives them its registers.
//! #[kernel(min_blocks = 1)]
//! fn products(a: NdRef<f16, 2>, b: NdRef<f16, 2>, mut out: NdMut<f32, 2>) {
//!     let (left, right) = (mma::tiles::<[Tile<f16, 64>; 2]>(), mma::tiles::<[Tile<f16, 64>; 1]>());
//!     left[0].fill_async(a, [0, 0]);
//!     left[1].fill_async(a, [64, 0]);
//!     right[0].fill_async(b, [0, 0]);
//!     mma::commit_copies();
//!     mma::wait_for_copies::<0>();
//!     tma::publish();
//!     block::sync();
//!
//!     let (group, mut sums) = (warpgroup::index(), [[0.0; 4]; 8]);
//!     if group < 2 {
//!         // SAFETY: the whole warpgroup gets here, with 168 registers a thread. The sums are read after the wait.
//!         unsafe {
//!             warpgroup::claim_registers::<240>();
//!             warpgroup::multiply_add(&left[group], right, &mut sums);
//!             warpgroup::multiply_add_transposed(&left[group], &right[0], &mut sums);
//!             warpgroup::commit_products();
//!             warpgroup::wait_for_products::<0>();
//!         }
//!         for n in 0..32 {
//!             let [row, column] = mma::position(n);
//!             out[[16 * warp::index() + row, n / 4 * 8 + column]] = sums[n / 4][n % 4];
//!         }
//!     } else {
//!         // SAFETY: the whole warpgroup gets here, with 168 registers a thread.
//!         unsafe { warpgroup::release_registers::<24>() };
//!     }
//! }
//!
//! let dev = Device::auto()?;
//! if warpgroup::is_supported_on(&dev) {
//!     let a = Array::from_slice(&dev, [2, 2], &[1.0, 2.0, 3.0, 4.0].map(f16::from_f32))?;
//!     let b = Array::from_slice(&dev, [2, 2], &[0.0, 10.0, 0.0, 0.0].map(f16::from_f32))?;
//!     let mut out = Array::zeros(&dev, [128, 64])?;
//!     products(Grid::new(1, 3 * warpgroup::SIZE), &a, &b, &mut out)?;
//!     assert_eq!(out.slice(s![..2, ..2])?.to_vec()?, [20.0, 10.0, 40.0, 30.0]);
//! }
//! # Ok::<(), cuprous::Error>(())
//! ```
//!
//! # Safety
//! All of a warpgroup must reach each unsafe function here together, so none of its threads may have failed. Until
//! [`wait_for_products()`] has seen a product end, nothing may write its factors, and only further products may use its sums.

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::TensorOp;
use cuprous_compiler::trace::{Datum, Tracer};
use cuprous_macros::library;

use super::features::{array_of, issue, issue_with, operand, scalars, support};
use super::mma::{Factor, Half, Left, Tile};
use super::{outside_kernel, warp};

/// The number of threads in a warpgroup.
pub const SIZE: usize = 4 * warp::SIZE;

support!(warpgroup, Warpgroups);

/// A left factor of 64 rows and 128 bytes: a tile, or four fragments that lie side by side in each warp.
///
/// ```
/// use cuprous::mma::{self, Left, Tile};
/// use cuprous::{prelude::*, tma, warpgroup};
///
/// /// Multiplies a matrix of 64 by 128 twos, which is only in registers, by `bᵀ`.
/// #[kernel]
/// fn from_registers(b: NdRef<i8, 2>, out: &mut [[i32; 4]]) {
///     let (right, mut sums) = (mma::tiles::<Tile<i8, 16>>(), [[0; 4]; 2]);
///     right.fill_async(b, [0, 0]);
///     mma::commit_copies();
///     mma::wait_for_copies::<0>();
///     tma::publish();
///     block::sync();
///     let left = [Left::from_fn(|_| 2i8); 4];
///     // SAFETY: the block is one warpgroup, and nothing has failed.
///     unsafe {
///         warpgroup::multiply_add_transposed(left, right, &mut sums);
///         warpgroup::commit_products();
///         warpgroup::wait_for_products::<0>();
///     }
///     out[thread::local_x()] = sums[0];
/// }
///
/// let dev = Device::auto()?;
/// if warpgroup::is_supported_on(&dev) {
///     let mut out = Array::zeros(&dev, warpgroup::SIZE)?;
///     from_registers(Grid::new(1, warpgroup::SIZE), &Array::full(&dev, [16, 128], 3)?, &mut out)?;
///     assert_eq!(out.to_vec()?, [[2 * 3 * 128; 4]; 128]);
/// }
/// # Ok::<(), cuprous::Error>(())
/// ```
pub trait LeftFactor<T>: sealed::LeftFactor {}

impl<T: Factor> LeftFactor<T> for &Tile<T, 64> {}
impl<T: Factor> LeftFactor<T> for [Left<T>; 4] {}

mod sealed {
    pub trait LeftFactor {}

    impl<T> LeftFactor for &super::Tile<T, 64> {}
    impl<T> LeftFactor for [super::Left<T>; 4] {}
}

/// This warpgroup's number in its block.
#[library]
pub fn index() -> usize {
    warp::index() / 4
}

/// Starts to add `left` times `right` to `sums`. The one to four tiles of `right` lie side by side, so `N` is 8 times their number.
///
/// # Safety
/// See [the module](self#safety).
#[library]
#[intrinsic(|t, args| {
    const { assert!(N == 8 * TILES && N > 0 && N <= 32, "there are 8 sets of sums for each of 1 to 4 tiles") };
    multiply(t, TensorOp::GroupMultiply, args, T::LAYOUT)
})]
#[expect(unused_variables)]
pub unsafe fn multiply_add<T: Half, L: LeftFactor<T>, const TILES: usize, const N: usize>(
    left: L,
    right: &[Tile<T, 64>; TILES],
    sums: &mut [[f32; 4]; N],
) {
    outside_kernel()
}

/// Starts to add `left` times the transpose of `right` to `sums`. `ROWS` is `8 N`, and for `i8` a multiple of 16.
///
/// # Safety
/// See [the module](self#safety).
#[library]
#[intrinsic(|t, args| {
    const { assert!(ROWS == 8 * N && (size_of::<T>() > 1 || N % 2 == 0), "there is a set of sums for each 8 rows, and `i8` needs pairs of sets") };
    multiply(t, TensorOp::GroupMultiplyTransposed, args, T::LAYOUT)
})]
#[expect(unused_variables)]
pub unsafe fn multiply_add_transposed<T: Factor, L: LeftFactor<T>, const ROWS: usize, const N: usize>(
    left: L,
    right: &Tile<T, ROWS>,
    sums: &mut [[T::Sum; 4]; N],
) {
    outside_kernel()
}

/// Makes a group of the products that have started since the last.
///
/// # Safety
/// See [the module](self#safety).
#[library]
#[intrinsic(|t, _| issue(t, TensorOp::GroupCommit, &[]))]
pub unsafe fn commit_products() {
    outside_kernel()
}

/// Waits for all but the last `PENDING` groups of products.
///
/// # Safety
/// See [the module](self#safety).
#[library]
#[intrinsic(|t, _| issue_with(t, TensorOp::GroupWait, PENDING))]
pub unsafe fn wait_for_products<const PENDING: usize>() {
    outside_kernel()
}

/// Waits for every thread of the warpgroup, and makes what they wrote visible to each other.
///
/// ```
/// use cuprous::{prelude::*, warpgroup};
///
/// /// Reverses each 128 elements.
/// #[kernel]
/// fn reverse(x: &mut [u32]) {
///     let t = thread::local_x();
///     let opposite = x[t ^ 127];
///     if warpgroup::is_supported() {
///         // SAFETY: the block is whole warpgroups, and each thread has an element.
///         unsafe { warpgroup::sync() };
///     } else {
///         block::sync();
///     }
///     x[t] = opposite;
/// }
///
/// let mut x = Array::arange(&Device::auto()?, 0..256)?;
/// reverse(Grid::new(1, 256), &mut x)?;
/// assert_eq!(x.to_vec()?[126..130], [1, 0, 255, 254]);
/// # Ok::<(), cuprous::Error>(())
/// ```
///
/// # Safety
/// See [the module](self#safety).
#[library]
pub unsafe fn sync() {
    // The block's own barrier is number 0.
    barrier(index() + 1);
}

/// Leaves each thread `COUNT` registers, a multiple of 8 from 24 up, so that another warpgroup can claim the rest.
///
/// # Safety
/// See [the module](self#safety). The kernel has `min_blocks`, which settles how many each starts with, and that is no fewer.
#[library]
#[intrinsic(|t, _| issue_with(t, TensorOp::ReleaseRegisters, const { registers(COUNT) }))]
pub unsafe fn release_registers<const COUNT: usize>() {
    outside_kernel()
}

/// Waits until each thread can have `COUNT` registers, a multiple of 8 up to 256.
///
/// # Safety
/// As for [`release_registers()`], but each starts with no more.
#[library]
#[intrinsic(|t, _| issue_with(t, TensorOp::ClaimRegisters, const { registers(COUNT) }))]
pub unsafe fn claim_registers<const COUNT: usize>() {
    outside_kernel()
}

const fn registers(count: usize) -> usize {
    assert!(
        count >= 24 && count <= 256 && count.is_multiple_of(8),
        "a thread has a multiple of 8 registers, from 24 to 256"
    );
    count
}

#[library]
#[intrinsic(|t, args| issue(t, TensorOp::GroupBarrier, args))]
#[expect(unused_variables)]
fn barrier(number: usize) {
    outside_kernel()
}

fn multiply(t: &mut Tracer, op: TensorOp, args: &[Datum], factor: &Layout) -> Option<Datum> {
    let left = if args[0].referent().is_some() { vec![operand(t, &args[0])?] } else { scalars(&args[0]) };
    let (right, place) = (operand(t, &args[1])?, args[2].referent()?);
    let old = scalars(&t.load(&place)?);
    let types = vec![t.b.ty(old[0]); old.len()];
    let new = t.b.tensor(op, factor.scalar()?, &types, &[vec![right], left, old].concat());
    t.store(&place, &Datum::Array(new.chunks(4).map(array_of).collect())).map(|()| Datum::UNIT)
}
