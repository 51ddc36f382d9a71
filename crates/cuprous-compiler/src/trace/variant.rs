//! Looks into an enum without branching.

use super::Tracer;
use super::datum::{Case, Datum};
use crate::ir::{Compare, Value};

impl Tracer {
    /// Whether `datum` is the variant `name`, and the fields that it would then have. `None` if it never is.
    pub fn variant_parts(&mut self, datum: &Datum, name: &str) -> Option<(Value, Datum)> {
        let Datum::Choice(choice) = datum else { return self.mismatch("an enum") };
        let is_wanted =
            |(case, _): &&(Case, Datum)| matches!(case, Case::Variant(variant) if variant.name == name);
        let (case, fields) = choice.cases.iter().find(is_wanted)?;
        let tag = self.tag(*case);
        Some((self.b.compare(Compare::Eq, choice.tag, tag), fields.clone()))
    }
}
