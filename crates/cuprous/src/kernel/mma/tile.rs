//! Matrices in shared memory, in the one arrangement that all copies and products understand.

use std::marker::PhantomData;

use cuprous_compiler::build::{Layout, Shape};
use cuprous_compiler::ir::{Access, SharedArray, TILE_ALIGN, TILE_ROW_BYTES, TensorOp, Value};
use cuprous_compiler::trace::{Datum, Tracer};
use cuprous_macros::library;

use super::copies::{copy_chunk, has_aligned_rows};
use super::{Factor, can_feed, position};
use crate::element::layout_of;
use crate::kernel::features::{issue, scalars};
use crate::kernel::outside_kernel;
use crate::{NdRef, block, warp};

const ROW_BYTES: usize = TILE_ROW_BYTES as usize;
/// What a tile keeps together, and a thread copies at once.
pub(super) const CHUNK_BYTES: usize = 16;

/// `ROWS` rows of 128 bytes in shared memory, from [`tiles()`]. `ROWS` is a multiple of 8, up to 256.
///
/// Each row's parts are shuffled, so that neither rows nor fragments collide in the memory's banks. A wider matrix is several
/// tiles. Positions are `[row, column]`, and are checked.
///
/// ```
/// use cuprous::mma::{self, Tile};
/// use cuprous::prelude::*;
///
/// /// Gives the lane that holds each sum of a fragment's second row.
/// #[kernel]
/// fn holders(out: &mut [f32]) {
///     let (tile, lane) = (mma::tiles::<Tile<f32, 16>>(), warp::lane());
///     tile.write_fragment([0, 0], [lane as f32; 4]);
///     block::sync();
///     if lane < 8 {
///         out[lane] = tile.read([1, lane]);
///     }
/// }
///
/// let mut out = Array::zeros(&Device::auto()?, 8)?;
/// holders(Grid::new(1, warp::SIZE), &mut out)?;
/// assert_eq!(out.to_vec()?, [4.0, 4.0, 5.0, 5.0, 6.0, 6.0, 7.0, 7.0]);
/// assert_eq!((Tile::<f32, 16>::COLUMNS, Tile::<f32, 16>::BYTES), (32, 2048));
/// # Ok::<(), cuprous::Error>(())
/// ```
pub struct Tile<T, const ROWS: usize>(PhantomData<T>);

/// A [`Tile`], or an array of these.
///
/// ```
/// use cuprous::mma::{self, Tile};
/// use cuprous::prelude::*;
///
/// /// Two tiles side by side hold 64 columns of `x`.
/// #[kernel]
/// fn stage(x: NdRef<f32, 2>, out: &mut [[f32; 2]]) {
///     let tiles = mma::tiles::<[Tile<f32, 8>; 2]>();
///     for (n, tile) in tiles.iter().enumerate() {
///         tile.fill_async(x, [0, 32 * n]);
///     }
///     mma::commit_copies();
///     mma::wait_for_copies::<0>();
///     block::sync();
///     if thread::local_x() == 0 {
///         out[0] = [tiles[1].read([0, 7]), tiles[1].read([0, 8])];
///     }
/// }
///
/// let dev = Device::auto()?;
/// let (x, mut out) = (Array::<f32>::arange(&dev, 0..40)?, Array::zeros(&dev, 1)?);
/// stage(Grid::new(1, warp::SIZE), &x.reshaped([1, 40])?, &mut out)?;
/// assert_eq!(out.item()?, [39.0, 0.0]); // Column 40 lies outside `x`.
/// # Ok::<(), cuprous::Error>(())
/// ```
pub trait Tiles: sealed::Tiles {}

impl<S: sealed::Tiles> Tiles for S {}

mod sealed {
    pub trait Tiles {
        #[doc(hidden)]
        const LAYOUT: &'static super::Layout;
        #[doc(hidden)]
        const ROWS: usize;
    }
}

