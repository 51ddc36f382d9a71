//! cuSPARSE's routines, on the CPU.

use std::ops::Range;

use cuprous_cuda::libraries::sparse::Format;
use rustc_hash::FxHashMap;

use crate::device::Argument;
use crate::linalg::{Diagonal, Triangle};
use crate::parallel::{each_chunk, each_item};
use crate::{Inexact, Number};

/// Fewer rows than this are not worth another thread.
const MIN_SHARE: usize = 1 << 10;

pub(super) struct Lists<'a, T> {
    major: &'a [i32],
    minor: &'a [i32],
    values: &'a [T],
}

fn span(starts: &[i32], line: usize) -> Range<usize> {
    starts[line] as usize..starts[line + 1] as usize
}

impl<'a, T: Number> Lists<'a, T> {
    /// # Safety
    /// The first three of `lists` are those of a matrix of `T` on the CPU.
    pub(super) unsafe fn of(lists: &[Argument<'a>]) -> Self {
        // SAFETY: the caller vouches for the types, and a matrix never changes.
        unsafe { Self { major: lists[0].slice(), minor: lists[1].slice(), values: lists[2].slice() } }
    }

    /// The index and the value of each entry in a line of a compressed matrix.
    fn line(&self, line: usize) -> impl Iterator<Item = (usize, T)> {
        span(self.major, line).map(|entry| (self.minor[entry] as usize, self.values[entry]))
    }

    /// `y = a x`, where those two have `width` columns.
    pub(super) fn times(&self, format: Format, width: usize, x: &[T], y: &mut [T]) {
        let add = |to: &mut [T], value: T, column: usize| {
            to.iter_mut().zip(&x[column * width..]).for_each(|(sum, &x)| *sum += value * x)
        };
        y.fill(T::default());
        match format {
            Format::Csr => each_chunk(y, width, MIN_SHARE, |row, to| {
                self.line(row).for_each(|(column, value)| add(to, value, column))
            }),
            Format::Csc => (0..self.major.len() - 1).for_each(|column| {
                self.line(column).for_each(|(row, value)| add(&mut y[row * width..][..width], value, column))
            }),
            Format::Coo => {
                (self.major.iter().zip(self.minor).zip(self.values)).for_each(|((&row, &column), &value)| {
                    add(&mut y[row as usize * width..][..width], value, column as usize)
                })
            }
        }
    }

    /// The columns and values in each row of the product of two CSR matrices.
    pub(super) fn times_sparse(&self, other: &Self) -> Vec<Vec<(i32, T)>> {
        let row = |row| {
            let mut sums = FxHashMap::<i32, T>::default();
            for (inner, scale) in self.line(row) {
                other
                    .line(inner)
                    .for_each(|(column, value)| *sums.entry(column as i32).or_default() += scale * value);
            }
            let mut entries: Vec<_> = sums.into_iter().collect();
            entries.sort_unstable_by_key(|&(column, _)| column);
            entries
        };
        let mut rows = vec![Vec::new(); self.major.len() - 1];
        each_item(&mut rows, |n, entries| *entries = row(n));
        rows
    }

    /// Solves with one triangle of a CSR matrix.
    pub(super) fn substitute(&self, triangle: Triangle, diagonal: Diagonal, b: &[T], x: &mut [T]) {
        for step in 0..b.len() {
            let row = if triangle == Triangle::Lower { step } else { b.len() - 1 - step };
            let (mut rest, mut pivot) = (b[row], None);
            for (column, value) in self.line(row) {
                if column == row {
                    pivot = Some(value).filter(|_| diagonal == Diagonal::Stored);
                } else if (column < row) == (triangle == Triangle::Lower) {
                    rest -= value * x[column];
                }
            }
            x[row] = pivot.map_or(rest, |pivot| rest / pivot);
        }
    }
}

/// Overwrites the `values` of a CSR matrix that has all its diagonal with its incomplete LU factors.
pub(super) fn ilu0<T: Inexact>(starts: &[i32], columns: &[i32], values: &mut [T]) {
    let find = |range: Range<usize>, column: i32| {
        columns[range.clone()].binary_search(&column).ok().map(|n| range.start + n)
    };
    for row in 0..starts.len() - 1 {
        for entry in span(starts, row).take_while(|&entry| (columns[entry] as usize) < row) {
            let above = span(starts, columns[entry] as usize);
            let Some(pivot) = find(above.clone(), columns[entry]) else { continue };
            let factor = values[entry] / values[pivot];
            values[entry] = factor;
            // Going through the shorter of the two keeps a dense row from costing the square of its length.
            let (own, other) = (entry + 1..span(starts, row).end, pivot + 1..above.end);
            let is_own_shorter = own.len() <= other.len();
            for one in if is_own_shorter { own.clone() } else { other.clone() } {
                if let Some(found) =
                    find(if is_own_shorter { other.clone() } else { own.clone() }, columns[one])
                {
                    let (to, from) = if is_own_shorter { (one, found) } else { (found, one) };
                    values[to] -= factor * values[from];
                }
            }
        }
    }
}
