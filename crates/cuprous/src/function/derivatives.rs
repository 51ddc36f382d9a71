//! Derivatives of functions of expressions.

use cuprous_macros::for_arrays;

use crate::graph::{Edge, Tape, Untyped};
use crate::tree::Flat;
use crate::{Element, Error, Expr, Float, Result, Tree, TreeOf};

/// The value of `f` at `at`, which is one number, and its gradient: a tree like `at`. Both are expressions.
///
/// `f` is called at once, on stand-ins that have no values, so it cannot evaluate what depends on them. It may itself
/// take gradients. A leaf of integers gets zeros, and one of complex numbers gets `∂/∂re + i ∂/∂im`.
///
/// ```
/// use cuprous::prelude::*;
///
/// let x = Array::from_slice(&Device::auto()?, 2, &[1.0f32, 2.0])?;
/// let (value, slope) = eval(grad(&x.expr(), |x| x.powi(3).sum()))?;
/// assert_eq!((value.item()?, slope.to_vec()?), (9.0, vec![3.0, 12.0]));
/// # Ok::<(), cuprous::Error>(())
/// ```
///
/// # Errors
/// The results carry any error, as other expressions do. An operation that has no rule gives
/// [`ErrorKind::NoDerivative`](crate::ErrorKind::NoDerivative), and is named.
#[track_caller]
pub fn grad<'a, P: TreeOf<'a>, T: Float>(
    at: &P,
    f: impl FnOnce(&P::Exprs) -> Expr<'a, T>,
) -> (Expr<'a, T>, P::Exprs) {
    let ((value, ()), gradient) = grad_with(at, |at| (f(at), ()));
    (value, gradient)
}

/// As [`grad`], where `f` also gives a tree of other results, which are not differentiated.
///
/// ```
/// use cuprous::grad_with;
/// use cuprous::prelude::*;
///
/// # let dev = Device::auto()?;
/// let x = Array::from_slice(&dev, 2, &[1.0f32, 5.0])?;
/// let ((loss, errors), slope) = eval(grad_with(&x.expr(), |x| {
///     let errors = x - 2.0;
///     (errors.powi(2).sum(), errors)
/// }))?;
/// assert_eq!((loss.item()?, errors.to_vec()?, slope.to_vec()?), (10.0, vec![-1.0, 3.0], vec![-2.0, 6.0]));
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn grad_with<'a, P: TreeOf<'a>, T: Float, O: TreeOf<'a>>(
    at: &P,
    f: impl FnOnce(&P::Exprs) -> (Expr<'a, T>, O),
) -> ((Expr<'a, T>, O::Exprs), P::Exprs) {
    let (at, results, tape) = record::<P, _>(at, 1, f);
    let (values, gradient) = split(gradient(tape));
    (results.exprs::<(Expr<T>, O)>(values), at.exprs::<P>(gradient))
}

#[track_caller]
fn gradient(tape: Result<Tape>) -> Result<(Vec<Edge>, Vec<Edge>)> {
    let tape = tape?;
    match &tape.results()[0] {
        value if value.len() == 1 => tape.values_and_pull(&[Some(Untyped::of(value).full_like(1.0))]),
        value => Err(Error::mismatch(format_args!(
            "`grad` needs a function that gives one number, not shape {:?}: sum it, or use `vjp`",
            value.shape()
        ))),
    }
}

/// The value of `f` at `at`, and a function from a cotangent like that value to the vector-Jacobian product, which is like
/// `at`. Otherwise it is as [`grad`].
///
/// ```
/// use cuprous::{prelude::*, vjp};
///
/// let x = Array::from_slice(&Device::auto()?, 3, &[1.0f32, 2.0, 3.0])?;
/// let (y, pull_back) = vjp(&x.expr(), |x| x.cumsum(0));
/// assert_eq!(pull_back(&y).to_vec()?, [10.0, 9.0, 6.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn vjp<'a, P: TreeOf<'a>, Y: TreeOf<'a>, F: FnOnce(&P::Exprs) -> Y>(
    at: &P,
    f: F,
) -> (Y::Exprs, impl Fn(&Y::Exprs) -> P::Exprs + use<'a, P, Y, F>) {
    // A later differentiation may take the pull-back in.
    let (at, results, tape) = record::<P, _>(at, 2, f);
    let (tape, values) = split(tape.and_then(Tape::applied));
    let values = results.exprs::<Y>(values);
    let pull_back = move |cotangent: &Y::Exprs| {
        let pull = |tape: &Tape| {
            let cotangents = alike(&Flat::of(cotangent), &results, "a cotangent", "the function's result")?;
            Ok(tape
                .values_and_pull(&cotangents.iter().map(|own| Some(Untyped::of(own))).collect::<Vec<_>>())?
                .1)
        };
        at.exprs::<P>(tape.as_ref().map_err(Clone::clone).and_then(pull))
    };
    (values, pull_back)
}

