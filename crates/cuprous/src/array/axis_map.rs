//! Views, as maps from their positions to those of what they show.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::axes::{Axes, Integer, from_either_end, resolve};
use super::geometry::{Lens, checked_len};
use crate::{Error, Result};

/// A view's positions in terms of its base's: any slice, permutation, flip or broadcast.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct AxisMap {
    /// The view's.
    pub(crate) shape: Lens,
    /// For each axis of the base.
    pub(crate) sources: SmallVec<[Source; 4]>,
}

/// A coordinate in the base: `start`, plus `step` for each place along an axis of the view.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Source {
    pub(crate) start: usize,
    pub(crate) along: Option<Along>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Along {
    pub(crate) axis: usize,
    pub(crate) step: isize,
}

impl Source {
    /// The whole of an axis of length `len`, as that `axis` of the view.
    pub(crate) fn whole(len: usize, axis: usize) -> Self {
        Self { start: 0, along: (len != 1).then_some(Along { axis, step: 1 }) }
    }
}

impl AxisMap {
    /// `base` broadcast to `shape`, which it is known to fit.
    pub(crate) fn stretch(base: &[usize], shape: &[usize]) -> Self {
        let added = shape.len() - base.len();
        Self {
            shape: shape.into(),
            sources: base.iter().zip(added..).map(|(&len, axis)| Source::whole(len, axis)).collect(),
        }
    }

    #[track_caller]
    pub(crate) fn broadcast(base: &[usize], shape: &[usize]) -> Result<Self> {
        checked_len(shape)?;
        let fits = base.len() <= shape.len()
            && base.iter().rev().zip(shape.iter().rev()).all(|(&own, &len)| own == len || own == 1);
        if !fits {
            return Err(Error::mismatch(format_args!("shape {base:?} does not broadcast to {shape:?}")));
        }
        Ok(Self::stretch(base, shape))
    }

    pub(crate) fn transpose(base: &[usize]) -> Self {
        Self::reordered(base, (0..base.len()).rev())
    }

    #[track_caller]
    pub(crate) fn permute(base: &[usize], axes: &dyn Axes) -> Result<Self> {
        let order = resolve(axes, base)?;
        if order.len() != base.len() {
            return Err(Error::mismatch(format_args!(
                "a permutation of shape {base:?} names every axis, not only {order:?}"
            )));
        }
        Ok(Self::reordered(base, order.into_iter()))
    }

    fn reordered(base: &[usize], order: impl Iterator<Item = usize>) -> Self {
        let mut map = Self::stretch(base, base);
        for (axis, from) in order.enumerate() {
            (map.shape[axis], map.sources[from]) = (base[from], Source::whole(base[from], axis));
        }
        map
    }

    #[track_caller]
    pub(crate) fn move_axes(base: &[usize], from: &dyn Axes, to: &dyn Axes) -> Result<Self> {
        let (from, to) = (resolve(from, base)?, resolve(to, base)?);
        if from.len() != to.len() {
            return Err(Error::mismatch(format_args!(
                "cannot move the axes {from:?} to the positions {to:?}"
            )));
        }
        let mut others = (0..base.len()).filter(|axis| !from.contains(axis));
        let moved = |position| to.iter().position(|&own| own == position).map(|n| from[n]);
        Ok(Self::reordered(
            base,
            (0..base.len()).filter_map(|position| moved(position).or_else(|| others.next())),
        ))
    }

    /// `base`, with axes of length 1 at those `positions` of the result.
    pub(crate) fn with_new_axes(base: &[usize], positions: &[usize]) -> Self {
        let mut map = Self { shape: smallvec![1; base.len() + positions.len()], sources: SmallVec::new() };
        for (axis, &len) in (0..).filter(|axis| !positions.contains(axis)).zip(base) {
            map.shape[axis] = len;
            map.sources.push(Source::whole(len, axis));
        }
        map
    }

