//! Shapes and strides. Every one is made and checked here, and kernels rely on that.

use smallvec::{SmallVec, smallvec};

use super::axes::REST;
use super::axis_map::{Along, AxisMap};
use crate::{Error, Result};

/// The most axes that an array can have.
const MAX_RANK: usize = 32;

pub(crate) type Lens = SmallVec<[usize; 4]>;
pub(crate) type Strides = SmallVec<[isize; 4]>;

/// The number of elements in `shape`, or why no array has it. Lengths other than 0 must multiply to an
/// `isize`, so that strides do too.
pub(crate) fn element_count(shape: &[usize]) -> Result<usize, String> {
    if shape.len() > MAX_RANK {
        return Err(format!("an array has {MAX_RANK} axes at most, not {}", shape.len()));
    }
    match shape.iter().try_fold(1isize, |all, &len| all.checked_mul(len.max(1).try_into().ok()?)) {
        Some(_) => Ok(shape.iter().product()),
        None => Err(format!("shape {shape:?} has more elements than can be counted")),
    }
}

/// As [`element_count`], blaming the caller's line.
#[track_caller]
pub(crate) fn checked_len(shape: &[usize]) -> Result<usize> {
    match element_count(shape) {
        Ok(len) => Ok(len),
        Err(cause) => Err(Error::mismatch(cause)),
    }
}

/// `shape` as an array, if it has that rank.
#[track_caller]
pub(crate) fn dims<const N: usize>(shape: &[usize]) -> Result<[usize; N]> {
    match shape.try_into() {
        Ok(dims) => Ok(dims),
        Err(_) => Err(Error::mismatch(format_args!("expected {N} axes, but the shape is {shape:?}"))),
    }
}

/// The shape that both broadcast to.
#[track_caller]
pub(crate) fn broadcast(a: &[usize], b: &[usize]) -> Result<Lens> {
    let (mut longer, shorter) = if a.len() >= b.len() { (Lens::from(a), b) } else { (Lens::from(b), a) };
    for (own, &other) in longer.iter_mut().rev().zip(shorter.iter().rev()) {
        match (*own, other) {
            (1, _) => *own = other,
            (_, 1) => {}
            _ if *own == other => {}
            _ => {
                return Err(Error::mismatch(format_args!(
                    "shapes {a:?} and {b:?} do not broadcast together"
                )));
            }
        }
    }
    checked_len(&longer)?;
    Ok(longer)
}

/// `to`, with [`REST`] worked out, if it has as many elements as `from`.
#[track_caller]
pub(crate) fn reshape(from: &[usize], to: &[usize]) -> Result<Lens> {
    let len: usize = from.iter().product();
    let known: Lens = to.iter().copied().filter(|&len| len != REST).collect();
    let known_len = checked_len(&known)?;
    let rest = match to.len() - known.len() {
        0 => (known_len == len).then_some(1),
        1 => len.checked_div(known_len).filter(|rest| rest * known_len == len),
        _ => None,
    };
    let Some(rest) = rest else {
        let to = format!("{to:?}").replace(&REST.to_string(), "REST");
        return Err(Error::mismatch(format_args!("cannot reshape {from:?} to {to}")));
    };
    let shape: Lens = to.iter().map(|&len| if len == REST { rest } else { len }).collect();
    checked_len(&shape)?;
    Ok(shape)
}

/// See [`Geometry::distinct_len`].
pub(crate) fn distinct_len(shape: &[usize], strides: &[isize]) -> usize {
    shape.iter().zip(strides).map(|(&len, &stride)| if stride == 0 { len.min(1) } else { len }).product()
}

/// Where the elements of an array or view are in its buffer. Everything counts elements.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Geometry {
    pub(crate) offset: usize,
    pub(crate) shape: Lens,
    pub(crate) strides: Strides,
}

impl Geometry {
    /// Row-major, for a shape that [`checked_len`] has passed.
    pub(crate) fn contiguous(shape: &[usize]) -> Self {
        let (mut strides, mut stride): (Strides, isize) = (smallvec![0; shape.len()], 1);
        for (own, &len) in strides.iter_mut().zip(shape).rev() {
            (*own, stride) = (stride, stride * len.max(1) as isize);
        }
        Self { offset: 0, shape: shape.into(), strides }
    }

    pub(crate) fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// The number of elements, less those that only repeat others.
    pub(crate) fn distinct_len(&self) -> usize {
        distinct_len(&self.shape, &self.strides)
    }

    /// The length and stride of each axis that has more than one element.
    fn moving_axes(&self) -> impl DoubleEndedIterator<Item = (usize, isize)> {
        self.shape.iter().copied().zip(self.strides.iter().copied()).filter(|&(len, _)| len != 1)
    }

    pub(crate) fn is_contiguous(&self) -> bool {
        self.contiguous_len().is_some()
    }

    /// The number of elements, if it is contiguous.
    #[inline]
    pub(crate) fn contiguous_len(&self) -> Option<usize> {
        if let (&[len], [1]) = (&*self.shape, &*self.strides) {
            return Some(len);
        }
        let follows =
            |inner: isize, (len, stride)| (stride == inner).then(|| inner.wrapping_mul(len as isize));
        let in_order = self.moving_axes().rev().try_fold(1, follows);
        in_order.map(|len| len as usize).or_else(|| self.shape.contains(&0).then_some(0))
    }

    /// Whether each position is the same element in both, which have one shape.
    pub(crate) fn coincides_with(&self, other: &Self) -> bool {
        self.offset == other.offset && self.moving_axes().eq(other.moving_axes())
    }

    /// It wraps, since a part of a concatenation is seen from positions outside it too.
    pub(crate) fn view(&self, map: &AxisMap) -> Self {
        let (mut offset, mut strides): (isize, Strides) =
            (self.offset as isize, smallvec![0; map.shape.len()]);
        if !map.shape.contains(&0) {
            for (source, &stride) in map.sources.iter().zip(&self.strides) {
                offset = offset.wrapping_add((source.start as isize).wrapping_mul(stride));
                if let Some(Along { axis, step }) = source.along {
                    // A diagonal moves along two axes at once.
                    strides[axis] = strides[axis].wrapping_add(step.wrapping_mul(stride));
                }
            }
        }
        Self { offset: offset as usize, shape: map.shape.clone(), strides }
    }

    /// The same elements in the same order under `shape`, if strides can express that.
    pub(crate) fn reshaped(&self, shape: &[usize]) -> Option<Self> {
        let mut result = Self { offset: self.offset, ..Self::contiguous(shape) };
        if self.len() == 0 {
            return Some(result);
        }
        // From the innermost axis out: `left` elements, `stride` apart, are still to be shared out.
        let (mut old, mut left, mut stride) = (self.moving_axes().rev(), 1, 1);
        for (own, &len) in result.strides.iter_mut().zip(shape).rev() {
            while left % len != 0 {
                let (old_len, old_stride) = old.next()?;
                if left == 1 {
                    stride = old_stride;
                }
                left *= (old_stride == stride * left as isize).then_some(old_len)?;
            }
            (*own, stride, left) = (stride, stride * len as isize, left / len);
        }
        Some(result)
    }
}
