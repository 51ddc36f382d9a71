//! Methods whose result at each position depends only on the elements there.

use cuprous_compiler::ir::{Binary, Compare, Unary};
use cuprous_macros::for_arrays;

use crate::array::expr::exact;
use crate::element::layout_of;
use crate::graph::{Edge, Elementwise};
use crate::maths::{
    Formula, Function, with_formulas, with_inexact_methods, with_real_methods, with_special_functions,
};
use crate::{Bitwise, Complex, Element, Expr, Float, Inexact, IntoExpr, Number, Operand, Ordered, Scalar};

/// Methods that are one operation of the IR, on each part of a complex number: `name: [bounds] operation`.
macro_rules! maps {
    ($($(#[$doc:meta])* $name:ident: [$($bounds:tt)*] $op:ident;)*) => { $(
        #[for_arrays]
        impl<'a, T: $($bounds)*> Expr<'a, T> {
            $(#[$doc])*
            pub fn $name(&self) -> Expr<'a, T> {
                Expr::new(self.edge().map(|edge| edge.map(Elementwise::Unary(Unary::$op))))
            }
        }
    )* };
}

/// Methods of two operands. `$edge` gives the result from their edges.
macro_rules! pairs {
    (
        $(#![$about:meta])*
        $($(#[$doc:meta])* $name:ident: $bound:ident -> $out:ty, |$x:ident, $y:ident| $edge:expr;)*
    ) => {
        $(#[$about])*
        #[for_arrays]
        impl<'a, T: Element> Expr<'a, T> { $(
            $(#[$doc])*
            #[track_caller]
            pub fn $name(&self, other: impl Operand<'a, T>) -> Expr<'a, $out> where T: $bound {
                let ($x, $y) = (self.edge(), exact(other));
                Expr::new($edge)
            }
        )* }
    };
}

/// Methods for the rows of a table of maths functions.
macro_rules! functions {
    ($(#[$about:meta])* $bound:ident; $($(#[$doc:meta])* $name:ident($($other:ident)?) $function:ident;)*) => {
        $(#[$about])*
        #[for_arrays]
        impl<'a, T: $bound> Expr<'a, T> { $(
            $(#[$doc])*
            #[track_caller]
            pub fn $name(&self $(, $other: impl Operand<'a, T>)?) -> Expr<'a, T> {
                Expr::new(Edge::function(Function::$function, [self.edge() $(, exact($other))?]))
            }
        )* }
    };
}

/// Methods for the rows of the table of formulas.
macro_rules! formulas {
    ($($(#[$about:meta])* [$($generics:tt)*] $t:ty, [$($bounds:tt)*] { $(
        $(#[$doc:meta])* $name:ident($($arg:ident: $of:ty),*) -> $out:ty = $formula:ident $size:literal in $($module:ident)*;
    )* })*) => { $(
        $(#[$about])*
        #[for_arrays]
        impl<'a, $($generics)*> Expr<'a, $t> where $($bounds)* { $(
            $(#[$doc])*
            #[track_caller]
            pub fn $name(&self $(, $arg: impl Operand<'a, $of>)*) -> Expr<'a, $out> {
                Expr::new(Edge::formula(Formula::$formula, [self.edge() $(, exact::<$of>($arg))*], layout_of::<$out>()))
            }
        )* }
    )* };
}

maps! {
    /// The magnitude. The lowest signed integer stays as it is.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 3, &[-3, 4, i8::MIN])?;
    /// assert_eq!(x.abs().to_vec()?, [3, 4, i8::MIN]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    abs: [Number + Ordered] Abs;
    /// The nearest whole number that is not above.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 2, &[-1.5f32, 1.5])?;
    /// assert_eq!(x.floor().to_vec()?, [-2.0, 1.0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    floor: [Float] Floor;
    /// The nearest whole number that is not below.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 2, &[-1.5f32, 1.5])?;
    /// assert_eq!(x.ceil().to_vec()?, [-1.0, 2.0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    ceil: [Float] Ceil;
    /// The whole part.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 2, &[-1.5f32, 1.5])?;
    /// assert_eq!(x.trunc().to_vec()?, [-1.0, 1.0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    trunc: [Float] Trunc;
    /// The nearest whole number, for each part of a complex one. A tie goes to the even one, as in NumPy's `round`.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 3, &[0.5f32, 1.5, -2.5])?;
    /// assert_eq!(x.round_ties_even().to_vec()?, [0.0, 2.0, -2.0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    round_ties_even: [Inexact] RoundEven;
}

with_inexact_methods!(functions! {
    /// Functions of floats and of complex numbers.
    ///
    /// ```
    /// use cuprous::{Complex, prelude::*};
    ///
    /// let dev = Device::auto()?;
    /// let x = Array::full(&dev, [], 0.5f64)?;
    /// let is_near = |a: Expr<f64>, b: Expr<f64>| (a - b).abs().lt(1e-14).item();
    ///
    /// assert!(is_near(x.exp().ln() + x.exp_m1().ln_1p() + x.exp2().log2(), 3.0 * &x)?);
    /// assert!(is_near(x.powf(3.0).log10(), 3.0 * x.log10())?);
    /// assert!(is_near(x.sin().asin() + x.cos().acos() + x.tan().atan(), 3.0 * &x)?);
    /// assert!(is_near(x.sinh().asinh() + x.cosh().acosh() + x.tanh().atanh(), 3.0 * &x)?);
    ///
    /// let half_turn = Array::full(&dev, [], Complex::new(0.0, std::f64::consts::PI))?;
    /// assert!((half_turn.exp().item()? + 1.0).norm() < 1e-14);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    Inexact;
});

with_real_methods!(functions! {
    /// Functions that complex numbers lack.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let y = Array::full(&Device::auto()?, [], 8.0f64)?;
    /// let found = stack([y.log(2.0), y.cbrt(), y.hypot(6.0), y.atan2(-8.0)], 0).to_vec()?;
    /// let expected = [3.0, 2.0, 10.0, 135f64.to_radians()];
    /// assert!(found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-14));
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    Float;
});

with_special_functions!(functions! {
    /// The functions of [`special`](crate::special).
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::full(&Device::auto()?, [], 0.5f64)?;
    /// let is_near = |a: Expr<f64>, b: f64| (a - b).abs().lt(1e-14).item();
    ///
    /// assert!(is_near(x.exp10(), 10f64.sqrt())? && is_near(x.rsqrt(), 2f64.sqrt())?);
    /// assert!(is_near(x.sinpi(), 1.0)? && is_near(x.cospi(), 0.0)?);
    /// assert!(is_near(x.erf() + x.erfc(), 1.0)? && is_near(x.erf().erfinv(), 0.5)?);
    /// let root = std::f64::consts::PI.sqrt();
    /// assert!(is_near(x.gamma(), root)? && is_near(x.lgamma(), root.ln())?);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    Float;
});

with_formulas!(formulas);

pairs! {
    /// The lesser of each pair, or NaN if either is.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 3, &[1.0, 3.0, f32::NAN])?;
    /// let capped = x.minimum(2.0).to_vec()?;
    /// assert!(capped[..2] == [1.0, 2.0] && capped[2].is_nan());
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    minimum: Ordered -> T, |x, y| Edge::binary(Binary::Minimum, x, y);
    /// The greater of each pair, or NaN if either is.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 3, &[1, 5, 3])?;
    /// assert_eq!(x.maximum(x.flip(0)?).to_vec()?, [3, 5, 3]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    maximum: Ordered -> T, |x, y| Edge::binary(Binary::Maximum, x, y);
    /// This magnitude, with the sign of `other`.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 2, &[2.0f32, -3.0])?;
    /// assert_eq!(x.copysign(-0.0).to_vec()?, [-2.0, -3.0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    copysign: Float -> T, |x, y| Edge::binary(Binary::CopySign, x, y);
}

pairs! {
    //! Comparisons. They are methods, since Rust's operators can only give one `bool`.
    //!
    //! ```
    //! use cuprous::prelude::*;
    //!
    //! let x = Array::from_slice(&Device::auto()?, 3, &[1.0, 2.0, f32::NAN])?;
    //! assert_eq!(x.eq(2.0).to_vec()?, [false, true, false]);
    //! assert_eq!(x.ne(2.0).to_vec()?, [true, false, true]);
    //! assert_eq!((x.gt(1.0) & x.le(2.0)).to_vec()?, [false, true, false]);
    //! assert_eq!((x.lt(2.0) | x.ge(2.0)).to_vec()?, [true, true, false]);
    //! # Ok::<(), cuprous::Error>(())
    //! ```

    /// `==`, for each pair.
    eq: Scalar -> bool, |x, y| Edge::compare(Elementwise::Compare(Compare::Eq), x, y);
    /// `!=`, for each pair.
    ne: Scalar -> bool, |x, y| Edge::compare(Elementwise::Compare(Compare::Ne), x, y);
    /// `<`, for each pair.
    lt: Ordered -> bool, |x, y| Edge::compare(Elementwise::Compare(Compare::Lt), x, y);
    /// `<=`, for each pair.
    le: Ordered -> bool, |x, y| Edge::compare(Elementwise::Compare(Compare::Le), x, y);
    /// `>`, for each pair.
    gt: Ordered -> bool, |x, y| Edge::compare(Elementwise::Mirrored(Compare::Lt), x, y);
    /// `>=`, for each pair.
    ge: Ordered -> bool, |x, y| Edge::compare(Elementwise::Mirrored(Compare::Le), x, y);
}

#[for_arrays]
impl<'a, T: Element> Expr<'a, T> {
    /// Each element to the power `n`.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 2, &[-2.0f32, 0.5])?;
    /// assert_eq!(x.powi(3).to_vec()?, [-8.0, 0.125]);
    /// assert_eq!(x.powi(-2).to_vec()?, [0.25, 4.0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn powi(&self, n: i32) -> Expr<'a, T>
    where
        T: Inexact,
    {
        Expr::new(Edge::powi(self.edge(), n))
    }

    /// The sines and the cosines.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let angle = Array::full(&Device::auto()?, [], 30f32.to_radians())?;
    /// let (sin, cos) = eval(angle.sin_cos())?;
    /// assert!((sin.item()? - 0.5).abs() < 1e-6 && (cos.item()? - 0.75f32.sqrt()).abs() < 1e-6);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn sin_cos(&self) -> (Expr<'a, T>, Expr<'a, T>)
    where
        T: Float,
    {
        (self.sin(), self.cos())
    }

    /// Each element `as U`. A number is `true` unless it is zero, and a complex number casts to a
    /// real one by its real part.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 4, &[-1.0, 0.0, 2.9, 300.0f32])?;
    /// assert_eq!(x.cast::<u8>().to_vec()?, [0, 0, 2, 255]);
    /// assert_eq!(x.cast::<bool>().to_vec()?, [true, false, true, true]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    pub fn cast<U: Scalar>(&self) -> Expr<'a, U>
    where
        T: Scalar,
    {
        Expr::new(self.edge().map(|edge| edge.cast(U::LAYOUT)))
    }
}

#[for_arrays]
impl<'a> Expr<'a, bool> {
    /// `yes` where this is true, and `no` elsewhere. Both are computed everywhere.
    ///
    /// The result has the type of `yes`, so there a plain literal cannot stand for a half or a complex number.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 3, &[-2, 0, 3])?;
    /// assert_eq!(x.gt(0).select(10 * &x, -1).to_vec()?, [-1, -1, 30]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn select<Y: IntoExpr<'a>>(&self, yes: Y, no: impl Operand<'a, Y::Elem>) -> Expr<'a, Y::Elem> {
        Expr::new(Edge::select(self.edge(), yes.into_expr().edge, exact(no)))
    }
}

/// The complex numbers with these real and imaginary parts, which broadcast together.
///
/// ```
/// use cuprous::{complex, prelude::*};
///
/// let x = Array::from_slice(&Device::auto()?, 2, &[3.0f32, 0.0])?;
/// assert_eq!(complex(&x, 4.0).abs().to_vec()?, [5.0, 4.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn complex<'a, T: Float>(re: impl IntoExpr<'a, Elem = T>, im: impl Operand<'a, T>) -> Expr<'a, Complex<T>>
where
    Complex<T>: Element,
{
    Expr::new(Edge::complex(re.into_expr().edge, exact(im), layout_of::<Complex<T>>()))
}
