//! Sparse triangular systems, ILU(0), and the iterative solvers.

use cuprous::linalg::{Diagonal, Triangle};
use cuprous::prelude::*;
use cuprous::sparse::{Csr, Options, cg, gmres};
use cuprous::{ErrorKind, Inexact, Result, f16};

use crate::message;
use crate::support::{C32, C64, Host, epsilon, for_types, identity, name, random};

crate::cases! {
    a_triangle_is_solved_with_again_and_again,
    incomplete_factors_agree_where_the_matrix_has_entries,
    a_bad_pivot_is_named,
    conjugate_gradients_converge,
    gmres_needs_no_symmetry,
    a_failure_to_converge_keeps_the_iterate,
    conjugate_gradients_mind_the_types_limits,
}

/// The five-point Laplacian on a square of that `side`, with `drift` added to one neighbour and its conjugate times
/// `mirror` to the opposite one.
fn grid(side: usize, drift: C64, mirror: f64) -> Host {
    let order = side * side;
    Host::new(&[order; 2], |n| match (n / order, n % order) {
        (row, column) if row == column => 4.5.into(),
        (row, column) if row + 1 == column && column % side > 0 => drift - 1.0,
        (row, column) if column + 1 == row && row % side > 0 => mirror * drift.conj() - 1.0,
        (row, column) => (-f64::from(row.abs_diff(column) == side)).into(),
    })
}

const DRIFT: C64 = C64::new(0.25, 0.5);

fn a_triangle_is_solved_with_again_and_again(dev: &Device) -> Result<()> {
    fn of<T: Inexact>(dev: &Device) -> Result<()> {
        let dense = (grid(3, DRIFT, -1.0).on::<C64>(dev)? / 4.0).cast::<T>().eval()?;
        let (a, one, other) = (Csr::from_dense(&dense)?, identity(&[], 9).on::<T>(dev)?, dev.new_stream()?);
        let systems = [
            (Triangle::Lower, Diagonal::Stored, dense.tril(0)),
            (Triangle::Upper, Diagonal::Stored, dense.triu(0)),
            (Triangle::Lower, Diagonal::Unit, dense.tril(-1) + &one),
        ];
        for (triangle, diagonal, meant) in systems {
            let solver = a.triangular(triangle, diagonal)?;
            for (shape, queue) in [(&[9][..], dev), (&[9, 3], &other), (&[2, 9, 1], dev), (&[9, 0], dev)] {
                let b = random::<T>(dev, shape, 1)?;
                Host::of(&b)?.check(
                    meant.matmul(solver.solve(&b).eval_on(queue)?),
                    8.0 * epsilon::<T>(),
                    name::<T>(),
                )?;
            }
        }
        Ok(())
    }
    for_types!(of(dev): f16, f64, C32)?;
    let (b, nothing) = (Array::from_slice(dev, 2, &[1.0f32, 2.0])?, Csr::from_triplets(dev, [2, 2], &[])?);
    assert_eq!(nothing.triangular(Triangle::Upper, Diagonal::Unit)?.solve(&b).to_vec()?, [1.0, 2.0]);
    let strict =
        Csr::from_triplets(dev, [2, 2], &[(1, 0, 3.0)])?.triangular(Triangle::Lower, Diagonal::Unit)?;
    let spoilt = b.take(Array::full(dev, 2, 2)?, 0);
    assert_eq!(strict.solve(spoilt).to_vec().err().map(|error| error.kind()), Some(ErrorKind::KernelFailed));
    assert_eq!(strict.solve(&b).to_vec()?, [1.0, -1.0]);
    Ok(())
}

