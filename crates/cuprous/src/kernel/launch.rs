use std::sync::OnceLock;

use crate::device::{LaunchShape, Touch};
use crate::{Device, Error, ErrorKind, KernelInfo, Result, Shape};

const MAX_THREADS: [usize; 3] = [1024, 1024, 64];
const MAX_BLOCKS: [usize; 3] = [(1 << 31) - 1, 65_535, 65_535];

/// How many threads a launch has, and how they are grouped into blocks. Sizes are given as x, y, z.
///
/// A grid that no GPU could run gives its error at the launch. One with no blocks launches nothing.
///
/// ```
/// use cuprous::prelude::*;
///
/// assert_eq!(Grid::cover(1000), Grid::new(4, 256));
/// assert_eq!(Grid::cover([100, 20]), Grid::new([4, 3], [32, 8]));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    blocks: [usize; 3],
    threads: [usize; 3],
    /// The most axes that a size was given with.
    rank: usize,
    shared_bytes: usize,
}

impl Grid {
    /// At least one thread for each point of `extent`: `n`, `[nx, ny]` or `[nx, ny, nz]`. An array's shape is
    /// in the opposite order: cover one of `[rows, columns]` with `[columns, rows]`.
    ///
    /// Blocks are 256, 32×8 or 32×4×2 threads, and taller if y or z would need over 65,535 of them.
    /// The last ones stick out, so the kernel must compare its index with the extent.
    pub fn cover(extent: impl Shape) -> Self {
        let (extent, rank) = padded(&extent);
        let mut threads: [usize; 3] = match rank {
            ..=1 => [256, 1, 1],
            2 => [32, 8, 1],
            _ => [32, 4, 2],
        };
        for axis in 1..3 {
            while extent[axis].div_ceil(threads[axis]) > MAX_BLOCKS[axis] && threads[0] > 1 {
                (threads[0], threads[axis]) = (threads[0] / 2, threads[axis] * 2);
            }
        }
        Self {
            blocks: std::array::from_fn(|axis| extent[axis].div_ceil(threads[axis])),
            threads,
            rank,
            shared_bytes: 0,
        }
    }

    /// That many `blocks` of that many `threads`. Each block size is compiled separately.
    pub fn new(blocks: impl Shape, threads: impl Shape) -> Self {
        let ((blocks, block_rank), (threads, thread_rank)) = (padded(&blocks), padded(&threads));
        Self { blocks, threads, rank: block_rank.max(thread_rank), shared_bytes: 0 }
    }

    /// Gives each block that much memory, for [`block::dynamic_shared`](crate::block::dynamic_shared()).
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// #[kernel]
    /// fn measure(len: &mut [usize]) {
    ///     len[0] = block::dynamic_shared::<f64>().len();
    /// }
    ///
    /// let mut len = Array::zeros(&Device::auto()?, 1)?;
    /// measure(Grid::new(1, 1).shared_bytes(100), &mut len)?;
    /// assert_eq!(len.item()?, 12);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[must_use]
    pub fn shared_bytes(self, bytes: usize) -> Self {
        Self { shared_bytes: bytes, ..self }
    }

    /// Launches on `queue`, instead of on that of the first array.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// #[kernel]
    /// fn require_threads(count: usize) {
    ///     assert_eq!(thread::count_x(), count);
    /// }
    ///
    /// // With no array among its arguments, a kernel has no other way to a device.
    /// let dev = Device::auto()?;
    /// require_threads(Grid::cover(1000).on(&dev), 1024)?;
    /// dev.sync()?;
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    pub fn on(self, queue: &Device) -> GridOn<'_> {
        GridOn(Request { grid: self, queue: Some(queue), inspection: None })
    }

    /// Compiles the kernel that `launch` calls, as for this grid and those arguments, and describes it.
    /// Given the grid that the closure gets, a launcher runs nothing.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// #[kernel]
    /// fn double(x: &mut [f32]) {
    ///     for i in (thread::global_x()..x.len()).step_by(thread::count_x()) {
    ///         x[i] *= 2.0;
    ///     }
    /// }
    ///
    /// let mut x = Array::ones(&Device::auto()?, 100_000)?;
    /// let info = Grid::new(1, 256).inspect(|grid| double(grid, &mut x))?;
    /// println!("{info}\n{}", info.ptx().unwrap_or_else(|| info.ir()));
    /// double(Grid::new(info.resident_blocks(), 256), &mut x)?;
    /// assert_eq!(x.sum().item()?, 200_000.0);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    pub fn inspect(self, launch: impl FnOnce(GridOn) -> Result<()>) -> Result<KernelInfo> {
        GridOn(self.request()).inspect(launch)
    }

    /// The threads of a block and the rest of the launch, if a GPU allows them.
    #[inline]
    pub(crate) fn checked(&self, kernel: &str) -> Result<([u32; 3], LaunchShape)> {
        let &Self { blocks, threads, rank, shared_bytes } = self;
        let within = |sizes: [usize; 3], limits: [usize; 3]| {
            sizes.iter().zip(limits).all(|(&size, limit)| size <= limit)
        };
        let cause = if rank > 3 {
            format!("a grid has 3 axes at most, not {rank}")
        } else if !within(threads, MAX_THREADS) || !(1..=1024).contains(&threads.iter().product::<usize>()) {
            format!("a block has 1 to 1024 threads, and 64 at most along z, not {threads:?}")
        } else if !within(blocks, MAX_BLOCKS) {
            format!("a grid has {MAX_BLOCKS:?} blocks at most, not {blocks:?}")
        } else {
            return Ok((
                threads.map(|n| n as u32),
                LaunchShape { blocks: blocks.map(|n| n as u32), shared_bytes },
            ));
        };
        Err(Error::new(ErrorKind::InvalidSetting, format!("cannot launch kernel `{kernel}`: {cause}")))
    }
}

