//! What every iterator can do: give an item, count its items, and skip some.
//!
//! An exhausted iterator jumps to a label instead of giving an `Option`, so a `for` loop becomes the
//! plain counted loop that the optimiser looks for.

use super::Tracer;
use super::datum::{Datum, Kind, Place};
use crate::ir::{Binary, Label, Type, Value};

/// An end of an iterator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// Where `next` takes from.
    Front,
    /// Where `next_back` takes from.
    Back,
}

impl End {
    fn opposite(self) -> Self {
        if self == Self::Front { Self::Back } else { Self::Front }
    }
}

impl Tracer {
    /// `datum.into_iter()`, for an array, a reference to an array or slice, or an iterator.
    pub fn iterate(&mut self, datum: &Datum) -> Option<Datum> {
        match (datum, datum.referent()) {
            (Datum::Array(items), _) => {
                let len = self.b.constant(items.len() as u64);
                let fields = [("items", datum.clone()), ("range", self.indices(len))];
                Some(Datum::record(Kind::Copied, [("inner", Datum::record(Kind::Items, fields))]))
            }
            (_, Some(place)) if self.peel(&place).and_then(|inner| self.kind(&inner)).is_none() => {
                self.items_of(&place)
            }
            _ => Some(datum.clone()),
        }
    }

    /// `place.iter()`, for an array or slice.
    pub fn items_of(&mut self, place: &Place) -> Option<Datum> {
        let place = self.peel(place)?;
        let (start, len) = (self.b.constant(0u64), self.len(&place)?);
        let items = self.slice(&place, start, len)?;
        Some(Datum::record(Kind::Items, [("items", items.into()), ("range", self.indices(len))]))
    }

    /// Takes an item from one end of the iterator in `place`, or else jumps to `exhausted`.
    pub fn next(&mut self, place: &Place, end: End, exhausted: Label) -> Option<Datum> {
        self.next_by(place, end, None, exhausted)
    }

    /// As `next`. An iterator that [can leap](Self::can_leap) also takes a `step`, and moves on by that.
    pub(super) fn next_by(
        &mut self,
        place: &Place,
        end: End,
        step: Option<Value>,
        exhausted: Label,
    ) -> Option<Datum> {
        let iterator = &self.peel(place)?;
        let from_inner = |t: &mut Self, name, end| {
            t.field(iterator, name).and_then(|inner| t.next_by(&inner, end, step, exhausted))
        };
        match self.kind(iterator)? {
            Kind::Range | Kind::RangeInclusive => {
                self.next_number(iterator, end, step, exhausted).map(Datum::Scalar)
            }
            kind @ (Kind::Items | Kind::Windows | Kind::Chunks) => {
                let index = from_inner(self, "range", end).and_then(|index| self.scalar(&index))?;
                self.piece(iterator, kind, index).map(Datum::from)
            }
            Kind::Repeat => self.field(iterator, "item").and_then(|item| self.load(&item)),
            Kind::Rev => from_inner(self, "inner", end.opposite()),
            Kind::Copied => {
                let item =
                    from_inner(self, "inner", end)?.referent().or_else(|| self.mismatch("a reference"))?;
                self.load(&item)
            }
            Kind::StepBy => self.next_step(iterator, end, exhausted),
            Kind::Take => self.next_taken(iterator, end, exhausted),
            Kind::Skip => self.next_after_skip(iterator, end, exhausted),
            Kind::Filter => self.next_accepted(iterator, end, exhausted),
            Kind::Chain => self.next_of_chain(iterator, end, exhausted),
            Kind::Map => {
                let (item, function) = (from_inner(self, "inner", end)?, self.field(iterator, "function")?);
                self.invoke(&function, &[item])
            }
            Kind::Enumerate => {
                let (item, count) = (from_inner(self, "inner", end)?, self.part(iterator, "count")?);
                let index = if end == End::Front {
                    let step = step.unwrap_or_else(|| self.b.constant(1u64));
                    self.move_part(iterator, "count", Binary::Add, step).map(|()| count)?
                } else {
                    let earlier = self.remaining(iterator)?;
                    self.b.add(count, earlier)
                };
                Some(Datum::pair(index.into(), item))
            }
            Kind::Zip => {
                if end == End::Back {
                    self.even_up(iterator, exhausted)?;
                }
                Some(Datum::pair(from_inner(self, "inner", end)?, from_inner(self, "other", end)?))
            }
            Kind::Custom(next) if end == End::Front => {
                let state = self.field(iterator, "inner").and_then(|inner| self.peel(&inner))?;
                let option = next.0(self, &[state.into()]).and_then(|option| self.variable(&option))?;
                let item = self
                    .downcast(&option, "Some", Some(exhausted))
                    .and_then(|some| self.field(&some, "0"))?;
                self.load(&item)
            }
            Kind::Plain | Kind::Strided | Kind::Custom(_) => self.mismatch("an iterator"),
        }
    }

    /// The item or sub-slice with that `index`.
    fn piece(&mut self, iterator: &Place, kind: Kind, index: Value) -> Option<Place> {
        let items = self.field(iterator, "items").and_then(|items| self.peel(&items))?;
        if kind == Kind::Items {
            return self.item(&items, index);
        }
        let (mut size, stride) = (self.part(iterator, "size")?, self.part(iterator, "stride")?);
        let start = self.b.mul(index, stride);
        if kind == Kind::Chunks {
            let len = self.len(&items)?;
            let rest = self.b.sub(len, start);
            size = self.b.binary(Binary::Min, size, rest);
        }
        self.slice(&items, start, size)
    }

