//! The IR as text: [`Kernel`](crate::ir::Kernel) implements `Display`, and [`parse`] reads it back.
//!
//! ```
//! let text = r#"kernel "total"(v0, v1: global, v2: u32) threads [256, 1, 1] {
//!   source @0: "total.rs":7:13
//!   failure f0: "the count " u32 " is too large" @0
//!   v3 = le v2, 4096u32
//!   check v3, f0(v2) @0
//!   v4 = thread.x
//!   v5: f32 = block b0 {
//!     loop b1(v6 = v4, v7 = 0.0f32) {
//!       v8 = le v2, v6
//!       if v8 {
//!         jump b0(v7)
//!       }
//!       v9 = offset v0, v6 * 8
//!       v10, v11: f32 = load.read_only [v9]
//!       v12 = mul_add v10, v11, v7
//!       v13 = add v6, 256u32
//!       jump b1(v13, v12)
//!     }
//!   }
//!   v14 = atomic.add [v1 + 4], v5
//!   return
//! }
//! "#;
//! assert_eq!(cuprous_compiler::text::parse(text)?.to_string(), text);
//! # Ok::<(), cuprous_compiler::text::ParseError>(())
//! ```
//!
//! Printing renumbers everything in order of appearance and declares only what the body uses, so equal
//! programs print alike. `{:#}` leaves the sources out.
//!
//! # Grammar
//!
//! Each declaration and statement has a line to itself, and `//` starts a comment. A name is any
//! identifier; values, labels and each table have their own names, which hold for the whole kernel.
//!
//! ```text
//! kernel       kernel STRING(names) threads [X, Y, Z] options {  declarations  statements  }
//! options      any of:  min_blocks N  cluster N  unchecked  unrolled
//! names        a, b: f32, c: u32        a type covers the untyped names before it
//!
//! declaration  source @N: STRING:LINE:COLUMN
//!              local NAME: [TYPE; LEN]
//!              shared NAME: BYTES align BYTES
//!              failure NAME: STRING (TYPE STRING)* [@N]
//!
//! statement    names = neg a | add a, b | lt a, b | select c, a, b | mul_add a, b, c
//!                    | convert.TYPE a | bitcast.TYPE a | offset pointer, index * STRIDE
//!                    | thread.x | block.y | blocks.z
//!                    | shared NAME | dynamic_shared | dynamic_shared_bytes
//!                    | get LOCAL[index] | load[.ACCESS] address | atomic.OP address, operands
//!                    | shuffle.MODE value, lane | ballot condition | reduce.OP value
//!                    | count.SCOPE condition | uniform.SCOPE value
//!              [names =] asm STRING[(values)]     [names =] tensor OP TYPE[(values)]
//!              set LOCAL[index], value          store[.ACCESS] address, values          prefetch address
//!              barrier[.SCOPE]     fence[.SCOPE]     converged.SCOPE     leave_if_failed     return
//!              check condition, FAILURE[(values)]          fail FAILURE[(values)]
//!              if condition {          [names =] block LABEL {
//!              loop LABEL[(name[: TYPE] = initial, ...)] {          jump LABEL[(values)]
//!
//! address      [pointer] | [pointer + BYTES] | [pointer - BYTES]
//! constant     true | -7i64 | 1.5f32 | 1e-9f64 | -inf_f16 | 0x7fc00001_f32 (the bits)
//! ```
//!
//! Any statement may end in a source, `@N`; it comes before the `{` of a nested body. Parameters, loads,
//! blocks and `asm` must give their types, and other results may. Strings have Rust's escapes. A plain `barrier`
//! is the block's, and a plain `fence` the grid's.

mod constant;
mod line;
mod parse;
mod print;
mod words;

pub use parse::parse;

/// How deeply bodies may nest in text, so that parsing cannot overflow the stack.
pub const MAX_NESTING: usize = 256;

/// Where text stops being a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    /// From 1.
    pub line: usize,
    /// What would have been accepted.
    pub expected: String,
    /// What was there.
    pub found: String,
}

impl std::error::Error for ParseError {}

impl std::fmt::Display for ParseError {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "line {}: expected {}, found {}", self.line, self.expected, self.found)
    }
}
