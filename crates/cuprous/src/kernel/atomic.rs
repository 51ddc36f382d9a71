use std::marker::PhantomData;

use cuprous_compiler::ir::{Access, Address, AtomicOp, Binary, Compare, Type, Unary, Value};
use cuprous_compiler::trace::{Datum, Tracer};
use cuprous_macros::library;

use super::{outside_kernel, to_bits};
use crate::{Bitwise, Number, Ordered};

/// A value that threads update at once. For a `&[Atomic<T>]` parameter, the host passes `&mut Array<T>`.
///
/// `T` is `bool`, an integer or a float. Every operation is relaxed: use
/// [`thread::fence`](crate::thread::fence()) to order it with other accesses. The `fetch_` methods give
/// the value from before, and are faster if it is not used. On a GPU, adding `f32`s takes subnormal numbers for
/// zero. What a GPU lacks, such as most operations on 8 and 16 bits, is a slower loop around compare-and-swap.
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
///
/// Each operation that changes the value, but for `store`, gives the one from before:
///
/// ```
/// use cuprous::prelude::*;
///
/// #[kernel]
/// fn steps(cells: &[Atomic<u32>]) {
///     let cell = &cells[0];
///     cell.store(9);
///     assert_eq!(cell.swap(7), 9);
///     assert_eq!(cell.compare_and_swap(9, 1), 7); // It is not 9, so it stays.
///     assert_eq!(cell.compare_and_swap(7, 8), 7);
///     assert_eq!([cell.fetch_sub(2), cell.fetch_min(4), cell.fetch_max(5)], [8, 6, 4]);
///     assert_eq!([cell.fetch_and(0b110), cell.fetch_or(0b011), cell.fetch_xor(0b001)], [0b101, 0b100, 0b111]);
///     assert_eq!([cell.update(|old| old * old), cell.load()], [6, 36]);
/// }
///
/// let mut cells = Array::zeros(&Device::auto()?, 1)?;
/// steps(Grid::new(1, 1), &mut cells)?;
/// assert_eq!(cells.item()?, 36);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub struct Atomic<T>(PhantomData<T>);

#[library]
#[expect(unused_variables)]
impl<T: Ordered> Atomic<T> {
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
    #[intrinsic(|t, args| update(t, args, AtomicOp::Swap))]
    pub fn swap(&self, value: T) -> T {
        outside_kernel()
    }

    /// Writes `new` if it has the bits of `current`. Gives the value from before either way.
    #[intrinsic(compare_and_swap)]
    pub fn compare_and_swap(&self, current: T, new: T) -> T {
        outside_kernel()
    }

    /// Keeps the lesser of it and `value`, ignoring a NaN.
    #[intrinsic(|t, args| update(t, args, AtomicOp::Min))]
    pub fn fetch_min(&self, value: T) -> T {
        outside_kernel()
    }

    /// Keeps the greater of it and `value`, ignoring a NaN.
    #[intrinsic(|t, args| update(t, args, AtomicOp::Max))]
    pub fn fetch_max(&self, value: T) -> T {
        outside_kernel()
    }

    /// Replaces it by `change` of it, and gives the value from before. If another thread gets in between, `change`
    /// is called again.
    #[intrinsic(update_by_closure)]
    pub fn update<F: FnMut(T) -> T>(&self, change: F) -> T {
        outside_kernel()
    }
}

#[library]
#[expect(unused_variables)]
impl<T: Number + Ordered> Atomic<T> {
    /// Adds `value`. Integers wrap.
    #[intrinsic(|t, args| update(t, args, AtomicOp::Add))]
    pub fn fetch_add(&self, value: T) -> T {
        outside_kernel()
    }

    /// Subtracts `value`. Integers wrap.
    #[intrinsic(fetch_sub)]
    pub fn fetch_sub(&self, value: T) -> T {
        outside_kernel()
    }
}

