//! Pure operations as loops over columns.
//!
//! They ignore the mask. No operation can fail, so computing on an idle lane's stale bytes does no harm,
//! and costs less than avoiding it.

use std::marker::PhantomData;
use std::ops::Range;

use super::WARP;
use super::address::{Index, IndexType};
use super::column::Column;
use super::simd::vectorised;
use crate::eval::{self, Function1, Function2, Function3, Scalar, Visitor};
use crate::ir::{Op, Type, Value};

pub(super) trait Operation: Send + Sync {
    /// Computes every lane of `warps`, which is not empty. `result` is none of the operands.
    unsafe fn apply(&self, result: Column, operands: &[Column; 3], warps: Range<usize>);
}

/// Any operation that [`eval::visit`] knows, or a select of pointers.
pub(super) fn pure(op: Op, type_of: impl Fn(Value) -> Type) -> Box<dyn Operation> {
    let stored_as = |value| Some(type_of(value)).filter(|ty| ty.space().is_none()).unwrap_or(Type::U64);
    eval::visit(op, stored_as, Compile).expect("a verified operation exists for its types")
}

/// Takes an index, a pointer and a stride.
pub(super) fn offset(index_type: IndexType) -> Box<dyn Operation> {
    fn by<I: Index>() -> Box<dyn Operation> {
        // Knowing that the stride is narrow saves a multiplication on each vector.
        Compile.ternary(|index: I, pointer: u64, stride: u64| index.advance(pointer, stride as u32))
    }
    match index_type {
        IndexType::Signed => by::<i32>(),
        IndexType::Unsigned => by::<u32>(),
        IndexType::Wide => by::<u64>(),
    }
}

pub(super) fn add_bytes() -> Box<dyn Operation> {
    Compile.binary(u64::wrapping_add)
}

struct Compile;

impl Visitor for Compile {
    type Output = Box<dyn Operation>;

    fn unary<A: Scalar, R: Scalar>(self, f: impl Function1<A, R>) -> Self::Output {
        Box::new(Unary(f, PhantomData))
    }

    fn binary<A: Scalar, B: Scalar, R: Scalar>(self, f: impl Function2<A, B, R>) -> Self::Output {
        Box::new(Binary(f, PhantomData))
    }

    fn ternary<A: Scalar, R: Scalar>(self, f: impl Function3<A, R>) -> Self::Output {
        Box::new(Ternary(f, PhantomData))
    }
}

/// Reads one lane. A column of `bool` may hold any stale byte, which is not a valid `bool`.
#[inline(always)]
unsafe fn read<T: Scalar>(warp: *mut [T; WARP], lane: usize) -> T {
    // SAFETY: the caller's lane is in the warp, and the other types accept any bits.
    unsafe {
        if const { matches!(T::TYPE, Type::Bool) } {
            T::from_word(warp.cast::<u8>().add(lane).read() as u64 & 1)
        } else {
            warp.cast::<T>().add(lane).read()
        }
    }
}

macro_rules! operation {
    ($name:ident<$($param:ident),*>: $function:ident, $($operand:ident: $ty:ident = $position:literal),*) => {
        struct $name<F, $($param),*>(F, PhantomData<($($param),*)>);

        impl<F: $function<$($param),*>, $($param: Scalar),*> Operation for $name<F, $($param),*> {
            unsafe fn apply(&self, result: Column, operands: &[Column; 3], warps: Range<usize>) {
                let (f, first) = (self.0, result.warp::<u8>(warps.start).cast::<u8>());
                // SAFETY: these warps are consecutive in `result`, which no operand overlaps.
                let output = unsafe { std::slice::from_raw_parts_mut(first, warps.len() * size_of::<[R; WARP]>()) };
                vectorised(
                    output,
                    #[inline(always)]
                    // SAFETY: each column has the width of its type, and `output` holds all of `warps`.
                    move |output| unsafe {
                        let mut output = output.as_mut_ptr().cast::<R>();
                        if result.is_uniform() {
                            let same = f($(read::<$ty>(operands[$position].warp(0), 0)),*);
                            return output.cast::<[R; WARP]>().write([same; WARP]);
                        }
                        for warp in warps {
                            $(let $operand = operands[$position].warp::<$ty>(warp);)*
                            let mut lane = 0;
                            while lane < WARP {
                                output.add(lane).write(f($(read($operand, lane)),*));
                                lane += 1;
                            }
                            output = output.add(WARP);
                        }
                    },
                );
            }
        }
    };
}

operation!(Unary<A, R>: Function1, a: A = 0);
operation!(Binary<A, B, R>: Function2, a: A = 0, b: B = 1);
operation!(Ternary<A, R>: Function3, a: A = 0, b: R = 1, c: R = 2);
