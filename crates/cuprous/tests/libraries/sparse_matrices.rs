//! Making, converting and multiplying sparse matrices.

use cuprous::prelude::*;
use cuprous::sparse::{Coo, Csc, Csr};
use cuprous::{Number, Result, f16};

use crate::message;
use crate::support::{C32, C64, Host, for_types, layouts, name, random};

crate::cases! {
    repeated_triplets_add_up,
    the_formats_hold_the_same_matrix,
    products_agree_with_dense_ones,
    a_dense_factor_has_any_layout,
    long_runs_of_one_place_add_up,
    coordinates_take_no_memory_for_the_shape,
    bad_indices_are_refused,
}

/// Small whole numbers, of which about a third are not zero, so that every type is exact.
fn holey(shape: &[usize], seed: u64) -> Host {
    let mut rng = fastrand::Rng::with_seed(seed);
    Host::new(shape, |_| {
        if rng.u8(..3) == 0 { C64::new(rng.i8(1..4).into(), rng.i8(-2..3).into()) } else { C64::default() }
    })
}

fn repeated_triplets_add_up(dev: &Device) -> Result<()> {
    let a = Csr::from_triplets(dev, [3, 3], &[(2, 0, 5.0f32), (0, 1, 1.0), (2, 0, 2.0), (1, 2, 4.0)])?;
    assert_eq!((a.nnz(), a.indptr().to_vec()?, a.indices().to_vec()?), (3, vec![0, 1, 2, 3], vec![1, 2, 0]));
    assert_eq!(a.matmul(Array::from_slice(dev, 3, &[1.0, 10.0, 100.0])?).to_vec()?, [10.0, 400.0, 7.0]);
    let list = |values: &[i64]| Array::from_slice(dev, values.len(), values);
    let unsorted = Csc::new([3, 2], list(&[0, 3, 3])?, list(&[2, 0, 2])?, list(&[1, 10, 100])?)?;
    assert_eq!((unsorted.nnz(), unsorted.to_dense().to_vec()?), (2, vec![10, 0, 0, 0, 101, 0]));
    assert_eq!(unsorted.with_data(unsorted.data().cast::<f32>() / 2.0)?.diagonal().to_vec()?, [5.0, 0.0]);
    Ok(())
}

fn the_formats_hold_the_same_matrix(dev: &Device) -> Result<()> {
    for dense in [
        holey(&[0, 3], 1),
        holey(&[3, 0], 1),
        Host::new(&[2, 2], |_| 0.0.into()),
        holey(&[7, 4], 2),
        holey(&[33, 65], 3),
    ] {
        let (a, what) = (dense.on::<C32>(dev)?, format!("{:?}", dense.shape));
        let (csr, csc, coo) = (Csr::from_dense(&a)?, Csc::from_dense(&a)?, Coo::from_dense(&a)?);
        let [rows, columns] = csc.coords();
        let rebuilt = Coo::new(csc.shape(), rows, columns, csc.data())?;
        let all = [
            csr.to_csc()?.to_coo()?,
            csc.to_csr()?.to_coo()?,
            csr.t().t().to_coo()?,
            coo.to_csr()?.to_coo()?,
            rebuilt,
        ];
        for own in all {
            assert_eq!((own.nnz(), own.data().to_vec()?), (coo.nnz(), csr.data().to_vec()?), "{what}");
            dense.check(own.to_dense(), 0.0, &what)?;
        }
        Host::of(a.t())?.check(csc.t().to_dense(), 0.0, &what)?;
        let again = Csr::new(csr.shape(), csr.indptr(), csr.indices(), csr.data())?;
        [again.diagonal(), csc.diagonal(), coo.diagonal()]
            .into_iter()
            .try_for_each(|own| Host::of(a.diagonal(0)?)?.check(own, 0.0, &what))?;
    }
    Ok(())
}

