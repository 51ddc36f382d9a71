//! The three public types, which share most of their methods.

use std::fmt;

use cuprous_cuda::libraries::sparse::Format;

use super::entries::Entries;
use crate::array::exact;
use crate::{Device, Error, Expr, IntoExpr, Number, Operand, Result};

/// An expression keeps its buffers alive, and these never change, so it need not borrow them.
fn detached<T>(expr: Expr<T>) -> Expr<'static, T> {
    Expr::new(expr.edge())
}

macro_rules! formats {
    ($($(#[$doc:meta])* $name:ident;)*) => { $(
        $(#[$doc])*
        ///
        /// Cloning it copies no entries. It also comes from a dense matrix, and converts to each format:
        ///
        /// ```
        /// # use cuprous::prelude::*;
        /// # let dev = Device::auto()?;
        #[doc = concat!(" let a = sparse::", stringify!($name), "::from_dense(Array::from_slice(&dev, [2, 3], &[0, 5, 0, 0, 0, 7])?)?;")]
        /// assert_eq!((a.shape(), a.nnz(), a.device().is_gpu()), ([2, 3], 2, dev.is_gpu()));
        /// assert_eq!(a.to_csr()?.indptr().to_vec()?, [0, 1, 2]);
        /// assert_eq!(a.to_csc()?.indptr().to_vec()?, [0, 0, 1, 2]);
        /// let [rows, columns] = a.to_coo()?.coords();
        /// assert_eq!((rows.to_vec()?, columns.to_vec()?), (vec![0, 1], vec![1, 2]));
        /// # Ok::<(), cuprous::Error>(())
        /// ```
        #[derive(Clone)]
        pub struct $name<T>(pub(super) Entries<T>);

        impl<T: Number> $name<T> {
            /// From the row, the column and the value of each entry, in any order. Those of one place are added, and
            /// zeros are kept.
            #[track_caller]
            pub fn from_triplets(dev: &Device, shape: [usize; 2], triplets: &[(usize, usize, T)]) -> Result<Self> {
                Entries::from_triplets(dev, Format::$name, shape, triplets).map(Self)
            }

            /// From the elements of a matrix that are not zero. It waits.
            #[track_caller]
            pub fn from_dense<'a>(dense: impl IntoExpr<'a, Elem = T>) -> Result<Self> {
                Entries::from_dense(Format::$name, &dense.into_expr()).map(Self)
            }

            /// The numbers of rows and of columns.
            pub fn shape(&self) -> [usize; 2] {
                self.0.shape
            }

            /// The number of entries, with any that are zero.
            pub fn nnz(&self) -> usize {
                self.0.len()
            }

            /// The queue that its work goes to.
            pub fn device(&self) -> Device {
                self.0.major.device()
            }

            /// The value of each entry.
            pub fn data(&self) -> Expr<'static, T> {
                detached(self.0.data.expr())
            }

            /// The row and the column of each entry.
            pub fn coords(&self) -> [Expr<'static, i64>; 2] {
                self.0.coordinates().map(detached)
            }

            /// A matrix with the same places, and these values.
            ///
            /// ```
            /// # use cuprous::prelude::*;
            /// # let dev = Device::auto()?;
            #[doc = concat!(" let a = sparse::", stringify!($name), "::from_triplets(&dev, [2, 2], &[(0, 1, 5), (1, 0, -3)])?;")]
            /// let halved = a.with_data(0.5 * a.data().cast::<f32>())?;
            /// assert_eq!(halved.to_dense().to_vec()?, [0.0, 2.5, -1.5, 0.0]);
            /// # Ok::<(), cuprous::Error>(())
            /// ```
            #[track_caller]
            pub fn with_data<'a, U: Number>(&self, data: impl IntoExpr<'a, Elem = U>) -> Result<$name<U>> {
                Ok($name(self.0.holding(data.into_expr().broadcast_to(self.nnz()).eval_on(&self.device())?.into())))
            }

            /// The main diagonal, with zeros where it has no entry.
            ///
            /// ```
            /// # use cuprous::prelude::*;
            /// # let dev = Device::auto()?;
            #[doc = concat!(" let a = sparse::", stringify!($name), "::from_triplets(&dev, [2, 3], &[(0, 2, 5), (1, 1, 7)])?;")]
            /// assert_eq!(a.diagonal().to_vec()?, [0, 7]);
            /// # Ok::<(), cuprous::Error>(())
            /// ```
            pub fn diagonal(&self) -> Expr<'static, T> {
                detached(self.0.diagonal().1)
            }

            /// Every element.
            #[track_caller]
            pub fn to_dense(&self) -> Expr<'static, T> {
                detached(self.0.to_dense())
            }

            /// The same matrix, by rows. A change of format waits.
            pub fn to_csr(&self) -> Result<Csr<T>> {
                self.0.to(Format::Csr).map(Csr)
            }

            /// The same matrix, by columns. A change of format waits.
            pub fn to_csc(&self) -> Result<Csc<T>> {
                self.0.to(Format::Csc).map(Csc)
            }

            /// The same matrix, as coordinates. A change of format waits.
            pub fn to_coo(&self) -> Result<Coo<T>> {
                self.0.to(Format::Coo).map(Coo)
            }

            /// This matrix times a dense vector, or times each of some matrices, as in [`Expr::matmul`].
            ///
            /// ```
            /// # use cuprous::prelude::*;
            /// # let dev = Device::auto()?;
            #[doc = concat!(" let a = sparse::", stringify!($name), "::from_triplets(&dev, [2, 3], &[(0, 2, 5.0f32), (1, 1, 7.0)])?;")]
            /// let x = Array::from_slice(&dev, 3, &[1.0, 10.0, 100.0])?;
            /// assert_eq!(a.matmul(&x).to_vec()?, [500.0, 70.0]);
            /// # Ok::<(), cuprous::Error>(())
            /// ```
            #[track_caller]
            pub fn matmul<'a>(&self, x: impl Operand<'a, T>) -> Expr<'a, T> {
                Expr::new(self.0.times(&Expr::new(exact(x))))
            }
        }

        impl<T: Number> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write!(f, "{}({:?} with {} entries of {} on {})", stringify!($name), self.shape(), self.nnz(), T::LAYOUT, self.device())
            }
        }
    )* };
}

