//! Sorts and `top_k`, against the standard library's stable sort.

use std::cmp::Ordering;

use cuprous::prelude::*;
use cuprous::{Complex, Result, bf16, f16};

use crate::samples::Sample;
use crate::{cases, message};

cases![
    known_answers,
    every_scalar_sorts_by_each_method,
    lengths_around_each_threshold,
    indices_at_each_threshold,
    many_tiles_look_back,
    ordered_and_skewed_rows,
    views_and_expressions_sort_along_any_axis,
    compound_elements_sort_lexicographically,
    complex_nans_come_last,
    keys_come_from_closures,
    top_k_matches_a_descending_sort,
    empty_and_bad_input,
    a_failure_in_the_input_spoils_the_result,
    huge_rows_are_counted_in_64_bits,
];

/// What the reference needs of an element.
pub(crate) trait Key: Element {
    fn order(&self, other: &Self) -> Ordering;
    fn bits(self) -> u128;
    fn random(rng: &mut fastrand::Rng) -> Self;
}

macro_rules! keys {
    ($($t:ty, $bits:expr, $from:expr;)*) => { $(
        impl Key for $t {
            fn order(&self, other: &Self) -> Ordering {
                let is_nan = |x: &Self| x.partial_cmp(x).is_none();
                self.partial_cmp(other).unwrap_or_else(|| is_nan(self).cmp(&is_nan(other)))
            }
            fn bits(self) -> u128 {
                u128::from($bits(self))
            }
            fn random(rng: &mut fastrand::Rng) -> Self {
                $from(rng.u64(..) as _)
            }
        }
    )* };
}

keys! {
    bool, u8::from, |bits: u8| bits > 127;
    i8, i8::cast_unsigned, u8::cast_signed;
    i16, i16::cast_unsigned, u16::cast_signed;
    i32, i32::cast_unsigned, u32::cast_signed;
    i64, i64::cast_unsigned, u64::cast_signed;
    u8, u8::to_le, u8::from_le;
    u16, u16::to_le, u16::from_le;
    u32, u32::to_le, u32::from_le;
    u64, u64::to_le, u64::from_le;
    f16, f16::to_bits, f16::from_bits;
    bf16, bf16::to_bits, bf16::from_bits;
    f32, f32::to_bits, f32::from_bits;
    f64, f64::to_bits, f64::from_bits;
}

impl Key for Complex<f32> {
    fn order(&self, other: &Self) -> Ordering {
        self.is_nan().cmp(&other.is_nan()).then(self.re.order(&other.re)).then(self.im.order(&other.im))
    }
    fn bits(self) -> u128 {
        self.re.bits() << 32 | self.im.bits()
    }
    fn random(rng: &mut fastrand::Rng) -> Self {
        Self::new(f32::from(rng.i8(..)), f32::random(rng))
    }
}

/// Half are any bits, and half are edge values, which therefore tie.
pub(crate) fn mixed<T: Key + Sample>(len: usize) -> Vec<T> {
    let (mut rng, edges) = (fastrand::Rng::with_seed(len as u64), T::edges());
    (0..len).map(|_| if rng.bool() { T::random(&mut rng) } else { edges[rng.usize(..edges.len())] }).collect()
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Up,
    Down,
}

/// The first `k` values and indices of each sorted row.
fn reference<T: Key>(data: &[T], len: usize, k: usize, way: Way) -> (Vec<T>, Vec<i64>) {
    let sorted = |row: &[T]| {
        let mut pairs: Vec<(T, i64)> = row.iter().copied().zip(0..).collect();
        pairs.sort_by(|(a, _), (b, _)| if way == Way::Up { a.order(b) } else { b.order(a) });
        pairs.into_iter().take(k)
    };
    data.chunks(len).flat_map(sorted).unzip()
}

#[track_caller]
pub(crate) fn assert_same_bits<T: Key>(found: &[T], expected: &[T], what: &str) {
    let first = found.iter().zip(expected).position(|(a, b)| a.bits() != b.bits());
    assert_eq!((first, found.len()), (None, expected.len()), "{what} of {}", std::any::type_name::<T>());
}

fn check_values<T: Key + Sample>(dev: &Device, [rows, len]: [usize; 2], way: Way) -> Result<()> {
    let data = mixed::<T>(rows * len);
    let x = Array::from_slice(dev, [rows, len], &data)?;
    let found = if way == Way::Up { x.sort(1) } else { x.sort_descending(1) }.to_vec()?;
    assert_same_bits(&found, &reference(&data, len, len, way).0, &format!("{way:?}, {rows} rows of {len}"));
    Ok(())
}

