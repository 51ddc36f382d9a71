//! Eigenvalues and singular values.

use cuprous_cuda::libraries::solver::Vectors;

use super::Mode;
use super::dense::{Stack, adjoint, identity, lapack, require, sides, square};
use crate::{Array, Ellipsis, Expr, Inexact, IntoExpr, Result, s};

const NOT_FINITE: &str = "has a NaN or an infinity";
const STUCK: &str = "made the iteration fail to converge";

/// The eigenvalues of each symmetric or Hermitian matrix in ascending order, and its eigenvectors as columns. It
/// reads the lower triangle, and waits.
///
/// ```
/// use cuprous::prelude::*;
///
/// let a = Array::from_slice(&Device::auto()?, [2, 2], &[2.0f64, 1.0, 1.0, 2.0])?;
/// let (values, vectors) = linalg::eigh(&a)?;
/// assert!(linalg::norm(a.matmul(&vectors) - &vectors * &values).item()? < 1e-14);
/// # Ok::<(), cuprous::Error>(())
/// ```
///
/// # Errors
/// A matrix that is not finite.
#[track_caller]
pub fn eigh<'a, T: Inexact>(a: impl IntoExpr<'a, Elem = T>) -> Result<(Array<T::Real>, Array<T>)> {
    let (values, vectors) = eigen(&a.into_expr().cast::<T::Wide>(), Vectors::Compute)?;
    Ok((values.cast().eval()?, vectors.cast().eval()?))
}

/// As [`eigh`], without the vectors.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let a = Array::from_slice(&dev, [2, 2], &[1.0f64, 2.0, 2.0, 1.0])?;
/// let values = linalg::eigvalsh(&a)?.to_vec()?;
/// assert!((values[0] + 1.0).abs() < 1e-12 && (values[1] - 3.0).abs() < 1e-12);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn eigvalsh<'a, T: Inexact>(a: impl IntoExpr<'a, Elem = T>) -> Result<Array<T::Real>> {
    eigen(&a.into_expr().cast::<T::Wide>(), Vectors::Skip)?.0.cast().eval()
}

#[track_caller]
fn eigen<T: Inexact>(a: &Expr<T>, vectors: Vectors) -> Result<(Expr<'static, T::Real>, Expr<'static, T>)> {
    const ACTION: &str = "find eigenvalues";
    let (batch, order) = square(a.shape()?)?;
    // A NaN in the other half would still upset cuSOLVER.
    let a = Stack::copy_of(&a.tril(0))?;
    require(!a.expr().is_finite().all_axis([-2, -1]), ACTION, NOT_FINITE)?;
    let values = Stack::<T::Real>::blank(&a.device(), batch, order, 1)?;
    require(lapack::syev(a.argument(), values.argument(), vectors)?.ne(0), ACTION, STUCK)?;
    Ok((values.into_expr().squeeze(-1), a.into_expr()))
}

/// The `u`, `s` and `vh` for which `a = u diag(s) vh`. `s` descends, and the columns of `u` and the rows of `vh` are
/// orthonormal. It waits.
///
/// ```
/// use cuprous::linalg::Mode;
/// use cuprous::prelude::*;
///
/// # let dev = Device::auto()?;
/// let a = Array::from_slice(&dev, [2, 3], &[0.0f64, 2.0, 0.0, 3.0, 0.0, 4.0])?;
/// let (u, s, vh) = linalg::svd(&a, Mode::Reduced)?;
/// assert_eq!(s.round().to_vec()?, [5.0, 2.0]);
/// assert!(linalg::norm((&u * &s).matmul(&vh) - &a).item()? < 1e-12);
/// # Ok::<(), cuprous::Error>(())
/// ```
///
/// # Errors
/// A matrix that is not finite.
#[track_caller]
#[allow(clippy::type_complexity, reason = "it is NumPy's triple")]
pub fn svd<'a, T: Inexact>(
    a: impl IntoExpr<'a, Elem = T>,
    mode: Mode,
) -> Result<(Array<T>, Array<T::Real>, Array<T>)> {
    let Singular { u, s, vh } = Singular::of(&a.into_expr().cast::<T::Wide>(), Some(mode))?;
    let s = s.cast().eval()?;
    let [u, vh] = [u, vh].map(|factor| factor.cast().eval_on(&s.device()));
    Ok((u?, s, vh?))
}

/// As [`svd`], without the vectors.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let s = linalg::svdvals(Array::from_slice(&dev, [2, 2], &[3.0f64, 0.0, 4.0, 5.0])?)?;
/// let condition = s.max() / s.min();
/// assert!((condition.item()? - 3.0).abs() < 1e-12);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn svdvals<'a, T: Inexact>(a: impl IntoExpr<'a, Elem = T>) -> Result<Array<T::Real>> {
    Singular::of(&a.into_expr().cast::<T::Wide>(), None)?.s.cast().eval()
}

pub(super) struct Singular<T: Inexact> {
    pub(super) u: Expr<'static, T>,
    pub(super) s: Expr<'static, T::Real>,
    pub(super) vh: Expr<'static, T>,
}

impl<T: Inexact> Singular<T> {
    /// With no `mode`, the vectors mean nothing.
    #[track_caller]
    pub(super) fn of(a: &Expr<T>, mode: Option<Mode>) -> Result<Self> {
        const ACTION: &str = "find singular values";
        let (batch, rows, columns) = sides(a.shape()?)?;
        if rows < columns {
            let Self { u, s, vh } = Self::of(&a.matrix_transpose(), mode)?;
            return Ok(Self { u: vh.matrix_transpose(), s, vh: u.matrix_transpose() });
        }
        let a = Stack::copy_of(a)?;
        require(!a.expr().is_finite().all_axis([-2, -1]), ACTION, NOT_FINITE)?;
        let (device, is_one_call) = (a.device(), lapack::svd_takes_one_call(a.argument()));
        let kept = if mode == Some(Mode::Complete) { rows } else { columns };
        let (values, blank) = (Stack::<T::Real>::blank(&device, batch, columns, 1)?, |m, n| {
            Stack::<T>::blank(&device, batch, m, n)
        });
        let vectors = match (mode.is_some() || is_one_call) && columns > 0 {
            true => Some([blank(rows, if is_one_call { rows } else { kept })?, blank(columns, columns)?]),
            false => None,
        };
        let info = lapack::gesvd(
            a.argument(),
            values.argument(),
            vectors.as_ref().map(|both| both.each_ref().map(Stack::argument)),
        )?;
        require(info.ne(0), ACTION, STUCK)?;
        let [u, vh] = match vectors.map(|both| both.map(Stack::into_expr)) {
            Some([u, v]) if is_one_call => [u.slice(s![Ellipsis, ..kept]), adjoint(&v)],
            Some(both) => both,
            None => [[rows, kept], [columns; 2]]
                .map(|[m, n]| identity(m, n).broadcast_to([batch, &[m, n]].concat())),
        };
        Ok(Self { u, s: values.into_expr().squeeze(-1), vh })
    }
}
