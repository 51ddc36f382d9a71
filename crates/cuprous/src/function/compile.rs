//! Compiling a whole function.

use std::fmt;

use cuprous_compiler::build::Layout;

use crate::array::Lens;
use crate::graph::{Edge, Whole};
use crate::tree::{Flat, visit};
use crate::{ArrayTree, Device, Error, Feeds, Plan, Result, Tree};

/// Only for so many sets of shapes does a function keep its constants, and the memory that its replays need.
const MAX_RECORDED_SHAPES: usize = 16;

/// Makes one program of `f`, which takes a state and inputs, and gives the next state and outputs. Each is a [`Tree`], and
/// may be `()`.
///
/// `f` is traced once for each set of shapes, on stand-ins that have no values. Common and dead work is removed, the rest
/// is fused across statements, and a GPU replays all of it as one graph. What `f` captures is constant, so pass scalars
/// that vary, and random numbers, as inputs.
///
/// ```
/// use cuprous::prelude::*;
///
/// let mut descend = compile(|x: Expr<f32>, rate: Expr<f32>| {
///     let (loss, slope) = grad(&x, |x| (x - 3.0).powi(2).sum());
///     (x - rate * slope, loss)
/// });
/// let mut x = Array::zeros(&Device::auto()?, 2)?;
/// assert_eq!(descend.run(&mut x, 0.25)?.item()?, 18.0);
/// assert_eq!(descend.run(&mut x, 0.5)?.item()?, 4.5);
/// assert_eq!(x.to_vec()?, [3.0, 3.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub fn compile<'a, S, I, O>(f: impl Fn(S, I) -> (S, O) + Send + 'a) -> Compiled<'a, S, I, O>
where
    S: Tree<Exprs = S>,
    I: Tree<Exprs = I>,
    O: Tree,
{
    Compiled { traces: Traces(Vec::new()), f: Box::new(f) }
}

/// A function that [`compile`] has made. It owns the memory of its temporaries, and dropping it waits for its queue.
///
/// ```
/// use cuprous::Compiled;
/// use cuprous::prelude::*;
///
/// # let dev = Device::auto()?;
/// fn accumulator() -> Compiled<'static, Expr<'static, f32>, Expr<'static, f32>, ()> {
///     compile(|total, x| (total + x, ()))
/// }
///
/// let (mut add, mut total) = (accumulator(), Array::zeros(&dev, [])?);
/// add.run(&mut total, 2.0)?;
/// add.run(&mut total, 3.0)?;
/// assert_eq!(total.item()?, 5.0);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[must_use = "nothing happens until it is `run`"]
pub struct Compiled<'a, S, I, O> {
    traces: Traces,
    f: Box<dyn Fn(S, I) -> (S, O) + Send + 'a>,
}

