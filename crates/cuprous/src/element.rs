//! What arrays can hold.

use std::fmt::{Debug, Display};
use std::iter::{Product, Sum};
use std::mem::offset_of;
use std::ops::{
    Add, AddAssign, BitAnd, BitOr, BitXor, Div, DivAssign, Mul, MulAssign, Neg, Not, Sub, SubAssign,
};

use cuprous_compiler::build::{Field, Layout, Shape};
use cuprous_compiler::ir::{Constant, Type};
use half::{bf16, f16};
use num_complex::Complex;

use crate::maths::with_methods;
use crate::twin::Primitive;
use crate::{Array, Expr, View};

/// A type that arrays can hold: a [`Scalar`], an array of elements, or a struct with `#[derive(Element)]`.
///
/// ```
/// use cuprous::prelude::*;
///
/// #[derive(Clone, Copy, Debug, PartialEq, Element)]
/// struct Body {
///     position: [f32; 3],
///     mass: f32,
/// }
///
/// let sun = Body { position: [0.0; 3], mass: 2e30 };
/// let bodies = Array::full(&Device::cpu(), 2, sun)?;
/// assert_eq!(bodies.to_vec()?, [sun, sun]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "arrays cannot hold `{Self}`",
    note = "elements are `bool`, numbers, arrays of elements, and structs with `#[derive(Element)]`"
)]
pub trait Element: Copy + Send + Sync + 'static + Described {}

/// `bool` or a [`Number`]. Scalars can be compared for equality, and cast to each other.
///
/// ```
/// use cuprous::{Scalar, prelude::*};
///
/// fn as_floats<T: Scalar>(x: &Array<T>) -> Expr<'_, f32> {
///     x.cast()
/// }
///
/// let dev = Device::auto()?;
/// let (flags, bytes) = (Array::from_slice(&dev, 2, &[true, false])?, Array::from_slice(&dev, 2, &[7u8, 9])?);
/// assert_eq!((as_floats(&flags) + as_floats(&bytes)).to_vec()?, [8.0, 9.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub trait Scalar: Element + Primitive + PartialEq + Default + Debug + Display {}

/// An integer of up to 64 bits, a [`Float`], or a [`Complex`] of `f32` or `f64`.
///
/// ```
/// use cuprous::{Complex, Number, prelude::*};
///
/// fn sum_of_squares<T: Number>(x: &Array<T>) -> cuprous::Result<T> {
///     (x * x).sum().item()
/// }
///
/// let dev = Device::auto()?;
/// assert_eq!(sum_of_squares(&Array::from_slice(&dev, 2, &[3, 4])?)?, 25);
/// assert_eq!(sum_of_squares(&Array::full(&dev, 2, Complex::new(0.0f32, 1.0))?)?, Complex::new(-2.0, 0.0));
/// # Ok::<(), cuprous::Error>(())
/// ```
pub trait Number:
    Scalar + Arithmetic<Self, Self> + AddAssign + SubAssign + MulAssign + DivAssign + Sum + Product
{
}

/// A [`Float`], or a [`Complex`] of `f32` or `f64`.
///
/// ```
/// use cuprous::{Complex, Inexact, f16, prelude::*};
///
/// fn energy<T: Inexact>(x: &Array<T>) -> cuprous::Result<<T::Wide as Inexact>::Real> {
///     let wide = x.cast::<T::Wide>();
///     (&wide * wide.conj()).sum().cast().item()
/// }
///
/// let dev = Device::auto()?;
/// assert_eq!(energy(&Array::full(&dev, 2, f16::of(300.0))?)?, 180_000f32); // more than an `f16` holds
/// assert_eq!(energy(&Array::full(&dev, 2, Complex::new(3.0f64, 4.0))?)?, 50f64);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub trait Inexact: Number + Neg<Output = Self> {
    /// The type of its magnitude: itself, or that of its parts.
    type Real: Float;
    /// The type in which its sums are kept: `f32` for a half, and otherwise itself.
    type Wide: Inexact<Wide = Self::Wide>;

    #[doc(hidden)]
    fn __parts(self) -> [f64; 2];
    #[doc(hidden)]
    fn __from_parts(parts: [f64; 2]) -> Self;
}

macro_rules! inexact {
    ($($t:ty: $wide:ty),*; $($part:ty),*) => {
        $(impl Inexact for $t {
            type Real = Self;
            type Wide = $wide;
            fn __parts(self) -> [f64; 2] {
                [self.into(), 0.0]
            }
            fn __from_parts([re, _]: [f64; 2]) -> Self {
                Self::of(re)
            }
        })*
        $(impl Inexact for Complex<$part> {
            type Real = $part;
            type Wide = Self;
            fn __parts(self) -> [f64; 2] {
                [self.re.into(), self.im.into()]
            }
            fn __from_parts([re, im]: [f64; 2]) -> Self {
                Self::new(re as $part, im as $part)
            }
        })*
    };
}

