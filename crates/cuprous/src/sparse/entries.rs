//! What the three formats hold, and how entries in any order become that. It is all array operations.

use std::ops::Range;
use std::sync::Arc;

use cuprous_cuda::libraries::sparse::{Format, Matrix};

use crate::array::positions;
use crate::device::{Argument, data_type};
use crate::{Array, Device, Error, Expr, IntoExpr, Number, Ordered, Result, Side, concat, eval, s};

/// cuSPARSE is quickest with 32-bit indices, and has ILU for no others.
const LIMIT: usize = i32::MAX as usize;

/// cuSPARSE relies on the indices, so only this module and cuSPARSE itself make them.
pub(super) struct Entries<T> {
    pub(super) format: Format,
    pub(super) shape: [usize; 2],
    pub(super) major: Arc<Array<i32>>,
    pub(super) minor: Arc<Array<i32>>,
    pub(super) data: Arc<Array<T>>,
}

impl<T> Clone for Entries<T> {
    fn clone(&self) -> Self {
        self.holding(self.data.clone())
    }
}

pub(super) fn is_half<T: Number>() -> bool {
    data_type(T::LAYOUT).is_some_and(|ty| ty != ty.wide())
}

/// The matrix whose lists are the first three of `lists`.
pub(super) fn describe(format: Format, shape: [usize; 2], lists: &[Argument]) -> Matrix {
    let [major, minor, values] = [0, 1, 2].map(|n| lists[n].start());
    Matrix { format, ty: lists[2].ty(), shape, len: lists[2].len(), major, minor, values }
}

#[track_caller]
pub(super) fn check_size(shape: [usize; 2], len: usize) -> Result<()> {
    if shape[0].max(shape[1]).max(len) > LIMIT {
        return Err(Error::mismatch(format_args!(
            "a sparse matrix has at most {LIMIT} rows, columns and entries, so not shape {shape:?} with {len} entries"
        )));
    }
    Ok(())
}

/// The pair in the order in which `format` sorts.
fn ordered<X>(format: Format, [row, column]: [X; 2]) -> [X; 2] {
    if format == Format::Csc { [column, row] } else { [row, column] }
}

/// For each of `len` entries, the line that `starts` puts it in.
fn lines<'a, I: Ordered>(starts: Expr<'a, I>, len: usize) -> Expr<'a, i64> {
    starts.searchsorted(positions(len).cast::<I>(), Side::Right) - 1
}

impl<T> Entries<T> {
    pub(super) fn holding<U>(&self, data: Arc<Array<U>>) -> Entries<U> {
        Entries {
            format: self.format,
            shape: self.shape,
            major: self.major.clone(),
            minor: self.minor.clone(),
            data,
        }
    }
}

impl<T: Number> Entries<T> {
    #[track_caller]
    pub(super) fn from_triplets(
        dev: &Device,
        format: Format,
        shape: [usize; 2],
        triplets: &[(usize, usize, T)],
    ) -> Result<Self> {
        let list = |pick: fn(&(usize, usize, T)) -> usize| {
            Array::from_slice(
                dev,
                triplets.len(),
                &triplets.iter().map(|own| pick(own) as i64).collect::<Vec<_>>(),
            )
        };
        let data =
            Array::from_slice(dev, triplets.len(), &triplets.iter().map(|own| own.2).collect::<Vec<_>>())?;
        Self::assemble(
            format,
            shape,
            [list(|own| own.0)?, list(|own| own.1)?].map(IntoExpr::into_expr),
            data.into_expr(),
        )
    }

    #[track_caller]
    pub(super) fn from_dense(format: Format, dense: &Expr<T>) -> Result<Self> {
        let (shape, dense) = (dense.dims()?, dense.eval()?);
        let places = dense.nonzero()?;
        Self::assemble(format, shape, [places[0].expr(), places[1].expr()], dense.gather(&places))
    }

