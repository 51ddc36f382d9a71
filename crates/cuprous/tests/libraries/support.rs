//! Random inputs in awkward layouts, and references that the host computes in complex `f64`.

use cuprous::prelude::*;
use cuprous::{Complex, Inexact, Pad, Result, Scalar, broadcast_shapes};

pub(crate) type C32 = Complex<f32>;
pub(crate) type C64 = Complex<f64>;

/// Calls a generic function for each of the types.
macro_rules! for_types {
    ($function:ident $arguments:tt: $($t:ty),*) => {{
        $($function::<$t> $arguments?;)*
        Ok(())
    }};
}
pub(crate) use for_types;

pub(crate) fn epsilon<T: Inexact>() -> f64 {
    let one = T::Real::of(1.0);
    (0..).map(|bits| 0.5f64.powi(bits)).find(|&step| T::Real::of(1.0 + step / 2.0) == one).unwrap()
}

pub(crate) fn name<T>() -> &'static str {
    std::any::type_name::<T>()
}

#[derive(Clone, Debug)]
pub(crate) struct Host {
    pub(crate) shape: Vec<usize>,
    pub(crate) data: Vec<C64>,
}

impl Host {
    pub(crate) fn new(shape: &[usize], element: impl FnMut(usize) -> C64) -> Self {
        Self { shape: shape.into(), data: (0..shape.iter().product()).map(element).collect() }
    }

    pub(crate) fn of<'a, T: Scalar>(x: impl IntoExpr<'a, Elem = T>) -> Result<Self> {
        let x = x.into_expr();
        Ok(Self { shape: x.shape()?.into(), data: x.cast().to_vec()? })
    }

    pub(crate) fn on<T: Scalar>(&self, dev: &Device) -> Result<Array<T>> {
        Array::from_slice(dev, &self.shape, &self.data)?.cast().eval()
    }

    /// The matrices in the last two axes, multiplied.
    pub(crate) fn times(&self, other: &Self) -> Result<Self> {
        let ((first, &[m, k]), (second, &[_, n])) =
            (self.shape.split_last_chunk().unwrap(), other.shape.split_last_chunk().unwrap());
        let batch = broadcast_shapes([first, second])?;
        let spread = |own: &Self, sides: [usize; 2]| {
            own.on::<C64>(&Device::cpu())?.broadcast_to([&batch[..], &sides].concat())?.to_vec()
        };
        let (a, b) = (spread(self, [m, k])?, spread(other, [k, n])?);
        Ok(Self::new(&[&batch[..], &[m, n]].concat(), |at| {
            (0..k).map(|l| a[at / n * k + l] * b[(at / n / m * k + l) * n + at % n]).sum()
        }))
    }

    pub(crate) fn adjoint(&self) -> Result<Self> {
        Self::of(self.on::<C64>(&Device::cpu())?.conj().matrix_transpose())
    }

    /// `found` has this shape, and no element further off than `tolerance` times the greatest here, or times 1.
    #[track_caller]
    pub(crate) fn expect(&self, found: &Self, tolerance: f64, what: &str) {
        assert_eq!(found.shape, self.shape, "{what}");
        let allowed = tolerance * self.data.iter().fold(1.0, |most, value| value.norm().max(most));
        for (n, (found, wanted)) in found.data.iter().zip(&self.data).enumerate() {
            assert!(
                found == wanted || (found - wanted).norm() <= allowed,
                "{what}: element {n} is {found}, not {wanted}"
            );
        }
    }

    #[track_caller]
    pub(crate) fn check<'a, T: Scalar>(
        &self,
        found: impl IntoExpr<'a, Elem = T>,
        tolerance: f64,
        what: &str,
    ) -> Result<()> {
        self.expect(&Self::of(found)?, tolerance, what);
        Ok(())
    }
}

/// With parts from -1 to 1. The seed follows from the shape and `salt`.
pub(crate) fn random<T: Scalar>(dev: &Device, shape: &[usize], salt: u64) -> Result<Array<T>> {
    let mut rng = fastrand::Rng::with_seed(shape.iter().fold(salt, |seed, &len| seed * 1009 + len as u64));
    Host::new(shape, |_| C64::new(2.0 * rng.f64() - 1.0, 2.0 * rng.f64() - 1.0)).on(dev)
}

pub(crate) fn identity(batch: &[usize], order: usize) -> Host {
    Host::new(&[batch, &[order, order]].concat(), |n| f64::from(n / order % order == n % order).into())
}

/// The same elements: as they are, with the axes reversed in memory, flipped, inside a larger array, and computed.
pub(crate) fn layouts<T: Inexact>(x: &Array<T>) -> Result<[Expr<'_, T>; 5]> {
    let axes: Vec<usize> = (0..x.shape().len()).collect();
    let padded = x.pad(&vec![(1, 2); axes.len()], Pad::Constant(T::default())).eval()?.into_expr();
    let inside =
        axes.iter().fold(padded, |own, &axis| own.moveaxis(axis, 0).slice(s![1..-2]).moveaxis(0, axis));
    Ok([
        x.expr(),
        x.t().eval()?.into_expr().t(),
        x.flip(&axes)?.eval()?.into_expr().flip(&axes),
        inside,
        -(-x),
    ])
}
