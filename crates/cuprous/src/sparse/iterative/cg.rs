//! The method of conjugate gradients.

use super::{Convergence, Operator, Options, Problem, mapped, norm};

use crate::{Array, Complex, Expr, Inexact, Operand, Result, StoredMut, eval};

/// The host looks at the residual after this many steps. In between, every scalar stays on the device.
const STEPS_BETWEEN_WAITS: usize = 8;

/// Solves `a x = b` by conjugate gradients, from the `x` that it is given. `a` and any preconditioner must be
/// symmetric or Hermitian, and positive definite. It waits.
///
/// # Errors
/// [`ErrorKind::Numerical`](crate::ErrorKind::Numerical) if it does not converge. `x` then has the last iterate that
/// was finite.
#[track_caller]
pub fn cg<'a, T: Inexact>(
    a: &dyn Operator<T>,
    b: impl Operand<'a, T>,
    x: &mut impl StoredMut<T>,
    options: &Options<T>,
) -> Result<Convergence> {
    let problem = Problem::new(a, b, x, options)?;
    problem.solve("cg", x, |x, residual, _, most| problem.descend(x, residual, most))
}

/// The real part of `xᴴ y`, which is all that a Hermitian map leaves. In `f64`, it neither underflows nor overflows
/// before narrower vectors do.
fn inner<'a, T: Inexact>(x: &'a Array<T>, y: &'a Array<T>) -> Expr<'a, f64> {
    if T::LAYOUT.scalar().is_some() {
        x.cast::<f64>() * y.cast()
    } else {
        (x.cast::<Complex<f64>>().conj() * y.cast()).re()
    }
    .sum()
}

/// `above / below` while it `goes_on` and that is a number, and otherwise zero.
fn ratio<'a, T: Inexact>(
    goes_on: &'a Array<bool>,
    above: &'a Array<f64>,
    below: Expr<'a, f64>,
) -> Expr<'a, T> {
    let ratio = (above / below).cast::<T>();
    (goes_on & ratio.is_finite()).select(&ratio, T::default())
}

impl<T: Inexact> Problem<'_, T> {
    /// Steps until the residual that the recurrence keeps is small enough, or a step has no length.
    fn descend(&self, x: &mut Array<T>, mut r: Array<T>, most: usize) -> Result<usize> {
        let mut p = self.preconditioned(&r)?.map_or_else(|| r.eval(), Ok)?;
        let mut rz = inner(&r, &p).eval()?;
        // Once it is false, further steps change nothing.
        let (mut goes_on, mut steps) =
            (Array::full(&x.device(), [], true)?, Array::<i64>::zeros(&x.device(), [])?);
        for step in 1..=most {
            let ap = mapped(self.a, &p)?;
            let alpha = ratio::<T>(&goes_on, &rz, inner(&p, &ap)).eval()?;
            x.update(|x| x + &alpha * &p)?;
            r.update(|r| r - &alpha * &ap)?;
            steps.update(|steps| steps + goes_on.cast::<i64>())?;
            let z = self.preconditioned(&r)?;
            let (z, old) = (z.as_ref().unwrap_or(&r), rz);
            (rz, goes_on) = eval((inner(&r, z), norm(&r.expr()).gt(self.goal) & alpha.ne(T::default())))?;
            p.update(|p| z + ratio::<T>(&goes_on, &rz, old.expr()) * p)?;
            if step % STEPS_BETWEEN_WAITS == 0 && !goes_on.item()? {
                break;
            }
        }
        Ok(steps.item()? as usize)
    }
}
