//! Reading, writing and taking apart places, wherever they are.

use super::Tracer;
use super::datum::{Case, Datum, Kind, Place, Spot, Target, Variant};
use super::variable::Form;
use crate::build::{Layout, Shape};
use crate::ir::{Address, Compare, Label, Value};

impl Tracer {
    /// What `place` holds.
    pub fn load(&mut self, place: &Place) -> Option<Datum> {
        if let Some(len) = place.subarray_len() {
            let read = |n| self.nth_item(place, n).and_then(|item| self.load(&item));
            return (0..len).map(read).collect::<Option<_>>().map(Datum::Array);
        }
        place.spots().for_each(|spot| self.note_effect(spot.target, false));
        self.for_each_spot(place, |t, spot| match spot.target {
            _ if spot.len.is_some() => t.mismatch("something with a size"),
            Target::Variable(node) => t.read_node(node, spot.at),
            Target::Memory { layout, access, .. } => {
                let leaves = t.b.load_elements(layout, 1, spot.at.into(), layout.align, access);
                Datum::from_leaves(layout, &mut leaves.into_iter())
            }
        })
    }

    /// Overwrites `place`.
    pub fn store(&mut self, place: &Place, datum: &Datum) -> Option<()> {
        if let (Some(_), Datum::Array(items)) = (place.subarray_len(), datum) {
            let write = |(n, item)| self.nth_item(place, n).and_then(|own| self.store(&own, item));
            return items.iter().enumerate().try_for_each(write);
        }
        let write = |t: &mut Self, spot: Spot| {
            t.note_effect(spot.target, true);
            match spot.target {
                Target::Variable(node) => t.write_node(node, spot.at, datum)?,
                Target::Memory { layout, .. } => {
                    let mut leaves = Vec::new();
                    datum.push_leaves(layout, &mut leaves).or_else(|| t.mismatch("an element"))?;
                    t.b.store_elements(layout, 1, spot.at.into(), layout.align, &leaves);
                }
            }
            Some(Datum::UNIT)
        };
        self.for_each_spot(place, write).map(drop)
    }

    /// Runs `operation` on the address of `place`, which is in global or shared memory.
    pub fn at_address(
        &mut self,
        place: &Place,
        mut operation: impl FnMut(&mut Self, Address, &'static Layout) -> Option<Datum>,
    ) -> Option<Datum> {
        place.spots().for_each(|spot| self.note_effect(spot.target, true));
        self.for_each_spot(place, |t, spot| match spot.target {
            Target::Memory { layout, .. } => operation(t, spot.at.into(), layout),
            Target::Variable(_) => t.mismatch("a place in memory"),
        })
    }

    /// The address of `place`, if it is sure to be in one kind of memory.
    pub fn address(&mut self, place: &Place) -> Option<Value> {
        let space =
            |spot: Spot| if let Target::Memory { space, .. } = spot.target { Some(space) } else { None };
        place.spots().map(space).reduce(|a, b| a.filter(|_| a == b))??;
        let address = self.at_address(place, |_, address, _| Some(address.pointer.into()))?;
        self.scalar(&address)
    }

    /// What the reference in `place` refers to.
    pub fn deref(&mut self, place: &Place) -> Option<Place> {
        self.load(place)?.referent().or_else(|| self.mismatch("a reference"))
    }

    /// Follows references until it finds something else, as `.` and `[]` do.
    pub fn peel(&mut self, place: &Place) -> Option<Place> {
        let mut place = place.clone();
        while self.holds_reference(&place) {
            place = self.deref(&place)?;
        }
        Some(place)
    }

    pub(super) fn holds_reference(&mut self, place: &Place) -> bool {
        let is_reference =
            |form| matches!(form, Form::Choice { cases, .. } if matches!(cases[0].0, Case::Reference { .. }));
        self.first_form(place).is_some_and(is_reference)
    }

    /// The kind of record that `place` holds.
    pub fn kind(&mut self, place: &Place) -> Option<Kind> {
        match self.first_form(place)? {
            Form::Record { kind, .. } => Some(kind),
            _ => None,
        }
    }

    /// The name of the first field of the record in a variable.
    pub(super) fn first_field(&mut self, place: &Place) -> Option<&'static str> {
        match self.first_form(place)? {
            Form::Record { fields, .. } => fields.first().map(|&(name, _)| name),
            _ => None,
        }
    }

    /// All targets of a place have one type, so any of them tells what it is.
    fn first_form(&mut self, place: &Place) -> Option<Form> {
        place.spots().find_map(|spot| match spot {
            Spot { target: Target::Variable(node), len: None, .. } => {
                Some(self.form(node)).filter(|form| !matches!(form, Form::Unset))
            }
            _ => None,
        })
    }

