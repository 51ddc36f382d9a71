//! What kernels use, and what launches them.

pub(crate) mod arguments;
mod atomic;
pub mod block;
mod closure;
mod grid;
mod strided;
pub mod thread;
pub mod warp;

pub use atomic::Atomic;
pub use closure::Closure;
pub use grid::{Grid, GridOn, Launch};
pub use strided::{NdMut, NdRef};

/// The host's body of a function that only means something in a kernel.
#[track_caller]
fn outside_kernel() -> ! {
    panic!("this function works only inside a kernel, and was called on the host")
}

/// Declares the same `usize` function for each axis. `$value` gives it from a builder and the axis.
macro_rules! per_axis {
    ($doc:literal, $x:ident $y:ident $z:ident, $value:expr) => {
        per_axis!(@one $doc, $x, "x", X, $value);
        per_axis!(@one $doc, $y, "y", Y, $value);
        per_axis!(@one $doc, $z, "z", Z, $value);
    };
    (@one $doc:literal, $name:ident, $text:literal, $axis:ident, $value:expr) => {
        #[cuprous_macros::library]
        #[doc = concat!($doc, ", along ", $text, ".")]
        #[intrinsic(|t, _| Some($value(&mut t.b, cuprous_compiler::ir::Axis::$axis).into()))]
        pub fn $name() -> usize {
            super::outside_kernel()
        }
    };
}
use per_axis;