fn products_agree_with_dense_ones(dev: &Device) -> Result<()> {
    fn of<T: Number>(dev: &Device) -> Result<()> {
        for [m, k, n] in [[0, 3, 2], [3, 0, 2], [3, 2, 0], [1, 1, 1], [9, 7, 1], [33, 21, 5]] {
            let (a, b) = (holey(&[m, k], 1).on::<T>(dev)?, holey(&[2, k, n], 2).on::<T>(dev)?);
            let (wanted, what) =
                (Host::of(&a)?.times(&Host::of(&b)?)?, format!("{m} by {k} by {n} of {}", name::<T>()));
            let (csr, first) = (Csr::from_dense(&a)?, b.slice(s![0])?);
            let (csc, coo, once) = (csr.to_csc()?, csr.to_coo()?, Host::of(&a)?.times(&Host::of(&first)?)?);
            for (all, one) in [
                (csr.matmul(&b), csr.matmul(&first)),
                (csc.matmul(&b), csc.matmul(&first)),
                (coo.matmul(&b), coo.matmul(&first)),
            ] {
                wanted.check(all, 0.0, &what).and(once.check(one, 0.0, &what))?;
            }
            let other = Csr::from_dense(&first)?;
            once.check(other.rmatmul(&a), 0.0, &what)?;
            let product = csr.matmul_sparse(&other)?;
            once.check(product.to_dense(), 0.0, &what)?;
            let [rows, columns] = product.coords();
            assert!(
                (rows * n as i64 + columns).diff(0).gt(0).all().item()?,
                "the entries of {what} are in order"
            );
        }
        Ok(())
    }
    for_types!(of(dev): i32, f16, f32, C64)?;
    let nilpotent = Csr::from_triplets(dev, [2, 2], &[(0, 1, 1.0f64)])?;
    let square = nilpotent.matmul_sparse(&nilpotent)?;
    assert_eq!((square.nnz(), square.indptr().to_vec()?), (0, vec![0; 3]));
    Ok(())
}

fn a_dense_factor_has_any_layout(dev: &Device) -> Result<()> {
    let dense = holey(&[9, 7], 1).on::<f64>(dev)?;
    let a = Csr::from_dense(&dense)?;
    for shape in [&[7][..], &[7, 3], &[7, if dev.is_gpu() { 70_000 } else { 70 }]] {
        let x = random::<f64>(dev, shape, 2)?;
        layouts(&x)?
            .into_iter()
            .try_for_each(|own| Host::of(dense.matmul(&x))?.check(a.matmul(own), 1e-14, "a layout"))?;
    }
    let mut y = Array::full(dev, 9, f64::NAN)?;
    y.assign(a.matmul(1.0.into_expr().broadcast_to(7)))?;
    assert_eq!(y.to_vec()?, dense.sum_axis(1).to_vec()?);
    assert_eq!(a.rmatmul(Array::ones(dev, 9)?).to_vec()?, dense.sum_axis(0).to_vec()?);
    Ok(())
}

fn long_runs_of_one_place_add_up(dev: &Device) -> Result<()> {
    let triplets: Vec<_> = (0..6001).map(|n| (usize::from(n % 6 == 0), 0, f16::ONE)).collect();
    assert_eq!(Coo::from_triplets(dev, [2, 1], &triplets)?.data().cast::<f32>().to_vec()?, [5000.0, 1001.0]);
    Ok(())
}

fn coordinates_take_no_memory_for_the_shape(dev: &Device) -> Result<()> {
    let last = i32::MAX as usize - 1;
    let a = Coo::from_triplets(dev, [last + 1; 2], &[(last, last, 1), (0, last, 2)])?;
    assert_eq!(stack(a.coords(), 0).to_vec()?, [0, last as i64, last as i64, last as i64]);
    assert!(message(Coo::<f32>::from_triplets(dev, [last + 2, 1], &[])).contains("at most 2147483647 rows"));
    Ok(())
}

fn bad_indices_are_refused(dev: &Device) -> Result<()> {
    let list = |values: &[i64]| Array::from_slice(dev, values.len(), values);
    let (two, a) = (list(&[0, 1])?, Csr::from_triplets(dev, [2, 3], &[(0, 0, 1)])?);
    let messages = [
        (
            message(Csr::from_triplets(dev, [2, 3], &[(0, 0, 1), (1, 3, 1)])),
            "entry 1 is at [1, 3], outside shape [2, 3]",
        ),
        (message(Coo::new([2, 2], list(&[-1, 0])?, &two, &two)), "entry 0 is at [-1, 0]"),
        (message(Coo::new([2, 2], list(&[0])?, &two, &two)), "not shapes [[1], [2], [2]]"),
        (message(Csr::new([2, 2], list(&[0, 1, 2])?, list(&[0, 1 << 32])?, &two)), "outside"),
        (
            message(Csr::new([2, 2], list(&[0, 3, 2])?, &two, &two)),
            "`indptr` must have 3 numbers that go from 0 to 2",
        ),
        (message(Csr::new([2, 2], list(&[1, 1, 2])?, &two, &two)), "`indptr`"),
        (message(Csr::new([2, 2], list(&[])?, &two, &two)), "`indptr`"),
        (message(a.matmul(&two).eval()), "shape [2, 3] does not fit shape [2]"),
        (message(a.matmul(1).eval()), "does not fit shape []"),
        (message(a.rmatmul(list(&[1])?).eval()), "shape [1] by a sparse matrix of shape [2, 3]"),
        (message(a.matmul_sparse(&a)), "shapes [2, 3] and [2, 3]"),
    ];
    for (text, wanted) in messages {
        assert!(text.contains(wanted) && text.contains("sparse_matrices.rs"), "{text}");
    }
    Ok(())
}
