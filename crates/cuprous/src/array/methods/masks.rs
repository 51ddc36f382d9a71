//! Selections whose size depends on the data. Each waits for that size.

use cuprous_macros::for_arrays;

use crate::array::expr::exact;
use crate::array::{AxisMap, Lens, resolve};
use crate::graph::Edge;
use crate::{Array, Element, Error, Expr, Integer, Operand, Result, Scalar, Side, eval};

#[for_arrays]
impl<'a, T: Scalar> Expr<'a, T> {
    /// The coordinates of the elements that are not zero, in row-major order, with an array for each axis. It waits.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, [2, 2], &[0, 5, 6, 7])?;
    /// let at = x.nonzero()?;
    /// assert_eq!((at[0].to_vec()?, at[1].to_vec()?), (vec![0, 1, 1], vec![1, 0, 1]));
    /// assert_eq!(x.gather(&at).to_vec()?, [5, 6, 7]);
    /// assert_eq!(x.flat_nonzero()?.to_vec()?, [1, 2, 3]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn nonzero(&self) -> Result<Vec<Array<i64>>> {
        let (shape, mut coordinates) = (self.shape()?, Vec::new());
        if shape.is_empty() {
            return Err(Error::mismatch("`nonzero` needs an axis, but the shape is []: use `flat_nonzero`"));
        }
        let selection = Selection::new(&self.is_nonzero())?;
        for (axis, &len) in shape.iter().enumerate() {
            let later: Lens = (1..shape.len() - axis).collect();
            let along = Edge::positions(len).view(AxisMap::with_new_axes(&[len], &later));
            coordinates.push(selection.pick(along.broadcast_to(shape)?)?);
        }
        Ok(coordinates)
    }

    /// The row-major positions of the elements that are not zero. It waits.
    #[track_caller]
    pub fn flat_nonzero(&self) -> Result<Array<i64>> {
        Selection::new(&self.is_nonzero())?.pick(Edge::positions(self.edge()?.len()))
    }

    /// NaN is not zero.
    pub(super) fn is_nonzero(&self) -> Expr<'a, bool> {
        self.ne(T::default())
    }
}

#[for_arrays]
impl<'a, T: Element> Expr<'a, T> {
    /// The parts where `mask` is true, in row-major order: NumPy's `x[mask]`. It waits.
    ///
    /// `mask` has the shape of the first axes, or of all. The result has one axis in place of those.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, [2, 2], &[1, -2, 3, 4])?;
    /// assert_eq!(x.compress(x.gt(0))?.to_vec()?, [1, 3, 4]);
    /// assert_eq!(x.compress(x.gt(0).all_axis(1))?.to_vec()?, [3, 4]);
    /// assert_eq!(x.compress_axis(x.gt(0).all_axis(0), 1)?.to_vec()?, [1, 3]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn compress(&self, mask: impl Operand<'a, bool>) -> Result<Array<T>> {
        let mask = self.beside(exact(mask))?;
        let (shape, own) = (self.shape()?, mask.shape()?);
        match shape.strip_prefix(own) {
            Some([]) => Selection::new(&mask)?.pick(self.edge()?),
            Some(rest) => {
                let parts = self.reshape(&[&[own.iter().product()], rest].concat()[..]);
                parts.take(mask.flat_nonzero()?, 0).eval()
            }
            None => Err(Error::mismatch(format_args!(
                "a mask of shape {own:?} does not match the first axes of shape {shape:?}"
            ))),
        }
    }

    /// The parts along `axis` where `mask`, which has that axis alone, is true. It waits.
    #[track_caller]
    pub fn compress_axis(&self, mask: impl Operand<'a, bool>, axis: impl Integer) -> Result<Array<T>> {
        let mask = self.beside::<bool>(exact(mask))?;
        let (shape, own) = (self.shape()?, mask.shape()?);
        let axis = resolve(&axis, shape)?[0];
        if own != [shape[axis]] {
            return Err(Error::mismatch(format_args!(
                "a mask of shape {own:?} does not match axis {axis} of shape {shape:?}"
            )));
        }
        if axis == 0 { self.compress(mask) } else { self.take(mask.flat_nonzero()?, axis).eval() }
    }

    /// Each part along `axis`, as many times in a row as its element of `counts` says. It waits.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// let (x, counts) = (Array::from_slice(&dev, 3, &[7, 8, 9])?, Array::from_slice(&dev, 3, &[2, 0, 1])?);
    /// assert_eq!(x.repeat_each(&counts, 0)?.to_vec()?, [7, 7, 9]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn repeat_each(&self, counts: impl Operand<'a, i64>, axis: impl Integer) -> Result<Array<T>> {
        let shape = self.shape()?;
        let len = shape[resolve(&axis, shape)?[0]];
        let counts = self.beside::<i64>(exact(counts))?.broadcast_to(len);
        let ends = counts.cumsum(0).eval()?;
        if len == 0 {
            return self.eval();
        }
        // The first sum that overflows is negative.
        let summary =
            crate::stack([counts.min(), ends.min(), ends.expr().slice(crate::s![-1])], 0).to_vec()?;
        match summary[..] {
            [(0..), (0..), total] => {
                let positions = Expr::new(Ok(Edge::positions(total as usize)));
                self.take(ends.searchsorted(positions, Side::Right), axis).eval()
            }
            [least @ (..0), ..] => Err(Error::mismatch(format_args!("cannot repeat a part {least} times"))),
            _ => Err(Error::mismatch("the counts add up to more parts than can be counted")),
        }
    }

    /// `other`, which is put on this expression's device if it is made of scalars alone.
    #[track_caller]
    fn beside<U: Element>(&self, other: Result<Edge>) -> Result<Expr<'a, U>> {
        let (own, other) = (self.edge()?, other?);
        Ok(Expr::new(match (own.device(), other.device()) {
            (Some(device), None) => Expr::<U>::new(Ok(other)).eval_on(device)?.edge(),
            _ => Ok(other),
        }))
    }
}

/// A mask that has been evaluated, packed and counted.
struct Selection {
    bits: Array<u32>,
    /// How many are set up to the end of each stretch.
    ends: Array<i64>,
    count: usize,
}

impl Selection {
    #[track_caller]
    fn new(mask: &Expr<bool>) -> Result<Self> {
        let [bits, counts] = mask.edge()?.packed()?;
        let (bits, ends) = eval((Expr::new(Ok(bits)), Expr::<i64>::new(Ok(counts)).cumsum(0)))?;
        let count = ends.slice(crate::s![-1..])?.to_vec()?.first().map_or(0, |&count| count as usize);
        Ok(Self { bits, ends, count })
    }

    /// `values` has as many elements as the mask.
    #[track_caller]
    fn pick<T: Element>(&self, values: Edge) -> Result<Array<T>> {
        Expr::new(Edge::compact(values, self.bits.edge()?, self.ends.edge()?, self.count)).eval()
    }
}
