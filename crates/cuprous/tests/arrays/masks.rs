//! Selections whose size depends on the data.

use cuprous::Result;
use cuprous::prelude::*;

use crate::message;
use crate::reference::{Host, scrambled};

crate::cases! {
    masks_have_any_length_and_density,
    every_view_is_compressed,
    parts_are_chosen_along_an_axis,
    values_are_assigned_under_a_mask,
    nonzero_gives_coordinates,
    only_chosen_elements_are_computed,
    parts_repeat_by_their_counts,
    huge_masks_are_counted_in_64_bits,
}

fn chosen<T: Copy>(host: &Host<T>, keeps: impl Fn(usize) -> bool) -> Host<T> {
    let kept: Vec<usize> = (0..host.data.len()).filter(|&n| keeps(n)).collect();
    host.reshape(&[host.data.len()]).pick(0, &kept)
}

fn masks_have_any_length_and_density(dev: &Device) -> Result<()> {
    for len in [0, 1, 7, 33, 1023, 1024, 1025, 8193, 20_000] {
        let host = Host::new(&[len], |n| n as i64);
        let x = host.on(dev)?;
        for percent in [0, 1, 50, 100] {
            let flags = Host::new(&[len], |n| scrambled(n, 100) < percent);
            let (mask, expected) = (flags.on(dev)?, chosen(&host, |n| flags.data[n]));
            expected.check(x.compress(&mask)?, &format!("{percent}% of {len}"))?;
            expected.check(mask.flatnonzero()?, "the positions")?;
            assert_eq!(mask.count_nonzero().item()?, expected.data.len() as i64);
        }
    }
    Ok(())
}

fn every_view_is_compressed(dev: &Device) -> Result<()> {
    let host = Host::new(&[70, 36], |n| scrambled(n, 100) as u8);
    let x = host.on(dev)?;
    for (host, view) in [
        (host.clone(), x.slice(s![..])?),
        (host.permute(&[1, 0]), x.t()),
        (host.flip(1), x.flip(1)?),
        (host.pick(1, &(1..36).collect::<Vec<_>>()), x.slice(s![.., 1..])?),
        (host.pick(0, &[3]).broadcast_to(&[50, 36]), x.slice(s![3])?.broadcast_to([50, 36])?),
    ] {
        chosen(&host, |n| host.data[n] > 40).check(view.compress(view.gt(40))?, "a view")?;
    }
    let triples = Host::new(&[1500], |n| [n as u16; 3]);
    let mask = Host::new(&[1500], |n| n % 3 == 0).on(dev)?;
    chosen(&triples, |n| n % 3 == 0).check(triples.on(dev)?.compress(&mask)?, "triples")
}

fn parts_are_chosen_along_an_axis(dev: &Device) -> Result<()> {
    let host = Host::new(&[3, 3, 2], |n| n as i32);
    let (x, mask) = (host.on(dev)?, Array::from_slice(dev, 3, &[true, false, true])?);
    host.pick(0, &[0, 2]).check(x.compress(&mask)?, "planes")?;
    host.pick(0, &[0, 2]).check(x.compress_axis(&mask, 0)?, "planes")?;
    host.pick(1, &[0, 2]).check(x.compress_axis(&mask, -2)?, "rows")?;
    host.reshape(&[9, 2]).pick(0, &[7, 8]).check(x.compress(x.min_axis(2).gt(12))?, "pairs")?;
    host.reshape(&[1, 3, 3, 2]).check(x.compress(true)?, "everything")?;
    assert_eq!((x.compress(false)?.shape(), x.sum().compress(true)?.shape()), (&[0, 3, 3, 2][..], &[1][..]));
    let found = message(x.t().compress(&mask));
    assert!(found.contains("shape [3] does not match the first axes of shape [2, 3, 3]"), "{found}");
    assert!(message(x.compress_axis(&mask, 2)).contains("does not match axis 2 of shape [3, 3, 2]"));
    Ok(())
}

