//! Exchanges in which every rank has a part.

use cuprous_compiler::build::Layout;
use cuprous_cuda::libraries::nccl::{Exchange, Number as Wire, Operator};
use half::{bf16, f16};

use super::agreement::agree;
use super::{Communicator, Packed};
use crate::array::{AxisMap, Geometry, Storage, Strided, checked_len};
use crate::device::{Buffer, Mode};
use crate::element::Described;
use crate::graph::{self, Edge, Reducer};
use crate::profile::Place;
use crate::{Array, Complex, Element, Error, Expr, IntoExpr, Number, Result, StoredMut};

/// How the ranks' elements are combined. Each means what it does for an array, though floats are added and multiplied in
/// an order that NCCL or MPI chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reduction {
    /// As [`Expr::sum`].
    Sum,
    /// As [`Expr::product`].
    Product,
    /// As [`Expr::min`]. Not for complex numbers.
    Min,
    /// As [`Expr::max`]. Not for complex numbers.
    Max,
}

/// How a library does a reduction.
#[derive(Clone, Copy)]
struct Native {
    /// What the elements travel as.
    element: &'static Layout,
    /// What those are made of.
    ty: Wire,
    op: Operator,
}

impl Reduction {
    /// `None` where the libraries would lose a NaN, or know no such product. Every rank then combines all the arrays itself.
    #[track_caller]
    fn native(self, element: &'static Layout) -> Result<Option<Native>> {
        let (is, orders) = (|all: &[&Layout]| all.contains(&element), matches!(self, Self::Min | Self::Max));
        let is_complex = is(&[Complex::<f32>::LAYOUT, Complex::<f64>::LAYOUT]);
        if is_complex && orders {
            return Err(Error::mismatch("complex numbers have no minimum or maximum"));
        }
        // Halves add in `f32`, and some MPIs saturate short integers where they should wrap.
        let (element, ty) = match () {
            _ if is(&[i8::LAYOUT, u8::LAYOUT, i16::LAYOUT, u16::LAYOUT, i32::LAYOUT]) => {
                (i32::LAYOUT, Wire::I32)
            }
            _ if is(&[u32::LAYOUT]) => (element, Wire::U32),
            _ if is(&[i64::LAYOUT]) => (element, Wire::I64),
            _ if is(&[u64::LAYOUT]) => (element, Wire::U64),
            _ if orders || is_complex && self == Self::Product => return Ok(None),
            _ if is(&[f16::LAYOUT, bf16::LAYOUT]) => (f32::LAYOUT, Wire::F32),
            _ if is(&[f32::LAYOUT, Complex::<f32>::LAYOUT]) => (element, Wire::F32),
            _ => (element, Wire::F64),
        };
        Ok(Some(Native { element, ty, op: self.forms().0 }))
    }

    fn forms(self) -> (Operator, Reducer) {
        match self {
            Self::Sum => (Operator::Sum, Reducer::Sum),
            Self::Product => (Operator::Product, Reducer::Product),
            Self::Min => (Operator::Min, Reducer::Min),
            Self::Max => (Operator::Max, Reducer::Max),
        }
    }

    /// Along the first axis.
    #[track_caller]
    fn of_gathered(self, all: Edge) -> Result<Edge> {
        Edge::reduce(self.forms().1.into(), Ok(all), Some(&0))
    }
}

