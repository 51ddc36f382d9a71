//! Conjugate gradients, with the diagonal as the preconditioner. `sparse::cg` is the same method, ready made.

use cuprous::Result;
use cuprous::prelude::*;
use cuprous::sparse::Csr;

/// Every scalar is an array on the device, so the host only waits to see whether it may stop.
const ITERATIONS_BETWEEN_WAITS: usize = 16;

/// The solution, and how many iterations it took.
pub(crate) fn solve(
    a: &Csr<f64>,
    b: &Array<f64>,
    tolerance: f64,
    max_iterations: usize,
) -> Result<(Array<f64>, usize)> {
    let (inverse, goal) = eval((a.diagonal().recip(), tolerance * linalg::norm(b)))?;
    let (mut x, mut r, mut p) = (Array::zeros_like(b)?, b.eval()?, (&inverse * b).eval()?);
    let mut rz = linalg::dot(&r, &p).eval()?;
    for iteration in 0..max_iterations {
        if iteration % ITERATIONS_BETWEEN_WAITS == 0 && !linalg::norm(&r).gt(&goal).item()? {
            return Ok((x, iteration));
        }
        let ap = a.matmul(&p).eval()?;
        let alpha = ratio(&rz, linalg::dot(&p, &ap)).eval()?;
        x.update(|x| x + &alpha * &p)?;
        r.update(|r| r - &alpha * &ap)?;
        let next = linalg::dot(&r, &inverse * &r).eval()?;
        p.update(|p| &inverse * &r + ratio(&next, rz.expr()) * p)?;
        rz = next;
    }
    Ok((x, max_iterations))
}

/// An exact solution makes both zero, and must stay as it is until the next wait.
fn ratio<'a>(above: &'a Array<f64>, below: Expr<'a, f64>) -> Expr<'a, f64> {
    above.eq(0.0).select(0.0, above / below)
}