    /// Whether the iterator that `place` owns can drop items at once, without anything seeing when.
    pub(super) fn can_leap(&mut self, place: &Place, end: End) -> bool {
        let part =
            |t: &mut Self, name, end| t.field(place, name).is_some_and(|inner| t.can_leap(&inner, end));
        match self.kind(place) {
            Some(
                Kind::Range
                | Kind::RangeInclusive
                | Kind::Items
                | Kind::Windows
                | Kind::Chunks
                | Kind::Repeat,
            ) => true,
            Some(Kind::Rev) => part(self, "inner", end.opposite()),
            Some(Kind::Copied) => part(self, "inner", end),
            Some(Kind::Enumerate) => end == End::Front && part(self, "inner", end),
            Some(Kind::Zip) => end == End::Front && part(self, "inner", end) && part(self, "other", end),
            _ => false,
        }
    }

    /// How many items are left, as a `u64`. An endless range has the most that can be counted.
    pub fn remaining(&mut self, place: &Place) -> Option<Value> {
        let iterator = &self.peel(place)?;
        let of_inner = |t: &mut Self, name| t.field(iterator, name).and_then(|inner| t.remaining(&inner));
        match self.kind(iterator)? {
            Kind::Range | Kind::RangeInclusive => self.numbers_left(iterator),
            Kind::Items | Kind::Windows | Kind::Chunks => of_inner(self, "range"),
            Kind::Repeat => Some(self.b.constant(u64::MAX)),
            Kind::Rev | Kind::Copied | Kind::Enumerate | Kind::Map => of_inner(self, "inner"),
            Kind::StepBy => {
                let (all, count) = (of_inner(self, "inner")?, self.part(iterator, "count")?);
                let (skipped, step) = (self.b.binary(Binary::Min, all, count), self.part(iterator, "step")?);
                let len = self.b.sub(all, skipped);
                let [whole, rest] = [Binary::Div, Binary::Rem].map(|op| self.b.binary(op, len, step));
                let has_rest = self.b.convert(Type::Bool, rest);
                let extra = self.b.convert(Type::U64, has_rest);
                Some(self.b.add(whole, extra))
            }
            Kind::Zip => {
                let (a, b) = (of_inner(self, "inner")?, of_inner(self, "other")?);
                Some(self.b.binary(Binary::Min, a, b))
            }
            kind @ (Kind::Take | Kind::Skip) => {
                let (len, count) = (of_inner(self, "inner")?, self.part(iterator, "count")?);
                let counted = self.b.binary(Binary::Min, len, count);
                Some(if kind == Kind::Take { counted } else { self.b.sub(len, counted) })
            }
            _ => self.mismatch("an iterator of known length"),
        }
    }

    /// Drops `count` items from one end. If there are too few, it may jump to `exhausted`.
    pub fn skip(&mut self, place: &Place, end: End, count: Value, exhausted: Label) -> Option<()> {
        let iterator = &self.peel(place)?;
        if self.can_leap(iterator, end) {
            return self.leap(iterator, end, count);
        }
        let left = self.b.variable(count);
        self.repeat(|t, done| {
            let (count, one) = (t.b.read(left), t.b.constant(1u64));
            let (has_more, fewer) = (t.b.convert(Type::Bool, count), t.b.sub(count, one));
            t.continue_if(has_more, done)?;
            t.b.write(left, fewer);
            t.next(iterator, end, exhausted).map(drop)
        })
    }

    /// Drops up to `count` items from one end of an iterator that [can leap](Self::can_leap).
    pub(super) fn leap(&mut self, iterator: &Place, end: End, count: Value) -> Option<()> {
        let in_inner =
            |t: &mut Self, name, end| t.field(iterator, name).and_then(|inner| t.leap(&inner, end, count));
        match self.kind(iterator)? {
            Kind::Range | Kind::RangeInclusive => self.skip_numbers(iterator, end, count),
            Kind::Rev => in_inner(self, "inner", end.opposite()),
            Kind::Copied => in_inner(self, "inner", end),
            Kind::Enumerate => {
                in_inner(self, "inner", end).and(self.move_part(iterator, "count", Binary::Add, count))
            }
            Kind::Zip => in_inner(self, "inner", end).and(in_inner(self, "other", end)),
            Kind::Repeat => Some(()),
            _ => in_inner(self, "range", end),
        }
    }

    /// Shortens the longer half of a zip, so that their backs are a pair.
    fn even_up(&mut self, zip: &Place, exhausted: Label) -> Option<()> {
        let common = self.remaining(zip)?;
        ["inner", "other"].iter().try_for_each(|name| {
            let half = self.field(zip, name)?;
            let len = self.remaining(&half)?;
            let surplus = self.b.sub(len, common);
            self.skip(&half, End::Back, surplus, exhausted)
        })
    }

    pub(super) fn part(&mut self, record: &Place, name: &str) -> Option<Value> {
        let field = self.field(record, name)?;
        self.scalar(&field.into())
    }

    pub(super) fn set_part(&mut self, record: &Place, name: &str, value: Value) -> Option<()> {
        let field = self.field(record, name)?;
        self.store(&field, &value.into())
    }

    pub(super) fn move_part(&mut self, record: &Place, name: &str, towards: Binary, by: Value) -> Option<()> {
        let before = self.part(record, name)?;
        let by = self.b.convert(self.b.ty(before), by);
        let after = self.b.binary(towards, before, by);
        self.set_part(record, name, after)
    }
}
