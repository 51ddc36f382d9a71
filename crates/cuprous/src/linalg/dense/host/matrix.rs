//! One matrix on the host, in `f64` or its complex type.

use std::ops::{Index, IndexMut};

use cuprous_cuda::libraries::Matrices;
use num_complex::ComplexFloat;

use crate::device::{host_pointer, typed};
use crate::element::{from_parts, parts_of};
use crate::{Complex, Inexact};

pub(super) trait Field: Inexact + ComplexFloat<Real = f64> + From<f64> {}

impl Field for f64 {}
impl Field for Complex<f64> {}

/// Column-major, and not empty.
#[derive(Clone)]
pub(super) struct Matrix<W> {
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) data: Vec<W>,
}

impl<W> Index<(usize, usize)> for Matrix<W> {
    type Output = W;
    fn index(&self, (row, column): (usize, usize)) -> &W {
        &self.data[column * self.rows + row]
    }
}

impl<W> IndexMut<(usize, usize)> for Matrix<W> {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut W {
        &mut self.data[column * self.rows + row]
    }
}

fn start<T>(all: &Matrices, index: usize) -> *mut T {
    host_pointer::<T>(all.start).wrapping_add(index * all.rows * all.columns)
}

impl<W: Field> Matrix<W> {
    pub(super) fn new(rows: usize, columns: usize, element: impl Fn(usize, usize) -> W) -> Self {
        Self { rows, columns, data: (0..rows * columns).map(|n| element(n % rows, n / rows)).collect() }
    }

    pub(super) fn identity(rows: usize, columns: usize) -> Self {
        Self::new(rows, columns, |row, column| f64::from(row == column).into())
    }

    pub(super) fn column_of(data: Vec<W>) -> Self {
        Self { rows: data.len(), columns: 1, data }
    }

    /// # Safety
    /// `all` is in the host's memory and has that `index`, which nothing writes meanwhile.
    pub(super) unsafe fn load(all: &Matrices, index: usize) -> Self {
        let data = typed!(all.ty, T => {
            // SAFETY: the caller vouches for the range.
            let own = unsafe { std::slice::from_raw_parts(start::<T>(all, index), all.rows * all.columns) };
            own.iter().map(|&value| from_parts(parts_of(value))).collect()
        });
        Self { rows: all.rows, columns: all.columns, data }
    }

    /// # Safety
    /// As for `load`, and nothing reads it meanwhile.
    pub(super) unsafe fn store(&self, all: &Matrices, index: usize) {
        typed!(all.ty, T => {
            // SAFETY: the caller vouches for the range.
            let own = unsafe { std::slice::from_raw_parts_mut(start::<T>(all, index), all.rows * all.columns) };
            own.iter_mut().zip(&self.data).for_each(|(to, &value)| *to = from_parts(parts_of(value)));
        });
    }

    pub(super) fn column(&self, column: usize) -> &[W] {
        &self.data[column * self.rows..][..self.rows]
    }

    /// That column, and all those after it.
    pub(super) fn split_at(&mut self, column: usize) -> (&mut [W], &mut [W]) {
        self.data[column * self.rows..].split_at_mut(self.rows)
    }

    pub(super) fn swap_rows(&mut self, one: usize, other: usize) {
        self.data.chunks_mut(self.rows).for_each(|column| column.swap(one, other));
    }

    /// Divides it by about its greatest magnitude, which it gives, so that no square is out of range.
    pub(super) fn normalise(&mut self) -> f64 {
        let greatest = self
            .data
            .iter()
            .map(|value| value.re().abs().max(value.im().abs()))
            .fold(f64::MIN_POSITIVE, f64::max);
        // Only a power of two divides exactly.
        let scale = f64::from_bits(greatest.to_bits() & f64::INFINITY.to_bits());
        self.data.iter_mut().for_each(|value| *value = shrunk(*value, scale));
        scale
    }

    pub(super) fn times(mut self, scale: f64) -> Self {
        self.data.iter_mut().for_each(|value| *value *= scale.into());
        self
    }

    pub(super) fn adjoint(&self) -> Self {
        Self::new(self.columns, self.rows, |row, column| self[(column, row)].conj())
    }
}

/// The sum of the conjugates of `x` times `y`.
pub(super) fn inner<W: Field>(x: &[W], y: &[W]) -> W {
    x.iter().zip(y).map(|(&x, &y)| x.conj() * y).sum()
}

/// `y -= scale x`.
pub(super) fn subtract<W: Field>(y: &mut [W], scale: W, x: &[W]) {
    y.iter_mut().zip(x).for_each(|(y, &x)| *y -= scale * x);
}

/// `x / y`, where the square of a complex `y` may be out of range.
pub(super) fn quotient<W: Field>(x: W, y: W) -> W {
    if y.im() == 0.0 { shrunk(x, y.re()) } else { shrunk(x * shrunk(y.conj(), y.abs()), y.abs()) }
}

/// `x / divisor`.
pub(super) fn shrunk<W: Field>(x: W, divisor: f64) -> W {
    from_parts([x.re() / divisor, x.im() / divisor])
}
