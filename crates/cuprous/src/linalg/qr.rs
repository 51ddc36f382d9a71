//! The QR factorisation.

use super::Mode;
use super::dense::{Stack, adjoint, identity, lapack};
use crate::array::positions;
use crate::{Array, Ellipsis, Expr, Inexact, IntoExpr, Result, concat, s};

/// With twice as many, the size of cuSOLVER's workspace for `q` overflows.
const MAX_LIBRARY_ROWS: usize = 1 << 23;

/// The `q` with orthonormal columns and the upper triangular `r` for which `a = q r`. The signs of the diagonal of
/// `r` may differ between devices.
///
/// ```
/// use cuprous::linalg::Mode;
/// use cuprous::prelude::*;
///
/// # let dev = Device::auto()?;
/// let a = Array::from_slice(&dev, [3, 2], &[3.0f64, 3.0, 4.0, 4.0, 0.0, 2.0])?;
/// let (q, r) = linalg::qr(&a, Mode::Reduced)?;
/// assert_eq!(r.abs().round().to_vec()?, [5.0, 5.0, 0.0, 2.0]);
/// assert!(linalg::norm(q.matmul(&r) - &a).item()? < 1e-12);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn qr<'a, T: Inexact>(a: impl IntoExpr<'a, Elem = T>, mode: Mode) -> Result<(Array<T>, Array<T>)> {
    let a = Stack::copy_of(&a.into_expr().cast::<T::Wide>())?;
    let ([rows, columns], device) = (a.sides(), a.device());
    let kept = if mode == Mode::Complete { rows } else { rows.min(columns) };
    let q = if a.argument().len() == 0 {
        identity(rows, kept).broadcast_to([a.batch(), &[rows, kept]].concat())
    } else if device.is_gpu() {
        reflect(&a, kept)?
    } else {
        let q = Stack::blank(&device, a.batch(), rows, kept)?;
        lapack::qr_on_host(a.argument(), q.argument()).map(|()| q.into_expr())?
    };
    Ok((q.cast().eval_on(&device)?, a.expr().slice(s![Ellipsis, ..kept, ..]).triu(0).cast().eval()?))
}

/// Leaves `r` in `a`, and gives that many columns of `q`.
fn reflect<T: Inexact>(a: &Stack<T>, kept: usize) -> Result<Expr<'static, T>> {
    let ([rows, columns], device) = (a.sides(), a.device());
    let steps = rows.min(columns);
    let tau = Stack::<T>::blank(&device, a.batch(), steps, 1)?;
    lapack::geqrf(a.argument(), tau.argument())?;
    let start = identity::<T>(rows, kept).broadcast_to([a.batch(), &[rows, kept]].concat());
    if !lapack::qr_takes_one_call(a.argument()) && rows <= MAX_LIBRARY_ROWS {
        let q = Stack::copy_of(&concat(
            [a.expr().slice(s![Ellipsis, ..steps]), start.slice(s![Ellipsis, steps..])],
            -1,
        ))?;
        return lapack::orgqr(q.argument(), tau.argument()).map(|()| q.into_expr());
    }
    // No library multiplies out the reflections of a whole batch, or of so many rows.
    let (mut q, row) = (start.eval_on(&device)?, positions(rows).expand_dims(-1));
    for k in (0..steps).rev() {
        let v = row.gt(k as i64).select(a.expr().slice(s![Ellipsis, k..k + 1]), row.eq(k as i64).cast::<T>());
        q = (&q - tau.expr().slice(s![Ellipsis, k..k + 1, ..]) * &v * adjoint(&v).matmul(&q)).eval()?;
    }
    Ok(q.into_expr())
}
