use std::fs;

use super::*;

fn run_with(arguments: &[&str]) -> Result<Clustering> {
    run(&Options::try_parse_from(["kmeans"].iter().chain(arguments))?)
}

fn run_on<T: cuprous::Scalar>(shape: &[usize], values: &[T], clusters: usize) -> Result<Clustering> {
    let directory = tempfile::tempdir()?;
    let path = directory.path().join("points.npy");
    npy::write(&path, Array::from_slice(&Device::cpu(), shape, values)?)?;
    run_with(&[path.to_str().unwrap(), "--clusters", &clusters.to_string()])
}

/// The iterations and the inertia of the same algorithm in plain Rust.
fn on_the_host(points: &[[f64; 3]], k: usize) -> (usize, f64) {
    let distance = |a: &[f64; 3], b: &[f64; 3]| (0..3).map(|d| (a[d] - b[d]).powi(2)).sum::<f64>();
    let (mut centres, mut previous, mut iterations) = (points[..k].to_vec(), Vec::new(), 0);
    loop {
        iterations += 1;
        let nearest =
            |p| (0..k).min_by(|&a, &b| distance(p, &centres[a]).total_cmp(&distance(p, &centres[b])));
        let labels: Vec<usize> = points.iter().filter_map(nearest).collect();
        if labels == previous {
            return (
                iterations,
                points.iter().zip(labels).map(|(p, label)| distance(p, &centres[label])).sum(),
            );
        }
        for (cluster, centre) in centres.iter_mut().enumerate() {
            let own: Vec<_> = points.iter().zip(&labels).filter(|&(_, &label)| label == cluster).collect();
            if !own.is_empty() {
                *centre = [0, 1, 2].map(|d| own.iter().map(|(p, _)| p[d]).sum::<f64>() / own.len() as f64);
            }
        }
        previous = labels;
    }
}

fn scattered_points() -> Vec<[f64; 3]> {
    (0..500).map(|n| [1.1, 2.3, 3.7].map(|pace| 100.0 * (pace * f64::from(n * n)).sin())).collect()
}

#[test]
fn it_agrees_with_the_host() -> Result<()> {
    let points = scattered_points();
    let (found, (iterations, inertia)) =
        (run_on(&[500, 3], points.as_flattened(), 7)?, on_the_host(&points, 7));
    assert!(found.has_converged && iterations > 3);
    assert_eq!(found.iterations, iterations);
    assert!((found.inertia / inertia - 1.0).abs() < 1e-12);

    let whole: Vec<_> = points.iter().map(|point| point.map(f64::round)).collect();
    let integers: Vec<_> = whole.as_flattened().iter().map(|&value| value as i16).collect();
    assert!((run_on(&[500, 3], &integers, 7)?.inertia / on_the_host(&whole, 7).1 - 1.0).abs() < 1e-6);
    Ok(())
}

#[test]
fn values_that_f32_would_round_stay_exact() -> Result<()> {
    assert_eq!(run_on(&[2, 1], &[1i64 << 40, (1 << 40) + 2], 1)?.inertia, 2.0);
    Ok(())
}

#[test]
fn an_empty_cluster_keeps_its_centre() -> Result<()> {
    // The second centre loses every tie at first, and wins both fives once the first has moved.
    assert_eq!(run_on(&[4, 1], &[5.0f32, 5.0, 20.0, 22.0], 2)?.inertia, 2.0);
    Ok(())
}

#[test]
fn generated_points_settle_at_once() -> Result<()> {
    let found = run_with(&["--points", "3000", "--dims", "32", "--clusters", "64"])?;
    assert_eq!(found.iterations, 2);
    // Uniform noise has a variance of 1/12.
    assert!((found.inertia / (3000.0 * 32.0 / 12.0) - 1.0).abs() < 0.05);
    Ok(())
}

#[test]
fn it_stops_at_the_limit() -> Result<()> {
    let x = Array::from_slice(&Device::auto()?, [500, 3], scattered_points().as_flattened())?;
    let found = lloyd::cluster(&x, 7, 2)?;
    assert!(found.iterations == 2 && !found.has_converged);
    Ok(())
}

#[test]
fn bad_input_gets_one_clear_line() -> Result<()> {
    let directory = tempfile::tempdir()?;
    let cut = directory.path().join("cut.npy");
    npy::write(&cut, Array::<f32>::ones(&Device::cpu(), [100, 2])?)?;
    fs::File::options().write(true).open(&cut)?.set_len(300)?;

    for (result, expected) in [
        (run_with(&[cut.to_str().unwrap()]), "truncated"),
        (run_with(&["--dims", "0"]), "not shape [50000, 0]"),
        (run_on(&[2], &[1, 2], 1), "not shape [2]"),
        (run_on::<u8>(&[0, 3], &[], 1), "not shape [0, 3]"),
        (run_on::<f32>(&[3, 0], &[], 1), "not shape [3, 0]"),
        (run_on(&[2, 1], &[1, 2], 0), "at least 1"),
        (run_on(&[2, 1], &[1, 2], 3), "3 clusters in 2 points"),
        (run_on(&[2, 1], &[1.0, f64::NAN], 1), "NaN or infinite"),
        (run_on(&[2, 1], &[f32::NEG_INFINITY, 1.0], 1), "NaN or infinite"),
        (run_on(&[2, 1], &[1e200, 1.0], 1), "overflow"),
    ] {
        let message = result.err().expect(expected).to_string();
        assert!(message.contains(expected) && !message.contains('\n'), "{message}");
    }
    Ok(())
}
