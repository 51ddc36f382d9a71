//! Nodes, and the rules for their shapes and types.

use std::panic::Location;
use std::sync::Arc;

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::{Binary, Type};
use smallvec::{SmallVec, smallvec};

use super::op::{Elementwise, Op, Reducer, Words};
use crate::array::{AxisMap, Lens, Strided, broadcast, reshape, resolve};
use crate::element::for_each_word;
use crate::maths::Function;
use crate::{Axes, Device, Element, Error, Result};

type Inputs = SmallVec<[Edge; 2]>;

pub(super) struct Node {
    pub(super) op: Op,
    pub(super) inputs: Inputs,
    results: SmallVec<[ArrayType; 1]>,
    /// The queue of the first array among its ancestors.
    device: Option<Device>,
    /// More than that of any input, so that it orders the graph.
    depth: usize,
    /// At most how many arrays a kernel reads if it fuses all that it can of this node. It saturates.
    reads: u8,
}

struct ArrayType {
    element: &'static Layout,
    shape: Lens,
}

/// One result of a node.
#[derive(Clone)]
pub struct Edge {
    pub(super) node: Arc<Node>,
    pub(super) result: usize,
}

/// Tells edges apart, for as long as they live.
pub(super) type EdgeId = (*const Node, usize);

impl Drop for Node {
    /// Unlinks ancestors one by one, since a long chain would overflow the stack.
    fn drop(&mut self) {
        let mut orphans: SmallVec<[Edge; 8]> = self.inputs.drain(..).collect();
        while let Some(edge) = orphans.pop() {
            if let Some(mut node) = Arc::into_inner(edge.node) {
                orphans.extend(node.inputs.drain(..));
            }
        }
    }
}

impl Edge {
    /// The last result of a new node.
    fn last_of(op: Op, inputs: Inputs, results: SmallVec<[ArrayType; 1]>) -> Self {
        let device = match &op {
            Op::Read(stored) => Some(stored.buffer.device().clone()),
            _ => inputs.iter().find_map(Self::device).cloned(),
        };
        let depth = inputs.iter().map(|input| input.depth() + 1).max().unwrap_or(0);
        let reads = match op {
            Op::Scalar(_) => 0,
            Op::Elementwise(_) | Op::View(_) => {
                inputs.iter().map(|input| input.node.reads).fold(0, u8::saturating_add).max(1)
            }
            Op::Read(_) | Op::Positions | Op::Reshape | Op::Reduce { .. } => 1,
        };
        Self { result: results.len() - 1, node: Arc::new(Node { op, inputs, results, device, depth, reads }) }
    }

    fn new(op: Op, inputs: Inputs, element: &'static Layout, shape: Lens) -> Self {
        Self::last_of(op, inputs, smallvec![ArrayType { element, shape }])
    }

    pub(super) fn id(&self) -> EdgeId {
        (Arc::as_ptr(&self.node), self.result)
    }

    pub(crate) fn shape(&self) -> &[usize] {
        &self.node.results[self.result].shape
    }

