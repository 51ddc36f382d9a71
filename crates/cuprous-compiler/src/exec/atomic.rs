//! Atomic updates. Lanes take their turns in order.

use half::{bf16, f16};

use super::WARP;
use super::address::{Addresses, pointer};
use super::column::{Bits, Column, by_width};
use super::mask::{Mask, ones};
use crate::eval::Scalar;
use crate::ir::{AtomicOp, Type};

pub(super) struct Update {
    /// The new bits, from the old ones and the first and last operands.
    combine: fn(u64, u64, u64) -> u64,
    /// Whether other threads can see the memory.
    global: bool,
}

impl Update {
    pub(super) fn new(op: AtomicOp, ty: Type, global: bool) -> Self {
        macro_rules! typed {
            ($t:ty, $f:expr) => {
                |old, operand, _| $f(<$t>::from_word(old), <$t>::from_word(operand)).to_word()
            };
        }
        let combine: fn(u64, u64, u64) -> u64 = match (op, ty) {
            (AtomicOp::Add, Type::F16) => typed!(f16, std::ops::Add::add),
            (AtomicOp::Add, Type::BF16) => typed!(bf16, std::ops::Add::add),
            (AtomicOp::Add, Type::F32) => typed!(f32, std::ops::Add::add),
            (AtomicOp::Add, Type::F64) => typed!(f64, std::ops::Add::add),
            (AtomicOp::Add, _) => typed!(u64, u64::wrapping_add),
            (AtomicOp::Min, Type::I8) => typed!(i8, i8::min),
            (AtomicOp::Min, Type::I16) => typed!(i16, i16::min),
            (AtomicOp::Min, Type::I32) => typed!(i32, i32::min),
            (AtomicOp::Min, Type::I64) => typed!(i64, i64::min),
            (AtomicOp::Min, _) => typed!(u64, u64::min),
            (AtomicOp::Max, Type::I8) => typed!(i8, i8::max),
            (AtomicOp::Max, Type::I16) => typed!(i16, i16::max),
            (AtomicOp::Max, Type::I32) => typed!(i32, i32::max),
            (AtomicOp::Max, Type::I64) => typed!(i64, i64::max),
            (AtomicOp::Max, _) => typed!(u64, u64::max),
            (AtomicOp::And, _) => |old, operand, _| old & operand,
            (AtomicOp::Or, _) => |old, operand, _| old | operand,
            (AtomicOp::Xor, _) => |old, operand, _| old ^ operand,
            (AtomicOp::Swap, _) => |_, operand, _| operand,
            (AtomicOp::CompareSwap, _) => |old, expected, new| if old == expected { new } else { old },
        };
        Self { combine, global }
    }

    /// Each active lane's address must be valid and aligned. `result` is neither of the operands.
    pub(super) unsafe fn apply(
        &self,
        result: Column,
        addresses: &Addresses,
        operands: [Column; 2],
        mask: &Mask,
    ) {
        // SAFETY: the columns have the width of `T`, and the caller vouches for the rest.
        by_width!(result.width, T => unsafe { self.apply_as::<T>(result, addresses, operands, mask) })
    }

    unsafe fn apply_as<T: Bits>(
        &self,
        result: Column,
        addresses: &Addresses,
        operands: [Column; 2],
        mask: &Mask,
    ) {
        let mut listed = [0; WARP];
        for (warp, mut remaining) in mask.warps() {
            // SAFETY: the columns hold `T`, and the result is distinct.
            let (results, [first, last]) = unsafe {
                addresses.list(warp, &mut listed);
                (&mut *result.warp::<T>(warp), operands.map(|column| &*column.warp::<T>(warp)))
            };
            // Neighbours often share an address. Their updates then reach memory as one.
            while let Some(leader) = ones(remaining).next() {
                let neighbours = ones(remaining).take_while(|&lane| listed[lane] == listed[leader]);
                let run = neighbours.fold(0, |run, lane| run | 1 << lane);
                remaining &= !run;
                let take_turn = |old: T, lane: usize| {
                    results[lane] = old;
                    T::from_word((self.combine)(old.to_word(), first[lane].to_word(), last[lane].to_word()))
                };
                // SAFETY: the leader is active, so its address is good.
                unsafe { self.commit(pointer(listed[leader]), run, take_turn) };
            }
        }
    }

    /// Replaces the value at `at` by what the lanes of `run` make of it, retrying if a thread interferes.
    unsafe fn commit<T: Bits>(&self, at: *mut T, run: u32, mut take_turn: impl FnMut(T, usize) -> T) {
        // SAFETY: the caller vouches for the pointer, and only this thread sees shared memory.
        unsafe {
            if !self.global {
                return at.write(ones(run).fold(at.read(), take_turn));
            }
            let mut old = T::load_racy(at);
            while let Err(newer) = T::replace_racy(at, old, ones(run).fold(old, &mut take_turn)) {
                old = newer;
            }
        }
    }
}
