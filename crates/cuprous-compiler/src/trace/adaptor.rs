//! The adaptors that drop items. An inner iterator may run closures, so none asks it for an item early.

use super::Tracer;
use super::datum::{Datum, Kind, Place};
use super::iterator::End;
use crate::ir::{Binary, Compare, Label, Type, Value};

impl Tracer {
    /// `iterator.skip(count)`. Where it can, it skips now, so that a loop has no first turn to tell apart.
    pub fn skipping(&mut self, iterator: &Datum, count: Value) -> Option<Datum> {
        let inner = self.variable(iterator)?;
        if self.can_leap(&inner, End::Front) {
            return self.leap(&inner, End::Front, count).and_then(|()| self.load(&inner));
        }
        Some(Datum::record(Kind::Skip, [("inner", iterator.clone()), ("count", count.into())]))
    }

    pub(super) fn next_step(&mut self, iterator: &Place, end: End, exhausted: Label) -> Option<Datum> {
        let (inner, step, one) =
            (self.field(iterator, "inner")?, self.part(iterator, "step")?, self.b.constant(1u64));
        let gap = self.b.sub(step, one);
        if end == End::Back {
            let (len, count) = (self.remaining(&inner)?, self.part(iterator, "count")?);
            let has_more = self.b.compare(Compare::Lt, count, len);
            self.continue_if(has_more, exhausted)?;
            let span = self.b.sub(len, count);
            let last = self.b.sub(span, one);
            let surplus = self.b.binary(Binary::Rem, last, step);
            self.skip(&inner, end, surplus, exhausted)?;
            return self.next(&inner, end, exhausted);
        }
        if self.can_leap(&inner, end) {
            return self.next_by(&inner, end, Some(step), exhausted);
        }
        let count = self.part(iterator, "count")?;
        self.set_part(iterator, "count", gap)?;
        self.skip(&inner, end, count, exhausted)?;
        self.next(&inner, end, exhausted)
    }

    pub(super) fn next_taken(&mut self, iterator: &Place, end: End, exhausted: Label) -> Option<Datum> {
        let (inner, count) = (self.field(iterator, "inner")?, self.part(iterator, "count")?);
        let (has_more, one) = (self.b.convert(Type::Bool, count), self.b.constant(1u64));
        self.continue_if(has_more, exhausted)?;
        self.move_part(iterator, "count", Binary::Sub, one)?;
        if end == End::Back {
            let len = self.remaining(&inner)?;
            let taken = self.b.binary(Binary::Min, len, count);
            let surplus = self.b.sub(len, taken);
            self.skip(&inner, end, surplus, exhausted)?;
        }
        self.next(&inner, end, exhausted)
    }

    pub(super) fn next_after_skip(&mut self, iterator: &Place, end: End, exhausted: Label) -> Option<Datum> {
        let (inner, count) = (self.field(iterator, "inner")?, self.part(iterator, "count")?);
        if end == End::Front {
            let none = self.b.constant(0u64);
            self.set_part(iterator, "count", none)?;
            self.skip(&inner, end, count, exhausted)?;
        } else {
            let len = self.remaining(&inner)?;
            let has_more = self.b.compare(Compare::Lt, count, len);
            self.continue_if(has_more, exhausted)?;
        }
        self.next(&inner, end, exhausted)
    }

    pub(super) fn next_accepted(&mut self, iterator: &Place, end: End, exhausted: Label) -> Option<Datum> {
        let (inner, function, found) =
            (self.field(iterator, "inner")?, self.field(iterator, "function")?, self.declare());
        self.repeat(|t, accepted| {
            t.next(&inner, end, exhausted).and_then(|item| t.store(&found, &item))?;
            let accepts =
                t.invoke(&function, &[found.clone().into()]).and_then(|verdict| t.scalar(&verdict))?;
            let refuses = t.b.not(accepts);
            t.continue_if(refuses, accepted)
        })?;
        self.load(&found)
    }

    pub(super) fn next_of_chain(&mut self, iterator: &Place, end: End, exhausted: Label) -> Option<Datum> {
        let mut halves = [("inner", "inner_done"), ("other", "other_done")];
        if end == End::Back {
            halves.reverse();
        }
        let (found, done) = (self.declare(), self.b.begin_block());
        let take = |t: &mut Self, (half, flag), otherwise| {
            let (half, is_done) = (t.field(iterator, half)?, t.part(iterator, flag)?);
            let goes_on = t.b.not(is_done);
            t.continue_if(goes_on, otherwise)?;
            t.next(&half, end, otherwise).and_then(|item| t.store(&found, &item))
        };
        let first_is_empty = self.b.begin_block();
        take(self, halves[0], first_is_empty);
        self.b.jump(done, &[]);
        self.b.end();
        let yes = self.b.constant(true);
        self.set_part(iterator, halves[0].1, yes);
        take(self, halves[1], exhausted);
        self.b.end();
        self.load(&found)
    }
}
