//! GPU arrays, and kernels written in Rust, on stable Rust with only an NVIDIA driver.
//!
//! ```
//! use cuprous::prelude::*;
//!
//! #[kernel]
//! fn saxpy<T: Float>(a: T, x: &[T], y: &mut [T]) {
//!     let i = thread::global_x();
//!     if i < y.len() {
//!         y[i] += a * x[i];
//!     }
//! }
//!
//! fn main() -> cuprous::Result<()> {
//!     let dev = Device::auto()?;
//!     let x = Array::from_slice(&dev, [2, 2], &[1.0f32, 2.0, 3.0, 4.0])?;
//!     let mut y = Array::<f32>::ones(&dev, [2, 2])?;
//!
//!     saxpy(Grid::cover(y.len()), 2.0, &x, &mut y)?;
//!     assert_eq!(y.to_vec()?, [3.0, 5.0, 7.0, 9.0]);
//!
//!     let e = (&y - y.max_axis(keep(1))).exp(); // an Expr: nothing has run
//!     let softmax = (&e / e.sum_axis(keep(1))).eval()?;
//!     println!("{softmax}");
//!     Ok(())
//! }
//! ```
//!
//! | To | See |
//! |---|---|
//! | choose where to run | [`Device`] |
//! | hold data, and view it without a copy | [`Array`], [`View`], [`ViewMut`], [`s!`] |
//! | compute with whole arrays | [`Expr`] |
//! | compile a whole function, with branches and loops | [`compile`], [`Tree`](trait@Tree), [`cond`], [`while_loop`], [`for_loop`], [`call`] |
//! | differentiate one | [`grad`], [`vjp`], [`jvp`], [`custom_vjp`] |
//! | write a kernel | [`kernel`](macro@kernel), [`device`](macro@device), [`Grid`], [`thread`], [`block`], [`warp`], [`grid`], [`Atomic`] |
//! | use tensor cores in one | [`mma`]; on Hopper also [`warpgroup`], [`tma`], [`cluster`] |
//! | look inside one, or go below Rust | [`Grid::inspect`], [`ptx!`], [`foreign`] |
//! | call `erf`, `gamma` and the like | [`special`] |
//! | multiply, solve and factorise | [`Expr::matmul`], [`linalg`], [`sparse`] |
//! | transform, or convolve | [`fft`], [`nn`] |
//! | draw random numbers | [`Rng`], and [`random`] inside kernels |
//! | read and write files | [`npy`], [`npz`], and `safetensors` with the feature of that name |
//! | run a model from JAX or Reactant, or export one | [`stablehlo`] |
//! | overlap work, replay it, or mind memory | [`Event`], [`Graph`], [`Array::pinned`], [`Device::memory`] |
//! | see where the time goes | [`Device::profile`], [`profile`], [`Device::telemetry`] |
//! | share arrays with other code, or other GPUs | [`dlpack`], [`Device::with_ptr`], [`comm`] |
//! | check the installation | [`functional`], [`versioninfo`], [`doctor`], [`toolkit`] |

// The macros' output names this crate, also inside it.
extern crate self as cuprous;

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!("cuprous needs a 64-bit little-endian target, as NVIDIA's driver does");

#[doc(hidden)]
#[path = "command.rs"]
pub mod __command;
#[doc(hidden)]
#[path = "twin/mod.rs"]
pub mod __twin;
#[doc(hidden)]
pub mod __tree {
    //! What `#[derive(Tree)]` names.
    pub use crate::tree::{Filled, Flat, Leaf, Parts, Visitor, name_within};
}
pub mod archive;
mod array;
pub mod comm;
mod device;
pub mod dlpack;
pub mod doctor;
mod element;
mod error;
pub mod fft;
mod function;
mod graph;
mod info;
mod kernel;
pub mod linalg;
mod maths;
#[cfg(feature = "ndarray")]
mod ndarray;
pub mod nn;
pub mod npy;
pub mod npz;
mod parallel;
pub mod profile;
pub mod random;
#[cfg(feature = "safetensors")]
pub mod safetensors;
pub mod sparse;
pub mod special;
pub mod stablehlo;
pub mod toolkit;
mod tree;

