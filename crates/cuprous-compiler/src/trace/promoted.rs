//! Constants that are borrowed or indexed. Rust lets a reference to one last for ever, so each has a single
//! variable, however often a loop is traced.

use super::Tracer;
use super::datum::{Case, Datum, Place, Target};

pub(super) struct Promoted {
    datum: Datum,
    place: Place,
    /// It is written when the kernel starts, and so never again.
    is_ready: bool,
}

impl Tracer {
    /// A variable that holds `datum`, and is only read.
    pub fn temporary(&mut self, datum: &Datum) -> Option<Place> {
        if !self.is_constant(datum) {
            return self.variable(datum);
        }
        let known = self.promoted.iter().position(|own| own.datum == *datum).unwrap_or_else(|| {
            let (root, place) = (self.nodes.len(), self.declare());
            self.nodes[root].is_promoted = true;
            self.promoted.push(Promoted { datum: datum.clone(), place, is_ready: false });
            self.promoted.len() - 1
        });
        let (place, position) = (self.promoted[known].place.clone(), self.b.position());
        if !self.promoted[known].is_ready {
            self.store(&place, datum)?;
            // A table would otherwise be filled again in each turn.
            if !self.loops.is_empty() {
                self.b.move_to_start(position);
                self.promoted[known].is_ready = true;
            }
        }
        Some(place)
    }

    fn is_constant(&self, datum: &Datum) -> bool {
        match datum {
            Datum::Scalar(value) => self.b.kernel().constant(*value).is_some(),
            Datum::Array(items) => items.iter().all(|item| self.is_constant(item)),
            Datum::Record(record) => record.fields.iter().all(|(_, field)| self.is_constant(field)),
            Datum::Choice(choice) => match &choice.cases[..] {
                [(Case::Reference { target: Target::Variable(node), .. }, _)] if !self.is_promoted(*node) => {
                    false
                }
                [(_, payload)] => self.is_constant(payload),
                _ => false,
            },
        }
    }
}
