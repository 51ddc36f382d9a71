//! The method of conjugate gradients.

use super::{Convergence, Operator, Options, Problem, mapped, norm};
use crate::linalg::vdot;
use crate::{Array, Inexact, Operand, Result, eval};

/// The host looks at the residual after this many steps. In between, every scalar stays on the device.
const STEPS_BETWEEN_WAITS: usize = 8;

/// Solves `a x = b` by conjugate gradients, from the `x` that it is given. `a` and any preconditioner must be symmetric or
/// Hermitian, and positive definite. It waits.
///
/// # Errors
/// [`ErrorKind::Numerical`](crate::ErrorKind::Numerical) if it does not converge. `x` then has the last iterate.
#[track_caller]
pub fn cg<'a, T: Inexact>(
    a: &impl Operator<T>,
    b: impl Operand<'a, T>,
    x: &mut Array<T>,
    options: &Options<T>,
) -> Result<Convergence> {
    let problem = Problem::new(a, b, x, options)?;
    problem.solve("cg", x, |x, residual, _, most| problem.descend(x, residual, most))
}

impl<T: Inexact> Problem<'_, T> {
    /// Steps until the residual that the recurrence keeps is small enough.
    fn descend(&self, x: &mut Array<T>, mut r: Array<T>, most: usize) -> Result<usize> {
        let (device, zero) = (x.device(), T::default());
        let mut p = self.preconditioned(&r)?.map_or_else(|| r.eval(), Ok)?;
        let mut rz = vdot(&r, &p).eval()?;
        // Once it is false, further steps change nothing.
        let (mut goes_on, mut steps) = (Array::full(&device, [], true)?, Array::<i64>::zeros(&device, [])?);
        for step in 1..=most {
            let ap = mapped(self.a, &p)?;
            let alpha = goes_on.select(&rz / vdot(&p, &ap), zero).eval()?;
            x.update(|x| x + &alpha * &p)?;
            steps.update(|steps| steps + goes_on.cast::<i64>())?;
            r.update(|r| r - &alpha * &ap)?;
            let z = self.preconditioned(&r)?;
            let (z, old) = (z.as_ref().unwrap_or(&r), rz);
            (rz, goes_on) = eval((vdot(&r, z), norm(&r.expr()).gt(self.goal)))?;
            p.update(|p| z + goes_on.select(&rz / &old, zero) * p)?;
            if step % STEPS_BETWEEN_WAITS == 0 && !goes_on.item()? {
                break;
            }
        }
        Ok(steps.item()? as usize)
    }
}
