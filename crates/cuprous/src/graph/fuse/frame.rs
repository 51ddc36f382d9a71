//! The positions that a kernel runs over, and the reductions that fit them.
//!
//! One reduction, with what comes before and after it, suits any shape. For a kernel to have more, or to spread a
//! result back over the elements, one block must take a whole *row*: the positions behind one result.

use smallvec::SmallVec;

use super::{Fusion, Origin};
use crate::array::{Along, AxisMap, Source};
use crate::graph::node::{Edge, EdgeId};
use crate::graph::op::Op;

/// One block is done with a row of this length about as soon as another kernel could start.
pub(crate) const SHORT_ROW: usize = 1 << 14;
/// Longer rows need to be this many to keep a large GPU busy.
const MANY_ROWS: usize = 96;
/// Beyond this, a row is in no cache when it is read again, and each thread's sum grows long.
const LONG_ROW: usize = 1 << 20;

const MAX_REDUCTIONS: usize = 8;
/// The states of a kernel's reductions share its registers and its shared memory.
const MAX_ELEMENT_BYTES: usize = 64;

/// Those that a kernel may take in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reductions {
    None,
    Anchor,
    Any,
}

#[derive(Clone)]
pub(super) struct Frame<'g> {
    pub(super) shape: &'g [usize],
    /// A bit for each reduced axis. The first reduction decides it, unless there is an anchor.
    pub(super) reduced: Option<u32>,
    /// From the kernel's positions to those of its outputs.
    pub(super) to_outputs: AxisMap,
    /// The reduction whose shape the outputs have, if they lack the reduced axes.
    pub(super) anchor: Option<EdgeId>,
    /// To each of the last outputs, if only those lack the reduced axes.
    pub(super) side_rows: Vec<AxisMap>,
    allowed: Reductions,
}

/// With no positions, a kernel could not read what the `roots` need besides.
pub(super) fn can_anchor(anchor: &Edge, roots: &[&Edge]) -> bool {
    anchor.node.inputs[0].len() > 0 || roots.iter().all(|root| root.id() == anchor.id())
}

impl<'g> Frame<'g> {
    /// For outputs at every position.
    pub(super) fn of_elements(root: &'g Edge, allowed: Reductions) -> Self {
        let shape = root.shape();
        Self {
            shape,
            reduced: None,
            to_outputs: AxisMap::stretch(shape, shape),
            anchor: None,
            side_rows: Vec::new(),
            allowed,
        }
    }

    /// For outputs with the shape of the reduction `anchor`.
    pub(super) fn of_reduction(anchor: &'g Edge, allowed: Reductions) -> Self {
        let (shape, axes) = (anchor.node.inputs[0].shape(), axes_of(anchor));
        let kept =
            (0..shape.len()).filter(|axis| anchor.shape().len() == shape.len() || axes >> axis & 1 == 0);
        let sources = kept.zip(anchor.shape()).map(|(axis, &len)| Source::whole(len, axis)).collect();
        let to_outputs = AxisMap { shape: shape.into(), sources };
        Self {
            shape,
            reduced: Some(axes & long_axes(shape)),
            to_outputs,
            anchor: Some(anchor.id()),
            side_rows: Vec::new(),
            allowed,
        }
    }

    /// For `roots` that have that `shape`, and then some that have one element for each row.
    pub(super) fn of_rows(shape: &'g [usize], reduced: u32, roots: &[&Edge]) -> Option<Self> {
        let kept = axes_in(long_axes(shape) & !reduced);
        let to_row = |root: &&Edge| {
            let own = axes_in(long_axes(root.shape()));
            let source = |(axis, &len)| {
                Source::whole(len, own.iter().position(|&long| long == axis).map_or(0, |n| kept[n]))
            };
            (own.iter().map(|&axis| root.shape()[axis]).eq(kept.iter().map(|&axis| shape[axis]))).then(|| {
                AxisMap {
                    shape: shape.into(),
                    sources: root.shape().iter().enumerate().map(source).collect(),
                }
            })
        };
        let side_rows =
            roots.iter().skip_while(|root| root.shape() == shape).map(to_row).collect::<Option<_>>()?;
        let (to_outputs, allowed) = (AxisMap::stretch(shape, shape), Reductions::Any);
        suits_rows(shape, reduced).then_some(Self {
            shape,
            reduced: Some(reduced),
            to_outputs,
            anchor: None,
            side_rows,
            allowed,
        })
    }

