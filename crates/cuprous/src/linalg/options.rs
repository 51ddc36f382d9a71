//! The choices that several routines share.

use cuprous_cuda::libraries as inner;

/// How products of `f32`s, and of complex numbers with such parts, are formed. Other types ignore it.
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Triangle {
    /// On and below the diagonal.
    Lower,
    /// On and above it.
    Upper,
}

/// What a triangular matrix has on its diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Diagonal {
    /// What the array holds.
    Stored,
    /// Ones, whatever the array holds.
    Unit,
}

/// How many columns the orthogonal factors of an `m` by `n` matrix have.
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
