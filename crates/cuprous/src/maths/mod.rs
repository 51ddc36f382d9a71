//! The device's own maths, written as device code. `docs/maths.md` states its accuracy and speed.
//!
//! A common path has no branch where that is cheap, so that a thread's elements overlap. A rare path comes
//! after the common one, and overrides what that found.

#![allow(dead_code, reason = "of most functions only the twins run: they themselves are for rustc to check")]
#![allow(clippy::neg_cmp_op_on_partial_ord, reason = "a NaN is to take the rare path")]

mod angle;
mod arc;
mod coefficients;
mod error_function;
mod exponential;
mod fast;
mod formulas;
mod gamma;
mod hyperbolic;
mod logarithm;
mod power;
mod real;
mod support;
mod tables;
mod trigonometric;

use cuprous_compiler::build::{Builder, FloatMode};
use cuprous_compiler::ir::{Type, Value};
use cuprous_compiler::trace::{Datum, Tracer};
pub(crate) use formulas::{Formula, with_formulas};
pub(crate) use real::joined;
pub(crate) use support::mul_high;
pub(crate) use tables::{with_inexact_methods, with_methods, with_real_methods, with_special_functions};

use crate::twin::{Build, Entry, Twin, trace};

/// Declares each function, with its code for `f32`, for `f64`, and perhaps for `f32` under `fast_math`.
macro_rules! functions {
    ($($name:ident $args:tt: $module:ident::{$single:ident, $double:ident} $(or $fast:ident)?;)*) => {
        /// A function whose first argument and results are one float type. Halves are computed in `f32`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Function {
            $($name,)*
        }

        impl Function {
            fn entry(self, ty: Type, mode: FloatMode) -> Entry {
                match (self, ty, mode) {
                    $(
                        $((Self::$name, Type::F32, FloatMode::Fast) => entry_of!(fast::$fast, f32, $args),)?
                        (Self::$name, Type::F64, _) => entry_of!($module::$double, f64, $args),
                        (Self::$name, ..) => entry_of!($module::$single, f32, $args),
                    )*
                }
            }
        }

        /// The same code, run natively.
        #[allow(non_snake_case, reason = "the tables name these by their `Function`")]
        pub(crate) mod on_host {
            $(on_host!($name $args: $module::{$single, $double});)*
        }
    };
}

macro_rules! entry_of {
    ($module:ident::$code:ident, $t:ty, ($($other:ty)? $(=> $results:tt)?)) => {
        entry_of(|| {
            #[allow(clippy::upper_case_acronyms, reason = "it stands for a type parameter")]
            type T = $t;
            $module::$code::on_device(T::default() $(, <$other>::default())?)
        })
    };
}

macro_rules! on_host {
    ($name:ident (): $module:ident::{$single:ident, $double:ident}) => {
        pub(crate) fn $name<T: crate::Float>(x: T) -> T {
            let x = x.to_f64();
            T::of(if size_of::<T>() == 8 {
                super::$module::$double(x)
            } else {
                super::$module::$single(x as f32).into()
            })
        }
    };
    ($($other_signature:tt)*) => {};
}

functions! {
    Exp(): exponential::{exp_f32, exp_f64} or exp;
    Exp2(): exponential::{exp2_f32, exp2_f64} or exp2;
    Exp10(): exponential::{exp10_f32, exp10_f64} or exp10;
    ExpM1(): exponential::{exp_m1, exp_m1};
    Ln(): logarithm::{ln, ln} or ln;
    Log2(): logarithm::{log2, log2} or log2;
    Log10(): logarithm::{log10, log10} or log10;
    Ln1p(): logarithm::{ln_1p, ln_1p};
    Log(T): logarithm::{log, log} or log;
    Powi(i32): power::{powi, powi};
    Powf(T): power::{powf, powf} or powf;
    Rsqrt(): power::{rsqrt_f32, rsqrt_f64} or rsqrt;
    Cbrt(): power::{cbrt_f32, cbrt_f64};
    Hypot(T): power::{hypot, hypot};
    Sin(): trigonometric::{sin, sin} or sin;
    Cos(): trigonometric::{cos, cos} or cos;
    SinCos(=> 2): trigonometric::{sin_cos, sin_cos} or sin_cos;
    Tan(): trigonometric::{tan_f32, tan_f64} or tan;
    SinPi(): trigonometric::{sinpi, sinpi};
    CosPi(): trigonometric::{cospi, cospi};
    Asin(): arc::{asin, asin};
    Acos(): arc::{acos, acos};
    Atan(): arc::{atan, atan};
    Atan2(T): arc::{atan2, atan2};
    Sinh(): hyperbolic::{sinh_f32, sinh_f64};
    Cosh(): hyperbolic::{cosh_f32, cosh_f64};
    Tanh(): hyperbolic::{tanh_f32, tanh_f64} or tanh;
    Asinh(): hyperbolic::{asinh, asinh};
    Acosh(): hyperbolic::{acosh, acosh};
    Atanh(): hyperbolic::{atanh_f32, atanh_f64};
    Erf(): error_function::{erf_f32, erf_f64};
    Erfc(): error_function::{erfc, erfc};
    Erfinv(): error_function::{erfinv_f32, erfinv_f64};
    Gamma(): gamma::{gamma, gamma};
    Lgamma(): gamma::{lgamma, lgamma};
}

fn entry_of<R, B: Build>(_sibling: impl FnOnce() -> Twin<R, B>) -> Entry {
    B::build
}

impl Function {
    /// Appends the function's code to `b`, and gives its results.
    pub(crate) fn apply(self, b: &mut Builder, args: &[Value]) -> Option<Vec<Value>> {
        let ty = b.ty(*args.first()?);
        let args: Vec<Datum> = args.iter().map(|&arg| b.widened(arg).into()).collect();
        // The code counts on every rounding that it spells out.
        let mode = b.set_float_mode(FloatMode::Exact);
        let traced = trace(b, self.entry(ty, mode), |_| args);
        b.set_float_mode(mode);
        let results = match traced.ok()?? {
            Datum::Record(tuple) => tuple.fields.into_iter().map(|(_, result)| result).collect(),
            result => vec![result],
        };
        let narrowed =
            |result| if let Datum::Scalar(value) = result { Some(b.convert(ty, value)) } else { None };
        results.into_iter().map(narrowed).collect()
    }

    /// Roughly how much code it is, in simple steps of an expression.
    pub(crate) fn size(self) -> usize {
        match self {
            Self::Sin | Self::Cos | Self::SinCos | Self::Tan | Self::Powf | Self::Gamma | Self::Lgamma => 128,
            Self::Atan2 | Self::Erfc | Self::Erfinv | Self::Log | Self::Asinh | Self::Acosh => 32,
            _ => 8,
        }
    }

    /// The function as an intrinsic.
    pub(crate) fn call(self, t: &mut Tracer, args: &[Datum]) -> Option<Datum> {
        let args = args.iter().map(|arg| t.scalar(arg)).collect::<Option<Vec<_>>>()?;
        self.apply(&mut t.b, &args)?.into_iter().map(Datum::from).reduce(Datum::pair)
    }
}
