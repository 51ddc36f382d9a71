//! The operations that are [`Routine`](super::routine::Routine)s.

pub(super) mod concat;
pub(super) mod sort;
