//! Arrays, views and expressions.

mod axes;
mod axis_map;
mod creation;
mod display;
mod download;
mod expr;
mod geometry;
mod methods;
mod operators;
mod owned;
mod placement;
mod several;
mod slice;
mod view;

pub use axes::{Axes, Integer, Keep, REST, Shape, keep};
pub(crate) use axes::{resolve, resolve_reduced};
pub(crate) use axis_map::{Along, AxisMap, Source};
pub(crate) use creation::positions;
pub use download::Download;
pub(crate) use expr::exact;
pub use expr::{Expr, IntoExpr, Operand};
pub(crate) use geometry::{
    Geometry, Lens, Strides, broadcast, checked_len, dims, distinct_len, element_count, reshape,
};
pub use methods::{Indexing, broadcast_arrays, broadcast_shapes, complex, meshgrid};
pub use methods::{Mapped, Pad, Side, Unique, Zip, concat, stack, zip};
pub use owned::Array;
pub use several::{Receives, assign, eval, plan};
pub use slice::{Ellipsis, NewAxis, Slice, Slices};
pub(crate) use view::{Storage, Strided};
pub use view::{Stored, StoredMut, View, ViewMut};
