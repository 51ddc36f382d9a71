//! The methods of arrays, views and expressions. Most are written for `Expr`, and forwarded by `#[for_arrays]`.

/// The end of the docs of a method that a macro writes for arrays and for views: its example, or a link to that of
/// `Array`. The example would otherwise run once for each type.
macro_rules! example {
    (shown $name:ident $(#[doc = $line:literal])*) => {
        concat!($("\n", $line),*)
    };
    (linked $name:ident $($lines:tt)*) => {
        concat!("\nSee [`Array::", stringify!($name), "`].")
    };
}

mod closures;
mod constants;
mod counting;
mod diagonals;
mod elementwise;
mod evaluation;
mod grids;
mod joining;
mod lookup;
mod masks;
mod reductions;
mod scans;
mod scatter;
mod sets;
mod shaping;
mod sorting;
mod statistics;
mod stored;

pub use closures::{Mapped, Zip, zip};
pub use elementwise::complex;
pub use grids::{Indexing, broadcast_arrays, broadcast_shapes, meshgrid};
pub use joining::{Pad, concat, stack};
pub use lookup::Side;
pub use sets::Unique;
