//! The device's own maths, written as device code. `docs/kernels.md` states its accuracy.

#![allow(dead_code, reason = "only the twins run: the functions themselves are for rustc to check")]

mod coefficients;
mod exponential;
mod support;

use cuprous_compiler::build::{Builder, FloatMode};
use cuprous_compiler::ir::{Type, Value};
use cuprous_compiler::trace::{Datum, Tracer};

use crate::twin::{Build, Entry, Twin, trace};

/// Declares each function, with its twin for `f32` and for `f64`. Halves are computed in `f32`.
macro_rules! functions {
    ($($name:ident: $single:expr, $double:expr;)*) => {
        /// A function whose first argument and result are one float type.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Function {
            $($name,)*
        }

        impl Function {
            fn entry(self, ty: Type) -> Entry {
                match (self, ty) {
                    $((Self::$name, Type::F64) => entry_of($double), (Self::$name, _) => entry_of($single),)*
                }
            }
        }
    };
}

functions! {
    Exp: || exponential::exp_f32::on_device(0.0), || exponential::exp_f64::on_device(0.0);
    Ln: || exponential::ln_f32::on_device(0.0), || exponential::ln_f64::on_device(0.0);
    Tanh: || exponential::tanh_f32::on_device(0.0), || exponential::tanh_f64::on_device(0.0);
    Powi: || exponential::powi::on_device(0f32, 0), || exponential::powi::on_device(0f64, 0);
}

fn entry_of<R, B: Build>(_sibling: impl FnOnce() -> Twin<R, B>) -> Entry {
    B::build
}

impl Function {
    /// Appends the function's code to `b`.
    pub(crate) fn apply(self, b: &mut Builder, args: &[Value]) -> Option<Value> {
        let ty = b.ty(*args.first()?);
        let args: Vec<Datum> = args.iter().map(|&arg| b.widened(arg).into()).collect();
        let mode = b.set_float_mode(FloatMode::Exact);
        let traced = trace(b, self.entry(ty), |_| args);
        b.set_float_mode(mode);
        match traced {
            Ok(Some(Datum::Scalar(result))) => Some(b.convert(ty, result)),
            _ => None,
        }
    }

    /// The function as an intrinsic.
    pub(crate) fn call(self, t: &mut Tracer, args: &[Datum]) -> Option<Datum> {
        let args = args.iter().map(|arg| t.scalar(arg)).collect::<Option<Vec<_>>>()?;
        self.apply(&mut t.b, &args).map(Datum::from)
    }
}
