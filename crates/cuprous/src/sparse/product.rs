//! Products with dense and with sparse matrices.

use std::fmt;

use cuprous_cuda::libraries::sparse::{self, Format};

use super::entries::{Entries, check_size, describe, is_half};
use super::host;
use crate::array::positions;
use crate::device::{Argument, Mode, Touch, data_type, typed};
use crate::element::layout_of;
use crate::graph::{Edge, LibraryCall, Places, Pull, Slopes, Untyped};
use crate::{Array, Device, Error, Expr, IntoExpr, Number, Result};

/// The most terms of a sparse product that are formed at once. Each takes tens of bytes, and cuSPARSE counts them in
/// 32 bits.
const MAX_TERMS_ON_GPU: usize = 1 << 28;
const MAX_TERMS_ON_CPU: usize = 1 << 24;

/// Gives `map` the right sides in `x` as one matrix with that many `rows`, and puts the axes of its result back.
#[track_caller]
pub(super) fn by_columns<T: Number>(
    [height, rows]: [usize; 2],
    x: &Expr<T>,
    map: impl FnOnce(Expr<T>, usize) -> Result<Edge>,
) -> Result<Edge> {
    let (shape, axis) = (x.shape()?, x.shape()?.len().saturating_sub(2));
    if shape.get(axis) != Some(&rows) {
        return Err(Error::mismatch(format_args!(
            "a sparse matrix of shape {:?} does not fit shape {shape:?}",
            [height, rows]
        )));
    }
    let others = [&shape[..axis], &shape[axis + 1..]].concat();
    let columns = others.iter().product();
    let result = Expr::<T>::new(map(x.moveaxis(axis, 0).reshape([rows, columns]), columns));
    result.reshape([&[height], &others[..]].concat()).moveaxis(0, axis).edge()
}

impl<T: Number> Entries<T> {
    pub(super) fn edges(&self) -> Result<Vec<Edge>> {
        [self.major.expr().edge(), self.minor.expr().edge(), self.data.expr().edge()].into_iter().collect()
    }

    #[track_caller]
    pub(super) fn times(&self, x: &Expr<T>) -> Result<Edge> {
        self.major.expr().edge()?.require_beside(&x.edge()?)?;
        by_columns(self.shape, x, |x, width| {
            let shape = [self.shape[0], width];
            if data_type(T::LAYOUT).is_none() {
                let [rows, columns] = self.coordinates();
                let terms = self.data.expr().expand_dims(1) * x.take(columns, 0);
                return T::default().into_expr().broadcast_to(shape).scatter_add(rows, 0, terms).edge();
            }
            let inputs = [self.edges()?, vec![x.edge()?]].concat();
            let [product] = Edge::library(
                TimesDense { format: self.format, shape: self.shape },
                inputs,
                [(T::LAYOUT, shape[..].into())],
            )?;
            Ok(product)
        })
    }

    /// Both are CSR.
    #[track_caller]
    pub(super) fn times_sparse(&self, other: &Self) -> Result<Self> {
        let (of_a, of_b) = (self.shape, other.shape);
        if of_a[1] != of_b[0] {
            return Err(Error::mismatch(format_args!(
                "cannot multiply sparse matrices of shapes {of_a:?} and {of_b:?}"
            )));
        }
        self.major.expr().edge()?.require_beside(&other.major.expr().edge()?)?;
        if is_half::<T>() {
            return self.cast::<f32>()?.times_sparse(&other.cast()?)?.cast();
        }
        if !self.major.device().is_gpu() && data_type(T::LAYOUT).is_some() {
            return self.times_on_host(other);
        }
        let ([rows, inner], starts) = (self.coordinates(), other.major.cast::<i64>());
        let counts = starts.diff(0).take(&inner, 0).eval()?;
        let (terms, is_gpu) = (counts.sum().item()? as usize, counts.device().is_gpu());
        if terms > if is_gpu { MAX_TERMS_ON_GPU } else { MAX_TERMS_ON_CPU } && of_a[0] > 1 {
            let middle = of_a[0] / 2;
            return self
                .rows(0..middle)?
                .times_sparse(other)?
                .above(&self.rows(middle..of_a[0])?.times_sparse(other)?);
        }
        if is_gpu && data_type(T::LAYOUT).is_some() && terms > 0 {
            return self.times_by_library(other);
        }
        // Every term becomes an entry, and assembly adds them up.
        let left = positions(self.len()).eval_on(&counts.device())?.repeat_each(&counts, 0)?;
        let right = (positions(left.len())
            + (starts.take(&inner, 0) + &counts - counts.cumsum(0)).take(&left, 0))
        .eval()?;
        let places = [rows.take(&left, 0), other.minor.take(&right, 0).cast()];
        Self::assemble(
            Format::Csr,
            [of_a[0], of_b[1]],
            places,
            self.data.take(&left, 0) * other.data.take(&right, 0),
        )
    }

