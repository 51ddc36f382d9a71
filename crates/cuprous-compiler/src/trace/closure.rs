//! Closures. Each call traces the body again, so they are always inlined.

use std::hash::{Hash, Hasher};

use super::Tracer;
use super::datum::{Case, Datum, Kind, Place, Spot, Target};
use super::variable::Form;

/// Traces a function's body, given its arguments. A closure's start with a reference to each capture.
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

/// Code that is told apart by its address. Equal addresses mean equal code, which is enough.
#[derive(Clone, Copy, Debug)]
pub struct Body(pub Code);

impl PartialEq for Body {
    fn eq(&self, other: &Self) -> bool {
        self.0 as usize == other.0 as usize
    }
}

impl Eq for Body {}

impl Hash for Body {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.0 as usize).hash(state);
    }
}

impl Tracer {
    /// A closure over `captures`, as a list: each link has its variable as `copy` or `borrow`, and the `rest`.
    /// Its code is a case, since a function pointer or a `dyn Fn` can be one of several.
    pub fn closure(&mut self, code: Code, captures: &[(Place, Capture)]) -> Option<Datum> {
        let mut list = Datum::UNIT;
        for (place, mode) in captures.iter().rev() {
            let is_copied =
                *mode == Capture::Copy || (*mode == Capture::Reborrow && self.holds_reference(place));
            let held = if is_copied {
                ("copy", self.load(place)?)
            } else {
                self.lend(place, Body(code));
                ("borrow", place.clone().into())
            };
            list = Datum::record(Kind::Plain, [held, ("rest", list)]);
        }
        Some(Datum::Choice(self.choice(Case::Closure(Body(code)), list)))
    }

    /// Calls the closure in `place`.
    pub fn invoke(&mut self, place: &Place, args: &[Datum]) -> Option<Datum> {
        self.for_each_spot(place, |t, spot| {
            let place = t.place(spot);
            if t.holds_reference(&place) {
                return t.deref(&place).and_then(|inner| t.invoke(&inner, args));
            }
            let Target::Variable(node) = spot.target else { return t.mismatch("a closure") };
            let Form::Choice { tag, cases } = t.form(node) else { return t.unreachable() };
            let tag = t.read_tag(tag, &cases, spot.at);
            t.for_each_case(tag, &cases, |t, n| {
                let (Case::Closure(body), list) = cases[n] else { return t.mismatch("a closure") };
                let list = t.place(Spot { target: Target::Variable(list), ..spot });
                t.run(body, list, args)
            })
        })
    }

    fn run(&mut self, body: Body, mut link: Place, args: &[Datum]) -> Option<Datum> {
        let mut all: Vec<Datum> = Vec::new();
        while let Some(name) = self.first_field(&link) {
            let held = self.field(&link, name)?;
            all.push(if name == "copy" { held.into() } else { self.load(&held)? });
            link = self.field(&link, "rest")?;
        }
        all.extend_from_slice(args);
        self.loans.running.push(body);
        let result = body.0(self, &all);
        self.loans.running.pop();
        result.filter(|_| self.is_live())
    }
}
