//! Dense solvers and factorisations, by their residuals. The checked CPU has the plain methods, whatever the features.

use cuprous::linalg::{Diagonal, Mode, Triangle};
use cuprous::prelude::*;
use cuprous::{ErrorKind, Inexact, Result, f16};

use crate::message;
use crate::support::{C32, C64, Host, epsilon, for_types, identity, layouts, name, random};

crate::cases! {
    square_systems_are_solved,
    right_sides_broadcast,
    any_matrix_has_its_factors,
    hermitian_matrices_have_theirs,
    determinants_have_their_signs,
    least_squares_find_the_shortest_solution,
    scale_does_not_matter,
    an_unfit_matrix_is_named,
    a_nan_does_no_harm,
    wrong_shapes_are_refused,
    a_batch_may_outnumber_a_grid,
}

/// On a GPU, these reach the routines for one matrix, for each of a few, and for a whole batch.
fn batches(dev: &Device) -> Vec<(&'static [usize], usize)> {
    let mut all: Vec<(&[usize], usize)> =
        vec![(&[], 0), (&[0], 3), (&[2], 0), (&[], 1), (&[], 9), (&[2, 3], 4)];
    if dev.is_gpu() {
        all.extend::<[(&[usize], usize); 3]>([(&[], 131), (&[2], 70), (&[40], 32)]);
    }
    all
}

fn tolerance<T: Inexact>(order: usize) -> f64 {
    epsilon::<T>() * 2.0 + epsilon::<T::Wide>() * 20.0 * (order + 1) as f64
}

/// A matrix with a strong diagonal, whose rows are in reverse order.
fn regular<T: Inexact>(dev: &Device, batch: &[usize], order: usize) -> Result<Array<T>> {
    let strong = identity(batch, order).on::<C64>(dev)? * (order + 1) as f64;
    (random::<C64>(dev, &[batch, &[order; 2]].concat(), 1)? + strong).flip(-2).cast().eval()
}

fn square_systems_are_solved(dev: &Device) -> Result<()> {
    fn of<T: Inexact>(dev: &Device) -> Result<()> {
        for (batch, order) in batches(dev) {
            let (a, b) =
                (regular::<T>(dev, batch, order)?, random::<T>(dev, &[batch, &[order, 3]].concat(), 2)?);
            let (matrix, right, what, allowed) = (
                Host::of(&a)?,
                Host::of(&b)?,
                format!("{batch:?} of order {order} of {}", name::<T>()),
                tolerance::<T>(order),
            );
            for (a, b) in layouts(&a)?.into_iter().zip(layouts(&b)?).take(if order == 4 { 5 } else { 1 }) {
                right.expect(&matrix.times(&Host::of(linalg::solve(a, b)?)?)?, allowed, &what);
            }
            identity(batch, order).expect(&matrix.times(&Host::of(linalg::inv(&a)?)?)?, allowed, &what);
            let (upright, one) = (a.flip(-2)?, identity(&[], order).on::<T>(dev)?);
            let systems = [
                (Triangle::Lower, Diagonal::Stored, upright.tril(0), upright.expr()),
                (Triangle::Upper, Diagonal::Stored, upright.triu(0), upright.expr()),
                (
                    Triangle::Upper,
                    Diagonal::Unit,
                    (&upright / upright.diagonal(0)?.expand_dims(-1)?).triu(1) + &one,
                    &upright / upright.diagonal(0)?.expand_dims(-1)? + &one,
                ),
            ];
            for (triangle, diagonal, meant, given) in systems {
                right.expect(
                    &Host::of(meant)?
                        .times(&Host::of(linalg::solve_triangular(given, &b, triangle, diagonal)?)?)?,
                    allowed,
                    &what,
                );
            }
            matrix.check(&a, 0.0, "the matrix").and(right.check(&b, 0.0, "the right side"))?;
        }
        Ok(())
    }
    for_types!(of(dev): f16, f32, f64, C32, C64)
}

