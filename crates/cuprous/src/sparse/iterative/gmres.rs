//! The generalised minimal residual method.

use super::{Convergence, Operator, Options, Problem, mapped, norm};
use crate::element::real;
use crate::linalg::conjugate;
use crate::{Array, Complex, Inexact, Operand, Result, StoredMut, concat, s};

type Scalar = Complex<f64>;

/// Solves `a x = b` for any square `a` by restarted GMRES, from the `x` that it is given. A preconditioner acts from
/// the right, so the residual that it minimises is the true one. Each step waits.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let a = sparse::Csr::from_triplets(&dev, [2, 2], &[(0, 0, 1.0f64), (0, 1, 2.0), (1, 0, -3.0)])?;
/// let (b, mut x) = (Array::from_slice(&dev, 2, &[5.0, -3.0])?, Array::zeros(&dev, 2)?);
/// sparse::gmres(&a, &b, &mut x, &sparse::Options::new())?;
/// assert_eq!(x.round().to_vec()?, [1.0, 2.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
///
/// # Errors
/// As for [`cg`](super::cg).
#[track_caller]
pub fn gmres<'a, T: Inexact>(
    a: &dyn Operator<T>,
    b: impl Operand<'a, T>,
    x: &mut impl StoredMut<T>,
    options: &Options<T>,
) -> Result<Convergence> {
    let problem = Problem::new(a, b, x, options)?;
    let restart = options.restart.min(problem.b.len()).min(problem.max_iterations);
    let mut basis = Array::unwritten(&problem.b.device(), &[restart, problem.b.len()])?;
    problem.solve("gmres", x, |x, residual, size, most| {
        problem.cycle(x, &mut basis, (residual, size), most.min(restart))
    })
}

impl<T: Inexact> Problem<'_, T> {
    /// Improves `x` over a Krylov space of the residual `w`, which has that `size`.
    fn cycle(
        &self,
        x: &mut Array<T>,
        basis: &mut Array<T>,
        (mut w, mut size): (Array<T>, f64),
        most: usize,
    ) -> Result<usize> {
        let (mut small, mut steps) = (Hessenberg::new(size), 0);
        while steps < most && (steps == 0 || small.residual() > self.goal) {
            let v = (&w / real::<T>(size)).eval()?;
            basis.slice_mut(s![steps])?.assign(&v)?;
            steps += 1;
            w = mapped(self.a, self.preconditioned(&v)?.as_ref().unwrap_or(&v))?;
            // Twice through classical Gram-Schmidt is as good as the modified one, in far fewer kernels.
            let known = basis.slice(s![..steps])?;
            let mut project = || {
                let parts = conjugate(&known.expr()).matmul(&w).eval()?;
                w.update(|w| w - parts.matmul(&known)).map(|()| parts)
            };
            let parts = project()? + project()?;
            let column = concat([parts.cast::<Scalar>(), norm(&w.expr()).cast().reshape(1)], 0).to_vec()?;
            size = column[steps].re;
            if !small.add(column) {
                break;
            }
        }
        let weights = Array::from_slice(&x.device(), small.columns.len(), &small.solution())?;
        let change = weights.cast::<T>().matmul(basis.slice(s![..weights.len()])?).eval()?;
        let change = self.preconditioned(&change)?.unwrap_or(change);
        x.update(|x| x + &change).map(|()| steps)
    }
}

/// The small least-squares problem, which Givens's rotations keep triangular.
struct Hessenberg {
    columns: Vec<Vec<Scalar>>,
    rotations: Vec<[Scalar; 2]>,
    right: Vec<Scalar>,
}

fn rotate(pair: &mut [Scalar], [c, s]: [Scalar; 2]) {
    (pair[0], pair[1]) = (c.conj() * pair[0] + s.conj() * pair[1], c * pair[1] - s * pair[0]);
}

impl Hessenberg {
    fn new(size: f64) -> Self {
        Self { columns: Vec::new(), rotations: Vec::new(), right: vec![size.into()] }
    }

    fn residual(&self) -> f64 {
        self.right[self.columns.len()].norm()
    }

    /// Refuses a column that would make it singular.
    fn add(&mut self, mut column: Vec<Scalar>) -> bool {
        let last = self.columns.len();
        self.rotations.iter().enumerate().for_each(|(n, &rotation)| rotate(&mut column[n..], rotation));
        let length = column[last].norm().hypot(column[last + 1].norm());
        if length == 0.0 {
            return false;
        }
        let rotation = [column[last] / length, column[last + 1] / length];
        self.right.push(Scalar::default());
        for pair in [&mut column, &mut self.right] {
            rotate(&mut pair[last..], rotation);
        }
        self.rotations.push(rotation);
        self.columns.push(column);
        true
    }

    fn solution(&self) -> Vec<Scalar> {
        let mut y = self.right[..self.columns.len()].to_vec();
        for (k, column) in self.columns.iter().enumerate().rev() {
            let own = y[k] / column[k].re;
            y[..k].iter_mut().zip(column).for_each(|(rest, above)| *rest -= own * above);
            y[k] = own;
        }
        y
    }
}
