//! The rows that are elementwise.

use cuprous::prelude::*;
use cuprous::{Bitwise, Complex, Inexact, Number, Scalar, bf16, complex, f16};

use super::rows::{Compared, Given, Rows, rows};

/// Two arrays that broadcast to every pair of the elements of `x`.
fn pairs<'a, T: Scalar>(x: &Expr<'a, T>) -> (Expr<'a, T>, Expr<'a, T>) {
    (x.expand_dims(1), x.clone())
}

pub(super) fn floats<'a, T: Float + Compared>(given: &Given<'a>, rows: &mut Rows<'a>) {
    let ((x, y), normal) = (pairs(&given.floats.cast::<T>()), given.normal::<T>(&[24]));
    let (v, [two, ten]) = (concat([&y, &normal], 0), [2.0, 10.0].map(T::of));
    let signed = y.is_nan().select(two, &y);
    rows! { rows, Exact:
        &x + &y, &x - &y, &x * &y, &x / &y, &x % &y, -&v, v.abs(), x.minimum(&y), x.maximum(&y), x.copysign(&signed),
        x.eq(&y), x.ne(&y), x.lt(&y), x.le(&y), x.gt(&y), x.ge(&y), x.lt(&y).select(&x, ten), x.clamp(&y, ten),
        v.floor(), v.ceil(), v.trunc(), v.round(), v.round_ties_even(), v.fract(), v.sign(), v.signum(), v.relu(),
        v.sqrt(), v.recip(), v.conj(), v.is_nan(), v.is_infinite(), v.is_finite(), signed.is_sign_negative(),
        x.floor_divide(&y), x.modulo(&y), x.nextafter(&y), x.isclose(&y, T::of(0.5), T::of(0.25)),
        v.powi(0), v.powi(2), v.powi(5), v.powi(-3),
    }
    rows! { rows, Rounded:
        v.exp(), v.exp2(), v.exp10(), v.exp_m1(), v.ln(), v.log2(), v.log10(), v.ln_1p(), x.log(&y), x.powf(&y),
        v.rsqrt(), v.cbrt(), x.hypot(&y), x.logaddexp(&y), x.sigmoid(), x.mul_add(&y, ten),
        v.sin(), v.cos(), v.tan(), v.sinpi(), v.cospi(), v.asin(), v.acos(), v.atan(), x.atan2(&y),
        v.sinh(), v.cosh(), v.tanh(), v.asinh(), v.acosh(), v.atanh(), v.erf(), v.erfc(), v.erfinv(),
    }
    // The logarithm has zeros, and the gamma function is its exponential.
    let modest = v.abs().lt(ten).select(&v, v.is_finite().select(two, &v));
    rows!(rows, Summed: modest.gamma(), modest.lgamma());
}

pub(super) fn complexes<'a, T: Float + Compared>(given: &Given<'a>, rows: &mut Rows<'a>)
where
    Complex<T>: Inexact<Real = T> + Compared,
{
    let (re, im) = pairs(&given.floats.cast::<T>());
    let (z, other) = (complex(&re, &im), complex(im.flip(0), T::of(-0.5)));
    rows! { rows, Exact:
        &z + &other, &z - &other, -&z, z.conj(), z.re(), z.im(), z.round_ties_even(), z.eq(z.t()), z.ne(z.t()),
        z.is_nan(), z.is_infinite(), z.is_finite(), z.isclose(z.t(), T::of(0.5), T::of(0.25)),
    }
    rows!(rows, Rounded: z.abs(), z.norm_sqr(), z.arg(), z.sign(), z.recip());

    // Each side of each branch cut, and the plane between them.
    let (across, along) = (im.slice(s![..2]), im.slice(s![4..10]).expand_dims(1));
    let cuts = [complex(&along, &across), complex(&across, &along)].map(|z| z.reshape(REST));
    let z = concat([&cuts[0], &cuts[1], &given.complex(&[24]).cast()], 0);
    let w = given.complex(&[48]).cast::<Complex<T>>();
    rows! { rows, Rounded:
        &z * &w, &z / &w, z.sqrt(), z.powi(3), z.powi(-2), z.powf(&w), z.powf(Complex::<T>::default()),
        z.exp(), z.exp2(), z.exp_m1(), z.ln(), z.log2(), z.log10(), z.ln_1p(), z.sin(), z.cos(), z.tan(),
        z.asin(), z.acos(), z.atan(), z.sinh(), z.cosh(), z.tanh(), z.asinh(), z.acosh(), z.atanh(),
    }
}

pub(super) fn integers<'a>(given: &Given<'a>, rows: &mut Rows<'a>) {
    fn of_type<'a, T: Number + Bitwise + Compared>(given: &Given<'a>, rows: &mut Rows<'a>) {
        let (x, y) = pairs(&given.integers.cast::<T>());
        let [zero, minus_one, five] = [0, -1, 5].map(|n: i64| n.into_expr().cast::<T>());
        let divisor = (y.eq(&zero) | y.eq(minus_one)).select(five, &y);
        rows! { rows, Exact:
            &x + &y, &x - &y, &x * &y, &x / &divisor, &x % &divisor, x.floor_divide(&divisor), x.modulo(&divisor),
            (&x & &y) ^ (&x | !&y), &x << &y, &x >> &y, x.minimum(&y), x.maximum(&y), x.lt(&y), x.ge(&y),
            y.abs(), y.sign(), y.signum(), y.pow(11),
        }
    }
    of_type::<i8>(given, rows);
    of_type::<u16>(given, rows);
    of_type::<i32>(given, rows);
    of_type::<u64>(given, rows);
    let ((x, y), (p, q)) = (pairs(&given.integers), pairs(&given.integers.gt(1)));
    rows! { rows, Exact:
        -&y, x.modulo(-1), x.pow(y.cast::<u32>()), x.clamp(&y, 100),
        &p & &q, &p | &q, &p ^ &q, !&q, p.lt(&q), p.eq(&q), p.minimum(&q), p.maximum(&q), p.clamp(&q, true),
    }
}

pub(super) fn casts<'a>(given: &Given<'a>, rows: &mut Rows<'a>) {
    fn from<'a, T: Scalar>(x: Expr<'a, T>, rows: &mut Rows<'a>) {
        rows! { rows, Exact:
            x.cast::<bool>(), x.cast::<i8>(), x.cast::<u16>(), x.cast::<i32>(), x.cast::<i64>(), x.cast::<u64>(),
            x.cast::<f16>(), x.cast::<bf16>(), x.cast::<f32>(), x.cast::<Complex<f32>>(),
        }
    }
    let floats = concat([&given.floats, &(given.normal::<f64>(&[16]) * 128.0)], 0);
    from(floats.clone(), rows);
    from(floats.cast::<f32>(), rows);
    from(floats.cast::<f16>(), rows);
    from(complex(&floats, floats.flip(0)), rows);
    from(given.integers.clone(), rows);
    from(given.integers.cast::<u32>(), rows);
    from(given.integers.gt(1), rows);
    // A real operand has no imaginary part to make a NaN with.
    let (x, y) = pairs(&given.floats);
    let z = complex(x, y);
    rows!(rows, Exact: &z * 3.0, &z + 3.0, &z - 3.0, &z / 4.0, 3.0 * &z, 3.0 + &z, 3.0 - &z);
    rows!(rows, Rounded: 3.0 / given.complex(&[9]));
}
