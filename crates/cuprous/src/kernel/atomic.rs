use std::marker::PhantomData;

use cuprous_compiler::ir::{Access, AtomicOp, Unary, Value};
use cuprous_compiler::trace::{Datum, Tracer};
use cuprous_macros::library;

use super::outside_kernel;
use crate::{Bitwise, Number, Ordered};

/// A number that threads update at once. For a `&[Atomic<T>]` parameter, the host passes `&mut Array<T>`.
///
/// `T` is an integer or float of 32 or 64 bits. Every operation is relaxed: use
/// [`thread::fence`](crate::thread::fence()) to order it with other accesses. The `fetch_` methods give
/// the value from before. On a GPU, adding `f32`s takes subnormal numbers for zero.
///
/// ```
/// use cuprous::prelude::*;
///
/// #[kernel]
/// fn histogram(digits: &[u8], counts: &[Atomic<u32>]) {
///     let i = thread::global_x();
///     if i < digits.len() {
///         counts[digits[i] as usize].fetch_add(1);
///     }
/// }
///
/// let dev = Device::auto()?;
/// let digits = Array::from_slice(&dev, 4, &[2, 0, 2, 2])?;
/// let mut counts = Array::zeros(&dev, 3)?;
/// histogram(Grid::cover(4), &digits, &mut counts)?;
/// assert_eq!(counts.to_vec()?, [1, 0, 3]);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub struct Atomic<T>(PhantomData<T>);

#[library]
#[expect(unused_variables)]
impl<T: Number + Ordered> Atomic<T> {
    /// Reads it.
    #[intrinsic(|t, args| t.at_address(&args[0].referent()?, |t, at, layout| Some(t.b.load(layout.scalar()?, at, Access::Volatile).into())))]
    pub fn load(&self) -> T {
        outside_kernel()
    }

    /// Writes it.
    #[intrinsic(store)]
    pub fn store(&self, value: T) {
        outside_kernel()
    }

    /// Writes it, and gives the value from before.
    #[intrinsic(|t, args| update(t, args, AtomicOp::Swap, |_, value| value))]
    pub fn swap(&self, value: T) -> T {
        outside_kernel()
    }

    /// Writes `new` if it has the bits of `current`. Gives the value from before either way.
    #[intrinsic(compare_and_swap)]
    pub fn compare_and_swap(&self, current: T, new: T) -> T {
        outside_kernel()
    }

    /// Adds `value`. Integers wrap.
    #[intrinsic(|t, args| update(t, args, AtomicOp::Add, |_, value| value))]
    pub fn fetch_add(&self, value: T) -> T {
        outside_kernel()
    }

    /// Subtracts `value`. Integers wrap.
    #[intrinsic(|t, args| update(t, args, AtomicOp::Add, |t, value| t.b.unary(Unary::Neg, value)))]
    pub fn fetch_sub(&self, value: T) -> T {
        outside_kernel()
    }

    /// Keeps the lesser of it and `value`, ignoring a NaN.
    #[intrinsic(|t, args| update(t, args, AtomicOp::Min, |_, value| value))]
    pub fn fetch_min(&self, value: T) -> T {
        outside_kernel()
    }

    /// Keeps the greater of it and `value`, ignoring a NaN.
    #[intrinsic(|t, args| update(t, args, AtomicOp::Max, |_, value| value))]
    pub fn fetch_max(&self, value: T) -> T {
        outside_kernel()
    }
}

#[library]
#[expect(unused_variables)]
impl<T: Number + Bitwise> Atomic<T> {
    /// Applies `&` with `value`.
    #[intrinsic(|t, args| update(t, args, AtomicOp::And, |_, value| value))]
    pub fn fetch_and(&self, value: T) -> T {
        outside_kernel()
    }

    /// Applies `|` with `value`.
    #[intrinsic(|t, args| update(t, args, AtomicOp::Or, |_, value| value))]
    pub fn fetch_or(&self, value: T) -> T {
        outside_kernel()
    }

    /// Applies `^` with `value`.
    #[intrinsic(|t, args| update(t, args, AtomicOp::Xor, |_, value| value))]
    pub fn fetch_xor(&self, value: T) -> T {
        outside_kernel()
    }
}

fn store(t: &mut Tracer, args: &[Datum]) -> Option<Datum> {
    let value = t.scalar(&args[1])?;
    t.at_address(&args[0].referent()?, |t, address, _| {
        t.b.store(address, value, Access::Volatile);
        Some(Datum::UNIT)
    })
}

fn update(
    t: &mut Tracer,
    args: &[Datum],
    op: AtomicOp,
    prepare: fn(&mut Tracer, Value) -> Value,
) -> Option<Datum> {
    let value = operand(t, &args[1])?;
    let value = prepare(t, value);
    t.at_address(&args[0].referent()?, |t, address, _| Some(t.b.atomic(op, address, &[value]).into()))
}

fn compare_and_swap(t: &mut Tracer, args: &[Datum]) -> Option<Datum> {
    let values = [operand(t, &args[1])?, operand(t, &args[2])?];
    let ty = t.b.ty(values[0]);
    let bits = values.map(|value| t.b.bitcast(ty.unsigned(), value));
    t.at_address(&args[0].referent()?, |t, address, _| {
        let before = t.b.atomic(AtomicOp::CompareSwap, address, &bits);
        Some(t.b.bitcast(ty, before).into())
    })
}

fn operand(t: &mut Tracer, datum: &Datum) -> Option<Value> {
    let value = t.scalar(datum)?;
    let ty = t.b.ty(value);
    if ty.bits() < 32 {
        return t.refuse(format!("atomics update numbers of 32 or 64 bits, not the `{ty}`"));
    }
    Some(value)
}