    #[track_caller]
    pub(super) fn from_compressed(
        format: Format,
        shape: [usize; 2],
        starts: &Expr<i64>,
        indices: Expr<i64>,
        data: Expr<T>,
    ) -> Result<Self> {
        let ([count, _], [len], [given]) = (ordered(format, shape), indices.dims()?, starts.dims()?);
        check_size(shape, len)?;
        let fits = || {
            starts.slice(s![0]).eq(0)
                & starts.slice(s![-1]).eq(len as i64)
                & starts.slice(s![1..]).ge(starts.slice(s![..-1])).all()
        };
        if given != count + 1 || !fits().item()? {
            return Err(Error::mismatch(format_args!(
                "for shape {shape:?} and {len} indices, `indptr` must have {} numbers that go from 0 to {len} and never fall",
                count + 1
            )));
        }
        Self::assemble(format, shape, ordered(format, [lines(starts.clone(), len), indices]), data)
    }

    /// From the row, the column and the value of each entry, in any order. It waits.
    #[track_caller]
    pub(super) fn assemble(
        format: Format,
        shape: [usize; 2],
        [rows, columns]: [Expr<i64>; 2],
        data: Expr<T>,
    ) -> Result<Self> {
        let len = match [rows.shape()?, columns.shape()?, data.shape()?] {
            [&[len], of_columns, of_data] if of_columns == [len] && of_data == [len] => len,
            shapes => {
                return Err(Error::mismatch(format_args!(
                    "the rows, columns and values of entries need one axis of one length, not shapes {shapes:?}"
                )));
            }
        };
        check_size(shape, len)?;
        let is_outside = rows.cast::<u64>().ge(shape[0] as u64) | columns.cast::<u64>().ge(shape[1] as u64);
        let ([count, width], [major, minor]) = (ordered(format, shape), ordered(format, [&rows, &columns]));
        let (mut keys, is_any_outside, mut data) =
            eval((major * width as i64 + minor, is_outside.any(), data))?;
        if is_any_outside.item()? {
            let entry = is_outside.argmax().eval_on(&keys.device())?.item()?;
            let [row, column] =
                [rows, columns].map(|list| list.slice(s![entry]).eval_on(&keys.device())?.item());
            return Err(Error::mismatch(format_args!(
                "entry {entry} is at [{}, {}], outside shape {shape:?}",
                row?, column?
            )));
        }
        if !keys.diff(0).gt(0).all().item()? {
            let order = keys.argsort(0).eval()?;
            let sorted = keys.take(&order, 0).eval()?;
            let firsts = sorted
                .ne(concat([(-1).into_expr().reshape(1), sorted.slice(s![..-1])?.expr()], 0))
                .flatnonzero()?;
            let values = data.take(&order, 0);
            let sums = if is_half::<T>() {
                run_sums(&sorted, values.cast::<f32>())?.cast()
            } else {
                run_sums(&sorted, values)?
            };
            (keys, data) = eval((sorted.take(&firsts, 0), sums.take(&firsts, 0)))?;
        }
        let width = width.max(1) as i64;
        let major = if format == Format::Coo {
            &keys / width
        } else {
            keys.searchsorted(positions(count + 1) * width, Side::Left)
        };
        let (major, minor) = eval((major.cast(), (&keys % width).cast()))?;
        Ok(Self { format, shape, major: major.into(), minor: minor.into(), data: data.into() })
    }

    pub(super) fn len(&self) -> usize {
        self.data.len()
    }

    pub(super) fn arguments(&self) -> [Argument<'_>; 3] {
        [Argument::of(&*self.major), Argument::of(&*self.minor), Argument::of(&*self.data)]
    }

    /// The row and the column of each entry.
    pub(super) fn coordinates(&self) -> [Expr<'_, i64>; 2] {
        let major =
            if self.format == Format::Coo { self.major.cast() } else { lines(self.major.expr(), self.len()) };
        ordered(self.format, [major, self.minor.cast()])
    }

