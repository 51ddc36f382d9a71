//! What every iterator can do: give an item, count its items, and skip some.
//!
//! An exhausted iterator jumps to a label instead of giving an `Option`, so a `for` loop becomes the
//! plain counted loop that the optimiser looks for.

use super::Tracer;
use super::datum::{Datum, Kind, Place};
use crate::ir::{Binary, Compare, Label, Type, Value};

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

    /// The bound of a range at this end, and which way it moves.
    fn bound(self) -> (&'static str, Binary) {
        if self == Self::Front { ("start", Binary::Add) } else { ("end", Binary::Sub) }
    }
}

impl Tracer {
    /// `datum.into_iter()`.
    pub fn iterate(&mut self, datum: &Datum) -> Option<Datum> {
        match (datum, datum.referent()) {
            (Datum::Array(_), _) => {
                let items = self.variable(datum)?;
                Some(Datum::record(Kind::Copied, [("inner", self.items_of(&items)?)]))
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
        let (start, end) = (self.b.constant(0u64), self.len(&place)?);
        let items = self.slice(&place, start, end)?;
        let range = Datum::record(Kind::Range, [("start", start.into()), ("end", end.into())]);
        Some(Datum::record(Kind::Items, [("items", items.into()), ("range", range)]))
    }

    /// Takes an item from one end of the iterator in `place`, or else jumps to `exhausted`.
    pub fn next(&mut self, place: &Place, end: End, exhausted: Label) -> Option<Datum> {
        let iterator = &self.peel(place)?;
        let from_inner = |t: &mut Self, name, end| {
            t.field(iterator, name).and_then(|inner| t.next(&inner, end, exhausted))
        };
        match self.kind(iterator)? {
            Kind::Range | Kind::RangeInclusive => {
                self.next_number(iterator, end, exhausted).map(Datum::Scalar)
            }
            Kind::Items => {
                let index = from_inner(self, "range", end).and_then(|index| self.scalar(&index))?;
                let items = self.field(iterator, "items").and_then(|items| self.deref(&items))?;
                self.item(&items, index).map(Datum::from)
            }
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
                    let one = self.b.constant(1u64);
                    self.move_part(iterator, "count", Binary::Add, one).map(|()| count)?
                } else {
                    let earlier = self.remaining(iterator)?;
                    self.b.add(count, earlier)
                };
                Some(Datum::pair(index.into(), item))
            }
            Kind::Zip => {
                if end == End::Back {
                    self.even_up(iterator)?;
                }
                Some(Datum::pair(from_inner(self, "inner", end)?, from_inner(self, "other", end)?))
            }
            Kind::Plain | Kind::Strided | Kind::Closure(_) => self.mismatch("an iterator"),
        }
    }

    fn next_number(&mut self, range: &Place, end: End, exhausted: Label) -> Option<Value> {
        let has_more = self.has_more(range)?;
        self.continue_if(has_more, exhausted)?;
        let (name, towards) = end.bound();
        let before = self.part(range, name)?;
        let one = self.b.whole(self.b.ty(before), 1);
        if self.kind(range)? == Kind::RangeInclusive {
            let [start, last] = [self.part(range, "start")?, self.part(range, "end")?];
            let done = self.b.compare(Compare::Eq, start, last);
            self.set_part(range, "done", done)?;
            return self.move_part(range, name, towards, one).map(|()| before);
        }
        self.move_part(range, name, towards, one)?;
        if end == End::Front { Some(before) } else { self.part(range, name) }
    }

    fn has_more(&mut self, range: &Place) -> Option<Value> {
        let Datum::Record(bounds) = self.load(range)? else { return self.mismatch("a range") };
        let Some(end) = bounds.field("end") else { return Some(self.b.constant(true)) };
        let (start, end) = (self.part(range, "start")?, self.scalar(end)?);
        if bounds.kind == Kind::Range {
            return Some(self.b.compare(Compare::Lt, start, end));
        }
        let (ordered, done) = (self.b.compare(Compare::Le, start, end), self.part(range, "done")?);
        let going = self.b.not(done);
        Some(self.b.and(ordered, going))
    }

