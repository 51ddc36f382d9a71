//! The functions that users see. Each macro hands its rows to another: `with_methods!(then! { first tokens })`.

/// Methods of [`Float`](crate::Float), of its twins and of arrays, with their [`Function`](super::Function).
macro_rules! with_methods {
    ($then:ident! { $($first:tt)* }) => {
        $crate::maths::with_inexact_methods!(with_methods! { @then $then $($first)* });
    };
    (@then $then:ident $($rows:tt)*) => {
        $crate::maths::with_real_methods!($then! { $($rows)* });
    };
}

/// Those that arrays of complex numbers have too, from `formulas/complex.rs`.
macro_rules! with_inexact_methods {
    ($then:ident! { $($first:tt)* }) => {
        $then! {
            $($first)*
            /// `e` to this power.
            exp() Exp;
            /// 2 to this power.
            exp2() Exp2;
            /// `exp(x) - 1`, which stays accurate near zero.
            exp_m1() ExpM1;
            /// The natural logarithm.
            ln() Ln;
            /// The logarithm to base 2.
            log2() Log2;
            /// The logarithm to base 10.
            log10() Log10;
            /// `ln(1 + x)`, which stays accurate near zero.
            ln_1p() Ln1p;
            /// This to the power `exponent`.
            powf(exponent) Powf;
            /// The sine of an angle in radians.
            sin() Sin;
            /// The cosine of an angle in radians.
            cos() Cos;
            /// The tangent of an angle in radians.
            tan() Tan;
            /// The inverse sine, from -π/2 to π/2.
            asin() Asin;
            /// The inverse cosine, from 0 to π.
            acos() Acos;
            /// The inverse tangent, from -π/2 to π/2.
            atan() Atan;
            /// The hyperbolic sine.
            sinh() Sinh;
            /// The hyperbolic cosine.
            cosh() Cosh;
            /// The hyperbolic tangent.
            tanh() Tanh;
            /// The inverse hyperbolic sine.
            asinh() Asinh;
            /// The inverse hyperbolic cosine.
            acosh() Acosh;
            /// The inverse hyperbolic tangent.
            atanh() Atanh;
        }
    };
}

/// The others.
macro_rules! with_real_methods {
    ($then:ident! { $($first:tt)* }) => {
        $then! {
            $($first)*
            /// The logarithm to `base`, as the quotient of two natural ones.
            log(base) Log;
            /// The cube root.
            cbrt() Cbrt;
            /// `√(x² + other²)`, with no overflow or underflow on the way.
            hypot(other) Hypot;
            /// The angle of the point `(x, self)`, from -π to π.
            atan2(x) Atan2;
        }
    };
}

/// Functions of [`special`](crate::special), which are also methods of arrays.
macro_rules! with_special_functions {
    ($then:ident! { $($first:tt)* }) => {
        $then! {
            $($first)*
            /// 10 to the power `x`.
            exp10() Exp10;
            /// `1 / √x`, much sooner than those two exact operations give it.
            rsqrt() Rsqrt;
            /// `sin(πx)`, without rounding the product.
            sinpi() SinPi;
            /// `cos(πx)`, without rounding the product.
            cospi() CosPi;
            /// The error function.
            erf() Erf;
            /// `1 - erf(x)`, which stays accurate for large `x`.
            erfc() Erfc;
            /// The inverse of the error function. It is infinite at ±1, and NaN beyond.
            erfinv() Erfinv;
            /// The gamma function. It is infinite at zero, and NaN at the negative whole numbers.
            gamma() Gamma;
            /// `ln |gamma(x)|`, which overflows much later than `gamma`.
            lgamma() Lgamma;
        }
    };
}

pub(crate) use {with_inexact_methods, with_methods, with_real_methods, with_special_functions};