    pub(super) fn to(&self, format: Format) -> Result<Self> {
        if format == self.format {
            Ok(self.clone())
        } else {
            Self::assemble(format, self.shape, self.coordinates(), self.data.expr())
        }
    }

    /// For a compressed format.
    pub(super) fn transposed(&self) -> Self {
        let format = if self.format == Format::Csr { Format::Csc } else { Format::Csr };
        Self { format, shape: [self.shape[1], self.shape[0]], ..self.clone() }
    }

    /// Those of a CSR matrix. It waits.
    pub(super) fn rows(&self, rows: Range<usize>) -> Result<Self> {
        let starts = self.major.slice(s![rows.start..rows.end + 1])?;
        let (first, end) = (starts.slice(s![0])?.item()?, starts.slice(s![-1])?.item()?);
        let (major, minor, data) = eval((
            starts - first,
            self.minor.slice(s![first..end])?.expr(),
            self.data.slice(s![first..end])?.expr(),
        ))?;
        Ok(Self {
            shape: [rows.len(), self.shape[1]],
            major: major.into(),
            minor: minor.into(),
            data: data.into(),
            ..*self
        })
    }

    /// The rows of this CSR matrix, and then those of another that is as wide.
    #[track_caller]
    pub(super) fn above(&self, other: &Self) -> Result<Self> {
        let shape = [self.shape[0] + other.shape[0], self.shape[1]];
        check_size(shape, self.len() + other.len())?;
        let starts = concat([self.major.slice(s![..-1])?.expr(), &*other.major + self.len() as i32], 0);
        let (major, minor, data) =
            eval((starts, concat([&*self.minor, &other.minor], 0), concat([&*self.data, &other.data], 0)))?;
        Ok(Self { shape, major: major.into(), minor: minor.into(), data: data.into(), ..*self })
    }

    pub(super) fn cast<U: Number>(&self) -> Result<Entries<U>> {
        Ok(self.holding(self.data.cast().eval()?.into()))
    }

    #[track_caller]
    pub(super) fn to_dense(&self) -> Expr<'_, T> {
        let ([rows, columns], zeros) =
            (self.coordinates(), T::default().into_expr().broadcast_to(self.shape[0] * self.shape[1]));
        zeros.scatter(rows * self.shape[1] as i64 + columns, 0, &*self.data).reshape(self.shape)
    }

    /// Whether each place of the diagonal has an entry, and its value.
    pub(super) fn diagonal(&self) -> (Expr<'_, bool>, Expr<'_, T>) {
        let ([_, width], [major, minor]) =
            (ordered(self.format, self.shape), ordered(self.format, self.coordinates()));
        let wanted = positions(self.shape[0].min(self.shape[1])) * (width as i64 + 1);
        // One more entry gives every search a place to end.
        let keys = concat([major * width as i64 + minor, i64::MAX.into_expr().reshape(1)], 0);
        let (places, values) = (
            keys.searchsorted(&wanted, Side::Left),
            concat([self.data.expr(), T::default().into_expr().reshape(1)], 0),
        );
        let is_there = keys.take(&places, 0).eq(wanted);
        (is_there.clone(), is_there.select(values.take(places, 0), T::default()))
    }
}

/// The sum of each run of equal `keys`, where it starts. Unlike atomics, doubling gives the same bits on every run.
fn run_sums<T: Number>(keys: &Array<i64>, values: Expr<T>) -> Result<Expr<'static, T>> {
    let (mut sums, len) = (values.eval()?, keys.len());
    for reach in (0..usize::BITS).map(|bit| 1usize << bit).take_while(|&reach| reach < len) {
        let is_same = keys.slice(s![..len - reach])?.eq(keys.slice(s![reach..])?);
        if !is_same.any().item()? {
            break;
        }
        sums.update_slice(s![..len - reach], |all| {
            let own = all.slice(s![..len - reach]);
            is_same.select(&own + all.slice(s![reach..]), &own)
        })?;
    }
    Ok(sums.into_expr())
}