impl<T: Factor, const ROWS: usize> sealed::Tiles for Tile<T, ROWS> {
    const LAYOUT: &'static Layout = layout_of::<[[u8; ROW_BYTES]; ROWS]>();
    const ROWS: usize = ROWS;
}

impl<S: sealed::Tiles, const N: usize> sealed::Tiles for [S; N] {
    const LAYOUT: &'static Layout =
        &Layout { bytes: N * S::LAYOUT.bytes, align: 1, shape: Shape::Array { item: S::LAYOUT, len: N } };
    const ROWS: usize = S::ROWS;
}

/// Tiles that all threads of the block see, as in `tiles::<[Tile<bf16, 64>; 2]>()`. Their first contents are unspecified.
///
/// Each call in the code has tiles of its own. They may take all the shared memory that the device allows a block.
#[library]
#[intrinsic(|t, _| declare(t, S::LAYOUT, S::ROWS))]
pub fn tiles<'block, S: Tiles>() -> &'block S {
    outside_kernel()
}

fn declare(t: &mut Tracer, layout: &'static Layout, rows: usize) -> Option<Datum> {
    if !(1..=256).contains(&rows) || !rows.is_multiple_of(8) {
        return t.refuse(format!("a tile has a multiple of 8 rows, up to 256, unlike that of {rows}"));
    }
    let start =
        t.b.shared(SharedArray { bytes: u32::try_from(layout.bytes).unwrap_or(u32::MAX), align: TILE_ALIGN });
    Some(t.memory(layout, Access::Plain, start, None).into())
}

impl<T: Factor, const ROWS: usize> Tile<T, ROWS> {
    /// The length of a row: 64 halves, 32 `f32`s or 128 `i8`s.
    pub const COLUMNS: usize = ROW_BYTES / size_of::<T>();
    /// The size of a tile.
    pub const BYTES: usize = ROWS * ROW_BYTES;
    pub(super) const CHUNK: usize = CHUNK_BYTES / size_of::<T>();
}

#[library]
impl<T: Factor, const ROWS: usize> Tile<T, ROWS> {
    /// The element there.
    pub fn read(&self, at: [usize; 2]) -> T {
        self.require(at, [1, 1], 1);
        *self.element(at)
    }

