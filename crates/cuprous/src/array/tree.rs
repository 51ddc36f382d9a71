//! Several expressions at once.

use super::{Array, Expr, Storage, StoredMut, Strided};
use crate::graph::{self, Edge};
use crate::{Element, Error, Plan, Result};

/// An [`Expr`], or a tuple, array or `Vec` of trees, or a reference to a tree.
pub trait Tree: Leaves<Self::Arrays> {
    /// The same structure, holding arrays.
    type Arrays;
}

/// Takes a tree apart, and puts its results together. It also seals [`Tree`].
pub trait Leaves<A> {
    fn edges(&self, edges: &mut Vec<Edge>) -> Result<()>;
    fn arrays(&self, results: &mut dyn FnMut() -> Strided) -> A;
}

/// Evaluates several expressions. Those of one shape come from one kernel where they can, and the reductions
/// that they share are computed once.
///
/// ```
/// use cuprous::prelude::*;
///
/// let x = Array::from_slice(&Device::auto()?, 3, &[1.0f32, 2.0, 6.0])?;
/// let mean = x.mean();
/// let (centred, mean) = eval((&x - &mean, &mean))?;
/// assert_eq!((centred.to_vec()?, mean.item()?), (vec![-2.0, -1.0, 3.0], 3.0));
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn eval<P: Tree>(exprs: P) -> Result<P::Arrays> {
    let mut edges = Vec::new();
    exprs.edges(&mut edges)?;
    let (results, mut positions) = (graph::evaluate_all(&edges)?, 0..);
    Ok(exprs.arrays(&mut || results[positions.next().unwrap_or_default()].clone()))
}

/// How [`eval`] would compute `exprs`. Nothing runs.
///
/// ```
/// use cuprous::prelude::*;
///
/// let x = Array::<f32>::ones(&Device::auto()?, [64, 100])?;
/// let e = (&x - x.max_axis(keep(1))).exp();
/// let plan = cuprous::plan(&e / e.sum_axis(keep(1)))?;
/// println!("{plan}");
/// assert_eq!(plan.stages(), 1);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub fn plan(exprs: impl Tree) -> Result<Plan> {
    let mut edges = Vec::new();
    exprs.edges(&mut edges)?;
    Ok(Plan::of(&edges))
}

/// Where [`assign`] can write the tree `P`: `&mut` of an array or view for an [`Expr`], and a tuple, array or `Vec` of
/// such targets for one of trees.
pub trait Receives<P>: Targets<P> {}

impl<P, R: Targets<P>> Receives<P> for R {}

/// Pairs each target with its value. It also seals [`Receives`].
pub trait Targets<P> {
    #[track_caller]
    fn pair<'s>(&'s self, exprs: &P, pairs: &mut Vec<(Storage<'s, 's>, Edge)>) -> Result<()>;
}

/// As [`eval`], but it overwrites `targets`. Each expression is broadcast to the shape of its target.
///
/// ```
/// use cuprous::prelude::*;
///
/// let dev = Device::auto()?;
/// let angle = Array::<f32>::zeros(&dev, 2)?;
/// let (mut sin, mut cos) = (angle.eval()?, angle.eval()?);
/// assign((&mut sin, &mut cos), angle.sin_cos())?;
/// assert_eq!(cos.to_vec()?, [1.0, 1.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn assign<P: Tree>(targets: impl Receives<P>, exprs: P) -> Result<()> {
    let mut pairs = Vec::new();
    targets.pair(&exprs, &mut pairs)?;
    graph::assign(&pairs)
}

impl<T: Element, D: StoredMut<T>> Targets<Expr<'_, T>> for &mut D {
    fn pair<'s>(&'s self, expr: &Expr<'_, T>, pairs: &mut Vec<(Storage<'s, 's>, Edge)>) -> Result<()> {
        expr.edge().map(|edge| pairs.push((self.storage(), edge)))
    }
}

impl<'r, T: Element, D: StoredMut<T>> Targets<&Expr<'r, T>> for &mut D {
    fn pair<'s>(&'s self, expr: &&Expr<'r, T>, pairs: &mut Vec<(Storage<'s, 's>, Edge)>) -> Result<()> {
        Targets::<Expr<T>>::pair(self, expr, pairs)
    }
}

