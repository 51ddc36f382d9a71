//! Pure operations as loops over columns.
//!
//! They ignore the mask. No operation can fail, so computing on an idle lane's stale bytes does no harm,
//! and costs less than avoiding it.

use std::marker::PhantomData;
use std::ops::Range;
use std::slice;

use super::WARP;
use super::address::{Index, IndexType};
use super::column::Column;
use super::simd::vectorised;
use crate::eval::{self, Function1, Function2, Function3, Scalar, Visitor};
use crate::ir::{Op, Type, Value};

pub(super) trait Operation: Send + Sync {
    /// Fills `output`, which no operand overlaps.
    unsafe fn apply(&self, output: &mut [u8], work: &Work);
}

pub(super) struct Work<'s> {
    operands: [&'s Column; 3],
    warps: Range<usize>,
    /// How many warps are consecutive in every operand: all of them, or one if an operand is uniform.
    ///
    /// Leaving the inner loop's length to run time also keeps LLVM from unrolling it, which would take
    /// several times as long to compile.
    run: usize,
}

/// Computes every lane of `warps`, which is not empty. `result` is none of the operands.
#[inline(always)]
pub(super) unsafe fn apply(
    operation: &dyn Operation,
    result: Column,
    operands: [&Column; 3],
    warps: Range<usize>,
) {
    let count = warps.end - warps.start;
    let run = if operands.iter().any(|operand| operand.is_uniform()) { 1 } else { count };
    // SAFETY: the warps are consecutive in `result`, and nothing else refers to it.
    unsafe {
        let output = slice::from_raw_parts_mut(
            result.warp::<u8>(warps.start).cast(),
            count * WARP * result.width as usize,
        );
        operation.apply(output, &Work { operands, warps, run });
    }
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
    // SAFETY: the caller's lane is in the column, and the other types accept any bits.
    unsafe {
        if const { matches!(T::TYPE, Type::Bool) } {
            T::from_word(warp.cast::<u8>().add(lane).read() as u64 & 1)
        } else {
            warp.cast::<T>().add(lane).read()
        }
    }
}

const fn is_wide_float(ty: Type) -> bool {
    ty.is_float() && !ty.is_half()
}

macro_rules! operation {
    ($name:ident<$($param:ident),*>: $function:ident, $($operand:ident: $ty:ident = $position:literal),*) => {
        struct $name<F, $($param),*>(F, PhantomData<($($param),*)>);

        impl<F: $function<$($param),*>, $($param: Scalar),*> Operation for $name<F, $($param),*> {
            unsafe fn apply(&self, output: &mut [u8], work: &Work) {
                let f = self.0;
                vectorised(
                    output,
                    #[inline(always)]
                    // SAFETY: each column has the width of its type, and `output` has room for every run.
                    move |output| unsafe {
                        let mut output = output.as_mut_ptr().cast::<R>();
                        // The few operations on floats matter most, so they are worth unrolling.
                        let unrolled = const { $(is_wide_float($ty::TYPE) &&)* is_wide_float(R::TYPE) };
                        let run = if unrolled { 1 } else { work.run };
                        let (mut warp, len) = (work.warps.start, run.wrapping_mul(WARP));
                        std::hint::assert_unchecked(len != 0);
                        loop {
                            $(let $operand = work.operands[$position].warp::<$ty>(warp);)*
                            let mut lane = 0;
                            while lane < len {
                                output.add(lane).write(f($(read($operand, lane)),*));
                                lane += 1;
                            }
                            output = output.add(len);
                            warp = warp.wrapping_add(run);
                            if warp == work.warps.end {
                                break;
                            }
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
