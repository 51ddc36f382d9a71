//! Elementwise code that only arrays have. Where Rust has no such function, it means what it does in NumPy.
//!
//! | Module | Has code for |
//! |---|---|
//! | `real` | floats, as device code. Halves are computed in `f32`. |
//! | `complex` | complex numbers, as device code |
//! | `integer` | integers, as IR |
//! | `any` | whatever types the method takes, as IR |

mod any;
mod complex;
mod complex_inverses;
mod integer;
mod real;
mod table;

use cuprous_compiler::build::{Builder, Layout};
use cuprous_compiler::ir::{Type, Value};
use cuprous_compiler::trace::{Datum, Kind};
pub(crate) use table::with_formulas;

use super::{Function, entry_of, with_inexact_methods};
use crate::twin::{Entry, never, trace};

/// The twin of a function that is generic over `f32` and `f64`, for the one that `$ty` is computed in.
macro_rules! twin {
    ($module:ident::$name:ident($($arg:ident $(: $t:ty)?),*), $ty:expr) => {
        if $ty == Type::F64 {
            entry_of(|| $module::$name::on_device::<f64>(unused("self") $(, unused(stringify!($arg)))*))
        } else {
            entry_of(|| $module::$name::on_device::<f32>(unused("self") $(, unused(stringify!($arg)))*))
        }
    };
}

/// An argument in a call that only names a twin.
fn unused<T>(_name: &str) -> T {
    never()
}

enum Code {
    Twin(Entry),
    Ir(fn(&mut Builder, &[Value]) -> Option<Value>),
}

/// A module's code, if that is for a first argument with so many `$parts` of type `$ty`.
macro_rules! code {
    (real $name:ident $args:tt, $ty:expr, $parts:expr) => {
        ($ty.is_float() && $parts == 1).then(|| Code::Twin(twin!(real::$name $args, $ty)))
    };
    (complex $name:ident $args:tt, $ty:expr, $parts:expr) => {
        ($parts == 2).then(|| Code::Twin(twin!(complex::$name $args, $ty)))
    };
    (integer $name:ident $args:tt, $ty:expr, $parts:expr) => {
        $ty.is_integer().then_some(Code::Ir(integer::$name))
    };
    (any $name:ident $args:tt, $ty:expr, $parts:expr) => {
        Some(Code::Ir(any::$name))
    };
}

macro_rules! formulas {
    ($($(#[$about:meta])* [$($generics:tt)*] $t:ty, $bounds:tt {
        $($(#[$doc:meta])* $name:ident $args:tt -> $out:ty = $formula:ident $size:literal in $($module:ident)*;)*
    })*) => {
        /// A row of [`with_formulas`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Formula {
            $($($formula,)*)*
        }

        impl Formula {
            pub(crate) fn name(self) -> &'static str {
                match self {
                    $($(Self::$formula => stringify!($name),)*)*
                }
            }

            /// Roughly how much code it is, in simple steps of an expression.
            pub(crate) fn size(self) -> usize {
                match self {
                    $($(Self::$formula => $size,)*)*
                }
            }

            fn code(self, ty: Type, parts: usize) -> Option<Code> {
                match self {
                    $($(Self::$formula => None$(.or(code!($module $name $args, ty, parts)))*,)*)*
                }
            }
        }
    };
}

with_formulas!(formulas);

impl Formula {
    /// Whether it can fail on integers.
    pub(crate) fn divides(self) -> bool {
        matches!(self, Self::FloorDiv | Self::Modulo)
    }

    /// Appends its code to `b`. Arguments and the result are given as their scalars.
    pub(crate) fn apply(self, b: &mut Builder, args: &[&[Value]], result: &Layout) -> Option<Vec<Value>> {
        let first = args.first()?;
        match self.code(b.ty(*first.first()?), first.len())? {
            Code::Twin(entry) => call(b, entry, args, result),
            Code::Ir(append) => Some(vec![append(b, &args.concat())?]),
        }
    }
}

macro_rules! complex_functions {
    ($($(#[$doc:meta])* $name:ident $args:tt $function:ident;)*) => {
        impl Function {
            /// As [`Formula::apply`], on complex numbers.
            pub(crate) fn apply_to_complex(self, b: &mut Builder, args: &[&[Value]], result: &Layout) -> Option<Vec<Value>> {
                let ty = b.ty(*args.first()?.first()?);
                let entry = match self {
                    $(Self::$function => twin!(complex::$name $args, ty),)*
                    _ => return None,
                };
                call(b, entry, args, result)
            }
        }
    };
}

with_inexact_methods!(complex_functions! { powi(n) Powi; });

fn call(b: &mut Builder, entry: Entry, args: &[&[Value]], result: &Layout) -> Option<Vec<Value>> {
    let datum = |arg: &&[Value]| match **arg {
        [re, im] => Some(Datum::record(Kind::Plain, [("re", re.into()), ("im", im.into())])),
        [value] => Some(b.widened(value).into()),
        _ => None,
    };
    let (args, mut leaves) = (args.iter().map(datum).collect::<Option<_>>()?, Vec::new());
    trace(b, entry, |_| args).ok()??.push_leaves(result, &mut leaves)?;
    Some(result.leaves().iter().zip(leaves).map(|(leaf, value)| b.convert(leaf.ty, value)).collect())
}
