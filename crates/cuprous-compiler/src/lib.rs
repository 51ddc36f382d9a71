//! The compiler behind [cuprous](https://docs.rs/cuprous). **Internal: any release may change it.**
//!
//! ```text
//! trace ─┐
//!        ├─> build ─> ir ─> verify ─> opt ─┬─> ptx
//! text ──┘                                 └─> exec
//! ```
//!
//! # The rules of the IR
//!
//! A [`Kernel`](ir::Kernel) is what one thread does. Calls are already inlined, and the block size is
//! a constant.
//!
//! 1. **Values** are scalars or pointers, each defined once. A value is visible from its definition
//!    to the end of the body that holds it. Constants are visible everywhere.
//! 2. **Control flow** is structured. Every body ends in exactly one terminator: `jump`, `loop`,
//!    `fail` or `return`. A jump names an enclosing label: it leaves a `block`, giving its results, or
//!    repeats a `loop`, giving its parameters. So paths merge only at labels, and what follows an `if`
//!    knows that its condition was false.
//! 3. **Locals** are a thread's own mutable arrays. A cell that was never set holds an unspecified value.
//! 4. **Pure operations** never fail; [`eval`] defines them. Integers wrap, shift counts are taken
//!    modulo the width, conversions are Rust's `as`, floats round once for each operation, and an
//!    integer divided by zero is an unspecified value.
//! 5. **Memory** accesses and local indices are in range and aligned to their whole size, because a
//!    `check` or the generator's own arithmetic made sure. `bool` is stored as `u8`.
//! 6. **A failed `check`** records its message and ends the thread. Nothing that the launch wrote is
//!    used afterwards.
//! 7. **Barriers** and warp operations are reached by their whole scope together.
//!    [`uniformity`] proves it.
//!
//! Aggregates and references exist one level up, in [`trace`], which lowers them as they are built.

pub mod build;
pub mod eval;
pub mod exec;
pub mod ir;
#[cfg(all(windows, target_env = "gnu"))]
mod mingw;
pub mod opt;
pub mod ptx;
pub mod text;
pub mod trace;
pub mod uniformity;
pub mod verify;
