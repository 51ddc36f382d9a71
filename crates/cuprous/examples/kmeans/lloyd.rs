//! Lloyd's algorithm: label each point with its nearest centre, move each centre to the mean of its points.

use cuprous::Result;
use cuprous::prelude::*;

/// The most memory for the distances from one batch of points to every centre.
const BATCH_BYTES: usize = 1 << 30;
/// About how many sums the atomic additions are spread over, so that few threads want the same one.
const SPREAD: usize = 1 << 18;

pub(crate) struct Clustering {
    pub(crate) iterations: usize,
    pub(crate) has_converged: bool,
    /// The sum of the squared distances from each point to its centre.
    pub(crate) inertia: f64,
}

/// Clusters the rows of `x`, starting from the first `k` of them.
pub(crate) fn cluster<T: Float>(x: &Array<T>, k: usize, max_iterations: usize) -> Result<Clustering> {
    let [rows, _] = x.dims()?;
    let batch_rows = (BATCH_BYTES / (k * size_of::<T>())).max(1);
    let batches = || (0..rows).step_by(batch_rows).map(|start| s![start..start + batch_rows]);

    let mut centres = x.slice(s![..k])?.eval()?;
    let mut labels = Array::full(&x.device(), rows, -1i64)?;
    let mut previous = labels.eval()?;
    let (mut iterations, mut has_converged) = (0, false);
    while !has_converged && iterations < max_iterations {
        std::mem::swap(&mut labels, &mut previous);
        for batch in batches() {
            let nearest = squared_distances(x.slice(batch)?, &centres)?.argmin_axis(1);
            labels.slice_mut(batch)?.assign(nearest)?;
        }
        has_converged = labels.eq(&previous).all().item()?;
        if !has_converged {
            move_centres(x, &labels, &mut centres)?;
        }
        iterations += 1;
    }

    let mut inertia = 0.0;
    for batch in batches() {
        inertia += squared_distances(x.slice(batch)?, &centres)?.min_axis(1).cast::<f64>().sum().item()?;
    }
    Ok(Clustering { iterations, has_converged, inertia })
}

/// From each point to each centre. This fuses into one kernel, so the N×K×D differences are never stored.
fn squared_distances<'a, T: Float>(x: View<'a, T>, centres: &'a Array<T>) -> Result<Expr<'a, T>> {
    Ok((x.slice(s![.., NewAxis, ..])? - centres).powi(2).sum_axis(-1))
}

/// Moves each centre to the mean of its points. One that has none stays where it is.
fn move_centres<T: Float>(x: &Array<T>, labels: &Array<i64>, centres: &mut Array<T>) -> Result<()> {
    let (dev, [k, dims]) = (x.device(), centres.dims()?);
    let replicas = (SPREAD / centres.len()).clamp(1, 256);
    let mut sums = Array::zeros(&dev, [replicas, k, dims])?;
    let mut counts = Array::zeros(&dev, [replicas, k])?;
    add_points(Grid::cover(x.len()), x, labels, &mut sums, &mut counts)?;

    let counts = counts.sum_axis(0).reshape([k, 1]);
    let means = sums.sum_axis(0) / counts.cast::<f64>();
    centres.update(|old| counts.gt(0).select(means.cast::<T>(), old))
}

/// Each thread adds one coordinate of one point to its cluster, in one of the replicas.
#[kernel]
fn add_points<T: Float>(x: &[T], labels: &[i64], sums: NdRef<Atomic<f64>, 3>, counts: NdRef<Atomic<u64>, 2>) {
    let i = thread::global_x();
    if i < x.len() {
        let [replicas, _, dims] = sums.shape();
        let (row, column) = (i / dims, i % dims);
        let (replica, cluster) = (row % replicas, labels[row] as usize);
        sums[[replica, cluster, column]].fetch_add(x[i].to_f64());
        if column == 0 {
            counts[[replica, cluster]].fetch_add(1);
        }
    }
}
