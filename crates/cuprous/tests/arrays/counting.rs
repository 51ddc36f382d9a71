//! Counts of each number, and of each bin of a range.

use cuprous::prelude::*;
use cuprous::{Result, f16};

use crate::message;
use crate::reference::{Host, scrambled};

crate::cases! {
    numbers_are_counted,
    even_bins_agree_with_their_edges,
    any_real_number_has_a_bin,
    bad_bins_are_refused,
}

fn numbers_are_counted(dev: &Device) -> Result<()> {
    for (shape, len) in [([0, 3], 4), ([1, 1], 1), ([30, 101], 1000), ([300, 101], 10), ([2, 40_000], 256)] {
        let host = Host::new(&shape, |n| scrambled(n, len) as i64);
        let (x, mut counts) = (host.on(dev)?, Host::new(&[len], |_| 0));
        host.data.iter().for_each(|&number| counts.data[number as usize] += 1);
        counts.check(x.bincount(len), "an array")?;
        counts.check(x.t().bincount(len), "a view")?;
        Host::new(&[len], |n| (counts.data[n] * n as i64) as f64)
            .check(x.bincount_weighted(len, x.cast::<f64>()), "weights")?;
    }
    for bad in [-1, 3] {
        let found = message(Array::from_slice(dev, 2, &[0, bad])?.bincount(3).to_vec());
        assert!(found.contains(&format!("cannot count {bad}, which is outside 0..3")), "{found}");
        assert!(found.contains(file!()), "{found}");
    }
    Ok(())
}

/// Each edge and its two neighbours are among the values.
fn even_bins_agree_with_their_edges(dev: &Device) -> Result<()> {
    let ranges = [(10, 0.0, 1.0), (7, -0.3, 1e-3), (1, 2.0, 5.0), (1000, 99.0, 100.0), (50, 1e6, 1e6 + 9.0)];
    for (bins, low, high) in ranges.into_iter().chain([(3, -3e38, 3e38), (4, 0.0, 1e-40)]) {
        let edge = |n: usize| if n == bins { high } else { n as f64 * ((high - low) / bins as f64) + low };
        let edges: Vec<f32> = (0..=bins).map(|n| edge(n) as f32).collect();
        let near = edges.iter().flat_map(|&edge| [edge.next_down(), edge, edge.next_up()]);
        let values: Vec<f32> = near.chain([f32::NAN, f32::INFINITY, f32::MIN]).collect();
        let holds = |bin: usize, value: f32| {
            edges[bin] <= value && (value < edges[bin + 1] || bin + 1 == bins && value == edges[bins])
        };
        let counts =
            Host::new(&[bins], |bin| values.iter().filter(|&&value| holds(bin, value)).count() as i64);
        let x = Array::from_slice(dev, values.len(), &values)?;
        counts.check(x.histogram(bins, low..=high), &format!("{bins} bins from {low}"))?;
        counts.check(x.histogram_with_edges(Array::from_slice(dev, bins + 1, &edges)?), "given edges")?;
    }
    Ok(())
}

fn any_real_number_has_a_bin(dev: &Device) -> Result<()> {
    let n = Array::<i32>::arange(dev, 0..9000)?;
    let x = &n % 9;
    let expected = [2000, 2000, 3000];
    assert_eq!(x.histogram(3, 0.0..=6.0).to_vec()?, expected);
    assert_eq!(x.cast::<u8>().histogram(3, 0.0..=6.0).to_vec()?, expected);
    assert_eq!(x.cast::<f16>().histogram(3, 0.0..=6.0).to_vec()?, expected);
    assert_eq!(x.cast::<f64>().reshape([90, 100]).t().histogram(3, 0.0..=6.0).to_vec()?, expected);
    assert_eq!(x.histogram(2, 4.0..=4.0).to_vec()?, [0, 1000]);
    assert_eq!(x.slice(s![..0]).histogram(2, 0.0..=1.0).to_vec()?, [0, 0]);
    assert_eq!(x.max().histogram_with_edges(n.slice(s![6..9])?).to_vec()?, [0, 1]);
    Ok(())
}

fn bad_bins_are_refused(dev: &Device) -> Result<()> {
    let x = Array::<f32>::ones(dev, [2, 2])?;
    for (bins, low, high) in [(0, 0.0, 1.0), (2, 1.0, 0.0), (2, 0.0, f64::NAN), (2, 0.0, f64::INFINITY)] {
        assert!(message(x.histogram(bins, low..=high).eval()).contains("a finite range that rises"));
    }
    assert!(message(x.histogram(usize::MAX, 0.0..=1.0).eval()).contains("more elements than can be counted"));
    assert!(message(x.histogram_with_edges(&x).eval()).contains("not shape [2, 2]"));
    assert!(message(x.histogram_with_edges(x.slice(s![0, ..1])?).eval()).contains("two edges or more"));
    Ok(())
}