fn check_indices<T: Key + Sample>(dev: &Device, [rows, len]: [usize; 2], way: Way) -> Result<()> {
    let data = mixed::<T>(rows * len);
    let x = Array::from_slice(dev, [rows, len], &data)?;
    let found = if way == Way::Up { x.argsort(1) } else { x.argsort_descending(1) }.to_vec()?;
    assert_same_bits(&found, &reference(&data, len, len, way).1, &format!("{way:?}, {rows} rows of {len}"));
    Ok(())
}

fn known_answers(dev: &Device) -> Result<()> {
    let special = [4.0, -f32::NAN, 0.0, -0.0, f32::NEG_INFINITY, f32::NAN];
    let x = Array::from_slice(dev, 6, &special)?;
    assert_eq!(x.argsort(0).to_vec()?, [4, 2, 3, 0, 1, 5]);
    assert_eq!(x.argsort_descending(0).to_vec()?, [1, 5, 0, 2, 3, 4]);
    assert_same_bits(&x.sort(0).to_vec()?, &[4, 2, 3, 0, 1, 5].map(|n| special[n]), "special values");
    for len in [200, 9300] {
        let padded = x.pad(&[(0, len - 6)], cuprous::Pad::Constant(f32::INFINITY));
        let order = padded.argsort(0).to_vec()?;
        assert_eq!((&order[..5], &order[len - 2..]), (&[4, 2, 3, 0, 6][..], &[1, 5][..]));
    }
    Ok(())
}

fn every_scalar_sorts_by_each_method(dev: &Device) -> Result<()> {
    fn check<T: Key + Sample>(dev: &Device) -> Result<()> {
        for shape in [[110, 19], [2, 250], [1, 9300]] {
            check_values::<T>(dev, shape, Way::Up)?;
            check_values::<T>(dev, shape, Way::Down)?;
        }
        Ok(())
    }
    let integers = [
        check::<i8>,
        check::<i16>,
        check::<i32>,
        check::<i64>,
        check::<u8>,
        check::<u16>,
        check::<u32>,
        check::<u64>,
    ];
    let others = [check::<bool>, check::<f16>, check::<bf16>, check::<f32>, check::<f64>];
    integers.iter().chain(&others).try_for_each(|check| check(dev))
}

fn lengths_around_each_threshold(dev: &Device) -> Result<()> {
    let lens = [
        1, 2, 24, 25, 32, 33, 64, 65, 128, 129, 512, 513, 1024, 1025, 4096, 4097, 9216, 9217, 18_432, 18_433,
    ];
    for (len, way) in lens.into_iter().zip([Way::Up, Way::Down, Way::Up].into_iter().cycle()) {
        check_values::<f32>(dev, [1 + 2100 / len, len], way)?;
    }
    for shape in [[3, 127], [3, 128], [3, 511], [3, 512], [1, 32_769]] {
        check_values::<i16>(dev, shape, Way::Down)?;
    }
    [[17, 128], [1, 16_385]].into_iter().try_for_each(|shape| check_values::<f64>(dev, shape, Way::Up))
}

fn indices_at_each_threshold(dev: &Device) -> Result<()> {
    for way in [Way::Up, Way::Down] {
        for shape in [[300, 10], [2, 65], [1, 4608], [2, 4609]] {
            check_indices::<f32>(dev, shape, way)?;
        }
        check_indices::<u8>(dev, [2, 7500], way)?;
    }
    [[1, 2048], [1, 3072], [1, 3073]]
        .into_iter()
        .try_for_each(|shape| check_indices::<f64>(dev, shape, Way::Up))
}

fn many_tiles_look_back(dev: &Device) -> Result<()> {
    // Only on a GPU do blocks overlap, so a unit test gives the CPU a look back that goes far.
    let scale = if dev.is_gpu() { 100 } else { 1 };
    check_values::<f32>(dev, [1, 65_535 * scale], Way::Up)?;
    check_indices::<f16>(dev, [2 * scale, 100_000], Way::Down)?;
    let same = Array::full(dev, 20_000 * scale, 7u16)?;
    assert!(same.argsort(0).eq(Array::<i64>::arange(dev, 0..same.len())?).all().item()?);
    Ok(())
}

