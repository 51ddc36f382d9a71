//! The graph behind expressions, and its way to the device.
//!
//! ```text
//! node ─> plan ─> fuse ─> run ─> codegen ─> kernel IR
//! ```
//!
//! Nodes are shared, have run-time element types, and may have several results. Nothing here recurses
//! over the graph, so its depth is limited only by memory.

mod codegen;
mod fuse;
mod node;
mod op;
mod plan;
mod run;

pub(crate) use node::Edge;
pub(crate) use op::{Elementwise, Reducer};
pub(crate) use run::{assign, evaluate, evaluate_all};
