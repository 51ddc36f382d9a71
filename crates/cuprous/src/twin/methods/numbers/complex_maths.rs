//! Transcendental methods of complex numbers, with the branches and special values of `num_complex`.

use cuprous_macros::foreign;
use num_complex::Complex;

use super::complex::ComplexParts;
use crate::Float;

#[foreign]
pub trait ComplexMathsTwins<T: Float>: ComplexParts<T> {
    fn is_nan(self) -> bool {
        let Complex { re, im } = self.parts();
        re.is_nan() | im.is_nan()
    }
    fn is_finite(self) -> bool {
        let Complex { re, im } = self.parts();
        re.is_finite() & im.is_finite()
    }

    fn l1_norm(&self) -> T {
        let Complex { re, im } = self.parts();
        re.abs() + im.abs()
    }
    fn norm(self) -> T {
        let Complex { re, im } = self.parts();
        re.hypot(im)
    }
    fn arg(self) -> T {
        let Complex { re, im } = self.parts();
        im.atan2(re)
    }
    fn to_polar(self) -> (T, T) {
        (self.parts().norm(), self.parts().arg())
    }
    fn cis(angle: T) -> Complex<T> {
        let (im, re) = angle.sin_cos();
        Complex { re, im }
    }
    fn from_polar(radius: T, angle: T) -> Complex<T> {
        Self::cis(angle).scale(radius)
    }

    fn exp(self) -> Complex<T> {
        let (Complex { re, im }, zero, infinity) = (self.parts(), T::of(0.0), T::of(f64::INFINITY));
        if re.is_infinite() & !im.is_finite() {
            if re < zero { Complex { re: zero, im: zero } } else { Complex { re, im: T::of(f64::NAN) } }
        } else if (im == zero) & !(re < infinity) {
            Complex { re, im }
        } else {
            Self::from_polar(re.exp(), im)
        }
    }
    fn ln(self) -> Complex<T> {
        let (radius, angle) = self.to_polar();
        Complex { re: radius.ln(), im: angle }
    }
    fn powf(self, exponent: T) -> Complex<T> {
        if exponent == T::of(0.0) {
            return Complex { re: T::of(1.0), im: T::of(0.0) };
        }
        let (radius, angle) = self.to_polar();
        Self::from_polar(radius.powf(exponent), angle * exponent)
    }
    fn powc(self, exponent: Complex<T>) -> Complex<T> {
        if exponent.l1_norm() == T::of(0.0) {
            return Complex { re: T::of(1.0), im: T::of(0.0) };
        }
        let (Complex { re: a, im: b }, Complex { re: c, im: d }) = (exponent, self.ln());
        Complex { re: a * c - b * d, im: a * d + b * c }.exp()
    }
    /// Exact on the axes, where the angle's rounding would show.
    fn sqrt(self) -> Complex<T> {
        let (Complex { re, im }, zero, half) = (self.parts(), T::of(0.0), T::of(0.5));
        if im == zero {
            let (root, is_negative) = (re.abs().sqrt(), half.copysign(re) < zero);
            if is_negative { Complex { re: zero, im: root.copysign(im) } } else { Complex { re: root, im } }
        } else if re == zero {
            let root = (im.abs() * half).sqrt();
            Complex { re: root, im: root.copysign(im) }
        } else {
            let (radius, angle) = self.to_polar();
            Self::from_polar(radius.sqrt(), angle * half)
        }
    }

    fn sin(self) -> Complex<T> {
        let Complex { re, im } = self.parts();
        let (sine, cosine) = re.sin_cos();
        Complex { re: sine * im.cosh(), im: cosine * im.sinh() }
    }
    fn cos(self) -> Complex<T> {
        let Complex { re, im } = self.parts();
        let (sine, cosine) = re.sin_cos();
        Complex { re: cosine * im.cosh(), im: -sine * im.sinh() }
    }
    fn tan(self) -> Complex<T> {
        let Complex { re, im } = self.parts();
        let ((sine, cosine), twice) = ((re + re).sin_cos(), im + im);
        Complex { re: sine, im: twice.sinh() }.unscale(cosine + twice.cosh())
    }
    fn sinh(self) -> Complex<T> {
        self.swapped().sin().swapped()
    }
    fn cosh(self) -> Complex<T> {
        self.swapped().cos().conj()
    }
    fn tanh(self) -> Complex<T> {
        self.swapped().tan().swapped()
    }
}

impl<T: Float> ComplexMathsTwins<T> for Complex<T> {}
