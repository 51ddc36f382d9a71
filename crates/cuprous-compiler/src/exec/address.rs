//! Where each lane's access goes, and the patterns that let a warp move its data at once.

use std::ops::Range;
use std::slice;

use super::WARP;
use super::code::Register;
use super::column::Column;
use super::mask::{Mask, ones};
use super::scratch::Scratch;
use super::simd::vectorised;
use crate::eval::Scalar;
use crate::ir::Type;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum IndexType {
    Signed,
    Unsigned,
    /// 64 bits, where the sign makes no difference.
    Wide,
}

impl IndexType {
    pub(super) fn of(ty: Type) -> Self {
        match ty {
            Type::I32 => Self::Signed,
            Type::U32 => Self::Unsigned,
            _ => Self::Wide,
        }
    }
}

pub(super) trait Index: Scalar {
    /// `pointer + self * stride`.
    fn advance(self, pointer: u64, stride: u32) -> u64;
    /// Whether each index is `step` more than the one before, without wrapping round.
    fn ascend(indices: &[Self], step: u32) -> bool;
}

macro_rules! indices {
    ($($t:ty),*) => { $(
        impl Index for $t {
            #[inline(always)]
            fn advance(self, pointer: u64, stride: u32) -> u64 {
                pointer.wrapping_add((self as u64).wrapping_mul(stride.into()))
            }
            #[inline(always)]
            fn ascend(indices: &[Self], step: u32) -> bool {
                let (first, last) = (indices[0], indices[indices.len() - 1]);
                if first.checked_add((indices.len() - 1) as Self * step as Self) != Some(last) {
                    return false;
                }
                let (mut differences, mut expected) = (0, first);
                for index in indices {
                    differences |= index ^ expected;
                    expected = expected.wrapping_add(step as Self);
                }
                differences == 0
            }
        }
    )* };
}

indices!(i32, u32, u64);

/// `base + index * stride + offset`.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub(super) base: Register,
    pub(super) index: Register,
    pub(super) index_type: IndexType,
    pub(super) stride: u32,
    pub(super) offset: i32,
}

impl Address {
    /// The base must be uniform. `previous` remembers where the same step went last time.
    #[inline]
    pub(super) unsafe fn resolve(&self, scratch: &Scratch, mask: &Mask, previous: &mut u64) -> Addresses {
        // SAFETY: a base is a pointer, in a column of `scratch`.
        let base = unsafe { (*scratch[self.base].warp::<u64>(0))[0] };
        let base = base.wrapping_add_signed(self.offset.into());
        let (indices, index_type, stride) = (scratch[self.index], self.index_type, self.stride);
        let addresses = Addresses { base, indices, index_type, stride, travel: 0 };
        // SAFETY: the mask is not empty, so that warp is in the block.
        let first = unsafe { addresses.first(mask.span().start) };
        Addresses { travel: first.wrapping_sub(std::mem::replace(previous, first)), ..addresses }
    }
}

/// The addresses of one access. Those of idle lanes mean nothing.
#[derive(Clone, Copy)]
pub(super) struct Addresses {
    base: u64,
    indices: Column,
    index_type: IndexType,
    stride: u32,
    /// How far they moved since the last block or iteration, which predicts the next.
    pub(super) travel: u64,
}

/// A bit for each warp whose lanes are all active and follow the pattern.
#[derive(Default)]
pub(super) struct Patterns {
    /// Each lane starts where the one before ends.
    pub(super) consecutive: u32,
    pub(super) same: u32,
}

macro_rules! by_index_type {
    ($index_type:expr, $I:ident => $body:expr) => {
        super::column::by_width!(
            $index_type,
            [IndexType::Signed => i32, IndexType::Unsigned => u32, IndexType::Wide => u64],
            $I => $body
        )
    };
}

impl Addresses {
    /// The address of the first lane of `warp`.
    #[inline(always)]
    pub(super) unsafe fn first(&self, warp: usize) -> u64 {
        // SAFETY: `I` is the type of the indices.
        by_index_type!(self.index_type, I => unsafe {
            (*self.indices.warp::<I>(warp))[0].advance(self.base, self.stride)
        })
    }

    /// Writes the address of each lane of `warp`.
    pub(super) unsafe fn list(&self, warp: usize, addresses: &mut [u64; WARP]) {
        by_index_type!(self.index_type, I => vectorised(
            addresses,
            #[inline(always)]
            |addresses| {
                // SAFETY: `I` is the type of the indices.
                let indices = unsafe { &*self.indices.warp::<I>(warp) };
                for (address, index) in addresses.iter_mut().zip(indices) {
                    *address = index.advance(self.base, self.stride);
                }
            },
        ));
    }

    /// Classifies the warps of an access that takes `bytes` for each lane.
    pub(super) unsafe fn patterns(&self, mask: &Mask, bytes: u32) -> Patterns {
        let whole = mask.whole_warps();
        if self.indices.is_uniform() {
            return Patterns { consecutive: 0, same: whole };
        }
        // A stride that divides `bytes` is a power of two, as `bytes` is.
        let step =
            (self.stride.is_power_of_two() && self.stride <= bytes).then(|| bytes >> self.stride.ilog2());
        // SAFETY: only the mask's warps, and those between them, are looked at.
        let ascend = |warps, step| unsafe { self.ascend(warps, step) };
        if whole != 0 && step.is_some_and(|step| ascend(mask.span(), step)) {
            return Patterns { consecutive: whole, same: 0 };
        }
        let mut patterns = Patterns::default();
        for warp in ones(whole) {
            if step.is_some_and(|step| ascend(warp..warp + 1, step)) {
                patterns.consecutive |= 1 << warp;
            } else if ascend(warp..warp + 1, 0) {
                patterns.same |= 1 << warp;
            }
        }
        patterns
    }

    /// The indices must not be uniform.
    unsafe fn ascend(&self, warps: Range<usize>, step: u32) -> bool {
        let mut ascends = false;
        by_index_type!(self.index_type, I => {
            let first = self.indices.warp::<I>(warps.start).cast();
            // SAFETY: `I` is the type of the indices, whose warps are consecutive.
            let indices = unsafe { slice::from_raw_parts(first, warps.len() * WARP) };
            vectorised(
                &mut ascends,
                #[inline(always)]
                |ascends| *ascends = I::ascend(indices, step),
            );
        });
        ascends
    }
}

/// The host's pointer for a kernel's address.
#[inline(always)]
pub(super) fn pointer<T>(address: u64) -> *mut T {
    std::ptr::with_exposed_provenance_mut(address as usize)
}