impl Communicator<'_> {
    /// Waits for this rank's queue, and then for every rank to have done so.
    #[track_caller]
    pub fn barrier(&mut self) -> Result<()> {
        agree(&mut *self.link, self.rank, self.device.sync(), |()| "`barrier`".into())
    }

    /// Overwrites `x` on every rank with that of rank `root`.
    ///
    /// ```
    /// # use cuprous::prelude::*;
    /// # let mut comm = cuprous::comm::Communicator::for_devices(&[Device::auto()?])?.remove(0);
    /// let mut seed = Array::full(comm.device(), [], 100 + comm.rank() as u64)?;
    /// comm.broadcast(&mut seed, 0)?;
    /// assert_eq!(seed.item()?, 100);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn broadcast<T: Element>(&mut self, x: &mut impl StoredMut<T>, root: usize) -> Result<()> {
        let (target, _place) = (x.storage(), Place::enter());
        let mode = if root == self.rank { Mode::Write } else { Mode::Overwrite };
        let data = self.packed(&Edge::read(target.shared(), T::LAYOUT), mode);
        let describe = |data: &Packed| format!("`broadcast` of {} from rank {root}", data.describe());
        let data = self.check_rank(root).and(data);
        let data = agree(&mut *self.link, self.rank, data, describe)?;
        let (own, exchange) = (data.stretch(), |data, bytes| Exchange::Broadcast { data, bytes, root });
        let touch = if root == self.rank { own.touch(Mode::Read) } else { data.overwritten() };
        // SAFETY: that is its memory, and every rank has as much.
        unsafe { self.carry("broadcast", &[touch], exchange(own.start(), own.bytes)) }?;
        data.unpack(target, T::LAYOUT)
    }

    /// The `x` of every rank, stacked along a new first axis.
    ///
    /// ```
    /// # use cuprous::prelude::*;
    /// # let mut comm = cuprous::comm::Communicator::for_devices(&[Device::auto()?])?.remove(0);
    /// let x = Array::full(comm.device(), 3, comm.rank() as i32)?;
    /// let all = comm.all_gather(&x)?;
    /// assert_eq!(all.shape(), [comm.size(), 3]);
    /// assert_eq!(all.slice(s![comm.rank()])?.to_vec()?, x.to_vec()?);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn all_gather<'a, T: Element>(&mut self, x: impl IntoExpr<'a, Elem = T>) -> Result<Array<T>> {
        let (x, _place) = (x.into_expr(), Place::enter());
        self.gather(x.edge(), "`all_gather`")
            .map(|all| Array::holding(all.elements.buffer, &all.elements.geometry.shape))
    }

    /// Overwrites `x` on every rank with the combination of them all, element by element.
    #[track_caller]
    pub fn all_reduce<T: Number>(&mut self, x: &mut impl StoredMut<T>, reduction: Reduction) -> Result<()> {
        self.reduce_in_place(x.storage(), T::LAYOUT, reduction)
    }

    /// As [`all_reduce`](Self::all_reduce), but the first axis of `x` has a part for each rank, and each gets only its own,
    /// without that axis.
    ///
    /// ```
    /// use cuprous::comm::Reduction;
    /// use cuprous::prelude::*;
    ///
    /// # let mut comm = cuprous::comm::Communicator::for_devices(&[Device::auto()?])?.remove(0);
    /// let parts = Array::<f32>::ones(comm.device(), [comm.size(), 3])?;
    /// let own = comm.reduce_scatter(&parts, Reduction::Sum)?;
    /// assert_eq!(own.shape(), [3]);
    /// assert_eq!(own.to_vec()?, [comm.size() as f32; 3]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn reduce_scatter<'a, T: Number>(
        &mut self,
        x: impl IntoExpr<'a, Elem = T>,
        reduction: Reduction,
    ) -> Result<Array<T>> {
        let (x, _place) = (x.into_expr(), Place::enter());
        let own = self.reduce_to_own(x.edge(), T::LAYOUT, reduction)?;
        match own.stored().filter(|own| own.geometry.len() * size_of::<T>() == own.buffer.bytes()) {
            Some(whole) => Ok(Array::holding(whole.buffer.clone(), own.shape())),
            None => Expr::new(Ok(own)).eval_on(&self.device),
        }
    }

    #[track_caller]
    fn blank(&self, element: &'static Layout, shape: &[usize]) -> Result<Packed> {
        let buffer = Buffer::new(&self.device, element, checked_len(shape)?)?;
        self.packed(
            &Edge::read(Strided { buffer, geometry: Geometry::contiguous(shape) }, element),
            Mode::Write,
        )
    }

    #[track_caller]
    fn gather(&mut self, x: Result<Edge>, call: &str) -> Result<Packed> {
        let memory = self.memory_to_gather(x);
        let (own, all) =
            agree(&mut *self.link, self.rank, memory, |(own, _)| format!("{call} of {}", own.describe()))?;
        let (input, output) = (own.stretch(), all.stretch().start());
        let exchange = Exchange::AllGather { input: input.start(), output, bytes: input.bytes };
        // SAFETY: that is their memory, and every rank has as much.
        unsafe { self.carry("all_gather", &[input.touch(Mode::Read), all.overwritten()], exchange) }
            .map(|()| all)
    }

    #[track_caller]
    fn memory_to_gather(&self, x: Result<Edge>) -> Result<(Packed, Packed)> {
        let x = x?;
        Ok((self.packed(&x, Mode::Read)?, self.blank(x.element(), &[&[self.size], x.shape()].concat())?))
    }

    #[track_caller]
    fn reduce_in_place(
        &mut self,
        target: Storage,
        element: &'static Layout,
        reduction: Reduction,
    ) -> Result<()> {
        let (x, call, _place) =
            (Edge::read(target.shared(), element), format!("`all_reduce` by {reduction:?}"), Place::enter());
        let Native { element: wide, ty, op } = match reduction.native(element) {
            Ok(Some(native)) => native,
            other => {
                return graph::assign(&[(
                    target,
                    reduction.of_gathered(self.gather(other.map(|_| x), &call)?.edge())?,
                )]);
            }
        };
        let describe = |_: &Packed| format!("{call} of {:?} of {element}", target.geometry.shape);
        let data = self.packed(&x.cast(wide), Mode::Write);
        let data = agree(&mut *self.link, self.rank, data, describe)?;
        let own = data.stretch();
        let exchange = Exchange::AllReduce { data: own.start(), len: own.bytes / ty.bytes(), ty, op };
        // SAFETY: that is its memory, and every rank has as much.
        unsafe { self.carry("all_reduce", &[own.touch(Mode::Write)], exchange) }?;
        data.unpack(target, element)
    }

    #[track_caller]
    fn reduce_to_own(
        &mut self,
        x: Result<Edge>,
        element: &'static Layout,
        reduction: Reduction,
    ) -> Result<Edge> {
        let (call, size) = (format!("`reduce_scatter` by {reduction:?}"), self.size);
        let x = match x {
            Ok(x) if x.shape().first() != Some(&size) => Err(Error::mismatch(format_args!(
                "{call} needs a first axis with a part for each of {size} ranks, but the shape is {:?}",
                x.shape()
            ))),
            x => x,
        };
        let Native { element: wide, ty, op } = match reduction.native(element) {
            Ok(Some(native)) => native,
            other => {
                let all = self.gather(other.and(x), &call)?.edge();
                return reduction
                    .of_gathered(all.view(AxisMap::parts(all.shape(), 1)?.swap_remove(self.rank)));
            }
        };
        let memory = self.memory_to_scatter(x.map(|x| x.cast(wide)));
        let describe =
            |(all, _): &(Packed, _)| format!("{call} of {:?} of {element}", all.elements.geometry.shape);
        let (all, own) = agree(&mut *self.link, self.rank, memory, describe)?;
        let (input, output) = (all.stretch(), own.stretch());
        let exchange = Exchange::ReduceScatter {
            input: input.start(),
            output: output.start(),
            len: output.bytes / ty.bytes(),
            ty,
            op,
        };
        // SAFETY: that is their memory, and every rank has as much.
        unsafe { self.carry("reduce_scatter", &[input.touch(Mode::Read), own.overwritten()], exchange) }?;
        Ok(own.edge().cast(element))
    }

    #[track_caller]
    fn memory_to_scatter(&self, x: Result<Edge>) -> Result<(Packed, Packed)> {
        let x = x?;
        Ok((self.packed(&x, Mode::Read)?, self.blank(x.element(), &x.shape()[1..])?))
    }
}
