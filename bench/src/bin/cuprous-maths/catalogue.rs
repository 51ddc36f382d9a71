//! The functions, and what CUDA promises for each.

use std::ops::Range;

use cuprous::Result;
use cuprous::prelude::*;
use cuprous::special::{cospi, erf, erfc, erfinv, exp10, gamma, lgamma, rsqrt, sinpi};

use crate::speed::{Loop, repeat};

pub(crate) struct Function {
    pub(crate) name: &'static str,
    /// In C. NumPy's tables have the same name, but for an `arc` at the start.
    pub(crate) c_name: &'static str,
    pub(crate) takes_two: bool,
    /// Where the arguments are for timing, and for a third of the samples.
    pub(crate) typical: Range<f64>,
    pub(crate) single: Form<f32>,
    pub(crate) double: Form<f64>,
}

/// A function for one type.
pub(crate) struct Form<T: Float> {
    /// The greatest distance from the correctly rounded result, in the CUDA programming guide.
    pub(crate) bound: u64,
    /// A function of one argument ignores the second.
    pub(crate) of_arrays: for<'a> fn(Expr<'a, T>, Expr<'a, T>) -> Expr<'a, T>,
    pub(crate) in_a_loop: fn(&mut Loop<T>) -> Result<()>,
}

/// `f32` or `f64`.
pub(crate) trait Width: Float {
    const NAME: &str;
    const DIGITS: i32;
    /// The exponent of the least subnormal number.
    const LEAST_EXPONENT: i32;
    /// The inputs for which CUDA promises nothing of `lgamma`, whose zeros are there.
    const LGAMMA_GAP: (f64, f64);

    fn form(function: &Function) -> &Form<Self>;
    fn from_word(bits: u64) -> Self;
    /// The bits, less the sign.
    fn rank(self) -> u64;
}

macro_rules! widths {
    ($($t:ident: $field:ident, $gap:expr;)*) => { $(
        impl Width for $t {
            const NAME: &str = stringify!($t);
            const DIGITS: i32 = $t::MANTISSA_DIGITS as i32;
            const LEAST_EXPONENT: i32 = $t::MIN_EXP - <Self as Width>::DIGITS;
            const LGAMMA_GAP: (f64, f64) = $gap;

            fn form(function: &Function) -> &Form<Self> {
                &function.$field
            }
            fn from_word(bits: u64) -> Self {
                $t::from_bits(bits as _)
            }
            fn rank(self) -> u64 {
                self.abs().to_bits().into()
            }
        }
    )* };
}

widths! {
    f32: single, (-10.001, -2.264);
    f64: double, (-23.0001, -2.2637);
}

impl Function {
    /// The open interval of first arguments on which there is no bound. It is mostly empty.
    pub(crate) fn gap<T: Width>(&self) -> (f64, f64) {
        if self.name == "lgamma" { T::LGAMMA_GAP } else { (0.0, 0.0) }
    }
}

#[device]
fn sum_of_pair<T: Float>((sine, cosine): (T, T)) -> T {
    sine + cosine
}

macro_rules! functions {
    ($($name:ident $c_name:ident [$single:literal, $double:literal] $typical:expr, |$x:ident $(, $y:ident)?| $call:expr;)*) => {
        pub(crate) const FUNCTIONS: &[Function] = &[$(Function {
            name: stringify!($name),
            c_name: stringify!($c_name),
            takes_two: !stringify!($($y)?).is_empty(),
            typical: $typical,
            single: form!(f32, $single, $name, |$x $(, $y)?| $call),
            double: form!(f64, $double, $name, |$x $(, $y)?| $call),
        }),*];
    };
}

macro_rules! form {
    ($t:ident, $bound:literal, $name:ident, |$x:ident| $call:expr) => {
        form!($t, $bound, |x, _| form!(@array $name x), |$x, _unused| $call)
    };
    ($t:ident, $bound:literal, $name:ident, |$x:ident, $y:ident| $call:expr) => {
        form!($t, $bound, |x, y| x.$name(y), |$x, $y| $call)
    };
    ($t:ident, $bound:literal, |$a:pat_param, $b:pat_param| $of_arrays:expr, |$x:ident, $y:ident| $call:expr) => {
        Form {
            bound: $bound,
            of_arrays: |$a, $b| $of_arrays,
            in_a_loop: |job| {
                let function = closure!(|$x: $t, $y: $t| $call);
                repeat(Grid::cover(job.sums.len()), function, &job.starts, job.step, job.rounds, &mut job.sums)
            },
        }
    };
    (@array sin_cos $x:ident) => { $x.sin() + $x.cos() };
    (@array $name:ident $x:ident) => { $x.$name() };
}

functions! {
    exp exp [2, 1] -20.0..20.0, |x| x.exp();
    exp2 exp2 [2, 1] -20.0..20.0, |x| x.exp2();
    exp10 exp10 [2, 1] -10.0..10.0, |x| exp10(x);
    exp_m1 expm1 [1, 1] -4.0..4.0, |x| x.exp_m1();
    ln log [1, 1] 0.001..100.0, |x| x.ln();
    log2 log2 [1, 1] 0.001..100.0, |x| x.log2();
    log10 log10 [2, 1] 0.001..100.0, |x| x.log10();
    ln_1p log1p [1, 1] -0.9..4.0, |x| x.ln_1p();
    powf pow [4, 2] 0.1..10.0, |x, y| x.powf(y);
    rsqrt rsqrt [2, 1] 0.001..100.0, |x| rsqrt(x);
    cbrt cbrt [1, 1] -100.0..100.0, |x| x.cbrt();
    hypot hypot [3, 2] -100.0..100.0, |x, y| x.hypot(y);
    sin sin [2, 2] -100.0..100.0, |x| x.sin();
    cos cos [2, 2] -100.0..100.0, |x| x.cos();
    sin_cos sincos [2, 2] -100.0..100.0, |x| sum_of_pair(x.sin_cos());
    tan tan [4, 2] -100.0..100.0, |x| x.tan();
    sinpi sinpi [1, 2] -10.0..10.0, |x| sinpi(x);
    cospi cospi [1, 2] -10.0..10.0, |x| cospi(x);
    asin asin [2, 2] -0.999..0.999, |x| x.asin();
    acos acos [2, 2] -0.999..0.999, |x| x.acos();
    atan atan [2, 2] -4.0..4.0, |x| x.atan();
    atan2 atan2 [3, 2] -10.0..10.0, |x, y| x.atan2(y);
    sinh sinh [3, 2] -5.0..5.0, |x| x.sinh();
    cosh cosh [2, 1] -5.0..5.0, |x| x.cosh();
    tanh tanh [2, 1] -4.0..4.0, |x| x.tanh();
    asinh asinh [3, 3] -10.0..10.0, |x| x.asinh();
    acosh acosh [4, 3] 1.0..10.0, |x| x.acosh();
    atanh atanh [3, 2] -0.999..0.999, |x| x.atanh();
    erf erf [2, 2] -3.0..3.0, |x| erf(x);
    erfc erfc [4, 5] -3.0..6.0, |x| erfc(x);
    erfinv erfinv [2, 5] -0.999..0.999, |x| erfinv(x);
    gamma tgamma [5, 10] 0.1..20.0, |x| gamma(x);
    lgamma lgamma [6, 4] 0.1..20.0, |x| lgamma(x);
}
