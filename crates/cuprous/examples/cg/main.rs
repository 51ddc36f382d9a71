//! Solves a sparse system by preconditioned conjugate gradients: `cargo run --release --example cg -- [MATRIX.mtx]`.

mod solver;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use cuprous::prelude::*;
use cuprous::sparse::Csr;

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// Solves A x = b for a symmetric, positive definite A, with the b that makes x all ones.
#[derive(Parser)]
struct Options {
    /// A Matrix Market file. Without one, A is the Laplacian on a square of 256 by 256 points
    #[arg(value_name = "MATRIX.mtx")]
    file: Option<PathBuf>,
    /// How far the residual must fall
    #[arg(long, default_value_t = 1e-10)]
    tolerance: f64,
    /// When to give up
    #[arg(long, value_name = "N", default_value_t = 100_000)]
    max_iterations: usize,
}

fn main() -> ExitCode {
    run(&Options::parse()).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(options: &Options) -> Result<()> {
    let dev = Device::auto()?;
    let a = match &options.file {
        Some(file) => sparse::mmread(&dev, file)?.to_csr()?,
        None => laplacian(&dev, 256)?,
    };
    let [rows, columns] = a.shape();
    println!("device: {dev}\nmatrix: {rows} by {columns}, with {} entries", a.nnz());
    // Almost any vector tells a matrix from its transpose.
    let probe = Rng::seed(1).normal::<f64>(&dev, columns)?;
    if rows != columns
        || linalg::norm(a.matmul(&probe) - a.rmatmul(&probe))
            .gt(1e-10 * linalg::norm(a.matmul(&probe)))
            .item()?
    {
        return Err("conjugate gradients need a symmetric matrix: for others there is `sparse::gmres`".into());
    }
    if !a.diagonal().gt(0.0).all().item()? {
        return Err("the matrix is not positive definite: its diagonal is not all above zero".into());
    }

    let (b, start) = (a.matmul(Array::ones(&dev, rows)?).eval()?, Instant::now());
    let (x, iterations) = solver::solve(&a, &b, options.tolerance, options.max_iterations)?;
    let residual = (linalg::norm(&b - a.matmul(&x)) / linalg::norm(&b).maximum(f64::MIN_POSITIVE)).item()?;
    println!(
        "iterations: {iterations}\ntime: {:.3} s\nrelative residual: {residual:.2e}",
        start.elapsed().as_secs_f64()
    );
    println!("greatest error: {:.2e}", linalg::vector_norm(&x - 1.0, f64::INFINITY, 0).item()?);
    // The residual that the recurrence keeps drifts a little from this one.
    if residual <= 10.0 * options.tolerance { Ok(()) } else { Err("it has not converged".into()) }
}

fn laplacian(dev: &Device, side: usize) -> cuprous::Result<Csr<f64>> {
    let mut triplets = Vec::new();
    for point in 0..side * side {
        triplets.push((point, point, 4.0));
        for (other, is_there) in
            [(point + 1, point % side + 1 < side), (point + side, point / side + 1 < side)]
        {
            triplets.extend([(point, other, -1.0), (other, point, -1.0)].into_iter().filter(|_| is_there));
        }
    }
    Csr::from_triplets(dev, [side * side; 2], &triplets)
}
