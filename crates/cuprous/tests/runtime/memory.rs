//! Counting memory, limiting it, and sharing it with the host.

use cuprous::prelude::*;
use cuprous::{ErrorKind, Result};

use crate::message;
use crate::support::{count_down, delay};

crate::cases![
    use_is_counted_and_returns,
    a_limit_counts_only_what_is_in_use,
    a_write_that_finds_no_memory_clears_no_failure,
    exhaustion_gives_sizes_and_does_no_harm,
    the_host_and_the_device_take_turns_on_shared_memory,
    shared_memory_gives_its_failure,
    other_codes_memory_is_given_back_once,
];

const MIB: usize = 1 << 20;

fn use_is_counted_and_returns(dev: &Device) -> Result<()> {
    let (before, other) = (dev.memory()?.used(), dev.new_stream()?);
    let arrays = [Array::<u8>::zeros(dev, 8 * MIB)?, Array::zeros(&other, 400)?];
    let during = dev.memory()?;
    assert_eq!(during.used(), before + 8 * MIB + 400);
    assert!(
        during.peak() >= during.used()
            && during.free() <= during.total()
            && during.total().is_some() == dev.is_gpu()
    );
    assert!(during.to_string().contains("MiB used"), "{during}");
    drop(arrays);
    assert_eq!(dev.memory()?.used(), before);
    dev.release_memory()?;
    assert_eq!((before, dev.memory()?.cached()), (0, 0));
    Ok(())
}

fn a_limit_counts_only_what_is_in_use(dev: &Device) -> Result<()> {
    dev.set_memory_limit(Some(64 * MIB))?;
    let within = || {
        drop(Array::<u8>::zeros(dev, 40 * MIB)?);
        let _fifty = Array::<u8>::zeros(&dev.new_stream()?, 50 * MIB)?;
        let refused = Array::<u8>::zeros(dev, 15 * MIB).map(drop).unwrap_err();
        Array::<u8>::zeros(dev, 14 * MIB)?;
        dev.memory().map(|memory| (refused, memory.limit()))
    };
    let outcome = within();
    dev.set_memory_limit(None)?;
    let (refused, limit) = outcome?;
    assert_eq!(
        (refused.kind(), limit, dev.memory()?.limit()),
        (ErrorKind::OutOfMemory, Some(64 * MIB), None)
    );
    assert!(
        refused.to_string().contains("asked for 15.00 MiB, while 50.00 MiB of the 64.00 MiB"),
        "{refused}"
    );
    Array::<u8>::zeros(dev, 100 * MIB).map(drop)
}

fn a_write_that_finds_no_memory_clears_no_failure(dev: &Device) -> Result<()> {
    // cuFFT needs a workspace for a large prime length.
    let x = Array::<cuprous::Complex<f32>>::ones(dev, 10_007)?;
    let mut y = (&x * (1 / Array::<i32>::zeros(dev, 1)?).cast::<cuprous::Complex<f32>>()).eval()?;
    assert!(dev.sync().is_err());
    dev.set_memory_limit(Some(0))?;
    let written = fft::Plan::new(10_007, 0, fft::Norm::Backward).and_then(|plan| y.assign(plan.fft(&x)));
    dev.set_memory_limit(None)?;
    assert_eq!(y.to_vec().is_err(), written.is_err());
    Ok(())
}

fn exhaustion_gives_sizes_and_does_no_harm(dev: &Device) -> Result<()> {
    let (x, before) = (Array::<i32>::arange(dev, 0..4)?, dev.memory()?);
    let refused = x.broadcast_to([1 << 56, 4])?.eval().map(drop).unwrap_err();
    assert!(
        refused.kind() == ErrorKind::OutOfMemory && refused.to_string().contains("1.00 EiB"),
        "{refused}"
    );
    assert_eq!((dev.memory()?.used(), dev.memory()?.peak()), (before.used(), before.peak()));
    assert_eq!(x.sum().item()?, 6);
    Ok(())
}

fn the_host_and_the_device_take_turns_on_shared_memory(dev: &Device) -> Result<()> {
    let other = dev.new_stream()?;
    for mut x in [Array::<i32>::pinned(dev, 1000)?, Array::unified(dev, 1000)?] {
        assert_eq!(x.as_slice()?, [0; 1000]);
        for round in 1..3 {
            x.as_mut_slice()?.fill(round);
            x.prefetch(dev)?;
            delay(&other)?;
            let sum = x.sum().eval_on(&other)?;
            // It must wait for that reader.
            x.as_mut_slice()?[0] = 100;
            delay(dev)?;
            x.update(|x| x + 1)?;
            x.prefetch(&Device::cpu())?;
            assert_eq!((&x.as_slice()?[..2], sum.item()?), (&[101, round + 1][..], 1000 * round));
            assert_eq!(x.slice(s![..2])?.to_vec()?, [101, round + 1]);
        }
        // Its memory will be reused, and must come back as zeros.
        x.assign(7)?;
    }
    assert_eq!(Array::<i32>::pinned(dev, 1000)?.as_slice()?, [0; 1000]);
    assert!(
        Array::<f64>::pinned(dev, [3, 0])?.as_slice()?.is_empty()
            && Array::<f64>::unified(dev, 0)?.to_vec()?.is_empty()
    );
    assert_eq!(Array::<i32>::zeros(dev, 1)?.as_slice().is_err(), dev.is_gpu());
    Ok(())
}

fn shared_memory_gives_its_failure(dev: &Device) -> Result<()> {
    let mut x = Array::<i32>::pinned(dev, 2)?;
    count_down(Grid::cover(2), &mut x)?;
    assert!(message(x.as_slice()).contains("is spent") && x.as_mut_slice().is_err());
    x.assign(4)?;
    assert_eq!(x.as_slice()?, [4, 4]);

    let mut flags = Array::<bool>::pinned(dev, 2)?;
    // SAFETY: the host can write pinned memory, and nothing else uses it.
    dev.with_mut_ptr(&mut flags, |start| unsafe { start.cast::<u8>().write(2) })?;
    assert!(message(flags.as_slice()).contains("neither 0 nor 1"));
    assert_eq!(flags.to_vec()?, [true, false]);
    Ok(())
}

fn other_codes_memory_is_given_back_once(dev: &Device) -> Result<()> {
    let mut whole = Array::<f32>::arange(dev, 0..4097)?;
    let (start, owner) = (dev.with_mut_ptr(&mut whole, |start| start)?, std::sync::Arc::new(()));
    // It is not aligned as our own arrays are, which routines must not count on.
    // SAFETY: that is all of `whole` but its first element, and `whole` is left alone meanwhile.
    let mut x = unsafe { Array::from_raw_parts(dev, start.wrapping_add(1), [64, 64], owner.clone()) }?;
    let (ones, eye) = (Array::<f32>::ones(dev, [64, 64])?, Array::<f32>::eye(dev, [64, 64], 0)?);
    assert_eq!(x.max().item()?, 4096.0);
    x.update(|x| (-x).sort(1))?;
    x.assign(ones.matmul(&eye))?;
    x.update(|x| x.cumsum(1))?;
    assert_eq!(std::sync::Arc::strong_count(&owner), 2);
    drop(x);
    assert_eq!(
        (std::sync::Arc::strong_count(&owner), whole.slice(s![..4])?.to_vec()?),
        (1, vec![0.0, 1.0, 2.0, 3.0])
    );
    // SAFETY: it is refused before it is used.
    assert!(unsafe { Array::<f32>::from_raw_parts(dev, std::ptr::null_mut(), 1, ()) }.is_err());
    Ok(())
}