impl<P, R: Targets<P>> Targets<Vec<P>> for Vec<R> {
    fn pair<'s>(&'s self, exprs: &Vec<P>, pairs: &mut Vec<(Storage<'s, 's>, Edge)>) -> Result<()> {
        if self.len() != exprs.len() {
            return Err(Error::mismatch(format_args!(
                "cannot assign {} expressions to {} targets",
                exprs.len(),
                self.len()
            )));
        }
        self.iter().zip(exprs).try_for_each(|(target, expr)| target.pair(expr, pairs))
    }
}

impl<P, R: Targets<P>, const N: usize> Targets<[P; N]> for [R; N] {
    fn pair<'s>(&'s self, exprs: &[P; N], pairs: &mut Vec<(Storage<'s, 's>, Edge)>) -> Result<()> {
        self.iter().zip(exprs).try_for_each(|(target, expr)| target.pair(expr, pairs))
    }
}

impl<T: Element> Tree for Expr<'_, T> {
    type Arrays = Array<T>;
}

impl<T: Element> Leaves<Array<T>> for Expr<'_, T> {
    fn edges(&self, edges: &mut Vec<Edge>) -> Result<()> {
        self.edge().map(|edge| edges.push(edge))
    }

    fn arrays(&self, results: &mut dyn FnMut() -> Strided) -> Array<T> {
        Array::new(results())
    }
}

impl<P: Tree> Tree for &P {
    type Arrays = P::Arrays;
}

impl<P: Tree> Leaves<P::Arrays> for &P {
    fn edges(&self, edges: &mut Vec<Edge>) -> Result<()> {
        P::edges(self, edges)
    }

    fn arrays(&self, results: &mut dyn FnMut() -> Strided) -> P::Arrays {
        P::arrays(self, results)
    }
}

impl<P: Tree> Tree for Vec<P> {
    type Arrays = Vec<P::Arrays>;
}

impl<P: Tree> Leaves<Vec<P::Arrays>> for Vec<P> {
    fn edges(&self, edges: &mut Vec<Edge>) -> Result<()> {
        self.iter().try_for_each(|part| part.edges(edges))
    }

    fn arrays(&self, results: &mut dyn FnMut() -> Strided) -> Vec<P::Arrays> {
        self.iter().map(|part| part.arrays(results)).collect()
    }
}

impl<P: Tree, const N: usize> Tree for [P; N] {
    type Arrays = [P::Arrays; N];
}

impl<P: Tree, const N: usize> Leaves<[P::Arrays; N]> for [P; N] {
    fn edges(&self, edges: &mut Vec<Edge>) -> Result<()> {
        self.iter().try_for_each(|part| part.edges(edges))
    }

    fn arrays(&self, results: &mut dyn FnMut() -> Strided) -> [P::Arrays; N] {
        self.each_ref().map(|part| part.arrays(results))
    }
}

macro_rules! tuples {
    ($(($($P:ident $R:ident $n:tt)*))*) => { $(
        impl<$($P, $R: Targets<$P>),*> Targets<($($P,)*)> for ($($R,)*) {
            fn pair<'s>(&'s self, exprs: &($($P,)*), pairs: &mut Vec<(Storage<'s, 's>, Edge)>) -> Result<()> {
                $(self.$n.pair(&exprs.$n, pairs)?;)*
                Ok(())
            }
        }

        impl<$($P: Tree),*> Tree for ($($P,)*) {
            type Arrays = ($($P::Arrays,)*);
        }

        impl<$($P: Tree),*> Leaves<($($P::Arrays,)*)> for ($($P,)*) {
            fn edges(&self, edges: &mut Vec<Edge>) -> Result<()> {
                $(self.$n.edges(edges)?;)*
                Ok(())
            }

            fn arrays(&self, results: &mut dyn FnMut() -> Strided) -> ($($P::Arrays,)*) {
                ($(self.$n.arrays(results),)*)
            }
        }
    )* };
}

tuples! {
    (A Q 0)
    (A Q 0 B R 1)
    (A Q 0 B R 1 C S 2)
    (A Q 0 B R 1 C S 2 D T 3)
    (A Q 0 B R 1 C S 2 D T 3 E U 4)
    (A Q 0 B R 1 C S 2 D T 3 E U 4 F V 5)
    (A Q 0 B R 1 C S 2 D T 3 E U 4 F V 5 G W 6)
    (A Q 0 B R 1 C S 2 D T 3 E U 4 F V 5 G W 6 H X 7)
}
