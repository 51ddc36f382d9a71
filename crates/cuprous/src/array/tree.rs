//! Several expressions at once.

use super::{Array, Expr, Strided};
use crate::graph::{self, Edge};
use crate::{Element, Result};

/// An [`Expr`], or a tuple or `Vec` of trees, or a reference to a tree.
pub trait Tree: Leaves<Self::Arrays> {
    /// The same structure, holding arrays.
    type Arrays;
}

/// Takes a tree apart, and puts its results together. It also seals [`Tree`].
pub trait Leaves<A> {
    fn edges(&self, edges: &mut Vec<Edge>) -> Result<()>;
    fn arrays(&self, results: &mut dyn FnMut() -> Strided) -> A;
}

/// Evaluates several expressions, computing the reductions that they share only once.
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
    let (results, mut positions) = (graph::evaluate_all(&edges, None)?, 0..);
    Ok(exprs.arrays(&mut || results[positions.next().unwrap_or_default()].clone()))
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

macro_rules! tuples {
    ($(($($P:ident $n:tt)*))*) => { $(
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

tuples!((A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5));
