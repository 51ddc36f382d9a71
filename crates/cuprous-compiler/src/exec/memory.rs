//! Loads and stores. Only active lanes touch memory.
//!
//! Another thread may race on global memory, so its elements move as relaxed atomics (`RACY`) unless they
//! are read-only. A block's shared memory belongs to the one thread that runs it.

use std::array::from_fn;
use std::mem::MaybeUninit;

use super::WARP;
use super::address::{Addresses, pointer};
use super::code::Register;
use super::column::{Bits, Column};
use super::mask::{Mask, WHOLE, ones};
use super::scratch::Scratch;
use super::simd::prefetch;
use super::transpose::{merge, split};
use crate::ir::{Access, Type};

/// Moves each active lane's values between the registers and its address, which must be valid and aligned.
pub(super) type Transfer = unsafe fn(&Addresses, &[Register], &Scratch, &Mask);

/// Picks the instance of `$function` for `$count` numbers of type `$ty`.
macro_rules! instance {
    ($function:ident, $ty:expr, $count:expr, $racy:expr) => {
        instance!($function, $ty, $count, $racy, 1 u8 [1 2 4 8 16] 2 u16 [1 2 4 8] 4 u32 [1 2 4] 8 u64 [1 2])
    };
    ($function:ident, $ty:expr, $count:expr, $racy:expr, $($bytes:literal $t:ident [$($n:literal)*])*) => {
        match ($ty.bytes(), $count, $racy) {
            $($(
                ($bytes, $n, true) => $function::<$t, $n, true>,
                ($bytes, $n, false) => $function::<$t, $n, false>,
            )*)*
            _ => unreachable!("a verified access has a power of two of values, in 16 bytes at most"),
        }
    };
}

pub(super) fn load(ty: Type, count: usize, global: bool, access: Access) -> Transfer {
    instance!(load_lanes, ty, count, global && access != Access::ReadOnly)
}

pub(super) fn store(ty: Type, count: usize, global: bool) -> Transfer {
    instance!(store_lanes, ty, count, global)
}

/// A GPU faults on a vector that is not aligned to its whole size, which the host would let pass.
#[inline(always)]
fn aligned<T, const N: usize>(at: *mut T) -> *mut T {
    debug_assert!(at.addr().is_multiple_of(size_of::<[T; N]>()), "a misaligned access");
    at
}

#[inline(always)]
unsafe fn read<T: Bits, const RACY: bool>(at: *mut T, element: usize) -> T {
    // SAFETY: the caller's element is valid and aligned, and races only if `RACY`.
    unsafe { if RACY { T::load_racy(at.add(element)) } else { at.add(element).read() } }
}

#[inline(always)]
unsafe fn write<T: Bits, const RACY: bool>(at: *mut T, element: usize, value: T) {
    // SAFETY: as for `read`.
    unsafe { if RACY { T::store_racy(at.add(element), value) } else { at.add(element).write(value) } }
}

/// A whole warp is spared the search for its lanes.
#[inline(always)]
fn for_lanes(lanes: u32, visit: impl FnMut(usize)) {
    if lanes == WHOLE { (0..WARP).for_each(visit) } else { ones(lanes).for_each(visit) }
}

unsafe fn load_lanes<T: Bits, const N: usize, const RACY: bool>(
    addresses: &Addresses,
    results: &[Register],
    scratch: &Scratch,
    mask: &Mask,
) {
    let columns: [Column; N] = from_fn(|k| scratch[results[k]]);
    let mut listed = [0; WARP];
    // SAFETY: the columns hold `T`, and each branch reads exactly what the warp's active lanes name.
    unsafe {
        let patterns = addresses.patterns(mask, size_of::<[T; N]>() as u32);
        for (warp, lanes) in mask.warps() {
            let results = columns.map(|column| column.warp::<T>(warp));
            if patterns.consecutive >> warp & 1 != 0 {
                let first = addresses.first(warp);
                prefetch(first.wrapping_add(addresses.travel), N * size_of::<[T; WARP]>());
                load_warp::<T, N, RACY>(aligned::<T, N>(pointer(first)), results);
            } else if patterns.same >> warp & 1 != 0 {
                for (k, result) in results.into_iter().enumerate() {
                    *result = [read::<T, RACY>(aligned::<T, N>(pointer(addresses.first(warp))), k); WARP];
                }
            } else {
                addresses.list(warp, &mut listed);
                for_lanes(lanes, |lane| {
                    for (k, result) in results.into_iter().enumerate() {
                        (*result)[lane] = read::<T, RACY>(aligned::<T, N>(pointer(listed[lane])), k);
                    }
                });
            }
        }
    }
}

