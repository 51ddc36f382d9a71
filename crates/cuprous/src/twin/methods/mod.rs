//! The twins of methods that `core`, `half` and [`Float`](crate::Float) own. Every twin imports them all.

pub(super) mod attempts;
mod heap;
mod identity;
pub(super) mod iterators;
mod numbers;
mod options;
mod sequences;

pub use super::traits::{
    AddTwins as _, CloneTwins as _, DefaultTwins as _, DivTwins as _, FromTwins as _, IntoIteratorTwins as _,
    IntoTwins as _, MulTwins as _, OrdTwins as _, PartialEqTwins as _, PartialOrdTwins as _, SubTwins as _,
    TryFromTwins as _, TryIntoTwins as _,
};
use cuprous_compiler::ir::{Binary, Type, Unary, Value};
use cuprous_compiler::trace::{Datum, Tracer};
pub use heap::{BoxTwins as _, CollectTwins as _, GrowableTwins as _, ToVecTwins as _};
pub use iterators::IteratorTwins as _;
pub use numbers::*;
pub use options::{BoolTwins as _, OptionTwins as _, OrderingTwins as _, ResultTwins as _};
pub use sequences::{ArrayTwins as _, RangeInclusiveTwins as _, RangeTwins as _, SliceTwins as _};

use self::identity::Is;

/// The scalars among an intrinsic's arguments, from the first on.
pub(crate) fn scalars<const N: usize>(t: &mut Tracer, args: &[Datum]) -> Option<[Value; N]> {
    args.iter().take(N).map(|arg| t.scalar(arg)).collect::<Option<Vec<_>>>()?.try_into().ok()
}

pub(crate) fn unary(t: &mut Tracer, args: &[Datum], op: Unary) -> Option<Datum> {
    scalars(t, args).map(|[a]| t.b.unary(op, a).into())
}

pub(crate) fn binary(t: &mut Tracer, args: &[Datum], op: Binary) -> Option<Datum> {
    scalars(t, args).map(|[a, b]| t.b.binary(op, a, b).into())
}

pub(crate) fn convert(t: &mut Tracer, args: &[Datum], to: Option<Type>) -> Option<Datum> {
    scalars(t, args).and_then(|[a]| Some(t.b.convert(to?, a).into()))
}

fn bitcast(t: &mut Tracer, args: &[Datum], to: Option<Type>) -> Option<Datum> {
    scalars(t, args).and_then(|[a]| Some(t.b.bitcast(to?, a).into()))
}
