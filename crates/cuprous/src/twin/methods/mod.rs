//! The twins of methods that `core`, `half` and [`Float`](crate::Float) own. Every twin imports them all.

mod iterators;
mod numbers;
mod options;
mod sequences;

use cuprous_compiler::ir::{Binary, Type, Unary, Value};
use cuprous_compiler::trace::{Datum, Tracer};
pub use iterators::IteratorTwins as _;
pub use numbers::*;
pub use options::OptionTwins as _;
pub use sequences::{RangeTwins as _, SliceTwins as _};

/// The scalars among an intrinsic's arguments, from the first on.
pub(crate) fn scalars<const N: usize>(t: &mut Tracer, args: &[Datum]) -> Option<[Value; N]> {
    args.iter().take(N).map(|arg| t.scalar(arg)).collect::<Option<Vec<_>>>()?.try_into().ok()
}

pub(crate) fn unary(t: &mut Tracer, args: &[Datum], op: Unary) -> Option<Datum> {
    scalars(t, args).map(|[a]| t.b.unary(op, a).into())
}

fn binary(t: &mut Tracer, args: &[Datum], op: Binary) -> Option<Datum> {
    scalars(t, args).map(|[a, b]| t.b.binary(op, a, b).into())
}

fn convert(t: &mut Tracer, args: &[Datum], to: Option<Type>) -> Option<Datum> {
    scalars(t, args).and_then(|[a]| Some(t.b.convert(to?, a).into()))
}

fn bitcast(t: &mut Tracer, args: &[Datum], to: Option<Type>) -> Option<Datum> {
    scalars(t, args).and_then(|[a]| Some(t.b.bitcast(to?, a).into()))
}