/// The value of `f` at `at`, and the Jacobian-vector product: how that changes as `at` moves along `tangent`.
/// Otherwise it is as [`grad`], but a loop needs no memory for its turns.
///
/// ```
/// use cuprous::{jvp, prelude::*};
///
/// let x = Array::from_slice(&Device::auto()?, 2, &[1.0f32, 2.0])?;
/// let along = Expr::full(2, 1.0);
/// let (_, hessian_times_ones) = jvp(&x.expr(), &along, |x| grad(x, |x| x.powi(3).sum()).1);
/// assert_eq!(hessian_times_ones.to_vec()?, [6.0, 12.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn jvp<'a, P: TreeOf<'a>, Y: TreeOf<'a>>(
    at: &P,
    tangent: &P,
    f: impl FnOnce(&P::Exprs) -> Y,
) -> (Y::Exprs, Y::Exprs) {
    // Tangents come from pulling back through a rule.
    let (at, results, tape) = record::<P, _>(at, 2, f);
    let tangents = alike(&Flat::of(tangent), &at, "a tangent", "the point");
    let (values, slopes) = split(tape.and_then(|tape| tape.values_and_push(&tangents?)));
    (results.exprs::<Y>(values), results.exprs::<Y>(slopes))
}

/// `f(x)`, with `rule` for its derivative: `rule(x, y, dy)` gives the cotangent for `x`, from the result `y` and its
/// cotangent. So `f` may use closures and [`call`](crate::call).
///
/// For [`jvp`] and for higher orders, `rule` is differentiated in turn. Outside a differentiation it is not called.
/// What it gives for a leaf of integers is ignored, but must have that leaf's shape.
///
/// ```
/// use cuprous::{custom_vjp, prelude::*};
///
/// fn sigmoid<'a>(x: &Expr<'a, f32>) -> Expr<'a, f32> {
///     custom_vjp(x, |x| x.map(closure!(|v: f32| 1.0 / (1.0 + (-v).exp()))), |_, y, dy| dy * y * (1.0 - y))
/// }
///
/// let x = Array::<f32>::zeros(&Device::auto()?, [])?;
/// assert_eq!(grad(&x.expr(), sigmoid).1.item()?, 0.25);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn custom_vjp<'a, X: TreeOf<'a>, Y: TreeOf<'a>>(
    x: &X,
    f: impl FnOnce(&X::Exprs) -> Y,
    rule: impl FnOnce(&X::Exprs, &Y::Exprs, &Y::Exprs) -> X::Exprs,
) -> Y::Exprs {
    let (x, mut f, mut rule, y) = (Flat::of(x), Some(f), Some(rule), std::cell::OnceCell::new());
    let mut apply = |arguments| {
        y.get_or_init(|| f.take().map(|f| Flat::of(&f(&x.exprs::<X>(arguments)))).unwrap_or_default())
    };
    let results = match x.edges() {
        Ok(arguments) => Edge::with_rule(
            &arguments,
            &mut |arguments| apply(Ok(arguments.to_vec())).edges(),
            &mut |at, results, cotangents| {
                let like_y = |edges: &[Edge]| y.get_or_init(Flat::default).exprs::<Y>(Ok(edges.to_vec()));
                let slopes = rule.take().map(|rule| {
                    Flat::of(&rule(&x.exprs::<X>(Ok(at.to_vec())), &like_y(results), &like_y(cotangents)))
                });
                slopes.unwrap_or_default().edges_like(&x, "the argument of a rule and its result")
            },
        ),
        Err(error) => apply(Err(error.clone())).edges().and(Err(error)),
    };
    y.get_or_init(Flat::default).exprs::<Y>(results)
}

#[for_arrays]
impl<'a, T: Element> Expr<'a, T> {
    /// The same elements, which count as constants in every derivative.
    ///
    /// ```
    /// # use cuprous::prelude::*;
    /// # let dev = Device::auto()?;
    /// let x = Array::full(&dev, [], 3.0f32)?;
    /// let (square, slope) = grad(&x.expr(), |x| x * x.stop_gradient());
    /// assert_eq!((square.item()?, slope.item()?), (9.0, 3.0));
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    pub fn stop_gradient(&self) -> Expr<'a, T> {
        Expr::new(self.edge().map(|edge| edge.without_derivative()))
    }
}

/// Gives the structures of the argument and of the result. Even with an error in `at`, `f` is called for the latter.
fn record<P: Tree, Y: Tree>(at: &P, order: u8, f: impl FnOnce(&P::Exprs) -> Y) -> (Flat, Flat, Result<Tape>) {
    let (at, mut results) = (Flat::of(at), Flat::default());
    let apply = |arguments| {
        results = Flat::of(&f(&at.exprs::<P>(arguments)));
        results.edges()
    };
    let tape = match at.edges() {
        Ok(arguments) => Tape::record(arguments, order, |parameters| apply(Ok(parameters.to_vec()))),
        Err(error) => apply(Err(error.clone())).and(Err(error)),
    };
    (at, results, tape)
}

/// The edges of `given`, if they have the shapes of `model`.
#[track_caller]
fn alike(given: &Flat, model: &Flat, name: &str, of_model: &str) -> Result<Vec<Edge>> {
    let (edges, models) = (given.edges_like(model, &format!("{of_model} and {name}"))?, model.edges()?);
    match edges.iter().zip(&models).find(|(own, model)| !own.is_like(model)) {
        Some((own, model)) => Err(Error::mismatch(format_args!(
            "{name} has shape {:?} where {of_model} has {:?}",
            own.shape(),
            model.shape()
        ))),
        None => Ok(edges),
    }
}

fn split<A, B>(both: Result<(A, B)>) -> (Result<A>, Result<B>) {
    match both {
        Ok((first, second)) => (Ok(first), Ok(second)),
        Err(error) => (Err(error.clone()), Err(error)),
    }
}