fn right_sides_broadcast(dev: &Device) -> Result<()> {
    let pairs: [[&[usize]; 2]; 5] =
        [[&[], &[2, 3, 4, 2]], [&[1], &[3, 4, 2]], [&[3], &[4, 2]], [&[3, 1], &[2, 4, 1]], [&[3], &[4, 0]]];
    for [batch, of_b] in pairs {
        let (root, b) = (regular::<f64>(dev, batch, 4)?, random::<f64>(dev, of_b, 2)?);
        let a = root.matmul(root.matrix_transpose()).eval()?;
        for x in [
            linalg::lu_factor(&a)?.solve(&b)?,
            linalg::cho_factor(&a)?.solve(&b)?,
            linalg::lstsq(&a, &b, None)?.x,
        ] {
            Host::of(b.broadcast_to(x.shape())?)?.check(
                a.matmul(&x),
                1e-13,
                &format!("{batch:?} and {of_b:?}"),
            )?;
        }
    }
    let (a, v) = (regular::<f64>(dev, &[4], 4)?, random::<f64>(dev, &[4], 2)?);
    Host::of(v.expand_dims(1)?.broadcast_to([4, 4, 1])?)?.check(
        a.matmul(linalg::solve(&a, &v)?.expand_dims(-1)?),
        1e-13,
        "a vector",
    )
}

#[track_caller]
fn expect_orthonormal(columns: &Host, allowed: f64, what: &str) -> Result<()> {
    let (batch, &[_, count]) = columns.shape.split_last_chunk().unwrap();
    identity(batch, count).expect(&columns.adjoint()?.times(columns)?, allowed, what);
    Ok(())
}

fn factorise<T: Inexact>(a: &Array<T>) -> Result<()> {
    let (matrix, what) = (Host::of(a)?, format!("{:?} of {}", a.shape(), name::<T>()));
    let &[.., rows, columns] = a.shape() else { unreachable!() };
    let (steps, allowed) = (rows.min(columns), tolerance::<T>(rows.max(columns)));

    let lu = linalg::lu_factor(a)?;
    let exchanged = Host::of(a.take_along_axis(lu.permutation()?.expand_dims(-1)?, -2))?;
    exchanged.expect(&Host::of(lu.l())?.times(&Host::of(lu.u())?)?, allowed, &format!("LU of {what}"));
    for mode in [Mode::Reduced, Mode::Complete] {
        let what = format!("{what}, {mode:?}");
        let (q, r) = linalg::qr(a, mode)?;
        assert_eq!(q.shape().last(), Some(if mode == Mode::Complete { &rows } else { &steps }));
        matrix.expect(&Host::of(&q)?.times(&Host::of(r.triu(0))?)?, allowed, &format!("QR of {what}"));
        Host::of(&r)?.check(r.triu(0), 0.0, "r")?;
        expect_orthonormal(&Host::of(q)?, allowed, &format!("q of {what}"))?;

        let (u, values, vh) = linalg::svd(a, mode)?;
        assert_eq!(vh.shape()[vh.shape().len() - 2], if mode == Mode::Complete { columns } else { steps });
        let scaled = u.slice(s![Ellipsis, ..steps])?.cast::<C64>() * values.cast::<C64>().expand_dims(-2);
        matrix.expect(
            &Host::of(scaled)?.times(&Host::of(vh.slice(s![Ellipsis, ..steps, ..])?)?)?,
            allowed,
            &format!("SVD of {what}"),
        );
        expect_orthonormal(&Host::of(u)?, allowed, &format!("u of {what}"))?;
        expect_orthonormal(&Host::of(vh)?.adjoint()?, allowed, &format!("v of {what}"))?;
        assert!(
            (values.diff(-1).le(T::Real::default()).all() & values.ge(T::Real::default()).all()).item()?,
            "{what}"
        );
        Host::of(values)?.check(linalg::svdvals(a)?, allowed, &what)?;
    }
    matrix.check(a, 0.0, "the matrix")
}

fn any_matrix_has_its_factors(dev: &Device) -> Result<()> {
    fn of<T: Inexact>(dev: &Device) -> Result<()> {
        for (batch, order) in batches(dev) {
            for sides in [[order, order], [order, order / 2], [order / 2 + 1, order]] {
                factorise(&random::<T>(dev, &[batch, &sides].concat(), 1)?)?;
            }
        }
        for batch in [&[][..], &[6]] {
            let zeros = Array::<T>::zeros(dev, [batch, &[4, 4]].concat())?;
            let with_gap = concat(
                [
                    zeros.slice(s![Ellipsis, ..1])?.expr(),
                    random::<T>(dev, &[batch, &[4, 3]].concat(), 1)?.into_expr(),
                ],
                -1,
            );
            [with_gap.eval()?, Array::ones_like(&zeros)?, zeros].iter().try_for_each(factorise)?;
        }
        Ok(())
    }
    for_types!(of(dev): f32, f64, C64)?;
    factorise(&random::<f16>(dev, &[2, 5, 3], 1)?).and(factorise(&random::<C32>(dev, &[5, 3], 1)?))
}

