//! Ranges as iterators. A counter always moves by its whole step, and what guards against its wrapping is a
//! flag or a select of its own, which the optimiser removes when it knows the counter's range.

use super::Tracer;
use super::datum::{Datum, Kind, Place};
use super::iterator::End;
use crate::ir::{Binary, Compare, Constant, Label, Type, Value};

struct Bounds {
    start: Value,
    end: Option<Value>,
    /// Present in an inclusive range. It is set when a bound has wrapped.
    done: Option<Value>,
}

impl End {
    /// The bound of a range at this end, and which way it moves.
    fn bound(self) -> (&'static str, Binary) {
        if self == Self::Front { ("start", Binary::Add) } else { ("end", Binary::Sub) }
    }
}

impl Tracer {
    /// `0..len`.
    pub(super) fn indices(&mut self, len: Value) -> Datum {
        Datum::record(Kind::Range, [("start", self.b.constant(0u64).into()), ("end", len.into())])
    }

    fn bounds(&mut self, range: &Place) -> Option<Bounds> {
        let Datum::Record(record) = self.load(range)? else { return self.mismatch("a range") };
        let [start, end, done] =
            ["start", "end", "done"].map(|name| record.field(name).and_then(|part| self.scalar(part)));
        Some(Bounds { start: start?, end, done })
    }

    fn has_more(&mut self, bounds: &Bounds) -> Value {
        match *bounds {
            Bounds { end: None, .. } => self.b.constant(true),
            Bounds { start, end: Some(end), done: None } => self.b.compare(Compare::Lt, start, end),
            Bounds { start, end: Some(end), done: Some(done) } => {
                let (ordered, going) = (self.b.compare(Compare::Le, start, end), self.b.not(done));
                self.b.and(ordered, going)
            }
        }
    }

    /// Takes the number at one end, and moves that end by `step`, or by one.
    pub(super) fn next_number(
        &mut self,
        range: &Place,
        from: End,
        step: Option<Value>,
        exhausted: Label,
    ) -> Option<Value> {
        let bounds = self.bounds(range)?;
        let has_more = self.has_more(&bounds);
        self.continue_if(has_more, exhausted)?;
        let ((name, towards), ty) = (from.bound(), self.b.ty(bounds.start));
        let one = self.b.whole(ty, 1);
        let Some(end) = bounds.end else {
            return self.move_part(range, name, towards, step.unwrap_or(one)).map(|()| bounds.start);
        };
        let (near, far) = if from == End::Front { (bounds.start, end) } else { (end, bounds.start) };
        let (moved, wraps) = match step {
            Some(step) => self.stride(near, from, step),
            None if bounds.done.is_none() => (self.b.binary(towards, near, one), self.b.constant(false)),
            None => {
                let limit = if from == End::Front { Constant::highest(ty) } else { Constant::lowest(ty) };
                let limit = self.b.constant(limit);
                (self.b.binary(towards, near, one), self.b.compare(Compare::Eq, near, limit))
            }
        };
        if bounds.done.is_some() {
            self.set_part(range, "done", wraps)?;
            return self.set_part(range, name, moved).map(|()| near);
        }
        let moved = self.b.select(wraps, far, moved);
        self.set_part(range, name, moved)?;
        Some(if from == End::Front { near } else { self.b.sub(near, one) })
    }

    /// `bound` moved inwards by the `u64` `step`, and whether that left its type's range.
    fn stride(&mut self, bound: Value, from: End, step: Value) -> (Value, Value) {
        let ty = self.b.ty(bound);
        let longest = self.b.constant(Constant::highest(ty.unsigned()).bits());
        let too_long =
            if ty.bits() < 64 { self.b.compare(Compare::Lt, longest, step) } else { self.b.constant(false) };
        let step = self.b.convert(ty, step);
        let moved = self.b.binary(from.bound().1, bound, step);
        let [a, b] = if from == End::Front { [moved, bound] } else { [bound, moved] };
        let wrapped = self.b.compare(Compare::Lt, a, b);
        (moved, self.b.or(wrapped, too_long))
    }

    /// How many numbers are left, as a `u64`. An endless range has the most that can be counted.
    pub(super) fn numbers_left(&mut self, range: &Place) -> Option<Value> {
        let bounds = self.bounds(range)?;
        let Some(width) = self.width(&bounds) else { return Some(self.b.constant(u64::MAX)) };
        let (extra, none) = (self.b.constant(u64::from(bounds.done.is_some())), self.b.constant(0u64));
        let (has_more, count) = (self.has_more(&bounds), self.b.add(width, extra));
        Some(self.b.select(has_more, count, none))
    }

    /// `end - start` as a `u64`, if the range has an end. It means nothing once the range is empty.
    fn width(&mut self, bounds: &Bounds) -> Option<Value> {
        let [start, end] = [bounds.start, bounds.end?].map(|bound| self.b.convert(Type::U64, bound));
        Some(self.b.sub(end, start))
    }

    /// Moves a bound by `count`, but never past the other, where it could wrap.
    pub(super) fn skip_numbers(&mut self, range: &Place, from: End, count: Value) -> Option<()> {
        let ((name, towards), bounds) = (from.bound(), self.bounds(range)?);
        let mut distance = count;
        if let Some(width) = self.width(&bounds) {
            let (has_more, zero) = (self.has_more(&bounds), self.b.constant(0u64));
            let clipped = self.b.binary(Binary::Min, count, width);
            distance = self.b.select(has_more, clipped, zero);
            if bounds.done.is_some() {
                let (passes_all, was_empty) =
                    (self.b.compare(Compare::Lt, width, count), self.b.not(has_more));
                let done = self.b.or(passes_all, was_empty);
                self.set_part(range, "done", done)?;
            }
        }
        self.move_part(range, name, towards, distance)
    }
}