#[library]
#[expect(unused_variables)]
impl<T: Bitwise> Atomic<T> {
    /// Applies `&` with `value`.
    #[intrinsic(|t, args| update(t, args, AtomicOp::And))]
    pub fn fetch_and(&self, value: T) -> T {
        outside_kernel()
    }

    /// Applies `|` with `value`.
    #[intrinsic(|t, args| update(t, args, AtomicOp::Or))]
    pub fn fetch_or(&self, value: T) -> T {
        outside_kernel()
    }

    /// Applies `^` with `value`.
    #[intrinsic(|t, args| update(t, args, AtomicOp::Xor))]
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

fn update(t: &mut Tracer, args: &[Datum], op: AtomicOp) -> Option<Datum> {
    let value = t.scalar(&args[1])?;
    let ty = t.b.ty(value);
    let on_floats = match op {
        AtomicOp::Min if ty.is_float() => Binary::Min,
        AtomicOp::Max if ty.is_float() => Binary::Max,
        _ => {
            let operand = if ty == Type::Bool { to_bits(&mut t.b, value) } else { value };
            return at_cell(t, args, |t, address, _| Some(t.b.atomic(op, address, &[operand])));
        }
    };
    at_cell(t, args, |t, address, ty| retry(t, address, ty, |t, old| Some(t.b.binary(on_floats, old, value))))
}

fn fetch_sub(t: &mut Tracer, args: &[Datum]) -> Option<Datum> {
    let value = t.scalar(&args[1])?;
    let negated = t.b.unary(Unary::Neg, value);
    update(t, &[args[0].clone(), negated.into()], AtomicOp::Add)
}

fn compare_and_swap(t: &mut Tracer, args: &[Datum]) -> Option<Datum> {
    let bits = [t.scalar(&args[1])?, t.scalar(&args[2])?].map(|value| to_bits(&mut t.b, value));
    at_cell(t, args, |t, address, _| Some(t.b.atomic(AtomicOp::CompareSwap, address, &bits)))
}

fn update_by_closure(t: &mut Tracer, args: &[Datum]) -> Option<Datum> {
    let closure = t.variable(&args[1])?;
    let update =
        |t: &mut Tracer, old: Value| t.invoke(&closure, &[old.into()]).and_then(|new| t.scalar(&new));
    at_cell(t, args, |t, address, ty| retry(t, address, ty, update))
}

/// Runs `operation` on the receiver's address and type. It gives the value from before, or its bits.
fn at_cell(
    t: &mut Tracer,
    args: &[Datum],
    operation: impl Fn(&mut Tracer, Address, Type) -> Option<Value>,
) -> Option<Datum> {
    t.at_address(&args[0].referent()?, |t, address, layout| {
        let ty = layout.scalar()?;
        operation(t, address, ty).map(|before| from_bits(t, ty, before).into())
    })
}

/// Replaces a value by `update` of it, until no other thread interferes. Gives the bits from before.
fn retry(
    t: &mut Tracer,
    address: Address,
    ty: Type,
    update: impl Fn(&mut Tracer, Value) -> Option<Value>,
) -> Option<Value> {
    let first = t.b.load(ty.unsigned(), address, Access::Volatile);
    let seen = t.b.variable(first);
    t.repeat(|t, done| {
        let expected = t.b.read(seen);
        let old = from_bits(t, ty, expected);
        let new = update(t, old).map(|new| to_bits(&mut t.b, new))?;
        // Most updates of a minimum change nothing, and need not contend.
        let changes = t.b.compare(Compare::Ne, new, expected);
        t.continue_if(changes, done)?;
        let found = t.b.atomic(AtomicOp::CompareSwap, address, &[expected, new]);
        t.b.write(seen, found);
        let interfered = t.b.compare(Compare::Ne, found, expected);
        t.continue_if(interfered, done)
    })?;
    Some(t.b.read(seen))
}

fn from_bits(t: &mut Tracer, ty: Type, bits: Value) -> Value {
    if ty == Type::Bool { t.b.convert(ty, bits) } else { t.b.bitcast(ty, bits) }
}