/// Whole warps and tiles then have one digit, and most bins are empty.
fn ordered_and_skewed_rows(dev: &Device) -> Result<()> {
    let len = 4700;
    let rising = reference(&mixed::<f32>(len), len, len, Way::Up).0;
    let falling: Vec<f32> = rising.iter().rev().copied().collect();
    let nearly = [&rising[1..], &rising[..1]].concat();
    let two_values = (0..len).map(|n| if n % 1000 == 999 { f32::NEG_INFINITY } else { f32::NAN }).collect();
    let data = [rising, falling, nearly, two_values].concat();
    let x = Array::from_slice(dev, [4, len], &data)?;
    assert_eq!(x.argsort(1).to_vec()?, reference(&data, len, len, Way::Up).1);
    assert_eq!(x.argsort_descending(1).to_vec()?, reference(&data, len, len, Way::Down).1);
    assert_same_bits(&x.sort(1).to_vec()?, &reference(&data, len, len, Way::Up).0, "ordered rows");
    Ok(())
}

fn views_and_expressions_sort_along_any_axis(dev: &Device) -> Result<()> {
    let x = Array::from_slice(dev, [3, 130, 5], &mixed::<i32>(1950))?;
    let inputs = [
        x.expr(),
        x.slice(s![1..])?.expr(),
        x.slice(s![.., 1..;3, ..4])?.flip(1)?.expr(),
        x.t().expr(),
        x.slice(s![.., ..1])?.broadcast_to([3, 4, 5])?.expr(),
        &x / 2 + x.max_axis(keep(0)),
    ];
    for (n, input) in inputs.iter().enumerate() {
        for axis in 0..3 {
            let (len, rows) = (input.shape()?[axis], input.moveaxis(axis, -1).to_vec()?);
            let (values, indices) = eval((input.sort(axis), input.argsort(axis)))?;
            assert_eq!(values.shape(), input.shape()?);
            let found = (values.moveaxis(axis, -1)?.to_vec()?, indices.moveaxis(axis, -1)?.to_vec()?);
            assert_eq!(found, reference(&rows, len, len, Way::Up), "input {n}, axis {axis}");
        }
    }

    let data = mixed::<u8>(9303);
    let mut y = Array::from_slice(dev, 9303, &data)?;
    let expected = reference(&data[3..], 9300, 9300, Way::Up).0;
    assert_eq!(y.slice(s![3..])?.sort(0).to_vec()?, expected);
    y.slice_mut(s![3..])?.update(|y| y.sort(0))?;
    assert_eq!(y.to_vec()?, [&data[..3], &expected].concat());
    y.update(|y| y.sort_descending(0))?;
    assert_eq!(y.to_vec()?, reference(&data, 9303, 9303, Way::Down).0);
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Element)]
struct Record {
    is_late: bool,
    place: [i16; 2],
    weight: f64,
}

fn records(len: usize) -> Vec<Record> {
    let mut rng = fastrand::Rng::with_seed(1);
    let record =
        |_| Record { is_late: rng.bool(), place: [rng.i16(-2..2), rng.i16(-2..2)], weight: rng.f64() };
    (0..len).map(record).collect()
}

fn compound_elements_sort_lexicographically(dev: &Device) -> Result<()> {
    check_values::<Complex<f32>>(dev, [3, 200], Way::Up)?;
    check_indices::<Complex<f32>>(dev, [3, 200], Way::Down)?;
    let mut data = records(250);
    let x = Array::from_slice(dev, 250, &data)?;
    data[1..].sort_by(|a, b| a.partial_cmp(b).expect("no weight is NaN"));
    assert_eq!(x.slice(s![1..])?.sort(0).to_vec()?, data[1..]);
    Ok(())
}

fn complex_nans_come_last(dev: &Device) -> Result<()> {
    let nan = f64::NAN;
    let parts = [(nan, nan), (1.0, nan), (nan, -1.0), (2.0, 0.0), (0.0, nan), (1.0, 5.0)];
    let x = Array::from_slice(dev, 6, &parts.map(|(re, im)| Complex::new(re, im)))?;
    assert_eq!(x.argsort(0).to_vec()?, [5, 3, 4, 1, 2, 0]);
    assert_eq!(x.cast::<Complex<f32>>().argsort_descending(0).to_vec()?, [0, 2, 1, 4, 3, 5]);
    Ok(())
}