    /// The field of the struct or tuple in `place`.
    pub fn field(&mut self, place: &Place, name: &str) -> Option<Place> {
        self.field_where(place, |own, _| own == name)
    }

    /// The field that `is_wanted` accepts, given its name and the number of fields.
    pub(super) fn field_where(
        &mut self,
        place: &Place,
        is_wanted: impl Fn(&str, usize) -> bool,
    ) -> Option<Place> {
        self.project(place, |t, spot| {
            let found = match spot.target {
                Target::Variable(node) => match t.form(node) {
                    Form::Unset => return t.unreachable(),
                    Form::Record { fields, .. } => {
                        let field = fields.iter().find(|(name, _)| is_wanted(name, fields.len()));
                        field.map(|&(_, node)| Spot { target: Target::Variable(node), ..spot })
                    }
                    _ => None,
                },
                Target::Memory {
                    layout: Layout { shape: Shape::Struct { fields, .. }, .. },
                    space,
                    access,
                } => fields.iter().find(|field| is_wanted(field.name, fields.len())).map(|field| {
                    let offset = t.b.constant(field.offset as u64);
                    let target = Target::Memory { layout: field.layout, space, access };
                    Spot { target, at: t.b.offset(spot.at, offset, 1), len: None }
                }),
                Target::Memory { .. } => None,
            };
            found.or_else(|| t.mismatch("a struct with that field"))
        })
    }

    /// The fields of the variant called `name`, or else a jump to `otherwise`. A struct always matches.
    pub fn downcast(&mut self, place: &Place, name: &'static str, otherwise: Option<Label>) -> Option<Place> {
        self.project(place, |t, spot| {
            let Target::Variable(node) = spot.target else { return Some(spot) };
            let Form::Choice { tag, cases } = t.form(node) else { return Some(spot) };
            let Case::Variant(Variant { family, .. }) = cases[0].0 else { return t.mismatch("an enum") };
            let variant = Variant { name, family };
            t.check_variant(variant)?;
            let Some(&(case, payload)) = cases.iter().find(|(case, _)| *case == Case::Variant(variant))
            else {
                let otherwise = otherwise.or_else(|| t.unreachable())?;
                t.b.jump(otherwise, &[]);
                return None;
            };
            let (found, wanted) = (t.read_tag(tag, &cases, spot.at), t.tag(case));
            let matches = t.b.compare(Compare::Eq, found, wanted);
            t.require(matches, otherwise)?;
            Some(Spot { target: Target::Variable(payload), ..spot })
        })
    }

    /// The place that `part` makes of whichever target `place` has.
    pub(super) fn project(
        &mut self,
        place: &Place,
        mut part: impl FnMut(&mut Self, Spot) -> Option<Spot>,
    ) -> Option<Place> {
        self.for_each_spot(place, |t, spot| part(t, spot).map(|spot| t.place(spot).into()))?.referent()
    }

    /// Runs `operation` on whichever target `place` has at run time.
    pub(super) fn for_each_spot(
        &mut self,
        place: &Place,
        mut operation: impl FnMut(&mut Self, Spot) -> Option<Datum>,
    ) -> Option<Datum> {
        self.for_each_case(place.0.tag, &place.0.cases, |t, n| {
            let spot = place.spots().nth(n).or_else(|| t.mismatch("a place"))?;
            operation(t, spot)
        })
    }

    /// Runs `operation` on the position of whichever case has `tag` at run time.
    pub(super) fn for_each_case<T>(
        &mut self,
        tag: Value,
        cases: &[(Case, T)],
        mut operation: impl FnMut(&mut Self, usize) -> Option<Datum>,
    ) -> Option<Datum> {
        self.live(())?;
        if cases.len() == 1 {
            return operation(self, 0).filter(|_| self.is_live());
        }
        let (result, done) = (self.declare(), self.b.begin_block());
        for (n, (case, _)) in cases.iter().enumerate() {
            let (own, is_last) = (self.tag(*case), n + 1 == cases.len());
            let is_chosen =
                if is_last { self.b.constant(true) } else { self.b.compare(Compare::Eq, tag, own) };
            self.b.begin_if(is_chosen);
            if let Some(datum) = self.live(()).and_then(|()| operation(self, n)) {
                self.store(&result, &datum);
            }
            self.b.jump(done, &[]);
            self.b.end();
        }
        self.b.end();
        self.load(&result)
    }
}
