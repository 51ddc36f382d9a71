//! Arrays, views and elementwise expressions.

pub(crate) mod assignment;
pub(crate) mod casts;
pub(crate) mod creation;
pub(crate) mod errors;
pub(crate) mod fusion;
pub(crate) mod operators;
pub(crate) mod reference;
pub(crate) mod samples;
pub(crate) mod views;