    /// Takes in `reduction`, which the kernel sees through `map`, if it fits beside those `so_far`. Gives the map to
    /// its input.
    pub(super) fn admit(&mut self, reduction: &Edge, map: &AxisMap, so_far: &[EdgeId]) -> Option<AxisMap> {
        let (input, axes) = (&reduction.node.inputs[0], axes_of(reduction));
        let used =
            map.sources.iter().filter_map(|source| source.along).fold(0, |all, along| all | 1 << along.axis);
        let unused = long_axes(self.shape) & !used;
        let is_anchor = self.anchor == Some(reduction.id());
        let is_allowed = match self.allowed {
            Reductions::None => false,
            Reductions::Anchor => is_anchor && so_far.is_empty(),
            Reductions::Any if is_anchor && so_far.is_empty() => true,
            Reductions::Any => {
                so_far.len() < MAX_REDUCTIONS
                    && input.element().bytes <= MAX_ELEMENT_BYTES
                    && suits_rows(self.shape, unused)
            }
        };
        let (own, theirs) = (axes_in(unused), axes_in(axes & long_axes(input.shape())));
        let lens_agree =
            own.iter().map(|&axis| self.shape[axis]).eq(theirs.iter().map(|&axis| input.shape()[axis]));
        if !is_allowed || !lens_agree || *self.reduced.get_or_insert(unused) != unused {
            return None;
        }
        let (is_kept, mut own, mut kept) =
            (reduction.shape().len() == input.shape().len(), own.iter(), map.sources.iter());
        let source = |axis: usize| {
            let is_reduced = axes >> axis & 1 == 1;
            let outer = if is_kept || !is_reduced { kept.next().copied() } else { None };
            if !is_reduced {
                return outer;
            }
            let along = if input.shape()[axis] == 1 { None } else { own.next() };
            Some(Source { start: 0, along: along.map(|&axis| Along { axis, step: 1 }) })
        };
        Some(AxisMap {
            shape: self.shape.into(),
            sources: (0..input.shape().len()).map(source).collect::<Option<_>>()?,
        })
    }
}

fn axes_of(reduction: &Edge) -> u32 {
    if let Op::Reduce { axes, .. } = reduction.node.op { axes } else { 0 }
}

/// A bit for each axis whose length is not 1.
fn long_axes(shape: &[usize]) -> u32 {
    shape.iter().enumerate().map(|(axis, &len)| u32::from(len != 1) << axis).sum()
}

fn axes_in(mask: u32) -> SmallVec<[usize; 4]> {
    (0..(u32::BITS - mask.leading_zeros()) as usize).filter(|axis| mask >> axis & 1 == 1).collect()
}

fn suits_rows(shape: &[usize], reduced: u32) -> bool {
    let row: usize = axes_in(reduced).iter().map(|&axis| shape[axis]).product();
    let len: usize = shape.iter().product();
    row > 1 && len > 0 && (row <= SHORT_ROW || (row <= LONG_ROW && len / row >= MANY_ROWS))
}

/// Whether neighbours in a row are neighbours in memory, for the inputs that are large enough to matter.
pub(super) fn reads_along_rows(fusion: &Fusion) -> bool {
    let (len, long) = (fusion.shape.iter().product::<usize>(), long_axes(fusion.shape));
    let Some(&inner) = axes_in(fusion.reduced).last() else { return false };
    let follows = |strides: &[isize]| {
        let is_closer = |&axis: &usize| {
            strides[axis] != 0 && strides[axis].unsigned_abs() < strides[inner].unsigned_abs()
        };
        axes_in(long).iter().any(|&axis| strides[axis] == 0) || !axes_in(long).iter().any(is_closer)
    };
    let mut in_memory = fusion.inputs.iter().filter(|input| !matches!(input.origin, Origin::Positions));
    let writes_along_rows = fusion.to_rows.is_some() || axes_in(long).last() == Some(&inner);
    len <= SHORT_ROW || (writes_along_rows && in_memory.all(|input| follows(&input.geometry.strides)))
}