    /// How many items are left, as a `u64`. An endless range has the most that can be counted.
    pub fn remaining(&mut self, place: &Place) -> Option<Value> {
        let iterator = &self.peel(place)?;
        let of_inner = |t: &mut Self, name| t.field(iterator, name).and_then(|inner| t.remaining(&inner));
        match self.kind(iterator)? {
            kind @ (Kind::Range | Kind::RangeInclusive) => {
                let Some(width) = self.width(iterator)? else { return Some(self.b.constant(u64::MAX)) };
                let (extra, none) =
                    (self.b.constant(u64::from(kind == Kind::RangeInclusive)), self.b.constant(0u64));
                let (has_more, count) = (self.has_more(iterator)?, self.b.add(width, extra));
                Some(self.b.select(has_more, count, none))
            }
            Kind::Items => of_inner(self, "range"),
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

    /// `end - start` as a `u64`, if the range has an end. It means nothing once the range is empty.
    fn width(&mut self, range: &Place) -> Option<Option<Value>> {
        let Datum::Record(bounds) = self.load(range)? else { return self.mismatch("a range") };
        let Some(end) = bounds.field("end") else { return Some(None) };
        let [start, end] =
            [self.part(range, "start")?, self.scalar(end)?].map(|bound| self.b.convert(Type::U64, bound));
        Some(Some(self.b.sub(end, start)))
    }

    /// Drops up to `count` items from one end.
    pub fn skip(&mut self, place: &Place, end: End, count: Value) -> Option<()> {
        let iterator = &self.peel(place)?;
        let in_inner =
            |t: &mut Self, name, end| t.field(iterator, name).and_then(|inner| t.skip(&inner, end, count));
        match self.kind(iterator)? {
            Kind::Range | Kind::RangeInclusive => self.skip_numbers(iterator, end, count),
            Kind::Items => in_inner(self, "range", end),
            Kind::Rev => in_inner(self, "inner", end.opposite()),
            Kind::Copied => in_inner(self, "inner", end),
            _ => {
                let left = self.b.variable(count);
                self.repeat(|t, done| {
                    let (count, one) = (t.b.read(left), t.b.constant(1u64));
                    let (has_more, fewer) = (t.b.convert(Type::Bool, count), t.b.sub(count, one));
                    t.continue_if(has_more, done)?;
                    t.b.write(left, fewer);
                    t.next(iterator, end, done).map(drop)
                })
            }
        }
    }

    /// Moves a bound by `count`, but never past the other, where it could wrap.
    fn skip_numbers(&mut self, range: &Place, end: End, count: Value) -> Option<()> {
        let (name, towards) = end.bound();
        let mut distance = count;
        if let Some(width) = self.width(range)? {
            let (has_more, zero) = (self.has_more(range)?, self.b.constant(0u64));
            let clipped = self.b.binary(Binary::Min, count, width);
            distance = self.b.select(has_more, clipped, zero);
            if self.kind(range)? == Kind::RangeInclusive {
                let (passes_all, was_empty) =
                    (self.b.compare(Compare::Lt, width, count), self.b.not(has_more));
                let done = self.b.or(passes_all, was_empty);
                self.set_part(range, "done", done)?;
            }
        }
        self.move_part(range, name, towards, distance)
    }

    /// Shortens the longer half of a zip, so that their backs are a pair.
    fn even_up(&mut self, zip: &Place) -> Option<()> {
        let common = self.remaining(zip)?;
        ["inner", "other"].iter().try_for_each(|name| {
            let half = self.field(zip, name)?;
            let len = self.remaining(&half)?;
            let surplus = self.b.sub(len, common);
            self.skip(&half, End::Back, surplus)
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