unsafe fn store_lanes<T: Bits, const N: usize, const RACY: bool>(
    addresses: &Addresses,
    values: &[Register],
    scratch: &Scratch,
    mask: &Mask,
) {
    let columns: [Column; N] = from_fn(|k| scratch[values[k]]);
    let mut listed = [0; WARP];
    // SAFETY: the columns hold `T`, and each branch writes exactly what the warp's active lanes name.
    unsafe {
        let patterns = addresses.patterns(mask, size_of::<[T; N]>() as u32);
        for (warp, lanes) in mask.warps() {
            let values = columns.map(|column| column.warp::<T>(warp));
            if patterns.consecutive >> warp & 1 != 0 {
                let first = addresses.first(warp);
                prefetch(first.wrapping_add(addresses.travel), N * size_of::<[T; WARP]>());
                store_warp::<T, N, RACY>(aligned::<T, N>(pointer(first)), values);
            } else {
                addresses.list(warp, &mut listed);
                for_lanes(lanes, |lane| {
                    for (k, value) in values.into_iter().enumerate() {
                        write::<T, RACY>(aligned::<T, N>(pointer(listed[lane])), k, (*value)[lane]);
                    }
                });
            }
        }
    }
}

/// Room for a warp's widest access. Atomics cannot be vectorised, so racy data passes through here.
#[repr(align(64))]
struct Staging(MaybeUninit<[[u8; 16]; WARP]>);

/// Loads `N * WARP` consecutive elements.
#[inline(always)]
unsafe fn load_warp<T: Bits, const N: usize, const RACY: bool>(first: *mut T, results: [*mut [T; WARP]; N]) {
    let mut staging = Staging(MaybeUninit::uninit());
    let staged = staging.0.as_mut_ptr().cast();
    // SAFETY: the caller vouches for the elements and the columns. `split` reads only what was staged.
    unsafe {
        match (RACY, N) {
            (false, _) => split(first, results),
            (true, 1) => copy::<T, true, false>(first, results[0].cast(), 1),
            (true, _) => {
                copy::<T, true, false>(first, staged, N);
                split(staged, results);
            }
        }
    }
}

/// Stores `N * WARP` consecutive elements.
#[inline(always)]
unsafe fn store_warp<T: Bits, const N: usize, const RACY: bool>(first: *mut T, values: [*mut [T; WARP]; N]) {
    let mut staging = Staging(MaybeUninit::uninit());
    let staged = staging.0.as_mut_ptr().cast();
    // SAFETY: the caller vouches for the elements and the columns. `copy` reads only what was staged.
    unsafe {
        match (RACY, N) {
            (false, _) => merge(first, values),
            (true, 1) => copy::<T, false, true>(values[0].cast(), first, 1),
            (true, _) => {
                merge(staged, values);
                copy::<T, false, true>(staged, first, N);
            }
        }
    }
}

/// Copies `warps * WARP` elements.
#[inline(never)] // One unrolled loop serves every size of access.
unsafe fn copy<T: Bits, const RACY_FROM: bool, const RACY_TO: bool>(from: *mut T, to: *mut T, warps: usize) {
    for warp in 0..warps {
        for lane in 0..WARP {
            let element = warp * WARP + lane;
            // SAFETY: the caller vouches for that many elements on both sides.
            unsafe { write::<T, RACY_TO>(to, element, read::<T, RACY_FROM>(from, element)) };
        }
    }
}