inexact!(f16: f32, bf16: f32, f32: f32, f64: f64; f32, f64);

/// The real and the imaginary part.
pub(crate) fn parts_of<T: Inexact>(value: T) -> [f64; 2] {
    value.__parts()
}

/// The nearest value. A real type drops the imaginary part.
pub(crate) fn from_parts<T: Inexact>(parts: [f64; 2]) -> T {
    T::__from_parts(parts)
}

/// The nearest value to a real number.
pub(crate) fn real<T: Inexact>(value: f64) -> T {
    from_parts([value, 0.0])
}

/// A [`Scalar`] that is not complex.
///
/// ```
/// use cuprous::{Ordered, prelude::*};
///
/// fn is_sorted<T: Ordered>(x: &Array<T>) -> cuprous::Result<bool> {
///     x.slice(s![..-1])?.le(x.slice(s![1..])?).all().item()
/// }
///
/// let dev = Device::auto()?;
/// assert!(is_sorted(&Array::from_slice(&dev, 3, &[false, true, true])?)?);
/// assert!(!is_sorted(&Array::from_slice(&dev, 2, &[1.0, f32::NAN])?)?);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub trait Ordered: Scalar + PartialOrd {}

/// `bool` or an integer.
///
/// ```
/// use cuprous::{Bitwise, prelude::*};
///
/// fn without<T: Bitwise>(x: &Array<T>, bits: T) -> Expr<'_, T> {
///     x & !bits
/// }
///
/// let dev = Device::auto()?;
/// assert_eq!(without(&Array::full(&dev, [], 0b1110u8)?, 0b0011).item()?, 0b1100);
/// assert!(without(&Array::full(&dev, [], true)?, false).item()?);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub trait Bitwise:
    Ordered + Not<Output = Self> + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self>
{
}

/// `+`, `-`, `*` and `/` with `R` on the right. As a supertrait, it lets generic code write `a * &x`.
///
/// ```
/// use cuprous::{Arithmetic, Number, prelude::*};
///
/// // `Float` implies this bound, but `Number` does not.
/// fn left_of<'a, T: Number + Arithmetic<&'a Array<T>, Expr<'a, T>>>(total: T, x: &'a Array<T>) -> Expr<'a, T> {
///     total - x
/// }
///
/// assert_eq!(left_of(10, &Array::from_slice(&Device::auto()?, 2, &[1, 4])?).to_vec()?, [9, 6]);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub trait Arithmetic<R, O>:
    Add<R, Output = O> + Sub<R, Output = O> + Mul<R, Output = O> + Div<R, Output = O>
{
}

impl<S, R, O> Arithmetic<R, O> for S where
    S: Add<R, Output = O> + Sub<R, Output = O> + Mul<R, Output = O> + Div<R, Output = O>
{
}

