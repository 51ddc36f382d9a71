use crate::device::LaunchShape;
use crate::{Device, Error, ErrorKind, Result, Shape};

const MAX_THREADS: [usize; 3] = [1024, 1024, 64];
const MAX_BLOCKS: [usize; 3] = [(1 << 31) - 1, 65_535, 65_535];

/// How many threads a launch has, and how they are grouped into blocks. Sizes are given as x, y, z.
///
/// A grid that no GPU could run gives its error at the launch. One with no blocks launches nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    blocks: [usize; 3],
    threads: [usize; 3],
    /// The most axes that a size was given with.
    rank: usize,
    shared_bytes: usize,
}

impl Grid {
    /// At least one thread for each point of `extent`: `n`, `[nx, ny]` or `[nx, ny, nz]`.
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
    #[must_use]
    pub fn shared_bytes(self, bytes: usize) -> Self {
        Self { shared_bytes: bytes, ..self }
    }

    /// Launches on `queue`, instead of on that of the first array.
    pub fn on(self, queue: &Device) -> GridOn<'_> {
        GridOn { grid: self, queue }
    }

    /// The threads of a block and the rest of the launch, if a GPU allows them.
    pub(crate) fn checked(self, kernel: &str) -> Result<([u32; 3], LaunchShape)> {
        let Self { blocks, threads, rank, shared_bytes } = self;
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

/// A [`Grid`] with the queue to launch it on.
#[derive(Clone, Copy, Debug)]
pub struct GridOn<'a> {
    grid: Grid,
    queue: &'a Device,
}

/// The first argument of a launcher: a [`Grid`], or the result of [`Grid::on`].
pub trait Launch: Copy + crate::Sealed {
    #[doc(hidden)]
    fn parts(&self) -> (Grid, Option<&Device>);
}

impl crate::Sealed for Grid {}

impl Launch for Grid {
    fn parts(&self) -> (Grid, Option<&Device>) {
        (*self, None)
    }
}

impl crate::Sealed for GridOn<'_> {}

impl Launch for GridOn<'_> {
    fn parts(&self) -> (Grid, Option<&Device>) {
        (self.grid, Some(self.queue))
    }
}
