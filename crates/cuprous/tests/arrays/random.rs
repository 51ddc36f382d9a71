//! Random numbers: that they are what `docs/random.md` defines, and that they look random.

use std::collections::HashMap;
use std::f64::consts::TAU;

use cuprous::prelude::*;
use cuprous::random::Key;
use cuprous::{Result, bf16, f16};

use crate::message;

crate::cases! {
    a_seed_gives_these_numbers_for_ever,
    uniforms_are_as_defined,
    normals_are_as_defined,
    integers_are_as_defined,
    kernels_closures_and_the_host_share_sequences,
    uniforms_are_uncorrelated,
    normals_have_their_moments,
    integers_are_unbiased,
    permutations_are_equally_likely,
    empty_ranges_are_errors,
    any_limit_gives_a_number,
    huge_draws_end_with_their_last_sequence,
}

const SEED: u64 = 0x0123_4567_89ab_cdef;

/// Written from the manual, and not from the library.
fn philox(counter: u128, key: u64) -> u128 {
    let mut x = [0, 32, 64, 96].map(|shift| (counter >> shift) as u32);
    for round in 0..10u32 {
        let k0 = (key as u32).wrapping_add(round.wrapping_mul(0x9e3779b9));
        let k1 = ((key >> 32) as u32).wrapping_add(round.wrapping_mul(0xbb67ae85));
        let (p, q) = (u64::from(x[0]) * 0xd2511f53, u64::from(x[2]) * 0xcd9e8d57);
        x = [(q >> 32) as u32 ^ x[1] ^ k0, q as u32, (p >> 32) as u32 ^ x[3] ^ k1, p as u32];
    }
    x.iter().rev().fold(0, |block, &word| block << 32 | u128::from(word))
}

/// The first `len` elements of that draw, where each sequence gives those that `take` makes of its words of `bits` bits.
fn defined<T>(draw: u64, len: usize, bits: u32, take: impl Fn(&mut dyn FnMut() -> u128) -> Vec<T>) -> Vec<T> {
    let key = philox(draw.into(), SEED);
    let sequence = |index: u128| {
        let block = |n| philox(index << 64 | u128::from(((key >> 64) as u64).wrapping_add(n)), key as u64);
        let words = |block: u128| (0..128 / bits).map(move |n| block >> (n * bits) & ((1 << bits) - 1));
        let mut words = (0..).map(block).flat_map(words);
        take(&mut || words.next().expect("a sequence has no end"))
    };
    (0..).flat_map(sequence).take(len).collect()
}

fn a_seed_gives_these_numbers_for_ever(dev: &Device) -> Result<()> {
    assert_eq!(philox(0, 0), 0x9b00dbd8_bc57ac4c_e169c58d_6627e8d5);
    let mut rng = Rng::seed(1);
    assert_eq!(
        rng.integers::<u32>(dev, 5, ..)?.to_vec()?,
        [2356936843, 388512295, 1308443351, 1918313296, 120797869]
    );
    assert_eq!(rng.permutation(dev, 8)?.to_vec()?, [0, 3, 4, 5, 1, 7, 2, 6]);
    assert_eq!(rng, Rng::resume(1, rng.draws()));
    assert_eq!(rng.draws(), 2);
    Ok(())
}

fn uniforms_are_as_defined(dev: &Device) -> Result<()> {
    let mut rng = Rng::seed(SEED);
    for len in [0, 1, 2, 3, 4, 5, 31, 33, 1023, 8193, 65_537] {
        let singles = defined(rng.draws(), len, 32, |word| [(); 4].map(|()| word() >> 8).into());
        let singles: Vec<f32> = singles.into_iter().map(|steps| steps as f32 / 2f32.powi(24)).collect();
        let halves = rng.clone().uniform::<f16>(dev, len)?.to_vec()?;
        let brains = rng.clone().uniform::<bf16>(dev, len)?.to_vec()?;
        assert!(rng.uniform::<f32>(dev, len)?.to_vec()? == singles, "{len} singles");
        for ((&single, half), brain) in singles.iter().zip(halves).zip(brains) {
            assert!((half.to_f32()..f16::from_bits(half.to_bits() + 1).to_f32()).contains(&single));
            assert!((brain.to_f32()..bf16::from_bits(brain.to_bits() + 1).to_f32()).contains(&single));
        }
        let double = |word: u128| (word >> 11) as f64 / 2f64.powi(53);
        let doubles = defined(rng.draws(), len, 64, |word| vec![double(word()), double(word())]);
        assert!(rng.uniform::<f64>(dev, [1, len])?.to_vec()? == doubles, "{len} doubles");
    }
    assert_eq!(rng.uniform::<f32>(dev, [])?.shape(), [0; 0]);
    Ok(())
}