/// Declares the methods of [`Float`] that `f32` and `f64` already have, and computes them in `f64` for halves.
macro_rules! floats {
    ($($(#[$doc:meta])* $name:ident($($arg:ident),*) $($function:ident)?;)*) => {
        /// [`f16`](struct@f16), [`bf16`], `f32` or `f64`. Its methods work on the host and in kernels.
        ///
        /// ```
        /// use cuprous::{bf16, prelude::*};
        ///
        /// fn halfway<'a, T: Float>(x: &'a Array<T>, to: T) -> Expr<'a, T> {
        ///     T::of(0.5) * (x + to)
        /// }
        ///
        /// let x = Array::<bf16>::arange(&Device::auto()?, 2..3)?;
        /// assert_eq!(halfway(&x, bf16::of(5.0)).item()?.to_f64(), 3.5);
        /// # Ok::<(), cuprous::Error>(())
        /// ```
        ///
        /// It gives halves the methods that `f32` has:
        ///
        /// ```
        /// use cuprous::{Float, f16};
        ///
        /// let (x, two) = (f16::of(-2.5), f16::of(2.0));
        /// assert_eq!([x.floor(), x.ceil(), x.trunc(), x.fract()], [-3.0, -2.0, -2.0, -0.5].map(f16::of));
        /// assert_eq!([x.round(), x.round_ties_even()], [-3.0, -2.0].map(f16::of));
        /// assert_eq!([x.abs(), x.signum(), two.copysign(x)], [2.5, -1.0, -2.0].map(f16::of));
        /// assert_eq!([x.min(two), x.max(f16::NAN), x.clamp(-two, two)], [x, x, -two]);
        /// assert_eq!([x.powi(2), x.mul_add(two, f16::ONE), two.recip()], [6.25, -4.0, 0.5].map(f16::of));
        /// assert!(x.is_finite() && x.sqrt().is_nan() && two.powi(16).is_infinite());
        ///
        /// let is_near = |found: &[f16], to: f64| found.iter().all(|y| (y.to_f64() - to).abs() < 0.002);
        /// let (x, three, eight) = (f16::of(0.5), f16::of(3.0), f16::of(8.0));
        /// assert!(is_near(&[x.exp().ln(), x.exp_m1().ln_1p(), x.exp2().log2(), x.powf(three).cbrt()], 0.5));
        /// assert!(is_near(&[x.sin().asin(), x.cos().acos(), x.tan().atan()], 0.5));
        /// assert!(is_near(&[x.sinh().asinh(), x.cosh().acosh(), x.tanh().atanh()], 0.5));
        /// assert!(is_near(&[eight.log(two), f16::of(1000.0).log10()], 3.0));
        /// let (sin, cos) = x.sin_cos();
        /// assert!(is_near(&[sin.atan2(cos)], 0.5) && is_near(&[sin.hypot(cos)], 1.0));
        /// ```
        pub trait Float:
            Inexact<Real = Self>
            + Ordered
            + Arithmetic<Array<Self>, Expr<'static, Self>>
            + for<'a> Arithmetic<&'a Array<Self>, Expr<'a, Self>>
            + for<'a> Arithmetic<View<'a, Self>, Expr<'a, Self>>
            + for<'a> Arithmetic<Expr<'a, Self>, Expr<'a, Self>>
            + for<'a, 'r> Arithmetic<&'r View<'a, Self>, Expr<'a, Self>>
            + for<'a, 'r> Arithmetic<&'r Expr<'a, Self>, Expr<'a, Self>>
        {
            /// The nearest value, for constants in generic code: `T::of(0.5)`.
            fn of(value: f64) -> Self;
            /// The same value as an `f64`.
            fn to_f64(self) -> f64;
            /// This to the power `n`, by repeated multiplication.
            fn powi(self, n: i32) -> Self;
            /// The sine and the cosine, for less work than both apart.
            fn sin_cos(self) -> (Self, Self) {
                (self.sin(), self.cos())
            }
            /// Whether it is a NaN.
            fn is_nan(self) -> bool {
                self.to_f64().is_nan()
            }
            /// Whether it is neither infinite nor a NaN.
            fn is_finite(self) -> bool {
                self.to_f64().is_finite()
            }
            /// Whether it is an infinity.
            fn is_infinite(self) -> bool {
                self.to_f64().is_infinite()
            }
            $($(#[$doc])* fn $name(self $(, $arg: Self)*) -> Self;)*
        }
        floats!(@full f32 $($name($($arg)*))*);
        floats!(@full f64 $($name($($arg)*))*);
        floats!(@half f16 $($name($($arg)*))*);
        floats!(@half bf16 $($name($($arg)*))*);
    };
    (@full $t:ident $($name:ident($($arg:ident)*))*) => {
        impl Float for $t {
            fn of(value: f64) -> Self {
                value as $t
            }
            fn to_f64(self) -> f64 {
                self.into()
            }
            fn powi(self, n: i32) -> Self {
                $t::powi(self, n)
            }
            $(fn $name(self $(, $arg: Self)*) -> Self {
                $t::$name(self $(, $arg)*)
            })*
        }
    };
    (@half $t:ident $($name:ident($($arg:ident)*))*) => {
        impl Float for $t {
            fn of(value: f64) -> Self {
                $t::from_f32(rounded_to_odd(value))
            }
            fn to_f64(self) -> f64 {
                self.into()
            }
            fn powi(self, n: i32) -> Self {
                $t::from_f32(self.to_f32().powi(n))
            }
            $(fn $name(self $(, $arg: Self)*) -> Self {
                Self::of(f64::$name(self.into() $(, $arg.into())*))
            })*
        }
    };
}

with_methods!(floats! {
    /// The magnitude.
    abs();
    /// The square root, correctly rounded.
    sqrt();
    /// The nearest whole number that is not above.
    floor();
    /// The nearest whole number that is not below.
    ceil();
    /// The whole part.
    trunc();
    /// The nearest whole number. A tie goes to the even one.
    round_ties_even();
    /// The nearest whole number. A tie goes away from zero.
    round();
    /// What the whole part leaves.
    fract();
    /// `1 / self`.
    recip();
    /// One with the same sign, or NaN for a NaN.
    signum();
    /// The nearest value from `min` to `max`. It panics unless those are in order.
    clamp(min, max);
    /// This magnitude, with the sign of `sign`.
    copysign(sign);
    /// The lesser, ignoring a NaN.
    min(other);
    /// The greater, ignoring a NaN.
    max(other);
    /// `self * a + b`, rounded once.
    mul_add(a, b);
});

/// The `f32` from which a half is rounded as if directly from `value`: its last bit is set unless it is exact.
fn rounded_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    let (exact, back) = (value.abs(), f64::from(nearest).abs());
    f32::from_bits(
        (nearest.to_bits() - u32::from(back > exact))
            | u32::from(back.partial_cmp(&exact).is_some_and(|order| order.is_ne())),
    )
}

/// How an [`Element`] lies in memory.
///
/// # Safety
/// `LAYOUT` has the type's size, and its leaves are the type's own scalars. Any bits are valid for a
/// leaf, except that a `bool` is 0 or 1.
#[doc(hidden)]
pub unsafe trait Described: crate::twin::Argument {
    /// The layout.
    const LAYOUT: &'static Layout;
}

/// The layout of `T`.
pub const fn layout_of<T: Element>() -> &'static Layout {
    T::LAYOUT
}

/// The bits of each scalar in `element`, in the order of [`Layout::leaves`].
pub(crate) fn for_each_word<T: Element>(element: &T, mut visit: impl FnMut(u64)) {
    T::LAYOUT.for_each_leaf(&mut |leaf| {
        let at = std::ptr::from_ref(element).cast::<u8>();
        // SAFETY: `Described` promises an aligned, initialised scalar of this size at this offset.
        visit(unsafe {
            let at = at.add(leaf.offset);
            match leaf.ty.bytes() {
                1 => at.read().into(),
                2 => at.cast::<u16>().read().into(),
                4 => at.cast::<u32>().read().into(),
                _ => at.cast::<u64>().read(),
            }
        });
    });
}

/// `value`, with a type that is known only at run time.
pub(crate) fn constant_of<T: Ordered>(value: T) -> Constant {
    let mut bits = 0;
    for_each_word(&value, |word| bits = word);
    Constant::from_bits(const { T::LAYOUT.scalar().expect("what is ordered is one scalar") }, bits)
}

macro_rules! scalars {
    ($($t:ty = $ty:ident: $($class:ident)*;)*) => { $(
        // SAFETY: the IR's type has the same size and meaning.
        unsafe impl Described for $t {
            const LAYOUT: &'static Layout = Layout::of(Type::$ty);
        }
        impl Element for $t {}
        impl Scalar for $t {}
        impl Ordered for $t {}
        $(impl $class for $t {})*
    )* };
}

scalars! {
    bool = Bool: Bitwise;
    i8 = I8: Number Bitwise;
    i16 = I16: Number Bitwise;
    i32 = I32: Number Bitwise;
    i64 = I64: Number Bitwise;
    isize = I64: Number Bitwise;
    u8 = U8: Number Bitwise;
    u16 = U16: Number Bitwise;
    u32 = U32: Number Bitwise;
    u64 = U64: Number Bitwise;
    usize = U64: Number Bitwise;
    f16 = F16: Number;
    bf16 = BF16: Number;
    f32 = F32: Number;
    f64 = F64: Number;
}

macro_rules! complex {
    ($($part:ident)*) => { $(
        // SAFETY: rustc gives the size and the offsets.
        unsafe impl Described for Complex<$part> {
            const LAYOUT: &'static Layout = &Layout {
                bytes: size_of::<Self>(),
                align: align_of::<Self>(),
                shape: Shape::Struct {
                    name: concat!("Complex<", stringify!($part), ">"),
                    fields: &[
                        Field { name: "re", offset: offset_of!(Self, re), layout: $part::LAYOUT },
                        Field { name: "im", offset: offset_of!(Self, im), layout: $part::LAYOUT },
                    ],
                },
            };
        }
        impl Element for Complex<$part> {}
        impl Scalar for Complex<$part> {}
        impl Number for Complex<$part> {}
    )* };
}

complex!(f32 f64);

// SAFETY: an array is its items, with no gaps.
unsafe impl<T: Element, const N: usize> Described for [T; N] {
    const LAYOUT: &'static Layout = &Layout {
        bytes: size_of::<Self>(),
        align: align_of::<Self>(),
        shape: Shape::Array { item: T::LAYOUT, len: N },
    };
}

impl<T: Element, const N: usize> Element for [T; N] {}
