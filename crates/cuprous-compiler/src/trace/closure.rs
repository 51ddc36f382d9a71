//! Closures. Each call traces the body again, so they are always inlined.

use super::Tracer;
use super::datum::{Datum, Kind, Place};

/// Traces a closure's body, given a reference to each capture and then the arguments.
pub type Code = fn(&mut Tracer, &[Datum]) -> Option<Datum>;

/// How a closure holds a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capture {
    /// It has a copy. That also serves for a shared borrow, since nothing can change the variable meanwhile.
    Copy,
    /// It refers to the variable.
    Borrow,
    /// It copies a reference, which the variable is then free to drop; and borrows anything else.
    Reborrow,
}

/// A closure's code. Closures of one type have the same, so it never needs comparing.
#[derive(Clone, Copy, Debug)]
pub struct Body(Code);

impl PartialEq for Body {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Body {}

impl Tracer {
    /// A closure over `captures`, as a list: each link has its variable as `copy` or `borrow`, and the `rest`.
    pub fn closure(&mut self, code: Code, captures: &[(Place, Capture)]) -> Option<Datum> {
        let mut list = Datum::UNIT;
        for (place, mode) in captures.iter().rev() {
            let is_copied =
                *mode == Capture::Copy || (*mode == Capture::Reborrow && self.holds_reference(place));
            let held = if is_copied { ("copy", self.load(place)?) } else { ("borrow", place.clone().into()) };
            list = Datum::record(Kind::Plain, [held, ("rest", list)]);
        }
        Some(Datum::record(Kind::Closure(Body(code)), [("rest", list)]))
    }

    /// Calls the closure in `place`.
    pub fn invoke(&mut self, place: &Place, args: &[Datum]) -> Option<Datum> {
        let mut link = self.peel(place)?;
        let Some(Kind::Closure(Body(code))) = self.kind(&link) else { return self.mismatch("a closure") };
        let mut all: Vec<Datum> = Vec::new();
        loop {
            link = self.field(&link, "rest")?;
            all.push(match self.first_field(&link) {
                Some("copy") => self.field(&link, "copy")?.into(),
                Some(name) => self.field(&link, name).and_then(|reference| self.load(&reference))?,
                None => break,
            });
        }
        all.extend_from_slice(args);
        code(self, &all).filter(|_| self.is_live())
    }
}
