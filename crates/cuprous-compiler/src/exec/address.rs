//! Where each lane's access goes, and the patterns that let a warp move its data at once.

use super::WARP;
use super::code::Register;
use super::column::Column;
use super::mask::{Mask, WHOLE};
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
    /// Whether each index is `step` more than the one before, give or take wrapping.
    fn ascend(indices: &[Self; WARP], step: u32) -> bool;
}

macro_rules! indices {
    ($($t:ty),*) => { $(
        impl Index for $t {
            #[inline(always)]
            fn advance(self, pointer: u64, stride: u32) -> u64 {
                pointer.wrapping_add((self as u64).wrapping_mul(stride.into()))
            }
            #[inline(always)]
            fn ascend(indices: &[Self; WARP], step: u32) -> bool {
                let mut differences = 0;
                for lane in 0..WARP {
                    let ramp = (lane as Self).wrapping_mul(step as Self);
                    differences |= indices[lane].wrapping_sub(ramp) ^ indices[0];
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
    /// The base must be uniform.
    #[inline]
    pub(super) unsafe fn resolve(&self, scratch: &Scratch) -> Addresses {
        // SAFETY: a base is a pointer, in a column of `scratch`.
        let base = unsafe { (*scratch[self.base].warp::<u64>(0))[0] };
        let base = base.wrapping_add_signed(self.offset.into());
        Addresses { base, indices: scratch[self.index], index_type: self.index_type, stride: self.stride }
    }
}

/// The addresses of one access. Those of idle lanes mean nothing.
#[derive(Clone, Copy)]
pub(super) struct Addresses {
    base: u64,
    indices: Column,
    index_type: IndexType,
    stride: u32,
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
        by_index_type!(self.index_type, I => unsafe { (*self.indices.warp::<I>(warp))[0] }.advance(self.base, self.stride))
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
        let step = bytes.checked_div(self.stride).filter(|step| step * self.stride == bytes);
        let mut patterns = Patterns::default();
        by_index_type!(self.index_type, I => vectorised(
            &mut patterns,
            #[inline(always)]
            |patterns| {
                for (warp, lanes) in mask.warps() {
                    if lanes != WHOLE {
                        continue;
                    }
                    // SAFETY: `I` is the type of the indices.
                    let indices = unsafe { &*self.indices.warp::<I>(warp) };
                    // A run that wraps round is not consecutive in memory.
                    match step {
                        Some(step) if indices[0] < indices[WARP - 1] => {
                            patterns.consecutive |= u32::from(I::ascend(indices, step)) << warp;
                        }
                        _ if indices[0] == indices[WARP - 1] => {
                            patterns.same |= u32::from(I::ascend(indices, 0)) << warp;
                        }
                        _ => {}
                    }
                }
            },
        ));
        patterns
    }
}

/// The host's pointer for a kernel's address.
#[inline(always)]
pub(super) fn pointer<T>(address: u64) -> *mut T {
    std::ptr::with_exposed_provenance_mut(address as usize)
}
