//! Sizes at which NVIDIA's libraries overflow a grid or a count. The CPU gets the same work, smaller.

use cuprous::linalg::{Diagonal, Mode, Triangle};
use cuprous::nn::{Conv, Pool};
use cuprous::prelude::*;
use cuprous::sparse::Csr;
use cuprous::{Result, bf16};

crate::cases! {
    huge_numbers_of_right_sides,
    huge_sparse_products,
    huge_columns_are_orthogonalised,
    huge_pools,
    huge_products,
    huge_volumes_of_halves,
}

fn size(dev: &Device, on_gpu: usize) -> usize {
    if dev.is_gpu() { on_gpu } else { 12 }
}

fn huge_numbers_of_right_sides(dev: &Device) -> Result<()> {
    let a = Array::from_slice(dev, [2, 2], &[2.0f32, 0.0, 2.0, 4.0])?;
    let x = Array::arange(dev, 0..size(dev, 1_100_000))?;
    let (x, batch) = (x.broadcast_to([2, x.len()])?, a.broadcast_to([3, 2, 2])?);
    let (b, sparse) = (a.matmul(&x).eval()?, Csr::from_dense(&a)?);
    let products =
        [sparse.matmul(&x).eval()?, sparse.to_csc()?.matmul(&x).eval()?, sparse.to_coo()?.matmul(&x).eval()?];
    assert!(stack(products, 0).eq(&b).all().item()?);
    for found in [
        linalg::solve(&a, &b)?,
        linalg::solve(&batch, &b)?,
        linalg::solve_triangular(&batch, &b, Triangle::Lower, Diagonal::Stored)?,
    ] {
        assert!(found.eq(&x).all().item()?);
    }
    Ok(())
}

/// It has over 2³¹ terms.
fn huge_sparse_products(dev: &Device) -> Result<()> {
    let dense = Rng::seed(1).integers(dev, [size(dev, 2701); 2], 0..3)?.eq(0).cast::<f32>().eval()?;
    let a = Csr::from_dense(&dense)?;
    assert!(a.matmul_sparse(&a)?.to_dense().eq(dense.matmul(&dense)).all().item()?);
    Ok(())
}

fn huge_columns_are_orthogonalised(dev: &Device) -> Result<()> {
    let a = Rng::seed(1).normal::<f64>(dev, [size(dev, 20_000_000), 2])?;
    let (q, r) = linalg::qr(&a, Mode::Reduced)?;
    assert!(q.matmul(&r).isclose(&a, 0.0, 1e-9).all().item()?);
    assert!(q.t().matmul(&q).isclose(Array::eye(dev, [2, 2], 0)?, 0.0, 1e-12).all().item()?);
    assert!(linalg::svdvals(&a)?.isclose(linalg::svdvals(&r)?, 1e-12, 0.0).all().item()?);
    Ok(())
}

fn huge_pools(dev: &Device) -> Result<()> {
    for (shape, window) in [
        ([size(dev, 70_000), 1, 4], 2),
        ([1, 1, size(dev, 9_000_000)], size(dev, 2049)),
        ([2, 2, size(dev, 3_000_000)], 9),
    ] {
        let x = Array::<f32>::arange(dev, 0..shape.iter().product::<usize>())?;
        let (x, pool) = (x.reshaped(shape)?, Pool::max(window).stride(1));
        let y = pool.forward(&x).eval()?;
        assert!(y.eq(x.slice(s![.., .., window - 1..])?).all().item()?, "{shape:?}");
        assert!(pool.backward(&y, &x).slice(s![.., .., window - 1..]).eq(&y).all().item()?, "{shape:?}");
    }
    Ok(())
}

/// The result has over 2³¹ elements.
fn huge_products(dev: &Device) -> Result<()> {
    let rows = size(dev, (1 << 26) + 3);
    let a = Rng::seed(1).integers::<u8>(dev, [rows, 16], 0..4)?.cast::<bf16>().eval()?;
    let product = a.matmul(Array::ones(dev, [16, 32])?).eval()?;
    assert!(product.eq(a.sum_axis(keep(1))).all().item()?);
    Ok(())
}

fn huge_volumes_of_halves(dev: &Device) -> Result<()> {
    let ([channels, side], mut rng) = ([size(dev, 128) / 4, size(dev, 96) / 2], Rng::seed(1));
    let mut draw = |shape: [usize; 5]| rng.integers::<i8>(dev, shape, -1..2)?.cast::<f32>().eval();
    let (x, w, conv) = (
        draw([1, channels, side, side, side])?,
        draw([channels, channels, 3, 3, 3])?,
        Conv::new().padding(1),
    );
    assert!(
        conv.forward(x.cast::<bf16>(), w.cast())
            .cast::<f32>()
            .isclose(conv.forward(&x, &w), 0.004, 0.01)
            .all()
            .item()?
    );
    Ok(())
}
