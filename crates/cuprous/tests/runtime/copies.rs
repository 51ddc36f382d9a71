//! Copies to, from and between devices.

use cuprous::Result;
use cuprous::prelude::*;

use crate::message;
use crate::support::{delay, spoilt};

crate::cases![
    every_size_goes_there_and_back,
    an_upload_has_read_its_slice_when_it_returns,
    any_view_is_copied_between_any_memories,
    a_download_owns_what_it_carries,
    a_copy_carries_a_failure,
];

fn every_size_goes_there_and_back(dev: &Device) -> Result<()> {
    let all: Vec<u8> = (0..251).collect::<Vec<_>>().repeat(70_000);
    // Around the sizes at which a copy is shared among cores, staged, and cut into pieces.
    for len in [0, 1, 4097, (1 << 20) - 1, 1 << 20, (4 << 20) + 1, 8 << 20, (16 << 20) + 3] {
        let data = &all[1..=len];
        let x = Array::from_slice(dev, len, data)?;
        assert!(x.to_vec()? == data && x.download()?.wait()? == data, "{len}");
        assert!(
            x.copy_to(&Device::cpu())?.copy_to(dev)?.slice(s![len / 3..])?.to_vec()? == data[len / 3..],
            "{len}"
        );
    }
    Ok(())
}

fn an_upload_has_read_its_slice_when_it_returns(dev: &Device) -> Result<()> {
    let (mut data, mut arrays) = (vec![0; 5000], Vec::new());
    delay(dev)?;
    // More than the pool of pinned memory has blocks.
    for n in 0..300 {
        data.fill(n);
        arrays.push(Array::from_slice(dev, data.len(), &data)?);
    }
    (0..).zip(&arrays).try_for_each(|(n, x)| x.to_vec().map(|found| assert!(found == [n; 5000], "{n}")))
}

fn any_view_is_copied_between_any_memories(dev: &Device) -> Result<()> {
    let places = || {
        let shape = [2, 3];
        let own = [
            Array::<i16>::zeros(dev, shape)?,
            Array::zeros(&dev.new_stream()?, shape)?,
            Array::zeros(&Device::cpu(), shape)?,
        ];
        Result::Ok(own.into_iter().chain([Array::pinned(dev, shape)?, Array::unified(dev, shape)?]))
    };
    for mut source in places()? {
        source.copy_from(Array::<i16>::arange(dev, 0..6)?.reshaped([2, 3])?)?;
        for mut target in places()? {
            target.copy_from(&source)?;
            target.slice_mut(s![.., 0])?.copy_from(source.slice(s![.., 2])?)?;
            target.slice_mut(s![1, 1..])?.copy_from(10 * source.slice(s![0, 1..])?)?;
            assert_eq!(target.to_vec()?, [2, 1, 2, 5, 10, 20]);
            assert_eq!(source.t().copy_to(&target.device())?.to_vec()?, [0, 3, 1, 4, 2, 5]);
            assert!(
                message(target.copy_from(source.t())).contains("cannot copy shape [3, 2] into shape [2, 3]")
            );
        }
    }
    Ok(())
}

fn a_download_owns_what_it_carries(dev: &Device) -> Result<()> {
    let mut x = Array::<i32>::arange(dev, 0..4)?;
    delay(dev)?;
    let (first, abandoned) = (x.flip(0)?.download()?, x.download()?);
    drop(abandoned);
    x.assign(9)?;
    let second = x.download()?;
    drop(x);
    assert_eq!(second.wait()?, [9; 4]);
    assert!(first.is_done()?);
    assert_eq!(std::thread::spawn(|| first.wait()).join().unwrap()?, [3, 2, 1, 0]);
    Ok(())
}

fn a_copy_carries_a_failure(dev: &Device) -> Result<()> {
    let (x, cpu) = (spoilt(dev)?, Device::cpu());
    let mut on_host = Array::zeros(&cpu, 1)?;
    let outcomes = [
        x.copy_to(&dev.new_stream()?)?.to_vec(),
        x.download()?.wait(),
        dev.with_ptr(&x, |_| Vec::new()),
        on_host.copy_from(&x).and_then(|()| on_host.to_vec()),
        spoilt(&cpu)?.copy_to(dev)?.to_vec(),
    ];
    outcomes.into_iter().for_each(|outcome| assert!(message(outcome).contains("is spent")));
    // From a GPU, the failure is found before anything is written.
    assert_eq!(on_host.to_vec().ok(), dev.is_gpu().then(|| vec![0]));
    Ok(())
}
