//! The choices that several routines share.

use cuprous_cuda::libraries as inner;

/// How products of `f32`s, and of complex numbers with such parts, are formed. Other types ignore it.
///
/// ```
/// use cuprous::linalg::Precision;
/// use cuprous::prelude::*;
///
/// # let dev = Device::auto()?;
/// // This number needs 13 bits.
/// let (a, eye) = (Array::full(&dev, [128, 128], 4097.0f32)?, Array::eye(&dev, [128, 128], 0)?);
/// assert_eq!(a.matmul_with(&eye, Precision::Full).min().item()?, 4097.0);
/// assert!([4096.0, 4097.0].contains(&a.matmul_with(&eye, Precision::Tf32).min().item()?));
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Precision {
    /// From all their bits.
    #[default]
    Full,
    /// From 11 bits of each factor, where tensor cores make that faster. Sums stay in `f32`.
    Tf32,
}

/// The half of a matrix that counts, with the diagonal. The other half may hold anything.
///
/// ```
/// use cuprous::linalg::{Diagonal, Triangle};
/// use cuprous::prelude::*;
///
/// # let dev = Device::auto()?;
/// let (a, b) = (Array::<f64>::ones(&dev, [2, 2])?, Array::from_slice(&dev, 2, &[1.0, 3.0])?);
/// let solve = |triangle| linalg::solve_triangular(&a, &b, triangle, Diagonal::Stored)?.to_vec();
/// assert_eq!(solve(Triangle::Lower)?, [1.0, 2.0]);
/// assert_eq!(solve(Triangle::Upper)?, [-2.0, 3.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Triangle {
    /// On and below the diagonal.
    Lower,
    /// On and above it.
    Upper,
}

/// What a triangular matrix has on its diagonal.
///
/// ```
/// use cuprous::linalg::{Diagonal, Triangle};
/// use cuprous::prelude::*;
///
/// # let dev = Device::auto()?;
/// let (a, b) = (Array::full(&dev, [2, 2], 2.0f64)?, Array::from_slice(&dev, 2, &[2.0, 8.0])?);
/// let solve = |diagonal| linalg::solve_triangular(&a, &b, Triangle::Lower, diagonal)?.to_vec();
/// assert_eq!(solve(Diagonal::Stored)?, [1.0, 3.0]);
/// assert_eq!(solve(Diagonal::Unit)?, [2.0, 4.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Diagonal {
    /// What the array holds.
    Stored,
    /// Ones, whatever the array holds.
    Unit,
}

/// How many columns the orthogonal factors of an `m` by `n` matrix have.
///
/// ```
/// use cuprous::linalg::Mode;
/// use cuprous::prelude::*;
///
/// # let dev = Device::auto()?;
/// let a = Array::<f64>::eye(&dev, [5, 2], 0)?;
/// assert_eq!(linalg::qr(&a, Mode::Reduced)?.0.shape(), [5, 2]);
/// assert_eq!(linalg::qr(&a, Mode::Complete)?.0.shape(), [5, 5]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mode {
    /// The lesser of `m` and `n`.
    Reduced,
    /// Enough to make each square.
    Complete,
}

impl Precision {
    pub(crate) fn inner(self) -> inner::Precision {
        if self == Self::Tf32 { inner::Precision::Tf32 } else { inner::Precision::Full }
    }
}

impl Triangle {
    pub(crate) fn inner(self) -> inner::Triangle {
        if self == Self::Lower { inner::Triangle::Lower } else { inner::Triangle::Upper }
    }
}

impl Diagonal {
    pub(crate) fn inner(self) -> inner::Diagonal {
        if self == Self::Unit { inner::Diagonal::Unit } else { inner::Diagonal::Stored }
    }
}