formats! {
    /// Compressed sparse rows: the format for products and solvers.
    ///
    /// ```
    /// # use cuprous::prelude::*;
    /// # let dev = Device::auto()?;
    /// let (indptr, indices) = (Array::from_slice(&dev, 3, &[0, 2, 3])?, Array::from_slice(&dev, 3, &[2, 0, 1])?);
    /// let a = sparse::Csr::new([2, 3], &indptr, &indices, Array::from_slice(&dev, 3, &[5, 6, 7])?)?;
    /// assert_eq!(a.to_dense().to_vec()?, [6, 0, 5, 0, 7, 0]);
    /// // Each row has been sorted.
    /// assert_eq!((a.indices().to_vec()?, a.data().to_vec()?), (vec![0, 2, 1], vec![6, 5, 7]));
    /// assert_eq!((a.t().shape(), a.t().indptr().to_vec()?), ([3, 2], vec![0, 2, 3]));
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    Csr;
    /// Compressed sparse columns.
    ///
    /// ```
    /// # use cuprous::prelude::*;
    /// # let dev = Device::auto()?;
    /// let (indptr, indices) = (Array::from_slice(&dev, 3, &[0, 2, 3])?, Array::from_slice(&dev, 3, &[2, 0, 1])?);
    /// let a = sparse::Csc::new([3, 2], &indptr, &indices, Array::from_slice(&dev, 3, &[5, 6, 7])?)?;
    /// assert_eq!(a.to_dense().to_vec()?, [6, 0, 0, 7, 5, 0]);
    /// // Each column has been sorted.
    /// assert_eq!((a.indices().to_vec()?, a.data().to_vec()?), (vec![0, 2, 1], vec![6, 5, 7]));
    /// assert_eq!((a.t().shape(), a.t().indptr().to_vec()?), ([2, 3], vec![0, 2, 3]));
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    Csc;
    /// Coordinates, in row-major order. Its memory does not grow with its shape.
    ///
    /// ```
    /// # use cuprous::prelude::*;
    /// # let dev = Device::auto()?;
    /// let (rows, columns) = (Array::from_slice(&dev, 3, &[1, 0, 1])?, Array::from_slice(&dev, 3, &[0, 2, 0])?);
    /// let a = sparse::Coo::new([2, 3], &rows, &columns, Array::from_slice(&dev, 3, &[5, 6, 7])?)?;
    /// // The entries have been sorted, and the two in one place added.
    /// assert_eq!(a.data().to_vec()?, [6, 12]);
    /// assert_eq!(a.to_dense().to_vec()?, [0, 0, 6, 12, 0, 0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    Coo;
}

