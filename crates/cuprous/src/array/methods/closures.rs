//! Maps and reductions with the user's own function.

use cuprous_compiler::build::Layout;
use cuprous_macros::for_arrays;

use crate::graph::{Combiner, Edge};
use crate::kernel::Callable;
use crate::{Axes, Closure, Element, Expr, IntoExpr, Result};

#[for_arrays]
impl<'a, T: Element> Expr<'a, T> {
    /// What `f` makes of each element. A tuple of elements gives a tuple of expressions.
    ///
    /// It fuses like any other operation, so `f` may run several times for an element, or not at all. It can read
    /// arrays that it captures as [`NdRef`](crate::NdRef)s, but cannot write any.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let (x, limit) = (Array::<i32>::arange(&Device::auto()?, 0..5)?, 2);
    /// let capped = x.map(closure!(|v: i32| if v > limit { limit } else { v }));
    /// assert_eq!(capped.sum().item()?, 7);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn map<U: Mapped>(&self, f: Closure<impl Fn(T) -> U + 'a>) -> U::Exprs<'a> {
        mapped::<U>(Callable::new(&f, &[T::LAYOUT], U::LAYOUTS), [self.edge()])
    }

    /// `initial` and all the elements, combined by `f`, which must be associative and commutative.
    ///
    /// `initial` counts once, so it need not be neutral. Where order matters, take the last of a scan.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, 3, &[4.0f32, -1.0, 2.5])?;
    /// let widen = closure!(|a: [f32; 2], b: [f32; 2]| [a[0].min(b[0]), a[1].max(b[1])]);
    /// let range = x.map(closure!(|v: f32| [v, v])).reduce([0.0, 9.0], widen);
    /// assert_eq!(range.item()?, [-1.0, 9.0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn reduce(&self, initial: T, f: Closure<impl Fn(T, T) -> T + 'a>) -> Expr<'a, T> {
        Expr::new(Edge::fold(Edge::scalar(&initial), Combiner::of::<T, _>(&f), self.edge(), None))
    }

    /// As [`reduce`](Self::reduce), along `axes` only.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let flags = Array::from_slice(&Device::auto()?, [2, 2], &[0b001u32, 0b010, 0b100, 0b100])?;
    /// let of_rows = flags.reduce_axis(1, 0b1000, closure!(|a: u32, b: u32| a ^ b));
    /// assert_eq!(of_rows.to_vec()?, [0b1011, 0b1000]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn reduce_axis(
        &self,
        axes: impl Axes,
        initial: T,
        f: Closure<impl Fn(T, T) -> T + 'a>,
    ) -> Expr<'a, T> {
        Expr::new(Edge::fold(Edge::scalar(&initial), Combiner::of::<T, _>(&f), self.edge(), Some(&axes)))
    }
}

/// Arrays, views, expressions or scalars, side by side. See [`zip()`].
///
/// ```
/// use cuprous::prelude::*;
///
/// let x = Array::from_slice(&Device::auto()?, 2, &[1, 2])?;
/// let operands = zip((x.slice(s![.., NewAxis])?, &x, 10));
/// let table = operands.map(closure!(|tens: i32, units: i32, base: i32| tens * base + units));
/// assert_eq!(table.to_vec()?, [11, 12, 21, 22]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use = "call `map` on it"]
pub struct Zip<P>(P);

/// Takes a tuple of two to eight operands, which broadcast together, so that one function can `map` them.
///
/// Results that are evaluated or assigned together come from one kernel.
///
/// ```
/// use cuprous::prelude::*;
///
/// let dev = Device::auto()?;
/// let (a, b) = (Array::from_slice(&dev, 2, &[7, 9])?, Array::from_slice(&dev, 2, &[2, 4])?);
/// let (quotient, rest) = eval(zip((&a, &b)).map(closure!(|a: i32, b: i32| (a / b, a % b))))?;
/// assert_eq!((quotient.to_vec()?, rest.to_vec()?), (vec![3, 2], vec![1, 1]));
/// # Ok::<(), cuprous::Error>(())
/// ```
pub fn zip<P>(parts: P) -> Zip<P> {
    Zip(parts)
}

/// What the function of a `map` may return: an element, or a tuple of two to eight.
///
/// ```
/// use cuprous::{Mapped, prelude::*};
///
/// let x = Array::from_slice(&Device::auto()?, 2, &[-3, 4])?;
/// let (size, is_negative): <(u32, bool) as Mapped>::Exprs<'_> =
///     x.map(closure!(|v: i32| (v.unsigned_abs(), v < 0)));
/// assert_eq!((size.to_vec()?, is_negative.to_vec()?), (vec![3, 4], vec![true, false]));
/// # Ok::<(), cuprous::Error>(())
/// ```
pub trait Mapped: Results {
    /// An [`Expr`], or a tuple of them.
    type Exprs<'a>;

    #[doc(hidden)]
    fn exprs<'a>(result: impl Fn(usize) -> Result<Edge>) -> Self::Exprs<'a>;
}

/// It also seals [`Mapped`].
pub trait Results {
    const LAYOUTS: &'static [&'static Layout];
}

#[track_caller]
fn mapped<'a, U: Mapped>(
    function: Result<Callable>,
    inputs: impl IntoIterator<Item = Result<Edge>>,
) -> U::Exprs<'a> {
    let results = Edge::call(function, inputs);
    U::exprs(|n| results.clone().map(|first| first.sibling(n)))
}

impl<T: Element> Results for T {
    const LAYOUTS: &'static [&'static Layout] = &[T::LAYOUT];
}

impl<T: Element> Mapped for T {
    type Exprs<'a> = Expr<'a, T>;

    fn exprs<'a>(result: impl Fn(usize) -> Result<Edge>) -> Expr<'a, T> {
        Expr::new(result(0))
    }
}

macro_rules! tuples {
    ($($A:ident $n:tt)*) => {
        impl<$($A: Element),*> Results for ($($A,)*) {
            const LAYOUTS: &'static [&'static Layout] = &[$($A::LAYOUT),*];
        }

        impl<$($A: Element),*> Mapped for ($($A,)*) {
            type Exprs<'a> = ($(Expr<'a, $A>,)*);

            fn exprs<'a>(result: impl Fn(usize) -> Result<Edge>) -> Self::Exprs<'a> {
                ($(Expr::new(result($n)),)*)
            }
        }

        impl<'a, $($A: IntoExpr<'a>),*> Zip<($($A,)*)> {
            /// What `f` makes of the elements at each position. See [`Expr::map`].
            #[track_caller]
            pub fn map<U: Mapped>(self, f: Closure<impl Fn($($A::Elem),*) -> U + 'a>) -> U::Exprs<'a> {
                let function = Callable::new(&f, &[$(crate::element::layout_of::<$A::Elem>()),*], U::LAYOUTS);
                mapped::<U>(function, [$(self.0.$n.into_expr().edge),*])
            }
        }
    };
}

tuples!(A 0 B 1);
tuples!(A 0 B 1 C 2);
tuples!(A 0 B 1 C 2 D 3);
tuples!(A 0 B 1 C 2 D 3 E 4);
tuples!(A 0 B 1 C 2 D 3 E 4 F 5);
tuples!(A 0 B 1 C 2 D 3 E 4 F 5 G 6);
tuples!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7);
