//! Arrays of random numbers. Each sequence gives as many neighbouring elements as one block has room for.

use std::ops::{Bound, RangeBounds};

use cuprous_compiler::ir::Constant;
use cuprous_macros::{closure, kernel, library};

use super::{Key, Sequence};
use crate::element::constant_of;
use crate::twin::methods::convert;
use crate::{Array, Bitwise, Closure, Device, Element, Error, Float, Grid, Number, Result};

/// A GPU cannot start blocks as fast as it could write one sequence's 16 bytes for each thread.
const SEQUENCES_PER_THREAD: usize = 8;

/// How many pairs of numbers a block gives, if each number takes one word, and if it takes two.
const NARROW: usize = 2;
const WIDE: usize = 1;

#[kernel]
fn random<T: Element, const PAIRS: usize, F: Fn(&mut Sequence) -> [T; 2]>(key: Key, pair: F, out: &mut [T]) {
    for index in (thread::global_x()..out.len().div_ceil(2 * PAIRS)).step_by(thread::count_x()) {
        let (mut sequence, first) = (key.sequence(index), index * 2 * PAIRS);
        let pairs: [[T; 2]; PAIRS] = std::array::from_fn(|_| pair(&mut sequence));
        // Stores with no test between them become one.
        if first + 2 * PAIRS <= out.len() {
            for n in 0..2 * PAIRS {
                out[first + n] = pairs[n / 2][n % 2];
            }
        } else {
            for n in 0..2 * PAIRS - 1 {
                if first + n < out.len() {
                    out[first + n] = pairs[n / 2][n % 2];
                }
            }
        }
    }
}

/// An array that is still to be drawn.
pub(super) struct Draw<'a> {
    pub(super) key: Key,
    pub(super) dev: &'a Device,
    pub(super) shape: &'a [usize],
}

impl Draw<'_> {
    #[track_caller]
    fn fill<T: Element, const PAIRS: usize>(
        self,
        pair: Closure<impl Fn(&mut Sequence) -> [T; 2]>,
    ) -> Result<Array<T>> {
        let mut out = Array::unwritten(self.dev, self.shape)?;
        let threads = out.len().div_ceil(2 * PAIRS * SEQUENCES_PER_THREAD);
        random::<T, PAIRS, _>(Grid::cover(threads), self.key, pair, &mut out)?;
        Ok(out)
    }

    #[track_caller]
    fn floats<T: Float>(self, pair: Closure<impl Fn(&mut Sequence) -> [T; 2]>) -> Result<Array<T>> {
        if const { size_of::<T>() == 8 } { self.fill::<T, WIDE>(pair) } else { self.fill::<T, NARROW>(pair) }
    }

    #[track_caller]
    pub(super) fn uniform<T: Float>(self) -> Result<Array<T>> {
        self.floats(closure!(|sequence: &mut Sequence| [sequence.uniform::<T>(), sequence.uniform::<T>()]))
    }

    #[track_caller]
    pub(super) fn normal<T: Float>(self) -> Result<Array<T>> {
        self.floats(closure!(|sequence: &mut Sequence| sequence.normal_pair::<T>()))
    }

    #[track_caller]
    pub(super) fn integers<T: Number + Bitwise>(self, range: impl RangeBounds<T>) -> Result<Array<T>> {
        let ty = constant_of(T::default()).ty();
        let end = |bound: Bound<&T>, limit: Constant, inward: i128| match bound {
            Bound::Included(&end) => constant_of(end).as_integer(),
            Bound::Excluded(&end) => constant_of(end).as_integer() + inward,
            Bound::Unbounded => limit.as_integer(),
        };
        let least = end(range.start_bound(), Constant::lowest(ty), 1);
        let greatest = end(range.end_bound(), Constant::highest(ty), -1);
        let Ok(last) = u64::try_from(greatest - least) else {
            return Err(Error::mismatch(format_args!(
                "cannot draw from the empty range {least}..{}",
                greatest + 1
            )));
        };
        let least = least as u64;
        match u32::try_from(last) {
            Ok(last) => self.fill::<T, NARROW>(closure!(|sequence: &mut Sequence| {
                [sequence.at_most_u32(last), sequence.at_most_u32(last)]
                    .map(|n| low_bits::<T>(least.wrapping_add(n)))
            })),
            Err(_) => self.fill::<T, WIDE>(closure!(|sequence: &mut Sequence| {
                [sequence.at_most_u64(last), sequence.at_most_u64(last)]
                    .map(|n| low_bits::<T>(least.wrapping_add(n)))
            })),
        }
    }
}

/// `number as T`, which generic code cannot write.
#[library]
#[intrinsic(|t, args| convert(t, args, T::LAYOUT.scalar()))]
fn low_bits<T: Bitwise>(_number: u64) -> T {
    crate::kernel::outside_kernel()
}