use __twin as twin;
pub use array::{
    Array, Axes, Download, Ellipsis, Expr, Indexing, Integer, IntoExpr, Keep, Mapped, NewAxis, Operand, Pad,
    REST, Receives, Shape, Side, Slice, Slices, Stored, StoredMut, Unique, View, ViewMut, Zip, assign,
    broadcast_arrays, broadcast_shapes, complex, concat, eval, keep, meshgrid, plan, stack, zip,
};
// rustdoc follows each of these docs with the macro's own, whose examples could not use this crate.
/// Derives [`Element`](trait@Element).
///
/// ```
/// use cuprous::prelude::*;
///
/// #[derive(Clone, Copy, Debug, PartialEq, Element)]
/// struct Particle {
///     position: f32,
///     velocity: f32,
/// }
///
/// #[kernel]
/// fn advance(particles: &mut [Particle], time: f32) {
///     let own = &mut particles[thread::global_x()];
///     own.position += time * own.velocity;
/// }
///
/// let mut particles = Array::full(&Device::auto()?, 1, Particle { position: 1.0, velocity: 4.0 })?;
/// advance(Grid::new(1, 1), &mut particles, 0.5)?;
/// assert_eq!(particles.item()?, Particle { position: 3.0, velocity: 4.0 });
/// # Ok::<(), cuprous::Error>(())
/// ```
pub use cuprous_macros::Element;
/// Derives [`Tree`](trait@Tree) and [`ArrayTree`].
///
/// ```
/// use cuprous::prelude::*;
///
/// #[derive(Tree)]
/// struct Range<A> {
///     least: A,
///     greatest: A,
/// }
///
/// let x = Array::from_slice(&Device::auto()?, 3, &[4, -1, 7])?;
/// let range: Range<Array<i32>> = eval(Range { least: x.min(), greatest: x.max() })?;
/// assert_eq!((range.least.item()?, range.greatest.item()?), (-1, 7));
/// # Ok::<(), cuprous::Error>(())
/// ```
pub use cuprous_macros::Tree;
/// A closure that runs on the device.
///
/// ```
/// use cuprous::prelude::*;
///
/// let (x, limit) = (Array::<i32>::arange(&Device::auto()?, 0..5)?, 3);
/// let wrapped = x.map(closure!(|v: i32| if v < limit { v } else { v - limit }));
/// assert_eq!(wrapped.to_vec()?, [0, 1, 2, 0, 1]);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub use cuprous_macros::closure;
/// Marks code that kernels share with the host.
///
/// ```
/// use cuprous::prelude::*;
///
/// #[device]
/// fn gcd(mut a: u32, mut b: u32) -> u32 {
///     while b != 0 {
///         (a, b) = (b, a % b);
///     }
///     a
/// }
///
/// #[kernel]
/// fn common_with(n: u32, x: &mut [u32]) {
///     x[thread::global_x()] = gcd(n, x[thread::global_x()]);
/// }
///
/// let mut x = Array::from_slice(&Device::auto()?, 3, &[8, 9, 35])?;
/// common_with(Grid::new(1, 3), 12, &mut x)?;
/// assert_eq!(x.to_vec()?, [4, 3, 1]);
/// assert_eq!(gcd(12, 8), 4);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub use cuprous_macros::device;
/// Marks a function that each thread of a [`Grid`] runs.
///
/// ```
/// use cuprous::prelude::*;
///
/// #[kernel(contract)]
/// fn affine(scale: f32, x: &[f32], y: &mut [f32]) {
///     let i = thread::global_x();
///     if i < y.len() {
///         y[i] = scale * x[i] + 1.0;
///     }
/// }
///
/// let dev = Device::auto()?;
/// let (x, mut y) = (Array::arange(&dev, 0..3)?, Array::zeros(&dev, 3)?);
/// affine(Grid::cover(y.len()), 10.0, &x, &mut y)?;
/// assert_eq!(y.to_vec()?, [1.0, 11.0, 21.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub use cuprous_macros::kernel;
/// Instructions that Rust has no words for.
///
/// ```
/// use cuprous::prelude::*;
///
/// #[kernel]
/// fn reverse_bytes(x: &mut [u32]) {
///     let i = thread::global_x();
///     // SAFETY: it writes only its output.
///     unsafe { cuprous::ptx!("prmt.b32 {0}, {0}, 0, 0x0123;", inout(reg) x[i]) };
/// }
///
/// let dev = Device::auto()?;
/// if dev.is_gpu() {
///     let mut x = Array::full(&dev, 1, 0x1122_3344)?;
///     reverse_bytes(Grid::new(1, 1), &mut x)?;
///     assert_eq!(x.item()?, 0x4433_2211);
/// }
/// # Ok::<(), cuprous::Error>(())
/// ```
pub use cuprous_macros::ptx;
pub use device::{Device, Event, Graph, KernelInfo, MemoryUse, Priority, Telemetry, functional};
pub use element::{Arithmetic, Bitwise, Element, Float, Inexact, Number, Ordered, Scalar};
pub use error::{Error, ErrorKind, Result};
pub use function::{
    Compiled, Viewed, call, compile, cond, custom_vjp, for_loop, grad, grad_with, jvp, vjp, while_loop,
};
pub use graph::Plan;
pub use half::{bf16, f16};
pub use info::versioninfo;
pub use kernel::{
    Atomic, Closure, Grid, GridOn, Launch, NdMut, NdRef, block, cluster, foreign, grid, mma, thread, tma,
    warp, warpgroup,
};
pub use num_complex::Complex;
pub use random::Rng;
use sealed::Sealed;
pub use tree::{ArrayTree, Feeds, Leaves, Tree, TreeOf};

