//! Nodes that combine many elements into one.

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::Type;
use smallvec::smallvec;

use super::node::{ArrayType, Edge};
use super::op::Op;
use crate::array::{Lens, resolve_reduced};
use crate::kernel::Callable;
use crate::{Axes, Closure, Element, Error, Result};

/// How two elements become one.
#[derive(Clone, PartialEq)]
pub(crate) enum Combiner {
    Builtin(Reducer),
    User(Callable),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Reducer {
    Sum,
    Product,
    Mean,
    Min,
    Max,
    All,
    Any,
    ArgMin,
    ArgMax,
}

impl From<Reducer> for Combiner {
    fn from(reducer: Reducer) -> Self {
        Self::Builtin(reducer)
    }
}

impl Combiner {
    #[track_caller]
    pub(crate) fn of<T: Element, F: Fn(T, T) -> T>(closure: &Closure<F>) -> Result<Self> {
        Callable::new(closure, &[T::LAYOUT; 2], &[T::LAYOUT]).map(Self::User)
    }

    pub(super) fn reducer(&self) -> Option<Reducer> {
        if let Self::Builtin(reducer) = self { Some(*reducer) } else { None }
    }
}

impl Reducer {
    pub(super) fn finds_position(self) -> bool {
        matches!(self, Self::ArgMin | Self::ArgMax)
    }

    fn needs_elements(self) -> bool {
        self.finds_position() || matches!(self, Self::Min | Self::Max)
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Sum => "sum",
            Self::Product => "product",
            Self::Mean => "mean",
            Self::Min => "min",
            Self::Max => "max",
            Self::All => "all",
            Self::Any => "any",
            Self::ArgMin => "argmin",
            Self::ArgMax => "argmax",
        }
    }
}

impl Edge {
    /// Reduces along `axes`, or along all of them. What the user's function makes of no elements is unspecified.
    #[track_caller]
    pub(crate) fn reduce(combiner: Combiner, input: Result<Self>, axes: Option<&dyn Axes>) -> Result<Self> {
        let input = input?;
        let (from, is_kept) = (input.shape(), axes.is_some_and(Axes::is_kept));
        let reduced = match axes {
            Some(axes) => resolve_reduced(axes, from)?,
            None => (0..from.len()).collect(),
        };
        if let Some(reducer) = combiner.reducer().filter(|reducer| reducer.needs_elements())
            && reduced.iter().any(|&axis| from[axis] == 0)
        {
            let name = reducer.name();
            return Err(Error::mismatch(format_args!(
                "there is no {name} of no elements: axes {reduced:?} of shape {from:?} are empty"
            )));
        }
        let lens = from.iter().enumerate().filter_map(|(axis, &len)| {
            if reduced.contains(&axis) { is_kept.then_some(1) } else { Some(len) }
        });
        let shape: Lens = lens.collect();
        let finds_position = combiner.reducer().is_some_and(Reducer::finds_position);
        let element = if finds_position { Layout::of(Type::I64) } else { input.element() };
        let axes = reduced.iter().map(|axis| 1 << axis).sum();
        Self::joining(Op::Reduce { combiner, axes }, smallvec![input], [ArrayType { element, shape }])
    }

    /// As [`Self::reduce`] with the user's function, which also takes in `initial` once for each result.
    #[track_caller]
    pub(crate) fn fold(
        initial: Self,
        combiner: Result<Combiner>,
        input: Result<Self>,
        axes: Option<&dyn Axes>,
    ) -> Result<Self> {
        let reduced = Self::reduce(combiner?, input, axes)?;
        match reduced.node.op.callable().filter(|_| reduced.node.inputs[0].len() > 0) {
            Some(function) => Self::call(Ok(function.clone()), [Ok(initial), Ok(reduced.clone())]),
            // This keeps the input's device.
            None => Self::select(Ok(Self::scalar(&true)), Ok(initial), Ok(reduced)),
        }
    }
}
