//! Diagonals and triangles of the matrices in the last two axes.

use cuprous_macros::for_arrays;

use crate::array::creation::diagonal_coordinates;
use crate::array::{AxisMap, Source, Storage};
use crate::{Array, Element, Error, Expr, Integer, Result, Scalar, View, ViewMut};

#[track_caller]
fn matrix_shape(shape: &[usize]) -> Result<[usize; 2]> {
    match shape.last_chunk() {
        Some(&matrix) => Ok(matrix),
        None => Err(Error::mismatch(format_args!("a diagonal takes two axes, but the shape is {shape:?}"))),
    }
}

#[track_caller]
fn diagonal(shape: &[usize], offset: impl Integer) -> Result<AxisMap> {
    let ([rows, columns], offset) = (matrix_shape(shape)?, offset.wide());
    let [row, column] =
        [(-offset, rows), (offset, columns)].map(|(start, len)| start.clamp(0, len as i128) as usize);
    let (axis, len) = (shape.len() - 2, (rows - row).min(columns - column));
    let mut map = AxisMap::stretch(&shape[..axis], &shape[..axis]);
    map.shape.push(len);
    map.sources.extend([row, column].map(|start| Source { start, ..Source::whole(len, axis) }));
    Ok(map)
}

#[track_caller]
fn diagonal_view<'a, T>(stored: Storage<'a, '_>, offset: impl Integer) -> Result<View<'a, T>> {
    Ok(View::new(stored.buffer, stored.geometry.view(&diagonal(&stored.geometry.shape, offset)?)))
}

impl<T: Element> Expr<'_, T> {
    /// One diagonal of each matrix in the last two axes, as the last axis. `offset` counts upward from the main one.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, [2, 3], &[1, 2, 3, 4, 5, 6])?;
    /// assert_eq!(x.diagonal(0)?.to_vec()?, [1, 5]);
    /// assert_eq!((&x * 10).diagonal(1).to_vec()?, [20, 60]);
    /// assert_eq!(x.diagonal(-1)?.to_vec()?, [4]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn diagonal(&self, offset: impl Integer) -> Self {
        Self::new(match &self.edge {
            Ok(edge) => diagonal(edge.shape(), offset).map(|map| edge.view(map)),
            Err(error) => Err(error.clone()),
        })
    }
}

impl<'a, T: Element> View<'a, T> {
    /// A view of a diagonal: see [`Expr::diagonal`].
    #[track_caller]
    pub fn diagonal(&self, offset: impl Integer) -> Result<View<'a, T>> {
        diagonal_view(self.parts(), offset)
    }
}

macro_rules! writable {
    ($($owner:ty: $examples:ident),*) => { $(
        impl<T: Element> $owner {
            /// A view of a diagonal: see [`Expr::diagonal`].
            #[track_caller]
            pub fn diagonal(&self, offset: impl Integer) -> Result<View<'_, T>> {
                diagonal_view(self.parts(), offset)
            }

            /// A view of a diagonal that can be written.
            #[doc = example!($examples diagonal_mut
                /// ```
                /// use cuprous::prelude::*;
                ///
                /// let mut x = Array::<i32>::ones(&Device::auto()?, [2, 2])?;
                /// x.diagonal_mut(0)?.update(|diagonal| diagonal + 4)?;
                /// assert_eq!(x.to_vec()?, [5, 1, 1, 5]);
                /// # Ok::<(), cuprous::Error>(())
                /// ```
            )]
            #[track_caller]
            pub fn diagonal_mut(&mut self, offset: impl Integer) -> Result<ViewMut<'_, T>> {
                self.diagonal(offset).map(ViewMut::new)
            }
        }
    )* };
}

writable!(Array<T>: shown, ViewMut<'_, T>: linked);

#[for_arrays]
impl<'a, T: Scalar> Expr<'a, T> {
    /// Each matrix in the last two axes, with zeros above the diagonal `offset`, which counts upward from the main one.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, [2, 3], &[1, 2, 3, 4, 5, 6])?;
    /// assert_eq!(x.tril(0).to_vec()?, [1, 0, 0, 4, 5, 0]);
    /// assert_eq!(x.tril(-1).to_vec()?, [0, 0, 0, 4, 0, 0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn tril(&self, offset: impl Integer) -> Expr<'a, T> {
        let [row, column] = self.coordinates(offset);
        column.le(row).select(self, T::default())
    }

    /// As [`tril`](Self::tril), with zeros below the diagonal.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, [2, 3], &[1, 2, 3, 4, 5, 6])?;
    /// assert_eq!(x.triu(1).to_vec()?, [0, 2, 3, 0, 0, 6]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn triu(&self, offset: impl Integer) -> Expr<'a, T> {
        let [row, column] = self.coordinates(offset);
        column.ge(row).select(self, T::default())
    }

    #[track_caller]
    fn coordinates(&self, offset: impl Integer) -> [Expr<'a, i64>; 2] {
        let shape = match self.shape() {
            Ok(shape) => matrix_shape(shape),
            Err(error) => Err(error),
        };
        match shape {
            Ok(shape) => diagonal_coordinates(shape, offset),
            Err(error) => [error.clone(), error].map(|error| Expr::new(Err(error))),
        }
    }
}