macro_rules! compressed {
    ($($name:ident $line:literal $other:literal $transpose:ident;)*) => { $(
        impl<T: Number> $name<T> {
            #[doc = concat!("From where each ", $line, "'s entries start and the last ends, and the ", $other, " and the value of each.")]
            /// Within one, they may be in any order and repeat. It checks them, and waits.
            #[track_caller]
            pub fn new<'a>(
                shape: [usize; 2],
                indptr: impl Operand<'a, i64>,
                indices: impl Operand<'a, i64>,
                data: impl IntoExpr<'a, Elem = T>,
            ) -> Result<Self> {
                let (starts, indices) = (Expr::new(exact(indptr)), Expr::new(exact(indices)));
                Entries::from_compressed(Format::$name, shape, &starts, indices, data.into_expr()).map(Self)
            }

            #[doc = concat!("Where each ", $line, "'s entries start, and where the last ends.")]
            pub fn indptr(&self) -> Expr<'static, i64> {
                detached(self.0.major.cast())
            }

            #[doc = concat!("The ", $other, " of each entry.")]
            pub fn indices(&self) -> Expr<'static, i64> {
                detached(self.0.minor.cast())
            }

            /// The transpose, which shares the entries.
            pub fn t(&self) -> $transpose<T> {
                $transpose(self.0.transposed())
            }

            /// A dense vector, or each of some matrices, times this matrix.
            ///
            /// ```
            /// # use cuprous::prelude::*;
            /// # let dev = Device::auto()?;
            #[doc = concat!(" let a = sparse::", stringify!($name), "::from_triplets(&dev, [2, 3], &[(0, 2, 5.0f32), (1, 1, 7.0)])?;")]
            /// let x = Array::from_slice(&dev, 2, &[1.0, 10.0])?;
            /// assert_eq!(a.rmatmul(&x).to_vec()?, [0.0, 70.0, 5.0]);
            /// # Ok::<(), cuprous::Error>(())
            /// ```
            #[track_caller]
            pub fn rmatmul<'a>(&self, x: impl Operand<'a, T>) -> Expr<'a, T> {
                Expr::new(after(&self.0, &Expr::new(exact(x))))
            }
        }
    )* };
}

compressed! {
    Csr "row" "column" Csc;
    Csc "column" "row" Csr;
}

#[track_caller]
fn after<T: Number>(a: &Entries<T>, x: &Expr<T>) -> Result<crate::graph::Edge> {
    match x.shape()? {
        &[len] if len == a.shape[0] => a.transposed().times(x),
        &[.., _, len] if len == a.shape[0] => {
            Expr::<T>::new(a.transposed().times(&x.matrix_transpose())).matrix_transpose().edge()
        }
        shape => Err(Error::mismatch(format_args!(
            "cannot multiply shape {shape:?} by a sparse matrix of shape {:?}",
            a.shape
        ))),
    }
}

impl<T: Number> Coo<T> {
    /// As [`from_triplets`](Self::from_triplets), from arrays. It checks them, and waits.
    #[track_caller]
    pub fn new<'a>(
        shape: [usize; 2],
        rows: impl Operand<'a, i64>,
        columns: impl Operand<'a, i64>,
        data: impl IntoExpr<'a, Elem = T>,
    ) -> Result<Self> {
        Entries::assemble(Format::Coo, shape, [exact(rows), exact(columns)].map(Expr::new), data.into_expr())
            .map(Self)
    }
}

impl<T: Number> Csr<T> {
    /// The product with another sparse matrix. Entries that cancel stay, as zeros. It waits.
    ///
    /// ```
    /// # use cuprous::prelude::*;
    /// # let dev = Device::auto()?;
    /// let a = sparse::Csr::from_triplets(&dev, [2, 2], &[(0, 0, 1.0f32), (0, 1, 2.0), (1, 1, 3.0)])?;
    /// let square = a.matmul_sparse(&a)?;
    /// assert_eq!((square.nnz(), square.to_dense().to_vec()?), (3, vec![1.0, 8.0, 0.0, 9.0]));
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn matmul_sparse(&self, other: &Self) -> Result<Self> {
        self.0.times_sparse(&other.0).map(Self)
    }
}
