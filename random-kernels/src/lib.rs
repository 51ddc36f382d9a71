//! Random programs that are both plain Rust and kernels, so that rustc is the reference for cuprous.
//!
//! ```text
//! seed ─> generate ─> rustc ─> shard ─┬─> native threads ─> Expected ─┬─> Record ─> replay
//!                                     └─> cuprous, end to end ─> IR ──┘
//! ```
//!
//! This library is what the command and the shards share.

pub mod generate;
pub mod inputs;
pub mod memory;
pub mod outcome;
pub mod record;
pub mod signature;
pub mod ty;
pub mod watchdog;
