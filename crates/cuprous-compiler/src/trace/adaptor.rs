//! The adaptors that drop items. An inner iterator may run closures, so none asks it for an item early.

use super::Tracer;
use super::datum::{Datum, Kind, Place};
use super::iterator::End;
use crate::ir::{Binary, Compare, Label, Type};

impl Tracer {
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
            self.skip(&inner, end, surplus)?;
            return self.next(&inner, end, exhausted);
        }
        // Where skipping early cannot be seen, it leaves a plain counted loop.
        if matches!(self.kind(&inner), Some(Kind::Range | Kind::RangeInclusive | Kind::Items)) {
            let item = self.next(&inner, end, exhausted)?;
            return self.skip(&inner, end, gap).map(|()| item);
        }
        let count = self.part(iterator, "count")?;
        self.set_part(iterator, "count", gap)?;
        self.skip(&inner, end, count)?;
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
            self.skip(&inner, end, surplus)?;
        }
        self.next(&inner, end, exhausted)
    }

    pub(super) fn next_after_skip(&mut self, iterator: &Place, end: End, exhausted: Label) -> Option<Datum> {
        let (inner, count) = (self.field(iterator, "inner")?, self.part(iterator, "count")?);
        if end == End::Front {
            let none = self.b.constant(0u64);
            self.set_part(iterator, "count", none)?;
            self.skip(&inner, end, count)?;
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

    /// An exhausted half is asked again, which no iterator here minds.
    pub(super) fn next_of_chain(&mut self, iterator: &Place, end: End, exhausted: Label) -> Option<Datum> {
        let [first, second] = if end == End::Front { ["inner", "other"] } else { ["other", "inner"] };
        let (first, second, found) =
            (self.field(iterator, first)?, self.field(iterator, second)?, self.declare());
        let (done, first_is_empty) = (self.b.begin_block(), self.b.begin_block());
        self.next(&first, end, first_is_empty).and_then(|item| self.store(&found, &item));
        self.b.jump(done, &[]);
        self.b.end();
        self.next(&second, end, exhausted).and_then(|item| self.store(&found, &item));
        self.b.end();
        self.load(&found)
    }
}
