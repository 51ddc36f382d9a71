//! Methods of integers, floats and complex numbers.
//!
//! No type may get one name from two of these traits. Helpers go in supertraits that are not exported, so
//! that they cannot clash with a user's methods.

mod bits;
mod complex;
mod complex_maths;
mod floats;
mod full_floats;
pub(super) mod integer;
mod order;
mod overflow;
mod powers;
mod quotients;
mod signed;
mod unsigned;

pub use bits::BitTwins as _;
pub use complex::ComplexTwins as _;
pub use complex_maths::ComplexMathsTwins as _;
pub use floats::{FloatBitsTwins as _, FloatTwins as _, MathsTwins as _};
pub use full_floats::FullFloatTwins as _;
pub use order::TotalOrderTwins as _;
pub use overflow::OverflowTwins as _;
pub use powers::PowerTwins as _;
pub use quotients::QuotientTwins as _;
pub use signed::SignedTwins as _;
pub use unsigned::UnsignedTwins as _;