fn hermitian_matrices_have_theirs(dev: &Device) -> Result<()> {
    fn of<T: Inexact>(dev: &Device) -> Result<()> {
        for (batch, order) in batches(dev) {
            let (what, allowed) =
                (format!("{batch:?} of order {order} of {}", name::<T>()), tolerance::<T>(order));
            let noise = random::<T>(dev, &[batch, &[order; 2]].concat(), 1)?;
            let whole = (&noise + noise.conj().matrix_transpose()).eval()?;
            let definite =
                (&whole + (identity(&[], order).on::<f64>(dev)? * (3 * order) as f64).cast::<T>()).eval()?;
            let nans = Host::new(&[order; 2], |_| f64::NAN.into()).on::<T>(dev)?;
            let lower_only = |a: &Array<T>| (a.tril(0) + nans.triu(1)).eval();

            let (values, vectors) = linalg::eigh(lower_only(&whole)?)?;
            let scaled = Host::of(vectors.cast::<C64>() * values.cast::<C64>().expand_dims(-2))?;
            scaled.expect(
                &Host::of(&whole)?.times(&Host::of(&vectors)?)?,
                2.0 * allowed,
                &format!("eigenvectors of {what}"),
            );
            expect_orthonormal(&Host::of(vectors)?, allowed, &what)?;
            assert!(values.diff(-1).ge(T::Real::default()).all().item()?, "{what}");
            Host::of(values)?.check(linalg::eigvalsh(lower_only(&whole)?)?, allowed, &what)?;

            let l = Host::of(linalg::cholesky(lower_only(&definite)?)?)?;
            Host::of(&definite)?.expect(&l.times(&l.adjoint()?)?, allowed, &format!("Cholesky of {what}"));
            let x = linalg::cho_factor(&definite)?.solve(&noise)?;
            Host::of(&noise)?.expect(&Host::of(&definite)?.times(&Host::of(x)?)?, allowed, &what);
        }
        Ok(())
    }
    for_types!(of(dev): f32, f64, C32, C64)?;
    let penalised = Array::from_slice(dev, [3, 3], &[1e20, 0.0, 0.0, 0.0, 2.0, 1.0, 0.0, 1.0, 2.0])?;
    let small = linalg::eigvalsh(penalised)?.into_expr().slice(s![..2]);
    // The libraries promise only an error that is small beside the largest.
    Host::new(&[2], |n| [1.0, 3.0][n].into()).check(
        small,
        if dev.to_string() == "checked" { 1e-15 } else { 1e5 },
        "beside a penalty",
    )?;
    let repeated = Array::from_slice(dev, [3, 3], &[0.0, 1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0])?;
    Host::new(&[3], |n| [-1.0, 1.0, 1.0][n].into()).check(
        linalg::eigvalsh(&repeated)?,
        1e-15,
        "opposite and equal eigenvalues",
    )
}

