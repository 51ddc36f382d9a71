//! What the macros' output calls. **Not public API: any release may change it.**
//!
//! A twin holds typed handles to the data of the thread's current [`Tracer`]. rustc is slow on twins,
//! so the generic functions here only pass handles on to functions that are not generic.

pub mod asm;
mod call;
pub mod class;
mod closure;
mod constants;
mod control;
mod data;
pub mod functions;
mod handle;
mod iterate;
mod markers;
mod message;
pub mod methods;
pub mod op;
mod probe;
mod propagate;
mod session;
pub mod shown;
mod standard;
pub mod traits;

pub use call::{
    Build, Callee, Entry, NoTwin, ThisMethodNeedsTheDeviceAttribute, Twin, call, check_callee, fake_result,
    intrinsic, receiver, same, takes_mut, twin,
};
pub use class::Inherent;
pub use closure::{closure, function, host_closure, host_function, invoke};
pub use control::{at, begin_block, begin_loop, continue_if, end, end_loop, jump, matches};
pub use cuprous_compiler::build::{Field, FloatMode, Layout, Shape};
pub use cuprous_compiler::trace::{Bound, Capture, Code, Pattern, Recipe};
pub use data::{
    array, cast, constant, construct, deref, fake_array, field, index, index_mut, range, repeat, temporary,
    tuple, unit,
};
pub use handle::{Place, Val, declare, hole, local, never, nowhere, place_like, type_of};
pub use iterate::{AnyIterator, Iterable, Reversible, Traced, iterate};
pub use markers::{
    Castable, Composite, DeviceTypesCannotImplementDeref, DeviceTypesCannotImplementDrop, Primitive,
};
pub use message::{Output, and, fail, message};
pub use op::{Op, Operand, Sequence, now, operate, relate, update};
pub use probe::{No, Otherwise, Pair, Probe, clones_by_copying, lookups_agree};
pub use propagate::{failure, success};
pub(crate) use session::{trace, with_tracer};
pub use standard::{DeviceImpl, fields_recipe, methods_recipe, of, variants_recipe};

pub use crate::element::{Described, layout_of};
pub use crate::kernel::arguments::{Argument, Arguments, Setting};

#[cfg(doc)]
use cuprous_compiler::trace::Tracer;
