//! One value's entries for all the lanes of a block.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use super::code::Format;
use super::{WARP, simd};
use crate::eval::Scalar;

/// A view into a thread's scratch. It is padded to whole warps, and always holds initialised bytes.
///
/// Every `unsafe` function that takes a column needs that scratch to be alive and otherwise unborrowed,
/// each warp that it is asked for to be in the block, and any element type to have the column's width.
#[derive(Clone, Copy)]
pub(super) struct Column {
    start: *mut u8,
    /// Bytes from one warp to the next. Zero makes the same loop serve for a uniform value.
    warp_step: u32,
    pub(super) width: u32,
}

impl Column {
    pub(super) fn new(start: *mut u8, Format { width, uniform }: Format) -> Self {
        Self { start, warp_step: if uniform { 0 } else { width * WARP as u32 }, width }
    }

    pub(super) fn is_uniform(self) -> bool {
        self.warp_step == 0
    }

    #[inline(always)]
    pub(super) fn warp<T>(self, warp: usize) -> *mut [T; WARP] {
        self.start.wrapping_add(warp.wrapping_mul(self.warp_step as usize)).cast()
    }

    /// The bits of one lane, extended with zeros.
    #[inline]
    pub(super) unsafe fn word(self, warp: usize, lane: usize) -> u64 {
        // SAFETY: the element has the column's width.
        by_width!(self.width, T => unsafe { (*self.warp::<T>(warp))[lane].to_word() })
    }

    /// Gives each lane of `warp` the low bits of `word(lane)`.
    #[inline]
    pub(super) unsafe fn fill(self, warp: usize, word: impl Fn(usize) -> u64) {
        // SAFETY: the element has the column's width.
        by_width!(self.width, T => unsafe {
            for (lane, entry) in (*self.warp::<T>(warp)).iter_mut().enumerate() {
                *entry = T::from_word(word(lane));
            }
        });
    }

    /// A bit for each lane of `warp` where this column of `bool` is true.
    #[inline(always)]
    pub(super) unsafe fn truths(self, warp: usize) -> u32 {
        // SAFETY: a `bool` takes one byte.
        simd::pack_bits(unsafe { &*self.warp(warp) })
    }
}

/// The unsigned integer that stands for every type of its width, where values are only moved.
pub(super) trait Bits: Scalar {
    /// A relaxed atomic load. `at` must be valid and aligned.
    unsafe fn load_racy(at: *mut Self) -> Self;
    /// A relaxed atomic store. `at` must be valid and aligned.
    unsafe fn store_racy(at: *mut Self, value: Self);
    /// A relaxed weak compare-and-swap. `at` must be valid and aligned.
    unsafe fn replace_racy(at: *mut Self, old: Self, new: Self) -> Result<Self, Self>;
}

macro_rules! bits {
    ($($t:ty: $atomic:ty),*) => { $(
        impl Bits for $t {
            #[inline(always)]
            unsafe fn load_racy(at: *mut Self) -> Self {
                // SAFETY: the caller vouches for the pointer.
                unsafe { <$atomic>::from_ptr(at) }.load(Relaxed)
            }
            #[inline(always)]
            unsafe fn store_racy(at: *mut Self, value: Self) {
                // SAFETY: the caller vouches for the pointer.
                unsafe { <$atomic>::from_ptr(at) }.store(value, Relaxed);
            }
            #[inline(always)]
            unsafe fn replace_racy(at: *mut Self, old: Self, new: Self) -> Result<Self, Self> {
                // SAFETY: the caller vouches for the pointer.
                unsafe { <$atomic>::from_ptr(at) }.compare_exchange_weak(old, new, Relaxed, Relaxed)
            }
        }
    )* };
}

bits!(u8: AtomicU8, u16: AtomicU16, u32: AtomicU32, u64: AtomicU64);

/// Evaluates `$body` with `$T` naming the [`Bits`] of that many bytes.
macro_rules! by_width {
    ($width:expr, $T:ident => $body:expr) => {
        by_width!($width, [1 => u8, 2 => u16, 4 => u32, _ => u64], $T => $body)
    };
    ($width:expr, [$($bytes:pat => $t:ty),*], $T:ident => $body:expr) => {
        match $width {
            $($bytes => {
                type $T = $t;
                $body
            })*
        }
    };
}
pub(super) use by_width;
