//! The parts that depend on the processor.

use super::WARP;

pub(super) const CACHE_LINE: usize = 64;

/// Runs `work`, compiled for the widest vectors that this processor has.
///
/// `work` must be `#[inline(always)]`, or it is compiled only once. Passing `output` as a parameter tells
/// LLVM that nothing else aliases it, without which loops over raw pointers stay scalar.
#[inline(always)]
pub(super) fn vectorised<O: ?Sized>(output: &mut O, work: impl FnOnce(&mut O)) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        // SAFETY: the processor has both features.
        return unsafe { with_avx2(output, work) };
    }
    with_baseline(output, work);
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma")]
#[inline(never)]
fn with_avx2<O: ?Sized>(output: &mut O, work: impl FnOnce(&mut O)) {
    work(output);
}

#[inline(never)]
fn with_baseline<O: ?Sized>(output: &mut O, work: impl FnOnce(&mut O)) {
    work(output);
}

/// Asks for the cache lines of `bytes` at `address`, which need not be valid.
#[inline(always)]
pub(super) fn prefetch(address: u64, bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..bytes).step_by(CACHE_LINE) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: a prefetch is only a hint, and never faults.
        unsafe {
            _mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance((address as usize).wrapping_add(offset)))
        };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (address, bytes);
}

/// The lowest bit of each byte.
#[inline(always)]
pub(super) fn pack_bits(bytes: &[u8; WARP]) -> u32 {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{__m128i, _mm_movemask_epi8, _mm_slli_epi16};
        // SAFETY: every x86-64 has SSE2, and any 16 bytes are a vector.
        let [low, high] = unsafe {
            let halves = std::mem::transmute::<[u8; WARP], [__m128i; 2]>(*bytes);
            halves.map(|half| _mm_movemask_epi8(_mm_slli_epi16::<7>(half)) as u32)
        };
        low | high << 16
    }
    #[cfg(not(target_arch = "x86_64"))]
    bytes.iter().enumerate().fold(0, |bits, (lane, byte)| bits | u32::from(byte & 1) << lane)
}