fn determinants_have_their_signs(dev: &Device) -> Result<()> {
    let a = Array::from_slice(
        dev,
        [4, 2, 2],
        &[0.0f64, 2.0, 3.0, 0.0, 4.0, 2.0, 1.0, 1.0, 1.0, 2.0, 2.0, 4.0, 0.0, 1.0, 0.0, 1.0],
    )?;
    assert_eq!(linalg::det(&a)?.to_vec()?, [-6.0, 2.0, 0.0, 0.0]);
    assert_eq!(linalg::det(a.slice(s![3])?)?.item()?, 0.0);
    for (batch, order) in batches(dev).into_iter().filter(|&(_, order)| order > 1) {
        let mut gapped = random::<f32>(dev, &[batch, &[order; 2]].concat(), 1)?;
        gapped.slice_mut(s![Ellipsis, 1])?.assign(0.0)?;
        assert!(linalg::det(&gapped)?.eq(0.0).all().item()?);
    }
    let spread =
        Array::<f64>::eye(dev, [4, 4], 0)? * Array::from_slice(dev, 4, &[1e200, 1e200, 1e-200, 1e-200])?;
    assert!((linalg::det(spread)?.item()? - 1.0).abs() < 1e-12);
    let (signs, logarithms) = linalg::slogdet(&a)?;
    assert_eq!(signs.to_vec()?, [-1.0, 1.0, 0.0, 0.0]);
    assert!(logarithms.isclose(linalg::det(&a)?.abs().ln(), 1e-15, 0.0).all().item()?);
    let (sign, logarithm) = linalg::slogdet(Array::<C32>::eye(dev, [41, 41], 0)? * C32::new(0.0, 1e10))?;
    assert!((sign.item()? - C32::i()).norm() < 1e-6 && (logarithm.item()? - 410.0 * 10f32.ln()).abs() < 1e-3);
    assert_eq!(linalg::det(Array::<f32>::zeros(dev, [2, 0, 0])?)?.to_vec()?, [1.0; 2]);
    Ok(())
}

fn least_squares_find_the_shortest_solution(dev: &Device) -> Result<()> {
    let a = Array::from_slice(dev, [3, 2], &[1.0f64, 1.0, 2.0, 2.0, 0.0, 0.0])?;
    let found = linalg::lstsq(&a, Array::from_slice(dev, 3, &[2.0, 4.0, 3.0])?, None)?;
    Host::new(&[2], |_| 1.0.into()).check(&found.x, 1e-14, "x")?;
    Host::new(&[], |_| 9.0.into()).check(&found.residuals, 1e-14, "the residual")?;
    assert_eq!((found.rank.item()?, found.singular_values.shape()), (1, &[2][..]));
    assert_eq!(linalg::lstsq(&a, &a, Some(1.0))?.rank.item()?, 0);
    for shape in [[2, 9, 4], [2, 4, 9], [2, 0, 3], [2, 3, 0]] {
        let (a, b) = (random::<C32>(dev, &shape, 1)?, random::<C32>(dev, &[shape[1], 2], 2)?);
        let gradient = a.conj().matrix_transpose().matmul(a.matmul(linalg::lstsq(&a, &b, None)?.x) - &b);
        Host::new(&[2, shape[2], 2], |_| 0.0.into()).check(gradient, 1e-4, &format!("{shape:?}"))?;
    }
    Ok(())
}

fn scale_does_not_matter(dev: &Device) -> Result<()> {
    let noise = random::<f64>(dev, &[5, 5], 1)?;
    let a = (&noise + noise.t()).eval()?;
    for scale in [1e-200, 1e200] {
        Host::of(linalg::svdvals(&a)?)?.check(
            linalg::svdvals(&a * scale)? / scale,
            1e-13,
            "singular values",
        )?;
        Host::of(linalg::eigvalsh(&a)?)?.check(
            linalg::eigvalsh(&a * scale)? / scale,
            1e-13,
            "eigenvalues",
        )?;
        Host::of(linalg::inv(&a)?)?.check(linalg::inv(&a * scale)? * scale, 1e-12, "the inverse")?;
        Host::of(linalg::qr(&a, Mode::Reduced)?.1)?.check(
            linalg::qr(&a * scale, Mode::Reduced)?.1 / scale,
            1e-13,
            "r",
        )?;
    }
    Ok(())
}

