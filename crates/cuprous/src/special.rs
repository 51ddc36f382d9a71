//! Functions of floats that the standard library lacks, for kernels and the host alike.
//!
//! They are free functions because the standard library reserves `erf` and `gamma` as names of methods.
//! Arrays, views and expressions have each as a method.
//!
//! ```
//! use cuprous::prelude::*;
//! use cuprous::special::{erf, gamma};
//!
//! #[device]
//! fn normal_cdf(x: f32) -> f32 {
//!     0.5 * (1.0 + erf(x / 2f32.sqrt()))
//! }
//!
//! assert_eq!(normal_cdf(0.0), 0.5);
//! assert_eq!(gamma(6.0), 120.0);
//! assert_eq!(Array::full(&Device::cpu(), 1, 6.0)?.gamma().item()?, 120.0);
//! # Ok::<(), cuprous::Error>(())
//! ```
//!
//! Several work where the plain formula would round or overflow:
//!
//! ```
//! use cuprous::special::{cospi, erf, erfc, erfinv, exp10, gamma, lgamma, rsqrt, sinpi};
//!
//! let is_near = |found: f64, expected: f64| (found / expected - 1.0).abs() < 1e-12;
//! assert_eq!((sinpi(1e15), cospi(1e15)), (0.0, 1.0));
//! assert!(1.0 - erf(10.0) == 0.0 && is_near(erfc(10.0), 2.088_487_583_762_545e-45));
//! assert!(gamma(201.0) == f64::INFINITY && is_near(lgamma(201.0), (1..=200).map(|n| f64::from(n).ln()).sum()));
//! assert!(is_near(erfinv(erf(0.5)), 0.5) && is_near(exp10(-3.0), 0.001) && is_near(rsqrt(16.0), 0.25));
//! ```

use cuprous_macros::library;

use crate::Float;
use crate::maths::{Function, with_special_functions};

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident() $function:ident;)*) => { $(
        $(#[$doc])*
        #[library]
        #[intrinsic(|t, args| Function::$function.call(t, args))]
        pub fn $name<T: Float>(x: T) -> T {
            crate::maths::on_host::$function(x)
        }
    )* };
}

with_special_functions!(functions! {});

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Array, Device, Result, f16};

    #[test]
    fn the_host_gets_what_the_cpu_device_does() -> Result<()> {
        fn of<T: Float>() -> Result<()> {
            let halves = (0..=u16::MAX).step_by(16).map(|bits| f16::from_bits(bits).to_f64());
            let inputs: Vec<T> = halves.flat_map(|x| [x, x * 1.1e34, x * 1.1e-38]).map(T::of).collect();
            let x = Array::from_slice(&Device::cpu(), inputs.len(), &inputs)?;
            macro_rules! agree {
                ($($(#[$doc:meta])* $name:ident() $function:ident;)*) => { $(
                    for (&input, found) in inputs.iter().zip(x.$name().to_vec()?) {
                        assert_eq!(format!("{:?}", $name(input)), format!("{found:?}"), "{}({input:?})", stringify!($name));
                    }
                )* };
            }
            with_special_functions!(agree! {});
            Ok(())
        }
        of::<f16>()?;
        of::<f32>()?;
        of::<f64>()
    }
}