fn incomplete_factors_agree_where_the_matrix_has_entries(dev: &Device) -> Result<()> {
    let mut dense = grid(4, DRIFT, -1.0).on::<C64>(dev)?;
    dense.update_slice(s![9], |own| own.slice(s![9]) + 0.125)?;
    let a = Csr::from_dense(&dense)?;
    let (ilu, b) = (a.ilu0()?, random::<C64>(dev, &[16], 1)?);
    let factors = ilu.factors().to_dense();
    let product = (factors.tril(-1) + Array::eye(dev, [16, 16], 0)?).matmul(factors.triu(0));
    Host::of(&dense)?.check(dense.ne(0.0).select(&product, 0.0), 1e-14, "the product")?;
    Host::of(&b)?.check(product.matmul(ilu.solve(&b)), 1e-14, "the solution")?;
    Host::of(&dense)?.check(a.to_dense(), 0.0, "the matrix")?;
    assert!(
        Csr::<f32>::from_triplets(dev, [0, 0], &[])?
            .ilu0()?
            .solve(Array::zeros(dev, 0)?)
            .to_vec()?
            .is_empty()
    );
    Ok(())
}

fn a_bad_pivot_is_named(dev: &Device) -> Result<()> {
    let of = |values: [f32; 4]| Csr::from_dense(Array::from_slice(dev, [2, 2], &values)?);
    let messages = [
        (
            message(of([1.0, 1.0, 1.0, 0.0])?.triangular(Triangle::Lower, Diagonal::Stored)),
            "row 1 has a zero on the diagonal",
        ),
        (message(of([1.0, 1.0, 1.0, 0.0])?.ilu0()), "row 1 has no entry on the diagonal"),
        (message(of([1.0, 2.0, 2.0, 4.0])?.ilu0()), "row 1 has a pivot that is zero"),
        (message(Csr::<f32>::from_triplets(dev, [2, 3], &[])?.ilu0()), "square"),
    ];
    for (text, wanted) in messages {
        assert!(text.contains(wanted) && text.contains("solvers.rs"), "{text}");
    }
    Ok(())
}

fn conjugate_gradients_converge(dev: &Device) -> Result<()> {
    fn of<T: Inexact>(dev: &Device) -> Result<()> {
        let (a, b) = (Csr::from_dense(grid(6, DRIFT, 1.0).on::<T>(dev)?)?, random::<T>(dev, &[36], 1)?);
        let (rtol, ilu, diagonal) = (100.0 * epsilon::<T>(), a.ilu0()?, a.diagonal().eval()?);
        let (plain, jacobi, mut steps) =
            (Options::new().rtol(rtol), |r: &Array<T>| (r / &diagonal).eval(), Vec::new());
        for options in [plain, plain.preconditioner(&jacobi), plain.preconditioner(&ilu)] {
            let mut x = Array::ones_like(&b)?;
            let end = cg(&a, &b, &mut x, &options)?;
            let residual = linalg::norm(a.matmul(&x) - &b).item()?.to_f64();
            assert!(
                residual <= rtol * linalg::norm(&b).item()?.to_f64()
                    && (end.residual / residual - 1.0).abs() < 1e-5,
                "{end:?}"
            );
            assert_eq!(cg(&a, &b, &mut x, &options)?.iterations, 0);
            steps.push(end.iterations);
        }
        assert!(steps[0] <= 40 && steps[2] < steps[0] * 2 / 3, "{steps:?}");
        Ok(())
    }
    for_types!(of(dev): f32, C64)?;
    // After the first step the residual is exactly zero, and the steps until the next wait must leave it so.
    let (one, mut x) = (Array::<f64>::eye(dev, [3, 3], 0)?, Array::zeros(dev, 3)?);
    assert_eq!(cg(&one, Array::ones(dev, 3)?, &mut x, &Options::new())?.iterations, 1);
    assert_eq!(x.to_vec()?, [1.0; 3]);
    assert_eq!(
        (cg(&one, Array::zeros(dev, 3)?, &mut x, &Options::new())?.iterations, x.to_vec()?),
        (0, vec![0.0; 3])
    );
    Ok(())
}

