//! The elementwise methods of arrays that are neither one operation of the IR nor a maths [`Function`](super::Function).

/// Hands its rows to another macro. Each is a method, its [`Formula`](super::Formula), roughly how many simple steps
/// that is, and the modules that have its code under the method's name.
macro_rules! with_formulas {
    ($then:ident) => {
        $then! {
            [T: Ordered] T, [] {
                /// The nearest value from `min` to `max`. It is NaN if any of the three is, and `max` if they are
                /// out of order.
                ///
                /// ```
                /// use cuprous::prelude::*;
                ///
                /// let x = Array::from_slice(&Device::auto()?, 3, &[-5, 3, 12])?;
                /// assert_eq!(x.clamp(0, 9).to_vec()?, [0, 3, 9]);
                /// assert_eq!(x.clamp(9, 0).to_vec()?, [0, 0, 0]);
                /// # Ok::<(), cuprous::Error>(())
                /// ```
                clamp(min: T, max: T) -> T = Clamp 2 in any;
            }
            [T: Number] T, [] {
                /// -1, 0 or 1, or NaN for a NaN. A complex number other than zero is divided by its magnitude.
                ///
                /// ```
                /// use cuprous::prelude::*;
                ///
                /// let x = Array::from_slice(&Device::auto()?, 3, &[-2.5f32, 0.0, 7.0])?;
                /// assert_eq!(x.sign().to_vec()?, [-1.0, 0.0, 1.0]);
                /// # Ok::<(), cuprous::Error>(())
                /// ```
                sign() -> T = Sign 4 in real complex integer;
            }
            [T: Number + Ordered] T, [] {
                /// As [`sign`](Self::sign), except that a float's zeros give 1 and -1, as in Rust.
                ///
                /// ```
                /// use cuprous::prelude::*;
                ///
                /// let x = Array::from_slice(&Device::auto()?, 3, &[-2.5f32, -0.0, 0.0])?;
                /// assert_eq!(x.signum().to_vec()?, [-1.0, -1.0, 1.0]);
                /// # Ok::<(), cuprous::Error>(())
                /// ```
                signum() -> T = Signum 2 in real integer;
                /// The quotient, rounded down: Python's `//`. For integers it is an error wherever `/` is.
                ///
                /// ```
                /// use cuprous::prelude::*;
                ///
                /// let x = Array::from_slice(&Device::auto()?, 2, &[7, -7])?;
                /// assert_eq!(x.floor_divide(2).to_vec()?, [3, -4]);
                /// assert_eq!((x / 2).to_vec()?, [3, -3]);
                /// # Ok::<(), cuprous::Error>(())
                /// ```
                floor_divide(divisor: T) -> T = FloorDiv 32 in real integer;
                /// What [`floor_divide`](Self::floor_divide) leaves, which has the sign of `divisor`: Python's `%`.
                /// For integers, a zero is an error.
                ///
                /// ```
                /// use cuprous::prelude::*;
                ///
                /// let x = Array::from_slice(&Device::auto()?, 2, &[7, -7])?;
                /// assert_eq!(x.modulo(3).to_vec()?, [1, 2]);
                /// assert_eq!((x % 3).to_vec()?, [1, -1]);
                /// # Ok::<(), cuprous::Error>(())
                /// ```
                modulo(divisor: T) -> T = Modulo 32 in real integer;
            }
            [T: Number + Bitwise] T, [] {
                /// Each integer to the power `exponent`. It wraps.
                ///
                /// ```
                /// use cuprous::prelude::*;
                ///
                /// let x = Array::from_slice(&Device::auto()?, 3, &[2u8, 6, 7])?;
                /// assert_eq!(x.pow(3).to_vec()?, [8, 216, 87]); // 343 wraps
                /// # Ok::<(), cuprous::Error>(())
                /// ```
                pow(exponent: u32) -> T = Pow 8 in integer;
            }
            [T: Inexact] T, [] {
                /// The square root. That of a complex number has no negative real part.
                ///
                /// ```
                /// use cuprous::{Complex, complex, prelude::*};
                ///
                /// let x = Array::from_slice(&Device::auto()?, 2, &[9.0f32, -4.0])?;
                /// let roots = x.sqrt().to_vec()?;
                /// assert!(roots[0] == 3.0 && roots[1].is_nan());
                /// assert!((complex(&x, 0.0).sqrt().to_vec()?[1] - Complex::new(0.0, 2.0)).norm() < 1e-6);
                /// # Ok::<(), cuprous::Error>(())
                /// ```
                sqrt() -> T = Sqrt 2 in real complex;
                /// `1 / x`.
                ///
                /// ```
                /// use cuprous::prelude::*;
                ///
                /// let x = Array::from_slice(&Device::auto()?, 2, &[4.0f32, -0.0])?;
                /// assert_eq!(x.recip().to_vec()?, [0.25, f32::NEG_INFINITY]);
                /// # Ok::<(), cuprous::Error>(())
                /// ```
                recip() -> T = Recip 2 in real complex;
                /// The complex conjugate. A real number stays as it is.
                ///
                /// ```
                /// use cuprous::{Complex, prelude::*};
                ///
                /// let z = Array::full(&Device::auto()?, [], Complex::new(3.0f32, 4.0))?;
                /// assert_eq!(z.conj().item()?, Complex::new(3.0, -4.0));
                /// # Ok::<(), cuprous::Error>(())
                /// ```
                conj() -> T = Conj 1 in real complex;
                /// Whether it is a NaN, or has one as a part.
                ///
                /// ```
                /// use cuprous::prelude::*;
                ///
                /// let x = Array::from_slice(&Device::auto()?, 3, &[1.0, f32::INFINITY, f32::NAN])?;
                /// assert_eq!(x.is_nan().select(0.0, &x).to_vec()?, [1.0, f32::INFINITY, 0.0]);
                /// # Ok::<(), cuprous::Error>(())
                /// ```
                is_nan() -> bool = IsNan 1 in real complex;
                /// Whether it is an infinity, or has one as a part.
                ///
                /// ```
                /// use cuprous::prelude::*;
                ///
                /// let x = Array::from_slice(&Device::auto()?, 3, &[1.0, f32::NEG_INFINITY, f32::NAN])?;
                /// assert_eq!(x.is_infinite().to_vec()?, [false, true, false]);
                /// # Ok::<(), cuprous::Error>(())
                /// ```
                is_infinite() -> bool = IsInfinite 1 in real complex;
                /// Whether it is neither infinite nor a NaN.
                ///
                /// ```
                /// use cuprous::prelude::*;
                ///
                /// let x = Array::from_slice(&Device::auto()?, 3, &[1.0, f32::INFINITY, f32::NAN])?;
                /// assert_eq!(x.is_finite().to_vec()?, [true, false, false]);
                /// # Ok::<(), cuprous::Error>(())
                /// ```
                is_finite() -> bool = IsFinite 1 in real complex;
            }
            [T: Float] T, [] {
                /// The nearest whole number. A tie goes away from zero: NumPy's `round` is
                /// [`round_ties_even`](Self::round_ties_even).
                ///
                /// ```
                /// use cuprous::prelude::*;
                ///
                /// let x = Array::from_slice(&Device::auto()?, 3, &[0.5f32, 1.5, -2.5])?;
                /// assert_eq!(x.round().to_vec()?, [1.0, 2.0, -3.0]);
                /// # Ok::<(), cuprous::Error>(())
                /// ```
                round() -> T = Round 4 in real;
                /// `maximum(0.0)`, but with a derivative of 0 at zero, which is cheaper to find.
                ///
                /// ```
                /// use cuprous::prelude::*;
                ///
                /// let x = Array::from_slice(&Device::auto()?, 3, &[-1.0f32, 0.0, 2.0])?;
                /// assert_eq!(x.relu().to_vec()?, [0.0, 0.0, 2.0]);
                /// # Ok::<(), cuprous::Error>(())
                /// ```
                relu() -> T = Relu 1 in any;
                /// `1 / (1 + exp(-x))`, whose derivative stays finite where that `exp` overflows.
                ///
                /// ```
                /// use cuprous::prelude::*;
                ///
                /// let x = Array::from_slice(&Device::auto()?, 3, &[-1000.0f32, 0.0, 1000.0])?;
                /// assert_eq!(x.sigmoid().to_vec()?, [0.0, 0.5, 1.0]);
                /// # Ok::<(), cuprous::Error>(())
                /// ```
                sigmoid() -> T = Sigmoid 8 in real;
                /// What the whole part leaves.
                ///
                /// ```
                /// use cuprous::prelude::*;
                ///
                /// let x = Array::from_slice(&Device::auto()?, 2, &[2.75f32, -2.75])?;
                /// assert_eq!(x.fract().to_vec()?, [0.75, -0.75]);
                /// # Ok::<(), cuprous::Error>(())
                /// ```
                fract() -> T = Fract 2 in real;
                /// `x * a + b`, rounded once.
                ///
                /// ```
                /// use cuprous::prelude::*;
                ///
                /// let x = Array::full(&Device::auto()?, [], 4097.0f32)?;
                /// // The square is 4096 × 4098 + 1, which an `f32` cannot hold.
                /// assert_eq!(x.mul_add(&x, -4096.0 * 4098.0).item()?, 1.0);
                /// assert_eq!((&x * &x - 4096.0 * 4098.0).item()?, 0.0);
                /// # Ok::<(), cuprous::Error>(())
                /// ```
                mul_add(a: T, b: T) -> T = MulAdd 1 in any;
                /// Whether the sign bit is set, also of a zero or a NaN.
                ///
                /// ```
                /// use cuprous::prelude::*;
                ///
                /// let x = Array::from_slice(&Device::auto()?, 3, &[-1.0f32, -0.0, 0.0])?;
                /// assert_eq!(x.is_sign_negative().to_vec()?, [true, true, false]);
                /// # Ok::<(), cuprous::Error>(())
                /// ```
                is_sign_negative() -> bool = IsSignNegative 1 in any;
                /// The next float in the direction of `toward`, or that itself if the two are equal.
                ///
                /// ```
                /// use cuprous::prelude::*;
                ///
                /// let x = Array::from_slice(&Device::auto()?, 3, &[1.0f32, 2.0, 4.0])?;
                /// assert_eq!(x.nextafter(2.0).to_vec()?, [1f32.next_up(), 2.0, 4f32.next_down()]);
                /// # Ok::<(), cuprous::Error>(())
                /// ```
                nextafter(toward: T) -> T = NextAfter 8 in any;
                /// `ln(exp(x) + exp(other))`, with no overflow or underflow on the way.
                ///
                /// ```
                /// use cuprous::prelude::*;
                ///
                /// let x = Array::full(&Device::auto()?, [], 1000.0f64)?;
                /// assert!((x.logaddexp(&x).item()? - (1000.0 + 2f64.ln())).abs() < 1e-12);
                /// # Ok::<(), cuprous::Error>(())
                /// ```
                logaddexp(other: T) -> T = LogAddExp 16 in real;
                /// Whether it equals `other`, or that is finite and at most `absolute + relative * |other|` away.
                ///
                /// ```
                /// use cuprous::prelude::*;
                ///
                /// let x = Array::from_slice(&Device::auto()?, 3, &[100.5f32, 105.0, 0.001])?;
                /// assert_eq!(x.isclose(100.0, 0.01, 0.0).to_vec()?, [true, false, false]);
                /// assert_eq!(x.isclose(0.0, 0.0, 0.01).to_vec()?, [false, false, true]);
                /// # Ok::<(), cuprous::Error>(())
                /// ```
                isclose(other: T, relative: T, absolute: T) -> bool = IsClose 4 in real;
            }
            /// The parts of complex numbers, and their polar form.
            ///
            /// ```
            /// use cuprous::{Complex, prelude::*};
            ///
            /// let z = Array::full(&Device::auto()?, [], Complex::new(3.0f64, -4.0))?;
            /// assert_eq!(stack([z.re(), z.im(), z.norm_sqr()], 0).to_vec()?, [3.0, -4.0, 25.0]);
            /// assert!((z.abs().item()? - 5.0).abs() < 1e-14);
            /// assert!((z.arg().item()? + 0.6f64.acos()).abs() < 1e-14);
            /// assert!(z.isclose(Complex::new(3.0, -4.04), 0.01, 0.0).item()?);
            /// # Ok::<(), cuprous::Error>(())
            /// ```
            [T: Float] Complex<T>, [Complex<T>: Element] {
                /// The real part.
                re() -> T = Re 1 in complex;
                /// The imaginary part.
                im() -> T = Im 1 in complex;
                /// The magnitude, which a single [`Complex`] calls its `norm`.
                abs() -> T = Abs 8 in complex;
                /// The square of the magnitude.
                norm_sqr() -> T = NormSqr 2 in complex;
                /// The angle, from -π to π.
                arg() -> T = Arg 32 in complex;
                /// Whether it equals `other`, or that is finite and at most `absolute + relative * |other|` away.
                isclose(other: Complex<T>, relative: T, absolute: T) -> bool = IsCloseComplex 16 in complex;
            }
        }
    };
}

pub(crate) use with_formulas;
