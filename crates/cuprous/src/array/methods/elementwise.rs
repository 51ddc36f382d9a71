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
    ($($(#[$doc:meta])* $name:ident: $bound:ident -> $out:ty, |$x:ident, $y:ident| $edge:expr;)*) => {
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
    ($bound:ident; $($(#[$doc:meta])* $name:ident($($other:ident)?) $function:ident;)*) => {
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
    ($([$($generics:tt)*] $t:ty, [$($bounds:tt)*] { $(
        $(#[$doc:meta])* $name:ident($($arg:ident: $of:ty),*) -> $out:ty = $formula:ident $size:literal in $($module:ident)*;
    )* })*) => { $(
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
    abs: [Number + Ordered] Abs;
    /// The nearest whole number that is not above.
    floor: [Float] Floor;
    /// The nearest whole number that is not below.
    ceil: [Float] Ceil;
    /// The whole part.
    trunc: [Float] Trunc;
    /// The nearest whole number, for each part of a complex one. A tie goes to the even one, as in NumPy's `round`.
    round_ties_even: [Inexact] RoundEven;
}

with_inexact_methods!(functions! { Inexact; });
with_real_methods!(functions! { Float; });
with_special_functions!(functions! { Float; });
with_formulas!(formulas);

pairs! {
    /// The lesser of each pair, or NaN if either is.
    minimum: Ordered -> T, |x, y| Edge::binary(Binary::Minimum, x, y);
    /// The greater of each pair, or NaN if either is.
    maximum: Ordered -> T, |x, y| Edge::binary(Binary::Maximum, x, y);
    /// This magnitude, with the sign of `other`.
    copysign: Float -> T, |x, y| Edge::binary(Binary::CopySign, x, y);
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
    #[track_caller]
    pub fn powi(&self, n: i32) -> Expr<'a, T>
    where
        T: Inexact,
    {
        Expr::new(Edge::powi(self.edge(), n))
    }

    /// The sines and the cosines.
    #[track_caller]
    pub fn sin_cos(&self) -> (Expr<'a, T>, Expr<'a, T>)
    where
        T: Float,
    {
        (self.sin(), self.cos())
    }

    /// Each element `as U`. A number is `true` unless it is zero, and a complex number casts to a
    /// real one by its real part.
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
