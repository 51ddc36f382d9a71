//! Looks into an `Option` without branching.

use super::Tracer;
use super::datum::{Case, Datum, Variant};
use crate::ir::{Compare, Value};

impl Tracer {
    /// Whether `option` is `Some`, and what it would then hold. `None` if it never is.
    pub fn some_parts(&mut self, option: &Datum) -> Option<(Value, Datum)> {
        let Datum::Choice(choice) = option else { return self.mismatch("an option") };
        let is_some =
            |(case, _): &&(Case, Datum)| matches!(case, Case::Variant(Variant { name: "Some", .. }));
        let (case, Datum::Record(payload)) = choice.cases.iter().find(is_some)? else { return None };
        let tag = self.tag(*case);
        Some((self.b.compare(Compare::Eq, choice.tag, tag), payload.field("0")?.clone()))
    }
}
