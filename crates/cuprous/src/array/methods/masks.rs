//! Selections whose size depends on the data. Each waits for that size.

use cuprous_macros::for_arrays;

use crate::array::expr::exact;
use crate::array::{AxisMap, Lens, resolve};
use crate::graph::{self, Edge};
use crate::{Array, Element, Error, Expr, Integer, Operand, Result, Scalar, Side, ViewMut, eval, s, stack};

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
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn nonzero(&self) -> Result<Vec<Array<i64>>> {
        let (shape, mut coordinates) = (self.shape()?, Vec::new());
        if shape.is_empty() {
            return Err(Error::mismatch("`nonzero` needs an axis, but the shape is []: use `flatnonzero`"));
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
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, [2, 2], &[8, 1, 2, 9])?;
    /// assert_eq!(x.gt(5).flatnonzero()?.to_vec()?, [0, 3]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn flatnonzero(&self) -> Result<Array<i64>> {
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
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn compress(&self, mask: impl Operand<'a, bool>) -> Result<Array<T>> {
        let mask = self.beside(exact(mask))?;
        match self.part_shape(&mask)? {
            [] => Selection::new(&mask)?.pick(self.edge()?),
            part => {
                let parts = self.reshape(&[&[mask.edge()?.len()], part].concat()[..]);
                parts.take(mask.flatnonzero()?, 0).eval()
            }
        }
    }

    /// The parts along `axis` where `mask`, which has that axis alone, is true. It waits.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let dev = Device::auto()?;
    /// let x = Array::from_slice(&dev, [2, 3], &[1, 2, 3, 4, 5, 6])?;
    /// let columns = Array::from_slice(&dev, 3, &[true, false, true])?;
    /// assert_eq!(x.compress_axis(&columns, 1)?.to_vec()?, [1, 3, 4, 6]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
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
        if axis == 0 { self.compress(mask) } else { self.take(mask.flatnonzero()?, axis).eval() }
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
        let summary = stack([counts.min(), ends.min(), ends.expr().slice(s![-1])], 0).to_vec()?;
        match summary[..] {
            [(0..), (0..), len] => {
                let positions = Expr::new(Ok(Edge::positions(len as usize)));
                self.take(ends.searchsorted(positions, Side::Right), axis).eval()
            }
            [least @ (..0), ..] => Err(Error::mismatch(format_args!("cannot repeat a part {least} times"))),
            _ => Err(Error::mismatch("the counts add up to more parts than can be counted")),
        }
    }

    /// The shape of the part that one element of `mask` stands for.
    #[track_caller]
    fn part_shape(&self, mask: &Expr<bool>) -> Result<&[usize]> {
        let (shape, own) = (self.shape()?, mask.shape()?);
        match shape.strip_prefix(own) {
            Some(part) => Ok(part),
            None => Err(Error::mismatch(format_args!(
                "a mask of shape {own:?} does not match the first axes of shape {shape:?}"
            ))),
        }
    }

    /// The elements, with `values` where `mask` is true.
    #[track_caller]
    fn replaced(&self, mask: Result<Edge>, values: Expr<'a, T>) -> Result<Edge> {
        let mask = self.beside::<bool>(mask)?;
        let (part, own) = (self.part_shape(&mask)?, mask.shape()?);
        let along_parts: Lens = (own.len()..own.len() + part.len()).collect();
        let is_chosen = Expr::<bool>::new(Ok(mask.edge()?.view(AxisMap::with_new_axes(own, &along_parts))));
        if values.shape()?.len() <= part.len() {
            return is_chosen.select(values.broadcast_to(part), self).edge;
        }
        let ends = mask.reshape(mask.edge()?.len()).cast::<i64>().cumsum(0).eval()?;
        let values = values.broadcast_to(&[&[total(&ends)?], part].concat()[..]);
        if values.edge()?.len() == 0 {
            return self.edge();
        }
        // Before the first that is chosen, this takes the last value, and drops it.
        is_chosen.select(values.take(ends.reshape(own) - 1, 0), self).edge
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

macro_rules! assigning {
    ($($target:ty: $examples:ident),*) => { $(
        impl<T: Element> $target {
            /// Overwrites the parts where `mask` is true: NumPy's `x[mask] = values`.
            ///
            /// `values` broadcast to the shape that [`compress`](Self::compress) would give. If they have as many
            /// axes as that, it waits to check their number.
            #[doc = example!($examples assign_where
                /// ```
                /// use cuprous::prelude::*;
                ///
                /// let mut x = Array::from_slice(&Device::auto()?, 4, &[1, -2, 3, -4])?;
                /// let mask = x.lt(0).eval()?;
                /// x.assign_where(&mask, x.compress(&mask)?.cumsum(0).eval()?)?;
                /// x.assign_where(!&mask, 0)?;
                /// assert_eq!(x.to_vec()?, [0, -2, 0, -6]);
                /// # Ok::<(), cuprous::Error>(())
                /// ```
            )]
            #[track_caller]
            pub fn assign_where<'a>(
                &mut self,
                mask: impl Operand<'a, bool>,
                values: impl Operand<'a, T>,
            ) -> Result<()> {
                graph::update(self.parts(), self.expr().replaced(exact(mask), Expr::new(exact(values)))?)
            }
        }
    )* };
}

assigning!(Array<T>: shown, ViewMut<'_, T>: linked);

/// The last of some running counts, or 0.
#[track_caller]
fn total(ends: &Array<i64>) -> Result<usize> {
    Ok(ends.slice(s![-1..])?.to_vec()?.first().map_or(0, |&count| count as usize))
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
        Ok(Self { count: total(&ends)?, bits, ends })
    }

    /// `values` has as many elements as the mask.
    #[track_caller]
    fn pick<T: Element>(&self, values: Edge) -> Result<Array<T>> {
        Expr::new(Edge::compact(values, self.bits.edge()?, self.ends.edge()?, self.count)).eval()
    }
}