fn values_are_assigned_under_a_mask(dev: &Device) -> Result<()> {
    let (host, flags) =
        (Host::new(&[120, 90], |n| n as i32), Host::new(&[120, 90], |n| scrambled(n, 3) == 0));
    let (mut x, mask) = (host.on(dev)?, flags.on(dev)?);
    x.assign_where(&mask, (-&x).compress(&mask)?)?;
    Host::new(&host.shape, |n| if flags.data[n] { -host.data[n] } else { host.data[n] })
        .check(&x, "a round trip")?;

    let (mut y, rows) = (Array::zeros(dev, [3, 2])?, Array::from_slice(dev, 3, &[false, true, true])?);
    let values = Array::from_slice(dev, [2, 2], &[1, 2, 3, 4])?;
    y.slice_mut(s![..;-1])?.assign_where(&rows, &values)?;
    assert_eq!(y.to_vec()?, [3, 4, 1, 2, 0, 0]);
    y.assign_where(&rows, values.slice(s![1])?)?;
    y.assign_where(!&rows, values.slice(s![..1, ..1])?)?;
    y.assign_where(&rows & false, values.slice(s![..0])?)?;
    y.assign_where(false, 9)?;
    assert_eq!(y.to_vec()?, [1, 1, 3, 4, 3, 4]);
    let found = message(y.assign_where(!&rows, &values));
    assert!(found.contains("[2, 2]") && found.contains("[1, 2]") && found.contains(file!()), "{found}");
    assert!(message(y.assign_where(values.gt(0), 0)).contains("does not match the first axes"));
    Ok(())
}

fn nonzero_gives_coordinates(dev: &Device) -> Result<()> {
    let host = Host::new(&[5, 1, 7, 40], |n| [0.0, -0.0, f32::NAN, 2.0][scrambled(n, 4)]);
    let x = host.on(dev)?;
    let at = x.nonzero()?;
    assert_eq!(at.len(), 4);
    for (axis, step) in [280, 280, 40, 1].into_iter().enumerate() {
        let coordinates = Host::new(&host.shape, |n| (n / step % host.shape[axis]) as i64);
        chosen(&coordinates, |n| host.data[n] != 0.0).check(&at[axis], "coordinates")?;
    }
    let count = |row: &[f32]| row.iter().filter(|&&value| value != 0.0).count() as i64;
    host.reduce(&[0, 3], count).check(x.count_nonzero_axis([0, -1]), "counts")?;
    assert!(x.slice(s![..0])?.nonzero()?.iter().all(|axis| axis.shape() == [0]));
    assert!(message(x.sum().nonzero()).contains("needs an axis"));
    Ok(())
}

fn only_chosen_elements_are_computed(dev: &Device) -> Result<()> {
    let x = Array::from_slice(dev, 4, &[0i32, 2, 0, 5])?;
    assert_eq!((10 / &x).compress(x.ne(0))?.to_vec()?, [5, 2]);
    assert!(message(x.compress((10 / &x).gt(1))).contains("by zero"));
    assert!(message((10 / &x).compress(x.lt(5))?.to_vec()).contains("by zero"));
    assert_eq!(x.flatnonzero()?.to_vec()?, [1, 3]);
    Ok(())
}

fn parts_repeat_by_their_counts(dev: &Device) -> Result<()> {
    let (host, counts) = (Host::new(&[2, 300], |n| n as i32), Host::new(&[300], |n| scrambled(n, 4) as i64));
    let picked: Vec<usize> = (0..300).flat_map(|n| vec![n; counts.data[n] as usize]).collect();
    let x = host.on(dev)?;
    host.pick(1, &picked).check(x.repeat_each(counts.on(dev)?, 1)?, "columns")?;
    host.pick(0, &[0, 0, 1, 1]).check(x.repeat_each(2, 0)?, "rows")?;
    host.pick(0, &[]).check(x.repeat_each(0, 0)?, "nothing")?;
    host.pick(0, &[]).check(x.slice(s![..0])?.repeat_each(3, 0)?, "nothing")?;
    let refusal =
        |counts: &[i64]| Result::Ok(message(x.repeat_each(Array::from_slice(dev, counts.len(), counts)?, 0)));
    assert!(refusal(&[3, -1])?.contains("cannot repeat a part -1 times"));
    assert!(refusal(&[i64::MAX, 1])?.contains("more parts than can be counted"));
    assert!(refusal(&[1, 2, 3])?.contains("[3]"));
    assert!(refusal(&[1 << 62, 0])?.contains("more elements than can be counted"));
    Ok(())
}

/// The CPU would take minutes over the full length.
fn huge_masks_are_counted_in_64_bits(dev: &Device) -> Result<()> {
    let len = if dev.is_gpu() { (1usize << 32) + 3 } else { 20_003 };
    let mut x = Array::<u8>::zeros(dev, len)?;
    let at = Array::from_slice(dev, 2, &[len as i64 / 2, len as i64 - 1])?;
    x.update(|x| x.scatter_add(&at, 0, 9))?;
    assert_eq!(x.flatnonzero()?.to_vec()?, at.to_vec()?);
    let rest = (&x + 1).compress(x.eq(0))?;
    assert_eq!((rest.len(), rest.eq(1).all().item()?), (len - 2, true));
    assert_eq!(x.cast::<i64>().bincount(10).slice(s![..;9]).to_vec()?, [len as i64 - 2, 2]);
    Ok(())
}
