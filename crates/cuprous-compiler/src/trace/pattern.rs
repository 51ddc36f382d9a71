//! Matching a place against a pattern, with Rust's default binding modes.

use super::Tracer;
use super::datum::{Datum, Place};
use crate::ir::{Compare, Constant, Label, Type, Value};

/// A pattern as the macro saw it. `S` names a variable to bind, or a constant.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Pattern<'a, S> {
    /// `_`.
    Any,
    /// `variable @ inner`. `ref` makes `by_ref` true, `mut` makes it false, and else the context decides.
    Bind { variable: S, by_ref: Option<bool>, inner: &'a Self },
    /// `&inner`.
    Reference(&'a Self),
    /// `Name { field: pattern, .. }`.
    Struct { name: &'static str, fields: &'a [(&'static str, Self)] },
    /// `Name(before, .., after)`, or a tuple if `name` is empty.
    Tuple { name: &'static str, before: &'a [Self], after: &'a [Self] },
    /// `[before, rest @ .., after]`.
    Slice { before: &'a [Self], rest: Option<&'a Self>, after: &'a [Self] },
    /// A literal or a constant.
    Equals(Bound<S>),
    /// `start..end`, or with `inclusive`, `start..=end`.
    Range { start: Option<Bound<S>>, end: Option<Bound<S>>, inclusive: bool },
    /// `a | b`.
    Or(&'a [Self]),
}

/// A value in a pattern. A literal takes the type of what it is compared with.
#[derive(Clone, Copy, Debug)]
pub enum Bound<S> {
    /// An integer, or a `bool` as 0 or 1.
    Integer(i128),
    /// The same float literal, read as each type.
    Float(f32, f64),
    /// A named constant.
    Constant(S),
}

/// What stays the same throughout one match.
struct Attempt<'a, S> {
    datum: &'a dyn Fn(S) -> Option<Datum>,
    otherwise: Option<Label>,
}

impl Tracer {
    /// Binds the variables of `pattern` if it matches, and else jumps to `otherwise`.
    /// With no label, rustc has shown that it matches.
    /// `datum` gives the reference to a variable, or the value of a constant.
    pub fn match_pattern<S: Copy>(
        &mut self,
        place: &Place,
        pattern: &Pattern<S>,
        otherwise: Option<Label>,
        datum: &dyn Fn(S) -> Option<Datum>,
    ) -> Option<()> {
        self.matches(place, pattern, false, &Attempt { datum, otherwise })
    }

    fn matches<S: Copy>(
        &mut self,
        place: &Place,
        pattern: &Pattern<S>,
        mut by_ref: bool,
        attempt: &Attempt<S>,
    ) -> Option<()> {
        let mut place = place.clone();
        if !matches!(pattern, Pattern::Any | Pattern::Bind { .. } | Pattern::Reference(_) | Pattern::Or(_)) {
            by_ref |= self.holds_reference(&place);
            place = self.peel(&place)?;
        }
        match *pattern {
            Pattern::Any => Some(()),
            Pattern::Bind { variable, by_ref: explicit, inner } => {
                self.matches(&place, inner, by_ref, attempt)?;
                let bound = if explicit.unwrap_or(by_ref) { place.into() } else { self.load(&place)? };
                self.store(&(attempt.datum)(variable)?.referent()?, &bound)
            }
            Pattern::Reference(inner) => {
                let referent = self.deref(&place)?;
                self.matches(&referent, inner, false, attempt)
            }
            Pattern::Struct { name, fields } => {
                let payload = self.downcast(&place, name, attempt.otherwise)?;
                fields.iter().try_for_each(|(name, inner)| {
                    let field = self.field(&payload, name)?;
                    self.matches(&field, inner, by_ref, attempt)
                })
            }
            Pattern::Tuple { name, before, after } => {
                let payload = self.downcast(&place, name, attempt.otherwise)?;
                before.iter().chain(after).enumerate().try_for_each(|(n, inner)| {
                    let skipped =
                        |count: usize| if n < before.len() { 0 } else { count - before.len() - after.len() };
                    let field =
                        self.field_where(&payload, |name, count| name.parse() == Ok(n + skipped(count)))?;
                    self.matches(&field, inner, by_ref, attempt)
                })
            }
            Pattern::Slice { before, rest, after } => {
                self.matches_items(&place, before, rest, after, by_ref, attempt)
            }
            Pattern::Equals(bound) => self.within(&place, bound, Compare::Eq, false, attempt),
            Pattern::Range { start, end, inclusive } => {
                start.map_or(Some(()), |start| self.within(&place, start, Compare::Le, true, attempt))?;
                let below = if inclusive { Compare::Le } else { Compare::Lt };
                end.map_or(Some(()), |end| self.within(&place, end, below, false, attempt))
            }
            Pattern::Or(alternatives) => {
                let matched = self.b.begin_block();
                let (last, others) = alternatives.split_last()?;
                for alternative in others {
                    let otherwise = Some(self.b.begin_block());
                    self.matches(&place, alternative, by_ref, &Attempt { otherwise, ..*attempt });
                    self.b.jump(matched, &[]);
                    self.b.end();
                }
                self.matches(&place, last, by_ref, attempt);
                self.b.end();
                self.live(())
            }
        }
    }

    fn matches_items<S: Copy>(
        &mut self,
        place: &Place,
        before: &[Pattern<S>],
        rest: Option<&Pattern<S>>,
        after: &[Pattern<S>],
        by_ref: bool,
        attempt: &Attempt<S>,
    ) -> Option<()> {
        let (len, named) = (self.len(place)?, self.b.constant((before.len() + after.len()) as u64));
        let fits = self.b.compare(if rest.is_some() { Compare::Le } else { Compare::Eq }, named, len);
        self.require(fits, attempt.otherwise)?;
        let skipped = self.b.sub(len, named);
        for (n, inner) in before.iter().chain(after).enumerate() {
            let position = self.b.constant(n as u64);
            let index = if n < before.len() { position } else { self.b.add(position, skipped) };
            let item = self.item(place, index)?;
            self.matches(&item, inner, by_ref, attempt)?;
        }
        let Some(rest @ Pattern::Bind { .. }) = rest else { return Some(()) };
        let start = self.b.constant(before.len() as u64);
        let middle = match self.b.integer(skipped).and_then(|count| usize::try_from(count).ok()) {
            Some(count) => self.subarray(place, start, count)?,
            None => self.slice(place, start, skipped)?,
        };
        self.matches(&middle, rest, by_ref, attempt)
    }

    /// Goes on only if `place op bound`, or with `is_lower`, `bound op place`.
    fn within<S>(
        &mut self,
        place: &Place,
        bound: Bound<S>,
        op: Compare,
        is_lower: bool,
        attempt: &Attempt<S>,
    ) -> Option<()> {
        let found = self.load(place)?;
        let bound = match bound {
            Bound::Constant(name) => (attempt.datum)(name)?,
            Bound::Integer(n) => self.literal_like(&found, |ty| Constant::from_bits(ty, n as u64))?.into(),
            Bound::Float(single, double) => self
                .literal_like(&found, |ty| if ty == Type::F32 { single.into() } else { double.into() })?
                .into(),
        };
        let holds =
            if is_lower { self.compare(op, &bound, &found) } else { self.compare(op, &found, &bound) }?;
        self.require(holds, attempt.otherwise)
    }

    pub(super) fn require(&mut self, condition: Value, otherwise: Option<Label>) -> Option<()> {
        otherwise.map_or(Some(()), |label| self.continue_if(condition, label))
    }

    fn literal_like(&mut self, found: &Datum, literal: impl FnOnce(Type) -> Constant) -> Option<Value> {
        let found = self.scalar(found)?;
        Some(self.b.constant(literal(self.b.ty(found))))
    }
}