    /// Overwrites the element there.
    ///
    /// ```
    /// use cuprous::mma::{self, Tile};
    /// use cuprous::prelude::*;
    ///
    /// #[kernel]
    /// fn transpose(mut x: NdMut<f32, 2>) {
    ///     let (tile, row, column) = (mma::tiles::<Tile<f32, 8>>(), thread::local_y(), thread::local_x());
    ///     tile.write([column, row], x[[row, column]]);
    ///     block::sync();
    ///     x[[row, column]] = tile.read([row, column]);
    /// }
    ///
    /// let mut x = Array::from_slice(&Device::auto()?, [2, 2], &[1.0, 2.0, 3.0, 4.0])?;
    /// transpose(Grid::new(1, [2, 2]), &mut x)?;
    /// assert_eq!(x.to_vec()?, [1.0, 3.0, 2.0, 4.0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    pub fn write(&self, at: [usize; 2], value: T) {
        self.require(at, [1, 1], 1);
        *self.element(at) = value;
    }

    /// Writes this lane's part of 16 by 8 `values`, which are arranged as sums are. The column is a multiple of 8.
    pub fn write_fragment(&self, at: [usize; 2], values: [T; 4]) {
        self.require(at, [16, 8], 8);
        for half in 0..2 {
            let [row, column] = position(2 * half);
            store_pair(self.element([at[0] + row, at[1] + column]), [values[2 * half], values[2 * half + 1]]);
        }
    }

    /// Starts to fill it with the part of `from` that begins `at` that position. What lies outside `from` is zero.
    ///
    /// Each thread of the block copies a share, so all of them call this together, and later [`wait_for_copies`](super::wait_for_copies())
    /// and [`block::sync`]. It is slower, and done at once, unless each row's part is contiguous and aligned to 16 bytes.
    pub fn fill_async(&self, from: NdRef<T, 2>, at: [usize; 2]) {
        let [rows, columns] = from.shape();
        let [rows, columns] = [rows.saturating_sub(at[0]), columns.saturating_sub(at[1])];
        let (own, threads) =
            (warp::index() * warp::SIZE + warp::lane(), block::size_x() * block::size_y() * block::size_z());
        together();
        let is_quick = can_feed() && at[1].is_multiple_of(Self::CHUNK) && has_aligned_rows(from);
        // Either way a thread has the same chunks, so the checked device sees a GPU's races.
        let chunks = (0..(Self::BYTES / CHUNK_BYTES).div_ceil(threads)).map(|turn| {
            let first = (turn * threads + own) * Self::CHUNK;
            let [row, column] = [first / Self::COLUMNS, first % Self::COLUMNS];
            [row, column, if row < rows { columns.saturating_sub(column).min(Self::CHUNK) } else { 0 }]
        });
        if is_quick {
            for [row, column, count] in chunks {
                if row < ROWS {
                    copy_chunk(self.element([row, column]), from, [at[0] + row, at[1] + column], count);
                }
            }
        } else {
            for [row, column, count] in chunks {
                for n in 0..if row < ROWS { Self::CHUNK } else { 0 } {
                    let value = if n < count {
                        // SAFETY: `count` elements are left of that row.
                        unsafe { *from.get_unchecked([at[0] + row, at[1] + column + n]) }
                    } else {
                        T::default()
                    };
                    *self.element([row, column + n]) = value;
                }
            }
        }
    }

    /// Fails unless a matrix of that `shape` fits there, at a column that is a multiple of `step`.
    pub(super) fn require(&self, at: [usize; 2], shape: [usize; 2], step: usize) {
        let [row, column] = at;
        let [rows, columns] = shape;
        assert!(
            rows <= ROWS && row <= ROWS - rows && column <= Self::COLUMNS - columns,
            "{rows} by {columns} elements at [{row}, {column}] do not fit a tile of {} by {}",
            ROWS,
            Self::COLUMNS
        );
        assert!(
            column % step == 0,
            "a fragment starts at a column that is a multiple of {step}, not at {column}"
        );
    }

    /// The caller has checked the position.
    pub(super) fn element(&self, at: [usize; 2]) -> &mut T {
        let [row, column] = [at[0] as u32, at[1] as u32];
        self.nth(row * Self::COLUMNS as u32 + (column ^ (row % 8 * Self::CHUNK as u32)))
    }

    #[intrinsic(|t, args| nth(t, args, T::LAYOUT))]
    #[expect(unused_variables)]
    fn nth(&self, index: u32) -> &mut T {
        outside_kernel()
    }
}

fn nth(t: &mut Tracer, args: &[Datum], element: &'static Layout) -> Option<Datum> {
    let (start, index) = (t.address(&args[0].referent()?)?, t.scalar(&args[1])?);
    let at = t.b.offset(start, index, element.bytes);
    Some(t.memory(element, Access::Plain, at, None).into())
}

#[library]
#[intrinsic(|t, _| issue(t, TensorOp::Together, &[]))]
fn together() {
    outside_kernel()
}

/// Writes two neighbours at once. The column of the `first` is even.
#[library]
#[intrinsic(|t, args| store_together(t, &args[0], &scalars(&args[1]), T::LAYOUT))]
#[expect(unused_variables)]
fn store_pair<T: Factor>(first: &mut T, values: [T; 2]) {
    outside_kernel()
}

fn store_together(
    t: &mut Tracer,
    first: &Datum,
    values: &[Value],
    element: &'static Layout,
) -> Option<Datum> {
    t.at_address(&first.referent()?, |t, address, _| {
        t.b.store_elements(element, values.len(), address, values.len() * element.bytes, values);
        Some(Datum::UNIT)
    })
}