fn keys_come_from_closures(dev: &Device) -> Result<()> {
    let (mut data, scale) = (records(250), -3i16);
    let x = Array::from_slice(dev, [250, 1], &data)?;
    let found = x.sort_by_key(0, closure!(|r: Record| [r.place[1] * scale, r.place[0]])).to_vec()?;
    data.sort_by_key(|r| [r.place[1] * scale, r.place[0]]);
    assert_eq!(found, data);
    Ok(())
}

fn top_k_matches_a_descending_sort(dev: &Device) -> Result<()> {
    fn check<T: Key>(dev: &Device, data: &[T], len: usize, k: usize) -> Result<()> {
        let x = Array::from_slice(dev, [data.len() / len, len], data)?;
        let (values, indices) = eval(x.t().top_k(k, 0))?;
        let (expected, what) = (reference(data, len, k, Way::Down), format!("top {k} of {len}"));
        assert_eq!(values.shape(), [k, data.len() / len]);
        assert_same_bits(&values.t().to_vec()?, &expected.0, &what);
        assert_same_bits(&indices.t().to_vec()?, &expected.1, &what);
        Ok(())
    }
    for (rows, len, k) in
        [(3, 10, 10), (3, 10, 0), (1, 9000, 0), (1, 9000, 1), (9, 1024, 5), (2, 20_011, 150)]
    {
        check(dev, &mixed::<f32>(rows * len), len, k)?;
        // The greatest are spread out, and the last of all is among them.
        let rising: Vec<i32> =
            (0..rows * len).map(|n| if n % len == len - 1 { 9000 } else { n as i32 * 7919 % 5003 }).collect();
        check(dev, &rising, len, k)?;
    }
    check(dev, &mixed::<bool>(9000), 9000, 3)?;
    check(dev, &mixed::<Complex<f32>>(200), 200, 7)
}

fn empty_and_bad_input(dev: &Device) -> Result<()> {
    let none = Array::<f32>::zeros(dev, [0, 3])?;
    for axis in 0..2 {
        let (values, indices) = eval((none.sort(axis), none.cast::<Complex<f32>>().argsort(axis)))?;
        assert_eq!((values.shape(), indices.shape()), (&[0, 3][..], &[0, 3][..]));
    }
    assert_eq!(none.top_k(2, 1).1.eval()?.shape(), [0, 2]);
    let (error, line) = (message(none.sort(2).eval()), line!());
    assert!(
        error.contains("shape [0, 3] has no axis 2") && error.contains(&format!("sorting.rs:{line}")),
        "{error}"
    );
    let (error, line) = (message(none.top_k(4, -1).0.eval()), line!());
    assert!(
        error.contains("the top 4 of the 3 elements along axis 1")
            && error.contains(&format!("sorting.rs:{line}")),
        "{error}"
    );
    assert!(message(Array::full(dev, [], 1)?.argsort(0).eval()).contains("shape [] has no axis 0"));
    assert!(message(Array::<[u8; 0]>::zeros(dev, 2)?.sort(0).eval()).contains("nothing to sort by"));
    Ok(())
}

fn a_failure_in_the_input_spoils_the_result(dev: &Device) -> Result<()> {
    let x = Array::<i32>::arange(dev, 0..9300)?;
    let sorted = (100 / &x).sort(0).eval()?;
    for _ in 0..2 {
        assert!(message(sorted.to_vec()).contains("by zero"));
    }
    assert_eq!(x.flip(0)?.sort(0).slice(s![..2]).to_vec()?, [0, 1]);
    Ok(())
}

/// The CPU would take minutes over the full length, so a unit test gives it the same kernels.
fn huge_rows_are_counted_in_64_bits(dev: &Device) -> Result<()> {
    let len = if dev.is_gpu() { (1usize << 32) + 3 } else { 20_003 };
    let mut x = Array::full(dev, len, 5u8)?;
    x.slice_mut(s![1])?.assign(9)?;
    x.slice_mut(s![-1])?.assign(2)?;
    let sorted = x.sort(0).eval()?;
    assert_eq!(
        (sorted.slice(s![..2])?.to_vec()?, sorted.slice(s![-2..])?.to_vec()?),
        (vec![2, 5], vec![5, 9])
    );
    assert_eq!(sorted.eq(5).cast::<i64>().sum().item()?, len as i64 - 2);
    assert_eq!(x.slice(s![2..])?.top_k(2, 0).1.to_vec()?, [0, 1]);
    Ok(())
}
