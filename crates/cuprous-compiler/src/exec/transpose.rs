//! Converts between a warp's memory, where each lane's `N` elements are adjacent, and its `N` columns.
//!
//! Both functions need `N * WARP` valid elements at `memory`, and columns that overlap nothing else.

use super::WARP;

/// Deals the elements out to the columns in turn.
#[inline(always)]
pub(super) unsafe fn split<T: Copy, const N: usize>(memory: *const T, columns: [*mut [T; WARP]; N]) {
    // SAFETY: the caller vouches for the elements and the columns.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        for part in 0..size_of::<[T; WARP]>() / 16 {
            let rows = memory.cast::<[sse::Vector; N]>().add(part).read_unaligned();
            let rounds = (16 / size_of::<T>()).ilog2();
            for (column, vector) in columns.into_iter().zip(sse::riffle::<T, N>(rows, rounds)) {
                column.cast::<sse::Vector>().add(part).write_unaligned(vector);
            }
        }
        #[cfg(not(target_arch = "x86_64"))]
        for lane in 0..WARP {
            for (k, column) in columns.into_iter().enumerate() {
                (*column)[lane] = memory.add(lane * N + k).read();
            }
        }
    }
}

/// The reverse of [`split`].
#[inline(always)]
pub(super) unsafe fn merge<T: Copy, const N: usize>(memory: *mut T, columns: [*mut [T; WARP]; N]) {
    // SAFETY: the caller vouches for the elements and the columns.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        for part in 0..size_of::<[T; WARP]>() / 16 {
            let vectors = columns.map(|column| column.cast::<sse::Vector>().add(part).read_unaligned());
            memory
                .cast::<[sse::Vector; N]>()
                .add(part)
                .write_unaligned(sse::riffle::<T, N>(vectors, N.ilog2()));
        }
        #[cfg(not(target_arch = "x86_64"))]
        for lane in 0..WARP {
            for (k, column) in columns.into_iter().enumerate() {
                memory.add(lane * N + k).write((*column)[lane]);
            }
        }
    }
}

/// LLVM leaves the plain loops scalar on x86-64.
#[cfg(target_arch = "x86_64")]
mod sse {
    pub(super) use std::arch::x86_64::__m128i as Vector;
    use std::arch::x86_64::*;

    /// Interleaves the first half of the elements with the second, `rounds` times. Each round rotates
    /// the bits of an element's position left by one, so enough of them exchange row and column.
    #[inline(always)]
    pub(super) fn riffle<T, const N: usize>(mut vectors: [Vector; N], rounds: u32) -> [Vector; N] {
        if N > 1 {
            for _ in 0..rounds {
                let before = vectors;
                for k in 0..N / 2 {
                    [vectors[2 * k], vectors[2 * k + 1]] = interleave::<T>(before[k], before[k + N / 2]);
                }
            }
        }
        vectors
    }

    #[inline(always)]
    fn interleave<T>(a: Vector, b: Vector) -> [Vector; 2] {
        // SAFETY: every x86-64 has SSE2.
        unsafe {
            match size_of::<T>() {
                1 => [_mm_unpacklo_epi8(a, b), _mm_unpackhi_epi8(a, b)],
                2 => [_mm_unpacklo_epi16(a, b), _mm_unpackhi_epi16(a, b)],
                4 => [_mm_unpacklo_epi32(a, b), _mm_unpackhi_epi32(a, b)],
                _ => [_mm_unpacklo_epi64(a, b), _mm_unpackhi_epi64(a, b)],
            }
        }
    }
}