    pub(super) fn element(&self) -> &'static Layout {
        self.node.results[self.result].element
    }

    pub(super) fn device(&self) -> Option<&Device> {
        self.node.device.as_ref()
    }

    pub(super) fn depth(&self) -> usize {
        self.node.depth
    }

    pub(super) fn reads(&self) -> usize {
        self.node.reads.into()
    }

    /// The elements, if they are already in memory.
    pub(crate) fn stored(&self) -> Option<&Strided> {
        match &self.node.op {
            Op::Read(stored) => Some(stored),
            _ => None,
        }
    }

    pub(crate) fn read(stored: Strided, element: &'static Layout) -> Self {
        let shape = stored.geometry.shape.clone();
        Self::new(Op::Read(stored), Inputs::new(), element, shape)
    }

    pub(crate) fn scalar<T: Element>(value: &T) -> Self {
        let mut words = Words::new();
        for_each_word(value, |word| words.push(word));
        Self::new(Op::Scalar(words), Inputs::new(), T::LAYOUT, Lens::new())
    }

    pub(crate) fn positions(len: usize) -> Self {
        Self::new(Op::Positions, Inputs::new(), Layout::of(Type::I64), smallvec![len])
    }

    pub(crate) fn view(&self, map: AxisMap) -> Self {
        let (map, base) = match &self.node.op {
            Op::Read(Strided { buffer, geometry }) => {
                return Self::read(
                    Strided { buffer: buffer.clone(), geometry: geometry.view(&map) },
                    self.element(),
                );
            }
            Op::View(inner) => (map.of(inner), &self.node.inputs[0]),
            _ => (map, self),
        };
        let shape = map.shape.clone();
        Self::new(Op::View(map), smallvec![base.clone()], self.element(), shape)
    }

    #[track_caller]
    pub(crate) fn reshape(input: Result<Self>, shape: &[usize]) -> Result<Self> {
        let input = input?;
        let (shape, element) = (reshape(input.shape(), shape)?, input.element());
        Ok(match input.stored().and_then(|stored| Some((stored, stored.geometry.reshaped(&shape)?))) {
            Some((stored, geometry)) => {
                Self::read(Strided { buffer: stored.buffer.clone(), geometry }, element)
            }
            None if *shape == *input.shape() => input,
            None => Self::new(Op::Reshape, smallvec![input], element, shape),
        })
    }

    /// An operation of one input that keeps its type.
    pub(crate) fn map(self, op: Elementwise) -> Self {
        let element = self.element();
        self.map_to(op, element)
    }

    pub(crate) fn cast(self, to: &'static Layout) -> Self {
        if self.element() == to { self } else { self.map_to(Elementwise::Cast, to) }
    }

    fn map_to(self, op: Elementwise, element: &'static Layout) -> Self {
        let shape = self.shape().into();
        Self::new(Op::Elementwise(op), smallvec![self], element, shape)
    }

    #[track_caller]
    fn combine(op: Elementwise, inputs: Inputs, element: &'static Layout) -> Result<Self> {
        let mut shape = Lens::from(inputs[0].shape());
        for input in inputs[1..].iter() {
            if *input.shape() != *shape {
                shape = broadcast(&shape, input.shape())?;
            }
        }
        let mut devices = inputs.iter().filter_map(Self::device);
        if let Some(first) = devices.next()
            && let Some(other) = devices.find(|other| !other.shares_memory_with(first))
        {
            return Err(apart(first, other));
        }
        drop(devices);
        Ok(Self::new(Op::Elementwise(op), inputs, element, shape))
    }

    /// One input may be a real scalar beside complex numbers.
    #[track_caller]
    pub(crate) fn binary(op: Binary, a: Result<Self>, b: Result<Self>) -> Result<Self> {
        let (a, b) = (a?, b?);
        let element = if b.element().bytes > a.element().bytes { b.element() } else { a.element() };
        let can_fail =
            matches!(op, Binary::Div | Binary::Rem) && element.scalar().is_some_and(Type::is_integer);
        let op =
            if can_fail { Elementwise::Checked(op, Location::caller()) } else { Elementwise::Binary(op) };
        Self::combine(op, smallvec![a, b], element)
    }

    #[track_caller]
    pub(crate) fn compare(op: Elementwise, a: Result<Self>, b: Result<Self>) -> Result<Self> {
        Self::combine(op, smallvec![a?, b?], Layout::of(Type::Bool))
    }

    #[track_caller]
    pub(crate) fn select(condition: Result<Self>, yes: Result<Self>, no: Result<Self>) -> Result<Self> {
        let inputs: Inputs = smallvec![condition?, yes?, no?];
        let element = inputs[1].element();
        Self::combine(Elementwise::Select, inputs, element)
    }

    /// A function whose result has the type of its first input.
    #[track_caller]
    pub(crate) fn function<const N: usize>(function: Function, inputs: [Result<Self>; N]) -> Result<Self> {
        let inputs: Inputs = inputs.into_iter().collect::<Result<_>>()?;
        let element = inputs[0].element();
        Self::combine(Elementwise::Function(function), inputs, element)
    }

    /// A square is common enough to do without the general loop. It has the same bits.
    #[track_caller]
    pub(crate) fn powi(base: Result<Self>, n: i32) -> Result<Self> {
        let base = base?;
        match n {
            2 => Self::binary(Binary::Mul, Ok(base.clone()), Ok(base)),
            _ => Self::function(Function::Powi, [Ok(base), Ok(Self::scalar(&n))]),
        }
    }

    /// Reduces along `axes`, or along all of them.
    #[track_caller]
    pub(crate) fn reduce(reducer: Reducer, input: Result<Self>, axes: Option<&dyn Axes>) -> Result<Self> {
        let input = input?;
        let (from, is_kept) = (input.shape(), axes.is_some_and(Axes::is_kept));
        let reduced = match axes {
            Some(axes) => resolve(axes, from)?,
            None => (0..from.len()).collect(),
        };
        if reducer.needs_elements() && reduced.iter().any(|&axis| from[axis] == 0) {
            let name = reducer.name();
            return Err(Error::mismatch(format_args!(
                "there is no {name} of no elements: axes {reduced:?} of shape {from:?} are empty"
            )));
        }
        let lens = from.iter().enumerate().filter_map(|(axis, &len)| {
            if reduced.contains(&axis) { is_kept.then_some(1) } else { Some(len) }
        });
        let shape: Lens = lens.collect();
        let elements =
            [input.element()].into_iter().chain(reducer.finds_position().then_some(Layout::of(Type::I64)));
        let results = elements.map(|element| ArrayType { element, shape: shape.clone() }).collect();
        let axes = reduced.iter().map(|axis| 1 << axis).sum();
        Ok(Self::last_of(Op::Reduce { reducer, axes }, smallvec![input], results))
    }
}

/// The error for arrays that do not share memory.
#[track_caller]
pub(super) fn apart(one: &Device, other: &Device) -> Error {
    Error::mismatch(format_args!(
        "cannot combine work on {one} with an array on {other}: copy it with `to_vec` and `from_slice`"
    ))
}
