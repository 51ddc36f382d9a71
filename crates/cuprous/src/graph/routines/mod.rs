//! The operations that are [`Routine`](super::routine::Routine)s.

pub(super) mod compact;
pub(super) mod concat;
mod emitter;
pub(super) mod scan;
pub(super) mod scatter;
pub(super) mod sort;
mod sweep;
