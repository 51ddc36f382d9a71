//! Writing to arrays and views, at any alignment and with any overlap.

use cuprous::prelude::*;
use cuprous::{Number, Result, f16};

use crate::reference::Host;
use crate::samples::{Exact, Sample};

crate::cases! {
    values_are_broadcast_to_the_target,
    only_the_view_is_written,
    an_update_reads_the_old_values,
    overlapping_slices_read_the_old_values,
    every_offset_works_for_inputs_and_outputs,
    rows_may_each_have_another_alignment,
}

fn values_are_broadcast_to_the_target(dev: &Device) -> Result<()> {
    let (mut x, row) = (Array::<i32>::zeros(dev, [2, 3])?, Array::<i32>::arange(dev, 1..4)?);
    x.assign(7)?;
    assert_eq!(x.to_vec()?, [7; 6]);
    x.assign(&row)?;
    assert_eq!(x.to_vec()?, [1, 2, 3, 1, 2, 3]);
    x.slice_mut(s![1])?.assign(row.flip(0)?.reshaped([1, 1, 3])?)?;
    x.slice_mut(s![..0])?.assign(&row)?;
    assert_eq!(x.to_vec()?, [1, 2, 3, 3, 2, 1]);
    Ok(())
}

fn only_the_view_is_written(dev: &Device) -> Result<()> {
    let (mut x, values) = (Array::<i32>::zeros(dev, [3, 4])?, Array::from_slice(dev, [2, 2], &[1, 2, 3, 4])?);
    x.slice_mut(s![..;-2, 1..;2])?.assign(&values)?;
    x.slice_mut(s![1..])?.slice_mut(s![.., 0])?.update(|column| column - 5)?;
    assert_eq!(x.to_vec()?, [0, 3, 0, 4, -5, 0, 0, 0, -5, 1, 0, 2]);
    Ok(())
}

fn an_update_reads_the_old_values(dev: &Device) -> Result<()> {
    let mut host = Host::new(&[300, 300], |n| n as i32);
    let mut x = host.on(dev)?;
    x.update(|x| &x + &x)?;
    host = host.zip(&host, |a, b| a + b);
    host.check(&x, "in place")?;
    x.update(|x| x.t() - x)?;
    host = host.permute(&[1, 0]).zip(&host, |a, b| a - b);
    host.check(&x, "less its transpose")?;
    x.update(|x| &x - x.slice(s![0]))?;
    host = host.zip(&host.pick(0, &[0]), |a, b| a - b);
    host.check(&x, "less its first row")?;
    x.update(|x| &x - x.max_axis(0))?;
    host =
        host.zip(&host.reduce(&[0], |column| column.iter().copied().fold(i32::MIN, i32::max)), |a, b| a - b);
    host.check(&x, "less a reduction")?;
    x.update(|x| x.t().reshape(REST).flip(0).reshape([300, 300]))?;
    host.permute(&[1, 0]).flip(0).flip(1).check(&x, "through a reshape")
}

fn overlapping_slices_read_the_old_values(dev: &Device) -> Result<()> {
    let mut host: Vec<i32> = (0..100_001).collect();
    let mut x = Array::from_slice(dev, host.len(), &host)?;
    x.update_slice(s![1..], |x| x.slice(s![..-1]))?;
    host.copy_within(..100_000, 1);
    x.update_slice(s![..-4], |x| x.slice(s![4..]))?;
    host.copy_within(4.., 0);
    x.update_slice(s![..;-1], |x| x)?;
    host.reverse();
    x.update_slice(s![0], |x| x.slice(s![-9]))?;
    host[0] = host[100_001 - 9];
    assert!(x.to_vec()? == host);
    Ok(())
}

fn every_offset_works_for_inputs_and_outputs(dev: &Device) -> Result<()> {
    fn check<T: Sample + Number>(dev: &Device) -> Result<()> {
        const LEN: usize = 83;
        let host = Host::new(&[LEN + 32], |n| T::nearest(Exact::Whole(n as i128)));
        let (x, offsets) = (host.on(dev)?, 16 / size_of::<T>());
        for (from, to) in (0..offsets).flat_map(|from| (0..offsets).map(move |to| (from, to))) {
            let (mut y, mut expected) = (host.on(dev)?, host.clone());
            let input = x.slice(s![from..from + LEN])?;
            y.slice_mut(s![to..to + LEN])?.update(|y| y + input)?;
            (0..LEN).for_each(|n| expected.data[to + n] += host.data[from + n]);
            expected.check(&y, &format!("offset {from} added to offset {to}"))?;
        }
        Ok(())
    }
    check::<u8>(dev)?;
    check::<f16>(dev)?;
    check::<f32>(dev)?;
    check::<f64>(dev)?;
    let x = Array::<f16>::arange(dev, 0..20)?;
    let odd = Host::new(&[17], |n| f16::from(2 * n as u8 + 3));
    odd.check(x.slice(s![1..18])? + x.slice(s![2..19])?, "neighbours")
}

fn rows_may_each_have_another_alignment(dev: &Device) -> Result<()> {
    for (from, to) in [(17, 16), (18, 24), (20, 24), (16, 18), (16, 17)] {
        let (source, mut expected) = (Host::new(&[5, from], |n| n as u8), Host::new(&[5, to], |_| -1.0f32));
        let mut target = expected.on(dev)?;
        target.slice_mut(s![.., ..12])?.assign(source.on(dev)?.slice(s![.., ..12])?.cast())?;
        for (row, column) in (0..60).map(|n| (n / 12, n % 12)) {
            expected.data[row * to + column] = source.data[row * from + column].into();
        }
        expected.check(&target, &format!("rows of {from} in rows of {to}"))?;
    }
    Ok(())
}
