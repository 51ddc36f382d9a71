//! Reductions.

pub(crate) mod schedules;
pub(crate) mod values;
