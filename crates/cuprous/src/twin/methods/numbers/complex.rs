//! Methods of complex numbers, which round just as `num_complex` does.

use cuprous_macros::foreign;
use num_complex::Complex;

use crate::Float;

#[foreign]
pub trait ComplexParts<T: Float>: Sized {
    /// `*self`, as a type whose fields a trait's method can name.
    #[intrinsic(|t, args| t.owned(&args[0]))]
    fn parts(&self) -> Complex<T>;

    fn swapped(&self) -> Complex<T> {
        let Complex { re, im } = self.parts();
        Complex { re: im, im: re }
    }
}

impl<T: Float> ComplexParts<T> for Complex<T> {}

#[foreign]
pub trait ComplexTwins<T: Float>: ComplexParts<T> {
    fn new(re: T, im: T) -> Complex<T> {
        Complex { re, im }
    }
    fn i() -> Complex<T> {
        Complex { re: T::of(0.0), im: T::of(1.0) }
    }

    fn conj(&self) -> Complex<T> {
        let Complex { re, im } = self.parts();
        Complex { re, im: -im }
    }
    fn norm_sqr(&self) -> T {
        let Complex { re, im } = self.parts();
        re * re + im * im
    }
    fn scale(&self, factor: T) -> Complex<T> {
        let Complex { re, im } = self.parts();
        Complex { re: re * factor, im: im * factor }
    }
    fn unscale(&self, divisor: T) -> Complex<T> {
        let Complex { re, im } = self.parts();
        Complex { re: re / divisor, im: im / divisor }
    }
    fn inv(&self) -> Complex<T> {
        self.conj().unscale(self.norm_sqr())
    }
}

impl<T: Float> ComplexTwins<T> for Complex<T> {}
