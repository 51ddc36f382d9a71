//! Internal to cuprous: the macros that turn Rust into kernels.
