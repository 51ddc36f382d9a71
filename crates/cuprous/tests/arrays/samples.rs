//! The edge values of each scalar type, and casts between them by way of their exact values.

use std::cmp::Ordering;

use cuprous::{Complex, Scalar, bf16, f16};

#[derive(Clone, Copy)]
pub(crate) enum Exact {
    Whole(i128),
    /// Real and imaginary part.
    Parts(f64, f64),
}

pub(crate) trait Sample: Scalar {
    fn edges() -> Vec<Self>;
    fn exact(self) -> Exact;
    fn nearest(exact: Exact) -> Self;
}

impl Sample for bool {
    fn edges() -> Vec<Self> {
        vec![false, true]
    }
    fn exact(self) -> Exact {
        Exact::Whole(self.into())
    }
    fn nearest(exact: Exact) -> Self {
        match exact {
            Exact::Whole(n) => n != 0,
            Exact::Parts(re, im) => re != 0.0 || im != 0.0,
        }
    }
}

/// Each is just past a tie of some float type, where rounding twice goes the wrong way.
const PAST_TIES: [i128; 5] =
    [2049 * 4 + 1, (257 << 22) + 1, (257 << 52) + 1, -(257 << 52) - 1, (1 << 62) + (1 << 38) + 1];

/// In qemu 7.2, one of POWER's instructions from `i64` to `f32` goes through `f64`.
fn host_rounds_once(n: i128) -> bool {
    cfg!(not(target_arch = "powerpc64")) || std::hint::black_box(n as i64) as f32 == n as f32
}

macro_rules! integers {
    ($($t:ty)*) => { $(
        impl Sample for $t {
            fn edges() -> Vec<Self> {
                let plain = [0, 1, 2, 7, 100, 200, 65_520, -1, -7].into_iter().chain(PAST_TIES).filter(|&n| host_rounds_once(n));
                plain.map(|n| n as $t).chain([<$t>::MIN, <$t>::MIN + 1, <$t>::MAX - 1, <$t>::MAX]).collect()
            }
            fn exact(self) -> Exact {
                Exact::Whole(self as i128)
            }
            fn nearest(exact: Exact) -> Self {
                match exact {
                    Exact::Whole(n) => n as $t,
                    Exact::Parts(re, _) => re as $t,
                }
            }
        }
    )* };
}

integers!(i8 i16 i32 i64 u8 u16 u32 u64);

macro_rules! floats {
    ($($t:ident, |$exact:ident| $nearest:expr;)*) => { $(
        impl Sample for $t {
            fn edges() -> Vec<Self> {
                let past_ties = [8, 11].map(|bits| 1.0 + 0.5f64.powi(bits) + 1e-12);
                let plain = [0.0, -0.0, 1.0, -1.0, 0.1, -2.9, 3.0, 300.0, -129.5, 65_520.0, 3e9, -1e19, 2e19, 3e-8];
                let limits = [$t::NAN, $t::INFINITY, $t::NEG_INFINITY, $t::MAX, $t::MIN, $t::MIN_POSITIVE];
                let plain = plain.into_iter().chain(past_ties).map(|x| Self::nearest(Exact::Parts(x, 0.0)));
                plain.chain(limits).chain([$t::from_bits(1), -$t::from_bits(7)]).collect()
            }
            fn exact(self) -> Exact {
                Exact::Parts(self.into(), 0.0)
            }
            fn nearest($exact: Exact) -> Self {
                $nearest
            }
        }
    )* };
}

floats! {
    f16, |exact| f16::from_bits(nearest_half(exact, f16::INFINITY.to_bits(), |b| f16::from_bits(b).into()));
    bf16, |exact| bf16::from_bits(nearest_half(exact, bf16::INFINITY.to_bits(), |b| bf16::from_bits(b).into()));
    f32, |exact| match exact { Exact::Whole(n) => n as f32, Exact::Parts(re, _) => re as f32 };
    f64, |exact| match exact { Exact::Whole(n) => n as f64, Exact::Parts(re, _) => re };
}

/// Searches the bits of a 16-bit float, comparing exactly with the points halfway between neighbours.
fn nearest_half(exact: Exact, infinity: u16, value: fn(u16) -> f64) -> u16 {
    let rough = f64::nearest(exact);
    if rough.is_nan() {
        return infinity + 1;
    }
    let rounds_above = |bits: u16| {
        let gap =
            if bits + 1 == infinity { value(bits) - value(bits - 1) } else { value(bits + 1) - value(bits) };
        let halfway = value(bits) + gap / 2.0;
        let order = match exact {
            Exact::Whole(n) if halfway.fract() == 0.0 => n.abs().cmp(&(halfway as i128)),
            _ => rough.abs().total_cmp(&halfway),
        };
        order == Ordering::Greater || order == Ordering::Equal && bits % 2 == 1
    };
    let (mut low, mut high) = (0, infinity);
    while low < high {
        let middle = low.midpoint(high);
        (low, high) = if rounds_above(middle) { (middle + 1, high) } else { (low, middle) };
    }
    low | u16::from(rough.is_sign_negative()) << 15
}

macro_rules! complex {
    ($($t:ident)*) => { $(
        impl Sample for Complex<$t> {
            fn edges() -> Vec<Self> {
                let parts = [0.0, -0.0, 0.1, -300.5, $t::from_bits(3), $t::MAX, $t::INFINITY, $t::NAN];
                parts.iter().flat_map(|&re| parts.map(|im| Complex::new(re, im))).collect()
            }
            fn exact(self) -> Exact {
                Exact::Parts(self.re.into(), self.im.into())
            }
            fn nearest(exact: Exact) -> Self {
                Complex::new($t::nearest(exact), if let Exact::Parts(_, im) = exact { im as $t } else { 0.0 })
            }
        }
    )* };
}

complex!(f32 f64);

/// `Debug` tells all values apart, zeros of either sign included, but not NaNs.
#[track_caller]
pub(crate) fn assert_identical<T: Scalar>(found: &[T], expected: &[T], what: &dyn Fn(usize) -> String) {
    assert_eq!(found.len(), expected.len());
    for (n, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert_eq!(
            format!("{found:?}"),
            format!("{expected:?}"),
            "{} as {}",
            what(n),
            std::any::type_name::<T>()
        );
    }
}
