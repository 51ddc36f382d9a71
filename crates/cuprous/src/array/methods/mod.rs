//! The methods of arrays, views and expressions. Most are written for `Expr`, and forwarded by `#[for_arrays]`.

mod closures;
mod elementwise;
mod evaluation;
mod joining;
mod lookup;
mod reductions;
mod shaping;
mod sorting;
mod stored;

pub use closures::{Mapped, Zip, zip};
pub use joining::{Pad, concat, stack};
pub use lookup::Side;
