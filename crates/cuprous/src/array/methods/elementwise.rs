//! Methods whose result at each position depends only on the elements there.

use cuprous_compiler::ir::{Binary, Compare, Unary};
use cuprous_macros::for_arrays;

use crate::array::expr::exact;
use crate::graph::{Edge, Elementwise};
use crate::maths::{Function, with_methods, with_special_functions};
use crate::{Element, Expr, Float, IntoExpr, Number, Operand, Ordered, Scalar};

/// Methods of one operand: `name: [bounds] operation`.
macro_rules! maps {
    ($($(#[$doc:meta])* $name:ident: [$($bounds:tt)*] $op:expr;)*) => {
        #[for_arrays]
        impl<'a, T: Element> Expr<'a, T> { $(
            $(#[$doc])*
            pub fn $name(&self) -> Expr<'a, T> where T: $($bounds)* {
                Expr::new(self.edge().map(|edge| edge.map($op)))
            }
        )* }
    };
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
    ($($(#[$doc:meta])* $name:ident($($other:ident)?) $function:ident;)*) => {
        #[for_arrays]
        impl<'a, T: Float> Expr<'a, T> { $(
            $(#[$doc])*
            #[track_caller]
            pub fn $name(&self $(, $other: impl Operand<'a, T>)?) -> Expr<'a, T> {
                Expr::new(Edge::function(Function::$function, [self.edge() $(, exact($other))?]))
            }
        )* }
    };
}

maps! {
    /// The magnitude. The lowest signed integer stays as it is.
    abs: [Number + Ordered] Elementwise::Unary(Unary::Abs);
    /// The square root.
    sqrt: [Float] Elementwise::Unary(Unary::Sqrt);
}

with_methods!(functions! {});
with_special_functions!(functions! {});

pairs! {
    /// The lesser of each pair, or NaN if either is.
    minimum: Ordered -> T, |x, y| Edge::binary(Binary::Minimum, x, y);
    /// The greater of each pair, or NaN if either is.
    maximum: Ordered -> T, |x, y| Edge::binary(Binary::Maximum, x, y);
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
        T: Float,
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
    #[track_caller]
    pub fn select<Y: IntoExpr<'a>>(&self, yes: Y, no: impl Operand<'a, Y::Elem>) -> Expr<'a, Y::Elem> {
        Expr::new(Edge::select(self.edge(), yes.into_expr().edge, exact(no)))
    }
}
