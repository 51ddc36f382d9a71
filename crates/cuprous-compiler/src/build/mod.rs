//! Builds IR.