/// What most programs use. It holds neither `Result` nor `Error`, so that both keep their usual meaning.
pub mod prelude {
    pub use crate::{
        Array, ArrayTree, Atomic, Closure, Device, Element, Ellipsis, Expr, Float, Grid, IntoExpr, NdMut,
        NdRef, NewAxis, REST, Rng, Stored, StoredMut, Tree, View, ViewMut, assign, block, compile, concat,
        eval, fft, grad, grid, keep, linalg, nn, npy, s, sparse, stack, thread, warp, zip,
    };
    pub use cuprous_macros::{closure, device, kernel};
}

mod sealed {
    /// Keeps other crates from implementing a trait, so that it can grow.
    pub trait Sealed {}
}

/// Makes the manual's programs doctests.
#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/arrays.md")]
#[doc = include_str!("../../../docs/cooperation.md")]
#[doc = include_str!("../../../docs/derivatives.md")]
#[doc = include_str!("../../../docs/fft.md")]
#[doc = include_str!("../../../docs/functions.md")]
#[doc = include_str!("../../../docs/indexing.md")]
#[doc = include_str!("../../../docs/install.md")]
#[doc = include_str!("../../../docs/interop.md")]
#[doc = include_str!("../../../docs/kernels.md")]
#[doc = include_str!("../../../docs/language.md")]
#[doc = include_str!("../../../docs/layers.md")]
#[doc = include_str!("../../../docs/linear-algebra.md")]
#[doc = include_str!("../../../docs/many-gpus.md")]
#[doc = include_str!("../../../docs/maths.md")]
#[doc = include_str!("../../../docs/numpy.md")]
#[doc = include_str!("../../../docs/performance.md")]
#[doc = include_str!("../../../docs/profiling.md")]
#[doc = include_str!("../../../docs/random.md")]
#[doc = include_str!("../../../docs/runtime.md")]
#[doc = include_str!("../../../docs/sorting.md")]
#[doc = include_str!("../../../docs/sparse.md")]
#[doc = include_str!("../../../docs/stablehlo.md")]
#[doc = include_str!("../../../docs/tensor-cores.md")]
#[doc = include_str!("../../../docs/troubleshooting.md")]
#[doc = include_str!("../../../docs/unsafe.md")]
struct Manual;
