//! Lloyd's algorithm: label each point with its nearest centre, move each centre to the mean of its points.

use cuprous::Result;
use cuprous::prelude::*;

/// The most memory for the distances from one batch of points to every centre.
const BATCH_BYTES: usize = 1 << 30;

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

    let mut centres = x.slice(s![..k])?.eval()?;
    let mut labels = Array::full(&x.device(), rows, -1i64)?;
    let mut previous = labels.eval()?;
    let (mut iterations, mut has_converged) = (0, false);
    while !has_converged && iterations < max_iterations {
        std::mem::swap(&mut labels, &mut previous);
        for batch in (0..rows).step_by(batch_rows).map(|start| s![start..start + batch_rows]) {
            let nearest = squared_distances(x.slice(batch)?, &centres)?.argmin_axis(1);
            labels.slice_mut(batch)?.assign(nearest)?;
        }
        has_converged = labels.eq(&previous).all().item()?;
        if !has_converged {
            move_centres(x, &labels, &mut centres)?;
        }
        iterations += 1;
    }

    let inertia = (x - centres.take(&labels, 0)).powi(2).cast::<f64>().sum().item()?;
    Ok(Clustering { iterations, has_converged, inertia })
}

/// From each point to each centre. This fuses into one kernel, so the N×K×D differences are never stored.
fn squared_distances<'a, T: Float>(x: View<'a, T>, centres: &'a Array<T>) -> Result<Expr<'a, T>> {
    Ok((x.slice(s![.., NewAxis, ..])? - centres).powi(2).sum_axis(-1))
}

/// Moves each centre to the mean of its points. One that has none stays where it is.
fn move_centres<T: Float>(x: &Array<T>, labels: &Array<i64>, centres: &mut Array<T>) -> Result<()> {
    let (dev, [k, dims]) = (x.device(), centres.dims()?);
    // Millions of terms need more bits than f32 has.
    let (sums, counts) = (Array::zeros(&dev, [k, dims])?, Array::<i64>::zeros(&dev, [k, 1])?);
    let count = counts.scatter_add(labels, 0, 1);
    let means = sums.scatter_add(labels, 0, x.cast::<f64>()) / count.cast::<f64>();
    centres.update(|old| count.gt(0).select(means.cast::<T>(), old))
}