fn padded(sizes: &impl Shape) -> ([usize; 3], usize) {
    let sizes = sizes.lens();
    (std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1)), sizes.len())
}

/// A [`Grid`] with more to tell a launcher, from [`Grid::on`] or [`Grid::inspect`].
///
/// ```
/// use cuprous::prelude::*;
///
/// #[kernel]
/// fn number(x: &mut [usize]) {
///     x[thread::global_x()] = thread::global_x();
/// }
///
/// let dev = Device::auto()?;
/// let (queue, mut x) = (dev.new_stream()?, Array::zeros(&dev, 3)?);
/// let grid = Grid::new(1, 3).on(&queue);
/// assert_eq!(grid.inspect(|grid| number(grid, &mut x))?.shared_bytes(), 0);
/// assert_eq!(x.to_vec()?, [0, 0, 0]);
/// number(grid, &mut x)?;
/// assert_eq!(x.to_vec()?, [0, 1, 2]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct GridOn<'a>(Request<'a>);

impl GridOn<'_> {
    /// As [`Grid::inspect`].
    pub fn inspect(self, launch: impl FnOnce(GridOn) -> Result<()>) -> Result<KernelInfo> {
        let found = OnceLock::new();
        launch(GridOn(Request { inspection: Some(&found), ..self.0 }))?;
        let message = "there is no kernel to inspect: pass the closure's own grid to a launcher";
        found.into_inner().ok_or_else(|| Error::new(ErrorKind::InvalidSetting, message))
    }
}

/// What a launcher is asked to do.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub(super) grid: Grid,
    pub(super) queue: Option<&'a Device>,
    /// If present, it is filled and nothing runs.
    pub(super) inspection: Option<&'a OnceLock<KernelInfo>>,
}

/// The first argument of a launcher: a [`Grid`] or a [`GridOn`].
///
/// ```
/// use cuprous::Launch;
/// use cuprous::prelude::*;
///
/// #[kernel]
/// fn double(x: &mut [u32]) {
///     x[thread::global_x()] *= 2;
/// }
///
/// fn quadruple(grid: impl Launch, x: &mut Array<u32>) -> cuprous::Result<()> {
///     double(grid, &mut *x)?;
///     double(grid, x)
/// }
///
/// let dev = Device::auto()?;
/// let mut x = Array::arange(&dev, 0..3)?;
/// quadruple(Grid::new(1, 3).on(&dev.new_stream()?), &mut x)?;
/// assert_eq!(x.to_vec()?, [0, 4, 8]);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub trait Launch: Copy + crate::Sealed {
    #[doc(hidden)]
    fn request(&self) -> Request<'_>;
}

impl crate::Sealed for Grid {}

impl Launch for Grid {
    fn request(&self) -> Request<'_> {
        Request { grid: *self, queue: None, inspection: None }
    }
}

impl crate::Sealed for GridOn<'_> {}

impl Launch for GridOn<'_> {
    fn request(&self) -> Request<'_> {
        self.0
    }
}

/// The `named` queue, or else that of the first array, if it can use them all.
#[inline]
pub(super) fn queue_for<'a>(named: Option<&'a Device>, touches: &[Touch<'a>]) -> Result<&'a Device, String> {
    let mut homes = touches.iter().map(|touch| touch.buffer.device());
    let device = named
        .or_else(|| homes.next())
        .ok_or("it has no array to take a device from, so name one with `grid.on(&dev)`")?;
    match homes.find(|home| !home.shares_memory_with(device)) {
        Some(other) => Err(format!("it would run on {device}, but an argument is on {other}")),
        None => Ok(device),
    }
}
