//! Where this thread is in the launch. These functions panic outside a kernel.

use cuprous_compiler::build::Builder;
use cuprous_compiler::ir::{Axis, Coordinate, Scope, Type, Value};
use cuprous_macros::library;

use super::{block, per_axis};

per_axis!("This thread's index in the whole grid", global_x global_y global_z, global);
per_axis!("This thread's index in its block", local_x local_y local_z, local);
per_axis!("The number of threads in the whole grid", count_x count_y count_z, count);

/// Orders this thread's earlier accesses to memory before its later ones, as the whole device sees them.
///
/// To hand data over, write it, call `fence` and store to an [`Atomic`](crate::Atomic) flag. The reader loads the
/// flag, calls `fence` and reads the data. Those are Rust's release and acquire.
#[library]
#[intrinsic(|t, _| super::effect(t, |b| b.fence(Scope::Grid)))]
pub fn fence() {
    super::outside_kernel()
}

fn local(b: &mut Builder, axis: Axis) -> Value {
    let index = b.coordinate(Coordinate::Thread, axis);
    b.convert(Type::U64, index)
}

fn global(b: &mut Builder, axis: Axis) -> Value {
    let (index, size, within) = (block::index(b, axis), block::size(b, axis), local(b, axis));
    let first = b.mul(index, size);
    b.add(first, within)
}

fn count(b: &mut Builder, axis: Axis) -> Value {
    let (blocks, size) = (block::count(b, axis), block::size(b, axis));
    b.mul(blocks, size)
}
