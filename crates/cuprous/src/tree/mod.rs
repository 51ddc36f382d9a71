//! Several arrays or expressions as one value.

mod containers;
mod flat;

pub(crate) use containers::with_tuples;
pub(crate) use flat::visit;
pub use flat::{Filled, Flat, Leaf, Parts, Visitor, name_within};

use crate::{Element, Error, Expr};

/// An [`Expr`]; or a tuple, array, `Vec` or `Option` of trees, or a reference to one; or a struct with `#[derive(Tree)]`.
///
/// Such a struct is generic over its leaves, so it holds arrays in one place and expressions in another. Only cuprous and
/// the derive implement this trait.
///
/// ```
/// use cuprous::prelude::*;
///
/// #[derive(Tree)]
/// struct Line<A> {
///     slope: A,
///     offset: A,
/// }
///
/// let dev = Device::auto()?;
/// let line = Line { slope: Array::full(&dev, 2, 3.0f32)?, offset: Array::ones(&dev, 2)? };
/// let doubled: Line<Array<f32>> = eval(line.exprs().map_leaves(|leaf| 2.0 * leaf))?;
/// assert_eq!(doubled.slope.to_vec()?, [6.0, 6.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
///
/// A function for any tree names its two forms:
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// fn doubled<'a, P: Tree + cuprous::Leaves<'a, f32>>(tree: P) -> cuprous::Result<P::Arrays> {
///     let lazy: P::Exprs = tree.map_leaves(|leaf| 2.0 * leaf);
///     eval(lazy)
/// }
///
/// let x = Array::full(&dev, [], 3.0f32)?;
/// let (first, rest) = doubled((x.expr(), vec![&x + 1.0]))?;
/// assert_eq!((first.item()?, rest[0].item()?), (6.0, 8.0));
/// # Ok::<(), cuprous::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tree of expressions",
    note = "an array becomes a leaf with `.expr()`, a scalar with `.into_expr()`, and a tree of arrays with `.exprs()`"
)]
pub trait Tree {
    /// The same structure, holding arrays.
    type Arrays: ArrayTree + 'static;
    /// The same structure, with no references in it.
    type Exprs: Tree<Arrays = Self::Arrays, Exprs = Self::Exprs>;

    #[doc(hidden)]
    fn __flatten(&self, flat: &mut Flat);
    #[doc(hidden)]
    fn __exprs(parts: &mut Parts<Leaf>) -> Self::Exprs;
    #[doc(hidden)]
    fn __arrays(parts: &mut Parts<Filled>) -> Self::Arrays;

    /// Its leaves, in order.
    ///
    /// ```
    /// # use cuprous::prelude::*;
    /// # let dev = Device::auto()?;
    /// let x = Array::full(&dev, [], 1)?;
    /// let leaves = (x.expr(), [Some(&x + 1), None], vec![&x + 2]).leaves();
    /// assert_eq!(stack(leaves, 0).to_vec()?, [1, 2, 3]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    fn leaves<'a, T: Element>(&self) -> Vec<Expr<'a, T>>
    where
        Self: Leaves<'a, T> + Sized,
    {
        let typed = |leaf| Expr::__exprs(&mut Parts::new(vec![leaf], &[]));
        Flat::of(self).leaves.into_iter().map(typed).collect()
    }

    /// The tree of what `f` makes of each leaf.
    fn map_leaves<'a, T: Element>(&self, mut f: impl FnMut(&Expr<'a, T>) -> Expr<'a, T>) -> Self::Exprs
    where
        Self: Leaves<'a, T> + Sized,
    {
        Flat { leaves: self.leaves().iter().map(|leaf| f(leaf).edge()).collect(), ..Flat::of(self) }
            .into_exprs::<Self>()
    }

    /// Combines matching leaves, as an optimiser does.
    ///
    /// ```
    /// # use cuprous::prelude::*;
    /// # let dev = Device::auto()?;
    /// let weights = [Array::full(&dev, 2, 1.0f32)?, Array::full(&dev, [], 3.0)?];
    /// let (_, slopes) = grad(&weights.exprs(), |[a, b]| (a * b).sum());
    /// let [a, b] = weights.exprs().zip_with(&slopes, |weight, slope| weight - 0.5 * slope);
    /// assert_eq!((a.to_vec()?, b.item()?), (vec![-0.5, -0.5], 2.0));
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    fn zip_with<'a, T: Element>(
        &self,
        other: &Self,
        mut f: impl FnMut(&Expr<'a, T>, &Expr<'a, T>) -> Expr<'a, T>,
    ) -> Self::Exprs
    where
        Self: Leaves<'a, T> + Sized,
    {
        let own = Flat::of(self);
        if own.lens != Flat::of(other).lens {
            return own.exprs::<Self>(Err(Error::mismatch("cannot zip trees whose lists differ in length")));
        }
        let leaves =
            self.leaves().iter().zip(other.leaves()).map(|(own, other)| f(own, &other).edge()).collect();
        Flat { leaves, ..own }.into_exprs::<Self>()
    }
}

