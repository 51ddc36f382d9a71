//! Arrays on the host, computed in the plainest way, for results to be compared with.

use std::fmt::Debug;

use cuprous::Result;
use cuprous::prelude::*;

/// Elements in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Host<T> {
    pub(crate) shape: Vec<usize>,
    pub(crate) data: Vec<T>,
}

impl<T: Copy> Host<T> {
    /// `element` is given each row-major position.
    pub(crate) fn new(shape: &[usize], element: impl FnMut(usize) -> T) -> Self {
        Self { shape: shape.to_vec(), data: (0..shape.iter().product()).map(element).collect() }
    }

    /// Each element comes from the coordinates that `source` makes of its own.
    fn gather(&self, shape: &[usize], source: impl Fn(&[usize], &mut [usize])) -> Self {
        let (mut own, mut from) = (vec![0; shape.len()], vec![0; self.shape.len()]);
        Self::new(shape, |mut position| {
            for axis in (0..shape.len()).rev() {
                (own[axis], position) = (position % shape[axis], position / shape[axis]);
            }
            source(&own, &mut from);
            self.data[from.iter().zip(&self.shape).fold(0, |position, (at, len)| position * len + at)]
        })
    }

    /// Only these `indices` of `axis`.
    pub(crate) fn pick(&self, axis: usize, indices: &[usize]) -> Self {
        let mut shape = self.shape.clone();
        shape[axis] = indices.len();
        self.gather(&shape, |own, from| {
            from.copy_from_slice(own);
            from[axis] = indices[own[axis]];
        })
    }

    pub(crate) fn flip(&self, axis: usize) -> Self {
        self.pick(axis, &(0..self.shape[axis]).rev().collect::<Vec<_>>())
    }

    pub(crate) fn permute(&self, order: &[usize]) -> Self {
        let shape: Vec<usize> = order.iter().map(|&axis| self.shape[axis]).collect();
        self.gather(&shape, |own, from| order.iter().zip(own).for_each(|(&axis, &at)| from[axis] = at))
    }

    pub(crate) fn broadcast_to(&self, shape: &[usize]) -> Self {
        let added = shape.len() - self.shape.len();
        self.gather(shape, |own, from| {
            (0..from.len()).for_each(|axis| from[axis] = own[added + axis] % self.shape[axis])
        })
    }

    pub(crate) fn concat(parts: &[Self], axis: usize) -> Self {
        let mut shape = parts[0].shape.clone();
        shape[axis] = parts.iter().map(|part| part.shape[axis]).sum();
        let run = |part: &Self, n: usize| {
            let len: usize = part.shape[axis..].iter().product();
            part.data[n * len..][..len].to_vec()
        };
        let runs =
            (0..shape[..axis].iter().product()).flat_map(|n| parts.iter().flat_map(move |part| run(part, n)));
        Self { data: runs.collect(), shape }
    }

    pub(crate) fn reshape(&self, shape: &[usize]) -> Self {
        Self { shape: shape.to_vec(), data: self.data.clone() }
    }

    /// `other` is broadcast to this shape.
    pub(crate) fn zip(&self, other: &Self, f: impl Fn(T, T) -> T) -> Self {
        let other = other.broadcast_to(&self.shape);
        Self::new(&self.shape, |n| f(self.data[n], other.data[n]))
    }

    /// `f` is given the elements behind each result, in row-major order.
    pub(crate) fn reduce<U: Copy>(&self, axes: &[usize], f: impl Fn(&[T]) -> U) -> Host<U> {
        let (reduced, kept): (Vec<usize>, Vec<usize>) =
            (0..self.shape.len()).partition(|axis| axes.contains(axis));
        let rows = self.permute(&[&kept[..], &reduced].concat());
        let (shape, row) = rows.shape.split_at(kept.len());
        let len: usize = row.iter().product();
        Host::new(shape, |n| f(&rows.data[n * len..][..len]))
    }
}

impl<T: Element + Debug + PartialEq> Host<T> {
    pub(crate) fn on(&self, dev: &Device) -> Result<Array<T>> {
        Array::from_slice(dev, &self.shape, &self.data)
    }

    #[track_caller]
    pub(crate) fn check<'a>(&self, actual: impl IntoExpr<'a, Elem = T>, what: &str) -> Result<()> {
        let actual = actual.into_expr();
        assert_eq!(actual.shape()?, self.shape, "the shape of {what}");
        let found = actual.to_vec()?;
        assert_eq!(found.len(), self.data.len(), "the length of {what}");
        if let Some(n) = (0..found.len()).find(|&n| found[n] != self.data[n]) {
            panic!("element {n} of {what} is {:?}, not {:?}", found[n], self.data[n]);
        }
        Ok(())
    }
}

/// A number below `limit` that has no pattern in `n`.
pub(crate) fn scrambled(n: usize, limit: usize) -> usize {
    let mixed = (n + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) % limit
}

/// The position of the first NaN, or else of the first element that no other `beats`.
pub(crate) fn first_extreme<T: PartialOrd>(row: &[T], beats: impl Fn(&T, &T) -> bool) -> usize {
    let nan = row.iter().position(|value| value.partial_cmp(value).is_none());
    nan.unwrap_or_else(|| (1..row.len()).fold(0, |best, n| if beats(&row[n], &row[best]) { n } else { best }))
}