fn an_unfit_matrix_is_named(dev: &Device) -> Result<()> {
    let among_good = |matrix: [f32; 4]| {
        let mut all = Array::eye(dev, [2, 2], 0)?.broadcast_to([2, 3, 2, 2])?.eval()?;
        all.slice_mut(s![1, 2])?.assign(Array::from_slice(dev, [2, 2], &matrix)?).map(|()| all)
    };
    type Routine = fn(View<f32>) -> Result<Array<f32>>;
    let routines: [(Routine, _, _); 7] = [
        (|a| linalg::inv(a), [1.0, 2.0, 2.0, 4.0], "cannot invert: % is singular"),
        (|a| linalg::solve(&a, &a), [0.0; 4], "cannot solve: % is singular"),
        (|a| linalg::cholesky(a), [1.0, 3.0, 3.0, 1.0], "% is not positive definite"),
        (|a| linalg::cholesky(a), [1.0, 0.0, f32::NAN, 1.0], "% is not positive definite"),
        (
            |a| linalg::solve_triangular(&a, &a, Triangle::Lower, Diagonal::Stored),
            [1.0, 1.0, 1.0, 0.0],
            "% has a zero on its diagonal",
        ),
        (|a| linalg::eigvalsh(a), [1.0, 0.0, f32::INFINITY, 1.0], "% has a NaN or an infinity"),
        (|a| linalg::svdvals(a), [1.0, f32::NAN, 0.0, 1.0], "% has a NaN or an infinity"),
    ];
    for (routine, matrix, wanted) in routines {
        let all = among_good(matrix)?;
        for (a, name) in
            [(all.view(), "matrix [1, 2] of the batch [2, 3]"), (all.slice(s![1, 2])?, "the matrix")]
        {
            let error = routine(a).unwrap_err();
            assert!(
                error.to_string().contains(&wanted.replace('%', name))
                    && error.to_string().contains("factorisations.rs"),
                "{error}"
            );
            assert_eq!(error.kind(), ErrorKind::Numerical);
        }
        routine(all.slice(s![0])?)?;
    }
    assert!(
        message(linalg::inv(Array::<f32>::zeros(dev, [3, 1, 1])?))
            .contains("matrix [0] of the batch [3] is singular (the first of 3)")
    );
    Ok(())
}

fn a_nan_does_no_harm(dev: &Device) -> Result<()> {
    for shape in [&[1, 1][..], &[70, 70], &[3, 5, 5]] {
        let a = Array::full(dev, shape, f64::NAN)?;
        assert!(linalg::inv(&a)?.is_nan().all().item()? && linalg::det(&a)?.is_nan().all().item()?);
        assert!(linalg::qr(&a, Mode::Reduced)?.1.is_nan().any().item()?);
        linalg::lu_factor(&a)?.permutation()?;
        let mut nearly = identity(&shape[..shape.len() - 2], shape[shape.len() - 1]).on::<f32>(dev)?;
        nearly.slice_mut(s![Ellipsis, -1, 0])?.assign(f32::NAN)?;
        assert!(linalg::det(&nearly)?.is_nan().all().item()? && linalg::inv(&nearly)?.is_nan().any().item()?);
    }
    Ok(())
}

fn wrong_shapes_are_refused(dev: &Device) -> Result<()> {
    let (v, wide, square) =
        (Array::<f32>::ones(dev, 3)?, Array::ones(dev, [2, 3])?, Array::<f32>::ones(dev, [2, 2])?);
    let messages = [
        (message(linalg::qr(&v, Mode::Reduced)), "two axes, but the shape is [3]"),
        (message(linalg::solve(&wide, &v)), "square matrices, but the shape is [2, 3]"),
        (message(linalg::det(&wide)), "square"),
        (message(linalg::eigh(&wide)), "square"),
        (message(linalg::lu_factor(&wide)?.solve(&v)), "square"),
        (message(linalg::solve(&square, &v)), "shape [2, 2] do not fit right sides of shape [3]"),
        (message(linalg::lstsq(&wide, &square, Some(-1.0))), "`rcond`"),
    ];
    for (text, wanted) in messages {
        assert!(text.contains(wanted) && text.contains("factorisations.rs"), "{text}");
    }
    Ok(())
}

fn a_batch_may_outnumber_a_grid(dev: &Device) -> Result<()> {
    let noise = Rng::seed(1).uniform::<f64>(dev, [if dev.is_gpu() { 70_000 } else { 70 }, 3, 3])?;
    let (one, is_near) =
        (Array::eye(dev, [3, 3], 0)?, |x: Expr<f64>, y: &Array<f64>| x.isclose(y, 0.0, 1e-12).all().item());
    let a = (noise.matmul(noise.matrix_transpose()) + &one).eval()?;
    assert!(
        is_near(a.matmul(linalg::inv(&a)?), &one)?
            && is_near(linalg::cho_factor(&a)?.solve(&a)?.into_expr(), &one)?
    );
    let (q, r) = linalg::qr(&a, Mode::Reduced)?;
    assert!(
        is_near(q.matmul(&r), &a)?
            && is_near(linalg::svdvals(&a)?.into_expr().flip(-1), &linalg::eigvalsh(&a)?)?
    );
    Ok(())
}
