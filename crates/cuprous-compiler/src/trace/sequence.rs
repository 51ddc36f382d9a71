//! Indexing of arrays, slices and strided arrays, with its checks.

use super::Tracer;
use super::datum::{Datum, Extent, Kind, Place, Record, Spot, Target};
use super::variable::Form;
use crate::build::{Layout, Shape};
use crate::ir::{Compare, MAX_FAILURE_VALUES, Type, Value};

/// A range of indices into something of length `len`.
struct Span {
    len: Value,
    start: Value,
    /// As written, and as the first index that is left out.
    written_end: Value,
    end: Value,
    end_inside: Value,
    ordered: Value,
}

impl Tracer {
    /// `place[index]`, for a number, a range, or the coordinates in a strided array.
    pub fn index(&mut self, place: &Place, index: &Datum) -> Option<Place> {
        let place = self.peel(place)?;
        match index {
            Datum::Scalar(index) => {
                let len = self.len(&place)?;
                let inside = self.b.compare(Compare::Lt, *index, len);
                self.b.check(
                    inside,
                    &["index out of bounds: the len is ", " but the index is ", ""],
                    &[len, *index],
                );
                self.item(&place, *index)
            }
            Datum::Record(range) => self.checked_slice(&place, range),
            Datum::Array(coordinates) => self.strided_item(&place, coordinates, true),
            Datum::Choice(_) => self.mismatch("an index"),
        }
    }

    /// `place[index]` with no check, for a number or a range.
    pub fn index_unchecked(&mut self, place: &Place, index: &Datum) -> Option<Place> {
        match index {
            Datum::Record(range) => {
                let Span { start, end, .. } = self.span(place, range)?;
                let count = self.b.sub(end, start);
                self.slice(place, start, count)
            }
            _ => self.scalar(index).and_then(|index| self.item(place, index)),
        }
    }

    /// Whether `place[index]` is in range, for a number or a range.
    pub fn is_inside(&mut self, place: &Place, index: &Datum) -> Option<Value> {
        match index {
            Datum::Record(range) => {
                let Span { end_inside, ordered, .. } = self.span(place, range)?;
                Some(self.b.and(end_inside, ordered))
            }
            _ => {
                let (index, len) = (self.scalar(index)?, self.len(place)?);
                Some(self.b.compare(Compare::Lt, index, len))
            }
        }
    }

    /// The length of an array or slice, as a `u64`.
    pub fn len(&mut self, place: &Place) -> Option<Value> {
        let len = self.for_each_spot(place, |t, spot| t.items(spot)?.len.map(Datum::Scalar))?;
        self.scalar(&len)
    }

    /// An item whose index is known to be in range.
    pub fn item(&mut self, place: &Place, index: Value) -> Option<Place> {
        self.project(place, |t, spot| t.items(spot).map(|items| t.advanced(items, index, None)))
    }

    /// `len` items from `start`, all known to be in range.
    pub fn slice(&mut self, place: &Place, start: Value, len: Value) -> Option<Place> {
        self.project(place, |t, spot| t.items(spot).map(|items| t.advanced(items, start, Some(len))))
    }

    /// As [`Self::slice`], for a place whose type is an array.
    pub fn subarray(&mut self, place: &Place, start: Value, len: usize) -> Option<Place> {
        let count = self.b.constant(len as u64);
        let view = |t: &mut Self, spot| {
            let first = t.items(spot).map(|items| t.advanced(items, start, Some(count)))?;
            Some(t.covering(first, Extent::Array(len)).into())
        };
        self.for_each_spot(place, view)?.referent()
    }

    pub(super) fn nth_item(&mut self, place: &Place, n: usize) -> Option<Place> {
        let index = self.b.constant(n as u64);
        self.item(place, index)
    }

    fn span(&mut self, place: &Place, range: &Record) -> Option<Span> {
        let (len, zero) = (self.len(place)?, self.b.constant(0u64));
        let mut bound = |name, default| range.field(name).map_or(Some(default), |bound| self.scalar(bound));
        let (start, written_end) = (bound("start", zero)?, bound("end", len)?);
        let is_inclusive = range.kind == Kind::RangeInclusive;
        let end_inside =
            self.b.compare(if is_inclusive { Compare::Lt } else { Compare::Le }, written_end, len);
        let extra = self.b.constant(u64::from(is_inclusive));
        let end = self.b.add(written_end, extra);
        let start = match range.field("done") {
            Some(done) => self.scalar(done).map(|done| self.b.select(done, end, start))?,
            None => start,
        };
        Some(Span {
            len,
            start,
            written_end,
            end,
            end_inside,
            ordered: self.b.compare(Compare::Le, start, end),
        })
    }

