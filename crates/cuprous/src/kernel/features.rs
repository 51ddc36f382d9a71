//! What only some hardware has, and how kernels ask for it.

use cuprous_compiler::ir::{Feature, TensorOp, Type, Value};
use cuprous_compiler::trace::{Datum, Tracer};

/// Declares the two functions that tell whether a module's operations can run.
macro_rules! support {
    ($module:ident, $feature:ident) => {
        /// Whether the device that this kernel is compiled for has what this module needs. It is a constant, so a branch
        /// that it rules out may use that on any device. In a closure of an array expression it is false.
        ///
        /// ```
        #[doc = concat!("use cuprous::{prelude::*, ", stringify!($module), "};")]
        ///
        /// #[kernel]
        /// fn ask(answer: &mut [bool]) {
        #[doc = concat!("     answer[0] = ", stringify!($module), "::is_supported();")]
        /// }
        ///
        /// let dev = Device::auto()?;
        /// let mut answer = Array::full(&dev, 1, false)?;
        /// ask(Grid::new(1, 1), &mut answer)?;
        #[doc = concat!("assert_eq!(answer.item()?, ", stringify!($module), "::is_supported_on(&dev));")]
        /// # Ok::<(), cuprous::Error>(())
        /// ```
        #[cuprous_macros::library]
        #[intrinsic(|t, _| crate::kernel::features::has(t, cuprous_compiler::ir::Feature::$feature))]
        pub fn is_supported() -> bool {
            crate::kernel::outside_kernel()
        }

        /// The same as [`is_supported()`], for the host.
        pub fn is_supported_on(device: &crate::Device) -> bool {
            device.features().contains(&cuprous_compiler::ir::Feature::$feature)
        }
    };
}
pub(super) use support;

pub(super) fn has(t: &mut Tracer, feature: Feature) -> Option<Datum> {
    let has = t.b.has(feature);
    Some(t.b.constant(has).into())
}

/// The twin of an operation with no result. It passes a reference as its address, and a number as a `u32`.
pub(super) fn issue(t: &mut Tracer, op: TensorOp, args: &[Datum]) -> Option<Datum> {
    let operands = args.iter().map(|arg| operand(t, arg)).collect::<Option<Vec<_>>>()?;
    t.b.tensor(op, Type::U32, &[], &operands);
    Some(Datum::UNIT)
}

/// The same, for an operation whose one operand must be known now.
pub(super) fn issue_with(t: &mut Tracer, op: TensorOp, number: usize) -> Option<Datum> {
    let number = t.b.constant(number as u32);
    issue(t, op, &[number.into()])
}

pub(super) fn operand(t: &mut Tracer, arg: &Datum) -> Option<Value> {
    match arg.referent() {
        Some(place) => t.address(&place),
        None => t.scalar(arg).map(|number| t.b.convert(Type::U32, number)),
    }
}

/// All the scalars in some nested arrays and structs.
pub(super) fn scalars(datum: &Datum) -> Vec<Value> {
    match datum {
        Datum::Scalar(value) => vec![*value],
        Datum::Array(items) => items.iter().flat_map(scalars).collect(),
        Datum::Record(record) => record.fields.iter().flat_map(|(_, field)| scalars(field)).collect(),
        Datum::Choice(_) => Vec::new(),
    }
}

pub(super) fn array_of(values: &[Value]) -> Datum {
    Datum::Array(values.iter().map(|&value| value.into()).collect())
}