impl<S: Tree<Exprs = S>, I: Tree<Exprs = I>, O: Tree> Compiled<'_, S, I, O> {
    /// Overwrites `state` with the next one, and gives the outputs. It runs on the queue of the first array, and does not
    /// wait. The state may borrow its arrays, as in `&mut (&mut weights, &mut moments)`.
    ///
    /// A replay counts as one launch: if a kernel in it fails, the outputs and all the state that it changes give that error.
    #[track_caller]
    pub fn run<'s, A>(&mut self, state: &'s mut A, inputs: impl Feeds<I>) -> Result<O::Arrays>
    where
        A: ArrayTree<Exprs<'s>: Tree<Arrays = S::Arrays>>,
    {
        let mut own = Flat::default();
        own.lens =
            visit(state, &mut |array, element| own.leaves.push(Ok(Edge::read(array.clone(), element))));
        let (trace, state, inputs) = self.traced(own, inputs)?;
        let outputs = trace.whole.run(&state, &inputs)?;
        let elements = trace.whole.outputs(state.len()).iter().map(Edge::element);
        Ok(trace.outputs.arrays::<O>(outputs.into_iter().zip(elements).collect()))
    }

    /// What [`run`](Self::run) would do. Nothing is changed.
    ///
    /// ```
    /// # use cuprous::prelude::*;
    /// # let dev = Device::auto()?;
    /// let mut step = compile(|x: Expr<f32>, rate: Expr<f32>| (&x - rate * x.sin(), ()));
    /// let x = Array::<f32>::ones(&dev, 100)?;
    /// assert_eq!(step.plan(&x, 0.1)?.stages(), 1);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn plan<'s, A>(&mut self, state: &'s A, inputs: impl Feeds<I>) -> Result<Plan>
    where
        A: ArrayTree<Exprs<'s>: Tree<Arrays = S::Arrays>>,
    {
        let (trace, state, inputs) = self.traced(Flat::of(&state.exprs()), inputs)?;
        trace.whole.plan(&state, &inputs)
    }

    /// Why the last run launched its kernels one by one, if no graph can hold the function. A solver, for one, waits.
    ///
    /// ```
    /// # use cuprous::prelude::*;
    /// # let dev = Device::auto()?;
    /// let mut step = compile(|x: Expr<f32>, a: Expr<f32>| (a.solve(x), ()));
    /// let (mut x, a) = (Array::ones(&dev, 2)?, Array::eye(&dev, [2, 2], 0)?);
    /// step.run(&mut x, &a)?;
    /// assert!(step.obstacle().is_some_and(|cause| cause.to_string().contains("solve")));
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    pub fn obstacle(&self) -> Option<&Error> {
        self.traces.0.last()?.whole.obstacle()
    }

    #[track_caller]
    fn traced(&mut self, state: Flat, given: impl Feeds<I>) -> Result<(&mut Traced, Vec<Edge>, Vec<Edge>)> {
        let mut inputs = Flat::default();
        given.__feed(&mut inputs);
        self.traces.find(&state, &inputs, &|own, given| {
            let (next, outputs) =
                (self.f)(state.exprs::<S>(Ok(own.to_vec())), inputs.exprs::<I>(Ok(given.to_vec())));
            (Flat::of(&next), Flat::of(&outputs))
        })
    }
}

impl<S, I, O> fmt::Debug for Compiled<'_, S, I, O> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Compiled(for {} sets of shapes)", self.traces.0.len())
    }
}

/// The one that was used last is last.
struct Traces(Vec<Traced>);

struct Traced {
    signature: Signature,
    whole: Whole,
    /// It has only the structure.
    outputs: Flat,
}

#[derive(PartialEq)]
struct Signature {
    queue: Option<u64>,
    lens: Vec<usize>,
    arrays: Vec<(&'static Layout, Lens)>,
}

type Function<'f> = &'f dyn Fn(&[Edge], &[Edge]) -> (Flat, Flat);

impl Traces {
    /// The trace that suits, with the edges of the state and of the inputs.
    #[track_caller]
    fn find(
        &mut self,
        state: &Flat,
        inputs: &Flat,
        f: Function,
    ) -> Result<(&mut Traced, Vec<Edge>, Vec<Edge>)> {
        let (own, given) = (state.edges()?, inputs.edges()?);
        let signature = Signature {
            queue: own.iter().chain(&given).find_map(Edge::device).map(Device::queue_id),
            lens: [&state.lens[..], &inputs.lens].concat(),
            arrays: own.iter().chain(&given).map(|edge| (edge.element(), edge.shape().into())).collect(),
        };
        if let Some(position) = self.0.iter().rposition(|trace| trace.signature == signature) {
            self.0[position..].rotate_left(1);
        } else {
            let mut lens = Vec::new();
            let whole = Whole::trace(&[&own[..], &given].concat(), own.len(), |parameters| {
                let (next, outputs) = f(&parameters[..own.len()], &parameters[own.len()..]);
                lens.clone_from(&outputs.lens);
                Ok([next.edges_like(state, "the state and the next one")?, outputs.edges()?].concat())
            })?;
            self.0.push(Traced { signature, whole, outputs: Flat { leaves: Vec::new(), lens } });
        }
        self.0.iter_mut().nth_back(MAX_RECORDED_SHAPES).into_iter().for_each(|old| old.whole.rest());
        Ok((self.0.last_mut().expect("it was found or made above"), own, given))
    }
}
