//! Clusters points with k-means: `cargo run --release --example kmeans -- [POINTS.npy] [--clusters K]`.

mod lloyd;
mod sample;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use cuprous::prelude::*;
use lloyd::Clustering;

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

const MAX_ITERATIONS: usize = 10_000;

/// Clusters points with Lloyd's algorithm, from the first K of them until no label changes.
#[derive(Parser)]
struct Options {
    /// A 2-D .npy file of numbers, with a point in each row. Without one, points are generated
    #[arg(value_name = "POINTS.npy")]
    file: Option<PathBuf>,
    /// How many clusters to find
    #[arg(long, value_name = "K", default_value_t = 8)]
    clusters: usize,
    /// How many points to generate
    #[arg(long, value_name = "N", default_value_t = 50_000, conflicts_with = "file")]
    points: usize,
    /// How many coordinates a generated point has
    #[arg(long, value_name = "D", default_value_t = 16, conflicts_with = "file")]
    dims: usize,
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(_) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<Clustering> {
    let &Options { ref file, clusters, points, dims } = options;
    if clusters == 0 {
        return Err("--clusters must be at least 1".into());
    }
    let dev = Device::auto()?;
    println!("device: {dev}");
    let Some(file) = file else { return report(&sample::blobs(&dev, points, dims, clusters)?, clusters) };
    if let Ok(x) = npy::read::<f32>(&dev, file) {
        return report(&x, clusters);
    }
    // Other types are clustered in f32 too, which is faster, if that changes none of the values.
    let wide = npy::read_as::<f64>(&dev, file)?;
    let narrow = wide.cast::<f32>();
    if narrow.cast::<f64>().eq(&wide).all().item()? {
        report(&narrow.eval()?, clusters)
    } else {
        report(&wide, clusters)
    }
}

fn report<T: Float>(x: &Array<T>, clusters: usize) -> Result<Clustering> {
    check(x, clusters)?;
    println!("points: {:?} of {}, in {clusters} clusters", x.shape(), std::any::type_name::<T>());
    let start = Instant::now();
    let found = lloyd::cluster(x, clusters, MAX_ITERATIONS)?;
    println!("iterations: {}", found.iterations);
    println!("time: {:.3} s", start.elapsed().as_secs_f64());
    println!("inertia: {}", found.inertia);
    if !found.has_converged {
        eprintln!("warning: stopped at the limit of {MAX_ITERATIONS} iterations, with labels still changing");
    }
    Ok(found)
}

fn check<T: Float>(x: &Array<T>, clusters: usize) -> Result<()> {
    let &[rows @ (1..), dims @ (1..)] = x.shape() else {
        let shape = x.shape();
        return Err(format!("the points need 2 axes, with rows and columns, not shape {shape:?}").into());
    };
    if clusters > rows {
        return Err(format!("cannot find {clusters} clusters in {rows} points: lower --clusters").into());
    }
    // `max` gives NaN if there is one.
    let largest = x.abs().max().item()?.to_f64();
    if !largest.is_finite() {
        return Err("the points hold NaN or infinite values: remove or replace them".into());
    }
    if T::of((2.0 * largest).powi(2) * dims as f64).to_f64().is_infinite() {
        return Err(
            format!("squared distances overflow with values of {largest:.1e}: scale them down").into()
        );
    }
    Ok(())
}