    #[track_caller]
    fn times_on_host(&self, other: &Self) -> Result<Self> {
        let (device, shape, [a, b]) =
            (self.major.device(), [self.shape[0], other.shape[1]], [self.arguments(), other.arguments()]);
        // SAFETY: both are valid matrices of this type, and on the CPU nothing runs in the background.
        let rows = unsafe { host::Lists::<T>::of(&a).times_sparse(&host::Lists::of(&b)) };
        let len = rows.iter().map(Vec::len).sum();
        check_size(shape, len)?;
        let ends = rows.iter().scan(0, |end, row| Some(*end + row.len() as i32).inspect(|next| *end = *next));
        let starts =
            Array::from_slice(&device, shape[0] + 1, &[0].into_iter().chain(ends).collect::<Vec<_>>())?;
        let (indices, data): (Vec<i32>, Vec<T>) = rows.into_iter().flatten().unzip();
        self.product(
            other,
            starts,
            Array::from_slice(&device, len, &indices)?,
            Array::from_slice(&device, len, &data)?,
        )
    }

    /// Tells the queue that these lists were written from the two factors, whose failures they so inherit.
    fn product(&self, other: &Self, starts: Array<i32>, indices: Array<i32>, data: Array<T>) -> Result<Self> {
        let shape = [self.shape[0], other.shape[1]];
        let product = Self {
            format: Format::Csr,
            shape,
            major: starts.into(),
            minor: indices.into(),
            data: data.into(),
        };
        let read = [self, other].map(|factor| Argument::of(&*factor.data).touch(Mode::Read));
        let touches = [&read[..], &product.arguments().map(|list| list.touch(Mode::Write))].concat();
        self.major.device().dispatch(&"sparse product", &touches, |_| Ok(()), || ()).map(|()| product.clone())
    }

    fn times_by_library(&self, other: &Self) -> Result<Self> {
        let (device, shape) = (self.major.device(), [self.shape[0], other.shape[1]]);
        let (starts, lists) =
            (Array::<i32>::zeros(&device, shape[0] + 1)?, [self.arguments(), other.arguments()]);
        let mut touches: Vec<Touch> = lists.iter().flatten().map(|list| list.touch(Mode::Read)).collect();
        touches.push(Argument::of(&starts).touch(Mode::Write));
        let blank =
            |len| Ok((Array::<i32>::unwritten(&device, &[len])?, Array::<T>::unwritten(&device, &[len])?));
        let mut made = blank(0);
        let allocate = |len| {
            made = check_size(shape, len).and_then(|()| blank(len));
            made.as_ref()
                .ok()
                .map(|(indices, data)| [Argument::of(indices).start(), Argument::of(data).start()])
        };
        let (a, b) =
            (describe(Format::Csr, self.shape, &lists[0]), describe(Format::Csr, other.shape, &lists[1]));
        device.dispatch(
            &"sparse product",
            &touches,
            // SAFETY: both are valid and fit together, and the result's arrays are new, on this queue.
            |stream| unsafe { sparse::times_sparse(stream, &a, &b, Argument::of(&starts).start(), allocate) },
            || (),
        )?;
        let (indices, data) = made?;
        self.product(other, starts, indices, data)
    }
}

/// Its inputs are the three lists, and a matrix.
#[derive(PartialEq)]
pub(crate) struct TimesDense {
    pub(crate) format: Format,
    shape: [usize; 2],
}

impl LibraryCall for TimesDense {
    /// A sparse matrix holds arrays, so only the dense one varies.
    fn pull(&self, pull: &Pull) -> Option<Slopes> {
        let (ct, data, x) = (pull.cotangent(), pull.input(2).conj(), &pull.inputs[3]);
        let slope = ct.then(|ct| {
            let [major, minor] = [0, 1].map(|n| pull.inputs[n].clone());
            let format = match self.format {
                Format::Csr => Format::Csc,
                Format::Csc => Format::Csr,
                // Its transpose would have to be sorted.
                Format::Coo => {
                    let [rows, columns] = [major, minor].map(|list| Ok(list.cast(layout_of::<i64>())));
                    let terms =
                        data.reshape(&[crate::REST, 1]) * Untyped(Edge::take(Ok(ct.clone()), rows, 0));
                    return Edge::scatter_add(
                        Places::of(Edge::take(Ok(x.zeros_like()), columns, 0)),
                        terms.0,
                    );
                }
            };
            let call = Self { format, shape: [self.shape[1], self.shape[0]] };
            Edge::library(
                call,
                vec![major, minor, data.edge()?, ct.clone()],
                [(x.element(), x.shape().into())],
            )
            .map(|[own]| own)
        });
        Some(vec![None, None, None, Some(slope)])
    }

    fn run(
        &self,
        device: &Device,
        inputs: &[Argument],
        results: &[Argument],
        touches: &[Touch],
    ) -> Result<()> {
        let (x, y, columns) = (inputs[3], results[0], results[0].shape()[1]);
        // SAFETY: the lists are those of a valid matrix, and the dense ones are contiguous, apart and of fitting
        // shapes.
        unsafe {
            let on_gpu = |stream: &_| {
                sparse::times_dense(
                    stream,
                    &describe(self.format, self.shape, inputs),
                    columns,
                    x.start(),
                    y.start(),
                )
            };
            let on_host = || typed!(y.ty(), T => host::Lists::<T>::of(inputs).times(self.format, columns, x.slice(), y.slice_mut()));
            device.dispatch(self, touches, on_gpu, on_host)
        }
    }
}

impl fmt::Display for TimesDense {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "sparse matmul by {:?}", self.format)
    }
}