fn normals_are_as_defined(dev: &Device) -> Result<()> {
    fn check<T: Float>(dev: &Device, bits: u32, tolerance: f64) -> Result<()> {
        let pair = |first: u128, second: u128| {
            let (u, turn) = match bits {
                32 => (((first as f32 + 0.5) / 2f32.powi(32)).into(), (second >> 8) as f64 / 2f64.powi(24)),
                _ => ((first as f64 + 0.5) / 2f64.powi(64), (second >> 11) as f64 / 2f64.powi(53)),
            };
            [(TAU * turn).cos(), (TAU * turn).sin()].map(|side| side * (-2.0 * f64::ln(u)).sqrt())
        };
        let expected =
            defined(0, 1001, bits, |word| (0..64 / bits).flat_map(|_| pair(word(), word())).collect());
        for (found, expected) in Rng::seed(SEED).normal::<T>(dev, 1001)?.to_vec()?.iter().zip(expected) {
            assert!((found.to_f64() - expected).abs() < tolerance, "{found} is not {expected}");
        }
        Ok(())
    }
    check::<f16>(dev, 32, 2e-3)?;
    check::<f32>(dev, 32, 1e-6)?;
    check::<f64>(dev, 64, 1e-14)
}

fn integers_are_as_defined(dev: &Device) -> Result<()> {
    fn expected(least: i128, greatest: i128) -> Vec<i128> {
        let count = (greatest - least + 1) as u128;
        let bits = if count <= 1 << 32 { 32 } else { 64 };
        defined(0, 301, bits, |word| {
            let products = std::iter::repeat_with(|| word() * count);
            let fair = products.filter(|product| product % (1 << bits) >= (1 << bits) % count);
            fair.take(128 / bits as usize).map(|product| least + (product >> bits) as i128).collect()
        })
    }
    macro_rules! check {
        ($($t:ty: $range:expr => $least:expr, $greatest:expr;)*) => { $(
            let found = Rng::seed(SEED).integers::<$t>(dev, 301, $range)?.to_vec()?;
            assert!(found.into_iter().map(i128::from).eq(expected($least, $greatest)), stringify!($range));
        )* };
    }
    check! {
        i8: .. => -128, 127;
        u16: 7..=7 => 7, 7;
        i32: -3..4 => -3, 3;
        u32: ..=1 << 31 => 0, 1 << 31;
        i64: 0..1 << 32 => 0, (1 << 32) - 1;
        i64: 0..=1 << 32 => 0, 1 << 32;
        i64: -1.. => -1, (1 << 63) - 1;
        u64: .. => 0, (1 << 64) - 1;
    }
    Ok(())
}

/// Takes a number of words that depends on the sequence, so that neighbouring threads fall out of step.
#[device]
fn mixture(key: Key, index: usize) -> f64 {
    let mut sequence = key.sequence(index);
    let mut sum = 0.0;
    for _ in 0..sequence.at_most(6) {
        sum += sequence.uniform::<f32>() as f64;
    }
    sum + sequence.uniform::<f64>() + (sequence.next_u64() % 100) as f64 + sequence.at_most(3 << 40) as f64
}

fn kernels_closures_and_the_host_share_sequences(dev: &Device) -> Result<()> {
    #[kernel]
    fn mix(key: Key, out: &mut [f64]) {
        let i = thread::global_x();
        if i < out.len() {
            out[i] = mixture(key, i);
        }
    }
    let (key, mut out) = (Rng::seed(SEED).key(), Array::zeros(dev, 300)?);
    let expected: Vec<f64> = (0..300).map(|index| mixture(key, index)).collect();
    mix(Grid::cover(300), key, &mut out)?;
    assert_eq!(out.to_vec()?, expected);
    let indices = Array::<usize>::arange(dev, 0..300)?;
    assert_eq!(indices.map(closure!(|index: usize| mixture(key, index))).to_vec()?, expected);
    let mut sequence = key.sequence(0);
    let words = defined(0, 9, 32, |word| (0..9).map(|_| word() as u32).collect());
    assert_eq!(words, [(); 9].map(|()| sequence.next_u32()));
    let normal = indices.map(closure!(|index: usize| key.sequence(index).normal::<f32>())).to_vec()?;
    assert_eq!(normal, Rng::seed(SEED).normal::<f32>(dev, [300, 4])?.slice(s![.., 0])?.to_vec()?);
    assert!((normal[1] - key.sequence(1).normal::<f32>()).abs() < 1e-6);
    Ok(())
}

