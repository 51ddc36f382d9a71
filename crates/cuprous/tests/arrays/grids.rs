//! Evenly spaced numbers, grids of them, and arrays with the shapes of others.

use cuprous::prelude::*;
use cuprous::{Indexing, Result, broadcast_arrays, broadcast_shapes, meshgrid};

use crate::message;
use crate::reference::Host;

crate::cases! {
    steps_go_either_way,
    even_spaces_end_exactly,
    endless_ranges_are_refused,
    grids_follow_their_indexing,
    a_grid_is_evaluated_and_assigned_whole,
    shapes_broadcast_together,
    arrays_are_made_like_others,
}

fn steps_go_either_way(dev: &Device) -> Result<()> {
    assert_eq!(Array::<i64>::arange_by(dev, 1, 7, 3)?.to_vec()?, [1, 4]);
    assert_eq!(Array::<f32>::arange_by(dev, 5, -2, -3)?.to_vec()?, [5.0, 2.0, -1.0]);
    assert_eq!(Array::<i32>::arange_by(dev, -128i8, 127, 127)?.to_vec()?, [-128, -1, 126]);
    assert_eq!(Array::<u64>::arange_by(dev, 1, u64::MAX, 1 << 63)?.to_vec()?, [1, (1 << 63) + 1]);
    assert_eq!(Array::<f32>::arange_by(dev, 1.0, 0.1, -0.25)?.to_vec()?, [1.0, 0.75, 0.5, 0.25]);
    for (start, stop, step) in [(3, 3, 1), (3, 2, 5), (2, 3, -1)] {
        assert_eq!(Array::<u8>::arange_by(dev, start, stop, step)?.shape(), [0]);
        assert_eq!(Array::<u8>::arange_by(dev, start as f32, stop as f32, step as f32)?.shape(), [0]);
    }
    Ok(())
}

fn even_spaces_end_exactly(dev: &Device) -> Result<()> {
    for len in [2, 50, 1025] {
        let x = Array::<f64>::linspace(dev, 0.1..=-0.7, len)?.to_vec()?;
        assert_eq!((x.len(), x[0], x[len - 1]), (len, 0.1, -0.7));
        assert!(x.windows(2).all(|pair| (pair[0] - pair[1] - 0.8 / (len - 1) as f64).abs() < 1e-15));
    }
    for (len, expected) in [(0, &[][..]), (1, &[2.0])] {
        assert_eq!(Array::<f32>::linspace(dev, 2.0..=3.0, len)?.to_vec()?, expected);
        assert_eq!(Array::<f32>::linspace(dev, 2.0..3.0, len)?.to_vec()?, expected);
    }
    Ok(())
}

fn endless_ranges_are_refused(dev: &Device) -> Result<()> {
    assert!(message(Array::<f32>::arange_by(dev, 0, 5, 0)).contains("from 0 to 5 in steps of 0"));
    for (stop, step) in [(1.0, 0.0), (f64::NAN, 1.0), (f64::INFINITY, 1.0), (1.0, f64::INFINITY)] {
        assert!(message(Array::<f32>::arange_by(dev, 0.0, stop, step)).contains("cannot count"));
    }
    assert!(message(Array::<f32>::arange_by(dev, 0.0, 1e300, 1.0)).contains("shape"));
    assert!(message(Array::<f32>::linspace(dev, 0.0.., 3)).contains("both ends"));
    assert!(message(Array::<f32>::linspace(dev, 0.0..=f64::INFINITY, 3)).contains("no finite step"));
    Ok(())
}

fn grids_follow_their_indexing(dev: &Device) -> Result<()> {
    let [a, b, c] = [2, 3, 4].map(|len| Array::<usize>::arange(dev, 0..len));
    let (a, b, c, positions) = (a?, b?, c?, Host::new(&[2, 3, 4], |n| n));
    for (indexing, order) in [(Indexing::Ij, [0, 1, 2]), (Indexing::Xy, [1, 0, 2])] {
        let [i, j, k] = meshgrid([&a, &b, &c], indexing);
        assert_eq!(i.shape()?, k.shape()?);
        positions.permute(&order).check(12 * i + 4 * j + k, "a grid")?;
        assert_eq!(meshgrid([&b], indexing)[0].to_vec()?, [0, 1, 2]);
    }
    let message = message(meshgrid([a.view(), c.reshaped([2, 2])?], Indexing::Ij)[0].eval());
    assert!(message.contains("one axis") && message.contains("tests/arrays/grids.rs"), "{message}");
    Ok(())
}

fn a_grid_is_evaluated_and_assigned_whole(dev: &Device) -> Result<()> {
    let v = Array::<i32>::arange(dev, 0..2)?;
    let [mut x, mut y] = eval(meshgrid([&v, &v], Indexing::Xy))?;
    assert_eq!([x.to_vec()?, y.to_vec()?], [[0, 1, 0, 1], [0, 0, 1, 1]]);
    assign([&mut x, &mut y], meshgrid([&v, &v], Indexing::Ij))?;
    assert_eq!([x.to_vec()?, y.to_vec()?], [[0, 0, 1, 1], [0, 1, 0, 1]]);
    Ok(())
}

fn shapes_broadcast_together(dev: &Device) -> Result<()> {
    assert_eq!(broadcast_shapes([&[2, 1, 0][..], &[3, 1], &[]])?, [2, 3, 0]);
    assert!(message(broadcast_shapes([2, 3])).contains("[2] and [3]"));
    let x = Array::<i32>::arange(dev, 0..2)?;
    let [across, down] = broadcast_arrays([x.view(), x.expand_dims(1)?]);
    assert_eq!((across.to_vec()?, down.to_vec()?), (vec![0, 1, 0, 1], vec![0, 0, 1, 1]));
    let long = x.slice(s![0])?.broadcast_to(1 << 40)?;
    assert!(message(meshgrid([&long, &long], Indexing::Ij)[0].shape()).contains("shape"));
    Ok(())
}

fn arrays_are_made_like_others(dev: &Device) -> Result<()> {
    let x = Array::full(dev, [2, 3], 9i16)?;
    let made = [Array::zeros_like(&x.t())?, Array::ones_like(&x.t())?, Array::full_like(&x.t(), 2)?];
    for (value, made) in (0..).zip(made) {
        assert_eq!(made.device().to_string(), dev.to_string());
        Host::new(&[3, 2], |_| value).check(made, "an array like another")?;
    }
    Ok(())
}