    fn checked_slice(&mut self, place: &Place, range: &Record) -> Option<Place> {
        let Span { len, start, written_end, end, end_inside, ordered } = self.span(place, range)?;
        let beyond = |which| [which, " out of range for slice of length ", ""];
        let start_inside = self.b.compare(Compare::Le, start, len);
        self.b.check(start_inside, &beyond("range start index "), &[start, len]);
        self.b.check(end_inside, &beyond("range end index "), &[written_end, len]);
        self.b.check(ordered, &["slice index starts at ", " but ends at ", ""], &[start, end]);
        let count = self.b.sub(end, start);
        self.slice(place, start, count)
    }

    /// An element of a strided array. Unless it `is_checked`, the caller vouches for the coordinates.
    pub fn strided_item(&mut self, place: &Place, coordinates: &[Datum], is_checked: bool) -> Option<Place> {
        let Datum::Record(array) = self.load(place)? else { return self.mismatch("a strided array") };
        let (Some(Datum::Array(shape)), Some(Datum::Array(strides)), Some(first)) =
            (array.field("shape"), array.field("strides"), array.field("first").and_then(Datum::referent))
        else {
            return self.mismatch("a strided array");
        };
        let mut scalars =
            |data: &[Datum]| data.iter().map(|datum| self.scalar(datum)).collect::<Option<Vec<_>>>();
        let (coordinates, shape, strides) = (scalars(coordinates)?, scalars(shape)?, scalars(strides)?);

        let mut offset = self.b.constant(0u64);
        for (axis, ((&coordinate, &len), &stride)) in coordinates.iter().zip(&shape).zip(&strides).enumerate()
        {
            let inside =
                if is_checked { self.b.compare(Compare::Lt, coordinate, len) } else { self.b.constant(true) };
            if 2 * shape.len() <= MAX_FAILURE_VALUES {
                let commas = vec![", "; shape.len() - 1];
                let pieces = [
                    &["index out of bounds: the shape is ["],
                    &commas[..],
                    &["] but the index is ["],
                    &commas,
                    &["]"],
                ];
                self.b.check(inside, &pieces.concat(), &[&shape[..], &coordinates].concat());
            } else {
                let opening = format!("index out of bounds: the len of axis {axis} is ");
                self.b.check(inside, &[&opening, " but the index is ", ""], &[len, coordinate]);
            }
            let step = self.b.mul(coordinate, stride);
            offset = self.b.add(offset, step);
        }
        self.project(&first, |t, spot| Some(t.advanced(spot, offset, None)))
    }

    /// An array as a slice of its items; a slice as it is.
    fn items(&mut self, spot: Spot) -> Option<Spot> {
        let (target, at, len) = match spot.target {
            _ if spot.len.is_some() => return Some(spot),
            Target::Variable(node) => match self.form(node) {
                Form::Array { item, len } => (Target::Variable(item), self.first_item(spot.at, len), len),
                Form::Unset => return self.unreachable(),
                _ => return self.mismatch("an array"),
            },
            Target::Memory { layout: &Layout { shape: Shape::Array { item, len }, .. }, space, access } => {
                (Target::Memory { layout: item, space, access }, spot.at, len)
            }
            Target::Memory { .. } => return self.mismatch("an array"),
        };
        Some(Spot { target, at, len: Some(self.b.constant(len as u64)) })
    }

    fn advanced(&mut self, spot: Spot, by: Value, len: Option<Value>) -> Spot {
        let at = match spot.target {
            Target::Variable(_) => {
                let by = self.b.convert(Type::U32, by);
                self.b.add(spot.at, by)
            }
            Target::Memory { layout, .. } => self.b.offset(spot.at, by, layout.bytes),
        };
        Spot { target: spot.target, at, len }
    }
}
