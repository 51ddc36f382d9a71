//! Arrays, views and expressions.

mod axes;
mod display;
mod expr;
mod geometry;
mod methods;
mod operators;
mod owned;
mod slice;
mod tree;
mod view;

pub(crate) use axes::resolve;
pub use axes::{Axes, Integer, Keep, REST, Shape, keep};
pub use expr::{Expr, IntoExpr, Operand};
pub(crate) use geometry::{AxisMap, Geometry, Lens, Strides, broadcast, dims, element_count, reshape};
pub use owned::Array;
pub use slice::{NewAxis, Slice, Slices};
pub use tree::{Tree, eval};
pub(crate) use view::{Storage, Strided};
pub use view::{Stored, StoredMut, View, ViewMut};
