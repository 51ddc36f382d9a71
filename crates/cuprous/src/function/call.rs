//! Users' kernels, as part of an expression.

use std::slice::Iter;
use std::sync::Arc;

use crate::array::Strided;
use crate::graph::{Edge, Work};
use crate::tree::{Flat, with_tuples};
use crate::{Array, Element, Result, TreeOf, View, ViewMut};

/// Makes kernels part of an expression. When it is evaluated, `launch` gets the `results` to write and the `arguments`
/// to read, as contiguous views. Each of the two is an [`Expr`](crate::Expr), or a tuple or array of them.
///
/// `results` gives the shapes, and what the elements start as. That costs nothing if they are
/// [`Expr::blank`](crate::Expr::blank), or are the state that they become.
///
/// `launch` may be called any number of times, since [`compile`](crate::compile) records its work once and replays that.
/// So it should do the same each time, and write only its results.
///
/// ```
/// use cuprous::{call, prelude::*};
///
/// #[kernel]
/// fn reverse(x: &[f32], y: &mut [f32]) {
///     let i = thread::global_x();
///     if i < y.len() {
///         y[i] = x[x.len() - 1 - i];
///     }
/// }
///
/// let x = Array::from_slice(&Device::auto()?, 3, &[1.0f32, 2.0, 3.0])?;
/// let y = call(Expr::blank(3), 2.0 * &x, |mut y, x| reverse(Grid::cover(3), &x, &mut y));
/// assert_eq!((y + 1.0).to_vec()?, [7.0, 5.0, 3.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn call<'a, R, A, F>(results: R, arguments: A, launch: F) -> R::Exprs
where
    R: TreeOf<'a, Arrays: Viewed>,
    A: TreeOf<'a, Arrays: Viewed>,
    F: for<'v> Fn(<R::Arrays as Viewed>::ViewsMut<'v>, <A::Arrays as Viewed>::Views<'v>) -> Result<()>,
    F: Send + Sync + 'static,
{
    let flat = Flat::of(&results);
    flat.exprs::<R>(match (flat.edges(), Flat::of(&arguments).edges()) {
        (Ok(starts), Ok(arguments)) => {
            Edge::procedure(work::<R::Arrays, A::Arrays>(launch), &starts, &arguments)
        }
        (Err(error), _) | (_, Err(error)) => Err(error),
    })
}

fn work<R: Viewed, A: Viewed>(
    launch: impl for<'v> Fn(R::ViewsMut<'v>, A::Views<'v>) -> Result<()> + Send + Sync + 'static,
) -> Work {
    Arc::new(move |results, arguments| {
        launch(R::views_mut(&mut results.iter()), A::views(&mut arguments.iter()))
    })
}

/// An [`Array`], or a tuple or array of such trees, which [`call`] can lend as views.
///
/// ```
/// use cuprous::call;
/// use cuprous::prelude::*;
///
/// # let dev = Device::auto()?;
/// let x = Array::from_slice(&dev, 2, &[1, 2])?;
/// // The pair of results comes as `ViewsMut`, and the array of arguments as `Views`.
/// let results = (Expr::<i32>::blank(2), Expr::<bool>::blank(2));
/// let (sum, is_less) = call(results, [x.expr(), 3 - &x], |(mut sum, mut is_less), [a, b]| {
///     sum.assign(&a + &b)?;
///     is_less.assign(a.lt(&b))
/// });
/// assert_eq!((sum.to_vec()?, is_less.to_vec()?), (vec![3, 3], vec![true, false]));
/// # Ok::<(), cuprous::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`call` cannot give views of `{Self}`",
    note = "its results and arguments are expressions, or tuples and fixed arrays of them"
)]
pub trait Viewed: crate::Sealed + 'static {
    /// The same structure, holding [`View`]s.
    type Views<'v>;
    /// The same structure, holding [`ViewMut`]s.
    type ViewsMut<'v>;

    #[doc(hidden)]
    fn views<'v>(arrays: &mut Iter<'v, Strided>) -> Self::Views<'v>;
    #[doc(hidden)]
    fn views_mut<'v>(arrays: &mut Iter<'v, Strided>) -> Self::ViewsMut<'v>;
}

impl<T> crate::Sealed for Array<T> {}

impl<T: Element> Viewed for Array<T> {
    type Views<'v> = View<'v, T>;
    type ViewsMut<'v> = ViewMut<'v, T>;

    fn views<'v>(arrays: &mut Iter<'v, Strided>) -> View<'v, T> {
        let own = arrays.next().expect("there is an array for each leaf");
        View::new(&own.buffer, own.geometry.clone())
    }

    fn views_mut<'v>(arrays: &mut Iter<'v, Strided>) -> ViewMut<'v, T> {
        ViewMut::new(Self::views(arrays))
    }
}

impl<S: Viewed, const N: usize> crate::Sealed for [S; N] {}

impl<S: Viewed, const N: usize> Viewed for [S; N] {
    type Views<'v> = [S::Views<'v>; N];
    type ViewsMut<'v> = [S::ViewsMut<'v>; N];

    fn views<'v>(arrays: &mut Iter<'v, Strided>) -> Self::Views<'v> {
        std::array::from_fn(|_| S::views(arrays))
    }

    fn views_mut<'v>(arrays: &mut Iter<'v, Strided>) -> Self::ViewsMut<'v> {
        std::array::from_fn(|_| S::views_mut(arrays))
    }
}

macro_rules! tuples {
    ($($S:ident $_other:ident $_n:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple has no fields")]
        const _: () = {
            impl<$($S: Viewed),*> crate::Sealed for ($($S,)*) {}

            impl<$($S: Viewed),*> Viewed for ($($S,)*) {
                type Views<'v> = ($($S::Views<'v>,)*);
                type ViewsMut<'v> = ($($S::ViewsMut<'v>,)*);

                fn views<'v>(arrays: &mut Iter<'v, Strided>) -> Self::Views<'v> {
                    ($($S::views(arrays),)*)
                }

                fn views_mut<'v>(arrays: &mut Iter<'v, Strided>) -> Self::ViewsMut<'v> {
                    ($($S::views_mut(arrays),)*)
                }
            }
        };
    };
}

tuples!();
with_tuples!(tuples);