fn gmres_needs_no_symmetry(dev: &Device) -> Result<()> {
    fn of<T: Inexact>(dev: &Device) -> Result<()> {
        let (a, b) = (Csr::from_dense(grid(5, DRIFT, -1.0).on::<T>(dev)?)?, random::<T>(dev, &[25], 1)?);
        let (rtol, ilu, mut steps) = (100.0 * epsilon::<T>(), a.ilu0()?, Vec::new());
        for options in
            [Options::new().restart(99), Options::new().restart(4), Options::new().preconditioner(&ilu)]
        {
            let mut x = Array::zeros_like(&b)?;
            steps.push(gmres(&a, &b, &mut x, &options.rtol(rtol))?.iterations);
            assert!(
                linalg::norm(a.matmul(&x) - &b).item()?.to_f64() <= rtol * linalg::norm(&b).item()?.to_f64()
            );
        }
        assert!(steps[0] <= 25 && steps[0] < steps[1] && steps[2] < steps[0], "{steps:?}");
        Ok(())
    }
    for_types!(of(dev): f32, C64)?;
    // The residual does not fall at all until the last step.
    let (shift, mut x) = (|x: &Array<f64>| x.roll(1, 0).eval(), Array::zeros(dev, 3)?);
    assert_eq!(
        gmres(&shift, Array::from_slice(dev, 3, &[1.0, 0.0, 0.0])?, &mut x, &Options::new())?.iterations,
        3
    );
    assert_eq!(x.to_vec()?, [0.0, 0.0, 1.0]);
    Ok(())
}

fn a_failure_to_converge_keeps_the_iterate(dev: &Device) -> Result<()> {
    let (a, b) = (grid(5, C64::default(), 1.0).on::<f64>(dev)?, random::<f64>(dev, &[25], 1)?);
    let (zero, wide) = (Array::zeros_like(&a)?, Array::ones(dev, [2, 25])?);
    for is_cg in [true, false] {
        let solve = |a: &Array<f64>, b: Expr<f64>, x: &mut Array<f64>, options: Options<f64>| match is_cg {
            true => cg(a, b, x, &options),
            false => gmres(a, b, x, &options),
        };
        let mut x = Array::zeros_like(&b)?;
        let error = solve(&a, b.expr(), &mut x, Options::new().max_iterations(3)).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Numerical
                && error.to_string().contains("has not converged after 3 steps"),
            "{error}"
        );
        assert!(linalg::norm(a.matmul(&x) - &b).item()? < 0.5 * linalg::norm(&b).item()?);
        assert!(message(solve(&a, &b * f64::NAN, &mut x, Options::new())).contains("finite"));
        assert!(message(solve(&wide, b.expr(), &mut x, Options::new())).contains("square map"));
        assert!(message(solve(&a, a.expr(), &mut x, Options::new())).contains("vectors of one length"));
        assert!(message(solve(&a, b.expr(), &mut x, Options::new().rtol(f64::NAN))).contains("tolerances"));
        assert!(
            message(solve(&zero, b.expr(), &mut x, Options::new().max_iterations(9)))
                .contains("has not converged")
        );
    }
    Ok(())
}

fn conjugate_gradients_mind_the_types_limits(dev: &Device) -> Result<()> {
    let (a, b) = (grid(5, C64::default(), 1.0).on::<f32>(dev)?, random::<f32>(dev, &[25], 1)?);
    let mut both = Array::zeros(dev, [25, 2])?;
    let mut x = both.slice_mut(s![.., 1])?;
    let text = message(cg(&a.t(), &b, &mut x, &Options::new().rtol(1e-12).max_iterations(10_000)));
    assert!(text.contains("it has stalled"), "{text}");
    assert!(message(cg(&a, &b, &mut x, &Options::new().rtol(0.0))).contains("has not converged"));
    Host::of(&b)?.check(a.matmul(&x), 1e-6, "the iterate")?;
    for scale in [1e-25, 1e19] {
        x.assign(0.0)?;
        cg(&a, &b * scale, &mut x, &Options::new())?;
        Host::of(&b)?.check(a.matmul(&x) / scale, 1e-4, "a scaled solution")?;
    }
    let (one, mut x) = (Array::<f64>::eye(dev, [1, 1], 0)?, Array::zeros(dev, 1)?);
    assert!(message(cg(&one, Array::full(dev, 1, 1e-170)?, &mut x, &Options::new())).contains("scale it up"));
    Ok(())
}
