//! Making arrays, small and too large.

use cuprous::prelude::*;
use cuprous::{Complex, ErrorKind, Result, f16};

crate::cases! {
    arrays_hold_what_they_are_given,
    every_length_is_filled_to_its_end,
    ranges_count_exactly,
    impossible_sizes_are_refused_at_once,
    huge_offsets_take_64_bits,
}

fn arrays_hold_what_they_are_given(dev: &Device) -> Result<()> {
    let x = Array::from_slice(dev, [2, 1, 2], &[1u16, 2, 3, 4])?;
    assert_eq!((x.shape(), x.len(), x.dims()?), (&[2, 1, 2][..], 4, [2, 1, 2]));
    assert_eq!(x.eval()?.to_vec()?, [1, 2, 3, 4]);
    assert_eq!(Array::<f64>::zeros(dev, [3, 2])?.to_vec()?, [0.0; 6]);
    assert_eq!(Array::<bool>::ones(dev, 3)?.to_vec()?, [true; 3]);
    assert_eq!(Array::<f16>::ones(dev, 3)?.to_vec()?, [f16::ONE; 3]);
    assert_eq!(Array::<Complex<f32>>::ones(dev, 2)?.to_vec()?, [Complex::new(1.0, 0.0); 2]);
    assert_eq!(Array::full(dev, [], [-1i8, 2, -3])?.item()?, [-1, 2, -3]);
    assert_eq!(Array::full(dev, [1; 32], -0.0f32)?.item()?.to_bits(), 1 << 31);
    let empty = (Array::<f32>::ones(dev, [0, 3])? + 1.0).eval()?;
    assert_eq!((empty.shape(), empty.is_empty(), empty.to_vec()?), (&[0, 3][..], true, vec![]));
    Ok(())
}

fn every_length_is_filled_to_its_end(dev: &Device) -> Result<()> {
    for len in [1, 2, 15, 31, 32, 33, 127, 129, 1023, 1024, 1025, 4097, 65_535, 65_537, 3_000_001] {
        assert!(Array::full(dev, len, 7u8)?.to_vec()? == vec![7; len], "{len} bytes");
        let doubled = (Array::<u32>::arange(dev, 0..len)? * 2).to_vec()?;
        assert!(doubled.into_iter().eq((0..len as u32).map(|n| n * 2)), "{len} words");
    }
    Ok(())
}

fn ranges_count_exactly(dev: &Device) -> Result<()> {
    let (low, high) = (-2, 3);
    assert_eq!(Array::<f32>::arange(dev, low..high)?.to_vec()?, [-2.0, -1.0, 0.0, 1.0, 2.0]);
    assert_eq!(Array::<f32>::arange(dev, high..low)?.shape(), [0]);
    assert_eq!(Array::<u8>::arange(dev, 254..257)?.to_vec()?, [254, 255, 0]);
    assert_eq!(Array::<i64>::arange(dev, i64::MIN..i64::MIN + 2)?.to_vec()?, [i64::MIN, i64::MIN + 1]);
    let top = usize::MAX;
    assert_eq!(Array::<usize>::arange(dev, top - 2..top)?.to_vec()?, [top - 2, top - 1]);
    Ok(())
}

fn impossible_sizes_are_refused_at_once(dev: &Device) -> Result<()> {
    fn kind<T>(result: Result<T>) -> Option<ErrorKind> {
        result.err().map(|error| error.kind())
    }
    assert_eq!(kind(Array::<u8>::zeros(dev, [1 << 32, 1 << 32])), Some(ErrorKind::Mismatch));
    assert_eq!(kind(Array::<u8>::zeros(dev, [0, 1 << 32, 1 << 32])), Some(ErrorKind::Mismatch));
    assert_eq!(kind(Array::<u8>::arange(dev, i64::MIN..i64::MAX)), Some(ErrorKind::Mismatch));
    assert_eq!(kind(Array::<f64>::zeros(dev, [1 << 31, 1 << 31])), Some(ErrorKind::OutOfMemory));
    assert_eq!(kind(Array::<u8>::ones(dev, 1 << 60)), Some(ErrorKind::OutOfMemory));
    // Elements of no size fit in memory however many they are, but not in a grid.
    assert_eq!(kind(Array::full(dev, 1 << 60, [0u8; 0])), Some(ErrorKind::InvalidSetting));
    assert_eq!(Array::full(dev, 2, 7u8)?.to_vec()?, [7, 7]);
    Ok(())
}

fn huge_offsets_take_64_bits(dev: &Device) -> Result<()> {
    let (len, middle) = ((1usize << 32) + 3, (1usize << 31) + 1);
    let mut x = Array::<u8>::zeros(dev, len)?;
    x.slice_mut(s![middle])?.assign(2)?;
    x.slice_mut(s![-1])?.assign(9)?;
    assert_eq!(x.slice(s![..;middle])?.to_vec()?, [0, 2, 9]);
    assert_eq!(x.flip(0)?.slice(s![..;middle])?.to_vec()?, [9, 2, 0]);
    assert_eq!(x.slice(s![1..])?.reshaped([2, middle])?.slice(s![.., -2..])?.to_vec()?, [0, 2, 0, 9]);
    // All of it is too slow for the CPU in every run.
    let takes_all =
        dev.is_gpu() || (dev.to_string() == "cpu" && std::env::var_os("CUPROUS_TEST_SCALE").is_some());
    let (seen, last) = if takes_all { (x.view(), len - 1) } else { (x.slice(s![..;middle])?, 2) };
    assert_eq!((seen.sum().item()?, seen.argmax().item()?), (11, last as i64));
    assert_eq!(x.take(Array::from_slice(dev, 2, &[-1, middle as i64])?, 0).to_vec()?, [9, 2]);
    assert_eq!(x.roll(1, 0).slice(s![..;middle + 1]).to_vec()?, [9, 2]);
    x.slice_mut(if dev.is_gpu() { s![..] } else { s![..;middle] })?.update(|x| x + 1)?;
    assert_eq!(x.slice(s![..;middle])?.to_vec()?, [1, 3, 10]);
    Ok(())
}