    #[track_caller]
    pub(crate) fn expand(base: &[usize], axes: &dyn Axes) -> Result<Self> {
        super::axes::refuse_keep(axes)?;
        let mut shape = Lens::from(base);
        axes.for_each(&mut |_| shape.push(1));
        checked_len(&shape)?;
        match resolve(axes, &shape) {
            Ok(positions) => Ok(Self::with_new_axes(base, &positions)),
            Err(_) => Err(Error::mismatch(format_args!(
                "new axes of shape {base:?} need positions that differ, from -{0} to below {0}",
                shape.len()
            ))),
        }
    }

    #[track_caller]
    pub(crate) fn squeeze(base: &[usize], axes: &dyn Axes) -> Result<Self> {
        let axes = resolve(axes, base)?;
        if let Some(axis) = axes.iter().find(|&&axis| base[axis] != 1) {
            return Err(Error::mismatch(format_args!(
                "cannot remove axis {axis} of shape {base:?}: its length is not 1"
            )));
        }
        let kept: Lens = (0..base.len()).filter(|axis| !axes.contains(axis)).map(|axis| base[axis]).collect();
        Ok(Self::with_other_units(base, &kept))
    }

    /// `base` under a `shape` that differs only in its axes of length 1.
    pub(crate) fn with_other_units(base: &[usize], shape: &[usize]) -> Self {
        let mut axes = (0..shape.len()).filter(|&axis| shape[axis] != 1);
        let source = |&len: &usize| Source::whole(len, if len == 1 { 0 } else { axes.next().unwrap_or(0) });
        Self { shape: shape.into(), sources: base.iter().map(source).collect() }
    }

    /// That `range` of `axis`, which it is known to fit.
    pub(crate) fn part(base: &[usize], axis: usize, range: Range<usize>) -> Self {
        let mut map = Self::stretch(base, base);
        map.shape[axis] = range.len();
        map.sources[axis] = Source { start: range.start, ..Source::whole(range.len(), axis) };
        map
    }

    /// What comes before `at` along `axis`, and the rest.
    #[track_caller]
    pub(crate) fn halves(base: &[usize], axis: impl Integer, at: impl Integer) -> Result<[Self; 2]> {
        let (axis, at) = (resolve(&axis, base)?[0], at.wide());
        let len = base[axis];
        match from_either_end(at, len).or((at == len as i128).then_some(len)) {
            Some(at) => Ok([0..at, at..len].map(|range| Self::part(base, axis, range))),
            None => Err(Error::mismatch(format_args!("cannot split axis {axis} of shape {base:?} at {at}"))),
        }
    }

    /// Each index of `axis`.
    #[track_caller]
    pub(crate) fn parts(base: &[usize], axis: impl Integer) -> Result<Vec<Self>> {
        let (axis, mut shape, mut parts) = (resolve(&axis, base)?[0], Lens::from(base), Vec::new());
        if parts.try_reserve_exact(base[axis]).is_err() {
            return Err(Error::mismatch(format_args!(
                "axis {axis} of shape {base:?} has too many parts to list"
            )));
        }
        shape.remove(axis);
        let part = |index| Self::part(base, axis, index..index + 1);
        let without_axis = Self::with_other_units(&part(0).shape, &shape);
        parts.extend((0..base[axis]).map(|index| without_axis.of(&part(index))));
        Ok(parts)
    }

    #[track_caller]
    pub(crate) fn flip(base: &[usize], axes: &dyn Axes) -> Result<Self> {
        let mut map = Self::stretch(base, base);
        for axis in resolve(axes, base)?.into_iter().filter(|&axis| base[axis] > 1) {
            map.sources[axis] = Source { start: base[axis] - 1, along: Some(Along { axis, step: -1 }) };
        }
        Ok(map)
    }

    /// The view `self` of the view `inner`, in terms of the base of `inner`.
    pub(crate) fn of(&self, inner: &Self) -> Self {
        let compose = |source: &Source| {
            let Some(Along { axis, step }) = source.along else { return *source };
            let outer = self.sources[axis];
            Source {
                start: source.start.wrapping_add_signed(step.wrapping_mul(outer.start as isize)),
                along: outer
                    .along
                    .map(|along| Along { axis: along.axis, step: along.step.wrapping_mul(step) }),
            }
        };
        Self { shape: self.shape.clone(), sources: inner.sources.iter().map(compose).collect() }
    }
}