fn correlation(x: View<f32>, y: View<f32>) -> Result<f32> {
    (((&x - x.mean()) * (&y - y.mean())).mean() / (x.std(0.0) * y.std(0.0))).item()
}

fn uniforms_are_uncorrelated(dev: &Device) -> Result<()> {
    let (mut rng, len) = (Rng::seed(1), 65_536);
    let (first, second) = (rng.uniform::<f32>(dev, len)?, rng.uniform(dev, len)?);
    assert!(first.minimum(&second).min().item()? >= 0.0 && first.maximum(&second).max().item()? < 1.0);
    assert!(Rng::seed(1).uniform(dev, len)?.eq(&first).all().item()?);
    for other in [second, Rng::seed(2).uniform(dev, len)?] {
        assert!(correlation(first.view(), other.view())?.abs() < 0.02);
    }
    for lag in [1, 4] {
        assert!(correlation(first.slice(s![lag..])?, first.slice(s![..-lag])?)?.abs() < 0.02);
    }
    Ok(())
}

fn normals_have_their_moments(dev: &Device) -> Result<()> {
    let x = Rng::seed(3).normal::<f32>(dev, 65_536)?;
    // With the variance of each power.
    for (power, moment, variance) in [(1, 0.0, 1.0), (2, 1.0, 2.0), (3, 0.0, 15.0), (4, 3.0, 96.0f32)] {
        assert!(
            (x.powi(power).mean().item()? - moment).abs() < 4.0 * variance.sqrt() / 256.0,
            "power {power}"
        );
    }
    assert!(correlation(x.slice(s![..;2])?, x.slice(s![1..;2])?)?.abs() < 0.02);
    Ok(())
}

fn integers_are_unbiased(dev: &Device) -> Result<()> {
    // With no rejection, half would be multiples of 3, or half would be in the lowest third.
    for count in [3u64 << 30, 3 << 62] {
        let x = Rng::seed(4).integers(dev, 30_000, 0..count)?;
        for third in [(&x % 3).eq(0), x.lt(count / 3)] {
            assert!((third.cast::<i32>().sum().item()? - 10_000).abs() < 330);
        }
    }
    Ok(())
}

fn permutations_are_equally_likely(dev: &Device) -> Result<()> {
    let (mut rng, mut counts) = (Rng::seed(5), HashMap::new());
    for len in [0, 1, 5000] {
        let keys = rng.clone().integers::<u64>(dev, len, ..)?.to_vec()?;
        let mut expected: Vec<i64> = (0..len as i64).collect();
        expected.sort_by_key(|&n| keys[n as usize]);
        assert_eq!(rng.permutation(dev, len)?.to_vec()?, expected);
    }
    for _ in 0..180 {
        *counts.entry(rng.permutation(dev, 3)?.to_vec()?).or_insert(0) += 1;
    }
    assert!(counts.len() == 6 && counts.values().all(|count| (15..=45).contains(count)), "{counts:?}");
    Ok(())
}

fn huge_draws_end_with_their_last_sequence(dev: &Device) -> Result<()> {
    // The CPU would take minutes to pass 2^32.
    let len = if dev.is_gpu() { 1 << 32 } else { 1 << 16 } + 3;
    let mut sequence = Rng::seed(SEED).key().sequence(len / 4);
    let x = Rng::seed(SEED).integers::<u8>(dev, len, ..)?;
    assert_eq!(x.slice(s![-3..])?.to_vec()?, [(); 3].map(|()| sequence.at_most(255) as u8));
    Ok(())
}

fn empty_ranges_are_errors(dev: &Device) -> Result<()> {
    let mut rng = Rng::seed(6);
    let empty = message(rng.integers(dev, 2, 3..3));
    assert!(empty.contains("empty range 3..3") && empty.contains("tests/arrays/random.rs"), "{empty}");
    assert!(message(rng.integers::<u8>(dev, 0, ..0)).contains("empty range 0..0"));
    assert!(message(rng.normal::<f32>(dev, [1 << 40; 2])).contains("shape"));
    assert_eq!(rng.draws(), 3);
    Ok(())
}

fn any_limit_gives_a_number(dev: &Device) -> Result<()> {
    let (key, limits) = (Rng::seed(SEED).key(), [0, u32::MAX as usize, usize::MAX]);
    let expected = [0, key.sequence(0).next_u32() as usize, key.sequence(0).next_u64() as usize];
    assert_eq!(limits.map(|last| key.sequence(0).at_most(last)), expected);
    let drawn = closure!(|last: usize| key.sequence(0).at_most(last));
    assert_eq!(Array::from_slice(dev, 3, &limits)?.map(drawn).to_vec()?, expected);
    Ok(())
}
