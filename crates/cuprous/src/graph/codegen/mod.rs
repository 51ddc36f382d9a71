//! Turns fused programs into kernels.
//!
//! Each kind of kernel has a *schedule*, which looks at the sizes and strides of one launch and chooses a
//! specification, and a *generator*, which turns a specification into IR. A specification holds no
//! sizes, so one compiled kernel serves many shapes.

mod access;
mod accumulate;
mod compute;
mod elementwise;
mod params;
mod reduce;
mod reduce_schedule;
mod space;

use cuprous_compiler::build::Layout;
pub(super) use elementwise::elementwise;
pub(super) use reduce_schedule::reduce;

use super::fuse::Program;
use crate::Device;
use crate::array::Geometry;
use crate::device::Buffer;

/// Threads in a block.
const THREADS: usize = 256;

/// The most bytes that a thread moves in one access.
const VECTOR_BYTES: usize = 16;

/// What a thread should have in flight, for memory to be the only limit. More gains nothing on an H100.
const BYTES_IN_FLIGHT: usize = 32;

/// The most copies of a program's steps in one kernel. More would only slow the JIT.
const MAX_COPIED_STEPS: usize = 512;

/// A program, with everything that one launch of it reads.
pub(super) struct Job<'a> {
    pub(super) device: &'a Device,
    pub(super) shape: &'a [usize],
    pub(super) program: &'a Program,
    pub(super) words: &'a [u64],
    /// The program's inputs. A schedule appends the outputs.
    pub(super) operands: Vec<Operand<'a>>,
}

/// An array as a kernel sees it: its geometry has the job's shape.
#[derive(Clone, Copy)]
pub(super) struct Operand<'a> {
    /// With none, each element is its own offset.
    pub(super) buffer: Option<&'a Buffer>,
    pub(super) element: &'static Layout,
    pub(super) geometry: &'a Geometry,
}

impl Operand<'_> {
    /// The address of its first element; or, with no buffer, the element itself.
    fn start(&self) -> u64 {
        let offset = self.geometry.offset as u64;
        self.buffer.map_or(offset, |buffer| buffer.address() + offset * self.element.bytes as u64)
    }
}

/// The greatest power of two that is at most `n`, or 1.
fn power_of_two_below(n: usize) -> usize {
    1 << n.max(1).ilog2()
}
