//! Shapes and strides. Every one is made and checked here, and kernels rely on that.

use smallvec::{SmallVec, smallvec};

use super::axes::{Axes, REST, resolve};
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
        let follows =
            |inner: isize, (len, stride)| (stride == inner).then(|| inner.wrapping_mul(len as isize));
        let in_order = self.moving_axes().rev().try_fold(1, follows);
        in_order.map(|len| len as usize).or_else(|| self.shape.contains(&0).then_some(0))
    }

    /// Whether each position is the same element in both, which have one shape.
    pub(crate) fn coincides_with(&self, other: &Self) -> bool {
        self.offset == other.offset && self.moving_axes().eq(other.moving_axes())
    }

    pub(crate) fn view(&self, map: &AxisMap) -> Self {
        let (mut offset, mut strides): (isize, Strides) =
            (self.offset as isize, smallvec![0; map.shape.len()]);
        if !map.shape.contains(&0) {
            for (source, &stride) in map.sources.iter().zip(&self.strides) {
                offset += source.start as isize * stride;
                if let Some(Along { axis, step }) = source.along {
                    strides[axis] = step * stride;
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
    fn whole(len: usize, axis: usize) -> Self {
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
                start: source.start.wrapping_add_signed(step * outer.start as isize),
                along: outer.along.map(|along| Along { axis: along.axis, step: along.step * step }),
            }
        };
        Self { shape: self.shape.clone(), sources: inner.sources.iter().map(compose).collect() }
    }
}
