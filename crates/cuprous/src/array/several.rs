//! Evaluating and assigning several expressions at once.

use super::{Expr, Storage, StoredMut};
use crate::graph::{self, Edge};
use crate::tree::{Flat, with_tuples};
use crate::{Element, Error, Plan, Result, Tree};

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
    let flat = Flat::of(&exprs);
    let edges = flat.edges()?;
    let results = graph::evaluate_all(&edges)?;
    Ok(flat.arrays::<P>(results.into_iter().zip(edges.iter().map(Edge::element)).collect()))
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
#[track_caller]
pub fn plan(exprs: impl Tree) -> Result<Plan> {
    Plan::of(&Flat::of(&exprs).edges()?)
}

/// Where [`assign`] can write the tree `P`: `&mut` of an array or view for an [`Expr`], and a tuple, array or `Vec` of
/// such targets for one of trees.
///
/// ```
/// use cuprous::prelude::*;
///
/// let dev = Device::auto()?;
/// let (x, mut y) = (Array::<i32>::arange(&dev, 1..3)?, Array::zeros(&dev, 4)?);
/// let (mut left, mut right) = y.split_at_mut(0, 2)?;
/// assign([&mut left, &mut right], [-&x, 10 * &x])?;
/// assert_eq!(y.to_vec()?, [-1, -2, 10, 20]);
/// # Ok::<(), cuprous::Error>(())
/// ```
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

macro_rules! tuples {
    ($($P:ident $R:ident $n:tt)*) => {
        impl<$($P, $R: Targets<$P>),*> Targets<($($P,)*)> for ($($R,)*) {
            fn pair<'s>(&'s self, exprs: &($($P,)*), pairs: &mut Vec<(Storage<'s, 's>, Edge)>) -> Result<()> {
                $(self.$n.pair(&exprs.$n, pairs)?;)*
                Ok(())
            }
        }
    };
}

with_tuples!(tuples);