/// A [`Tree`] whose leaves all borrow for `'a`. Any tree is one, for a lifetime that is short enough.
///
/// ```
/// use cuprous::prelude::*;
/// use cuprous::TreeOf;
///
/// # let dev = Device::auto()?;
/// fn slopes<'a, P: TreeOf<'a>>(at: &P, loss: impl Fn(&P::Exprs) -> Expr<'a, f32>) -> P::Exprs {
///     grad(at, loss).1
/// }
///
/// let point = (Array::full(&dev, [], 2.0f32)?, Array::full(&dev, [], 3.0f32)?);
/// let (dx, dy) = slopes(&point.exprs(), |(x, y)| x * y);
/// assert_eq!((dx.item()?, dy.item()?), (3.0, 2.0));
/// # Ok::<(), cuprous::Error>(())
/// ```
pub trait TreeOf<'a>: Tree<Arrays: ArrayTree<Exprs<'a> = <Self as Tree>::Exprs>> {}

impl<'a, P: Tree<Arrays: ArrayTree<Exprs<'a> = <P as Tree>::Exprs>>> TreeOf<'a> for P {}

/// A [`Tree`] whose leaves are all `Expr<'a, T>`. Only cuprous and the derive implement this trait.
///
/// ```
/// use cuprous::Leaves;
/// use cuprous::prelude::*;
///
/// # let dev = Device::auto()?;
/// fn penalty<'a>(weights: &(impl Tree + Leaves<'a, f32>)) -> Expr<'a, f32> {
///     weights.leaves().iter().fold(0.0.into_expr(), |total, leaf| total + leaf.abs().sum())
/// }
///
/// let weights = (Array::full(&dev, [2, 2], -1.0f32)?, Array::full(&dev, 2, 3.0f32)?);
/// assert_eq!(penalty(&weights.exprs()).item()?, 10.0);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub trait Leaves<'a, T> {
    #[doc(hidden)]
    const __IS_DERIVED: ();
}

/// An [`Array`](crate::Array); or a tuple, array, `Vec` or `Option` of such trees, or `&mut` of one; or a struct with
/// `#[derive(Tree)]` that holds them. Only cuprous and the derive implement this trait.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let model = (Array::full(&dev, 2, 3.0f32)?, vec![Array::full(&dev, [], 7i64)?]);
/// // Its `Exprs` borrow the arrays, and copy nothing.
/// let (weights, counts): (Expr<f32>, Vec<Expr<i64>>) = model.exprs();
/// assert_eq!((weights.sum().item()?, counts[0].item()?), (6.0, 7));
/// # Ok::<(), cuprous::Error>(())
/// ```
pub trait ArrayTree {
    /// The same structure, holding expressions.
    type Exprs<'a>: Tree<Exprs = Self::Exprs<'a>>
    where
        Self: 'a;

    /// Each array, as an expression.
    fn exprs(&self) -> Self::Exprs<'_>;

    /// Appends the name of each array, as in `layers.0.bias`, if its own is `path`.
    #[doc(hidden)]
    fn __names(&self, path: &str, names: &mut Vec<String>);
    #[doc(hidden)]
    fn __visit(&mut self, visitor: &mut Visitor);
}

/// What may be passed for the traced parameter `P`: for an [`Expr`], anything that is
/// [`IntoExpr`](crate::IntoExpr), and for a larger tree, the same structure of those. Only cuprous and the derive
/// implement this trait.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let mut scale = compile(|(), (x, factor): (Expr<i32>, Expr<i32>)| ((), x * factor));
/// let x = Array::from_slice(&dev, 2, &[1, 2])?;
/// assert_eq!(scale.run(&mut (), (&x, 10))?.to_vec()?, [10, 20]);
/// assert_eq!(scale.run(&mut (), (x.flip(0)?, &x + 1))?.to_vec()?, [4, 3]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for `{P}`",
    note = "a leaf takes `&Array`, a view, an `Expr` or a scalar of its own element type; pass a tree of arrays as `tree.exprs()`"
)]
pub trait Feeds<P> {
    #[doc(hidden)]
    fn __feed(self, flat: &mut Flat);
}
