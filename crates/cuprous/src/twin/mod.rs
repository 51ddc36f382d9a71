//! What the macros' output calls. **Not public API: any release may change it.**
//!
//! A twin holds typed handles to the data of the thread's current [`Tracer`]. rustc is slow on twins,
//! so the generic functions here only pass handles on to functions that are not generic.

mod call;
mod closure;
mod control;
mod data;
mod handle;
mod markers;
pub mod methods;
pub mod op;
mod session;

pub use call::{
    Build, Callee, Entry, NoTwin, Twin, call, check_callee, fake_result, intrinsic,
    no_inherent_method_hides_this_one, receiver, same, twin,
};
pub use closure::{closure, function, host_closure, host_function, invoke};
pub use control::{
    at, begin_block, begin_loop, continue_if, end, end_loop, fail, iterate, jump, matches, shown,
};
pub use cuprous_compiler::build::{Field, FloatMode, Layout, Shape};
pub use cuprous_compiler::trace::{Bound, Capture, Pattern};
pub use data::{
    array, cast, constant, construct, deref, fake_array, field, index, range, repeat, tuple, unit,
};
pub use handle::{Place, Val, declare, hole, local, never, nowhere, place_like, type_of};
pub use markers::{Composite, DeviceTypesCannotImplementDeref, DeviceTypesCannotImplementDrop, Primitive};
pub use op::{Op, Operand, Sequence, now, operate, update};
pub(crate) use session::trace;

pub use crate::element::{Described, layout_of};
pub use crate::kernel::arguments::{Argument, Arguments, Setting};

#[cfg(doc)]
use cuprous_compiler::trace::Tracer;
